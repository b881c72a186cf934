"""The one way in which learners and maps see data."""

from collections.abc import Iterable, Sized
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.progress import Heartbeat

# Streamed rows take no memory, so a strip is as large as Cancel can wait for.
_STREAMED_CELLS = 1 << 24
_STORED_SECONDS = 1e-9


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


class Rows(Protocol):
    """Rows of the matrix, (m, n), held in whatever form makes products with them fast."""

    def __matmul__(self, weights: Floats, /) -> Floats: ...

    def __rmatmul__(self, weights: Floats, /) -> Floats: ...

    def take(self, columns: Indices, /, axis: int) -> "Rows":
        """Some of the columns; `axis` is 1."""


@runtime_checkable
class Dissimilarities(Protocol):
    """Symmetric, non-negative dissimilarities between n objects, with a zero diagonal."""

    def __len__(self) -> int: ...

    def block(self, rows: Indices | slice, columns: Indices | None = None) -> NDArray[np.number]:
        """True entries, in their stored type; all columns by default. Do not write to them."""

    def subset(self, objects: Indices) -> "Dissimilarities":
        """The dissimilarities among some objects, numbered in the order given."""

    def rows(self, objects: Indices, geometry: Geometry) -> Rows:
        """The objects' rows in a geometry, ready for mixing with float32 weights."""


def held_rows(dissimilarities: Dissimilarities, objects: Indices, geometry: Geometry) -> Floats:
    """The objects' true rows in a geometry, as one float32 array."""
    held = np.empty((len(objects), len(dissimilarities)), np.float32)
    for part in row_blocks(*held.shape):
        geometry.apply(dissimilarities.block(objects[part]), out=held[part])
    return held


def pair_seconds(dissimilarities: Dissimilarities) -> float:
    """Roughly what one true entry costs. It depends on the data alone, never on the machine."""
    return getattr(dissimilarities, "pair_seconds", _STORED_SECONDS)


def rough_block(
    dissimilarities: Dissimilarities, rows: Indices | slice, columns: Indices | None = None
) -> NDArray[np.number]:
    """Like `block`, but a quick estimate where true entries would have to be measured."""
    return getattr(dissimilarities, "rough_block", dissimilarities.block)(rows, columns)


def weighted_sums(
    dissimilarities: Dissimilarities,
    weights: Floats,
    support: Indices,
    geometry: Geometry,
    heartbeat: Heartbeat = lambda: None,
) -> Floats:
    """`weights @ D[support]`, (p, m) by (m, n), in one pass that keeps no copy of the rows."""
    sums = np.zeros((len(weights), len(dissimilarities)), np.float32)
    weights = weights.astype(np.float32, copy=False)
    for part in row_strips(dissimilarities, len(support), geometry):
        heartbeat()
        sums += weights[:, part] @ dissimilarities.rows(support[part], geometry)
    return sums


def sample_rows(dissimilarities: Dissimilarities) -> NDArray[np.number]:
    """The true entries of some evenly spaced rows."""
    n = len(dissimilarities)
    return dissimilarities.block(slice(0, n, max(1, n // 32)))


def typical_value(dissimilarities: Dissimilarities) -> float:
    """The mean positive dissimilarity in some evenly spaced rows; 1 if they hold none."""
    if known := getattr(dissimilarities, "typical_value", None):
        return known
    return mean_positive(sample_rows(dissimilarities))


def mean_positive(entries: NDArray[np.number]) -> float:
    """1 if there is none."""
    positive = entries[entries > 0]
    return float(positive.mean(dtype=np.float64)) if positive.size else 1.0
