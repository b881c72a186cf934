"""Moving a prototype, which has no coordinates, to a point of a map by changing its weights."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.matrix.mixing import Cut
from explorer.learning.assignment import smallest
from explorer.learning.editing.weighting import (
    Context,
    allowed,
    dense,
    herd,
    kin,
    least_share,
    required_objects,
    significant,
    stored,
    with_least_shares,
    with_prototype,
)
from explorer.learning.mixtures import softmax
from explorer.learning.model import Model

_RIDGE = 1e-7
_NEWTON_STEPS = 40
_STEP_SIZES = 0.5 ** np.arange(10)
# In units of the points' own spread.
_CLOSE_ENOUGH = 1e-4
_LARGEST_LOGIT_STEP, _LOWEST_LOGIT = 30.0, -50.0
# A step mixes at most about this many held rows of each kind, however large the data.
_SINGLE_OBJECTS = 400
_GRID, _GRID_SAMPLE = 10, 5000
_EVEN_SHARE = 0.01
_NEIGHBOURS = 12
_PAIR_CANDIDATES = 80
# As shares of the map's size.
_FARTHEST, _NEAR_MISS = 1e6, 0.002


class Drag:
    """The dragging of one prototype on a map, from mouse-down to release.

    What moves is a mixture of pieces whose rows are held ready. A piece is one object or, in a
    very large prototype, its objects in one cell of a grid on the map. `reach` holds the corners
    of the region that the prototype can get to. Its present `row`, if known, saves work.
    """

    def __init__(
        self,
        model: Model,
        context: Context,
        index: int,
        coordinates: Floats,
        row: Floats | None = None,
    ) -> None:
        self._model, self._context, self._index = model, context, index
        self._prototype = prototype = model.prototypes[index]
        axes = np.ascontiguousarray(np.transpose(coordinates), np.float64)
        self._centre = axes.mean(axis=1)
        self._size = float(np.ptp(axes, axis=1).max()) or 1.0
        self._map = ((axes - self._centre[:, None]) / self._size).T

        own = dense(prototype, model.n_objects) * allowed(prototype, context)
        self._required = required = required_objects(prototype, context)
        self._slots = context.sparsity and context.sparsity - len(required)
        pool = kin(prototype, context)
        pool[significant(own)] = True
        own *= pool
        pool[required] = False
        if not pool.any() or (self._slots is not None and self._slots <= 0):
            raise InputError(
                "This prototype cannot move, because every object that it may hold is required "
                "or banned. Release one first."
            )
        # If the required objects are all that it holds, they make room.
        self._kept = np.full(len(required), least_share(len(required)))
        if np.delete(own, required).any():
            self._kept = with_least_shares(own, required)[required]
        own[required] = 0
        self._free = 1 - self._kept.sum()
        self._anchor = self._kept @ self._map[required]
        self._cut_up(own, np.flatnonzero(pool))
        cut = Cut(self._objects, self._pieces, self._within, self._singles, required, self._kept)
        self._held = model.mixing(context.dissimilarities).pieces(cut, model.prototypes[index], row)
        corners = self._anchor + self._free * self._points[self._corners]
        self.reach: Floats = self._centre + self._size * corners

    def to(self, point: ArrayLike) -> tuple[Model, Floats]:
        """Move the prototype as near to the point as it can get; return the model and its row."""
        wanted = np.asarray(point)
        if wanted.shape != (2,) or wanted.dtype.kind not in "iuf" or not np.isfinite(wanted).all():
            raise InputError("A prototype can only move to a point of the map: two finite numbers.")
        offset = wanted - self._centre
        offset /= max(self._size, np.abs(offset).max() / _FARTHEST)
        target = _nearest_within(self._points[self._corners], (offset - self._anchor) / self._free)
        shares = _tilted(self._prior(target), self._points, target)
        if self._slots:
            shares = self._few(shares, target)
        kept = np.zeros_like(shares)
        places = significant(shares)
        kept[places] = shares[places]
        kept *= self._free / kept.sum()
        weights = np.zeros(self._model.n_objects)
        weights[self._objects] = kept[self._pieces] * self._within
        weights[self._required] = self._kept
        support = np.flatnonzero(weights > 0)
        moved = stored(self._prototype, support, weights[support])
        spread, row = self._held.finished(kept, moved)
        return with_prototype(self._model, self._index, replace(moved, spread=spread)), row

    def _cut_up(self, own: Floats, pool: Indices) -> None:
        """Cut the pool, and the weights that the prototype has on it, into pieces."""
        corners = pool[hull(self._map[pool])]
        self._singles = singles = np.union1d(pool[:: -(-len(pool) // _SINGLE_OBJECTS)], corners)
        if self._slots:
            self._singles = singles = np.union1d(singles, np.flatnonzero(own))
        self._corners = np.searchsorted(singles, corners)
        rest = significant(own)
        rest = rest[~np.isin(rest, singles, kind="table")]
        cells = _grid_cells(self._map[rest], own[rest])
        sample_weights = np.bincount(cells, own[rest])
        self._objects = np.concatenate([singles, rest])
        self._pieces = np.concatenate([np.arange(len(singles)), len(singles) + cells])
        self._within = np.concatenate([np.ones(len(singles)), own[rest] / sample_weights[cells]])
        placed = self._map[self._objects].T * self._within
        sums = [np.bincount(self._pieces, axis) for axis in placed]
        self._points = np.column_stack(sums).astype(np.float64)

        start = np.concatenate([own[singles], sample_weights])
        self._start = start / start.sum() if start.any() else np.full(len(start), 1 / len(start))
        self._origin = self._start @ self._points
        gaps = self._squared_gaps(self._origin)
        self._squared_radius = max(float(self._start @ gaps), _neighbourhood(gaps))

    def _squared_gaps(self, point: Floats) -> Floats:
        return np.vecdot(self._points - point, self._points - point)

    def _prior(self, target: Floats) -> Floats:
        """The weights at mouse-down, giving way to the objects around a target far from them.

        Tilting alone would get there with the objects at the map's far edge, and the prototype
        would resemble nothing near the pointer.
        """
        way = np.sum((target - self._origin) ** 2) / self._squared_radius
        gaps = self._squared_gaps(target)
        local = np.exp(-(gaps / _neighbourhood(gaps)).clip(max=50))
        left = 1 / (1 + (way / 4) ** 3)
        prior = left * self._start + (1 - left) * local / local.sum()
        return prior + _EVEN_SHARE * np.clip(way, 1e-6, 1) / len(prior)

    def _few(self, shares: Floats, target: Floats) -> Floats:
        """Put the shares on as many objects as there are slots, like the mixture and on target."""
        assert self._slots
        likeness = self._held.to_singles(shares)
        cases: Indices = np.flatnonzero(self._start)
        # Its own cases serve as long as they hold nearly all of the weight.
        if len(cases) > self._slots or shares[cases].sum() < 0.9:
            nobody = self._singles[:0]
            cases = herd(self._model, self._context, self._singles, likeness, self._slots, nobody)
            prior = np.bincount(cases, minlength=len(shares)) / len(cases)
        else:
            prior = self._start
        chosen: Indices = np.flatnonzero(prior)
        outline = self._points[chosen[hull(self._points[chosen])]]
        if np.abs(_nearest_within(outline, target) - target).max() > 1e-9:
            chosen = self._surrounding(cases, likeness, target)
            prior = np.maximum(prior, 1 / self._slots)
            outline = self._points[chosen[hull(self._points[chosen])]]
        few = np.zeros_like(shares)
        few[chosen] = _tilted(prior[chosen], self._points[chosen], _nearest_within(outline, target))
        return few

    def _surrounding(self, cases: Indices, likeness: Floats, target: Floats) -> Indices:
        """The first cases, and the most similar pair with which they enclose the target."""
        assert self._slots
        gaps = self._squared_gaps(target)
        if self._slots == 1:
            return np.array([gaps.argmin()])
        near = [smallest(likeness, _PAIR_CANDIDATES), smallest(gaps, _NEIGHBOURS), self._corners]
        candidates = np.unique(np.concatenate(near))
        first, second = (candidates[side] for side in np.triu_indices(len(candidates)))
        a, b = self._points[first], self._points[second]
        misses = np.linalg.norm(_on_segments(a, b, target) - target, axis=1)
        cases = cases[: self._slots - 2]
        if len(cases):
            a, b, c = a - target, b - target, self._points[cases].mean(axis=0) - target
            turns = np.array([_cross(a, b), _cross(b, c), _cross(c, a)])
            misses[(turns > 0).all(axis=0) | (turns < 0).all(axis=0)] = 0
        tolerance = _NEAR_MISS * np.ptp(self._points, axis=0).min()
        costs = likeness[first] + likeness[second]
        best = np.where(misses <= misses.min() + tolerance, costs, np.inf).argmin()
        return np.union1d(cases, [first[best], second[best]])


def _cross(a: Floats, b: Floats) -> Floats:
    """Compute the cross product of vectors in the plane."""
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def hull(points: Floats) -> Indices:
    """Find the corners of the convex hull, anticlockwise; one or two if it has no area."""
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


def _on_segments(starts: Floats, stops: Floats, point: Floats) -> Floats:
    """Find each segment's nearest point to `point`."""
    along = stops - starts
    share = np.vecdot(point - starts, along) / np.maximum(np.vecdot(along, along), 1e-100)
    return starts + share.clip(0, 1)[:, None] * along


