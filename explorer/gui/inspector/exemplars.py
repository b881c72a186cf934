"""The selected prototype, read as its nearest real cases."""

from functools import partial

from PySide6.QtWidgets import QMenu, QSpinBox, QWidget

from explorer.charts.words.descriptions import NEGATIVE_DISSIMILARITY, constraints, field_summary
from explorer.core.wording import figure, percent
from explorer.data.kinds.kind import Profiler
from explorer.gui.editing.naming import NameAndNote
from explorer.gui.inspector.case_list import CaseList
from explorer.gui.inspector.picture import Picture
from explorer.gui.widgets import STRETCH, column, frame, heading, label, menu_button, row, tip
from explorer.gui.workspace import Workspace

_MOST_EXEMPLARS = 50
_BORDERLINE = 5
MARGIN_EXPLANATION = (
    "The margin is the lead of the nearest prototype over its best rival, as a share of both "
    "dissimilarities: 0% is a tie, and 100% is an object that sits on its prototype."
)
_BORDERLINE_EXPLANATION = f"The objects that this prototype only just wins. {MARGIN_EXPLANATION}"
_DECIDING_EXPLANATION = (
    "The real objects that this prototype is made of, and so the only ones that its decisions "
    "rest on. They were chosen to classify well, and need not be its nearest."
)
_PROFILE_EXPLANATION = "The prototype itself: the weighted mean of its objects’ features."
_CLUSTER_PROFILE_EXPLANATION = "The mean of the features of all the cluster’s members."


class ExemplarCard(QWidget):
    def __init__(self, workspace: Workspace, menu: QMenu) -> None:
        super().__init__()
        self._workspace = workspace
        self.naming = NameAndNote(workspace)
        self.edit = menu_button("Edit", menu, "Pin, split, merge or delete it; ban an exemplar.")
        self._top = frame(row(self.naming, column(self.edit, STRETCH)))
        self.summary = label(
            role="quiet",
            tooltip="Its receptive field: the training objects whose nearest prototype it is.",
            wrap=True,
        )
        self.count = QSpinBox(minimum=1, maximum=_MOST_EXEMPLARS, prefix="K = ")
        self.count.setAccessibleName("Number of exemplars")
        self.count.setValue(workspace.selection.exemplar_count)
        self.count.setToolTip(tip("How many exemplars to show. This never changes the classifier."))
        self.count.valueChanged.connect(workspace.set_exemplar_count)
        self.exemplars = CaseList(workspace, "Exemplars")
        self.negative = label(NEGATIVE_DISSIMILARITY, "quiet", wrap=True)
        self.borderline = CaseList(workspace, "Borderline members", self._borderline_text)
        self.deciding = CaseList(workspace, "Deciding cases", percent)
        self._deciding = frame(
            column(heading("Deciding cases, by weight", _DECIDING_EXPLANATION), self.deciding)
        )
        self.profile = Picture(workspace)
        self._profile_heading = heading("Profile")
        self._profile = frame(column(self._profile_heading, self.profile))
        for cases in (self.deciding, self.exemplars, self.borderline):
            cases.picked.connect(self._point_at)
            cases.use_menu(menu)
        explanation = "The real objects nearest to the prototype, with their dissimilarity to it."
        self._borderline_heading = heading("")
        self._body = frame(
            column(
                self._profile,
                self._deciding,
                row(heading("Exemplars", explanation), STRETCH, self.count),
                *(self.exemplars, self.negative, self._borderline_heading, self.borderline),
            )
        )
        self.setLayout(column(self._top, self.summary, self._body, STRETCH, margin=10, spacing=3))
        workspace.selection_changed.connect(self._show_selection)
        workspace.model_dragged.connect(self._show_selection)
        self._show_selection()

    def _borderline_text(self, value: float) -> str:
        readout = self._workspace.readout
        return figure(value) if readout and not readout.prototypes_decide else percent(value, 1)

    def _point_at(self, index: int) -> None:
        self._workspace.select(self._workspace.selection.prototype, (index,))

    def _show_selection(self) -> None:
        readout, selection = self._workspace.readout, self._workspace.selection
        prototype = selection.prototype
        for part in (self._top, self._body):
            part.setVisible(prototype is not None)
        if readout is None or prototype is None:
            self.summary.setText(
                "Click a prototype, on the map or in the list, to see its nearest real cases. "
                + ("Drag it to correct it." if readout.can_be_edited else "")
                if readout
                else "Press Train to learn a few prototypes that stand for your objects."
            )
            return
        self._borderline_heading.setText(
            "BORDERLINE MEMBERS, BY MARGIN" if readout.prototypes_decide else "FARTHEST MEMBERS"
        )
        self._borderline_heading.setToolTip(
            tip(_BORDERLINE_EXPLANATION if readout.prototypes_decide else "")
        )
        self.summary.setText(
            f"{field_summary(readout, prototype)} {constraints(readout, prototype)}"
        )
        exemplars = readout.exemplars(prototype, selection.exemplar_count)
        first = exemplars.first
        self.exemplars.show_cases(exemplars, first, ranked=True)
        trained = self._workspace.trained
        self._deciding.setVisible(sparse := bool(trained and trained.sparsity))
        if sparse:
            self.deciding.show_cases(readout.deciding_cases(prototype), first)
        painter, code = self._workspace.painter, int(readout.labels[prototype])
        self._profile.setVisible(isinstance(painter, Profiler))
        if isinstance(painter, Profiler):
            self._profile_heading.setToolTip(
                tip(
                    _PROFILE_EXPLANATION
                    if readout.prototypes_decide
                    else _CLUSTER_PROFILE_EXPLANATION
                )
            )
            objects, weights = readout.described_by(prototype)
            self.profile.show_picture(partial(painter.profile, objects, weights, code))
        self.negative.setVisible(bool((exemplars.values < 0).any()))
        self.borderline.show_cases(readout.borderline(prototype, _BORDERLINE), first)
        self._borderline_heading.setVisible(self.borderline.row_count() > 0)
