"""Choosing the settings without labels: a sweep on a sample, confirmed on the sphere's objects."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.progress import Heartbeat, Progress, Step, within
from explorer.learning.clusters.clustering import Candidate, Search, adjusted_rand, ordered_pairs
from explorer.learning.clusters.labelling import Graph, components, grown, seeds_of
from explorer.learning.clusters.separation import balance_and_crossing, islands
from explorer.learning.clusters.sphere import heartbeat, kernel_of, solve

SHARES = (0.001, 0.1, 0.3, 0.5, 0.7, 0.9)
_SIGMAS = 25
_SAME, _AS_MANY_PAIRS = 0.95, 0.7
_ALTERNATIVES = 4
_LEAST_ALTERNATIVE_SUPPORT = 0.01
_MOST_CONFIRMATIONS = 6
_AS_THE_BASINS, _NEARLY_AS_MANY = 0.995, 0.8
_JOINING_ISLANDS = 0.01
_COMPARING = "Comparing the results"


@dataclass(frozen=True, eq=False)
class Trial:
    """One setting's result; `sigma` is in the graph's unit."""

    sigma: float
    outlier_share: float
    parts: Indices
    seeds: Indices
    labels: Indices

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1


@dataclass(frozen=True, eq=False)
class Searcher:
    """The search for settings: a sweep on the graph `swept`, confirmed on the whole `graph`."""

    graph: Graph
    swept: Graph
    scale: float
    preview: Callable[[float, float], object]

    def search(
        self, sigmas: Floats, shares: Sequence[float], alternatives: bool, progress: Progress
    ) -> Search:
        """Try the sigmas with the shares, and recommend one setting.

        It matches the graph's basins or, without those, agrees with most other settings.
        """
        trials = self._sweep(sigmas, shares, within(progress, 0, 0.9))
        beat = heartbeat(progress, 0.9, _COMPARING)
        like: Callable[[int], list[Trial]]
        if self.graph.basins is not None:
            support, like = self._support(trials, beat), lambda index: [trials[index]]
            best = self._around_the_basins(trials, beat)
            chosen = self._candidate(best, 1)
        else:
            votes = _consensus_of(self.swept, trials, beat)
            support, like = votes.support, votes.like
            index = int(support.argmax())
            chosen = self._confirmed(like(index), support[index], beat)
        by_count, seen = {chosen.n_clusters: chosen}, {chosen.n_clusters}
        for other in np.argsort(-support, kind="stable") if alternatives else ():
            if len(seen) > _ALTERNATIVES or support[other] < _LEAST_ALTERNATIVE_SUPPORT:
                break
            if trials[other].count not in seen:
                seen.add(trials[other].count)
                confirmed = self._confirmed(like(other), support[other], beat)
                by_count.setdefault(confirmed.n_clusters, confirmed)
        tried = tuple(map(self._candidate, trials, support))
        return Search(tried, chosen, tuple(by_count.values())[1:], chosen.n_clusters > 1)

    def _sweep(self, sigmas: Floats, shares: Sequence[float], progress: Progress) -> list[Trial]:
        trials: list[Trial] = []
        # The middle of the range comes first, since it makes the best early picture.
        for done, index in enumerate(np.argsort(abs(np.arange(len(sigmas)) - len(sigmas) * 0.6))):
            text = "Trying values of sigma"
            beat = heartbeat(progress, done / len(sigmas), text)
            trials += trials_at(self.swept, float(sigmas[index]), shares, beat)
            if done in (0, 5):
                best = trials[int(self._support(trials, beat).argmax())]
                preview = partial(self.preview, best.sigma * self.scale, best.outlier_share)
                progress(Step((done + 1) / len(sigmas), text, preview))
        return sorted(trials, key=lambda trial: trial.sigma)

    def _support(self, trials: list[Trial], beat: Heartbeat) -> Floats:
        if self.graph.basins is None:
            return _consensus_of(self.swept, trials, beat).support
        matches = np.array([max(_match(self.swept, trial), 0) for trial in trials])
        return (matches / (matches.max() or 1.0)) ** 4

    def _around_the_basins(self, trials: list[Trial], beat: Heartbeat) -> Trial:
        """Of the settings whose clusters are the basins, one whose contours hold most."""
        matches = [_match(self.swept, trial) for trial in trials]
        least = min(_AS_THE_BASINS, max(matches))
        fitting = [trial for trial, match in zip(trials, matches, strict=True) if match >= least]
        by_share: dict[float, list[Trial]] = {}
        for trial in sorted(fitting, key=_enclosed, reverse=True):
            run = by_share.setdefault(trial.outlier_share, [])
            if not run or _enclosed(trial) >= _NEARLY_AS_MANY * _enclosed(run[0]):
                run.append(trial)
        runs = [sorted(run, key=lambda trial: trial.sigma) for run in by_share.values()]
        # The middle of a range is the safest. More objects bridge more gaps, so narrower follows.
        tries = [run[at] for run in runs for at in sorted({len(run) // 2, 0}, reverse=True)]
        checked = []
        for trial in dict.fromkeys([*tries, *fitting[:: -(-len(fitting) // _MOST_CONFIRMATIONS)]]):
            checked.append(whole := self._on_the_graph(trial, beat))
            if _match(self.graph, whole) >= _AS_THE_BASINS:
                return whole
        return max(checked, key=partial(_match, self.graph))

    def _confirmed(self, alike: list[Trial], support: float, beat: Heartbeat) -> Candidate:
        """The first of these trials whose clusters hold beyond the swept sample, or the closest."""
        checked = []
        for trial in alike[:: -(-len(alike) // _MOST_CONFIRMATIONS)]:
            whole = self._on_the_graph(trial, beat)
            match = adjusted_rand(trial.labels, whole.labels[: len(self.swept)])
            checked.append((match, whole))
            if match > 0.98 and whole.count == trial.count:
                return self._candidate(whole, support)
        return self._candidate(max(checked, key=lambda pair: pair[0])[1], support)

    def _on_the_graph(self, trial: Trial, beat: Heartbeat) -> Trial:
        if self.swept is self.graph:
            return trial
        return next(trials_at(self.graph, trial.sigma, [trial.outlier_share], beat))

    def _candidate(self, trial: Trial, support: float) -> Candidate:
        return Candidate(trial.sigma * self.scale, trial.outlier_share, trial.count, float(support))


def sigmas_for(graph: Graph) -> Floats:
    """List the sigmas to try, around the median dissimilarity to the fifth neighbour.

    That is where contours split and merge.
    """
    if not graph.squares.any():
        return np.geomspace(0.25, 4, _SIGMAS)
    fifth = graph.neighbours[:, min(4, (len(graph) - 1) // 4)]
    squares = graph.squares[np.arange(len(graph)), fifth]
    spread = float(np.sqrt(graph.squares.mean(dtype=np.float64)))
    near = float(np.sqrt(np.median(squares[squares > 0]))) if squares.any() else spread
    widest = max(min(4 * near, 0.6 * spread), near / 2)
    return np.geomspace(min(near / 4, widest / 6), widest, _SIGMAS)


def trials_at(
    graph: Graph, sigma: float, shares: Sequence[float], beat: Heartbeat
) -> Iterator[Trial]:
    """Cluster the graph at one sigma, with each of the outlier shares."""
    kernel = kernel_of(graph.squares, sigma, beat)
    for share in shares:
        parts = components(graph, solve(kernel, graph.weights, share, beat), sigma, beat)
        seeds = seeds_of(graph, parts)
        yield Trial(sigma, share, parts, seeds, grown(graph, seeds))


@dataclass(frozen=True, eq=False)
class _Consensus:
    """Trials, their adjusted Rand indices with one another, and how well each is supported."""

    trials: list[Trial]
    agreement: Floats
    support: Floats
    """From 0 to 1, relative to the best."""

    def like(self, index: int) -> list[Trial]:
        """List the trials with nearly this one's clusters, those with most objects inside first."""
        alike = [self.trials[i] for i in np.flatnonzero(self.agreement[index] >= _SAME)]
        alike = [trial for trial in alike if trial.count == self.trials[index].count]
        return sorted(alike, key=lambda trial: -np.count_nonzero(trial.seeds >= 0))


