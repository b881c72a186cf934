"""A plot in a matplotlib figure: its axes, ticks, titles, legend, colour bar and caption.

Constrained layout places them. This module chooses what fits: the ticks, the legend's columns,
where a name is cut, and the figure's height. Lengths are in points.
"""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure, SubFigure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.legend_handler import HandlerTuple
from matplotlib.offsetbox import DrawingArea
from matplotlib.patches import Rectangle
from matplotlib.ticker import FixedLocator, MaxNLocator, ScalarFormatter
from matplotlib.transforms import Bbox

from explorer.charts.pictures import spread_out
from explorer.core.arrays import Floats
from explorer.core.chart import (
    Bounds,
    Chart,
    ColourScale,
    Image,
    Layer,
    LegendEntry,
    Lines,
    Plot,
    uniform_points,
)
from explorer.core.errors import InputError
from explorer.core.palette import rgb
from explorer.core.progress import Progress, Step, silent, within
from explorer.export.drawing import Drawing, legend_handles, size_in_points, top_row
from explorer.export.greys import Greys, ink_of
from explorer.export.lettering import LINE, Face, printable
from explorer.export.style import HEIGHTS_MM, POINTS_PER_MM, FigureStyle

Ticks = list[tuple[float, str]]
Recolour = Callable[[Layer], list[Layer]]

_FONT_PIXELS = 12.5
"""The size of the font in which `TEXT_PIXELS` holds."""
_FULL_MAP, _FULL_MAP_PIXEL = 380, 0.58
"""On a map of so many points across, a pixel of a mark takes so many."""
# In font sizes.
_MARGIN, _TICK, _GAP, _RULE, _TITLE, _SMALL = 0.4, 0.35, 0.3, 0.07, 1.15, 0.9
_SMALLEST_AXES, _WIDE_FIGURE, _BAR_LENGTH, _BAR_WIDTH = 4, 46, 20, 0.8
_ROW, _GUTTER, _SWATCH, _LINE_SWATCH, _SWATCH_GAP, _SHORTEST_NAME = 1.32, 1.0, 1.05, 2.3, 0.4, 5
# The most of the figure that each may take.
_BESIDE_SHARE, _BELOW_SHARE, _TEXT_SHARE, _NAMES_SHARE = 0.34, 0.4, 0.2, 0.35
_TITLE_LINES, _AXIS_TITLE_LINES, _NAME_LINES, _CAPTION_LINES = 3, 2, 3, 60
_MOST_ENTRIES, _FEW_ENTRIES = 200, 12
_LEAST_SCALE, _ROUNDS = 0.72, 5


def draw_plot(
    target: Figure | SubFigure, plot: Plot, style: FigureStyle, progress: Progress = silent
) -> Axes:
    """Draw a plot into an empty figure or subfigure, and return its axes.

    A subfigure keeps its size. So does a figure, unless the style has no height: it then gets
    the height that the chart, the legend and the caption need. The figure must have no layout
    engine, and be made and rendered within `figures.figure_settings`. The second half of
    `progress` is reported while it is rendered.
    """
    panel = _Panel(target, plot, style)
    chart = panel.lay_out(within(progress, 0, 0.3))
    across, down = size_in_points(panel.axes)
    pixel = style.font_size / _FONT_PIXELS
    if chart.equal_scale:
        pixel = _FULL_MAP_PIXEL * (math.sqrt(across * down) / _FULL_MAP) ** 0.7
    limits = np.array([panel.axes.get_xlim(), panel.axes.get_ylim()]) * panel.units[:, None]
    view, width = Bounds(*limits.ravel()), across * _FONT_PIXELS / style.font_size
    layers = [new for x in spread_out(chart.layers, view, width) for new in panel.recolour(x)]
    drawing = Drawing(panel.axes, panel.units, pixel, style)
    drawing.add(layers, within(progress, 0.3, 0.5), within(progress, 0.5, 1))
    return panel.axes


def _nested(host: Figure | SubFigure) -> SubFigure:
    """Add a subfigure that fills what the host's title, caption and legend leave.

    Constrained layout makes room for only one of those on each side of a figure.
    """
    return host.add_subfigure(host.add_gridspec()[0], frameon=False)


