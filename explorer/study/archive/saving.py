"""Opening and saving a study without harming its inputs, or work that was saved by another."""

import hashlib
import os
import threading
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from explorer.core.errors import InputError
from explorer.core.files import fingerprints, refuse_input
from explorer.core.progress import Progress, silent
from explorer.core.wording import quoted
from explorer.study.archive.links import linked_file
from explorer.study.archive.reading import read_study
from explorer.study.archive.writing import Linking, write_archive
from explorer.study.document import Snapshot


class StudyChanged(InputError):
    """The file was changed by someone else since this study opened or saved it.

    Save under another name, or with `overwrite=True` to give up what the file holds.
    """


class StudyFiles:
    """The files that one study has opened or saved, and what each held then.

    Any thread may call it; a save waits for the one before.
    """

    def __init__(self) -> None:
        self._stamps: dict[str, str] = {}
        self._spared: set[str] = set()
        self._turn = threading.Lock()

    def read(self, path: Path, progress: Progress = silent, matrix: Path | None = None) -> Snapshot:
        # First, so that a change during the reading is noticed too.
        self.expect(path, _stamp(path))
        return read_study(path, progress, matrix)

    def expect(self, path: Path, stamp: str) -> None:
        """Note that the study stems from the file as it was when it had this stamp."""
        self._stamps[os.path.realpath(path)] = stamp

    def expected(self, path: Path) -> str | None:
        return self._stamps.get(os.path.realpath(path))

    def spare(self, path: Path) -> None:
        """Count a file or folder among the inputs though no step holds it, such as new cases."""
        self._spared.update(fingerprints(path))

    def inputs(self, snapshot: Snapshot) -> set[str]:
        """Fingerprints of all that any step of the history was read from, or links to."""
        datasets = {entry.state.base for entry in snapshot.entries}
        linked = {file.path for data in datasets if (file := linked_file(data)) is not None}
        return self._spared.union(fingerprints(*linked), *(data.sources for data in datasets))

    def write(
        self,
        snapshot: Snapshot,
        path: Path,
        progress: Progress = silent,
        *,
        link: bool = False,
        overwrite: bool = False,
    ) -> None:
        """Save a study. `overwrite` replaces a file that has changed, but never an input."""
        written = ""

        def require_unchanged() -> None:
            expected = self.expected(path)
            if overwrite or expected is None or not os.access(path, os.F_OK):
                return
            if _stamp(path) != expected:
                raise StudyChanged(
                    f"{quoted(path.name)} has changed since this study opened or saved it, and may "
                    "hold someone else’s work. Save under another name, or with overwrite=True."
                )

        def before_replacing(draft: Path) -> None:
            nonlocal written
            written = _stamp(draft)
            require_unchanged()

        refuse_input(path, self.inputs(snapshot))
        with self._turn:
            require_unchanged()
            linking: Linking = "asked" if link else "never"
            write_archive(snapshot, path, progress, None, {}, linking, before_replacing)
            self.expect(path, written)


def _stamp(path: Path) -> str:
    """Hash a file's table of checksums, which is quick and blind to a mere change of date."""
    try:
        if not path.is_file():
            return ""
        with ZipFile(path) as archive:
            members = [(m.filename, m.file_size, m.CRC) for m in archive.infolist()]
    except (OSError, BadZipFile, ValueError, NotImplementedError):
        return ""
    return hashlib.sha256(ascii(members).encode()).hexdigest()
