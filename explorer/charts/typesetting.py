"""Text, small charts and pictures set one below the other, as on a card.

Places are in pixels. A `Pad` counts y downwards, and its layers have y below zero.
"""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from explorer.charts.encoding import number_ticks
from explorer.charts.placement import place_labels
from explorer.core.arrays import Floats
from explorer.core.chart import (
    INK,
    MUTED,
    QUIET,
    TEXT_PIXELS,
    Bounds,
    Chart,
    Image,
    Labels,
    Layer,
    LegendEntry,
    Letters,
    Lines,
    Outline,
    Plot,
    Points,
    Texts,
    uniform_points,
)

BODY, SMALL = 0.88, 0.8
LINE, GAP = 14.0, 6.0
_FONT_PIXELS = 12.5
# In font sizes, a little more than in the widest font that is used.
_WIDTHS = {
    **dict.fromkeys(" .,:;'’|!ijlIJ/", 0.33),
    **dict.fromkeys("()[]-frt", 0.42),
    **dict.fromkeys("cszkvxy", 0.6),
    **dict.fromkeys("wM×−+=<>&#", 0.9),
    **dict.fromkeys("mW%@…—", 1.0),
}
_INSET, _BAR_ROW = 118.0, 28.0
_MOST_KEYS = 16


@dataclass(frozen=True, eq=False)
class Paged(Plot):
    """A plot that can be split, where it would be too high."""

    pages: Callable[[float, float], Sequence[Plot]] = field(kw_only=True)
    """Gives its pages for axes of a width and a height."""


