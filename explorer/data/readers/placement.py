"""Which cells of a table's body are the matrix, and where in it each belongs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.wording import counted, quoted
from explorer.data.files.cells import NO_VALUE
from explorer.data.readers.layout import SUMMARIES, Layout
from explorer.data.readers.rows import Row


@dataclass(frozen=True)
class Placement:
    """Which cells of each row are values, and where they go in the matrix of `n` objects."""

    n: int
    columns: Indices
    row_names: list[str] | None
    column_names: list[str] | None
    first_row: int = 0
    first_column: int = 0
    flush_right: bool = False


def placement_of(layout: Layout) -> Placement:
    body = layout.body
    left = min(row.start for row in body)
    used = np.zeros(max(len(row.numbers) for row in body), bool)
    for row in body:
        used[: len(row.numbers)] |= ~np.isnan(row.numbers)
        if row.start == left and not (layout.named or row.starts_with_number):
            _require_no_value(row)
    used[: left + layout.named] = False
    row_names = [row.first if row.start == left else "" for row in body] if layout.named else None
    if layout.header is None:
        placement = Placement(len(body), np.flatnonzero(used), row_names, None)
    else:
        columns, names = _named_columns(layout.header, layout, left, np.flatnonzero(used))
        placement = Placement(len(body), columns, row_names, names)

    lengths = np.searchsorted(placement.columns, [row.end for row in body])
    if len(body) > 1 and np.all(np.diff(lengths) == -1) and lengths[-1] <= 1:
        placement = replace(placement, flush_right=True)
    else:
        _check_lengths(body, placement.columns, lengths)
    return _squared(placement, body)


def _require_no_value(row: Row) -> None:
    if row.first.casefold() not in NO_VALUE:
        raise InputError(
            f"Line {row.line} starts with {quoted(row.first)}, while the other rows start with a "
            "number. Correct it, or give every row a name."
        )


def _named_columns(
    header: Row, layout: Layout, left: int, used: Indices
) -> tuple[Indices, list[str]]:
    """The positions and names of the columns of values."""
    cells = list(header.cells)
    if header.first == "#":
        del cells[header.start]
    elif header.first.startswith("# "):
        cells[header.start] = header.first[2:].strip()
    if layout.named and header.start == left:
        row_names = {row.first for row in layout.body}
        end = max(at for at, cell in enumerate(cells) if cell) + 1
        # R leaves out the corner cell, so each name stands one place too far left.
        too_short = len(used) > 0 and used[-1] == end
        starts_with_name = cells[left] in row_names and cells[left] not in cells[left + 1 :]
        if too_short or starts_with_name:
            cells.insert(left, "")
    columns = [at for at, cell in enumerate(cells) if cell and (at > left or not layout.named)]
    if len(columns) == len(layout.body) + 1 and cells[columns[-1]].casefold() in SUMMARIES:
        used = used[used != columns.pop()]
    for stray in np.setdiff1d(used, columns)[:1]:
        row = next(row for row in layout.body if not np.isnan(row.numbers[stray:][:1]).all())
        raise InputError(
            f"Line {row.line} has a value in column {stray + 1}, which has no name in the header "
            f"on line {header.line}. Add the name or remove the value; a name that contains the "
            "separator needs quotes."
        )
    return np.array(columns, np.intp), [cells[at] for at in columns]


def _check_lengths(body: Sequence[Row], columns: Indices, lengths: Indices) -> None:
    """Refuse a row that is too short or long: nobody can tell which of its values is amiss."""
    written = np.searchsorted(columns, [len(row.numbers) for row in body])
    if np.all(written == len(columns)):
        return
    steps = np.arange(len(body))
    full = np.full(len(body), np.bincount(lengths).argmax())
    shapes = (full, steps + 1, steps, len(body) - steps, len(body) - steps - 1)
    expected = max(shapes, key=lambda shape: np.sum(shape == lengths))
    if expected is full and np.sum(full == lengths) == 1:
        expected = np.full(len(body), len(columns))
    wrong = (written < expected) | (lengths > expected)
    if expected is full and len(body) == len(columns):
        # The last row of an upper triangle without diagonal has nothing to write.
        wrong[-1] &= not all(_lacks_first_value(row, columns) for row in body)
    for at in np.flatnonzero(wrong)[:1]:
        cut_off = at == len(body) - 1 and lengths[at] < expected[at]
        raise InputError(
            f"Line {body[at].line} has {counted(lengths[at], 'value')} instead of "
            f"{expected[at]:,}. "
            + (
                "The file seems to be cut off: save or copy it again."
                if cut_off
                else "Correct that row, and write NA where a value is unknown."
            )
        )


def _lacks_first_value(row: Row, columns: Indices) -> bool:
    return bool(np.isnan(row.numbers[columns[0] :][:1]).all())


def _squared(placement: Placement, body: Sequence[Row]) -> Placement:
    """A triangle without diagonal may lack its one empty row, its empty column, or both."""
    rows, columns = placement.row_names, placement.column_names
    height, width = len(body), len(placement.columns)
    if rows and columns and rows != columns and min(height, width) > 1:
        # Each is the list of all names, and how far the rows and the columns start into it.
        for names, down, right in ((columns[:1] + rows, 1, 0), (rows[:1] + columns, 0, 1)):
            fits = rows == names[down:][:height] and columns == names[right:][:width]
            fits &= len(set(names)) == len(names) <= min(height, width) + 1
            if fits and _is_triangle(body, down):
                return replace(
                    placement,
                    n=len(names),
                    row_names=names,
                    column_names=names,
                    first_row=down,
                    first_column=right,
                )
        if columns == rows[:-1] and body[0].span == 1:
            return replace(placement, column_names=rows)
    if height == width > 1:
        return placement
    if columns is None and width == height - 1 > 0:
        if body[0].n_numbers == 0:
            return placement
        if body[-1].n_numbers == 0:
            return replace(placement, first_column=1)
    if columns and width == height + 1 > 2 and (rows is None or rows == columns[:-1]):
        above = placement.flush_right or _lacks_first_value(body[0], placement.columns)
        if (above and body[-1].n_numbers <= 1) or (rows is None and body[0].span == 1):
            return replace(placement, n=width, row_names=None, first_row=int(not above))
    if columns and rows == columns[1:] and width > 2 and _is_triangle(body, 1):
        return replace(placement, n=width, row_names=None, first_row=1)
    if height == 1 and width <= 1:
        raise InputError("The file holds only one object. A matrix needs at least two.")
    cut_off = rows and columns and rows == columns[:height]
    raise InputError(
        f"The table is not square: it has {counted(height, 'row')} and {counted(width, 'column')} "
        f"of values, on lines {body[0].line} to {body[-1].line}. "
        + (
            f"The row of {quoted(columns[height])} is absent; the file may be cut off."
            if cut_off and columns
            else "A matrix of dissimilarities needs one row and one column for each object."
        )
    )


def _is_triangle(body: Sequence[Row], lower: int) -> bool:
    """Whether the first row (lower) or the last (upper) holds a single value."""
    return body[0 if lower else -1].n_numbers <= 1
