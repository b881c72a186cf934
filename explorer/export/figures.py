"""A chart as an SVG, PDF or PNG file."""

import io
import logging
import textwrap
import threading
from os import PathLike
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.lines import Line2D

from explorer.charts.chart import INK, LIGHT_ROLES, Chart, Labels
from explorer.charts.placement import shortened
from explorer.charts.plot import Plot
from explorer.core.files import replacing
from explorer.core.progress import Progress, Step, silent
from explorer.export.drawing import draw, marker_style
from explorer.export.formats import figure_format
from explorer.export.style import FigureStyle

_INCHES = (180 / 25.4, 135 / 25.4)
_DPI = 300
_LEGEND_ROWS = 30
_LEGEND_COLUMNS = 3
_CAPTION_LETTERS = 130
_OTHER_SCRIPTS = (
    *("Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Thai", "Droid Sans Fallback"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"),
    "Arial Unicode MS",
)
_SETTINGS = {
    # Text stays editable text, and a "$" in a name stays a "$".
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "text.parse_math": False,
    "text.usetex": False,
    "svg.hashsalt": "prototype-explorer",
    "font.size": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "text.color": LIGHT_ROLES[INK],
}
# matplotlib's settings are global.
_ONE_AT_A_TIME = threading.Lock()
# Without a date, the same chart gives the same bytes.
_METADATA = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


# A fallback font that has no bold is no news to the user.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


def figure_bytes(
    plot: Plot | Chart,
    style: FigureStyle = FigureStyle(),
    format: str = "png",
    progress: Progress = silent,
) -> bytes:
    chart = plot.chart_for(600, 500) if isinstance(plot, Plot) else plot
    progress(Step(0.1, "Drawing the figure"))
    stream = io.BytesIO()
    with _ONE_AT_A_TIME, matplotlib.rc_context(_SETTINGS | _fonts()):  # type: ignore[arg-type]
        _figure(chart).savefig(stream, format=format, dpi=style.dpi, metadata=_METADATA.get(format))
    progress(Step(1, "Writing the figure"))
    return stream.getvalue()


def save_figure(
    plot: Plot | Chart,
    path: str | PathLike[str],
    style: FigureStyle = FigureStyle(),
    progress: Progress = silent,
) -> None:
    """Write the figure in the format that the file's ending names."""
    content = figure_bytes(plot, style, figure_format(Path(path)), progress)
    with replacing(Path(path)) as stream:
        stream.write(content)


def _fonts() -> dict[str, list[str]]:
    """matplotlib's own font, then those installed here that have the scripts it lacks."""
    installed = set(get_font_names())
    return {"font.family": ["DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed)]}


def _figure(chart: Chart) -> Figure:
    figure = Figure(_INCHES, dpi=72, layout="constrained")
    FigureCanvasAgg(figure)
    axes = figure.add_subplot(xlabel=chart.x_title, ylabel=chart.y_title)
    for axis, ticks in ((axes.xaxis, chart.x_ticks), (axes.yaxis, chart.y_ticks)):
        if ticks is not None:
            axis.set_ticks([place for place, _ in ticks], [text for _, text in ticks])
    if chart.caption:
        figure.supxlabel(textwrap.fill(chart.caption, _CAPTION_LETTERS), fontsize=7)
    _add_legend(axes, chart)
    # Equal scale and the labels' places depend on the final size of the axes, and the ticks
    # that equal scale brings can change that size.
    for _ in range(2):
        _set_limits(axes, chart)
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
    figure.set_layout_engine("none")
    _set_limits(axes, chart)
    ordered = sorted(chart.layers, key=lambda layer: isinstance(layer, Labels))
    for depth, layer in enumerate(ordered):
        draw(axes, layer, depth / len(ordered))
    return figure


def _set_limits(axes: Axes, chart: Chart) -> None:
    bounds = chart.bounds
    if chart.equal_scale:
        bounds = bounds.widened_to(axes.bbox.width / axes.bbox.height)
    axes.set(xlim=(bounds.left, bounds.right), ylim=(bounds.bottom, bounds.top))


def _add_legend(axes: Axes, chart: Chart) -> None:
    blank = Line2D([], [], linestyle="")
    rows: list[tuple[Line2D, str]] = []
    for section in chart.legend:
        if section.title:
            rows.append((blank, section.title))
        rows += [
            (Line2D([], [], **marker_style(entry.mark)), entry.text)
            for entry in section.entries
            if not entry.hidden
        ]
    room = _LEGEND_ROWS * _LEGEND_COLUMNS
    if len(rows) > room:
        rows[room - 1 :] = [(blank, f"and {len(rows) - room + 1:,} more")]
    if not rows:
        return
    columns = -(-len(rows) // _LEGEND_ROWS)
    legend = axes.legend(
        [handle for handle, _ in rows],
        [shortened(text, (36, 22, 14)[columns - 1]) for _, text in rows],
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        ncols=columns,
        frameon=False,
        fontsize=7,
        borderaxespad=0,
        handlelength=1,
        handletextpad=0.5,
        labelspacing=0.42,
        columnspacing=1,
    )
    for (handle, _), text in zip(rows, legend.get_texts(), strict=True):
        if handle is blank:
            text.set_fontweight("bold")
