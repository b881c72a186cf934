"""Giving a dataset its classes and groups."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from explorer.core.errors import InputError
from explorer.core.files import fingerprints
from explorer.core.wording import counted, listed, quoted
from explorer.data.dataset import Dataset
from explorer.data.metadata import (
    Columns,
    chosen_columns,
    likely_replicates,
    one_spelling,
    replicates_hint,
    title_among,
)
from explorer.data.name_parts import part_titled
from explorer.data.notes import fact_of, renewed
from explorer.data.ranges import UNCUT, Cutting, Ranges, ranges_for
from explorer.data.source import opened
from explorer.data.tables.joining import joined_table


def with_labels(
    dataset: Dataset,
    path: str | Path,
    label_column: str | None = None,
    group_column: str | None = None,
    ranges: Cutting | None = None,
) -> Dataset:
    """Join a table of classes, groups and other columns to a dataset by name.

    Parameters
    ----------
    dataset : Dataset
    path : str or Path
        The table.
    label_column : str, optional
        The column of classes, which replace earlier ones; "" for none. By default, the one column
        that can be the class.
    group_column : str, optional
        The column of replicate groups. By default, earlier replicates stay.
    ranges : int, list of float or "none", optional
        Cuts a column of measurements into classes, as in `load`.

    Returns
    -------
    Dataset
        A copy with the table's columns. Objects that it has no row for keep their values.

    Raises
    ------
    InputError
        If the table cannot be read or joined.
    ChoiceNeeded
        If the column of classes, or its ranges, must be chosen.
    """
    dataset = replace(dataset, sources=dataset.sources + fingerprints(path))
    with opened(path) as source:
        table = joined_table(source, dataset)
    notes = list(table.notes)
    if table.absent and not dataset.metadata.keys().isdisjoint(table.columns):
        notes.append("The objects without a row keep the values that they had.")
    earlier = dataset.groups if group_column is None else None
    group_column = (group_column_of(dataset) or "") if earlier else group_column
    dataset = _with_columns(dataset, table.columns, table.absent)
    dataset = with_name_parts(dataset, (label_column, group_column))
    choice = chosen_columns(dataset.metadata, table.columns, label_column, group_column)
    if choice.question:
        raise choice.question
    dataset, title = with_ranges(dataset, choice.label, ranges)
    dataset = with_classes(dataset, title, choice.group, (*notes, *choice.notes))
    return replace(dataset, groups=dataset.groups or earlier)


def with_ranges(dataset: Dataset, column: str, cutting: Cutting | None) -> tuple[Dataset, str]:
    """The dataset, with a column of ranges if `column` is cut, and the title of the classes."""
    if not column and cutting is not None and str(cutting) != UNCUT:
        raise InputError("There are no classes to cut into ranges. Choose their column too.")
    if cutting is None and dataset.column_types.get(column) in ("category", "text"):
        return dataset, column
    ranges = ranges_for(column, dataset.metadata[column], cutting) if column else None
    if ranges is None or ranges in dataset.ranges:
        return dataset, ranges.title if ranges else column
    return _with_columns(replace(dataset, ranges=(*dataset.ranges, ranges)), {}), ranges.title


def with_name_parts(dataset: Dataset, titles: Iterable[str | None]) -> Dataset:
    """The dataset with a column for each title that asks for a part, such as "name: part 1"."""
    for title in map(str, filter(None, titles)):
        if title not in dataset.metadata and (part := part_titled(title, dataset.metadata)):
            if not any(cells := part.of(dataset.names, dataset.metadata)):
                raise InputError(f"No object has the part {quoted(title)}. Choose an earlier one.")
            dataset = replace(
                dataset,
                metadata={**dataset.metadata, title: cells},
                name_parts=(*dataset.name_parts, part),
            )
    return dataset


def _with_columns(dataset: Dataset, columns: Columns, absent: Collection[int] = ()) -> Dataset:
    """Objects without a row keep their values. Ranges follow the column that they were cut from."""
    metadata = dict(dataset.metadata)
    for title, cells in columns.items():
        old = metadata.get(title, cells)
        metadata[title] = tuple(old[at] if at in absent else c for at, c in enumerate(cells))
    for ranges in dataset.ranges:
        if ranges.column in columns or ranges.title not in metadata:
            metadata[ranges.title] = ranges.of(metadata[ranges.column])
    return replace(dataset, metadata=metadata)


def with_groups(dataset: Dataset, column: str | None) -> Dataset:
    """The dataset with another column as its replicates, and no note on the earlier choice."""
    answered = ("replicates", "unused replicates")
    return replace(
        dataset,
        groups=with_classes(dataset, "", column).groups,
        notes=tuple(note for note in dataset.notes if fact_of(note).topic not in answered),
    )


def with_classes(
    dataset: Dataset, label_column: str, group_column: str | None, notes: Sequence[str] = ()
) -> Dataset:
    """The dataset with columns of its own `metadata` as classes and groups."""
    notes = list(notes)
    labels = groups = None
    if title := title_among(dataset.metadata, "label_column", label_column):
        labels = one_spelling(dataset.metadata[title], True, dataset.literal_cells)
        notes += _class_notes(dataset, title, labels)
    if title := title_among(dataset.metadata, "group_column", group_column):
        groups = one_spelling(dataset.metadata[title], False, dataset.literal_cells)
    return replace(
        dataset,
        labels=labels if labels and any(labels) else None,
        groups=groups,
        notes=renewed(dataset.notes, "labels", notes),
    )


def class_column_of(dataset: Dataset) -> str | None:
    """The metadata column that the classes come from, if it is there."""
    columns = dataset.metadata.items() if dataset.labels else ()
    literal = dataset.literal_cells
    fitting = (t for t, cells in columns if one_spelling(cells, True, literal) == dataset.labels)
    return next(fitting, None)


def ranges_of(dataset: Dataset, column: str | None) -> Ranges | None:
    """How a metadata column was cut from another, if it was."""
    return next((ranges for ranges in dataset.ranges if ranges.title == column), None)


def group_column_of(dataset: Dataset) -> str | None:
    """The metadata column that the replicates come from, if it is there."""
    columns = dataset.metadata.items() if dataset.groups else ()
    literal = dataset.literal_cells
    fitting = (t for t, cells in columns if one_spelling(cells, False, literal) == dataset.groups)
    return next(fitting, None)


def unused_replicates(dataset: Dataset, advising: bool = True, testing: bool = False) -> str:
    """A warning if no replicates are kept together, though a column seems to mark them."""
    likely = {} if dataset.groups else likely_replicates(dataset.metadata)
    titles = (title for title, cells in likely.items() if one_spelling(cells) != dataset.labels)
    return next((replicates_hint(title, advising, testing) for title in titles), "")


def _class_notes(dataset: Dataset, title: str, labels: Sequence[str]) -> list[str]:
    notes = []
    pairs = dict(zip(dataset.metadata[title], labels, strict=True))
    if merged := [(cell, label) for cell, label in pairs.items() if label and cell != label]:
        shown = ", ".join(f"{quoted(cell)} as {quoted(label)}" for cell, label in merged[:5])
        notes.append(f"Spellings that differ only in case or spaces are one class: read {shown}.")
    if absent := [name for name, label in zip(dataset.names, labels, strict=True) if not label]:
        marks = [cell for cell, label in pairs.items() if cell and not label]
        reason = f" ({listed(marks)} counts as none)" if marks else ""
        notes.append(f"No class{reason} for {counted(len(absent), 'object')}: {listed(absent)}.")
    if len(classes := set(labels) - {""}) == 1:
        notes.append(
            f"The column {quoted(title)} has only one class, {quoted(classes.pop())}. "
            "Classifying needs two; typical cases and clusters can be found without."
        )
    return notes
