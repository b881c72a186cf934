"""The maps and the tree of one matrix, each computed once."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import drawn
from explorer.core.progress import Progress, previewing, silent, within
from explorer.data.dataset import Dataset
from explorer.learning.dendrogram import Dendrogram, upgma
from explorer.learning.maps.projection import Neighbours, Projection, project, true_neighbours

FIRST_MAP = "pcoa"
NEAREST = 3
"""An object that does not shape a map sits among so many that do."""
# Such objects look for their nearest among this many, or more while the pairs are few.
_ANCHORS, _FREE_PAIRS = 2_000, 25_000_000


def places_to_try(known: int, seekers: int) -> Indices:
    """Sample, among `known` objects, those in which `seekers` others look for their nearest."""
    return np.sort(drawn(known, max(_ANCHORS, _FREE_PAIRS // max(seekers, 1)), seed=4))


@dataclass(frozen=True, eq=False)
class Plane:
    """Two axes of a projection, and how much they show."""

    projection: Projection
    axes: tuple[int, int] = (0, 1)
    preserved: float | None = None
    """The share of true nearest neighbours that are neighbours here too; None in a preview."""
    neighbour_count: int = 0
    neighbour_pool: int | None = None
    """The size of the sample within which `preserved` was measured, if not among all."""

    @property
    def coordinates(self) -> Floats:
        return self.projection.coordinates[:, self.axes]

    @property
    def is_settled(self) -> bool:
        """Whether it is final, and no preview."""
        return self.preserved is not None


class MapCache:
    """A cache whose entries never change, so a background job may fill it.

    With `among`, only those objects shape the maps, and each other one sits among its nearest.
    """

    def __init__(self, dissimilarities: Dissimilarities, among: Indices | None = None) -> None:
        self.dissimilarities, self.among = dissimilarities, among
        self.projections: dict[str, Projection] = {}
        self._part = dissimilarities if among is None else dissimilarities.subset(among)
        self._neighbours: Neighbours | None = None
        self._rest: tuple[Indices, Indices] | None = None
        self._dendrogram: tuple[Dissimilarities, Indices, Dendrogram] | None = None

    def is_of(self, data: Dataset) -> bool:
        """Whether its maps are of just the objects and dissimilarities that are studied."""
        among = np.arange(len(data)) if self.among is None else self.among
        same_objects = np.array_equal(among, np.flatnonzero(data.active))
        return same_objects and self.dissimilarities == data.dissimilarities

    def projection(self, kind: str, progress: Progress = silent) -> Projection:
        """Compute the map of this kind with all its axes, once."""
        if kind not in self.projections:
            # Two jobs may make it at once. The first one's is on show, so it must stay.
            self.projections.setdefault(kind, self._projected(kind, progress))
        return self.projections[kind]

    def dendrogram(self, data: Dataset, progress: Progress = silent) -> Dendrogram:
        """Compute the UPGMA tree of the objects that are studied, also if the maps are older."""
        studied, matrix = np.flatnonzero(data.active), data.dissimilarities
        known = self._dendrogram
        if not (known and known[0] == matrix and np.array_equal(known[1], studied)):
            tree = upgma(matrix if data.active.all() else matrix.subset(studied), progress)
            known = self._dendrogram = matrix, studied, replace(tree, order=studied[tree.order])
        return known[2]

    def plane(
        self, kind: str = FIRST_MAP, axes: tuple[int, int] = (0, 1), progress: Progress = silent
    ) -> Plane:
        """Take two axes of a map, and measure how well they preserve neighbours."""
        projection = self.projection(kind, within(progress, 0, 0.9))
        available = projection.coordinates.shape[1]
        if len(set(axes)) != 2 or not all(0 <= axis < available for axis in axes):
            raise InputError(f"Choose two different axes from 0 to {available - 1}, not {axes}.")
        if self._neighbours is None:
            self._neighbours = true_neighbours(self._part, within(progress, 0.9, 1))
        places = projection.coordinates[:, axes]
        preserved = self._neighbours.preserved(places if self.among is None else places[self.among])
        pool = self._neighbours.pool
        size = None if pool is None else len(pool)
        return Plane(projection, axes, preserved, self._neighbours.k, size)

    def _projected(self, kind: str, progress: Progress) -> Projection:
        among = self.among
        if among is None:
            return project(kind, self._part, progress)
        self._rest = self._rest or self._nearest_of_the_rest(among, within(progress, 0, 0.1))
        rest, nearest = self._rest

        def whole(part: Projection) -> Projection:
            coordinates = np.empty((len(self.dissimilarities), part.coordinates.shape[1]))
            coordinates[among] = part.coordinates
            coordinates[rest] = sum(part.coordinates[each] for each in nearest.T) / nearest.shape[1]
            return replace(part, coordinates=coordinates)

        return whole(project(kind, self._part, previewing(within(progress, 0.1, 1), whole)))

    def _nearest_of_the_rest(self, among: Indices, progress: Progress) -> tuple[Indices, Indices]:
        """The objects that do not shape the maps, and each one's nearest as places in `among`."""
        rest = np.delete(np.arange(len(self.dissimilarities)), among)
        anchors = places_to_try(len(among), len(rest))
        near, _ = self.dissimilarities.nearest(rest, among[anchors], NEAREST, progress, rough=True)
        return rest, anchors[near]
