"""A figure's legend and colour scale, in as many columns as there is room for."""

import math
from dataclasses import dataclass, replace

import numpy as np

from explorer.charts.palette import rgb
from explorer.charts.plot import ColourScale
from explorer.core.chart import (
    Bounds,
    Chart,
    Image,
    Layer,
    LegendEntry,
    Lines,
    Mark,
    uniform_points,
)
from explorer.export.lettering import Face
from explorer.export.page import Box, Page, Panel, Word, on_page, stacked

# In font sizes.
_ROW, _GUTTER, _SWATCH, _LINE_SWATCH, _SCALE_WIDTH = 1.32, 1.0, 1.45, 2.7, 9
_SHORTEST_NAME = 5
_MOST_ENTRIES = 200
_FEW_ENTRIES = 12


@dataclass(frozen=True, eq=False)
class _Row:
    text: str
    mark: Mark | None = None
    line: Lines | None = None
    bold: bool = False
    bands: tuple[str, ...] = ()


class Legend:
    def __init__(self, chart: Chart, scale: ColourScale | None, size: float) -> None:
        self._size, self._scale = size, scale
        self._pixel = size / 13.5
        lines = {} if chart.equal_scale else _curves(chart)
        sections = ((section.title, _rows(section.entries, lines)) for section in chart.legend)
        self._sections = [(title, rows) for title, rows in sections if rows]
        with_lines = any(row.line for _, rows in self._sections for row in rows)
        self._indent = size * (_LINE_SWATCH if with_lines else _SWATCH)

    def below(self, width: float, height: float) -> Page:
        """Each section as a grid of its own. Names are shortened before any are left out."""
        step, scale = _ROW * self._size, self._colour_scale(width)
        parts, left = [scale], height - scale.height - 0.3 * self._size * len(self._sections)
        for place, (title, rows) in enumerate(self._sections):
            later = sum(1 + bool(title) for title, _ in self._sections[place + 1 :])
            lines = int(min(left / step, 1e6)) - bool(title) - later
            if lines < 1:
                continue
            rows = _first(rows, _MOST_ENTRIES)
            room = width if len(rows) <= _FEW_ENTRIES else (width - _GUTTER * self._size) / 2
            most = min(len(rows), int(width / (self._indent + _GUTTER * self._size)))
            depths = sorted({math.ceil(len(rows) / count) for count in range(1, most + 1)})
            depth = next((d for d in depths if self._span(rows, d, room) <= width), len(rows))
            grid = (
                self._grid(rows, depth, room)
                if depth <= lines
                else self._squeezed(rows, lines, width)
            )
            heading = self._grid([_Row(title, bold=True)], 1, width) if title else Page()
            parts.append(stacked([heading, grid], 0))
            left -= parts[-1].height
        return stacked(parts, 0.3 * self._size)

    def beside(self, width: float, height: float) -> Page:
        """All sections in one list that runs down the columns."""
        scale, rows = self._colour_scale(width), list[_Row]()
        for title, entries in self._sections:
            rows += [*[_Row(title, bold=True)] * bool(title), *_first(entries, _MOST_ENTRIES)]
        gap = 0.5 * self._size
        lines = int((height - scale.height - gap * bool(scale.height)) / (_ROW * self._size))
        grid = self._squeezed(rows, lines, width) if rows and lines > 0 else Page()
        return stacked([scale, grid], gap)

    def height_beside(self, width: float) -> float:
        """The least height at which `beside` need not shorten a name for the sake of columns."""
        rows = [row for _, rows in self._sections for row in _first(rows, _MOST_ENTRIES)]
        count = len(rows) + sum(bool(title) for title, _ in self._sections)
        widest = max((self._width(row) for row in rows), default=1) + _GUTTER * self._size
        columns = max(1, int((width + _GUTTER * self._size) / widest))
        lines = math.ceil(count / columns) + 0.5
        return lines * _ROW * self._size + self._colour_scale(width).height

    def _squeezed(self, rows: list[_Row], lines: int, width: float) -> Page:
        gutter = _GUTTER * self._size
        widest = max(map(self._width, rows[:_MOST_ENTRIES]))
        narrowest = min(widest, self._indent + _SHORTEST_NAME * self._size)
        if len(rows) > lines * int((width + gutter) / (narrowest + gutter)):
            # The row that counts the rest must be legible.
            narrowest = self._indent + (_SHORTEST_NAME + 1) * self._size
        most = max(1, int((width + gutter) / (narrowest + gutter)))
        rows = _first(rows, most * lines)
        columns = math.ceil(len(rows) / lines)
        depth = math.ceil(len(rows) / columns)
        room = (
            width
            if self._span(rows, depth, width) <= width
            else (width + gutter) / columns - gutter
        )
        return self._grid(rows, depth, room)

    def _width(self, row: _Row) -> float:
        face = Face(self._size, row.bold)
        return self._indent * bool(row.mark) + face.width(face.fitted(row.text, math.inf))

    def _span(self, rows: list[_Row], depth: int, room: float) -> float:
        widths = [min(room, self._width(row)) for row in rows]
        columns = [max(widths[at : at + depth]) for at in range(0, len(rows), depth)]
        return sum(columns) + _GUTTER * self._size * (len(columns) - 1) - 1e-6

    def _grid(self, rows: list[_Row], depth: int, room: float) -> Page:
        step, left, right = _ROW * self._size, 0.0, 0.0
        words: list[Word] = []
        layers: list[Layer] = []
        for place, row in enumerate(rows):
            if place and place % depth == 0:
                left = right + _GUTTER * self._size
            y, indent = (place % depth + 0.5) * step, self._indent * bool(row.mark)
            face = Face(self._size, row.bold)
            words.append(Word(face.fitted(row.text, room - indent), left + indent, y, face))
            right = max(right, words[-1].box.right)
            end = left + indent - 0.4 * self._size
            if row.line:
                layers.append(replace(row.line, paths=np.array([[(left, y), (end, y)]])))
            if row.bands:
                half, pixels = 0.45 * self._size, np.array([list(map(rgb, row.bands))], np.uint8)
                layers.append(Image(pixels, Bounds(left, end, y + half, y - half)))
            elif row.mark and not (row.line and row.mark.shape == "dash"):
                mark = replace(row.mark, size=min(row.mark.size, 12))
                layers.append(uniform_points(np.array([((left + end) / 2, y)]), mark))
        height = min(depth, len(rows)) * step
        return Page(right, height, (on_page(layers, self._pixel),), tuple(words))

    def _colour_scale(self, width: float) -> Page:
        if self._scale is None:
            return Page()
        size, face, bold = self._size, Face(self._size), Face(self._size, True)
        ends = self._scale.ends
        width = min(width, max(_SCALE_WIDTH * size, sum(map(face.width, ends)) + size))
        bounds, ramp = Bounds(0, 1, 0, 1), np.arange(256, dtype=np.uint8)[None]
        area = Box(0, _ROW * size, width, 0.8 * size)
        panel = Panel((Image(ramp, bounds, self._scale.palette),), bounds, area, self._pixel)
        # A number is never cut: it would read as another.
        low, high = ends if sum(map(face.width, ends)) < width else ("", "")
        y = area.bottom + 0.8 * size
        title = Word(bold.fitted(self._scale.title, width), 0, 0.6 * size, bold)
        words = (title, Word(low, 0, y, face), Word(high, width, y, face, 1))
        return Page(width, y + 0.6 * size, (panel,), words)


def _rows(entries: tuple[LegendEntry, ...], lines: dict[str | None, Lines]) -> list[_Row]:
    return [
        _Row(e.text, e.mark, lines.get(e.mark.fill) if _is_curve(e) else None, bands=e.bands)
        for e in entries
        if not e.hidden and e.count != 0
    ]


def _curves(chart: Chart) -> dict[str | None, Lines]:
    """The last line of each colour."""
    return {layer.colour: layer for layer in chart.layers if isinstance(layer, Lines)}


def _is_curve(entry: LegendEntry) -> bool:
    """A dash or a coloured marker may stand for a line of its colour; a marker in ink may not."""
    return entry.mark.shape == "dash" or (entry.mark.fill or "").startswith("#")


def _first(rows: list[_Row], most: int) -> list[_Row]:
    if len(rows) <= most:
        return rows
    return [
        *rows[: most - 1],
        _Row(f"and {sum(bool(row.mark) for row in rows[most - 1 :]):,} more"),
    ]
