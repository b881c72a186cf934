"""From a sphere to clusters: the segment test on a graph, then growing over the rest."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, row_blocks
from explorer.core.progress import Heartbeat
from explorer.learning.clusters import sphere as kernels
from explorer.learning.clusters.clustering import by_falling_size
from explorer.learning.clusters.sphere import CELLS_PER_BEAT, Solution, rate_of

LINKS = 10
_CANDIDATE_LINKS = 30
_SMALLEST_CLUSTER = 5
_SMALLEST_SHARE, _SMALLEST_BESIDE_TYPICAL = 0.01, 0.2


@dataclass(frozen=True, eq=False)
class Graph:
    """Distinct objects, with what every setting needs to know of their neighbourhoods."""

    squares: Floats
    weights: Floats
    neighbours: Indices
    """(m, k), nearest first."""
    tree: Indices
    """The minimum spanning tree's edges, shortest first."""
    basins: Indices | None = None
    """Under which peak of a large set's density each object lies."""

    def __len__(self) -> int:
        return len(self.squares)


def neighbours_in(squares: Floats, beat: Heartbeat) -> Indices:
    """List each object's nearest others, nearest first, from float32 squares."""
    m = len(squares)
    k = min(_CANDIDATE_LINKS, m - 1)
    neighbours = np.empty((m, k), np.intp)
    for part in row_blocks(m, m):
        beat()
        # With the column in its low half, a key breaks ties the same way on every machine.
        keys = squares[part].view(np.int32).astype(np.int64) << 32 | np.arange(m)
        np.fill_diagonal(keys[:, part], -1)
        neighbours[part] = np.sort(np.partition(keys, k)[:, : k + 1])[:, 1:] & 0xFFFFFFFF
    return neighbours


def graph_of(squares: Floats, counts: Indices, beat: Heartbeat) -> Graph:
    """Find the neighbours and the spanning tree of objects that occur `counts` times each."""
    m, neighbours = len(squares), neighbours_in(squares, beat)
    tree = kernels.spanning_tree(squares, np.arange(m))
    tree = tree[np.argsort(squares[tree[:, 0], tree[:, 1]], kind="stable")]
    # Copies are no further evidence of a cluster, unless there is little else.
    weights = counts / (counts.mean() if m > LINKS else 1.0)
    return Graph(squares, weights, neighbours, tree)


def components(
    graph: Graph, solution: Solution, sigma: float, beat: Heartbeat, complete: bool = False
) -> Indices:
    """Number the connected parts of the sphere's inside by falling weight; -1 is outside."""
    support = np.flatnonzero(solution.beta)
    beta = solution.beta[support].astype(np.float32)
    to_support = np.empty((len(graph), len(support)), np.float32)
    for part in row_blocks(len(graph), len(graph), CELLS_PER_BEAT):
        beat()
        graph.squares[part].take(support, axis=1, out=to_support[part], mode="clip")
    parents, rate = np.arange(len(graph)), rate_of(sigma)
    for edges in (_all_edges if complete else _sparse_edges)(graph, solution.inside):
        for part in row_blocks(len(edges), len(support), cells=4 * CELLS_PER_BEAT):
            beat()
            kernels.join(
                edges[part], graph.squares, to_support, beta, rate, solution.level, parents
            )
    return by_falling_size(np.where(solution.inside, parents, -1), graph.weights)


def seeds_of(graph: Graph, parts: Indices) -> Indices:
    """Pick the parts that become clusters: all that are not crumbs."""
    sizes = np.bincount(parts[parts >= 0], graph.weights[parts >= 0])
    typical = sizes[np.searchsorted(np.cumsum(sizes), sizes.sum() / 2)]
    floor = max(
        np.clip(graph.weights.sum() // 4, 2, _SMALLEST_CLUSTER),
        min(_SMALLEST_SHARE * sizes.sum(), _SMALLEST_BESIDE_TYPICAL * typical),
    )
    return np.where(parts < max(1, int(np.count_nonzero(sizes >= floor))), parts, -1)


def grown(graph: Graph, seeds: Indices) -> Indices:
    """Give every object a cluster. A basin goes to its only seed, and without any is a cluster."""
    if (basins := graph.basins) is not None:
        seeded, count = seeds >= 0, basins.max() + 1
        first, last = np.full(count, len(seeds)), np.full(count, -1)
        np.minimum.at(first, basins[seeded], seeds[seeded])
        np.maximum.at(last, basins[seeded], seeds[seeded])
        owners = np.where(first == last, first, -1)
        bare = np.flatnonzero((last < 0) & (np.bincount(basins) > 0))
        owners[bare] = seeds.max() + 1 + np.arange(len(bare))
        seeds = np.where(seeded, seeds, owners[basins])
    return kernels.grow(graph.tree, seeds)


def _sparse_edges(graph: Graph, inside: Mask) -> Iterator[Indices]:
    """Yield the inside objects' spanning tree, then each one's links to its neighbours."""
    members = np.flatnonzero(inside)
    yield kernels.spanning_tree(graph.squares, members)
    near = graph.neighbours[members]
    rows, columns = np.nonzero(inside[near] & (np.cumsum(inside[near], axis=1) <= LINKS))
    yield np.column_stack([members[rows], near[rows, columns]])


def _all_edges(graph: Graph, inside: Mask) -> Iterator[Indices]:
    members = np.flatnonzero(inside)
    for part in row_blocks(len(members), len(members)):
        rows, columns = np.nonzero(members[part, None] < members)
        yield np.column_stack([members[part][rows], members[columns]])
