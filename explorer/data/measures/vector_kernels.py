"""Sums over the features, for rows (m, features) against a panel (features, lanes).

Each sum is its own function, so that only those in use are compiled. Four features are added at
a time, as the sums live in memory; the tables are padded with zeros to a multiple of four.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from explorer.core.arrays import Floats
from explorer.core.compiling import compiled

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
