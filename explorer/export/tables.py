"""Results as tables for a spreadsheet. Each also opens as a label table."""

import csv
import io
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from explorer.core.errors import InputError
from explorer.core.files import replacing
from explorer.data.dataset import Dataset
from explorer.data.names import guarded
from explorer.study.data_edits import excluded_objects, mask_of
from explorer.study.readout import Readout


def save_clusters(readout: Readout, path: str | PathLike[str]) -> None:
    assert readout.clusters
    columns = {
        "id": readout.data.names,
        "cluster": (readout.names[cluster] for cluster in readout.winners),
        "outlier": _yes_or_no(readout.clusters.clustering.outliers),
    }
    _save(columns, Path(path))


def save_labels(data: Dataset, path: str | PathLike[str]) -> None:
    """Each object's class as corrected and as opened, and whether it is excluded."""
    unlabelled = [""] * len(data)
    columns = {
        "id": data.names,
        "label": data.labels or unlabelled,
        "original label": (data.original or data).labels or unlabelled,
        "excluded": _yes_or_no(mask_of(excluded_objects(data), len(data))),
    }
    _save(columns, Path(path))


def _yes_or_no(flags: Iterable[object]) -> list[str]:
    return ["yes" if flag else "no" for flag in flags]


def _save(columns: Mapping[str, Iterable[str]], path: Path) -> None:
    if path.suffix.lower() != ".csv":
        raise InputError(f"This table is written as CSV. End “{path.name}” with .csv.")
    text = io.StringIO()
    rows = zip(*(map(guarded, cells) for cells in columns.values()), strict=True)
    csv.writer(text).writerows([list(columns), *rows])
    with replacing(path) as stream:
        # Excel needs the byte-order mark to take the file as UTF-8.
        stream.write(text.getvalue().encode("utf-8-sig"))
