"""The page "Cost of a miss": make a class count more, and see recall and false alarms move."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSizePolicy, QSlider

from explorer.charts.plots.roc import roc_chart
from explorer.charts.sheets.evaluation import protocol
from explorer.charts.sheets.misses import area_sentence, miss_sheet, miss_verdict, times
from explorer.gui.evaluation.page import DesignBar, EvidencePage, Work
from explorer.gui.plots.chart_view import ChartView, Key
from explorer.gui.table import SheetView
from explorer.gui.widgets import STRETCH, Choice, button, column, frame, label, row, tip, titled
from explorer.gui.workspace import Workspace
from explorer.learning.evaluation.results import CrossValidation, Outcome
from explorer.study.state import Evidence, State

_WEIGHTS = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100)
_CURVE_HEIGHTS, _CURVE_WIDTH, _KEY_DIGITS = (220, 440), 520, 23


class MissesPage(EvidencePage):
    """The "Cost of a miss" page: the current model's class weights, and their held-out effect."""

    def __init__(self, workspace: Workspace, design: DesignBar) -> None:
        super().__init__(
            workspace,
            "Evaluate",
            "Is missing one class worse than a false alarm? Train a classifier and make that class "
            "count more. After Evaluate, you see at once how much of it is found among held-out "
            "objects, and at what price. Two classes also get a ROC curve.",
        )
        self._design = design
        self._shown: tuple[CrossValidation, Outcome] | None = None
        self._picked: str | None = None
        self.chosen = Choice({}, "The class that is to be found.", self._pick, letters=12)
        self.weight = QSlider(Qt.Orientation.Horizontal)
        self.weight.setMaximum(len(_WEIGHTS) - 1)
        self.weight.setPageStep(1)
        self.weight.setToolTip(
            tip(
                "How many times worse it is to miss this class than another. The model then gives "
                "it the benefit of the doubt, also in new cases."
            )
        )
        self.weight.setMinimumWidth(160)
        self.weight.valueChanged.connect(self._on_slider)
        self.weight.sliderReleased.connect(self._on_slider)
        self.factor = label()
        self.factor.setFixedWidth(self.fontMetrics().horizontalAdvance("0.333× "))
        self.alike = button("All alike", partial(self._use, {}), "Let every class count once.")
        self.controls = frame(
            row(
                *titled("A miss of", self.chosen),
                *titled("counts", self.weight),
                *(self.factor, self.alike, STRETCH),
            )
        )
        self.verdict, self.note = label(wrap=True), label(role="quiet", wrap=True)
        self.classes = SheetView("Recall and false alarms of each class")
        self.curve = ChartView()
        self.curve.setAccessibleName("ROC curve")
        self.curve.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.curve.setMinimumHeight(_CURVE_HEIGHTS[0])
        self.curve.setMaximumSize(_CURVE_WIDTH, _CURVE_HEIGHTS[1])
        self._key = Key("Key to the ROC curve", _KEY_DIGITS)
        beside = row(self.curve, self._key, STRETCH)
        beside.setStretch(0, 1000)
        self._roc = frame(beside)
        self._roc.setMaximumHeight(_CURVE_HEIGHTS[1])
        # The sentence changes its length, so it stands where it moves nothing under the pointer.
        answer = column(self.classes, self._roc, self.verdict, self.note, STRETCH)
        answer.setStretch(1, 1000)
        self.lay_out((), answer, self.controls)

    def work_on(self, state: State) -> Work:
        # This page needs no baselines, but must not take them from the Accuracy page.
        earlier = state.latest(CrossValidation)
        baselines = earlier is not None and earlier.result.outcomes[-1].baseline
        return partial(self._design.evaluator(state).accuracy, None, baselines)

    def kept_in(self, state: State) -> Evidence[CrossValidation] | None:
        evidence = state.latest(CrossValidation)
        return evidence if evidence and _place_of_current(state, evidence) is not None else None

    def outcome_in(self, state: State) -> int:
        """Return the current model's place in the state's cross-validation."""
        evidence = state.latest(CrossValidation)
        return (evidence and _place_of_current(state, evidence)) or 0

    def refresh(self) -> None:
        state = self.workspace.state
        if state and self.isVisible():
            self._offer_classes(state)
        # Another model may have become the current one, with the same evidence.
        self.evidence = self._shown = None
        super().refresh()

    def show_evidence(self, evidence: Evidence[CrossValidation]) -> None:
        state = self.workspace.state
        assert state
        self._shown = evidence.result, evidence.result.outcomes[self.outcome_in(state)]
        self._show(*self._shown)

    def _preview(self, so_far: Evidence[CrossValidation] | None) -> None:
        """Wait for the whole result, which alone follows the class weights."""

    def _offer_classes(self, state: State) -> None:
        trained, data = state.trained, self.workspace.data
        assert data
        self.controls.setEnabled(bool(trained and trained.takes_class_weights))
        self.run.setVisible(trained is not None)
        weights, classes = self._weights, data.classes
        sizes = np.bincount(classes.codes + 1, minlength=len(classes.names) + 1)[1:]
        known = trained.model.classes.tolist() if trained else classes.names
        order = {n: (-weights.get(n, 1), s) for n, s in zip(classes.names, sizes, strict=True)}
        offered = [name for name in classes.names if name in known]
        self.chosen.offer({name: name for name in offered})
        if not offered:
            self.controls.setEnabled(False)
            return
        if self._picked not in offered:
            self._picked = None
        name = self._picked or min(reversed(offered), key=order.__getitem__)
        self.chosen.show_value(name)
        weight = weights.get(name, 1)
        with QSignalBlocker(self.weight):
            self.weight.setValue(int(np.abs(np.log(np.divide(_WEIGHTS, weight))).argmin()))
        self.factor.setText(times(weight))
        self.alike.setEnabled(bool(weights))

    @property
    def _weights(self) -> dict[str, float]:
        state = self.workspace.state
        return dict(state.trained.model.class_weights) if state and state.trained else {}

    def _pick(self, name: str) -> None:
        self._picked = name
        self.refresh()

    def _on_slider(self) -> None:
        self._picked, weight = self.chosen.value, _WEIGHTS[self.weight.value()]
        weights = {k: w for k, w in {**self._weights, self.chosen.value: weight}.items() if w != 1}
        self.factor.setText(times(weight))
        if not self.weight.isSliderDown():
            self._use(weights)
        elif self._shown:
            self._show(self._shown[0], self._shown[0].reweighted(self._shown[1], weights))

    def _use(self, weights: dict[str, float]) -> None:
        self.workspace.change_shown(lambda study: study.weigh_classes(weights))
        self.refresh()

    def _show(self, result: CrossValidation, outcome: Outcome) -> None:
        sizes = dict(zip(result.classes, result.class_sizes, strict=True))
        name = self.chosen.value if sizes.get(self.chosen.value) else result.class_to_find(outcome)
        self.classes.show_sheet(miss_sheet(result, outcome))
        self.verdict.setText(miss_verdict(result, outcome, name))
        self._roc.setVisible(result.has_roc(outcome))
        notes = [protocol(result.folds)]
        if result.has_roc(outcome):
            chart = roc_chart(result, outcome, name)
            self.curve.show_chart(chart)
            self._key.show_legend(chart)
            notes.insert(0, area_sentence(result.roc(outcome, name)))
        self.note.setText(" ".join(notes))


def _place_of_current(state: State, evidence: Evidence[CrossValidation]) -> int | None:
    """Find the outcome of the current model, if it has held-out scores."""
    title = None if state.current is None else state.title_of(state.current)
    outcomes = enumerate(evidence.result.outcomes)
    return next((at for at, o in outcomes if o.name == title and o.scores is not None), None)
