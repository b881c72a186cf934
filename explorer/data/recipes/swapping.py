"""Measuring objects of which one part was swapped for another object's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.compiling import compiled
from explorer.core.progress import Progress
from explorer.data.kinds import kind_of
from explorer.data.measures.blocks import comparison_of, fill, new_matrix
from explorer.data.measures.measure import Comparison
from explorer.data.measures.vectors import ratio, summed
from explorer.data.objects import Objects, cells, is_table, joined, picked
from explorer.data.parts import Parts
from explorer.data.recipe import Recipe
from explorer.data.recipes.preparation import Prepared

# Rough times, by which the work is shared out. They do not depend on the machine.
_SECONDS_A_VALUE, _SECONDS_A_TERM, _SECONDS_A_PAIR, _SECONDS_A_LIST = 2e-8, 5e-10, 1e-8, 1e-4


@dataclass(frozen=True, eq=False)
class Swaps:
    """In swap `i`, `objects[i]` takes the values that `donors[i]` has in `parts[i]`."""

    objects: Indices
    donors: Indices
    parts: Indices

    def __len__(self) -> int:
        return len(self.objects)

    def __getitem__(self, chosen: slice) -> "Swaps":
        return Swaps(self.objects[chosen], self.donors[chosen], self.parts[chosen])


@dataclass(frozen=True, eq=False)
class Swapper:
    """Measures some `objects`, each after a swap, against the `columns`, under one recipe.

    Spectra swap their peaks once they are cleaned and aligned. A table swaps its values as they
    were read, and is prepared again if the steps mix its columns, as relative abundance does.
    """

    raw: Objects
    ready: Prepared
    recipe: Recipe
    parts: Parts
    as_shares: bool
    """Whether a donor's amount is scaled to the total of the object that takes it."""
    objects: Indices
    """Ascending."""
    columns: Indices
    progress: Progress

    @property
    def seconds(self) -> float:
        """Roughly the time for one swap."""
        pair = self._unswapped.typical_seconds
        if not is_table(self.ready.objects):
            return _SECONDS_A_LIST + len(self.columns) * pair
        passes = 1 + len(self.recipe.steps) * self.prepares_again
        return len(self.columns) * pair + _SECONDS_A_VALUE * passes * self.width

    @property
    def width(self) -> int:
        """How many values are held for each swap, beside its row."""
        return int(self.parts.edges[-1])

    @cached_property
    def _unswapped(self) -> Comparison:
        return comparison_of(self._known, self.ready.known, self.recipe, self.progress)

    @cached_property
    def _known(self) -> Objects:
        return picked(self.ready.objects, self.columns)

    def rows(self, swaps: Swaps) -> Floats:
        """Return the dissimilarities, (swaps, columns)."""
        if self.prepares_again:
            new = self.ready.replay(self._in_table(self.raw, swaps), self.progress)
        elif is_table(self.ready.objects):
            new = self._in_table(self.ready.objects, swaps)
        else:
            new = self._in_lists(self.ready.objects, swaps)
        both, out = joined(new, self._known), new_matrix(len(swaps), len(self.columns))
        comparison = comparison_of(both, self.ready.known, self.recipe, self.progress)
        fill(out, comparison, False, self.progress)
        return out

    @property
    def prepares_again(self) -> bool:
        """Whether a swap changes the other columns too."""
        mixing = {"relative", "clr", "whiten", *["numbers"] * bool(self.raw.levels)}
        by_row = self.as_shares or not mixing.isdisjoint(self.recipe.steps)
        return by_row and not kind_of(self.raw).has_axis

    def _in_table(self, objects: Objects, swaps: Swaps) -> Objects:
        table, edges = np.asarray(objects.items), self.parts.edges
        rows = table[swaps.objects].astype(np.float64, copy=False)
        scales: Floats = np.ones(len(swaps))
        if self.as_shares:
            scales = ratio(self._totals[swaps.objects], self._totals[swaps.donors])
        widths = np.diff(edges)[swaps.parts]
        swap = np.repeat(np.arange(len(swaps)), widths)
        column = np.arange(len(swap)) + (edges[swaps.parts + 1] - np.cumsum(widths))[swap]
        rows[swap, column] = scales[swap] * table[swaps.donors[swap], column]
        return replace(objects, items=rows)

    @cached_property
    def _totals(self) -> Floats:
        return np.nansum(self.raw.items, axis=1)

    def _in_lists(self, lists: Objects, swaps: Swaps) -> Objects:
        """Each peak belongs to the part whose mass is nearest."""
        assert self.parts.positions is not None
        borders = (self.parts.positions[:-1] + self.parts.positions[1:]) / 2

        def peaks(index: int, part: int, inside: bool) -> Floats:
            points = lists.items[index]
            return points[(borders.searchsorted(points[:, 0]) == part) == inside]

        triples = zip(swaps.objects, swaps.donors, swaps.parts, strict=True)
        items = [np.vstack([peaks(o, part, False), peaks(d, part, True)]) for o, d, part in triples]
        return replace(lists, items=items)


@dataclass(frozen=True)
class _Rows:
    """The totals and the sums of squares of some rows that have `width` values each."""

    totals: Floats
    squares: Floats
    width: int


