"""The map itself, with the selection and the prototypes as they train."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QPainter, QPixmap

from explorer.charts.encoding import column_of
from explorer.charts.map_chart import (
    dragging_layers,
    front_layers,
    labelled,
    objects_chart,
    prototype_points,
)
from explorer.charts.map_scene import Hit, MapScene, Picker
from explorer.charts.placement import thinned
from explorer.charts.words.descriptions import field_summary, object_class
from explorer.core.arrays import Floats, Indices
from explorer.core.chart import PAPER, Chart, Layer, Pictures, Veil
from explorer.core.errors import InputError
from explorer.core.wording import listed, percent
from explorer.gui import theme
from explorer.gui.plots.chart_view import ExplorableView
from explorer.gui.plots.layers import MOST_MARKERS, Thumbnail
from explorer.gui.widgets import native_keys
from explorer.gui.workspace import EDITING, REFINING, TRAINING, Workspace
from explorer.learning.model import Model
from explorer.study.prototype_editing import LiveDrag

HINT = "Drag within the blue outline. Hold Ctrl to drop it on an object. Esc cancels."
_NUDGE_SHARE = 0.02
_TIP_NAMES, _TIP_PICTURES, _TIP_GAP, _ARROW_REACH = 6, 3, 4, 8
_ONE_SQUARE, _SMALL_SQUARE, _WIDE = (150, 150), (84, 84), (240, 52)
_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


class Dragger(QObject):
    """Carries out the drag of a prototype: drafts while it moves, and one step at its end."""

    hinted = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self.live: LiveDrag | None = None
        # Undo, or a job that ends, pulls the model from under the drag.
        workspace.model_changed.connect(self._forget)

    def begin(self, index: int) -> bool:
        """Start to drag a prototype, and return whether it can be dragged now."""
        workspace, scene = self._workspace, self._workspace.scene
        busy = any(map(workspace.jobs.is_running, (TRAINING, REFINING, EDITING)))
        if busy or workspace.study is None or scene is None or not scene.plane.is_settled:
            return False
        if workspace.is_behind or (scene.readout and not scene.readout.can_be_edited):
            return False
        try:
            self.live = workspace.study.start_drag(index)
        except InputError as refusal:
            workspace.jobs.failed.emit(refusal)
            return False
        workspace.select(prototype=index)
        self.hinted.emit(native_keys(HINT))
        return True

    def move(self, place: Floats) -> None:
        if self.live:
            self._workspace.show_dragged(self.live.preview(place))

    def finish(self, place: Floats, on_object: int | None) -> None:
        if self.live is None:
            return
        index = self.live.index
        self._forget()
        self._workspace.edit_prototypes(
            lambda study: (
                study.move_prototype(index, place)
                if on_object is None
                else study.drop_prototype(index, on_object)
            )
        )

    def cancel(self) -> bool:
        """Cancel the drag, and return whether there was one."""
        dragging = self.live is not None
        if dragging:
            self._forget()
            self._workspace.follow_study()
        return dragging

    def _forget(self) -> None:
        if self.live:
            self.live = None
            self.hinted.emit("")


class MapView(ExplorableView):
    """The map, on which objects and prototypes are selected and prototypes are dragged."""

    menu_wanted = Signal(QPoint)

    def __init__(self, workspace: Workspace, dragger: Dragger) -> None:
        super().__init__(workspace, "Map")
        self._scene: MapScene | None = None
        self._drawn: MapScene | None = None
        """The scene with its markers sized for the zoom."""
        self._picker: Picker | None = None
        self._unlabelled: tuple[MapScene, tuple[Layer, ...]] | None = None
        """The front layers, whose labels follow the view."""
        self._in_training: Model | None = None
        self._dragger, self._holding = dragger, False
        self._drop_target: int | None = None
        self.box.take_drag = self._take_drag
        self.box.sigRangeChanged.connect(self._follow_zoom)
        self.box.sigRangeChangedManually.connect(self._follow_zoom)
        self.clicked.connect(self._select_at)
        workspace.selection_changed.connect(self._show_selection)
        workspace.training_previewed.connect(self._show_training)

    def show_scene(self, scene: MapScene, chart: Chart) -> None:
        same_plane = self._scene is not None and self._scene.plane is scene.plane
        self._take_scene(scene, keep_view=same_plane)
        if self._drawn and self._drawn is not scene:
            chart = objects_chart(self._drawn)
        if same_plane and self._chart and (self.workspace.shows_draft or not scene.outlined):
            # The frame waits for the final contours, or the map would breathe as sigma is dragged.
            chart = replace(chart, bounds=self._chart.bounds)
        self.show_chart(chart, keep_view=same_plane)
        self._show_selection()

    def follow_drag(self, scene: MapScene) -> None:
        """Redraw during a drag. Very many objects stay as they are until it ends."""
        self._take_scene(scene, keep_view=True)
        if self._drawn and len(scene.data) <= MOST_MARKERS:
            self.redraw_chart(objects_chart(self._drawn))
        self._show_selection()

    def preview_clusters(self, labels: Indices) -> None:
        """Recolour the objects alone, which is quick enough to follow a slider."""
        if self._drawn and self._chart:
            scene = replace(self._drawn, previewed=labels, outlined=False)
            self.redraw_chart(replace(self._chart, layers=objects_chart(scene).layers))
            self._unlabelled = None
            self.show_front(())

    def _take_scene(self, scene: MapScene, keep_view: bool) -> None:
        self._scene, self._picker, self._unlabelled = scene, None, None
        self._drawn = scene.zoomed_to(self.zoom if keep_view else None)
        self.tip.hide()

    def _follow_zoom(self) -> None:
        if self._drawn and (drawn := self._drawn.zoomed_to(self.zoom)) is not self._drawn:
            self._drawn = drawn
            self.redraw_chart(objects_chart(drawn))
            self._draw_front()
        else:
            self._label_front()

    def thumbnail_source(self) -> Thumbnail:
        return self.workspace.thumbnails.of

    def describe(self, place: Floats) -> list[str]:
        scene, hit = self._scene, None if self._holding else self._hit(place)
        if scene is None or self._holding:
            return []
        if not (hit and hit.is_prototype) and (about_arrow := self._describe_arrow(scene, place)):
            return about_arrow
        if hit is None:
            return []
        if len(spot := self._spot_of(hit)) > 1 and not hit.is_prototype:
            names = [scene.data.names[index] for index in spot[:_TIP_NAMES]]
            more = [f"and {len(spot) - len(names):,} more"] * (len(spot) > len(names))
            return [f"{len(spot):,} objects on this spot. Click to list them.", *names, *more]
        if hit.is_prototype and scene.readout:
            name = scene.readout.names[hit.index]
            under = [f"Click it twice to list the {len(spot):,} objects on this spot."]
            summary = field_summary(scene.readout, hit.index)
            return [f"Prototype {name}", summary, *under * (len(spot) > 1)]
        lines = [scene.data.names[hit.index], object_class(scene.data, hit.index, scene.readout)]
        if (found := scene.suggestions) and found.pending[hit.index]:
            lines.append(f"Suggested: {found.names[found.codes[hit.index]]}")
        for key in dict.fromkeys([scene.colours.key, scene.markers.key]):
            if title := column_of(key, scene.data):
                lines.append(f"{title}: {scene.data.column(title).cells[hit.index] or 'no value'}")
        return lines

    def _describe_arrow(self, scene: MapScene, place: Floats) -> list[str]:
        for arrow in scene.arrows:
            if np.hypot(*(arrow.tip - place)) <= _ARROW_REACH * self._pixel:
                return [
                    f"{arrow.name} rises this way.",
                    f"The map explains {percent(arrow.fit)} of its variation.",
                    f"Much the same: {listed(arrow.alike, 2)}" * bool(arrow.alike),
                ]
        return []

    def illustrate(self, place: Floats) -> QPixmap | None:
        """Draw the object, the first few on its spot, or a prototype's exemplars."""
        scene, hit = self._scene, self._hit(place)
        if not (scene and hit and scene.painter):
            return None
        if hit.is_prototype and scene.readout:
            among = self.workspace.selection.among
            objects = scene.readout.exemplars(hit.index, _TIP_PICTURES, among).objects
        elif self._describe_arrow(scene, place):
            return None
        else:
            objects = self._spot_of(hit)
        shown = list(dict.fromkeys(objects[scene.pictured[objects]][:_TIP_PICTURES].tolist()))
        if not shown:
            return None
        square, ratio = scene.painter.square, self.devicePixelRatioF()
        width, height = _WIDE if not square else _ONE_SQUARE if len(shown) == 1 else _SMALL_SQUARE
        step = QPoint(width + _TIP_GAP, 0) if square else QPoint(0, height + _TIP_GAP)
        end = (step * (len(shown) - 1) + QPoint(width, height)) * ratio
        sheet = QPixmap(end.x(), end.y())
        sheet.setDevicePixelRatio(ratio)
        sheet.fill(theme.colour(PAPER))
        pictures = [self.workspace.thumbnails.of(index, width, height, ratio) for index in shown]
        with QPainter(sheet) as painter:
            for rank, picture in enumerate(filter(None, pictures)):
                painter.drawPixmap(step * rank, picture)
        return sheet

    def _spot_of(self, hit: Hit) -> Indices:
        """Return all objects on the spot of an object, or under a prototype."""
        under = self._marker_at(hit.place, objects_only=True) if hit.is_prototype else hit
        if under is None or self._drawn is None:
            return np.empty(0, np.intp)
        return self._drawn.spots.around(under.index, self.zoom)

    def objects_inside(self, outline: Floats) -> Indices:
        return self._picker_of(self._scene).inside(outline) if self._scene else np.empty(0, np.intp)

    def _picker_of(self, scene: MapScene) -> Picker:
        self._picker = self._picker or Picker(scene)
        return self._picker

    def step(self, direction: Floats, with_shift: bool) -> None:
        scene, chosen = self._scene, self.workspace.selection.prototype
        if not (with_shift and scene and scene.readout and chosen is not None):
            super().step(direction, with_shift)
        elif self._dragger.begin(chosen):
            shown = self.data_viewport().bounds
            stride = _NUDGE_SHARE * (shown.right - shown.left) * direction
            self._dragger.finish(scene.readout.model.positions(scene.places)[chosen] + stride, None)

    def _show_training(self, model: Model | None) -> None:
        self._in_training = model
        self._show_selection()

    def _show_selection(self) -> None:
        self._draw_front()
        scene, objects = self.workspace.scene, self.workspace.selection.objects
        if scene and len(objects) == 1 and not self._in_training:
            self.bring_into_view(scene.places[objects[0]])

    def _draw_front(self) -> None:
        scene, model, self._unlabelled = self.workspace.scene, self._in_training, None
        if scene is None:
            return
        scene = self._drawn if self._drawn and scene is self._scene else scene
        if model:
            positions, shown = model.positions(scene.places), scene.visible_prototypes(model)
            self.show_front((Veil(0.4), prototype_points(scene, model, positions, shown)))
            return
        layers = front_layers(scene, self.workspace.selection)
        if live := self._dragger.live:
            layers = dragging_layers(scene, layers, live.reach, self._drop_target)
        self._unlabelled = scene, layers
        self._label_front()

    def _label_front(self) -> None:
        if self._unlabelled:
            scene, layers = self._unlabelled
            self.show_front(labelled(layers, scene, self.workspace.selection, self.zoom))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Offer the menu. An object under the pointer joins the selected prototype."""
        hit, selection = (
            self._hit(self.to_data(self.mapToScene(event.pos()))),
            self.workspace.selection,
        )
        if hit and hit.is_prototype:
            self.workspace.select(prototype=hit.index)
        elif hit and hit.index not in selection.objects:
            objects = self._spot_of(hit).tolist() if selection.prototype is None else [hit.index]
            self.workspace.select(selection.prototype, tuple(objects))
        self.menu_wanted.emit(event.globalPos())

    def _take_drag(self, event: Any) -> bool:
        if event.isStart():
            hit = self._hit(self.to_data(event.buttonDownScenePos()))
            plain = not (
                self.box.lasso_tool or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            )
            grabbed = (
                plain and event.button() == Qt.MouseButton.LeftButton and hit and hit.is_prototype
            )
            self._holding = bool(grabbed and hit and self._dragger.begin(hit.index))
        if not self._holding:
            return False
        place = self.to_data(event.scenePos())
        snapping = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        target = self._hit(place, objects_only=True) if snapping else None
        self._drop_target = target.index if target else None
        if event.isFinish():
            self._holding, self._drop_target = False, None
            self._dragger.finish(place, target.index if target else None)
        else:
            self._dragger.move(place)
        return True

    @property
    def _pixel(self) -> float:
        viewport = self.data_viewport()
        return (viewport.bounds.right - viewport.bounds.left) / viewport.width

    def _hit(self, place: Floats, objects_only: bool = False) -> Hit | None:
        """Return what is on top: a prototype, else a picture, else a marker."""
        hit = self._marker_at(place, objects_only)
        if (hit and hit.is_prototype) or not (self._unlabelled and self._chart):
            return hit
        viewport = self.data_viewport()
        for layer in reversed((*self._chart.layers, *self._unlabelled[1])):
            if isinstance(layer, Pictures):
                chosen = thinned(layer, viewport.bounds, viewport.width)
                gaps = np.abs(layer.places[chosen] - place) / self._pixel
                for at in chosen[(2 * gaps <= layer.size).all(axis=1)]:
                    return Hit(int(layer.objects[at]), False, layer.places[at])
        return hit

    def _marker_at(self, place: Floats, objects_only: bool) -> Hit | None:
        if self._scene is None or self._scene is not self.workspace.scene:
            return None
        return self._picker_of(self._scene).at(place, self._pixel, objects_only)

    def _select_at(self, place: Floats, modifiers: Qt.KeyboardModifier) -> None:
        hit, selection = self._hit(place), self.workspace.selection
        if hit is None:
            self.workspace.select()
            return
        spot, objects = set(self._spot_of(hit).tolist()), set(selection.objects)
        # A second click goes through a prototype to the objects that it hides.
        if hit.is_prototype and (selection.prototype != hit.index or len(spot) < 2):
            self.workspace.select(prototype=hit.index)
            return
        if modifiers & _ADDING:
            spot = objects - spot if spot <= objects else objects | spot
        self.workspace.select(objects=tuple(sorted(spot)))
