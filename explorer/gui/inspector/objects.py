"""The selected object and why it got its class, or a list of several selected objects."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QMenu, QWidget

from explorer.charts.words.descriptions import (
    NEGATIVE_DISSIMILARITY,
    class_mix,
    object_status,
    verdict,
)
from explorer.core.wording import counted, shortened
from explorer.data.dataset import Dataset
from explorer.gui.inspector.case_list import CaseList
from explorer.gui.inspector.exemplars import MARGIN_EXPLANATION
from explorer.gui.inspector.picture import Picture
from explorer.gui.widgets import (
    STRETCH,
    button,
    column,
    frame,
    heading,
    label,
    menu_button,
    row,
    tip,
)
from explorer.gui.workspace import Workspace
from explorer.study.readout import Cases, nearest_objects

_NEIGHBOURS = 5


class ObjectCard(QWidget):
    def __init__(self, workspace: Workspace, menu: QMenu) -> None:
        super().__init__()
        self._workspace = workspace
        self.picture = Picture(workspace)
        self.title = label(role="title", wrap=True)
        self.summary = label(role="quiet", wrap=True)
        self.verdict = label(tooltip=MARGIN_EXPLANATION, wrap=True)
        self.to_winner = button(
            "Show its prototype", lambda: self._go_to(rival=False), "Read the nearest prototype."
        )
        self.to_rival = button(
            "Show the rival", lambda: self._go_to(rival=True), "Read the best rival."
        )
        self._why = frame(column(self.verdict, row(self.to_winner, self.to_rival, STRETCH)))
        self.neighbours = CaseList(workspace, "Nearest neighbours")
        self.members = CaseList(workspace, "Selected objects", scrolls=True)
        explanation = "By the true dissimilarities, which the map can only approximate."
        self._single = frame(
            column(self._why, heading("Nearest neighbours", explanation), self.neighbours, STRETCH)
        )
        self.edit = menu_button("Edit", menu, "Relabel or exclude the selected objects, and more.")
        title = row(self.title, self.edit)
        title.setStretch(0, 1)
        top = column(title, self.summary, self.picture, spacing=2)
        layout = column(top, self._single, self.members, STRETCH, margin=10)
        layout.setStretch(2, 1000)
        self.setLayout(layout)
        workspace.selection_changed.connect(self._show_selection)
        self._show_selection()

    def _show_selection(self) -> None:
        data, objects = self._workspace.data, self._workspace.selection.objects
        for part in (self.title, self.edit):
            part.setVisible(bool(objects))
        self._single.setVisible(len(objects) == 1)
        self.members.setVisible(len(objects) > 1)
        self.picture.hide()
        if data is None or not objects:
            self.summary.setText("Click an object on the map, or draw a lasso around several.")
        elif len(objects) == 1:
            self._show_one(data, objects[0])
        else:
            chosen = np.array(objects)
            self.title.setText(counted(len(objects), "object"))
            self.summary.setText(class_mix(data, chosen))
            self.members.show_cases(Cases(chosen, np.full(len(chosen), np.nan)))

    def _show_one(self, data: Dataset, index: int) -> None:
        readout = self._workspace.readout
        self.title.setText(shortened(data.names[index], 60))
        self.title.setToolTip(tip(data.names[index]))
        self.summary.setText(object_status(data, index))
        self._show_picture(index)
        self.neighbours.show_cases(nearest_objects(data, index, _NEIGHBOURS), index)
        self._why.setVisible(readout is not None)
        if readout:
            negative = (
                readout.prototypes_decide
                and readout.dissimilarity(readout.winners[index], index) < 0
            )
            note = f"\n{NEGATIVE_DISSIMILARITY}" if negative else ""
            self.verdict.setText(verdict(readout, index) + note)
            self.to_rival.setVisible(bool(readout.rivals[index] >= 0))

    def _show_picture(self, index: int) -> None:
        if painter := self._workspace.painter:
            self.picture.show_picture(partial(painter.picture, index, None))
            self.picture.show()

    def _go_to(self, rival: bool) -> None:
        readout, objects = self._workspace.readout, self._workspace.selection.objects
        assert readout
        prototypes = readout.rivals if rival else readout.winners
        self._workspace.select(int(prototypes[objects[0]]), objects)