def _consensus_of(graph: Graph, trials: list[Trial], beat: Heartbeat) -> _Consensus:
    """Let the trials vote for each other, by their agreement, balance and separation."""
    agreement = _agreements(trials, beat)
    balance, crossing = np.array([balance_and_crossing(graph, t.labels) for t in trials]).T
    weights = balance * np.exp(-20 * crossing)
    # Balance alone would hide a small island beside large clusters.
    apart = islands(graph)
    weights *= [_JOINING_ISLANDS if _joins(trial.labels, apart) else 1 for trial in trials]
    votes = agreement**32 @ weights * np.sqrt(weights)
    return _Consensus(trials, agreement, votes / (votes.max() or 1.0))


def _joins(labels: Indices, parts: Indices) -> bool:
    """Tell whether any cluster holds objects of two parts."""
    return len(np.unique(labels * len(parts) + parts)) > labels.max() + 1


def _agreements(trials: list[Trial], beat: Heartbeat) -> Floats:
    """The trials' adjusted Rand indices, or 0 where they are bound to be too low for a vote."""
    firsts: dict[bytes, int] = {}
    kinds = [firsts.setdefault(trial.labels.tobytes(), at) for at, trial in enumerate(trials)]
    split = [at for at in firsts.values() if trials[at].count > 1]
    pairs = {at: ordered_pairs(np.bincount(trials[at].labels)) for at in split}
    agreement = np.eye(len(trials))
    for place, i in enumerate(split):
        beat()
        for j in split[:place]:
            if min(pairs[i], pairs[j]) >= _AS_MANY_PAIRS * max(pairs[i], pairs[j]):
                index = adjusted_rand(trials[i].labels, trials[j].labels)
                agreement[i, j] = agreement[j, i] = max(index, 0)
    return agreement[np.ix_(kinds, kinds)]


def _enclosed(trial: Trial) -> int:
    return int(np.count_nonzero(trial.seeds >= 0))


def _match(graph: Graph, trial: Trial) -> float:
    """Score a trial against the basins, by ARI.

    A small cluster hardly moves the index, so a wrong count lowers the score too.
    """
    assert graph.basins is not None
    is_miscounted = trial.count != np.count_nonzero(np.bincount(graph.basins))
    return adjusted_rand(graph.basins, trial.labels) - 0.01 * is_miscounted
