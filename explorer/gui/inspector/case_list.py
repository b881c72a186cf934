"""A list of objects, each with its picture, name, class and a figure."""

import html
from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPixmap
from PySide6.QtWidgets import QLabel, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from explorer.charts.words.descriptions import NEGATIVE_DISSIMILARITY, object_class
from explorer.core.chart import ACCENT, INK, Chart, LegendEntry
from explorer.core.wording import figure, shortened
from explorer.data.kinds.kind import Keyed, Player
from explorer.gui import theme
from explorer.gui.inspector.playing import play
from explorer.gui.objects.highlighting import Highlighter, highlighter_of
from explorer.gui.plots.layers import thumbnail
from explorer.gui.table import Column, Table
from explorer.gui.widgets import tip
from explorer.gui.workspace import ShownObjects
from explorer.study.readout import Cases

_PADDING = 4
_LEFT, _RIGHT = Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight
_HEIGHT, _PHOTOGRAPH = 48, 72
_PLAY_WIDTH = 22
_MOST_KEYS = 30


class CaseList(Table):
    """A list of objects. A square picture stands beside the text, and a wide one below it."""

    picked = Signal(int)
    """An object was clicked, or reached with the arrow keys."""
    inspected = Signal(int)
    """An object was double-clicked, or chosen with Enter."""

    def __init__(
        self,
        workspace: ShownObjects,
        name: str,
        value_text: Callable[[float], str] = figure,
        scrolls: bool = False,
        picture_height: int = 39,
    ) -> None:
        super().__init__(name, headers=False)
        self._workspace, self._value_text = workspace, value_text
        self._scrolls = scrolls
        self._picture_height = self._usual_height = picture_height
        self._ranked = False
        self._reference: int | None = None
        self.cases = Cases(np.empty(0, np.intp), np.empty(0))
        self.highlighter: Highlighter | None = None
        self.setItemDelegate(_CaseDelegate(self))
        self.row_chosen.connect(lambda row: self.picked.emit(self._object(row)))
        self.activated.connect(lambda index: self.inspected.emit(self._object(index.row())))
        workspace.model_changed.connect(lambda: self.show_rows(0, ()))

    @property
    def has_wide_pictures(self) -> bool:
        painter = self._workspace.painter
        return painter is not None and not painter.square

    @property
    def play_width(self) -> int:
        """The room left of each picture for the triangle that plays it; 0 if it has no sound."""
        return _PLAY_WIDTH * isinstance(self._workspace.painter, Player)

    def select_by_highlighting(self) -> Highlighter:
        """Make the highlighted rows the selection, so that an action applies to just those."""

        def row_at(point: QPoint) -> int:
            is_on_triangle = self.play_width and point.x() < self.play_width + _PADDING
            return -1 if is_on_triangle else self.rowAt(point.y())

        self.highlighter = highlighter_of(self, row_at)
        self.highlighter.picked.connect(lambda objects: self._workspace.select(objects=objects))
        self.highlighter.opened.connect(self._workspace.open_in_full)
        return self.highlighter

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.row_count():
            self._workspace.open_in_full(self.cases.objects, max(self.currentIndex().row(), 0))
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        player, data = self._workspace.painter, self._workspace.data
        if self._is_on_triangle(event) and isinstance(player, Player) and data:
            index = self._object(self.rowAt(event.position().toPoint().y()))
            play(self._workspace, player, index, data.names[index])
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self._is_on_triangle(event):
            super().mouseDoubleClickEvent(event)

    def _is_on_triangle(self, event: QMouseEvent) -> bool:
        place = event.position().toPoint()
        is_near = bool(self.play_width) and place.x() < self.play_width + _PADDING
        return (
            is_near and event.button() == Qt.MouseButton.LeftButton and self.rowAt(place.y()) >= 0
        )

    def show_cases(self, cases: Cases, reference: int | None = None, ranked: bool = False) -> None:
        """List these objects, with pictures aligned to, or mirrored against, `reference`."""
        self.cases, self._reference, self._ranked = cases, reference, ranked
        count, line = len(cases.objects), self.fontMetrics().height()
        painter, self._picture_height = self._workspace.painter, self._usual_height
        if painter and not self._scrolls:
            if not any(painter.picture(at, None, _HEIGHT) for at in cases.objects.tolist()):
                self._picture_height = 0
            elif painter.square:
                self._picture_height = max(self._usual_height, _PHOTOGRAPH)
        if self.has_wide_pictures:
            height = line + 2 + self._picture_height
        else:
            height = max(2 * line + 2, self._picture_height if painter else 0)
        self.verticalHeader().setDefaultSectionSize(height + 2 * _PADDING)
        self.show_rows(count, [Column("", self.name, tooltip=self._tooltip)])
        chosen = self._workspace.selection.objects
        if self.highlighter:
            self.highlighter.show(cases.objects, chosen)
        else:
            places = np.flatnonzero(cases.objects == (chosen[0] if len(chosen) == 1 else -1))
            self.choose_row(int(places[0]) if len(places) else None)
        if not self._scrolls:
            self.fit_height(count)
        self.setVisible(count > 0)

    def name(self, row: int) -> str:
        assert self._workspace.data
        name = f"{self._workspace.data.names[self._object(row)]}  {self.cases.times(row)}".rstrip()
        return f"#{row + 1}  {name}" if self._ranked else name

    def detail(self, row: int, brief: bool = False) -> str:
        assert self._workspace.data
        return object_class(self._workspace.data, self._object(row), self._workspace.readout, brief)

    def value(self, row: int) -> str:
        value = float(self.cases.values[row])
        return "" if np.isnan(value) else self._value_text(value)

    def copied_columns(self) -> Sequence[Column]:
        return Column("", self.name), Column("", self.detail), Column("", self.value, width=1)

    def picture(self, row: int) -> QPixmap | None:
        painter, index = self._workspace.painter, self._object(row)
        if painter is None or not self._picture_height:
            return None
        height = self._picture_height
        room = self.columnWidth(0) - 3 * _PADDING - self.play_width
        width = height if painter.square else max(1, room)
        ratio = self.devicePixelRatioF()
        return self._workspace.thumbnails.of(index, width, height, ratio, self._reference)

    def _object(self, row: int) -> int:
        return int(self.cases.objects[row])

    def _tooltip(self, row: int) -> str:
        painter = self._workspace.painter
        parts = [
            f"{self.name(row)}\n{self.detail(row)}".strip(),
            NEGATIVE_DISSIMILARITY if self.cases.values[row] < 0 else "",
            painter.explanation if painter else "",
            "Click the triangle to listen. " * bool(self.play_width)
            + "Double-click to inspect it. " * (self.highlighter is None)
            + "Space opens it in full.",
        ]
        return "\n\n".join(filter(None, parts))


