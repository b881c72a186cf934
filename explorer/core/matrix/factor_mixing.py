"""Mixtures of objects on landmark data: by the factor, or by true entries if they are small."""

import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.blocks import Entries
from explorer.core.matrix.mixing import (
    Cut,
    Mixing,
    Mixture,
    Pieces,
    Pool,
    Pools,
    joint_support,
    sharing_support,
)
from explorer.core.matrix.neighbours import least_in_rows, least_of
from explorer.core.matrix.nystrom import Places
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Heartbeat

# What the factor's rounding leaves between equal objects, in a geometry's unit.
ROUNDING = 3e-5
# Relative to a mixture's place: what float32 leaves of an exact fit.
_EXACT_FIT = 1e-5
# The search for a mixture's nearest objects.
_SECONDS, _MOST_PAIRS = 0.015, 150_000
_SHORTLIST, _SHORTEST_LIST, _LONGEST_LIST = 64, 16, 2000
_FEWEST_JUDGES, _MOST_JUDGES, _SPREAD_SAMPLE = 16, 2000, 150
_KEPT_LISTS = 3
_RANKED: WeakKeyDictionary[Mixture, dict[object, Floats]] = WeakKeyDictionary()
# A step of a drag reads this much of a factor at most, and follows its leading components only.
_CELLS_A_STEP, _FEWEST_COMPONENTS = 7_000_000, 32
# Up to this, a step of a mixture with few objects measures its true row.
_SECONDS_A_STEP, _MOST_MEASURED = 0.008, 10_000
# The latest measured rows are cached, since an edit leaves most deciding cases in place.
# A row that is quicker to measure is not worth its memory.
_CACHED_CELLS, _SECONDS_A_ROW = 12_000_000, 0.001
_ROW_CACHE: WeakKeyDictionary[Dissimilarities, dict[int, Entries]] = WeakKeyDictionary()
_TURN = threading.Lock()


