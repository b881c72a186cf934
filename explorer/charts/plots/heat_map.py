"""The matrix as a heat map. Cell (row, column) covers x from `column` and y down from `-row`."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from explorer.charts.encoding import CLASS, PROTOTYPE, Encoding, encode
from explorer.core.arrays import Floats, Indices
from explorer.core.chart import (
    ACCENT,
    INK,
    PAPER,
    Bounds,
    Chart,
    ColourScale,
    Image,
    Layer,
    LegendEntry,
    LegendSection,
    Lines,
    Mark,
    Outline,
    Plot,
)
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import drawn
from explorer.core.palette import HEAT, rgb
from explorer.core.progress import Progress, silent
from explorer.core.wording import figure, shortened
from explorer.data.dataset import Dataset
from explorer.learning.dendrogram import Dendrogram
from explorer.study.map_cache import MapCache
from explorer.study.readout import Readout

# Shares of the view.
_GUTTER, _TICK = 0.018, 0.014
_MOST_FRAMED = 2
TREE, FILE = "tree", "file"
_TREE_HEIGHT = 0.2
_FEW_OBJECTS = 20
_STRIP_PIXELS = 9
_NAME_PIXELS = 14
_NAME_LETTERS = 14
_OUTER_BANDS, _NO_GROUP = ("#1c2430", "#e4e4e4", "#858585", "#f0e442"), "#969696"
_PRINTED_DETAIL, _MOST_CELLS = 2, 1200
# The window waits for the cells, so true ones may take only about this long to measure.
_TRUE_SECONDS, _TRUE_SECONDS_IN_A_JOB = 0.008, 0.2
_SCALE_ROWS = 100


def _with_gutter(bounds: Bounds) -> Bounds:
    """Widen bounds so that the gutter lies outside them."""
    share = _GUTTER / (1 - _GUTTER)
    right = bounds.right + share * (bounds.right - bounds.left)
    return replace(bounds, right=right, bottom=bounds.bottom - share * (bounds.top - bounds.bottom))


def _gutter(view: Bounds) -> Outline:
    """Draw the blank paper at which the cells end, however far the view is zoomed in."""
    x, y = _inner_corner(view, _GUTTER)
    right, bottom = _inner_corner(view, -_GUTTER)
    corners = [(x, view.top), (x, y), (view.left, y), (view.left, bottom), (right, bottom)]
    return Outline(np.array([*corners, (right, view.top)]), PAPER, 1, 0)


def _row_marks(rows: Indices, n: int, view: Bounds) -> tuple[Layer, ...]:
    """Draw ticks at these rows and their columns. A few also get a line along each edge."""
    x, y = _inner_corner(view, _TICK)
    ticks = _lines(rows + 0.5, (x, view.right), (y, view.bottom))
    if len(rows) > _MOST_FRAMED:
        return (ticks,)
    return (replace(ticks, width=3), _lines(np.append(rows, rows + 1.0), (0, n), (0, -n)))


def _inner_corner(view: Bounds, share: float) -> tuple[float, float]:
    width, height = view.right - view.left, view.top - view.bottom
    return view.right - share * width, view.bottom + share * height


def _lines(places: Floats, xs: tuple[float, float], ys: tuple[float, float]) -> Lines:
    """Draw lines along the rows at these places between `xs`, and their columns between `ys`."""
    paths = np.empty((2, len(places), 2, 2))
    paths[0, ..., 0], paths[0, ..., 1] = xs, -places[:, None]
    paths[1, ..., 0], paths[1, ..., 1] = places[:, None], ys
    return Lines(paths.reshape(-1, 2, 2), ACCENT)


@dataclass(frozen=True, eq=False)
class HeatMap:
    """The matrix in a chosen order, with what is needed to colour and name its rows."""

    data: Dataset
    order: Indices
    groups: Encoding
    """What the coloured strips show."""
    grouped: bool
    """Whether the order keeps each of those groups together."""
    scale: tuple[float, float]
    """The dissimilarities at the dark and the pale end."""
    tree: Dendrogram | None = None

    @cached_property
    def places(self) -> Indices:
        """Return each object's row, or -1 for one that is left out."""
        places = np.full(len(self.data), -1)
        places[self.order] = np.arange(len(self.order))
        return places

    @cached_property
    def bands(self) -> list[tuple[str, ...]]:
        """Return three colours across each group's strip, then those for no group.

        The outer band tells apart groups that share a colour, as markers do on the map.
        """
        bands, seen = list[tuple[str, ...]](), Counter[str]()
        for colour in map(self.groups.colour, range(len(self.groups.names))):
            outer = (colour, *_OUTER_BANDS)
            bands.append((outer[seen[colour] % len(outer)], colour, colour))
            seen[colour] += 1
        return [*bands, (_NO_GROUP,) * 3]

    @cached_property
    def strip_colours(self) -> NDArray[np.uint8]:
        return np.array([list(map(rgb, bands)) for bands in self.bands], np.uint8)

    @property
    def bounds(self) -> Bounds:
        n = len(self.order)
        return Bounds(-0.02 * n, n, -n, n * (0.02 + _TREE_HEIGHT * bool(self.tree)))

    def objects_at(self, place: Floats) -> tuple[int, int] | None:
        """Return the objects of the row and the column at a place."""
        row, column, n = -place[1], place[0], len(self.order)
        inside = 0 <= row < n and 0 <= column < n
        return (int(self.order[int(row)]), int(self.order[int(column)])) if inside else None

    def objects_between(self, corners: Floats) -> Indices:
        """Return the objects of the rows that some places span."""
        first, last = -corners[:, 1].max(), -corners[:, 1].min()
        return np.sort(self.order[max(0, int(first)) : max(0, int(np.ceil(last)))])


