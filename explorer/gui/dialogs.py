"""Questions to the user. None of them stops the window from drawing."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QComboBox,
    QCompleter,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QLineEdit,
    QListWidget,
    QMessageBox,
    QPushButton,
    QWidget,
)

from explorer.core.errors import InputError
from explorer.core.files import refuse_input
from explorer.core.wording import quoted
from explorer.data.choices import ChoiceNeeded
from explorer.export.style import ending_of
from explorer.gui.preferences import TITLE
from explorer.gui.widgets import column, count_box, label

Role = QMessageBox.ButtonRole


def _file_dialog(parent: QWidget, title: str, start: str, filters: Sequence[str]) -> QFileDialog:
    dialog = QFileDialog(parent, title, start)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setNameFilters(list(filters))
    return dialog


def ask_files(
    parent: QWidget, title: str, folder: str, on_chosen: Callable[[list[Path]], object]
) -> None:
    """Ask for one or more existing files, and pass them to `on_chosen`."""
    dialog = _file_dialog(parent, title, folder, ["All files (*)"])
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.accepted.connect(lambda: on_chosen([Path(name) for name in dialog.selectedFiles()]))
    dialog.open()


def accept_files(event: QDragEnterEvent) -> None:
    """Let a drag in if it holds only files of this computer."""
    urls = event.mimeData().urls()
    if urls and all(url.isLocalFile() for url in urls):
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()


def dropped(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls()]


def ask_folder(
    parent: QWidget, title: str, folder: str, on_chosen: Callable[[Path], object]
) -> None:
    """Ask for an existing folder, and pass it to `on_chosen`."""
    dialog = _file_dialog(parent, title, folder, [])
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.accepted.connect(lambda: on_chosen(Path(dialog.selectedFiles()[0])))
    dialog.open()


def ask_destination(
    parent: QWidget,
    title: str,
    suggestion: Path,
    formats: Mapping[str, str],
    inputs: Collection[str],
    on_chosen: Callable[[Path], object],
    on_refused: Callable[[InputError], object],
) -> None:
    """Ask for a file to write: a new one, or one to replace that is none of the `inputs`.

    `formats` gives a description for each file ending, and `inputs` are fingerprints.
    """
    endings = {f"{description} (*.{ending})": ending for ending, description in formats.items()}
    dialog = _file_dialog(parent, title, str(suggestion.parent), list(endings))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # A desktop's own dialog would ask about the name as typed, which may still lack its ending.
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.selectFile(suggestion.name)

    def again(path: Path) -> None:
        ask_destination(parent, title, path, formats, inputs, on_chosen, on_refused)

    def check() -> None:
        path = Path(dialog.selectedFiles()[0])
        if ending_of(path) not in formats:
            ending = endings.get(dialog.selectedNameFilter(), next(iter(formats)))
            path = Path(f"{str(path).rstrip('.')}.{ending}")
        try:
            refuse_input(path, inputs)
        except InputError as refusal:
            on_refused(refusal)
            return
        if not os.access(path, os.F_OK):
            on_chosen(path)
            return
        ask_to_replace(
            parent,
            title,
            f"{quoted(path.name)} exists already. If you replace it, what it holds is lost.",
            partial(again, path),
            partial(on_chosen, path),
        )

    dialog.accepted.connect(check)
    dialog.open()


def ask_to_replace(
    parent: QWidget,
    title: str,
    text: str,
    rename: Callable[[], object],
    replace: Callable[[], object],
) -> None:
    """Ask whether to replace a file, in such a way that a hasty Enter loses nothing."""
    answers = {
        "Save under another name…": (Role.AcceptRole, rename),
        "Replace": (Role.DestructiveRole, replace),
        "Cancel": (Role.RejectRole, lambda: None),
    }
    ask_buttons(parent, title, text, answers)


def answer_buttons(dialog: QDialog, verb: str) -> tuple[QDialogButtonBox, QPushButton]:
    """Make a dialog's Cancel and accept buttons; return their box and the latter."""
    buttons = QDialogButtonBox()
    confirm = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
    confirm.setProperty("role", "primary")
    confirm.setDefault(True)
    # Again once it is in the dialog, which gives Enter to its first button: on GNOME, Cancel.
    QTimer.singleShot(0, confirm, lambda: confirm.setDefault(True))
    buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons, confirm


