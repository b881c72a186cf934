"""What a reader hands over: a matrix as its file has it, before any check or repair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from explorer.core.errors import InputError

Kind = Literal["distance", "similarity"]


class NotAMatrix(InputError):
    """The file holds a table that is evidently no matrix. A damaged matrix never raises this."""


@dataclass(frozen=True, eq=False)
class WrittenMatrix:
    """Square `values`, NaN where the file has none. The repairs overwrite them to save memory."""

    values: NDArray[np.number]
    row_names: Sequence[str] | None = None
    column_names: Sequence[str] | None = None
    lines: Sequence[int] | None = None
    """The line on which each row stands."""
    notes: tuple[str, ...] = ()
    kind: Kind | None = None
    """What the format says the values are; the user's word comes first."""
    missing: str | None = None
    """The remedy for missing pairs, where the format defines what absence means."""
    absent_beyond: float = 0
    """The least dissimilarity that the format implies for a missing pair."""
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What else the file says about each row's object."""
    label_column: str | None = None
    """Which of `columns` the format defines as the class."""
    format: str = "table"
    """The format's name, for users."""
    guessed: bool = False
    """Whether the layout took a guess that the user should confirm."""
    room: NDArray[np.number] | None = None
    """A square one larger that starts in the memory of `values`, in case they lack a diagonal."""

    def place(self, row: int) -> str:
        """Where a user finds a row."""
        return f"line {self.lines[row]}" if self.lines else f"row {row + 1}"
