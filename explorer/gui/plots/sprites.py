"""Markers and labels, drawn once and then stamped."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QIcon, QPainter, QPen, QPixmap, QPolygonF

from explorer.charts.shapes import SHAPES
from explorer.core.chart import INK, PAPER, Mark
from explorer.gui import theme

_SHEET_COLUMNS = 64
_POLYGONS = {name: [QPointF(x, -y) for x, y in corners] for name, corners in SHAPES.items()}


def blank(width: float, height: float, ratio: float) -> QPixmap:
    """A transparent picture of this logical size, at the screen's pixel ratio."""
    pixmap = QPixmap(max(1, math.ceil(width * ratio)), max(1, math.ceil(height * ratio)))
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap


@contextmanager
def painting(pixmap: QPixmap) -> Iterator[QPainter]:
    painter = QPainter(pixmap)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    try:
        yield painter
    finally:
        painter.end()


def paint_mark(painter: QPainter, mark: Mark, centre: QPointF) -> None:
    painter.setBrush(theme.colour(mark.fill, mark.opacity) if mark.fill else Qt.BrushStyle.NoBrush)
    if mark.edge:
        painter.setPen(QPen(theme.colour(mark.edge, mark.opacity), mark.edge_width))
    else:
        painter.setPen(Qt.PenStyle.NoPen)
    painter.drawPolygon(QPolygonF([centre + point * mark.size for point in _POLYGONS[mark.shape]]))


# `dark` is only part of each cache's key.
@lru_cache(4096)
def _sprite(mark: Mark, cell: int, ratio: float, dark: bool) -> QPixmap:
    pixmap = blank(cell / ratio, cell / ratio, ratio)
    with painting(pixmap) as painter:
        paint_mark(painter, mark, QPointF(cell, cell) / (2 * ratio))
    pixmap.setDevicePixelRatio(1)
    return pixmap


def mark_icon(mark: Mark, size: int = 20) -> QIcon:
    ratio = 2
    return QIcon(_sprite(mark, size * ratio, ratio, theme.is_dark()))


@lru_cache(64)
def mark_sheet(marks: tuple[Mark, ...], ratio: float, dark: bool) -> tuple[QPixmap, int, int]:
    """All marks on one picture, with the side of its square cells and their number in a row."""
    reach = max(0.75 * mark.size + (mark.edge_width if mark.edge else 0) for mark in marks)
    cell = 2 * math.ceil(reach * ratio)
    columns = min(len(marks), _SHEET_COLUMNS)
    sheet = blank(cell * columns, cell * math.ceil(len(marks) / columns), 1)
    with painting(sheet) as painter:
        for index, mark in enumerate(marks):
            line, place = divmod(index, columns)
            painter.drawPixmap(place * cell, line * cell, _sprite(mark, cell, ratio, dark))
    return sheet, cell, columns


@lru_cache(1024)
def label_sprite(text: str, ratio: float, dark: bool) -> QPixmap:
    font = QFont()
    font.setPointSizeF(font.pointSizeF() - 1)
    font.setBold(True)
    metrics = QFontMetricsF(font)
    area = QRectF(0, 0, metrics.horizontalAdvance(text) + 5, metrics.height())
    pixmap = blank(area.width(), area.height(), ratio)
    with painting(pixmap) as painter:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(PAPER, 0.8))
        painter.drawRoundedRect(area, 3, 3)
        painter.setFont(font)
        painter.setPen(theme.colour(INK))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
    return pixmap
