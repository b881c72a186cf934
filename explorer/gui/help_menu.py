"""The Help menu: the glossary, the shortcuts, About, and adding a launcher."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, qVersion
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLayout, QMainWindow, QMenu, QWidget

from explorer.core.errors import InputError
from explorer.gui import theme
from explorer.gui.launcher import add_launcher, menu_name
from explorer.gui.preferences import NAME, TITLE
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
    "Open the selected objects in full": "Space",
    "In the legend: hide or show": "Space",
    "In any table: copy it": "Ctrl+C",
    "In any table: its menu": "Menu key",
}


WORDS = {
    "Dissimilarity": "A number for how different two objects are: 0 for identical ones. It is all "
    "that the program needs to know about your objects.",
    "Prototype": "A weighted blend of objects that stands for many. Each object goes to the "
    "prototype that is least dissimilar to it, and gets that prototype’s class.",
    "Exemplars": "The K nearest of a prototype’s own members: real objects that it wins and that "
    "have its class. They show what it is like, and changing K never changes the classifier.",
    "Deciding cases": "If you ask for them, the few real objects that each prototype is made of. "
    "The classifier then rests on nothing else.",
    "Margin": "How clearly an object belongs to its prototype rather than to the best rival from "
    "another class: 0% is a tie.",
    "Learned geometry": "A way to compare objects that training has fitted to your classes. It "
    "belongs to one model and has its own unit. The matrix, clusters and group tests never use it.",
    "Training fit": "The share of the training objects that get their own class. It flatters. "
    "For the accuracy on new objects, use the Evaluation tab or a check set.",
    "Suggestion": "The class that Teach expects for an unlabelled object, from the labels around "
    "it. Even once you have accepted it, no score takes it as truth.",
    "Cross-validation": "Training on most of the objects and testing on the rest, in turn, until "
    "each has been tested once. Each turn is a fold.",
    "Check set": "A fifth of the objects, hidden from training and editing. Unlike "
    "cross-validation, it can score a model that you have edited by hand.",
    "Replicates": "Repeated measurements of one specimen or subject. They must be tested "
    "together, or a model that has seen one merely recognises the others.",
    "Exact copies": "Objects with identical values, or identical rows in a matrix. Like "
    "replicates, they are always tested together, so a score is for cases not seen before.",
    "Map": "A flat picture of the dissimilarities, and always a distorted one. Its caption says "
    "how much it keeps. No decision depends on it.",
    "Sigma": "In clustering, how far each object’s influence reaches. A small sigma gives many "
    "tight clusters, and a large one gives few.",
    "Outlier": "An object outside every cluster’s contour. It still joins the cluster of its "
    "neighbours.",
    "Landmarks": "With very many objects, the few hundred that all others are compared with. The "
    "remaining dissimilarities are estimated from those.",
    "Study": "Your data, models, edits, results and their history, saved as one file.",
}


class HelpMenu(QMenu):
    """The Help menu and the dialogs that it opens."""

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
        show_page(self._window, "Keyboard shortcuts", column(table))

    def _show_words(self) -> None:
        entries = (
            part for w, text in WORDS.items() for part in (heading(w), label(text, wrap=True))
        )
        page = frame(column(*entries, STRETCH, margin=10), "paper")
        show_page(self._window, "What the words mean", column(scrolling(page)))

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
        show_page(self._window, f"About {TITLE}", body)


def show_page(window: QWidget, title: str, body: QLayout) -> None:
    """Show something to read, in a dialog with a Close button."""
    dialog = QDialog(window)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    close = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    close.rejected.connect(dialog.reject)
    dialog.setLayout(column(body, close, margin=14, spacing=10))
    dialog.resize(580, 600)
    dialog.open()
