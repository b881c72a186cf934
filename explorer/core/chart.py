"""The few primitives from which every chart is made.

Places are in data units; sizes and widths are in screen pixels at 96 dpi. A colour is "#rrggbb",
or a role that the renderer resolves for its background.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices

INK = "ink"
MUTED = "muted"
PAPER = "paper"
ACCENT = "accent"

LIGHT_ROLES = {INK: "#1c2430", MUTED: "#8a929e", PAPER: "#ffffff", ACCENT: "#1769c2"}
DARK_ROLES = {INK: "#e9edf3", MUTED: "#7c8593", PAPER: "#171b21", ACCENT: "#5aa9fa"}


@dataclass(frozen=True)
class Mark:
    """How a point looks. `shape` is a key of `shapes.SHAPES`."""

    fill: str | None
    shape: str = "circle"
    size: float = 6
    opacity: float = 1
    edge: str | None = None
    edge_width: float = 1.4


@dataclass(frozen=True, eq=False)
class Points:
    places: Floats
    marks: tuple[Mark, ...]
    which: Indices
    """Each point's index into `marks`."""


def uniform_points(places: Floats, mark: Mark) -> Points:
    return Points(places, (mark,), np.zeros(len(places), np.intp))


@dataclass(frozen=True, eq=False)
class Lines:
    """Polylines of equal length, (lines, vertices, 2)."""

    paths: Floats
    colour: str = INK
    width: float = 1
    opacity: float = 1
    dashes: tuple[float, ...] = ()
    """The lengths of strokes and gaps in turn, in widths of the line."""


@dataclass(frozen=True, eq=False)
class Outline:
    """A closed polygon, (vertices, 2)."""

    corners: Floats
    colour: str
    fill_opacity: float = 0.1
    width: float = 1
    holes: tuple[Floats, ...] = ()
    """Polygons that run the other way round."""


def bar(centre: float, height: float, colour: str, width: float = 0.8) -> Outline:
    left, right = centre - width / 2, centre + width / 2
    return Outline(np.array([(left, 0), (right, 0), (right, height), (left, height)]), colour, 1, 0)


@dataclass(frozen=True, eq=False)
class Labels:
    """Texts beside places, most important first. One that finds no free spot is left out.

    Places beyond the last text have no label, and no label may seem to be theirs.
    """

    places: Floats
    texts: tuple[str, ...]
    clearance: float = 8
    """The radius around each place that no text may cover."""


@dataclass(frozen=True, eq=False)
class Image:
    """Grey (rows, columns) or RGB (rows, columns, 3) pixels that fill `bounds`, top row first."""

    pixels: NDArray[np.uint8]
    bounds: "Bounds"
    palette: NDArray[np.uint8] | None = None
    """The RGB colour, (256, 3), to show for each grey."""


LETTER_PIXELS = 6
"""The width of one of the small, evenly spaced `Letters`."""


@dataclass(frozen=True, eq=False)
class Letters:
    """Small texts exactly at their places."""

    places: Floats
    texts: tuple[str, ...]
    colour: str = INK
    centred: bool = True
    room: float | None = None
    """As that of `Texts`."""


TEXT_PIXELS = (8.0, 16.0)
"""About the width of a digit and the height of a line, in `Texts` and on the axes."""


@dataclass(frozen=True, eq=False)
class Texts:
    """Lines of ordinary text exactly at their places, `scale` times the size of the axes' own."""

    places: Floats
    texts: tuple[str, ...]
    colour: str = INK
    anchor: float = 0.5
    """The point of each text that lies at its place: 0 for its left end, 1 for its right."""
    scale: float = 1
    bold: bool = False
    room: float | None = None
    """The width, in data units, beyond which a text is cut in its middle."""


@dataclass(frozen=True)
class Veil:
    """Fades everything drawn so far."""

    opacity: float = 0.6


Layer = Points | Lines | Outline | Labels | Letters | Texts | Image | Veil


@dataclass(frozen=True)
class Bounds:
    left: float
    right: float
    bottom: float
    top: float

    @classmethod
    def around(cls, places: Floats, padding: float = 0.04) -> "Bounds":
        # Column by column is many times faster than along the long axis.
        low, high = np.array([(column.min(), column.max()) for column in places.T]).T
        room = padding * float((high - low).max()) or float(np.abs(high).max()) or 1.0
        return cls(low[0] - room, high[0] + room, low[1] - room, high[1] + room)

    def widened_to(self, aspect: float) -> "Bounds":
        """The least bounds around these, with the same centre, whose width over height is given."""
        half_height = max((self.right - self.left) / aspect, self.top - self.bottom) / 2
        half_width = half_height * aspect
        x, y = (self.left + self.right) / 2, (self.bottom + self.top) / 2
        return Bounds(x - half_width, x + half_width, y - half_height, y + half_height)


@dataclass(frozen=True)
class LegendEntry:
    text: str
    mark: Mark
    key: tuple[str, str] | None = None
    """What to hide to take these objects off the chart; None for a mere explanation."""
    count: int | None = None
    hidden: bool = False
    bands: tuple[str, ...] = ()
    """The colours across a strip, which a figure's legend shows in place of the mark."""


@dataclass(frozen=True)
class LegendSection:
    title: str
    entries: tuple[LegendEntry, ...]


@dataclass(frozen=True, eq=False)
class Chart:
    layers: tuple[Layer, ...]
    bounds: Bounds
    x_title: str = ""
    y_title: str = ""
    equal_scale: bool = False
    x_ticks: tuple[tuple[float, str], ...] | None = None
    y_ticks: tuple[tuple[float, str], ...] | None = None
    """None for numbers chosen by the renderer."""
    legend: tuple[LegendSection, ...] = ()
    caption: str = ""
