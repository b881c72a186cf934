"""Making `Dissimilarities`, for code that need not know how they are then held."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.blocks import STRIP_CELLS, Entries
from explorer.core.matrix.landmarks import Landmarked
from explorer.core.matrix.nystrom import choose_landmarks
from explorer.core.matrix.overrides import Overlay
from explorer.core.matrix.protocol import Dissimilarities, Override
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.matrix.vectors import Vectors
from explorer.core.progress import Heartbeat, Progress, Step

# Relative to a kernel's largest self-similarity; enough for one computed in float32.
_ROUNDING = 1e-5
_SAMPLING = "Comparing a sample of the objects"


def from_square(values: Entries, sample_weight: Floats | None = None) -> Dissimilarities:
    """Wrap a square array that is known to hold dissimilarities, without checking or copying it."""
    return DenseMatrix(values, sample_weight=sample_weight)


def from_vectors(values: Floats, metric: str = "euclidean") -> Vectors:
    """Compare rows by one of SciPy's metrics, fixing what it would estimate for each block."""
    metric = {"manhattan": "cityblock", "l1": "cityblock", "l2": "euclidean"}.get(metric, metric)
    if metric == "seuclidean":
        return Vectors(values, metric, {"V": values.var(axis=0, ddof=1)})
    if metric == "mahalanobis":
        return Vectors(values, metric, {"VI": np.linalg.pinv(np.atleast_2d(np.cov(values.T)))})
    return Vectors(values, metric)


def from_kernel(kernel: NDArray[np.number]) -> Dissimilarities:
    """Return the distances `sqrt(K[i, i] + K[j, j] - K[i, j] - K[j, i])` of a kernel matrix."""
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
    return DenseMatrix(distances, is_from_kernel=True)


def shifted_distances(rows: NDArray[np.number], self_similarities: Floats) -> Floats:
    """Turn new objects' kernel `rows` into distances, but for a constant in each row's squares.

    The constant is the new object's unknown self-similarity. In the squared geometry it adds the
    same to the dissimilarity to every prototype, whose weights sum to 1, and so decides nothing.
    """
    squares = self_similarities - 2 * rows.astype(np.float64)
    return np.sqrt(squares - squares.min(axis=1, keepdims=True))


def with_landmarks(
    source: Dissimilarities,
    count: int,
    seed: int = 0,
    columns_of: Callable[[Indices, Floats], None] | None = None,
    heartbeat: Heartbeat = lambda: None,
) -> Landmarked:
    """Approximate `source` from `count` landmarks, which `choose_landmarks` picks."""
    return Landmarked(source, choose_landmarks(source, count, seed, columns_of, heartbeat))


def overlaid(base: Dissimilarities, overrides: tuple[Override, ...]) -> Dissimilarities:
    """Set some pairs by hand, without copying the others."""
    return Overlay(base, overrides) if overrides else base


def in_memory(
    data: Dissimilarities, progress: Progress, objects: Indices | None = None
) -> Dissimilarities:
    """Store all pairs of some objects, or of all, for work that reads them often.

    They are true if that is affordable, and otherwise estimates.
    """
    if objects is None:
        return data if data.is_stored else in_memory(data, progress, np.arange(len(data)))
    m = len(objects)
    if data.is_stored or m <= data.sample_size(limits.FULL_MAP):
        return DenseMatrix(data.square(objects, progress, _SAMPLING))
    columns = data.columns_to(objects, 0, progress)
    entries = np.empty((m, m), np.float32)
    for part in row_blocks(m, m, STRIP_CELLS):
        progress(Step(part.start / m, _SAMPLING))
        entries[part] = columns.values(columns.keys(objects[part]))
        # Rounding makes the two halves differ.
        entries[: part.stop, part] = entries[part, : part.stop].T
        entries[part, part] = np.maximum(entries[part, part], entries[part, part].T)
    np.fill_diagonal(entries, 0)
    return DenseMatrix(entries)
