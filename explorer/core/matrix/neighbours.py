"""The search for objects' nearest neighbours, in the quickest way that the data allow."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.matrix.blocks import STRIP_CELLS, Blocks, Entries
from explorer.core.matrix.sampling import thinned
from explorer.core.progress import Progress, Step, within

TREE_DIMENSIONS = 8
# For fewer objects, building a tree or a product takes longer than measuring.
_WORTH_A_TREE = 16
_GROUPS, _VOTERS = 400, 16
# One object's shortlist may be long. Many objects share that length, down to the usual one.
_SHORTEST_LIST, _USUAL_LIST, _LONGEST_LIST = 8, 100, 5_000
_TRUE_KEYS_SECONDS = 2.0
_RANKED_TOGETHER, _RANKING_SECONDS = 32, 3.0
_TEXT = "Finding each object's neighbours"

Adjusted = Callable[[Entries], Floats]
Found = Iterator[tuple[slice | Indices, Indices, Floats]]
"""Places among the seeking objects, with their nearest places and the gaps to these."""


def least_in_rows(keys: NDArray[Any], k: int) -> tuple[Indices, Floats]:
    """Return the places of each row's k least keys, and these keys. Ties go to earlier places."""
    if (k := min(k, keys.shape[1])) <= 1:
        places = keys.argmin(axis=1)[:, None] if k else np.empty((len(keys), 0), np.intp)
    else:
        radius = np.partition(keys, k - 1, axis=1)[:, k - 1 : k]
        rows, columns = np.divmod(np.flatnonzero(keys <= radius), keys.shape[1])
        ranked = columns[np.lexsort((keys[rows, columns], rows))]
        places = ranked[np.searchsorted(rows, np.arange(len(keys)))[:, None] + np.arange(k)]
    return places, np.take_along_axis(keys, places, axis=1)


def least_of(row: Floats, among: Indices, count: int) -> tuple[Indices, Floats]:
    """Return the objects of `among` that have the least values in a row, and these values."""
    places, values = least_in_rows(row[among][None], count)
    return among[places[0]], values[0]


@dataclass(frozen=True, eq=False)
class Columns:
    """The dissimilarities of any objects to some anchors."""

    keys: Callable[[Indices], Floats]
    """A new array, (objects, anchors), that sorts as the dissimilarities do."""
    values: Callable[[Floats], Floats]
    """The dissimilarities for some keys."""
    height: int
    """How many objects to ask for at once."""
    estimated: bool = False


