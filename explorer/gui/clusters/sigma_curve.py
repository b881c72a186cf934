"""The sigma curve with its handle."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from explorer.charts.plots.sigma import handle_layers
from explorer.core.chart import Chart
from explorer.gui.plots.chart_view import ChartView
from explorer.gui.widgets import tip

_KEY_FACTOR = 1.08
_MARKER_PIXELS = 7


class SigmaCurve(ChartView):
    dragged = Signal(float, bool)
    """A sigma, and whether the drag has ended."""
    marker_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Sigma curve")
        self.setToolTip(
            tip(
                "Sigma is how far each object’s influence reaches. Drag the blue handle, or use "
                "the arrow keys.\n\nThe numbers on top are the clusters found at each sigma, and "
                "support is how many other settings agree with them.\n\nw and b are the mean "
                "similarity within and between groups; the paper picks the sigma with the least J."
            )
        )
        self.viewport().setCursor(Qt.CursorShape.SplitHCursor)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.sigma = 1.0
        self.dragging = False
        self._markers: list[float] = []

    def show_curve(self, chart: Chart, markers: list[float]) -> None:
        self._markers = markers
        self.show_chart(chart)

    def show_sigma(self, sigma: float) -> None:
        self.sigma = sigma
        self.show_front(handle_layers(sigma))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        for place, sigma in enumerate(self._markers):
            gap = self.to_widget(np.array([np.log10(sigma), 1])) - event.position()
            if abs(gap.x()) <= _MARKER_PIXELS and gap.y() > 0:
                self.marker_clicked.emit(place)
                return
        self.dragging = True
        self._follow(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.dragging:
            self._follow(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.dragging:
            self.dragging = False
            self._follow(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        factors = {Qt.Key.Key_Left.value: 1 / _KEY_FACTOR, Qt.Key.Key_Right.value: _KEY_FACTOR}
        if event.key() in factors:
            self._move_to(np.log10(self.sigma * factors[event.key()]))
        else:
            event.ignore()

    def _follow(self, event: QMouseEvent) -> None:
        self._move_to(self.to_data(self.mapToScene(event.position().toPoint()))[0])

    def _move_to(self, place: float) -> None:
        bounds = self.data_viewport().bounds
        self.show_sigma(float(10 ** np.clip(place, bounds.left, bounds.right)))
        self.dragged.emit(self.sigma, not self.dragging)
