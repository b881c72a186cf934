"""Assigning objects to their nearest prototypes, and finding rivals and exemplars."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.core.arrays import Floats, Indices

Least = tuple[Indices, Floats]
"""For each object a prototype, or -1, and the dissimilarity to it."""


def smallest(values: Floats, count: int) -> Indices:
    """Return the places of the smallest values, ascending; a tie goes to the earlier place."""
    if count >= len(values):
        return np.argsort(values, kind="stable")
    candidates = np.flatnonzero(values <= np.partition(values, count)[count])
    return candidates[np.argsort(values[candidates], kind="stable")[:count]]


def leads(won: Floats, lost: Floats, rivals: Indices) -> Floats:
    """Return `(lost - won) / (|lost| + |won|)`: 0 for a tie with the rival, 1 without a rival.

    It is negative where a class weight has overruled the nearer prototype.
    """
    total = np.abs(won) + np.abs(lost)
    return np.where(rivals < 0, 1, (lost - won) / np.where(total > 0, total, 1))


@dataclass(frozen=True, eq=False)
class Assignment:
    """Which prototype each object goes to.

    `rows` holds each prototype's dissimilarities to the objects. Revisions share them. Any
    `handicaps`, one a prototype, are added to them before they are compared.
    """

    rows: Floats | Sequence[Floats]
    handicaps: Floats | None = None
    _known: Least | None = None

    @cached_property
    def values(self) -> Floats:
        """All rows as one array, (prototypes, objects), which may be a copy."""
        return np.asarray(self.rows)

    @property
    def winners(self) -> Indices:
        """Each object's least dissimilar prototype."""
        return self._least[0]

    def at(self, prototypes: Indices, objects: Indices) -> Floats:
        """Return the dissimilarity of each pair of a prototype and an object."""
        values = np.zeros(len(objects), self.rows[0].dtype)
        for index, row in enumerate(self.rows):
            pairs = np.flatnonzero(prototypes == index)
            values[pairs] = row[objects[pairs]]
        return values

    def among(self, objects: Indices) -> "Assignment":
        """Restrict the assignment to some objects."""
        return Assignment([row[objects] for row in self.rows], self.handicaps)

    def revised(
        self, sources: Sequence[int | Floats], handicaps: Floats | None = None
    ) -> "Assignment":
        """Return the assignment after an edit, without revisiting most objects.

        Each source is a new row, or the number of a row that stays.
        """
        rows = [self.rows[s] if isinstance(s, int) else s for s in sources]
        if handicaps is not None or self.handicaps is not None:
            return Assignment(rows, handicaps)
        kept = {s: index for index, s in enumerate(sources) if isinstance(s, int)}
        fresh = [index for index, s in enumerate(sources) if not isinstance(s, int)]
        # Ties go to the earlier prototype, so the kept ones must keep their order.
        if not kept or list(kept) != sorted(kept) or len(kept) + len(fresh) < len(rows):
            return Assignment(rows)
        winners = np.array([kept.get(old, -1) for old in range(len(self.rows))])[self.winners]
        least, orphans = self._least[1].copy(), np.flatnonzero(winners < 0)
        if len(orphans):
            others = ((index, rows[index][orphans]) for index in kept.values())
            winners[orphans], least[orphans] = _least_of(others, len(orphans), least.dtype)
        for index in fresh:
            near = np.flatnonzero(rows[index] <= least)
            won = near[(rows[index][near] < least[near]) | (winners[near] > index)]
            winners[won], least[won] = index, rows[index][won]
        return Assignment(rows, None, (winners, least))

    def nearest(self, prototype: int, count: int) -> Indices:
        """Return a prototype's exemplars: its nearest objects, nearest first."""
        return smallest(self.rows[prototype], count)

    def rivals(self, sides: Indices) -> Indices:
        """Find each object's nearest prototype on another side than its winner's, or -1.

        `sides` gives each prototype's side, usually its class.
        """
        won = sides[self.winners]
        allies = {side: np.flatnonzero(won == side) for side in set(sides.tolist())}

        def opposing(index: int) -> tuple[int, Floats]:
            row = self.rows[index].copy()
            row[allies[sides[index]]] = np.inf
            return index, row

        return _least_of(map(opposing, range(len(sides))), len(won), self.rows[0].dtype)[0]

    def graph(self) -> Indices:
        """Find the pairs of prototypes that are the two nearest of some object, (edges, 2)."""
        count = len(self.rows)
        if count < 2:
            return np.empty((0, 2), np.intp)
        linked = np.zeros((count, count), bool)
        linked[self.winners, self.rivals(np.arange(count))] = True
        return np.argwhere(np.triu(linked | linked.T))

    @cached_property
    def _least(self) -> Least:
        if self._known:
            return self._known
        rows: Iterable[Floats] = self.rows
        if self.handicaps is not None:
            rows = map(np.add, self.rows, self.handicaps)
        winners, least = _least_of(enumerate(rows), len(self.rows[0]), self.rows[0].dtype)
        return np.maximum(winners, 0), least


def _least_of(rows: Iterable[tuple[int, Floats]], n: int, dtype: np.dtype) -> Least:
    """Find each object's least row, several times faster than `argmin` down the columns."""
    winners, least = np.full(n, -1, np.int32), np.full(n, np.inf, dtype)
    for index, row in rows:
        # The numbers ascend, so the last one that is nearer is also the largest.
        np.maximum(winners, (row < least) * np.int32(index + 1) - 1, out=winners)
        np.minimum(least, row, out=least)
    return winners.astype(np.intp), least
