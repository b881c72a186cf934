"""A chart as an SVG, PDF, PNG or TIFF file."""

import io
import logging
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, repeat, takewhile
from os import PathLike
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from explorer.charts.catalogue import plot_of, showing_of
from explorer.charts.map_scene import MapStyle
from explorer.charts.plots.trees import TreeStyle
from explorer.charts.typesetting import Paged
from explorer.core.chart import Chart, Plot, fixed_plot
from explorer.core.errors import InputError
from explorer.core.files import replacing
from explorer.core.progress import Progress, Step, silent, within
from explorer.export.layout import draw_plot
from explorer.export.lettering import needs_postscript_font
from explorer.export.panels import page_of
from explorer.export.style import (
    DEFAULT_PRESET,
    DEFAULT_STYLE,
    FIGURE_FORMATS,
    HEIGHTS_MM,
    MM_PER_INCH,
    FigureStyle,
    figure_format,
    pixel_size,
    preset_style,
)
from explorer.study.document import Document

Drawn = Plot | Chart | Sequence[Plot | Chart]

_PAGE_MM = 500
"""The most that a page grows to, unless the style has a height. About six cards stay together."""
_FURTHER_PAGE = "A further page of a figure by Prototype Explorer"
"""In a file's metadata, this tells it from the user's own file of the same name."""
_SETTINGS: dict[Any, Any] = {
    # Text stays editable text.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "prototype-explorer",
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "font.monospace": ["DejaVu Sans Mono"],
    # Hinting would make a text's width depend on the resolution.
    "text.hinting": "no_hinting",
    # A “$” in a name starts no formula.
    "text.parse_math": False,
    "axes.formatter.limits": (-99, 99),
    "path.snap": False,
}
_ONE_AT_A_TIME = threading.Lock()
# Without a date, the same chart gives the same bytes.
_METADATA: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_COMPRESSION: dict[str, dict[str, Any]] = {
    "png": {"compress_level": 3},
    "tiff": {"compression": "tiff_lzw"},
}

# A fallback font that has no bold is no news to the user.
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
logging.getLogger("fontTools.subset").setLevel(logging.ERROR)


def figure_bytes(
    plot: Drawn,
    style: FigureStyle = DEFAULT_STYLE,
    format: str = "png",
    progress: Progress = silent,
) -> bytes:
    """Draw a figure in memory. Its layout is the same in every format and at every dpi.

    Parameters
    ----------
    plot : Plot or Chart, or a list of them
        From `plot_of` or `map_chart`. Several become panels, lettered A, B, C.
    style : FigureStyle, optional
        The size, fonts, titles and legend.
    format : {"png", "tiff", "svg", "pdf"}
        The format of the file.
    progress : callable, optional
        Called with each step of the work. It may raise `Cancelled`.

    Returns
    -------
    bytes
        The content of the file.

    Raises
    ------
    InputError
        If the format is unknown, the text does not fit, or the picture has too many pixels.
    """
    if format not in FIGURE_FORMATS:
        raise InputError(f"“{format}” is no figure format. Choose: {', '.join(FIGURE_FORMATS)}.")
    return _page_bytes(plot, style, format, progress)


def _page_bytes(
    plot: Drawn, style: FigureStyle, format: str, progress: Progress, note: str = ""
) -> bytes:
    progress(Step(0, "Drawing the figure"))
    with figure_settings():
        figure = make_figure(plot, style, within(progress, 0, 0.9))
        if format in _COMPRESSION:
            content = _picture_bytes(_render(figure, style), style, format, note)
        else:
            content = _drawing_bytes([figure], style, format, note)
        # Its points and images need not wait for the garbage collector.
        figure.clear()
    progress(Step(1, "Writing the figure"))
    return content


