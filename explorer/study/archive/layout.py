"""What marks a file as a study, and how its arrays are laid out."""

import hashlib
import io
import math
import struct
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any
from zipfile import ZipInfo

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from explorer.core.matrix.mapped import MappedFile, is_large, read_in_blocks

FORMAT = "prototype-explorer study"
VERSION = 3
"""Raise it whenever anything new is stored, and go on reading every earlier one."""
SUFFIX = ".study"
MODEL_FORMAT, MODEL_SUFFIX = "prototype-explorer model", ".model"
"""A model file has the same members, records and version as a study, and ends on another record."""
HEADER = "study.json"
RECORDS = "records.jsonl"
ALIGNMENT = 64
"""A stored array starts at a multiple of this in the file, so that it can be mapped."""
PIECE_BYTES = 1 << 21
_LONGEST_HEADER = 1 << 16
# It ends with the lengths of the name and of the extra fields, which follow.
_MEMBER_HEADER = struct.Struct("<26xHH")
_HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}
_CHECKSUMS: dict[int, str] = {}
Advance = Callable[[int], None]
"""Is told how many more bytes are done."""


class Damaged(Exception):
    """A study's file is damaged. The message is a clause, such as "a map does not fit the data"."""


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise Damaged(complaint)


@dataclass(frozen=True, eq=False)
class Bulk:
    """An array that may exist only as pieces. It is the same for as long as `owner` lives."""

    owner: object
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    pieces: Callable[[], Iterable[NDArray[Any]]]
    by_columns: bool = False

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def header(self) -> bytes:
        stream = io.BytesIO()
        described = {"descr": self.dtype.str, "fortran_order": self.by_columns, "shape": self.shape}
        npy.write_array_header_1_0(stream, described)
        return stream.getvalue()

    def cells(self) -> Iterator[memoryview]:
        for piece in self.pieces():
            yield np.ascontiguousarray(piece, self.dtype).reshape(-1).view(np.uint8).data


def pieces_of(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (array[rows] for rows in read_in_blocks(array, PIECE_BYTES))


def bulk_of(array: NDArray[Any]) -> Bulk:
    # The order in memory is kept, since the rounding of a matrix product depends on it.
    by_columns = array.flags.f_contiguous and not array.flags.c_contiguous
    laid_out = array.T if by_columns else array
    return Bulk(array, array.dtype, array.shape, lambda: pieces_of(laid_out), by_columns)


def write_npy(bulk: Bulk, write: Callable[[Any], object], advance: Advance) -> None:
    write(bulk.header())
    for cells in bulk.cells():
        write(cells)
        advance(len(cells))


def checksum_of(bulk: Bulk, heartbeat: Callable[[], None]) -> str:
    """Compute the SHA-256 of an array's .npy file, cached so that autosaves skip the matrix."""
    key = id(bulk.owner)
    if key not in _CHECKSUMS:
        digest = hashlib.sha256()
        write_npy(bulk, digest.update, lambda _: heartbeat())
        weakref.finalize(bulk.owner, _CHECKSUMS.pop, key, None)
        _CHECKSUMS[key] = digest.hexdigest()
    return _CHECKSUMS[key]


def _described(stream: IO[bytes], size: int) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    shape, by_columns, dtype = _HEADER_READERS[npy.read_magic(stream)](stream)
    require(dtype.kind in "biuf", "an array holds something other than numbers")
    n_bytes = math.prod(shape) * dtype.itemsize
    require(n_bytes == size - stream.tell(), "an array has the wrong length")
    return shape, by_columns, dtype


def is_large_square(stream: IO[bytes], size: int) -> bool:
    shape, _, dtype = _described(stream, size)
    stream.seek(0)
    return len(shape) == 2 and shape[0] == shape[1] and is_large(shape[0] ** 2) and dtype.isnative


def mapped_npy(file: MappedFile) -> NDArray[Any]:
    start = file.span.start
    stream = io.BytesIO(file[start : start + _LONGEST_HEADER])
    shape, by_columns, dtype = _described(stream, len(file.span))
    return file.array(stream.tell(), shape, dtype, by_columns)


def mapped_member(path: Path, info: ZipInfo, advance: Advance) -> NDArray[Any] | None:
    """Map a stored member of a zip archive, after a test of its CRC; None unless it is aligned."""
    with path.open("rb") as stream:
        stream.seek(info.header_offset)
        lengths = _MEMBER_HEADER.unpack(stream.read(_MEMBER_HEADER.size))
        start = stream.tell() + sum(lengths)
    if start % ALIGNMENT:
        return None
    file, crc = MappedFile.of(path, range(start, start + info.file_size)), 0

    def watch(piece: memoryview) -> None:
        nonlocal crc
        crc = zlib.crc32(piece, crc)
        advance(len(piece))

    file.checksum(watch)
    require(crc == info.CRC, "it is cut off or garbled")
    return mapped_npy(file)


def read_npy(stream: IO[bytes], size: int, advance: Advance) -> NDArray[Any]:
    """Read an array of numbers, in no more memory than the `size` that the stream really has."""
    shape, by_columns, dtype = _described(stream, size)
    flat = np.empty(math.prod(shape), dtype)
    for piece in pieces_of(flat.view(np.uint8)):
        piece[:] = np.frombuffer(stream.read(len(piece)), np.uint8).reshape(piece.shape)
        advance(len(piece))
    flat = flat.astype(dtype.newbyteorder("="), copy=False)
    return flat.reshape(shape, order="F" if by_columns else "C")
