"""Trying sigmas against outlier shares."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.progress import Heartbeat
from explorer.learning.clusters.labelling import Graph, components, grown, seeds_of
from explorer.learning.clusters.sphere import kernel_of, solve

SHARES = (0.001, 0.1, 0.3, 0.5, 0.7, 0.9)
_SIGMAS = 25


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


def sigmas_for(graph: Graph) -> Floats:
    """Around the median dissimilarity to the fifth neighbour, where contours split and merge."""
    if not graph.squares.any():
        return np.geomspace(0.25, 4, _SIGMAS)
    fifth = graph.neighbours[:, min(4, (len(graph) - 1) // 4)]
    squares = graph.squares[np.arange(len(graph)), fifth]
    spread = float(np.sqrt(graph.squares.mean(dtype=np.float64)))
    near = float(np.sqrt(np.median(squares[squares > 0]))) if squares.any() else spread
    widest = max(min(4 * near, 0.6 * spread), near / 2)
    return np.geomspace(min(near / 4, widest / 6), widest, _SIGMAS)


def trials_at(
    graph: Graph, sigma: float, shares: Sequence[float], n_clusters: int | None, beat: Heartbeat
) -> Iterator[Trial]:
    kernel = kernel_of(graph.squares, sigma, beat)
    for share in shares:
        parts = components(graph, solve(kernel, graph.weights, share, beat), sigma, beat)
        seeds = seeds_of(graph, parts, n_clusters)
        yield Trial(sigma, share, parts, seeds, grown(graph, seeds, n_clusters))
