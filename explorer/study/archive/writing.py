"""Writing a study's file, which docs/study-format.md describes."""

import json
import math
import os
import struct
import time
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import numpy as np

from explorer.core.errors import InputError
from explorer.core.files import replacing, unwritable
from explorer.core.matrix.mapped import file_of
from explorer.core.progress import Progress, Step, silent
from explorer.study.archive.fields import KINDS, Field
from explorer.study.archive.layout import (
    ALIGNMENT,
    FORMAT,
    HEADER,
    RECORDS,
    VERSION,
    Bulk,
    Damaged,
    checksum_of,
    write_npy,
)
from explorer.study.archive.links import own_file, relative_path
from explorer.study.archive.study_records import STUDY
from explorer.study.document import Snapshot

_LARGE_BYTES = 1 << 20
_RECORDS_A_STEP = 64
# A member's own header, its sizes for zip64, and the start of the padding.
_FIXED_HEADER_BYTES, _PADDING_FIELD = 30 + 20 + 4, 0xD935
_SAVING = "Saving the study"
_TO_JSON = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode

Linking = Literal["never", "asked", "autosave"]


def write_study(
    snapshot: Snapshot,
    path: Path,
    progress: Progress = silent,
    outside: Path | None = None,
    *,
    link: bool = False,
) -> None:
    """Write a study's file. An earlier file stays whole until the new one is.

    With `link`, a matrix that is mapped from the user's .npy file is referred to and not copied.
    With `outside`, each matrix and each other large array is a file in that folder, named after its
    checksum, and is not written again if it is there.
    """
    write_archive(snapshot, Path(path), progress, outside, {}, "asked" if link else "never")


def write_archive(
    snapshot: Snapshot,
    path: Path,
    progress: Progress,
    outside: Path | None,
    remarks: Mapping[str, Any],
    linking: Linking = "never",
    approve: Callable[[Path], object] | None = None,
) -> set[Path]:
    """Write a study with more fields in its header, and give the outside files that it refers to.

    `approve` is as in `replacing`.
    """
    title = snapshot.entries[snapshot.place].state.base.title
    header = {"format": FORMAT, "version": VERSION, "title": title, **remarks}
    return write_records(STUDY, snapshot, header, path, progress, outside, linking, approve)


