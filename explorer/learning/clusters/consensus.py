"""The label-free rule: the clustering on which most well-separated results agree."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.progress import Heartbeat
from explorer.learning.clusters.evidence import (
    balance_and_crossing,
    crossing_by_cluster,
    isolated,
    lies_on_a_line,
    valleys,
)
from explorer.learning.clusters.labelling import Graph
from explorer.learning.clusters.partitions import adjusted_rand
from explorer.learning.clusters.sweep import Trial

_SAME = 0.95
# Each lies just above what Gaussian and uniform clouds of 30 to 1,000 objects reach.
_STABLE, _VALLEY, _DEEP_VALLEY, _LONE_VALLEY = 0.012, 2.3, 3.0, 4.6
# The support, relative to the best, that a trial needs to replace it.
_SUPPORT_OF_FINER, _SUPPORT_OF_RIVAL, _SUPPORT_OF_CLEANER = 0.3, 0.1, 0.02
_CLEANER = 0.6


@dataclass(frozen=True, eq=False)
class Consensus:
    """Trials, their adjusted Rand indices with one another, and how well each is supported."""

    graph: Graph
    trials: list[Trial]
    agreement: Floats
    crossing: Floats
    support: Floats
    """From 0 to 1, relative to the best."""
    stability: float
    """The largest mean weight of agreeing trials. Unlike `support`, it compares data sets."""

    def ranking(self) -> list[int]:
        """The trials with any support, the best first."""
        return [int(i) for i in np.argsort(-self.support, kind="stable") if self.support[i] > 0]

    def like(self, index: int) -> list[Trial]:
        """The trials with nearly this one's clusters; first those with most objects inside."""
        alike = [self.trials[i] for i in np.flatnonzero(self.agreement[index] >= _SAME)]
        alike = [trial for trial in alike if trial.count == self.trials[index].count]
        return sorted(alike, key=lambda trial: -np.count_nonzero(trial.seeds >= 0))

    def recommended(self, beat: Heartbeat) -> int | None:
        """The trial to recommend; None if there is no evidence of groups."""
        if not (ranking := self.ranking()):
            return None
        first = self._uncut(ranking)
        best: int | None = first
        if not self._shows_groups(first):
            # Many rivals get to try, so they are held to more.
            depth = _VALLEY if self._is_stable() else _DEEP_VALLEY
            rivals = (i for i in ranking if self.support[i] > _SUPPORT_OF_RIVAL)
            best = next((i for i in rivals if self._has_valleys(i, depth, 1)), None)
        # Coarse splits last over more settings, so a small cluster that plainly stands apart
        # would be outvoted.
        count, least = 1, 0.0
        if best is not None:
            count, least = self.trials[best].count, _SUPPORT_OF_FINER * self.support[best]
        for index in ranking:
            beat()
            trial = self.trials[index]
            if self.support[index] > least and trial.count > count and self._is_plain(index):
                best, count = index, trial.count
                least = least or _SUPPORT_OF_FINER * self.support[index]
        return best

    def _uncut(self, ranking: list[int]) -> int:
        """The best trial, unless it merely cuts long shapes where they happen to be thin."""
        labels = self.like(ranking[0])[0].labels
        doubtful = (valleys(self.graph, labels) < 2) & ~isolated(self.graph, labels)
        if doubtful[labels].mean() <= 0.5:
            return ranking[0]
        most = _CLEANER * balance_and_crossing(self.graph, labels)[1]
        cleaner = (self.support > _SUPPORT_OF_CLEANER) & (self.crossing < most)
        return next((index for index in ranking if cleaner[index]), ranking[0])

    def _shows_groups(self, index: int) -> bool:
        if self._has_valleys(index, _VALLEY):
            return True
        # Rings and spirals have no valley between their centres.
        labels = self.like(index)[0].labels
        apart = self._is_stable() or isolated(self.graph, labels).all()
        return bool(apart) and (len(self.graph) < 20 or not lies_on_a_line(self.graph))

    def _has_valleys(self, index: int, least: float, shallowest: float = -np.inf) -> bool:
        """Among many clusters one valley is deep by chance, so a lone one must be deeper."""
        depths = valleys(self.graph, self.like(index)[0].labels)
        backed = depths.mean() > 1 and depths.min() > shallowest
        return bool(depths.max() > (least if backed else _LONE_VALLEY)) and self._recurs(index)

    def _is_stable(self) -> bool:
        """Chance gaps last longer in small samples."""
        return self.stability > _STABLE * max(1, 250 / len(self.graph)) ** 0.5

    def _is_plain(self, index: int) -> bool:
        labels = self.trials[index].labels
        deep = valleys(self.graph, labels) > _DEEP_VALLEY
        return bool(deep.any() and (deep | isolated(self.graph, labels)).all())

    def _recurs(self, index: int) -> bool:
        """One setting in fifty, or more, gives much the same clusters."""
        return bool((self.agreement[index] > 0.85).mean() >= 0.02)


def consensus_of(
    graph: Graph, trials: list[Trial], n_clusters: int | None, beat: Heartbeat
) -> Consensus:
    agreement = _agreements(trials, beat)
    balance, crossing = np.array([balance_and_crossing(graph, t.labels) for t in trials]).T
    separation = np.exp(-20 * crossing)
    if n_clusters is None:
        weights = balance**1.5 * separation
        votes = agreement**32 @ weights * np.sqrt(weights)
    else:
        enough = np.array([trial.count == n_clusters for trial in trials])
        kept = np.array([(t.seeds >= 0).sum() / (t.parts >= 0).sum() for t in trials])
        leaks = np.array([crossing_by_cluster(graph, trial.labels) for trial in trials])
        votes = enough * (agreement**3 @ (enough * balance * kept * np.exp(-10 * leaks)))
    stability = float((agreement**16 @ (balance * separation)).max()) / len(trials)
    return Consensus(graph, trials, agreement, crossing, votes / (votes.max() or 1.0), stability)


def _agreements(trials: list[Trial], beat: Heartbeat) -> Floats:
    agreement = np.eye(len(trials))
    split = [index for index, trial in enumerate(trials) if trial.count > 1]
    for place, i in enumerate(split):
        beat()
        for j in split[:place]:
            agreement[i, j] = agreement[j, i] = adjusted_rand(trials[i].labels, trials[j].labels)
    return np.maximum(agreement, 0)
