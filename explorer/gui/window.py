"""The main window: it puts the panels together and routes what they report."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import (
    QAction,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QKeyEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QMainWindow, QMenu, QSplitter, QStackedWidget, QTabWidget

from explorer.charts.catalogue import Showing
from explorer.core.arrays import Indices
from explorer.data.examples import EXAMPLES
from explorer.gui import theme
from explorer.gui.banner import Banner
from explorer.gui.cluster_judge import ClusterJudge
from explorer.gui.compare_tab import CompareTab
from explorer.gui.data_menu import DataMenu
from explorer.gui.data_panel import DataPanel
from explorer.gui.dialogs import accept_files, dropped
from explorer.gui.evaluation.tab import EvaluationTab
from explorer.gui.exporter import Exporter
from explorer.gui.figure_dialog import ExportDialog
from explorer.gui.help_menu import HelpMenu
from explorer.gui.importing.opener import Opener
from explorer.gui.inspector.panel import Inspector
from explorer.gui.map.tab import MapTab
from explorer.gui.map.tuning import ClusterTuner
from explorer.gui.map.view import Dragger
from explorer.gui.matrix_tab import MatrixTab
from explorer.gui.menus import Commands
from explorer.gui.model_list import EffectBar, ModelList, ScorePanel
from explorer.gui.model_panel import ModelPanel
from explorer.gui.model_window import ModelWindows
from explorer.gui.new_cases_tab import NewCasesTab
from explorer.gui.objects.in_full import FullView
from explorer.gui.objects.tab import ObjectsTab
from explorer.gui.preferences import TITLE, Arrangement, Preferences
from explorer.gui.prototype_menu import PrototypeMenu
from explorer.gui.saving import Saver
from explorer.gui.sharing import CopyDialog, ModelDialog
from explorer.gui.start_page import StartPage
from explorer.gui.status_bar import StatusBar
from explorer.gui.teaching.tab import TeachTab
from explorer.gui.tree_tab import TreeTab
from explorer.gui.types_tab import TypesTab
from explorer.gui.widgets import STRETCH, column, frame, label, on_trigger, scrolling, tip
from explorer.gui.workspace import Workspace
from explorer.learning.methods.method import CLASSIFY, CLUSTERS
from explorer.study.archive.reading import is_model, is_study
from explorer.study.study import Study

# The least widths of the left and right panels, in digits so that they follow the font.
_PANEL_DIGITS = (31, 39)
# In a narrower window, two panels would leave the map less than half of it.
_TWO_PANELS_WIDTH = 1600


class MainWindow(QMainWindow):
    """The window: the tabs between two panels, which share the right side if room is short."""

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        theme.choose(self.appearance)
        self.workspace = workspace = Workspace(self)
        self.saver = Saver(self, workspace, preferences)
        self.opener = Opener(self, workspace, preferences, self.saver)
        self.models = ModelWindows(self, workspace, preferences, self.opener)
        self.exporter = Exporter(self, workspace, preferences, self.showing)
        self.export_dialog = ExportDialog(self, workspace.jobs, self.exporter)
        self.dragger = Dragger(workspace)
        self.prototype_menu = PrototypeMenu(self, workspace)
        self.data_menu = DataMenu(self, workspace)
        self.banner = Banner()
        self.status = StatusBar(workspace.jobs)
        self.unprotected = label("Unsaved work is not protected", role="problem")
        self.unprotected.setStyleSheet("padding: 0 7px")
        self.status.addPermanentWidget(self.unprotected)
        self.unprotected.hide()
        self.welcome = StartPage(self.opener, preferences)
        self.data_panel = DataPanel(workspace, self.opener, self.teach)
        self.model_panel = ModelPanel(workspace)
        # The scores come first, since the lists show what they note in the history.
        self.scores = ScorePanel(workspace, self.model_panel.train_again)
        self.model_list = ModelList(workspace, self.scores)
        self.tuner = ClusterTuner(workspace)
        self._judge = ClusterJudge(workspace)
        self.map_tab = MapTab(workspace, self.tuner, self.dragger, self._show_cluster_scores)
        self.evaluation = EvaluationTab(workspace, self.tuner, self.show_map)
        self.matrix_tab = MatrixTab(workspace)
        self.tree_tab = TreeTab(workspace, self.export_figure, self.exporter.ask_for_newick)
        self.types_tab = TypesTab(workspace, self.export_figure)
        self.compare_tab = CompareTab(workspace)
        self.inspector = Inspector(workspace, self.prototype_menu, self.data_menu)
        self.objects_tab = ObjectsTab(workspace, self.inspector.object_card.edit.menu())
        self._full_view: FullView | None = None
        self.tabs = QTabWidget()
        self.tabs.addTab(self.map_tab, "Map")
        self.tabs.addTab(self.types_tab, "Types")
        self.tabs.addTab(self.objects_tab, "Objects")
        self.tabs.addTab(self.tree_tab, "Tree")
        self.tabs.addTab(self.matrix_tab, "Matrix")
        self.tabs.addTab(self.evaluation, "Evaluation")
        self.new_cases = NewCasesTab(
            workspace,
            self.exporter,
            preferences,
            lambda: self.tabs.setCurrentWidget(self.new_cases),
        )
        self.tabs.addTab(self.new_cases, "New cases")
        self.teach_tab = TeachTab(workspace)
        self.tabs.addTab(self.teach_tab, "Teach")
        # Last, so that no other tab moves when it comes and goes.
        self.tabs.addTab(self.compare_tab, "Compare")
        self.effect = EffectBar(workspace, self.dragger)
        self.tabs.setCornerWidget(self.effect)
        self.panes = self._panes()
        dividers = {"panes": self.panes, "inspector": self.inspector}
        self.arrangement = Arrangement(self, dividers, preferences)
        self.help_menu = HelpMenu(self, self.status.say, self.banner.show_error)
        self.commands = Commands(
            self,
            workspace,
            self.prototype_menu,
            self.data_menu,
            self.help_menu,
            self.tabs,
            self.map_tab.controls.class_styles,
        )
        self.commands.appearances[self.appearance].setChecked(True)
        self._pages = QStackedWidget()
        self._pages.addWidget(scrolling(self.welcome))
        self._pages.addWidget(self.panes)
        page = column(self.banner, self._pages, spacing=0)
        page.setStretch(1, 1)
        self.setCentralWidget(frame(page))
        self.setStatusBar(self.status)
        self.setWindowTitle(TITLE)
        self.setWindowIcon(theme.icon("application"))
        self.setAcceptDrops(True)
        self.commands.watch_fields(self)
        # Last, or each widget would be styled anew with every container that it is put into.
        theme.apply()
        self._connect_panels()
        self._connect_commands()

    def _connect_panels(self) -> None:
        workspace = self.workspace
        workspace.study_opened.connect(self._show_study)
        self.saver.changed.connect(self._show_title)
        self.saver.changed.connect(self._show_protection)
        for source in (self.saver, self.exporter):
            source.saved.connect(self._report_saved)
        self.exporter.copied.connect(self.status.say)
        self.prototype_menu.rename.triggered.connect(self.inspector.start_naming)
        self.new_cases.classified.connect(self.banner.move_on)
        self.new_cases.adding.connect(self.opener.add_objects)
        self.teach_tab.said.connect(self.status.say)
        self.inspector.worth_a_look.teaching_wanted.connect(self.teach)
        self.dragger.hinted.connect(self.status.say)
        self.map_tab.view.menu_wanted.connect(self._show_menu)
        self.types_tab.grid.menu_wanted.connect(self._show_menu)
        self.map_tab.view.clicked.connect(lambda *_: self.inspector.show_selection())
        workspace.opened_in_full.connect(self._show_in_full)
        workspace.noted.connect(self.banner.show_hint)
        workspace.jobs.failed.connect(self.banner.show_error)
        workspace.model_changed.connect(self.banner.move_on)
        workspace.selection_changed.connect(lambda: self.status.say(""))
        workspace.selection_changed.connect(self._offer_comparison)
        self.tabs.currentChanged.connect(self._offer_comparison)
        self.scores.cautioned.connect(self.inspector.flag_model_page)
        self.opener.example_opened.connect(self._introduce)
        self.commands.finder.reported.connect(self.status.say)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._restyle)

    def _connect_commands(self) -> None:
        commands, opener, exporter = self.commands, self.opener, self.exporter
        handlers: dict[QAction, Callable[[], object]] = {
            commands.open: opener.ask_for_file,
            commands.folder: opener.ask_for_folder,
            commands.labels: opener.ask_for_labels,
            commands.more: opener.ask_for_more_objects,
            commands.attach: opener.ask_for_objects,
            commands.attach_folder: opener.ask_for_object_folder,
            commands.save: self.save,
            commands.save_as: partial(self.save, elsewhere=True),
            commands.classify: self.new_cases.ask_for_file,
            commands.export: self.export_figure,
            commands.tables: exporter.ask_for_tables,
            commands.export_labels: exporter.ask_for_labels,
            commands.report: exporter.ask_for_report,
            commands.export_model: partial(self._hand_over, ModelDialog),
            commands.share: partial(self._hand_over, CopyDialog),
            commands.quit: self.close,
            commands.undo: lambda: self.workspace.change(Study.undo),
            commands.redo: lambda: self.workspace.change(Study.redo),
            commands.find: commands.finder.start,
            commands.in_full: self.open_selection,
            commands.python: lambda: exporter.copy_python(self.saver.path),
            commands.deselect: self.escape,
            commands.train: self.model_panel.train.click,
            commands.refine: self.model_panel.refine.click,
            commands.teach: self.teach,
            commands.evaluate: self.evaluate,
            commands.roles: opener.ask_for_roles,
            commands.reread: opener.read_again,
            commands.measure: opener.ask_for_measure,
            commands.select: partial(self.use_lasso, False),
            commands.lasso: partial(self.use_lasso, True),
            commands.fit: self.show_all,
            commands.reset_layout: self.arrangement.reset,
        }
        for example, action in commands.examples.items():
            handlers[action] = partial(opener.open_example, example)
        for tab, action in enumerate(commands.tabs):
            handlers[action] = partial(self.turn_to, tab)
        for appearance, action in commands.appearances.items():
            handlers[action] = partial(self.use_appearance, appearance)
        for action, handler in handlers.items():
            on_trigger(action, handler)

    @property
    def appearance(self) -> str:
        chosen = self._preferences.text("appearance")
        return chosen if chosen in theme.APPEARANCES else "system"

    def use_appearance(self, appearance: str) -> None:
        self._preferences.remember("appearance", appearance)
        self._restyle()

    def use_lasso(self, on: bool) -> None:
        trees = self.tree_tab.dendrogram, self.tree_tab.spanning
        for view in (self.map_tab.view, self.matrix_tab.view, *trees):
            view.use_lasso(on)

    def showing(self) -> Showing:
        """Describe what the window shows now, for a background job."""
        self._keep_typing()
        workspace, matrix = self.workspace, self.matrix_tab
        assert workspace.study and workspace.state and workspace.data
        return Showing(
            *(workspace.state, workspace.data, workspace.readout, *workspace.study.map_choice),
            style=workspace.style,
            selection=workspace.selection,
            map_zoom=self.map_tab.view.zoom,
            heat_order=matrix.order.value,
            heat_zoom=matrix.view.zoom if matrix.view.heat else None,
            outcome=self.evaluation.outcome_in(workspace.state),
            cases=workspace.cases,
            reliance_class=self.evaluation.reliance.class_in(workspace.state),
            classifier=workspace.classifier,
            trees=self.tree_tab.tree_style,
            suggested=workspace.suggested,
        )

    def evaluate(self) -> None:
        self.evaluation.turn_to(self.evaluation.accuracy)
        self.tabs.setCurrentWidget(self.evaluation)
        self.evaluation.accuracy.run.click()

    def export_figure(self) -> None:
        """Open the export dialog at the chart in view."""
        in_view = {
            self.tree_tab.kind.value: self.tree_tab,
            "heat-map": self.matrix_tab,
            "exemplars": self.compare_tab,
            "confusion": self.evaluation.accuracy,
            "reliance": self.evaluation.reliance,
            "roc": self.evaluation.misses,
            "against-k": self.evaluation.curve,
            "sigma": self.evaluation.clusters,
        }
        figure = next((key for key, page in in_view.items() if page.isVisible()), "map")
        if self.types_tab.isVisible() and self.workspace.readout:
            figure = "exemplars"
        if figure == "exemplars" and self.workspace.trained and self.workspace.trained.sparsity:
            figure = "deciding-cases"
        self.export_dialog.offer(self.showing(), figure)

    def turn_to(self, tab: int) -> None:
        self.tabs.setCurrentIndex(tab)
        (self.teach_tab if self.teach_tab.isVisible() else self.tabs).setFocus()

    def teach(self) -> None:
        self.workspace.start_suggesting()
        self.turn_to(self.tabs.indexOf(self.teach_tab))

    def show_map(self) -> None:
        self.tabs.setCurrentWidget(self.map_tab)

    def show_all(self) -> None:
        views = (self.matrix_tab.view, self.tree_tab.view)
        next((view for view in views if view.isVisible()), self.map_tab.view).show_all()

    def escape(self) -> None:
        """Cancel a drag, or else the running jobs, or else the selection."""
        dragged = self.dragger.cancel() or self.tree_tab.dendrogram.let_go()
        if not (dragged or self.status.cancel_jobs()):
            self.workspace.select()

    def open_selection(self) -> None:
        """Open the selected objects in full, or else a prototype's members, the nearest first."""
        workspace = self.workspace
        data, readout, selection = workspace.data, workspace.readout, workspace.selection
        objects, place = selection.objects_in(readout), 0
        if data is None or not len(objects):
            self.status.say("Select an object to open it in full.")
            return
        if readout and selection.prototype is not None and not selection.objects:
            gaps = readout.dissimilarity(selection.prototype, objects)
            objects = objects[np.argsort(gaps, kind="stable")]
        elif len(objects) == 1:
            objects, place = np.arange(len(data)), int(objects[0])
        workspace.open_in_full(objects, place)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # A new case selects its prototype, whose members are not what the user points at.
        wanted = event.key() == Qt.Key.Key_Space and not self.new_cases.isVisible()
        if wanted and not event.isAutoRepeat():
            self.commands.in_full.trigger()
        else:
            super().keyPressEvent(event)

    def save(self, elsewhere: bool = False) -> None:
        self._keep_typing()
        (self.saver.save_as if elsewhere else self.saver.save)()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        narrow = self.width() < _TWO_PANELS_WIDTH
        if narrow != self._left.isHidden():
            self._left.setVisible(not narrow)
            self.inspector.hold_model_page(self.model_page if narrow else None)
            if not narrow:
                self._left.addWidget(self.model_page)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        accept_files(event)

    def dropEvent(self, event: QDropEvent) -> None:
        paths = dropped(event)
        cases = self.new_cases
        if (
            len(paths) == 1
            and cases.isVisible()
            and cases.open.isEnabled()
            and not (is_study(paths[0]) or is_model(paths[0]))
        ):
            cases.classify(paths[0])
        else:
            self.opener.open_files(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._keep_typing()
        if self.saver.has_unsaved_work:
            event.ignore()
            self.saver.before_leaving(self.close_without_saving)
            return
        self.arrangement.remember()
        self.workspace.jobs.close()
        self.saver.close()
        self.models.close()
        super().closeEvent(event)

    def close_without_saving(self) -> None:
        self.saver.count_as_saved()
        self.close()

    def _hand_over(self, dialog: type[ModelDialog | CopyDialog]) -> None:
        self._keep_typing()
        dialog(self, self.workspace, self.exporter).open()

    def _offer_comparison(self) -> None:
        readout, tab = self.workspace.readout, self.tabs.indexOf(self.compare_tab)
        several = len(self.workspace.selection.objects) > 1 or (readout and len(readout.names) > 1)
        self.tabs.setTabVisible(tab, bool(several) or self.tabs.currentIndex() == tab)

    def _show_in_full(self, objects: Indices, place: int) -> None:
        self._full_view = self._full_view or FullView(self, self.workspace)
        self._full_view.show_objects(objects, place)

    def _show_cluster_scores(self) -> None:
        self.evaluation.turn_to(self.evaluation.clusters)
        self.tabs.setCurrentWidget(self.evaluation)

    def _keep_typing(self) -> None:
        """Commit a name or note that is still being typed, since it is work too."""
        self.inspector.exemplar_card.naming.commit()

    def _show_menu(self, point: QPoint) -> None:
        menu = QMenu(self, toolTipsVisible=True)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for source in (self.prototype_menu, self.data_menu):
            menu.addActions([action for action in source.actions() if action.isEnabled()])
            menu.addSeparator()
        menu.popup(point)

    def _show_title(self) -> None:
        if data := self.workspace.data:
            name = self.saver.path.name if self.saver.path else data.title
            self.setWindowTitle(f"{name}{' •' * self.saver.has_unsaved_work} – {TITLE}")

    def _show_protection(self) -> None:
        """Show that autosave fails for as long as it does, also once the banner has gone."""
        self.unprotected.setToolTip(tip(self.saver.unprotected))
        self.unprotected.setVisible(bool(self.saver.unprotected))

    def _report_saved(self, path: Path) -> None:
        self.banner.move_on()
        self.status.say(f"Saved {path}")

    def _panes(self) -> QSplitter:
        side = column(
            self.data_panel, self.model_panel, self.model_list, STRETCH, margin=10, spacing=16
        )
        self.model_page = scrolling(frame(side))
        self._left = QStackedWidget()
        self._left.addWidget(self.model_page)
        panes = QSplitter(childrenCollapsible=False, handleWidth=1)
        left, right = (n * self.fontMetrics().horizontalAdvance("0") for n in _PANEL_DIGITS)
        for pane, width in (
            (self._left, left),
            (self.tabs, 0),
            (self.inspector, right),
        ):
            pane.setMinimumWidth(width)
            panes.addWidget(pane)
        panes.setStretchFactor(1, 1)
        panes.setSizes([left, 10 * right, right])
        return panes

    def _show_study(self) -> None:
        self._pages.setCurrentIndex(1)
        self.banner.hide()
        self.show_map()
        self.inspector.show_model_page()
        self._offer_comparison()

    def _introduce(self, example: str) -> None:
        self.banner.show_hint(EXAMPLES[example].hint, lasting=True)
        self.model_panel.choose(CLUSTERS if EXAMPLES[example].clusters else CLASSIFY)
        form = self.model_panel.settings
        form.show_values({**form.values(), **EXAMPLES[example].settings})
        self.model_panel.start_training(self._show_first_prototype)

    def _show_first_prototype(self) -> None:
        study = self.workspace.study
        # Opening and training were our doing; a third step would be the user's own.
        if study and len(study.history.entries) == 2:
            self.saver.count_as_saved()
        if (readout := self.workspace.readout) and readout.prototypes_decide:
            self.workspace.select(prototype=int(readout.field_sizes.argmax()))

    def _restyle(self) -> None:
        theme.choose(self.appearance)
        theme.apply()
        self.commands.redraw_icons()
        self.map_tab.tuning.redraw_icons()
        self.workspace.selection_changed.emit()
