"""The map itself: hover, click, lasso, zoom and pan."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QPainterPath, QPolygonF
from PySide6.QtWidgets import QGraphicsPathItem

from explorer.charts.chart import ACCENT, Chart, Veil
from explorer.charts.descriptions import field_summary, object_class
from explorer.charts.map_chart import front_layers, prototype_points
from explorer.charts.map_scene import MapScene
from explorer.charts.picking import Hit, Picker
from explorer.charts.placement import shortened
from explorer.core.arrays import Floats
from explorer.gui import theme
from explorer.gui.plots.chart_view import ChartView
from explorer.gui.widgets import label
from explorer.gui.workspace import Workspace
from explorer.learning.model import Model

_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
_TIP_OFFSET = 14


class _LassoBox(pg.ViewBox):
    """A drag pans, or draws a lasso if that tool is on or Shift is held."""

    lassoed = pg.QtCore.Signal(object, object)

    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.lasso_tool = False
        self._trail: list[QPointF] = []
        self._line = QGraphicsPathItem(self)
        self._line.setZValue(1)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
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


class MapView(ChartView):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(_LassoBox())
        self.setAccessibleName("Map")
        self._workspace = workspace
        self._scene: MapScene | None = None
        self._picker: Picker | None = None
        self._in_training: Model | None = None
        self.tip = label(role="tip")
        self.tip.setParent(self)
        self.tip.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.tip.hide()
        self.clicked.connect(self._select_at)
        self.box.lassoed.connect(self._select_inside)
        self.box.sigRangeChanged.connect(self.tip.hide)
        self.scene().sigMouseMoved.connect(self._hover)
        workspace.selection_changed.connect(self._show_selection)
        workspace.training_previewed.connect(self._show_training)

    def show_scene(self, scene: MapScene, chart: Chart) -> None:
        same_plane = self._scene is not None and self._scene.plane is scene.plane
        self._scene, self._picker = scene, Picker(scene)
        self.tip.hide()
        self.show_chart(chart, keep_view=same_plane)
        self._show_selection()

    def use_lasso(self, on: bool) -> None:
        self.box.lasso_tool = on
        self.viewport().setCursor(self._resting_cursor())

    def leaveEvent(self, event: QEvent) -> None:
        self.tip.hide()
        super().leaveEvent(event)

    def _resting_cursor(self) -> Qt.CursorShape:
        return Qt.CursorShape.CrossCursor if self.box.lasso_tool else Qt.CursorShape.ArrowCursor

    def _show_training(self, model: Model | None) -> None:
        self._in_training = model
        self._show_selection()

    def _show_selection(self) -> None:
        scene, model = self._workspace.scene, self._in_training
        if scene is None:
            return
        if model:
            positions, shown = model.positions(scene.places), scene.visible_prototypes(model)
            self.show_front((Veil(0.4), prototype_points(scene, model, positions, shown)))
            return
        selection = self._workspace.selection
        self.show_front(front_layers(scene, selection))
        if len(selection.objects) == 1:
            self.bring_into_view(scene.places[selection.objects[0]])

    def _hit(self, place: Floats) -> Hit | None:
        if self._picker is None or self._scene is not self._workspace.scene:
            return None
        viewport = self.data_viewport()
        return self._picker.at(
            place, (viewport.bounds.right - viewport.bounds.left) / viewport.width
        )

    def _select_at(self, place: Floats, modifiers: Qt.KeyboardModifier) -> None:
        hit, selection = self._hit(place), self._workspace.selection
        if hit is None:
            self._workspace.select()
        elif hit.is_prototype:
            self._workspace.select(prototype=hit.index)
        elif modifiers & _ADDING:
            self._workspace.select(objects=tuple(sorted(set(selection.objects) ^ {hit.index})))
        else:
            self._workspace.select(objects=(hit.index,))

    def _select_inside(self, trail: list[QPointF], modifiers: Qt.KeyboardModifier) -> None:
        if self._picker is None:
            return
        objects = set(self._picker.inside(np.array([self.to_data(p) for p in trail])).tolist())
        if modifiers & Qt.KeyboardModifier.ControlModifier:
            objects |= set(self._workspace.selection.objects)
        self._workspace.select(objects=tuple(sorted(objects)))

    def _hover(self, point: QPointF) -> None:
        inside = self.box.sceneBoundingRect().contains(point)
        hit = self._hit(self.to_data(point)) if inside else None
        pointing = Qt.CursorShape.PointingHandCursor
        self.viewport().setCursor(pointing if hit else self._resting_cursor())
        self.tip.setVisible(hit is not None)
        if hit is None:
            return
        self.tip.setText(self._describe(hit))
        self.tip.adjustSize()
        corner = self.to_widget(hit.place).toPoint() + QPoint(_TIP_OFFSET, _TIP_OFFSET)
        if corner.x() + self.tip.width() > self.width():
            corner.setX(max(0, corner.x() - self.tip.width() - 2 * _TIP_OFFSET))
        if corner.y() + self.tip.height() > self.height():
            corner.setY(corner.y() - self.tip.height() - 2 * _TIP_OFFSET)
        self.tip.move(corner)

    def _describe(self, hit: Hit) -> str:
        scene = self._scene
        assert scene
        if hit.is_prototype and scene.readout:
            name = scene.readout.names[hit.index]
            lines = [f"Prototype {name}", field_summary(scene.readout, hit.index)]
        else:
            lines = [
                scene.data.names[hit.index],
                object_class(scene.data, hit.index, scene.readout),
            ]
            for title in dict.fromkeys([scene.colours.title, scene.markers.title]):
                if title in scene.data.metadata:
                    lines.append(f"{title}: {scene.data.metadata[title][hit.index]}")
        return "\n".join(shortened(line, 60) for line in lines if line)