class _Panel:
    """The axes of a plot and all that stands around them."""

    def __init__(self, target: Figure | SubFigure, plot: Plot, style: FigureStyle) -> None:
        self._target, self._plot, self._style = target, plot, style
        self._size, self._ink = style.font_size, ink_of(style)
        self._chart_for = lru_cache(1)(plot.chart_for)
        self._grows = isinstance(target, Figure) and style.height_mm is None
        width, height = size_in_points(target)
        self._most_height = HEIGHTS_MM[1] * POINTS_PER_MM if self._grows else height
        self._width = width - 2 * _MARGIN * self._size
        self._height = self._most_height - 2 * _MARGIN * self._size
        if min(self._width, self._height) < _SMALLEST_AXES * self._size:
            raise self._too_small()
        self._guess = self._width, min(self._natural_height(self._width), self._height)
        chart = self._chart(*self._guess)
        self.recolour: Recolour = (
            Greys(chart.legend, chart.scale).layers if style.greyscale else lambda x: [x]
        )
        self.units = np.ones(2)
        title = self._paragraph(target.suptitle, style.title, Face(_TITLE * self._size, True))
        self._texts_height = title + self._caption(chart)
        self._legend_height = 0.0
        self._body = _nested(target)
        self._beside = self._add_legend(chart) if style.legend != "none" else False
        self.axes = self._add_axes()
        scale = plot.scale if style.legend != "none" else None
        self._bar = self._add_colour_bar(scale) if scale else None

    def lay_out(self, progress: Progress) -> Chart:
        """Give everything its place, and return the chart for the size that the axes get."""
        size = self._guess
        if self._grows:
            self._set_height(size[1] + self._texts_height + self._legend_height + self._width)
        # The ticks follow from the room, and the room from the ticks: a few rounds settle both.
        laid_out = None
        for attempt in range(_ROUNDS):
            progress(Step(attempt / _ROUNDS, "Laying out the figure"))
            chart = self._chart(*size)
            self._set_limits(chart, *size)
            texts = self._label_axes(chart, *size), chart.caption, size_in_points(self._target)[1]
            if texts == laid_out:
                break
            self._caption(chart)
            self._constrain()
            laid_out = texts
            size = self._wanted_size(may_grow=attempt < _ROUNDS - 1)
        if min(size) < min(_SMALLEST_AXES * self._size, self._natural_height(self._width)):
            raise self._too_small()
        chart = self._chart(*size)
        self._set_limits(chart, *size)
        across, down = size / size_in_points(self.axes)
        _shrink(self.axes, across, down)
        if self._bar and self._beside:
            _shrink(self._bar.axes, 1, down)
        _hide_touching_labels(self.axes.xaxis)
        _hide_touching_labels(self.axes.yaxis)
        if self._bar:
            _hide_touching_labels(self._bar)
            title, face = self._bar.label, Face(_SMALL * self._size, bold=True)
            title.set_text(face.fitted(title.get_text(), size_in_points(self._bar.axes).max()))
        return chart

    def _too_small(self) -> InputError:
        return InputError(
            f"The figure is too small for text of {self._size:g} points. Make it larger, choose "
            "a smaller font, or leave out the legend or the caption."
        )

    def _chart(self, across: float, down: float) -> Chart:
        pixel = self._size / _FONT_PIXELS
        return self._chart_for(float(across / pixel), float(down / pixel))

    def _natural_height(self, across: float) -> float:
        pixel = self._size / _FONT_PIXELS
        return self._plot.height_for(across / pixel) * pixel

    def _set_height(self, height: float) -> None:
        figure = self._target.figure
        figure.set_figheight(min(math.ceil(height - 1e-3), self._most_height) / 72)

    def _constrain(self) -> None:
        figure, pad = self._target.get_figure(root=True), _MARGIN * self._size / 72
        assert figure
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "constrained_layout not applied")
            try:
                ConstrainedLayoutEngine(h_pad=pad, w_pad=pad).execute(figure)
            except UserWarning:
                raise self._too_small() from None
        _round_positions(figure)

    def _wanted_size(self, may_grow: bool) -> tuple[float, float]:
        """Return the size for the axes, and give a figure without a height the one they need."""
        across, down = size_in_points(self.axes)
        natural = self._natural_height(across)
        if self._grows and may_grow:
            height = size_in_points(self._target)[1]
            around = height - size_in_points(self._target.subfigs[0])[1]
            self._set_height(max(height - down + natural, around + self._legend_height))
            down += size_in_points(self._target)[1] - height
        if self._plot.rigid and natural > down:
            across *= down / natural
        return across, min(down, natural) if self._grows or self._plot.rigid else down

    def _paragraph(
        self, add: Callable[..., object], text: str, face: Face, most: int = _TITLE_LINES
    ) -> float:
        """Add a title or a caption, and return its height."""
        most = max(1, min(most, int(_TEXT_SHARE * self._height / (LINE * face.size))))
        if not (lines := face.wrapped(text, self._width, most)):
            return 0
        left = _MARGIN * self._size / size_in_points(self._target)[0]
        add("\n".join(lines), x=left, ha="left", color=self._ink, fontproperties=face.font(text))
        return len(lines) * LINE * face.size + 2 * _MARGIN * self._size

    def _caption(self, chart: Chart) -> float:
        text, face = chart.caption if self._style.caption else "", Face(_SMALL * self._size)
        return self._paragraph(self._target.supxlabel, text, face, _CAPTION_LINES)

    def _add_legend(self, chart: Chart) -> bool:
        """Add the legend beside or below the axes, and return whether it is beside them."""
        key = _Key(chart, _SMALL * self._size, self._ink, self.recolour)
        room, beside = self._height - self._texts_height, _BESIDE_SHARE * self._width
        needed, place = key.height_beside(beside), self._style.legend
        if place == "auto":
            there = self._natural_height(0.85 * self._width) if self._grows else room
            fits = needed <= there or (not self._grows and self._width > 1.3 * room)
            place = "right" if fits and self._width >= _WIDE_FIGURE * self._size else "below"
        if place == "right":
            if self._grows:
                room = min(room, max(needed, self._natural_height(0.8 * self._width)))
            legends = key.add_beside(self._body, beside, room)
        else:
            bar = 4 * self._size * bool(self._plot.scale)
            legends, self._body = key.add_below(self._body, self._width, _BELOW_SHARE * room - bar)
        if self._grows:
            self._legend_height = sum(
                size_in_points(x)[1] + 2 * _MARGIN * self._size for x in legends
            )
        return place == "right"

    def _add_axes(self) -> Axes:
        axes, size, framed = self._body.add_subplot(facecolor="none"), self._size, self._plot.framed
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set(visible=framed, color=self._ink, lw=_RULE * size)
        axes.tick_params(length=_TICK * size * framed, width=_RULE * size, pad=_GAP * size)
        axes.tick_params(colors=self._ink, labelsize=size)
        axes.xaxis.labelpad = axes.yaxis.labelpad = 1.5 * _GAP * size
        # A fixed place for the title, which is not used, spares matplotlib much measuring.
        axes.set_title("", y=1)
        return axes

    def _add_colour_bar(self, scale: ColourScale) -> Axis:
        size, face, upright = self._size, Face(_SMALL * self._size), self._beside
        (ramp,) = self.recolour(Image(scale.palette[None], Bounds(0, 1, 0, 1)))
        assert isinstance(ramp, Image)
        # About the side of the axes, of which the names and the legend will take their part.
        side = 0.6 * self._guess[1] if upright else 0.9 * self._width
        length = min(side, _BAR_LENGTH * size)
        bar = self._body.colorbar(
            ScalarMappable(Normalize(0, 1), ListedColormap(top_row(ramp))),
            ax=self.axes,
            use_gridspec=False,
            location="right" if upright else "bottom",
            anchor=(0.5, 1),
            shrink=length / side,
            aspect=length / (_BAR_WIDTH * size),
            pad=0.5 * size / side,
        )
        bar.outline.set_visible(False)
        assert bar.solids
        bar.solids.set(rasterized=False, edgecolor="face", linewidth=0.3)
        bar.ax.tick_params(length=0, pad=_GAP * size, colors=self._ink, labelsize=face.size)
        font = Face(face.size, bold=True).font(scale.title)
        bar.set_label(printable(scale.title), color=self._ink, fontproperties=font, labelpad=2)
        bar.long_axis.set_label_position("left" if upright else "top")
        if scale.ticks:
            places, texts = zip(*scale.ticks, strict=True)
            bar.set_ticks(places, labels=texts)
            bar.ax.tick_params(length=_TICK * size, width=_RULE * size)
            return bar.long_axis
        bar.set_ticks([0, 1], labels=scale.ends, rotation=90 * upright, rotation_mode="anchor")
        for label, end in zip(bar.long_axis.get_ticklabels(), ("left", "right"), strict=True):
            label.set(ha=end, va="top")
        return bar.long_axis

    def _set_limits(self, chart: Chart, across: float, down: float) -> None:
        b = chart.bounds
        limits = np.array([(b.left, b.bottom), (b.right, b.top)])
        # matplotlib cannot scale numbers near the ends of the floating-point range.
        self.units = np.array([_unit(ends) for ends in limits.T])
        if chart.equal_scale:
            self.units[:] = self.units.max()
        view = Bounds(*(limits / self.units).T.ravel())
        view = view.widened_to(across / down) if chart.equal_scale else view
        self.axes.set(xlim=(view.left, view.right), ylim=(view.bottom, view.top))

    def _label_axes(self, chart: Chart, across: float, down: float) -> list[str]:
        """Set the ticks and the titles for axes of this size, and return what they say."""
        x, y, size, face = self.axes.xaxis, self.axes.yaxis, self._size, Face(self._size)
        _number_ticks(x, across / (4 * size), self.units[0])
        _number_ticks(y, down / (3 * size), self.units[1])
        if chart.x_ticks is not None:
            ticks = _in_view(chart.x_ticks, x, self.units[0])
            if self._plot.framed:
                _name_ticks(x, ticks, face, across)
            else:
                _name_columns(x, ticks, face, across, _NAMES_SHARE * min(self._width, self._height))
        if chart.y_ticks is not None:
            _name_ticks(
                y, _in_view(chart.y_ticks, y, self.units[1]), face, _NAMES_SHARE * self._width
            )
        for axis, chosen, own, room in (
            (x, self._style.x_title, chart.x_title, across),
            (y, self._style.y_title, chart.y_title, down),
        ):
            lines = face.wrapped(own if chosen is None else chosen, room, _AXIS_TITLE_LINES)
            text = "\n".join(lines)
            axis.set_label_text(text, color=self._ink, fontproperties=face.font(text))
        texts = (x.label, y.label, *x.get_ticklabels(), *y.get_ticklabels())
        return [
            f"{text.get_text()} {text.get_fontsize():.1f} {text.get_rotation()}" for text in texts
        ]


