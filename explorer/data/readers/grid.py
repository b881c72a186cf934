"""From the rows of a table, whatever file they came from, to the square matrix in it."""

from collections.abc import Iterable, Sequence
from typing import cast

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.memory import new_square
from explorer.core.progress import Progress, Step
from explorer.core.wording import counted, quoted
from explorer.data.matrices.kinds import kind_named_in
from explorer.data.matrices.written import Kind, NotAMatrix, WrittenMatrix
from explorer.data.names import unguarded
from explorer.data.readers.layout import SUMMARIES, Layout, is_framed_by_ids, layout_of
from explorer.data.readers.placement import Placement, placement_of
from explorer.data.readers.resemblance import resembles_matrix
from explorer.data.readers.rows import Row
from explorer.data.readers.text_columns import text_columns, with_text_columns, without_columns

LARGE_CELLS = 2000**2
"""A text matrix with more cells is held as float32."""
_MOST_OTHER_ROWS = 200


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
