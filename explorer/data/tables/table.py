"""A table, whatever file it came from and whatever it holds: its cells as numbers and as text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.errors import InputError
from explorer.core.wording import counted, quoted
from explorer.data.objects import written

BYTES_PER_CELL = 40
Line = tuple[int, list[str]]
"""A row's cells, after the number of its line."""


class Layout(NamedTuple):
    """How a table stood in its file, for readers that know better where its first row belongs."""

    first_row: tuple[str, ...]
    """As typed."""
    lengths: Indices
    """How many cells each row has."""
    ends: Indices
    """The same, without the empty cells at its end."""
    outside: list[Line]
    """Titles, comments and footers."""


@dataclass(eq=False)
class FewColumns:
    """Stands for a large array in which most columns hold only None, and so share their memory."""

    cells: NDArray[Any]
    places: Indices
    """Where each column is in `cells`."""

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, tuple):
            rows = self.cells[key]
            return FewColumns(rows, self.places) if rows.ndim == 2 else rows[self.places]
        rows, columns = key
        if isinstance(columns, slice):
            return self.cells[rows][..., self.places[columns]]
        return self.cells[rows, self.places[columns]]

    def __setitem__(self, key: Any, texts: Any) -> None:
        if self.cells.shape[1] != len(self.places) or np.any(np.diff(self.places) != 1):
            self.cells, self.places = self.copy(), np.arange(len(self.places))
        self.cells[key] = texts

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return self.copy()

    def copy(self) -> NDArray[Any]:
        return self.cells[:, self.places]


