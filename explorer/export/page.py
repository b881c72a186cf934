"""A figure with everything in its place. Lengths are in points, from the top left corner."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.chart import INK, Bounds, Layer
from explorer.export.lettering import Face


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height


@dataclass(frozen=True)
class Word:
    """One line of text, whose middle is at the height `y`."""

    text: str
    x: float
    y: float
    face: Face
    anchor: float = 0
    """The point of the text that lies at `x`: 0 for its left end, 1 for its right."""
    colour: str = INK
    upright: bool = False
    """Whether it is read from the bottom up, centred on `x` and `y`."""
    backed: bool = False
    """Whether a pale patch parts it from what lies behind."""

    @property
    def box(self) -> Box:
        length, size = self.face.width(self.text), self.face.size
        if self.upright:
            return Box(self.x - size / 2, self.y - length / 2, size, length)
        return Box(self.x - self.anchor * length, self.y - size / 2, length, size)

    def kept_between(self, left: float, right: float) -> "Word":
        box = self.box
        return replace(self, x=self.x + max(0, left - box.x) - max(0, box.right - right))


@dataclass(frozen=True, eq=False)
class Panel:
    """Layers whose `view` fills `area`. Their texts are not drawn: the page has them as words."""

    layers: tuple[Layer, ...]
    view: Bounds
    area: Box
    pixel: float
    """The points to one pixel of a mark's size or a line's width."""
    clipped: bool = False

    def to_page(self, places: Floats) -> Floats:
        view, area = self.view, self.area
        scale = (area.width / (view.right - view.left), area.height / (view.bottom - view.top))
        return (np.asarray(places, float) - (view.left, view.top)) * scale + (area.x, area.y)


def on_page(layers: list[Layer], pixel: float) -> Panel:
    """Of layers whose places are those of the page."""
    return Panel(tuple(layers), Bounds(0, 1, 1, 0), Box(0, 0, 1, 1), pixel)


@dataclass(frozen=True, eq=False)
class Page:
    """A whole figure, or a part of one."""

    width: float = 0
    height: float = 0
    panels: tuple[Panel, ...] = ()
    words: tuple[Word, ...] = ()

    def holding(self, part: "Page", x: float = 0, y: float = 0) -> "Page":
        panels = (
            replace(p, area=p.area._replace(x=p.area.x + x, y=p.area.y + y)) for p in part.panels
        )
        words = (replace(word, x=word.x + x, y=word.y + y) for word in part.words)
        return replace(self, panels=(*self.panels, *panels), words=(*self.words, *words))


def stacked(parts: list[Page], gap: float) -> Page:
    """One below the other."""
    whole = Page()
    for part in (part for part in parts if part.height):
        y = whole.height + gap * bool(whole.height)
        width, height = max(whole.width, part.width), y + part.height
        whole = replace(whole.holding(part, 0, y), width=width, height=height)
    return whole
