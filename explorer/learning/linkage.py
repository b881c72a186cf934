"""Trees of nested groups, and the agglomeration that builds them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.progress import Progress, Step

Linkage = Literal["single", "average", "complete", "ward"]
Merge = tuple[int, int, float]


@dataclass(frozen=True, eq=False)
class Tree:
    """Nested groups of objects. Leaves are numbered from 0, and each merge makes the next node.

    Attributes
    ----------
    leaves : ndarray of shape (n_objects,)
        Each object's leaf. Copies share one, as does an object outside a sample with its nearest.
    merges : ndarray of shape (n_leaves - 1, 2)
        The two nodes of each merge, the finest first.
    heights : ndarray of shape (n_leaves - 1,)
        Those of the merges, which never fall.
    """

    leaves: Indices
    merges: Indices
    heights: Floats

    @property
    def n_leaves(self) -> int:
        """The number of leaves, and so of the groups at the finest level."""
        return len(self.merges) + 1

    def count_at(self, height: float) -> int:
        """Count the groups that are left when all merges up to this height are made."""
        return self.n_leaves - int(np.searchsorted(self.heights, height, side="right"))

    def cut(self, count: int) -> Indices:
        """Give each object its group at the level of `count` groups, the largest being 0."""
        made = self.n_leaves - count
        tops = np.arange(self.n_leaves + made)
        tops[self.merges[:made]] = self.n_leaves + np.arange(made)[:, None]
        while not np.array_equal(higher := tops[tops], tops):
            tops = higher
        _, firsts, groups, sizes = np.unique_all(tops[self.leaves])
        return np.argsort(np.lexsort((firsts, -sizes)))[groups]

    @cached_property
    def order(self) -> Indices:
        """The leaves from left to right."""
        order, pending, merges = [], [2 * self.n_leaves - 2], self.merges.tolist()
        while pending:
            if (node := pending.pop()) < self.n_leaves:
                order.append(node)
            else:
                pending += merges[node - self.n_leaves][::-1]
        return np.array(order)


def agglomerate(
    between: Floats, linkage: Linkage, progress: Progress, first: Indices | None = None
) -> Tree:
    """Build the tree of a square float32 matrix, which is overwritten.

    Ward's linkage takes squared dissimilarities, and its heights are squares too. With `first`,
    those groups are completed before any two of them merge, and so are a level of the tree.
    SciPy's `linkage` gives the same tree, but cannot be cancelled and freezes the window.
    """
    chains = _Chains(between, linkage, progress)
    groups = np.zeros(len(between), np.intp) if first is None else first
    roots = [chains.unite(np.flatnonzero(groups == group)) for group in np.unique(groups)]
    inside = len(chains.merges)
    chains.unite(np.array(roots))
    merges = np.array(chains.merges).reshape(-1, 3)
    order = np.lexsort((merges[:, 2], np.arange(len(merges)) >= inside))
    nodes = np.r_[np.arange(len(between)), len(between) + np.argsort(order)]
    heights = np.maximum.accumulate(merges[order, 2])
    return Tree(np.arange(len(between)), nodes[merges[order, :2].astype(np.intp)], heights)


class _Chains:
    """Agglomeration by nearest-neighbour chains. A group lives on in the row of one member."""

    def __init__(self, between: Floats, linkage: Linkage, progress: Progress) -> None:
        np.fill_diagonal(between, np.inf)
        self._between, self._linkage, self._progress = between, linkage, progress
        self._sizes, self._nodes = np.ones(len(between), np.float32), list(range(len(between)))
        self._heights = [0.0] * len(between)
        self.merges: list[Merge] = []

    def unite(self, rows: Indices) -> int:
        """Merge the groups in these rows into one, and return its row."""
        closed = np.full(len(self._between), np.inf, np.float32)
        closed[rows] = 0
        chain: list[int] = []
        for _ in range(len(rows) - 1):
            chain = chain or [int(closed.argmin())]
            while True:
                gaps = self._between[chain[-1]] + closed
                nearest = int(gaps.argmin())
                if len(chain) > 1 and gaps[nearest] >= gaps[chain[-2]]:
                    break
                chain.append(nearest)
            gone, kept = chain.pop(), chain.pop()
            self._merge(kept, gone)
            closed[gone] = np.inf
        return int(closed.argmin())

    def _merge(self, kept: int, gone: int) -> None:
        between, sizes, n = self._between, self._sizes, len(self._between)
        one, other, a, b, gap = (
            between[kept],
            between[gone],
            sizes[kept],
            sizes[gone],
            between[kept, gone],
        )
        if self._linkage == "single":
            row = np.minimum(one, other)
        elif self._linkage == "complete":
            row = np.maximum(one, other)
        elif self._linkage == "average":
            # In this form, equal dissimilarities stay exactly equal.
            row = np.where(one == other, one, (a * one + b * other) / (a + b))
        else:
            row = ((a + sizes) * one + (b + sizes) * other - sizes * gap) / (a + b + sizes)
        row[kept] = np.inf
        between[kept] = between[:, kept] = row
        # Rounding must not put a merge below those that it rests on.
        self._heights[kept] = max(float(gap), self._heights[kept], self._heights[gone])
        self.merges.append((self._nodes[kept], self._nodes[gone], self._heights[kept]))
        sizes[kept], self._nodes[kept] = a + b, n + len(self.merges) - 1
        if len(self.merges) % 64 == 1:
            self._progress(Step(len(self.merges) / n, "Building the tree"))
