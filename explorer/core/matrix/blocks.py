"""Reading dissimilarities in blocks, and what that costs.

The algorithms of this package build on `Blocks`. All other code uses its subclass
`Dissimilarities`, which offers those algorithms as methods.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import isqrt
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix.limits import Limit
from explorer.core.matrix.sampling import drawn
from explorer.core.progress import Heartbeat, Progress, Step

STRIP_CELLS, _STRIP_SECONDS = 1 << 20, 0.05
# Streamed rows take no memory, so a strip is as large as Cancel can wait for.
_STREAMED_CELLS = 1 << 24
_CHEAP_SECONDS = 1e-8
# What it takes to look at an entry, beside measuring it.
_HANDLING_SECONDS = 5e-9
# Fewer would say too little, however dear they are.
_FEWEST_ENTRIES = 20_000
# Budgets grow in proportion above this many objects, so that estimates keep their precision.
_BUDGETED_OBJECTS = 100_000

Entries = NDArray[np.number]


class Rows(Protocol):
    """Rows of the matrix, (m, n), held in whatever form makes products with them fast."""

    def __matmul__(self, weights: Floats, /) -> Floats: ...

    def __rmatmul__(self, weights: Floats, /) -> Floats: ...

    def take(self, columns: Indices, /, axis: int) -> "Rows":
        """Some of the columns; `axis` is 1."""


@dataclass(frozen=True, eq=False)
class Squares:
    """`(D[a, b] / scale)**2`, or nearly, as `left(a) @ right(b).T`."""

    left: Callable[[Indices], Floats]
    right: Callable[[Indices], Floats]
    scale: float


class Blocks(ABC):
    """True entries and estimates, their cost, and the samples and strips that it allows."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def block(self, rows: Indices | slice, columns: Indices | None = None) -> Entries:
        """Return true entries, in their stored type.

        Parameters
        ----------
        rows : ndarray of int or slice
        columns : ndarray of int, optional
            All by default.
        progress : callable, optional
            Receives each `Step` of measuring, and may raise `Cancelled`.

        Returns
        -------
        ndarray of shape (n_rows, n_columns)
            It may be a view of the stored matrix, so do not change it.
        """

    @abstractmethod
    def subset(self, objects: Indices) -> "Blocks":
        """Return the dissimilarities among some objects, numbered in the order given."""

    @abstractmethod
    def squares(self, progress: Progress) -> Squares:
        """Return the squared entries as a product of two thin factors."""

    def estimate(self, rows: Indices | slice, columns: Indices | None = None) -> Entries:
        """Return a block quickly: approximated, where true entries would have to be measured."""
        return self.block(rows, columns)

    def read(self, rows: Indices, columns: Indices, progress: Progress, text: str) -> Entries:
        """Return a block of true entries, and report the progress."""
        entries: Entries = np.empty((0, len(columns)))
        for part in self.strips(len(rows), len(columns)):
            progress(Step(part.start / len(rows), text))
            strip = self.block(rows[part], columns)
            if part.start == 0:
                entries = np.empty((len(rows), len(columns)), strip.dtype)
            entries[part] = strip
        return entries

    def square(self, objects: Indices, progress: Progress, text: str) -> Entries:
        """Return the true entries among some objects, reading each pair once."""
        m = len(objects)
        entries: Entries = np.empty((0, 0))
        for part in self.strips(m, m):
            progress(Step(part.start / m, text))
            strip = self.block(objects[part], objects[part.start :])
            if part.start == 0:
                entries = np.empty((m, m), strip.dtype)
            entries[part.start :, part], entries[part, part.start :] = strip.T, strip
        return entries

    def probe_rows(self) -> Entries:
        """Return the true entries of a few evenly spaced rows."""
        return self.block(slice(0, len(self), max(1, len(self) // 32)))

    def rows(self, objects: Indices, geometry: Geometry) -> Rows:
        """Return the objects' rows in a geometry, ready for mixing with float32 weights."""
        return self.dense_rows(objects, geometry)

    def dense_rows(self, objects: Indices, geometry: Geometry) -> Floats:
        """Return the objects' true rows in a geometry, as one float32 array."""
        held = np.empty((len(objects), len(self)), np.float32)
        for part in row_blocks(*held.shape):
            geometry.apply(self.block(objects[part]), out=held[part])
        return held

    def weighted_sums(
        self,
        weights: Floats,
        support: Indices,
        geometry: Geometry,
        heartbeat: Heartbeat = lambda: None,
    ) -> Floats:
        """Return `weights @ D[support]`, (p, m) by (m, n), without keeping a copy of the rows."""
        sums = np.zeros((len(weights), len(self)), np.float32)
        weights = weights.astype(np.float32, copy=False)
        for part in self.row_strips(len(support), geometry):
            heartbeat()
            sums += weights[:, part] @ self.rows(support[part], geometry)
        return sums

    @property
    def points(self) -> Floats | None:
        """The objects as points, if their dissimilarities are plain Euclidean distances."""
        return None

    @property
    def pair_seconds(self) -> float:
        """Roughly what one true entry costs. It depends on the data, never on the machine."""
        return 1e-9

    @property
    def is_cheap(self) -> bool:
        """Whether every object can be compared with thousands of others."""
        return self.pair_seconds <= _CHEAP_SECONDS or self.points is not None

    @property
    def is_stored(self) -> bool:
        """Whether every true entry is at hand, so that all can be read again and again."""
        return False

    @property
    def is_streamed(self) -> bool:
        """Whether `rows` reads the entries where they lie, and holds no copy."""
        return False

    def is_factored(self, geometry: Geometry) -> bool:
        """Say whether mixing rows in this geometry takes linear time."""
        return False

    def affordable(self, seconds: float) -> int:
        """Count the true entries that take about this long, for work that the user waits for."""
        return int(seconds / self.pair_seconds)

    def budget(self, seconds: float) -> int:
        """Count the true entries that a stage may use for an estimate, in nominal seconds."""
        seconds *= max(1.0, len(self) / _BUDGETED_OBJECTS)
        return max(_FEWEST_ENTRIES, int(seconds / (self.pair_seconds + _HANDLING_SECONDS)))

    def sample_size(self, limit: Limit) -> int:
        """Return the limit, lowered if the pairs among so many objects are too slow to measure."""
        if limit.seconds is None:
            return limit.most
        return min(limit.most, max(isqrt(self.budget(limit.seconds)), limit.fewest))

    def fits(self, limit: Limit) -> bool:
        """Say whether a stage with this limit can use all pairs."""
        return len(self) <= self.sample_size(limit)

    def sample(self, limit: Limit, seed: int) -> Indices:
        """Draw as many objects as the limit allows, in random order."""
        return drawn(len(self), self.sample_size(limit), seed)

    def strips(self, n_rows: int, n_columns: int) -> list[slice]:
        """Split the rows of a block into slices whose true entries Cancel can wait for."""
        if self.is_stored:
            return list(row_blocks(n_rows, n_columns))
        cells = min(STRIP_CELLS, self.affordable(_STRIP_SECONDS))
        return list(row_blocks(n_rows, n_columns, cells))

    def row_strips(
        self, n_rows: int, geometry: Geometry, cells: int | None = None
    ) -> Iterable[slice]:
        """Split a request to `rows` into slices of about `cells` values.

        Factored rows come all at once: each strip would cost a whole pass over the long factor,
        and the passes together quadratic time.
        """
        if self.is_factored(geometry):
            return [slice(0, n_rows)]
        cells = _STREAMED_CELLS if self.is_streamed else cells
        return row_blocks(n_rows, len(self), cells) if cells else row_blocks(n_rows, len(self))


def mean_positive(entries: Entries) -> float:
    """Return the mean of the positive entries, or 1 if there is none."""
    positive = entries[entries > 0]
    return float(positive.mean(dtype=np.float64)) if positive.size else 1.0
