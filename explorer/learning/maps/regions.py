"""The regions of a map that each class wins, traced from the decisions on the objects there."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.matrix.sampling import thinned
from explorer.learning.clusters.contours import Grid

_DIRECTIONS = 48
_CELLS, _VOTERS, _MOST_VOTERS = 90, 16, 10_000
# As shares of the map's size.
_BLUR, _REACH = 0.015, 0.07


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
        self._latest: tuple[Indices, Regions] | None = None

    def regions(self, decisions: Indices) -> Regions:
        """Trace the regions, given the class that each object of the map gets."""
        decisions, latest = decisions[self._objects], self._latest
        if latest is None or not np.array_equal(latest[0], decisions):
            self._latest = latest = decisions, self._traced(decisions)
        return latest[1]

    def _traced(self, decisions: Indices) -> Regions:
        classes, given = np.unique(decisions, return_inverse=True)
        grid, nodes = self._grid, np.arange(len(self._voters))
        ballots = given[self._voters] * len(nodes) + nodes[:, None]
        votes = np.bincount(ballots.ravel(), self._weights.ravel(), len(classes) * len(nodes))
        votes = votes.reshape(len(classes), -1)
        first = second = np.zeros(len(nodes))
        for own in votes:
            first, second = np.maximum(first, own), np.maximum(second, np.minimum(first, own))
        outlines, shown = {}, 0
        for at, (label, own) in enumerate(zip(classes.tolist(), votes, strict=True)):
            lead = np.minimum(own - np.where(own < first, first, second), self._inland)
            lead = lead.reshape(len(grid.ys), len(grid.xs))
            outlines[label] = grid.above_zero(lead)
            shown += np.count_nonzero(grid.at(lead, self._places[given == at]) > 0)
        return Regions(outlines, shown / len(decisions))
