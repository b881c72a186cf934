"""A row of any table, reduced to what is needed to find the matrix in it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from explorer.core.arrays import Floats
from explorer.data.tables.cells import QUOTED, number, unquoted, values_of
from explorer.data.tables.dialect import Dialect
from explorer.data.tables.numbers import parse_numbers

MOST_WORDS = 12


@dataclass(frozen=True, eq=False, slots=True)
class Row:
    """A row with something in it. Its first cell that is not empty may be a name or a value."""

    line: int
    numbers: Floats
    """Every cell; NaN where there is no number."""
    start: int
    end: int
    """`start` is the first cell that is not empty, and `end - 1` the last."""
    first: str
    words: Mapping[int, str] = field(default_factory=dict)
    """The cells after the first that are no values, by their position."""
    cells: Sequence[str] = ()
    """All cells as typed; kept only near the top, where a row may be the header."""

    @property
    def span(self) -> int:
        return self.end - self.start

    @property
    def n_numbers(self) -> int:
        """How many numbers follow the first cell."""
        return int(np.count_nonzero(~np.isnan(self.numbers[self.start + 1 :])))

    @property
    def starts_with_number(self) -> bool:
        return not np.isnan(self.numbers[self.start])

    @property
    def texts(self) -> list[str]:
        """The kept cells that are not empty."""
        return [cell for cell in self.cells if cell]


def row_from_cells(line: int, cells: Sequence[str], decimal: str = ".") -> Row | None:
    """None for an empty row."""
    start = next((at for at, cell in enumerate(cells) if cell), None)
    if start is None:
        return None
    end = next(at for at in range(len(cells), 0, -1) if cells[at - 1])
    numbers = np.full(len(cells), np.nan)
    numbers[start] = number(cells[start], decimal)
    numbers[start + 1 : end], worded = values_of(cells[start + 1 : end], decimal)
    words = {start + 1 + at: cells[start + 1 + at] for at in worded}
    return Row(line, numbers, start, end, cells[start], words, cells)


def row_from_line(line_number: int, line: str, dialect: Dialect) -> Row | None:
    """The row of a line in which only plain numbers follow the first cell; else None."""
    separator = dialect.separator
    content = line.lstrip(separator + " ")
    start = 0 if separator == " " else line.count(separator, 0, len(line) - len(content))
    found = re.match(rf'({QUOTED}|[^"\t{separator}]+) *?[{separator}]', content)
    first = unquoted(found[1]).strip() if found else ""
    if not found or not first:
        return None
    plain = parse_numbers(content[found.end() :], separator, dialect.decimal)
    if plain is None:
        return None
    numbers = np.empty(start + 1 + len(plain[0]))
    numbers[:start], numbers[start] = np.nan, number(first, dialect.decimal)
    numbers[start + 1 :] = plain[0]
    return Row(line_number, numbers, start, start + 1 + plain[1], first)


def compacted(row: Row, numbers: Floats) -> Row:
    """The row with its numbers moved, and no more text than is needed below the header."""
    numbers[:] = row.numbers
    words = dict(islice(row.words.items(), MOST_WORDS))
    return Row(row.line, numbers, row.start, row.end, row.first, words)
