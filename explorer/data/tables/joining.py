"""Finding each object's row in a table of labels, by name or else by position."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from explorer.core.errors import InputError
from explorer.core.wording import counted, listed, quoted
from explorer.data.dataset import Dataset
from explorer.data.names import as_r_writes, by_folded_case, case_notes, in_case_of
from explorer.data.source import Source
from explorer.data.tables.cells import number
from explorer.data.tables.label_rows import (
    ID_TITLE,
    Record,
    folded_name,
    header_among,
    is_comment,
    normal,
    rows_in,
    titled_columns,
)
from explorer.data.tables.rows import is_table

_CLASS_TITLE = re.compile(r"class(es)?|labels?|groups?|category|type|target", re.I)
_MOST_BYTES = 50_000_000


@dataclass(frozen=True)
class Joined:
    """The table's columns in the objects' order, empty where an object has no row."""

    columns: dict[str, tuple[str, ...]]
    notes: tuple[str, ...]


def joined_table(source: Source, dataset: Dataset, own_sheet: str = "") -> Joined:
    """The separator and the column of names are those under which most objects are found."""
    file = source.name
    if source.size > _MOST_BYTES or not is_table(source):
        raise InputError(
            f"{file} is not a table of at most {_MOST_BYTES // 10**6} MB. Save the labels as CSV, "
            "TSV or .xlsx, with a column of names and a column of classes."
        )
    object_of = {normal(name): at for at, name in enumerate(dataset.names)}
    known = set() if dataset.unnamed_rows else set(map(folded_name, dataset.names))
    rows = rows_in(source, known, own_sheet)
    records = [Record(*row) for row in rows if not row[1][0].startswith("#q2:")]
    if not records:
        raise InputError(f"{file} is empty. Choose a table with names and classes.")
    if dataset.unnamed_rows:
        key = _numbering_column(records, dataset.unnamed_rows)
        if key is None:
            return _by_position(records, dataset, file)
    else:
        key = _name_column(records, object_of, dataset.names, file)
    return _by_name(records, key, object_of, dataset.names, file)


def _columns_of(records: Sequence[Record]) -> list[tuple[str, ...]]:
    return list(zip_longest(*(record.cells for record in records), fillvalue=""))


def _spellings(cells: Sequence[str], object_of: Mapping[str, int]) -> list[int | None]:
    """Each cell's object. A matrix that R wrote without row names has only mangled ones."""
    exact = [object_of.get(normal(cell)) for cell in cells]
    taken = set(exact)
    if len(taken - {None}) == len(object_of):
        return exact
    recased = in_case_of(list(map(normal, cells)), by_folded_case(object_of))
    for spelt in (recased, as_r_writes(cells)):
        exact = [
            other if found is None and cell and other not in taken else found
            for cell, found, other in zip(cells, exact, map(object_of.get, spelt), strict=True)
        ]
        taken = set(exact)
    return exact


def _name_column(
    records: Sequence[Record], object_of: Mapping[str, int], names: Sequence[str], file: str
) -> int:
    columns, folded = _columns_of(records), by_folded_case(object_of)
    spelt = [in_case_of(list(map(normal, cells)), folded) for cells in columns]
    found = [len(object_of.keys() & cells) for cells in spelt]
    # A lone match in the top row is a title that happens to be a name.
    found = [
        0 if count == 1 and cells[0] in object_of and len(cells) > 1 else count
        for count, cells in zip(found, spelt, strict=True)
    ]
    if not any(found):
        found = [len(set(_spellings(cells[1:], object_of)) - {None}) for cells in columns[:2]]
    if not any(found):
        theirs = [next(filter(None, record.cells)) for record in records[1:] or records]
        raise InputError(
            f"The labels match nothing: no name in {file} is a name in the data. The table has "
            f"{listed(theirs, 3)}; the data have {listed(names, 3)}. Use the same names in both."
        )
    # Numeric names also match the untitled row numbers that R and pandas put in front.
    return max(
        range(len(found)),
        key=lambda at: (
            found[at],
            len(object_of.keys() & columns[at]),
            any(map(ID_TITLE.fullmatch, columns[at][:5])),
            bool(columns[at][0]),
        ),
    )