def columns_to(data: Blocks, anchors: Indices, n_rows: int, progress: Progress) -> Columns:
    """Use true entries where they are stored or `n_rows` rows are affordable, else a factor's."""
    if data.is_stored or 0 < n_rows * len(anchors) <= data.budget(_TRUE_KEYS_SECONDS):
        height = min(data.strips(len(data), len(anchors))[0].stop, 512)
        return Columns(lambda rows: _keys(data.block(rows, anchors)), lambda keys: keys, height)
    squares = data.squares(progress)
    left = squares.left(anchors)
    return Columns(
        lambda objects: squares.right(objects) @ left.T,
        lambda keys: np.sqrt(np.maximum(keys, 0)) * np.float64(squares.scale),
        max(1, STRIP_CELLS // max(left.shape)),
        estimated=True,
    )


@dataclass(frozen=True, eq=False)
class Search:
    """One request to `Dissimilarities.nearest`, which describes the fields."""

    data: Blocks
    objects: Indices
    among: Indices
    k: int
    apart: Indices | None
    adjusted: Adjusted | None

    def run(self, seconds: float, rough: bool, progress: Progress) -> tuple[Indices, Floats]:
        shape = len(self.objects), self.k
        places, gaps = np.empty(shape, np.intp), np.empty(shape)
        if places.size:
            for part, nearest, values in self._quickest(seconds, rough, progress):
                places[part], gaps[part] = nearest, values
        return places, gaps

    def _quickest(self, seconds: float, rough: bool, progress: Progress) -> Found:
        data, m = self.data, len(self.objects)
        plain = self.apart is None and self.adjusted is None and m >= _WORTH_A_TREE
        if plain and (points := data.points) is not None:
            search = self._in_tree if points.shape[1] <= TREE_DIMENSIONS else self._by_products
            return search(points, progress)
        if rough:
            return self._by_factor(progress)
        pairs = data.affordable(seconds)
        length = min(pairs // m, max(_USUAL_LIST, _LONGEST_LIST // m))
        length = max(length, _SHORTEST_LIST, 2 * self.k)
        if data.is_cheap or len(self.among) <= max(length, pairs // (10 * m)):
            return self._in_columns(self._true_columns(), progress)
        return self._in_shortlists(length, progress)

    def _in_tree(self, points: Floats, progress: Progress) -> Found:
        from scipy.spatial import KDTree

        tree = KDTree(points[self.among], balanced_tree=False)
        for part in self._parts(STRIP_CELLS // (8 * self.k * points.shape[1] ** 2), progress):
            gaps, places = tree.query(points[self.objects[part]], self.k)
            yield part, np.reshape(places, (-1, self.k)), np.reshape(gaps, (-1, self.k))

    def _by_products(self, points: Floats, progress: Progress) -> Found:
        """Take squared distances as one matrix product, which in many dimensions beats any tree."""
        centre = points[self.among].mean(axis=0, dtype=np.float64)
        known = points[self.among] - centre
        right = np.column_stack([-2 * known, np.vecdot(known, known), np.ones(len(known))])

        def squares(objects: Indices) -> Floats:
            new = points[objects] - centre
            return np.column_stack([new, np.ones(len(new)), np.vecdot(new, new)]) @ right.T

        return self._in_columns(Columns(squares, _roots, STRIP_CELLS // len(known)), progress)

    def _true_columns(self) -> Columns:
        data, among, adjusted = self.data, self.among, self.adjusted
        keys, values = (adjusted, _roots) if adjusted else (_keys, np.asarray)
        return Columns(
            lambda rows: keys(data.block(rows, among)), values, STRIP_CELLS // len(among)
        )

    def _in_columns(self, columns: Columns, progress: Progress) -> Found:
        for part in self._parts(columns.height, progress):
            objects = self.objects[part]
            places, keys = self._least(columns.keys(objects), objects, self.among)
            yield part, places, columns.values(keys)

    def _by_factor(self, progress: Progress) -> Found:
        """Go by estimates. If it is affordable, true entries then rank the candidates."""
        data, m = self.data, len(self.objects)
        columns = columns_to(data, self.among, m, progress)
        affordable = m * self.k * _RANKED_TOGETHER <= data.budget(_RANKING_SECONDS)
        if not (columns.estimated and self.k > 1 and affordable and self.apart is None):
            yield from self._in_columns(columns, progress)
            return
        found = self._in_columns(columns, within(progress, 0, 0.6))
        places = np.concatenate([nearest for _, nearest, _ in found])
        # Objects that are alike pool their candidates, so that these are measured as one block.
        order = np.argsort(places[:, 0])
        for part in self._parts(_RANKED_TOGETHER, within(progress, 0.6, 1)):
            yield order[part], *self._ranked(order[part], np.unique(places[order[part]]))

    def _in_shortlists(self, length: int, progress: Progress) -> Found:
        """Group the objects that look alike, and measure each group against one shortlist."""
        data, objects, m = self.data, self.objects, len(self.objects)
        hubs, groups = thinned(self.among, _GROUPS), np.zeros(m, np.intp)
        if m > 1:
            for part in self._parts(STRIP_CELLS // len(hubs), within(progress, 0, 0.2)):
                groups[part] = data.estimate(objects[part], hubs).argmin(axis=1)
        order, done = np.argsort(groups, kind="stable"), 0
        for group in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
            estimates = data.estimate(objects[thinned(group, _VOTERS)], self.among)
            listed = np.sort(least_in_rows(estimates.mean(axis=0)[None], length)[0][0])
            for part in data.strips(len(group), length):
                progress(Step(0.2 + 0.8 * (done + part.start) / m, _TEXT))
                yield group[part], *self._ranked(group[part], listed)
            done += len(group)

    def _ranked(self, seekers: Indices, candidates: Indices) -> tuple[Indices, Floats]:
        """Rank some places in `among` by true entries, for some places in `objects`."""
        rows, columns = self.objects[seekers], self.among[candidates]
        places, gaps = self._least(_keys(self.data.block(rows, columns)), rows, columns)
        return candidates[places], gaps

    def _least(self, keys: Floats, rows: Indices, columns: Indices) -> tuple[Indices, Floats]:
        if self.apart is not None:
            keys[self.apart[rows, None] == self.apart[columns]] = np.inf
        return least_in_rows(keys, self.k)

    def _parts(self, height: int, progress: Progress) -> Iterator[slice]:
        for part in row_blocks(len(self.objects), 1, height):
            progress(Step(part.start / len(self.objects), _TEXT))
            yield part


def _keys(entries: Entries) -> Floats:
    return entries.astype(np.result_type(entries.dtype, np.float32))


def _roots(squares: Floats) -> Floats:
    return np.sqrt(np.maximum(squares, 0))
