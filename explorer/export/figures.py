"""A chart as an SVG, PDF, PNG or TIFF file."""

import io
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from PIL import Image

from explorer.charts.catalogue import plot_of, showing_of
from explorer.charts.plot import Plot, fixed_plot
from explorer.core.chart import Chart
from explorer.core.errors import InputError
from explorer.core.files import replacing
from explorer.core.progress import Progress, Step, silent, within
from explorer.export.drawing import Drawing
from explorer.export.formats import FIGURE_FORMATS, figure_format
from explorer.export.layout import laid_out
from explorer.export.lettering import needs_postscript_font
from explorer.export.page import Page
from explorer.export.style import (
    DEFAULT_PRESET,
    DEFAULT_STYLE,
    POINTS_PER_MM,
    FigureStyle,
    pixel_size,
    preset_style,
)
from explorer.study.document import Document

_SETTINGS: dict[Any, Any] = {
    # Text stays editable text.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "prototype-explorer",
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "font.monospace": ["DejaVu Sans Mono"],
    # Hinting would make a text's width depend on the resolution.
    "text.hinting": "no_hinting",
}
# matplotlib's settings are global.
_ONE_AT_A_TIME = threading.Lock()
# Without a date, the same chart gives the same bytes.
_METADATA = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_COMPRESSION: dict[str, dict[str, Any]] = {
    "png": {"compress_level": 3},
    "tiff": {"compression": "tiff_lzw"},
}

# A fallback font that has no bold is no news to the user.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
logging.getLogger("fontTools.subset").setLevel(logging.ERROR)


def figure_bytes(
    plot: Plot | Chart,
    style: FigureStyle = DEFAULT_STYLE,
    format: str = "png",
    progress: Progress = silent,
) -> bytes:
    """The content of the file. The layout is the same in every format and at every dpi."""
    if format not in FIGURE_FORMATS:
        raise InputError(f"“{format}” is no figure format. Choose: {', '.join(FIGURE_FORMATS)}.")
    progress(Step(0, "Drawing the figure"))
    page, drawing = page_of(plot, style), within(progress, 0.1, 0.8)
    write = _picture if format in _COMPRESSION else _drawing
    content = write(page, style, format, drawing)
    progress(Step(1, "Writing the figure"))
    return content


def page_of(plot: Plot | Chart, style: FigureStyle = DEFAULT_STYLE) -> Page:
    """The layout, whose width and height, in points, are those of the file."""
    with _own_settings():
        return laid_out(fixed_plot(plot) if isinstance(plot, Chart) else plot, style)


def save_figure(
    plot: Plot | Chart,
    path: str | PathLike[str],
    style: FigureStyle = DEFAULT_STYLE,
    progress: Progress = silent,
) -> None:
    """Write the figure in the format that the file's ending names."""
    content = figure_bytes(plot, style, figure_format(Path(path)), progress)
    with replacing(Path(path)) as stream:
        stream.write(content)


def export_figure(
    study: Document,
    path: str | PathLike[str],
    figure: str = "map",
    preset: str = DEFAULT_PRESET,
    **style: Any,
) -> None:
    """One of a study's figures, in a preset with any fields of `FigureStyle` changed."""
    chosen = replace(preset_style(preset), **style)
    save_figure(plot_of(figure, showing_of(study)), path, chosen)


@contextmanager
def _own_settings() -> Iterator[None]:
    """matplotlib's defaults, whatever the user's matplotlibrc says."""
    with _ONE_AT_A_TIME, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _picture(page: Page, style: FigureStyle, format: str, progress: Progress) -> bytes:
    size = pixel_size(page.width / POINTS_PER_MM, page.height / POINTS_PER_MM, style.dpi)
    with _own_settings():
        canvas = RendererAgg(*size, style.dpi)
        Drawing(canvas, page, style.dpi, progress).draw(not style.transparent)
    picture = Image.frombuffer("RGBA", size, canvas.buffer_rgba(), "raw", "RGBA", 0, 1)
    mode = "L" if style.greyscale else "RGB"
    stream = io.BytesIO()
    picture = picture if style.transparent else picture.convert(mode)
    picture.save(stream, format, dpi=(style.dpi, style.dpi), **_COMPRESSION[format])
    return stream.getvalue()


def _drawing(page: Page, style: FigureStyle, format: str, progress: Progress) -> bytes:
    from matplotlib.figure import Figure

    class Content(Artist):
        def draw(self, renderer: RendererBase) -> None:
            Drawing(renderer, page, style.dpi, progress).draw(not style.transparent)

    stream = io.BytesIO()
    with _own_settings():
        if any(needs_postscript_font(word.text) for word in page.words):
            # matplotlib would declare it as TrueType, which strict readers refuse.
            matplotlib.rcParams["pdf.fonttype"] = 3
        figure = Figure((page.width / 72, page.height / 72), dpi=72, frameon=False)
        figure.add_artist(Content())
        figure.savefig(stream, format=format, dpi=72, metadata=_METADATA[format])
    return stream.getvalue()
