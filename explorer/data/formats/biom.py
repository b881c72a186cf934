"""BIOM tables of counts: JSON (version 1) and HDF5 (version 2)."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.core.progress import Progress, Step
from explorer.data.child_process import load_array, read_in_child, save_array
from explorer.data.found import Found, Reading, Request, fitting_content
from explorer.data.metadata import chosen_columns
from explorer.data.names import require_distinct
from explorer.data.objects import ObjectKind, Objects
from explorer.data.source import Source, refusing_damage
from explorer.data.taxonomy import feature_names, is_lineage

_HDF5 = b"\x89HDF\r\n\x1a\n"
_SPARSE_PARTS = ("data", "indices", "indptr")
_JSON_KEY = re.compile(rb'Biological Observation Matrix|"matrix_type"|"matrix_element_type"')

Axis = tuple[list[str], dict[str, tuple[str, ...]]]
"""The ids of the samples or of the features, and columns that describe them."""


def is_biom(source: Source) -> bool:
    if source.head.startswith(_HDF5):
        return b"biom-format" in source.head or b"observation" in source.head
    return source.head.lstrip(b"\xef\xbb\xbf \r\n\t")[:1] == b"{" and bool(
        _JSON_KEY.search(source.head)
    )


def read_biom(source: Source, progress: Progress) -> Reading:
    progress(Step(0, "Reading the table"))
    if source.head.startswith(_HDF5):
        samples, features, counts = _from_hdf5(source, progress)
    else:
        with refusing_damage(source.name):
            samples, features, counts = _from_json(source, progress)
    if not counts.size or not np.isfinite(counts).all():
        raise InputError(f"{source.name} has no counts, or some are unknown. Export it again.")
    return partial(_found, samples, features, counts)


def _text(value: Any) -> str:
    if isinstance(value, list | np.ndarray):
        return "; ".join(filter(None, map(_text, value)))
    return value.decode() if isinstance(value, bytes) else "" if value is None else str(value)


def _zeros(samples: Axis, features: Axis) -> Floats:
    require_room(8 * len(samples[0]) * len(features[0]))
    return np.zeros((len(samples[0]), len(features[0])))


def _from_json(source: Source, progress: Progress) -> tuple[Axis, Axis, Floats]:
    def axis(entries: Sequence[Mapping[str, Any]]) -> Axis:
        described = [entry.get("metadata") or {} for entry in entries]
        titles = dict.fromkeys(title for entry in described for title in entry)
        columns = {title: tuple(_text(entry.get(title)) for entry in described) for title in titles}
        return [_text(entry["id"]) for entry in entries], columns

    table = json.loads(source.path.read_bytes())
    progress(Step(0.7, "Reading the table"))
    samples, features = axis(table["columns"]), axis(table["rows"])
    counts, data = _zeros(samples, features), np.array(table["data"], float)
    if table["matrix_type"] == "dense":
        counts[:] = data.reshape(counts.shape[::-1]).T
    elif data.size:
        feature, sample, count = data.T
        counts[sample.astype(np.uintp), feature.astype(np.uintp)] = count
    return samples, features, counts


def _from_hdf5(source: Source, progress: Progress) -> tuple[Axis, Axis, Floats]:
    with read_in_child(_save_hdf5, "h5py", source) as (axes, folder):
        data, feature, starts = (load_array(folder / part, source) for part in _SPARSE_PARTS)
    samples, features = (
        (ids, {title: tuple(cells) for title, cells in columns.items()}) for ids, columns in axes
    )
    counts = _zeros(samples, features)
    with refusing_damage(source.name):
        for sample in range(len(counts)):
            progress(Step(sample / len(counts), "Reading the table"))
            part = slice(starts[sample], starts[sample + 1])
            counts[sample, feature[part]] = data[part]
    return samples, features, counts


def _save_hdf5(path: Path, folder: Path) -> tuple[Axis, Axis]:
    """In the child process: save the parts of the sparse matrix, and return its two axes."""
    import h5py

    def axis(group: Any) -> Axis:
        ids = list(map(_text, group["ids"][:]))
        described = group.get("metadata", {}).items()
        columns = {key: tuple(map(_text, cells[:])) for key, cells in described}
        return ids, {key: cells for key, cells in columns.items() if len(cells) == len(ids)}

    with h5py.File(path, "r") as file:
        for part in _SPARSE_PARTS:
            save_array(file[f"sample/matrix/{part}"][:], folder / part)
        return axis(file["sample"]), axis(file["observation"])


def _found(samples: Axis, features: Axis, counts: Floats, request: Request) -> Found:
    contents: tuple[ObjectKind, ...] = ("features",) if counts.min() < 0 else ("counts", "features")
    kind = fitting_content(request, contents)
    swap = request.transpose
    if swap is None:
        swap = not request.known.isdisjoint(features[0]) and request.known.isdisjoint(samples[0])
    if swap:
        samples, features, counts = features, samples, np.ascontiguousarray(counts.T)
    (names, columns), (titles, described) = samples, features
    require_distinct(names, lambda row: f"entry {row + 1}")
    lineages = next((cells for key, cells in described.items() if key.lower() == "taxonomy"), None)
    choice = chosen_columns(columns, columns, request.label_column, request.group_column)
    if lineages:
        titles = list(feature_names(titles, lineages, request.features))
    elif any(map(is_lineage, titles[:20])):
        lineages = tuple(titles)
    return Found(
        "BIOM",
        Objects(kind, counts, tuple(titles), lineages=lineages or ()),
        contents,
        tuple(names),
        columns,
        choice,
        transposed=swap,
    )
