"""The status bar with progress and Cancel, and the banner for refusals and hints."""

import traceback
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QStatusBar

from explorer.core.errors import InputError
from explorer.core.wording import time_left
from explorer.gui.jobs import Jobs
from explorer.gui.widgets import button, label, row

_STEPS = 200


class StatusBar(QStatusBar):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs = jobs
        self._resting = ""
        self.text = label(role="quiet")
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.text.setIndent(8)
        self.bar = QProgressBar(maximum=_STEPS, textVisible=False)
        self.bar.setFixedWidth(220)
        self.cancel = button(
            "Cancel", self.cancel_jobs, "Stop what is running (Esc). Nothing is lost."
        )
        self.setSizeGripEnabled(False)
        self.setFixedHeight(self.cancel.sizeHint().height() + 6)
        self.addWidget(self.text, 1)
        self.addPermanentWidget(self.bar)
        self.addPermanentWidget(self.cancel)
        jobs.changed.connect(self._show_progress)
        self._show_progress()

    def say(self, text: str) -> None:
        """Show this once nothing is running."""
        self._resting = text
        self._show_progress()

    def cancel_jobs(self) -> bool:
        """Gives whether there was any to cancel."""
        if running := self._jobs.newest() is not None:
            self._jobs.cancel()
            self.say("Cancelled.")
        return running

    def _show_progress(self) -> None:
        newest = self._jobs.newest()
        for part in (self.bar, self.cancel):
            part.setVisible(newest is not None)
        if newest is None:
            self.text.setText(self._resting)
            return
        step, elapsed = newest
        self.bar.setValue(round(step.fraction * _STEPS))
        self.text.setText(f"{step.text}… {time_left(step.fraction, elapsed)}")


def naming_file(error: Exception, path: Path) -> Exception:
    unnamed = isinstance(error, InputError) and path.name not in str(error)
    return InputError(f"{path.name}: {error}") if unnamed else error


class Banner(QFrame):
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
        """What was said of an earlier step goes; an example's hint stays."""
        if not self._lasting:
            self.hide()

    def _show(self, role: str, text: str, details: str = "") -> None:
        self._details, self._lasting = details, False
        self.setProperty("role", role)
        self.style().polish(self)
        self.message.setText(text)
        self.copy.setVisible(bool(details))
        self.show()
