"""Reading a study's file, which docs/study-format.md describes. The file is never changed."""

import json
import math
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath
from tokenize import TokenError
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from numpy.typing import NDArray

from explorer.core.errors import InputError
from explorer.core.memory import installed_bytes
from explorer.core.progress import Progress, Step, silent, within
from explorer.core.wording import quoted
from explorer.study.archive.fields import COUNT, FLAG, KINDS, TEXT, Field, group, several, typed
from explorer.study.archive.layout import (
    FORMAT,
    HEADER,
    MODEL_FORMAT,
    MODEL_SUFFIX,
    RECORDS,
    SUFFIX,
    VERSION,
    Damaged,
    is_large_square,
    mapped_member,
    mapped_npy,
    read_npy,
    require,
)
from explorer.study.archive.links import found, moved
from explorer.study.archive.study_records import STUDY
from explorer.study.document import Snapshot

_ZIP_MARK, _FIRST_NAME = b"PK\x03\x04", slice(30, 30 + len(HEADER))
_FIRST_BYTES = 90
_FORMATS = {"study": FORMAT, "model": MODEL_FORMAT}
_OTHER_KIND = {
    "study": "is a model file, and holds no study. Classify new cases with it: in the window, with "
    "the command classify, or through explorer.open_model.",
    "model": "is a whole study. Open it as a study, and export its model from there.",
}
_LONGEST_HEADER = 1 << 20
_MOST_DEFLATION = 1032
# JSON takes about this many times its size once it is parsed.
_JSON_GROWTH = 20
_RECORDS_A_STEP = 64
# Windows can neither replace nor delete a mapped file, and a study is saved over.
_MAPS_OWN_FILES = os.name != "nt"
# What zipfile, json and NumPy's header parser raise on garbled bytes, and a record on wrong ones.
_GARBLED = (
    ArithmeticError,
    AttributeError,
    BadZipFile,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TokenError,
    TypeError,
    ValueError,
    struct.error,
    zlib.error,
)


def is_study(path: Path) -> bool:
    """Whether a file is meant to be a study, by its ending or by its first bytes."""
    path = Path(path)
    try:
        if not path.is_file():
            return path.suffix.lower() == SUFFIX and not path.is_dir()
        return path.suffix.lower() == SUFFIX or (_starts_as_study(path) and not is_model(path))
    except OSError:
        return False


def is_model(path: Path) -> bool:
    """Whether a file is meant to be a model file, by its first bytes or else by its ending."""
    path = Path(path)
    with suppress(OSError):
        if path.is_file() and _starts_as_study(path):
            with path.open("rb") as stream:
                start = stream.read(_FIRST_BYTES)
            if FORMAT.encode() in start or MODEL_FORMAT.encode() in start:
                return FORMAT.encode() not in start
    return path.suffix.lower() == MODEL_SUFFIX and not path.is_dir()


def read_study(path: Path, progress: Progress = silent, matrix: Path | None = None) -> Snapshot:
    """Read a study's file. `matrix` is the new place of the file that it links to."""
    snapshot: Snapshot = read_records(STUDY, "study", Path(path), progress, matrix)
    # Now, so that no step through the history has to search on the window's thread.
    for data in {entry.state.base for entry in snapshot.entries}:
        data.find_copies(within(progress, 1, 1))
    return snapshot


def read_records(
    last: Field, noun: str, path: Path, progress: Progress, matrix: Path | None = None
) -> Any:
    """Read the archive of a "study" or a "model", and give what its `last` record holds."""
    with _opened(path, noun) as archive:
        version = typed(_header(archive, path, noun)["version"], int)
        require(version > 0, "its version is unknown")
        if version > VERSION:
            raise InputError(
                f"{quoted(path.name)} was saved by a newer version of Prototype Explorer, in "
                f"format {version}; this one reads up to format {VERSION}. Update the program to "
                "open it."
            )
        return _Reader(archive, path, noun, version, matrix, progress).read(last)


def read_header(path: Path) -> dict[str, Any]:
    """Read a study's title and version, without the rest."""
    with _opened(path, "study") as archive:
        return _header(archive, path, "study")


def _starts_as_study(path: Path) -> bool:
    with path.open("rb") as stream:
        start = stream.read(_FIRST_NAME.stop)
    return start.startswith(_ZIP_MARK) and start[_FIRST_NAME] == HEADER.encode()


@contextmanager
def _opened(path: Path, noun: str) -> Iterator[ZipFile]:
    name = quoted(path.name)
    try:
        if not path.is_file():
            raise InputError(f"There is no file {quoted(str(path))}. Check its name and folder.")
        marked, size = _starts_as_study(path), path.stat().st_size
    except OSError as error:
        raise InputError(
            f"{name} could not be read: {error.strerror}. Check that you may open it."
        ) from error
    try:
        with ZipFile(path) as archive:
            marked = marked or HEADER in archive.namelist()
            members = archive.infolist()
            honest = sum(member.compress_size for member in members) <= size and all(
                m.file_size <= m.compress_size * (_MOST_DEFLATION if m.compress_type else 1)
                and m.compress_type in (ZIP_STORED, ZIP_DEFLATED)
                for m in members
            )
            require(honest, "its table of contents is wrong")
            yield archive
    except InputError:
        raise
    except MemoryError as error:
        raise _too_large(path, noun) from error
    except (Damaged, *_GARBLED) as error:
        if size and not marked:
            raise _foreign(path, noun) from error
        cause = str(error) if isinstance(error, Damaged) else "it is cut off or garbled"
        raise InputError(
            f"The {noun} {name} is damaged: {cause if size else 'it is empty'}. Copy or download "
            "it again, or open a backup."
        ) from error