def _shrink(axes: Axes, across: float, down: float) -> None:
    """Shrink axes towards the middle of their top, and take them out of any later layout."""
    room = axes.get_position()
    axes.set_position(room.shrunk(across, down).anchored((0.5, 1), room))


def _round_positions(figure: Figure | SubFigure) -> None:
    """Drop the solver's last digits, which vary from run to run and would change a file's bytes."""

    def rounded(box: Bbox) -> Floats:
        return np.round(box.get_points() + 1e-10, 6)

    for part in figure.subfigs:
        part.bbox_relative.set_points(rounded(part.bbox_relative))
        _round_positions(part)
    for axes in figure.axes:
        in_layout = axes.get_in_layout()
        axes.set_position(Bbox(rounded(axes.get_position(original=True))))
        axes.set_in_layout(in_layout)


def _unit(limits: Floats) -> float:
    """Return 1 for numbers that are written out in full, or else a power of ten near them."""
    power = math.floor(math.log10(np.abs(limits).max() or 1))
    return 1.0 if -5 < power < 6 else 10.0 ** max(power, -300)


def _number_ticks(axis: Axis, intervals: float, unit: float) -> None:
    low, high = axis.get_view_interval()
    locator = MaxNLocator(int(min(max(intervals, 4), 8)), steps=[1, 2, 5, 10])
    # Fixed, so that no number for which the layout made no room comes into view later.
    axis.set_major_locator(
        FixedLocator([x for x in locator.tick_values(low, high) if low <= x <= high])
    )
    if unit == 1:
        axis.set_major_formatter(ScalarFormatter(useOffset=False))
    else:
        axis.set_major_formatter(lambda value, _: f"{value * unit:.10g}".replace("-", "−"))


