"""Finding room for labels and pictures, so that none covers another or misleads."""

from typing import NamedTuple

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.chart import Bounds, Pictures

_BESIDE = (0, 180, 90, 270, 45, 135, 315, 225)
_AWAY = (0, 180, 90, 270, 30, 150, 330, 210, 60, 120, 300, 240)
_ANGLES = np.radians([*_BESIDE, *_AWAY, *_AWAY])
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).round(9)
# In clearances: from a point to each of its spots, from a label to any other point, from a point
# to the start of its leader, and from a leader to any other point.
_GAPS = np.repeat([1, 2.4, 4], [len(_BESIDE), len(_AWAY), len(_AWAY)])
_APART, _START, _PASSING = 1.5, 0.5, 0.75
_LED = _GAPS > 1
_CORNERS = ~_LED & _DIRECTIONS.all(axis=1)
LEADER_WIDTH, FRAME_WIDTH = 0.9, 2
_CELLS, _BEYOND_VIEW = 6, 15


class Placement(NamedTuple):
    """Where labels stand, and the lines that lead to them."""

    centres: Floats
    """Of each label; NaN where it has no room."""
    leaders: Floats
    """The lines, (lines, 2, 2), from their points to the labels that had to stand off."""


def place_labels(
    anchors: Floats, sizes: Floats, clearance: float, area: Floats, firm: int = 1
) -> Placement:
    """Place each label beside its point if no other is near, or else at the end of a leader.

    All in pixels. `sizes` is (labels, 2); any further `anchors` are points without a label.
    `area` is its lowest and highest corner. Earlier labels choose first, and the first `firm`
    are shown even in a crowd.
    """
    own, halves = anchors[: len(sizes), None], sizes[:, None] / 2
    ends = own + clearance * _GAPS[:, None] * _DIRECTIONS
    starts = np.where(_LED[:, None], own + clearance * _START * _DIRECTIONS, ends)
    spots = ends + halves * _DIRECTIONS / np.abs(_DIRECTIONS).max(axis=1, keepdims=True)
    # Each spot takes two boxes: that of its text and that of its leader.
    lows = np.stack([spots - halves, np.minimum(starts, ends)], axis=2)
    highs = np.stack([spots + halves, np.maximum(starts, ends)], axis=2)
    inside = ((lows >= area[0]) & (highs <= area[1])).all(axis=(2, 3))
    inside &= ((own >= area[0]) & (own <= area[1])).all(axis=2)
    rivals = _misleading(anchors, spots, halves[:, 0], clearance, inside.any(axis=1))
    allowed = inside & (rivals == 0)
    allowed[:firm] |= inside[:firm] & _LED
    centres, leaders = np.full(sizes.shape, np.nan), []
    taken_lows, taken_highs = np.empty((2, 0)), np.empty((2, 0))
    for label in np.flatnonzero(allowed.any(axis=1)):
        options = np.flatnonzero(allowed[label])
        options = options[np.argsort(rivals[label, options], kind="stable")]
        low, high = lows[label, options, ..., None], highs[label, options, ..., None]
        clashes = np.any(((low < taken_highs) & (high > taken_lows)).all(axis=2), axis=(1, 2))
        if clashes.all():
            continue
        spot = label, options[clashes.argmin()]
        centres[label] = spots[spot]
        taken_lows = np.concatenate([taken_lows, lows[spot].T], axis=1)
        taken_highs = np.concatenate([taken_highs, highs[spot].T], axis=1)
        if _LED[spot[1]]:
            leaders.append((starts[spot], ends[spot]))
    return Placement(centres, np.reshape(leaders, (-1, 2, 2)))


def thinned(pictures: Pictures, view: Bounds, width: float) -> Indices:
    """Choose the pictures that a view of this width in pixels has room for.

    The grid is fixed to the map and changes in steps, so moving about keeps the same pictures.
    """
    pixel = 2 ** (np.ceil(4 * np.log2((view.right - view.left) / width)) / 4)
    cell = pixel * (np.array(pictures.size) + 2 * FRAME_WIDTH) / _CELLS
    low = np.floor((view.left, view.bottom) / cell) - _BEYOND_VIEW
    across, up = (np.floor((view.right, view.top) / cell) + _BEYOND_VIEW + 1 - low).astype(int)
    xs, ys = (np.floor(pictures.places[:, side] / cell[side]) - low[side] for side in (0, 1))
    near = np.flatnonzero((xs >= 0) & (xs < across) & (ys >= 0) & (ys < up))
    firsts = np.full(across * up, len(xs))
    np.minimum.at(firsts, (xs[near] * up + ys[near]).astype(np.intp), near)
    firsts = np.sort(firsts[firsts < len(xs)])
    taken, kept = np.zeros((across + 2 * _CELLS, up + 2 * _CELLS), bool), []
    # In batches, so that most of a crowd is ruled out without a loop.
    for batch in np.split(firsts, (64, 256, 1024)):
        x, y = xs[batch].astype(np.intp), ys[batch].astype(np.intp)
        for at, i, j in np.column_stack([batch, x, y])[~taken[x + _CELLS, y + _CELLS]].tolist():
            if not taken[i + _CELLS, j + _CELLS]:
                taken[i : i + 2 * _CELLS + 1, j : j + 2 * _CELLS + 1] = True
                kept.append(at)
    chosen = np.array(kept, np.intp)
    return chosen[view.holds(pictures.places[chosen])]


def _misleading(
    anchors: Floats, spots: Floats, halves: Floats, clearance: float, wanted: Mask
) -> Indices:
    """Count for each spot the other points that its text would lie near, or its leader cross."""
    xs, ys = (anchors / clearance).T.astype(np.float32)
    spots, halves = (spots / clearance).astype(np.float32), (halves / clearance).astype(np.float32)
    (right, up), gaps = _DIRECTIONS.T.astype(np.float32), _GAPS.astype(np.float32)
    reach = 2 * halves + gaps.max() + _APART
    near = np.abs(xs - xs[: len(spots), None]) < reach[:, :1]
    near &= (np.abs(ys - ys[: len(spots), None]) < reach[:, 1:]) & wanted[:, None]
    np.fill_diagonal(near, False)
    labels, rivals = np.nonzero(near)
    x, y = xs[rivals, None], ys[rivals, None]
    across = np.maximum(np.abs(spots[labels, :, 0] - x) - halves[labels, :1], 0)
    down = np.maximum(np.abs(spots[labels, :, 1] - y) - halves[labels, 1:], 0)
    bad = across**2 + down**2 < _APART**2
    # A text that only touches its point with a corner is read as that of any near its middle.
    middles = spots[labels][:, _CORNERS].transpose(2, 0, 1)
    to_own = np.hypot(middles[0] - xs[labels, None], middles[1] - ys[labels, None])
    bad[:, _CORNERS] |= np.hypot(middles[0] - x, middles[1] - y) < 1.2 * to_own
    x, y = x - xs[labels, None], y - ys[labels, None]
    along = x * right + y * up
    bad |= (along > _START / 4) & (along < gaps) & (np.abs(x * up - y * right) < _PASSING)
    misleading = np.zeros(spots.shape[:2], np.intp)
    crowded, firsts = np.unique(labels, return_index=True)
    misleading[crowded] = np.add.reduceat(bad, firsts, dtype=np.intp)
    return misleading
