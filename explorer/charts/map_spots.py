"""Objects that lie on one spot of the map, and so look like one."""

from functools import cached_property

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.chart import Bounds

# A spot's radius is about three pixels of a map of 800 by 500.
_RADII = (270, 170)
# In such radii: what a pile's marker covers, what it must stand out from, and no distance at all.
_COVERED, _SURROUNDINGS, _SAME_PLACE = 2, 3, 0.15
_MOST_TRIED = 200


def _radius(view: Bounds) -> float:
    return max((view.right - view.left) / _RADII[0], (view.top - view.bottom) / _RADII[1])


class Spots:
    """Finds the piles among some objects. Zooming in parts those that are only close."""

    def __init__(self, objects: Indices, places: Floats, whole: Bounds) -> None:
        self._objects, self._whole = objects, whole
        self._places = places
        self._piles: dict[float, list[Indices]] = {}

    @cached_property
    def _points(self) -> Floats:
        """The places, (2, objects), in radii of a spot on the whole map."""
        moved = self._places.take(self._objects, axis=0) - (self._whole.left, self._whole.bottom)
        return np.ascontiguousarray(moved.T) / _radius(self._whole)

    def _zoom(self, view: Bounds | None) -> float:
        """In steps of two, so that the counts hold still while the map is moved."""
        return float(2 ** np.round(np.log2(_radius(self._whole) / _radius(view or self._whole))))

    def piles(self, view: Bounds | None) -> list[Indices]:
        """Return the objects of each pile that is more than chance in a crowd, largest first."""
        if (zoom := self._zoom(view)) not in self._piles:
            self._piles[zoom] = self._piles_at(zoom) if len(self._objects) else []
        return self._piles[zoom]

    def around(self, index: int, view: Bounds | None) -> Indices:
        """Return all objects on the spot of this one, which is among them."""
        for pile in self.piles(view):
            if index in pile:
                return pile
        (xs, ys), own = self._points, np.searchsorted(self._objects, index)
        reach = _SAME_PLACE / self._zoom(view)
        return self._objects[(np.abs(xs - xs[own]) <= reach) & (np.abs(ys - ys[own]) <= reach)]

    def _piles_at(self, zoom: float) -> list[Indices]:
        xs, ys = self._points * zoom
        keys = (np.floor(xs).astype(np.int64) << 32) + np.floor(ys).astype(np.int64)
        keys, cells, counts = np.unique(keys, return_inverse=True, return_counts=True)
        columns = keys >> 32
        xs, ys = np.bincount(cells, xs) / counts, np.bincount(cells, ys) / counts
        least = max(2, np.sqrt(len(cells)) / (6 * zoom))
        tried = np.argsort(-counts, kind="stable")[:_MOST_TRIED]
        tried = tried[4 * counts[tried] >= least]
        starts = np.searchsorted(columns, columns[tried] - _SURROUNDINGS)
        stops = np.searchsorted(columns, columns[tried] + _SURROUNDINGS, "right")
        pile_of = np.full(len(keys), -1)
        for cell, start, stop in zip(tried.tolist(), starts.tolist(), stops.tolist(), strict=True):
            if pile_of[cell] >= 0:
                continue
            near = slice(start, stop)
            gaps = np.hypot(xs[near] - xs[cell], ys[near] - ys[cell])
            free = pile_of[near] < 0
            size = counts[near][free & (gaps <= 1)].sum()
            # The thick of a cloud does not look like one object.
            if size >= least and 3 * size >= counts[near][gaps <= _SURROUNDINGS].sum():
                pile_of[near][free & (gaps <= _COVERED)] = cell
        codes = pile_of[cells]
        piled = np.flatnonzero(codes >= 0)
        piled = piled[np.argsort(codes[piled], kind="stable")]
        piles = np.split(self._objects[piled], np.flatnonzero(np.diff(codes[piled])) + 1)
        return sorted(filter(len, piles), key=len, reverse=True)
