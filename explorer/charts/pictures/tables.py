"""A row of features or counts as bars."""

import numpy as np

from explorer.charts.palette import class_colour
from explorer.charts.placement import shortened
from explorer.core.arrays import Floats, Indices
from explorer.core.chart import LETTER_PIXELS, MUTED, Bounds, Chart, Layer, Letters, Lines, bar
from explorer.core.wording import listed
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects
from explorer.study.comparison import weighted_mean

_MOST_BARS = 30
_SAMPLE = 500
_REACH = 2.5
_FEWEST_SLOTS, _FEWEST_LETTERS = 4, 5


class FeaturePainter:
    square = False

    def __init__(self, data: Dataset, objects: Objects) -> None:
        self._data = data
        numeric = [at for at in range(len(objects.items[0])) if at not in objects.levels]
        self._columns = numeric[:_MOST_BARS]
        self._table = np.asarray(objects.items)[:, self._columns]
        known = np.ma.masked_invalid(self._table)
        self._means = known.mean(axis=0).filled(0)
        self._spreads = np.ma.masked_equal(known.std(axis=0), 0).filled(1)
        self._names, order = _names_of(objects, self._columns)
        self.explanation = f"How far each numeric feature lies above or below its average.{order}"

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        return self.profile(np.array([index]), np.ones(1), self._data.classes.codes[index], width)

    def profile(self, support: Indices, weights: Floats, code: int, width: int) -> Chart | None:
        scores = (weighted_mean(self._table[support], weights) - self._means) / self._spreads
        if np.isnan(scores).all():
            return None
        colour, count = class_colour(self._data, code), len(scores)
        heights = np.clip(np.nan_to_num(scores), -_REACH, _REACH).tolist()
        average = Lines(np.array([[(-0.5, 0), (count - 0.5, 0)]]), MUTED)
        bars = (bar(place, height, colour) for place, height in enumerate(heights))
        return _named((average, *bars), count, self._names, -_REACH, _REACH, width)


class CountPainter:
    square = False

    def __init__(self, data: Dataset, objects: Objects) -> None:
        self._data, self._table = data, np.asarray(objects.items)
        # `nansum` copies what it sums, which for a whole large table would hold up the window.
        self._totals = self._table.sum(axis=1)
        gaps = np.isnan(self._totals)
        self._totals[gaps] = np.nansum(self._table[gaps], axis=1)
        sample = np.nan_to_num(self._table[:: max(1, len(self._table) // _SAMPLE)])
        totals = sample.sum(axis=1, keepdims=True)
        abundance = (sample / np.where(totals > 0, totals, 1)).sum(axis=0)
        self._columns = np.argsort(-abundance, kind="stable")[:_MOST_BARS]
        self._names, order = _names_of(objects, self._columns.tolist())
        self.explanation = f"The commonest features’ shares, on a square-root scale.{order}"

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        return self.profile(np.array([index]), np.ones(1), self._data.classes.codes[index], width)

    def profile(self, support: Indices, weights: Floats, code: int, width: int) -> Chart | None:
        shown = self._table[np.ix_(support, self._columns)]
        totals = self._totals[support, None]
        counts = weighted_mean(shown / np.where(totals > 0, totals, 1), weights)
        if np.isnan(counts).all():
            return None
        heights = np.sqrt(np.maximum(np.nan_to_num(counts), 0)).tolist()
        colour = class_colour(self._data, code)
        bars = tuple(bar(at, height, colour) for at, height in enumerate(heights))
        return _named(bars, len(bars), self._names, 0, max(heights) or 1, width)


def _names_of(objects: Objects, columns: list[int]) -> tuple[list[str], str]:
    """And a sentence that lists them."""
    names = [objects.features[at] for at in columns] if objects.features else []
    return names, f" From the left: {listed(names)}." * bool(names)


def _named(
    bars: tuple[Layer, ...], count: int, names: list[str], low: float, high: float, width: int
) -> Chart:
    """The bars, with their names below if there is room for a few letters each."""
    slots = max(count, _FEWEST_SLOTS)
    letters = width // (slots * LETTER_PIXELS) - 1
    if not names or letters < _FEWEST_LETTERS:
        return Chart(bars, Bounds(-0.5, slots - 0.5, low, high))
    room = 0.35 * (high - low)
    places = np.column_stack([np.arange(count), np.full(count, low - room / 2)])
    below = Letters(places, tuple(shortened(name, letters) for name in names), MUTED)
    return Chart((*bars, below), Bounds(-0.5, slots - 0.5, low - room, high))
