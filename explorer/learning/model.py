"""A trained model as a frozen value: prototypes that are weighted mixtures of objects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix.landmarks import Landmarked, landmarked
from explorer.core.matrix.nystrom import Places
from explorer.core.matrix.protocol import Dissimilarities, weighted_sums
from explorer.core.matrix.row_cache import true_strips
from explorer.core.progress import Heartbeat

NO_CLASS = -1
_CELLS_PER_PRODUCT = 1 << 20
FEW_OBJECTS = 32
# Relative to a prototype's place: what float32 leaves of an exact fit.
_EXACT_FIT = 1e-5


@dataclass(frozen=True, eq=False)
class Prototype:
    """The mixture `a` that has `weights` (non-negative, summing to 1) on the objects `support`."""

    id: int
    support: Indices
    weights: Floats
    spread: float
    """`a @ D @ a / 2` in the model's geometry. On landmark data it is worked out anew."""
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
    neighbours: frozenset[int] = frozenset()
    """The ids of the prototypes beside it on the model's own grid, if it has one."""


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
    exact_up_to: int = 0
    """A model from patches goes by true entries, as long as it mixes no more objects than this."""
    sample_size: int = 0
    """How many objects training drew, if it could not use them all."""

    @property
    def labels(self) -> Indices:
        """Each prototype's index into `classes`, or NO_CLASS."""
        return np.array([prototype.label for prototype in self.prototypes])

    @property
    def sides(self) -> Indices:
        """A number that only allies share. Without a class, every other prototype is a rival."""
        labels = self.labels
        return np.where(labels == NO_CLASS, -1 - np.arange(len(labels)), labels)

    @cached_property
    def has_few_objects(self) -> bool:
        """Whether it is made of deciding cases, which go by true entries on landmark data too."""
        if self.exact_up_to and len(_shared_support(self.prototypes)[0]) <= self.exact_up_to:
            return True
        if any(len(prototype.support) > FEW_OBJECTS for prototype in self.prototypes):
            return False
        return 2 * len(_shared_support(self.prototypes)[0]) <= self.n_objects

    @cached_property
    def edges(self) -> Indices:
        """The links of the model's own grid, (edges, 2); none for a model without a grid.

        Both ends must name each other, so a prototype that was added by hand has no links.
        """
        places = {p.id: at for at, p in enumerate(self.prototypes)}
        named = {
            (at, places[other])
            for at, p in enumerate(self.prototypes)
            for other in p.neighbours & places.keys()
        }
        mutual = sorted((i, j) for i, j in named if i < j and (j, i) in named)
        return np.array(mutual, np.intp).reshape(-1, 2)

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
        self, dissimilarities: Dissimilarities, heartbeat: Heartbeat = lambda: None
    ) -> Floats:
        """`D @ a - a @ D @ a / 2` for the model's own objects, (prototypes, objects)."""
        return self.rows_of(self.prototypes, dissimilarities, heartbeat)

    def rows_of(
        self,
        prototypes: Sequence[Prototype],
        dissimilarities: Dissimilarities,
        heartbeat: Heartbeat = lambda: None,
    ) -> Floats:
        """The same for only some of its prototypes, or for drafts of them."""
        if (data := landmarked(dissimilarities)) is not None:
            return self._on_landmarks(prototypes, data, data, heartbeat)
        sums = np.empty((len(prototypes), self.n_objects), np.float32)
        for indices, support, weights in _sharing(prototypes):
            sums[indices] = weighted_sums(
                dissimilarities, weights, support, self.geometry, heartbeat
            )
        sums -= _spreads(prototypes)
        return sums

    def for_new(self, dissimilarities: Dissimilarities) -> "Model":
        """The model for `to_new`, with the very decisions of `to_objects` on this data.

        On landmark data each mixture folds into signed weights on the landmarks, and objects are
        numbered as in the whole data.
        """
        if (data := landmarked(dissimilarities)) is None:
            return self
        supports = [data.numbers(prototype.support) for prototype in self.prototypes]
        weights: Any = [prototype.weights for prototype in self.prototypes]
        if self.has_few_objects:
            spreads = self.true_spreads(self.prototypes, data)
        else:
            places, landmarks = data.places(self.geometry), data.basis.landmarks
            mixed = places_of(self.prototypes, places)
            spreads = places.spreads(mixed)
            if (folded := _folded(mixed, places, landmarks)) is not None:
                order = np.argsort(landmarks)
                supports, weights = [landmarks[order]] * len(mixed), folded[:, order]
        parts = zip(self.prototypes, supports, weights, spreads.tolist(), strict=True)
        prototypes = (replace(p, support=s, weights=a, spread=v) for p, s, a, v in parts)
        return replace(self, prototypes=tuple(prototypes), n_objects=len(data.source))

    def to_new(self, rows: NDArray[np.number]) -> Floats:
        """The same for new objects, (prototypes, new), from their `rows`, (new, n_objects).

        Only the columns that some prototype has weight on are read.
        """
        support, weights = _shared_support(self.prototypes)
        sums = np.empty((len(weights), len(rows)), np.float32)
        for part in row_blocks(len(rows), len(support)):
            sums[:, part] = weights @ self.geometry.apply(rows[part].take(support, axis=1)).T
        return sums - _spreads(self.prototypes)

    def to_held_out(
        self, dissimilarities: Dissimilarities, objects: Indices, trained_on: Indices
    ) -> Floats:
        """The same for `objects` of larger data, of which the model's own are `trained_on`."""
        if (data := landmarked(dissimilarities)) is not None:
            own, others = data.subset(trained_on), data.subset(objects)
            return self._on_landmarks(self.prototypes, own, others, lambda: None)
        support, weights = _shared_support(self.prototypes)
        sums = np.empty((len(weights), len(objects)), np.float32)
        for part in row_blocks(len(objects), len(dissimilarities), _CELLS_PER_PRODUCT):
            rows = dissimilarities.rows(objects[part], self.geometry)
            sums[:, part] = (rows.take(trained_on[support], axis=1) @ weights.T).T
        return sums - _spreads(self.prototypes)

    def predict(self, rows: NDArray[np.number]) -> NDArray[Any]:
        """Each new object's class, or its prototype's index if the model has no classes."""
        winners = self.to_new(rows).argmin(axis=0)
        return self.classes[self.labels[winners]] if len(self.classes) else winners

    def class_scores(self, values: Floats) -> Floats:
        """How much nearer each class is than the nearest other, from the `values` of `to_new`.

        The shape is scikit-learn's: (new, classes), or the second column alone for two classes.
        In a model without classes, each prototype counts as one.
        """
        count = len(self.classes) or len(self.prototypes)
        labels = self.labels if len(self.classes) else np.arange(count)
        # A class that has no prototype lies beyond all others.
        nearest = np.tile(values.max(axis=0) + 1, (count + 1, 1))
        np.minimum.at(nearest, labels, values)
        best, second = np.partition(nearest, 1, axis=0)[:2]
        scores = (np.where(nearest == best, second, best) - nearest)[:count].T
        return scores[:, 1] if count == 2 else scores

    def _on_landmarks(
        self,
        prototypes: Sequence[Prototype],
        own: Landmarked,
        judged: Landmarked,
        heartbeat: Heartbeat,
    ) -> Floats:
        """Both are parts of the same whole data: the model's objects, and those to be judged."""
        if not self.has_few_objects:
            places = own.places(self.geometry, heartbeat)
            mixed = places_of(prototypes, places)
            sums = replace(places, objects=judged.objects).products(mixed)
            sums -= places.spreads(mixed).astype(np.float32)[:, None]
            return sums
        support, weights = _shared_support(prototypes)
        sums = np.empty((len(prototypes), len(judged)), np.float32)
        for part, entries in true_strips(own.numbers(support), judged, heartbeat):
            sums[:, part] = weights @ self.geometry.apply(entries)
        sums -= self.true_spreads(prototypes, own).astype(np.float32)[:, None]
        return sums

    def true_spreads(self, prototypes: Sequence[Prototype], data: Dissimilarities) -> Floats:
        """Those of prototypes with few objects, from true entries."""
        blocks = (self.geometry.apply(data.block(p.support, p.support)) for p in prototypes)
        pairs = zip(prototypes, blocks, strict=True)
        return np.array([p.weights @ among @ p.weights / 2 for p, among in pairs])


