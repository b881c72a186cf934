"""Pictures of any number of objects, under headings. Only the lines in view are drawn."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QRect, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QToolTip

from explorer.core.arrays import Indices
from explorer.core.chart import ACCENT, INK, PAPER
from explorer.gui import theme
from explorer.gui.objects.highlighting import Highlighter
from explorer.gui.objects.thumbnails import Thumbnails
from explorer.gui.widgets import tip

SIZES = (48, 112, 256)
"""The least, the usual and the greatest side of a square picture."""
_PADDING = 5
_WIDE = (2.2, 0.55)
"""The width and height of a picture that is not square, in such sides."""
_LEAST_HEIGHT = 39
_MIDDLE = Qt.AlignmentFlag.AlignVCenter


class Gallery(QAbstractScrollArea):
    """A grid of thumbnails. It knows no study, so it can show new cases as well."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.highlighter = Highlighter(self, self.place_at, self._after_key, self._reveal)
        self._thumbnails, self._side = Thumbnails(), SIZES[1]
        self._captions: Callable[[int], Sequence[str]] = lambda index: ("",)
        self.groups: Sequence[tuple[str, int]] = ()
        self._lay_out()

    def show_objects(
        self,
        objects: Indices,
        selected: Sequence[int],
        thumbnails: Thumbnails,
        captions: Callable[[int], Sequence[str]],
        groups: Sequence[tuple[str, int]] = (),
    ) -> None:
        """Show objects with a name and a remark each. A group is a heading and a count."""
        self._thumbnails, self._captions = thumbnails, captions
        self.groups = groups or [("", len(objects))]
        self._lay_out()
        self.highlighter.show(objects, selected)

    def set_side(self, side: int) -> None:
        """Resize the pictures, and stay at the same objects."""
        scrolled = self.verticalScrollBar().value()
        first = self._starts[self._line_at(0)] if len(self._tops) else 0
        self._side = side
        self._lay_out()
        if scrolled:
            self.verticalScrollBar().setValue(int(self._tops[self._line_of(first)]))

    @property
    def capacity(self) -> int:
        """How many objects are in sight without scrolling, if there are no headings."""
        return self._across * max(1, self.viewport().height() // self._height)

    def fit_height(self) -> None:
        self.setFixedHeight(len(self._tops) * self._height + 2 * self.frameWidth())

    def place_at(self, point: QPoint) -> int:
        """The place of the picture at a point of the viewport, or -1."""
        if not len(self._tops):
            return -1
        line = self._line_at(point.y())
        place = int(self._starts[line]) + point.x() // self._width
        return place if place < self._starts[line + 1] and self.area(place).contains(point) else -1

    def area(self, place: int) -> QRect:
        """Where an object's picture and captions lie in the viewport."""
        line = self._line_of(place)
        top = int(self._tops[line]) - self.verticalScrollBar().value()
        return QRect(int(place - self._starts[line]) * self._width, top, self._width, self._height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.set_side(self._side)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        self.viewport().scroll(dx, dy)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            place = self.place_at(event.pos())
            lines = self._captions(int(self.highlighter.objects[place])) if place >= 0 else ()
            QToolTip.showText(event.globalPos(), tip("\n".join(lines).strip()), self)
            return True
        return super().viewportEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme.colour(PAPER))
            if not len(self._tops):
                return
            first, last = self._line_at(event.rect().top()), self._line_at(event.rect().bottom())
            for line in range(first, min(last + 2, len(self._tops))):
                if title := self._headings.get(line):
                    self._draw_heading(painter, title, self.area(self._starts[line]).top())
            for place in range(self._starts[first], self._starts[last + 1]):
                self._draw_object(painter, place)

    def _lay_out(self) -> None:
        painter, room = self._thumbnails.painter, max(self.viewport().width(), 4 * _PADDING)
        wide, tall = (1, 1) if painter and painter.square else _WIDE
        self._across = max(1, room // int(wide * self._side + 2 * _PADDING))
        self._width, self._line = room // self._across, self.fontMetrics().height()
        height = max(_LEAST_HEIGHT, int(tall * self._side)) if painter else 0
        self._picture = (self._width - 2 * _PADDING, height)
        self._height = self._picture[1] + 2 * self._line + 2 * _PADDING
        tops, starts = [np.empty(0, np.intp)], []
        self._headings: dict[int, str] = {}
        top = start = lines = 0
        for title, count in self.groups:
            self._headings[lines] = title
            top += 2 * self._line * bool(title)
            starts.append(np.arange(start, start + count, self._across))
            tops.append(top + self._height * np.arange(len(starts[-1])))
            top, start = top + self._height * len(starts[-1]), start + count
            lines += len(starts[-1])
        self._tops, self._starts = np.concatenate(tops), np.concatenate([*starts, [start]])
        bar = self.verticalScrollBar()
        bar.setRange(0, max(0, top - self.viewport().height()))
        bar.setPageStep(self.viewport().height())
        bar.setSingleStep(self._height // 4)
        self.viewport().update()

    def _line_at(self, y: int) -> int:
        above = np.searchsorted(self._tops, y + self.verticalScrollBar().value(), "right")
        return max(0, int(above) - 1)

    def _line_of(self, place: int) -> int:
        return int(np.searchsorted(self._starts, place, "right")) - 1

    def _after_key(self, place: int, key: int) -> int | None:
        if key in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            return place + (1 if key == Qt.Key.Key_Right else -1)
        page = max(1, self.viewport().height() // self._height)
        steps: dict[int, int] = {
            Qt.Key.Key_Up: -1,
            Qt.Key.Key_Down: 1,
            Qt.Key.Key_PageUp: -page,
            Qt.Key.Key_PageDown: page,
        }
        if key not in steps:
            return None
        line = self._line_of(place)
        to = min(max(line + steps[key], 0), len(self._tops) - 1)
        return int(min(self._starts[to] + place - self._starts[line], self._starts[to + 1] - 1))

    def _reveal(self, place: int) -> None:
        area, bar = self.area(place), self.verticalScrollBar()
        above = area.top() - 2 * self._line * (self._line_of(place) in self._headings)
        below = area.bottom() + 1 - self.viewport().height()
        bar.setValue(bar.value() + (above if above < 0 else max(below, 0)))

    def _draw_heading(self, painter: QPainter, title: str, bottom: int) -> None:
        area = QRect(_PADDING, bottom - self._line - 4, self.viewport().width(), self._line)
        font = self.font()
        font.setBold(True)
        painter.setFont(font)
        self._write(painter, title, area.adjusted(0, 0, -2 * _PADDING, 0), INK)
        painter.setFont(self.font())
        painter.fillRect(0, bottom - 2, area.width(), 1, theme.colour("line"))

    def _draw_object(self, painter: QPainter, place: int) -> None:
        index, area = int(self.highlighter.objects[place]), self.area(place)
        if self.highlighter.marked[place]:
            painter.fillRect(area.adjusted(1, 1, -1, -1), theme.colour("tint"))
        if self.highlighter.marked[place] or place == self.highlighter.current:
            painter.setPen(QPen(theme.colour(ACCENT), 1))
            painter.drawRect(area.adjusted(1, 1, -2, -2))
        area.adjust(_PADDING, _PADDING, -_PADDING, -_PADDING)
        if picture := self._thumbnails.of(index, *self._picture, self.devicePixelRatioF()):
            painter.drawPixmap(area.topLeft(), picture)
        area.setTop(area.top() + self._picture[1] + 1)
        area.setHeight(self._line)
        for text, ink in zip(self._captions(index), (INK, theme.QUIET), strict=False):
            self._write(painter, text, area, ink)
            area.translate(0, self._line)

    def _write(self, painter: QPainter, text: str, area: QRect, ink: str) -> None:
        painter.setPen(theme.colour(ink))
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, area.width())
        painter.drawText(area, _MIDDLE | Qt.TextFlag.TextSingleLine, text)