def _angle(sums: Floats, a: _Rows, b: _Rows, centred: bool) -> Floats:
    products = (a.squares + b.squares - sums) / 2 - centred * a.totals * b.totals / a.width
    norms = [np.sqrt(np.maximum(r.squares - centred * r.totals**2 / r.width, 0)) for r in (a, b)]
    return 1 - ratio(products, norms[0] * norms[1])


_TERMS = ("absolutes", "squares", "relatives")
_SUMMED: dict[object, tuple[str, Callable[[Floats, _Rows, _Rows], Floats]]] = {
    "cityblock": ("absolutes", lambda sums, a, b: sums),
    "canberra": ("relatives", lambda sums, a, b: sums),
    "sqeuclidean": ("squares", lambda sums, a, b: sums),
    "euclidean": ("squares", lambda sums, a, b: np.sqrt(sums)),
    "braycurtis": ("absolutes", lambda sums, a, b: ratio(sums, a.totals + b.totals)),
    "dice": ("absolutes", lambda sums, a, b: ratio(sums, a.totals + b.totals)),
    "jaccard": ("absolutes", lambda sums, a, b: ratio(2 * sums, sums + a.totals + b.totals)),
    "cosine": ("squares", lambda sums, a, b: _angle(sums, a, b, False)),
    "correlation": ("squares", lambda sums, a, b: _angle(sums, a, b, True)),
}
"""The measures that follow from a sum over the columns: its term, and how they follow."""


class _SumSwapper(Swapper):
    """Redoes only the swapped terms of a sum, so that all parts together cost one measuring."""

    @property
    def seconds(self) -> float:
        terms = self.parts.edges[-1] / len(self.parts)
        return len(self.columns) * (_SECONDS_A_PAIR + _SECONDS_A_TERM * terms)

    @property
    def width(self) -> int:
        return 1

    def _values(self, objects: Indices) -> Floats:
        values = np.asarray(self.ready.objects.items)[objects]
        return np.asarray(values != 0 if self._by_presence else values, np.float64)

    @property
    def _by_presence(self) -> bool:
        return self.recipe.measure in ("jaccard", "dice")

    @cached_property
    def _start(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The columns' values across, the objects' sums to them, and the moments of both."""
        count, both = len(self.objects), self._values(np.append(self.objects, self.columns))
        block = summed(_SUMMED[self.recipe.measure][0], both)
        sums = block(np.arange(count), np.arange(count, len(both)))
        moments = np.column_stack([both.sum(axis=1), np.vecdot(both, both)])
        return np.ascontiguousarray(both[count:].T), sums, moments[:count], moments[count:]

    def rows(self, swaps: Swaps) -> Floats:
        (term, finish), edges = _SUMMED[self.recipe.measure], self.parts.edges
        across, sums, own, known = self._start
        places = self.objects.searchsorted(swaps.objects)
        sums, own = sums[places], own[places]
        _swap_terms(
            *(cells(self.ready.objects), self._by_presence, across, _TERMS.index(term)),
            *(swaps.objects, swaps.donors, edges[swaps.parts], edges[swaps.parts + 1], sums, own),
        )
        new = _Rows(own[:, :1], own[:, 1:], len(across))
        old = _Rows(known[:, 0], known[:, 1], len(across))
        return np.maximum(finish(np.maximum(sums, 0), new, old), 0)


@compiled(error_model="numpy")
def _swap_terms(
    table: Floats,
    by_presence: bool,
    across: Floats,
    term: int,
    objects: Indices,
    donors: Indices,
    starts: Indices,
    stops: Indices,
    sums: Floats,
    moments: Floats,
) -> None:
    """Update each swap's `sums` of a term of `_TERMS`, and its total and its sum of squares."""
    for swap in range(len(objects)):
        out = sums[swap]
        for column in range(starts[swap], stops[swap]):
            old, new = table[objects[swap], column], table[donors[swap], column]
            if by_presence:
                old, new = 1.0 * (old != 0), 1.0 * (new != 0)
            if old == new:
                continue
            moments[swap, 0] += new - old
            moments[swap, 1] += new * new - old * old
            known = across[column]
            if term == 0:
                for j in range(len(known)):
                    out[j] += abs(new - known[j]) - abs(old - known[j])
            elif term == 1:
                for j in range(len(known)):
                    out[j] += (new - old) * (new + old - 2 * known[j])
            else:
                for j in range(len(known)):
                    out[j] += abs(new - known[j]) / max(abs(new) + abs(known[j]), 1e-300)
                    out[j] -= abs(old - known[j]) / max(abs(old) + abs(known[j]), 1e-300)


def quickest(swapper: Swapper) -> Swapper:
    """Return a swapper with the same answers, which updates sums if its measure allows that."""
    table = swapper.ready.objects
    is_sum = not callable(swapper.recipe.measure) and swapper.recipe.measure in _SUMMED
    if not (is_sum and is_table(table)) or swapper.prepares_again:
        return swapper
    return swapper if kind_of(table).has_unknowns(table) else _SumSwapper(**vars(swapper))
