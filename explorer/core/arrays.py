"""Names for the kinds of array that the layers pass around, and blockwise iteration."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

# Small enough to stay in cache, and to keep temporaries negligible beside the matrix.
_CELLS_PER_BLOCK = 1 << 17


def row_blocks(n_rows: int, n_columns: int, cells: int = _CELLS_PER_BLOCK) -> Iterator[slice]:
    """Consecutive slices that cover the rows of a matrix, by default in cache-sized blocks."""
    height = max(1, cells // max(1, n_columns))
    for start in range(0, n_rows, height):
        yield slice(start, min(start + height, n_rows))
