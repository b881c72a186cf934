"""The pages "Accuracy", "Accuracy against K" and "Variants compared"."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QSizePolicy

from explorer.charts.plots.confusion import cell_at, cell_frame, confusion_chart
from explorer.charts.plots.curves import exemplar_curve_chart
from explorer.charts.sheets.evaluation import (
    accuracy_sheet,
    accuracy_verdict,
    class_sheet,
    confusion_note,
    curve_sheet,
    paper_sheet,
)
from explorer.core.arrays import Floats, Indices
from explorer.core.chart import TEXT_PIXELS
from explorer.core.wording import class_phrase, counted
from explorer.gui.evaluation.page import DesignBar, EvidencePage, Work
from explorer.gui.plots.chart_view import ChartView, ExplorableView, Key
from explorer.gui.table import SheetView
from explorer.gui.widgets import STRETCH, button, column, heading, label, row, tick
from explorer.gui.workspace import Workspace
from explorer.learning.evaluation.results import CrossValidation, ExemplarCurve, Outcome, PaperTable
from explorer.study.state import Evidence, State

_HEIGHTS, _AXIS_PIXELS = (230, 900), 55
_CLASS_DIGITS = 38
_CURVE_HEIGHTS, _KEY_DIGITS = (220, 420), 23


class ConfusionView(ExplorableView):
    """The confusion matrix on the Accuracy page."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Confusion matrix")
        self._shown: tuple[CrossValidation, Outcome] | None = None
        self._chosen: tuple[int, ...] = ()
        self._chosen_cell: tuple[int, int] | None = None
        self._place: Floats = np.zeros(2)
        self.box.setMouseEnabled(False, False)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.clicked.connect(self._select_at)
        workspace.selection_changed.connect(self._follow_selection)

    def show_outcome(self, result: CrossValidation, outcome: Outcome) -> None:
        self._shown = result, outcome
        wanted = round(0.85 * TEXT_PIXELS[1] * len(result.classes)) + _AXIS_PIXELS
        self.setMinimumHeight(min(max(wanted, _HEIGHTS[0]), _HEIGHTS[1]))
        self._place, self._chosen_cell = np.array([0.5, -0.5]), None
        self.show_front(())
        self.show_sized(partial(confusion_chart, result, outcome))

    def describe(self, place: Floats) -> list[str]:
        cell = self._shown and cell_at(self._shown[0], place)
        if not (self._shown and cell and len(objects := self._objects(cell))):
            return []
        true, given = (self._shown[0].classes[code] for code in cell)
        return [
            f"{counted(len(objects), 'object')} of {class_phrase(true)}",
            f"classified as {given}",
        ]

    def step(self, direction: Floats, with_shift: bool) -> None:
        self._select_at(self._place + direction * bool(self._chosen_cell))

    def _objects(self, cell: tuple[int, int]) -> Indices:
        assert self._shown
        return self._shown[0].objects_in_cell(self._shown[1], *cell)

    def _select_at(self, place: Floats) -> None:
        if self._shown and (cell := cell_at(self._shown[0], place)):
            self._place, self._chosen_cell = place, cell
            self._chosen = tuple(self._objects(cell).tolist())
            self.workspace.select(objects=self._chosen)
            self.show_front((cell_frame(*cell),))

    def _follow_selection(self) -> None:
        if self.workspace.selection.objects != self._chosen:
            self.show_front(())