def order_titles(data: Dataset, readout: Readout | None) -> dict[str, str]:
    """Return the titles of the orders that this data and model offer, the default first."""
    titles = {CLASS: "Class"} if data.classes.names else {}
    if readout:
        titles[PROTOTYPE] = readout.noun.capitalize()
    return titles | {TREE: "Similarity tree (UPGMA)", FILE: "Order in the file"}


def heat_map(
    data: Dataset,
    readout: Readout | None,
    map_cache: MapCache,
    by: str,
    progress: Progress = silent,
) -> HeatMap:
    """Order the matrix for a heat map. `by` is a key of `order_titles`."""
    n = len(data)
    groups = encode(by, data, readout, shades=False)
    sample = _sample_of(data.dissimilarities)
    # Neither the zero diagonal nor a far outlier may push all other values to one end.
    low, high = np.quantile(sample[sample > 0], (0.005, 0.99)).tolist() if sample.any() else (0, 1)
    scale = (low if high > 1.01 * low and n > _FEW_OBJECTS else 0, high)
    if by == TREE:
        tree = map_cache.dendrogram(data, progress)
        return HeatMap(data, tree.order, groups, False, scale, tree)
    if by == FILE:
        return HeatMap(data, np.flatnonzero(data.active), groups, False, scale)
    main_axis = map_cache.projection("pcoa", progress).coordinates[:, 0]
    codes = groups.codes
    if by == PROTOTYPE and readout:
        keys = (main_axis, codes, readout.predicted)
    else:
        keys = (main_axis, codes, (codes < 0).astype(int))
    order = np.lexsort(keys)
    return HeatMap(data, order[data.active[order]], groups, True, scale)


def heat_map_chart(
    heat: HeatMap, view: Bounds, width: float, height: float, printed: bool = False
) -> Chart:
    """Draw the part in `view`, from no more cells than pixels, or a few more if `printed`."""
    detail = _detail(width, height) if printed else 1
    n = len(heat.order)
    rows, top, bottom = _visible(-view.top, -view.bottom, detail * height, n)
    columns, left, right = _visible(view.left, view.right, detail * width, n)
    seconds = _TRUE_SECONDS_IN_A_JOB if printed else _TRUE_SECONDS
    entries, estimated = _entries(
        heat.data.dissimilarities, heat.order[rows], heat.order[columns], seconds
    )
    low, high = heat.scale
    shades = Geometry("given", (high - low) / 255).apply(entries)
    shades -= 255 * low / (high - low)
    layers: list[Layer] = [
        Image(shades.clip(0, 255).astype(np.uint8), Bounds(left, right, -bottom, -top), HEAT)
    ]
    if heat.tree:
        tallest = heat.tree.brackets[..., 1].max(initial=0) or 1
        scale, base = (1, 0.97 * _TREE_HEIGHT * n), (0, 0.02 * n)
        brackets = _in_view(heat.tree.brackets, view, detail * width) / (1, tallest) * scale + base
        layers.append(Lines(brackets, INK, min(max(0.4 * width / n, 0.4), 1) if printed else 1))
    if heat.groups.names:
        colours = heat.strip_colours
        codes = heat.groups.codes
        x, y = max(view.left, heat.bounds.left), min(view.top, 0.02 * n)
        across = _STRIP_PIXELS * (view.right - view.left) / width
        down = _STRIP_PIXELS * (view.top - view.bottom) / height
        if printed:
            # On paper the strips fill the margin, whatever its width, and hide no cell.
            down *= 0.018 * (view.right - view.left) / across
            across = 0.018 * (view.right - view.left)
        layers += [
            Image(colours[codes[heat.order[rows]]], Bounds(x, x + across, -bottom, -top)),
            Image(
                colours[codes[heat.order[columns]]].swapaxes(0, 1), Bounds(left, right, y - down, y)
            ),
        ]
    layers += [_gutter(view)] * (not printed)
    row_pixels = height / (view.top - view.bottom)
    names = _row_names(heat, top, bottom, row_pixels)
    notes = ["The shades are estimated from landmarks."] * estimated
    if heat.tree and heat.tree.sample:
        notes.append(
            f"The tree is of a sample of {heat.tree.sample:,} objects; each other one stands "
            "beside its nearest."
            if heat.tree.sample < n
            else "The tree is estimated from landmarks."
        )
    bounds = _with_gutter(heat.bounds)
    return Chart(tuple(layers), bounds, x_ticks=(), y_ticks=names, caption=" ".join(notes))


