"""Names for the kinds of array that the layers pass around, and ways to go through them."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from explorer.core.progress import Progress, Step

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
_Items = TypeVar("_Items", bound=Sequence[Any] | NDArray[Any])

# Small enough to stay in cache, and to keep temporaries negligible beside the matrix.
_CELLS_PER_BLOCK = 1 << 17
_CACHE_LINE = 64


def row_blocks(n_rows: int, n_columns: int, cells: int = _CELLS_PER_BLOCK) -> Iterator[slice]:
    """Consecutive slices that cover the rows of a matrix, by default in cache-sized blocks."""
    height = max(1, cells // max(1, n_columns))
    for start in range(0, n_rows, height):
        yield slice(start, min(start + height, n_rows))


def aligned(n_rows: int, n_columns: int, dtype: DTypeLike) -> NDArray[Any]:
    """Allocate a table that starts on a cache line, where vector instructions are fastest."""
    n_bytes = n_rows * n_columns * np.dtype(dtype).itemsize
    room = np.empty(n_bytes + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    return room[start : start + n_bytes].view(dtype).reshape(n_rows, n_columns)


def reported_blocks(shape: tuple[int, ...], progress: Progress, text: str) -> Iterator[slice]:
    """Yield the slices of `row_blocks`, and report the progress before each."""
    for rows in row_blocks(*shape):
        progress(Step(rows.start / shape[0], text))
        yield rows


def upper_tiles(n: int, side: int) -> Iterator[tuple[slice, slice]]:
    """The rows and columns of each tile on and above the diagonal of a square."""
    for top in range(0, n, side):
        for left in range(top, n, side):
            yield slice(top, top + side), slice(left, left + side)


def spaced(items: _Items, most: int) -> _Items:
    """An evenly spaced sample, which starts with the first item."""
    return cast(_Items, items[:: 1 + len(items) // most])