def _foreign(path: Path, noun: str) -> InputError:
    return InputError(
        f"{quoted(path.name)} is not a {noun} of Prototype Explorer, or its start is damaged. "
        f"Choose a saved {noun}; if this is data, give it the ending of its own format."
    )


def _too_large(path: Path, noun: str) -> InputError:
    return InputError(
        f"The {noun} {quoted(path.name)} is too large for this computer's memory. Close other "
        "programs, or open it on a larger computer."
    )


def _header(archive: ZipFile, path: Path, noun: str) -> dict[str, Any]:
    require(archive.getinfo(HEADER).file_size <= _LONGEST_HEADER, "its header is too long")
    header = json.loads(archive.read(HEADER))
    if not isinstance(header, dict) or header.get("format") not in _FORMATS.values():
        raise _foreign(path, noun)
    if header["format"] != _FORMATS[noun]:
        raise InputError(f"{quoted(path.name)} {_OTHER_KIND[noun]}")
    return header


class _Reader:
    """Reads the records in one pass, as each refers only to earlier ones."""

    def __init__(
        self,
        archive: ZipFile,
        path: Path,
        noun: str,
        version: int,
        matrix: Path | None,
        progress: Progress,
    ) -> None:
        self._folder, self._matrix = Path(os.path.realpath(path)).parent, matrix
        self._archive, self._path, self._progress = archive, path, progress
        self.version, self._noun = version, noun
        self._records: list[tuple[str, Any]] = []
        self._arrays: dict[Any, NDArray[Any]] = {}
        self._done = self._total = self._held = 0
        self._kinds = KINDS | {
            "array": group(
                self._array, member=TEXT, start=COUNT, shape=several(COUNT), by_columns=FLAG
            ),
        }
        # A model file comes from someone else, and has no business with other files.
        if noun == "study":
            self._kinds["outside array"] = group(self._outside, path=TEXT, bytes=COUNT, sha256=TEXT)

    def read(self, last: Field) -> Any:
        members = self._archive.infolist()
        parsed = _JSON_GROWTH * self._archive.getinfo(RECORDS).file_size
        self._total = parsed + sum(member.file_size for member in members)
        # Stored members are counted as they come, since a matrix among them may be mapped.
        self._hold(parsed + sum(member.file_size for member in members if member.compress_type))
        with self._archive.open(RECORDS) as stream:
            for line in stream:
                stored = typed(json.loads(line), dict)
                kind = stored.pop("record")
                require(kind in self._kinds, "a record is of an unknown kind")
                self._records.append((kind, self._kinds[kind].read(stored, self)))
                self._done += (_JSON_GROWTH + 1) * len(line)
                if len(self._records) % _RECORDS_A_STEP == 1:
                    self._advance(0)
        return last.read(len(self._records) - 1, self)

    def referred(self, number: Any, *kinds: str) -> Any:
        known = type(number) is int and 0 <= number < len(self._records)
        require(known and self._records[number][0] in kinds, "a part is missing")
        return self._records[number][1]

    def _array(
        self, member: str, start: int, shape: tuple[int, ...], by_columns: bool
    ) -> NDArray[Any]:
        if member not in self._arrays:
            self._arrays[member] = self._member(self._archive.getinfo(member)).ravel("K")
        cells = self._arrays[member][start : start + math.prod(shape)]
        return cells.reshape(shape, order="F" if by_columns else "C")

    def _member(self, info: ZipInfo) -> NDArray[Any]:
        stored = info.compress_type == ZIP_STORED
        with self._archive.open(info) as stream:
            mappable = stored and _MAPS_OWN_FILES and is_large_square(stream, info.file_size)
            if mappable and (array := mapped_member(self._path, info, self._advance)) is not None:
                return array
            self._hold(info.file_size if stored else 0)
            array = read_npy(stream, info.file_size, self._advance)
            require(not stream.read(1), "an array has the wrong length")
        return array

    def _outside(self, path: str, bytes: int, sha256: str) -> NDArray[Any]:
        require(not PureWindowsPath(path).anchor, "it refers to a file by an absolute path")
        if (path, sha256) not in self._arrays:
            self._total += bytes
            is_part = Path(path).name == f"{sha256}.npy"
            self._arrays[path, sha256] = (self._part if is_part else self._linked)(
                path, bytes, sha256
            )
        return self._arrays[path, sha256]

    def _linked(self, path: str, size: int, sha256: str) -> NDArray[Any]:
        beside = (folder / Path(path).name for folder in (self._folder, self._path.parent))
        places = [Path(self._matrix)] if self._matrix else [self._folder / path, *beside]
        if (file := found(places, size, sha256, self._watch)) is None:
            raise moved(self._path, path, size, places)
        return mapped_npy(file)

    def _part(self, path: str, size: int, sha256: str) -> NDArray[Any]:
        """Read an array from a file that was written with the study, and may be deleted with it."""
        place = self._folder / path
        subject = f"The study {quoted(self._path.name)} keeps a part in {quoted(path)}"
        if not place.is_file():
            raise InputError(f"{subject}, which is missing. Put that file back beside the study.")
        if (file := found([place], size, sha256, self._watch)) is None:
            raise InputError(f"{subject}, which has changed. Put the original file back.")
        file.linkable = False
        with place.open("rb") as stream:
            if _MAPS_OWN_FILES and is_large_square(stream, size):
                return mapped_npy(file)
            self._hold(size)
            return read_npy(stream, size, lambda _: self._advance(0))

    def _watch(self, piece: memoryview) -> None:
        self._advance(len(piece))

    def _hold(self, count: int) -> None:
        self._held += count
        if self._held > installed_bytes():
            raise _too_large(self._path, self._noun)

    def _advance(self, count: int) -> None:
        self._done += count
        self._progress(Step(min(1, self._done / self._total), f"Opening the {self._noun}"))
