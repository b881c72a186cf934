"""A table described once, for the screen, the terminal, a spreadsheet and the report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. A value is a text, a number, a date, or None or NaN for an empty cell."""

    title: str
    values: Sequence[Any] | NDArray[Any]
    show: Callable[[Any], str] | None = None
    """How a number is read; None for a column of texts."""
    explanation: str = ""
    spreads: Sequence[float] | None = None
    """Read after each value as “± 1.2”; a spreadsheet gets them as a column of their own."""

    def text(self, row: int) -> str:
        value = self.values[row]
        if value is None or value != value:
            return ""
        if self.show is None:
            return str(value)
        spread = f" ± {self.show(self.spreads[row]).rstrip('%')}" if self.spreads else ""
        return self.show(value) + spread


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table with a title, its columns and a note."""

    title: str
    columns: tuple[Cells, ...]
    note: str = ""

    def __len__(self) -> int:
        return len(self.columns[0].values)


def whole(count: int) -> str:
    """Write a count with commas between its thousands."""
    return f"{count:,}"
