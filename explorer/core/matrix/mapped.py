"""Large arrays that stay in their file: mapping them, and noticing when the file changes."""

import hashlib
import mmap
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Indices, row_blocks
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.wording import quoted

_PIECE_BYTES = 1 << 22
# Reading one byte may make this much of the file resident.
_HUGE_PAGE = 1 << 21
_BYTES_BETWEEN_RELEASES = 1 << 27
# Of a file that is read again and again, this much stays resident, to spare its page faults.
_KEPT_SHARE = 0.6
_READ_SINCE_RELEASE: weakref.WeakKeyDictionary[mmap.mmap, int] = weakref.WeakKeyDictionary()


class FileChanged(InputError):
    """A mapped file was overwritten in place. Renaming another file over it does no harm."""


class MappedFile(mmap.mmap):
    """A whole file, read-only, in which the bytes `span` are a .npy stream."""

    path: Path
    span: range
    linkable: bool
    """Whether it is the user's own .npy file, which a study may refer to."""
    _descriptor: int
    _good: tuple[int, int]
    _bad: tuple[int, int] | None
    _checksum: str | None
    _turn: threading.Lock

    @classmethod
    def of(cls, path: Path, span: range | None = None, linkable: bool = False) -> Self:
        with path.open("rb") as file:
            self = cls(file.fileno(), 0, access=mmap.ACCESS_READ)
            self._descriptor = os.dup(file.fileno())
        weakref.finalize(self, os.close, self._descriptor)
        self.path, self.linkable = path.absolute().parent.resolve() / path.name, linkable
        self.span = span or range(len(self))
        self._good, self._bad, self._checksum = self._stamp(), None, None
        self._turn = threading.Lock()
        return self

    def array(
        self, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any], by_columns: bool
    ) -> NDArray[Any]:
        """Map an array at `offset`, which counts from the start of `span`."""
        return np.ndarray(shape, dtype, self, self.span.start + offset, None, "CF"[by_columns])  # type: ignore[arg-type]

    def checksum(self, watch: Callable[[memoryview], None] = lambda piece: None) -> str:
        """The SHA-256 of `span`. Only the first call reads it, and shows each piece to `watch`."""
        if self._checksum is None:
            self._checksum = self._digest(self._good, watch)
            if self._checksum is None:
                raise self._changed()
        return self._checksum

    def is_intact(self) -> bool:
        """Say whether the content is unchanged. It is read only if the file has a new date."""
        stamp = self._stamp()
        with self._turn:
            if stamp not in (self._good, self._bad):
                comparable = self._checksum is not None and stamp[0] == len(self)
                if comparable and self._digest(stamp, lambda piece: None) == self._checksum:
                    self._good = stamp
                else:
                    self._bad = stamp
            return stamp == self._good

    def require_intact(self) -> None:
        if not self.is_intact():
            raise self._changed()

    def is_in_place(self) -> bool:
        """Whether `path` still leads to it."""
        try:
            return os.path.samestat(self.path.stat(), os.fstat(self._descriptor))
        except OSError:
            return False

    def _stamp(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns

    def _digest(self, stamp: tuple[int, int], watch: Callable[[memoryview], None]) -> str | None:
        digest = hashlib.sha256()
        for start in self.span[::_PIECE_BYTES]:
            if self._stamp() != stamp:
                return None
            _count(self, _PIECE_BYTES, kept=0)
            piece = memoryview(self)[start : min(start + _PIECE_BYTES, self.span.stop)]
            digest.update(piece)
            watch(piece)
        return digest.hexdigest() if self._stamp() == stamp else None

    def _changed(self) -> FileChanged:
        return FileChanged(
            f"{quoted(self.path.name)} was changed or cut short while it was open, so its matrix "
            "no longer fits this work. Copy the original over it to go on, or open it anew."
        )


def is_large(cells: int) -> bool:
    """Say whether a matrix is mapped where it can be, and never copied for learning."""
    return cells > limits.COPIED_MATRIX.most**2


def file_of(array: object) -> MappedFile | None:
    """Return the file that an array is mapped from, if it is."""
    mapping = _mapping_of(array)
    return mapping if isinstance(mapping, MappedFile) else None


def before_reading(array: NDArray[Any], rows: Indices | slice, kept: float = _KEPT_SHARE) -> None:
    """For a mapped array, refuses a changed file and keeps the resident pages within bounds.

    Reading beyond the end of a file that was cut short would end the program.
    """
    if (mapping := _mapping_of(array)) is None:
        return
    if isinstance(mapping, MappedFile):
        mapping.require_intact()
    width = abs(array.strides[0])
    if isinstance(rows, slice):
        chosen = range(len(array))[rows]
        n_bytes = len(chosen) * min(abs(chosen.step) * width, width + _HUGE_PAGE)
    else:
        beyond = rows[rows >= kept * len(array)].astype(np.intp)
        gaps = np.abs(beyond[1:] - beyond[:-1]) * width
        n_bytes = int(np.minimum(gaps, width + _HUGE_PAGE).sum()) + (
            len(beyond) and width + _HUGE_PAGE
        )
    _count(mapping, n_bytes, kept)


def read_in_blocks(array: NDArray[Any], n_bytes: int = _PIECE_BYTES) -> Iterator[slice]:
    """Slices for one pass over the rows of an array that may be mapped."""
    for rows in row_blocks(len(array), array[:1].nbytes, n_bytes):
        before_reading(array, rows, kept=0)
        yield rows


def by_rows(symmetric: NDArray[Any]) -> NDArray[Any]:
    """Return the same matrix, with its rows along the memory."""
    return symmetric.T if abs(symmetric.strides[0]) < abs(symmetric.strides[1]) else symmetric


def _mapping_of(array: object) -> mmap.mmap | None:
    while isinstance(array, np.ndarray):
        array = array.base
    return array if isinstance(array, mmap.mmap) else None


def _count(mapping: mmap.mmap, n_bytes: int, kept: float) -> None:
    """Hands pages back to the system's cache, where they are quick to find again.

    The share `kept` stays. Releasing a private mapping would undo what was written to it.
    """
    total = _READ_SINCE_RELEASE.get(mapping, 0) + n_bytes
    if total > _BYTES_BETWEEN_RELEASES:
        total = n_bytes
        if sys.platform != "win32" and memoryview(mapping).readonly:
            mapping.madvise(mmap.MADV_DONTNEED, int(kept * len(mapping) / _HUGE_PAGE) * _HUGE_PAGE)
    _READ_SINCE_RELEASE[mapping] = total
