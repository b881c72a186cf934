"""The menu bar with File, Edit and View, and the toolbar with its search field."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QEvent, QObject, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCompleter,
    QLineEdit,
    QMainWindow,
    QMenu,
    QTabWidget,
    QWidget,
)

from explorer.core.wording import counted, listed, shortened
from explorer.data.attaching import takes_attachments
from explorer.data.corrections import has_roles
from explorer.data.examples import EXAMPLES
from explorer.gui import theme
from explorer.gui.prototype_menu import PrototypeMenu
from explorer.gui.widgets import native_keys, tip
from explorer.gui.workspace import Workspace
from explorer.study.search import Hits, search

_Keys = QKeySequence.StandardKey
_SEARCHING = "search"
READ_AGAIN = (
    "Show how the file was read, and read it another way: as similarities, with rows and columns "
    "swapped, from another sheet or at another rank. That starts a new study."
)


class Commands(QObject):
    """The actions of the menu bar and the toolbar, each enabled only while it applies.

    `MainWindow` connects those of File, Edit and View to what they do.
    """

    def __init__(
        self,
        window: QMainWindow,
        workspace: Workspace,
        prototype_menu: PrototypeMenu,
        data_menu: QMenu,
        help_menu: QMenu,
        tabs: QTabWidget,
        class_styles: QAction,
    ) -> None:
        super().__init__(window)
        self._workspace = workspace
        self._icons: dict[QAction, str] = {}
        self.finder = FindField(workspace)
        bar = window.menuBar()
        self._fill_file_menu(bar.addMenu("&File"))
        self._fill_edit_menu(bar.addMenu("&Edit"))
        bar.addMenu(prototype_menu)
        bar.addMenu(data_menu)
        self._fill_view_menu(bar.addMenu("&View"), tabs, class_styles)
        bar.addMenu(help_menu)
        self.toolbar = window.addToolBar("Tools")
        self._fill_toolbar(prototype_menu.add)
        workspace.scene_changed.connect(self._enable)
        workspace.source_changed.connect(self._enable)
        self._enable()
        self.redraw_icons()

    def watch_fields(self, window: QWidget) -> None:
        """Keep the window's shortcuts working while a text field has the focus."""
        for kind in (QLineEdit, QAbstractSpinBox):
            for field in window.findChildren(kind):
                field.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Withhold Ctrl+E and Ctrl+K from text fields, which take them on Linux."""
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        keys = QKeySequence(event.keyCombination())
        return keys in (self.export.shortcut(), self.classify.shortcut())

    def redraw_icons(self) -> None:
        for action, name in self._icons.items():
            action.setIcon(theme.icon(name))

    def _fill_file_menu(self, menu: QMenu) -> None:
        menu.setToolTipsVisible(True)
        self.open = self._add(menu, "&Open…", _Keys.Open, "open")
        self.folder = self._add(menu, "Open a &folder of objects…")
        self.reread = self._add(menu, "Read the file a&gain…")
        self.reread.setToolTip(tip(READ_AGAIN))
        self.labels = self._add(menu, "Add &labels…")
        self.more = self._add(menu, "A&dd objects…")
        self.more.setToolTip(tip("The data grow, and the current model learns from the new ones."))
        self.attach = self._add(menu, "&Attach objects to see…")
        self.attach_folder = self._add(menu, "Attach a folder of &pictures or files…")
        examples = menu.addMenu("&Examples")
        self.examples = {key: self._add(examples, one.title) for key, one in EXAMPLES.items()}
        menu.addSeparator()
        self.save = self._add(menu, "&Save", _Keys.Save, "save")
        self.save.setToolTip(tip("Keep the data, models, edits and history in one file (Ctrl+S)."))
        self.save_as = self._add(menu, "Sa&ve as…", "Ctrl+Shift+S")
        menu.addSeparator()
        self.classify = self._add(menu, "Classify &new cases…", "Ctrl+K")
        menu.addSeparator()
        self.export = self._add(menu, "E&xport a figure…", "Ctrl+E", "export")
        self.export.setIconText("Figure")
        self.export.setToolTip(tip("Export any chart, for a journal or a slide (Ctrl+E)."))
        self.tables = self._add(menu, "Export &tables…", "Ctrl+Shift+E")
        self.export_labels = self._add(menu, "Export la&bels…")
        self.report = self._add(menu, "Write a &report…", "Ctrl+Shift+R", "report")
        self.report.setIconText("Report")
        self.report.setToolTip(tip("Write the whole study as one web page, to send or to print."))
        menu.addSeparator()
        self.export_model = self._add(menu, "Export the &model…", "Ctrl+Shift+M")
        self.export_model.setToolTip(tip("One small file, with which a colleague can classify."))
        self.share = self._add(menu, "Save a &copy for sharing…")
        self.share.setToolTip(tip("Without the history, excluded objects and private columns."))
        menu.addSeparator()
        self.quit = self._add(menu, "&Quit", "Ctrl+Q")

    def _fill_edit_menu(self, menu: QMenu) -> None:
        self.undo = self._add(menu, "", _Keys.Undo, "undo")
        self.redo = self._add(menu, "", _Keys.Redo, "redo")
        self.undo.setIconText("Undo")
        self.redo.setIconText("Redo")
        menu.addSeparator()
        self.find = self._add(menu, "&Find", _Keys.Find)
        # No shortcut, which would take Space from the buttons. The window answers the key.
        self.in_full = self._add(menu, "&Open the selected in full\tSpace")
        self.python = self._add(menu, "Copy the model as &Python")
        self.deselect = self._add(menu, "Select &nothing", "Esc")
        self.teach = self._add(menu, "Teac&h: label the objects", "Ctrl+Shift+L")
        self.train = self._add(menu, "&Train", "Ctrl+T")
        self.refine = self._add(menu, "R&efine", "Ctrl+R")
        self.evaluate = self._add(menu, "E&valuate", "Ctrl+Shift+T")
        self.measure = self._add(menu, "Change the &measure…")
        self.roles = self._add(menu, "Change the roles of &columns…")

    def _fill_view_menu(self, menu: QMenu, tabs: QTabWidget, class_styles: QAction) -> None:
        self.tabs = [
            self._add(menu, tabs.tabText(tab), f"Alt+{tab + 1}") for tab in range(tabs.count())
        ]
        menu.addSeparator()
        self.select = self._add(menu, "&Select", "Ctrl+1", "select")
        self.select.setToolTip(tip("Click to select, drag to pan, scroll to zoom."))
        self.lasso = self._add(menu, "&Lasso", "Ctrl+2", "lasso")
        lassoing = native_keys("Drag around objects to select them; with Ctrl, to add them.")
        self.lasso.setToolTip(tip(lassoing))
        self._make_exclusive([self.select, self.lasso])
        self.select.setChecked(True)
        self.fit = self._add(menu, "Reset &zoom", "Ctrl+0", "fit")
        self.fit.setToolTip(tip("Undo zooming and panning (Ctrl+0)."))
        menu.addSeparator()
        menu.addAction(class_styles)
        appearance = menu.addMenu("&Appearance")
        self.appearances = {
            key: self._add(appearance, title) for key, title in theme.APPEARANCES.items()
        }
        self._make_exclusive(self.appearances.values())
        self.reset_layout = self._add(menu, "Reset the la&yout")

    def _fill_toolbar(self, add_prototype: QAction) -> None:
        self._give_icon(add_prototype, "add")
        toolbar = self.toolbar
        toolbar.setMovable(False)
        toolbar.setIconSize(QSize(18, 18))
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        toolbar.toggleViewAction().setVisible(False)
        for group in (
            [self.open, self.save, self.undo, self.redo],
            [self.select, self.lasso, add_prototype, self.fit],
        ):
            toolbar.addActions(group)
            toolbar.addSeparator()
        self._finder = toolbar.addWidget(self.finder)
        toolbar.addSeparator()
        toolbar.addActions([self.export, self.report])

    def _add(
        self, menu: QMenu, text: str, keys: QKeySequence.StandardKey | str = "", icon: str = ""
    ) -> QAction:
        action = menu.addAction(text)
        action.setShortcuts([QKeySequence(keys)] if isinstance(keys, str) else keys)
        self._give_icon(action, icon)
        return action

    def _give_icon(self, action: QAction, icon: str) -> None:
        if icon:
            self._icons[action] = icon
            action.setIconVisibleInMenu(False)

    def _make_exclusive(self, actions: Iterable[QAction]) -> None:
        group = QActionGroup(self)
        for action in actions:
            group.addAction(action).setCheckable(True)

    def _enable(self) -> None:
        study, scene = self._workspace.study, self._workspace.scene
        for action in (
            self.save,
            self.save_as,
            self.share,
            self.export_labels,
            self.export,
            self.tables,
            self.report,
            self.labels,
            self.more,
            self.find,
            self.in_full,
            self.deselect,
            self.teach,
            self.train,
            self._finder,
            *self.tabs,
        ):
            action.setEnabled(study is not None)
        trained = self._workspace.trained
        self.refine.setEnabled(trained is not None and trained.can_be_edited)
        for action in (self.classify, self.export_model, self.python):
            action.setEnabled(trained is not None)
        data = self._workspace.data
        self.evaluate.setEnabled(data is not None and len(data.classes.names) > 1)
        self.roles.setEnabled(data is not None and has_roles(data))
        self.reread.setEnabled(self._workspace.source is not None)
        self.measure.setEnabled(data is not None and data.recipe is not None)
        for action in (self.attach, self.attach_folder):
            action.setEnabled(study is not None and takes_attachments(study.state.base))
        for action in (self.select, self.lasso, self.fit):
            action.setEnabled(scene is not None)
        for action, verb, step in (
            (self.undo, "&Undo", study and study.history.undoable),
            (self.redo, "&Redo", study and study.history.redoable),
        ):
            action.setEnabled(bool(step))
            action.setText(f"{verb} “{shortened(step, 40).replace('&', '&&')}”" if step else verb)
            action.setToolTip(tip(f"{verb[1:]} “{step}”" if step else verb[1:]))


class FindField(QLineEdit):
    """The toolbar's search field, which selects the objects or prototype found."""

    reported = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(placeholderText="Find…", clearButtonEnabled=True)
        self._workspace = workspace
        self.setAccessibleName("Find")
        self.setToolTip(tip("Select all whose name, metadata or text holds these words (Ctrl+F)."))
        self.setMaximumWidth(240)
        self._offered: tuple[str, ...] = ()
        self._names = QStringListModel(self)
        completer = QCompleter(self._names, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.activated.connect(self._find)
        self.setCompleter(completer)
        self.returnPressed.connect(lambda: self._find(self.text()))
        workspace.data_changed.connect(self._offer_names)

    def start(self) -> None:
        self.setFocus()
        self.selectAll()

    def _offer_names(self) -> None:
        assert self._workspace.data
        if (names := self._workspace.data.names) is not self._offered:
            self._offered = names
            self.clear()
            self._names.setStringList(list(names))

    def _find(self, text: str) -> None:
        data, readout = self._workspace.data, self._workspace.readout
        if data is None or not text.strip():
            return

        def show(found: Hits) -> None:
            if self._workspace.data is not data or self._workspace.readout is not readout:
                self._find(text)
                return
            self._workspace.select(found.prototype, found.objects)
            if found.prototype is not None:
                self.reported.emit("Found a prototype.")
            elif found.objects:
                places = listed([f"{title} ({n:,})" for title, n in found.places.items()], 4)
                self.reported.emit(f"Found {counted(len(found.objects), 'object')}, by {places}.")
            else:
                self.reported.emit(f"No name, metadata or text holds “{text.strip()}”.")

        work = partial(search, text, data, readout.names if readout else ())
        self._workspace.jobs.start(_SEARCHING, "Searching", work, show)