@dataclass(frozen=True, eq=False)
class Table:
    """The rows below the header. Its three arrays have one entry for each cell."""

    format: str
    titles: tuple[str, ...] | None
    """None without a header; an empty text for a column without a title."""
    numbers: Floats
    """NaN where there is no number."""
    words: Mask
    """The cells that hold text, which is neither a number nor a sign for an unknown value."""
    typed: NDArray[Any]
    """The cells as typed; None for a number deep inside a large table. It may be `FewColumns`."""
    places: Sequence[int]
    """Where a user finds each row, counted in `unit`."""
    unit: str = "line"
    notes: tuple[str, ...] = ()
    short: Indices | None = None
    """The rows that ended before their last column."""
    class_column: int | None = None
    """Where the format usually has the class, without declaring it."""
    only_values: bool = False
    described: int = 0
    """How many of the first columns are known to describe the objects, and to be no values."""
    roles: Mapping[int, str] = field(default_factory=dict)
    """The roles that the format declares, by column."""
    layout: Layout | None = None

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def width(self) -> int:
        return self.numbers.shape[1]

    @cached_property
    def worded(self) -> Mask:
        """The columns of text. A few words among many numbers are slips."""
        worded = np.zeros(self.width, bool)
        some = np.flatnonzero(self.words.any(axis=0))
        values = self.numbers[:, some]
        words, numbers = self.words[:, some].sum(axis=0), (~np.isnan(values)).sum(axis=0)
        # Among measurements, even many words such as "<LOD" make no column of text.
        measured = (words < numbers) & (some > 0) & np.any(values > np.floor(values), axis=0)
        worded[some] = (4 * words >= numbers) & ~measured
        return worded

    @cached_property
    def headings(self) -> tuple[str, ...]:
        """A distinct title for each column."""
        if self.titles and all(self.titles) and len(set(self.titles)) == self.width:
            return self.titles
        distinct: dict[str, None] = {}
        for at, title in enumerate(self.titles or [""] * self.width):
            title = title or f"column {at + 1}"
            distinct[f"{title} (column {at + 1})" if title in distinct else title] = None
        return tuple(distinct)

    def title(self, column: int) -> str:
        return self.titles[column] if self.titles else ""

    def place(self, row: int) -> str:
        return f"{self.unit} {self.places[row]}"

    def text(self, column: int) -> tuple[str, ...]:
        """A column's cells."""
        typed = self.typed[:, column].tolist()
        if None not in typed:
            return tuple(typed)
        pairs = zip(typed, self.numbers[:, column].tolist(), strict=True)
        return tuple(written(value) if cell is None else cell for cell, value in pairs)

    def cell(self, row: int, column: int) -> str:
        typed = self.typed[row, column]
        return written(self.numbers[row, column]) if typed is None else str(typed)

    def refuse_cells(self, wrong: Mask, columns: Sequence[int], remedy: str = "Correct it") -> None:
        """`wrong` marks the cells of these columns that should be numbers, and are not."""
        if wrong.any():
            row, at = divmod(int(wrong.argmax()), len(columns))
            raise InputError(
                f"{self.place(row).capitalize()} has {quoted(self.text(columns[at])[row])} where a "
                f"number should be, for {quoted(self.headings[columns[at]])}. {remedy}."
            )

    def gap_notes(self, unknown: Mask, columns: Sequence[int]) -> list[str]:
        """On the `unknown` cells of these columns."""
        if not unknown.any():
            return []
        row, at = divmod(int(unknown.argmax()), len(columns))
        return [
            f"There is no value in {counted(int(unknown.sum()), 'cell')}, "
            f"first in {self.place(row)} for {quoted(self.headings[columns[at]])}."
        ]

    def require_filled(self, column: int, texts: Sequence[str]) -> None:
        """`texts` are what the column's cells have been read as."""
        if "" in texts:
            raise InputError(
                f"The column {quoted(self.headings[column])} is empty in "
                f"{self.place(texts.index(''))}. Fill it in, or remove that row."
            )

    def part(self, rows: Sequence[int], columns: Sequence[int]) -> "Table":
        cells = np.ix_(rows, columns)
        return Table(
            self.format,
            tuple(self.headings[at] for at in columns),
            self.numbers[cells],
            self.words[cells],
            self.typed[cells],
            [self.places[row] for row in rows],
            self.unit,
        )

    def between(self, top: int, bottom: int) -> "Table":
        """These rows of a table that was read from a file, without a copy."""
        assert self.layout
        rows, (_, lengths, ends, outside) = slice(top, bottom), self.layout
        first_row = tuple(self.cell(top, at) for at in range(self.width))
        return replace(
            self,
            numbers=self.numbers[rows],
            words=self.words[rows],
            typed=self.typed[rows],
            places=self.places[rows],
            short=np.flatnonzero(lengths[rows] < self.width),
            layout=Layout(first_row, lengths[rows], ends[rows], outside),
        )

    def with_header(self) -> "Table":
        """The table with its first row as the titles."""
        assert self.layout
        return replace(self.between(1, len(self)), titles=self.layout.first_row)

    def with_key(self, column: int) -> "Table":
        """The table with a column titled as that of the names."""
        return replace(self, titles=(*self.headings[:column], "id", *self.headings[column + 1 :]))

    def swapped(self, kept: Sequence[int], names: Sequence[str]) -> "Table":
        """The `kept` columns as rows, titled by `names` if there are any."""
        titles = tuple(names) or None
        numbers, words = self.numbers[:, kept].T, self.words[:, kept].T
        typed = self.typed[:, kept].T
        if self.titles:
            first = np.array([self.titles[at] for at in kept], object)[:, None]
            numbers = np.hstack([np.full(first.shape, np.nan), numbers])
            words, typed = np.hstack([first != "", words]), np.hstack([first, typed])
            titles = ("id", *(titles or [f"row {row + 1}" for row in range(len(self))]))
        places = [at + 1 for at in kept]
        return Table(self.format, titles, numbers, words, typed, places, "column", self.notes)


def table_of_numbers(format: str, numbers: Floats) -> Table:
    """A table that is known to hold nothing but values."""
    words, typed = (np.broadcast_to(np.array(cell), numbers.shape) for cell in (False, None))
    rows = range(1, len(numbers) + 1)
    return Table(format, None, numbers, words, typed, rows, "row", only_values=True)