def make_figure(plot: Drawn, style: FigureStyle, progress: Progress = silent) -> Figure:
    """Make a matplotlib figure of the file's size. Call and render it within `figure_settings`."""
    given = plot if isinstance(plot, Sequence) else [plot]
    plots = [fixed_plot(each) if isinstance(each, Chart) else each for each in given]
    if len(plots) != 1:
        return page_of(plots, style, make_figure, progress)
    inches = style.width_mm / MM_PER_INCH, (style.height_mm or style.width_mm) / MM_PER_INCH
    figure = Figure(inches, dpi=72, frameon=not style.transparent)
    _MeasuringCanvas(figure)
    draw_plot(figure, plots[0], style, progress)
    return figure


def pages_of(drawn: Drawn, style: FigureStyle) -> Sequence[Drawn]:
    """Split a figure that can be, such as the cards, into as many pages as it needs."""
    plot = drawn[0] if isinstance(drawn, Sequence) and len(drawn) == 1 else drawn
    if not isinstance(plot, Paged):
        return [drawn]
    rooms = []

    def empty(width: float, height: float) -> Chart:
        rooms.append((width, height))
        return replace(plot.chart_for(width, height), layers=())

    # The page is laid out once without its content, to learn what the caption and legend leave.
    height = style.height_mm or min(max(_PAGE_MM, 2.5 * style.width_mm), HEIGHTS_MM[1])
    with figure_settings():
        make_figure(replace(plot, chart_for=empty), replace(style, height_mm=height))
    return plot.pages(*rooms[-1])


def save_figure(
    plot: Drawn,
    path: str | PathLike[str],
    style: FigureStyle = DEFAULT_STYLE,
    progress: Progress = silent,
) -> list[Path]:
    """Write a figure to a file.

    Cards that need several pages go into one PDF. In other formats the further pages are files
    beside the first: cards.png, cards-page2.png and so on. Those of the figure that is replaced
    go with it; no other file is touched.

    Parameters
    ----------
    plot : Plot or Chart, or a list of them
        From `plot_of` or `map_chart`. Several become panels, lettered A, B, C.
    path : str or path
        Its ending names the format: .svg, .pdf, .png or .tiff.
    style : FigureStyle, optional
        The size, fonts, titles and legend.
    progress : callable, optional
        Called with each step of the work. It may raise `Cancelled`.

    Returns
    -------
    list of Path
        The files that were written.

    Raises
    ------
    InputError
        If the figure cannot be drawn in this style, or the file cannot be written.
    """
    first = Path(path)
    format, pages = figure_format(first), pages_of(plot, style)
    steps = [within(progress, at / len(pages), (at + 1) / len(pages)) for at in range(len(pages))]
    files = 1 if format == "pdf" else len(pages)
    paths = [first, *(_page_path(first, number) for number in range(2, files + 1))]
    # Whoever replaces the first page means its other pages too, but no other file.
    beside = (_page_path(first, number) for number in count(2))
    old = list(takewhile(_is_further_page, beside)) if first.exists() else []
    if taken := next((each for each in paths[1:] if each.exists() and each not in old), None):
        raise InputError(f"A page would replace “{taken}”. Choose another name for the figure.")
    if files < len(pages):
        with figure_settings():
            figures = list(map(make_figure, pages, repeat(style), steps))
            contents = [_drawing_bytes(figures, style, format)]
    else:
        notes = ["", *[_FURTHER_PAGE] * (files - 1)]
        contents = list(map(_page_bytes, pages, repeat(style), repeat(format), steps, notes))
    for target, content in zip(paths, contents, strict=True):
        with replacing(target) as stream:
            stream.write(content)
    for outdated in old[files - 1 :]:
        try:
            outdated.unlink()
        except OSError as error:
            raise InputError(f"“{outdated}” is outdated, but is in use. Delete it.") from error
    return paths


def _page_path(first: Path, number: int) -> Path:
    return first.with_stem(f"{first.stem}-page{number}")


def _is_further_page(path: Path) -> bool:
    try:
        return path.is_file() and _FURTHER_PAGE.encode() in path.read_bytes()
    except OSError:
        return False


