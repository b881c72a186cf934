"""Prototypes read as real objects: for each its name, its note and a picture of each case.

Places are in pixels, with y down from zero.
"""

import math
import textwrap
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from explorer.charts.encoding import encode
from explorer.charts.pictures import painter_for
from explorer.core.arrays import Floats
from explorer.core.chart import (
    INK,
    MUTED,
    TEXT_PIXELS,
    Bounds,
    Chart,
    Image,
    Layer,
    Letters,
    Lines,
    Mark,
    Outline,
    Plot,
    Texts,
    uniform_points,
)
from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, silent
from explorer.core.wording import counted, figure, percent
from explorer.data.kinds.kind import Keyed, Ruler
from explorer.study.readout import Cases, Readout

MOST_CASES = 50
_SMALL, _LINE = 0.8, 12.0
_LETTER = 0.92 * _SMALL * TEXT_PIXELS[0]
_PICTURE, _LETTERED_PICTURE, _THUMBNAIL = 26.0, 33.0, 36.0
_GAP, _GUTTER, _PADDING, _MARK = 7.0, 14.0, 3.0, 13.0
_HEAD_WIDTHS, _CELL_WIDTHS = (40.0, 150.0), (60.0, 170.0)
_WHOLE_NAME = 7
_NOTE_LINES = 6
_COMPARABLE = 10
"""On one scale, a row that is more times shorter than the longest could not be read."""
_QUIET = "#5a6270"


def exemplar_plot(readout: Readout, count: int, progress: Progress = silent) -> Plot:
    """Make the sheet of each prototype's `count` nearest objects."""
    if not 1 <= count <= MOST_CASES:
        raise InputError(f"A sheet shows 1 to {MOST_CASES} exemplars a prototype, not {count}.")
    owner = (
        "prototype’s nearest objects"
        if readout.prototypes_decide
        else "cluster’s most central members"
    )
    where = " in the learned geometry, which has its own unit" * bool(readout.model.learned)
    caption = f"Each {owner}, nearest first, with their dissimilarity to the prototype{where}."
    return _Sheet(readout, lambda at: readout.exemplars(at, count), figure, caption, progress).plot


def deciding_plot(readout: Readout, progress: Progress = silent) -> Plot:
    """Make the sheet of the objects that each prototype is made of, with their weights."""
    caption = "The objects that each prototype is made of, heaviest first, with their weights."
    return _Sheet(readout, readout.deciding_cases, percent, caption, progress).plot


def _shared_length(ruler: Ruler, rows: Iterable[Cases]) -> int | None:
    """Return the longest object's length, if the rows are alike enough to be drawn to its scale."""
    lengths = {max(map(ruler.length, row.objects.tolist()), default=0) for row in rows} - {0}
    return max(lengths) if lengths and max(lengths) <= _COMPARABLE * min(lengths) else None


