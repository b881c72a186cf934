"""The smallest sphere around weighted objects in the Gaussian kernel's feature space."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from explorer.core.arrays import Floats, Mask, row_blocks
from explorer.core.progress import Heartbeat, Progress, Step
from explorer.learning.clusters import kernels

CELLS_PER_BEAT = 1 << 22
_STEPS_PER_BEAT, _MOST_BEATS = 10_000, 200


@dataclass(frozen=True, eq=False)
class Solution:
    """`beta` for every object of the core, and the level of `kernel @ beta` on the sphere."""

    beta: Floats
    level: float
    inside: Mask


def heartbeat(progress: Progress, fraction: float, text: str) -> Heartbeat:
    return partial(progress, Step(fraction, text))


def rate_of(sigma: float) -> np.float32:
    """The kernel `exp(-d**2 / (2 * sigma**2))` is `2**(-rate * d**2)`."""
    return np.float32(0.5 / np.log(2) / np.clip(sigma, 1e-8, 1e12) ** 2)


def kernel_of(squares: Floats, sigma: float, beat: Heartbeat = lambda: None) -> Floats:
    kernel = np.empty(squares.shape, np.float32)
    for part in row_blocks(len(squares), squares.shape[1], CELLS_PER_BEAT):
        beat()
        kernels.gaussian(squares[part], rate_of(sigma), kernel[part])
    return kernel


def solve(kernel: Floats, weights: Floats, outlier_share: float, beat: Heartbeat) -> Solution:
    """The dual: minimise `beta @ kernel @ beta` with `sum(beta) = 1` and `0 <= beta <= C`.

    An object of weight w counts as w copies. The start depends on the arguments alone, so the
    same settings always give the same sphere.
    """
    upper = weights / (max(outlier_share, 1e-12) * weights.sum())
    # The loneliest objects are the likeliest to end outside, so they start with all the weight.
    order = np.argsort(kernels.mix(kernel, weights.astype(np.float32)), kind="stable")
    beta = np.empty(len(upper))
    beta[order] = np.clip(1 - (np.cumsum(upper[order]) - upper[order]), 0, upper[order])
    f = kernels.mix(kernel, beta.astype(np.float32))
    for _ in range(_MOST_BEATS):
        beat()
        if kernels.descend(kernel, upper, beta, f, _STEPS_PER_BEAT):
            break
    beta[beta < 1e-12] = 0
    inside = beta < upper * (1 - 1e-9)
    inside[f.argmax()] |= not inside.any()
    free = inside & (beta > 0)
    level = f[free].mean() if free.any() else (f[inside].min() + f[~inside].max()) / 2
    return Solution(beta, float(level), inside)
