"""The Evaluation tab: one page for each question that the data and the model allow."""

from collections.abc import Callable

from PySide6.QtWidgets import QButtonGroup, QFrame, QStackedWidget, QToolButton, QWidget

from explorer.gui.clusters.evaluation import ClusterEvaluation
from explorer.gui.clusters.tuner import ClusterTuner
from explorer.gui.evaluation.accuracy import AccuracyPage
from explorer.gui.evaluation.design import DesignBar
from explorer.gui.evaluation.exemplars import CurvePage, PaperPage
from explorer.gui.evaluation.groups import GroupsPage
from explorer.gui.widgets import STRETCH, column, frame, label, row
from explorer.gui.workspace import Workspace


class EvaluationTab(QFrame):
    def __init__(
        self, workspace: Workspace, tuner: ClusterTuner, to_map: Callable[[], object]
    ) -> None:
        super().__init__()
        self.setProperty("role", "paper")
        self._workspace, self._tuner = workspace, tuner
        self._had_clusters = False
        self.design = DesignBar(workspace)
        self.clusters = ClusterEvaluation(workspace, tuner)
        self.accuracy = AccuracyPage(workspace, self.design, to_map)
        self.curve = CurvePage(workspace, self.design)
        self.groups = GroupsPage(workspace)
        self.paper = PaperPage(workspace, self.design)
        hint = (
            "There is nothing to evaluate yet. Add labels to test a classifier or compare groups, "
            "or find clusters to see their scores."
        )
        self._nothing = frame(column(label(hint, "quiet", wrap=True), STRETCH, margin=12))
        self._pages = QStackedWidget()
        self._pages.addWidget(self._nothing)
        self.buttons: dict[QWidget, QToolButton] = {}
        exclusive = QButtonGroup(self)
        for page, title in (
            (self.clusters, "Clusters"),
            (self.accuracy, "Accuracy"),
            (self.curve, "Accuracy against K"),
            (self.groups, "Do the groups differ?"),
            (self.paper, "Hammer et al.’s table"),
        ):
            self.buttons[page] = choice = QToolButton()
            choice.setText(title)
            choice.setCheckable(True)
            choice.setProperty("role", "page")
            choice.clicked.connect(lambda _=False, page=page: self.turn_to(page))
            exclusive.addButton(choice)
            self._pages.addWidget(page)
        top = column(row(*self.buttons.values(), STRETCH, spacing=4), self.design, spacing=8)
        top.setContentsMargins(12, 8, 12, 0)
        self.setLayout(column(top, self._pages, spacing=0))
        workspace.model_changed.connect(self._offer_pages)

    @property
    def page(self) -> QWidget | None:
        return self._pages.currentWidget()

    def turn_to(self, page: QWidget) -> None:
        self._pages.setCurrentWidget(page)
        if page in self.buttons:
            self.buttons[page].setChecked(True)
        self.design.setVisible(page not in (self.clusters, self._nothing))
        self.design.splitting.setVisible(page is not self.groups)

    def _offer_pages(self) -> None:
        data, has_clusters = self._workspace.data, self._tuner.clusters is not None
        assert data
        labelled = len(data.classes.names) > 1
        special: dict[QWidget, bool] = {
            self.clusters: has_clusters,
            self.groups: labelled or bool(data.metadata),
        }
        offered = [page for page in self.buttons if special.get(page, labelled)]
        for page, choice in self.buttons.items():
            choice.setVisible(page in offered)
        if self.page not in offered or has_clusters > self._had_clusters:
            self.turn_to(offered[0] if offered else self._nothing)
        self._had_clusters = has_clusters
