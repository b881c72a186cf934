"""Where the title, the axes, the legend and the caption go. No resolution enters into it."""

import math
from dataclasses import replace
from functools import lru_cache

from explorer.charts.plot import Plot
from explorer.export.axes import axes_page, natural_height
from explorer.export.greys import greyed
from explorer.export.legend import Legend
from explorer.export.lettering import LINE, Face
from explorer.export.page import Page, Word, stacked
from explorer.export.style import HEIGHTS_MM, POINTS_PER_MM, FigureStyle

# In font sizes.
_MARGIN, _GAP, _TITLE, _SMALL, _WIDE = 0.4, 0.7, 1.15, 0.9, 46
_TITLE_LINES, _CAPTION_LINES = 3, 60
_BESIDE_SHARE, _BELOW_SHARE, _TEXT_SHARE = 0.34, 0.4, 0.2
_PROBE = (400, 400)


def laid_out(plot: Plot, style: FigureStyle) -> Page:
    """Without a height in the style the page grows, so a long legend costs the axes nothing."""
    size = style.font_size
    margin, gap = _MARGIN * size, _GAP * size
    full_width = style.width_mm * POINTS_PER_MM
    full_height = (style.height_mm or HEIGHTS_MM[1]) * POINTS_PER_MM
    width, height = full_width - 2 * margin, full_height - 2 * margin
    plot = replace(plot, chart_for=lru_cache(4)(plot.chart_for))
    chart = plot.chart_for(*_PROBE)
    share = _TEXT_SHARE * height
    title = _paragraph(style.title, Face(_TITLE * size, bold=True), width, share, _TITLE_LINES)
    caption_text = chart.caption if style.caption else ""
    caption = _paragraph(caption_text, Face(_SMALL * size), width, share, _CAPTION_LINES)
    room = height - sum(part.height + gap for part in (title, caption) if part.height)
    legend = Legend(chart, plot.scale, _SMALL * size)
    least = room if style.height_mm else 0
    place, beside = style.legend, _BESIDE_SHARE * width
    if place == "auto":
        there = room if style.height_mm else natural_height(plot, style, 0.85 * width)
        fits = legend.height_beside(beside) <= there or (style.height_mm and width > 1.3 * room)
        place = "right" if width >= _WIDE * size and fits else "below"
    if place == "right":
        wanted = max(legend.height_beside(beside), natural_height(plot, style, 0.8 * width))
        key = legend.beside(beside, room if style.height_mm else min(room, wanted))
        across = width - (key.width + 1.5 * gap) * bool(key.height)
        axes = axes_page(plot, style, across, least, room)
        body = replace(axes.holding(key, width - key.width), height=max(axes.height, key.height))
    else:
        key = legend.below(width, _BELOW_SHARE * room) if place == "below" else Page()
        taken = (key.height + gap) * bool(key.height)
        body = stacked([axes_page(plot, style, width, least - taken, room - taken), key], gap)
    content = stacked([title, body, caption], gap)
    total = full_height if style.height_mm else math.ceil(content.height + 2 * margin - 1e-6)
    page = Page(full_width, min(total, full_height)).holding(content, margin, margin)
    return greyed(page, chart.legend) if style.greyscale else page


def _paragraph(text: str, face: Face, width: float, height: float, most: int) -> Page:
    step = LINE * face.size
    lines = face.wrapped(text, width, max(1, min(most, int(height / step))))
    words = tuple(Word(line, 0, (at + 0.5) * step, face) for at, line in enumerate(lines))
    return Page(width, len(lines) * step, words=words)
