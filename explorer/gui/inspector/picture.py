"""One picture, as wide as there is room."""

from collections.abc import Callable

from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from explorer.core.chart import Chart
from explorer.gui.plots.layers import thumbnail
from explorer.gui.widgets import tip
from explorer.gui.workspace import Workspace

_HEIGHT = 48


class Picture(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.chart_for: Callable[[int], Chart | None] = lambda width: None
        self.setFixedHeight(_HEIGHT)
        workspace.data_changed.connect(lambda: self.show_picture(lambda width: None))

    def show_picture(self, chart_for: Callable[[int], Chart | None]) -> None:
        """`chart_for` takes the width in pixels."""
        self.chart_for, painter = chart_for, self._workspace.painter
        self.setToolTip(tip(painter.explanation if painter else ""))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = self._workspace.painter
        width = _HEIGHT if painter and painter.square else self.width()
        if chart := self.chart_for(width):
            with QPainter(self) as surface:
                surface.drawPixmap(0, 0, thumbnail(chart, width, _HEIGHT, self.devicePixelRatioF()))
