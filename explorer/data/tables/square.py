"""From the rows of a table, whatever file they came from, to the square matrix in it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.memory import new_square
from explorer.core.progress import Progress, Step
from explorer.core.wording import counted, listed, quoted
from explorer.data.matrices.written import Kind, NotAMatrix, WrittenMatrix, kind_named_in
from explorer.data.names import unguarded
from explorer.data.tables.cells import NO_VALUE
from explorer.data.tables.resemblance import resembles_matrix
from explorer.data.tables.square_layout import SUMMARIES, Layout, is_framed_by_ids, layout_of
from explorer.data.tables.square_rows import MOST_WORDS, Row

LARGE_CELLS = 2000**2
"""A text matrix with more cells is held as float32."""
_MOST_OTHER_ROWS = 200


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
    for unnamed in np.setdiff1d(used, columns)[:1]:
        row = next(row for row in layout.body if not np.isnan(row.numbers[unnamed:][:1]).all())
        raise InputError(
            f"Line {row.line} has a value in column {unnamed + 1}, which has no name in the header "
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


def text_columns(rows: Sequence[Row]) -> dict[int, dict[int, str]]:
    """For each column that has a word in most rows of numbers, its text on each line."""
    numeric = [row for row in rows if row.n_numbers > 1] if any(row.words for row in rows) else []
    counts = Counter(at for row in numeric for at in row.words)
    columns = sorted(at for at, count in counts.items() if count > max(2, len(numeric) / 2))
    if len(columns) >= MOST_WORDS:
        return {}
    return {at: {row.line: _text(row, at) for row in rows} for at in columns}


def _text(row: Row, at: int) -> str:
    if at >= len(row.numbers):
        return ""
    if row.cells:
        return row.cells[at]
    return row.words.get(at, "" if np.isnan(row.numbers[at]) else f"{row.numbers[at]:g}")


def without_columns(row: Row, columns: Sequence[int]) -> Row:
    """The row with these cells emptied, unless nothing would be left of it."""
    cells = ["" if at in columns else cell for at, cell in enumerate(row.cells)]
    start = row.start
    if start in columns:
        if not any(cells):
            return row
        start = next(at for at, cell in enumerate(cells) if cell)
    row.numbers[[at for at in columns if at < row.end]] = np.nan
    words = {at: word for at, word in row.words.items() if at > start and at not in columns}
    end = row.end
    if end - 1 in columns:
        end = 1 + max([start, *words, *np.flatnonzero(~np.isnan(row.numbers))[-1:].tolist()])
    first = cells[start] if cells else row.first
    return Row(row.line, row.numbers, start, end, first, words, cells)


def with_text_columns(
    written: WrittenMatrix, texts: Mapping[int, Mapping[int, str]], header: Row | None
) -> WrittenMatrix:
    """A column that lists the header's names names the rows; the others describe them."""
    row_names, columns = written.row_names, {}
    for at, text_on in texts.items():
        cells = tuple(text_on[line] for line in written.lines or ())
        if set(cells) == set(written.column_names or ()) != set(row_names or ()):
            row_names = cells
        else:
            columns[(header and text_on[header.line]) or f"column {at + 1}"] = cells
    notes = [f"Text beside the matrix was kept apart: {listed(list(columns))}."] if columns else []
    return replace(written, row_names=row_names, columns=columns, notes=(*written.notes, *notes))


def fits_float32(numbers: Floats) -> bool:
    largest = np.fmax.reduce(np.abs(numbers), initial=0)
    return bool(largest == 0 or 1e-30 < largest < 1e30)


