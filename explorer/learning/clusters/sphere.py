"""The smallest sphere around weighted objects in the Gaussian kernel's feature space."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numba import njit

from explorer.core.arrays import Floats, Indices, Mask, row_blocks
from explorer.core.compiling import compiled
from explorer.core.progress import Heartbeat, Progress, Step

CELLS_PER_BEAT = 1 << 22
_STEPS_PER_BEAT, _MOST_BEATS = 10_000, 200
# The kernels allocate nothing, since that would take longer to compile than their loops.
_kernel = compiled(fastmath=True, error_model="numpy")
_LAST = 2**31 - 1
# The lowest 13 bits of a gain make room for its index, so a core holds up to 8,192 objects.
_INDEX = 2**13 - 1
_TOLERANCE = 1e-4
# Beyond these, products would turn denormal, which is slow.
_MOST_HALVINGS = 60
# The middle comes first: a segment that leaves the sphere mostly does so there.
SEGMENT_POINTS = (0.5, 0.25, 0.75, 0.125, 0.875, 0.375, 0.625)
SEGMENT_SLACK = 0.999


@dataclass(frozen=True, eq=False)
class Solution:
    """`beta` for every object of the core, and the level of `kernel @ beta` on the sphere."""

    beta: Floats
    level: float
    inside: Mask


def heartbeat(progress: Progress, fraction: float, text: str) -> Heartbeat:
    """Return a function that repeats one step of progress, so that long work can be cancelled."""
    return partial(progress, Step(fraction, text))


def rate_of(sigma: float) -> np.float32:
    """Return the rate at which `2**(-rate * d**2)` equals `exp(-d**2 / (2 * sigma**2))`."""
    return np.float32(0.5 / np.log(2) / np.clip(sigma, 1e-8, 1e12) ** 2)


def kernel_of(squares: Floats, sigma: float, beat: Heartbeat = lambda: None) -> Floats:
    """Compute the Gaussian kernel of squared dissimilarities."""
    kernel = np.empty(squares.shape, np.float32)
    for part in row_blocks(len(squares), squares.shape[1], CELLS_PER_BEAT):
        beat()
        with np.errstate(over="ignore"):
            powers = np.clip(rate_of(sigma) * squares[part], 0, _MOST_HALVINGS, out=kernel[part])
        np.exp(np.multiply(powers, -np.float32(np.log(2)), out=powers), out=powers)
    return kernel


def solve(kernel: Floats, weights: Floats, outlier_share: float, beat: Heartbeat) -> Solution:
    """Fit the sphere: minimise `beta @ kernel @ beta` with `sum(beta) = 1` and `0 <= beta <= C`.

    An object of weight w counts as w copies. The start depends on the arguments alone, so the
    same settings always give the same sphere.
    """
    upper = weights / (max(outlier_share, 1e-12) * weights.sum())
    # The loneliest objects are the likeliest to end outside, so they start with all the weight.
    order = np.argsort(mix(kernel, weights.astype(np.float32)), kind="stable")
    beta = np.empty(len(upper))
    beta[order] = np.clip(1 - (np.cumsum(upper[order]) - upper[order]), 0, upper[order])
    f = mix(kernel, beta.astype(np.float32))
    full, held = np.int32(_LAST) * (beta >= upper), np.int32(_LAST) * (beta > 0)
    for _ in range(_MOST_BEATS):
        beat()
        if descend(kernel, upper, beta, f, full, held, _STEPS_PER_BEAT):
            break
    beta[beta < 1e-12] = 0
    inside = beta < upper * (1 - 1e-9)
    inside[f.argmax()] |= not inside.any()
    free = inside & (beta > 0)
    level = f[free].mean() if free.any() else (f[inside].min() + f[~inside].max()) / 2
    return Solution(beta, float(level), inside)


@njit(inline="always")
def _bits(value: Any) -> Any:
    return np.float32(value).view(np.int32)


@njit(inline="always")
def _from_bits(bits: Any) -> Any:
    return np.int32(bits).view(np.float32)


@njit(inline="always")
def _half_power(x: Any) -> Any:
    """`2**-x` to float32's precision, in a form that vectorises."""
    x = min(max(x, np.float32(0)), np.float32(_MOST_HALVINGS))
    whole = np.int32(x + np.float32(0.5))
    r = np.float32(whole) - x
    series = np.float32(1.3400432e-3) + r * np.float32(1.5461447e-4)
    series = np.float32(5.5503272e-2) + r * (np.float32(9.6180568e-3) + r * series)
    series = np.float32(0.69314721) + r * (np.float32(0.24022651) + r * series)
    return (np.float32(1) + r * series) * _from_bits((127 - whole) << 23)


def mix(kernel: Floats, beta: Floats) -> Floats:
    """Compute `kernel @ beta`, with the same rounding however many threads BLAS has."""
    return np.einsum("ij,j->i", kernel, beta)


