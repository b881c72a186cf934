"""Prototypes while they are trained: the relational formula for many at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.geometry import Geometry
from explorer.core.matrix.landmarks import landmarked
from explorer.core.matrix.nystrom import Places
from explorer.core.matrix.protocol import Dissimilarities, row_strips
from explorer.core.progress import Heartbeat
from explorer.learning.masses import masses_of
from explorer.learning.model import NO_CLASS, Prototype
from explorer.learning.softmax import LOWEST_LOGIT

# Products are taken in strips of this size, so that Cancel is heard between them.
_CELLS_PER_STRIP = 1 << 20
# Up to this many prototypes, BLAS is faster with one at a time.
_FEW = 3
# Below this share of the columns, picking them out is faster than multiplying the rest by zero.
_SPARSE_SHARE = 0.12


@dataclass(frozen=True, eq=False)
class Pool:
    """`count` prototypes of one label that mix the same `members`."""

    members: Indices
    count: int
    label: int = NO_CLASS


class Mixtures:
    """The prototypes of some pools, with their members' rows held ready.

    Weights are one flat float32 vector: prototype after prototype, each over its pool's members.
    `heartbeat` is called between strips of work.
    """

    def __init__(
        self,
        dissimilarities: Dissimilarities,
        geometry: Geometry,
        pools: Sequence[Pool],
        heartbeat: Heartbeat = lambda: None,
    ) -> None:
        self.n_objects, self.masses = len(dissimilarities), masses_of(dissimilarities)
        self.supports = [pool.members for pool in pools for _ in range(pool.count)]
        self.labels = np.repeat([pool.label for pool in pools], [pool.count for pool in pools])
        self._heartbeat = heartbeat
        self._sizes = np.array([len(support) for support in self.supports])
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._held = []
        data = landmarked(dissimilarities)
        # With a factor, all pools share each pass over it.
        self._places = None if data is None else data.places(geometry, heartbeat)
        first = 0
        for pool in pools:
            start, size = self._starts[first], len(pool.members)
            strips = []
            if self._places is None:
                for part in row_strips(dissimilarities, size, geometry, _CELLS_PER_STRIP):
                    heartbeat()
                    strips.append((part, dissimilarities.rows(pool.members[part], geometry)))
            prototypes = slice(first, first + pool.count)
            self._held.append((prototypes, slice(start, start + pool.count * size), strips))
            first += pool.count

    def distances(self, weights: Floats) -> tuple[Floats, Floats]:
        """`D @ a - a @ D @ a / 2`, (prototypes, objects), and the spreads `a @ D @ a / 2`."""
        if self._places is not None:
            parts = self._pool_places(self._places)
            places = np.vstack(
                [own.mixed(weights[at].reshape(-1, len(own))) for _, at, own in parts]
            )
            sums = self._places.products(places)
            spreads = self._places.spreads(places).astype(np.float32)
            sums -= spreads[:, None]
            return sums, spreads
        sums = np.zeros((len(self.labels), self.n_objects), np.float32)
        spreads = np.empty(len(sums), np.float32)
        for prototypes, cells, strips in self._held:
            mixed = weights[cells].reshape(prototypes.stop - prototypes.start, -1)
            for part, rows in strips:
                self._heartbeat()
                if len(mixed) <= _FEW:
                    sums[prototypes] += (mixed[:, None, part] @ rows)[:, 0]
                else:
                    sums[prototypes] += mixed[:, part] @ rows
            at_members = sums[prototypes].take(self.supports[prototypes.start], axis=1)
            spreads[prototypes] = np.vecdot(mixed, at_members) / 2
        sums -= spreads[:, None]
        return sums, spreads

    def member_sums(self, slopes: Floats) -> Floats:
        """`D @ s` for each prototype's row `s` of `slopes`, at its members: one value a weight."""
        sums = np.empty(len(self.member_cells), np.float32)
        if self._places is not None:
            pulled = self._places.mixed(slopes)
            for prototypes, cells, own in self._pool_places(self._places):
                sums[cells] = own.products(pulled[prototypes]).ravel()
            return sums
        for prototypes, cells, strips in self._held:
            pulls = slopes[prototypes]
            pulling = np.flatnonzero(pulls.any(axis=0))
            sparse = len(pulling) < _SPARSE_SHARE * self.n_objects
            pulls = pulls[:, pulling] if sparse else pulls
            for part, rows in strips:
                self._heartbeat()
                products = (rows.take(pulling, axis=1) if sparse else rows) @ pulls.T
                sums[cells].reshape(len(pulls), -1)[:, part] = products.T
        return sums

    def _pool_places(self, places: Places) -> list[tuple[slice, slice, Places]]:
        return [(own, cells, places.of(self.supports[own.start])) for own, cells, _ in self._held]

    @cached_property
    def member_cells(self) -> Indices:
        """Where each weight's prototype and object meet in a flat (prototypes, objects) array."""
        return np.concatenate([i * self.n_objects + s for i, s in enumerate(self.supports)])

    def reduce(self, operation: np.ufunc, values: Floats) -> Floats:
        """One value a prototype from one a weight."""
        return operation.reduceat(values, self._starts)

    def broadcast(self, values: Floats) -> Floats:
        """One value a weight from one a prototype."""
        return values.repeat(self._sizes)

    def softmax(self, logits: Floats) -> Floats:
        """The weights that these logits stand for."""
        weights = logits - self.broadcast(self.reduce(np.maximum, logits))
        np.exp(np.maximum(weights, LOWEST_LOGIT, out=weights), out=weights)
        weights /= self.broadcast(self.reduce(np.add, weights))
        return weights

    def prototypes(self, weights: Floats, spreads: Floats) -> tuple[Prototype, ...]:
        """The frozen prototypes that have these weights."""
        parts = (part.astype(np.float64) for part in np.split(weights, self._starts[1:]))
        return tuple(
            Prototype(i, self.supports[i], a / a.sum(), float(spreads[i]), int(self.labels[i]))
            for i, a in enumerate(parts)
        )
