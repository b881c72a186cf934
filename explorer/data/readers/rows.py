"""A row of any table, reduced to what is needed to find the matrix in it."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice

import numpy as np

from explorer.core.arrays import Floats
from explorer.data.files.cells import QUOTED, number, unquoted
from explorer.data.files.dialect import Dialect

MOST_WORDS = 12
_EXACT_DIGITS = 15
_USUAL_GAPS = frozenset({"", "NA", "-", "?"})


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


def compacted(row: Row, numbers: Floats) -> Row:
    """The row with its numbers moved, and no more text than is needed below the header."""
    numbers[:] = row.numbers
    words = dict(islice(row.words.items(), MOST_WORDS))
    return replace(row, numbers=numbers, cells=(), words=words)


def values_of(cells: Sequence[str], decimal: str) -> tuple[Floats, list[int]]:
    """The numbers, and the positions of the cells that are words."""
    joined = "\n".join(cells)
    if "_" not in joined and (decimal == "." or "." not in joined):
        plain = cells if decimal == "." or not cells else joined.replace(",", ".").split("\n")
        with suppress(ValueError):
            return np.array(plain, float), []
        with suppress(ValueError):
            return np.array(["nan" if cell in _USUAL_GAPS else cell for cell in plain], float), []
    values = [number(cell, decimal) for cell in cells]
    return np.array(values, float), [at for at, value in enumerate(values) if value is None]


def plain_row(line_number: int, line: str, dialect: Dialect, compiled: bool) -> Row | None:
    """A long row, read without making a text of each cell. None if it holds anything unusual."""
    separator = dialect.separator
    content = line.lstrip(separator + " ")
    start = 0 if separator == " " else line.count(separator, 0, len(line) - len(content))
    found = re.match(rf'({QUOTED}|[^"\t{separator}]+) *?[{separator}]', content)
    first = unquoted(found[1]).strip() if found else ""
    if not found or not first:
        return None
    plain = plain_numbers(content[found.end() :], separator, dialect.decimal, compiled)
    if plain is None:
        return None
    numbers = np.empty(start + 1 + len(plain[0]))
    numbers[:start], numbers[start] = np.nan, number(first, dialect.decimal)
    numbers[start + 1 :] = plain[0]
    return Row(line_number, numbers, start, start + 1 + plain[1], first)


def plain_numbers(
    text: str, separator: str, decimal: str, compiled: bool
) -> tuple[Floats, int] | None:
    """The numbers, and their count without empty cells at the end. None for anything unusual.

    Only a large file is worth the time that the `compiled` scanner takes to load.
    """
    if decimal != separator and (aligned := _aligned(text, separator, decimal)) is not None:
        return aligned, len(aligned)
    if compiled:
        from explorer.data.readers.scanner import scan

        return scan(text, separator, decimal)
    if decimal == separator or (decimal == "," and "." in text):
        return None
    content = text.rstrip(separator + " ")
    filled = content.lstrip(separator)
    if not filled.strip():
        return None
    empty_after = text.count(separator, len(content))
    empty = (0, 0) if separator == " " else (len(content) - len(filled), empty_after)
    filled = filled.replace("NA", "nan") if "N" in filled else filled
    try:
        numbers = np.loadtxt(
            [filled if decimal == "." else filled.replace(",", ".")],
            delimiter=None if separator == " " else separator,
            comments=None,
            ndmin=1,
        )
    except ValueError:
        return None
    padded = np.pad(numbers, empty, constant_values=np.nan) if any(empty) else numbers
    return padded, empty[0] + len(numbers)


def _aligned(text: str, separator: str, decimal: str) -> Floats | None:
    """Numbers that all have the same places, such as 0.250000, read as a table of digits."""
    width = text.find(separator) + 1
    point = text.find(decimal, 0, width)
    if not 0 < point < width <= _EXACT_DIGITS + 2 or (len(text) + 1) % width or not text.isascii():
        return None
    count = (len(text) + 1) // width
    text += separator
    if text[point::width] != decimal * count or text[width - 1 :: width] != separator * count:
        return None
    digits = np.frombuffer(text.encode(), np.uint8) - np.uint8(ord("0"))
    if np.count_nonzero(digits > 9) != 2 * count:
        return None
    whole = digits.reshape(count, width).astype(float) @ _weights(width, point)
    return whole / 10 ** (width - 2 - point)


@cache
def _weights(width: int, point: int) -> Floats:
    powers = [float(10**power) for power in reversed(range(width - 2))]
    return np.array([*powers[:point], 0, *powers[point:], 0])
