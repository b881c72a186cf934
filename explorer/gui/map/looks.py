"""Choosing the colour and the marker of each class or cluster on the map."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QDialog, QDialogButtonBox, QPushButton, QWidget

from explorer.charts.encoding import Encoding
from explorer.charts.map_scene import MapScene
from explorer.core.chart import Mark
from explorer.core.palette import MARKERS, Look
from explorer.core.wording import shortened
from explorer.gui.dialogs import answer_buttons
from explorer.gui.plots.sprites import mark_icon
from explorer.gui.widgets import Choice, button, column, form, frame, row, scrolling
from explorer.gui.workspace import Workspace

_MOST_CATEGORIES = 300


def restylable(scene: MapScene) -> list[Encoding]:
    """What the map's colours and markers stand for, unless it is a gradient or nearly an id."""
    encodings = dict.fromkeys([scene.colours, scene.markers])
    return [e for e in encodings if not e.gradient and 0 < len(e.names) <= _MOST_CATEGORIES]


class LooksDialog(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        assert workspace.scene
        self.setWindowTitle("Colours and markers")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._looks = dict(workspace.scene.data.looks)
        self._places = {
            name: (encoding, code)
            for encoding in restylable(workspace.scene)
            for code, name in enumerate(encoding.names)
        }
        self.colours: dict[str, QPushButton] = {}
        self.markers: dict[str, Choice] = {}
        rows, titles = form({}), {marker: marker.capitalize() for marker in MARKERS}
        for name in self._places:
            self.colours[name] = button("Colour…", partial(self._ask_for_colour, name), name)
            self.colours[name].setAutoDefault(False)
            self.markers[name] = Choice(titles, name, partial(self._use_marker, name))
            form({shortened(name, 36): frame(row(self.colours[name], self.markers[name]))}, rows)
            self._change(name)
        buttons, self.confirm = answer_buttons(self, "OK")
        self.reset = buttons.addButton("Automatic", QDialogButtonBox.ButtonRole.ResetRole)
        self.reset.clicked.connect(self._reset)
        self.setLayout(column(scrolling(frame(rows)), buttons, margin=14, spacing=10))
        self.accepted.connect(
            lambda: workspace.change(
                lambda study: study.set_looks(self._looks), touches_model=False
            )
        )
        self.resize(520, min(560, 90 + 32 * len(self._places)))

    def _ask_for_colour(self, name: str) -> None:
        dialog = QColorDialog(QColor(self._mark(name).fill or ""), self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(lambda colour: self._change(name, colour=colour.name()))
        dialog.open()

    def _use_marker(self, name: str, marker: str) -> None:
        self._change(name, marker=marker)

    def _reset(self) -> None:
        for name in self._places:
            self._change(name, colour=None, marker=None)

    def _change(self, name: str, **changes: str | None) -> None:
        self._looks[name] = replace(self._looks.get(name, Look()), **changes)
        mark = self._mark(name)
        self.colours[name].setIcon(mark_icon(mark))
        self.markers[name].show_value(mark.shape)

    def _mark(self, name: str) -> Mark:
        encoding, code = self._places[name]
        encoding = replace(encoding, looks=self._looks)
        return Mark(encoding.colour(code), encoding.shape(code), 13)
