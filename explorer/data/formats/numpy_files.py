"""NumPy's .npy and .npz files, mapped or read in pieces, and never unpickled."""

import math
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from explorer.core.errors import InputError
from explorer.core.matrix.mapped import MappedFile, is_large
from explorer.core.memory import require_room
from explorer.core.progress import Progress, Step, within
from explorer.core.wording import quoted
from explorer.data.formats.bundles import matrix_from_arrays
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.source import Source, refusing_damage

_PIECE_BYTES = 1 << 20


def is_npy(source: Source) -> bool:
    return source.head.startswith(npy.MAGIC_PREFIX)


def is_npz(source: Source) -> bool:
    return source.head.startswith(b"PK") and b".npy" in source.head[:512]


def read_npy(source: Source, progress: Progress) -> WrittenMatrix:
    with refusing_damage(source.name), source.path.open("rb") as file:
        # An unpacked copy is about to be deleted.
        own = source.path if source.path.name == source.name else None
        array = _read_array(file, source.size, source.name, progress, own)
    return replace(matrix_from_arrays({source.title: array}, progress), format="NumPy")


def read_npz(source: Source, progress: Progress) -> WrittenMatrix:
    arrays = {}
    with refusing_damage(source.name), zipfile.ZipFile(source.path) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        total, done = 1 + sum(member.file_size for member in members), 0
        for member in members:
            name, size = member.filename.removesuffix(".npy"), member.file_size
            stage = within(progress, done / total, (done + size) / total)
            with archive.open(member) as file:
                arrays[name] = _read_array(file, size, f"The array {quoted(name)}", stage)
            done += size
    if {"format", "shape", "data"} <= arrays.keys():
        raise InputError(
            f"{source.name} holds a sparse matrix, whose absent cells could be zero or "
            "unknown. Save it as a full array."
        )
    return replace(matrix_from_arrays(arrays, within(progress, 1, 1)), format="NumPy")


def read_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """An array's shape, whether it is stored by columns, and its type."""
    first_version = npy.read_magic(file) == (1, 0)
    return (npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0)(file)


def _read_array(
    file: IO[bytes], size: int, what: str, progress: Progress, path: Path | None = None
) -> NDArray[Any]:
    """With its `path`, a large array of numbers is mapped."""
    shape, by_columns, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(
            f"{what} holds pickled Python objects, which are never opened because they can run "
            "code. Save it as plain numbers or text, for example with .astype(str)."
        )
    n_bytes = math.prod(shape) * dtype.itemsize
    if path and dtype.kind in "biuf" and is_large(math.prod(shape)):
        if file.tell() + n_bytes > size:
            raise EOFError
        whole = file.tell() + n_bytes == size
        return MappedFile.of(path, linkable=whole).array(file.tell(), shape, dtype, by_columns)
    require_room(n_bytes)
    if n_bytes > size:
        raise EOFError
    raw = np.empty(n_bytes, np.uint8)
    for start in range(0, n_bytes, _PIECE_BYTES):
        progress(Step(start / n_bytes, "Reading the file"))
        piece = raw[start : start + _PIECE_BYTES]
        if file.readinto(piece.data) < len(piece):  # type: ignore[attr-defined]
            raise EOFError
    return raw.view(dtype).reshape(shape, order="F" if by_columns else "C")
