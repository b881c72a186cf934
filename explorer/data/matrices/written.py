"""A matrix as its file has it: its names, and what kind of values it holds."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, reported_blocks
from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.core.wording import counted, quoted
from explorer.data.matrices.symmetry import Square
from explorer.data.names import as_r_writes, require_distinct

Kind = Literal["distance", "similarity"]
Fit = Literal["distance", "similarity", "kernel"]
ROUNDING = 1e-5
"""Relative to a typical value, differences this small are taken for rounding."""
ANI_RANGE = (70, 100)
"""The percent identities that FastANI reports."""
ANI_REACH = 0.2
"""FastANI and skani leave out pairs that differ by much more than this share."""
_DISTANCE_WORD = re.compile(r"dist|dissim|diverg|differ|resistance|\bsnps?\b|\b1(00)? ?[-−–]", re.I)
_SIMILARITY_WORD = re.compile(
    r"similar|identity|correlation|(?<![a-z])(sim|(fast|sk)?ani|aai|p?ident)(?![a-z])", re.I
)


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
    two_sets: bool = False
    """Whether queries met only other objects, so that absence among themselves says nothing."""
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


def kind_named_in(title: str) -> Kind | None:
    """What a title says that the values are."""
    if _DISTANCE_WORD.search(title):
        return "distance"
    return "similarity" if _SIMILARITY_WORD.search(title) else None


def fitting_kind(
    values: Square, diagonal: Floats, high: float, noise: float, progress: Progress
) -> Fit | None:
    """The kind that a diagonal shows; `high` is the largest value off it."""
    given = diagonal[~np.isnan(diagonal)]
    if np.all(np.abs(given) <= noise):
        return "distance"
    if given.min() < 0:
        return None
    slack = ROUNDING * given.max()
    if np.ptp(given) <= slack:
        return "similarity" if high <= given.max() + slack else None
    if len(given) < len(diagonal):
        return None
    for rows in reported_blocks(values.shape, progress, "Checking the matrix"):
        if np.any(values[rows] > (diagonal[rows, None] / 2 + diagonal / 2) * (1 + ROUNDING)):
            return None
    return "kernel"


def full_similarity(high: float) -> float:
    """The top of the scale whose largest value is `high`, where no diagonal states it.

    A top far above all values would make all pairs about equally distant. So only values that
    reach the upper half of 0 to 100 are taken for percentages.
    """
    return 100.0 if 50 < high <= 100 else float(max(1, math.ceil(high * (1 - ROUNDING))))


def subtract_from(values: Floats, top: float, progress: Progress) -> None:
    """Turn similarities into `d = top - s`, in place."""
    for rows in reported_blocks(values.shape, progress, "Converting similarities"):
        values[rows] = np.maximum(top - values[rows].astype(np.float64), 0)


def kernel_to_distances(values: Floats, diagonal: Floats, progress: Progress) -> None:
    """Turn a kernel into `d = sqrt(s_ii + s_jj - 2 s_ij)`, in place."""
    for rows in reported_blocks(values.shape, progress, "Converting similarities"):
        half_squared = diagonal[rows, None] / 2 + diagonal / 2 - values[rows]
        values[rows] = np.sqrt(2) * np.sqrt(np.maximum(half_squared, 0))


@dataclass(frozen=True)
class Naming:
    """The objects' names, and for each the column that is its own, if they are out of order."""

    names: tuple[str, ...]
    column_order: list[int] | None = None
    notes: tuple[str, ...] = ()
    mismatch: str | None = None
    """Rows and columns were paired by position alone, which only symmetry can vouch for."""


def naming_of(written: WrittenMatrix) -> Naming:
    """Work out the objects' names; "1" to "n" where the file has none."""
    rows, columns = written.row_names, written.column_names
    if rows is not None:
        require_distinct(rows, written.place)
    if rows is None and columns is None:
        return Naming(tuple(str(row + 1) for row in range(len(written.values))))
    if rows is None or columns is None or list(rows) == list(columns):
        return _by_columns(columns) if rows is None else Naming(tuple(rows))

    column_of = {name: at for at, name in enumerate(columns)}
    mangled = as_r_writes(rows)
    order = [
        column_of.get(name, column_of.get(safe, -1))
        for name, safe in zip(rows, mangled, strict=True)
    ]
    for found in (order, [column_of.get(safe, -1) for safe in mangled]):
        if sorted(found) == list(range(len(rows))):
            return _matched(rows, columns, found)

    differing = [at for at, column in enumerate(order) if column != at]
    at = next((at for at in differing if order[at] < 0), differing[0])
    mismatch = (
        f"{written.place(at)} is named {quoted(rows[at])}, but its column {quoted(columns[at])}"
    )
    if any(order[at] >= 0 and columns.count(rows[at]) < 2 for at in differing):
        raise InputError(
            f"The rows and the columns name different objects, in different orders: {mismatch}. "
            "Give each object the same name in the header and in the first column."
        )
    if _is_numbering(rows) and not _is_numbering(columns):
        note = "The rows are only numbered, so the names in the header were used."
        return Naming(_by_columns(columns).names, None, (note,), mismatch)
    note = (
        f"The header differs from the row names for {counted(len(differing), 'object')} "
        f"({mismatch}). The row names were used."
    )
    return Naming(tuple(rows), None, (note,), mismatch)


def _by_columns(columns: Sequence[str] | None) -> Naming:
    names = tuple(columns or ())
    require_distinct(names, lambda at: f"column {at + 1}")
    return Naming(names)


def _matched(rows: Sequence[str], columns: Sequence[str], order: list[int]) -> Naming:
    notes = []
    if changed := [at for at, column in enumerate(order) if columns[column] != rows[at]]:
        row = changed[0]
        notes.append(
            f"R had changed {counted(len(changed), 'column name')}, such as {quoted(rows[row])} "
            f"to {quoted(columns[order[row]])}. The row names were used."
        )
    if order == sorted(order):
        return Naming(tuple(rows), None, tuple(notes))
    notes.append("The columns were in another order than the rows, and were matched by name.")
    return Naming(tuple(rows), order, tuple(notes))


def _is_numbering(names: Sequence[str]) -> bool:
    return any(
        list(names) == [f"{prefix}{first + at}" for at in range(len(names))]
        for prefix in ("", "V", "X")
        for first in (0, 1)
    )
