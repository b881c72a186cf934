"""The layers of a chart, drawn by a QPainter."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import assert_never

import numpy as np
import pyqtgraph as pg
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QFont,
    QFontDatabase,
    QFontMetricsF,
    QIcon,
    QImage,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
    QPolygonF,
)

from explorer.charts.placement import FRAME_WIDTH, LEADER_WIDTH, place_labels, thinned
from explorer.core.arrays import Floats, Indices
from explorer.core.chart import (
    INK,
    LETTER_PIXELS,
    MUTED,
    PAPER,
    SHAPES,
    Bounds,
    Chart,
    Image,
    Labels,
    Layer,
    Letters,
    Lines,
    Mark,
    Outline,
    Pictures,
    Points,
    Texts,
    Veil,
)
from explorer.gui import theme

_SHEET_COLUMNS = 64
_POLYGONS = {name: [QPointF(x, -y) for x, y in corners] for name, corners in SHAPES.items()}
MOST_MARKERS = 12_000
_DOT_PIXELS = 2
_TEXT_SIZE = 12.5
Thumbnail = Callable[[int, int, int, float], QPixmap | None]
"""Gives an object's picture for a width, a height and a pixel ratio."""


def _blank(width: float, height: float, ratio: float) -> QPixmap:
    """Make a transparent picture of this logical size, at the screen's pixel ratio."""
    pixmap = QPixmap(max(1, math.ceil(width * ratio)), max(1, math.ceil(height * ratio)))
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap


@contextmanager
def _painting(pixmap: QPixmap) -> Iterator[QPainter]:
    """Give an antialiasing painter on the picture, and end it afterwards."""
    painter = QPainter(pixmap)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    try:
        yield painter
    finally:
        painter.end()


def _paint_mark(painter: QPainter, mark: Mark, centre: QPointF) -> None:
    painter.setBrush(theme.colour(mark.fill, mark.opacity) if mark.fill else Qt.BrushStyle.NoBrush)
    if mark.edge:
        painter.setPen(QPen(theme.colour(mark.edge, mark.opacity), mark.edge_width))
    else:
        painter.setPen(Qt.PenStyle.NoPen)
    painter.drawPolygon(QPolygonF([centre + point * mark.size for point in _POLYGONS[mark.shape]]))


# `dark` is only part of each cache's key.
@lru_cache(4096)
def _sprite(mark: Mark, cell: int, ratio: float, dark: bool) -> QPixmap:
    pixmap = _blank(cell / ratio, cell / ratio, ratio)
    with _painting(pixmap) as painter:
        _paint_mark(painter, mark, QPointF(cell, cell) / (2 * ratio))
    pixmap.setDevicePixelRatio(1)
    return pixmap


def mark_icon(mark: Mark, size: int = 20) -> QIcon:
    ratio = 2
    return QIcon(_sprite(mark, size * ratio, ratio, theme.is_dark()))


@lru_cache(64)
def _mark_sheet(marks: tuple[Mark, ...], ratio: float, dark: bool) -> tuple[QPixmap, int, int]:
    """Draw all marks on one picture; return it, its cells' side and their number in a row."""
    reach = max(0.75 * mark.size + (mark.edge_width if mark.edge else 0) for mark in marks)
    cell = 2 * math.ceil(reach * ratio)
    columns = min(len(marks), _SHEET_COLUMNS)
    sheet = _blank(cell * columns, cell * math.ceil(len(marks) / columns), 1)
    with _painting(sheet) as painter:
        for index, mark in enumerate(marks):
            line, place = divmod(index, columns)
            painter.drawPixmap(place * cell, line * cell, _sprite(mark, cell, ratio, dark))
    return sheet, cell, columns


@lru_cache(1024)
def _label_sprite(text: str, bold: bool, ratio: float, dark: bool) -> QPixmap:
    font = QFont()
    font.setPointSizeF(font.pointSizeF() - 1)
    font.setBold(bold)
    metrics = QFontMetricsF(font)
    area = QRectF(0, 0, metrics.horizontalAdvance(text) + 5, metrics.height())
    pixmap = _blank(area.width(), area.height(), ratio)
    with _painting(pixmap) as painter:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(PAPER, 0.8))
        painter.drawRoundedRect(area, 3, 3)
        painter.setFont(font)
        painter.setPen(theme.colour(INK))
        painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
    return pixmap


