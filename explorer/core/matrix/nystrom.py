"""The Nyström factor of all dissimilarities, from every object's entries to a few landmarks."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix.blocks import Blocks, Squares, mean_positive
from explorer.core.progress import Heartbeat

# The damping, between these shares of the median eigenvalue, follows the largest of the wrong sign.
_LEAST_DAMPING, _MOST_DAMPING, _DAMPING_BY_WRONG_SIGN = 0.15, 0.8, 1.5
# Beside the largest eigenvalue: all that the rounding of float32 leaves of a zero.
_ROUNDING = 2e-7
# A larger factor keeps only its strongest components, but never fewer than this many.
_MOST_CELLS, _AMPLE_RANK = 50_000_000, 500
_RECENT_FACTORS = 2
_CELLS_PER_STRIP = 1 << 20
# Gathered places stay in cache until they are used.
_GATHERED_CELLS = 1 << 17
_FACTOR_ROWS_CELLS_PER_STRIP = 1 << 21
# From this share of the objects on, a pass over all places beats gathering some.
_MOST_GATHERED = 0.5
_SPARSE_SHARE = 0.08
# The share of the landmarks that goes to groups which the random ones missed.
_FOR_THE_REMOTE = 0.15
_CANDIDATES_EACH = 5


@dataclass(frozen=True, eq=False)
class Factor:
    """`G ~ (places * signs) @ places.T` in one geometry. Negative eigenvalues are kept."""

    places: Floats
    """(objects, rank)."""
    signs: Floats
    basis: Floats | None
    """(landmarks, rank): `places` is `geometry.apply(columns) @ basis`, strongest component first.
    None for the exact factor of Euclidean vectors."""


@dataclass(frozen=True, eq=False)
class Basis:
    """The landmarks, as objects of the whole data, and every object's true entries to them."""

    landmarks: Indices
    columns: NDArray[np.number]
    _whole: "Basis | None" = field(default=None, repr=False)
    _inverses: dict[Geometry, tuple[Floats, Floats]] = field(
        default_factory=dict, init=False, repr=False
    )
    _in_use: WeakValueDictionary[Any, Factor] = field(
        default_factory=WeakValueDictionary, init=False, repr=False
    )
    _recent: deque[Factor] = field(
        default_factory=lambda: deque(maxlen=_RECENT_FACTORS), init=False, repr=False
    )
    _building: Any = field(default_factory=threading.Lock, init=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Basis, (self.landmarks, self.columns)

    @cached_property
    def typical_value(self) -> float:
        """The mean positive entry of some evenly spaced objects; 1 if they have none."""
        if self._whole:
            return self._whole.typical_value
        return mean_positive(self.columns[:: max(1, len(self.columns) // 512)])

    @cached_property
    def column_of(self) -> Indices:
        """Each object's place among the landmarks, or -1."""
        places = np.full(len(self.columns), -1, np.int32)
        places[self.landmarks] = np.arange(len(self.landmarks))
        return places

    def among(self, objects: Indices) -> "Basis":
        """The same approximation for a few ascending `objects`, which include the landmarks."""
        places = np.searchsorted(objects, self.landmarks)
        return Basis(places, self.columns[objects], self._whole or self)

    def inverse(self, geometry: Geometry) -> tuple[Floats, Floats]:
        """Invert the landmarks' own block, as `(basis * signs) @ basis.T`; return these two."""
        if self._whole:
            return self._whole.inverse(geometry)
        if (found := self._inverses.get(geometry)) is None:
            most = max(_MOST_CELLS // len(self.columns), _AMPLE_RANK)
            found = _damped_inverse(geometry.apply(self.columns[self.landmarks]), most)
            if len(self._inverses) >= 8:
                self._inverses.clear()
            self._inverses[geometry] = found
        return found

    def factor(self, geometry: Geometry, heartbeat: Heartbeat = lambda: None) -> Factor:
        def build() -> Factor:
            basis, signs = self.inverse(geometry)
            places = np.empty((len(self.columns), len(signs)), np.float32)
            for part in row_blocks(len(places), len(basis), _CELLS_PER_STRIP):
                heartbeat()
                np.matmul(geometry.apply(self.columns[part]), basis, out=places[part])
            return Factor(places, signs, basis)

        return self.cached(geometry, build, heartbeat)

    def cached(self, key: Any, build: Callable[[], Factor], heartbeat: Heartbeat) -> Factor:
        """Build a factor once. It stays while something holds it, or is among the latest built."""
        if (factor := self._in_use.get(key)) is not None:
            return factor
        while not self._building.acquire(timeout=0.05):
            heartbeat()
        try:
            if (factor := self._in_use.get(key)) is None:
                if len(self._recent) == _RECENT_FACTORS:
                    self._recent.popleft()
                factor = self._in_use[key] = build()
                self._recent.append(factor)
            return factor
        finally:
            self._building.release()


def _damped_inverse(block: Floats, most: int) -> tuple[Floats, Floats]:
    """Each eigenvalue `v` is inverted as `v / (v**2 + damping**2)`.

    Euclidean data has a single positive eigenvalue. Other data has more, and so has some near
    zero, whose plain inverses would magnify all that the landmarks do not explain.
    """
    values, vectors = np.linalg.eigh(block.astype(np.float64))
    wrong_sign = values[-2] if len(values) > 1 else 0.0
    order = np.argsort(-np.abs(values), kind="stable")
    # A landmark that repeats another adds an eigenvalue of zero. If most do, no object is new.
    distinct = np.count_nonzero(~np.tril(block == 0, -1).any(axis=1))
    median = abs(values[order[distinct // 2]]) if 2 * distinct > len(block) else 0.0
    damping = np.clip(
        _DAMPING_BY_WRONG_SIGN * wrong_sign, _LEAST_DAMPING * median, _MOST_DAMPING * median
    )
    least = max(_ROUNDING * abs(values[order[0]]), damping / 4)
    kept = order[: np.clip(np.count_nonzero(np.abs(values) > least), 1, most)]
    sizes = np.abs(values[kept])
    roots = np.sqrt(sizes / np.maximum(sizes**2 + damping**2, 1e-300))
    signs = np.where(values[kept] < 0, -1, 1)
    return (vectors[:, kept] * roots).astype(np.float32, order="C"), signs.astype(np.float32)


def euclidean_factor(values: Floats, scale: float, heartbeat: Heartbeat) -> Factor:
    """Factor squared Euclidean distances exactly.

    With q = |u|**2: `|u - v|**2 = ((q + 1)(q' + 1) - (q - 1)(q' - 1)) / 2 - 2 u.v`.
    """
    centre = values.mean(axis=0, dtype=np.float64)
    places = np.empty((len(values), values.shape[1] + 2), np.float32)
    for part in row_blocks(*values.shape):
        heartbeat()
        u = (values[part] - centre) / scale
        q = np.vecdot(u, u)
        places[part] = np.column_stack([(q + 1) / 2, (q - 1) / 2, u]) * np.sqrt(2)
    return Factor(places, np.r_[1, -np.ones(values.shape[1] + 1)].astype(np.float32), None)


@dataclass(frozen=True, eq=False)
class Places:
    """The rows of `factor.places` that belong to `objects`; all of them if that is None.

    A mixture has a place too, the weighted mean of its objects' places.
    """

    factor: Factor
    objects: Indices | None = None
    heartbeat: Heartbeat = lambda: None

    def __len__(self) -> int:
        return len(self.factor.places if self.objects is None else self.objects)

    def of(self, objects: Indices) -> "Places":
        return replace(self, objects=objects if self.objects is None else self.objects[objects])

    def gathered(self) -> Floats:
        return self.factor.places if self.objects is None else self.factor.places[self.objects]

    def mixed(self, weights: Floats) -> Floats:
        """`weights @ places`, (p, objects) to (p, rank)."""
        weights = weights.astype(np.float32, copy=False)
        if len(weights) > 8 and np.count_nonzero(used := weights != 0) < _SPARSE_SHARE * used.size:
            cells = np.flatnonzero(used)
            return self.pooled(*np.divmod(cells, len(self)), weights.flat[cells], len(weights))
        sums = np.zeros((len(weights), len(self.factor.signs)))
        if self._in_one_pass and self.objects is not None:
            own, weights = weights, np.zeros((len(weights), len(self.factor.places)), np.float32)
            weights[:, self.objects] = own
        for part, places in self._strips():
            sums += weights[:, part] @ places
        return sums.astype(np.float32)

    def pooled(self, mixtures: Indices, objects: Indices, weights: Floats, count: int) -> Floats:
        """The places of `count` mixtures, from their weights that are not zero."""
        from scipy.sparse import coo_array

        self.heartbeat()
        places = self.factor.places
        cells = mixtures, objects if self.objects is None else self.objects[objects]
        # By columns, so that the long factor is read once and in order.
        return coo_array((weights.astype(np.float32), cells), (count, len(places))).tocsc() @ places

    def products(self, mixed: Floats) -> Floats:
        """`G @ a` for mixtures at the places `mixed`, (p, objects).

        Narrower places stand for the leading components alone.
        """
        rank = mixed.shape[1]
        signed = (mixed * self.factor.signs[:rank]).astype(np.float32, copy=False)
        width = len(self.factor.places) if self._in_one_pass else len(self)
        sums = np.empty((len(mixed), width), np.float32)
        for part, places in self._strips():
            sums[:, part] = (places[:, :rank] @ signed.T).T
        picked = self._in_one_pass and self.objects is not None
        return sums.take(self.objects, axis=1) if picked else sums  # type: ignore[arg-type]

    def spreads(self, mixed: Floats) -> Floats:
        """`a @ G @ a / 2`."""
        return np.vecdot(mixed * self.factor.signs, mixed.astype(np.float64)) / 2

    def squares(self, scale: float) -> Squares:
        """Return these places of the squared geometry as its two factors."""
        return Squares(
            lambda objects: self.of(objects).gathered() * self.factor.signs,
            lambda objects: self.of(objects).gathered(),
            scale,
        )

    @cached_property
    def _in_one_pass(self) -> bool:
        if self.objects is None:
            return True
        n = len(self.factor.places)
        return len(self) > _MOST_GATHERED * n and np.bincount(self.objects).max() == 1

    def _strips(self) -> Iterator[tuple[slice, Floats]]:
        places, objects = self.factor.places, None if self._in_one_pass else self.objects
        if objects is None:
            for part in row_blocks(len(places), places.shape[1], _FACTOR_ROWS_CELLS_PER_STRIP):
                self.heartbeat()
                yield part, places[part]
        else:
            for part in row_blocks(len(objects), places.shape[1], _GATHERED_CELLS):
                self.heartbeat()
                yield part, places.take(objects[part], axis=0)


@dataclass(frozen=True, eq=False)
class FactorRows:
    """The entries between the objects `down` and those `across`, as `Rows`."""

    down: Places
    across: Places

    # Makes `array @ self` defer to `__rmatmul__`.
    __array_ufunc__ = None

    def __matmul__(self, weights: Floats, /) -> Floats:
        return (weights.T @ FactorRows(self.across, self.down)).T

    def __rmatmul__(self, weights: Floats, /) -> Floats:
        mixed = self.down.mixed(weights.reshape(np.prod(weights.shape[:-1], dtype=int), -1))
        return self.across.products(mixed).reshape(*weights.shape[:-1], len(self.across))

    def take(self, columns: Indices, /, axis: int) -> "FactorRows":
        return FactorRows(self.down, self.across.of(columns))


def choose_landmarks(
    source: Blocks,
    count: int,
    seed: int = 0,
    columns_of: Callable[[Indices, Floats], None] | None = None,
    heartbeat: Heartbeat = lambda: None,
) -> Basis:
    """Choose most landmarks at random, and the rest to cover the objects farthest from those.

    `columns_of(objects, out)` sets `out` to `source.block(slice(None), objects)`, and may report.
    """
    n, count = len(source), min(count, len(source))
    measure = columns_of or partial(_columns, source, heartbeat)
    spare = int(_FOR_THE_REMOTE * count) if count < n else 0
    drawn = np.sort(np.random.default_rng(seed).choice(n, count - spare, replace=False))
    columns = np.empty((n, count), np.float32 if columns_of else _entry_type(source, drawn))
    measure(drawn, first := columns[:, : len(drawn)])
    if not spare:
        return Basis(drawn, columns)
    gaps = np.concatenate([first[part].min(axis=1) for part in row_blocks(*first.shape)])
    added = _covering(source, gaps.astype(np.float64), drawn, spare, heartbeat)
    measure(added, columns[:, len(drawn) :])
    order = np.argsort(both := np.concatenate([drawn, added]))
    for part in row_blocks(n, count):
        columns[part] = columns[part].take(order, axis=1)
    return Basis(both[order], columns)


def _entry_type(source: Blocks, landmarks: Indices) -> type[np.floating]:
    """Double precision only for a unit that needs its range."""
    largest = float(source.block(slice(None, None, 1 + len(source) // 16), landmarks[:4]).max())
    return np.float64 if largest and not 1e-15 < largest < 1e15 else np.float32


def _columns(source: Blocks, heartbeat: Heartbeat, chosen: Indices, out: Floats) -> None:
    for part in source.strips(*out.shape):
        heartbeat()
        out[part] = source.block(part, chosen)


def _covering(
    source: Blocks, gaps: Floats, taken: Indices, count: int, heartbeat: Heartbeat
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
