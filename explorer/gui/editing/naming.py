"""The selected prototype's name and note, typed in place."""

from PySide6.QtWidgets import QLineEdit, QWidget

from explorer.gui.widgets import column, tip
from explorer.gui.workspace import Workspace
from explorer.study.study import Study


class NameAndNote(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._target: tuple[Study, int | None, int] | None = None
        self.name, self.note = QLineEdit(), QLineEdit(placeholderText="Add a note…")
        self.name.setProperty("role", "title")
        self.note.setProperty("role", "note")
        for field, what in ((self.name, "name"), (self.note, "note")):
            field.setAccessibleName(f"The prototype’s {what}")
            field.setToolTip(tip(f"Click to type its {what}. It is saved, and shown in figures."))
            # Or the next Ctrl+Z would undo letters, and not the step.
            field.returnPressed.connect(field.clearFocus)
            field.editingFinished.connect(self.commit)
        self.setLayout(column(self.name, self.note, spacing=0))
        workspace.selection_changed.connect(self._show_selection)

    def commit(self) -> None:
        """What was typed goes to the prototype that it was typed for, selected now or not."""
        workspace, target = self._workspace, self._target
        name, note = (f.text() if f.isModified() else None for f in (self.name, self.note))
        for field in (self.name, self.note):
            field.setModified(False)
        if target is None or (name, note) == (None, None):
            return
        study, slot, identity = target
        trained = study.state.trained
        index = trained.model.index_of(identity) if trained else None
        if workspace.study is study and study.state.current == slot and index is not None:
            workspace.change(lambda study: study.name_prototype(index, name, note))

    def _show_selection(self) -> None:
        self.commit()
        workspace = self._workspace
        study, readout, index = workspace.study, workspace.readout, workspace.selection.prototype
        self._target = None
        # A draft's prototypes are not the study's, and cannot be named.
        self.setEnabled(not workspace.shows_draft)
        if study and workspace.state and readout and index is not None:
            prototype = readout.model.prototypes[index]
            self._target = (study, workspace.state.current, prototype.id)
            for field, text in ((self.name, readout.names[index]), (self.note, prototype.note)):
                field.setText(text)
                field.setCursorPosition(0)
