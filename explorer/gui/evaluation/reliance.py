"""The page "What it relies on"."""

from functools import partial

from PySide6.QtWidgets import QSizePolicy

from explorer.charts.plots.reliance import MOST_BARS, reliance_chart
from explorer.charts.sheets.reliance import how_it_was_found, ranking_sheet, reliance_verdict
from explorer.core.chart import TEXT_PIXELS
from explorer.gui.evaluation.page import DesignBar, EvidencePage, Work
from explorer.gui.plots.chart_view import ChartView
from explorer.gui.table import SheetView
from explorer.gui.widgets import STRETCH, Choice, column, frame, label, row, titled
from explorer.gui.workspace import Workspace
from explorer.learning.evaluation.reliance_results import Reliance
from explorer.study.state import Evidence, State

_AXIS_PIXELS, _LINES_A_BAR = 56, 1.1


class ReliancePage(EvidencePage):
    """The page that ranks the columns, taxa or peaks, for the model and for each class."""

    def __init__(self, workspace: Workspace, design: DesignBar) -> None:
        super().__init__(
            workspace,
            "Rank them",
            "Which columns, taxa or peaks does the model go by? Each is swapped in turn for that "
            "of other objects, in objects that the model has not seen. The more its decisions "
            "suffer, the more it relies on that one. Without a model, the default classifier is "
            "tested.",
        )
        self._design = design
        self.whose = Choice(
            {None: "All classes"},
            "Rank by the decisions on all objects, or on those of one class.",
            lambda _: self._show_ranking(),
            letters=16,
        )
        self._tested = label(role="quiet")
        self._choosing = frame(row(*titled("For", self.whose), self._tested, spacing=8))
        self._choosing.hide()
        self.verdict = label(wrap=True)
        self.chart = ChartView()
        self.chart.setAccessibleName("What the model relies on")
        self.chart.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.note, self.table = label(role="quiet", wrap=True), SheetView("The whole ranking")
        self.protocol = label(role="quiet", wrap=True)
        answer = column(self.verdict, self.chart, self.note, self.table, self.protocol, STRETCH)
        self.lay_out((self._choosing,), answer)

    def work_on(self, state: State) -> Work:
        return partial(self._design.evaluator(state).reliance, None)

    def kept_in(self, state: State) -> Evidence[Reliance] | None:
        return state.latest(Reliance)

    def class_in(self, state: State) -> str | None:
        """Return the chosen class, if the state's ranking has it."""
        kept = self.kept_in(state)
        return self.whose.value if kept and self.whose.value in kept.result.classes else None

    def refresh(self) -> None:
        super().refresh()
        self._choosing.setVisible(self.evidence is not None)

    def show_evidence(self, evidence: Evidence[Reliance]) -> None:
        self._shown, chosen = evidence.result, self.whose.value
        self.whose.offer(
            {None: "All classes"} | {name: name for name in evidence.result.tested_classes}
        )
        self.whose.show_value(chosen)
        self._tested.setText(evidence.subject)
        self._show_ranking()

    def _show_ranking(self) -> None:
        result, chosen = self._shown, self.whose.value
        height = round(_LINES_A_BAR * TEXT_PIXELS[1] * min(len(result.names), MOST_BARS)) + 24
        self.verdict.setText(reliance_verdict(result, chosen))
        self.chart.setFixedHeight(height + _AXIS_PIXELS)
        self.chart.show_sized(partial(reliance_chart, result, chosen))
        caption = reliance_chart(result, chosen, self.chart.width(), height).caption
        self.note.setText(f"{caption} {how_it_was_found(result)}")
        sheet = ranking_sheet(result, chosen)
        self.table.show_sheet(sheet)
        self.protocol.setText(sheet.note)
