"""What the kinds with columns share: matching new columns and categories by name, and bars."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.chart import (
    LETTER_PIXELS,
    MUTED,
    Bounds,
    Chart,
    Layer,
    Letters,
    Lines,
    Outline,
    bar,
)
from explorer.core.errors import InputError
from explorer.core.wording import abbreviated, figure, listed
from explorer.data.kinds.kind import (
    VALUE_MEASURES,
    Kind,
    Style,
    as_arrays,
)
from explorer.data.names import as_r_writes, by_folded_case, folded_words
from explorer.data.objects import (
    Objects,
    UnfitObject,
    cells,
    column_name,
    is_table,
    written,
)
from explorer.data.taxonomy import short_names

PRESENCE_MEASURES = ("jaccard", "dice")
TABLE_MEASURES = (
    *VALUE_MEASURES,
    *PRESENCE_MEASURES,
    "braycurtis",
    "canberra",
    "jensenshannon",
    "chebyshev",
)
MOST_BARS = 30
_ROWS, _ROOM_FOR_ROWS, _BAR_SHARE = 3, 150, 0.18

_FEWEST_SLOTS, _FEWEST_LETTERS = 4, 5


class TableKind(Kind):
    """A kind whose items are one float array (objects, columns), NaN where a value is unknown."""

    form = "a list of numbers"
    measures: tuple[str, ...] = (*TABLE_MEASURES, "gower", "hamming")
    steps: tuple[str, ...] = ("fill", "sqrt", "log", "presence", "relative", "standardise")
    axes: tuple[int, ...] = (1,)
    is_tabular = True
    allows_gaps = True
    comes_in_rows = True

    def from_python(self, values: Sequence[Any], measure: str) -> Objects:
        arrays = as_arrays(values, f'which "{measure}" compares. Give numbers alone.')
        form = f"as many values as the first object, which has {arrays[0].size:,}"
        self.require_fit([array.shape == arrays[0].shape for array in arrays], measure, form)
        return Objects(self.name, np.reshape(arrays, (len(arrays), -1)))

    def conform(self, new: Objects, known: Objects) -> Objects:
        order = column_order(new, known, (len(new.items[0]), len(known.items[0])), "columns")
        table = cells(new)[:, order]
        if new.levels is known.levels:
            return replace(known, items=table)
        for column, source in enumerate(order.tolist()):
            if column not in known.levels and source not in new.levels:
                continue
            present = np.flatnonzero(~np.isnan(table[:, column]))
            values = table[present, column]
            if len(present) and column not in known.levels:
                raise UnfitObject(
                    int(present[0]),
                    f"has text in {column_name(known, column)}, where the known objects have "
                    "numbers. Give numbers throughout that column.",
                )
            names = new.levels.get(source)
            codes = {
                folded_words(name): code for code, name in enumerate(known.levels.get(column, ()))
            }
            texts = [names[int(value)] if names else written(value) for value in values]
            # A category that was never seen differs from all the known ones.
            table[present, column] = [codes.get(folded_words(text), len(codes)) for text in texts]
        return replace(known, items=table)


def feature_places(names: Sequence[str], features: Sequence[str]) -> Indices:
    """Where each feature is among the names, or -1; also in another letter case, or as R has it."""
    places = {name: place for place, name in reversed(list(enumerate(names)))}
    if all(feature in places for feature in features):
        return np.array([places[feature] for feature in features], np.intp)
    folded = {key: places[name] for key, name in by_folded_case(places).items()}
    exact = {places[feature] for feature in features if feature in places}
    found = []
    for feature, mangled in zip(features, as_r_writes(features), strict=True):
        other = folded.get(feature.casefold(), places.get(mangled, -1))
        found.append(places.get(feature, -1 if other in exact else other))
    return np.array(found, np.intp)


def column_order(new: Objects, known: Objects, counts: tuple[int, int], noun: str) -> Indices:
    """Where each known column is among the new ones."""
    if new.features == known.features or not new.features or not known.features:
        if counts[0] != counts[1]:
            raise InputError(
                f"The new objects have {counts[0]:,} {noun}, but the known ones have "
                f"{counts[1]:,}. Give the same {noun}, in the same order."
            )
        return np.arange(counts[1])
    places = feature_places(new.features, known.features)
    if absent := [name for name, at in zip(known.features, places, strict=True) if at < 0]:
        raise InputError(f"The new objects lack the {noun} {listed(absent)}. Add them.")
    if len(set(new.features)) < len(new.features):
        raise InputError(
            f"Some {noun} of the new objects share a name. Give them the names and the order of "
            "the known objects."
        )
    return places


def with_uncounted(new: Objects, known: Objects) -> Objects:
    """Add zeros for the known features that a table leaves out because none was found."""
    places = feature_places(new.features, known.features)
    absent = [name for name, at in zip(known.features, places, strict=True) if at < 0]
    padded = np.pad(cells(new), ((0, 0), (0, len(absent))))
    return replace(new, items=padded, features=(*new.features, *absent))


def with_categories_of(known: Objects, new: Objects) -> Objects:
    """The known objects, with codes for the categories that only the new ones have."""
    if not known.levels or not is_table(new) or new.levels is known.levels:
        return known
    order = column_order(new, known, (len(new.items[0]), len(known.items[0])), "columns")
    levels = {}
    for column, names in known.levels.items():
        values, own = cells(new)[:, order[column]], new.levels.get(int(order[column]))
        texts = (own[int(v)] if own else written(v) for v in np.unique(values[~np.isnan(values)]))
        seen = set(map(folded_words, names))
        unseen = {folded_words(text): text for text in texts if folded_words(text) not in seen}
        levels[column] = (*names, *unseen.values())
    return replace(known, levels=levels)


class RowPainter:
    """Writes the values in a row of a table, as `Speller` describes."""

    square = False

    def __init__(self, objects: Objects, style: Style) -> None:
        self._objects, self._style = objects, style

    @cached_property
    def _titles(self) -> Sequence[str]:
        numbered = (f"column {at + 1}" for at in range(len(self._objects.items[0])))
        return short_names(self._objects.features) or tuple(numbered)

    @cached_property
    def columns(self) -> Mapping[str, int]:
        return {title: at for at, title in enumerate(self._titles)}

    def cell(self, index: int, column: int) -> str:
        if np.isnan(value := float(self._objects.items[index][column])):
            return "unknown"
        levels = self._objects.levels.get(column)
        # A new case's category that no known object has gets the code after the last.
        return (*levels, "new")[min(int(value), len(levels))] if levels else figure(value)


class BarPainter(RowPainter, ABC):
    """Draws a bar for each of some columns, or for the three largest if not all can be named."""

    span: tuple[float, float]

    def __init__(self, objects: Objects, style: Style, shown: list[int], meaning: str) -> None:
        super().__init__(objects, style)
        self._shown = shown
        self._names = short_names([objects.features[at] for at in shown if objects.features])
        upright = f" Upright bars, from the left: {listed(self._names)}." * bool(self._names)
        self.explanation = meaning + upright

    @abstractmethod
    def _lengths(self, index: int) -> Floats:
        """An object's bar in each column of the table, within `span`; NaN for none."""

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        lengths, colour = self._lengths(index), self._style.colour(self._style.codes[index])
        if np.isnan(lengths).all():
            return None
        heights, (low, high) = lengths[self._shown], self.span
        count, slots = len(heights), max(len(heights), _FEWEST_SLOTS)
        letters = width // (slots * LETTER_PIXELS) - 1
        if self._names and letters < _FEWEST_LETTERS and width >= _ROOM_FOR_ROWS:
            return self._rows(index, lengths, colour, width)
        layers: list[Layer] = [Lines(np.array([[(-0.5, 0), (count - 0.5, 0)]]), MUTED)] * (low < 0)
        if len(gaps := np.flatnonzero(np.isnan(heights))):
            places = np.column_stack([gaps, np.full(len(gaps), high / 3)])
            layers.append(Letters(places, ("?",) * len(gaps), MUTED))
        layers += (bar(at, each, colour) for at, each in enumerate(np.nan_to_num(heights).tolist()))
        if self._names and letters >= _FEWEST_LETTERS:
            room = 0.35 * (high - low)
            places = np.column_stack([np.arange(count), np.full(count, low - room / 2)])
            layers.append(Letters(places, abbreviated(self._names, letters), MUTED))
            low -= room
        return Chart(tuple(layers), Bounds(-0.5, slots - 0.5, low, high))

    def _rows(self, index: int, lengths: Floats, colour: str, width: int) -> Chart:
        """The longest bars, level, each followed by its column and its value."""
        sizes, (low, high) = np.abs(lengths), self.span
        largest = np.argsort(-sizes, kind="stable")[: min(_ROWS, (~np.isnan(sizes)).sum())]
        letters = int(width * (1 - _BAR_SHARE)) // LETTER_PIXELS - 1
        axis = np.array([[(0, 0), (0, -len(largest))]], float)
        layers: list[Layer] = [Lines(axis, MUTED)]
        titles = [self._titles[column] for column in largest]
        for row, column in enumerate(largest.tolist()):
            end, value = lengths[column], self.cell(index, column)
            corners = np.array([(0, 0.2), (end, 0.2), (end, 0.8), (0, 0.8)]) - (0, row + 1)
            text = f" {abbreviated(titles, max(4, letters - len(value) - 1))[row]} {value}"
            place = np.array([(high, -row - 0.5)])
            layers += [Outline(corners, colour, 1, 0), Letters(place, (text,), centred=False)]
        return Chart(tuple(layers), Bounds(low, low + (high - low) / _BAR_SHARE, -_ROWS, 0))
