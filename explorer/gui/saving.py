"""Never losing the work: saving, autosave, recovery, and asking before it would be dropped."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from explorer.core.errors import InputError
from explorer.core.memory import size_text
from explorer.core.progress import Progress
from explorer.core.wording import file_stem, quoted
from explorer.gui.dialogs import Role, ask_buttons, ask_destination, ask_files, ask_to_replace
from explorer.gui.preferences import Preferences
from explorer.gui.workspace import OPENING, SAVING, Workspace
from explorer.study.archive.links import MatrixMoved, linkable
from explorer.study.archive.recovery import Abandoned, Recovery, abandoned
from explorer.study.archive.saving import StudyChanged
from explorer.study.study import Study

_AUTOSAVING = "autosave"
_AUTOSAVE_MILLISECONDS = 1500
_RETRY_MILLISECONDS = 30_000
_UNSAVED = "Unsaved work"
_WORTH_A_LINK = 200e6
# What the automatic copy holds until its writing has succeeded.
_UNKNOWN = object()


def _unprotected(error: Exception) -> str:
    """Say why autosave failed, without naming its folder, which the user cannot choose."""
    cause = error.__cause__ or error
    why = f" ({cause.strerror})" if isinstance(cause, OSError) and cause.strerror else ""
    return (
        "Your work is not being protected against a crash: its automatic copy could not be "
        f"written{why}. Save the study now, and again after each change that matters."
    )


class Saver(QObject):
    """Saves the open study, keeps a recovery copy of it, and knows what is unsaved."""

    changed = Signal()
    """The study's file, whether it has unsaved work, or whether that is protected."""
    saved = Signal(Path)

    def __init__(self, window: QWidget, workspace: Workspace, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._workspace, self._preferences = window, workspace, preferences
        self._recovery = Recovery(preferences.recovery_folder)
        self._rescued: Abandoned | None = None
        self._saved: object = None
        self._autosaved: object = None
        self._link: bool | None = None
        self.path: Path | None = None
        self.unprotected = ""
        """Why a crash would lose the unsaved work, for as long as autosaves fail."""
        self._timer = QTimer(self, interval=_AUTOSAVE_MILLISECONDS, singleShot=True)
        self._retry = QTimer(self, interval=_RETRY_MILLISECONDS, singleShot=True)
        for timer in (self._timer, self._retry):
            timer.timeout.connect(self.autosave)
        workspace.model_changed.connect(self._on_step)
        workspace.cases_kept.connect(self._on_step)

    @property
    def has_unsaved_work(self) -> bool:
        study = self._workspace.study
        return study is not None and study.snapshot().mark != self._saved

    def open(self, study: Study, path: Path | None, then: Callable[[], object]) -> None:
        """Show a study in place of the open one, once the user has had the chance to save that."""

        def show() -> None:
            self.path, self._saved = path, study.snapshot().mark
            # A saved study that has such a file refers to it already.
            self._link = True if path and linkable(study) else None
            self._workspace.open(study)
            then()

        self.before_leaving(show)

    def read(self, path: Path, use: Callable[[Study], object], matrix: Path | None = None) -> None:
        """Read a saved study. If the matrix that it refers to has moved, ask the user for it."""

        def find(name: str) -> None:
            where = f"Where is {name}?"
            ask_files(self._window, where, str(path.parent), lambda p: self.read(path, use, p[0]))

        def refused(error: Exception) -> None:
            if not isinstance(error, MatrixMoved):
                self._workspace.jobs.failed.emit(error)
                return
            answers: dict[str, tuple[Role, Callable[[], object]]] = {
                "Find it…": (Role.AcceptRole, partial(find, error.name)),
                "Cancel": (Role.RejectRole, lambda: None),
            }
            ask_buttons(self._window, "The matrix has moved", str(error), answers)

        def work(progress: Progress) -> Study:
            return Study.open(path, progress, matrix=matrix)

        self._workspace.jobs.start(OPENING, f"Opening {path.name}", work, use, on_error=refused)

    def count_as_saved(self) -> None:
        """Treat the work as saved: it is not the user's own, or they have chosen to drop it."""
        if study := self._workspace.study:
            self._saved = study.snapshot().mark
            self._on_step()

    def before_leaving(self, leave: Callable[[], object]) -> None:
        data = self._workspace.data
        if data is None or not self.has_unsaved_work:
            leave()
            return
        ask_buttons(
            self._window,
            _UNSAVED,
            f"Save your work on {quoted(data.title)}?",
            {
                "Save": (Role.AcceptRole, lambda: self.save(leave)),
                "Don’t save": (Role.DestructiveRole, leave),
                "Cancel": (Role.RejectRole, lambda: None),
            },
        )

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        if self.path is None:
            self.save_as(then)
        else:
            self._write(self.path, then)

    def save_as(self, then: Callable[[], object] = lambda: None) -> None:
        study = self._workspace.study
        assert study
        named = Path(self._preferences.text("folder")) / file_stem(study.state.base.title)
        ask_destination(
            self._window,
            "Save the study",
            self.path or named,
            {"study": "Prototype Explorer study"},
            study.files.inputs(study.snapshot()),
            lambda path: self._write(path, then, overwrite=True),
            self._workspace.jobs.failed.emit,
        )

    def autosave(self) -> None:
        study, jobs = self._workspace.study, self._workspace.jobs
        if jobs.is_running(_AUTOSAVING):
            self._timer.start()
            return
        snapshot = study.snapshot() if study and self.has_unsaved_work else None
        mark, path = snapshot and snapshot.mark, self.path
        if mark == self._autosaved and self._rescued is None:
            return
        stamp = study.files.expected(path) if study and path else None
        rescued, self._autosaved = self._rescued, _UNKNOWN

        def work(progress: Progress) -> None:
            if snapshot:
                self._recovery.keep(snapshot, path, progress, stamp)
            else:
                self._recovery.discard()
            if rescued:
                rescued.discard()

        def done(_: None) -> None:
            self._autosaved, self.unprotected = mark, ""
            if self._rescued is rescued:
                self._rescued = None
            self.changed.emit()

        def failed(error: Exception) -> None:
            told, self.unprotected = self.unprotected, _unprotected(error)
            if not told:
                jobs.failed.emit(InputError(self.unprotected))
            self._retry.start()
            self.changed.emit()

        jobs.start(_AUTOSAVING, "", work, done, on_error=failed, quiet=True)

    def offer_recovery(self, otherwise: Callable[[], object]) -> None:
        """Offer the work that a crash left behind, the newest first."""
        left = abandoned(self._preferences.recovery_folder)
        if not left:
            otherwise()
            return

        def discard() -> None:
            left[0].discard()
            self.offer_recovery(otherwise)

        when = left[0].modified.astimezone().strftime("%d %b %Y, %H:%M")
        name = left[0].saved_as.name if left[0].saved_as else left[0].title
        ask_buttons(
            self._window,
            _UNSAVED,
            f"Unsaved work on {quoted(name)} was kept when the program stopped ({when}).",
            {
                "Recover": (Role.AcceptRole, lambda: self._recover(left[0])),
                "Delete it": (Role.DestructiveRole, discard),
                "Later": (Role.RejectRole, otherwise),
            },
        )

    def close(self) -> None:
        """Clean up once the jobs have ended and the user has saved or dropped the work."""
        self._timer.stop()
        self._retry.stop()
        self._recovery.discard()
        if self._rescued:
            self._rescued.discard()

    def _on_step(self) -> None:
        # Not restarted by each step, or steady work would never be kept.
        if not self._timer.isActive():
            self._timer.start()
        self.changed.emit()

    def _recover(self, found: Abandoned) -> None:
        def unsaved() -> None:
            self._saved, self._rescued = None, found
            self._on_step()

        def show(study: Study) -> None:
            if found.saved_as:
                study.files.expect(found.saved_as, found.stamp)
            self.open(study, found.saved_as, unsaved)

        self.read(found.path, show)

    def _ask_about_link(self, file: Path, size: int, save: Callable[[], object]) -> None:
        def answer(link: bool) -> None:
            self._link = link
            save()

        ask_buttons(
            self._window,
            "A large matrix",
            f"The matrix {quoted(file.name)} takes {size_text(size)}. The study can hold a copy, "
            "and then needs no other file. Or it can refer to it: that is small and quick, but "
            "you must keep the matrix, unchanged.",
            {
                "Copy it": (Role.AcceptRole, partial(answer, False)),
                "Refer to it": (Role.ActionRole, partial(answer, True)),
                "Cancel": (Role.RejectRole, lambda: None),
            },
        )

    def _write(self, path: Path, then: Callable[[], object], overwrite: bool = False) -> None:
        study = self._workspace.study
        assert study
        if self._link is None and (file := linkable(study)) and file[1] > _WORTH_A_LINK:
            self._ask_about_link(*file, partial(self._write, path, then, overwrite))
            return
        snapshot, link = study.snapshot(), bool(self._link)

        def work(progress: Progress) -> None:
            study.files.write(snapshot, path, progress, link=link, overwrite=overwrite)

        def done(_: None) -> None:
            self._preferences.add_recent(path, None)
            if self._workspace.study is study:
                self.path, self._saved = path, snapshot.mark
                self.changed.emit()
                # At once, or a crash would offer a copy that is older than the file.
                self._workspace.jobs.cancel(_AUTOSAVING)
                self.autosave()
            self.saved.emit(path)
            # A step taken during the save is not in the file, and must not be left behind.
            if study.snapshot().mark == snapshot.mark:
                then()

        def refused(error: Exception) -> None:
            if not isinstance(error, StudyChanged):
                self._workspace.jobs.failed.emit(error)
                return
            changed = f"{quoted(path.name)} was changed elsewhere, perhaps in another window"
            if self._workspace.study is not study:
                self._workspace.jobs.failed.emit(InputError(f"{changed}, and was not replaced."))
                return
            ask_to_replace(
                self._window,
                "The study has changed",
                f"{changed}, since you opened or saved it. If you replace it, that work is lost. "
                "Save under another name to keep both.",
                partial(self.save_as, then),
                partial(self._write, path, then, overwrite=True),
            )

        self._workspace.jobs.start(SAVING, "Saving", work, done, on_error=refused)
