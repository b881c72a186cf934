"""The maps and the tree of one matrix, each computed once."""

from dataclasses import dataclass

from explorer.core.arrays import Floats
from explorer.core.dissimilarities import Dissimilarities
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent, within
from explorer.learning.dendrogram import Dendrogram, upgma
from explorer.learning.maps.kinds import project
from explorer.learning.maps.neighbours import Neighbours, true_neighbours
from explorer.learning.maps.projection import Projection

FIRST_MAP = "pcoa"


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
    """A cache whose entries never change, so a background job may fill it."""

    def __init__(self, dissimilarities: Dissimilarities) -> None:
        self._dissimilarities = dissimilarities
        self._projections: dict[str, Projection] = {}
        self._neighbours: Neighbours | None = None
        self._dendrogram: Dendrogram | None = None

    def projection(self, kind: str, progress: Progress = silent) -> Projection:
        if kind not in self._projections:
            self._projections[kind] = project(kind, self._dissimilarities, progress)
        return self._projections[kind]

    def dendrogram(self, progress: Progress = silent) -> Dendrogram:
        self._dendrogram = self._dendrogram or upgma(self._dissimilarities, progress)
        return self._dendrogram

    def plane(
        self, kind: str = FIRST_MAP, axes: tuple[int, int] = (0, 1), progress: Progress = silent
    ) -> Plane:
        projection = self.projection(kind, within(progress, 0, 0.9))
        available = projection.coordinates.shape[1]
        if len(set(axes)) != 2 or not all(0 <= axis < available for axis in axes):
            raise InputError(f"Choose two different axes from 0 to {available - 1}, not {axes}.")
        if self._neighbours is None:
            self._neighbours = true_neighbours(self._dissimilarities, within(progress, 0.9, 1))
        preserved = self._neighbours.preserved(projection.coordinates[:, axes])
        return Plane(projection, axes, preserved, self._neighbours.k)
