"""Do these groups differ?"""

from functools import partial

from explorer.charts.words.groups import group_sheets, group_verdict
from explorer.gui.evaluation.page import EvidencePage, Work
from explorer.gui.sheet_view import SheetView
from explorer.gui.widgets import STRETCH, Choice, column, heading, label, titled
from explorer.gui.workspace import Workspace
from explorer.learning.evaluation.defaults import DEFAULT_PERMUTATIONS
from explorer.learning.evaluation.group_test import GroupTest
from explorer.study.evaluation import Evaluator
from explorer.study.evidence import Evidence
from explorer.study.state import State


class GroupsPage(EvidencePage):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(
            workspace,
            "Test",
            "Are objects of one group more alike than chance would have it? PERMANOVA shuffles "
            "the labels many times to find out, and PERMDISP checks whether the groups differ in "
            "spread. Clusters that were found in these dissimilarities cannot be tested on them.",
        )
        self.column = Choice({}, "The groups to compare.", lambda _: self.refresh(), letters=22)
        self.permutations = Choice(
            {count: f"{count:,}" for count in (DEFAULT_PERMUTATIONS, 9_999, 99_999)},
            "How often the labels are shuffled. More give a finer p, and take longer.",
            letters=6,
        )
        self.verdict, self.note = label(wrap=True), label(role="quiet", wrap=True)
        self.tables = [SheetView(name) for name in ("Tests", "Each group", "Pairs of groups")]
        self._titles = [heading("") for _ in self.tables]
        self.lay_out(
            (*titled("Groups", self.column), *titled("Permutations", self.permutations)),
            column(
                *(self.verdict, self.tables[0], self.note),
                *(self._titles[1], self.tables[1], self._titles[2], self.tables[2]),
                STRETCH,
                spacing=8,
            ),
        )
        workspace.data_changed.connect(self._offer_columns)

    def work_on(self, state: State) -> Work:
        return partial(
            Evaluator(state).group_test, self.column.value or "", self.permutations.value
        )

    def kept_in(self, state: State) -> Evidence[GroupTest] | None:
        return state.latest(GroupTest, self.column.value or "")

    def show_evidence(self, evidence: Evidence[GroupTest]) -> None:
        sheets = group_sheets(evidence)
        self.verdict.setText(group_verdict(evidence))
        self.note.setText(sheets[0].note)
        for place, (title, table) in enumerate(zip(self._titles, self.tables, strict=True)):
            table.setVisible(place < len(sheets))
            title.setText(sheets[place].title.upper() if place < len(sheets) else "")
            if place < len(sheets):
                table.show_sheet(sheets[place])

    def _offer_columns(self) -> None:
        data, chosen = self.workspace.data, self.column.value
        assert data
        titles = {"": "The classes"} if data.classes.names else {}
        self.column.offer(titles | {title: title for title in data.metadata})
        self.column.show_value(chosen)
