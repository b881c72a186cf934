"""The relational formula `D @ a - a @ D @ a / 2` for mixtures `a`, from rows of the matrix.

`factor_mixing` has the same operations for data that is approximated from landmarks.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix.blocks import Blocks
from explorer.core.matrix.neighbours import least_of
from explorer.core.progress import Heartbeat

# Products are taken in strips of this size, so that Cancel is heard between them.
_CELLS_PER_STRIP = 1 << 20
# Up to this many mixtures, BLAS is faster with one at a time.
_FEW = 3
# Below this share of the columns, picking them out is faster than multiplying the rest by zero.
_SPARSE_SHARE = 0.12
# Treating a pool by itself costs as much Python as so many multiplications, even if by zero.
_PRODUCTS_A_CALL, _MOST_PRODUCTS = 500_000, 200_000_000


class Mixture(Protocol):
    """`weights` that sum to 1 on the objects `support`, and the spread `a @ D @ a / 2`."""

    @property
    def support(self) -> Indices: ...

    @property
    def weights(self) -> Floats: ...

    @property
    def spread(self) -> float: ...


Pool = tuple[Indices, slice, slice]
"""Members, the mixtures of them, and where their weights lie in one flat vector."""


class Pools(Protocol):
    """Mixtures in training, with their members' entries held ready."""

    def sums(self, weights: Floats) -> tuple[Floats, Floats]:
        """Return `D @ a`, (mixtures, objects), and the spreads."""

    def member_sums(self, slopes: Floats) -> Floats:
        """Return `D @ s` for each mixture's row `s` of `slopes`, at its members."""


@dataclass(frozen=True, eq=False)
class Cut:
    """Object `objects[i]` has the share `within[i]` of the piece `pieces[i]`.

    The first pieces are the `singles`, one object each. The `required` objects stay as they are.
    """

    objects: Indices
    pieces: Indices
    within: Floats
    singles: Indices
    required: Indices
    required_weights: Floats


class Pieces(Protocol):
    """The pieces of a dragged mixture, held ready for many steps."""

    def to_singles(self, shares: Floats) -> Floats:
        """Return `D @ a` at the single objects, for these shares of the pieces."""

    def finished(self, shares: Floats, moved: Mixture) -> tuple[float, Floats]:
        """Return the spread and the row of `moved`, the mixture that has these shares."""


class Mixing:
    """Mixtures of objects in one geometry. `heartbeat` is called between strips of work."""

    def __init__(self, data: Blocks, geometry: Geometry, heartbeat: Heartbeat) -> None:
        self.data, self.geometry, self.heartbeat = data, geometry, heartbeat

    def prepare(self) -> object:
        """Do the slow preparation now. It lasts for as long as the result is held."""
        return None

    def block(self, rows: Indices, columns: Indices | None = None) -> Floats:
        """Return entries in the geometry, as its mixtures see them."""
        return self.geometry.apply(self.data.block(rows, columns))

    def spreads(self, mixtures: Sequence[Mixture]) -> Floats:
        """Work out the mixtures' spreads anew."""
        spreads = np.empty(len(mixtures))
        for indices, support, weights in sharing_support(mixtures):
            among, everyone = self.data.subset(support), np.arange(len(support))
            sums = among.weighted_sums(weights, everyone, self.geometry, self.heartbeat)
            spreads[indices] = np.vecdot(weights.astype(np.float64), sums) / 2
        return spreads

    def to_objects(self, mixtures: Sequence[Mixture]) -> Floats:
        """Return the mixtures' dissimilarities to all objects, (mixtures, objects)."""
        sums = np.empty((len(mixtures), len(self.data)), np.float32)
        for indices, support, weights in sharing_support(mixtures):
            sums[indices] = self.data.weighted_sums(weights, support, self.geometry, self.heartbeat)
        sums -= stored_spreads(mixtures)
        return sums

    def to_held_out(self, mixtures: Sequence[Mixture], objects: Indices, own: Indices) -> Floats:
        """Return the same for some `objects`, of mixtures that number only the objects `own`."""
        support, weights = joint_support(mixtures)
        sums = np.empty((len(weights), len(objects)), np.float32)
        for part in row_blocks(len(objects), len(self.data), _CELLS_PER_STRIP):
            rows = self.data.rows(objects[part], self.geometry)
            sums[:, part] = (rows.take(own[support], axis=1) @ weights.T).T
        return sums - stored_spreads(mixtures)

    def for_new(self, mixtures: Sequence[Mixture]) -> list[tuple[Indices, Floats, float]]:
        """Return the supports, weights and spreads that decide alike from true entries alone."""
        return [(each.support, each.weights, each.spread) for each in mixtures]

    def nearest(
        self, mixture: Mixture, row: Floats, among: Indices, count: int
    ) -> tuple[Indices, Floats]:
        """Return the objects of `among` nearest to a mixture, and their dissimilarities to it.

        `row` is the mixture's, from `to_objects`.
        """
        return least_of(row, among, count)

    def seconds_for(self, mixtures: Sequence[Mixture]) -> float:
        """Estimate how long `to_objects` would spend on measuring."""
        return 0.0

    def pools(self, pools: Sequence[Pool]) -> Pools:
        """Hold what training needs at every step."""
        n, count = len(self.data), pools[-1][1].stop
        if self.data.is_factored(self.geometry):
            at_once = count * n <= _CELLS_PER_STRIP
        else:
            at_once = count * n * n <= min(_PRODUCTS_A_CALL * len(pools), _MOST_PRODUCTS)
        # One product reads every object's row, which pools of a few cases have no need of.
        covering = 2 * sum(len(members) for members, _, _ in pools) >= n
        return (_JointPools if at_once and covering else _RowPools)(self, pools)

    def pieces(self, cut: Cut, start: Mixture, row: Floats | None) -> Pieces:
        """Hold what dragging `start` needs at every step. `row` is its row, if that is known."""
        return _RowPieces(self, cut)


