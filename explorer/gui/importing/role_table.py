"""A table whose header shows the role of each column, and the buttons that change it."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QAction,
    QColor,
    QIcon,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPixmap,
)
from PySide6.QtWidgets import QHeaderView, QLineEdit, QMenu, QTabBar, QTableView, QWidget

from explorer.core.chart import ACCENT, INK, MUTED, PAPER
from explorer.core.wording import counted, shortened
from explorer.data.found import ROLES, SINGLE_ROLES, Grid, Role
from explorer.data.taxonomy import is_lineage
from explorer.gui import theme
from explorer.gui.widgets import STRETCH, button, column, label, on_trigger, row, tip

# Each is dark enough for white letters, in both themes.
_COLOURS: Mapping[Role, str] = {
    "name": "#7a5c3a",
    "class": "#c2410c",
    "replicate": "#9333a8",
    "compare": "#1d66bd",
    "metadata": "#17794f",
    "ignore": "#6b7280",
}
_EMPTY = Grid((), 0, lambda row, column: "")
_FITTED_COLUMNS, _FITTED_ROWS = 40, 12
_PADDING = 5
_STYLE = """
QHeaderView, QTableCornerButton::section { border: none; background: palette(base); }
QHeaderView::section { padding: 0 5px; }
"""
_Data = Qt.ItemDataRole
_Index = QModelIndex | QPersistentModelIndex


class _Cells(QAbstractTableModel):
    """Asks the grid only for the cells in view."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.grid = _EMPTY

    def rowCount(self, parent: _Index | None = None) -> int:
        return self.grid.height

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(self.grid.titles)

    def data(self, index: _Index, role: int = _Data.DisplayRole) -> Any:
        grid = self.grid
        if role == _Data.DisplayRole:
            return _brief(grid.cell(index.row(), index.column()))
        if role == _Data.ToolTipRole:
            return tip(shortened(grid.cell(index.row(), index.column()), 400))
        if role == _Data.ForegroundRole and grid.roles and grid.roles[index.column()] == "ignore":
            return theme.colour(MUTED)
        return None

    def headerData(self, at: int, along: Qt.Orientation, role: int = _Data.DisplayRole) -> Any:
        grid = self.grid
        if role not in (_Data.DisplayRole, _Data.ToolTipRole, _Data.AccessibleTextRole):
            return None
        if along == Qt.Orientation.Vertical:
            text = grid.names[at] if grid.names else str(at + 1)
        else:
            text = grid.titles[at]
            if grid.roles and role != _Data.DisplayRole:
                text += f"\n{grid.roles[at].capitalize()}: {ROLES[grid.roles[at]]}."
        return (
            tip(text)
            if role == _Data.ToolTipRole
            else shortened(text, 28 if role == _Data.DisplayRole else 400)
        )


def _brief(text: str) -> str:
    return shortened(text, 120)


class _Header(QHeaderView):
    """Each title under its role, which is told by a word and by a colour."""

    def __init__(self, view: QWidget, cells: _Cells) -> None:
        super().__init__(Qt.Orientation.Horizontal, view)
        self._cells = cells
        self.chosen: Sequence[range] = ()
        self.setSectionsClickable(True)

    def sizeHint(self) -> QSize:
        lines = 2 if self._cells.grid.roles else 1
        return QSize(0, lines * (self.fontMetrics().height() + _PADDING) + _PADDING)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Qt's own Ctrl+click visits every selected cell, which takes seconds in a large table."""
        at, selection = self.logicalIndexAt(event.position().toPoint()), self.selectionModel()
        adds = event.modifiers() & Qt.KeyboardModifier.ControlModifier
        if adds and at >= 0 and self._cells.grid.roles:
            flags = selection.SelectionFlag
            selection.select(self._cells.index(0, at), flags.Toggle | flags.Columns)
        else:
            super().mousePressEvent(event)

    def paintSection(self, painter: QPainter, box: QRect, at: int) -> None:
        grid, metrics = self._cells.grid, self.fontMetrics()
        is_chosen = any(at in run for run in self.chosen)
        painter.save()
        painter.fillRect(box, theme.colour("tint" if is_chosen else PAPER))
        edge = QRect(box.left(), box.bottom() - is_chosen, box.width(), 1 + is_chosen)
        painter.fillRect(edge, theme.colour(ACCENT if is_chosen else "line"))
        line = QRect(box.left(), box.top(), box.width() - 1, metrics.height() + _PADDING)
        inset = (_PADDING, 0, -_PADDING, 0)
        if grid.roles:
            painter.fillRect(line, QColor(_COLOURS[grid.roles[at]]))
            painter.setPen(QColor("white"))
            painter.drawText(line.adjusted(*inset), Qt.AlignmentFlag.AlignVCenter, grid.roles[at])
            line.translate(0, line.height())
        title, line = " ".join(grid.titles[at].split()), line.adjusted(*inset).translated(0, 2)
        # Lineages differ at their ends.
        cut = Qt.TextElideMode.ElideLeft if is_lineage(title) else Qt.TextElideMode.ElideMiddle
        painter.setPen(theme.colour(INK))
        text = metrics.elidedText(title, cut, line.width())
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, text)
        painter.restore()


