"""The one way in which learners and maps see data, and its implementation for a square array."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.factored import row_strips
from explorer.core.geometry import Geometry

_STORED_SECONDS = 1e-9


class Rows(Protocol):
    """Rows of the matrix, (m, n), held in whatever form makes products with them fast."""

    def __matmul__(self, weights: Floats, /) -> Floats: ...

    def __rmatmul__(self, weights: Floats, /) -> Floats: ...

    def take(self, columns: Indices, /, axis: int) -> "Rows":
        """Some of the columns; `axis` is 1."""


@runtime_checkable
class Dissimilarities(Protocol):
    """Symmetric, non-negative dissimilarities between n objects, with a zero diagonal."""

    def __len__(self) -> int: ...

    def block(self, rows: Indices | slice, columns: Indices | None = None) -> NDArray[np.number]:
        """True entries, in their stored type; all columns by default. Do not write to them."""

    def subset(self, objects: Indices) -> "Dissimilarities":
        """The dissimilarities among some objects, numbered in the order given."""

    def rows(self, objects: Indices, geometry: Geometry) -> Rows:
        """The objects' rows in a geometry, ready for mixing with float32 weights."""


@dataclass(frozen=True, eq=False)
class DenseMatrix:
    """A square array, or the part of it among `objects`, which is never copied out whole."""

    values: NDArray[np.number]
    objects: Indices | None = None

    def __len__(self) -> int:
        return len(self.values if self.objects is None else self.objects)

    def block(self, rows: Indices | slice, columns: Indices | None = None) -> NDArray[np.number]:
        if self.objects is not None:
            rows = self.objects[rows]
            columns = self.objects if columns is None else self.objects[columns]
        if columns is None:
            return self.values[rows]
        if isinstance(rows, slice):
            return self.values[rows].take(columns, axis=1)
        # Two takes beat one two-dimensional gather, as long as the rows between stay in cache.
        entries = np.empty((len(rows), len(columns)), self.values.dtype)
        for part in row_blocks(len(rows), len(self.values)):
            entries[part] = self.values[rows[part]].take(columns, axis=1)
        return entries

    def subset(self, objects: Indices) -> "DenseMatrix":
        return DenseMatrix(self.values, objects if self.objects is None else self.objects[objects])

    def rows(self, objects: Indices, geometry: Geometry) -> Floats:
        held = np.empty((len(objects), len(self)), np.float32)
        for part in row_blocks(*held.shape):
            geometry.apply(self.block(objects[part]), out=held[part])
        return held


def pair_seconds(dissimilarities: Dissimilarities) -> float:
    """Roughly what one true entry costs. It depends on the data alone, never on the machine."""
    return getattr(dissimilarities, "pair_seconds", _STORED_SECONDS)


def rough_block(
    dissimilarities: Dissimilarities, rows: Indices | slice, columns: Indices | None = None
) -> NDArray[np.number]:
    """Like `block`, but a quick estimate where true entries would have to be measured."""
    return getattr(dissimilarities, "rough_block", dissimilarities.block)(rows, columns)


def weighted_sums(
    dissimilarities: Dissimilarities, weights: Floats, support: Indices, geometry: Geometry
) -> Floats:
    """`weights @ D[support]`, (p, m) by (m, n), in one pass that keeps no copy of the rows."""
    sums = np.zeros((len(weights), len(dissimilarities)), np.float32)
    weights = weights.astype(np.float32, copy=False)
    for part in row_strips(dissimilarities, len(support), geometry):
        sums += weights[:, part] @ dissimilarities.rows(support[part], geometry)
    return sums


def sample_rows(dissimilarities: Dissimilarities) -> NDArray[np.number]:
    """The true entries of some evenly spaced rows."""
    n = len(dissimilarities)
    return dissimilarities.block(slice(0, n, max(1, n // 32)))


def typical_value(dissimilarities: Dissimilarities) -> float:
    """The mean positive dissimilarity in some evenly spaced rows; 1 if they hold none."""
    entries = sample_rows(dissimilarities)
    positive = entries[entries > 0]
    return float(positive.mean(dtype=np.float64)) if positive.size else 1.0
