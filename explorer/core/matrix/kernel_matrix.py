"""The distances in the feature space of a kernel, from its matrix."""

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, row_blocks
from explorer.core.errors import InputError
from explorer.core.matrix.stored import DenseMatrix

# Relative to the largest self-similarity; enough for a kernel computed in float32.
_ROUNDING = 1e-5


class KernelDistances(DenseMatrix):
    """Distances that came from a kernel, so that new objects come as kernel rows."""


def kernel_distances(kernel: NDArray[np.number]) -> KernelDistances:
    """`sqrt(K[i, i] + K[j, j] - K[i, j] - K[j, i])`."""
    n = len(kernel)
    if kernel.shape != (n, n):
        raise InputError(
            f"The kernel matrix has {n} rows and {kernel.shape[1]} columns. Give a square matrix, "
            "with one row and one column for each object."
        )
    own = kernel.diagonal().astype(np.float64)
    lowest = -_ROUNDING * np.abs(own).max()
    distances = np.empty((n, n), np.float32)
    for part in row_blocks(n, n):
        both_ways = np.add(kernel[part], kernel[:, part].T, dtype=np.float64)
        squares = own[part, None] + own - both_ways
        if squares.min() < lowest:
            row, column = np.argwhere(squares < lowest)[0] + (part.start + 1, 1)
            raise InputError(
                f"This is no kernel matrix: objects {row} and {column} are more similar to each "
                'other than to themselves. If it holds dissimilarities, give metric="precomputed".'
            )
        distances[part] = np.sqrt(squares.clip(0))
    return KernelDistances(distances)


def shifted_distances(rows: NDArray[np.number], self_similarities: Floats) -> Floats:
    """New objects' distances from their kernel `rows`, but for a constant in each row's squares.

    The constant is the new object's unknown self-similarity. In the squared geometry it adds the
    same to the dissimilarity to every prototype, whose weights sum to 1, and so decides nothing.
    """
    squares = self_similarities - 2 * rows.astype(np.float64)
    return np.sqrt(squares - squares.min(axis=1, keepdims=True))
