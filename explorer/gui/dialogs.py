"""Questions to the user. None of them stops the window from drawing."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QListWidget,
    QPushButton,
    QWidget,
)

from explorer.data.choices import ChoiceNeeded
from explorer.gui.widgets import column, label


def _file_dialog(parent: QWidget, title: str, start: str, filters: Sequence[str]) -> QFileDialog:
    dialog = QFileDialog(parent, title, start)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setNameFilters(list(filters))
    return dialog


def ask_files(
    parent: QWidget, title: str, folder: str, on_chosen: Callable[[list[Path]], object]
) -> None:
    dialog = _file_dialog(parent, title, folder, ["All files (*)"])
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.accepted.connect(lambda: on_chosen([Path(name) for name in dialog.selectedFiles()]))
    dialog.open()


def ask_folder(
    parent: QWidget, title: str, folder: str, on_chosen: Callable[[Path], object]
) -> None:
    dialog = _file_dialog(parent, title, folder, [])
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.accepted.connect(lambda: on_chosen(Path(dialog.selectedFiles()[0])))
    dialog.open()


def ask_destination(
    parent: QWidget,
    title: str,
    suggestion: Path,
    formats: dict[str, str],
    on_chosen: Callable[[Path], object],
) -> None:
    """`formats` gives a description for each file ending."""
    endings = {f"{description} (*.{ending})": ending for ending, description in formats.items()}
    dialog = _file_dialog(parent, title, str(suggestion.parent), list(endings))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(formats)))
    dialog.selectFile(suggestion.name)
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(endings[chosen]))
    dialog.accepted.connect(lambda: on_chosen(Path(dialog.selectedFiles()[0])))
    dialog.open()


def answer_buttons(dialog: QDialog, verb: str) -> tuple[QDialogButtonBox, QPushButton]:
    """Cancel and the button that accepts, in the system's order; and the latter alone."""
    buttons = QDialogButtonBox()
    confirm = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
    confirm.setProperty("role", "primary")
    confirm.setDefault(True)
    buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons, confirm


class ChoiceDialog(QDialog):
    """The question that a file left open."""

    def __init__(
        self, parent: QWidget, needed: ChoiceNeeded, on_chosen: Callable[[str], object]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("One question")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.choices = QListWidget()
        self.choices.setSpacing(3)
        self.choices.setWordWrap(True)
        self.choices.setAccessibleName("Choices")
        self.choices.addItems(
            [f"{value}\n{text}" if value else text for value, text in needed.choices.items()]
        )
        self.choices.setCurrentRow(0)
        self.choices.itemDoubleClicked.connect(self.accept)
        self.buttons, self.confirm = answer_buttons(self, "Use this")
        self.accepted.connect(lambda: on_chosen(list(needed.choices)[self.choices.currentRow()]))
        question = label(needed.question, wrap=True)
        self.setLayout(column(question, self.choices, self.buttons, margin=14, spacing=10))
        self.resize(520, 420)
