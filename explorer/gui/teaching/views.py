"""What Teach shows: one object to answer for, or a page of suggestions to accept."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QObject, QRect, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QWidget

from explorer.charts.encoding import CLASS
from explorer.charts.map_chart import asked_layers, objects_chart
from explorer.charts.map_scene import MapStyle
from explorer.charts.words.teaching import prompt
from explorer.core.arrays import Indices
from explorer.core.chart import ACCENT, INK, PAPER
from explorer.core.wording import amount, figure, shortened
from explorer.gui import theme
from explorer.gui.objects.gallery import Gallery
from explorer.gui.objects.in_full import LargeObject
from explorer.gui.objects.thumbnails import Thumbnails
from explorer.gui.plots.chart_view import ChartView
from explorer.gui.widgets import column, label, row, tip
from explorer.gui.workspace import Workspace
from explorer.study.teaching import Question

_NEIGHBOURS, _NEIGHBOUR_SIDE, _PAGE_SIDE, _BOX = 4, 86, 104, 14
ROOM_FOR_TICK = "\N{EM SPACE}" * 2
_NOBODY = np.empty(0, np.intp)


class QuestionView(QWidget):
    """An object in full, beside its suggestion, its nearest labelled neighbours and the map."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.question: Question | None = None
        self.name, self.large = label(role="title", wrap=True), LargeObject(workspace)
        self.headline, self.remark = label(role="title", wrap=True), label(role="quiet", wrap=True)
        self.neighbours = Gallery("Nearest labelled objects")
        self.neighbours.set_side(_NEIGHBOUR_SIDE)
        self.neighbours.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.neighbours.highlighter.opened.connect(workspace.open_in_full)
        self.map = ChartView()
        self.map.setAccessibleName("Map of the suggestions")
        for side in ("bottom", "left"):
            self.map.plotItem.hideAxis(side)
        key = label("Large: labelled. Small: accepted. Hollow: suggested.", "quiet", wrap=True)
        left = column(self.name, self.large, spacing=4)
        right = column(self.headline, self.remark, self.neighbours, self.map, key, spacing=4)
        both = row(left, right, spacing=12)
        for layout, place, share in ((left, 1, 1), (right, 3, 1), (both, 0, 3), (both, 1, 2)):
            layout.setStretch(place, share)
        self.setLayout(both)

    def ask(self, question: Question | None, unticked: bool = False) -> None:
        workspace, self.question = self._workspace, question
        study, data = workspace.study, workspace.data
        if question is None or study is None or data is None:
            self.neighbours.show_objects(_NOBODY, (), Thumbnails(), lambda index: ())
            return
        self.name.setText(shortened(data.names[question.object], 80))
        self.name.setToolTip(tip(data.names[question.object]))
        self.large.show_object(data, workspace.painter, question.object)
        headline, remark = prompt(question, unticked)
        self.headline.setText(headline)
        self.remark.setText(remark)
        count = 0 if question.is_check else _NEIGHBOURS
        gaps = dict(study.labelled_neighbours(question.object, count) if count else ())

        def captions(index: int) -> tuple[str, str, str]:
            gap = f"{amount(gaps[index], data.unit) if data.unit else figure(gaps[index])} away"
            known, name = data.classes.names[data.classes.codes[index]], data.names[index]
            return (known, gap, name) if workspace.painter else (known, f"{name}, {gap}", "")

        self.neighbours.show_objects(np.array([*gaps], np.intp), (), workspace.thumbnails, captions)
        self.neighbours.setVisible(bool(gaps))
        self.neighbours.fit_height()
        self.show_map()

    def show_map(self) -> None:
        scene, question = self._workspace.scene, self.question
        if not (scene and question and question.object < len(scene.data)):
            self.map.show_front(())
            return
        scene = replace(scene, readout=None, cases=None, style=MapStyle(colour_by=CLASS))
        self.map.show_chart(replace(objects_chart(scene), x_title="", y_title=""))
        self.map.show_front(() if question.is_check else asked_layers(scene, question.object))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.neighbours.set_side(max(_NEIGHBOUR_SIDE, self.width() // 12))
        self.neighbours.fit_height()


class Page(Gallery):
    """Suggestions with a tick each. It never scrolls, so that all that is accepted was in sight."""

    resized = Signal()

    def __init__(self) -> None:
        super().__init__("Page of suggestions")
        self.unticked: set[int] = set()
        self.set_side(_PAGE_SIDE)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().installEventFilter(self)

    @property
    def ticked(self) -> Indices:
        return np.setdiff1d(self.highlighter.objects, [*self.unticked]).astype(np.intp)

    def toggle(self) -> None:
        if (place := self.highlighter.current) >= 0:
            self.unticked ^= {int(self.highlighter.objects[place])}
            self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.resized.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        clicks = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick)
        if not (isinstance(event, QMouseEvent) and event.type() in clicks):
            return super().eventFilter(watched, event)
        if (place := self.place_at(event.position().toPoint())) >= 0:
            self.highlighter.show(self.highlighter.objects, ())
            self.highlighter.current = place
            self.toggle()
        return True

    def _draw_object(self, painter: QPainter, place: int) -> None:
        super()._draw_object(painter, place)
        area, ticked = self.area(place), int(self.highlighter.objects[place]) not in self.unticked
        if not ticked:
            painter.fillRect(area.adjusted(3, 3, -3, -3), theme.colour(PAPER, 0.65))
        box = QRect(area.left() + 5, area.bottom() - _BOX - 2, _BOX, _BOX)
        painter.fillRect(box, theme.colour(ACCENT if ticked else PAPER))
        painter.setPen(theme.colour(PAPER if ticked else INK))
        painter.drawRect(box)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, "✓" * ticked)
