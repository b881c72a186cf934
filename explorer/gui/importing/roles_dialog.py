"""Changing the roles of columns in an open study."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.data.changed_roles import further_roles, summary_of, titles_of, unmeasured, with_roles
from explorer.data.choices import ChoiceNeeded
from explorer.data.corrections import grid_of, role_entries, roles_in
from explorer.data.dataset import Dataset
from explorer.data.found import ROLES, Role
from explorer.gui.dialogs import answer_buttons, fill_most_of
from explorer.gui.importing.reading import ask_reader
from explorer.gui.importing.role_table import RoleTable
from explorer.gui.widgets import column, label
from explorer.gui.workspace import CHANGING, Workspace

_TRYING = "roles"
_MEASURED_AGAIN = (
    "The objects will be compared again, so models need training again. Undo brings back the "
    "present ones."
)


class RolesDialog(QDialog):
    """Changes are tried without measuring, and then applied as one undo step."""

    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        assert workspace.study
        self._workspace, self._start = workspace, workspace.study.data_for_roles()
        self._grid = grid_of(self._start)
        self._columns: Mapping[str, Role] = {}
        self._ranges: str | None = None
        self._waiting: deque[tuple[Sequence[str], Role, str | None]] = deque()
        self._roles = roles_in(self._start)
        self._possible = [role for role in ROLES if role != "compare" or role in self._grid.roles]
        self.setWindowTitle("Roles of columns")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.summary = label(role="title", wrap=True)
        self.table = RoleTable()
        self.table.assigned.connect(self._give_role)
        self.note = label(role="quiet", wrap=True)
        self.problem = label(role="problem", wrap=True)
        self.problem.hide()
        self.buttons, self.confirm = answer_buttons(self, "Apply")
        page = column(
            self.summary, self.table, self.note, self.problem, self.buttons, margin=14, spacing=10
        )
        page.setStretchFactor(self.table, 1)
        self.setLayout(page)
        fill_most_of(self, parent)
        self.finished.connect(lambda: workspace.jobs.cancel(_TRYING))
        self._show({}, None, self._start)
        self.table.view.setFocus()

    def accept(self) -> None:
        workspace, start, columns, ranges = (
            self._workspace,
            self._start,
            self._columns,
            self._ranges,
        )
        began = workspace.moment
        super().accept()

        def work(progress: Progress) -> Dataset:
            return with_roles(start, columns, progress, ranges)

        def use(data: Dataset) -> None:
            workspace.finish(began, lambda study: study.use_roles(data))

        workspace.jobs.start(CHANGING, "Changing the roles", work, use)

    def _give_role(self, titles: Sequence[str], role: Role, ranges: str | None = None) -> None:
        self._waiting.append((titles, role, ranges))
        self.problem.hide()
        self._try_next()

    def _try_next(self) -> None:
        jobs, start = self._workspace.jobs, self._start
        if self._waiting and not jobs.is_running(_TRYING):
            titles, role, ranges = self._waiting.popleft()
            entries = role_entries(titles_of(start), self._roles, titles, role)
            columns = further_roles(self._columns, entries)
            if role != "class" and "class" in columns.values():
                ranges = self._ranges
            jobs.start(
                _TRYING,
                "Trying the roles",
                partial(unmeasured, start, columns, ranges),
                partial(self._show, columns, ranges),
                on_error=partial(self._refused, titles, role),
            )
        is_changed = list(self._grid.roles) != list(self.table.grid.roles) or bool(self._ranges)
        self.confirm.setEnabled(is_changed and not jobs.is_running(_TRYING))

    def _refused(self, titles: Sequence[str], role: Role, error: Exception) -> None:
        if isinstance(error, ChoiceNeeded) and error.option == "ranges":
            ask_reader(self, error, partial(self._give_role, titles, role))
        elif isinstance(error, InputError):
            self.problem.setText(f"Nothing was changed. {error}")
            self.problem.show()
        else:
            self._workspace.jobs.failed.emit(error)
        self._try_next()

    def _show(self, columns: Mapping[str, Role], ranges: str | None, data: Dataset) -> None:
        self._columns, self._ranges, self._roles = columns, ranges, roles_in(data)
        for cut in data.ranges:
            if cut.title not in self._start.metadata:
                # The new ranges are no column yet, so the one that they are cut from stands in.
                self._roles[cut.column] = self._roles.pop(cut.title)
        roles = [self._roles[title] for title in self._grid.titles]
        self.table.show_grids({data.title: replace(self._grid, roles=roles)}, self._possible)
        self.summary.setText(summary_of(data))
        self.note.setText(_MEASURED_AGAIN * (data.objects is not self._start.objects))
        self._try_next()
