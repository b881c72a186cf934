"""Reading a table of labels, and finding each object's row in it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import NamedTuple

from explorer.core.errors import InputError
from explorer.core.wording import counted, listed, quoted
from explorer.data.dataset import Dataset
from explorer.data.files.cells import SEPARATORS, number
from explorer.data.files.source import Source
from explorer.data.files.tables import cell_rows, is_table
from explorer.data.files.workbook import Sheet, is_workbook, sheets_of
from explorer.data.names import as_r_writes, by_folded_case, case_notes, in_case_of, unguarded

_ID_TITLE = re.compile(
    r"#?\s*((sample|object|specimen|feature|otu)?[ _.-]?(id|name)s?|sample)", re.I
)
_CLASS_TITLE = re.compile(r"class(es)?|labels?|groups?|category|type|target", re.I)
_MOST_BYTES = 50_000_000


class Record(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, at: int) -> str:
        return self.cells[at] if at < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Joined:
    """The table's columns in the objects' order, empty where an object has no row."""

    columns: dict[str, tuple[str, ...]]
    notes: tuple[str, ...]


def joined_table(source: Source, dataset: Dataset) -> Joined:
    """The separator and the column of names are those under which most objects are found."""
    file = source.name
    if source.size > _MOST_BYTES or not is_table(source):
        raise InputError(
            f"{file} is not a table of at most {_MOST_BYTES // 10**6} MB. Save the labels as CSV, "
            "TSV or .xlsx, with a column of names and a column of classes."
        )
    object_of = {_normal(name): at for at, name in enumerate(dataset.names)}
    rows = _rows(source, set() if dataset.unnamed_rows else set(map(_folded, dataset.names)))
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


def _normal(name: str) -> str:
    """macOS writes an accented letter as two characters, other systems as one."""
    return unicodedata.normalize("NFC", unguarded(name))


def _folded(name: str) -> str:
    return _normal(name).casefold()


def _separator(lines: Sequence[str], known: Set[str]) -> str:
    def fitness(separator: str) -> tuple[bool, int, int]:
        sample = [line.split(separator) for line in lines if line.strip()]
        sample = [cells for cells in sample if len(cells) > 1]
        found = {_folded(cell.strip(' "\t\n')) for cells in sample for cell in cells[:50]}
        n_found = len(found & known)
        if separator == " " and not known:
            return False, 0, 0  # Without names to go by, "left palm" is one label.
        widths = Counter(map(len, sample)).most_common(1)
        return n_found > 0, n_found, widths[0][1] if widths else 0

    scores = {separator: fitness(separator) for separator in SEPARATORS}
    best = max(SEPARATORS, key=scores.__getitem__)
    # "a, gut" and "Sample 1,gut" also split at blanks, which therefore come last.
    marked = max(SEPARATORS[:-1], key=scores.__getitem__)
    if 2 * scores[marked][2] > scores[best][2] and 2 * scores[marked][1] >= scores[best][1]:
        best = marked
    in_most_lines = 2 * scores[best][2] >= sum(bool(line.strip()) for line in lines)
    return best if known or in_most_lines else "\t"


def _rows(source: Source, known: Set[str]) -> Iterable[tuple[int, list[str]]]:
    """Of a workbook, the sheet that names most objects in its rows, and is not their matrix."""
    if not is_workbook(source):
        lines = [line for _, line in islice(source.lines(), 2000)]
        return cell_rows(source, _separator(lines, known))

    def fitness(sheet: Sheet) -> tuple[bool, int]:
        found = [len(known & set(map(_folded, cells))) for _, cells in islice(sheet.rows(), 5)]
        if not found or max(found) >= max(2, len(known) / 2):
            return False, len(found)
        return True, sum(not known.isdisjoint(map(_folded, cells)) for _, cells in sheet.rows())

    with sheets_of(source) as sheets:
        return list(max(sheets, key=fitness).unmerged_rows()) if sheets else []


def _columns_of(records: Sequence[Record]) -> list[tuple[str, ...]]:
    return list(zip_longest(*(record.cells for record in records), fillvalue=""))


def _spellings(cells: Sequence[str], object_of: Mapping[str, int]) -> list[int | None]:
    """Each cell's object. A matrix that R wrote without row names has only mangled ones."""
    exact = [object_of.get(_normal(cell)) for cell in cells]
    taken = set(exact)
    if len(taken - {None}) == len(object_of):
        return exact
    recased = in_case_of(list(map(_normal, cells)), by_folded_case(object_of))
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
    spelt = [in_case_of(list(map(_normal, cells)), folded) for cells in columns]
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
            any(map(_ID_TITLE.fullmatch, columns[at][:5])),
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
    header = _header(records[:top], list(row_of.values()), key)
    columns = _titled(header, [row_of.get(at) for at in range(len(names))], key, file)

    pairs = ((_normal(row.cell(key)), _normal(names[at])) for at, row in row_of.items())
    notes = case_notes(pairs, file)
    if absent := [name for at, name in enumerate(names) if at not in row_of]:
        notes.append(f"{file} has no row for {counted(len(absent), 'object')}: {listed(absent)}.")
    extra = [
        record.cell(key)
        for record, found in zip(records, objects, strict=True)
        if found is None and record.cell(key) and record.filled > 1 and not _is_comment(record)
        if header is None or (record.line > header.line and record.cells != header.cells)
    ]
    if extra:
        notes.append(f"The data lack {counted(len(extra), 'name')} of {file}: {listed(extra)}.")
    return Joined(columns, tuple(notes))


