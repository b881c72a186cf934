"""The one way in which learners and maps see data, and its implementation for a square array."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.factored import row_strips
from explorer.core.geometry import Geometry
from explorer.core.mapped import before_reading, by_rows, is_large
from explorer.core.progress import Heartbeat

_STORED_SECONDS = 1e-9
_ROWS_A_GATHER = 64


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
        if is_large(self.values.size):
            return _block_of_large(by_rows(self.values), rows, columns)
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

    def rows(self, objects: Indices, geometry: Geometry) -> Rows:
        if not self.is_streamed:
            return held_rows(self, objects, geometry)
        from explorer.core.streamed import Streamed

        objects = objects if self.objects is None else self.objects[objects]
        return Streamed(by_rows(self.values), objects, self.objects, geometry)

    @property
    def is_streamed(self) -> bool:
        """Whether `rows` holds no copy."""
        return is_large(len(self) ** 2)


def _block_of_large(
    values: NDArray[np.number], rows: Indices | slice, columns: Indices | None
) -> NDArray[np.number]:
    if columns is None and isinstance(rows, slice):
        before_reading(values, rows)
        return values[rows]
    rows = np.arange(len(values))[rows] if isinstance(rows, slice) else np.asarray(rows)
    entries = np.empty((len(rows), len(values if columns is None else columns)), values.dtype)
    target = entries
    if columns is not None and len(columns) < len(rows) // 2:
        # By symmetry, a few columns are a few rows, which spares a pass over the whole file.
        rows, columns, target = np.asarray(columns), rows, entries.T
    for part in row_blocks(len(rows), 1, _ROWS_A_GATHER):
        before_reading(values, rows[part])
        for line, row in zip(target[part], rows[part], strict=True):
            line[:] = values[row] if columns is None else values[row].take(columns)
    return entries


def held_rows(dissimilarities: Dissimilarities, objects: Indices, geometry: Geometry) -> Floats:
    """The objects' true rows in a geometry, as one float32 array."""
    held = np.empty((len(objects), len(dissimilarities)), np.float32)
    for part in row_blocks(*held.shape):
        geometry.apply(dissimilarities.block(objects[part]), out=held[part])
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
    dissimilarities: Dissimilarities,
    weights: Floats,
    support: Indices,
    geometry: Geometry,
    heartbeat: Heartbeat = lambda: None,
) -> Floats:
    """`weights @ D[support]`, (p, m) by (m, n), in one pass that keeps no copy of the rows."""
    sums = np.zeros((len(weights), len(dissimilarities)), np.float32)
    weights = weights.astype(np.float32, copy=False)
    for part in row_strips(dissimilarities, len(support), geometry):
        heartbeat()
        sums += weights[:, part] @ dissimilarities.rows(support[part], geometry)
    return sums


def sample_rows(dissimilarities: Dissimilarities) -> NDArray[np.number]:
    """The true entries of some evenly spaced rows."""
    n = len(dissimilarities)
    return dissimilarities.block(slice(0, n, max(1, n // 32)))


def typical_value(dissimilarities: Dissimilarities) -> float:
    """The mean positive dissimilarity in some evenly spaced rows; 1 if they hold none."""
    if known := getattr(dissimilarities, "typical_value", None):
        return known
    return mean_positive(sample_rows(dissimilarities))


def mean_positive(entries: NDArray[np.number]) -> float:
    """1 if there is none."""
    positive = entries[entries > 0]
    return float(positive.mean(dtype=np.float64)) if positive.size else 1.0