def _letters(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


@dataclass(frozen=True)
class _Grid:
    """The sheet has `columns` of prototypes; each has a head, then `across` cases to a line."""

    columns: int
    width: float
    head: float
    across: int

    @property
    def cell(self) -> float:
        return (self.width - self.head) / self.across


class _Sheet:
    def __init__(
        self,
        readout: Readout,
        cases_of: Callable[[int], Cases],
        show: Callable[[float], str],
        caption: str,
        progress: Progress,
    ) -> None:
        self._readout, self._show, self._order = readout, show, readout.by_class
        self._painter = painter = painter_for(readout.data)
        self._cases: dict[int, Cases] = {}
        for done, prototype in enumerate(self._order):
            progress(Step(done / len(self._order), "Finding the exemplars"))
            self._cases[prototype] = cases_of(prototype)
        self._count = max(1, *(len(cases.objects) for cases in self._cases.values()))
        self._pictures: dict[tuple[int, int | None, int], Chart | None] = {}
        first = next((c.first for c in self._cases.values() if c.first is not None), 0)
        sample = painter and painter.picture(first, None, int(_CELL_WIDTHS[1]))
        lettered = sample and any(isinstance(layer, Letters) for layer in sample.layers)
        sentences = [caption, "n counts the objects that a prototype stands for."]
        sentences += [painter.explanation] if painter else []
        self._length = None
        if isinstance(painter, Ruler):
            self._length = _shared_length(painter, self._cases.values())
            sentences.append(
                "Lengths are to one scale." if self._length else "Each row has its own scale."
            )
        self._legend = (painter.legend,) if isinstance(painter, Keyed) else ()
        tinted = sample and any(isinstance(layer, Outline) for layer in sample.layers)
        tinted = tinted and not self._legend
        if tinted and not readout.prototypes_decide and readout.data.classes.names:
            sentences.append("A picture has the colour of its object’s class.")
        self._caption = " ".join(filter(None, sentences))
        self._square = bool(painter and painter.square)
        self._picture = bool(painter) * (
            _THUMBNAIL if self._square else _LETTERED_PICTURE if lettered else _PICTURE
        )
        # Without a picture, or beside a thumbnail, the value stands below the name.
        self._stacked = painter is None or self._square
        self._line = self._picture + _LINE if not self._stacked else max(self._picture, 2 * _LINE)
        shown = (index for cases in self._cases.values() for index in cases.objects.tolist())
        self._longest_name = max((_letters(readout.data.names[i]) for i in shown), default=1)
        values = (value for cases in self._cases.values() for value in cases.values.tolist())
        self._digits = max((len(show(value)) for value in values), default=1)
        self._least_cell = self._cell_needed(bool(lettered))
        colours = encode(None, readout.data, readout, shades=False)
        codes = readout.labels if colours.key == "class" else np.arange(len(readout.names))
        self._marks = [
            Mark(colours.colour(code), colours.shape(code), 8) for code in codes.tolist()
        ]
        self.plot = Plot("", "", self._chart, self._height, framed=False)

    def _cell_needed(self, lettered: bool) -> float:
        names = self._readout.data.names
        sizes = [
            (_letters(names[index]), len(self._show(value)))
            for cases in self._cases.values()
            for index, value in zip(cases.objects.tolist(), cases.values.tolist(), strict=True)
        ]
        letters = max((max(s) if self._stacked else sum(s) + 1 for s in sizes), default=0)
        width = _LETTER * letters + _GAP + (self._picture + _PADDING) * self._square
        least = 0 if self._stacked else _CELL_WIDTHS[0] * (1.8 if lettered else 1)
        return min(max(width, least), _CELL_WIDTHS[1])

    def _grid(self, width: float) -> _Grid:
        names = self._readout.names
        wanted = _MARK + _GAP + 0.9 * 1.1 * TEXT_PIXELS[0] * max(map(_letters, names))
        size = _LETTER * len(self._size_text(int(self._readout.field_sizes.argmax()))) + _GAP
        head = min(max(wanted, size, _HEAD_WIDTHS[0]), _HEAD_WIDTHS[1], 0.35 * width)
        # Beside a number, a short name is never cut: little would be left of it.
        name = 0 if self._stacked else 1.15 * min(self._longest_name, _WHOLE_NAME) + 1.5
        number = _SMALL * TEXT_PIXELS[0] * (self._digits + 0.5 + name)
        number += _GAP + (self._picture + _PADDING) * self._square
        whole = head + self._count * max(self._least_cell, number)
        columns = max(1, min(int((width + _GUTTER) / (whole + _GUTTER)), len(names) // 6))
        each = (width + _GUTTER) / columns - _GUTTER
        # Names are cut a little, and numbers never, before the cases take a second line.
        fitting = max(1, int((each - head) / max(0.7 * self._least_cell, number)))
        lines = math.ceil(self._count / fitting)
        return _Grid(columns, each, head, math.ceil(self._count / lines))

    def _size_text(self, prototype: int) -> str:
        return f"n = {self._readout.field_sizes[prototype]:,}"

    def _note(self, prototype: int, grid: _Grid) -> list[str]:
        note = " ".join(self._readout.model.prototypes[prototype].note.split())
        if not note:
            return []
        letters = max(8, int(grid.width / _LETTER * len(note) / _letters(note)))
        return textwrap.wrap(note, letters, max_lines=_NOTE_LINES, placeholder=" …")

    def _row_height(self, prototype: int, grid: _Grid) -> float:
        lines = max(1, math.ceil(len(self._cases[prototype].objects) / grid.across))
        return lines * (self._line + _PADDING) + _PADDING + _LINE * len(self._note(prototype, grid))

    def _columns(self, grid: _Grid, height: float) -> list[list[int]]:
        """Return the prototypes that fit, column by column."""
        columns: list[list[int]] = [[]]
        used = 0.0
        for prototype in self._order:
            needed = self._row_height(prototype, grid)
            if used + needed > height + 1e-6:
                if len(columns) == grid.columns or needed > height + 1e-6:
                    break
                columns.append([])
                used = 0
            columns[-1].append(prototype)
            used += needed
        return columns

    def _height(self, width: float) -> float:
        grid = self._grid(width)
        height = sum(self._row_height(at, grid) for at in self._order) / grid.columns
        while sum(map(len, self._columns(grid, height))) < len(self._order):
            height += _PADDING
        return height + 1

    def _chart(self, width: float, height: float) -> Chart:
        grid = self._grid(width)
        columns = self._columns(grid, min(height, self._height(width)))
        layers: list[Layer] = []
        if sum(map(len, columns)) < len(self._order):
            columns = self._columns(grid, height - _LINE)
            rest = counted(len(self._order) - sum(map(len, columns)), "more prototype")
            layers.append(_text(f"No room for {rest}.", 0, height - _LINE, width))
        for place, prototypes in enumerate(columns):
            x, y = place * (grid.width + _GUTTER), 0.5
            for prototype in prototypes:
                layers += self._row(prototype, grid, x, y)
                y += self._row_height(prototype, grid)
        bounds = Bounds(0, width, -height, 0)
        return Chart(
            tuple(layers),
            bounds,
            x_ticks=(),
            y_ticks=(),
            legend=self._legend,
            caption=self._caption,
        )

    def _row(self, prototype: int, grid: _Grid, x: float, y: float) -> list[Layer]:
        cases, top = self._cases[prototype], y + _PADDING
        name = _text(self._readout.names[prototype], x + _MARK, top, grid.head - _MARK - _PADDING)
        layers: list[Layer] = [
            Lines(np.array([[(x, -y), (x + grid.width, -y)]]), MUTED, 0.6, 0.7),
            uniform_points(np.array([(x + 6, -top - _LINE / 2)]), self._marks[prototype]),
            replace(name, scale=0.9, bold=True),
            _text(self._size_text(prototype), x, top + _LINE, grid.head - _PADDING, _QUIET),
        ]
        for rank in range(len(cases.objects)):
            line, place = divmod(rank, grid.across)
            corner = (x + grid.head + place * grid.cell, top + line * (self._line + _PADDING))
            layers += self._case(cases, rank, *corner, grid.cell - _GAP)
        note = self._note(prototype, grid)
        start = y + self._row_height(prototype, grid) - _LINE * len(note) - _PADDING / 2
        return layers + [_text(t, x, start + at * _LINE, grid.width) for at, t in enumerate(note)]

    def _case(self, cases: Cases, rank: int, x: float, y: float, width: float) -> list[Layer]:
        index, value = int(cases.objects[rank]), self._show(float(cases.values[rank]))
        name, layers = self._readout.data.names[index], list[Layer]()
        across = min(self._picture, width) if self._square else width
        if self._painter:
            key = (index, cases.first, int(across))
            if key not in self._pictures:
                self._pictures[key] = self._painter.picture(*key)
            if picture := self._pictures[key]:
                if self._length:
                    picture = replace(picture, bounds=replace(picture.bounds, right=self._length))
                layers += _placed(picture, Bounds(x, x + across, -y - self._picture, -y))
        if self._stacked:
            indent = (across + _PADDING) * self._square
            x, room, y = x + indent, max(width - indent, 1), y + (self._line - 2 * _LINE) / 2
            return [*layers, _text(name, x, y, room), _text(value, x, y + _LINE, room, _QUIET)]
        y += self._picture + 1
        digit = _SMALL * TEXT_PIXELS[0]
        room = min(1.15 * digit * self._longest_name, width - digit * (len(value) + 1) - _PADDING)
        room = max(room, width / 3)
        number = _text(value, x + room + _PADDING, y, width - room - _PADDING, _QUIET)
        return [*layers, _text(name, x, y, room), number]


def _text(text: str, x: float, top: float, room: float, colour: str = INK) -> Texts:
    return Texts(np.array([(x, -top - _LINE / 2)]), (text,), colour, 0, _SMALL, room=room)


def _placed(picture: Chart, area: Bounds) -> list[Layer]:
    """Move and stretch the layers of a picture to fill an area."""
    width, height = area.right - area.left, area.top - area.bottom
    own = picture.bounds.widened_to(width / height) if picture.equal_scale else picture.bounds
    scale = (width / (own.right - own.left), height / (own.top - own.bottom))

    def moved(places: Floats) -> Floats:
        places = (places - (own.left, own.bottom)) * scale + (area.left, area.bottom)
        return places.clip((area.left, area.bottom), (area.right, area.top))

    layers: list[Layer] = []
    for layer in picture.layers:
        match layer:
            case Lines():
                layers.append(replace(layer, paths=moved(layer.paths), width=0.7 * layer.width))
            case Outline():
                layers.append(replace(layer, corners=moved(layer.corners)))
            case Letters():
                room = width / (max(1, len(layer.texts)) if layer.centred else 1)
                room = max(room, TEXT_PIXELS[0]) + 0.5
                layers.append(replace(layer, places=moved(layer.places), room=room))
            case Image(bounds=b):
                (left, bottom), (right, top) = moved(
                    np.array([(b.left, b.bottom), (b.right, b.top)])
                )
                layers.append(replace(layer, bounds=Bounds(left, right, bottom, top)))
    return layers
