"""The "Worth a look" list. It is worked out only while it is in view."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from explorer.gui.table import Column, Table
from explorer.gui.widgets import button, column, label, row
from explorer.gui.workspace import Workspace
from explorer.study.state import State
from explorer.study.suggestions import Suggestion

_LOOKING = "look"


class WorthALook(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._state: State | None = None
        self.suggestions: list[Suggestion] = []
        self.table = Table("Worth a look", headers=False)
        self.table.row_chosen.connect(self._point_at)
        self.reason = label(role="quiet", wrap=True)
        self.fix = button("", self._fix, "One step, which Undo takes back.")
        details = row(self.reason, self.fix)
        details.setStretch(0, 1)
        self.setLayout(column(self.table, details, margin=8))
        workspace.model_changed.connect(self._look)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._look()

    def _look(self) -> None:
        workspace = self._workspace
        study, state = workspace.study, workspace.state
        if study is None or state is self._state:
            return
        workspace.jobs.cancel(_LOOKING)
        self._show(None, [])
        if self.isVisible() and state is study.state:
            workspace.jobs.start(
                _LOOKING, "Looking", study.worth_a_look, lambda found: self._show(state, found)
            )

    def _show(self, state: State | None, found: list[Suggestion]) -> None:
        self._state, self.suggestions = state, found
        self.table.show_rows(
            len(found), [Column("", lambda r: found[r].title, tooltip=lambda r: found[r].reason)]
        )
        self.table.choose_row(None)
        self.fix.hide()
        nothing = "Nothing stands out." if state else ""
        self.reason.setText(
            "Click one to see why. The check set is never used." if found else nothing
        )

    def _point_at(self, place: int) -> None:
        suggestion = self.suggestions[place]
        self.reason.setText(suggestion.reason)
        self.fix.setText(suggestion.remedy)
        self.fix.show()
        self._workspace.select(suggestion.prototype, suggestion.objects)

    def _fix(self) -> None:
        if (place := self.table.chosen_row()) is not None:
            self._workspace.change(self.suggestions[place].fix)
