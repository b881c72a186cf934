"""One new case: why it got its class, its nearest known objects, and its place on the map."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QSizePolicy, QWidget

from explorer.charts.map_chart import objects_chart, one_case_layers
from explorer.charts.words.new_cases import explanation, hits_caveat, tie_sentence
from explorer.core.wording import shortened
from explorer.data.kinds.kind import Painter
from explorer.gui.inspector.case_list import CaseList
from explorer.gui.inspector.picture import Picture
from explorer.gui.plots.chart_view import ChartView
from explorer.gui.widgets import STRETCH, column, frame, heading, label, row, scrolling
from explorer.gui.workspace import Workspace
from explorer.study.readout import Cases

_NEAREST = "The known objects most like this case, each with its dissimilarity to the case."
_BEHIND = (
    "The objects that stand for the prototype which decided, each with its dissimilarity to the "
    "case. They need not be the case’s nearest."
)


class CaseDetail(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.painter: Painter | None = None
        self.title, self.why = label(role="title", wrap=True), label(wrap=True)
        self.picture = Picture(workspace)
        self.nearest = CaseList(workspace, "Nearest known objects")
        self.exemplars = CaseList(workspace, "Objects that stand for its prototype")
        for cases in (self.nearest, self.exemplars):
            cases.inspected.connect(lambda index: workspace.select(objects=(index,)))
        self.caveat, self.ties = label(role="quiet", wrap=True), label(role="quiet", wrap=True)
        self._behind = frame(column(heading("Behind its prototype", _BEHIND), self.exemplars))
        self.map = ChartView()
        self.map.setAccessibleName("The new cases on the map")
        self.map.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        text = column(
            *(self.title, self.why, self.picture, heading("Nearest known objects", _NEAREST)),
            *(self.caveat, self.nearest, self.ties, self._behind, STRETCH),
            spacing=4,
        )
        text.setContentsMargins(0, 6, 6, 0)
        layout = row(scrolling(frame(text, "paper")), self.map)
        for side in range(2):
            layout.setStretch(side, 1)
        self.setLayout(layout)

    def show_map(self) -> None:
        if scene := self._workspace.scene:
            self.map.show_chart(
                objects_chart(replace(scene, style=replace(scene.style, mistakes=False)))
            )
        self.show_case()

    def show_case(self) -> None:
        workspace = self._workspace
        cases, case = workspace.cases, workspace.selection.case
        if cases is None or case is None:
            return
        if workspace.scene:
            self.map.show_front(one_case_layers(workspace.scene, case))
        self.title.setText(shortened(cases.names[case], 50))
        self.why.setText(explanation(cases, case))
        hits = cases.hits(case)
        nearest = Cases(hits.objects, hits.dissimilarities)
        self.nearest.show_cases(nearest, nearest.first)
        for remark, text in (
            (self.caveat, hits_caveat(cases, [hits])),
            (self.ties, tie_sentence(hits)),
        ):
            remark.setText(text)
            remark.setVisible(bool(text))
        # A cluster's prototype decides nothing.
        self._behind.setVisible(cases.readout.prototypes_decide)
        self.exemplars.show_cases(cases.exemplars(case), nearest.first)
        self.picture.setVisible(self.painter is not None)
        if self.painter:
            number = len(cases.readout.data) + case
            self.picture.show_picture(partial(self.painter.picture, number, nearest.first))
