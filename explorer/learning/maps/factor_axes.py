"""The principal axes of dissimilarities that are held as a factor, from a small eigenproblem."""

import numpy as np

from explorer.core.arrays import Floats, row_blocks
from explorer.core.matrix.blocks import Squares
from explorer.core.progress import Progress, Step
from explorer.learning.maps.spectrum import ROUNDING, Axes

_STRIP_CELLS = 1 << 19
_TEXT = "Finding the main axes"


def factor_axes(squares: Squares, n: int, k: int, progress: Progress) -> tuple[Axes, Floats]:
    """Up to k leading axes, and the row means of the squares.

    With both factors centred, `B = -L R' / 2` is symmetric, so its axes lie in the span of `R`.
    They are those of `Q' B Q` for an orthonormal basis `Q` of that span.
    """
    # Both are centred roughly first, which keeps the sums small, and exactly afterwards.
    some = np.arange(0, n, max(1, n // 1000))
    left_shift, right_shift = squares.left(some).mean(axis=0), squares.right(some).mean(axis=0)
    rank, dtype = len(right_shift), right_shift.dtype
    strips = [np.arange(part.start, part.stop) for part in row_blocks(n, rank, _STRIP_CELLS)]
    own, cross, means = np.zeros((rank, rank)), np.zeros((rank, rank)), np.zeros((2, rank))
    for objects in strips:
        progress(Step(0.8 * int(objects[0]) / n, _TEXT))
        left, right = squares.left(objects) - left_shift, squares.right(objects) - right_shift
        own += right.T @ right
        cross += right.T @ left
        means += np.array([left.sum(axis=0), right.sum(axis=0)]) / n
    own -= n * np.outer(means[1], means[1])
    cross -= n * np.outer(means[1], means[0])
    values, mixes = _small_problem(own, cross, float(np.finfo(dtype).eps), k)
    centre = (right_shift + means[1]).astype(dtype)
    vectors, row_means = np.empty((len(values), n)), np.empty(n)
    for objects in strips:
        progress(Step(0.8 + 0.2 * int(objects[0]) / n, _TEXT))
        vectors[:, objects] = ((squares.right(objects) - centre) @ mixes.astype(dtype)).T
        row_means[objects] = squares.left(objects) @ centre
    return Axes(values, vectors), row_means


def _small_problem(own: Floats, cross: Floats, eps: float, k: int) -> tuple[Floats, Floats]:
    """From `R' R` and `R' L`: the eigenvalues, and the mixes of R's columns that are the axes."""
    lengths = np.sqrt(own.diagonal().clip(0))
    lengths = np.where(lengths > 0, lengths, 1)
    sizes, directions = np.linalg.eigh(own / np.outer(lengths, lengths))
    kept = sizes > 30 * eps * sizes.max(initial=0)
    to_basis = directions[:, kept] / np.sqrt(sizes[kept]) / lengths[:, None]
    from_basis = directions[:, kept] * np.sqrt(sizes[kept]) * lengths[:, None]
    # `eigh` reads the lower triangle, in which no rounding is divided by a small size.
    values, rotation = np.linalg.eigh(-0.5 * to_basis.T @ cross @ from_basis)
    chosen = np.flatnonzero(values > ROUNDING * np.abs(values).max(initial=0))[::-1][:k]
    return values[chosen], to_basis @ rotation[:, chosen]
