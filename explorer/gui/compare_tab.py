"""The Compare tab: two prototypes, or an object with its winner and its rival, side by side."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QWidget

from explorer.charts.words.descriptions import comparison_summary
from explorer.core.wording import shortened
from explorer.data.kinds import kind_of
from explorer.data.objects import Objects
from explorer.gui.inspector.case_list import CaseList, PictureLegend
from explorer.gui.table import Column, Table
from explorer.gui.widgets import STRETCH, Choice, column, frame, heading, label, row, scrolling
from explorer.gui.workspace import Workspace
from explorer.study.comparison import Side, compared_table, differences, prototype_side, sides_for

_PREPARING = "compare"
_MOST_SIDES, _MOST_DIFFERENCES = 3, 12


class _SideCard(QWidget):
    def __init__(self, workspace: Workspace, choice: Choice) -> None:
        super().__init__()
        self.choice = choice
        choice.setAccessibleName("Prototype to compare")
        self._role, self.title = heading(""), label(role="title", wrap=True)
        self.cases = CaseList(workspace, "Compared objects", picture_height=72)
        self.cases.inspected.connect(lambda index: workspace.select(objects=(index,)))
        self.setLayout(column(self._role, self.choice, self.title, self.cases, STRETCH, spacing=4))

    def show_side(self, side: Side, reference: int | None, choosable: bool) -> None:
        self._role.setText(side.role.upper())
        self.title.setText(shortened(side.name, 24))
        self.title.setVisible(not choosable)
        self.choice.setVisible(choosable)
        self.choice.show_value(side.prototype)
        self.cases.show_cases(side.cases, reference, ranked=side.prototype is not None)


class CompareTab(QFrame):
    """The Compare tab, with one column for each of the two things compared."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._table: Objects | None = None
        self._prepared = False
        self.sides: list[Side] = []
        self.summary = label(wrap=True)
        self.cards = [
            _SideCard(workspace, Choice({}, "Any prototype.", partial(self._choose, place)))
            for place in range(_MOST_SIDES)
        ]
        self.features = Table("Features that differ most")
        self.features.setSelectionMode(Table.SelectionMode.NoSelection)
        self._caution = label(role="quiet", wrap=True)
        self._features = frame(
            column(heading("Features that differ most"), self._caution, self.features)
        )
        cards = row(*self.cards, spacing=10)
        for place in range(_MOST_SIDES):
            cards.setStretch(place, 1)
        legend = PictureLegend(workspace)
        page = column(self.summary, legend, cards, self._features, STRETCH, margin=12, spacing=10)
        self.setLayout(column(scrolling(frame(page, "paper"))))
        workspace.data_changed.connect(self._forget_table)
        workspace.model_changed.connect(self._offer_prototypes)
        workspace.selection_changed.connect(self._follow_selection)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow_selection()

    def _forget_table(self) -> None:
        self._workspace.jobs.cancel(_PREPARING)
        self._table, self._prepared = None, False

    def _offer_prototypes(self) -> None:
        readout = self._workspace.readout
        order = readout.by_class if readout else []
        for card in self.cards:
            card.choice.offer({index: readout.names[index] for index in order if readout})

    def _follow_selection(self) -> None:
        workspace, data = self._workspace, self._workspace.data
        if data is None or not self.isVisible():
            return
        self._show(sides_for(data, workspace.readout, workspace.selection))
        if data.objects and not self._prepared and not workspace.jobs.is_running(_PREPARING):
            workspace.jobs.start(
                _PREPARING, "Preparing", lambda _: compared_table(data), self._use_table
            )

    def _use_table(self, table: Objects | None) -> None:
        self._table, self._prepared = table, True
        self._show(self.sides)

    def _choose(self, place: int, prototype: int) -> None:
        readout = self._workspace.readout
        assert readout
        sides = list(self.sides)
        sides[place] = prototype_side(readout, prototype, self._workspace.selection)
        self._show(sides)

    def _show(self, sides: list[Side]) -> None:
        data = self._workspace.data
        assert data
        self.sides = sides = sides if len(sides) > 1 else []
        self.summary.setText(comparison_summary(data, self._workspace.readout, sides))
        for place, card in enumerate(self.cards):
            card.setVisible(place < len(sides))
            if place < len(sides):
                reference = sides[0].cases.first
                card.show_side(sides[place], reference, choosable=sides[0].prototype is not None)
        found = differences(self._table, sides, _MOST_DIFFERENCES) if self._table and sides else []
        self._features.setVisible(bool(found))
        if not found:
            return
        prepared = (
            self._table
            and not kind_of(self._table).has_own_units
            and data.recipe
            and data.recipe.steps
        )
        readout = self._workspace.readout
        of_members = readout and not readout.prototypes_decide and sides[-1].prototype is not None
        means = " A cluster’s values are the means of all its members." if of_members else ""
        self._caution.setText(
            f"Between {shortened(sides[-2].name)} and {shortened(sides[-1].name)}"
            f"{', after preparation' if prepared else ''}.{means} Descriptive only: this is no "
            "test, and the model decides by the dissimilarities, not by single features."
        )
        values = [
            Column(shortened(side.name, 16), lambda r, at=at: found[r].values[at], width=12)  # type: ignore[misc]
            for at, side in enumerate(sides)
        ]
        self.features.show_rows(
            len(found), [Column("Feature", lambda r: found[r].feature), *values]
        )
        self.features.fit_height(len(found))
