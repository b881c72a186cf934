"""Dissimilarities that are stored as a square array."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix.blocks import Rows
from explorer.core.matrix.mapped import MappedFile, before_reading, by_rows, is_large
from explorer.core.matrix.protocol import Dissimilarities

_ROWS_A_GATHER = 64


@dataclass(frozen=True, eq=False)
class DenseMatrix(Dissimilarities):
    """A square array, or the part of it among `objects`, which is never copied out whole."""

    values: NDArray[np.number]
    objects: Indices | None = None
    sample_weight: Floats | None = field(default=None, kw_only=True)
    is_from_kernel: bool = field(default=False, kw_only=True)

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
        weights = None if self.sample_weight is None else self.sample_weight[objects]
        objects = objects if self.objects is None else self.objects[objects]
        return DenseMatrix(self.values, objects, sample_weight=weights)

    def rows(self, objects: Indices, geometry: Geometry) -> Rows:
        if not self.is_streamed:
            return self.dense_rows(objects, geometry)
        from explorer.core.matrix.streamed import Streamed

        objects = objects if self.objects is None else self.objects[objects]
        return Streamed(by_rows(self.values), objects, self.objects, geometry)

    @property
    def is_streamed(self) -> bool:
        return is_large(len(self) ** 2)

    @property
    def is_stored(self) -> bool:
        return True

    @property
    def file(self) -> MappedFile | None:
        return self.values.base if isinstance(self.values.base, MappedFile) else None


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
