"""Attaching objects or pictures to a ready matrix or a table by name, only to be seen."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from explorer.core.errors import InputError
from explorer.core.files import fingerprints
from explorer.core.progress import Progress, silent
from explorer.core.wording import counted, listed
from explorer.data.contents import Contents
from explorer.data.dataset import Dataset
from explorer.data.found import Request
from explorer.data.kinds import kind_of
from explorer.data.names import case_notes, composed
from explorer.data.notes import renewed


def takes_attachments(dataset: Dataset) -> bool:
    """Tell whether the data are a matrix or a table, which may stand for pictures or texts.

    Parameters
    ----------
    dataset : Dataset

    Returns
    -------
    bool
    """
    return not (dataset.objects and dataset.recipe) or kind_of(dataset.objects).is_tabular


def with_objects(dataset: Dataset, path: str | Path, progress: Progress = silent) -> Dataset:
    """Attach objects to a ready matrix or a table by name, so that they can be seen.

    Parameters
    ----------
    dataset : Dataset
        A ready matrix, or a table such as one of embeddings.
    path : str or Path
        The file or folder of objects.
    progress : callable, optional
        Receives each `Step`, and may raise `Cancelled`.

    Returns
    -------
    Dataset
        A copy with the objects and the same dissimilarities. Its notes list unmatched names.

    Raises
    ------
    InputError
        If no name matches, or the dissimilarities were computed from objects that are no table.
    """
    path = Path(path)
    if not takes_attachments(dataset):
        raise InputError(
            "The dissimilarities were computed from the objects that are shown. "
            f"Open {path.name} as data of its own instead."
        )
    ours = "table" if dataset.recipe else "matrix"
    reading = Contents(path).reading(progress)
    known = frozenset(() if dataset.unnamed_rows else dataset.names)
    found = reading(Request(known=known, progress=progress))
    items, notes = found.objects.items, []
    theirs = found.names or [str(row + 1) for row in range(len(items))]
    rows = _rows(dataset.names, theirs) if found.names or dataset.unnamed_rows else []
    in_order = not found.names or (not any(row is not None for row in rows) and not path.is_dir())
    if in_order and dataset.unnamed_rows == len(items):
        rows = [int(name) - 1 for name in dataset.names]
        notes.append(f"The {ours} has no names, so {path.name} was matched by position.")
    elif not found.names or all(row is None for row in rows):
        has = listed(theirs, 3) if found.names else f"{counted(len(items), 'object')} without names"
        raise InputError(
            f"No name in {path.name} is a name in the {ours}. It has {has}; the {ours} has "
            f"{listed(dataset.names, 3)}. Use the same names in both."
        )
    matched = [
        (row, name) for row, name in zip(rows, dataset.names, strict=True) if row is not None
    ]
    notes.insert(0, f"{counted(len(matched), 'object')} from {path.resolve().name}.")
    notes += case_notes(((_stem(theirs[row]), _stem(name)) for row, name in matched), path.name)
    if absent := [name for name, row in zip(dataset.names, rows, strict=True) if row is None]:
        notes.append(f"{path.name} has none for {counted(len(absent), 'name')}: {listed(absent)}.")
    if extra := [theirs[row] for row in sorted(set(range(len(items))).difference(rows))]:
        notes.append(
            f"The {ours} lacks {counted(len(extra), 'name')} of {path.name}: {listed(extra)}."
        )
    if isinstance(items, np.ndarray) and items.ndim == 2:
        items = items[[row or 0 for row in rows]]
        items[[row is None for row in rows]] = np.nan
    else:
        items = [None if row is None else items[row] for row in rows]
    shown = replace(found.objects, items=items)
    return replace(
        replace(dataset, attached=shown) if dataset.recipe else replace(dataset, objects=shown),
        notes=renewed(dataset.notes, "attached", notes),
        sources=dataset.sources + fingerprints(path),
    )


def _file_name(name: str) -> str:
    return re.split(r"[/\\]", composed(name))[-1]


def _stem(name: str) -> str:
    """The 1 of "GCA_5.1" is a version, not an ending."""
    return re.sub(r"\.[A-Za-z][A-Za-z0-9]{0,4}(\.gz)?$", "", _file_name(name))


def _folded(name: str) -> str:
    return _stem(name).casefold()


def _rows(names: Sequence[str], theirs: Sequence[str]) -> list[int | None]:
    """Each name's place among theirs. A looser spelling serves only where it is unambiguous."""
    rows: list[int | None] = [None] * len(names)
    spellings: list[Callable[[str], str]] = [composed, _file_name, _stem, _folded]
    for spelling in spellings:
        ours, others = list(map(spelling, names)), list(map(spelling, theirs))
        here, there, taken = Counter(ours), Counter(others), set(rows)
        row_of = {key: row for row, key in enumerate(others) if there[key] == 1 == here[key]}
        for at, key in enumerate(ours):
            if rows[at] is None and row_of.get(key) not in taken:
                rows[at] = row_of.get(key)
        if None not in rows:
            break
    return rows
