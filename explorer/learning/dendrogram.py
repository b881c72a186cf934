"""The UPGMA tree of the objects."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.matrix import limits
from explorer.core.matrix.building import in_memory
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.memory import new_square
from explorer.core.progress import Progress, Step, silent, within

Merge = tuple[int, int, float]


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """A tree of the objects, laid out for drawing."""

    order: Indices
    """The objects from left to right."""
    brackets: Floats
    """For each merge, the four corners (place, height) of its bracket; leaf i stands at i + 0.5."""
    sample: int | None = None
    """The number of leaves, if the tree is of a sample. Each then stands amid its followers."""


def upgma(dissimilarities: Dissimilarities, progress: Progress = silent) -> Dendrogram:
    """Build the tree of all objects, or of a sample with each other one beside its nearest leaf."""
    n = len(dissimilarities)
    if dissimilarities.fits(limits.FULL_MAP):
        merges = _merges(in_memory(dissimilarities, within(progress, 0, 0)), progress)
        order = _leaf_order(merges)
        return Dendrogram(order, _brackets(np.argsort(order) + 0.5, merges))
    leaves = dissimilarities.sample(limits.TREE_LEAVES, seed=6)
    matrix = in_memory(dissimilarities, within(progress, 0, 0.1), leaves)
    merges = _merges(matrix, within(progress, 0.1, 0.2))
    near, gaps = dissimilarities.nearest(
        np.arange(n), leaves, 1, within(progress, 0.2, 1), rough=True
    )
    near[leaves, 0], gaps[leaves, 0] = np.arange(len(leaves)), -1
    ranks = np.argsort(_leaf_order(merges))
    sizes = np.bincount(ranks[near[:, 0]])
    middles = np.cumsum(sizes) - sizes / 2
    order = np.lexsort((gaps[:, 0], ranks[near[:, 0]]))
    return Dendrogram(order, _brackets(middles[ranks], merges), len(leaves))


def _merges(dissimilarities: Dissimilarities, progress: Progress) -> list[Merge]:
    """Average linkage by nearest-neighbour chains.

    SciPy's `linkage` gives the same tree, but cannot be cancelled and freezes the window.
    """
    n, scale = len(dissimilarities), dissimilarities.typical_value
    between = new_square(n, np.float32)
    for row in range(n):
        between[row] = dissimilarities.block(slice(row, row + 1))[0] / scale
    np.fill_diagonal(between, np.inf)
    sizes, closed = np.ones(n, np.float32), np.zeros(n, np.float32)
    node_at = list(range(n))
    merges: list[Merge] = []
    chain: list[int] = []
    while len(merges) < n - 1:
        chain = chain or [int(closed.argmin())]
        last = chain[-1]
        gaps = between[last] + closed
        nearest = int(gaps.argmin())
        if len(chain) < 2 or gaps[nearest] < gaps[chain[-2]]:
            chain.append(nearest)
            continue
        kept = chain[-2]
        del chain[-2:]
        merges.append((node_at[kept], node_at[last], float(gaps[kept]) * scale))
        share = sizes[last] / (sizes[kept] + sizes[last])
        between[kept] = between[:, kept] = (1 - share) * between[kept] + share * between[last]
        sizes[kept] += sizes[last]
        closed[last], node_at[kept] = np.inf, n + len(merges) - 1
        if len(merges) % 64 == 1:
            progress(Step(len(merges) / n, "Building the tree"))
    return merges


def _leaf_order(merges: list[Merge]) -> Indices:
    n = len(merges) + 1
    order, pending = [], [n + len(merges) - 1]
    while pending:
        if (node := pending.pop()) < n:
            order.append(node)
        else:
            pending += merges[node - n][1::-1]
    return np.array(order)


def _brackets(places: Floats, merges: list[Merge]) -> Floats:
    tops = [(place, 0.0) for place in places.tolist()]
    brackets = []
    for left, right, height in merges:
        (x0, y0), (x1, y1) = tops[left], tops[right]
        brackets.append([(x0, y0), (x0, height), (x1, height), (x1, y1)])
        tops.append(((x0 + x1) / 2, height))
    return np.array(brackets).reshape(-1, 4, 2)
