"""A chart that can be zoomed, panned, lassoed and asked what lies under the pointer."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QKeyEvent, QPainterPath, QPolygonF
from PySide6.QtWidgets import QGraphicsPathItem

from explorer.core.arrays import Floats, Indices
from explorer.core.chart import ACCENT
from explorer.core.wording import shortened
from explorer.gui import theme
from explorer.gui.plots.chart_view import ChartView
from explorer.gui.widgets import label
from explorer.gui.workspace import Workspace

_TIP_OFFSET, _PAN_SHARE = 14, 0.1
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_ZOOMS = {"+": 0.8, "=": 0.8, "-": 1.25}


class _LassoBox(pg.ViewBox):
    """A drag that `take_drag` declines pans, or draws a lasso with that tool or with Shift."""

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
    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__(_LassoBox())
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.workspace = workspace
        self.tip = label(role="tip")
        self.tip.setParent(self)
        self.tip.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.tip.hide()
        self.box.lassoed.connect(self._select_inside)
        self.box.sigRangeChanged.connect(self.tip.hide)
        self.scene().sigMouseMoved.connect(self._hover)

    def describe(self, place: Floats) -> list[str]:
        """What lies at a place, in a few lines; none if nothing does."""
        raise NotImplementedError

    def objects_inside(self, outline: Floats) -> Indices:
        return np.empty(0, np.intp)

    def use_lasso(self, on: bool) -> None:
        self.box.lasso_tool = on
        self.viewport().setCursor(self._resting_cursor())

    def step(self, direction: Floats, with_shift: bool) -> None:
        """An arrow key was pressed."""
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
        corner = self.mapFromScene(point) + QPoint(_TIP_OFFSET, _TIP_OFFSET)
        if corner.x() + self.tip.width() > self.width():
            corner.setX(max(0, corner.x() - self.tip.width() - 2 * _TIP_OFFSET))
        if corner.y() + self.tip.height() > self.height():
            corner.setY(corner.y() - self.tip.height() - 2 * _TIP_OFFSET)
        self.tip.move(corner)