def _in_view(ticks: Sequence[tuple[float, str]], axis: Axis, unit: float) -> Ticks:
    low, high = axis.get_view_interval()
    return sorted((at / unit, text) for at, text in ticks if low <= at / unit <= high)


def _name_ticks(axis: Axis, ticks: Ticks, face: Face, room: float, upright: bool = False) -> None:
    texts = [face.fitted(text, room) for _, text in ticks]
    font = face.font("".join(texts))
    axis.set_ticks([at for at, _ in ticks], texts, fontproperties=font, rotation=90 * upright)


def _name_columns(axis: Axis, ticks: Ticks, face: Face, across: float, below: float) -> None:
    """Name even columns in one line, in a few, or else upright in the room `below`."""
    column, names = across / max(1, len(ticks)), [printable(text) for _, text in ticks]
    scale = min(1, column / (max(map(face.width, names), default=0) + _GAP * face.size))
    if scale >= _LEAST_SCALE:
        return _name_ticks(axis, ticks, Face(scale * face.size), across)
    small = Face(_SMALL * face.size)
    lines = [small.wrapped(name, column - small.size, _NAME_LINES) for name in names]
    if names == list(map(" ".join, lines)):
        places, font = [at for at, _ in ticks], small.font("".join(names))
        axis.set_ticks(places, list(map("\n".join, lines)), fontproperties=font, rotation=0)
    else:
        scale = min(1, max(0.97 * column / face.size, _LEAST_SCALE))
        _name_ticks(axis, ticks, Face(scale * face.size), below, upright=True)