def _paint_raster(
    painter: QPainter,
    xs: Floats,
    ys: Floats,
    which: Indices,
    marks: Sequence[Mark],
    width: float,
    height: float,
) -> None:
    """Paint points as dots, each in the colour of the last point in it, as with markers."""
    # A border of one dot takes the points that lie just outside.
    rows, columns = (int(side // _DOT_PIXELS) + 3 for side in (height, width))
    down = (ys / _DOT_PIXELS + 1).astype(np.int32).clip(0, rows - 1)
    across = (xs / _DOT_PIXELS + 1).astype(np.int32).clip(0, columns - 1)
    colours = [theme.colour(m.fill or m.edge or MUTED, (1 + m.opacity) / 2).rgba() for m in marks]
    dots = np.zeros(rows * columns, np.uint32)
    dots[down * columns + across] = np.array(colours, np.uint32)[which]
    form = QImage.Format.Format_ARGB32
    area = QRectF(-_DOT_PIXELS, -_DOT_PIXELS, columns * _DOT_PIXELS, rows * _DOT_PIXELS)
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
    painter.drawImage(area, QImage(dots.data, columns, rows, 4 * columns, form))


@dataclass(frozen=True)
class Viewport:
    """Which part of the data fills a picture of a given logical size."""

    bounds: Bounds
    width: float
    height: float
    ratio: float = 1

    def to_pixels(self, places: Floats) -> Floats:
        b = self.bounds
        scale = (self.width / (b.right - b.left), self.height / (b.bottom - b.top))
        return (places - (b.left, b.top)) * scale


def picture_of(
    layers: Iterable[Layer], viewport: Viewport, kept: Thumbnail | None = None
) -> QPixmap:
    """Paint the layers onto a new picture of the viewport's size. `kept` draws `Pictures`."""
    pixmap = _blank(viewport.width, viewport.height, viewport.ratio)
    with _painting(pixmap) as painter:
        _paint_layers(painter, layers, viewport, kept)
    return pixmap


def thumbnail(chart: Chart, width: int, height: int, ratio: float) -> QPixmap:
    """Draw a chart without axes or legend."""
    bounds = chart.bounds.widened_to(width / height) if chart.equal_scale else chart.bounds
    return picture_of(chart.layers, Viewport(bounds, width, height, ratio))


def _paint_layers(
    painter: QPainter, layers: Iterable[Layer], viewport: Viewport, kept: Thumbnail | None
) -> None:
    for layer in layers:
        match layer:
            case Points():
                _paint_points(painter, layer, viewport)
            case Lines():
                _paint_lines(painter, layer, viewport)
            case Outline():
                _paint_outline(painter, layer, viewport)
            case Labels():
                _paint_labels(painter, layer, viewport)
            case Letters():
                _paint_letters(painter, layer, viewport)
            case Texts():
                _paint_texts(painter, layer, viewport)
            case Image():
                _paint_image(painter, layer, viewport)
            case Pictures():
                if kept:
                    _paint_pictures(painter, layer, viewport, kept)
            case Veil():
                area = QRectF(0, 0, viewport.width + 1, viewport.height + 1)
                painter.fillRect(area, theme.colour(PAPER, layer.opacity))
            case _:
                assert_never(layer)


def _paint_points(painter: QPainter, points: Points, viewport: Viewport) -> None:
    if not len(points.places):
        return
    ratio, b = viewport.ratio, viewport.bounds
    xs = (points.places[:, 0] - b.left) * (viewport.width / (b.right - b.left))
    ys = (points.places[:, 1] - b.top) * (viewport.height / (b.bottom - b.top))
    reach = max(mark.size for mark in points.marks)
    across, down = viewport.width + reach, viewport.height + reach
    inside = np.flatnonzero((xs > -reach) & (xs < across) & (ys > -reach) & (ys < down))
    xs, ys, which = xs[inside], ys[inside], points.which[inside]
    if len(inside) > MOST_MARKERS:
        _paint_raster(painter, xs, ys, which, points.marks, viewport.width, viewport.height)
    if not 0 < len(inside) <= MOST_MARKERS:
        return
    sheet, cell, columns = _mark_sheet(points.marks, ratio, theme.is_dark())
    lines, places = np.divmod(which, columns)
    # One call for all points: a ScatterPlotItem would restyle each of them in Python.
    stamps = PrimitiveArray(QPainter.PixmapFragment, 10)
    stamps.resize(len(lines))
    fields = stamps.ndarray()
    fields[:, 0], fields[:, 1] = np.rint(xs * ratio) / ratio, np.rint(ys * ratio) / ratio
    fields[:, 2], fields[:, 3] = places * cell, lines * cell
    fields[:, 4:] = (cell, cell, 1 / ratio, 1 / ratio, 0, 1)
    painter.drawPixmapFragments(*stamps.drawargs(), sheet)  # type: ignore[call-arg]


def _paint_lines(painter: QPainter, lines: Lines, viewport: Viewport) -> None:
    pen = QPen(theme.colour(lines.colour, lines.opacity), lines.width)
    if lines.dashes:
        pen.setDashPattern(lines.dashes)
    painter.setPen(pen)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    pixels = viewport.to_pixels(lines.paths)
    joined = np.ones(pixels.shape[:2], bool)
    joined[:, -1:] = False
    if pixels.size:
        painter.drawPath(pg.arrayToQPath(*pixels.reshape(-1, 2).T, connect=joined.ravel()))


def _paint_outline(painter: QPainter, outline: Outline, viewport: Viewport) -> None:
    path = QPainterPath()
    for ring in (outline.corners, *outline.holes):
        polygon = pg.functions.create_qpolygonf(len(ring))
        pg.functions.ndarray_from_qpolygonf(polygon)[:] = viewport.to_pixels(ring)
        path.addPolygon(polygon)
        path.closeSubpath()
    edge = QPen(theme.colour(outline.colour), outline.width)
    painter.setPen(edge if outline.width else Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(outline.colour, outline.fill_opacity))
    painter.drawPath(path)


def _paint_labels(painter: QPainter, labels: Labels, viewport: Viewport) -> None:
    if not labels.texts:
        return
    dark = theme.is_dark()
    sprites = [
        _label_sprite(text, at not in labels.light, viewport.ratio, dark)
        for at, text in enumerate(labels.texts)
    ]
    sizes = np.array([(sprite.width(), sprite.height()) for sprite in sprites]) / viewport.ratio
    area = np.array([(0, 0), (viewport.width, viewport.height)])
    anchors = viewport.to_pixels(labels.places)
    centres, leaders = place_labels(anchors, sizes, labels.clearance, area, labels.firm)
    painter.setPen(QPen(theme.colour(INK), LEADER_WIDTH))
    for start, end in leaders.tolist():
        painter.drawLine(QPointF(*start), QPointF(*end))
    for sprite, (x, y) in zip(sprites, (centres - sizes / 2).tolist(), strict=True):
        if not np.isnan(x):
            painter.drawPixmap(round(x), round(y), sprite)


def _paint_pictures(
    painter: QPainter, pictures: Pictures, viewport: Viewport, kept: Thumbnail
) -> None:
    chosen, (width, height) = thinned(pictures, viewport.bounds, viewport.width), pictures.size
    corners = np.rint(viewport.to_pixels(pictures.places[chosen]) - (width / 2, height / 2))
    paper, rim = theme.colour(PAPER), FRAME_WIDTH
    for index, (x, y) in zip(pictures.objects[chosen].tolist(), corners.tolist(), strict=True):
        if picture := kept(index, width, height, viewport.ratio):
            area = QRectF(x, y, width, height)
            painter.fillRect(
                area.adjusted(-rim, -rim, rim, rim), theme.colour(pictures.frame(index))
            )
            painter.fillRect(area, paper)
            painter.drawPixmap(area.topLeft(), picture)


def _paint_letters(painter: QPainter, letters: Letters, viewport: Viewport) -> None:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPixelSize(10)
    painter.setFont(font)
    painter.setPen(theme.colour(letters.colour))
    for (x, y), text in zip(
        viewport.to_pixels(letters.places).tolist(), letters.texts, strict=True
    ):
        text = _within(painter, text, letters.room, viewport)
        left = x - letters.centred * len(text) * LETTER_PIXELS / 2
        painter.drawText(QPointF(left, y + 3.5), text)


def _paint_texts(painter: QPainter, texts: Texts, viewport: Viewport) -> None:
    font = QFont()
    font.setPixelSize(round(_TEXT_SIZE * texts.scale))
    font.setBold(texts.bold)
    painter.setFont(font)
    painter.setPen(theme.colour(texts.colour))
    metrics = painter.fontMetrics()
    for (x, y), text in zip(viewport.to_pixels(texts.places).tolist(), texts.texts, strict=True):
        text = _within(painter, text, texts.room, viewport)
        left = x - texts.anchor * metrics.horizontalAdvance(text)
        painter.drawText(QPointF(left, y + metrics.capHeight() / 2), text)


def _within(painter: QPainter, text: str, room: float | None, viewport: Viewport) -> str:
    if room is None:
        return text
    pixels = room * viewport.width / (viewport.bounds.right - viewport.bounds.left)
    return painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, int(pixels))


def _paint_image(painter: QPainter, image: Image, viewport: Viewport) -> None:
    b = image.bounds
    first, last = viewport.to_pixels(np.array([(b.left, b.top), (b.right, b.bottom)])).tolist()
    pixels = np.ascontiguousarray(image.pixels)
    form = QImage.Format.Format_Grayscale8 if pixels.ndim == 2 else QImage.Format.Format_RGB888
    if image.palette is not None:
        colours = 0xFF000000 + image.palette @ np.array([1 << 16, 1 << 8, 1])
        pixels, form = colours.astype(np.uint32).take(pixels), QImage.Format.Format_RGB32
    picture = QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels[0].nbytes, form)
    # Cells that are enlarged stay crisp.
    shrinks = pixels.shape[0] > 2 * (last[1] - first[1]) * viewport.ratio
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, shrinks or image.smooth)
    painter.drawImage(QRectF(QPointF(*first), QPointF(*last)), picture)