class _CaseDelegate(QStyledItemDelegate):
    def __init__(self, cases: CaseList) -> None:
        super().__init__(cases)
        self._cases = cases

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        cases, row, metrics = self._cases, index.row(), option.fontMetrics

        def write(text: str, area: QRect, ink: str, side: Qt.AlignmentFlag = _LEFT) -> int:
            text = metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, area.width())
            painter.setPen(theme.colour(ink))
            painter.drawText(area, side | Qt.AlignmentFlag.AlignVCenter, text)
            return metrics.horizontalAdvance(text) + 2 * _PADDING

        is_selected = option.state & QStyle.StateFlag.State_Selected
        if cases.highlighter.marked[row] if cases.highlighter else is_selected:
            painter.fillRect(option.rect, theme.colour("tint"))
        elif option.state & QStyle.StateFlag.State_HasFocus and not cases.highlighter:
            painter.setPen(theme.colour("line"))
            painter.drawRect(option.rect.adjusted(0, 0, -1, -1))
        area = option.rect.adjusted(_PADDING + 2, _PADDING, -_PADDING - 2, -_PADDING)
        wide, detail, line = cases.has_wide_pictures, cases.detail(row), metrics.height() + 1
        if pixmap := cases.picture(row):
            corner = QPoint(area.left(), area.top() + wide * (line + 1))
            painter.drawPixmap(corner + QPoint(cases.play_width, 0), pixmap)
            if cases.play_width:
                _draw_triangle(painter, corner)
            if not wide:
                area.setLeft(area.left() + area.height() + 2 * _PADDING)
        top = area.top() if wide else area.center().y() - (line if detail else line // 2)
        first = QRect(area.left(), top, area.width(), line)
        first.adjust(0, 0, -write(cases.value(row), first, INK, _RIGHT), 0)
        if wide:
            kept = min(metrics.horizontalAdvance(detail) + 2 * _PADDING, first.width() // 2)
            first.adjust(write(cases.name(row), first.adjusted(0, 0, -kept, 0), INK), 0, 0, 0)
            fits = metrics.horizontalAdvance(detail) <= first.width()
            write(detail if fits else cases.detail(row, brief=True), first, theme.QUIET)
        else:
            write(cases.name(row), first, INK)
            write(detail, QRect(area.left(), top + line, area.width(), line), theme.QUIET)


def _draw_triangle(painter: QPainter, corner: QPoint) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(ACCENT))
    painter.drawPolygon([corner + QPoint(x, y) for x, y in ((2, 6), (15, 13), (2, 20))])
    painter.restore()


class PictureLegend(QLabel):
    """What the colours in the objects' pictures mean. It shows only where they need a legend."""

    def __init__(self, workspace: ShownObjects) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self._workspace = workspace
        self.setMinimumWidth(1)
        self.hide()
        workspace.data_changed.connect(self.follow_data)

    def follow_data(self) -> None:
        painter = self._workspace.painter
        entries: Sequence[LegendEntry] = (
            painter.legend.entries if isinstance(painter, Keyed) else ()
        )
        keys = [
            f'<nobr><font color="{entry.mark.fill}">■</font>&nbsp;'
            f"{html.escape(shortened(entry.text, 30))}</nobr>"
            for entry in entries[:_MOST_KEYS]
        ]
        rest = len(entries) - len(keys)
        self.setText("&nbsp; ".join(keys + [f"and {rest} more"] * bool(rest)))
        self.setVisible(bool(entries))


class Picture(QWidget):
    """A chart without axes, drawn for the width that it is given."""

    def __init__(self, workspace: ShownObjects) -> None:
        super().__init__()
        self._workspace = workspace
        self.chart_for: Callable[[int], Chart | None] = lambda width: None
        self.setFixedHeight(_HEIGHT)
        workspace.data_changed.connect(lambda: self.show_picture(lambda width: None))

    def show_picture(self, chart_for: Callable[[int], Chart | None]) -> None:
        """Show the chart that `chart_for` makes for a width in pixels."""
        self.chart_for, painter = chart_for, self._workspace.painter
        self.setToolTip(tip(painter.explanation if painter else ""))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = self._workspace.painter
        height = self.height()
        width = height if painter and painter.square else self.width()
        if chart := self.chart_for(width):
            with QPainter(self) as surface:
                surface.drawPixmap(0, 0, thumbnail(chart, width, height, self.devicePixelRatioF()))
