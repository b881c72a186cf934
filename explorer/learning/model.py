"""A trained model as a frozen value: prototypes that are weighted mixtures of objects."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.dissimilarities import Dissimilarities, weighted_sums
from explorer.core.geometry import Geometry

NO_CLASS = -1
_CELLS_PER_PRODUCT = 1 << 20


@dataclass(frozen=True, eq=False)
class Prototype:
    """The mixture `a` that has `weights` (non-negative, summing to 1) on the objects `support`."""

    id: int
    support: Indices
    weights: Floats
    spread: float
    """`a @ D @ a / 2` in the model's geometry."""
    label: int = NO_CLASS
    """An index into the model's classes."""
    name: str = ""
    """What the user calls it; empty until they name it."""
    pinned: bool = False
    banned: frozenset[int] = frozenset()
    """Objects that have no weight in it and are never its exemplars."""
    required: frozenset[int] = frozenset()
    """Objects that keep a weight in it and are always among its exemplars."""
    note: str = ""


@dataclass(frozen=True, eq=False)
class Model:
    """Prototypes over `n_objects` objects. Each object goes to the least dissimilar one."""

    prototypes: tuple[Prototype, ...]
    geometry: Geometry
    n_objects: int
    classes: NDArray[Any]
    """Empty for a model learned without labels."""
    costs: tuple[float, ...] = ()
    """The mean cost per object at each step of training."""

    @property
    def labels(self) -> Indices:
        """Each prototype's index into `classes`, or NO_CLASS."""
        return np.array([prototype.label for prototype in self.prototypes])

    def index_of(self, identity: int) -> int | None:
        """Where the prototype with this id is now, if it is still there; edits renumber them."""
        return next((at for at, p in enumerate(self.prototypes) if p.id == identity), None)

    def coefficients(self) -> Floats:
        """The weights as a dense array, prototypes by objects."""
        dense = np.zeros((len(self.prototypes), self.n_objects))
        for row, prototype in zip(dense, self.prototypes, strict=True):
            row[prototype.support] = prototype.weights
        return dense

    def positions(self, coordinates: Floats) -> Floats:
        """Where the prototypes sit on a map of the objects: `a @ Y`."""
        return np.array([p.weights @ coordinates[p.support] for p in self.prototypes])

    def to_objects(
        self, dissimilarities: Dissimilarities, heartbeat: Callable[[], None] = lambda: None
    ) -> Floats:
        """`D @ a - a @ D @ a / 2` for the model's own objects, (prototypes, objects)."""
        # Prototypes with the same support, as those of a class have, share one pass over its rows.
        sharing: dict[bytes, list[int]] = {}
        for index, prototype in enumerate(self.prototypes):
            sharing.setdefault(prototype.support.astype(np.intp).tobytes(), []).append(index)
        sums = np.empty((len(self.prototypes), self.n_objects), np.float32)
        for indices in sharing.values():
            heartbeat()
            weights = np.array([self.prototypes[index].weights for index in indices])
            support = self.prototypes[indices[0]].support
            sums[indices] = weighted_sums(dissimilarities, weights, support, self.geometry)
        sums -= self._spreads()
        return sums

    def to_new(self, rows: NDArray[np.number]) -> Floats:
        """The same for new objects, (prototypes, new), from their `rows`, (new, n_objects).

        Only the columns that some prototype has weight on are read.
        """
        support, weights = self._shared_support()
        sums = np.empty((len(weights), len(rows)), np.float32)
        for part in row_blocks(len(rows), len(support)):
            sums[:, part] = weights @ self.geometry.apply(rows[part].take(support, axis=1)).T
        return sums - self._spreads()

    def to_held_out(
        self, dissimilarities: Dissimilarities, objects: Indices, trained_on: Indices
    ) -> Floats:
        """The same for `objects` of larger data, of which the model's own are `trained_on`."""
        support, weights = self._shared_support()
        sums = np.empty((len(weights), len(objects)), np.float32)
        for part in row_blocks(len(objects), len(dissimilarities), _CELLS_PER_PRODUCT):
            rows = dissimilarities.rows(objects[part], self.geometry)
            sums[:, part] = (rows.take(trained_on[support], axis=1) @ weights.T).T
        return sums - self._spreads()

    def predict(self, rows: NDArray[np.number]) -> NDArray[Any]:
        """Each new object's class, or its prototype's index if the model has no classes."""
        winners = self.to_new(rows).argmin(axis=0)
        return self.classes[self.labels[winners]] if len(self.classes) else winners

    def _shared_support(self) -> tuple[Indices, Floats]:
        support = np.unique(np.concatenate([p.support for p in self.prototypes]))
        weights = np.zeros((len(self.prototypes), len(support)), np.float32)
        for row, prototype in zip(weights, self.prototypes, strict=True):
            row[np.searchsorted(support, prototype.support)] = prototype.weights
        return support, weights

    def _spreads(self) -> Floats:
        return np.array([[p.spread] for p in self.prototypes], np.float32)
