"""The finished blocks of a long comparison, kept on disk until all of it is done.

A run appends to a file of its own, so that two runs never get in each other's way. Whatever goes
wrong with the disk loses the resuming and nothing else.
"""

import hashlib
import os
import shutil
import struct
import tempfile
import threading
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import is_dataclass
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any, Self

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.files import cache_folder
from explorer.data.measures.measure import Comparison

_ENDING = ".blocks"
_OLD_SECONDS = 14 * 24 * 3600
_SPARE_BYTES = 1 << 30
# A task's number, the length of its values, and the checksum of both.
_HEADER = struct.Struct("<QQI")
_FINISHED_STAGES: ContextVar[list[str] | None] = ContextVar("finished stages", default=None)


def folder() -> Path:
    """Return the cache folder that holds unfinished comparisons."""
    return cache_folder() / "unfinished"


def job_key(comparison: Comparison, cuts: object) -> str | None:
    """Checksum all that decides the values, including the source files in this folder.

    A function gets None, since it may read anything.
    """
    if comparison.origin is None or callable(comparison.origin.args[2].measure):
        return None
    objects, known, recipe = comparison.origin.args
    code = [file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py"))]
    program = (version("prototype-explorer"), np.__version__, zlib.ZLIB_RUNTIME_VERSION, code)
    digest = hashlib.sha256()
    _absorb(digest, (program, recipe, objects, None if known is objects else known, cuts))
    return digest.hexdigest()


def _absorb(digest: Any, value: Any) -> None:
    """Hash each part with its type and length, so that no two values give the same bytes."""
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        value = list(value.items())
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        digest.update(f"array {value.dtype.str} {value.shape}:".encode())
        digest.update(np.ascontiguousarray(value))
    elif isinstance(value, list | tuple | np.ndarray):
        digest.update(f"list {len(value)}:".encode())
        for part in value:
            _absorb(digest, part)
    else:
        text = value if isinstance(value, bytes) else ascii(value).encode()
        digest.update(f"{type(value).__name__} {len(text)}:".encode() + text)


def _checksum(number: int, content: Any) -> int:
    return zlib.crc32(content, zlib.crc32(number.to_bytes(8)))


class Journal:
    """Stores one job's finished tasks, and removes them when the job ends without an error.

    Without a key it stores nothing.
    """

    def __init__(self, key: str | None, n_bytes: int) -> None:
        self._key, self._n_bytes = key, n_bytes
        self._turn = threading.Lock()
        self._stream: IO[bytes] | None = None

    def __enter__(self) -> Self:
        if self._key is None:
            return self
        for file in _files(""):
            with suppress(OSError):
                if time.time() - file.stat().st_mtime > _OLD_SECONDS:
                    file.unlink()
        with suppress(OSError):
            folder().mkdir(0o700, parents=True, exist_ok=True)
            there = sum(file.stat().st_size for file in _files(self._key))
            if shutil.disk_usage(folder()).free > self._n_bytes - there + _SPARE_BYTES:
                self._stream = os.fdopen(tempfile.mkstemp(_ENDING, self._key, folder())[0], "wb")
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with self._turn:
            self._close()
        if self._key and error is None:
            if (finished := _FINISHED_STAGES.get()) is None:
                _remove(self._key)
            else:
                finished.append(self._key)

    def earlier(self, dtype: np.dtype[Any]) -> Iterator[tuple[int, Floats]]:
        """The numbers and values of the tasks that earlier runs finished and wrote whole."""
        for file in _files(self._key) if self._key else ():
            for number, content in _entries(file):
                yield number, np.frombuffer(content, dtype)

    def add(self, number: int, values: Floats) -> None:
        if self._stream is None:
            return
        header = _HEADER.pack(number, values.nbytes, _checksum(number, values))
        with self._turn:
            try:
                if self._stream:
                    self._stream.writelines((header, values.data))
                    self._stream.flush()
            except OSError:
                self._close()

    def _close(self) -> None:
        stream, self._stream = self._stream, None
        with suppress(OSError):
            if stream:
                stream.close()


@contextmanager
def in_stages() -> Iterator[None]:
    """Treat the comparisons within as one job: a finished one stays on disk until all are."""
    finished: list[str] = []
    before = _FINISHED_STAGES.set(finished)
    try:
        yield
    finally:
        _FINISHED_STAGES.reset(before)
    for key in finished:
        _remove(key)


def _files(key: str) -> list[Path]:
    try:
        return sorted(folder().glob(f"{key}*{_ENDING}"))
    except OSError:
        return []


def _remove(key: str) -> None:
    for file in _files(key):
        with suppress(OSError):
            file.unlink()


def _entries(file: Path) -> Iterator[tuple[int, bytes]]:
    with suppress(OSError), file.open("rb") as stream:
        size = file.stat().st_size
        while len(header := stream.read(_HEADER.size)) == _HEADER.size:
            number, length, checksum = _HEADER.unpack(header)
            if not 0 < length <= size - stream.tell():
                return
            if _checksum(number, content := stream.read(length)) == checksum:
                yield number, content
