"""Rows of a Nyström factor, which are products with it and never a copy of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.nystrom import Factor
from explorer.core.progress import Heartbeat

# Gathered places stay in cache until they are used.
_GATHERED_CELLS = 1 << 17
_CELLS_PER_STRIP = 1 << 21
# From this share of the objects on, a pass over all places beats gathering some.
_MOST_GATHERED = 0.5
_SPARSE_SHARE = 0.08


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

    @cached_property
    def _in_one_pass(self) -> bool:
        if self.objects is None:
            return True
        n = len(self.factor.places)
        return len(self) > _MOST_GATHERED * n and np.bincount(self.objects).max() == 1

    def _strips(self) -> Iterator[tuple[slice, Floats]]:
        places, objects = self.factor.places, None if self._in_one_pass else self.objects
        if objects is None:
            for part in row_blocks(len(places), places.shape[1], _CELLS_PER_STRIP):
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
