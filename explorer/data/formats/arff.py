"""Weka's ARFF: declared columns, then rows that are dense, sparse, or hold a series' channels."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.core.wording import counted
from explorer.data.found import Found, Reading, Request, fitting_content
from explorer.data.objects import Objects
from explorer.data.source import Source
from explorer.data.tables.layout import Line, reported, table_from_rows
from explorer.data.tables.long import without_gaps
from explorer.data.tables.objects import TableReading, found_with
from explorer.data.tables.roles import roles_of
from explorer.data.tables.table import Table

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.I)
_COMMENT = re.compile(rf"({_QUOTED})|(?:\s+|(?<=[}}'\"]))%.*")
_WEIGHT = re.compile(r",\s*\{[\d.]+\}$")
_CELL = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)")
_SPARSE_CELL = re.compile(rf"(\d+)\s+({_QUOTED}|[^,}}]*)")


def is_arff(source: Source) -> bool:
    if b"@" not in source.head or source.encoding is None:
        return False
    return any(line.lower().startswith("@relation") for _, line in islice(_content(source), 1))


def _content(source: Source) -> Iterator[tuple[int, str]]:
    lines = ((at, line.strip()) for at, line in source.lines())
    return ((at, _uncommented(line)) for at, line in lines if line and line[0] != "%")


def _uncommented(line: str) -> str:
    """Outside quotes, a percent sign starts a comment. A value such as 10-20% keeps its own."""
    if "%" not in line:
        return line
    return _COMMENT.sub(lambda found: found[1] or "", line)


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) < 2 or cell[0] != cell[-1] or cell[0] not in "'\"":
        return cell
    return re.sub(r"\\(.)", lambda found: "\n" if found[1] == "n" else found[1], cell[1:-1])


def _cells(line: str) -> list[str]:
    if "'" in line or '"' in line:
        return [_unquoted(cell) for cell in _CELL.findall(" " + line)]
    return [cell.strip() for cell in line.split("," if "," in line else None)]


def read_arff(source: Source, progress: Progress) -> Reading:
    lines = _content(source)
    titles, types = _attributes(lines, source.name)
    nominal = [at for at, declared in enumerate(types) if declared.startswith("{")]
    # What a sparse row leaves out is zero, or a nominal column's first value.
    absent = [_cells(kind.strip("{}") or "?")[0] if kind[0] == "{" else "0" for kind in types]
    rows = reported((_row(at, line, absent) for at, line in lines), source.size, progress)
    table = table_from_rows("ARFF", rows, ".", titles)
    if table.width < len(titles):
        raise InputError(f"An attribute of {source.name} has no name. Give it one.")
    table = with_nominal(table, nominal)
    if len(titles) - 1 in nominal:
        table = replace(table, class_column=len(titles) - 1)
    if "relational" not in types:
        return TableReading(table)
    at = types.index("relational")
    padded = [_channels(cell, table.place(row)) for row, cell in enumerate(table.text(at))]
    return partial(_relational, table, at, padded)


def with_nominal(table: Table, columns: list[int]) -> Table:
    """The table with some columns as categories, even where their cells look like numbers."""
    if not columns:
        return table
    numbers, words, typed = table.numbers.copy(), table.words.copy(), table.typed.copy()
    for at in columns:
        words[:, at] |= ~np.isnan(numbers[:, at])
        typed[:, at], numbers[:, at] = table.text(at), np.nan
    return replace(table, numbers=numbers, words=words, typed=typed)


def _attributes(lines: Iterator[tuple[int, str]], file: str) -> tuple[list[str], list[str]]:
    """The titles and types of the columns, without those inside a relational one."""
    titles, types, inside = list[str](), list[str](), False
    for at, line in islice(lines, 1, None):
        if line.lower().startswith("@data") and titles:
            return titles, types
        if line.lower().startswith("@end"):
            inside = False
        elif not (found := _ATTRIBUTE.fullmatch(line)):
            raise InputError(f"Line {at} of {file} is neither @attribute nor @data. Correct it.")
        elif not inside:
            inside = found[2].lower().startswith("relational")
            titles.append(_unquoted(found[1]))
            types.append("relational" if inside else found[2])
    raise InputError(f"{file} has no line @data. It may be cut off: save or copy it again.")


def _row(at: int, line: str, absent: list[str]) -> Line:
    line = _WEIGHT.sub("", line) if line.endswith("}") else line
    if line.startswith("{"):
        cells = absent.copy()
        given = {int(column[:9]): cell for column, cell in _SPARSE_CELL.findall(line)}
        if "}" not in line or max(given, default=0) >= len(cells):
            raise InputError(f"Line {at} does not fit the attributes above it. Correct it.")
        for column, cell in given.items():
            cells[column] = _unquoted(cell)
        return at, cells
    cells = _cells(line.removesuffix(","))
    if len(cells) != len(absent):
        raise InputError(
            f"Line {at} has {counted(len(cells), 'value')} instead of {len(absent):,}. "
            "Correct it, and write ? where a value is unknown."
        )
    return at, cells


def _channels(cell: str, place: str) -> Floats:
    """The UEA archive writes one channel on each inner line."""
    try:
        return np.array([row.split(",") for row in cell.replace("?", "nan").split("\n")], float).T
    except ValueError as error:
        raise InputError(
            f"The series in {place} is not numbers in channels of one length. Correct it."
        ) from error


def _relational(table: Table, at: int, padded: list[Floats], request: Request) -> Found:
    kind = fitting_content(request, ["series"])
    if len({steps.shape[1] for steps in padded}) > 1:
        # Weka itself writes one step on each inner line, and any number of them.
        padded = [steps.T for steps in padded]
    if len({steps.shape[1] for steps in padded}) > 1 or any(np.isinf(s).any() for s in padded):
        raise InputError("The series differ in their channels, or are infinite. Correct the file.")
    items, notes = without_gaps(padded, [table.place(row) for row in range(len(table))])
    found = found_with(table, roles_of(table, request, [at]), Objects(kind, items), [kind], *notes)
    return replace(found, guessed=False)
