"""The check that an array handed in from Python holds dissimilarities."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explorer.core.arrays import row_blocks, upper_tiles
from explorer.core.errors import InputError
from explorer.core.matrix.mapped import by_rows, is_large, read_in_blocks
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.memory import require_room_to_repair
from explorer.core.progress import Progress, Step, silent

# A tile and its mirror image stay in cache together.
_TILE = 256
# `1 - correlation` and the like leave values this far from zero, relative to the largest.
_ROUNDING = 1e-6


def as_dissimilarities(D: ArrayLike | Dissimilarities) -> Dissimilarities:
    """Check that a square array holds dissimilarities, and wrap it.

    The array is copied only to average its two halves or to clear rounding errors around zero.

    Parameters
    ----------
    D : array-like of shape (n, n) or Dissimilarities
        `Dissimilarities` are returned as they are.

    Returns
    -------
    Dissimilarities

    Raises
    ------
    InputError
        If the array is not square, has negative or non-finite cells, or a diagonal that is not 0.
    """
    if isinstance(D, Dissimilarities):
        return D
    values = _as_table(D)
    if values.shape[0] != values.shape[1] or not values.size:
        raise InputError(
            f"The matrix has {values.shape[0]} rows and {values.shape[1]} columns. Give a square "
            "matrix of dissimilarities, with one row and one column for each object."
        )
    if is_large(values.size) and is_clean(values):
        return DenseMatrix(values)
    symmetric, extremes = True, []
    for rows, columns in upper_tiles(len(values), _TILE):
        tile, mirror = values[rows, columns], values[columns, rows]
        extremes += [tile.min(), tile.max()]
        if not np.array_equal(tile, mirror.T):
            symmetric = False
            extremes += [mirror.min(), mirror.max()]
    lowest, highest = float(np.min(extremes)), float(np.max(extremes))
    _refuse_bad_cells(values, lowest, highest)
    diagonal = values.diagonal()
    if (nonzero := np.flatnonzero(diagonal > _ROUNDING * highest)).size:
        raise InputError(
            f"The diagonal holds {diagonal[nonzero[0]]:g} in {_cell(nonzero[0], nonzero[0])}, but "
            "an object's dissimilarity to itself must be 0. If these are similarities, turn them "
            "into dissimilarities first."
        )
    return DenseMatrix(
        values if symmetric and lowest >= 0 and not diagonal.any() else _repaired(values)
    )


def is_clean(square: NDArray[np.number], progress: Progress = silent) -> bool:
    """Say whether a square is exactly symmetric, finite, non-negative and 0 on its diagonal.

    One pass along the memory, which ends at the first fault, so it suits a file of any size.
    """
    from explorer.core.matrix.streamed import rows_are_clean

    values, n, dtype = by_rows(square), len(square), square.dtype.newbyteorder("=")
    if dtype.itemsize > 8:
        return False
    words = np.dtype(f"u{dtype.itemsize}")
    # The bits of numbers that are not negative are in the numbers' order.
    top = (np.finfo(dtype.str) if dtype.kind == "f" else np.iinfo(dtype.str)).max
    zero, limit = np.array([-0.0, top], object).astype(dtype).view(words)
    keys = np.random.default_rng(0).integers(2**32, size=n, dtype=np.uint32) | np.uint32(1)
    above = np.zeros(n, np.uint64)
    for rows in read_in_blocks(values):
        progress(Step(rows.start / n, "Checking the matrix"))
        bits = np.require(values[rows], dtype, ["C", "A"]).view(words)
        bits.flags.writeable = False
        if not rows_are_clean(bits, rows.start, zero, np.uint64(limit), keys, above):
            return False
    return True


def as_rows(rows: ArrayLike, n_objects: int) -> NDArray[np.number]:
    """Check the dissimilarities of new objects (rows) to `n_objects` known ones (columns)."""
    values = _as_table(rows)
    if values.shape[1] != n_objects:
        raise InputError(
            f"The new objects have {values.shape[1]} columns. Give one column for each of the "
            f"{n_objects} objects that the model was trained on, in the same order."
        )
    if values.size:
        _refuse_bad_cells(values, float(values.min()), float(values.max()))
    return values


def _as_table(table: ArrayLike) -> NDArray[np.number]:
    try:
        values = np.asarray(table)
        if values.dtype.kind not in "fiuc":
            values = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The matrix is not a table of numbers ({error}). Give rows of equal length that "
            "hold numbers alone, without names."
        ) from error
    if values.dtype.kind == "c":
        raise InputError("The matrix holds complex numbers. Give real dissimilarities.")
    if values.ndim != 2:
        raise InputError(
            f"The matrix has the shape {values.shape}. Give a table with rows and columns."
        )
    return values


def _refuse_bad_cells(values: NDArray[np.number], lowest: float, highest: float) -> None:
    finite = np.isfinite([lowest, highest]).all()
    if finite and lowest >= -_ROUNDING * highest:
        return
    for part in row_blocks(*values.shape):
        bad = values[part] < -_ROUNDING * max(highest, 0) if finite else ~np.isfinite(values[part])
        if not bad.any():
            continue
        row, column = np.argwhere(bad)[0] + (part.start, 0)
        value, cell = values[row, column], _cell(row, column)
        if np.isnan(value):
            raise InputError(
                f"The value in {cell} is missing (NaN). Fill it in, or leave out one of the two "
                "objects."
            )
        if np.isinf(value):
            raise InputError(
                f"The value in {cell} is infinite. Replace it with a large finite dissimilarity."
            )
        raise InputError(
            f"Negative values in data cannot be dissimilarities: {cell} holds {value:g}. Correct "
            "it, or turn scores into dissimilarities of 0 or more first."
        )


def _repaired(values: NDArray[np.number]) -> NDArray[np.number]:
    dtype = np.result_type(values.dtype, np.float32)
    require_room_to_repair(len(values), dtype)
    repaired = np.empty(values.shape, dtype)
    for rows, columns in upper_tiles(len(values), _TILE):
        mean = np.maximum(values[rows, columns] / 2 + values[columns, rows].T / 2, 0)
        repaired[rows, columns], repaired[columns, rows] = mean, mean.T
    np.fill_diagonal(repaired, 0)
    return repaired


def _cell(row: int, column: int) -> str:
    return f"row {row + 1}, column {column + 1}"
