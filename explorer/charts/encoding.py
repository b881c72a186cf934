"""What the colours and markers on a map can stand for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.chart import MUTED
from explorer.core.palette import ClassStyle, class_styles_of, gradient_colour
from explorer.core.wording import figure, typed_number
from explorer.data.categories import categories
from explorer.data.dataset import Dataset
from explorer.study.readout import Readout

CLASS = "class"
PREDICTION = "prediction"
PROTOTYPE = "prototype"
_COLUMN = "column:"
_SHADES = 33
_NO_NUMBER = {"", "na", "n/a", "nan", "null", "none", "-"}


@dataclass(frozen=True, eq=False)
class Encoding:
    """A category for each object (-1 for none). A gradient's categories are its shades."""

    key: str
    title: str
    names: tuple[str, ...]
    codes: Indices
    gradient: bool = False
    class_styles: Mapping[str, ClassStyle] = field(default_factory=dict)

    def colour(self, code: int) -> str:
        """Return the colour of a category."""
        if code < 0:
            return MUTED
        if self.gradient:
            return gradient_colour(code / (_SHADES - 1))
        return self._class_styles[code][0]

    def shape(self, code: int) -> str:
        """Return the marker shape of a category."""
        if code < 0 or self.gradient:
            return "circle"
        return self._class_styles[code][1]

    @cached_property
    def _class_styles(self) -> list[tuple[str, str]]:
        return class_styles_of(self.names, self.class_styles)


def encoding_titles(data: Dataset, readout: Readout | None) -> dict[str, str]:
    """Return the titles of the colourings that this data and model offer, the default first."""
    titles = {PROTOTYPE: "Cluster"} if readout and not readout.prototypes_decide else {}
    if data.classes.names:
        titles[CLASS] = "Class"
    if readout and len(readout.model.classes):
        titles[PREDICTION] = "Predicted class"
    if readout:
        titles.setdefault(PROTOTYPE, "Prototype")
    return titles | {_COLUMN + column: column for column in data.metadata}


def default_key(titles: Mapping[str, str]) -> str | None:
    """Return the default colouring, or None: a column colours the objects only if it is chosen."""
    return next((key for key in titles if not key.startswith(_COLUMN)), None)


def encode(key: str | None, data: Dataset, readout: Readout | None, shades: bool) -> Encoding:
    """Return the encoding for a key, or the default one. With `shades`, numbers get a gradient."""
    titles = encoding_titles(data, readout)
    if key is None or key not in titles:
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
    texts = data.metadata[titles[key]]
    column = categories(texts)
    numbers = _numbers(column.names) if shades and texts != data.labels else None
    if numbers is None:
        return Encoding(
            key, titles[key], column.names, column.codes, class_styles=data.class_styles
        )
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    shade = np.nan_to_num(np.rint((numbers - low) / (high - low) * (_SHADES - 1)), nan=-1)
    names = tuple(map(figure, np.linspace(low, high, _SHADES)))
    return Encoding(key, titles[key], names, np.append(shade, -1).astype(int)[column.codes], True)


def _numbers(texts: tuple[str, ...]) -> Floats | None:
    """Return a column's values if it holds more than two different numbers and nothing else."""
    try:
        numbers = np.array(
            [np.nan if t.casefold() in _NO_NUMBER else typed_number(t) for t in texts]
        )
    except ValueError:
        return None
    numbers[np.isinf(numbers)] = np.nan
    return numbers if len(np.unique(numbers[~np.isnan(numbers)])) > 2 else None
