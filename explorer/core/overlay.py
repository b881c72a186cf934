"""Dissimilarities with a few pairs overridden, and no copy of the rest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.dissimilarities import Dissimilarities
from explorer.core.geometry import Geometry

Override = tuple[int, int, float]
"""Two objects and their dissimilarity."""


@dataclass(frozen=True)
class Overlay:
    base: Dissimilarities
    overrides: tuple[Override, ...]

    def __len__(self) -> int:
        return len(self.base)

    def block(self, rows: Indices | slice, columns: Indices | None = None) -> NDArray[np.number]:
        entries = self.base.block(rows, columns)
        entries = entries.astype(np.result_type(entries.dtype, np.float32))
        everyone = np.arange(len(self))
        across = everyone if columns is None else columns
        for place in np.flatnonzero(self._touched[rows]):
            for other, value in self._partners[everyone[rows][place]].items():
                entries[place, across == other] = value
        return entries

    def subset(self, objects: Indices) -> Dissimilarities:
        place = {index: at for at, index in enumerate(objects.tolist())}
        kept = ((place[a], place[b], v) for a, b, v in self.overrides if a in place and b in place)
        return overlaid(self.base.subset(objects), tuple(kept))

    def rows(self, objects: Indices, geometry: Geometry) -> Floats:
        held = np.empty((len(objects), len(self)), np.float32)
        for part in row_blocks(*held.shape):
            geometry.apply(self.block(objects[part]), out=held[part])
        return held

    @cached_property
    def _partners(self) -> dict[int, dict[int, float]]:
        partners: dict[int, dict[int, float]] = {}
        for one, other, value in self.overrides:
            partners.setdefault(one, {})[other] = partners.setdefault(other, {})[one] = value
        return partners

    @cached_property
    def _touched(self) -> NDArray[np.bool_]:
        return np.isin(np.arange(len(self)), list(self._partners))


def overlaid(base: Dissimilarities, overrides: tuple[Override, ...]) -> Dissimilarities:
    return Overlay(base, overrides) if overrides else base