class _JointPools:
    """All pools in one product, with weights of zero outside each mixture's own pool."""

    def __init__(self, mixing: Mixing, pools: Sequence[Pool]) -> None:
        n, self._heartbeat = len(mixing.data), mixing.heartbeat
        self._rows = mixing.data.rows(np.arange(n), mixing.geometry)
        self._weights = np.zeros((pools[-1][1].stop, n), np.float32)
        self._cells = np.concatenate(
            [row * n + members for members, at, _ in pools for row in range(at.start, at.stop)]
        )

    def sums(self, weights: Floats) -> tuple[Floats, Floats]:
        self._heartbeat()
        self._weights.put(self._cells, weights)
        sums = self._weights @ self._rows
        return sums, np.vecdot(self._weights, sums) / 2

    def member_sums(self, slopes: Floats) -> Floats:
        return (slopes @ self._rows).take(self._cells)


class _RowPools:
    def __init__(self, mixing: Mixing, pools: Sequence[Pool]) -> None:
        data, geometry = mixing.data, mixing.geometry
        self._n, self._heartbeat, self._held = len(data), mixing.heartbeat, []
        self._count, self._size = pools[-1][1].stop, pools[-1][2].stop
        for members, mixtures, cells in pools:
            strips = []
            for part in data.row_strips(len(members), geometry, _CELLS_PER_STRIP):
                self._heartbeat()
                strips.append((part, data.rows(members[part], geometry)))
            self._held.append((members, mixtures, cells, strips))

    def sums(self, weights: Floats) -> tuple[Floats, Floats]:
        sums = np.zeros((self._count, self._n), np.float32)
        spreads = np.empty(len(sums), np.float32)
        for members, mixtures, cells, strips in self._held:
            mixed = weights[cells].reshape(-1, len(members))
            for part, rows in strips:
                self._heartbeat()
                if len(mixed) <= _FEW:
                    sums[mixtures] += (mixed[:, None, part] @ rows)[:, 0]
                else:
                    sums[mixtures] += mixed[:, part] @ rows
            spreads[mixtures] = np.vecdot(mixed, sums[mixtures].take(members, axis=1)) / 2
        return sums, spreads

    def member_sums(self, slopes: Floats) -> Floats:
        sums = np.empty(self._size, np.float32)
        for _, mixtures, cells, strips in self._held:
            pulls = slopes[mixtures]
            pulling = np.flatnonzero(pulls.any(axis=0))
            sparse = len(pulling) < _SPARSE_SHARE * self._n
            pulls = pulls[:, pulling] if sparse else pulls
            for part, rows in strips:
                self._heartbeat()
                products = (rows.take(pulling, axis=1) if sparse else rows) @ pulls.T
                sums[cells].reshape(len(pulls), -1)[:, part] = products.T
        return sums


class _RowPieces:
    def __init__(self, mixing: Mixing, cut: Cut) -> None:
        data, geometry = mixing.data, mixing.geometry

        def sums(weights: Floats, support: Indices) -> Floats:
            return data.weighted_sums(weights[None], support, geometry)[0]

        self._singles, self._required = cut.singles, sums(cut.required_weights, cut.required)
        self._rows = np.empty((cut.pieces.max() + 1, len(data)), np.float32)
        geometry.apply(data.block(cut.singles), out=self._rows[: len(cut.singles)])
        for piece in range(len(cut.singles), len(self._rows)):
            members = cut.pieces == piece
            self._rows[piece] = sums(cut.within[members], cut.objects[members])

    def to_singles(self, shares: Floats) -> Floats:
        return (shares.astype(np.float32) @ self._rows)[self._singles]

    def finished(self, shares: Floats, moved: Mixture) -> tuple[float, Floats]:
        sums = shares.astype(np.float32) @ self._rows + self._required
        spread = float(moved.weights @ sums[moved.support].astype(np.float64) / 2)
        return spread, sums - np.float32(spread)


def sharing_support(mixtures: Sequence[Mixture]) -> Iterator[tuple[list[int], Indices, Floats]]:
    """Group the mixtures that have the same support, so that they share one pass over its rows."""
    sharing: dict[bytes, list[int]] = {}
    for index, mixture in enumerate(mixtures):
        sharing.setdefault(mixture.support.astype(np.intp).tobytes(), []).append(index)
    for indices in sharing.values():
        weights = np.array([mixtures[index].weights for index in indices])
        yield indices, mixtures[indices[0]].support, weights


def joint_support(mixtures: Sequence[Mixture]) -> tuple[Indices, Floats]:
    """Return all objects that have weight, and the weights on them, (mixtures, objects)."""
    support = np.unique(np.concatenate([p.support for p in mixtures]))
    weights = np.zeros((len(mixtures), len(support)), np.float32)
    for row, mixture in zip(weights, mixtures, strict=True):
        row[np.searchsorted(support, mixture.support)] = mixture.weights
    return support, weights


def stored_spreads(mixtures: Sequence[Mixture]) -> Floats:
    """Return the spreads that the mixtures carry, as a column."""
    return np.array([[p.spread] for p in mixtures], np.float32)
