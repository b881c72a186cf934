"""One new case: why it got its class, the known objects responsible, and its place on the map."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QSizePolicy, QWidget

from explorer.charts.map_chart import objects_chart, one_case_layers
from explorer.charts.pictures import Painter
from explorer.charts.placement import shortened
from explorer.charts.words.new_cases import explanation
from explorer.gui.inspector.case_list import CaseList
from explorer.gui.inspector.picture import Picture
from explorer.gui.plots.chart_view import ChartView
from explorer.gui.widgets import STRETCH, column, frame, heading, label, row, scrolling
from explorer.gui.workspace import Workspace


class CaseDetail(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.painter: Painter | None = None
        self.title, self.why = label(role="title", wrap=True), label(wrap=True)
        self.picture = Picture(workspace)
        self.exemplars = CaseList(workspace, "Known objects responsible")
        self.exemplars.inspected.connect(lambda index: workspace.select(objects=(index,)))
        self.map = ChartView()
        self.map.setAccessibleName("The new cases on the map")
        self.map.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        behind = heading("Objects responsible", "Each with the case’s dissimilarity to it.")
        text = column(
            self.title, self.why, self.picture, behind, self.exemplars, STRETCH, spacing=4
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
        exemplars = cases.exemplars(case)
        self.exemplars.show_cases(exemplars, exemplars.first)
        self.picture.setVisible(self.painter is not None)
        if self.painter:
            number = len(cases.readout.data) + case
            self.picture.show_picture(partial(self.painter.picture, number, exemplars.first))
