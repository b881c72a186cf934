"""Dissimilarities between vectors, computed when they are asked for."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.geometry import Geometry
from explorer.core.matrix.blocks import Entries, Rows, Squares
from explorer.core.matrix.copies import identical_items, remembered
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress

# `1 - cosine` and the like leave this much between equal vectors.
_ROUNDING = {"cosine": 1e-14, "correlation": 1e-14}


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


@dataclass(frozen=True, eq=False)
class Vectors(Dissimilarities):
    """Rows of `values` under one of SciPy's metrics.

    Euclidean rows in the squared geometry are factored, so that mixing them is linear in n.
    """

    values: Floats
    metric: str = "euclidean"
    options: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.values)

    def block(self, rows: Indices | slice, columns: Indices | None = None) -> Floats:
        return self.from_new(self.values[rows], columns)

    def subset(self, objects: Indices) -> "Vectors":
        return replace(self, values=self.values[objects])

    def rows(self, objects: Indices, geometry: Geometry) -> Rows:
        if not self.is_factored(geometry):
            return self.dense_rows(objects, geometry)
        return Factored(self._left_factor(objects, geometry.scale), self._right_factor)

    def squares(self, progress: Progress) -> Squares:
        if self.points is None:
            return super().squares(progress)
        scale = self.typical_value
        return Squares(
            partial(self._left_factor, scale=scale), self._right_factor.__getitem__, scale
        )

    def is_factored(self, geometry: Geometry) -> bool:
        return self.points is not None and geometry.kind == "squared"

    @property
    def vectors(self) -> Floats:
        return self.values

    @property
    def points(self) -> Floats | None:
        return self.values if self.metric == "euclidean" and not self.options else None

    def first_copies(self, progress: Progress, probes: Entries | None = None) -> Indices:
        return remembered(self, lambda: identical_items(self.values, len(self), progress))

    def _left_factor(self, objects: Indices, scale: float) -> Floats:
        """|x - y|**2 is the product of (-2 x, 1, |x|**2) and (y, |y|**2, 1)."""
        own = self._right_factor.take(objects, axis=0)
        return np.column_stack([-2 * own[:, :-2], own[:, -1], own[:, -2]]) / scale**2

    @cached_property
    def _right_factor(self) -> Floats:
        """Centred, and in float64: the terms cancel between neighbours far from the centre."""
        centred = self.values - self.values.mean(axis=0, dtype=np.float64)
        return np.column_stack([centred, np.vecdot(centred, centred), np.ones(len(centred))])

    def from_new(self, vectors: NDArray[np.number], columns: Indices | None = None) -> Floats:
        from scipy.spatial.distance import cdist

        known = self.values if columns is None else self.values[columns]
        try:
            entries = cdist(vectors, known, self.metric, **self.options)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"The metric {self.metric!r} cannot be used ({error}). Give one of SciPy's, such "
                'as "euclidean", or "precomputed" with a matrix of dissimilarities.'
            ) from error
        if not np.isfinite(entries).all():
            raise InputError(
                f"The metric {self.metric!r} is undefined for some of these objects, such as rows "
                "of zeros. Leave those out, or choose another metric."
            )
        entries[entries <= _ROUNDING.get(self.metric, 0)] = 0
        return entries
