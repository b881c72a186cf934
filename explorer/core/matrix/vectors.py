"""Dissimilarities between vectors, computed when they are asked for."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.geometry import Geometry
from explorer.core.matrix.protocol import Factored, Rows, held_rows

# `1 - cosine` and the like leave this much between equal vectors.
_ROUNDING = {"cosine": 1e-14, "correlation": 1e-14}


@dataclass(frozen=True, eq=False)
class Vectors:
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
            return held_rows(self, objects, geometry)
        # |x - y|**2 is the product of (-2 x, 1, |x|**2) and (y, |y|**2, 1).
        own = self._right_factor.take(objects, axis=0)
        left = np.column_stack([-2 * own[:, :-2], own[:, -1], own[:, -2]])
        return Factored(left / geometry.scale**2, self._right_factor)

    def is_factored(self, geometry: Geometry) -> bool:
        return self.metric == "euclidean" and not self.options and geometry.kind == "squared"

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


def vectors_of(values: Floats, metric: str) -> Vectors:
    """Fixes what SciPy would otherwise estimate anew from each block."""
    metric = {"manhattan": "cityblock", "l1": "cityblock", "l2": "euclidean"}.get(metric, metric)
    if metric == "seuclidean":
        return Vectors(values, metric, {"V": values.var(axis=0, ddof=1)})
    if metric == "mahalanobis":
        return Vectors(values, metric, {"VI": np.linalg.pinv(np.atleast_2d(np.cov(values.T)))})
    return Vectors(values, metric)
