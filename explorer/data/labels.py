"""Classes and groups from a table, joined by name."""

import csv
from dataclasses import replace
from pathlib import Path

from explorer.data.choices import ChoiceNeeded
from explorer.data.dataset import Dataset


def with_labels(
    dataset: Dataset,
    path: str | Path,
    label_column: str | None = None,
    group_column: str | None = None,
) -> Dataset:
    """The dataset with the classes, groups and other columns of a label table."""
    header, *rows = csv.reader(Path(path).read_text().splitlines())
    row_of = {row[0]: row for row in rows}
    metadata = {
        title: tuple(row_of[name][at] if name in row_of else "" for name in dataset.names)
        for at, title in enumerate(header[1:], 1)
    }
    if label_column is None and len(metadata) > 1:
        choices = {title: f"{len(set(cells))} classes" for title, cells in metadata.items()}
        raise ChoiceNeeded("label_column", "Which column holds the classes?", choices)
    labels = metadata.get(header[1] if label_column is None else label_column)
    return replace(
        dataset, metadata=metadata, labels=labels, groups=metadata.get(group_column or "")
    )
