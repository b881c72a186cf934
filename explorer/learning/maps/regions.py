"""The regions of a map that each class wins, traced from the decisions on the objects there."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.matrix.sampling import thinned
from explorer.learning.clusters.contours import Grid

_DIRECTIONS = 48
_CELLS, _VOTERS, _MOST_VOTERS = 80, 16, 10_000
# As shares of the map's size.
_BLUR, _REACH = 0.015, 0.07

_Traced = tuple[list[tuple[Floats, ...]], int]
"""The pieces of a class's region, and how many of its objects lie in them."""


@dataclass(frozen=True, eq=False)
class Regions:
    """The regions that the classes win on a map.

    Attributes
    ----------
    outlines : dict of int to list
        The pieces of each class's region, by the model's index of the class. A piece is a tuple of
        rings of shape (n_corners, 2): its edge, then its holes.
    true_share : float
        The share of the training objects that lie in the region of the class that they are given.
    """

    outlines: dict[int, list[tuple[Floats, ...]]]
    true_share: float


class Ground:
    """A grid over some objects of a map, in which each point knows the objects nearest to it.

    A point goes to the class that those objects are given, so the regions follow the real
    decisions through every edit. Beyond the outermost objects nothing is known, and no class wins.
    """

    def __init__(self, coordinates: Floats, objects: Indices) -> None:
        from scipy.spatial import KDTree

        self._objects, self._places = objects, coordinates[objects]
        size = float(np.ptp(self._places, axis=0).max()) or 1.0
        reach, step = _REACH * size, size / _CELLS
        ends = zip(self._places.min(axis=0) - reach, self._places.max(axis=0) + reach, strict=True)
        xs, ys = (np.arange(low - step, high + 2 * step, step) for low, high in ends)
        self._grid = Grid(xs, ys, step)
        nodes = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)
        # A sample would leave out the few objects of a small class, so there is one for each cell.
        cells = np.rint(self._places / step) @ (1, 1j)
        everyone = np.arange(len(objects))
        voters = np.union1d(thinned(everyone, _MOST_VOTERS), np.unique(cells, return_index=True)[1])
        count = min(_VOTERS, len(voters))
        gaps, near = KDTree(self._places[voters]).query(nodes, np.arange(1, count + 1))
        # The farthest fades out, so that borders are smooth.
        fading = 1 - (gaps / (gaps[:, -1:] + 0.1 * step)) ** 2
        weights = fading / (gaps**2 + (_BLUR * size) ** 2)
        self._voters, self._weights = voters[near], weights / weights.sum(axis=1, keepdims=True)
        angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False)
        outwards = np.array([np.cos(angles), np.sin(angles)])
        beyond = nodes @ outwards - (self._places[voters] @ outwards).max(axis=0)
        self._inland = (reach - beyond.max(axis=1)) / (4 * step)
        self._latest: tuple[Indices, Regions, dict[int, _Traced]] | None = None

    def regions(self, decisions: Indices) -> Regions:
        """Trace the regions, given the class that each object of the map gets."""
        decisions = decisions[self._objects]
        before, regions, known = self._latest or (np.full(len(decisions), -2), None, {})
        changed = before != decisions
        if regions and not changed.any():
            return regions
        classes, given = np.unique(decisions, return_inverse=True)
        nodes = np.arange(len(self._voters))
        ballots = given[self._voters] * len(nodes) + nodes[:, None]
        totals = np.bincount(ballots.ravel(), self._weights.ravel(), len(classes) * len(nodes))
        votes = np.asarray(totals, np.float64).reshape(len(classes), -1)
        # A step of a drag changes few decisions, and so few regions.
        near = votes[:, changed[self._voters].any(axis=1)].any(axis=1)
        touched = {*classes[near].tolist(), *before[changed].tolist(), *decisions[changed].tolist()}
        traced = {
            label: self._traced(votes, at, given == at) if label in touched else known[label]
            for at, label in enumerate(classes.tolist())
        }
        outlines = {label: pieces for label, (pieces, _) in traced.items()}
        regions = Regions(outlines, sum(shown for _, shown in traced.values()) / len(decisions))
        self._latest = decisions, regions, traced
        return regions

    def _traced(self, votes: Floats, at: int, members: Mask) -> _Traced:
        grid, voted = self._grid, np.flatnonzero(votes[at])
        others = np.delete(votes[:, voted], at, axis=0).max(axis=0, initial=0)
        lead = np.full(len(self._inland), -1.0)
        lead[voted] = votes[at, voted] - others
        lead = np.minimum(lead, self._inland).reshape(len(grid.ys), len(grid.xs))
        return grid.above_zero(lead), int(np.sum(grid.at(lead, self._places[members]) > 0))