def _numbering_column(records: Sequence[Record], n: int) -> int | None:
    """A first column of the numbers 1 to n names the objects of a matrix without names."""
    numbers = {str(row + 1) for row in range(n)}
    first = [record.cell(0) for record in records if record.filled > 1]
    return 0 if set(first[-n:]) == numbers and "0" not in first else None


def _by_name(
    records: Sequence[Record],
    key: int,
    object_of: Mapping[str, int],
    names: Sequence[str],
    file: str,
) -> Joined:
    objects = _spellings([record.cell(key) for record in records], object_of)
    row_of: dict[int, Record] = {}
    for record, found in zip(records, objects, strict=True):
        if found is not None and row_of.setdefault(found, record).cells != record.cells:
            raise InputError(
                f"The name {quoted(names[found])} appears twice in {file}, on lines "
                f"{row_of[found].line} and {record.line}, with different entries. Keep one row."
            )
    top = next(at for at, found in enumerate(objects) if found is not None)
    header = header_among(records[:top], list(row_of.values()), key)
    columns = titled_columns(header, [row_of.get(at) for at in range(len(names))], key, file)

    pairs = ((normal(row.cell(key)), normal(names[at])) for at, row in row_of.items())
    notes = case_notes(pairs, file)
    if absent := [name for at, name in enumerate(names) if at not in row_of]:
        notes.append(f"{file} has no row for {counted(len(absent), 'object')}: {listed(absent)}.")
    extra = [
        record.cell(key)
        for record, found in zip(records, objects, strict=True)
        if found is None and record.cell(key) and record.filled > 1 and not is_comment(record)
        if header is None or (record.line > header.line and record.cells != header.cells)
    ]
    if extra:
        notes.append(f"The data lack {counted(len(extra), 'name')} of {file}: {listed(extra)}.")
    return Joined(columns, tuple(notes))


def _by_position(records: Sequence[Record], dataset: Dataset, file: str) -> Joined:
    n = dataset.unnamed_rows
    width = Counter(record.filled for record in records).most_common(1)[0][0]
    while len(records) > n and (
        records[0].filled < width - 1
        or (records[0].filled == 1 < width and records[0].cells[0] and len(records) > n + 1)
        or (is_comment(records[0]) and len(records) > n + 1)
    ):
        records = records[1:]
    first, rest = records[0], records[1:]
    titled = any(ID_TITLE.fullmatch(cell) or _CLASS_TITLE.fullmatch(cell) for cell in first.cells)
    recurs = any(
        cell and cell == row.cell(at) for row in rest for at, cell in enumerate(first.cells)
    )
    numbered = all(number(cell) is not None for cell in first.cells)
    has_header = titled or (len(rest) == n and not recurs and not (numbered and first.cells[0]))
    has_header |= len(rest) == n and first.cells[:2] == ["", "0"]
    repeating = any(len(set(cells)) < len(cells) for cells in _columns_of(rest))
    if len(records) == n and repeating and not (titled or recurs or numbered):
        raise InputError(
            f"Line {first.line} of {file} ({quoted(first.cells[-1])}) looks like a header, which "
            f"leaves {counted(n - 1, 'row')} for {counted(n, 'object')}. The objects have no "
            "names, so the table needs a header and then one row for each object, in order."
        )
    rows = rest if has_header else records
    if len(rows) != n:
        raise InputError(
            f"The objects have no names, so labels can only be matched by position, but there are "
            f"{counted(n, 'object')} and {file} has {counted(len(rows), 'row')}. Give the objects "
            "names, or the table one row for each object, in the same order."
        )
    ordered = [rows[int(name) - 1] for name in dataset.names]
    note = f"The objects have no names, so the rows of {file} were matched by position."
    return Joined(titled_columns(first if has_header else None, ordered, None, file), (note,))
