"""Dissimilarities with a few pairs overridden, and no copy of the rest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix.blocks import Entries, Rows, Squares
from explorer.core.matrix.mapped import MappedFile
from explorer.core.matrix.mixing import Mixing
from explorer.core.matrix.nystrom import Basis
from explorer.core.matrix.protocol import Dissimilarities, Override
from explorer.core.progress import Heartbeat, Progress

_PAIRS_AT_ONCE = 128


@dataclass(frozen=True, eq=False)
class Corrected:
    """`base` with `changes` added at the cells (`down`, `across`)."""

    base: Rows
    down: Indices
    across: Indices
    changes: Floats

    # Makes `array @ self` defer to `__rmatmul__`.
    __array_ufunc__ = None

    def __matmul__(self, weights: Floats, /) -> Floats:
        products = self.base @ weights
        np.add.at(products, self.down, (weights[self.across].T * self.changes).T)
        return products

    def __rmatmul__(self, weights: Floats, /) -> Floats:
        products = weights @ self.base
        np.add.at(products, (..., self.across), weights[..., self.down] * self.changes)  # type: ignore[arg-type]
        return products

    def take(self, columns: Indices, /, axis: int) -> "Corrected":
        found, across = matches(self.across, columns)
        return Corrected(
            self.base.take(columns, axis=1), self.down[found], across, self.changes[found]
        )


@dataclass(frozen=True, eq=False)
class Replaced:
    """The rows at the places `unchanged` are those of `base`; those at `replaced` are `held`."""

    base: Rows
    unchanged: Indices
    held: Floats
    replaced: Indices

    __array_ufunc__ = None

    def __matmul__(self, weights: Floats, /) -> Floats:
        products = np.empty(
            (len(self.unchanged) + len(self.replaced), *weights.shape[1:]), np.float32
        )
        products[self.unchanged], products[self.replaced] = self.base @ weights, self.held @ weights
        return products

    def __rmatmul__(self, weights: Floats, /) -> Floats:
        return weights[..., self.unchanged] @ self.base + weights[..., self.replaced] @ self.held

    def take(self, columns: Indices, /, axis: int) -> "Replaced":
        held = self.held.take(columns, axis=1)
        return Replaced(self.base.take(columns, axis=1), self.unchanged, held, self.replaced)


def matches(few: Indices, many: Indices) -> tuple[Indices, Indices]:
    """All pairs of places at which the two hold the same value."""
    candidates = np.flatnonzero(np.isin(many, few))
    in_few, in_candidates = np.nonzero(few[:, None] == many[candidates])
    return in_few, candidates[in_candidates]


@dataclass(frozen=True)
class Overlay(Dissimilarities):
    """`base`, but for the `overrides`."""

    base: Dissimilarities
    overrides: tuple[Override, ...]

    def __len__(self) -> int:
        return len(self.base)

    @property
    def pair_seconds(self) -> float:
        return self.base.pair_seconds

    @property
    def is_stored(self) -> bool:
        return self.base.is_stored

    @property
    def is_streamed(self) -> bool:
        return self.base.is_streamed

    @property
    def is_measured(self) -> bool:
        return self.base.is_measured

    @property
    def has_true_entries(self) -> bool:
        return self.base.has_true_entries

    @property
    def file(self) -> MappedFile | None:
        return self.base.file

    @property
    def approximation(self) -> Basis | None:
        return self.base.approximation

    @property
    def typical_value(self) -> float:
        return self.base.typical_value if self.is_approximate else super().typical_value

    def is_factored(self, geometry: Geometry) -> bool:
        return self.base.is_factored(geometry)

    def is_exact(self, geometry: Geometry) -> bool:
        return not self.is_approximate

    def without_overrides(self) -> Dissimilarities:
        return self.base.without_overrides()

    def squares(self, progress: Progress) -> Squares:
        return self.base.squares(progress)

    def first_copies(self, progress: Progress, probes: Entries | None = None) -> Indices:
        return self.base.first_copies(progress, probes)

    def probe_rows(self) -> Entries:
        return self.base.probe_rows() if self.is_approximate else super().probe_rows()

    def numbers(self, chosen: Indices | slice) -> Indices:
        return self.base.numbers(chosen)

    def for_training(self, overrides: tuple[Override, ...] = ()) -> Dissimilarities:
        return self.base.for_training(self.overrides + overrides) if self.is_approximate else self

    def exact(self) -> Dissimilarities:
        return self.for_training().exact() if self.is_approximate else self

    def whole(self) -> Dissimilarities:
        return self.for_training().whole() if self.is_approximate else self

    def detached(self) -> Dissimilarities:
        return self.for_training().detached() if self.is_approximate else self

    def mixing(
        self, geometry: Geometry, heartbeat: Heartbeat = lambda: None, exact: bool = False
    ) -> Mixing:
        if self.is_approximate:
            return self.for_training().mixing(geometry, heartbeat, exact)
        return super().mixing(geometry, heartbeat, exact)

    def block(self, rows: Indices | slice, columns: Indices | None = None) -> NDArray[np.number]:
        return self._overridden(self.base.block(rows, columns), rows, columns)

    def estimate(self, rows: Indices | slice, columns: Indices | None = None) -> NDArray[np.number]:
        return self._overridden(self.base.estimate(rows, columns), rows, columns)

    def subset(self, objects: Indices) -> Dissimilarities:
        places = np.flatnonzero(self._touched[objects])
        place = dict(zip(objects[places].tolist(), places.tolist(), strict=True))
        among = ((place[a], place[b], v) for a, b, v in self.overrides if a in place and b in place)
        part, pairs = self.base.subset(objects), tuple(among)
        return Overlay(part, pairs) if pairs else part

    def rows(self, objects: Indices, geometry: Geometry) -> Rows:
        touched = self._touched[objects]
        if not touched.any():
            return self.base.rows(objects, geometry)
        if self.is_streamed:
            # Whole rows, since a correction could not cancel a wrong value that is huge.
            unchanged, replaced = np.flatnonzero(~touched), np.flatnonzero(touched)
            held = self.dense_rows(objects[replaced], geometry)
            return Replaced(self.base.rows(objects[unchanged], geometry), unchanged, held, replaced)
        if not self.is_factored(geometry):
            return self.dense_rows(objects, geometry)
        down, across, values = self._cells(objects)
        changes = geometry.apply(values) - self._as_mixed(objects[down], across, geometry)
        return Corrected(self.base.rows(objects, geometry), down, across, changes)

    def _as_mixed(self, ones: Indices, others: Indices, geometry: Geometry) -> Floats:
        """Pairs as the base's rows have them, which for a factor is not their true value."""
        entries = np.empty(len(ones), np.float32)
        for part in row_blocks(len(ones), 1, _PAIRS_AT_ONCE):
            square = self.base.rows(ones[part], geometry).take(others[part], axis=1)
            entries[part] = (square @ np.eye(part.stop - part.start, dtype=np.float32)).diagonal()
        return entries

    def _overridden(
        self, entries: NDArray[np.number], rows: Indices | slice, columns: Indices | None
    ) -> NDArray[np.number]:
        down, across, values = self._cells(self._everyone[rows])
        if columns is not None and len(down):
            found, across = matches(across, columns)
            down, values = down[found], values[found]
        entries = entries.astype(np.result_type(entries.dtype, np.float32), copy=len(down) > 0)
        if len(down):
            entries[down, across] = values
        return entries

    def _cells(self, objects: Indices) -> tuple[Indices, Indices, Floats]:
        """The overridden cells in the objects' rows: place, column and value."""
        cells = [
            (place, other, value)
            for place in np.flatnonzero(self._touched[objects])
            for other, value in self._partners[objects[place]].items()
        ]
        down, across, values = np.array(cells, float).reshape(-1, 3).T
        return down.astype(np.intp), across.astype(np.intp), values

    @cached_property
    def _partners(self) -> dict[int, dict[int, float]]:
        partners: dict[int, dict[int, float]] = {}
        for one, other, value in self.overrides:
            partners.setdefault(one, {})[other] = partners.setdefault(other, {})[one] = value
        return partners

    @cached_property
    def _everyone(self) -> Indices:
        return np.arange(len(self))

    @cached_property
    def _touched(self) -> NDArray[np.bool_]:
        return np.isin(self._everyone, list(self._partners))
