"""Checking that a MATLAB version 5 file is whole, because SciPy can crash on one that is not."""

import struct
import zlib
from typing import IO

from explorer.core.progress import Progress, Step

_HEADER_BYTES = 128
_ARRAY, _COMPRESSED = 14, 15
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_SPARSE, _NESTING_CLASSES = 5, {1, 2, 3, 16, 17}
_COMPLEX = 0x800
_PIECE_BYTES = 1 << 18


def check_elements(file: IO[bytes], size: int, progress: Progress) -> None:
    """Raises `ValueError` or the like unless each element has a known type and fits its place."""
    file.seek(_HEADER_BYTES - 2)
    order = "<" if file.read(2) == b"IM" else ">"
    while file.tell() < size:
        kind, length = struct.unpack(f"{order}II", file.read(8))
        end = file.tell() + length
        if end > size or kind not in (_ARRAY, _COMPRESSED):
            raise ValueError
        if kind == _ARRAY:
            _check_array(file, end, order)
            continue
        stream = zlib.decompressobj()  # It verifies its checksum at the end.
        while not stream.eof:
            piece = stream.unconsumed_tail or file.read(min(_PIECE_BYTES, end - file.tell()))
            progress(Step(file.tell() / size, "Checking the file"))
            if not (stream.decompress(piece, 16 * _PIECE_BYTES) or piece):
                break
        file.seek(end)
    file.seek(0)


def _check_array(file: IO[bytes], end: int, order: str) -> None:
    if file.tell() == end:
        return
    _, _, flags, _ = struct.unpack(f"{order}4I", file.read(16))
    nests, parts = flags & 0xFF in _NESTING_CLASSES, 0
    while file.tell() < end:
        kind, length = struct.unpack(f"{order}II", file.read(8))
        if kind >> 16:  # Up to four bytes of data fit into the tag itself.
            kind, length = kind & 0xFFFF, 0
        if kind == _ARRAY and nests:
            _check_array(file, file.tell() + length, order)
        elif kind in _PLAIN_TYPES:
            file.seek(length + -length % 8, 1)
        else:
            raise ValueError
        parts += 1
    # The shape, the name and the values; sparse ones have two indices, complex ones two halves.
    expected = 3 + 2 * (flags & 0xFF == _SPARSE) + bool(flags & _COMPLEX)
    if file.tell() != end or not (nests or parts == expected):
        raise ValueError