@_kernel
def descend(
    kernel: Floats, upper: Floats, beta: Floats, f: Floats, full: Indices, held: Indices, steps: int
) -> bool:
    """Lower `beta @ kernel @ beta` within `0 <= beta <= upper`; true once it is minimal.

    Sequential minimal optimisation with the second-order choice of Fan, Chen and Lin (2005):
    each step moves weight from one object to another, and keeps `f = kernel @ beta`. `full` and
    `held` are masks of bits for the objects at the upper bound and for those with any weight.
    """
    n = len(beta)
    for _ in range(steps):
        low, high = np.int32(_LAST), np.int32(0)
        for k in range(n):
            low = min(low, np.int32((_bits(f[k]) & _LAST) | full[k]))
            high = max(high, np.int32(_bits(f[k]) & held[k]))
        least, most = _from_bits(low), _from_bits(high)
        if low >= high or most - least <= _TOLERANCE * min(most, max(1 - most, 0.01)):
            return True
        i = np.int32(0)
        for k in range(n):
            i = max(i, np.int32(k if np.int32((_bits(f[k]) & _LAST) | full[k]) == low else 0))
        best = np.int32(0)
        for k in range(n):
            gap = max(f[k] - least, np.float32(0))
            gain = gap * gap / max(np.float32(1) - kernel[i, k], np.float32(1e-7))
            best = max(best, np.int32((_bits(gain) & held[k] & ~_INDEX) | k))
        j = best & _INDEX
        room = upper[i] - beta[i]
        step = min((f[j] - least) / max(2.0 - 2.0 * kernel[i, j], 2e-7), room, beta[j])
        beta[i] = upper[i] if step == room else beta[i] + step
        beta[j] -= step
        full[i], held[i] = _LAST * (beta[i] >= upper[i]), _LAST
        full[j], held[j] = 0, _LAST * (beta[j] > 0)
        moved = np.float32(step)
        for k in range(n):
            f[k] += moved * (kernel[i, k] - kernel[j, k])
    return False


@_kernel
def along_segment(
    start: Floats, end: Floats, length: np.float32, t: np.float32, beta: Floats, rate: np.float32
) -> float:
    """Compute `f` at `t` of the way between two objects, from squared dissimilarities alone.

    `start` and `end` are theirs to the support, (m,), and `length` is the one between them.
    """
    rest = np.float32(1) - t
    total = np.float32(0)
    for k in range(len(beta)):
        total += beta[k] * _half_power(rate * (rest * start[k] + t * end[k] - t * rest * length))
    return float(total)


@njit(inline="always")
def _root(parents: Any, i: Any) -> Any:
    while parents[i] != i:
        parents[i] = parents[parents[i]]
        i = parents[i]
    return i


@_kernel
def join(
    edges: Indices,
    squares: Floats,
    to_support: Floats,
    beta: Floats,
    rate: np.float32,
    level: float,
    parents: Indices,
) -> None:
    """Unite the ends of each edge that stays inside. Ends already united need no test."""
    for edge in range(len(edges)):
        i, j = edges[edge, 0], edges[edge, 1]
        first, second = _root(parents, i), _root(parents, j)
        if first == second:
            continue
        for t in SEGMENT_POINTS:
            f = along_segment(
                to_support[i], to_support[j], squares[i, j], np.float32(t), beta, rate
            )
            if f < SEGMENT_SLACK * level:
                break
        else:
            parents[max(first, second)] = min(first, second)
    for i in range(len(parents)):
        parents[i] = parents[parents[i]]


def spanning_tree(squares: Floats, members: Indices) -> Indices:
    """Find the edges of the members' minimum spanning tree, (m - 1, 2), by Prim's algorithm."""
    closed, reach, source = np.full((3, len(squares)), _LAST, np.int32)
    closed[members] = 0
    edges = np.empty((len(members) - 1, 2), np.intp)
    _link(squares, members[0], closed, reach, source, edges)
    return edges


@_kernel
def _link(
    squares: Floats,
    newest: np.intp,
    closed: Indices,
    reach: Indices,
    source: Indices,
    edges: Indices,
) -> None:
    n = len(squares)
    for edge in range(len(edges)):
        closed[newest] = reach[newest] = _LAST
        low = np.int32(_LAST)
        for k in range(n):
            offer = np.int32(_bits(squares[newest, k]) | closed[k])
            source[k] = np.int32(newest) if offer < reach[k] else source[k]
            reach[k] = min(offer, reach[k])
            low = min(low, reach[k])
        found = np.int32(0)
        for k in range(n):
            found = max(found, np.int32(k if reach[k] == low else 0))
        newest = np.intp(found)
        edges[edge, 0], edges[edge, 1] = source[newest], newest


def grow(tree: Indices, seeds: Indices) -> Indices:
    """Let the unassigned object (-1) nearest to an assigned one join it, again and again.

    Every such step follows an edge of the spanning `tree`, which is sorted by length.
    """
    labels = seeds.copy()
    _spread(tree, labels, np.arange(len(seeds)))
    return labels


@_kernel
def _spread(tree: Indices, labels: Indices, parents: Indices) -> None:
    for edge in range(len(tree)):
        first, second = _root(parents, tree[edge, 0]), _root(parents, tree[edge, 1])
        if labels[first] < 0:
            parents[first] = second
        elif labels[second] < 0:
            parents[second] = first
    for i in range(len(labels)):
        labels[i] = labels[_root(parents, i)]
