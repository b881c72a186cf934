"""The main window: it puts the panels together and routes what they report."""

import re
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QMainWindow, QSplitter, QStackedWidget, QTabWidget

from explorer.charts.map_chart import map_chart
from explorer.core.progress import Progress
from explorer.data.examples import EXAMPLES
from explorer.export.formats import FIGURE_FORMATS
from explorer.gui import theme
from explorer.gui.banner import Banner
from explorer.gui.clusters.evaluation import ClusterEvaluation
from explorer.gui.clusters.tuner import ClusterTuner
from explorer.gui.commands import Commands
from explorer.gui.compare import CompareTab
from explorer.gui.data_panel import DataPanel
from explorer.gui.dialogs import ask_destination
from explorer.gui.finder import Finder
from explorer.gui.importing.opener import Opener
from explorer.gui.inspector.panel import Inspector
from explorer.gui.map.tab import MapTab
from explorer.gui.matrix.tab import MatrixTab
from explorer.gui.model_list import ModelList
from explorer.gui.model_panel import ModelPanel
from explorer.gui.preferences import Preferences
from explorer.gui.status import Status
from explorer.gui.welcome import Welcome
from explorer.gui.widgets import STRETCH, column, frame, scrolling
from explorer.gui.workspace import EXPORTING, Workspace
from explorer.study.trained import CLASSIFIER, CLUSTERS

TITLE = "Prototype Explorer"
_PANEL_DIGITS = (29, 39)


class MainWindow(QMainWindow):
    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        theme.apply(self.appearance)
        self.workspace = workspace = Workspace(self)
        self.opener = Opener(self, workspace, preferences)
        self.banner = Banner()
        self.status = Status(workspace.jobs)
        self.finder = Finder(workspace)
        self.welcome = Welcome(self.opener, preferences)
        self.data_panel = DataPanel(workspace, self.opener)
        self.model_panel = ModelPanel(workspace)
        self.model_list = ModelList(workspace)
        self.tuner = ClusterTuner(workspace)
        self.map_tab = MapTab(workspace, self.tuner)
        self.evaluation = ClusterEvaluation(workspace, self.tuner)
        self.matrix_tab = MatrixTab(workspace)
        self.compare_tab = CompareTab(workspace)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.map_tab, "Map")
        self.tabs.addTab(self.matrix_tab, "Matrix")
        self.tabs.addTab(self.compare_tab, "Compare")
        self.tabs.addTab(self.evaluation, "Evaluation")
        self.inspector = Inspector(workspace)
        self.commands = Commands(self)
        self._pages = QStackedWidget()
        self._pages.addWidget(scrolling(self.welcome))
        self._pages.addWidget(self._panes())
        page = column(self.banner, self._pages, spacing=0)
        page.setStretch(1, 1)
        self.setCentralWidget(frame(page))
        self.setStatusBar(self.status)
        self.setWindowTitle(TITLE)
        self.setWindowIcon(theme.icon("application"))
        self.setAcceptDrops(True)

        workspace.data_changed.connect(self._show_study)
        workspace.model_changed.connect(self._offer_evaluation)
        workspace.jobs.failed.connect(self.banner.show_error)
        workspace.model_changed.connect(self.banner.clear_problem)
        workspace.selection_changed.connect(lambda: self.status.say(""))
        self.opener.example_opened.connect(self._introduce)
        self.finder.reported.connect(self.status.say)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._restyle)

    @property
    def appearance(self) -> str:
        chosen = self._preferences.text("appearance")
        return chosen if chosen in theme.APPEARANCES else "system"

    def use_appearance(self, appearance: str) -> None:
        self._preferences.remember("appearance", appearance)
        self._restyle()

    def use_lasso(self, on: bool) -> None:
        for view in (self.map_tab.view, self.matrix_tab.view):
            view.use_lasso(on)

    def show_all(self) -> None:
        (self.matrix_tab if self.matrix_tab.isVisible() else self.map_tab).view.show_all()

    def ask_for_export(self) -> None:
        assert self.workspace.data
        name = re.sub(r"[^\w-]+", "-", self.workspace.data.title).strip("-") + "-map"
        suggestion = Path(self._preferences.text("folder")) / name
        ask_destination(self, "Export the map", suggestion, FIGURE_FORMATS, self.export_map)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        urls = event.mimeData().urls()
        if urls and all(url.isLocalFile() for url in urls):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.opener.open_files([Path(url.toLocalFile()) for url in event.mimeData().urls()])

    def closeEvent(self, event: QCloseEvent) -> None:
        self.workspace.jobs.close()
        super().closeEvent(event)

    def _panes(self) -> QSplitter:
        side = column(
            self.data_panel, self.model_panel, self.model_list, STRETCH, margin=10, spacing=16
        )
        panes = QSplitter(childrenCollapsible=False, handleWidth=1)
        left, right = (n * self.fontMetrics().horizontalAdvance("0") for n in _PANEL_DIGITS)
        for pane, width in (
            (scrolling(frame(side)), left),
            (self.tabs, 0),
            (self.inspector, right),
        ):
            pane.setMinimumWidth(width)
            panes.addWidget(pane)
        panes.setStretchFactor(1, 1)
        panes.setSizes([left, 10 * right, right])
        return panes

    def _show_study(self) -> None:
        assert self.workspace.data
        self._pages.setCurrentIndex(1)
        self.banner.hide()
        self.setWindowTitle(f"{self.workspace.data.title} – {TITLE}")

    def _offer_evaluation(self) -> None:
        place = self.tabs.indexOf(self.evaluation)
        self.tabs.setTabVisible(place, self.tuner.clusters is not None)

    def _introduce(self, example: str) -> None:
        self.banner.show_hint(EXAMPLES[example].hint)
        self.model_panel.per_class.setValue(EXAMPLES[example].per_class)
        clusters = EXAMPLES[example].clusters
        self.model_panel.tasks[CLUSTERS if clusters else CLASSIFIER].setChecked(True)
        self.model_panel.start_training(show_largest=not clusters)

    def _restyle(self) -> None:
        theme.apply(self.appearance)
        self.commands.redraw_icons()
        self.map_tab.tuning.redraw_icons()
        self.workspace.selection_changed.emit()

    def export_map(self, path: Path) -> None:
        scene, selection = self.workspace.scene, self.workspace.selection
        assert scene

        def write(progress: Progress) -> None:
            # matplotlib loads here, off the window's thread.
            from explorer.export.figures import save_figure

            save_figure(map_chart(scene, selection), path, progress)

        self.banner.clear_problem()
        self._preferences.remember("folder", str(path.parent))
        self.workspace.jobs.start(
            f"{EXPORTING} {path}", "Exporting", write, lambda _: self.status.say(f"Saved {path}")
        )
