"""Checking the heaps of texts in an HDF5 file, because the library loops forever on a bad one."""

import struct
from typing import IO, Any

import numpy as np

from explorer.core.progress import Progress, Step

_HEAP = b"GCOL\x01"
_HEADER = struct.Struct("<H6xQ")
_PIECE_BYTES = 1 << 20


def check_heaps(file: IO[bytes], size: int, progress: Progress) -> None:
    """Raises `ValueError` unless each entry of each global heap leads on to the next."""
    for start in range(0, size, _PIECE_BYTES):
        progress(Step(0, "Checking the file"))
        file.seek(start)
        piece, at = file.read(_PIECE_BYTES + len(_HEAP) - 1), -1
        while (at := piece.find(_HEAP, at + 1)) >= 0:
            file.seek(start + at + 8)
            length = int.from_bytes(file.read(8), "little")
            # Packed numbers may spell the mark by chance, but hardly a length that fits.
            if _HEADER.size <= length <= size - start - at:
                _check_entries(file.read(length - _HEADER.size))
    file.seek(0)


def check_text_lengths(dataset: Any, file: IO[bytes], size: int) -> None:
    """Raises `ValueError` for a text longer than the file, for which the library clears memory.

    Compressed texts are left to their checksum.
    """
    stored = dataset.id
    if dataset.dtype != object or stored.get_create_plist().get_nfilters():
        return
    if dataset.chunks:
        chunks = map(stored.get_chunk_info, range(stored.get_num_chunks()))
        spans = [(chunk.byte_offset, chunk.size) for chunk in chunks]
    else:
        spans = [(stored.get_offset(), stored.get_storage_size())]
    # Each text is stored as its length, the address of a heap, and its index there.
    entry = np.dtype(f"<u4,V{dataset.file.id.get_create_plist().get_sizes()[0]},<u4")
    for start, length in spans:
        if start is not None:
            file.seek(start)
            if np.any(np.frombuffer(file.read(min(length, size)), entry)["f0"] > size):
                raise ValueError


def _check_entries(heap: bytes) -> None:
    at = 0
    while at + _HEADER.size <= len(heap):
        index, length = _HEADER.unpack_from(heap, at)
        # Entry 0 is the free space, whose length includes its header.
        step = _HEADER.size + length + -length % 8 if index else length
        if not 0 < step <= len(heap) - at:
            raise ValueError
        at += step
