"""The two views of the Tree tab: the dendrogram with its cut, and the minimum spanning tree."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal

from explorer.charts.map_scene import enclosed
from explorer.charts.plots.dendrogram import Cut, DendrogramPage, DendrogramScene
from explorer.charts.plots.spanning_tree import SpanningScene, selection_rings, spanning_chart
from explorer.core.arrays import Floats, Indices
from explorer.core.chart import Bounds
from explorer.core.wording import counted, figure
from explorer.gui.plots.chart_view import ExplorableView
from explorer.gui.workspace import Workspace

_GRIP_PIXELS, _FEWEST_ROWS = 7, 8
_ADDING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
_NOBODY = np.empty(0, np.intp)


class _TreeView(ExplorableView):
    """A tree that is drawn anew for each zoom, and shares the selection."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__(workspace, name)
        self.hideAxis("left")
        self.box.sigRangeChanged.connect(self.draw_tree)
        self.box.sigResized.connect(self.draw_tree)
        self.clicked.connect(self._select_at)
        workspace.selection_changed.connect(self.draw_front)

    def draw_tree(self) -> None:
        raise NotImplementedError

    def draw_front(self) -> None:
        raise NotImplementedError

    def objects_at(self, place: Floats) -> Indices:
        raise NotImplementedError

    def _select_at(self, place: Floats, modifiers: Qt.KeyboardModifier) -> None:
        objects = set(self.objects_at(place).tolist())
        if modifiers & _ADDING:
            objects ^= set(self.workspace.selection.objects)
        self.workspace.select(objects=tuple(sorted(objects)))

    @property
    def _selected(self) -> Indices:
        return self.workspace.selection.objects_in(self.workspace.readout)


class DendrogramView(_TreeView):
    """The dendrogram. It zooms along the objects only, so that the cut stays in reach."""

    cut_dropped = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Dendrogram")
        self.shown: DendrogramScene | None = None
        self.page: DendrogramPage | None = None
        self.cut: Cut | None = None
        self._held = False
        self.box.setMouseEnabled(x=False)
        self.box.take_drag = self._drag_cut

    def show_scene(self, scene: DendrogramScene | None) -> None:
        same = scene and self.shown and np.array_equal(scene.order, self.shown.order)
        self.shown = self.page = None
        self.setVisible(scene is not None)
        if scene:
            chart = DendrogramPage(scene, scene.bounds, 300, 100).chart()
            self.show_chart(chart, keep_view=bool(same))
            self.shown, self.cut = scene, scene.cut
            self.draw_tree()

    def show_all(self) -> None:
        super().show_all()
        if self._chart:
            self.confine(min(_FEWEST_ROWS, -self._chart.bounds.bottom))
            self.box.setLimits(minXRange=1)

    def draw_tree(self) -> None:
        seen = self.data_viewport()
        if self.shown and min(seen.width, seen.height) > 50:
            view = replace(seen.bounds, left=0, right=1)
            self.page = DendrogramPage(self.shown, view, seen.width, seen.height)
            self.redraw_chart(replace(self.page.chart(with_cut=False), bounds=self.shown.bounds))
            self.draw_front()

    def draw_front(self) -> None:
        if page := self.page:
            self.show_front((*page.selection_layers(self._selected), *page.cut_layers(self.cut)))

    def show_cut(self, cut: Cut | None) -> None:
        if cut != self.cut:
            self.cut = cut
            self.draw_front()

    def let_go(self) -> bool:
        """Put the line back where the clusters have it, and tell whether it was being dragged."""
        held, self._held = self._held, False
        self.show_cut(self.shown.cut if self.shown else None)
        return held

    def step(self, direction: Floats, with_shift: bool) -> None:
        """Answer the left and right arrows by moving the cut over the next merge."""
        if not (direction[0] and self.shown):
            super().step(direction, with_shift)
        elif cut := self.shown.next_cut(self.cut, finer=direction[0] > 0):
            self.show_cut(cut)
            self.cut_dropped.emit(cut)

    def objects_at(self, place: Floats) -> Indices:
        if (page := self.page) is None:
            return _NOBODY
        first, last = page.rows_at(place)
        return page.scene.order[first:last]

    def objects_inside(self, outline: Floats) -> Indices:
        if (page := self.page) is None:
            return _NOBODY
        first, last = (max(round(page.row_at(y)), 0) for y in np.sort(outline[:, 1])[[-1, 0]])
        return page.scene.order[first:last]

    def describe(self, place: Floats) -> list[str]:
        if (page := self.page) is None:
            return []
        scene, objects = page.scene, self.objects_at(place)
        if self._grips(place):
            return ["Drag this line to set the clusters", "The left and right arrows move it too"]
        if (merge := page.merge_at(place)) is not None:
            height = f"Joined at {figure(scene.tree.heights[merge])}"
            return [counted(len(objects), "object"), height if scene.hierarchy.linkage else ""]
        if not (one := objects.tolist()):
            return []
        return [scene.data.names[one[0]], *(s.line_for(one, scene.data) for s in scene.strips)]

    def _hover(self, point: QPointF) -> None:
        super()._hover(point)
        if self._held:
            self.tip.hide()
        if self._held or self._grips(self.to_data(point)):
            self.viewport().setCursor(Qt.CursorShape.SplitHCursor)

    def _grips(self, place: Floats) -> bool:
        page = self.page
        return bool(page and abs(place[0] - page.cut_x(self.cut)) * page.width <= _GRIP_PIXELS)

    def _drag_cut(self, event: Any) -> bool:
        if event.isStart():
            start = self.to_data(event.buttonDownScenePos())
            self._held = event.button() == Qt.MouseButton.LeftButton and self._grips(start)
        if not (self._held and (page := self.page)):
            return False
        self.show_cut(page.scene.cut_at(page.depth_at(self.to_data(event.scenePos())[0])))
        if event.isFinish():
            self._held = False
            self.cut_dropped.emit(self.cut)
        return True


