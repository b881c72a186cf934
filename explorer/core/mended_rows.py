"""`Rows` that hold no copy of the matrix, with a few of their cells overridden."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.dissimilarities import Rows


@dataclass(frozen=True, eq=False)
class Corrected:
    """`base` with `changes` added at the cells (`down`, `across`)."""

    base: Rows
    down: Indices
    across: Indices
    changes: Floats

    # Makes `array @ self` defer to `__rmatmul__`.
    __array_ufunc__ = None

    def __matmul__(self, weights: Floats, /) -> Floats:
        products = self.base @ weights
        np.add.at(products, self.down, (weights[self.across].T * self.changes).T)
        return products

    def __rmatmul__(self, weights: Floats, /) -> Floats:
        products = weights @ self.base
        np.add.at(products, (..., self.across), weights[..., self.down] * self.changes)  # type: ignore[arg-type]
        return products

    def take(self, columns: Indices, /, axis: int) -> "Corrected":
        kept, across = matches(self.across, columns)
        return Corrected(
            self.base.take(columns, axis=1), self.down[kept], across, self.changes[kept]
        )


@dataclass(frozen=True, eq=False)
class Replaced:
    """The rows at the places `kept` are those of `base`; those at `replaced` are `held`."""

    base: Rows
    kept: Indices
    held: Floats
    replaced: Indices

    __array_ufunc__ = None

    def __matmul__(self, weights: Floats, /) -> Floats:
        products = np.empty((len(self.kept) + len(self.replaced), *weights.shape[1:]), np.float32)
        products[self.kept], products[self.replaced] = self.base @ weights, self.held @ weights
        return products

    def __rmatmul__(self, weights: Floats, /) -> Floats:
        return weights[..., self.kept] @ self.base + weights[..., self.replaced] @ self.held

    def take(self, columns: Indices, /, axis: int) -> "Replaced":
        held = self.held.take(columns, axis=1)
        return Replaced(self.base.take(columns, axis=1), self.kept, held, self.replaced)


def matches(few: Indices, many: Indices) -> tuple[Indices, Indices]:
    """All pairs of places at which the two hold the same value."""
    candidates = np.flatnonzero(np.isin(many, few))
    in_few, in_candidates = np.nonzero(few[:, None] == many[candidates])
    return in_few, candidates[in_candidates]
