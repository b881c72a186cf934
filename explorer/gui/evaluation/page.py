"""What the pages of the Evaluation tab share: a question, a button, and its answer."""

from collections.abc import Callable
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QLayout, QWidget

from explorer.charts.sheets.evaluation import evidence_cautions, without_edits
from explorer.core.progress import Progress
from explorer.data.labels import group_column_of
from explorer.data.metadata import candidates
from explorer.gui.widgets import (
    STRETCH,
    Choice,
    button,
    column,
    count_box,
    frame,
    label,
    row,
    scrolling,
    titled,
)
from explorer.gui.workspace import EVALUATING, Workspace
from explorer.study.evaluation import Evaluator
from explorer.study.state import Evidence, State

Work = Callable[[Progress], Evidence[Any]]
_AS_OPENED = object()


class EvidencePage(QFrame):
    """Base of the pages that run an evaluation in the background and show its result."""

    def __init__(self, workspace: Workspace, verb: str, question: str) -> None:
        super().__init__()
        self.workspace = workspace
        self.evidence: Evidence[Any] | None = None
        self._so_far: Evidence[Any] | None = None
        self._edited: list[bool] = []
        self._lane = f"{EVALUATING} {verb}"
        self.run = button(verb, self.start, question, "primary")
        self._question = label(question, "quiet", wrap=True)
        self.cautions = label(role="problem", wrap=True)
        workspace.model_changed.connect(self.refresh)
        workspace.jobs.stopped.connect(
            lambda lane: self._preview(None) if lane == self._lane else None
        )
        workspace.jobs.changed.connect(
            lambda: self.run.setEnabled(not workspace.jobs.is_running(self._lane))
        )

    @property
    def is_partial(self) -> bool:
        return self._so_far is not None

    def work_on(self, state: State) -> Work:
        """Return the background work that answers this page's question."""
        raise NotImplementedError

    def kept_in(self, state: State) -> Evidence[Any] | None:
        """Return this page's result among those that the state holds, if any."""
        raise NotImplementedError

    def show_evidence(self, evidence: Evidence[Any]) -> None:
        raise NotImplementedError

    def lay_out(self, controls: tuple[QWidget, ...], answer: QLayout, *asking: QWidget) -> None:
        """Arrange the page. Each of the `asking` controls gets a row of its own."""
        self._answer = frame(answer)
        top = row(self.run, *controls, STRETCH, spacing=8)
        page = column(top, *asking, self._question, self.cautions, self._answer, STRETCH, margin=12)
        page.setSpacing(10)
        page.setStretchFactor(self._answer, 1000)
        self.setLayout(column(scrolling(frame(page, "paper"))))

    def start(self) -> None:
        assert self.workspace.study
        began = self.workspace.moment

        def keep(evidence: Evidence[Any]) -> None:
            self._so_far = None
            self.workspace.finish(began, lambda study: study.keep(evidence), touches_model=False)

        work = self.work_on(self.workspace.study.state)
        self.workspace.jobs.start(self._lane, "Getting ready", work, keep, self._preview)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def refresh(self) -> None:
        state = self.workspace.state
        if state is None or not self.isVisible():
            # Out of sight, it must not keep a closed study's matrix in memory.
            if state and self.evidence not in state.evidence:
                self.evidence = None
            return
        before, self.evidence = self.evidence, self._so_far or self.kept_in(state)
        edited, self._edited = self._edited, [trained.by_hand for trained in state.models]
        self._question.setVisible(self.evidence is None)
        self._answer.setVisible(self.evidence is not None)
        said = evidence_cautions(state, self.evidence) if self.evidence else []
        self.cautions.setText(" ".join(said))
        self.cautions.setVisible(bool(said))
        if self.evidence and (self.evidence is not before or edited != self._edited):
            self.show_evidence(without_edits(state, self.evidence))

    def _preview(self, so_far: Evidence[Any] | None) -> None:
        def count(evidence: Evidence[Any] | None) -> int:
            return len(getattr(evidence and evidence.result, "outcomes", ()))

        if count(so_far) != count(self._so_far):
            self._so_far = so_far if count(so_far) else None
            self.refresh()


class DesignBar(QWidget):
    """The row that sets the folds and repeats of cross-validation for all pages."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.folds = count_box(
            1,
            100,
            "The objects are cut into this many parts, and each is held out in turn. "
            "Automatic is ten, and fewer beyond 5,000 objects.",
            "Auto",
        )
        self.repeats = count_box(
            0, 100, "How often to cut them anew. Automatic repeats more for small data.", "Auto"
        )
        self.replicates = Choice(
            {},
            "The column that marks repeated measurements of one specimen or subject. They are "
            "held out together, since a model that has seen one would recognise the others. "
            "Exact copies are held out together in any case.",
            self._use_column,
            letters=12,
        )
        self.splitting = QWidget()
        self.splitting.setLayout(
            row(*titled("Folds", self.folds), *titled("Repeats", self.repeats))
        )
        self.setLayout(row(*titled("Replicates", self.replicates), self.splitting, STRETCH))
        workspace.data_changed.connect(self._offer_columns)

    def evaluator(self, state: State) -> Evaluator:
        folds = self.folds.value()
        return Evaluator(state, folds if folds > 1 else None, self.repeats.value() or None)

    def _use_column(self, column: str | None) -> None:
        if column is not _AS_OPENED:
            self._workspace.change(lambda study: study.use_group_column(column))

    def _offer_columns(self) -> None:
        data = self._workspace.data
        assert data
        titles: dict[object, str] = {None: "None"} | {
            title: title
            for title in candidates(data.metadata)
            if data.metadata[title] != data.labels
        }
        chosen = data.groups and (group_column_of(data) or _AS_OPENED)
        chosen = chosen if chosen in titles else _AS_OPENED
        self.replicates.offer(
            titles | {_AS_OPENED: "As opened"} if chosen is _AS_OPENED else titles
        )
        self.replicates.show_value(chosen)
        self.replicates.setEnabled(self.replicates.count() > 1)