def _nearest_within(corners: Floats, point: Floats) -> Floats:
    """Return the point if it is inside the convex region, or else the nearest on its edge."""
    following = np.roll(corners, -1, axis=0)
    if len(corners) > 2 and (_cross(following - corners, point - corners) >= 0).all():
        return point
    feet = _on_segments(corners, following, point)
    return feet[np.vecdot(feet - point, feet - point).argmin()]


def _tilted(weights: Floats, points: Floats, target: Floats) -> Floats:
    """Tilt the weights by `exp(points @ theta)`, so that their mixture is at the target.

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


def _neighbourhood(squared_gaps: Floats) -> float:
    """The squared radius that holds a point's nearest pieces."""
    count = min(_NEIGHBOURS, len(squared_gaps) // 4)
    return max(float(np.partition(squared_gaps, count)[count]), 1e-12)


def _grid_cells(points: Floats, weights: Floats) -> Indices:
    """Each point's cell, counted from 0, in a grid that is finest where the weight is."""
    if not len(points):
        return np.empty(0, np.intp)
    levels = np.arange(1, _GRID) / _GRID
    some = slice(None, None, 1 + len(points) // _GRID_SAMPLE)
    edges = np.quantile(points[some], levels, axis=0, weights=weights[some], method="inverted_cdf")
    across, up = (np.searchsorted(edges[:, axis], points[:, axis]) for axis in (0, 1))
    cells = across * _GRID + up
    return (np.cumsum(np.bincount(cells) > 0) - 1)[cells]