class RoleTable(QWidget):
    """One or more grids, each on a tab. It changes no role itself."""

    assigned = Signal(object, str)
    """The titles of some columns, and the role that the user wants for them."""

    def __init__(self) -> None:
        super().__init__()
        self._grids: list[Grid] = []
        self._possible: Collection[Role] = ()
        self._cells = _Cells(self)
        self.tabs = QTabBar(expanding=False, drawBase=False)
        self.tabs.currentChanged.connect(self._show_tab)
        self.search = QLineEdit(placeholderText="Find a column")
        self.search.setAccessibleName("Find a column")
        self.search.setToolTip(tip("Type a part of a title. Enter goes on to the next one."))
        self.search.setMaximumWidth(24 * self.fontMetrics().horizontalAdvance("0"))
        self.search.textEdited.connect(lambda: self._find(0))
        self.view = view = QTableView()
        view.setAccessibleName("The table, with the role of each column")
        self._header = _Header(self, self._cells)
        view.setHorizontalHeader(self._header)
        view.setModel(self._cells)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectColumns)
        view.setTabKeyNavigation(False)
        view.setWordWrap(False)
        view.setCornerButtonEnabled(False)
        view.setStyleSheet(_STYLE)
        view.verticalHeader().setHighlightSections(False)
        view.verticalHeader().setSectionsClickable(False)
        view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        view.verticalHeader().setMinimumSectionSize(1)
        view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        view.setMinimumHeight(9 * self.fontMetrics().height())
        view.selectionModel().selectionChanged.connect(self._show_selection)
        for part in (view, self._header):
            part.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            part.customContextMenuRequested.connect(partial(self._show_menu, part))
        self.hint = label(role="quiet")
        self.hint.setMinimumWidth(1)
        self._actions, self.buttons = {}, {}
        for key, (role, meaning) in enumerate(ROLES.items(), 1):
            swatch = QPixmap(12, 12)
            swatch.fill(QColor(_COLOURS[role]))
            give = partial(self._give, role)
            action = self._actions[role] = QAction(QIcon(swatch), role.capitalize(), view)
            action.setShortcut(QKeySequence(str(key)))
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            on_trigger(action, give)
            view.addAction(action)
            made = self.buttons[role] = button(role.capitalize(), give, f"{meaning} (key {key}).")
            made.setIcon(action.icon())
            made.setAutoDefault(False)
            made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        tools = row(*self.buttons.values(), self.hint)
        tools.setStretchFactor(self.hint, 1)
        self.setLayout(column(row(self.tabs, STRETCH, self.search), view, tools, spacing=4))

    @property
    def grid(self) -> Grid:
        """The one in view."""
        return self._cells.grid

    def show_grids(self, grids: Mapping[str, Grid], possible: Collection[Role]) -> None:
        """Show grids by their captions. Where the columns stay the same, so does the selection."""
        self._grids, self._possible = list(grids.values()), possible
        while self.tabs.count() > len(grids):
            self.tabs.removeTab(self.tabs.count() - 1)
        for at, (caption, grid) in enumerate(grids.items()):
            text = shortened(caption, 40).replace("&", "&&")
            text += f" ({counted(len(grid.titles), 'column')})" * bool(grid.roles)
            if at == self.tabs.count():
                self.tabs.addTab(text)
            self.tabs.setTabText(at, text)
        self._show_tab()

    def reveal(self, title: str) -> None:
        """Bring a column into view, on whichever tab it is."""
        for tab, grid in enumerate(self._grids):
            if grid.roles and title in grid.titles:
                self.tabs.setCurrentIndex(tab)
                self.view.scrollTo(self._cells.index(0, grid.titles.index(title)))
                return

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter in the search field must not open the file."""
        if self.search.hasFocus() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._find(self.view.currentIndex().column() + 1)
        else:
            event.ignore()

    def _show_tab(self) -> None:
        cells, grid = self._cells, self._grids[self.tabs.currentIndex()]
        if (grid.height, grid.titles) == (cells.grid.height, cells.grid.titles):
            cells.grid = grid
            self.view.viewport().update()
        else:
            cells.beginResetModel()
            cells.grid = grid
            cells.endResetModel()
            self._fit_columns()
            self.view.horizontalScrollBar().setValue(0)
        has_roles = bool(grid.roles)
        modes = QTableView.SelectionMode
        self.view.setSelectionMode(modes.ExtendedSelection if has_roles else modes.NoSelection)
        self.view.verticalHeader().setVisible(has_roles)
        self.search.setVisible(has_roles)
        self.hint.setVisible(has_roles)
        self._show_selection()

    def _fit_columns(self) -> None:
        """Only the first are measured, so that a wide table shows at once."""
        grid, width = self.grid, self.fontMetrics().horizontalAdvance
        least, most = width("metadata") + 3 * _PADDING, 26 * width("0")
        if not grid.roles:
            most = max(most, 120 * width("0") // max(1, len(grid.titles)))
        sizes = []
        for at, title in enumerate(grid.titles[:_FITTED_COLUMNS]):
            cells = (grid.cell(down, at) for down in range(min(grid.height, _FITTED_ROWS)))
            widest = max(width(_brief(text)) for text in (title, *cells))
            sizes.append(min(max(least, widest + 3 * _PADDING), most))
        self._header.setDefaultSectionSize(max(sizes[-10:], default=least))
        for at, size in enumerate(sizes):
            self._header.resizeSection(at, size)

    def _selected(self) -> list[range]:
        # Qt's own list of the selected columns would visit each of their cells.
        selection = self.view.selectionModel().selection()
        parts = map(selection.at, range(selection.count()))
        return [range(part.left(), part.right() + 1) for part in parts]

    def _show_selection(self) -> None:
        grid, chosen = self.grid, self._selected()
        self._header.chosen, count = chosen, sum(map(len, chosen))
        self._header.viewport().update()
        for role, action in self._actions.items():
            # A grid with names of its own is joined by them.
            offered = role in self._possible and not (role == "name" and grid.names)
            fits = count == 1 or (count > 1 and role not in SINGLE_ROLES)
            for control in (action, self.buttons[role]):
                control.setVisible(bool(grid.roles) and offered)
                control.setEnabled(fits and offered)
        self.hint.setText(
            f"{counted(count, 'column')} selected"
            if count
            else "Click a column, or several with Shift or Ctrl, and then its role."
        )

    def _give(self, role: Role) -> None:
        places = sorted(set(chain.from_iterable(self._selected())))
        self.assigned.emit([self.grid.titles[at] for at in places], role)

    def _show_menu(self, part: QTableView | QHeaderView, point: QPoint) -> None:
        if not self.grid.roles or (at := self.view.columnAt(point.x())) < 0:
            return
        if part is self._header and not any(at in run for run in self._selected()):
            self.view.selectColumn(at)
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(list(self._actions.values()))
        menu.popup(part.viewport().mapToGlobal(point))

    def _find(self, start: int) -> None:
        wanted, titles = self.search.text().strip().casefold(), self.grid.titles
        order = chain(range(start, len(titles)), range(start)) if wanted else ()
        at = next((at for at in order if wanted in titles[at].casefold()), None)
        if at is not None:
            index = self._cells.index(max(0, self.view.rowAt(0)), at)
            selection = self.view.selectionModel()
            flags = selection.SelectionFlag
            selection.setCurrentIndex(index, flags.ClearAndSelect | flags.Columns)
            self.view.scrollTo(index, QTableView.ScrollHint.EnsureVisible)
        elif wanted:
            self.view.clearSelection()
            self.hint.setText("No title on this tab has that text.")
