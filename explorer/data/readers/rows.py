"""A row of any table, reduced to what is needed to find the matrix in it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from explorer.core.arrays import Floats
from explorer.data.readers.cells import number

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
    numbers[start + 1 : end], worded = _values(cells[start + 1 : end], decimal)
    words = {start + 1 + at: cells[start + 1 + at] for at in worded}
    return Row(line, numbers, start, end, cells[start], words, cells)


def compacted(row: Row, numbers: Floats) -> Row:
    """The row with its numbers moved, and no more text than is needed below the header."""
    numbers[:] = row.numbers
    words = dict(islice(row.words.items(), MOST_WORDS))
    return replace(row, numbers=numbers, cells=(), words=words)


def _values(cells: Sequence[str], decimal: str) -> tuple[Floats, list[int]]:
    """The numbers, and the positions of the cells that are words."""
    joined = "\n".join(cells)
    if "_" not in joined and (decimal == "." or "." not in joined):
        with suppress(ValueError):
            plain = cells if decimal == "." else joined.replace(",", ".").split("\n")
            return np.array(plain, float), []
    values = [number(cell, decimal) for cell in cells]
    return np.array(values, float), [at for at, value in enumerate(values) if value is None]
