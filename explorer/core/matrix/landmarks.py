"""Dissimilarities that are approximated from those to a few landmarks."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks, spaced
from explorer.core.geometry import Geometry
from explorer.core.matrix.blocks import Entries, Squares
from explorer.core.matrix.copies import identical_items, remembered
from explorer.core.matrix.factor_mixing import ROUNDING, ExactMixing, FactorMixing, tidy
from explorer.core.matrix.nystrom import Basis, FactorRows, Places, euclidean_factor
from explorer.core.matrix.overrides import Overlay
from explorer.core.matrix.protocol import Dissimilarities, Override
from explorer.core.progress import Heartbeat, Progress, Step


@dataclass(frozen=True, eq=False)
class Landmarked(Dissimilarities):
    """Dissimilarities approximated from landmarks.

    `block` gives true entries, from `source`; `rows` gives the approximation, as a factor.
    """

    source: Dissimilarities
    """Of the whole data."""
    basis: Basis
    objects: Indices | None = None

    def __len__(self) -> int:
        return len(self.source if self.objects is None else self.objects)

    @property
    def pair_seconds(self) -> float:
        return self.source.pair_seconds

    def block(self, rows: Indices | slice, columns: Indices | None = None) -> NDArray[np.number]:
        if self.objects is not None:
            rows = self.objects[rows]
            columns = self.objects if columns is None else self.objects[columns]
        if columns is not None and len(columns) and not self.source.overrides:
            known = self.basis.column_of[columns]
            if (missing := np.flatnonzero(known < 0)).size < len(columns) / 2:
                rows = self.whole().numbers(rows)
                entries = self.basis.columns[np.ix_(rows, known)]
                if len(missing):
                    entries = entries.astype(np.result_type(entries.dtype, np.float32))
                    entries[:, missing] = self.source.block(rows, columns[missing])
                return entries
        return self.source.block(rows, columns)

    def subset(self, objects: Indices) -> "Landmarked":
        return replace(self, objects=self.numbers(objects))

    def rows(self, objects: Indices, geometry: Geometry) -> FactorRows:
        places = self.places(geometry)
        return FactorRows(places.of(objects), places)

    def is_factored(self, geometry: Geometry) -> bool:
        return True

    @property
    def approximation(self) -> Basis:
        return self.basis

    @property
    def has_true_entries(self) -> bool:
        return self.source.has_true_entries

    @property
    def measured_by(self) -> Any:
        return self.source.measured_by

    @property
    def points(self) -> Floats | None:
        points = self.source.points
        return points if points is None or self.objects is None else points[self.objects]

    def numbers(self, chosen: Indices | slice) -> Indices:
        return super().numbers(chosen) if self.objects is None else self.objects[chosen]

    def whole(self) -> "Landmarked":
        return self if self.objects is None else replace(self, objects=None)

    def exact(self) -> Dissimilarities:
        return self.source if self.objects is None else self.source.subset(self.objects)

    def is_exact(self, geometry: Geometry) -> bool:
        return self.source.has_euclidean_vectors and geometry.kind == "squared"

    def for_training(self, overrides: tuple[Override, ...] = ()) -> "Landmarked":
        if not overrides:
            return self
        whole = range(len(self)) if self.objects is None else self.objects
        pairs = tuple((int(whole[a]), int(whole[b]), value) for a, b, value in overrides)
        return replace(self, source=Overlay(self.source, pairs))

    def probe_rows(self) -> Entries:
        """Return some landmarks' rows in the whole data, so that all its parts agree."""
        return spaced(self.basis.columns.T, 32)

    def first_copies(self, progress: Progress, probes: Entries | None = None) -> Indices:
        return self.source.first_copies(progress, self.probe_rows())[self.numbers(slice(None))]

    def mixing(
        self, geometry: Geometry, heartbeat: Heartbeat = lambda: None, exact: bool = False
    ) -> FactorMixing:
        places = partial(self.places, geometry, heartbeat)
        return (ExactMixing if exact else FactorMixing)(self, geometry, heartbeat, places)

    def squares(self, progress: Progress) -> Squares:
        geometry, step = Geometry("squared", self.typical_value), Step(0, "Preparing the landmarks")
        return self.places(geometry, lambda: progress(step)).squares(geometry.scale)

    def places(self, geometry: Geometry, heartbeat: Heartbeat = lambda: None) -> Places:
        """Return the objects' places in a geometry's factor, which the first call builds."""
        if self.is_exact(geometry) and (points := self.source.points) is not None:
            build = partial(euclidean_factor, points, geometry.scale, heartbeat)
            factor = self.basis.cached(("exact", geometry), build, heartbeat)
        else:
            factor = self.basis.factor(geometry, heartbeat)
        return Places(factor, self.objects, heartbeat)

    @property
    def typical_value(self) -> float:
        """The whole data's typical value, so that subsets share their geometries and factors."""
        return self.basis.typical_value

    def detached(self) -> "Landmarked":
        own = self.numbers(slice(None))
        held = np.union1d(own, self.basis.landmarks)
        source = self.source.subset(held)
        return Landmarked(source, self.basis.among(held), np.searchsorted(held, own))

    def estimate(self, rows: Indices | slice, columns: Indices | None = None) -> Floats:
        """Estimate a block without a factor, by folding its shorter side onto the landmarks."""
        down, across = self.numbers(rows), self.numbers(slice(None) if columns is None else columns)
        few, many = (down, across) if len(down) <= len(across) else (across, down)
        geometry, known = Geometry("given", self.typical_value), self.basis.columns
        basis, signs = self.basis.inverse(geometry)
        weights = (geometry.apply(known[few]) @ basis * signs) @ basis.T
        entries = np.empty((len(few), len(many)), np.float32)
        in_order = self.objects is None and columns is None and many is across
        for part in row_blocks(len(many), known.shape[1], 1 << 19):
            entries[:, part] = weights @ known[part if in_order else many[part]].T
        tidy(entries, few, many, ROUNDING * geometry.scale)
        return entries if few is down else np.ascontiguousarray(entries.T)


@dataclass(frozen=True, eq=False)
class Estimated(Dissimilarities):
    """What remains once the measure is gone: true for pairs with a landmark, else estimates."""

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
        entries = np.array(self._whole.estimate(down, across), np.float32)
        for view, one, other in ((entries, down, across), (entries.T, across, down)):
            known = np.flatnonzero(self.basis.column_of[other] >= 0)
            view[:, known] = self.basis.columns[one[:, None], self.basis.column_of[other[known]]]
        return entries

    def subset(self, objects: Indices) -> "Estimated":
        return replace(self, objects=self._own[objects])

    def rows(self, objects: Indices, geometry: Geometry) -> Floats:
        return geometry.apply(self.block(objects))

    @property
    def has_true_entries(self) -> bool:
        return False

    def first_copies(self, progress: Progress, probes: Entries | None = None) -> Indices:
        search = partial(identical_items, self.basis.columns, len(self.basis.columns), progress)
        return remembered(self.basis, search)[self._own]

    @cached_property
    def _own(self) -> Indices:
        return np.arange(len(self)) if self.objects is None else self.objects

    @cached_property
    def _whole(self) -> Landmarked:
        return Landmarked(Estimated(self.basis), self.basis)