class FactorMixing(Mixing):
    """A mixture is a place in the factor's space: the weighted mean of its objects' places."""

    data: Dissimilarities

    def __init__(
        self,
        data: Dissimilarities,
        geometry: Geometry,
        heartbeat: Heartbeat,
        places: Callable[[], Places],
    ) -> None:
        super().__init__(data, geometry, heartbeat)
        self._build = places

    @cached_property
    def places(self) -> Places:
        return self._build()

    def prepare(self) -> object:
        return self.places.factor

    def block(self, rows: Indices, columns: Indices | None = None) -> Floats:
        across = self.places if columns is None else self.places.of(columns)
        entries = across.products(self.places.of(rows).gathered())
        numbers = self.data.numbers(slice(None) if columns is None else columns)
        tidy(entries, self.data.numbers(rows), numbers, ROUNDING)
        return entries

    def spreads(self, mixtures: Sequence[Mixture]) -> Floats:
        return self.places.spreads(_places_of(mixtures, self.places))

    def to_objects(self, mixtures: Sequence[Mixture]) -> Floats:
        return _values(_places_of(mixtures, self.places), self.places)

    def to_held_out(self, mixtures: Sequence[Mixture], objects: Indices, own: Indices) -> Floats:
        return _values(_places_of(mixtures, self.places.of(own)), self.places.of(objects))

    def for_new(self, mixtures: Sequence[Mixture]) -> list[tuple[Indices, Floats, float]]:
        """Fold each mixture into signed weights on the landmarks, if these span it."""
        mixed, landmarks = _places_of(mixtures, self.places), self.data.landmarks
        spreads = self.places.spreads(mixed).tolist()
        if (folded := _folded(mixed, self.places, landmarks)) is None:
            return self._renumbered(mixtures, spreads)
        order = np.argsort(landmarks)
        return list(zip([landmarks[order]] * len(mixed), folded[:, order], spreads, strict=True))

    def nearest(
        self, mixture: Mixture, row: Floats, among: Indices, count: int
    ) -> tuple[Indices, Floats]:
        """Make a shortlist by the factor, and rank it by true entries."""
        data = self.data
        if not len(among) or data.is_exact(self.geometry):
            return least_of(row, among, count)
        pairs = min(data.affordable(_SECONDS), _MOST_PAIRS)
        length = _SHORTLIST if pairs > _SHORTLIST**2 else _SHORTEST_LIST
        length = max(length, min(pairs // len(mixture.support), _LONGEST_LIST))
        # In steps, so that asking for one more seldom measures anew.
        length *= -(-2 * max(count, 1) // length)
        listed = np.sort(least_of(row, among, length)[0])
        key = data.whole().exact(), data.approximation, self.geometry, listed.tobytes()
        ranked = _RANKED.setdefault(mixture, {})
        if (values := ranked.get(key)) is None:
            judges = min(max(pairs // len(listed), _FEWEST_JUDGES), _MOST_JUDGES)
            values = row[listed] + self._errors_at(mixture, listed, judges)
            if len(ranked) > _KEPT_LISTS:
                ranked.clear()
            ranked[key] = values
        best, gaps = least_in_rows(values[None], count)
        return listed[best[0]], gaps[0]

    def pools(self, pools: Sequence[Pool]) -> Pools:
        return _FactorPools(self.places, pools)

    def pieces(self, cut: Cut, start: Mixture, row: Floats | None) -> Pieces:
        return _FactorPieces(self.places, cut, start, row)

    def _renumbered(
        self, mixtures: Sequence[Mixture], spreads: list[float]
    ) -> list[tuple[Indices, Floats, float]]:
        pairs = zip(mixtures, spreads, strict=True)
        return [(self.data.numbers(each.support), each.weights, spread) for each, spread in pairs]

    def _errors_at(self, mixture: Mixture, objects: Indices, judges: int) -> Floats:
        """Measure the factor's error in a mixture's dissimilarities to some objects.

        It is measured against the whole support if that has at most `judges` objects, and
        otherwise against that many, drawn by weight.
        """
        data, places, support, weights = self.data, self.places, mixture.support, mixture.weights

        def errors(rows: Indices, columns: Indices) -> Floats:
            rough = places.of(columns).products(places.of(rows).gathered())
            return self.geometry.apply(data.block(rows, columns)) - rough

        # An object's entry to itself is the factor's worst, and is known without measuring.
        own = np.zeros(len(data))
        own[support] = weights
        to_itself = -2 * places.spreads(places.of(objects).gathered()) * own[objects]
        drawn, shares = _drawn(support, weights, judges, 0.5)
        sums = np.where(objects[:, None] == drawn, 0, errors(objects, drawn)) @ shares + to_itself
        side = min(judges, _SPREAD_SAMPLE)
        (rows, down), (columns, across) = (
            _drawn(support, weights, side, at) for at in (0.25, 0.75)
        )
        return sums - down @ errors(rows, columns) @ across / 2


class ExactMixing(FactorMixing):
    """Mixtures of a few objects go by those objects' true rows, which have to be measured."""

    def spreads(self, mixtures: Sequence[Mixture]) -> Floats:
        return self._true_spreads(mixtures, self.data)

    def to_objects(self, mixtures: Sequence[Mixture]) -> Floats:
        return self._true_values(mixtures, self.data, self.data)

    def to_held_out(self, mixtures: Sequence[Mixture], objects: Indices, own: Indices) -> Floats:
        return self._true_values(mixtures, self.data.subset(own), self.data.subset(objects))

    def for_new(self, mixtures: Sequence[Mixture]) -> list[tuple[Indices, Floats, float]]:
        return self._renumbered(mixtures, self.spreads(mixtures).tolist())

    def nearest(
        self, mixture: Mixture, row: Floats, among: Indices, count: int
    ) -> tuple[Indices, Floats]:
        return least_of(row, among, count)

    def pieces(self, cut: Cut, start: Mixture, row: Floats | None) -> Pieces:
        return _ExactPieces(self, cut)

    def seconds_for(self, mixtures: Sequence[Mixture]) -> float:
        data = self.data
        objects = data.numbers(joint_support(mixtures)[0])
        with _TURN:
            cached = _ROW_CACHE.get(data.exact(), {}) if _is_cached(objects, data) else {}
            missing = sum(index not in cached for index in objects.tolist())
        return missing * len(data) * data.pair_seconds

    def _true_spreads(self, mixtures: Sequence[Mixture], own: Dissimilarities) -> Floats:
        blocks = (self.geometry.apply(own.block(each.support, each.support)) for each in mixtures)
        pairs = zip(mixtures, blocks, strict=True)
        return np.array([each.weights @ among @ each.weights / 2 for each, among in pairs])

    def _true_values(
        self, mixtures: Sequence[Mixture], own: Dissimilarities, judged: Dissimilarities
    ) -> Floats:
        support, weights = joint_support(mixtures)
        objects = own.numbers(support)
        strips = _cached_strips if _is_cached(objects, judged) else _measured_strips
        sums = np.empty((len(mixtures), len(judged)), np.float32)
        for part, entries in strips(objects, judged, self.heartbeat):
            sums[:, part] = weights @ self.geometry.apply(entries)
        sums -= self._true_spreads(mixtures, own).astype(np.float32)[:, None]
        return sums


class _FactorPools:
    """All pools share each pass over the factor."""

    def __init__(self, places: Places, pools: Sequence[Pool]) -> None:
        self._places = places
        self._held = [(places.of(members), mixtures, cells) for members, mixtures, cells in pools]

    def sums(self, weights: Floats) -> tuple[Floats, Floats]:
        parts = [own.mixed(weights[cells].reshape(-1, len(own))) for own, _, cells in self._held]
        mixed = np.vstack(parts)
        return self._places.products(mixed), self._places.spreads(mixed).astype(np.float32)

    def member_sums(self, slopes: Floats) -> Floats:
        pulled = self._places.mixed(slopes)
        return np.concatenate([own.products(pulled[at]).ravel() for own, at, _ in self._held])


class _FactorPieces:
    """Where the factor is large, a step's row is the row at the start plus an estimated change."""

    def __init__(self, places: Places, cut: Cut, start: Mixture | None, row: Floats | None) -> None:
        self._places, self._singles = places, places.of(cut.singles)
        self._pieces = places.pooled(cut.pieces, cut.objects, cut.within, cut.pieces.max() + 1)
        self._required = cut.required_weights @ places.of(cut.required).gathered()
        self._leading = rank = len(places.factor.signs)
        if places.factor.basis is not None:
            self._leading = min(max(_CELLS_A_STEP // len(places), _FEWEST_COMPONENTS), rank)
        self._start, self._start_sums = np.zeros((1, rank), np.float32), np.zeros(1, np.float32)
        if self._leading < rank and start is not None:
            self._start = _places_of([start], places)
            if row is None:
                self._start_sums = places.products(self._start)[0]
            else:
                self._start_sums = row + np.float32(places.spreads(self._start)[0])

    def to_singles(self, shares: Floats) -> Floats:
        return self._singles.products((shares @ self._pieces)[None])[0]

    def finished(self, shares: Floats, moved: Mixture) -> tuple[float, Floats]:
        place = self._place(shares)
        spread = float(self._places.spreads(place)[0])
        place[:, self._leading :] = self._start[:, self._leading :]
        return spread, self._row(place, self._places.spreads(place)[0])

    def _place(self, shares: Floats) -> Floats:
        return (shares @ self._pieces + self._required)[None]

    def _row(self, place: Floats, spread: float) -> Floats:
        shift = (place - self._start)[:, : self._leading]
        return self._places.products(shift)[0] + (self._start_sums - np.float32(spread))


class _ExactPieces(_FactorPieces):
    """A step measures its true row if that is quick."""

    def __init__(self, mixing: ExactMixing, cut: Cut) -> None:
        super().__init__(mixing.places, cut, None, None)
        self._mixing = mixing

    def finished(self, shares: Floats, moved: Mixture) -> tuple[float, Floats]:
        mixing, data, place = self._mixing, self._mixing.data, self._place(shares)
        few = len(moved.support) <= limits.EXACT_PROTOTYPE.most
        spread = float((mixing.spreads([moved]) if few else self._places.spreads(place))[0])
        pairs = len(moved.support) * len(data)
        if len(data) <= _MOST_MEASURED and pairs <= data.affordable(_SECONDS_A_STEP):
            return spread, mixing.to_objects([moved])[0]
        return spread, self._row(place, spread)


def tidy(entries: Floats, down: Indices, across: Indices, least: float) -> None:
    """Set estimates below `least`, and those of an object to itself, to zero."""
    for part in row_blocks(*entries.shape):
        entries[part][(entries[part] < least) | (down[part, None] == across)] = 0


def _places_of(mixtures: Sequence[Mixture], places: Places) -> Floats:
    mixed = np.empty((len(mixtures), len(places.factor.signs)), np.float32)
    for indices, support, weights in sharing_support(mixtures):
        mixed[indices] = places.of(support).mixed(weights)
    return mixed


def _values(mixed: Floats, judged: Places) -> Floats:
    sums = judged.products(mixed)
    sums -= judged.spreads(mixed).astype(np.float32)[:, None]
    return sums


def _folded(mixed: Floats, places: Places, landmarks: Indices) -> Floats | None:
    """Signed weights on the landmarks; None for vectors that these do not span."""
    factor = places.factor
    if factor.basis is not None:
        return (mixed * factor.signs).astype(np.float64) @ factor.basis.T
    spanning = factor.places[landmarks].astype(np.float64)
    weights = np.linalg.lstsq(spanning.T, mixed.T, rcond=_EXACT_FIT)[0].T
    exact = np.abs(weights @ spanning - mixed).max() <= _EXACT_FIT * np.abs(mixed).max()
    return weights if exact else None


def _drawn(support: Indices, weights: Floats, size: int, offset: float) -> tuple[Indices, Floats]:
    """Systematic sampling, which gives heavy objects nearly their exact weight."""
    if len(support) <= size:
        return support, weights
    reach = np.cumsum(weights, dtype=np.float64)
    places = np.searchsorted(reach, (np.arange(size) + offset) / size * reach[-1])
    places, times = np.unique(places, return_counts=True)
    return support[places], times / size


def _is_cached(objects: Indices, judged: Dissimilarities) -> bool:
    n = len(judged)
    worth_caching = judged.whole() is judged and n > judged.affordable(_SECONDS_A_ROW)
    return worth_caching and len(objects) * n <= _CACHED_CELLS


def _measured_strips(
    objects: Indices, judged: Dissimilarities, heartbeat: Heartbeat
) -> Iterator[tuple[slice, Entries]]:
    """Yield the entries of some `objects` of the whole data to strips of `judged`."""
    source = judged.whole().exact()
    for part in judged.strips(len(judged), len(objects)):
        heartbeat()
        yield part, source.block(objects, judged.numbers(part))


def _cached_strips(
    objects: Indices, data: Dissimilarities, heartbeat: Heartbeat
) -> Iterator[tuple[slice, Entries]]:
    wanted = objects.tolist()
    with _TURN:
        cache = _ROW_CACHE.setdefault(data.exact(), {})
        rows = {index: cache[index] for index in wanted if index in cache}
    if missing := [index for index in wanted if index not in rows]:
        strips = [strip for _, strip in _measured_strips(np.array(missing), data, heartbeat)]
        rows.update(zip(missing, map(np.concatenate, zip(*strips, strict=True)), strict=True))
    with _TURN:
        for index, row in rows.items():
            cache.pop(index, None)
            cache[index] = row
        for index in list(cache)[: -(_CACHED_CELLS // len(data))]:
            del cache[index]
    for part in row_blocks(len(data), len(rows), 1 << 20):
        heartbeat()
        yield part, np.array([rows[index][part] for index in wanted])
