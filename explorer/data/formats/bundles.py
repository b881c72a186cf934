"""Finding the matrix, the names and the classes in a bundle of named arrays."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.errors import InputError
from explorer.core.matrix.mapped import before_reading
from explorer.core.memory import new_square
from explorer.core.progress import Progress, Step, within
from explorer.core.wording import counted, listed, quoted
from explorer.data.matrices.symmetry import copied
from explorer.data.matrices.written import WrittenMatrix

Arrays = Mapping[str, NDArray[Any]]

_MATRIX_KEYS = ("d", "dist", "distance", "distances", "dissimilarities", "dm", "matrix")
_NAME_KEYS = ("ids", "id", "names", "name", "samples", "sample_ids")
_CLASS_KEYS = ("y", "labels", "label", "classes", "class", "target")


def matrix_from_arrays(arrays: Arrays, progress: Progress) -> WrittenMatrix:
    """Arrays are told apart by their usual names, and else by their shapes."""
    key = _matrix_key(arrays)
    stored, notes = arrays[key], []
    if len(arrays) > 1 and key != "D":
        notes.append(f"The array {quoted(key)} was taken as the matrix.")
    if _is_square(stored):
        values = _workable(stored, progress)
    else:
        values = _expanded(stored.ravel(), progress)
        notes.append(
            f"The {counted(stored.size, 'value')} were read as the upper triangle, row by row, "
            f"of a matrix of {len(values):,} objects."
        )

    n, columns = len(values), {}
    for other, array in arrays.items():
        if other == key:
            continue
        if array.size == n and n in array.shape and array.dtype.kind in "biufSU":
            columns[other] = tuple(map(_text, array.ravel()))
        elif other in ("y", "ids"):
            raise InputError(
                f"The array {quoted(other)} has the shape {array.shape}, but the matrix has "
                f"{counted(n, 'object')}. Save it with one text or number for each object."
            )
    name_key = _first_known(columns, _NAME_KEYS)
    if name_key is None:
        texts = (other for other in columns if arrays[other].dtype.kind in "SU" and other != "y")
        name_key = next((other for other in texts if len(set(columns[other])) == n), None)
        if name_key is not None:
            notes.append(f"The array {quoted(name_key)} was taken as the names.")
    names = None if name_key is None else columns.pop(name_key)
    return WrittenMatrix(
        values,
        names,
        notes=tuple(notes),
        columns=columns,
        label_column=_first_known(columns, _CLASS_KEYS),
        guessed=len(arrays) > 1 and bool(notes),
    )


def _first_known(found: Mapping[str, Any], keys: tuple[str, ...]) -> str | None:
    return next((name for key in keys for name in found if name.casefold() == key), None)


def _matrix_key(arrays: Arrays) -> str:
    numeric = {key: array for key, array in arrays.items() if array.dtype.kind in "biuf"}
    squares = {key: array for key, array in numeric.items() if _is_square(array)}
    # Beside a table with as many rows, a vector describes those rows.
    table_sides = {side for array in numeric.values() for side in array.shape if side < array.size}
    condensed = {
        key: array
        for key, array in numeric.items()
        if is_condensed(array) and (len(arrays) == 1 or key.casefold() not in _CLASS_KEYS)
        if key.casefold() not in _NAME_KEYS
        if key.casefold() in _MATRIX_KEYS or array.size not in table_sides
    }
    # "D" is the documented name: if that array is unfit, no other may stand in for it.
    candidates = {k: a for k, a in (squares | condensed).items() if k == "D" or "D" not in arrays}
    if known := _first_known(candidates, _MATRIX_KEYS):
        return known
    keys = [key for key in candidates if key in squares] or list(candidates)
    if len(keys) == 1:
        return keys[0]
    if keys:
        raise InputError(
            f'Several arrays could be the matrix: {listed(keys)}. Save the right one as "D".'
        )
    found = "; ".join(
        f"{quoted(key)} is {' by '.join(map(str, array.shape)) or 'one'} of type {array.dtype}"
        for key, array in list(arrays.items())[:8]
    )
    raise InputError(
        f"The data is not a square matrix of real numbers: {found or 'there is no array'}. "
        "Save one row and one column for each of at least two objects."
    )


def _is_square(array: NDArray[Any]) -> bool:
    return array.ndim == 2 and array.shape[0] == array.shape[1] > 1


def is_condensed(array: NDArray[Any]) -> bool:
    n = _objects_for(array.size)
    return n > 2 and array.size in array.shape and n * (n - 1) // 2 == array.size


def _objects_for(n_pairs: int) -> int:
    return (1 + math.isqrt(1 + 8 * n_pairs)) // 2


def _workable_type(stored: np.dtype[Any]) -> np.dtype[Any]:
    """The stored type, unless compiled code cannot compute with it."""
    if stored.kind == "f":
        return np.dtype(np.float32 if stored.itemsize <= 4 else np.float64)
    return np.dtype(np.uint8) if stored.kind == "b" else stored.newbyteorder("=")


def _workable(square: NDArray[Any], progress: Progress) -> NDArray[np.number]:
    dtype = _workable_type(square.dtype)
    return square if dtype == square.dtype else copied(square, dtype, within(progress, 1, 1))


def _expanded(condensed: NDArray[np.number], progress: Progress) -> NDArray[np.number]:
    n, start = _objects_for(len(condensed)), 0
    values = new_square(n, np.promote_types(_workable_type(condensed.dtype), np.uint8))
    for row in range(n):
        if row % 64 == 0:
            progress(Step(1, "Unfolding the triangle"))
        stop = start + n - row - 1
        before_reading(condensed, slice(start, stop), kept=0)
        values[row, row] = 0
        values[row, row + 1 :] = values[row + 1 :, row] = condensed[start:stop]
        start = stop
    return values


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    if isinstance(value, np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return str(value).strip()
