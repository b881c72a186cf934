"""The Evaluation tab: one page for each question that the data and the model allow."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QButtonGroup, QFrame, QStackedWidget, QToolButton, QWidget

from explorer.charts.sheets.models import cluster_score_sheet
from explorer.charts.words.cluster_evidence import HOW_REAL, evidence_sheet
from explorer.charts.words.descriptions import FROM_LABELS, NO_GROUPS
from explorer.core.wording import shortened
from explorer.data.parts import has_parts
from explorer.gui.evaluation.accuracy import AccuracyPage, CurvePage, PaperPage
from explorer.gui.evaluation.groups import GroupsPage
from explorer.gui.evaluation.misses import MissesPage
from explorer.gui.evaluation.page import DesignBar
from explorer.gui.evaluation.reliance import ReliancePage
from explorer.gui.map.tuning import ClusterTuner
from explorer.gui.table import Column, Table
from explorer.gui.widgets import STRETCH, column, frame, heading, label, scrolling
from explorer.gui.workspace import Workspace
from explorer.learning.methods.svc import cluster_summary
from explorer.study.cluster_evidence import RESAMPLING, known_evidence
from explorer.study.clusters import Assessment
from explorer.study.state import State

_MOST_ROWS, _GAP = 14, 4


class ClustersPage(QFrame):
    """The Clusters page: the scores of the clustering on show."""

    def __init__(self, workspace: Workspace, tuner: ClusterTuner) -> None:
        super().__init__()
        self._workspace, self._tuner = workspace, tuner
        self.summary = label(role="title", wrap=True)
        self.notes = label(role="quiet", wrap=True)
        self.scores = Table("Scores")
        self.scores.setSelectionMode(Table.SelectionMode.NoSelection)
        self.caution = label(role="problem", wrap=True)
        self.table = Table("Clusters against classes")
        self.table.setSelectionBehavior(Table.SelectionBehavior.SelectItems)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.table.clicked.connect(self._select_cell)
        hint = label("Click a cell to select its objects.", "quiet")
        self._against = frame(column(heading("Clusters against classes"), hint, self.table))
        self._body = frame(column(self.scores, self.caution, self._against, spacing=12))
        self.how_real = label(wrap=True)
        self.evidence = Table(HOW_REAL)
        self.evidence.row_chosen.connect(lambda row: workspace.select(prototype=row))
        self._real = frame(column(heading(HOW_REAL), self.how_real, self.evidence))
        workspace.model_changed.connect(self._show_evidence)
        workspace.clusters_judged.connect(self._show_evidence)
        page = column(
            self.summary, self.notes, self._real, self._body, STRETCH, margin=12, spacing=10
        )
        self.setLayout(column(scrolling(frame(page, "paper"))))
        tuner.assessed.connect(self._show_assessment)

    def _show_assessment(self) -> None:
        assessment, clusters = self._tuner.assessment, self._tuner.clusters
        self._body.setVisible(assessment is not None)
        if clusters is None or clusters.found is None:
            self.table.show_rows(0, ())
            return
        notes = [
            "" if clusters.found.has_groups else NO_GROUPS,
            *clusters.notes,
            "Silhouette and Davies-Bouldin favour round clusters, and so favour k-means."
            * (clusters.clustering.count > 1),
        ]
        self.summary.setText(f"{cluster_summary(clusters)}.")
        self.notes.setText(" ".join(filter(None, notes)))
        if assessment:
            self._show_scores(assessment)
            self._show_table(assessment)

    def _show_evidence(self) -> None:
        readout = self._workspace.readout
        self._real.setVisible(bool(readout and readout.clusters and len(readout.names) > 1))
        evidence = known_evidence(readout.clusters) if readout else None
        self.evidence.setVisible(evidence is not None)
        if readout is None or evidence is None:
            self.how_real.setText(f"{RESAMPLING}…")
            self.evidence.show_rows(0, ())
            return
        sheet = evidence_sheet(readout, evidence)
        self.how_real.setText(sheet.note)
        columns = [
            Column(cells.title.capitalize(), cells.text, cells.explanation, width=16 * bool(place))
            for place, cells in enumerate(sheet.columns)
        ]
        self.evidence.show_rows(len(sheet), columns)
        self.evidence.fit_height(min(len(sheet), _MOST_ROWS))

    def _show_scores(self, assessment: Assessment) -> None:
        sheet = cluster_score_sheet(assessment)
        titles, *figures, meanings = sheet.columns
        columns = [
            Column(cells.title, cells.text, cells.explanation, width=16) for cells in figures
        ]
        names = Column(titles.title, titles.text, tooltip=meanings.text)
        self.scores.show_rows(len(sheet), [names, *columns])
        self.scores.fit_height(len(sheet))
        self.scores.setVisible(len(sheet) > 0)
        state = self._workspace.state
        cautions = [
            FROM_LABELS * assessment.clusters.used_labels,
            state.circularity if state else "",
        ]
        self.caution.setText(" ".join(filter(None, cautions)))
        self.caution.setVisible(any(cautions))

    def _show_table(self, assessment: Assessment) -> None:
        table, readout = assessment.table, self._workspace.readout
        self._against.setVisible(table is not None)
        if table is None or readout is None:
            self.table.show_rows(0, ())
            return

        def count(code: int, row: int) -> str:
            return f"{table[row, code]:,}" if table[row, code] else "·"

        classes = [
            Column(shortened(name, 16), partial(count, code), name, width=5)
            for code, name in enumerate(readout.data.classes.names)
        ]
        names = Column("Cluster", lambda row: readout.names[row], width=7)
        self.table.show_rows(len(table), [names, *classes])
        # One row more leaves room for a scroll bar.
        self.table.fit_height(min(len(table), _MOST_ROWS) + 1)

    def _select_cell(self, cell: QModelIndex) -> None:
        readout = self._workspace.readout
        assert readout
        if cell.column() == 0:
            self._workspace.select(prototype=cell.row())
            return
        both = (readout.winners == cell.row()) & (readout.data.classes.codes == cell.column() - 1)
        self._workspace.select(objects=tuple(np.flatnonzero(both).tolist()))


class _PageButtons(QWidget):
    """A row of buttons that breaks into lines, so that it never makes the window wider."""

    def __init__(self, buttons: Iterable[QToolButton]) -> None:
        super().__init__()
        self._buttons = list(buttons)
        for each in self._buttons:
            each.setParent(self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.arrange()

    def arrange(self) -> None:
        left = top = bottom = 0
        for each in (each for each in self._buttons if each.isVisibleTo(self)):
            each.adjustSize()
            if left and left + each.width() > self.width():
                left, top = 0, bottom + _GAP
            each.move(left, top)
            left, bottom = left + each.width() + _GAP, top + each.height()
        self.setFixedHeight(bottom)


class EvaluationTab(QFrame):
    """The Evaluation tab: a row of buttons, and the page that is chosen among them."""

    def __init__(
        self, workspace: Workspace, tuner: ClusterTuner, to_map: Callable[[], object]
    ) -> None:
        super().__init__()
        self.setProperty("role", "paper")
        self._workspace, self._tuner = workspace, tuner
        self._had_clusters = False
        self.design = DesignBar(workspace)
        self.clusters = ClustersPage(workspace, tuner)
        self.accuracy = AccuracyPage(workspace, self.design, to_map)
        self.misses = MissesPage(workspace, self.design)
        self.reliance = ReliancePage(workspace, self.design)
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
            (self.misses, "Cost of a miss"),
            (self.reliance, "What it relies on"),
            (self.curve, "Accuracy against K"),
            (self.groups, "Do the groups differ?"),
            (self.paper, "Variants compared"),
        ):
            self.buttons[page] = choice = QToolButton()
            choice.setText(title)
            choice.setCheckable(True)
            choice.setProperty("role", "page")
            choice.clicked.connect(lambda _=False, page=page: self.turn_to(page))
            exclusive.addButton(choice)
            self._pages.addWidget(page)
        self._choices = _PageButtons(self.buttons.values())
        top = column(self._choices, self.design, spacing=8)
        top.setContentsMargins(12, 8, 12, 0)
        self.setLayout(column(top, self._pages, spacing=0))
        workspace.model_changed.connect(self._offer_pages)

    @property
    def page(self) -> QWidget | None:
        return self._pages.currentWidget()

    def outcome_in(self, state: State) -> int:
        """Return the place, in the state's cross-validation, of the model that is looked at."""
        return (self.misses if self.page is self.misses else self.accuracy).outcome_in(state)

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
            self.reliance: labelled and has_parts(data),
            self.groups: labelled or bool(data.metadata),
        }
        offered = [page for page in self.buttons if special.get(page, labelled)]
        for page, choice in self.buttons.items():
            choice.setVisible(page in offered)
        self._choices.arrange()
        if self.page not in offered or has_clusters > self._had_clusters:
            self.turn_to(offered[0] if offered else self._nothing)
        self._had_clusters = has_clusters
