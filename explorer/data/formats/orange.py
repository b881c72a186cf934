"""Orange's tables, whose header declares each column's type and role: in three lines, or in one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from explorer.core.progress import Progress
from explorer.data.formats.arff import with_nominal
from explorer.data.source import Source
from explorer.data.tables.cells import number, split
from explorer.data.tables.layout import reported, table_from_rows
from explorer.data.tables.table import Line, Table
from explorer.data.tables.workbook import Sheet

_TYPE = re.compile(r"c|continuous|d|discrete|s|string|text|t|time|basket")
_FLAGS = re.compile(r"((c|class|m|meta|w|weight|i|ignore|-dc \S+|\S+=(\\ |\S)*)( +|$))*+")
_PREFIXED = re.compile(r"([cmi]?)([CDST]?)([cmi]?)(?<=.)#(.+)")


class _Column(NamedTuple):
    """The type and the flags are kept as their first letters, such as "d" and "c"."""

    title: str
    type: str
    flags: frozenset[str]


class _Header(NamedTuple):
    columns: list[_Column]
    lines: int


def _rows(source: Source) -> Iterable[Line]:
    first = next((line for _, line in source.lines()), "")
    separator = "\t" if "\t" in first else max(",;", key=first.count)
    rows = ((at, split(line, separator)) for at, line in source.lines())
    top = list(islice(rows, 4))
    # The line of flags may be empty, but then no other follows it.
    if len(top) == 4 and not any(top[2][1]) and "class" in top[3][1]:
        del top[2]
    return chain(top, rows)


def _header(top: Sequence[list[str]]) -> _Header | None:
    if len(top) < 3:
        return None
    titles, types, flags = top
    if any("#" in title for title in titles) and (columns := _prefixed(titles)):
        return _Header(columns, 1)
    # A type may also be left out, or be a list of the column's values.
    if not all(_TYPE.fullmatch(cell) or " " in cell or not cell for cell in types):
        return None
    if all(map(_FLAGS.fullmatch, flags)) and ("class" in flags or any(map(_TYPE.fullmatch, types))):
        cells = zip_longest(titles, types[: len(titles)], flags[: len(titles)], fillvalue="")
        return _Header([_declared(*column) for column in cells], 3)
    if all(map(_TYPE.fullmatch, types)) and any(number(cell) is not None for cell in flags if cell):
        columns = [_declared(title, kind, "") for title, kind in zip(titles, types, strict=False)]
        return _Header(columns, 2)
    return None


def _declared(title: str, kind: str, flags: str) -> _Column:
    kind = "d" if " " in kind else "s" if kind in ("text", "basket") else kind[:1]
    words = re.split(r"(?<!\\) ", flags)
    return _Column(title, kind, frozenset(word[:1] for word in words if "=" not in word))


def _prefixed(titles: list[str]) -> list[_Column]:
    """The columns of a header such as "cD#iris"; none if no title has flags."""
    found = [_PREFIXED.fullmatch(title) for title in titles]
    columns = [
        _Column(parts[4], parts[2].lower(), frozenset(parts[1] + parts[3]))
        if parts
        else _Column(title, "", frozenset())
        for title, parts in zip(titles, found, strict=True)
    ]
    # Samples may be called "S#1" and "C#2".
    return columns if any(parts and not parts[4].isdigit() for parts in found) else []


def is_orange_table(source: Source) -> bool:
    top = islice(_rows(source), 3) if source.encoding else ()
    return _header([cells for _, cells in top]) is not None


def read_orange_table(source: Source, progress: Progress) -> Table:
    header = _header([cells for _, cells in islice(_rows(source), 3)])
    assert header is not None
    return _table(header, islice(_rows(source), header.lines, None), source.size, progress)


def orange_sheet(sheet: Sheet, size: int, progress: Progress) -> Table | None:
    """Orange writes the same header into workbooks. None if the sheet has no such header."""
    if not (header := _header([cells for _, cells in islice(sheet.rows(), 3)])):
        return None
    return _table(header, islice(sheet.rows(), header.lines, None), size, progress)


def _table(header: _Header, rows: Iterable[Line], size: int, progress: Progress) -> Table:
    known = ((at, ["?" if cell == "~" else cell for cell in cells]) for at, cells in rows)
    titles = [column.title for column in header.columns]
    table = table_from_rows("Orange table", reported(known, size, progress), ".", titles)
    columns = header.columns[: table.width]
    table = with_nominal(table, [at for at, column in enumerate(columns) if column.type == "d"])
    return replace(table, roles=_roles(table, columns))


def _roles(table: Table, columns: list[_Column]) -> dict[int, str]:
    roles: dict[int, str] = {}
    for at, column in enumerate(columns):
        if "i" in column.flags:
            roles[at] = "ignore"
        elif "c" in column.flags:
            roles[at] = "metadata" if "class" in roles.values() else "class"
        elif column.flags & {"m", "w"} or column.type in ("s", "t"):
            roles[at] = "metadata"
        else:
            roles[at] = "compare"
    strings = [at for at, column in enumerate(columns) if column.type == "s"]
    strings = [at for at in strings if roles[at] == "metadata"]
    if "compare" not in roles.values():
        # In a corpus the texts are meta columns, and are found as in any other table.
        return {at: role for at, role in roles.items() if at not in strings}
    for at in strings:
        if len(set(table.text(at)) - {"", "?"}) == len(table):
            return roles | {at: "name"}
    return roles