class AccuracyPage(EvidencePage):
    """The Accuracy page: the held-out accuracy of the models, side by side."""

    def __init__(
        self, workspace: Workspace, design: DesignBar, to_map: Callable[[], object]
    ) -> None:
        super().__init__(
            workspace,
            "Evaluate",
            "How well would your models do on objects that they have never seen? Each is trained "
            "anew on most of the objects and tested on the rest, in turn, until all have been "
            "tested. Without a model, the default classifier is evaluated.",
        )
        self._design = design
        self._result: CrossValidation | None = None
        self.baselines = tick(
            "With baselines",
            "Also test standard classifiers on the same folds: always the largest class, the vote "
            "of the nearest neighbours (k-NN), a support vector machine (SVM) and, for a table, a "
            "random forest. The last two are accurate but cannot be read.",
        )
        self.baselines.setChecked(True)
        self.verdict = label(wrap=True)
        self.scores = SheetView("Accuracy of each model", selectable=True)
        self.scores.row_chosen.connect(self._show_outcome)
        self.note = label(role="quiet", wrap=True)
        self.confusion = ConfusionView(workspace)
        self._hint = label(role="quiet", wrap=True)
        self.to_map = button("Show on the map", to_map, "See where the selected objects lie.")
        self.classes = SheetView("Each class", most_rows=None)
        self.classes.setFixedWidth(_CLASS_DIGITS * self.fontMetrics().horizontalAdvance("0"))
        above = row(heading("Confusion"), self._hint, self.to_map, STRETCH, spacing=10)
        above.setStretch(1, 1000)
        answer = column(
            self.verdict, self.scores, self.note, above, row(self.confusion, self.classes)
        )
        answer.setStretch(4, 1)
        self.lay_out((self.baselines,), answer)
        workspace.selection_changed.connect(
            lambda: self.to_map.setEnabled(bool(workspace.selection.objects))
        )

    def work_on(self, state: State) -> Work:
        return partial(self._design.evaluator(state).accuracy, None, self.baselines.isChecked())

    def kept_in(self, state: State) -> Evidence[CrossValidation] | None:
        return state.latest(CrossValidation)

    def show_evidence(self, evidence: Evidence[CrossValidation]) -> None:
        sheet, self._result = accuracy_sheet(evidence), evidence.result
        self.scores.show_sheet(sheet)
        self.note.setText(sheet.note)
        self._hint.setText(f"Click a cell to select its objects. {confusion_note(evidence.result)}")
        self.scores.choose_row(0)
        self._show_outcome(0)

    def outcome_in(self, state: State) -> int:
        """Return the chosen model's place in the state's cross-validation."""
        return self.scores.chosen_row() or 0 if self.evidence is self.kept_in(state) else 0

    def _show_outcome(self, place: int) -> None:
        result = self._result
        assert result
        outcome = result.outcomes[place]
        self.verdict.setText("So far:" if self.is_partial else accuracy_verdict(result, outcome))
        self.confusion.show_outcome(result, outcome)
        self.classes.show_sheet(class_sheet(result, outcome, brief=True))


class CurvePage(EvidencePage):
    """The "Accuracy against K" page: how accuracy depends on the objects per prototype."""

    def __init__(self, workspace: Workspace, design: DesignBar) -> None:
        super().__init__(
            workspace,
            "Draw the curve",
            "How few real cases are enough? This makes each prototype of the current model of "
            "only K objects, either its nearest or the ones that classify best, and tests both on "
            "held-out objects. To keep a K, set “Made of” beside Train, and train.",
        )
        self._design = design
        self.title = label(role="title", wrap=True)
        self.curve = ChartView()
        self.curve.setAccessibleName("Accuracy against K")
        self.curve.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.curve.setMinimumHeight(_CURVE_HEIGHTS[0])
        self.curve.setMaximumHeight(_CURVE_HEIGHTS[1])
        self._key = Key("Key to the curve", _KEY_DIGITS)
        self._key.setMaximumHeight(_CURVE_HEIGHTS[0])
        self.table, self.note = SheetView("Accuracy for each K"), label(role="quiet", wrap=True)
        answer = column(self.title, row(self.curve, self._key), self.table, self.note, STRETCH)
        answer.setStretch(1, 1000)
        self.lay_out((), answer)

    def work_on(self, state: State) -> Work:
        return partial(self._design.evaluator(state).against_k, None)

    def kept_in(self, state: State) -> Evidence[ExemplarCurve] | None:
        return state.latest(ExemplarCurve)

    def show_evidence(self, evidence: Evidence[ExemplarCurve]) -> None:
        chart, sheet = exemplar_curve_chart(evidence.result), curve_sheet(evidence)
        self.title.setText(sheet.title)
        self.curve.show_chart(chart)
        self._key.show_legend(chart)
        self.table.show_sheet(sheet)
        self.note.setText(sheet.note)


class PaperPage(EvidencePage):
    """The "Variants compared" page: Hammer et al.'s experiment on the user's data."""

    def __init__(self, workspace: Workspace, design: DesignBar) -> None:
        super().__init__(
            workspace,
            "Make the table",
            "Tests typical cases (neural gas) and a classifier (GLVQ) on held-out objects, with "
            "full prototypes and with each made of only 7, 5, 3 or 1 real objects. This repeats "
            "the experiment of Hammer, Mokbel, Schleif and Zhu on your data.",
        )
        self._design = design
        self.title = label(role="title", wrap=True)
        self.table, self.note = SheetView("The paper’s table"), label(role="quiet", wrap=True)
        self.lay_out((), column(self.title, self.table, self.note, STRETCH))

    def work_on(self, state: State) -> Work:
        return partial(self._design.evaluator(state).paper_table, None)

    def kept_in(self, state: State) -> Evidence[PaperTable] | None:
        return state.latest(PaperTable)

    def show_evidence(self, evidence: Evidence[PaperTable]) -> None:
        sheet = paper_sheet(evidence)
        self.title.setText(sheet.title)
        self.table.show_sheet(sheet)
        self.note.setText(sheet.note)