def places_of(prototypes: Sequence[Prototype], places: Places) -> Floats:
    """The prototypes in the space of a factor, (prototypes, rank)."""
    mixed = np.empty((len(prototypes), len(places.factor.signs)), np.float32)
    for indices, support, weights in _sharing(prototypes):
        mixed[indices] = places.of(support).mixed(weights)
    return mixed


def _folded(mixed: Floats, places: Places, landmarks: Indices) -> Floats | None:
    """Signed weights on the landmarks; None for vectors that these do not span."""
    factor = places.factor
    if factor.basis is not None:
        return (mixed * factor.signs).astype(np.float64) @ factor.basis.T
    spanning = factor.places[landmarks].astype(np.float64)
    weights = np.linalg.lstsq(spanning.T, mixed.T, rcond=_EXACT_FIT)[0].T
    exact = np.abs(weights @ spanning - mixed).max() <= _EXACT_FIT * np.abs(mixed).max()
    return weights if exact else None


def _sharing(prototypes: Sequence[Prototype]) -> Iterator[tuple[list[int], Indices, Floats]]:
    """Prototypes with the same support, as those of a class have, share one pass over its rows."""
    sharing: dict[bytes, list[int]] = {}
    for index, prototype in enumerate(prototypes):
        sharing.setdefault(prototype.support.astype(np.intp).tobytes(), []).append(index)
    for indices in sharing.values():
        weights = np.array([prototypes[index].weights for index in indices])
        yield indices, prototypes[indices[0]].support, weights


def _shared_support(prototypes: Sequence[Prototype]) -> tuple[Indices, Floats]:
    support = np.unique(np.concatenate([p.support for p in prototypes]))
    weights = np.zeros((len(prototypes), len(support)), np.float32)
    for row, prototype in zip(weights, prototypes, strict=True):
        row[np.searchsorted(support, prototype.support)] = prototype.weights
    return support, weights


def _spreads(prototypes: Sequence[Prototype]) -> Floats:
    return np.array([[p.spread] for p in prototypes], np.float32)