class SpanningView(_TreeView):
    """The minimum spanning tree."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Minimum spanning tree")
        self.shown: SpanningScene | None = None
        self.hideAxis("bottom")

    def show_scene(self, scene: SpanningScene | None) -> None:
        same = scene and self.shown and scene.tree is self.shown.tree
        self.shown = None
        self.setVisible(scene is not None)
        if scene:
            self.show_chart(spanning_chart(scene, self._whole(scene), *self._size), bool(same))
            self.shown = scene
            self.draw_tree()

    def show_all(self) -> None:
        # The margin for names is in pixels, so the whole tree's bounds follow the size.
        if (scene := vars(self).get("shown")) and self._chart:
            self._chart = replace(self._chart, bounds=self._whole(scene))
        super().show_all()

    def draw_tree(self) -> None:
        if self.shown:
            self.redraw_chart(spanning_chart(self.shown, self.data_viewport().bounds, *self._size))
            self.draw_front()

    def draw_front(self) -> None:
        if self.shown:
            self.show_front(selection_rings(self.shown, self._selected, self._pixel))

    def describe(self, place: Floats) -> list[str]:
        return self.shown.describe(place, self._pixel) if self.shown else []

    def objects_at(self, place: Floats) -> Indices:
        node = self.shown.node_at(place, self._pixel) if self.shown else None
        return self.shown.tree.members(node) if self.shown and node is not None else _NOBODY

    def objects_inside(self, outline: Floats) -> Indices:
        tree = self.shown and self.shown.tree
        return tree.members(enclosed(tree.places.T, outline)) if tree else _NOBODY

    def _whole(self, scene: SpanningScene) -> Bounds:
        return scene.bounds_for(*self._size)

    @property
    def _size(self) -> tuple[float, float]:
        return max(self.box.width(), 50), max(self.box.height(), 50)

    @property
    def _pixel(self) -> float:
        view = self.data_viewport().bounds
        return (view.right - view.left) / self._size[0]
