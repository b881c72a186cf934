"""New cases that a script hands over: lists, arrays, mappings and data frames."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.core.checks import as_rows
from explorer.core.errors import InputError
from explorer.data.kinds import kind_of
from explorer.data.new_cases.arrival import Arrival, Holds, choice_between
from explorer.data.new_cases.block import Block
from explorer.data.new_cases.known import Known
from explorer.data.new_cases.matching import matched
from explorer.data.new_cases.raw_tables import has_known_width, names_features, objects_in
from explorer.data.new_cases.value_files import of_table
from explorer.data.object_readers.table import Table
from explorer.data.object_readers.text_tables import table_from_rows
from explorer.data.objects import Objects
from explorer.data.objects.items import is_table, lengths, naming


def arrival_of(source: Any, known: Known, holds: Holds | None) -> Arrival:
    like = known.objects
    if isinstance(source, Objects):
        return Arrival(None, source)
    if hasattr(source, "columns") and hasattr(source, "itertuples"):
        return _of_frame(source, known, like, holds)
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise InputError("Give the new cases as a path, a list, an array or a data frame.")
    names = tuple(map(str, source)) if isinstance(source, Mapping) else None
    items = list(source.values()) if isinstance(source, Mapping) else source
    items = items if isinstance(items, np.ndarray) else list(items)
    if not np.iterable(items) or not len(items):
        raise InputError("There are no new cases. Give at least one.")
    if isinstance(items[0], int | float | np.number):
        items = np.asarray(items)[None]  # One object, or its one row of dissimilarities.
    if like is None and (holds == "objects" or isinstance(items[0], str)):
        raise no_measure(known)
    if like is not None and (holds or _likely(items, known, like)) == "objects":
        with naming(lambda index: f"New object {index + 1}"):
            objects, notes = kind_of(like).new_from_python(list(items), like, known.data.notes)
        return Arrival(names, objects, notes=tuple(notes))
    return _of_rows(items, names, known, holds)


def no_measure(known: Known) -> InputError:
    example = known.data.names[known.needed[0]]
    return InputError(
        "The study was made from a ready matrix, so its measure is unknown. Give a table of the "
        f'new cases\' dissimilarities to its objects, under their names, such as "{example}".'
    )


def _likely(items: Any, known: Known, like: Objects) -> Holds:
    """Rows of numbers are dissimilarities only if they can be nothing else."""
    first = np.asarray(items[0])
    if first.dtype.kind not in "fiu" or first.shape not in ((len(known.data),), known.needed.shape):
        return "objects"
    if kind_of(like).has_any_length or (is_table(like) and len(first) in lengths(like)[:1]):
        raise choice_between(
            f"What are these rows of {len(first):,} numbers?", "objects", "dissimilarities"
        )
    return "dissimilarities"


def _of_rows(
    items: Any, names: tuple[str, ...] | None, known: Known, holds: Holds | None
) -> Arrival:
    """By position: a column for each known object, or for each needed one."""
    data, width = known.data, np.size(items[0])
    with_each_other = known.joining and width == len(data) + len(items)
    if known.joining and not with_each_other and (width != len(data) or len(items) > 1):
        raise InputError(
            f"The new objects have {width:,} columns. Give one for each of the study's "
            f"{len(data):,} objects, and then one for each of the {len(items):,} new ones."
        )
    if not with_each_other and width not in (len(data), len(known.needed)):
        raise InputError(
            f"The new cases have {width:,} columns. Give one for each of the study's "
            f"{len(data):,} objects, or for each of the {len(known.needed):,} that the model "
            "needs, in the study's order."
        )
    if data.kind != "distance" and holds is None:
        raise choice_between(
            "The study was made from similarities. And these?", "similarities", "dissimilarities"
        )
    try:
        values = np.array(items, np.float64)
    except (TypeError, ValueError):
        values = as_rows(items, width).astype(np.float64)
    if values.ndim != 2:
        raise InputError(f"The array has the shape {values.shape}. Give a row for each new case.")
    columns = data.names if width == len(data) else [data.names[at] for at in known.needed]
    # No object's name holds a line break, so these cannot be taken for known ones.
    rows = [f"{name}\n" for name in names or range(1, len(values) + 1)]
    if with_each_other:
        columns = [*data.names, *rows]
    try:
        return replace(matched(Block(rows, columns, values), known, holds), names=names)
    except InputError as error:
        error.args = (str(error).replace("\n", ""),)
        raise


def _of_frame(frame: Any, known: Known, like: Objects | None, holds: Holds | None) -> Arrival:
    table = _table(frame)
    titles = table.titles or ()
    down = known.coverage(table.text(0)) > 0.5 and not table.worded[1:].any()
    raw = like is not None and (
        names_features(titles, like)
        or not (known.are_known(titles) or (down and not has_known_width(table.width - 1, like)))
    )
    if holds == "objects" or (holds is None and raw):
        if like is None:
            raise no_measure(known)
        return objects_in(table, known)
    return matched(of_table(table, known), known, holds)


def _table(frame: Any) -> Table:
    """An index that only counts the rows is no column."""
    named = type(frame.index).__name__ != "RangeIndex"
    titles = ["id"] * named + [str(title) for title in frame.columns]
    rows = enumerate(frame.itertuples(index=named, name=None), 1)
    cells = ((at, [str(cell).strip() for cell in row]) for at, row in rows)
    return replace(table_from_rows("table", cells, ".", titles), unit="row")
