"""The status bar, with the progress of background jobs and their Cancel button."""

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from explorer.core.wording import time_left
from explorer.gui.jobs import Jobs
from explorer.gui.widgets import button, label

_STEPS = 200


class StatusBar(QStatusBar):
    """The bar at the bottom: the newest job's progress, or else the last message."""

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
        self.setFixedHeight(self.cancel.sizeHint().height() + 2)
        self.addWidget(self.text, 1)
        self.addPermanentWidget(self.bar)
        self.addPermanentWidget(self.cancel)
        jobs.changed.connect(self._show_progress)
        self._show_progress()

    def say(self, text: str) -> None:
        """Show a message once nothing is running."""
        self._resting = text
        self._show_progress()

    def cancel_jobs(self) -> bool:
        """Cancel the running jobs, and return whether there were any."""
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
