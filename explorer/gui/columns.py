"""The dialogs that find a column, and that choose objects by the values in their columns."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QWidget,
)

from explorer.core.arrays import Mask
from explorer.core.errors import InputError
from explorer.core.wording import counted, shortened
from explorer.data.column_types import Column as TypedColumn
from explorer.data.dataset import Dataset
from explorer.data.subsets import Condition, condition, described, meeting
from explorer.gui.dialogs import answer_buttons, ask_question
from explorer.gui.table import Column, Table
from explorer.gui.widgets import STRETCH, button, column, form, frame, label, row
from explorer.gui.workspace import Workspace

_MOST_VALUES = 500
_VALUE = Qt.ItemDataRole.UserRole


def settle_dates(parent: QWidget, workspace: Workspace, title: str) -> None:
    """Ask for the order of day and month, if a column's dates leave it open."""
    assert workspace.data

    def declare(reading: str) -> None:
        workspace.change(lambda study: study.set_column_type(title, reading), touches_model=False)

    if question := workspace.data.column(title).question:
        ask_question(parent, question, declare)


class ColumnFinder(QWidget):
    """A list of column titles that narrows as the user types. Only the rows in view are made."""

    picked = Signal(str)

    def __init__(self, titles: Sequence[str], text: Callable[[str], str] = str) -> None:
        super().__init__()
        self.titles, self._found, self._text = titles, titles, text
        self._folded = [title.casefold() for title in titles]
        self.search = QLineEdit(placeholderText="Type to find a column", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a column")
        self.search.textChanged.connect(self._narrow)
        self.table = Table("Columns", headers=False)
        self.table.row_chosen.connect(lambda at: self.picked.emit(self._found[at]))
        self.setLayout(column(self.search, self.table))
        self._narrow("")

    @property
    def title(self) -> str | None:
        at = self.table.chosen_row()
        return None if at is None else self._found[at]

    def _narrow(self, typed: str) -> None:
        wanted = typed.strip().casefold()
        pairs = zip(self.titles, self._folded, strict=True)
        found = [title for title, folded in pairs if wanted in folded]
        # The shortest match is the closest one.
        self._found = found = sorted(found, key=len) if wanted else found
        self.table.show_rows(len(found), [Column("", lambda at: self._text(found[at]))])
        self.table.choose_row(0 if found else None)
        self.picked.emit(self.title or "")


class ColumnDialog(QDialog):
    """A dialog that asks for one column among any number."""

    def __init__(
        self, parent: QWidget, title: str, data: Dataset, on_chosen: Callable[[str], object]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.finder = ColumnFinder(data.column_titles)
        buttons, self.confirm = answer_buttons(self, "OK")
        self.finder.picked.connect(lambda found: self.confirm.setEnabled(bool(found)))
        self.finder.table.doubleClicked.connect(self.accept)
        self.accepted.connect(lambda: self.finder.title and on_chosen(self.finder.title))
        self.setLayout(column(self.finder, buttons, margin=14, spacing=10))
        self.resize(480, 440)


class ConditionsDialog(QDialog):
    """A dialog in which categories are ticked and ranges typed, in one column or several."""

    def __init__(
        self,
        parent: QWidget,
        workspace: Workspace,
        title: str,
        start: Sequence[Condition],
        on_chosen: Callable[[tuple[Condition, ...]], object],
        within_subset: bool,
    ) -> None:
        super().__init__(parent)
        assert workspace.data
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace, self._title, self._ticked = workspace, "", set[str]()
        self._within_subset = within_subset
        self._conditions = {c.column: c for c in start if self._data.has_column(c.column)}
        self.finder = ColumnFinder(
            self._data.column_titles, lambda title: title + "  ✓" * (title in self._conditions)
        )
        self.finder.setFixedWidth(230)
        self.finder.picked.connect(self._show_column)
        self.about = label(wrap=True)
        self.search = QLineEdit(placeholderText="Type to find a value", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a value")
        self.search.textChanged.connect(self._list_values)
        self.values = QListWidget()
        self.values.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        self.values.setSpacing(2)
        # The style draws no rim around an empty box on a dark ground.
        self.values.setStyleSheet("QListView::indicator:unchecked { border: 1px solid gray }")
        self.values.setAccessibleName("Values")
        self.values.itemSelectionChanged.connect(self._take_ticks)
        self.low, self.high = QLineEdit(), QLineEdit()
        for limit in (self.low, self.high):
            limit.textEdited.connect(self._take_range)
        self.order = button("Say how to read them…", self._ask_for_order)
        self.order.setAutoDefault(False)
        self._list = frame(column(self.search, self.values))
        self._range = frame(form({"From": self.low, "To": self.high}))
        self.summary = label(wrap=True)
        buttons, self.confirm = answer_buttons(self, "OK")
        self.reset = buttons.addButton("Clear all", QDialogButtonBox.ButtonRole.ResetRole)
        self.reset.clicked.connect(self._reset)
        choices = column(self.about, self._list, self._range, self.order, STRETCH)
        choices.setStretch(1, 1000)
        layout = column(
            row(self.finder, choices, spacing=12), self.summary, buttons, margin=14, spacing=10
        )
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.accepted.connect(lambda: on_chosen(tuple(self._conditions.values())))
        workspace.data_changed.connect(self._follow_data)
        self.resize(640, 440)
        first = next(iter(self._conditions), self._data.column_titles[0])
        self.finder.table.choose_row(self._data.column_titles.index(first))
        self._show_column(first)

    @property
    def _data(self) -> Dataset:
        assert self._workspace.data
        return self._workspace.data

    @property
    def _among(self) -> Mask:
        return self._data.active | (not self._within_subset)

    @property
    def _column(self) -> TypedColumn:
        return self._data.column(self._title)

    def _show_column(self, title: str) -> None:
        self._title = title
        read = self._column if title else None
        open_order, ranged = bool(read and read.question), bool(read and read.is_graded)
        self.order.setVisible(open_order)
        self._range.setVisible(ranged)
        self._list.setVisible(bool(read) and not (ranged or open_order))
        chosen = self._conditions.get(title, Condition(title))
        if read is None:
            self.about.setText("No column has such a title.")
        elif open_order:
            self.about.setText("These dates leave the order of day and month open.")
        elif ranged:
            for field, text, end in zip(
                (self.low, self.high), (chosen.low, chosen.high), read.ends, strict=True
            ):
                field.setText(text)
                field.setPlaceholderText(end)
            dates = " A year or a month, such as 2019-03, will do." * (read.type == "date")
            self.about.setText(f"Type one limit or both. They belong to the range.{dates}")
        else:
            kept = set(chosen.values)
            cells = zip(self._data.cells_of(title), read.cells, strict=True)
            self._ticked = {value for cell, value in cells if cell in kept}
            with QSignalBlocker(self.search):
                self.search.clear()
            self._list_values()
        self._show_summary()

    def _list_values(self) -> None:
        known, wanted = self._column.categories, self.search.text().strip().casefold()
        sizes = np.bincount(known.codes[self._among] + 1, minlength=len(known.names) + 1).tolist()
        pairs = [*zip(known.names, sizes[1:], strict=True), ("", sizes[0])]
        found = [(name, size) for name, size in pairs if size and wanted in name.casefold()]
        with QSignalBlocker(self.values):
            self.values.clear()
            for name, size in found[:_MOST_VALUES]:
                text = f"{shortened(name, 60) or 'No value'} ({counted(size, 'object')})"
                item = QListWidgetItem(text, self.values)
                item.setData(_VALUE, name)
                # A click anywhere in the row selects it, and the tick shows that.
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)
                item.setSelected(name in self._ticked)
        self._show_ticks()
        more = f" The first {_MOST_VALUES} of {len(found):,} are listed." * (
            len(found) > _MOST_VALUES
        )
        self.about.setText(f"Tick the values to keep.{more}")

    def _show_ticks(self) -> None:
        for item in map(self.values.item, range(self.values.count())):
            ticked = item.isSelected()
            item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
            (self._ticked.add if ticked else self._ticked.discard)(item.data(_VALUE))

    def _take_ticks(self) -> None:
        self._show_ticks()
        self._take([name for name in (*self._column.categories.names, "") if name in self._ticked])

    def _take_range(self) -> None:
        self._take([], self.low.text().strip(), self.high.text().strip())

    def _take(self, values: list[str], low: str = "", high: str = "") -> None:
        self._conditions.pop(self._title, None)
        try:
            if values or low or high:
                self._conditions[self._title] = condition(
                    self._data, self._title, values, low, high
                )
        except InputError as refusal:
            self.summary.setText(str(refusal))
            self.confirm.setEnabled(False)
        else:
            self._show_summary()

    def _show_summary(self) -> None:
        conditions = self._conditions.values()
        count = int((meeting(self._data, conditions) & self._among).sum())
        why = f" ({described(conditions)})" * bool(conditions)
        self.summary.setText(f"{count:,} of {counted(int(self._among.sum()), 'object')}{why}")
        self.confirm.setEnabled(count > 0)
        self.finder.table.viewport().update()

    def _ask_for_order(self) -> None:
        settle_dates(self, self._workspace, self._title)

    def _follow_data(self) -> None:
        # A closed dialog lives on for a moment, in which other data may be opened.
        if not self.isVisible():
            return
        if self.finder.titles == self._data.column_titles:
            self._show_column(self._title)
        else:
            self.reject()

    def _reset(self) -> None:
        self._conditions.clear()
        self._show_column(self._title)
