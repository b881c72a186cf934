"""Long work in background threads, with progress and Cancel."""

import time
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from explorer.core.compiling import COMPILING, while_compiling
from explorer.core.progress import Cancelled, Progress, Step

Result = TypeVar("Result")

_POLL_MILLISECONDS = 10
_SECONDS_BETWEEN_PREVIEWS = 1 / 30
_MOST_THREADS = 4


@dataclass(eq=False)
class _Job:
    """One piece of background work.

    The worker writes `step`, `preview` and `outcome`; the window's thread reads them.
    """

    step: Step
    on_result: Callable[[Any], object]
    on_preview: Callable[[Any], object] | None
    on_error: Callable[[Exception], object]
    started: float
    quiet: bool
    dialog: QWidget | None
    """The one that was open when it began."""
    outcome: tuple[object, Exception | None] | None = None
    preview: object = None
    previewed: float = 0
    cancelled: bool = False

    def report(self, step: Step) -> None:
        if self.cancelled:
            raise Cancelled
        self.step = Step(step.fraction, step.text or self.step.text)
        due = time.monotonic() - self.previewed > _SECONDS_BETWEEN_PREVIEWS
        if step.preview and self.on_preview and self.preview is None and due:
            self.preview, self.previewed = step.preview(), time.monotonic()


class Jobs(QObject):
    """Runs background jobs, one to each named lane: a newer one cancels the older.

    Workers touch no Qt object. Callbacks run in the window's thread.
    """

    changed = Signal()
    """The progress, or the set of running jobs."""
    stopped = Signal(str)
    """A lane whose job was cancelled or failed."""
    failed = Signal(Exception)

    def __init__(
        self, parent: QObject, patient: Collection[str] = (), essential: Collection[str] = ()
    ) -> None:
        """Name the lanes that get special treatment.

        A result in a `patient` lane waits while the user answers a dialog, so that the answer
        meets what the question was about. The Cancel button leaves `essential` lanes alone.
        """
        super().__init__(parent)
        self._patient, self._essential = patient, essential
        self._pool = ThreadPoolExecutor(_MOST_THREADS, "explorer-job")
        self._running: dict[str, _Job] = {}
        self._closed = False
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._deliver)

    def start(
        self,
        lane: str,
        text: str,
        work: Callable[[Progress], Result],
        on_result: Callable[[Result], object],
        on_preview: Callable[[Any], object] | None = None,
        on_error: Callable[[Exception], object] | None = None,
        quiet: bool = False,
    ) -> None:
        """Run `work` in a lane, and pass what it returns to `on_result`.

        A quiet job shows no progress, and the Cancel button leaves it alone.
        """
        if self._closed:
            return
        self.cancel(lane)
        on_error = on_error or self.failed.emit
        started, dialog = time.monotonic(), QApplication.activeModalWidget()
        job = _Job(Step(0, text), on_result, on_preview, on_error, started, quiet, dialog)
        self._running[lane] = job
        self._pool.submit(self._work, job, work)
        self._timer.start()
        self.changed.emit()

    def is_running(self, lane: str | None = None) -> bool:
        return lane in self._running if lane else bool(self._running)

    def newest(self, lane: str = "") -> tuple[Step, float] | None:
        """Return the progress and seconds so far of a lane's job, or else of the newest."""
        job = next((job for job in reversed(self._running.values()) if not job.quiet), None)
        job = self._running.get(lane) if lane else job
        return (job.step, time.monotonic() - job.started) if job else None

    def cancel(self, *lanes: str) -> None:
        """Stop the jobs in these lanes, or all. A first word names every lane that has it."""
        for lane, job in list(self._running.items()):
            named = lane in lanes or lane.partition(" ")[0] in lanes
            dispensable = not (job.quiet or lane in self._essential)
            if (named if lanes else dispensable) and self._running.get(lane) is job:
                del self._running[lane]
                job.cancelled = True
                self.stopped.emit(lane)
        self.changed.emit()

    def close(self) -> None:
        """Cancel all jobs, wait for their threads, and start no more."""
        for job in self._running.values():
            job.cancelled = True
        self._running.clear()
        self._timer.stop()
        self._pool.shutdown(cancel_futures=True)
        self._closed = True

    def _work(self, job: _Job, work: Callable[[Progress], object]) -> None:
        try:
            with while_compiling(lambda: job.report(Step(job.step.fraction, COMPILING))):
                job.outcome = work(job.report), None
        except Cancelled as stop:
            # Its frames may be in a cycle, and would keep the study alive.
            stop.__traceback__ = None
        except Exception as error:
            job.outcome = None, error

    def _deliver(self) -> None:
        dialog = QApplication.activeModalWidget()
        for lane, job in self._running.items():
            if job.outcome and (lane not in self._patient or dialog in (None, job.dialog)):
                self._finish(lane, job, *job.outcome)
                break
        for job in list(self._running.values()):
            if job.preview is not None and job.on_preview:
                job.on_preview(job.preview)
                job.preview = None
        if not self._running:
            self._timer.stop()
        self.changed.emit()

    def _finish(self, lane: str, job: _Job, result: object, error: Exception | None) -> None:
        del self._running[lane]
        # An error's traceback leads back to the job.
        job.outcome = None
        if error is None:
            job.on_result(result)
        else:
            self.stopped.emit(lane)
            job.on_error(error)
