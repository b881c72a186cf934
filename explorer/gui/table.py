"""A read-only table whose cells are made only when they come into view."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import (
    SIGNAL,
    QAbstractTableModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QContextMenuEvent, QGuiApplication, QIcon, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView

from explorer.charts.sheets.sheet import Sheet
from explorer.data.names import guarded
from explorer.gui import theme
from explorer.gui.widgets import tip

_Role = Qt.ItemDataRole
_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_FIGURE = re.compile(r"[−-]?\d{1,3}(,?\d{3})*(\.\d+)?(e[+−]\d+)?%?")
_MEASURED_ROWS, _PADDING = 50, 44


@dataclass(frozen=True)
class Column:
    title: str
    text: Callable[[int], str]
    explanation: str = ""
    icon: Callable[[int], QIcon | None] | None = None
    width: int | None = None
    """In digits, for a column of right-aligned figures; None for text that takes the rest."""
    faint: Callable[[int], bool] | None = None
    tooltip: Callable[[int], str] | None = None


class _Model(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.columns: Sequence[Column] = ()
        self.count = 0

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return self.count

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(self.columns)

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.DisplayRole:
            return self._gap(index.column()) + self.columns[index.column()].text(index.row())
        answer = _ANSWERS.get(role)
        return answer(self.columns[index.column()], index.row()) if answer else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        column = self.columns[section]
        return {
            _Role.DisplayRole: self._gap(section) + column.title,
            _Role.ToolTipRole: tip(column.explanation),
            _Role.TextAlignmentRole: _alignment(column),
        }.get(_Role(role))

    def _gap(self, place: int) -> str:
        """Keep text from running on from the right-aligned figures before it."""
        return (
            "   "
            if place and self.columns[place - 1].width and not self.columns[place].width
            else ""
        )


def _alignment(column: Column, row: int = 0) -> Qt.AlignmentFlag:
    side = Qt.AlignmentFlag.AlignRight if column.width else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter


def _pasted(column: Column, row: int) -> str:
    text = column.text(row)
    # A spreadsheet takes neither our minus sign nor, in many countries, our commas.
    if column.width and _FIGURE.fullmatch(text):
        return text.replace("−", "-").replace(",", "")
    return guarded(text)


_ANSWERS: dict[int, Callable[[Column, int], Any]] = {
    _Role.ToolTipRole: lambda column, row: tip((column.tooltip or column.text)(row)),
    _Role.DecorationRole: lambda column, row: column.icon and column.icon(row),
    _Role.TextAlignmentRole: _alignment,
    _Role.ForegroundRole: lambda column, row: (
        theme.colour(theme.QUIET) if column.faint and column.faint(row) else None
    ),
}


class Table(QTableView):
    """A read-only table in which whole rows are selected, one at a time."""

    row_chosen = Signal(int)
    """By the user, with the mouse or the keys."""

    def __init__(self, name: str, headers: bool = True) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._model = _Model(self)
        self.setModel(self._model)
        self._choosing = False
        self._menu: QMenu | None = None
        self.selectionModel().selectionChanged.connect(self._on_selection)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setVisible(headers)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setMinimumSectionSize(1)

    def show_rows(self, count: int, columns: Sequence[Column]) -> None:
        model = self._model
        if (count, len(columns)) == (model.count, len(model.columns)):
            # The scroll position survives a mere change of content.
            model.columns = columns
            self.viewport().update()
            self.horizontalHeader().viewport().update()
        else:
            model.beginResetModel()
            model.count, model.columns = count, columns
            model.endResetModel()
        self.size_columns(columns)

    def size_columns(self, columns: Sequence[Column]) -> None:
        header, digit = self.horizontalHeader(), self.fontMetrics().horizontalAdvance("0")
        for place, column in enumerate(columns):
            mode = QHeaderView.ResizeMode.Fixed if column.width else QHeaderView.ResizeMode.Stretch
            header.setSectionResizeMode(place, mode)
            if column.width:
                title = self.fontMetrics().horizontalAdvance(column.title) + 4
                header.resizeSection(place, max(title, column.width * digit) + 10)

    def use_menu(self, menu: QMenu) -> None:
        """Let a right click select the row and offer this menu's actions."""
        self._menu = menu

    def copy(self) -> None:
        """Copy the whole table, ready to paste into a spreadsheet."""
        columns, text = self.copied_columns(), io.StringIO()
        lines = [[guarded(column.title) for column in columns]] * any(c.title for c in columns)
        lines += [[_pasted(column, row) for column in columns] for row in range(self.row_count())]
        csv.writer(text, "excel-tab", lineterminator="\n").writerows(lines)
        QGuiApplication.clipboard().setText(text.getvalue())

    def copied_columns(self) -> Sequence[Column]:
        return self._model.columns

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.key() == Qt.Key.Key_Space:
            if self.currentIndex().isValid() and self.receivers(SIGNAL("clicked(QModelIndex)")):
                self.clicked.emit(self.currentIndex())
            else:
                # The window opens what is selected.
                event.ignore()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self, toolTipsVisible=True)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if self._menu:
            menu.addActions(self._menu.actions())
            menu.addSeparator()
        menu.addAction("Cop&y table", self.copy)
        menu.popup(event.globalPos())

    def fit_height(self, rows: int) -> None:
        header = self.horizontalHeader()
        above = 0 if header.isHidden() else header.sizeHint().height()
        self.setFixedHeight(above + rows * self.verticalHeader().defaultSectionSize() + 2)

    def text(self, row: int, column: int = 0) -> str:
        return self._model.columns[column].text(row)

    def row_count(self) -> int:
        return self._model.count

    def chosen_row(self) -> int | None:
        rows = self.selectionModel().selectedRows()
        return rows[0].row() if rows else None

    def choose_row(self, row: int | None) -> None:
        self._choosing = True
        if row is None:
            self.clearSelection()
        elif row != self.chosen_row():
            # New rows are laid out late, and scrolling to one would stop short.
            self.updateGeometries()
            self.selectRow(row)
        self._choosing = False

    def _on_selection(self) -> None:
        if not self._choosing and (row := self.chosen_row()) is not None:
            self.row_chosen.emit(row)


class SheetView(Table):
    """A table of a sheet, as high as its rows up to `most_rows`, or else as its room."""

    def __init__(self, name: str, most_rows: int | None = 12, selectable: bool = False) -> None:
        super().__init__(name)
        self._most_rows = most_rows
        if not selectable:
            self.setSelectionMode(Table.SelectionMode.NoSelection)

    def show_sheet(self, sheet: Sheet) -> None:
        measured = range(min(len(sheet), _MEASURED_ROWS))
        columns = [
            Column(
                cells.title,
                cells.text,
                cells.explanation,
                width=cells.show and max((len(cells.text(r)) for r in measured), default=0) + 1,
            )
            for cells in sheet.columns
        ]
        self.show_rows(len(sheet), columns)
        if self._most_rows:
            self.fit_height(min(len(sheet), self._most_rows))
            # The eye loses its row between a name and figures that stand far away.
            self.setMaximumWidth(sum(self._room_for(column, measured) for column in columns))

    def _room_for(self, column: Column, rows: range) -> int:
        widths = map(self.fontMetrics().horizontalAdvance, (column.title, *map(column.text, rows)))
        return max(widths) + _PADDING
