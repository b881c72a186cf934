"""Kernel ridge regression that also scores each object as if it had been left out.

Everything is float32, and made of NumPy's products, which free the interpreter for the window.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.progress import Heartbeat

# LAPACK holds the interpreter, and starts threads for larger blocks.
_LEAF = 63
# Smaller eigenvalues, as a share of the largest, are float32's rounding.
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Fit:
    """A regression, whose scores for new objects are their kernel rows times `weights`."""

    weights: Floats
    """(columns, targets)"""
    held_out: Floats
    """(objects, targets): each object's scores from the regression without its unit."""


Regression = Callable[[float], Fit | None]
"""From a ridge to its fit; None if it does not outweigh the kernel's negative eigenvalues."""


def blocks_of(units: Indices) -> list[Indices]:
    """List the members of all units of one size as (units, size), for each size that occurs."""
    sizes = np.bincount(units)[units]
    order = np.lexsort((units, sizes))
    return [order[sizes[order] == size].reshape(-1, size) for size in np.unique(sizes)]


def on_all_pairs(
    kernel: Floats, targets: Floats, blocks: list[Indices], heartbeat: Heartbeat
) -> Regression:
    """Regress on a square kernel.

    With `A = inv(kernel + ridge * I)`, the residuals of a unit `u` that is left out are
    `solve(A[u, u], weights[u])`.
    """

    def fit(ridge: float) -> Fit | None:
        if (root := _inverse_root(kernel, ridge, heartbeat)) is None:
            return None
        weights = root.T @ (root @ targets)
        held_out = targets - weights / np.einsum("ij,ij->j", root, root)[:, None]
        for members in _batches([each for each in blocks if each.shape[1] > 1], len(root)):
            heartbeat()
            rows = root.T[members].astype(np.float64)
            missed = np.linalg.solve(rows @ rows.mT, weights[members])
            held_out[members] = targets[members] - missed
        return Fit(weights, held_out)

    return fit


def on_columns(
    kernel: Floats, among: Floats, targets: Floats, blocks: list[Indices], heartbeat: Heartbeat
) -> Regression:
    """Regress on the kernel to some columns, (objects, columns), which it overwrites.

    `among` is the kernel of the columns themselves. The time is linear in the objects.
    """
    axes = feature_axes(among)
    features, gram = kernel[:, : axes.shape[1]], np.zeros((axes.shape[1],) * 2, np.float32)
    for part in row_blocks(*kernel.shape):
        heartbeat()
        features[part] = kernel[part] @ axes
        gram += features[part].T @ features[part]
    # On the Gram matrix's own axes a ridge only rescales, so all ridges share the long products.
    values, turn = np.linalg.eigh(gram.astype(np.float64))
    turn = turn.astype(np.float32)
    for part in row_blocks(*kernel.shape):
        heartbeat()
        features[part] = features[part] @ turn
    axes, agreement = axes @ turn, features.T @ targets

    def fit(ridge: float) -> Fit | None:
        if (values + ridge <= 0).any():
            return None
        shrinking = (1 / (values + ridge)).astype(np.float32)
        slopes = shrinking[:, None] * agreement
        residuals = targets - features @ slopes
        held_out = targets.copy()
        for members in _batches(blocks, len(values)):
            heartbeat()
            own = features[members]
            own *= np.sqrt(shrinking)
            held_out[members] -= _when_left_out(own, residuals[members])
        return Fit(axes @ slopes, held_out)

    return fit


def _when_left_out(own: Floats, residuals: Floats) -> Floats:
    """Compute `solve(I - H, residuals)` for each unit, whose hat matrix `H` is `own @ own.T`."""
    size, width = own.shape[1:]
    if size == 1:
        return residuals / np.maximum(1 - np.vecdot(own, own), _ROUNDING)[..., None]
    if size <= width:
        return np.linalg.solve((1 + _ROUNDING) * np.eye(size) - own @ own.mT, residuals)
    # The same by Woodbury's identity, at the size of the columns.
    inner = (1 + _ROUNDING) * np.eye(width) - own.mT @ own
    return residuals + own @ np.linalg.solve(inner, own.mT @ residuals)


def feature_axes(among: Floats) -> Floats:
    """Find the map from kernel rows to Nyström features, (columns, axes), the strongest first.

    A non-Euclidean measure gives negative eigenvalues, and positive ones as small as those would
    only magnify its noise. Such axes are damped.
    """
    values, vectors = np.linalg.eigh(among.astype(np.float64))
    kept = np.flatnonzero(values > _ROUNDING * values[-1])[::-1]
    return (vectors[:, kept] / np.sqrt(values[kept] - min(values[0], 0))).astype(np.float32)


def _batches(blocks: list[Indices], width: int) -> Iterator[Indices]:
    for members in blocks:
        yield from (members[part] for part in row_blocks(len(members), members.shape[1] * width))


def _inverse_root(square: Floats, ridge: float, heartbeat: Heartbeat) -> Floats | None:
    """Invert the Cholesky factor of `square + ridge * I`; None if that is not positive definite.

    By halves, it takes a tenth of the time of an eigendecomposition.
    """
    root = np.zeros_like(square)
    try:
        _invert(square, ridge, root, heartbeat)
    except np.linalg.LinAlgError:
        return None
    return root


def _invert(block: Floats, ridge: float, out: Floats, heartbeat: Heartbeat) -> None:
    # As a closure it would be a cycle, which keeps the heartbeat's matrix alive.
    if len(block) <= _LEAF:
        from scipy.linalg.lapack import dpotrf, dtrtri

        factor, failure = dpotrf(block + ridge * np.eye(len(block)), lower=True)
        if failure:
            raise np.linalg.LinAlgError
        out[:] = dtrtri(factor, lower=True)[0]
        return
    top, rest = slice(len(block) // 2), slice(len(block) // 2, None)
    _invert(block[top, top], ridge, out[top, top], heartbeat)
    heartbeat()
    beside = _lower_times(out[top, top], block[top, rest])
    _invert(block[rest, rest] - beside.T @ beside, ridge, out[rest, rest], heartbeat)
    heartbeat()
    reach = np.empty(beside.T.shape, beside.dtype)
    for part in _bands(len(beside)):
        np.matmul(beside[part.start :].T, out[top, top][part.start :, part], out=reach[:, part])
    np.negative(_lower_times(out[rest, rest], reach), out=out[rest, top])


def _lower_times(lower: Floats, other: Floats) -> Floats:
    """Multiply by a lower triangle in bands, which skip most of its zeros."""
    product = np.empty(other.shape, other.dtype)
    for part in _bands(len(lower)):
        np.matmul(lower[part, : part.stop], other[: part.stop], out=product[part])
    return product


def _bands(n: int) -> Iterator[slice]:
    return row_blocks(n, 1, max(-(-n // 4), 80))
