"""The list of shortcuts, the About box, and adding the program to the system's menu."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, qVersion
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLayout, QMainWindow, QMenu, QWidget

from explorer.core.errors import InputError
from explorer.gui import theme
from explorer.gui.help.launcher import add_launcher, menu_name
from explorer.gui.help.words import WORDS
from explorer.gui.identity import NAME, TITLE
from explorer.gui.table import Column, Table
from explorer.gui.widgets import (
    STRETCH,
    column,
    frame,
    heading,
    label,
    menu_action,
    native_keys,
    row,
    scrolling,
)

_GESTURES = {
    "On a map: pan, zoom": "Arrows, + and −",
    "On a map: move the selected prototype": "Shift+arrows",
    "On a map: lasso": "Shift+drag",
    "On a map: drop a prototype on an object": "Ctrl+drag",
    "In the legend: hide or show": "Space",
    "In any table: copy it": "Ctrl+C",
    "In any table: its menu": "Menu key",
}


class HelpMenu(QMenu):
    def __init__(
        self,
        window: QMainWindow,
        say: Callable[[str], object],
        refuse: Callable[[Exception], object],
    ) -> None:
        super().__init__("&Help", window)
        self._window, self._say, self._refuse = window, say, refuse
        self.words = menu_action(self, "What the &words mean", self._show_words)
        self.keys = menu_action(self, "&Keyboard shortcuts", self._show_keys, keys="F1")
        self.addSeparator()
        reason = "To start the program without a terminal."
        self.to_menu = menu_action(self, f"Add to {menu_name()}", partial(self._add, False), reason)
        self.to_desktop = menu_action(self, "Add to the &desktop", partial(self._add, True), reason)
        self.addSeparator()
        self.about = menu_action(self, f"&About {TITLE}", self._show_about)
        self.about.setMenuRole(QAction.MenuRole.AboutRole)

    def _add(self, on_desktop: bool) -> None:
        try:
            self._say(f"Added {add_launcher(on_desktop)}")
        except InputError as error:
            self._refuse(error)

    def _show_keys(self) -> None:
        native = QKeySequence.SequenceFormat.NativeText
        menus = self._window.menuBar().actions()
        actions = [a for top in menus if isinstance(m := top.menu(), QMenu) for a in m.actions()]
        rows = [
            (action.text().replace("&", "").partition(" “")[0].rstrip("…"), keys)
            for action in actions
            if (keys := action.shortcut().toString(native))
        ]
        rows += [(what, native_keys(keys)) for what, keys in _GESTURES.items()]
        table = Table("Keyboard shortcuts", headers=False)
        columns = [Column("", lambda r: rows[r][0]), Column("", lambda r: rows[r][1], width=18)]
        table.show_rows(len(rows), columns)
        _show(self._window, "Keyboard shortcuts", column(table))

    def _show_words(self) -> None:
        entries = (
            part for w, text in WORDS.items() for part in (heading(w), label(text, wrap=True))
        )
        page = frame(column(*entries, STRETCH, margin=10), "paper")
        _show(self._window, "What the words mean", column(scrolling(page)))

    def _show_about(self) -> None:
        from importlib.metadata import version

        from explorer.export.report.references import ALL_WORKS

        icon = label()
        icon.setPixmap(theme.icon("application").pixmap(56, 56))
        name = column(label(TITLE, "headline"), label(f"Version {version(NAME)}", "quiet"))
        terms = (
            "Free software under the BSD 3-Clause licence. It never sends your data anywhere by "
            f"itself. Its window is made with Qt {qVersion()}, under the GNU LGPL 3."
        )
        works = label("\n\n".join(work.text for work in ALL_WORKS), wrap=True)
        works.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        parts = (label(terms, wrap=True), heading("The methods come from"))
        body = column(row(icon, name, STRETCH, spacing=12), *parts, spacing=10)
        body.addWidget(scrolling(frame(column(works, STRETCH, margin=8), "paper")), 1)
        _show(self._window, f"About {TITLE}", body)


def _show(window: QWidget, title: str, body: QLayout) -> None:
    dialog = QDialog(window)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    close = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    close.rejected.connect(dialog.reject)
    dialog.setLayout(column(body, close, margin=14, spacing=10))
    dialog.resize(580, 600)
    dialog.open()
