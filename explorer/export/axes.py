"""A chart between its axes: the ticks, the titles, and the texts of its layers."""

import math
from dataclasses import replace

import numpy as np

from explorer.charts.placement import LEADER_WIDTH, place_labels
from explorer.charts.plot import Plot
from explorer.core.chart import INK, Chart, Labels, Letters, Lines, Texts
from explorer.core.errors import InputError
from explorer.export.lettering import LINE, Face, printable
from explorer.export.page import Box, Page, Panel, Word, on_page
from explorer.export.style import FigureStyle

Ticks = list[tuple[float, str]]

_FONT_PIXELS = 12.5
"""The size of the font in which `TEXT_PIXELS` holds."""
# In font sizes.
_TICK, _GAP, _LETTERS, _LABELS, _SMALLEST = 0.35, 0.3, 0.8, 0.82, 4
_NAMES_SHARE, _LEAST_SCALE = 0.35, 0.72
_TITLE_LINES = 2
_FULL_MAP, _FULL_MAP_PIXEL = 380, 0.58
"""On a map of so many points across, a pixel of a mark takes so many."""


def natural_height(plot: Plot, style: FigureStyle, width: float) -> float:
    """About that of `axes_page`, without making the chart."""
    pixel = style.font_size / _FONT_PIXELS
    return plot.height_for(width / pixel) * pixel


def axes_page(plot: Plot, style: FigureStyle, width: float, least: float, most: float) -> Page:
    """As near to the plot's natural height as the `least` and the `most` allow."""
    size, face = style.font_size, Face(style.font_size)
    pixel, tick = size / _FONT_PIXELS, _TICK * size * plot.framed
    # The ticks follow from the room, and the room from the ticks: a few rounds settle both.
    margins = np.zeros(4)
    for attempt in range(4):
        left, right, top, bottom = margins.tolist()
        across = width - left - right
        natural = natural_height(plot, style, across)
        down = min(max(natural, least - top - bottom), most - top - bottom)
        if plot.rigid and natural > 0:
            across, down = across * min(1, down / natural), min(down, natural)
        if min(across, down) < min(_SMALLEST * size, natural_height(plot, style, width)):
            raise InputError(
                f"The figure is too small for text of {size:g} points. Make it larger, choose a "
                "smaller font, or leave out the legend or the caption."
            )
        chart = plot.chart_for(across / pixel, down / pixel)
        view = chart.bounds.widened_to(across / down) if chart.equal_scale else chart.bounds
        x_step = _step(view.left, view.right, across / (4 * size))
        y_step = _step(view.bottom, view.top, down / (2.5 * size))
        if chart.equal_scale:
            y_step = min(x_step, _step(view.bottom, view.top, 3))
        x_ticks = _ticks(chart.x_ticks, view.left, view.right, x_step)
        y_ticks = _ticks(chart.y_ticks, view.bottom, view.top, y_step)
        x_face, turned = _column_face(x_ticks, across, face) if not plot.framed else (face, 0)
        turned = min(turned, _NAMES_SHARE * min(width, most))
        x_title = _title(style.x_title, chart.x_title, face, across)
        y_title = _title(style.y_title, chart.y_title, face, down)
        y_titles = len(y_title) * LINE * size + _GAP * size * bool(y_title)
        names = max((face.width(printable(text)) for _, text in y_ticks), default=0)
        names = (min(names, _NAMES_SHARE * width) + tick + _GAP * size) * bool(y_ticks)
        numbers = (tick + _GAP * size + (turned or 1.1 * size)) * bool(x_ticks)
        x_titles = len(x_title) * LINE * size + _GAP * size * bool(x_title)
        overhang = 0.5 * size * bool(y_ticks)
        edge = 0.5 * size * plot.framed
        needed = np.array([y_titles + names, edge, overhang, max(overhang, numbers + x_titles)])
        if (needed <= margins + 1e-9).all() and (margins - needed).max() < size:
            break
        if attempt < 3:
            margins = needed if attempt < 2 else np.maximum(margins, needed)
    area = Box(left, top, across, down)
    marks = _FULL_MAP_PIXEL * (math.sqrt(across * down) / _FULL_MAP) ** 0.7
    panel = Panel(chart.layers, view, area, marks if chart.equal_scale else pixel, clipped=True)
    words = [
        Word(
            line,
            left + across / 2,
            area.bottom + numbers + (_GAP + (at + 0.5) * LINE) * size,
            face,
            0.5,
        )
        for at, line in enumerate(x_title)
    ] + [
        Word(line, (at + 0.5) * LINE * size, top + down / 2, face, 0.5, upright=True)
        for at, line in enumerate(y_title)
    ]
    words += _x_words(panel, x_ticks, x_face, tick + _GAP * size, turned, area.right + right)
    words += _y_words(panel, y_ticks, face, tick + _GAP * size, left - y_titles)
    panels = (panel, _frame(panel, x_ticks, y_ticks, size)) if plot.framed else (panel,)
    content = Page(panels=panels, words=(*words, *_layer_words(chart, panel, size)))
    for layer in chart.layers:
        if isinstance(layer, Labels) and layer.texts:
            content = content.holding(_labels(layer, panel, Face(_LABELS * size, bold=True)))
    spare = width - area.right - right
    return Page(width, area.bottom + bottom).holding(content, spare / 2)


