"""What the colours and markers on a map can stand for."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.chart import MUTED, ColourScale
from explorer.core.errors import InputError
from explorer.core.palette import ClassStyle, class_styles_of, gradient_colour, rgb
from explorer.core.wording import figure
from explorer.data.categories import categories
from explorer.data.dataset import Dataset
from explorer.data.dates import day_of, number_of
from explorer.study.readout import Readout
from explorer.study.teaching import SuggestedLabels

CLASS = "class"
PREDICTION = "prediction"
PROTOTYPE = "prototype"
_COLUMN = "column:"
_SHADES = 33
_MOST_TICKS, _MOST_LISTED = 6, 30
_MONTH_STEPS = (1, 2, 3, 6, *(12 * years for years in (1, 2, 5, 10, 20, 50, 100)))


@dataclass(frozen=True, eq=False)
class Encoding:
    """A category for each object (-1 for none). A gradient's categories are its shades."""

    key: str
    title: str
    names: tuple[str, ...]
    codes: Indices
    scale: ColourScale | None = None
    class_styles: Mapping[str, ClassStyle] = field(default_factory=dict)

    @property
    def gradient(self) -> bool:
        return self.scale is not None

    def colour(self, code: int) -> str:
        """Return the colour of a category."""
        if code < 0:
            return MUTED
        if self.gradient:
            return gradient_colour(code / (_SHADES - 1))
        return self._class_styles[code][0]

    def shape(self, code: int) -> str:
        """Return the marker shape of a category."""
        if self.gradient:
            # Grey alone could be taken for a shade, above all in print.
            return "plus" if code < 0 else "circle"
        return "circle" if code < 0 else self._class_styles[code][1]

    @cached_property
    def _class_styles(self) -> list[tuple[str, str]]:
        return class_styles_of(self.names, self.class_styles)


def encoding_titles(data: Dataset, readout: Readout | None) -> dict[str, str]:
    """Return the titles of the colourings that this data and model offer, the default first."""
    titles = {PROTOTYPE: readout.noun.title()} if readout and not len(readout.model.classes) else {}
    if data.classes.names:
        titles[CLASS] = "Class"
    if readout and len(readout.model.classes):
        titles[PREDICTION] = "Predicted class"
    if readout:
        titles.setdefault(PROTOTYPE, "Prototype")
    return titles | {column_key(column): column for column in data.metadata}


def column_key(title: str) -> str:
    """Return the key that colours by a column, which may also be a compared one."""
    return _COLUMN + title


def column_of(key: str | None, data: Dataset) -> str:
    """Return the title of the column that a key names, or "" if the data have no such column."""
    title = (key or "").removeprefix(_COLUMN)
    return title if title != key and data.has_column(title) else ""


def default_key(titles: Mapping[str, str]) -> str | None:
    """Return the default colouring, or None: a column colours the objects only if it is chosen."""
    return next((key for key in titles if not key.startswith(_COLUMN)), None)


def key_named(wanted: str | None, data: Dataset, readout: Readout | None) -> str | None:
    """Return the key for what a user has typed: a key itself, or a title in any letter case."""
    titles = encoding_titles(data, readout)
    if wanted is None or wanted in titles or column_of(wanted, data):
        return wanted
    titles |= {column_key(title): title for title in data.column_titles}
    for fold in (str, str.casefold):
        for key, title in titles.items():
            if fold(title) == fold(wanted):
                return key
    names = [f"“{title}”" for title in titles.values()]
    choices = ", ".join(names[:_MOST_LISTED]) + ", …" * (len(names) > _MOST_LISTED) or "nothing"
    raise InputError(f"There is no “{wanted}” to colour by. This study offers {choices}.")


def encode(key: str | None, data: Dataset, readout: Readout | None, shades: bool) -> Encoding:
    """Return the encoding for a key, or the default one. `shades` allows a gradient."""
    titles, title = encoding_titles(data, readout), column_of(key, data)
    if key is None or not (title or key in titles):
        key = default_key(titles) or CLASS
    if key == CLASS:
        return Encoding(
            key, "Class", data.classes.names, data.classes.codes, class_styles=data.class_styles
        )
    if readout and key == PREDICTION:
        return Encoding(
            key, titles[key], data.classes.names, readout.predicted, class_styles=data.class_styles
        )
    if readout and key == PROTOTYPE:
        return Encoding(
            key, titles[key], readout.names, readout.winners, class_styles=data.class_styles
        )
    column = data.column(title)
    known = column.values[data.active & ~np.isnan(column.values)]
    low, high = float(known.min(initial=np.inf)), float(known.max(initial=-np.inf))
    if not (shades and column.is_graded and low < high):
        coded = column.categories
        return Encoding(key, title, coded.names, coded.codes, class_styles=data.class_styles)
    shade = np.rint(np.clip((column.values - low) / (high - low), 0, 1) * (_SHADES - 1))
    write = column.written if column.type == "date" else figure
    names = tuple(map(write, np.linspace(low, high, _SHADES)))
    marked = (_date_ticks if column.type == "date" else number_ticks)(low, high)
    ticks = tuple(((at - low) / (high - low), text) for at, text in marked if low <= at <= high)
    palette = np.array([rgb(gradient_colour(at)) for at in np.linspace(0, 1, _SHADES)], np.uint8)
    scale = ColourScale(title, palette, (names[0], names[-1]), ticks)
    return Encoding(key, title, names, np.nan_to_num(shade, nan=-1).astype(int), scale)


def suggestions_in(data: Dataset, known: SuggestedLabels | None) -> SuggestedLabels | None:
    """Return the suggestions to show, if there are any: Teach's, or else just the accepted."""
    if known:
        return known if (known.pending | known.accepted).any() else None
    if data.accepted is None:
        return None
    taken, nobody = categories(data.accepted), np.zeros(len(data), bool)
    names = tuple(dict.fromkeys([*data.classes.names, *taken.names]))
    codes = np.array([*map(names.index, taken.names), -1])[taken.codes]
    codes = np.maximum(codes, data.classes.codes)
    return SuggestedLabels(names, codes, np.zeros(len(data)), nobody, taken.codes >= 0)


def number_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Return a few round numbers between two values."""
    power = math.floor(math.log10((high - low) / _MOST_TICKS))
    step = next(
        s * 10.0**power for s in (1, 2, 5, 10) if high - low < _MOST_TICKS * s * 10.0**power
    )
    places = (at * step for at in range(math.ceil(low / step), math.floor(high / step) + 1))
    digits = max(7, math.ceil(math.log10(max(abs(low), abs(high)))) - power)
    return [(at, f"{at + 0.0:.{digits}g}".replace("-", "−")) for at in places]


def _date_ticks(low: float, high: float) -> list[tuple[float, str]]:
    """Return a few evenly spaced first days of years or of months, or else days."""
    first, last = day_of(low), day_of(high)
    months = range(12 * first.year + first.month - (first.day == 1), 12 * last.year + last.month)
    if len(months) < 3:
        days = range(math.ceil(low), math.floor(high) + 1, 1 + int(high - low) // _MOST_TICKS)
        return [(day, day_of(day).isoformat()) for day in days]
    step = next(step for step in _MONTH_STEPS if len(months) <= _MOST_TICKS * step)
    starts = (date(month // 12, month % 12 + 1, 1) for month in months if month % step == 0)
    return [(number_of(day), day.isoformat()[: 7 if step < 12 else 4]) for day in starts]
