"""How much accuracy it costs to make each prototype of only K real objects."""

from functools import partial

from PySide6.QtWidgets import QSizePolicy

from explorer.charts.plots.exemplar_curve import exemplar_curve_chart
from explorer.charts.sheets.evaluation import curve_sheet, paper_sheet
from explorer.gui.evaluation.design import DesignBar
from explorer.gui.evaluation.page import EvidencePage, Work
from explorer.gui.plots.chart_view import ChartView
from explorer.gui.plots.key import Key
from explorer.gui.sheet_view import SheetView
from explorer.gui.widgets import STRETCH, column, label, row
from explorer.gui.workspace import Workspace
from explorer.learning.evaluation.results import ExemplarCurve, PaperTable
from explorer.study.evidence import Evidence
from explorer.study.state import State

_CURVE_HEIGHTS, _KEY_DIGITS = (220, 420), 23


class CurvePage(EvidencePage):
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
    def __init__(self, workspace: Workspace, design: DesignBar) -> None:
        super().__init__(
            workspace,
            "Make the table",
            "The experiment of Hammer, Mokbel, Schleif and Zhu, on your data: the held-out "
            "accuracy of neural gas and of GLVQ, with full prototypes and with each made of only "
            "K = 7, 5, 3 or 1 real objects.",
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