def _is_comment(record: Record) -> bool:
    return record.cells[0].startswith("#")


def _repeats(record: Record, rows: Sequence[Record], key: int | None) -> bool:
    """Whether most of a record's cells also occur below it, as a header's do not."""
    again = [
        any(row.cell(at) == cell for row in rows)
        or (number(cell) is not None and all(number(row.cell(at)) is not None for row in rows))
        for at, cell in enumerate(record.cells)
        if cell and at != key
    ]
    return 2 * sum(again) > len(again)


def _header(above: Sequence[Record], rows: Sequence[Record], key: int) -> Record | None:
    """Above the first known name may stand titles, the header, and rows of other objects."""
    width = max(row.filled for row in rows)
    candidates = [
        record
        for record in above[:100]
        if record.filled >= width - 1
        and (record.filled > 1 or not record.cell(key) or record is above[-1])
        and (_ID_TITLE.fullmatch(record.cell(key)) or not _repeats(record, rows, key))
    ]
    lines = {record.line for record in [*above, *rows]}
    return max(
        candidates,
        key=lambda record: (
            bool(_ID_TITLE.fullmatch(record.cell(key))),
            not _is_comment(record),
            record.line + 1 in lines,
            min(record.filled + (not record.cell(key)), width),
        ),
        default=None,
    )


def _titled(
    header: Record | None, rows: Sequence[Record | None], key: int | None, file: str
) -> dict[str, tuple[str, ...]]:
    present = [row for row in rows if row is not None]
    titles = header.cells if header else []
    if header and all(len(row.cells) == len(titles) + 1 and row.cells[-1] for row in present):
        titles = ["", *titles]  # R leaves out the title of the row names.
    usual = Counter(len(row.cells) for row in present).most_common(1)[0][0]
    for row in present:
        if header and any(row.cells[max(len(titles), usual) :]):
            raise InputError(
                f"Line {row.line} of {file} has more cells than the header. "
                "Put quotes around a text that contains the separator."
            )
    columns: dict[str, tuple[str, ...]] = {}
    for at in range(max(len(titles), *(len(row.cells) for row in present))):
        cells = tuple(row.cell(at) if row else "" for row in rows)
        title = titles[at] if at < len(titles) else ""
        if at != key and (title or any(cells)):
            title = title or f"column {at + 1}"
            columns[f"{title} (column {at + 1})" if title in columns else title] = cells
    if not columns:
        raise InputError(f"{file} has only names. Add a column with each object's class.")
    return columns


def _by_position(records: Sequence[Record], dataset: Dataset, file: str) -> Joined:
    n = dataset.unnamed_rows
    width = Counter(record.filled for record in records).most_common(1)[0][0]
    while len(records) > n and (
        records[0].filled < width - 1
        or (records[0].filled == 1 < width and records[0].cells[0] and len(records) > n + 1)
        or (_is_comment(records[0]) and len(records) > n + 1)
    ):
        records = records[1:]
    first, rest = records[0], records[1:]
    titled = any(_ID_TITLE.fullmatch(cell) or _CLASS_TITLE.fullmatch(cell) for cell in first.cells)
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
    return Joined(_titled(first if has_header else None, ordered, None, file), (note,))
