"""The banner under the toolbar, which shows hints, refusals and errors."""

import traceback
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame

from explorer.core.errors import InputError
from explorer.gui.widgets import button, label, row


def naming_file(error: Exception, path: Path) -> Exception:
    """Put the file's name before a refusal that does not mention it."""
    unnamed = isinstance(error, InputError) and path.name not in str(error)
    return InputError(f"{path.name}: {error}") if unnamed else error


class Banner(QFrame):
    """The coloured strip that shows one hint or problem at a time."""

    def __init__(self) -> None:
        super().__init__()
        self._details, self._lasting = "", False
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.copy = button(
            "Copy details",
            lambda: QGuiApplication.clipboard().setText(self._details),
            "Copy the technical details, for a report to the developers.",
        )
        layout = row(self.message, self.copy, button("Dismiss", self.hide), margin=5)
        layout.setContentsMargins(12, 4, 8, 4)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    def show_hint(self, text: str, lasting: bool = False) -> None:
        if text:
            self._show("hint", text)
            self._lasting = lasting

    def show_error(self, error: BaseException) -> None:
        if isinstance(error, InputError):
            self._show("problem", str(error))
        elif isinstance(error, MemoryError):
            self._show("problem", "There is not enough free memory for that. Close other programs.")
        else:
            traceback.print_exception(error)
            self._show(
                "problem",
                f"Something went wrong ({type(error).__name__}). Your work is as it was.",
                "".join(traceback.format_exception(error)),
            )

    def move_on(self) -> None:
        """Hide what was said of an earlier step. An example's hint stays."""
        if not self._lasting:
            self.hide()

    def _show(self, role: str, text: str, details: str = "") -> None:
        self._details, self._lasting = details, False
        self.setProperty("role", role)
        self.style().polish(self)
        self.message.setText(text)
        self.copy.setVisible(bool(details))
        self.show()
