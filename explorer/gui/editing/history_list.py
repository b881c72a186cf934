"""The steps in words with their scores. A click returns to one."""

from PySide6.QtCore import Qt

from explorer.charts.words.scores import CHECK_SCORE, TRAINING_FIT, score_text
from explorer.gui.table import Column, Table
from explorer.gui.workspace import Workspace


class HistoryList(Table):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("History")
        self._workspace = workspace
        self.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.row_chosen.connect(lambda row: workspace.change(lambda s: s.history.go_to(row)))
        workspace.model_changed.connect(self._show_history)

    def _show_history(self) -> None:
        study = self._workspace.study
        assert study
        history, count = study.history, len(study.history.entries)

        def score(kind: str, row: int) -> str:
            scores = history.entries[row].scores if row < len(history.entries) else None
            found = getattr(scores, kind, None)
            return score_text(found) + "*" * bool(found and found.original is not None)

        def explained(kind: str, meaning: str, row: int) -> str:
            scores = history.entries[row].scores
            found = getattr(scores, kind, None)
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

        texts = [entry.text for entry in history.entries]
        columns = [
            Column("Step", texts.__getitem__, faint=lambda row: row > history.place),
            scores("Training", "training", TRAINING_FIT),
        ]
        if any(len(entry.state.edits.check) for entry in history.entries):
            columns.append(scores("Check", "check", CHECK_SCORE))
        self.show_rows(count, columns)
        self.choose_row(history.place)
