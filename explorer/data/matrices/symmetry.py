"""Merging the two halves of a matrix into one value for each pair, in one pass and in place."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from explorer.core.arrays import Floats, upper_tiles
from explorer.core.matrix.mapped import by_rows, read_in_blocks
from explorer.core.memory import require_room_to_repair
from explorer.core.progress import Progress, Step, silent

Square = NDArray[np.number]
Triangle = Literal["lower", "upper"]

_TILE = 192


@dataclass
class Survey:
    """What the pass over all pairs found. `low` and `high` leave out the diagonal."""

    triangle: Triangle | None = None
    low: float = np.inf
    high: float = -np.inf
    has_gaps: bool = False
    one_sided: int = 0
    """How many pairs had a value in only one direction."""
    difference: float = 0
    pair: tuple[int, int] = (0, 0)
    """The largest difference between two directions, and where it is."""
    lowest: tuple[float, tuple[int, int]] = (0, (0, 0))
    """The most negative value that averaging may have hidden, and its pair."""


def as_floats(values: Square, progress: Progress) -> Floats:
    """The array itself, or a copy that can hold fractions and negative differences."""
    if values.dtype.kind == "f":
        return values  # type: ignore[return-value]
    return copied(values, np.promote_types(values.dtype, np.float32), progress)  # type: ignore[return-value]


def copied(values: Square, dtype: DTypeLike, progress: Progress) -> Square:
    """Also of a mapped file, whose pages are let go as the copy fills."""
    require_room_to_repair(len(values), dtype)
    source = by_rows(values)
    copy = np.empty(values.shape, dtype)
    for rows in read_in_blocks(source):
        progress(Step(0, "Checking the matrix"))
        copy[rows] = source[rows]
    return copy if source is values else copy.T


def symmetrised(values: Square, progress: Progress) -> tuple[Square, Survey]:
    """A lone triangle is mirrored, a lone direction copied, and two directions are averaged.

    The diagonal must be zero. Whole numbers keep their type unless they have to be averaged.
    """
    survey = Survey(triangle=lone_triangle(values, progress))
    for rows, columns in _tiles(len(values), progress):
        upper, lower = values[rows, columns], values[columns, rows].T
        if np.array_equal(upper, lower):
            merged = upper
        else:
            if survey.triangle:
                merged = lower if survey.triangle == "lower" else upper
                if rows == columns:
                    merged = np.triu(merged) + np.triu(merged).T
            elif values.dtype.kind != "f":
                return symmetrised(as_floats(values, progress), progress)
            else:
                merged = _averaged(upper, lower, (rows.start, columns.start), survey)
            upper[:] = lower[:] = merged
            survey.has_gaps |= bool(np.isnan(merged).any())
        survey.low = float(np.fmin(survey.low, np.fmin.reduce(merged, axis=None)))
        survey.high = float(np.fmax(survey.high, np.fmax.reduce(merged, axis=None)))
    return values, survey


def lone_triangle(values: Square, progress: Progress = silent) -> Triangle | None:
    """The half that has values, if the other holds only gaps or zeros."""
    laid_out, right, left = by_rows(values), False, False
    for rows in read_in_blocks(laid_out):
        progress(Step(0, "Checking the matrix"))
        filled = np.abs(laid_out[rows]) > 0
        right = right or bool(np.triu(filled, rows.start + 1).any())
        left = left or bool(np.tril(filled, rows.start - 1).any())
        if right and left:
            break
    return None if right == left else "upper" if right == (laid_out is values) else "lower"


def _tiles(n: int, progress: Progress) -> Iterator[tuple[slice, slice]]:
    for rows, columns in upper_tiles(n, _TILE):
        if (columns.start - rows.start) % (32 * _TILE) == 0:
            progress(Step(1 - (1 - rows.start / n) ** 2, "Checking the matrix"))
        yield rows, columns


def _averaged(upper: Square, lower: Square, corner: tuple[int, int], survey: Survey) -> Square:
    upper_absent, lower_absent = np.isnan(upper), np.isnan(lower)
    survey.one_sided += int(np.sum(upper_absent != lower_absent)) // (1 + (corner[0] == corner[1]))
    upper, lower = np.where(upper_absent, lower, upper), np.where(lower_absent, upper, lower)
    difference, pair = _largest(np.abs(upper - lower), corner)
    if difference > survey.difference:
        survey.difference, survey.pair = difference, pair
    depth, pair = _largest(-np.minimum(upper, lower), corner)
    survey.lowest = min(survey.lowest, (-depth, pair))
    return upper / 2 + lower / 2


def _largest(tile: Square, corner: tuple[int, int]) -> tuple[float, tuple[int, int]]:
    known = np.fmax(tile, 0)
    row, column = divmod(int(known.argmax()), tile.shape[1])
    return float(known[row, column]), (corner[0] + row, corner[1] + column)
