"""The measures' compiled loops, apart from them because importing numba is slow."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices
from explorer.core.compiling import compiled

_SITES_AT_ONCE = 4096
_kernel = compiled(error_model="numpy", fastmath={"nsz", "contract"})
_inline = njit(inline="always")
_TINY = np.finfo(np.float64).tiny


@_inline
def _add_up(term: Callable[[float, float], Any], rows: Floats, panel: Floats, out: Floats) -> None:
    for row in range(len(rows)):
        for k in range(0, len(panel), 4):
            a, b, c, d = rows[row, k], rows[row, k + 1], rows[row, k + 2], rows[row, k + 3]
            at = np.uint64(k)
            one, two, three = at + np.uint64(1), at + np.uint64(2), at + np.uint64(3)
            for lane in range(panel.shape[1]):
                out[row, lane] += (term(a, panel[at, lane]) + term(b, panel[one, lane])) + (
                    term(c, panel[two, lane]) + term(d, panel[three, lane])
                )


@_inline
def _absolute(x: float, y: float) -> float:
    return abs(x - y)


@_inline
def _square(x: float, y: float) -> float:
    return (x - y) * (x - y)


@_inline
def _unequal(x: float, y: float) -> float:
    return 1.0 if x != y else 0.0


@_inline
def _relative(x: float, y: float) -> float:
    return abs(x - y) / (abs(x) + abs(y) + _TINY)


@_inline
def _capped(x: float, y: float) -> float:
    difference = abs(x - y)
    return 1.0 if difference > 1 else difference if difference > 0 else 0.0


@_kernel
def absolutes(rows: Floats, panel: Floats, out: Floats) -> None:
    _add_up(_absolute, rows, panel, out)


@_kernel
def squares(rows: Floats, panel: Floats, out: Floats) -> None:
    _add_up(_square, rows, panel, out)


@_kernel
def unequals(rows: Floats, panel: Floats, out: Floats) -> None:
    _add_up(_unequal, rows, panel, out)


@_kernel
def relatives(rows: Floats, panel: Floats, out: Floats) -> None:
    _add_up(_relative, rows, panel, out)


@_kernel
def capped(rows: Floats, panel: Floats, out: Floats) -> None:
    """Absolute differences of at most 1; one with an unknown value counts nothing."""
    _add_up(_capped, rows, panel, out)


@_kernel
def largest(rows: Floats, panel: Floats, out: Floats) -> None:
    for row in range(len(rows)):
        for k in range(len(panel)):
            x = rows[row, k]
            for lane in range(panel.shape[1]):
                out[row, lane] = max(out[row, lane], abs(x - panel[k, lane]))


@_kernel
def mixed_entropies(rows: Floats, panel: Floats, out: Floats) -> None:
    """The sum of `m log m` for the mean m of two rows."""
    for row in range(len(rows)):
        for k in range(len(panel)):
            x = rows[row, k]
            for lane in range(panel.shape[1]):
                mean = (x + panel[k, lane]) / 2
                if mean > 0:
                    out[row, lane] += mean * np.log(mean)


@compiled()
def shared_heights(
    masses: Floats,
    reaches: Floats,
    heights: Floats,
    starts: Indices,
    rows: Indices,
    columns: Indices,
    out: Floats,
) -> None:
    """The most height that two lists can share, where peaks within reach of each other may share.

    A peak reaches the heavier ones up to its `reaches`. Serving the lightest peaks first is
    optimal, and no height is used twice.
    """
    for row in range(len(rows)):
        for column in range(len(columns)):
            i, i_end = starts[rows[row]], starts[rows[row] + 1]
            j, j_end = starts[columns[column]], starts[columns[column] + 1]
            shared = i_used = j_used = 0.0
            while i < i_end and j < j_end:
                if reaches[i] < masses[j]:
                    i, i_used = i + 1, 0.0
                elif reaches[j] < masses[i]:
                    j, j_used = j + 1, 0.0
                else:
                    i_left, j_left = heights[i] - i_used, heights[j] - j_used
                    shared += min(i_left, j_left)
                    i, i_used = (i + 1, 0.0) if i_left <= j_left else (i, i_used + j_left)
                    j, j_used = (j + 1, 0.0) if j_left <= i_left else (j, j_used + i_left)
            out[row, column] = shared


@compiled()
def count_differences(
    rows: NDArray[np.unsignedinteger],
    columns: NDArray[np.unsignedinteger],
    differing: Floats,
    compared: Floats,
) -> None:
    """Add up, for each pair, the sites where neither code is 0 and those of them that differ."""
    for start in range(0, rows.shape[1], _SITES_AT_ONCE):
        for row in range(len(rows)):
            first = rows[row, start : start + _SITES_AT_ONCE]
            for column in range(len(columns)):
                second = columns[column, start : start + _SITES_AT_ONCE]
                # Narrow counters let one instruction serve many sites.
                unequal = shared = np.uint16(0)
                for site in range(len(first)):
                    both = (first[site] != 0) & (second[site] != 0)
                    shared = np.uint16(shared + both)
                    unequal = np.uint16(unequal + (both & (first[site] != second[site])))
                differing[row, column] += unequal
                compared[row, column] += shared
