"""The menus and the toolbar, with its search field."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QAbstractSpinBox, QCompleter, QLineEdit, QMenu, QWidget

from explorer.core.wording import counted, shortened
from explorer.data.examples import EXAMPLES
from explorer.gui import theme
from explorer.gui.widgets import menu_action, native_keys, tip
from explorer.gui.workspace import Workspace
from explorer.study.comparison import find
from explorer.study.study import Study

if TYPE_CHECKING:
    from explorer.gui.window import MainWindow
_Keys = QKeySequence.StandardKey


class Commands(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._workspace = window.workspace
        self._icons: dict[QAction, str] = {}
        bar = window.menuBar()
        self._fill_file_menu(bar.addMenu("&File"), window)
        self._fill_edit_menu(bar.addMenu("&Edit"), window)
        bar.addMenu(window.prototype_menu)
        bar.addMenu(window.data_menu)
        self._fill_view_menu(bar.addMenu("&View"), window)
        bar.addMenu(window.help_menu)
        self._add_toolbar(window)
        window.workspace.scene_changed.connect(self._enable)
        self._enable()
        self.redraw_icons()

    def watch_fields(self, window: QWidget) -> None:
        for kind in (QLineEdit, QAbstractSpinBox):
            for field in window.findChildren(kind):
                field.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """On Linux a text field would take these keys for its own, as in Emacs."""
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        keys = QKeySequence(event.keyCombination())
        return keys in (self.export.shortcut(), self.classify.shortcut())

    def redraw_icons(self) -> None:
        for action, name in self._icons.items():
            action.setIcon(theme.icon(name))

    def _fill_file_menu(self, menu: QMenu, window: "MainWindow") -> None:
        opener = window.opener
        self.open = self._add(menu, "&Open…", opener.ask_for_file, _Keys.Open, "open")
        self.folder = self._add(menu, "Open a &folder of objects…", opener.ask_for_folder)
        self.labels = self._add(menu, "Add &labels…", opener.ask_for_labels)
        self.more = self._add(menu, "A&dd objects…", opener.ask_for_more_objects)
        self.more.setToolTip(tip("The data grow, and the current model learns from the new ones."))
        menu.setToolTipsVisible(True)
        self.attach = self._add(menu, "&Attach objects to see…", opener.ask_for_objects)
        self.attach_folder = self._add(
            menu, "Attach a folder of &pictures or files…", opener.ask_for_object_folder
        )
        examples = menu.addMenu("&Examples")
        for key, example in EXAMPLES.items():
            self._add(examples, example.title, partial(opener.open_example, key))
        menu.addSeparator()
        self.save = self._add(menu, "&Save", window.save, _Keys.Save, "save")
        self.save.setToolTip(tip("Keep the data, models, edits and history in one file (Ctrl+S)."))
        self.save_as = self._add(menu, "Sa&ve as…", partial(window.save, True), "Ctrl+Shift+S")
        menu.addSeparator()
        self.classify = self._add(
            menu, "Classify &new cases…", window.new_cases.ask_for_file, "Ctrl+K"
        )
        menu.addSeparator()
        exporter = window.exporter
        self.export = self._add(menu, "E&xport a figure…", window.export_figure, "Ctrl+E", "export")
        self.export.setIconText("Figure")
        self.export.setToolTip(tip("Export any chart, for a journal or a slide (Ctrl+E)."))
        self.tables = self._add(menu, "Export &tables…", exporter.ask_for_tables, "Ctrl+Shift+E")
        self.export_labels = self._add(menu, "Export la&bels…", exporter.ask_for_labels)
        self.report = self._add(
            menu, "Write a &report…", exporter.ask_for_report, "Ctrl+Shift+R", "report"
        )
        self.report.setIconText("Report")
        self.report.setToolTip(tip("Write the whole study as one web page, to send or to print."))
        menu.addSeparator()
        self._add(menu, "&Quit", window.close, "Ctrl+Q")

    def _fill_edit_menu(self, menu: QMenu, window: "MainWindow") -> None:
        workspace, opener, exporter = window.workspace, window.opener, window.exporter
        self.undo = self._add(menu, "", lambda: workspace.change(Study.undo), _Keys.Undo, "undo")
        self.redo = self._add(menu, "", lambda: workspace.change(Study.redo), _Keys.Redo, "redo")
        self.undo.setIconText("Undo")
        self.redo.setIconText("Redo")
        menu.addSeparator()
        self.find = self._add(menu, "&Find by name", window.finder.start, _Keys.Find)
        self.python = self._add(
            menu, "Copy the model as &Python", lambda: exporter.copy_python(window.saver.path)
        )
        self.deselect = self._add(menu, "Select &nothing", window.escape, "Esc")
        self.train = self._add(menu, "&Train", window.model_panel.train.click, "Ctrl+T")
        self.refine = self._add(menu, "R&efine", window.model_panel.refine.click, "Ctrl+R")
        self.evaluate = self._add(menu, "E&valuate", window.evaluate, "Ctrl+Shift+T")
        self.measure = self._add(menu, "Change the &measure…", opener.ask_for_measure)

    def _fill_view_menu(self, menu: QMenu, window: "MainWindow") -> None:
        self._tabs = [
            self._add(
                menu, window.tabs.tabText(tab), partial(window.turn_to, tab), f"Alt+{tab + 1}"
            )
            for tab in range(window.tabs.count())
        ]
        menu.addSeparator()
        self.select = self._add(
            menu, "&Select", lambda: window.use_lasso(False), "Ctrl+1", "select"
        )
        self.select.setToolTip(tip("Click to select, drag to pan, scroll to zoom."))
        self.lasso = self._add(menu, "&Lasso", lambda: window.use_lasso(True), "Ctrl+2", "lasso")
        lassoing = native_keys("Drag around objects to select them; with Ctrl, to add them.")
        self.lasso.setToolTip(tip(lassoing))
        self._exclusive([self.select, self.lasso], self.select)
        self.fit = self._add(menu, "Reset &zoom", window.show_all, "Ctrl+0", "fit")
        self.fit.setToolTip(tip("Undo zooming and panning (Ctrl+0)."))
        menu.addSeparator()
        menu.addAction(window.map_tab.controls.class_styles)
        class_styles = menu.addMenu("&Appearance")
        self.appearances = {
            key: self._add(class_styles, title, partial(window.use_appearance, key))
            for key, title in theme.APPEARANCES.items()
        }
        self._exclusive(list(self.appearances.values()), self.appearances[window.appearance])
        self.reset_layout = self._add(menu, "Reset the la&yout", window.arrangement.reset)

    def _add_toolbar(self, window: "MainWindow") -> None:
        self._give_icon(window.prototype_menu.add, "add")
        self.toolbar = toolbar = window.addToolBar("Tools")
        toolbar.setMovable(False)
        toolbar.setIconSize(QSize(18, 18))
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        toolbar.toggleViewAction().setVisible(False)
        for group in (
            [self.open, self.save, self.undo, self.redo],
            [self.select, self.lasso, window.prototype_menu.add, self.fit],
        ):
            toolbar.addActions(group)
            toolbar.addSeparator()
        self._finder = toolbar.addWidget(window.finder)
        toolbar.addSeparator()
        toolbar.addActions([self.export, self.report])

    def _add(
        self,
        menu: QMenu,
        text: str,
        run: Callable[[], object],
        keys: QKeySequence.StandardKey | str = "",
        icon: str = "",
    ) -> QAction:
        action = menu_action(menu, text, run, keys=keys)
        self._give_icon(action, icon)
        return action

    def _give_icon(self, action: QAction, icon: str) -> None:
        if icon:
            self._icons[action] = icon
            action.setIconVisibleInMenu(False)

    def _exclusive(self, actions: list[QAction], chosen: QAction) -> None:
        group = QActionGroup(self)
        for action in actions:
            group.addAction(action).setCheckable(True)
        chosen.setChecked(True)

    def _enable(self) -> None:
        study, scene = self._workspace.study, self._workspace.scene
        for action in (
            self.save,
            self.save_as,
            self.export_labels,
            self.export,
            self.tables,
            self.report,
            self.labels,
            self.more,
            self.find,
            self.deselect,
            self.train,
            self._finder,
            *self._tabs,
        ):
            action.setEnabled(study is not None)
        trained = self._workspace.trained
        self.refine.setEnabled(trained is not None and trained.can_be_edited)
        for action in (self.classify, self.python):
            action.setEnabled(trained is not None)
        data = self._workspace.data
        self.evaluate.setEnabled(data is not None and len(data.classes.names) > 1)
        self.measure.setEnabled(data is not None and data.recipe is not None)
        for action in (self.attach, self.attach_folder):
            action.setEnabled(study is not None and study.state.base.recipe is None)
        for action in (self.select, self.lasso, self.fit):
            action.setEnabled(scene is not None)
        for action, verb, step in (
            (self.undo, "&Undo", study and study.history.undoable),
            (self.redo, "&Redo", study and study.history.redoable),
        ):
            action.setEnabled(bool(step))
            action.setText(f"{verb} “{shortened(step, 40).replace('&', '&&')}”" if step else verb)
            action.setToolTip(tip(f"{verb[1:]} “{step}”" if step else verb[1:]))


class Finder(QLineEdit):
    reported = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(placeholderText="Find by name…", clearButtonEnabled=True)
        self._workspace = workspace
        self.setAccessibleName("Find by name")
        self.setToolTip(tip("Type a name, or part of one to select all that hold it (Ctrl+F)."))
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
        found = find(text, data.names, readout.names if readout else ())
        self._workspace.select(found.prototype, found.objects)
        if found.prototype is not None:
            self.reported.emit("Found a prototype.")
        elif found.objects:
            self.reported.emit(f"Found {counted(len(found.objects), 'object')}.")
        else:
            self.reported.emit(f"No name holds “{text.strip()}”.")
