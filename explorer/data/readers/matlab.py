"""MATLAB's .mat files: version 5 to 7 through SciPy, and 7.3, which is HDF5, through h5py."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import row_blocks
from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.core.progress import Progress, Step, within
from explorer.data.files.archives import refusing_damage
from explorer.data.files.hdf5_check import check_heaps
from explorer.data.files.source import Source
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.readers.arrays import matrix_from_arrays
from explorer.data.readers.matlab_check import check_elements

Variables = Iterator[tuple[str, NDArray[Any]]]

_VERSION_5, _VERSION_7_3 = (b"\x00\x01IM", b"\x01\x00MI"), (b"\x00\x02IM", b"\x02\x00MI")


def is_matlab(source: Source) -> bool:
    return source.head[124:128] in _VERSION_5 + _VERSION_7_3


def read_matlab(source: Source, progress: Progress) -> WrittenMatrix:
    """The fields of a structure count as variables."""
    read = _version_5 if source.head[124:128] in _VERSION_5 else _version_7_3
    with refusing_damage(source.name), warnings.catch_warnings(action="ignore"):
        arrays = {name: array for name, array in read(source, progress) if array.size > 1}
    return replace(matrix_from_arrays(arrays, within(progress, 1, 1)), format="MATLAB")


def _version_5(source: Source, progress: Progress) -> Variables:
    from scipy.io import loadmat, whosmat

    with source.path.open("rb") as file:
        check_elements(file, source.size, progress)
        contents = whosmat(file)
        require_room(sum(8 * math.prod(shape) for _, shape, kind in contents if kind != "sparse"))
        _require_full([kind == "sparse" for _, shape, kind in contents if math.prod(shape) > 1])
        variables = loadmat(file, simplify_cells=True)
    for name, value in variables.items():
        for key, field in value.items() if isinstance(value, dict) else [(name, value)]:
            if isinstance(field, np.ndarray) and not name.startswith("__"):
                yield f"{name}.{key}" if key != name and key in variables else key, _plain(field)


def _plain(array: NDArray[Any]) -> NDArray[Any]:
    """A cell array of texts or single numbers as an array of texts."""
    if array.dtype == object and all(np.size(cell) <= 1 for cell in array.flat):
        return np.array([str(cell) if np.size(cell) else "" for cell in array.flat])
    return array


def _require_full(sparse: list[bool]) -> None:
    if sparse and all(sparse):
        raise InputError(
            "The file holds a sparse matrix, whose absent cells could be zero or unknown. "
            "Save it with full()."
        )


def _version_7_3(source: Source, progress: Progress) -> Variables:
    import h5py

    with source.path.open("rb") as stream, h5py.File(stream) as file:
        check_heaps(stream, source.size, progress)
        variables = {name: item for name, item in file.items() if not name.startswith("#")}
        _require_full(["MATLAB_sparse" in item.attrs for item in variables.values()])
        for name, item in variables.items():
            is_structure = isinstance(item, h5py.Group) and "MATLAB_sparse" not in item.attrs
            for key, field in item.items() if is_structure else [(name, item)]:
                if isinstance(field, h5py.Dataset) and not {
                    "MATLAB_empty",
                    "MATLAB_object_decode",
                } & set(field.attrs):
                    key = f"{name}.{key}" if key != name and key in variables else key
                    yield key, _dataset(field, progress)


def _dataset(dataset: Any, progress: Progress) -> NDArray[Any]:
    """HDF5 lists the axes in the opposite order to MATLAB."""
    require_room(dataset.nbytes)
    if dataset.dtype == object:
        texts = []
        for at, reference in enumerate(dataset[()].flat):
            if at % 256 == 0:
                progress(Step(0, "Reading the file"))
            cell = dataset.file[reference]
            texts.append("".join(_texts(cell)) if _is_text(cell) else "")
        return np.array(texts if any(texts) else [])
    if _is_text(dataset):
        return np.array(_texts(dataset))
    if dataset.ndim != 2:
        return np.asarray(dataset[()]).T
    array = np.empty(dataset.shape, dataset.dtype)
    height, width = dataset.shape
    # A block of whole chunks, lest each be unpacked several times.
    chunk_cells = (dataset.chunks or (1,))[0] * width
    for rows in row_blocks(height, width, chunk_cells * (1 + 2**20 // (1 + chunk_cells))):
        progress(Step(0, "Reading the file"))
        array[rows] = dataset[rows]
    return array.T


def _is_text(dataset: Any) -> bool:
    attributes = dataset.attrs
    return attributes.get("MATLAB_class") in (b"char", "char") and "MATLAB_empty" not in attributes


def _texts(dataset: Any) -> list[str]:
    codes = np.atleast_2d(dataset[()].T).astype("<u2")
    return [row.tobytes().decode("utf-16-le") for row in codes]
