"""What follows from the dissimilarities between prototypes and objects: who goes where."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask


def smallest(values: Floats, count: int) -> Indices:
    """The places of the smallest values, smallest first; a tie goes to the earlier place."""
    if count >= len(values):
        return np.argsort(values, kind="stable")
    candidates = np.flatnonzero(values <= np.partition(values, count)[count])
    return candidates[np.argsort(values[candidates], kind="stable")[:count]]


@dataclass(frozen=True, eq=False)
class Assignment:
    """`values` holds the dissimilarities, (prototypes, objects)."""

    values: Floats

    @cached_property
    def winners(self) -> Indices:
        """Each object's least dissimilar prototype."""
        return self.values.argmin(axis=0)

    def nearest(self, prototype: int, count: int) -> Indices:
        """A prototype's exemplars: its nearest objects, nearest first."""
        return smallest(self.values[prototype], count)

    def rivals(self, sides: Indices) -> Indices:
        """Each object's best prototype on another side than its winner's; -1 if there is none.

        `sides` gives each prototype's side, usually its class.
        """
        allied: Mask = sides[:, None] == sides[self.winners]
        best = np.where(allied, np.inf, self.values).argmin(axis=0)
        return np.where(allied.all(axis=0), -1, best)

    def graph(self) -> Indices:
        """Pairs of prototypes that are the two nearest of some object, (edges, 2)."""
        count = len(self.values)
        if count < 2:
            return np.empty((0, 2), np.intp)
        seconds = self.rivals(np.arange(count))
        pairs = np.minimum(self.winners, seconds) * count + np.maximum(self.winners, seconds)
        return np.column_stack(np.divmod(np.unique(pairs), count))
