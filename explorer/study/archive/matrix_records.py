"""The record of each way in which dissimilarities are held."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import row_blocks
from explorer.core.matrix.landmarks import Estimated, Landmarked
from explorer.core.matrix.nystrom import Basis
from explorer.core.matrix.overrides import Overlay
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.matrix.vectors import Vectors
from explorer.data.recipes.measured import Measured, Measurer
from explorer.study.archive import fitting
from explorer.study.archive.fields import (
    COUNT,
    FINITE,
    INDICES,
    Field,
    Writer,
    array,
    checked,
    finite_array,
    group,
    optional,
    record,
    row,
    several,
    shared,
)
from explorer.study.archive.layout import Bulk
from explorer.study.archive.object_records import OBJECTS, RECIPE, is_portable


def _lacks_measure(source: Dissimilarities) -> bool:
    """Whether the measure is a function, which cannot be stored and may take days to write out."""
    measurer = source.measured_by
    return not is_portable(measurer.recipe) if measurer else not source.has_true_entries


def _basis_fits(basis: Basis) -> bool:
    n, count = basis.columns.shape
    columns: Any = basis.columns
    return (
        len(basis.landmarks) == count > 0
        and fitting.within(basis.landmarks, n)
        and fitting.finite(columns)
    )


def _landmarked(source: Dissimilarities | None, basis: Basis, objects: Any) -> Landmarked:
    return Landmarked(Estimated(basis) if source is None else source, basis, objects)


def _landmarked_fits(value: Landmarked) -> bool:
    n = len(value.basis.columns)
    return len(value.source) == n and (value.objects is None or fitting.within(value.objects, n))


def _measured_fits(value: Measured) -> bool:
    n = len(value.measurer.objects.items)
    return value.objects is None or fitting.within(value.objects, n)


_MEASURER = record("measurer", group(Measurer, objects=OBJECTS, recipe=RECIPE))
_MEASURED = record(
    "measured",
    checked(
        group(Measured, measurer=_MEASURER, objects=optional(INDICES)),
        _measured_fits,
        "a part of the objects does not fit them",
    ),
)
_VECTORS = record("vectors", group(Vectors, values=finite_array(2)))
_BASIS = record(
    "landmarks",
    checked(
        group(Basis, landmarks=INDICES, columns=array("biuf", 2, True)),
        _basis_fits,
        "the landmarks do not fit their dissimilarities",
    ),
)


def _as_square(matrix: Dissimilarities) -> DenseMatrix:
    n = len(matrix)

    def pieces() -> Iterator[NDArray[np.number]]:
        return (matrix.block(rows) for rows in row_blocks(n, n))

    values: Any = Bulk(matrix, matrix.block(slice(1)).dtype, (n, n), pieces)
    return DenseMatrix(values)


def _square_fits(matrix: DenseMatrix) -> bool:
    """Whether a matrix is valid, leaving aside entries that are still to be computed."""
    return isinstance(matrix.values, Bulk) or fitting.matrix(matrix)


def _write(value: Dissimilarities, writer: Writer) -> Any:
    """Write the record of its type, or else all its entries as a square array."""
    if type(value) in _RECORDS:
        field, suits = _RECORDS[type(value)]
        if suits(value):
            return field.write(value, writer)
    return writer.record("matrix", _as_square(value), id(value))


DISSIMILARITIES = Field(
    _write,
    lambda stored, reader: reader.referred(
        stored, "matrix", "overlay", "measured", "vectors", "landmarked"
    ),
)
OVERRIDES = shared("overrides", several(shared("override", row(COUNT, COUNT, FINITE))))
_MATRIX = record(
    "matrix",
    checked(
        group(DenseMatrix, values=array("biuf", 2, True), objects=optional(INDICES)),
        _square_fits,
        "the matrix is not a square of finite numbers",
    ),
)
_OVERLAY: Field = record(
    "overlay",
    checked(
        group(Overlay, base=DISSIMILARITIES, overrides=OVERRIDES),
        lambda overlay: fitting.overrides(overlay.overrides, len(overlay)),
        "an overridden pair does not fit the matrix",
    ),
)
_LANDMARKED = record(
    "landmarked",
    checked(
        group(
            _landmarked,
            lambda value: {"source": None} if _lacks_measure(value.source) else {},
            source=optional(DISSIMILARITIES),
            basis=_BASIS,
            objects=optional(INDICES),
        ),
        _landmarked_fits,
        "the landmarks do not fit the objects",
    ),
)
_RECORDS: dict[type, tuple[Field, Callable[[Dissimilarities], bool]]] = {
    DenseMatrix: (_MATRIX, lambda value: True),
    Overlay: (_OVERLAY, lambda value: True),
    Landmarked: (_LANDMARKED, lambda value: True),
    Vectors: (_VECTORS, lambda value: value.has_euclidean_vectors),
    Measured: (_MEASURED, lambda value: not _lacks_measure(value)),
}
"""Each type's record, and whether that can hold a given value."""
