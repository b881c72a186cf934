"""The records of dissimilarities that are computed on demand, and so are stored as no square."""

from typing import Any

from explorer.core.matrix.landmarks import Estimated, Landmarked
from explorer.core.matrix.nystrom import Basis
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.vectors import Vectors
from explorer.data.recipes.measured import Measured, Measurer
from explorer.study.archive import fitting
from explorer.study.archive.fields import (
    INDICES,
    Field,
    array,
    checked,
    finite_array,
    group,
    optional,
    record,
)
from explorer.study.archive.objects import OBJECTS
from explorer.study.archive.recipes import RECIPE, is_portable

ON_DEMAND_KINDS = ("measured", "vectors", "landmarked")


def _lacks_measure(source: Dissimilarities) -> bool:
    """A function cannot be stored, and writing out all its values could take days."""
    if isinstance(source, Measured):
        return not is_portable(source.measurer.recipe)
    return isinstance(source, Estimated)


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


def on_demand_records(any_kind: Field) -> dict[type, Field]:
    """The record of each type. `any_kind` stores dissimilarities of whatever type."""
    landmarked = group(
        _landmarked,
        lambda value: {"source": None} if _lacks_measure(value.source) else {},
        source=optional(any_kind),
        basis=_BASIS,
        objects=optional(INDICES),
    )
    complaint = "the landmarks do not fit the objects"
    return {
        Measured: _MEASURED,
        Vectors: _VECTORS,
        Landmarked: record("landmarked", checked(landmarked, _landmarked_fits, complaint)),
    }


def has_record(value: Dissimilarities) -> bool:
    if isinstance(value, Vectors):
        return value.metric == "euclidean" and not value.options
    if isinstance(value, Measured):
        return not _lacks_measure(value)
    return isinstance(value, Landmarked)
