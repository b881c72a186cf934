"""The maps and the tree of one matrix, each computed once."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.dissimilarities import Dissimilarities
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent, within
from explorer.data.dataset import Dataset
from explorer.learning.dendrogram import Dendrogram, upgma
from explorer.learning.maps.kinds import project
from explorer.learning.maps.neighbours import Neighbours, true_neighbours
from explorer.learning.maps.projection import Projection

FIRST_MAP = "pcoa"
_ANCHORS = 3


@dataclass(frozen=True, eq=False)
class Plane:
    """Two axes of a projection, and how much they show."""

    projection: Projection
    axes: tuple[int, int] = (0, 1)
    preserved: float | None = None
    """The share of true nearest neighbours that are neighbours here too; None in a preview."""
    neighbour_count: int = 0

    @property
    def coordinates(self) -> Floats:
        return self.projection.coordinates[:, self.axes]


class Atlas:
    """A cache whose entries never change, so a background job may fill it.

    With `among`, only those objects shape the maps, and each other one sits among its nearest.
    """

    def __init__(self, dissimilarities: Dissimilarities, among: Indices | None = None) -> None:
        self.dissimilarities, self.among = dissimilarities, among
        self.projections: dict[str, Projection] = {}
        self._part = dissimilarities if among is None else dissimilarities.subset(among)
        self._neighbours: Neighbours | None = None
        self._dendrogram: Dendrogram | None = None

    def is_of(self, data: Dataset) -> bool:
        """Whether its maps are of just the objects and dissimilarities that are studied."""
        among = np.arange(len(data)) if self.among is None else self.among
        same_objects = np.array_equal(among, np.flatnonzero(data.active))
        return same_objects and self.dissimilarities == data.dissimilarities

    def projection(self, kind: str, progress: Progress = silent) -> Projection:
        if kind not in self.projections:
            # A preview of some of the objects would not fit the data.
            quiet = progress if self.among is None else lambda s: progress(replace(s, preview=None))
            self.projections[kind] = self._with_the_rest(project(kind, self._part, quiet))
        return self.projections[kind]

    def dendrogram(self, progress: Progress = silent) -> Dendrogram:
        if self._dendrogram is None:
            tree = upgma(self._part, progress)
            self._dendrogram = (
                tree if self.among is None else replace(tree, order=self.among[tree.order])
            )
        return self._dendrogram

    def plane(
        self, kind: str = FIRST_MAP, axes: tuple[int, int] = (0, 1), progress: Progress = silent
    ) -> Plane:
        projection = self.projection(kind, within(progress, 0, 0.9))
        available = projection.coordinates.shape[1]
        if len(set(axes)) != 2 or not all(0 <= axis < available for axis in axes):
            raise InputError(f"Choose two different axes from 0 to {available - 1}, not {axes}.")
        if self._neighbours is None:
            self._neighbours = true_neighbours(self._part, within(progress, 0.9, 1))
        places = projection.coordinates[:, axes]
        preserved = self._neighbours.preserved(places if self.among is None else places[self.among])
        return Plane(projection, axes, preserved, self._neighbours.k)

    def _with_the_rest(self, projection: Projection) -> Projection:
        if self.among is None:
            return projection
        n, known = len(self.dissimilarities), projection.coordinates
        coordinates, rest = np.empty((n, known.shape[1])), np.setdiff1d(np.arange(n), self.among)
        coordinates[self.among], count = known, min(_ANCHORS, len(known))
        for part in row_blocks(len(rest), len(known)):
            rows = self.dissimilarities.block(rest[part], self.among)
            coordinates[rest[part]] = known[np.argpartition(rows, count - 1)[:, :count]].mean(
                axis=1
            )
        return replace(projection, coordinates=coordinates)