def heat_map_plot(heat: HeatMap, zoom: Bounds | None = None) -> Plot:
    """Make the heat map a plot, with a colour scale and a key to the strips."""
    n, groups = len(heat.order), heat.groups
    view = zoom or heat.bounds
    present = np.unique(groups.codes[heat.order]).tolist() if groups.names else []
    names = (*groups.names, "none")
    entries = tuple(
        LegendEntry(names[code], Mark(heat.bands[code][1], "square", 9), bands=heat.bands[code])
        for code in sorted(present, key=lambda code: code < 0)
    )
    order = "the similarity tree (UPGMA)" if heat.tree else groups.title.lower()
    caption = f"{n:,} objects, " + (
        f"ordered by {order}." if heat.tree or heat.grouped else "in the order of the file."
    )

    def chart_for(width: float, height: float) -> Chart:
        chart = heat_map_chart(heat, view, width, height, printed=True)
        sampled = min(view.right, n) - max(view.left, 0) > _detail(width, height) * width
        spacing = " Evenly spaced rows and columns are shown." * bool(sampled)
        return replace(
            chart,
            bounds=view,
            x_title="The same objects, in the same order",
            y_title="Objects",
            legend=(LegendSection(groups.title, entries),),
            caption=f"{caption}{spacing} {chart.caption}".strip(),
        )

    shape = min(max((view.top - view.bottom) / (view.right - view.left), 0.4), 1.5)
    low, high = heat.scale
    scale = ColourScale("Dissimilarity", HEAT, (f"≤ {figure(low)}", f"≥ {figure(high)}"))
    return Plot(
        "", "", chart_for, lambda width: shape * width, framed=False, scale=scale, rigid=True
    )


def scale_chart() -> Chart:
    """Draw the colours from zero to the top value."""
    bounds = Bounds(0, 1, 0, 1)
    return Chart((Image(np.arange(256, dtype=np.uint8)[None], bounds, HEAT),), bounds)


def selection_layers(heat: HeatMap, objects: Indices, view: Bounds) -> tuple[Layer, ...]:
    """Mark the rows and columns of the selected objects."""
    rows = heat.places[objects]
    return _row_marks(rows[rows >= 0], len(heat.order), view)


def _entries(
    dissimilarities: Dissimilarities, rows: Indices, columns: Indices, seconds: float
) -> tuple[NDArray[np.number], bool]:
    """Return true entries if they take no longer, or else estimates, and whether they are those."""
    dear = len(rows) * len(columns) * dissimilarities.pair_seconds > seconds
    if dear and dissimilarities.is_approximate:
        return dissimilarities.estimate(rows, columns), True
    return dissimilarities.block(rows, columns), False


def _sample_of(dissimilarities: Dissimilarities) -> NDArray[np.number]:
    n = len(dissimilarities)
    rows, columns = (
        np.arange(0, n, max(1, n // _SCALE_ROWS)),
        drawn(n, limits.FULL_MAP.most, seed=0),
    )
    # The first estimate is slow, so it must not be left to the window.
    dissimilarities.estimate(rows[:1], rows[:1])
    return _entries(dissimilarities, rows, columns, _TRUE_SECONDS_IN_A_JOB)[0]


def _detail(width: float, height: float) -> float:
    return min(_PRINTED_DETAIL, _MOST_CELLS / max(width, height))


def _visible(start: float, stop: float, pixels: float, n: int) -> tuple[Indices, int, int]:
    first = min(max(int(start), 0), n - 1)
    last = max(min(int(np.ceil(stop)), n), first + 1)
    count = max(1, min(last - first, int(pixels)))
    return first + ((np.arange(count) + 0.5) * (last - first) / count).astype(int), first, last


def _in_view(brackets: Floats, view: Bounds, width: float) -> Floats:
    """Return the brackets in view that are wider than a pixel."""
    left, right = brackets[:, 0, 0], brackets[:, 3, 0]
    pixel = (view.right - view.left) / width
    return brackets[(right > view.left) & (left < view.right) & (right - left > pixel)]


def _row_names(
    heat: HeatMap, top: int, bottom: int, row_pixels: float
) -> tuple[tuple[float, str], ...]:
    """Return the objects' names where they fit, or else the groups'."""
    if row_pixels >= _NAME_PIXELS:
        named = [(row + 0.5, heat.data.names[heat.order[row]]) for row in range(top, bottom)]
    elif heat.grouped:
        codes = heat.groups.codes[heat.order[top:bottom]]
        edges = np.flatnonzero(np.diff(codes, prepend=-2, append=-2))
        named = [
            (top + (start + stop) / 2, (*heat.groups.names, "none")[codes[start]])
            for start, stop in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True)
        ]
    else:
        named = []
    ticks: list[tuple[float, str]] = []
    for row, name in named:
        if not ticks or (row + ticks[-1][0]) * row_pixels >= _NAME_PIXELS - 1e-6:
            ticks.append((-row, shortened(name, _NAME_LETTERS)))
    return tuple(ticks)