@lru_cache(4096)
def _letter_width(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.05
    return _WIDTHS.get(letter, 0.79 if letter.isupper() or not letter.isascii() else 0.64)


def width_of(text: str, scale: float = BODY, bold: bool = False) -> float:
    """Estimate the width of a line, rather too much than too little."""
    return sum(map(_letter_width, text)) * _FONT_PIXELS * scale * (1.14 if bold else 1) + 1


def wrapped(text: str, room: float, most: int, scale: float = BODY) -> list[str]:
    """Break a text into at most so many lines, of which the last ends in “…” if some is left."""
    rest, lines = " ".join(text[: 400 * most].split()), list[str]()
    while rest and len(lines) < most:
        ends = np.cumsum([_letter_width(letter) for letter in rest[:400]]) * _FONT_PIXELS * scale
        ending = " …" * bool(len(lines) == most - 1 and ends[-1] > room - 1)
        fitting = max(1, int(np.searchsorted(ends, room - width_of(ending, scale), "right")))
        if fitting < len(rest) and (blank := rest.rfind(" ", 0, fitting + 1)) > 0:
            fitting = blank
        lines.append(rest[:fitting] + ending)
        rest = rest[fitting:].lstrip()
    return lines


def box(area: Bounds, colour: str, opacity: float = 1, edge: float = 0) -> Outline:
    """Make a filled rectangle."""
    a = area
    corners = [(a.left, a.bottom), (a.right, a.bottom), (a.right, a.top), (a.left, a.top)]
    return Outline(np.array(corners), colour, opacity, edge)


class Pad:
    """Collects layers between two margins, from the top down to `y`."""

    def __init__(self, left: float, right: float) -> None:
        self.left, self.right, self.width, self.y = left, right, right - left, 0.0
        self.layers: list[Layer] = []

    def area(self, left: float, width: float, height: float, down: float = 0) -> Bounds:
        """Return a rectangle that begins `down` below the present line's top."""
        return Bounds(left, left + width, -self.y - down - height, -self.y - down)

    def write(
        self,
        text: str,
        x: float,
        room: float,
        colour: str = INK,
        scale: float = BODY,
        anchor: float = 0,
        bold: bool = False,
        down: float = 0,
    ) -> None:
        """Write on the present line, and stay on it."""
        if text and room > 0:
            place = np.array([(x, -self.y - down - LINE / 2)])
            self.layers.append(Texts(place, (text,), colour, anchor, scale, bold, room))

    def paragraph(
        self, text: str, colour: str = INK, most: int = 3, scale: float = BODY, room: float = 0
    ) -> None:
        """Write at most so many lines, across the whole width unless `room` gives another."""
        for line in wrapped(text, room or self.width, most, scale):
            self.write(line, self.left, room or self.width, colour, scale)
            self.y += LINE

    def heading(self, text: str, aside: str = "") -> None:
        """Begin a part below a rule. `aside` names the column at the right."""
        self.y += GAP
        self.layers.append(
            Lines(np.array([[(self.left, -self.y), (self.right, -self.y)]]), MUTED, 0.6, 0.45)
        )
        self.y += GAP / 2
        taken = width_of(aside, SMALL)
        self.write(text.upper(), self.left, self.width - taken - GAP, QUIET, SMALL)
        self.write(aside, self.right, taken, QUIET, SMALL, 1)
        self.y += LINE + 1

    def key(self, entries: Sequence[LegendEntry]) -> None:
        """Write a legend as running text."""
        x = self.left
        for entry in entries[:_MOST_KEYS]:
            room = min(width_of(entry.text, SMALL), self.width - LINE)
            if x + LINE + room > self.right + 1e-6:
                x, self.y = self.left, self.y + LINE
            place = np.array([(x + 5, -self.y - LINE / 2)])
            self.layers.append(uniform_points(place, replace(entry.mark, size=8)))
            self.write(entry.text, x + LINE - 1, room, QUIET, SMALL)
            x += LINE + room + GAP
        self.y += LINE * bool(entries)

    def inset(self, chart: Chart, height: float = _INSET) -> None:
        """Draw a chart with its axes. The title of the upright one stands above it."""
        b = chart.bounds
        across, up = (
            [tick for tick in (number_ticks(*ends) if ticks is None else ticks) if _in(tick, ends)]
            for ticks, ends in (
                (chart.x_ticks, (b.left, b.right)),
                (chart.y_ticks, (b.bottom, b.top)),
            )
        )
        has_rows = bool(chart.y_ticks) and not chart.y_title
        height = _BAR_ROW * len(up) if has_rows else height
        if chart.y_title:
            self.paragraph(chart.y_title, QUIET, 1, SMALL)
        names = min(max((width_of(text, SMALL) for _, text in up), default=0), 0.5 * self.width)
        indent = names + GAP * bool(up)
        self.y += GAP * (not has_rows)
        area = self.area(self.left + indent, self.width - indent, height)
        self.layers += placed(chart, area)
        last = np.inf
        for at, text in sorted(up):
            down = height * (b.top - at) / (b.top - b.bottom)
            if last - down >= LINE - 2:
                ink, last = INK if has_rows else QUIET, down
                self.write(text, self.left + names, names, ink, SMALL, 1, down=down - LINE / 2)
        self.y += height
        self._axis(area, [((at - b.left) / (b.right - b.left), text) for at, text in across])
        self.write(
            chart.x_title, (area.left + area.right) / 2, self.width - indent, QUIET, SMALL, 0.5
        )
        self.y += LINE * bool(chart.x_title)

    def _axis(self, area: Bounds, ticks: list[tuple[float, str]]) -> None:
        if not ticks:
            return
        y, free = area.bottom, area.left - GAP
        strokes = [[(area.left, y), (area.right, y)]]
        for share, text in sorted(ticks):
            x, half = area.left + share * (area.right - area.left), width_of(text, SMALL) / 2
            middle = min(max(x, self.left + half, area.left - GAP + half), self.right - half)
            if middle - half >= free - 1e-6:
                strokes.append([(x, y), (x, y - 3)])
                self.write(text, middle, 2 * half, QUIET, SMALL, 0.5, down=2)
                free = middle + half + GAP / 2
        self.layers.append(Lines(np.array(strokes), MUTED, 0.8))
        self.y += LINE + 1


def _in(tick: tuple[float, str], ends: tuple[float, float]) -> bool:
    slack = 1e-9 * (ends[1] - ends[0])
    return ends[0] - slack <= tick[0] <= ends[1] + slack


def placed(chart: Chart, area: Bounds) -> list[Layer]:
    """Move and stretch the layers of a chart to fill an area."""
    width, height = area.right - area.left, area.top - area.bottom
    own = chart.bounds.widened_to(width / height) if chart.equal_scale else chart.bounds
    scale = (width / (own.right - own.left), height / (own.top - own.bottom))
    low, high = (area.left, area.bottom), (area.right, area.top)

    def moved(places: Floats) -> Floats:
        return ((places - (own.left, own.bottom)) * scale + low).clip(low, high)

    layers: list[Layer] = []
    for layer in chart.layers:
        match layer:
            case Lines():
                layers.append(replace(layer, paths=moved(layer.paths)))
            case Outline():
                holes = tuple(map(moved, layer.holes))
                layers.append(replace(layer, corners=moved(layer.corners), holes=holes))
            case Points():
                layers.append(replace(layer, places=moved(layer.places)))
            case Letters() | Texts():
                room = layer.room and layer.room * scale[0]
                if not room and isinstance(layer, Letters) and layer.centred:
                    room = max(width / max(1, len(layer.texts)), TEXT_PIXELS[0]) + 0.5
                layers.append(replace(layer, places=moved(layer.places), room=room or width))
            case Labels() if layer.texts:
                layers += _labelled(layer, moved(layer.places), area)
            case Image(bounds=b):
                corners = moved(np.array([(b.left, b.bottom), (b.right, b.top)]))
                layers.append(replace(layer, bounds=Bounds(*corners.T.ravel().tolist())))
    return layers


def _labelled(labels: Labels, places: Floats, area: Bounds) -> list[Layer]:
    """Give labels their spots now, or they could stray from their chart into the text."""
    sizes = np.array([(width_of(text, SMALL), LINE - 2) for text in labels.texts])
    room, flip = np.array([(area.left, -area.top), (area.right, -area.bottom)]), (1, -1)
    centres, leaders = place_labels(places * flip, sizes, labels.clearance, room)
    kept = np.flatnonzero(~np.isnan(centres[:, 0]))
    return [
        Lines(leaders.reshape(-1, 2, 2) * flip, MUTED, 0.6),
        Texts(centres[kept] * flip, tuple(labels.texts[at] for at in kept), scale=SMALL),
    ]
