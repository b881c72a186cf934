"""Telling the separator and the decimal mark of a table of numbers from its first lines."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from explorer.core.errors import InputError
from explorer.core.wording import quoted
from explorer.data.tables.cells import (
    GROUPED,
    QUOTED,
    SEPARATORS,
    is_value,
    number,
    split,
)

_SAMPLE_LINES = 60
_SAMPLE_WIDTH = 600
_QUOTED_THEN_BLANK = re.compile(rf"{QUOTED} +[^ ,;|\t]")


@dataclass(frozen=True)
class Dialect:
    """How a file writes its cells."""

    separator: str
    decimal: str = "."


def dialect_of(lines: Iterable[tuple[int, str]]) -> Dialect:
    """The dialect under which most lines are a name followed by numbers."""
    tables = _tables(_sample(lines))
    fitness = {separator: _fitness(table.values()) for separator, table in tables.items()}
    separator = max(SEPARATORS, key=fitness.__getitem__)
    if separator == " " and 2 * fitness["\t"][0] > fitness[" "][0]:
        separator = "\t"  # Tabs are blanks too, but the 1 of "Site 1" is no value.
    return Dialect(separator, _decimal_mark(tables[separator], separator))


def separator_of(lines: Iterable[tuple[int, str]]) -> str:
    """The separator of any table: that of its numbers, or else the one that splits rows evenly."""
    whole = dict(_content(lines))
    tables = _tables(_sample(whole.items()))
    numeric = max(SEPARATORS, key=lambda separator: _fitness(tables[separator].values()))

    def evenness(separator: str) -> tuple[int, int]:
        """How many lines have the most usual number of cells, and that number."""
        widths = Counter(len(split(line, separator)) for line in whole.values())
        return max(((n, width) for width, n in widths.items() if width > 1), default=(0, 0))

    # A decimal comma or a space in a name also splits off something that looks like a number.
    for separator in SEPARATORS[: SEPARATORS.index(numeric)]:
        with_values = _fitness(tables[separator].values())[1]
        if 2 * with_values >= len(whole) and 2 * evenness(separator)[0] >= len(whole):
            return separator
    if 2 * sum(bool(_QUOTED_THEN_BLANK.match(line)) for line in whole.values()) > len(whole):
        return " "
    has_numbers = _fitness(tables[numeric].values())[0] > 0
    if has_numbers and (numeric != " " or evenness(" ")[1] > 2):
        return numeric
    marked = max(SEPARATORS[:-1], key=lambda separator: evenness(separator)[0])
    if 2 * evenness(marked)[0] > len(whole):
        return marked
    return " " if has_numbers or evenness(" ")[0] > 0.9 * len(whole) else marked


def decimal_mark_of(lines: Iterable[tuple[int, str]], separator: str) -> str:
    """The decimal mark of a table that may also have columns of text."""
    rows = {
        at: ["", *filter(is_value, filter(None, split(line, separator)))]
        for at, line in _sample(lines).items()
    }
    return _decimal_mark(rows, separator)


def _content(lines: Iterable[tuple[int, str]]) -> Iterable[tuple[int, str]]:
    content = ((at, line) for at, line in lines if line.strip(" \t,;") and line[:2] != "# ")
    return islice(content, _SAMPLE_LINES)


def _sample(lines: Iterable[tuple[int, str]]) -> dict[int, str]:
    return {at: _beginning(line) for at, line in _content(lines)}


def _tables(sample: dict[int, str]) -> dict[str, dict[int, list[str]]]:
    return {
        separator: {at: list(filter(None, split(line, separator))) for at, line in sample.items()}
        for separator in SEPARATORS
    }


def _beginning(line: str) -> str:
    """The start of a long line, cut after a separator that cannot be a decimal comma if any."""
    if len(line) <= _SAMPLE_WIDTH:
        return line
    start = line[:_SAMPLE_WIDTH]
    for ending in ("\t", ";", "|", '",', " ", ","):
        if (cut := start.rfind(ending)) > _SAMPLE_WIDTH * 0.8:
            return start[: cut + len(ending)]
    return start


def _fitness(rows: Iterable[list[str]]) -> tuple[int, int]:
    """How many rows hold mostly values after their first cell, and how many hold any."""
    shares = [sum(map(is_value, cells[1:])) / (len(cells) - 1) for cells in rows if cells[1:]]
    whole = sum(share > 0.7 for share in shares)
    # A title such as "Table 1" passes for a row, and must not decide.
    return whole if 2 * whole > len(shares) else 0, sum(share > 0 for share in shares)


def _decimal_mark(rows: dict[int, list[str]], separator: str) -> str:
    if separator != ";" and not any("," in "".join(row[1:]) for row in rows.values()):
        return "."
    numeric = {at: row for at, row in rows.items() if 2 * sum(map(is_value, row[1:])) >= len(row)}
    cells = [(at, cell) for at, row in numeric.items() for cell in row[1:]]
    proofs = {
        mark: sum(_only_reads_with(mark, cell, other) for _, cell in cells)
        for mark, other in (".,", ",.")
    }
    if any(proofs.values()):
        return max(proofs, key=proofs.__getitem__)

    # What is left is whole numbers and the likes of 1,234, which beside 850 may be thousands.
    marks = ",." if separator == ";" else ","
    doubtful = [
        (at, cell, mark)
        for at, cell in cells
        for mark in marks
        if mark in cell and GROUPED["," if mark == "." else "."].fullmatch(cell)
    ]
    if not doubtful:
        return "."
    at, cell, mark = doubtful[0]
    doubtful_lines = {line for line, _, _ in doubtful}
    if any(re.fullmatch(r"(?!100)\d{3}", text) for line, text in cells if line in doubtful_lines):
        raise InputError(
            f"On line {at}, {quoted(cell)} could be a decimal fraction or a number of thousands. "
            "Save the table without separators between thousands."
        )
    return mark


def _only_reads_with(mark: str, cell: str, other: str) -> bool:
    value = number(cell, mark)
    if value is None or math.isnan(value):
        return False
    return not GROUPED[other].fullmatch(cell) and (mark in cell or number(cell, other) is None)
