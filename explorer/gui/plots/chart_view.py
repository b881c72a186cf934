"""A chart on screen: pyqtgraph's axes, zoom and pan around our own layers."""

import html
from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPainterPath, QPixmap, QPolygonF, QResizeEvent
from PySide6.QtWidgets import QGraphicsPathItem, QLabel

from explorer.core.arrays import Floats, Indices
from explorer.core.chart import ACCENT, MUTED, PAPER, TEXT_PIXELS, Bounds, Chart, Layer
from explorer.core.wording import shortened
from explorer.gui import theme
from explorer.gui.plots.layers import Thumbnail, Viewport, mark_icon, picture_of
from explorer.gui.table import Column, Table
from explorer.gui.widgets import label
from explorer.gui.workspace import Workspace

_LARGEST_ZOOM = 1e4
_AXES_PIXELS = np.array([150, 55])
_TIP_OFFSET, _TIP_MARGIN, _PAN_SHARE = 14, 6, 0.1
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_ZOOMS = {"+": 0.8, "=": 0.8, "-": 1.25}


class _Sheet(pg.GraphicsObject):
    """Layers that are drawn anew only when they, the view or the theme change."""

    def __init__(self, view: "ChartView") -> None:
        super().__init__(view.box)
        self._view = view
        self._layers: tuple[Layer, ...] = ()
        self._picture: QPixmap | None = None
        self._drawn_for: object = None
        view.box.sigResized.connect(self.prepareGeometryChange)

    def show_layers(self, layers: tuple[Layer, ...]) -> None:
        self._layers, self._drawn_for = layers, None
        self.update()

    def boundingRect(self) -> QRectF:
        return self._view.box.rect()

    def paint(self, painter: QPainter, *_: object) -> None:
        if not self._layers:
            return
        viewport = self._view.data_viewport()
        if self._picture is None or self._drawn_for != (viewport, theme.is_dark()):
            self._picture = picture_of(self._layers, viewport, self._view.thumbnail_source())
            self._drawn_for = (viewport, theme.is_dark())
        painter.drawPixmap(0, 0, self._picture)


