"""Dissimilarities that are approximated from those to a few landmarks, and the choice of these."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix.nystrom import Basis, FactorRows, Places, euclidean_factor
from explorer.core.matrix.overrides import Overlay, overlaid
from explorer.core.matrix.protocol import Dissimilarities, pair_seconds
from explorer.core.matrix.vectors import Vectors
from explorer.core.progress import Heartbeat

# The share of the landmarks that goes to groups which the random ones missed.
_FOR_THE_REMOTE = 0.15
_CANDIDATES_EACH = 5
# What the factor's rounding leaves between equal objects, in a geometry's unit.
_ROUNDING = 3e-5


@dataclass(frozen=True, eq=False)
class Landmarked:
    """`block` gives true entries, from `source`; `rows` gives the approximation, as a factor."""

    source: Dissimilarities
    """Of the whole data."""
    basis: Basis
    objects: Indices | None = None

    def __len__(self) -> int:
        return len(self.source if self.objects is None else self.objects)

    @property
    def pair_seconds(self) -> float:
        return pair_seconds(self.source)

    def block(self, rows: Indices | slice, columns: Indices | None = None) -> NDArray[np.number]:
        if self.objects is not None:
            rows = self.objects[rows]
            columns = self.objects if columns is None else self.objects[columns]
        if columns is not None and len(columns) and not isinstance(self.source, Overlay):
            known = self.basis.column_of[columns]
            if (missing := np.flatnonzero(known < 0)).size < len(columns) / 2:
                rows = replace(self, objects=None).numbers(rows)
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

    def numbers(self, chosen: Indices | slice) -> Indices:
        """Some of its objects, as the whole data numbers them."""
        if self.objects is not None:
            return self.objects[chosen]
        return np.arange(*chosen.indices(len(self))) if isinstance(chosen, slice) else chosen

    def is_exact(self, geometry: Geometry) -> bool:
        return isinstance(self.source, Vectors) and self.source.is_factored(geometry)

    def places(self, geometry: Geometry, heartbeat: Heartbeat = lambda: None) -> Places:
        """The first call for a geometry builds its factor."""
        if isinstance(self.source, Vectors) and self.is_exact(geometry):
            build = partial(euclidean_factor, self.source.values, geometry.scale, heartbeat)
            factor = self.basis.kept(("exact", geometry), build, heartbeat)
        else:
            factor = self.basis.factor(geometry, heartbeat)
        return Places(factor, self.objects, heartbeat)

    @property
    def typical_value(self) -> float:
        """That of the whole data, so that subsets share their geometries, and so their factors."""
        return self.basis.typical_value

    def detached(self) -> "Landmarked":
        """The same, with small factors of its own: for trying many geometries on a sample."""
        own = self.numbers(slice(None))
        held = np.union1d(own, self.basis.landmarks)
        source = self.source.subset(held)
        return Landmarked(source, self.basis.among(held), np.searchsorted(held, own))

    def rough_block(self, rows: Indices | slice, columns: Indices | None = None) -> Floats:
        """It builds no factor: the shorter side is folded into weights on the landmarks."""
        down, across = self.numbers(rows), self.numbers(slice(None) if columns is None else columns)
        few, many = (down, across) if len(down) <= len(across) else (across, down)
        geometry, known = Geometry("given", self.typical_value), self.basis.columns
        basis, signs = self.basis.inverse(geometry)
        weights = (geometry.apply(known[few]) @ basis * signs) @ basis.T
        entries = np.empty((len(few), len(many)), np.float32)
        in_order = self.objects is None and columns is None and many is across
        for part in row_blocks(len(many), known.shape[1], 1 << 19):
            entries[:, part] = weights @ known[part if in_order else many[part]].T
        _tidy(entries, few, many, _ROUNDING * geometry.scale)
        return entries if few is down else np.ascontiguousarray(entries.T)


def _tidy(entries: Floats, down: Indices, across: Indices, least: float) -> None:
    for part in row_blocks(*entries.shape):
        entries[part][(entries[part] < least) | (down[part, None] == across)] = 0


def landmarked(dissimilarities: Dissimilarities) -> Landmarked | None:
    """None for exact data. Pairs that were set by hand count among the true entries alone."""
    if not isinstance(dissimilarities, Overlay):
        return dissimilarities if isinstance(dissimilarities, Landmarked) else None
    if (base := landmarked(dissimilarities.base)) is None:
        return None
    whole = range(len(base)) if base.objects is None else base.objects
    pairs = ((int(whole[a]), int(whole[b]), value) for a, b, value in dissimilarities.overrides)
    return replace(base, source=overlaid(base.source, tuple(pairs)))


def true_entries(dissimilarities: Dissimilarities) -> Dissimilarities:
    """The same objects with true `rows`, each of which may have to be measured."""
    if (data := landmarked(dissimilarities)) is None:
        return dissimilarities
    return data.source if data.objects is None else data.source.subset(data.objects)


def mixed_entries(
    dissimilarities: Dissimilarities,
    geometry: Geometry,
    rows: Indices,
    columns: Indices | None = None,
) -> Floats:
    """Entries in a geometry, as its mixtures see them: from the factor, if there is one."""
    if (data := landmarked(dissimilarities)) is None:
        return geometry.apply(dissimilarities.block(rows, columns))
    places = data.places(geometry)
    across = places if columns is None else places.of(columns)
    entries = across.products(places.of(rows).gathered())
    numbers = data.numbers(slice(None) if columns is None else columns)
    _tidy(entries, data.numbers(rows), numbers, _ROUNDING)
    return entries


def affordable(dissimilarities: Dissimilarities, seconds: float) -> int:
    """How many true entries take about this long."""
    return int(seconds / pair_seconds(dissimilarities))


def measured_strips(dissimilarities: Dissimilarities, n_rows: int, width: int) -> Iterator[slice]:
    """Strips of true entries that are over soon enough for Cancel."""
    return row_blocks(n_rows, width, min(affordable(dissimilarities, 0.1), 1 << 21))


def with_landmarks(
    source: Dissimilarities,
    count: int,
    seed: int = 0,
    columns_of: Callable[[Indices, Floats], None] | None = None,
    heartbeat: Heartbeat = lambda: None,
) -> Landmarked:
    """Most landmarks are random, and the rest cover the objects that are farthest from those.

    `columns_of(objects, out)` sets `out` to `source.block(slice(None), objects)`, and may report.
    """
    n, count = len(source), min(count, len(source))
    measure = columns_of or partial(_columns, source, heartbeat)
    spare = int(_FOR_THE_REMOTE * count) if count < n else 0
    drawn = np.sort(np.random.default_rng(seed).choice(n, count - spare, replace=False))
    columns = np.empty((n, count), np.float32 if columns_of else _entry_type(source, drawn))
    measure(drawn, first := columns[:, : len(drawn)])
    if not spare:
        return Landmarked(source, Basis(drawn, columns))
    gaps = np.concatenate([first[part].min(axis=1) for part in row_blocks(*first.shape)])
    added = _covering(source, gaps.astype(np.float64), drawn, spare, heartbeat)
    measure(added, columns[:, len(drawn) :])
    order = np.argsort(both := np.concatenate([drawn, added]))
    for part in row_blocks(n, count):
        columns[part] = columns[part].take(order, axis=1)
    return Landmarked(source, Basis(both[order], columns))


def _entry_type(source: Dissimilarities, landmarks: Indices) -> type[np.floating]:
    """Double precision only for a unit that needs its range."""
    largest = float(source.block(slice(None, None, 1 + len(source) // 16), landmarks[:4]).max())
    return np.float64 if largest and not 1e-15 < largest < 1e15 else np.float32


def _columns(source: Dissimilarities, heartbeat: Heartbeat, chosen: Indices, out: Floats) -> None:
    for part in measured_strips(source, *out.shape):
        heartbeat()
        out[part] = source.block(part, chosen)


def _covering(
    source: Dissimilarities, gaps: Floats, taken: Indices, count: int, heartbeat: Heartbeat
) -> Indices:
    """Of the objects with the widest `gaps` to a landmark, those that close most of them.

    A remote group therefore comes before a lone outlier.
    """
    gaps[taken] = -1
    size = min(_CANDIDATES_EACH * count, len(gaps) - len(taken))
    remote = np.sort(np.argsort(-gaps, kind="stable")[:size])
    among, left = np.empty((size, size)), gaps[remote]
    _columns(source.subset(remote), heartbeat, np.arange(size), among)
    gains, chosen = np.maximum(left - among, 0).sum(axis=1), []
    for _ in range(count):
        chosen.append(best := gains.argmax())
        closer = np.flatnonzero(among[best] < left)
        before, after = (np.maximum(gap[closer], among[:, closer]) for gap in (left, among[best]))
        gains -= (before - after).sum(axis=1)
        left[closer], gains[best] = among[best, closer], -np.inf
    return np.sort(remote[chosen])
