"""Giving a dataset its classes and groups."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from explorer.core.errors import InputError
from explorer.core.wording import counted, listed, quoted
from explorer.data.categories import natural_order
from explorer.data.choices import ChoiceNeeded
from explorer.data.dataset import Dataset
from explorer.data.label_table import joined_table
from explorer.data.readers.cells import number
from explorer.data.source import opened

Columns = Mapping[str, tuple[str, ...]]

# "None" and "-" are absent from this list: they are often the name of a control or a result.
_NO_LABEL = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "?"})
_NOTE_PREFIX = "Labels: "


def with_labels(
    dataset: Dataset,
    path: str | Path,
    label_column: str | None = None,
    group_column: str | None = None,
) -> Dataset:
    """The dataset with the classes, groups and other columns of a table, joined by name.

    Earlier classes and groups are replaced. `label_column=""` means no classes; with None, the
    one column that can be the class serves, or `ChoiceNeeded` lists the candidates.
    """
    with opened(path) as source:
        table = joined_table(source, dataset)
    dataset = replace(dataset, metadata={**dataset.metadata, **table.columns})
    notes = list(table.notes)
    if label_column is None:
        group = _title(dataset.metadata, "group_column", group_column)
        others = {title: cells for title, cells in table.columns.items() if title != group}
        label_column = _only_candidate(others)
        if len(others) > 1 and label_column:
            notes.append(f"Only the column {quoted(label_column)} can hold classes, and was used.")
        elif others and not label_column:
            notes.append("No column sorts the objects into classes.")
    return with_classes(dataset, label_column, group_column, notes)


def with_classes(
    dataset: Dataset, label_column: str, group_column: str | None, notes: Sequence[str] = ()
) -> Dataset:
    """The dataset with columns of its own `metadata` as classes and groups."""
    notes = list(notes)
    labels = groups = None
    if title := _title(dataset.metadata, "label_column", label_column):
        labels = _one_spelling(dataset.metadata[title])
        notes += _class_notes(dataset, title, labels)
    if title := _title(dataset.metadata, "group_column", group_column):
        groups = _one_spelling(dataset.metadata[title], fold_case=False)
    earlier = [note for note in dataset.notes if not note.startswith(_NOTE_PREFIX)]
    return replace(
        dataset,
        labels=labels if labels and any(labels) else None,
        groups=groups,
        notes=(*earlier, *(_NOTE_PREFIX + note for note in notes)),
    )


def _title(columns: Columns, option: str, wanted: str | None) -> str | None:
    if not wanted or wanted in columns:
        return wanted
    alike = [title for title in columns if title.casefold() == str(wanted).strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    cause = f"There is no column {quoted(str(wanted))}."
    if not columns:
        raise InputError(f"{cause} Open the matrix with a table of labels that has it.")
    noun, plural = ("class", "classes") if option == "label_column" else ("group", "groups")
    choices = {title: _description(cells, noun) for title, cells in columns.items()}
    raise ChoiceNeeded(option, f"{cause} Which column holds the {plural}?", choices)


def _one_spelling(cells: Sequence[str], fold_case: bool = True) -> tuple[str, ...]:
    """Spellings that differ only in case or spaces all become the most frequent of them."""
    usual: dict[str, str] = {}
    spelling = {}
    for cell, _ in sorted(Counter(cells).items(), key=lambda item: (-item[1], item[0])):
        key = " ".join(cell.casefold().split()) if fold_case else cell
        spelling[cell] = "" if cell in _NO_LABEL else usual.setdefault(key, cell)
    return tuple(spelling[cell] for cell in cells)


def _description(cells: Sequence[str], noun: str = "class") -> str:
    names = sorted(set(_one_spelling(cells)) - {""}, key=natural_order)
    shown = ", ".join(name[:30] for name in names[:4]) + ", ..." * (len(names) > 4)
    return f"{counted(len(names), noun)}: {shown}" if names else "empty"


def _can_be_classes(cells: Sequence[str]) -> bool:
    """Not a constant, a second name or a measurement."""
    labels = [label for label in _one_spelling(cells) if label]
    names = set(labels)
    values = [number(name, "," if "," in name else ".") for name in names]
    if None not in values and len(names) > max(2, len(labels) / 2):
        return False
    return 1 < len(names) < len(labels)


def _only_candidate(columns: Columns) -> str:
    candidates = [title for title, cells in columns.items() if _can_be_classes(cells)]
    if len(candidates) > 1:
        choices = {title: _description(columns[title]) for title in candidates}
        raise ChoiceNeeded("label_column", "Which column holds the classes?", choices)
    if not candidates and len(columns) == 1:
        # A lone column of words is meant as the class, however it falls.
        candidates = [
            title
            for title, cells in columns.items()
            if len(set(cells)) <= 3 or any(number(cell) is None for cell in cells)
        ]
    return candidates[0] if candidates else ""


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
