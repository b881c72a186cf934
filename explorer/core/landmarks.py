"""The Nyström approximation: all dissimilarities from those to a few landmarks."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.dissimilarities import Dissimilarities, pair_seconds
from explorer.core.factored import Factored
from explorer.core.geometry import Geometry

# Smaller eigenvalues, beside the largest, would magnify what the landmarks do not explain.
_CUT = 1e-3
_KEPT_FACTORS = 2


@dataclass(frozen=True, eq=False)
class Factor:
    """`G ~ (places * signs) @ places.T` in one geometry. Negative eigenvalues are kept."""

    places: Floats
    """(objects, rank), which is `geometry.apply(columns) @ basis`."""
    signs: Floats
    basis: Floats
    """(landmarks, rank)."""


@dataclass(frozen=True, eq=False)
class Basis:
    """The landmarks, as objects of the whole data, and every object's true entries to them."""

    landmarks: Indices
    columns: NDArray[np.number]
    _factors: dict[Geometry, Factor] = field(default_factory=dict, init=False, repr=False)

    def factor(self, geometry: Geometry) -> Factor:
        if (factor := self._factors.get(geometry)) is None:
            values, vectors = np.linalg.eigh(
                geometry.apply(self.columns[self.landmarks]).astype(float)
            )
            kept = np.abs(values) > _CUT * np.abs(values).max()
            basis = (vectors[:, kept] / np.sqrt(np.abs(values[kept]))).astype(np.float32)
            places = np.empty((len(self.columns), basis.shape[1]), np.float32)
            for part in row_blocks(*self.columns.shape):
                places[part] = geometry.apply(self.columns[part]) @ basis
            factor = Factor(places, np.sign(values[kept]).astype(np.float32), basis)
            for old in list(self._factors)[: 1 - _KEPT_FACTORS]:
                self._factors.pop(old, None)
            self._factors[geometry] = factor
        return factor


@dataclass(frozen=True, eq=False)
class Landmarked:
    """`block` gives true entries, from `source`; `rows` gives the approximation, as a factor."""

    source: Dissimilarities
    """Of the whole data."""
    basis: Basis
    objects: Indices | None = None

    def __len__(self) -> int:
        return len(self.source if self.objects is None else self.objects)

    @property
    def pair_seconds(self) -> float:
        return pair_seconds(self.source)

    def block(self, rows: Indices | slice, columns: Indices | None = None) -> NDArray[np.number]:
        if self.objects is not None:
            rows = self.objects[rows]
            columns = self.objects if columns is None else self.objects[columns]
        return self.source.block(rows, columns)

    def subset(self, objects: Indices) -> "Landmarked":
        return replace(self, objects=objects if self.objects is None else self.objects[objects])

    def rows(self, objects: Indices, geometry: Geometry) -> Factored:
        factor = self.basis.factor(geometry)
        places = factor.places if self.objects is None else factor.places[self.objects]
        return Factored(places[objects] * factor.signs, places)

    def is_factored(self, geometry: Geometry) -> bool:
        return True

    def rough_block(self, rows: Indices | slice, columns: Indices | None = None) -> Floats:
        scale = float(self.basis.columns[self.basis.landmarks].mean()) or 1.0
        factor, own = self.basis.factor(Geometry("given", scale)), np.arange(len(self))
        own = own if self.objects is None else self.objects
        down, across = own[rows], own if columns is None else own[columns]
        entries = (factor.places[down] * factor.signs) @ factor.places[across].T
        return np.where(down[:, None] == across, 0, np.maximum(entries, 0) * scale)


def with_landmarks(
    source: Dissimilarities,
    count: int,
    seed: int = 0,
    columns_of: Callable[[Indices], NDArray[np.number]] | None = None,
) -> Landmarked:
    """`columns_of(objects)` stands for `source.block(slice(None), objects)`, and may report."""
    n = len(source)
    landmarks = np.sort(np.random.default_rng(seed).choice(n, min(count, n), replace=False))
    columns = columns_of(landmarks) if columns_of else source.block(slice(None), landmarks)
    return Landmarked(source, Basis(landmarks, columns))