def fill_most_of(dialog: QDialog, window: QWidget) -> None:
    """Size a dialog that shows a table."""
    dialog.resize((window.size() * 0.9).boundedTo(QSize(1400, 860)))


class _Question(QDialog):
    def __init__(self, parent: QWidget, question: str, field: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(TITLE)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        field.setAccessibleName(question)
        self.buttons, self.confirm = answer_buttons(self, "OK")
        self.setLayout(
            column(label(question, wrap=True), field, self.buttons, margin=14, spacing=10)
        )
        self.setMinimumWidth(440)


class ChoiceDialog(_Question):
    """A dialog that asks for one of some values or, with `least`, at least that many."""

    def __init__(
        self,
        parent: QWidget,
        question: str,
        titles: Mapping[Any, str],
        on_chosen: Callable[[Any], object],
        least: int = 0,
    ) -> None:
        self.choices = choices = QListWidget()
        super().__init__(parent, question, choices)
        values = list(titles)
        choices.setSpacing(2)
        choices.setWordWrap(True)
        choices.addItems(list(titles.values()))

        def chosen() -> list[Any]:
            return [values[row] for row in sorted(map(choices.row, choices.selectedItems()))]

        def allow() -> None:
            self.confirm.setEnabled(len(chosen()) >= max(least, 1))

        if least:
            choices.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        else:
            choices.setCurrentRow(0)
            choices.itemDoubleClicked.connect(self.accept)
        choices.itemSelectionChanged.connect(allow)
        allow()
        self.accepted.connect(lambda: on_chosen(chosen() if least else chosen()[0]))
        self.resize(480, 400)


class CountDialog(_Question):
    """A dialog that asks for one of some whole numbers, or for None to leave it to the program."""

    def __init__(
        self, parent: QWidget, question: str, counts: range, on_chosen: Callable[[Any], object]
    ) -> None:
        self.field = box = count_box(counts.start - 1, counts.stop - 1, question, "Automatic")
        super().__init__(parent, question, box)
        box.setFocus()
        box.selectAll()
        self.accepted.connect(lambda: on_chosen(box.value() if box.value() in counts else None))


def ask_question(parent: QWidget, question: ChoiceNeeded, answer: Callable[[str], object]) -> None:
    """Put a reader's question to the user."""
    named = question.option.endswith(("column", "sheet"))
    titles = {value: f"{value}\n" * named + text for value, text in question.choices.items()}
    ChoiceDialog(parent, question.question, titles, answer).open()


def ask_buttons(
    parent: QWidget, title: str, text: str, answers: Mapping[str, tuple[Role, Callable[[], object]]]
) -> None:
    """Ask a question with one button for each answer. The first is the default."""
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle(title)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    actions = {box.addButton(name, role): act for name, (role, act) in answers.items()}
    box.setDefaultButton(next(iter(actions)))
    box.finished.connect(lambda: actions.get(box.clickedButton(), lambda: None)())  # type: ignore[call-overload]
    box.open()


class TextDialog(_Question):
    """A dialog that asks for a text, typed or taken from some suggestions."""

    def __init__(
        self,
        parent: QWidget,
        question: str,
        suggestions: Sequence[str],
        on_chosen: Callable[[str], object],
        start: str = "",
    ) -> None:
        self.field = QLineEdit()
        shown: QWidget = self.field
        if suggestions:
            shown = box = QComboBox()
            box.setLineEdit(self.field)
            box.addItems(list(suggestions))
            # Completing as one types would turn a new class "1" into the old "10".
            box.completer().setCompletionMode(QCompleter.CompletionMode.PopupCompletion)  # type: ignore[union-attr]
        self.field.setText(start)
        self.field.selectAll()
        super().__init__(parent, question, shown)
        self.accepted.connect(lambda: on_chosen(self.field.text().strip()))
