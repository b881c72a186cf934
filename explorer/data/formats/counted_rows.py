"""Rows of blank-separated values, in formats that state how many objects there are.

Such a row may wrap over several lines, so only its expected length shows where it ends.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.memory import new_square
from explorer.core.progress import Progress, Step
from explorer.core.wording import counted
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.tables.body import fits_float32
from explorer.data.tables.cells import not_a_number, number, ungrouped_number
from explorer.data.tables.layout import LARGE_CELLS
from explorer.data.tables.numbers import LONG_ROW, parse_numbers

Lines = Iterable[tuple[int, str]]
NameStyle = Callable[[str], tuple[str, str]]
"""Splits a row's first line into its name and the rest."""


class Shape(NamedTuple):
    """The parts of the matrix that are written."""

    lower: bool
    diagonal: bool
    upper: bool

    def columns(self, row: int, n: int) -> range:
        return range(
            0 if self.lower else row + (not self.diagonal), n if self.upper else row + self.diagonal
        )


SQUARE = Shape(True, True, True)
LOWER, BELOW = Shape(True, True, False), Shape(True, False, False)
UPPER, ABOVE = Shape(False, True, True), Shape(False, False, True)
SHAPES = (SQUARE, BELOW, LOWER, ABOVE, UPPER)


class _Misfit(InputError):
    """The rows do not have the shape that was tried. `rows` is how many of them did."""

    def __init__(self, message: str, rows: float) -> None:
        super().__init__(message)
        self.rows = rows


def first_word(line: str) -> tuple[str, str]:
    name, *rest = line.split(None, 1)
    return name, "".join(rest)


def up_to_tab(line: str) -> tuple[str, str]:
    name, _, rest = line.strip().partition("\t")
    return name.strip(), rest


def ten_characters(line: str) -> tuple[str, str]:
    return line[:10].strip(), line[10:]


def up_to_gap(line: str) -> tuple[str, str]:
    name, *rest = re.split(r"\s{2,}", line.strip(), maxsplit=1)
    return name, "".join(rest)


def all_words(line: str) -> tuple[str, str]:
    words = line.split()
    end = next((at for at in range(1, len(words)) if number(words[at]) is not None), len(words))
    return " ".join(words[:end]), " ".join(words[end:])


def matrix_from_lines(
    lines: Callable[[], Lines],
    n: int,
    styles: Sequence[NameStyle | None],
    shapes: Sequence[Shape],
    progress: Progress,
) -> tuple[WrittenMatrix, Shape]:
    """Read under the first style of names (None for no names) and shape that fit every row.

    If none does, the fault is the one at which the most successful attempt stopped.
    """
    if n < 2:
        raise InputError(f"The file holds {counted(n, 'object')}. A matrix needs at least two.")
    faults, doubtful = [], None
    for style, shape in product(styles, shapes):
        try:
            content = (line for line in lines() if line[1].strip())
            written = _read(content, n, style, shape, progress)
        except _Misfit as fault:
            faults.append((max(fault.rows, _agreement(lines(), n, style, shape)), str(fault)))
            continue
        # The 1 of "Sample 1" can pass for a value, which leaves the names or the diagonal odd.
        distinct = style is None or len(set(written.row_names or ())) == n
        if distinct and (not shape.diagonal or np.ptp(written.values.diagonal()) == 0):
            return written, shape
        doubtful = doubtful or (written, shape)
    if doubtful:
        return doubtful
    raise InputError(max(faults, key=lambda fault: fault[0])[1])


def _agreement(lines: Lines, n: int, style: NameStyle | None, shape: Shape) -> int:
    """How many of the first lines have their row's length. A fault in the first row needs this."""
    top = islice((text for _, text in lines if text.strip()), min(n, 20))
    lengths = (len((style(text)[1] if style else text).split()) for text in top)
    return sum(length == len(shape.columns(row, n)) for row, length in enumerate(lengths))


def _read(
    lines: Iterator[tuple[int, str]],
    n: int,
    style: NameStyle | None,
    shape: Shape,
    progress: Progress,
) -> WrittenMatrix:
    values = new_square(n, np.float32 if n * n > LARGE_CELLS else np.float64)
    names, places = [], []
    for row in range(n):
        if row % 16 == 15:
            progress(Step(row / n, "Reading the file"))
        columns, line, text = shape.columns(row, n), 0, ""
        if style or columns:
            line, text = next(lines, (0, ""))
            if not line:
                raise _Misfit(
                    f"The file announces {counted(n, 'object')}, but ends after "
                    f"{counted(row, 'row')}. It seems to be cut off: save or copy it again.",
                    row,
                )
        if style:
            name, text = style(text)
            names.append(name)
        numbers = _row(line, text, lines, len(columns), row)
        if values.dtype == np.float32 and not fits_float32(numbers):
            values, narrow = new_square(n, np.float64), values
            values[:row] = narrow[:row]
        values[row] = np.nan
        values[row, columns.start : columns.stop] = numbers
        places.append(line)
    if surplus := next(lines, None):
        again = surplus[1].strip() == str(n)
        raise _Misfit(
            f"Line {surplus[0]} starts another matrix. Save each matrix in a file of its own."
            if again
            else f"The file announces {counted(n, 'object')}, but goes on after their rows, on "
            f"line {surplus[0]}. Correct the number, or remove the rest.",
            n,
        )
    known = names or None
    return WrittenMatrix(values, known, known, [line or max(places) for line in places])


def _row(line: int, text: str, lines: Iterator[tuple[int, str]], length: int, row: int) -> Floats:
    numbers = _numbers(text)
    if numbers is None:
        word = next((cell for cell in text.split() if ungrouped_number(cell) is None), text)
        raise _Misfit(not_a_number(line, word), row + 0.5 * (len(text.split()) == length))
    parts, found = [numbers], len(numbers)
    remedy = "Correct that row, and write NA where a value is unknown."
    while found < length:
        if (following := next(lines, None)) is None:
            remedy = "The file seems to be cut off: save or copy it again."
            break
        more = _numbers(following[1])
        if more is None or found + len(more) > length:
            break
        parts.append(more)
        found += len(more)
    if found != length:
        raise _Misfit(
            f"Line {line} has {counted(found, 'value')} instead of {length:,}. {remedy}",
            row + 0.4 / abs(found - length),
        )
    return np.concatenate(parts)


def _numbers(text: str) -> Floats | None:
    if len(text) > LONG_ROW and (plain := parse_numbers(text, " ")):
        return plain[0]
    cells = text.split()
    if "_" not in text:
        with suppress(ValueError):
            return np.array(cells, float)
    numbers = [ungrouped_number(cell) for cell in cells]
    return None if None in numbers else np.array(numbers, float)
