"""A list of objects, each with its picture, name, class and a figure."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, Qt, Signal
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from explorer.charts.chart import INK
from explorer.charts.descriptions import NEGATIVE_DISSIMILARITY, object_class
from explorer.charts.pictures import picture
from explorer.core.wording import figure
from explorer.gui import theme
from explorer.gui.plots.layers import thumbnail
from explorer.gui.table import Column, Table
from explorer.gui.workspace import Workspace
from explorer.study.readout import Cases

_PADDING = 4
_MOST_THUMBNAILS = 2000


class CaseList(Table):
    picked = Signal(int)
    """An object was clicked, or reached with the arrow keys."""
    inspected = Signal(int)
    """An object was double-clicked, or chosen with Enter."""

    def __init__(
        self,
        workspace: Workspace,
        name: str,
        value_text: Callable[[float], str] = figure,
        ranked: bool = False,
        scrolls: bool = False,
    ) -> None:
        super().__init__(name, headers=False)
        self._workspace, self._value_text = workspace, value_text
        self._ranked, self._scrolls = ranked, scrolls
        self.cases = Cases(np.empty(0, np.intp), np.empty(0))
        self._thumbnails: dict[tuple[int, bool], QPixmap | None] = {}
        self._row_height = 2 * self.fontMetrics().height() + 2 * _PADDING + 6
        self.verticalHeader().setDefaultSectionSize(self._row_height)
        self.setItemDelegate(_CaseDelegate(self))
        self.row_chosen.connect(lambda row: self.picked.emit(self._object(row)))
        self.activated.connect(lambda index: self.inspected.emit(self._object(index.row())))
        workspace.data_changed.connect(self._thumbnails.clear)
        workspace.model_changed.connect(lambda: self.show_rows(0, ()))

    def show_cases(self, cases: Cases) -> None:
        self.cases = cases
        count = len(cases.objects)
        self.show_rows(count, [Column("", self.name, tooltip=self._tooltip)])
        chosen = self._workspace.selection.objects
        places = np.flatnonzero(cases.objects == (chosen[0] if len(chosen) == 1 else -1))
        self.choose_row(int(places[0]) if len(places) else None)
        if not self._scrolls:
            self.fit_height(count)
        self.setVisible(count > 0)

    def name(self, row: int) -> str:
        assert self._workspace.data
        name = self._workspace.data.names[self._object(row)]
        return f"#{row + 1}  {name}" if self._ranked else name

    def detail(self, row: int) -> str:
        assert self._workspace.data
        return object_class(self._workspace.data, self._object(row), self._workspace.readout)

    def value(self, row: int) -> str:
        value = float(self.cases.values[row])
        return "" if np.isnan(value) else self._value_text(value)

    def picture(self, row: int) -> QPixmap | None:
        data, key = self._workspace.data, (self._object(row), theme.is_dark())
        assert data
        if key not in self._thumbnails:
            if len(self._thumbnails) > _MOST_THUMBNAILS:
                self._thumbnails.clear()
            chart, height = picture(data, key[0]), self._row_height - 2 * _PADDING
            self._thumbnails[key] = (
                thumbnail(chart, height, height, self.devicePixelRatioF()) if chart else None
            )
        return self._thumbnails[key]

    def _object(self, row: int) -> int:
        return int(self.cases.objects[row])

    def _tooltip(self, row: int) -> str:
        parts = [
            f"{self.name(row)}\n{self.detail(row)}".strip(),
            NEGATIVE_DISSIMILARITY if self.cases.values[row] < 0 else "",
            "Double-click to inspect it.",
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
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, theme.colour("tint"))
        area = option.rect.adjusted(_PADDING, _PADDING, -2 * _PADDING, -_PADDING)
        if pixmap := cases.picture(row):
            painter.drawPixmap(area.topLeft(), pixmap)
            area.setLeft(area.left() + round(pixmap.deviceIndependentSize().width()) + _PADDING)
        area.setLeft(area.left() + _PADDING)
        value, detail = cases.value(row), cases.detail(row)
        top = QRect(area.left(), area.top(), area.width(), area.height() // (2 if detail else 1))
        middle, elide = Qt.AlignmentFlag.AlignVCenter, Qt.TextElideMode.ElideMiddle
        room = area.width() - metrics.horizontalAdvance(value) - 2 * _PADDING
        painter.setPen(theme.colour(INK))
        painter.drawText(top, middle | Qt.AlignmentFlag.AlignRight, value)
        painter.drawText(top, middle, metrics.elidedText(cases.name(row), elide, room))
        painter.setPen(theme.colour(theme.QUIET))
        bottom = top.translated(0, top.height())
        painter.drawText(bottom, middle, metrics.elidedText(detail, elide, area.width()))
