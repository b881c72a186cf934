"""The "Worth a look" list. It is worked out only while it is in view."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from explorer.gui.table import Column, Table
from explorer.gui.widgets import STRETCH, button, column, frame, label, row
from explorer.gui.workspace import Workspace
from explorer.study.state import State
from explorer.study.suggestions import Suggestion, not_kept

_LOOKING = "look"


class WorthALook(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._state: State | None = None
        self._found: list[Suggestion] = []
        self.suggestions: list[Suggestion] = []
        self.table = Table("Worth a look", headers=False)
        self.table.row_chosen.connect(self._point_at)
        self.reason = label(role="quiet", wrap=True)
        self.fix = button("", self._fix, "One step, which Undo takes back.")
        self.exclude = button("Exclude", self._exclude, "Leave out what cannot be settled.")
        self.keep = button("Keep", self._keep, "It is right as it is: note it as checked.")
        self._actions = frame(row(self.fix, self.exclude, self.keep, STRETCH, spacing=4))
        self.setLayout(column(self.table, self.reason, self._actions, margin=8, spacing=4))
        workspace.model_changed.connect(self._look)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._look()

    def _look(self) -> None:
        workspace = self._workspace
        study, state, seen = workspace.study, workspace.state, self._state
        if study is None or state is None:
            return
        if seen and (seen.base, seen.edits, seen.trained) == (
            state.base,
            state.edits,
            state.trained,
        ):
            self._state = state
            if seen.kept != state.kept:
                self._show(state, self._found)
            return
        workspace.jobs.cancel(_LOOKING)
        self._show(None, [])
        if self.isVisible() and state is study.state:
            # With those that were kept, so that Keep and its undo need no new search.
            work = partial(study.worth_a_look, kept=True)
            workspace.jobs.start(_LOOKING, "Looking", work, partial(self._show, state))

    def _show(self, state: State | None, found: list[Suggestion]) -> None:
        self._found, found = found, not_kept(found, state.kept if state else ())
        self._state, self.suggestions = state, found
        self.table.show_rows(
            len(found), [Column("", lambda r: found[r].title, tooltip=lambda r: found[r].reason)]
        )
        self.table.choose_row(None)
        self._actions.hide()
        self.reason.setText(
            "Click one to see why." if found else "Nothing stands out." * bool(state)
        )

    def _point_at(self, place: int) -> None:
        suggestion = self.suggestions[place]
        self.reason.setText(suggestion.reason)
        self.fix.setText(suggestion.remedy)
        self.exclude.setVisible(suggestion.kind == "label")
        self._actions.show()
        self._workspace.select(suggestion.prototype, suggestion.objects)

    def _fix(self) -> None:
        if (place := self.table.chosen_row()) is not None:
            self._workspace.change_shown(self.suggestions[place].fix)

    def _exclude(self) -> None:
        if (place := self.table.chosen_row()) is not None:
            self._workspace.change_shown(
                lambda study: study.exclude(self.suggestions[place].objects)
            )

    def _keep(self) -> None:
        if (place := self.table.chosen_row()) is not None:
            chosen = self.suggestions[place]
            self._workspace.change(lambda study: study.keep_as_is(chosen), touches_model=False)