def write_records(
    last: Field,
    value: Any,
    header: Mapping[str, Any],
    path: Path,
    progress: Progress,
    outside: Path | None = None,
    linking: Linking = "never",
    approve: Callable[[Path], object] | None = None,
) -> set[Path]:
    """Write a value as the `last` record of an archive, after all that it refers to."""
    contents = _Contents(Path(os.path.realpath(path)), outside, linking, progress)
    try:
        last.write(value, contents)
    except Damaged as error:
        raise InputError(
            f"The study cannot be saved: {error}. Correct that, or export the results instead."
        ) from error
    members = contents.members | {name: pool.bulk() for name, pool in contents.pools.items()}
    missing = {file: bulk for file, bulk in contents.files.items() if not _is_there(file, bulk)}
    total, done = sum(bulk.nbytes for bulk in (*members.values(), *missing.values())), 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        progress(Step(0.1 + 0.85 * done / max(total, 1), _SAVING))

    for file, bulk in missing.items():
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise unwritable(file.parent, error) from error
        with replacing(file) as stream:
            write_npy(bulk, stream.write, advance)
            _require_intact(bulk)
    with (
        replacing(path, approve) as stream,
        ZipFile(stream, "w", ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(_stored(HEADER), json.dumps(header, indent=1))
        with archive.open(RECORDS, "w", force_zip64=True) as member:
            for start in range(0, len(contents.lines), _RECORDS_A_STEP):
                member.write(b"".join(contents.lines[start : start + _RECORDS_A_STEP]))
                advance(0)
        for name, bulk in members.items():
            # Lists of objects shrink tenfold. Weights and matrices would take long and gain little.
            compressed = name in contents.pools and bulk.dtype.kind != "f"
            info = name if compressed else _aligned(_stored(name), stream.tell())
            with archive.open(info, "w", force_zip64=True) as part:
                write_npy(bulk, part.write, advance)
            _require_intact(bulk)
    return set(contents.files)


def _stored(name: str) -> ZipInfo:
    info = ZipInfo(name, max(time.localtime()[:6], ZipInfo().date_time))
    info.compress_type = ZIP_STORED
    return info


def _aligned(info: ZipInfo, start: int) -> ZipInfo:
    """Pad a member's header, which begins at `start`, so that its array can be mapped."""
    padding = -(start + _FIXED_HEADER_BYTES + len(info.filename)) % ALIGNMENT
    info.extra = struct.pack("<HH", _PADDING_FIELD, padding) + bytes(padding)
    return info


def _require_intact(bulk: Bulk) -> None:
    if file := file_of(bulk.owner):
        file.require_intact()


def _file_size(bulk: Bulk) -> int:
    return len(bulk.header()) + bulk.nbytes


def _is_there(file: Path, bulk: Bulk) -> bool:
    try:
        return file.stat().st_size == _file_size(bulk)
    except OSError:
        return False


@dataclass
class _Pool:
    """The small arrays of one type, end to end. Equal ones are stored once."""

    dtype: np.dtype[Any]
    starts: dict[bytes, int] = field(default_factory=dict)
    length: int = 0

    def add(self, bulk: Bulk) -> int:
        cells = b"".join(bulk.cells())
        if cells not in self.starts:
            self.starts[cells] = self.length
            self.length += math.prod(bulk.shape)
        return self.starts[cells]

    def bulk(self) -> Bulk:
        return Bulk(self, self.dtype, (self.length,), self._pieces)

    def _pieces(self) -> Iterable[Any]:
        return (np.frombuffer(cells, self.dtype) for cells in self.starts)


class _Contents:
    """The lines of the records, and the arrays that they refer to."""

    def __init__(
        self, path: Path, outside: Path | None, linking: Linking, progress: Progress
    ) -> None:
        self.lines: list[bytes] = []
        self.pools: dict[str, _Pool] = {}
        self.members: dict[str, Bulk] = {}
        self.files: dict[Path, Bulk] = {}
        self._path, self._folder = path, path.parent
        self._linking, self._progress = linking, progress
        self._outside = outside and Path(os.path.realpath(outside))
        self._numbers: dict[Hashable, int] = {}
        # An id stands for its value only while that lives.
        self._alive: list[object] = []

    def record(self, kind: str, value: Any, key: Hashable) -> int:
        number = self._numbers.get((kind, key))
        if number is None:
            number = self._numbers[kind, key] = self._add(kind, KINDS[kind].write(value, self))
            self._alive.append(value)
        return number

    def array(self, bulk: Bulk, apart: bool) -> int:
        key = id(bulk.owner)
        if key not in self._numbers:
            self._numbers[key] = self._add_array(bulk, apart or bulk.nbytes >= _LARGE_BYTES)
            self._alive.append(bulk.owner)
        return self._numbers[key]

    def _add_array(self, bulk: Bulk, apart: bool) -> int:
        if link := self._link(bulk):
            return self._add("outside array", link)
        if apart and self._outside:
            checksum = checksum_of(bulk, self._heartbeat)
            file = self._outside / f"{checksum}.npy"
            self.files[file] = bulk
            relative = Path(os.path.relpath(file, self._folder)).as_posix()
            fields = {"path": relative, "bytes": _file_size(bulk), "sha256": checksum}
            return self._add("outside array", fields)
        if apart:
            name, start = f"arrays/{len(self.lines)}.npy", 0
            self.members[name] = bulk
        else:
            name = f"arrays/{bulk.dtype.name}.npy"
            start = self.pools.setdefault(name, _Pool(bulk.dtype)).add(bulk)
        place = {"member": name, "start": start, "shape": bulk.shape, "by_columns": bulk.by_columns}
        return self._add("array", place)

    def _link(self, bulk: Bulk) -> dict[str, Any] | None:
        """Describe a link to an array's file; None if it must be copied, as when that is gone."""
        file = own_file(bulk.owner)
        if self._linking == "never" or file is None or file.path == self._path:
            return None
        if self._linking == "asked":
            file.require_intact()
        # Of a file that was overwritten no copy can be made. An autosave still keeps the work,
        # which opens with the original.
        if file.is_intact() and not file.is_in_place():
            return None
        if (relative := relative_path(file.path, self._folder)) is None:
            return None
        checksum = file.checksum(lambda _: self._heartbeat())
        return {"path": relative, "bytes": len(file), "sha256": checksum}

    def _add(self, kind: str, fields: Mapping[str, Any]) -> int:
        if len(self.lines) % _RECORDS_A_STEP == 0:
            self._heartbeat()
        self.lines.append(f"{_TO_JSON({'record': kind, **fields})}\n".encode())
        return len(self.lines) - 1

    def _heartbeat(self) -> None:
        self._progress(Step(0, _SAVING))
