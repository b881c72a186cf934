"""The slider that goes from coarse to fine through the levels of a clustering."""

import math

from PySide6.QtCore import QPointF, QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QAbstractSlider

from explorer.charts.plots.sigma import RECOMMENDED
from explorer.core.chart import ACCENT, INK, MUTED, PAPER
from explorer.gui import theme
from explorer.gui.widgets import tip

_HEIGHT, _TRACK_AT, _MARKS_AT = 46, 19, 6
_HANDLE, _MARK, _SNAP = 7, 4, 5
_ROUND_COUNTS = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 500, 1000, 2000)


class LevelSlider(QAbstractSlider):
    """A slider whose value is a number of clusters, on a logarithmic scale, with marked levels."""

    moved = Signal(int, bool)
    """A number of clusters, and whether the move has ended."""

    def __init__(self) -> None:
        super().__init__()
        self.setOrientation(Qt.Orientation.Horizontal)
        self.setAccessibleName("Level, as a number of clusters")
        self.setToolTip(
            tip(
                "Drag left to merge clusters and right to divide them, or use the arrow keys.\n\n"
                "The triangle marks the recommended level. Dots mark other clear ones, in which "
                "a gap or a valley parts every cluster from the others."
            )
        )
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFixedHeight(_HEIGHT)
        self.recommended = 1
        self.supported: tuple[int, ...] = ()
        self.valueChanged.connect(lambda count: self.moved.emit(count, not self.isSliderDown()))
        self.sliderReleased.connect(lambda: self.moved.emit(self.value(), True))

    def show_level(self, count: int, finest: int, recommended: int) -> None:
        self.recommended = recommended
        with QSignalBlocker(self):
            self.setRange(1, max(finest, count))
            self.setValue(count)
        self.update()

    def show_supported(self, counts: tuple[int, ...]) -> None:
        self.supported = counts
        self.update()

    def place_of(self, count: int) -> float:
        left, right = self._ends()
        return left + (right - left) * math.log(max(count, 1)) / math.log(max(self.maximum(), 2))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self.setValue(self._count_at(event.position().x()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        # Zooming the map just above must not change the clusters by a slip.
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        left, right = self._ends()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme.colour(MUTED), 2))
            painter.drawLine(QPointF(left, _TRACK_AT), QPointF(right, _TRACK_AT))
            painter.setPen(theme.colour(theme.QUIET))
            self._write(painter, "Coarse", (left - _HANDLE) / 2, _TRACK_AT)
            self._write(painter, "Fine", (right + _HANDLE + self.width()) / 2, _TRACK_AT)
            self._paint_scale(painter)
            self._paint_marks(painter)
            painter.setPen(QPen(theme.colour(INK if self.hasFocus() else PAPER), 1.5))
            painter.setBrush(theme.colour(ACCENT))
            painter.drawEllipse(QPointF(self.place_of(self.value()), _TRACK_AT), _HANDLE, _HANDLE)

    def _paint_scale(self, painter: QPainter) -> None:
        """Write the count under the handle, then the marked and the round ones that have room."""
        marked, written = (self.recommended, *self.supported), list[float]()
        room = self.fontMetrics().horizontalAdvance(f"{self.maximum()}  ")
        for count in (self.value(), *marked, *_ROUND_COUNTS):
            x = self.place_of(count)
            if count <= self.maximum() and all(abs(x - other) >= room for other in written):
                colour = ACCENT if not written else INK if count in marked else theme.QUIET
                painter.setPen(theme.colour(colour))
                painter.drawLine(QPointF(x, _TRACK_AT + 2), QPointF(x, _TRACK_AT + _HANDLE))
                self._write(painter, str(count), x, _TRACK_AT + 18)
                written.append(x)

    def _paint_marks(self, painter: QPainter) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.colour(RECOMMENDED.fill or INK))
        for count in set(self.supported) - {self.recommended}:
            painter.drawEllipse(QPointF(self.place_of(count), _MARKS_AT), _MARK, _MARK)
        top = QPointF(self.place_of(self.recommended), _MARKS_AT)
        painter.drawPolygon([top + QPointF(*corner) for corner in ((-6, -5), (6, -5), (0, 6))])

    def _write(self, painter: QPainter, text: str, x: float, y: float) -> None:
        painter.drawText(QRectF(x - 50, y - 10, 100, 20), Qt.AlignmentFlag.AlignCenter, text)

    def _ends(self) -> tuple[float, float]:
        left, right = (self.fontMetrics().horizontalAdvance(word) for word in ("Coarse", "Fine"))
        return left + 2 * _HANDLE, self.width() - right - 3 * _HANDLE

    def _count_at(self, x: float) -> int:
        marked = min((self.recommended, *self.supported), key=lambda c: abs(self.place_of(c) - x))
        if abs(self.place_of(marked) - x) <= _SNAP:
            return marked
        left, right = self._ends()
        return round(self.maximum() ** min(max((x - left) / (right - left), 0), 1))