class ChartView(pg.PlotWidget):
    """A widget that shows a chart.

    The chart lies on one sheet and `show_front` draws on another, so that a change of selection
    does not redraw every object.
    """

    clicked = Signal(object, object)
    """The place in data units, and the keyboard modifiers."""

    def __init__(self, box: pg.ViewBox | None = None) -> None:
        self.box = box or pg.ViewBox(enableMouse=False, enableMenu=False)
        self._chart: Chart | None = None
        # pyqtgraph's view stops scaling beyond certain sizes, so it works in a unit near 1.
        self._unit = np.ones(2)
        super().__init__(viewBox=self.box, enableMenu=False)
        self.hideButtons()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for side in ("bottom", "left"):
            # Only before there is a label: with one, turning this off freezes a factor of 1000.
            self.getAxis(side).enableAutoSIPrefix(False)
        self.box.disableAutoRange()
        self.plotItem.setContentsMargins(2, 8, 8, 2)
        self._back, self._front = _Sheet(self), _Sheet(self)
        self.box.sigRangeChanged.connect(self._redraw)
        self._zoomed = False
        self.box.sigRangeChangedManually.connect(self._on_zoom)
        self.box.sigResized.connect(self._on_resize)
        self.scene().sigMouseClicked.connect(self._on_click)
        self._restyle()

    def show_chart(self, chart: Chart, keep_view: bool = False) -> None:
        previous, self._chart = self._chart, chart
        self._back.show_layers(chart.layers)
        if not previous or (previous.x_title, previous.y_title) != (chart.x_title, chart.y_title):
            self._restyle()
        if not (keep_view and self._zoomed):
            self.box.setLimits(xMin=None, xMax=None, yMin=None, yMax=None)
            self.show_all()

    def show_sized(self, chart_for: Callable[[float, float], Chart]) -> None:
        """Show a chart that depends on the width and height of its axes."""
        self._chart_for = chart_for
        self.resizeEvent(None)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if chart_for := vars(self).get("_chart_for"):
            # From the widget's size: that of the axes follows their ticks, and so the chart.
            room = np.maximum([self.width(), self.height()] - _AXES_PIXELS, 50)
            first = chart_for(*room)
            widest = max((len(text) for _, text in first.y_ticks or ()), default=3)
            self.getAxis("left").setWidth(margin := 0.9 * TEXT_PIXELS[0] * widest + 36)
            self.show_chart(chart_for(max(self.width() - margin - 10, 50), room[1]))

    def redraw_chart(self, chart: Chart) -> None:
        """Replace the layers and ticks, and keep the frame."""
        self._chart = chart
        self._back.show_layers(chart.layers)
        self._show_ticks(chart)

    def thumbnail_source(self) -> Thumbnail | None:
        """What draws the objects' pictures. Without it, a chart keeps to its markers."""
        return None

    def show_front(self, layers: tuple[Layer, ...]) -> None:
        self._front.show_layers(layers)

    def show_all(self) -> None:
        chart = self._chart
        if chart is None:
            return
        self._zoomed = False
        b = chart.bounds
        spans = np.array([b.right - b.left, b.top - b.bottom])
        spans = np.full(2, spans.max()) if chart.equal_scale else spans
        self._unit = 10 ** np.floor(np.log10(spans))
        least = spans / self._unit / _LARGEST_ZOOM
        self.box.setLimits(minXRange=least[0], minYRange=least[1])
        self.box.setAspectLocked(chart.equal_scale)
        (left, bottom), (right, top) = np.array([(b.left, b.bottom), (b.right, b.top)]) / self._unit
        self.box.setRange(xRange=(left, right), yRange=(bottom, top), padding=0)
        for side, unit in zip(("bottom", "left"), self._unit, strict=True):
            self.getAxis(side).setScale(unit)
        self._show_ticks(self._chart or chart)

    @property
    def zoom(self) -> Bounds | None:
        """What is in view, if the user has zoomed or panned."""
        return self.data_viewport().bounds if self._zoomed else None

    def confine(self, least_span: float) -> None:
        """Keep zooming and panning within what is in view now, and to at least this much of it."""
        (left, right), (bottom, top) = self.box.viewRange()
        self.box.setLimits(xMin=left, xMax=right, yMin=bottom, yMax=top)
        least = least_span / self._unit
        self.box.setLimits(minXRange=least[0], minYRange=least[1])

    def bring_into_view(self, place: Floats) -> None:
        point = QPointF(*place / self._unit)
        if not self.box.viewRect().contains(point):
            self.box.translateBy(point - self.box.viewRect().center())

    def data_viewport(self) -> Viewport:
        limits = np.array(self.box.viewRange()) * self._unit[:, None]
        bounds = Bounds(*limits.ravel().tolist())
        return Viewport(bounds, self.box.width(), self.box.height(), self.devicePixelRatioF())

    def to_data(self, scene_point: QPointF) -> Floats:
        point = self.box.mapSceneToView(scene_point)
        return np.array([point.x(), point.y()]) * self._unit

    def to_widget(self, place: Floats) -> QPointF:
        return self.viewportTransform().map(self.box.mapViewToScene(QPointF(*place / self._unit)))

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and "_front" in vars(self):
            self._restyle()

    def _show_ticks(self, chart: Chart) -> None:
        sides = zip(("bottom", "left"), (chart.x_ticks, chart.y_ticks), self._unit, strict=True)
        for side, ticks, unit in sides:
            scaled = None if ticks is None else [[(at / unit, text) for at, text in ticks]]
            self.getAxis(side).setTicks(scaled)

    def _on_zoom(self) -> None:
        self._zoomed = True

    def _on_resize(self) -> None:
        if not self._zoomed:
            self.show_all()

    def _redraw(self) -> None:
        self._back.update()

    def _restyle(self) -> None:
        self.setBackground(theme.colour(PAPER))
        titles = (self._chart.x_title, self._chart.y_title) if self._chart else ("", "")
        for side, title in zip(("bottom", "left"), titles, strict=True):
            axis = self.getAxis(side)
            axis.setStyle(maxTickLevel=0, tickLength=4)
            axis.setPen(theme.colour(MUTED))
            axis.setTextPen(theme.colour(theme.QUIET))
            axis.setLabel(html.escape(title), color=theme.colour(theme.QUIET).name())

    def _on_click(self, event: Any) -> None:
        inside = self.box.sceneBoundingRect().contains(event.scenePos())
        if inside and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self.to_data(event.scenePos()), event.modifiers())


class _LassoBox(pg.ViewBox):
    """A view box with a lasso. A drag that `take_drag` declines pans, or draws the lasso."""

    lassoed = pg.QtCore.Signal(object, object)

    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.lasso_tool = False
        self.take_drag: Callable[[Any], bool] = lambda event: False
        self._trail: list[QPointF] = []
        self._line = QGraphicsPathItem(self)
        self._line.setZValue(1)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if axis is None and not self._trail and self.take_drag(event):
            event.accept()
            return
        wanted = self.lasso_tool or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if event.isStart() and wanted and event.button() == Qt.MouseButton.LeftButton:
            self._trail = [QPointF(event.buttonDownScenePos())]
            self._line.setPen(pg.mkPen(theme.colour(ACCENT)))
            self._line.setBrush(theme.colour(ACCENT, 0.12))
        if not self._trail:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self._trail.append(QPointF(event.scenePos()))
        path = QPainterPath()
        if event.isFinish():
            trail, self._trail = self._trail, []
            self.lassoed.emit(trail, event.modifiers())
        else:
            path.addPolygon(self.mapFromScene(QPolygonF(self._trail)))
        self._line.setPath(path)


