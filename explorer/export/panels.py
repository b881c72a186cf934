"""Several plots as the lettered panels of one figure.

Each panel is laid out as a figure of its own, so it gets the height, legend and caption that it
would have alone. A page then draws them side by side. Lengths are in millimetres.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from string import ascii_uppercase

from matplotlib.figure import Figure
from matplotlib.legend import Legend

from explorer.charts.typesetting import Paged
from explorer.core.chart import TEXT_PIXELS, Plot
from explorer.core.errors import InputError
from explorer.core.progress import Progress, within
from explorer.export.greys import ink_of
from explorer.export.lettering import LINE, Face
from explorer.export.style import (
    HEIGHTS_MM,
    MM_PER_INCH,
    MOST_PANELS,
    POINTS_PER_MM,
    WIDTHS_MM,
    FigureStyle,
)

Draw = Callable[[Plot, FigureStyle, Progress], Figure]

# These are rows of text and pictures, which need the whole width.
_WIDE = {"exemplars", "deciding-cases", "traits", "states"}
# In font sizes.
_NARROWEST, _GAP, _TITLE, _MARGIN = 27, 1.0, 1.3, 0.4
# A map across the whole page would dwarf the other panels.
_ALONE = 0.75
_LONG_LEGEND, _TALLEST, _PAGE_PIXELS = 60, 1.4, 2200


class Page(Figure):
    """A figure that draws other figures."""

    def set_dpi(self, val: float) -> None:
        # A drawing's rasterised layers change the resolution while it is being written.
        for figure in self.artists:
            assert isinstance(figure, Figure)
            figure.dpi = val
        Figure.dpi.fset(self, val)  # type: ignore[attr-defined]

    dpi = property(Figure.dpi.fget, set_dpi)  # type: ignore[attr-defined]

    def place(self, panel: Figure, left: float, top: float) -> None:
        """Add a panel, whose upper left corner is so far from the page's."""
        x, y = left / MM_PER_INCH, self.get_figheight() - top / MM_PER_INCH - panel.get_figheight()
        panel.bbox_inches.set_points(panel.bbox_inches.translated(x, y).get_points())
        panel.set_frameon(False)
        self.artists.append(panel)


def page_of(plots: Sequence[Plot], style: FigureStyle, draw: Draw, progress: Progress) -> Page:
    """Arrange plots in reading order, lettered A, B, C."""
    if not 0 < len(plots) <= MOST_PANELS:
        raise InputError(f"A figure holds 1 to {MOST_PANELS} panels, not {len(plots)}.")
    if style.x_title or style.y_title:
        raise InputError("Each panel names its own axes. Leave out the titles of the axes.")
    em, face = style.font_size / POINTS_PER_MM, Face(_TITLE * style.font_size, bold=True)
    heading = face.wrapped(style.title, (style.width_mm - 2 * _MARGIN * em) * POINTS_PER_MM, 3)
    top = len(heading) * LINE * _TITLE * em + 2 * _MARGIN * em * bool(heading)
    rows, gap = _rows(plots, style), _GAP * em

    def drawn(heights: Sequence[float | None], stage: Progress) -> list[list[Figure]]:
        def panel(at: int, width: float, height: float | None) -> Figure:
            letter, part = (
                ascii_uppercase[at],
                within(stage, at / len(plots), (at + 1) / len(plots)),
            )
            own = replace(style, title=f"({letter}) {plots[at].title}".strip())
            try:
                if width < WIDTHS_MM[0] or (height is not None and height < HEIGHTS_MM[0]):
                    raise InputError("It has too little room. Make the figure larger.")
                return _panel(plots[at], replace(own, width_mm=width, height_mm=height), draw, part)
            except InputError as error:
                raise InputError(f"Panel {letter}: {error}") from error

        return [
            [panel(at, width, height) for at in row]
            for (row, width), height in zip(rows, heights, strict=True)
        ]

    share = 1 if style.height_mm is None else 0.5
    panels = drawn([None] * len(rows), within(progress, 0, share))
    heights = [MM_PER_INCH * max(panel.get_figheight() for panel in row) for row in panels]
    around = top + gap * (len(rows) - 1)
    if style.height_mm is not None:
        # The rows share a given height in proportion to what they would take.
        heights = [height * (style.height_mm - around) / sum(heights) for height in heights]
        panels = drawn(heights, within(progress, share, 1))
    inches = style.width_mm / MM_PER_INCH, (around + sum(heights)) / MM_PER_INCH
    page = Page(inches, dpi=72, frameon=not style.transparent)
    corner = _MARGIN * em / MM_PER_INCH
    page.text(
        *(corner / inches[0], 1 - corner / inches[1], "\n".join(heading)),
        va="top",
        color=ink_of(style),
        fontproperties=face.font(style.title),
    )
    for row, (_, width), height in zip(panels, rows, heights, strict=True):
        for place, panel in enumerate(row):
            page.place(panel, place * (width + gap), top)
        top += height + gap
    return page


def _panel(plot: Plot, style: FigureStyle, draw: Draw, progress: Progress) -> Figure:
    """Draw a panel. A hundred cards, or as many lines of legend, are cut short and counted."""
    if style.height_mm:
        return draw(plot, style, progress)
    if isinstance(plot, Paged):
        plot = replace(plot, height_for=partial(_first_page, plot))
    tallest = _TALLEST * style.width_mm
    figure = draw(plot, style, progress)
    keys = sum(len(legend.texts) for legend in figure.findobj(Legend))
    is_long = (
        keys > _LONG_LEGEND
        and not isinstance(plot, Paged)
        and MM_PER_INCH * figure.get_figheight() > tallest
    )
    return draw(plot, replace(style, height_mm=tallest), progress) if is_long else figure


def _first_page(plot: Paged, width: float) -> float:
    """Return the height of the whole rows on a long page, and of a line that counts the rest."""
    first, *rest = plot.pages(width, _PAGE_PIXELS)
    return first.height_for(width) + 2 * TEXT_PIXELS[1] * bool(rest)


def _rows(plots: Sequence[Plot], style: FigureStyle) -> list[tuple[list[int], float]]:
    """Return the panels of each row, and the width of each of them."""
    em, whole = style.font_size / POINTS_PER_MM, style.width_mm
    most = style.per_row or (2 if whole >= 2 * _NARROWEST * em else 1)
    rows: list[list[int]] = []
    full = True
    for at, plot in enumerate(plots):
        wide = plot.key in _WIDE and not style.per_row
        rows += [[]] * (full or wide)
        rows[-1].append(at)
        full = wide or len(rows[-1]) == most

    def width(row: list[int]) -> float:
        if len(row) > 1 or most == 1 or plots[row[0]].key in _WIDE:
            return (whole - _GAP * em * (len(row) - 1)) / len(row)
        return _ALONE * whole

    return [(row, width(row)) for row in rows]