def _hide_touching_labels(axis: Axis) -> None:
    """Hide each tick label that touches the one before it, from the left or from the top."""
    across, (low, high), end = isinstance(axis, XAxis), axis.get_view_interval(), -math.inf
    labels = [x for x in axis.get_ticklabels() if low <= x.get_position()[not across] <= high]
    for label in labels if across else reversed(labels):
        box, size = label.get_window_extent(), float(label.get_fontsize()) * axis.figure.dpi / 72
        middle = box.intervalx.mean() if across else -box.intervaly.mean()
        along = across != bool(label.get_rotation())
        length = max(box.size) + 0.15 * size if along else size
        label.set_visible(middle - length / 2 >= end)
        end = middle + length / 2 if label.get_visible() else end


@dataclass(frozen=True, eq=False)
class _Row:
    """An entry of a legend, or without a swatch a heading or a remark."""

    text: str
    swatch: tuple[Layer, ...] = ()
    bold: bool = False
    entries: int = 1
    """How many of the legend's entries it stands for."""


class _Key:
    """Fits a chart's legend into a given room. Names are shortened before any are left out."""

    def __init__(self, chart: Chart, size: float, ink: str, recolour: Recolour) -> None:
        self._size, self._ink, self._recolour = size, ink, recolour
        curves = {
            x.colour: x for x in chart.layers if isinstance(x, Lines) and not chart.equal_scale
        }
        self._sections: list[tuple[str, list[_Row]]] = []
        self._rows: list[_Row] = []
        for section in chart.legend:
            shown = [entry for entry in section.entries if not entry.hidden and entry.count != 0]
            if rows := _first([_Row(e.text, _swatch(e, curves)) for e in shown], _MOST_ENTRIES):
                self._sections.append((section.title, rows))
                self._rows += [_Row(section.title, (), True, 0), *rows] if section.title else rows
        with_lines = any(isinstance(layer, Lines) for row in self._rows for layer in row.swatch)
        self._swatch = _LINE_SWATCH if with_lines else _SWATCH
        self._indent, self._gutter = size * (self._swatch + _SWATCH_GAP), size * _GUTTER

    def height_beside(self, width: float) -> float:
        """Return the least height at which no name is shortened for the sake of columns."""
        widest = max(map(self._width, self._rows), default=0)
        lines = math.ceil(len(self._rows) / self._columns_in(width, widest))
        return (lines + 0.5) * _ROW * self._size

    def add_beside(self, host: SubFigure, width: float, height: float) -> list[Legend]:
        """Add all sections as one list that runs down the columns."""
        lines = int(height / (_ROW * self._size))
        if not self._rows or lines < 1:
            return []
        return [self._add(host, "outside right upper", self._grid(self._rows, lines, width))]

    def add_below(
        self, host: SubFigure, width: float, height: float
    ) -> tuple[list[Legend], SubFigure]:
        """Add each section as a grid of its own. Also return the part that is left above them."""
        grids, left = [], height / (_ROW * self._size)
        for place, (title, rows) in enumerate(self._sections):
            later = sum(1 + bool(title) for title, _ in self._sections[place + 1 :])
            if (most := int(left) - bool(title) - later) < 1:
                continue
            columns = self._columns_in(width, max(map(self._width, rows)))
            lines = min(most, math.ceil(len(rows) / max(columns, 1 + (len(rows) > _FEW_ENTRIES))))
            grids.append(
                (self._grid(rows, lines, width), Face(self._size, True).fitted(title, width))
            )
            left -= lines + bool(title) + 0.4
        legends = []
        for grid, title in reversed(grids):
            legends.append(self._add(host, "outside lower left", grid, title))
            host = _nested(host)
        return legends, host

    def _grid(self, rows: list[_Row], lines: int, width: float) -> list[list[_Row]]:
        """Return the fewest columns of so many lines, with their names cut to fit the width."""
        narrowest = min(max(map(self._width, rows)), self._indent + _SHORTEST_NAME * self._size)
        if len(rows) > lines * self._columns_in(width, narrowest):
            # The row that counts the rest must be legible.
            narrowest = self._indent + (_SHORTEST_NAME + 1) * self._size
        rows = _first(rows, lines * self._columns_in(width, narrowest))
        # As matplotlib divides them.
        columns = np.array_split(np.array(rows), math.ceil(len(rows) / lines))
        widths = [max(map(self._width, column)) + self._gutter for column in columns]
        fits = sum(widths) <= width + self._gutter
        room = width if fits else (width + self._gutter) / len(columns) - self._gutter
        return [[self._cut(row, room) for row in column] for column in columns]

    def _cut(self, row: _Row, room: float) -> _Row:
        room -= self._indent * bool(row.swatch)
        return replace(row, text=Face(self._size, row.bold).fitted(row.text, room))

    def _columns_in(self, width: float, column: float) -> int:
        return max(1, int((width + self._gutter) / (column + self._gutter)))

    def _width(self, row: _Row) -> float:
        text = self._cut(row, math.inf).text
        return self._indent * bool(row.swatch) + Face(self._size, row.bold).width(text)

    def _add(self, host: SubFigure, where: Any, grid: list[list[_Row]], title: str = "") -> Legend:
        rows, handles, strips = list(chain(*grid)), list[Any](), {}
        for row in rows:
            layers = [new for layer in row.swatch for new in self._recolour(layer)]
            parts = tuple(chain(*(legend_handles(layer, self._size / 13.5) for layer in layers)))
            handles.append(parts or Rectangle((0, 0), 0, 0))
            if layers and isinstance(layers[0], Image):
                strips[parts] = HandlerTuple(ndivide=None, pad=0)
        texts = [row.text for row in rows]
        legend = host.legend(
            handles,
            texts,
            loc=where,
            ncols=len(grid),
            handler_map=strips,
            title=title,
            title_fontproperties=Face(self._size, True).font(title),
            alignment="left",
            prop=Face(self._size).font("".join(texts)),
            labelcolor=self._ink,
            frameon=False,
            borderpad=0,
            borderaxespad=_MARGIN / _SMALL,
            labelspacing=_ROW - 1.04,
            columnspacing=_GUTTER,
            handlelength=self._swatch,
            handleheight=0.8,
            handletextpad=_SWATCH_GAP,
        )
        legend.get_title().set_color(self._ink)
        for row, text, swatch in zip(rows, legend.texts, legend.findobj(DrawingArea), strict=True):
            text.set_fontweight("bold" if row.bold else "normal")
            swatch.set_visible(bool(row.swatch))
        return legend


def _swatch(entry: LegendEntry, curves: dict[str, Lines]) -> tuple[Layer, ...]:
    """Return the layers that stand for an entry: a strip, a marker, a line, or a marked line."""
    if entry.bands:
        return (Image(np.array([list(map(rgb, entry.bands))], np.uint8), Bounds(0, 1, 0, 1)),)
    mark, colour = entry.mark, entry.mark.fill or ""
    marker = uniform_points(np.zeros((1, 2)), replace(mark, size=min(mark.size, 12)))
    if colour in curves and mark.shape == "dash":
        return (curves[colour],)
    # A coloured marker may stand for a line of its colour; a marker in ink may not.
    return (curves[colour], marker) if colour in curves and colour.startswith("#") else (marker,)


def _first(rows: list[_Row], most: int) -> list[_Row]:
    """Return at most so many rows, of which the last counts those that are left out."""
    if len(rows) <= most:
        return rows
    rest = sum(row.entries for row in rows[most - 1 :])
    return [*rows[: most - 1], _Row(f"and {rest:,} more", entries=rest)]
