"""Rows of a matrix that are held as a product of two thin factors."""

from collections.abc import Iterable, Sized
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry

# Streamed rows take no memory, so a strip is as large as Cancel can wait for.
_STREAMED_CELLS = 1 << 24


@dataclass(frozen=True, eq=False)
class Factored:
    """`left @ right.T`, (m, rank) by (n, rank), as `Rows`. A product costs (m + n) x rank.

    Products are computed in the factors' precision, and given as float32.
    """

    left: Floats
    right: Floats

    # Makes `array @ self` defer to `__rmatmul__`.
    __array_ufunc__ = None

    def __matmul__(self, weights: Floats, /) -> Floats:
        return (self.left @ (self.right.T @ weights)).astype(np.float32, copy=False)

    def __rmatmul__(self, weights: Floats, /) -> Floats:
        mixed = weights @ self.left
        # A batch of single rows is still one pass over the long factor.
        products = mixed.reshape(-1, mixed.shape[-1]) @ self.right.T
        return products.reshape(*mixed.shape[:-1], len(self.right)).astype(np.float32, copy=False)

    def take(self, columns: Indices, /, axis: int) -> "Factored":
        return Factored(self.left, self.right.take(columns, axis=0))


def row_strips(
    dissimilarities: Sized, n_rows: int, geometry: Geometry, cells: int | None = None
) -> Iterable[slice]:
    """The slices in which to ask for `n_rows` rows, so that each holds about `cells` values.

    Dissimilarities whose `is_factored(geometry)` is true give all at once: each strip would cost
    a whole pass over the long factor, and the passes together quadratic time.
    """
    is_factored = getattr(dissimilarities, "is_factored", None)
    if is_factored and is_factored(geometry):
        return [slice(0, n_rows)]
    n = len(dissimilarities)
    if getattr(dissimilarities, "is_streamed", False):
        cells = _STREAMED_CELLS
    return row_blocks(n_rows, n, cells) if cells else row_blocks(n_rows, n)
