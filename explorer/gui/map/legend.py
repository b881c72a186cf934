"""The map's legend: click a class to hide it, double-click to see it alone."""

from dataclasses import replace

from PySide6.QtCore import QModelIndex, QSize
from PySide6.QtGui import QAction, QIcon
from PySide6.QtWidgets import QMenu, QWidget

from explorer.core.chart import LegendEntry, LegendSection
from explorer.gui.plots.sprites import mark_icon
from explorer.gui.table import Column, Table
from explorer.gui.widgets import button, column
from explorer.gui.workspace import Workspace

_WIDTHS = (110, 210)
_MEASURED_ROWS = 200
_SYMBOLS = {
    "Misclassified": "Objects that get another class than their own.",
    "Pinned": "Prototypes that Refine leaves as they are.",
    "Check set": "Objects that training and editing never see.",
    "Support vector": "The objects that the contours run through.",
    "Outlier": "Objects outside every contour. Each has joined the cluster of its neighbours.",
}


class Legend(QWidget):
    def __init__(self, workspace: Workspace, looks: QAction) -> None:
        super().__init__()
        self._workspace = workspace
        self._rows: list[LegendEntry | str] = []
        self.table = Table("Legend", headers=False)
        self.table.setProperty("role", "bare")
        self.table.setSelectionMode(Table.SelectionMode.NoSelection)
        self.table.setIconSize(QSize(18, 18))
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 3)
        menu = QMenu(self)
        menu.addAction(looks)
        self.table.use_menu(menu)
        self.table.clicked.connect(self._toggle)
        self.table.doubleClicked.connect(self._isolate)
        self.show_all = button(
            "Show all", lambda: workspace.restyle(hidden=frozenset()), "Bring back what is hidden."
        )
        self.setLayout(column(self.table, self.show_all, margin=4))
        self.hide()

    def show_sections(self, sections: tuple[LegendSection, ...]) -> None:
        rows: list[LegendEntry | str] = []
        for section in sections:
            rows += [section.title] * bool(section.title) + list(section.entries)
        if rows == self._rows:
            return
        self._rows = rows
        self.setVisible(bool(rows))
        self.table.show_rows(
            len(rows), [Column("", self._text, "", self._icon, None, self._faint, self._tooltip)]
        )
        self.show_all.setVisible(any(isinstance(row, LegendEntry) and row.hidden for row in rows))
        measured = range(min(len(rows), _MEASURED_ROWS))
        widest = max(
            (self.fontMetrics().horizontalAdvance(self._text(r)) for r in measured), default=0
        )
        self.setFixedWidth(min(max(widest + 62, _WIDTHS[0]), _WIDTHS[1]))

    def _text(self, place: int) -> str:
        row = self._rows[place]
        return row if isinstance(row, str) else row.text

    def _icon(self, place: int) -> QIcon | None:
        row = self._rows[place]
        if isinstance(row, str):
            return None
        return mark_icon(replace(row.mark, opacity=0.2) if row.hidden else row.mark, 18)

    def _faint(self, place: int) -> bool:
        row = self._rows[place]
        return isinstance(row, str) or row.hidden

    def _tooltip(self, place: int) -> str:
        row = self._rows[place]
        if isinstance(row, str) or row.count is None:
            return self._text(place)
        text = f"{row.text}: {row.count:,}"
        if row.key is None:
            return f"{text}\n{_SYMBOLS.get(row.text, '')}"
        return f"{text}\nClick to {'show' if row.hidden else 'hide'}. Double-click to see it alone."

    def _key(self, index: QModelIndex) -> tuple[str, str] | None:
        row = self._rows[index.row()]
        return None if isinstance(row, str) else row.key

    def _toggle(self, index: QModelIndex) -> None:
        if key := self._key(index):
            self._workspace.restyle(hidden=self._workspace.style.hidden ^ {key})

    def _isolate(self, index: QModelIndex) -> None:
        key = self._key(index)
        if key is None:
            return
        keys = {row.key for row in self._rows if isinstance(row, LegendEntry) and row.key}
        others = frozenset(other for other in keys if other[0] == key[0] and other != key)
        # The first click of the two has hidden it, so "all hidden" means that it was alone.
        was_alone = others | {key} <= self._workspace.style.hidden
        self._workspace.restyle(hidden=frozenset() if was_alone else others)
