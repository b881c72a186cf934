"""Rows of a matrix that are held as a product of two thin factors."""

from dataclasses import dataclass

from explorer.core.arrays import Floats, Indices


@dataclass(frozen=True, eq=False)
class Factored:
    """`left @ right.T`, (m, rank) by (n, rank), as `Rows`. A product costs (m + n) x rank."""

    left: Floats
    right: Floats

    # Makes `array @ self` defer to `__rmatmul__`.
    __array_ufunc__ = None

    def __matmul__(self, weights: Floats, /) -> Floats:
        return self.left @ (self.right.T @ weights)

    def __rmatmul__(self, weights: Floats, /) -> Floats:
        mixed = weights @ self.left
        # A batch of single rows is still one pass over the long factor.
        products = mixed.reshape(-1, mixed.shape[-1]) @ self.right.T
        return products.reshape(*mixed.shape[:-1], len(self.right))

    def take(self, columns: Indices, /, axis: int) -> "Factored":
        return Factored(self.left, self.right.take(columns, axis=0))
