"""Text with one row on each line, as R, pandas and spreadsheets write it."""

import mmap
from collections.abc import Iterator

import numpy as np

from explorer.core.memory import require_room
from explorer.core.progress import Progress, Step, within
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.source import Source
from explorer.data.tables.cells import split
from explorer.data.tables.dialect import Dialect, dialect_of
from explorer.data.tables.numbers import LONG_ROW
from explorer.data.tables.rows import records
from explorer.data.tables.square import LARGE_CELLS, fits_float32, matrix_from_rows
from explorer.data.tables.square_rows import (
    MOST_WORDS,
    Row,
    compacted,
    row_from_cells,
    row_from_line,
)

_ROWS_KEPT_AS_TEXT = 8
_CHARACTERS_PER_STEP = 1 << 18
_CELLS_PER_MAP = 1 << 20


def recognises(source: Source) -> bool:
    return source.encoding is not None


def read(source: Source, progress: Progress) -> WrittenMatrix:
    rows = read_rows(source, dialect_of(records(source)), within(progress, 0, 0.9))
    return matrix_from_rows(rows, within(progress, 0.9, 1))


def read_rows(source: Source, dialect: Dialect, progress: Progress) -> Iterator[Row]:
    """The rows that are not empty."""
    size = source.size / (2 if source.encoding == "utf_16" else 1)
    characters = reported = cells = rows_of_numbers = 0
    large, spare = False, np.empty(0, np.float32)
    for line_number, line in records(source):
        characters += len(line) + 1
        if characters >= reported:
            progress(Step(min(1, characters / size), "Reading the file"))
            reported = characters + _CHARACTERS_PER_STEP
        near_top = rows_of_numbers < _ROWS_KEPT_AS_TEXT
        row = None
        if not near_top and len(line) > LONG_ROW:
            row = row_from_line(line_number, line, dialect)
        row = row or row_from_cells(line_number, split(line, dialect.separator), dialect.decimal)
        if row is None:
            continue
        cells += len(row.numbers)
        rows_of_numbers += row.span > 2 + 2 * len(row.words)
        if near_top:
            yield row
            continue
        expected_cells = cells * size / characters
        width = len(row.numbers)
        if not large and expected_cells > LARGE_CELLS:
            require_room(4 * expected_cells)
            # A few columns may be names or remarks.
            large = row.end - MOST_WORDS > LARGE_CELLS**0.5
        if large and fits_float32(row.numbers):
            if len(spare) < width:
                # Unlike the heap, mapped memory goes back to the system as the matrix fills.
                spare = np.frombuffer(mmap.mmap(-1, 4 * max(width, _CELLS_PER_MAP)), np.float32)
            yield compacted(row, spare[:width])
            spare = spare[width:]
        else:
            yield compacted(row, np.empty(width))
