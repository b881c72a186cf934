"""Matching names that are spelt differently, above all a matrix's columns to its rows."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from explorer.core.errors import InputError
from explorer.core.wording import counted, quoted
from explorer.data.matrices.written import WrittenMatrix

_FORMULA = re.compile(r"'*[=+@-](?![\d.]*$)|'*=")
_R_RESERVED = {"NA", "NaN", "NULL", "Inf", "TRUE", "FALSE", "if", "else", "for", "in", "next"}


@dataclass(frozen=True)
class Naming:
    """The objects' names, and for each the column that is its own, if they are out of order."""

    names: tuple[str, ...]
    column_order: list[int] | None = None
    notes: tuple[str, ...] = ()
    mismatch: str | None = None
    """Rows and columns were paired by position alone, which only symmetry can vouch for."""


def as_r_writes(names: Sequence[str]) -> list[str]:
    """What R's `make.names(unique = TRUE)` turns names into when it reads them as a header."""
    seen: Counter[str] = Counter()
    mangled = []
    for name in names:
        start = "" if re.match(r"[^\W\d_]|\.(?!\d)", name) else "X"
        safe = start + re.sub(r"[^\w.]", ".", name) + "." * (name in _R_RESERVED)
        mangled.append(f"{safe}.{seen[safe]}" if seen[safe] else safe)
        seen[safe] += 1
    return mangled


def guarded(name: str) -> str:
    """The name as a cell that no spreadsheet runs as a formula."""
    return "'" + name if _FORMULA.match(name) else name


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def by_folded_case(names: Collection[str]) -> dict[str, str]:
    """The names that no other equals but for its letter case, each under its folded spelling."""
    counts = Counter(map(str.casefold, names))
    return {key: name for name in names if counts[key := name.casefold()] == 1}


def in_case_of(cells: Sequence[str], folded: Mapping[str, str]) -> list[str]:
    """Each cell as the name in `folded` is spelt, unless another cell could be that name too."""
    name_of = {cell: folded.get(key, cell) for key, cell in by_folded_case(set(cells)).items()}
    return [name_of.get(cell, cell) for cell in cells]


def case_notes(pairs: Iterable[tuple[str, str]], file: str) -> list[str]:
    """A note if any of a file's names, each paired with the data's, has another letter case."""
    recased = [(a, b) for a, b in pairs if a != b and a.casefold() == b.casefold()]
    return [
        f"Letter case was ignored to match {counted(len(recased), 'name')} of {file}, such as "
        f"{quoted(theirs)} to {quoted(ours)}."
        for theirs, ours in recased[:1]
    ]


def shared_names(rows: Sequence[str], columns: Sequence[str]) -> int:
    """How many different row names are also column names, as typed or as R changes them."""
    known = set(columns)
    return max(len(known.intersection(names)) for names in (rows, as_r_writes(rows)))


def naming_of(written: WrittenMatrix) -> Naming:
    """Names "1" to "n" serve where the file has none."""
    rows, columns = written.row_names, written.column_names
    if rows is not None:
        _require_distinct(rows, [written.place(row) for row in range(len(rows))])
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
    _require_distinct(names, [f"column {at + 1}" for at in range(len(names))])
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


def _require_distinct(names: Sequence[str], places: Sequence[str]) -> None:
    seen: dict[str, str] = {}
    for name, place in zip(names, places, strict=True):
        if not name:
            raise InputError(f"The object in {place} has no name. Give it one.")
        if name in seen:
            raise InputError(
                f"The name {quoted(name)} appears twice, in {seen[name]} and {place}. "
                "Give each object a name of its own."
            )
        seen[name] = place
