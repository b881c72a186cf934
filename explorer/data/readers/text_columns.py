"""Columns of text that stand beside a matrix, such as a class or a remark for each row."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from explorer.core.wording import listed
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.readers.rows import MOST_WORDS, Row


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
