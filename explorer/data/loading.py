"""From a file to a dataset."""

import csv
from pathlib import Path

import numpy as np

from explorer.core.dissimilarities import DenseMatrix
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.data.dataset import Dataset
from explorer.data.labels import with_labels


def load(
    path: str | Path,
    labels: str | Path | None = None,
    label_column: str | None = None,
    group_column: str | None = None,
    measure: str | None = None,
    kind: str | None = None,
    *,
    missing: str | None = None,
    progress: Progress = silent,
) -> Dataset:
    """Open a square matrix, with labels from a table joined by name."""
    path = Path(path)
    try:
        if path.suffix == ".npz":
            with np.load(path) as stored:
                values, names = stored["D"], tuple(map(str, stored["ids"]))
                classes = tuple(map(str, stored["y"])) if "y" in stored else None
        else:
            rows = list(csv.reader(path.read_text().splitlines()))[1:]
            values = np.array([row[1:] for row in rows], float)
            names, classes = tuple(row[0] for row in rows), None
    except (OSError, ValueError) as error:
        raise InputError(f"{path.name} cannot be read: {error}") from error
    dataset = Dataset(path.stem, names, DenseMatrix(values), classes)
    return with_labels(dataset, labels, label_column, group_column) if labels else dataset
