"""Which prototype or objects lie under the pointer."""

from dataclasses import dataclass

import numpy as np

from explorer.charts.map_scene import MapScene
from explorer.core.arrays import Floats, Indices

_PROTOTYPE_REACH = 8
_OBJECT_REACH = 9


@dataclass(frozen=True, eq=False)
class Hit:
    index: int
    is_prototype: bool
    place: Floats


class Picker:
    """A plain scan: it takes microseconds for thousands of objects, and needs no building."""

    def __init__(self, scene: MapScene) -> None:
        self._objects = np.flatnonzero(scene.visible)
        self._places = np.ascontiguousarray(scene.places[self._objects].T)
        self._prototypes: Indices = np.empty(0, np.intp)
        self._positions: Floats = np.empty((2, 0))
        if scene.readout:
            self._prototypes = scene.visible_prototypes(scene.readout.model)
            self._positions = scene.readout.model.positions(scene.places)[self._prototypes].T

    def at(self, place: Floats, pixel: float, objects_only: bool = False) -> Hit | None:
        """`pixel` is a pixel's size in data units. Prototypes lie on top of objects."""
        for indices, (xs, ys), reach, is_prototype in (
            (self._prototypes, self._positions, _PROTOTYPE_REACH, True),
            (self._objects, self._places, _OBJECT_REACH, False),
        )[objects_only:]:
            squared = (xs - place[0]) ** 2 + (ys - place[1]) ** 2
            if len(indices) and squared[nearest := squared.argmin()] <= (reach * pixel) ** 2:
                return Hit(
                    int(indices[nearest]), is_prototype, np.array([xs[nearest], ys[nearest]])
                )
        return None

    def inside(self, polygon: Floats) -> Indices:
        """The objects that a closed line surrounds, by the even-odd rule."""
        low, high = polygon.min(axis=0)[:, None], polygon.max(axis=0)[:, None]
        near = np.flatnonzero(((self._places >= low) & (self._places <= high)).all(axis=0))
        near = near[np.argsort(self._places[1, near])]
        xs, ys = self._places[:, near]
        enclosed = np.zeros(len(near), bool)
        starts = np.searchsorted(ys, polygon[:, 1]).tolist()
        corners = polygon.tolist()
        for edge, ((x1, y1), start) in enumerate(zip(corners, starts, strict=True)):
            (x0, y0), before = corners[edge - 1], starts[edge - 1]
            if start != before:
                level = slice(min(start, before), max(start, before))
                enclosed[level] ^= xs[level] < x0 + (ys[level] - y0) * (x1 - x0) / (y1 - y0)
        return np.sort(self._objects[near[enclosed]])