def matrix_from_rows(table: Iterable[Row], progress: Progress) -> WrittenMatrix:
    """Lets go of each row as the matrix fills, so that the values are never held twice."""
    rows: list[Row] = []
    widest = 0
    for row in table:
        rows.append(row)
        widest = max(widest, row.span)
        if len(rows) > 2 * widest + _MOST_OTHER_ROWS:
            raise _too_tall(rows, f"over {len(rows) - 1:,} rows", widest)
    texts = text_columns(rows)
    try:
        layout = layout_of([without_columns(row, list(texts)) for row in rows] if texts else rows)
        placement = placement_of(layout)
    except InputError as error:
        if resembles_matrix(rows):
            raise
        # In a table of objects, the first odd cell is not the real cause.
        if len(rows) > 2 * widest + 8:
            raise _too_tall(rows, counted(len(rows), "row"), widest) from error
        raise NotAMatrix(str(error)) from error
    rows.clear()
    notes = _notes(layout, placement)
    framed = layout.header is not None and is_framed_by_ids([layout.header, *layout.body])
    lines = [row.line for row in layout.body]
    lines = (lines[:1] * placement.first_row + lines + lines[-1:])[: placement.n]
    n, unnamed = placement.n, not (placement.row_names or placement.column_names)
    room = new_square(n + unnamed, _type_for(layout.body, n))
    values = cast(Floats, room.reshape(-1)[: n * n].reshape(n, n))
    _fill(values, layout.body, placement, progress)
    if framed:
        values[values == -1] = np.nan
        notes += ("The first row and column were read as names, and -1 as no value.",)
    written = WrittenMatrix(
        values,
        placement.row_names and list(map(unguarded, placement.row_names)),
        placement.column_names and list(map(unguarded, placement.column_names)),
        lines,
        notes,
        format="Circuitscape" if framed else "table",
        guessed=bool(notes or texts),
        room=room if unnamed else None,
        kind=_kind_in_titles(layout, n) if np.isnan(values.diagonal()).all() else None,
    )
    return with_text_columns(written, texts, layout.header)


def _kind_in_titles(layout: Layout, n: int) -> Kind | None:
    """Similarity, if a title or the corner cell says so. "Identity" alone may mean the names."""
    titles = [row.first if not row.cells else " ".join(row.texts) for row in layout.skipped]
    header = layout.header
    if header and layout.named and header.start == 0 and header.first.casefold() != "identity":
        titles += [header.first] if len(header.texts) > n else []
    return "similarity" if kind_named_in(" ".join(titles)) == "similarity" else None


def _too_tall(rows: Sequence[Row], height: str, widest: int) -> InputError:
    return (InputError if resembles_matrix(rows) else NotAMatrix)(
        f"The table is not square: it has {height}, but no more than {counted(widest, 'cell')} in "
        "a row. A matrix of dissimilarities needs one row and one column for each object."
    )


def _notes(layout: Layout, placement: Placement) -> tuple[str, ...]:
    notes = []
    if layout.skipped:
        first = layout.skipped[0]
        notes.append(
            f"{counted(len(layout.skipped), 'line')} outside the matrix "
            f"{'was' if len(layout.skipped) == 1 else 'were'} skipped, "
            f"starting with line {first.line} ({quoted(first.first)})."
        )
    if layout.header is None and layout.named and layout.body[0].starts_with_number:
        notes.append("The numbers in the first column were read as names.")
    if layout.header is not None and not layout.header.words and not layout.named:
        notes.append("The numbers in the first row were read as names.")
    last = layout.header.texts[-1] if layout.header else ""
    if last.casefold() in SUMMARIES and last not in (placement.column_names or ()):
        notes.append(f"The column {quoted(last)} was skipped.")
    return tuple(notes)


def _type_for(body: Sequence[Row], n: int) -> type[np.floating]:
    narrow = n * n > LARGE_CELLS and all(
        row.numbers.dtype == np.float32 or fits_float32(row.numbers) for row in body
    )
    return np.float32 if narrow else np.float64


def _fill(values: Floats, body: list[Row], placement: Placement, progress: Progress) -> None:
    n, columns = placement.n, placement.columns
    values[: placement.first_row] = values[placement.first_row + len(body) :] = np.nan
    span = slice(columns[0], columns[-1] + 1)
    adjacent = span.stop - span.start == len(columns)
    while body:
        if len(body) % 64 == 0:
            progress(Step(1 - len(body) / n, "Reading the file"))
        row = body.pop()
        end = row.end if placement.flush_right else len(row.numbers)
        cells = row.numbers[:end][span] if adjacent else row.numbers[columns[columns < end]]
        start = n - len(cells) if placement.flush_right else placement.first_column
        target = values[placement.first_row + len(body)]
        target[:] = np.nan
        target[start : start + len(cells)] = cells