class ExplorableView(ChartView):
    """A chart with zoom, pan, keys, a lasso and a tip for what is under the pointer."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__(_LassoBox())
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.workspace = workspace
        self.tip = label(role="tip")
        self.tip.setParent(self)
        self.tip.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.tip.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.tip.hide()
        self.tip_picture = QLabel(self.tip)
        self.box.lassoed.connect(self._select_inside)
        self.box.sigRangeChanged.connect(self.tip.hide)
        self.scene().sigMouseMoved.connect(self._hover)

    def describe(self, place: Floats) -> list[str]:
        """Describe what lies at a place in a few lines, or in none if nothing does."""
        raise NotImplementedError

    def illustrate(self, place: Floats) -> QPixmap | None:
        """Draw what lies at a place, for the tip."""
        return None

    def objects_inside(self, outline: Floats) -> Indices:
        return np.empty(0, np.intp)

    def use_lasso(self, on: bool) -> None:
        self.box.lasso_tool = on
        self.viewport().setCursor(self._resting_cursor())

    def step(self, direction: Floats, with_shift: bool) -> None:
        """Answer an arrow key by panning."""
        x, y = _PAN_SHARE * direction * np.ptp(self.box.viewRange(), axis=1)
        self.box.translateBy(x=x, y=y)
        self.box.sigRangeChangedManually.emit([True, True])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if direction := _ARROWS.get(event.key()):
            shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self.step(np.array(direction, float), bool(shift))
        elif (factor := _ZOOMS.get(event.text())) and any(self.box.mouseEnabled()):
            self.box.scaleBy((factor, factor))
            self.box.sigRangeChangedManually.emit([True, True])
        else:
            event.ignore()

    def leaveEvent(self, event: QEvent) -> None:
        self.tip.hide()
        super().leaveEvent(event)

    def _resting_cursor(self) -> Qt.CursorShape:
        return Qt.CursorShape.CrossCursor if self.box.lasso_tool else Qt.CursorShape.ArrowCursor

    def _select_inside(self, trail: list[QPointF], modifiers: Qt.KeyboardModifier) -> None:
        objects = set(self.objects_inside(np.array([self.to_data(p) for p in trail])).tolist())
        if modifiers & Qt.KeyboardModifier.ControlModifier:
            objects |= set(self.workspace.selection.objects)
        self.workspace.select(objects=tuple(sorted(objects)))

    def _hover(self, point: QPointF) -> None:
        inside = self.box.sceneBoundingRect().contains(point)
        lines = self.describe(self.to_data(point)) if inside else []
        pointing = Qt.CursorShape.PointingHandCursor
        self.viewport().setCursor(pointing if lines else self._resting_cursor())
        self.tip.setVisible(bool(lines))
        self.tip.setText("\n".join(shortened(line, 60) for line in lines if line))
        self.tip.adjustSize()
        picture = self.illustrate(self.to_data(point)) if lines else None
        self.tip_picture.setVisible(picture is not None)
        if picture:
            self.tip_picture.setPixmap(picture)
            self.tip_picture.adjustSize()
            self.tip_picture.move(_TIP_MARGIN, self.tip.height())
            end = self.tip_picture.geometry().bottomRight() + QPoint(_TIP_MARGIN, _TIP_MARGIN)
            self.tip.resize(max(self.tip.width(), end.x() + 1), end.y() + 1)
        corner = self.mapFromScene(point) + QPoint(_TIP_OFFSET, _TIP_OFFSET)
        if corner.x() + self.tip.width() > self.width():
            corner.setX(max(0, corner.x() - self.tip.width() - 2 * _TIP_OFFSET))
        if corner.y() + self.tip.height() > self.height():
            corner.setY(max(0, corner.y() - self.tip.height() - 2 * _TIP_OFFSET))
        self.tip.move(corner)


class Key(Table):
    """A bare table that serves as a chart's key."""

    def __init__(self, name: str, digits: int) -> None:
        super().__init__(name, headers=False)
        self.setProperty("role", "bare")
        self.setSelectionMode(Table.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFixedWidth(digits * self.fontMetrics().horizontalAdvance("0"))

    def show_legend(self, chart: Chart) -> None:
        key = [entry for section in chart.legend for entry in section.entries]
        self.show_rows(
            len(key), [Column("", lambda r: key[r].text, icon=lambda r: mark_icon(key[r].mark))]
        )
