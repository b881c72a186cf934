"""Weighted points on a map: the region that their mixtures cover, and weights that hit a target."""

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.learning.softmax import softmax

_RIDGE = 1e-7
_NEWTON_STEPS = 40
_STEP_SIZES = 0.5 ** np.arange(10)
# In units of the points' own spread.
_CLOSE_ENOUGH = 1e-4
_LARGEST_LOGIT_STEP, _LOWEST_LOGIT = 30.0, -50.0


def cross(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def hull(points: Floats) -> Indices:
    """The corners of the convex hull, anticlockwise; one or two if it has no area."""
    x, y = np.ascontiguousarray(points.T)
    lefts, rights = np.flatnonzero(x == x.min()), np.flatnonzero(x == x.max())[::-1]
    left, right = lefts[y[lefts].argmin()], rights[y[rights].argmax()]
    if (points[left] == points[right]).all():
        return np.array([left])
    rounding = 1e-12 * np.ptp(x) * np.ptp(y)

    def corners(start: int, stop: int, among: Indices) -> list[int]:
        across, up = points[stop] - points[start]
        heights = (x[among] - x[start]) * up - (y[among] - y[start]) * across
        outside = among[heights > rounding]
        if not len(outside):
            return [start]
        peak = among[heights.argmax()]
        return corners(start, peak, outside) + corners(peak, stop, outside)

    everyone = np.arange(len(points))
    return np.array(corners(left, right, everyone) + corners(right, left, everyone))


def on_segments(starts: Floats, stops: Floats, point: Floats) -> Floats:
    """Each segment's nearest point to `point`."""
    along = stops - starts
    share = np.vecdot(point - starts, along) / np.maximum(np.vecdot(along, along), 1e-100)
    return starts + share.clip(0, 1)[:, None] * along


def nearest_within(corners: Floats, point: Floats) -> Floats:
    """The point itself if it is inside the convex region, or else the nearest on its edge."""
    following = np.roll(corners, -1, axis=0)
    if len(corners) > 2 and (cross(following - corners, point - corners) >= 0).all():
        return point
    feet = on_segments(corners, following, point)
    return feet[np.vecdot(feet - point, feet - point).argmin()]


def tilted(weights: Floats, points: Floats, target: Floats) -> Floats:
    """`weights * exp(points @ theta)`, normalised, whose mixture of the points is at the target.

    `theta` minimises `logsumexp(log(weights) + (points - target) @ theta)` plus a small ridge.
    """
    # Whitened, so that the short axis of an elongated map is hit as well as the long one.
    centred = points - points.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(points))
    real = variances > max(1e-14 * variances[-1], 1e-24)
    offsets = (points - target) @ (axes[:, real] / np.sqrt(variances[real]))
    logits, theta = np.log(np.maximum(weights, 1e-300)), np.zeros(real.sum())
    for _ in range(_NEWTON_STEPS):
        weights = softmax(logits, 0, _LOWEST_LOGIT)[0]
        miss = weights @ offsets
        gradient = miss + _RIDGE * theta
        if gradient @ gradient < _CLOSE_ENOUGH**2:
            break
        curvature = (offsets.T * weights) @ offsets - np.outer(miss, miss)
        step = -np.linalg.solve(curvature + _RIDGE * np.eye(len(theta)), gradient)
        step *= min(1.0, (_LARGEST_LOGIT_STEP + np.linalg.norm(theta)) / np.linalg.norm(step))
        trials = logits + _STEP_SIZES[:, None] * (offsets @ step)
        thetas = theta + _STEP_SIZES[:, None] * step
        values = softmax(trials, 1, _LOWEST_LOGIT)[1]
        best = (values + _RIDGE * np.vecdot(thetas, thetas) / 2).argmin()
        logits, theta = trials[best], thetas[best]
    return softmax(logits, 0, _LOWEST_LOGIT)[0]
