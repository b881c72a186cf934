"""A table of labels as rows under a header, read so that most of the known names are found."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from itertools import islice
from typing import NamedTuple

from explorer.core.errors import InputError
from explorer.data.names import composed, unguarded
from explorer.data.source import Source
from explorer.data.tables.cells import SEPARATORS, number
from explorer.data.tables.rows import cell_rows
from explorer.data.tables.workbook import Sheet, is_workbook, sheets_of

ID_TITLE = re.compile(
    r"#?\s*((sample|object|specimen|feature|otu)?[ _.-]?(id|name)s?|sample)", re.I
)


class Record(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, at: int) -> str:
        return self.cells[at] if at < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def normal(name: str) -> str:
    return composed(unguarded(name))


def folded_name(name: str) -> str:
    return normal(name).casefold()


def _separator(lines: Sequence[str], known: Set[str]) -> str:
    def fitness(separator: str) -> tuple[bool, int, int]:
        sample = [line.split(separator) for line in lines if line.strip()]
        sample = [cells for cells in sample if len(cells) > 1]
        found = {folded_name(cell.strip(' "\t\n')) for cells in sample for cell in cells[:50]}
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


def texts_in(source: Source, own_sheet: str = "") -> frozenset[str]:
    """Every cell that could be a name, before the objects' names are known."""
    if not is_workbook(source):
        return frozenset(cell for _, cells in cell_rows(source) for cell in cells)
    with sheets_of(source) as sheets:
        rows = (cells for sheet in _others(sheets, own_sheet) for _, cells in sheet.rows())
        return frozenset(cell for cells in rows for cell in cells)


def _others(sheets: Sequence[Sheet], own_sheet: str) -> Sequence[Sheet]:
    return [sheet for sheet in sheets if sheet.title != own_sheet and any(sheet.rows())] or sheets


def rows_in(
    source: Source, known: Set[str], own_sheet: str = ""
) -> Iterable[tuple[int, list[str]]]:
    """Of a workbook, the sheet that names most objects in its rows, and is not their matrix.

    `own_sheet` is the title of the one that holds the objects themselves.
    """
    if not is_workbook(source):
        lines = [line for _, line in islice(source.lines(), 2000)]
        return cell_rows(source, _separator(lines, known))

    def fitness(sheet: Sheet) -> tuple[bool, int]:
        found = [len(known & set(map(folded_name, cells))) for _, cells in islice(sheet.rows(), 5)]
        if not found or max(found) >= max(2, len(known) / 2):
            return False, len(found)
        return True, sum(not known.isdisjoint(map(folded_name, cells)) for _, cells in sheet.rows())

    with sheets_of(source) as sheets:
        sheets = list(_others(sheets, own_sheet))
        return list(max(sheets, key=fitness).unmerged_rows()) if sheets else []


def is_comment(record: Record) -> bool:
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


def header_among(above: Sequence[Record], rows: Sequence[Record], key: int) -> Record | None:
    """Above the first known name may stand titles, the header, and rows of other objects."""
    width = max(row.filled for row in rows)
    candidates = [
        record
        for record in above[:100]
        if record.filled >= width - 1
        and (record.filled > 1 or not record.cell(key) or record is above[-1])
        and (ID_TITLE.fullmatch(record.cell(key)) or not _repeats(record, rows, key))
    ]
    lines = {record.line for record in [*above, *rows]}
    return max(
        candidates,
        key=lambda record: (
            bool(ID_TITLE.fullmatch(record.cell(key))),
            not is_comment(record),
            record.line + 1 in lines,
            min(record.filled + (not record.cell(key)), width),
        ),
        default=None,
    )


def titled_columns(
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
