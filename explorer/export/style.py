"""How a figure is printed, and the formats of files. It loads neither NumPy nor matplotlib."""

from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from explorer.core.errors import InputError

MM_PER_INCH = 25.4
POINTS_PER_MM = 72 / MM_PER_INCH
LEGENDS = {"auto": "Where it fits", "right": "On the right", "below": "Below", "none": "None"}
# At a lower resolution the smallest letters are under half a pixel, which FreeType refuses.
WIDTHS_MM, HEIGHTS_MM, DPIS, FONT_SIZES = (30, 2000), (20, 5000), (20, 2400), (4, 72)
"""The least and the most that a style may ask for."""
MOST_PANELS = 8
MOST_PIXELS, LONGEST_SIDE = 100_000_000, 60_000
PRESET_TITLES = {"one-column": "One column", "two-columns": "Two columns", "slide": "Slide"}
FIGURE_FORMATS = {
    "svg": "SVG drawing",
    "pdf": "PDF document",
    "png": "PNG picture",
    "tiff": "TIFF picture",
}
TABLE_FORMATS = {"xlsx": "Excel workbook", "csv": "CSV table"}


@dataclass(frozen=True)
class FigureStyle:
    """The size, type, titles and legend of a printed figure.

    Attributes
    ----------
    width_mm : float
        The width of the whole figure.
    height_mm : float, optional
        By default the height that the chart, its legend and its caption need.
    dpi : float
        The resolution of a picture, and of any image within a drawing.
    font_size : float
        In points.
    title : str
        Written above the figure.
    x_title, y_title : str, optional
        By default the chart's own. An empty text leaves the title out.
    caption : bool
        Whether the chart's caption is written below it.
    legend : {"auto", "right", "below", "none"}
        Where the legend stands.
    greyscale : bool
        Whether greys, shapes and dashes replace the colours.
    transparent : bool
        Whether the white background is left out.
    per_row : int, optional
        How many panels stand side by side. By default two, and cards have a row to themselves.

    Raises
    ------
    InputError
        If a size is out of range, or the legend's place is unknown.
    """

    width_mm: float = 180
    height_mm: float | None = None
    dpi: float = 300
    font_size: float = 8
    title: str = ""
    x_title: str | None = None
    y_title: str | None = None
    caption: bool = True
    legend: str = "auto"
    greyscale: bool = False
    transparent: bool = False
    per_row: int | None = None

    def __post_init__(self) -> None:
        _check("width", self.width_mm, WIDTHS_MM, "mm")
        if self.height_mm is not None:
            _check("height", self.height_mm, HEIGHTS_MM, "mm")
        _check("resolution", self.dpi, DPIS, "dpi")
        _check("font size", self.font_size, FONT_SIZES, "points")
        if self.per_row is not None and self.per_row not in range(1, MOST_PANELS + 1):
            raise InputError(f"A row holds 1 to {MOST_PANELS} panels, not {self.per_row!r}.")
        if self.legend not in LEGENDS:
            raise InputError(
                f"A legend cannot be “{self.legend}”. Choose from: {', '.join(LEGENDS)}."
            )


def _check(what: str, value: float, limits: tuple[int, int], unit: str) -> None:
    low, high = limits
    if not (isinstance(value, Real) and low <= float(value) <= high):
        given = f"{value:g}" if isinstance(value, Real) else repr(value)
        raise InputError(f"A figure’s {what} must be from {low} to {high:,} {unit}, not {given}.")


def pixel_size(width_mm: float, height_mm: float, dpi: float) -> tuple[int, int]:
    """Return a picture's width and height in pixels, and refuse one that is too large."""
    width, height = (max(1, round(mm / MM_PER_INCH * dpi)) for mm in (width_mm, height_mm))
    if width * height > MOST_PIXELS or max(width, height) > LONGEST_SIDE:
        raise InputError(
            f"This picture would have {width:,} × {height:,} pixels. The limit is "
            f"{MOST_PIXELS // 10**6} million, and {LONGEST_SIDE:,} on a side. Lower the dpi or "
            "the size, or choose SVG or PDF."
        )
    return width, height


DEFAULT_STYLE, DEFAULT_PRESET = FigureStyle(), "two-columns"


PRESETS = {
    "one-column": FigureStyle(85, font_size=7),
    "two-columns": DEFAULT_STYLE,
    "slide": FigureStyle(254, 142.875, dpi=192, font_size=12),
}


def preset_style(name: str) -> FigureStyle:
    """Return the style of a preset, and refuse an unknown name."""
    if name not in PRESETS:
        raise InputError(f"There is no preset “{name}”. Choose from: {', '.join(PRESETS)}.")
    return PRESETS[name]


def ending_of(path: Path) -> str:
    """Return a file's ending as the key of a format."""
    ending = path.suffix.lower().lstrip(".")
    return "tiff" if ending == "tif" else ending


def figure_format(path: Path) -> str:
    """Return the figure format that a file's ending names, or refuse the name."""
    if (ending := ending_of(path)) not in FIGURE_FORMATS:
        endings = ", ".join(f".{ending}" for ending in FIGURE_FORMATS)
        raise InputError(f"“{path.name}” names no figure format. End it with one of: {endings}.")
    return ending


def table_format(path: Path) -> str:
    """Return the table format that a file's ending names, or refuse the name."""
    if (ending := ending_of(path)) not in TABLE_FORMATS:
        raise InputError(f"“{path.name}” names no table format. End it with .csv or .xlsx.")
    return ending
