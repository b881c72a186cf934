"""NumPy arrays of objects: a table, a stack of series or images, or strings."""

import math
import re
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.core.progress import Progress, Step
from explorer.core.wording import counted, listed, quoted
from explorer.data.alignments import sequence_objects
from explorer.data.formats.bundles import Arrays
from explorer.data.formats.numpy_files import is_npy, is_npz, read_header
from explorer.data.found import Found, Reading, Request, fitting_content
from explorer.data.metadata import chosen_columns
from explorer.data.names import require_distinct
from explorer.data.objects import ObjectKind, Objects, written
from explorer.data.source import Source, refusing_damage
from explorer.data.tables.long import without_gaps
from explorer.data.tables.objects import found_in
from explorer.data.tables.table import table_of_numbers
from explorer.data.tables.titles import says

_OBJECT_KEYS = ("x", "data", "features", "images", "series", "spectra", "sequences", "texts")
_MATRIX_KEY = re.compile("d|dm|dis[st].*|matrix", re.I)
_FORMAT = "NumPy"

Header = tuple[tuple[int, ...], np.dtype[Any]]


def is_numpy(source: Source) -> bool:
    return is_npy(source) or is_npz(source)


def holds_no_matrix(source: Source) -> bool:
    """Whether the arrays' shapes alone show objects."""
    with suppress(InputError), refusing_damage(source.name):
        headers = _headers(source)
        if any(len(shape) == 2 and shape[0] == shape[1] > 1 for shape, _ in headers.values()):
            return False
        named = len(headers) > 1 and any(map(_MATRIX_KEY.fullmatch, headers))
        fit = _fitting(headers)
        sizes = {math.prod(shape) for shape, _ in headers.values()}
        # Coordinates are often saved beside their condensed distances.
        pairs = {math.comb(headers[key][0][0], 2) for key in fit if headers[key][0][0] > 3}
        return bool(fit) and not named and (len(headers) == 1 or sizes.isdisjoint(pairs))
    return False


def _headers(source: Source) -> dict[str, Header]:
    def header(file: IO[bytes]) -> Header:
        shape, _, dtype = read_header(file)
        return shape, dtype

    if is_npy(source):
        return {"X": header(BytesIO(source.head))}
    with zipfile.ZipFile(source.path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        return {name.removesuffix(".npy"): header(archive.open(name)) for name in names}


def _fitting(headers: Mapping[str, Header]) -> list[str]:
    """The arrays that could be the objects."""
    fit = []
    for key, (shape, dtype) in headers.items():
        if dtype.kind in "SU" and len(shape) == 1 and shape[0] > 1:
            fit += [key] * (len(headers) == 1 or key.casefold() in _OBJECT_KEYS)
        elif dtype.kind in "biuf" and 2 <= len(shape) <= 4 and math.prod(shape) > max(shape):
            fit.append(key)
    return [key for key in fit if key.casefold() in _OBJECT_KEYS][:1] or fit


def read_arrays(source: Source, progress: Progress) -> Reading:
    arrays = {}
    with refusing_damage(source.name):
        headers = _headers(source)
        if len(fit := _fitting(headers)) != 1 or any(d.hasobject for _, d in headers.values()):
            raise InputError(
                f"{source.name} has no one array of objects among {listed(list(headers))}, or it "
                'has pickled ones, which are never opened. Save plain arrays, the objects as "X".'
            )
        require_room(sum(math.prod(shape) * max(8, d.itemsize) for shape, d in headers.values()))
        with source.path.open("rb") as file:
            stored = np.load(file, allow_pickle=False)
            for at, key in enumerate(headers):
                progress(Step(at / len(headers), "Reading the file"))
                arrays[key] = stored if is_npy(source) else stored[key]
    return partial(_found, arrays.pop(fit[0]), arrays)


def _texts(array: NDArray[Any]) -> tuple[str, ...]:
    as_text = written if array.dtype.kind == "f" else str
    cells = array.ravel().tolist()
    return tuple(c.decode(errors="replace") if isinstance(c, bytes) else as_text(c) for c in cells)


def _found(array: NDArray[Any], others: Arrays, request: Request) -> Found:
    lists = {
        key: _texts(other)
        for key, other in others.items()
        if other.size in other.shape and other.dtype.kind in "biufSU"
    }
    if array.ndim == 2:
        classes = next((cells for key, cells in lists.items() if _is_class(key)), ())
        swap = request.transpose
        swap = len(classes) == array.shape[1] != len(array) if swap is None else swap
        table = table_of_numbers(_FORMAT, (array.T if swap else array).astype(float))
        found = replace(found_in(table, Request(request.content, False, "")), transposed=swap)
    else:
        found = _strings(array, request) if array.ndim == 1 else _stack(array, request)
    n = len(found.objects.items)
    for key, cells in lists.items():
        if len(cells) != n and key in ("y", "ids"):
            raise InputError(
                f"The array {quoted(key)} has {counted(len(cells), 'value')} for "
                f"{counted(n, 'object')}. Save it with one text or number for each object."
            )
    columns = {key: cells for key, cells in lists.items() if len(cells) == n}
    names = next((columns.pop(key) for key in list(columns) if says(key, "name")), None)
    require_distinct(names or (), lambda row: f"entry {row + 1}")
    offered = [key for key in columns if _is_class(key)] or columns
    choice = chosen_columns(columns, offered, request.label_column, request.group_column)
    return replace(found, names=names, columns=columns, choice=choice, spare={})


def _is_class(key: str) -> bool:
    return key.casefold() == "y" or says(key, "class")


def _strings(array: NDArray[Any], request: Request) -> Found:
    items = list(_texts(array))
    contents: tuple[ObjectKind, ...] = ("sequences", "texts")
    contents = contents[:: -1 if " " in items[0] else 1]
    kind = fitting_content(request, contents)
    objects, notes = sequence_objects(items) if kind == "sequences" else (Objects(kind, items), [])
    return Found(_FORMAT, objects, contents, notes=tuple(notes), guessed=True)


def _stack(array: NDArray[Any], request: Request) -> Found:
    """Of a series' two axes the shorter is the channels; an image has two long ones."""
    if array.ndim == 4 and array.shape[1] in (1, 3) and array.shape[3] not in (1, 3, 4):
        array = np.moveaxis(array, 1, 3)
    if np.isinf(array).any() or (array.ndim == 4 and array.shape[3] not in (1, 3, 4)):
        raise InputError(
            f"An array of the shape {array.shape} must hold finite series or images. Save it as "
            "objects by steps by channels, or objects by rows by columns by colours."
        )
    short, long = sorted(array.shape[1:3])
    contents: tuple[ObjectKind, ...] = ("images",) if array.ndim == 4 else ("series", "images")
    if short >= 8 and (long <= 2 * short or array.dtype == np.uint8):
        contents = contents[::-1]
    if (kind := fitting_content(request, contents)) == "series":
        steps = array if array.shape[1] == long else array.swapaxes(1, 2)
        places = [f"entry {row + 1}" for row in range(len(array))]
        items, notes = without_gaps(list(steps.astype(float)), places)
        notes.append(f"Each series was read as {long:,} steps in {counted(short, 'channel')}.")
    else:
        if array.ndim == 4:
            array = array[..., 0] if array.shape[3] == 1 else array[..., :3]
        shades, notes = request.shades(array)
        items = list(np.ascontiguousarray(shades))
    return Found(_FORMAT, Objects(kind, items), contents, notes=tuple(notes), guessed=True)
