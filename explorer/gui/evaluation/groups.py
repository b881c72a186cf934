"""The Evaluation tab's page "Do the groups differ?"."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QCheckBox, QMenu, QWidget

from explorer.charts.words.groups import group_sheets, group_verdict
from explorer.core.wording import counted, quoted
from explorer.data.labels import class_column_of
from explorer.data.metadata import candidates
from explorer.gui.evaluation.page import EvidencePage, Work
from explorer.gui.table import SheetView
from explorer.gui.widgets import (
    STRETCH,
    Choice,
    column,
    heading,
    label,
    menu_action,
    menu_button,
    row,
    tick,
    titled,
)
from explorer.gui.workspace import Workspace
from explorer.learning.evaluation.defaults import DEFAULT_PERMUTATIONS
from explorer.learning.evaluation.group_results import GroupTest
from explorer.study.evaluation import Evaluator
from explorer.study.group_testing import holds_numbers
from explorer.study.state import Evidence, State

_ADJUSTING = (
    "Other columns that may explain a difference, such as age, site or batch. Only what they "
    "leave unexplained is tested."
)
_CODES = (
    "Numbers are taken as amounts, with a straight-line effect. Tick this if they only name "
    "groups, such as site 1, 2 and 3."
)
_COPIES = (
    "Say yes if different people or specimens happen to have the same values. A record that was "
    "entered twice is not independent, and counting it twice makes p too small."
)
_LONGEST_TITLE = 20


class GroupsPage(EvidencePage):
    """The page that tests whether groups differ, with its choice of what to test."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(
            workspace,
            "Test",
            "Are objects of one group more alike than chance would have it? PERMANOVA shuffles "
            "the labels many times to find out, and PERMDISP checks whether the groups differ in "
            "spread. A column of numbers is tested for a trend. Clusters that were found in these "
            "dissimilarities cannot be tested on them.",
        )
        self._adjusted: list[str] = []
        self._categories: set[str] = set()
        self._stale = True
        self.column = Choice(
            {}, "The groups to compare, or numbers to test for a trend.", self._pick, letters=16
        )
        self.adjust = menu_button("Nothing", QMenu(self), _ADJUSTING)
        self.permutations = Choice(
            {count: f"{count:,}" for count in (DEFAULT_PERMUTATIONS, 9_999, 99_999)},
            "How often the labels are shuffled. More give a finer p, and take longer.",
            letters=6,
        )
        self.codes: dict[str, QCheckBox] = {}
        self._codes_list, self._codes_rows = column(), QWidget()
        self._codes_rows.setLayout(self._codes_list)
        self.copies_question = label(tooltip=_COPIES, wrap=True)
        self.independent = Choice(
            {False: "No, or not sure: count once", True: "Yes: count them all"}, _COPIES, letters=22
        )
        self.independent.setAccessibleName("Are copies independent observations?")
        self._copies_row = QWidget()
        self._copies_row.setLayout(column(self.copies_question, row(self.independent, STRETCH)))
        self.verdict, self.note = label(wrap=True), label(role="quiet", wrap=True)
        self.tables = [SheetView(name) for name in ("Tests", "Each group", "Pairs of groups")]
        self._titles = [heading("") for _ in self.tables]
        self.lay_out(
            (
                *titled("Column", self.column),
                *titled("Adjust for", self.adjust),
                *titled("Permutations", self.permutations),
            ),
            column(
                *(self.verdict, self.tables[0], self.note),
                *(self._titles[1], self.tables[1], self._titles[2], self.tables[2]),
                STRETCH,
                spacing=8,
            ),
            *(self._codes_rows, self._copies_row),
        )
        workspace.data_changed.connect(self._offer_columns)
        workspace.study_opened.connect(self._forget_answers)

    def work_on(self, state: State) -> Work:
        return partial(
            Evaluator(state).group_test,
            *(self.column.value or "", self.permutations.value),
            adjust_for=tuple(self._adjusted),
            categories=tuple(title for title, box in self.codes.items() if box.isChecked()),
            independent_copies=self.independent.value,
        )

    def kept_in(self, state: State) -> Evidence[GroupTest] | None:
        return state.latest(GroupTest, self.column.value or "")

    def refresh(self) -> None:
        super().refresh()
        if self._stale and self.isVisible() and self.workspace.data:
            self._show_questions()

    def show_evidence(self, evidence: Evidence[GroupTest]) -> None:
        sheets = group_sheets(evidence)
        self.verdict.setText(group_verdict(evidence))
        self.note.setText(sheets[0].note)
        for place, (title, table) in enumerate(zip(self._titles, self.tables, strict=True)):
            table.setVisible(place < len(sheets))
            title.setText(sheets[place].title.upper() if place < len(sheets) else "")
            if place < len(sheets):
                table.show_sheet(sheets[place])
        self._take_answers(evidence)

    def _take_answers(self, evidence: Evidence[GroupTest]) -> None:
        """Set the controls to how the result on show was asked for."""
        test = evidence.result
        self._adjusted = [each.title for each in test.adjusted_for]
        if test.n_units:
            numeric = {each.title: each.numeric for each in test.adjusted_for}
            for title, as_number in (numeric | {self.column.value: test.numeric}).items():
                self._declare(title, not as_number)
        self.independent.show_value(test.independent_copies)
        self._stale = True

    def _forget_answers(self) -> None:
        self._adjusted, self._categories = [], set()
        self.independent.show_value(False)
        self._pick()

    def _pick(self, _column: object = None) -> None:
        self._stale = True
        self.refresh()

    def _declare(self, title: str, categorical: bool) -> None:
        (self._categories.add if categorical else self._categories.discard)(title)

    def _toggle_adjusting(self, title: str) -> None:
        (self._adjusted.remove if title in self._adjusted else self._adjusted.append)(title)
        self._pick()

    def _offer_columns(self) -> None:
        data, chosen = self.workspace.data, self.column.value
        assert data
        titles = {"": "The classes"} if data.classes.names else {}
        # A constant or a second name can hardly be meant, and so is never the first choice.
        usable = candidates(data.metadata)
        ordered = sorted(data.metadata, key=lambda title: title not in usable)
        self.column.offer(titles | {title: title for title in ordered})
        self.column.show_value(chosen)
        self._pick()

    def _show_questions(self) -> None:
        """Ask what to adjust for, which numbers are codes, and whether copies are independent."""
        data, state, chosen = self.workspace.data, self.workspace.state, self.column.value or ""
        assert data and state
        self._stale = False
        tested = chosen or state.edits.class_column or class_column_of(state.base)
        self._offer_adjusting([t for t in data.metadata if t not in (tested, *data.found_columns)])
        self._offer_codes([t for t in (chosen, *self._adjusted) if holds_numbers(data, t)])
        codes = np.empty(0) if data.copy_codes is None else data.copy_codes[data.active]
        count = len(codes) - len(np.unique(codes))
        self._copies_row.setVisible(count > 0)
        self.copies_question.setText(
            f"There {'is an exact copy' if count == 1 else f'are {count:,} exact copies'} among "
            "the objects. Are copies independent observations?"
        )

    def _offer_adjusting(self, titles: list[str]) -> None:
        self._adjusted = chosen = [title for title in self._adjusted if title in titles]
        menu = self.adjust.menu()
        for action in menu.actions():
            # One of them may be the action that is being triggered.
            menu.removeAction(action)
            action.deleteLater()
        for title in titles:
            toggle = partial(self._toggle_adjusting, title)
            action = menu_action(menu, title.replace("&", "&&"), toggle)
            action.setCheckable(True)
            action.setChecked(title in chosen)
        text = ", ".join(chosen) or "Nothing"
        text = text if len(text) <= _LONGEST_TITLE else counted(len(chosen), "column")
        self.adjust.setText(text.replace("&", "&&"))
        self.adjust.setEnabled(bool(titles))

    def _offer_codes(self, titles: list[str]) -> None:
        for box in self.codes.values():
            box.hide()
            box.deleteLater()
        self.codes = {}
        for title in titles:
            where = quoted(title).replace("&", "&&")
            self.codes[title] = box = tick(f"Treat the numbers in {where} as categories", _CODES)
            box.setChecked(title in self._categories)
            box.toggled.connect(partial(self._declare, title))
            self._codes_list.addWidget(box)
        self._codes_rows.setVisible(bool(titles))
