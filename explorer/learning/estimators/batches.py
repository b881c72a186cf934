"""What `partial_fit` is given: a batch's true entries in each form of X, and its labels."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explorer.core.arrays import Floats, Indices
from explorer.core.checks import as_dissimilarities
from explorer.core.errors import InputError
from explorer.core.matrix.building import from_kernel, from_vectors
from explorer.learning.estimators.inputs import encode_groups, encode_labels
from explorer.learning.model import NO_CLASS
from explorer.learning.patches.passing import Entries

# Relative to the largest value; as for a whole matrix.
_ROUNDING = 1e-6


def entries_of_rows(
    rows: NDArray[np.number], needed: Indices, self_similarities: Floats | None = None
) -> Entries:
    """`rows` is (new, earlier + new); of the earlier columns, only the `needed` are read.

    With the earlier objects' `self_similarities`, it holds a kernel.
    """
    first = rows.shape[1] - len(rows)
    square, before = rows[:, first:], rows[:, needed].astype(np.float64)
    _refuse(~np.isfinite(before), needed, "is missing or infinite")
    try:
        if self_similarities is None:
            among = as_dissimilarities(square)
        else:
            _refuse(~np.isfinite(square), first + np.arange(len(rows)), "is missing or infinite")
            among = from_kernel(square)
    except InputError as error:
        place = f"In the last {len(rows):,} columns, those of the new objects: " * bool(first)
        raise InputError(f"{place}{error}") from None
    if self_similarities is None:
        _refuse(before < -_ROUNDING * before.max(initial=0), needed, "is negative")
    else:
        before = np.sqrt(
            (square.diagonal()[:, None] + self_similarities[needed] - 2 * before).clip(0)
        )
    order = np.argsort(needed)

    def entries(objects: Indices, columns: Indices) -> Floats:
        block, old = np.empty((len(objects), len(columns))), columns < first
        places = order[np.searchsorted(needed[order], columns[old])]
        block[:, old] = before[objects - first][:, places].clip(0)
        block[:, ~old] = among.block(objects - first, columns[~old] - first)
        return block

    return entries


def _refuse(bad: NDArray[np.bool_], columns: Indices, fault: str) -> None:
    if bad.any():
        row, at = np.argwhere(bad)[0]
        raise InputError(
            f"The value in row {row + 1}, column {columns[at] + 1} {fault}. Fill in the columns of "
            "needed_objects_ and of the new objects; only the others may be NaN."
        )


class Pooled:
    """The carried objects' vectors and a batch's, by their numbers among all objects."""

    def __init__(self, objects: Indices, vectors: Floats, first: int, batch: Floats) -> None:
        order = np.argsort(objects)
        self._objects = np.concatenate([objects[order], first + np.arange(len(batch))])
        self._values = np.concatenate([vectors[order], batch], dtype=np.float64)

    def of(self, objects: Indices) -> Floats:
        return self._values[np.searchsorted(self._objects, objects)]

    def entries(self, objects: Indices, columns: Indices) -> Floats:
        return from_vectors(self.of(columns)).from_new(self.of(objects))


def with_classes(
    known: NDArray[Any], y: ArrayLike | None, n: int, announced: ArrayLike | None
) -> tuple[NDArray[Any], Indices, Indices]:
    """All classes so far, sorted; the batch's codes; and for each earlier code the new one."""
    codes, own = encode_labels(y, n)
    listed = own if announced is None else np.unique(announced)
    if len(stray := own[~np.isin(own, listed)]):
        raise InputError(f"y holds “{stray[0]}”, which is not among the given classes. Add it.")
    parts = [part for part in (known, listed) if len(part)]
    if len({isinstance(part[0], str) for part in parts}) > 1:
        raise InputError(
            f"The classes so far are like “{known[0]}”, and the new ones like “{listed[0]}”. Give "
            "all of them as text, or all as numbers."
        )
    classes = np.unique(np.concatenate(parts)) if parts else known

    def places(names: NDArray[Any]) -> Indices:
        return np.array([*(np.searchsorted(classes, names) if len(names) else ()), NO_CLASS])

    return classes, places(own)[codes], places(known)


def lasting_groups(groups: ArrayLike | None, n: int) -> Indices | None:
    """Codes that mean the same in every batch, with no table of all names."""
    if (codes := encode_groups(groups, n)) is None:
        return None
    names = np.unique(np.ravel(groups).astype(str))  # type: ignore[arg-type]
    return np.array([zlib.crc32(name.encode()) for name in names], np.int64)[codes]
