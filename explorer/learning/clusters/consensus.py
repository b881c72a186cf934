"""The label-free rule: the clustering on which most well-separated results agree."""

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.learning.clusters.labelling import LINKS, Graph
from explorer.learning.clusters.sphere import Heartbeat
from explorer.learning.clusters.sweep import Trial

_SAME = 0.95


def adjusted_rand(first: Indices, second: Indices) -> float:
    width = second.max() + 1
    cells = np.bincount(first * width + second)
    both, a, b = (float(c @ (c - 1)) for c in (cells, np.bincount(first), np.bincount(second)))
    chance = a * b / max(1, len(first) * (len(first) - 1))
    return (both - chance) / ((a + b) / 2 - chance) if a + b > 2 * chance else 1.0


def agreements(trials: list[Trial], beat: Heartbeat) -> Floats:
    agreement = np.eye(len(trials))
    split = [index for index, trial in enumerate(trials) if trial.count > 1]
    for place, i in enumerate(split):
        beat()
        for j in split[:place]:
            agreement[i, j] = agreement[j, i] = adjusted_rand(trials[i].labels, trials[j].labels)
    return np.maximum(agreement, 0)


def balance_and_crossing(graph: Graph, labels: Indices) -> tuple[float, float]:
    """The chance that two objects differ in cluster, and that of neighbours relative to it."""
    shares = np.bincount(labels, graph.weights) / graph.weights.sum()
    balance = 1 - float(shares @ shares)
    if len(shares) == 1:
        return 0.0, 0.0
    links = graph.neighbours[:, : min(LINKS, max(1, len(graph) // 4))]
    crossing = (labels[links] != labels[:, None]).mean(axis=1)
    if len(graph) <= LINKS:
        crossing[graph.weights > 2] = 0
    return balance, float(np.average(crossing, weights=graph.weights)) / balance


def supports(
    graph: Graph, trials: list[Trial], agreement: Floats, n_clusters: int | None
) -> Floats:
    """Each trial's support from 0 to 1: the weight of the trials that agree with it."""
    balance, crossing = np.array([balance_and_crossing(graph, t.labels) for t in trials]).T
    if n_clusters is None:
        votes = agreement**16 @ (balance**2 * np.exp(-20 * crossing))
    else:
        enough = np.array([trial.count == n_clusters for trial in trials])
        kept = np.array([(t.seeds >= 0).sum() / (t.parts >= 0).sum() for t in trials])
        votes = enough * (agreement**3 @ (enough * balance * kept * np.exp(-10 * crossing)))
    return votes / len(trials)


def ranked_like(best: int, trials: list[Trial], agreement: Floats) -> list[int]:
    """The trials with nearly the best one's clusters; first those with most objects inside."""
    alike = [i for i in np.flatnonzero(agreement[best] >= _SAME)]
    alike = [int(i) for i in alike if trials[i].count == trials[best].count]
    return sorted(alike, key=lambda i: -np.count_nonzero(trials[i].seeds >= 0))