def export_figure(
    study: Document,
    path: str | PathLike[str],
    figure: str | Sequence[str] = "map",
    preset: str = DEFAULT_PRESET,
    trees: TreeStyle | None = None,
    map_style: MapStyle | None = None,
    **style: Any,
) -> None:
    """Write one of a study's figures to a file, or several as panels.

    Parameters
    ----------
    study : Study
        The study to show.
    path : str or path
        Its ending names the format: .svg, .pdf, .png or .tiff.
    figure : str or list of str
        A key of `plot_titles`. Several become panels, lettered A, B, C.
    preset : {"two-columns", "one-column", "slide"}
        The style to start from.
    trees : TreeStyle, optional
        What the dendrogram and the spanning tree show.
    map_style : MapStyle, optional
        What the map shows, such as pictures or arrows.
    **style
        Fields of `FigureStyle` that differ from the preset.

    Raises
    ------
    InputError
        If the study lacks the figure, the style is refused, or the file cannot be written.
    """
    chosen = replace(preset_style(preset), **style)
    showing = replace(showing_of(study), trees=trees or TreeStyle(), style=map_style or MapStyle())
    keys = [figure] if isinstance(figure, str) else figure
    save_figure([plot_of(key, showing) for key in keys], path, chosen)


@contextmanager
def figure_settings() -> Iterator[None]:
    """Use matplotlib's defaults and our settings, whatever the user's are, and then restore those.

    matplotlib takes the fonts of SVG and PDF only from its global settings, so one figure is
    drawn at a time.
    """
    with _ONE_AT_A_TIME, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


class _MeasuringCanvas(FigureCanvasBase):
    """Measures text for the layout with one renderer, which keeps its cache and needs no pixels."""

    def __init__(self, figure: Figure) -> None:
        super().__init__(figure)
        self._renderer = RendererAgg(1, 1, figure.dpi)

    def get_renderer(self) -> RendererAgg:
        return self._renderer


def _render(figure: Figure, style: FigureStyle) -> Image.Image:
    # savefig would round the number of pixels down.
    width_mm, height_mm = figure.get_size_inches() * MM_PER_INCH
    width, height = pixel_size(width_mm, height_mm, style.dpi)
    figure.set_dpi(style.dpi)
    figure.set_size_inches(width / style.dpi, height / style.dpi)
    canvas = RendererAgg(width, height, style.dpi)
    figure.draw(canvas)
    pixels = canvas.buffer_rgba()
    # Each text keeps its renderer, which would hold the pixels until garbage is collected.
    vars(canvas).clear()
    return Image.frombuffer("RGBA", (width, height), pixels, "raw", "RGBA", 0, 1)


def _picture_bytes(picture: Image.Image, style: FigureStyle, format: str, note: str) -> bytes:
    if not style.transparent:
        picture = picture.convert("L" if style.greyscale else "RGB")
    stream = io.BytesIO()
    (texts := PngInfo()).add_text("Description", note)
    noted = {"pnginfo": texts, "description": note} if note else {}
    picture.save(stream, format, dpi=(style.dpi, style.dpi), **_COMPRESSION[format], **noted)
    return stream.getvalue()


def _drawing_bytes(pages: list[Figure], style: FigureStyle, format: str, note: str = "") -> bytes:
    if any(needs_postscript_font(text.get_text()) for page in pages for text in page.findobj(Text)):
        # matplotlib would declare it as TrueType, which strict readers refuse.
        matplotlib.rcParams["pdf.fonttype"] = 3
    stream = io.BytesIO()
    if len(pages) == 1:
        metadata = _METADATA[format] | ({"Description": note} if note else {})
        pages[0].savefig(stream, format=format, dpi=style.dpi, metadata=metadata)
    else:
        with PdfPages(stream, metadata=_METADATA[format]) as document:
            for page in pages:
                document.savefig(page, dpi=style.dpi)
    return stream.getvalue()
