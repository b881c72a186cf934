"""Autosaves of unsaved work, and finding those that a crash left behind.

Each running window has a folder of its own, and holds an SQLite lock in it. The system lifts the
lock when the program ends, however it ends; SQLite does this alike on every system.
"""

import shutil
import sqlite3
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from explorer.core.errors import InputError
from explorer.core.files import unwritable
from explorer.core.progress import Progress, silent
from explorer.study.archive.reading import read_header
from explorer.study.archive.writing import write_archive
from explorer.study.document import Snapshot

_PREFIX, _STUDY, _ARRAYS, _LOCK = "autosave-", "unsaved.study", "arrays", "lock"
_PRIVATE = 0o700
# A folder is made a moment before it is locked.
_SECONDS_TO_LOCK = 60


class Recovery:
    """The autosave of one window. Nothing is written before the first `keep`.

    Any thread may call it; a call waits for the one before.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = Path(folder)
        self._own: Path | None = None
        self._lock: sqlite3.Connection | None = None
        self._turn = threading.Lock()

    def keep(
        self,
        snapshot: Snapshot,
        saved_as: Path | None,
        progress: Progress = silent,
        stamp: str | None = None,
    ) -> None:
        """Autosave. `saved_as` is the study's file, if any, and `stamp` what that should hold."""
        remarks = {"saved_as": saved_as and str(Path(saved_as).absolute()), "stamp": stamp}
        with self._turn:
            own = self._claimed()
            needed = write_archive(
                snapshot, own / _STUDY, progress, own / _ARRAYS, remarks, "autosave"
            )
            for file in set((own / _ARRAYS).glob("*")) - needed:
                with suppress(OSError):
                    file.unlink()

    def discard(self) -> None:
        """Remove the autosave and its matrix. A later `keep` starts afresh."""
        with self._turn:
            self._release()

    def _claimed(self) -> Path:
        if self._own and (self._own / _LOCK).exists():
            return self._own
        self._release()
        try:
            self.folder.mkdir(_PRIVATE, parents=True, exist_ok=True)
            with suppress(OSError):
                self.folder.chmod(_PRIVATE)
            self._own = own = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=self.folder)).resolve()
            # Another program that is looking for autosaves may hold it for a moment.
            self._lock = _locked(own, wait=5)
        except (OSError, sqlite3.Error) as error:
            self._release()
            cause = error if isinstance(error, OSError) else OSError(str(error))
            raise unwritable(self.folder, cause) from error
        return own

    def _release(self) -> None:
        if self._own:
            _remove(self._own, self._lock)
        self._own = self._lock = None


@dataclass(frozen=True)
class Abandoned:
    """An autosave whose program no longer runs. `read_study(path)` opens it."""

    path: Path
    title: str
    modified: datetime
    saved_as: Path | None
    stamp: str
    """Of that file when the work began, for `StudyFiles.expect`; empty if it is not known."""

    def discard(self) -> None:
        """Remove the autosave. A study that was read from it no longer needs it."""
        _remove(self.path.parent)


def abandoned(folder: Path) -> list[Abandoned]:
    """List the autosaves that crashes left, newest first, and clear away empty leftovers."""
    found = []
    for own in Path(folder).glob(f"{_PREFIX}*"):
        # Its window may close, and remove it, at any moment.
        with suppress(OSError):
            path, age = own / _STUDY, time.time() - own.stat().st_mtime
            if (path.exists() or age > _SECONDS_TO_LOCK) and not _in_use(own):
                if path.exists():
                    found.append(_described(path))
                else:
                    _remove(own)
    return sorted(found, key=lambda autosave: autosave.modified, reverse=True)


def _described(path: Path) -> Abandoned:
    try:
        header = read_header(path)
    except InputError:
        # It is still offered, so that opening it says what is wrong.
        header = {}
    saved_as, modified = header.get("saved_as"), datetime.fromtimestamp(path.stat().st_mtime)
    title = str(header.get("title", "Unsaved study"))
    stamp = str(header.get("stamp") or "")
    return Abandoned(path, title, modified, Path(str(saved_as)) if saved_as else None, stamp)


def _locked(own: Path, wait: float) -> sqlite3.Connection:
    lock = sqlite3.connect(own / _LOCK, timeout=wait, isolation_level=None, check_same_thread=False)
    try:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error:
        lock.close()
        raise
    return lock


def _in_use(own: Path) -> bool:
    try:
        _locked(own, wait=0).close()
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def _remove(own: Path, lock: sqlite3.Connection | None = None) -> None:
    """Remove an autosave, its study first, so that one without its matrix is never offered."""
    with suppress(OSError):
        (own / _STUDY).unlink()
    if lock:
        lock.close()
    shutil.rmtree(own, ignore_errors=True)
