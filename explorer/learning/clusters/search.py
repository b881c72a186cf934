"""Choosing the settings without labels: a sweep on a sample, confirmed on the sphere's objects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.progress import Heartbeat, Progress, Step, within
from explorer.learning.clusters.clustering import Candidate, Search
from explorer.learning.clusters.consensus import consensus_of
from explorer.learning.clusters.labelling import Graph
from explorer.learning.clusters.partitions import adjusted_rand
from explorer.learning.clusters.sphere import heartbeat
from explorer.learning.clusters.sweep import Trial, trials_at

_ALTERNATIVES = 4
_LEAST_ALTERNATIVE_SUPPORT = 0.01
_MOST_CONFIRMATIONS = 6
_AS_THE_BASINS, _NEARLY_AS_MANY = 0.995, 0.8
_COMPARING = "Comparing the results"


@dataclass(frozen=True, eq=False)
class Searcher:
    graph: Graph
    swept: Graph
    scale: float
    n_clusters: int | None
    by_basins: bool
    """Whether the contours are fitted to the graph's basins, and not chosen by consensus."""
    preview: Callable[[float, float], object]

    def search(
        self, sigmas: Floats, shares: Sequence[float], alternatives: bool, progress: Progress
    ) -> Search:
        """With one sigma or a wanted number, no evidence of groups is asked for."""
        trials = self._sweep(sigmas, shares, within(progress, 0, 0.9))
        beat = heartbeat(progress, 0.9, _COMPARING)
        is_free = self.n_clusters is None and len(sigmas) > 1
        like: Callable[[int], list[Trial]]
        if self.by_basins:
            support, like = self._support(trials, beat), lambda index: [trials[index]]
            best = self._around_the_basins(trials, beat)
            chosen = self._candidate(best, 1)
        else:
            votes = consensus_of(self.swept, trials, self.n_clusters, beat)
            support, like = votes.support, votes.like
            most = max(range(len(trials)), key=lambda i: trials[i].count)
            index = votes.recommended(beat) if is_free else (votes.ranking() or [most])[0]
            if index is None:
                chosen = self._one_cluster(float(sigmas[-1]), shares[0], beat)
            else:
                chosen = self._confirmed(like(index), support[index], beat)
        by_count, seen = {chosen.n_clusters: chosen}, {chosen.n_clusters}
        for other in np.argsort(-support, kind="stable") if is_free and alternatives else ():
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
            trials += trials_at(self.swept, float(sigmas[index]), shares, self.n_clusters, beat)
            if done in (0, 5):
                best = trials[int(self._support(trials, beat).argmax())]
                preview = partial(self.preview, best.sigma * self.scale, best.outlier_share)
                progress(Step((done + 1) / len(sigmas), text, preview))
        return sorted(trials, key=lambda trial: trial.sigma)

    def _support(self, trials: list[Trial], beat: Heartbeat) -> Floats:
        if not self.by_basins:
            return consensus_of(self.swept, trials, self.n_clusters, beat).support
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
        return next(
            trials_at(self.graph, trial.sigma, [trial.outlier_share], self.n_clusters, beat)
        )

    def _one_cluster(self, sigma: float, share: float, beat: Heartbeat) -> Candidate:
        while (trial := next(trials_at(self.graph, sigma, [share], None, beat))).count > 1:
            sigma *= 2
        return self._candidate(trial, 0)

    def _candidate(self, trial: Trial, support: float) -> Candidate:
        return Candidate(trial.sigma * self.scale, trial.outlier_share, trial.count, float(support))


def _enclosed(trial: Trial) -> int:
    return int(np.count_nonzero(trial.seeds >= 0))


def _match(graph: Graph, trial: Trial) -> float:
    """With the basins. A small cluster hardly moves the index, so a wrong count lowers it too."""
    assert graph.basins is not None
    is_miscounted = trial.count != np.count_nonzero(np.bincount(graph.basins))
    return adjusted_rand(graph.basins, trial.labels) - 0.01 * is_miscounted
