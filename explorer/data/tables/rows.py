"""Any table, whether delimited text or a workbook, as rows of text cells."""

import re
from collections.abc import Iterator
from itertools import islice
from weakref import WeakKeyDictionary

from explorer.core.errors import InputError
from explorer.data.source import Source
from explorer.data.tables.cells import split
from explorer.data.tables.dialect import decimal_mark_of, separator_of
from explorer.data.tables.workbook import CellRows, is_workbook, sheets_of

_MOST_BREAKS_IN_A_ROW = 200
_OPEN_QUOTE = re.compile(r'(?:^|[,;\t]) *"(?:[^"]|"")*+$')
# Each format that is tried on a file asks again. Weak, as a source's callback may hold a study.
_SEPARATORS: WeakKeyDictionary[Source, str] = WeakKeyDictionary()
_DECIMAL_MARKS: WeakKeyDictionary[Source, str] = WeakKeyDictionary()


def is_table(source: Source) -> bool:
    return is_workbook(source) or source.encoding is not None


def cell_rows(source: Source, separator: str | None = None) -> CellRows:
    """The rows that are not empty, as trimmed cells, each with the number of its line.

    Of a workbook, these are the rows of the first sheet that has any.
    """
    if is_workbook(source):
        with sheets_of(source) as sheets:
            for sheet in sheets:
                if first := next(rows := sheet.rows(), None):
                    yield first
                    yield from rows
                    return
        return
    if source.encoding is None:
        raise InputError(f"{source.name} is not a table. Save it as CSV, TSV or .xlsx.")
    separator = separator or separator_in(source)
    for line_number, line in records(source):
        if any(cells := split(line, separator)):
            yield line_number, cells


def separator_in(source: Source) -> str:
    if source not in _SEPARATORS:
        _SEPARATORS[source] = separator_of(records(source))
    return _SEPARATORS[source]


def decimal_mark(source: Source) -> str:
    """The mark with which `cells.number` reads this table's cells."""
    if is_workbook(source):
        return "."
    if source not in _DECIMAL_MARKS:
        _DECIMAL_MARKS[source] = decimal_mark_of(records(source), separator_in(source))
    return _DECIMAL_MARKS[source]


def records(source: Source) -> Iterator[tuple[int, str]]:
    """The lines, joined where a spreadsheet has broken one inside a quoted cell."""
    lines = source.lines()
    for line_number, line in lines:
        if '"' in line and line.count('"') % 2 and _OPEN_QUOTE.search(line):
            for _, continuation in islice(lines, _MOST_BREAKS_IN_A_ROW):
                line += " " + continuation
                if continuation.count('"') % 2:
                    break
            else:
                raise InputError(
                    f"Line {line_number} of {source.name} opens a quote that never ends. "
                    "Correct it."
                )
        yield line_number, line
