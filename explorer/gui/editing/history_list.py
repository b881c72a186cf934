"""The steps in words with their scores. A click returns to one."""

from PySide6.QtCore import Qt

from explorer.charts.words.scores import CHECK_SCORE, TRAINING_FIT, score_text
from explorer.core.wording import counted, listed
from explorer.gui.dialogs import ChoiceDialog
from explorer.gui.table import Column, Table
from explorer.gui.widgets import button
from explorer.gui.workspace import Workspace
from explorer.study.history import Branch
from explorer.study.scorecard import Score

_MOST_NAMED = 3


class HistoryList(Table):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("History")
        self._workspace = workspace
        self.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.bring_back = button(
            "Bring back replaced steps…",
            self._ask_for_branch,
            "Steps that you undid before taking another one. The present steps are kept too.",
        )
        self.row_chosen.connect(lambda row: workspace.change(lambda s: s.history.go_to(row)))
        workspace.model_changed.connect(self._show_history)

    def _ask_for_branch(self) -> None:
        study = self._workspace.study
        assert study

        def bring_back(branch: Branch) -> None:
            self._workspace.change(lambda study: study.history.bring_back(branch))

        titles = {
            branch: f"{counted(len(branch.texts), 'step')}: {listed(branch.texts, _MOST_NAMED)}"
            for branch in study.history.branches
        }
        question = "Which steps should come back? The latest are on top."
        ChoiceDialog(self.window(), question, titles, bring_back).open()

    def _show_history(self) -> None:
        study = self._workspace.study
        assert study
        history, entries = study.history, study.history.entries

        def shown(kind: str, row: int) -> Score | None:
            hidden = kind == "check" and entries[row].state.hides_check
            return None if hidden else getattr(entries[row].scores, kind, None)

        def score(kind: str, row: int) -> str:
            found = shown(kind, row)
            return score_text(found) + "*" * bool(found and found.original is not None)

        def explained(kind: str, meaning: str, row: int) -> str:
            scores, found = entries[row].scores, shown(kind, row)
            if scores is None or found is None:
                return ""
            if found.original is not None:
                changed = scores.relabelled + scores.excluded
                meaning += f"\n\n* {changed:,} relabelled or excluded; on the originals it is "
                meaning += f"{100 * found.original:.1f}%."
            watched = kind == "check" and scores.check_watched
            return meaning + "\n\nWatched while editing, so no longer independent." * watched

        def scores(title: str, kind: str, meaning: str) -> Column:
            return Column(
                title,
                lambda row: score(kind, row),
                meaning,
                width=7,
                tooltip=lambda row: explained(kind, meaning, row),
            )

        texts = [entry.text for entry in entries]
        columns = [
            Column("Step", texts.__getitem__, faint=lambda row: row > history.place),
            scores("Training", "training", TRAINING_FIT),
        ]
        if any(len(entry.state.edits.check) for entry in entries):
            columns.append(scores("Check", "check", CHECK_SCORE))
        self.show_rows(len(entries), columns)
        self.choose_row(history.place)
        self.bring_back.setVisible(history.has_branches)
