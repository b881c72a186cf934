"""What remains of dissimilarities by landmarks once their measure is gone."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.geometry import Geometry
from explorer.core.matrix.landmarks import Landmarked
from explorer.core.matrix.nystrom import Basis
from explorer.core.matrix.protocol import Rows


@dataclass(frozen=True, eq=False)
class Estimated:
    """A source that is true for each pair with a landmark, and estimates the others."""

    basis: Basis
    objects: Indices | None = None

    def __len__(self) -> int:
        return len(self.basis.columns if self.objects is None else self.objects)

    @property
    def pair_seconds(self) -> float:
        return 1e-8

    def block(self, rows: Indices | slice, columns: Indices | None = None) -> Floats:
        down = self._own[rows]
        across = self._own if columns is None else self._own[columns]
        entries = np.array(self._whole.rough_block(down, across), np.float32)
        for view, one, other in ((entries, down, across), (entries.T, across, down)):
            known = np.flatnonzero(self.basis.column_of[other] >= 0)
            view[:, known] = self.basis.columns[one[:, None], self.basis.column_of[other[known]]]
        return entries

    def subset(self, objects: Indices) -> "Estimated":
        return replace(self, objects=self._own[objects])

    def rows(self, objects: Indices, geometry: Geometry) -> Rows:
        return geometry.apply(self.block(objects))

    @cached_property
    def _own(self) -> Indices:
        return np.arange(len(self)) if self.objects is None else self.objects

    @cached_property
    def _whole(self) -> Landmarked:
        return Landmarked(Estimated(self.basis), self.basis)