def _title(chosen: str | None, own: str, face: Face, room: float) -> list[str]:
    return face.wrapped(own if chosen is None else chosen, room, _TITLE_LINES)


def _step(low: float, high: float, room: float) -> float:
    """The least round step that makes no more intervals than there is room for."""
    least = (high - low) / min(max(room, 4), 8)
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))


def _ticks(
    given: tuple[tuple[float, str], ...] | None, low: float, high: float, step: float
) -> Ticks:
    if given is not None:
        return [(place, text) for place, text in given if low <= place <= high]
    power = math.floor(math.log10(step) + 1e-6)
    largest = math.floor(math.log10(max(abs(low), abs(high))))
    form = f",.{max(0, -power)}f" if -5 < largest < 6 else f".{max(1, largest - power + 1)}g"
    values = (step * at for at in range(math.ceil(low / step), math.floor(high / step) + 1))
    return [(value, format(value, form).replace("-", "−")) for value in values]


def _column_face(ticks: Ticks, across: float, face: Face) -> tuple[Face, float]:
    """The font for the names of even columns, and their length if they must be turned upright."""
    if not ticks:
        return face, 0
    column, longest = across / len(ticks), max(face.width(printable(text)) for _, text in ticks)
    scale = min(1, column / (longest + _GAP * face.size))
    if scale >= _LEAST_SCALE:
        return Face(scale * face.size), 0
    scale = min(1, max(0.97 * column / face.size, _LEAST_SCALE))
    return Face(scale * face.size), scale * longest


def _frame(panel: Panel, x_ticks: Ticks, y_ticks: Ticks, size: float) -> Panel:
    area, tick = panel.area, _TICK * size
    strokes = [
        ((area.x, area.bottom), end) for end in ((area.x, area.y), (area.right, area.bottom))
    ]
    strokes += [((x, area.bottom), (x, area.bottom + tick)) for x, _ in _along(panel, x_ticks, 0)]
    strokes += [((area.x - tick, y), (area.x, y)) for y, _ in _along(panel, y_ticks, 1)]
    return on_page([Lines(np.array(strokes), INK)], 0.07 * size)


def _along(panel: Panel, ticks: Ticks, side: int) -> Ticks:
    """At their places on the page, in reading order."""
    return sorted((float(panel.to_page(np.array([at, at]))[side]), text) for at, text in ticks)


def _x_words(
    panel: Panel, ticks: Ticks, face: Face, gap: float, turned: float, width: float
) -> list[Word]:
    """A text that would touch the one before is left out."""
    area, words = panel.area, list[Word]()
    for x, text in _along(panel, ticks, 0):
        text, top = face.fitted(text, turned or area.width), area.bottom + gap
        word = Word(text, x, top + 0.55 * face.size, face, 0.5)
        if turned:
            word = replace(word, y=top + face.width(text) / 2, upright=True)
        word = word.kept_between(area.x - gap, width)
        if not words or word.box.x >= words[-1].box.right + 0.15 * face.size * (not turned):
            words.append(word)
    return words


def _y_words(panel: Panel, ticks: Ticks, face: Face, gap: float, room: float) -> list[Word]:
    words: list[Word] = []
    for y, text in _along(panel, ticks, 1):
        if not words or y >= words[-1].y + face.size:
            words.append(Word(face.fitted(text, room - gap), panel.area.x - gap, y, face, 1))
    return words


def _layer_words(chart: Chart, panel: Panel, size: float) -> list[Word]:
    area, words = panel.area, list[Word]()
    unit = area.width / (panel.view.right - panel.view.left)
    for layer in chart.layers:
        match layer:
            case Letters():
                face, anchor = Face(_LETTERS * size, mono=True), 0.5 * layer.centred
            case Texts():
                face, anchor = Face(layer.scale * size, layer.bold), layer.anchor
            case _:
                continue
        room = min(area.width, unit * layer.room if layer.room else math.inf)
        for (x, y), text in zip(panel.to_page(layer.places).tolist(), layer.texts, strict=True):
            if area.x <= x <= area.right + 1e-6 and area.y <= y <= area.bottom:
                word = Word(face.fitted(text, room), x, y, face, anchor, layer.colour)
                words.append(word.kept_between(area.x, area.right))
    return words


def _labels(labels: Labels, panel: Panel, face: Face) -> Page:
    area = panel.area
    words = [
        Word(face.fitted(t, 0.4 * area.width), 0, 0, face, 0.5, backed=True) for t in labels.texts
    ]
    sizes = np.array([word.box[2:] for word in words]) + 0.25 * face.size
    corners = np.array([(area.x, area.y), (area.right, area.bottom)])
    anchors, clearance = panel.to_page(labels.places), labels.clearance * panel.pixel
    centres, leaders = place_labels(anchors, sizes, clearance, corners)
    spots = zip(words, centres.tolist(), strict=True)
    return Page(
        panels=(on_page([Lines(leaders, INK, LEADER_WIDTH)], panel.pixel),) * bool(len(leaders)),
        words=tuple(replace(word, x=x, y=y) for word, (x, y) in spots if x == x),
    )
