"""The names of a matrix's objects, with its columns matched to its rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from explorer.core.errors import InputError
from explorer.core.wording import counted, quoted
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.names import as_r_writes, require_distinct


@dataclass(frozen=True)
class Naming:
    """The objects' names, and for each the column that is its own, if they are out of order."""

    names: tuple[str, ...]
    column_order: list[int] | None = None
    notes: tuple[str, ...] = ()
    mismatch: str | None = None
    """Rows and columns were paired by position alone, which only symmetry can vouch for."""


def naming_of(written: WrittenMatrix) -> Naming:
    """Names "1" to "n" serve where the file has none."""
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
