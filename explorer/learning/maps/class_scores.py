"""The layout of the classifier's map: objects placed by their class scores.

No flat projection can part many classes, whose scores span one axis each. So each class gets an
island. The layout reads no labels, only points, and so cannot flatter more than those do.
"""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.matrix.sampling import thinned

_SAMPLE = 20_000
_SHORE = 0.5
"""Half the distance between neighbouring islands."""
_SCATTER = 0.15
_CLEAR = 0.75
"""The quantile of an island's leads from which an object is not drawn towards any rival."""
_WIDE = 1.3
_STARTS, _MOST_ARRANGED = 8, 60


@dataclass(frozen=True, eq=False)
class Flat:
    """A projection of the points, which is enough for two classes."""

    centre: Floats
    axes: Floats

    def place(self, points: Floats) -> Floats:
        """Give the places of points, (points, 2)."""
        return (points - self.centre) @ self.axes


@dataclass(frozen=True, eq=False)
class Islands:
    """An island for each class score, with the objects for which that score is the highest.

    An object is drawn towards its rivals' islands as far as they are close, up to the shore at a
    tie. The island's own principal axes scatter its objects, so that subtypes lie apart.
    """

    sites: Floats
    """The islands' middles, (scores, 2)."""
    centres: Floats
    axes: Floats
    """Each island's mean point and its principal axes, (scores, point axes, 2)."""
    clear_leads: Floats

    def place(self, points: Floats) -> Floats:
        """Give the places of points, (points, 2)."""
        places = np.empty((len(points), 2))
        homes = points[:, : len(self.sites)].argmax(axis=1)
        for home in np.unique(homes).tolist():
            members = np.flatnonzero(homes == home)
            for part in row_blocks(len(members), points.shape[1]):
                offsets = self._offsets(points[members[part]], home)
                places[members[part]] = self.sites[home] + offsets
        return places

    def _offsets(self, points: Floats, home: int) -> Floats:
        closeness = _closeness(points[:, : len(self.sites)], home, self.clear_leads[home])
        pull = closeness.max(axis=1, keepdims=True)
        heading = _unit(closeness**4 @ _unit(self.sites - self.sites[home]))
        scatter = (points - self.centres[home]) @ self.axes[home]
        scatter /= np.hypot(1, np.linalg.norm(scatter, axis=1, keepdims=True) / _SHORE)
        # Towards the shore only the closeness counts, so that a tie lies right on it.
        along = np.vecdot(scatter, heading)[:, None]
        return scatter + pull * (_SHORE - along) * heading


Layout = Flat | Islands


def lay_out(points: Floats, n_scores: int) -> Layout:
    """Fit a layout to points whose first `n_scores` axes are class scores."""
    points = points[thinned(np.arange(len(points)), _SAMPLE)]
    if n_scores < 2:
        return Flat(points.mean(axis=0), _principal_axes(points))
    return _flat(points) if n_scores == 2 else _islands(points, points[:, :n_scores])


def _flat(points: Floats) -> Flat:
    """Put the score across, and up the main axis of what the score leaves unexplained."""
    across = np.zeros(points.shape[1])
    across[:2] = -1, 1
    across /= np.abs(points @ across).max() or 1
    centred = points - points.mean(axis=0)
    score = centred @ across
    slopes = score @ centred / (score @ score or 1)
    rest = centred - np.outer(score, slopes)
    rest[:, :2] = 0
    main = _principal_axes(rest)[:, 0] * (np.arange(len(across)) >= 2)
    up = (main - across * (slopes @ main)) / (np.abs(rest @ main).max() * _WIDE or np.inf)
    centre = points.mean(axis=0)
    centre[:2] = 0
    return Flat(centre, np.column_stack([across, up]))


def _islands(points: Floats, scores: Floats) -> Islands:
    count, homes = scores.shape[1], scores.argmax(axis=1)
    second, best = np.partition(scores, -2, axis=1)[:, -2:].T
    centres, axes = np.zeros((count, points.shape[1])), np.zeros((count, points.shape[1], 2))
    clear_leads, rivalry = np.full(count, np.max(best - second) or 1), np.zeros((count, count))
    for home in np.unique(homes).tolist():
        members = homes == home
        clear_leads[home] = np.quantile((best - second)[members], _CLEAR) or clear_leads[home]
        rivalry[home] = np.sum(_closeness(scores[members], home, clear_leads[home]) ** 4, axis=0)
        # The scores have their say in the pull.
        own = points[members] * (np.arange(points.shape[1]) >= count)
        centres[home], main = own.mean(axis=0), _principal_axes(own)
        main[:count] = 0
        spread = (own @ main).std(axis=0).max()
        axes[home] = main * _SCATTER / spread if spread > 1e-9 * clear_leads[home] else 0
    return Islands(_sites(rivalry + rivalry.T), centres, axes, clear_leads)


def _closeness(scores: Floats, home: int, clear_lead: float) -> Floats:
    """Rate each rival from 0, far behind the home score, to 1, tied with it."""
    closeness = np.clip(1 - (scores[:, [home]] - scores) / clear_lead, 0, 1)
    closeness[:, home] = 0
    return closeness


def _sites(rivalry: Floats) -> Floats:
    """Give the islands the cells of a honeycomb, so that close rivals are neighbours."""
    count = len(rivalry)
    steps = np.arange(-int(count**0.5) - 1, int(count**0.5) + 2)
    across, up = (each.ravel() for each in np.meshgrid(steps, steps))
    cells = np.column_stack([across + up % 2 / 2, up * 0.75**0.5]) - (0.5, 0.2)
    cells = cells[np.argsort(np.hypot(*(cells / (_WIDE, 1)).T), kind="stable")[:count]]
    gaps = np.sqrt(np.linalg.norm(cells[:, None] - cells, axis=2))
    rng = np.random.default_rng(0)
    starts = range(_STARTS if count <= _MOST_ARRANGED else 1)
    orders = [_swapped(rng.permutation(count), rivalry, gaps) for _ in starts]
    best = min(orders, key=lambda order: np.vdot(rivalry, gaps[np.ix_(order, order)]))
    return cells[best] - cells.mean(axis=0)


def _swapped(order: Indices, rivalry: Floats, gaps: Floats) -> Indices:
    """Swap islands in pairs, for as long as that shortens the ways between rivals."""
    for _ in order:
        ways = gaps[np.ix_(order, order)]
        costs = rivalry @ ways
        moved = costs - costs.diagonal()[:, None]
        changes = moved + moved.T + 2 * rivalry * ways
        pair = np.array(np.unravel_index(changes.argmin(), changes.shape))
        if changes.min() > -1e-9:
            break
        order[pair] = order[pair[::-1]]
    return order


def _principal_axes(points: Floats) -> Floats:
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    # The signs are the library's whim, and a reopened study must show the same map.
    return axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]])


def _unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)
