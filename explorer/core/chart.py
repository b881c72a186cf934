"""The few primitives from which every chart is made.

Places are in data units; sizes and widths are in screen pixels at 96 dpi. A colour is "#rrggbb",
or a role that the renderer resolves for its background.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, Mask

INK = "ink"
MUTED = "muted"
QUIET = "quiet"
"""For text that matters less. It has more contrast than `MUTED`."""
PAPER = "paper"
ACCENT = "accent"
LIGHT_ROLES = {
    INK: "#1c2430",
    MUTED: "#8a929e",
    QUIET: "#59636f",
    PAPER: "#ffffff",
    ACCENT: "#1769c2",
}
DARK_ROLES = {
    INK: "#e9edf3",
    MUTED: "#7c8593",
    QUIET: "#a5aebb",
    PAPER: "#171b21",
    ACCENT: "#5aa9fa",
}
LETTER_PIXELS = 6
"""The width of one of the small, evenly spaced `Letters`."""
TEXT_PIXELS = (8.0, 16.0)
"""About the width of a digit and the height of a line, in `Texts` and on the axes."""
_FLATTEST_MAP, _CURVE = 0.42, 0.6


@dataclass(frozen=True)
class Mark:
    """How a point looks: its colour, marker shape and size."""

    fill: str | None
    shape: str = "circle"
    size: float = 6
    opacity: float = 1
    edge: str | None = None
    edge_width: float = 1.4


@dataclass(frozen=True, eq=False)
class Points:
    """Points, each drawn with one of some marks."""

    places: Floats
    marks: tuple[Mark, ...]
    which: Indices
    """Each point's index into `marks`."""


def uniform_points(places: Floats, mark: Mark) -> Points:
    """Make points that all have the same mark."""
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
    """Further polygons: holes, which run the other way round, or islands."""


def bar(centre: float, height: float, colour: str, width: float = 0.8) -> Outline:
    """Make a rectangular outline, as for a bar chart."""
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
    firm: int = 1
    """So many of the first are shown even in a crowd."""
    light: frozenset[int] = frozenset()
    """The texts that are not bold."""


@dataclass(frozen=True, eq=False)
class Pictures:
    """Framed pictures of objects at their places, as many as have room. Earlier ones go first."""

    places: Floats
    objects: Indices
    size: tuple[int, int]
    draw: Callable[[int], "Chart | None"]
    frame: Callable[[int], str]
    """Gives the colour around an object's picture."""


@dataclass(frozen=True, eq=False)
class Image:
    """Grey (rows, columns) or RGB (rows, columns, 3) pixels that fill `bounds`, top row first."""

    pixels: NDArray[np.uint8]
    bounds: "Bounds"
    palette: NDArray[np.uint8] | None = None
    """The RGB colour, (256, 3), to show for each grey."""
    smooth: bool = False
    """Whether it is a photograph, whose pixels should not show when it is enlarged."""


@dataclass(frozen=True, eq=False)
class Letters:
    """Small texts exactly at their places."""

    places: Floats
    texts: tuple[str, ...]
    colour: str = INK
    centred: bool = True
    room: float | None = None
    """As that of `Texts`."""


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


Layer = Points | Lines | Outline | Labels | Letters | Texts | Image | Pictures | Veil


@dataclass(frozen=True)
class Bounds:
    """A rectangle in the chart's own coordinates."""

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

    def holds(self, places: Floats) -> Mask:
        xs, ys = places.T
        return (xs >= self.left) & (xs <= self.right) & (ys >= self.bottom) & (ys <= self.top)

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
    """What to draw, whatever draws it: the window or an exported figure."""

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
    scale: "ColourScale | None" = None


@dataclass(frozen=True, eq=False)
class ColourScale:
    """The legend of a colour gradient."""

    title: str
    palette: NDArray[np.uint8]
    ends: tuple[str, str]
    ticks: tuple[tuple[float, str], ...] = ()
    """Places from 0 to 1 with their values, which are written instead of the ends."""


@dataclass(frozen=True, eq=False)
class Plot:
    """A chart that is laid out for the size of its axes.

    Widths and heights are those of the axes, in the pixels in which `TEXT_PIXELS` holds.
    """

    key: str
    title: str
    chart_for: Callable[[float, float], Chart]
    height_for: Callable[[float], float]
    """Its natural shape: the height that suits a width."""
    framed: bool = True
    """Whether lines mark the axes."""
    scale: ColourScale | None = None
    rigid: bool = False
    """Whether it keeps its shape in a figure of another one."""


def fixed_plot(chart: Chart, key: str = "", title: str = "") -> Plot:
    """Make the plot of a chart that is the same at any size."""
    b = chart.bounds
    own = min(max((b.top - b.bottom) / (b.right - b.left), _FLATTEST_MAP), 1)
    shape = own if chart.equal_scale else _CURVE
    return Plot(
        key, title, lambda width, height: chart, lambda width: shape * width, scale=chart.scale
    )


def _ring(radii: list[float], turn_degrees: float = 0) -> Floats:
    angles = np.radians(turn_degrees) + np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return np.column_stack([np.sin(angles), np.cos(angles)]) * np.array(radii)[:, None]


def _cross(arm: float, half_width: float, turn_degrees: float) -> Floats:
    tip = np.array([-half_width + arm * 1j, half_width + arm * 1j, half_width + half_width * 1j])
    corners = np.concatenate([tip * (-1j) ** quarter for quarter in range(4)])
    corners *= np.exp(1j * np.radians(turn_degrees))
    return np.column_stack([corners.real, corners.imag])


SHAPES: dict[str, Floats] = {
    "circle": _ring([0.5] * 24),
    "square": _ring([0.62] * 4, 45),
    "triangle": _ring([0.68] * 3),
    "diamond": _ring([0.62] * 4),
    "wedge": _ring([0.68] * 3, 180),
    "plus": _cross(0.58, 0.2, 0),
    "star": _ring([0.72, 0.34] * 5),
    "pointer": np.array([(0.7, 0), (-0.5, 0.6), (-0.15, 0), (-0.5, -0.6)]),
    "dash": np.array([(-0.6, -0.1), (0.6, -0.1), (0.6, 0.1), (-0.6, 0.1)]),
    "x": _cross(0.62, 0.09, 45),
}
