"""MATLAB's .mat files: version 5 to 7 through SciPy, and 7.3, which is HDF5, through h5py."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.core.progress import Progress, within
from explorer.data.child_process import load_array, read_in_child, save_array
from explorer.data.formats.bundles import matrix_from_arrays
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.source import Source

Variables = Iterator[tuple[str, NDArray[Any]]]
Saved = tuple[str, tuple[int, ...], str | None]
"""A variable's name, shape and file. Nested cells have no file: only pickle could write them."""

_VERSION_5, _VERSION_7_3 = (b"\x00\x01IM", b"\x01\x00MI"), (b"\x00\x02IM", b"\x02\x00MI")


def is_matlab(source: Source) -> bool:
    return source.head[124:128] in _VERSION_5 + _VERSION_7_3


def read_matlab(source: Source, progress: Progress) -> WrittenMatrix:
    """The fields of a structure count as variables."""
    is_old = source.head[124:128] in _VERSION_5
    read, library = (_save_version_5, "scipy.io") if is_old else (_save_version_7_3, "h5py")
    with read_in_child(read, library, source) as (variables, folder):
        arrays = {
            name: load_array(folder / file, source) if file else np.empty(shape, object)
            for name, shape, file in variables
        }
    return replace(matrix_from_arrays(arrays, within(progress, 1, 1)), format="MATLAB")


def _save_version_5(path: Path, folder: Path) -> list[Saved]:
    return _save(_version_5(path), folder)


def _save_version_7_3(path: Path, folder: Path) -> list[Saved]:
    return _save(_version_7_3(path), folder)


def _save(variables: Variables, folder: Path) -> list[Saved]:
    saved = []
    for at, (name, array) in enumerate(variables):
        if array.size > 1:
            file = None if array.dtype.hasobject else f"{at}.npy"
            if file:
                save_array(array, folder / file)
            saved.append((name, array.shape, file))
    return saved


def _version_5(path: Path) -> Variables:
    from scipy.io import loadmat, whosmat

    with path.open("rb") as file:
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


def _version_7_3(path: Path) -> Variables:
    import h5py

    with path.open("rb") as stream, h5py.File(stream) as file:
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
                    yield key, _dataset(field)


def _dataset(dataset: Any) -> NDArray[Any]:
    """HDF5 lists the axes in the opposite order to MATLAB."""
    require_room(dataset.nbytes)
    if dataset.dtype == object:
        cells = (dataset.file[reference] for reference in dataset[()].flat)
        texts = ["".join(_texts(cell)) if _is_text(cell) else "" for cell in cells]
        return np.array(texts if any(texts) else [])
    if _is_text(dataset):
        return np.array(_texts(dataset))
    return np.asarray(dataset[()]).T


def _is_text(dataset: Any) -> bool:
    attributes = dataset.attrs
    return attributes.get("MATLAB_class") in (b"char", "char") and "MATLAB_empty" not in attributes


def _texts(dataset: Any) -> list[str]:
    codes = np.atleast_2d(dataset[()].T).astype("<u2")
    return [row.tobytes().decode("utf-16-le") for row in codes]
