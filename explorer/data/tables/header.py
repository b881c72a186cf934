"""Telling a table's first rows apart: titles and comments, the header, units, and the body."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from explorer.core.arrays import spaced
from explorer.core.wording import listed
from explorer.data.choices import ChoiceNeeded
from explorer.data.tables.body import end_of
from explorer.data.tables.cells import NO_VALUE, number
from explorer.data.tables.table import Line, Table
from explorer.data.tables.titles import has_role, says

_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[%‰°].*|\S*[a-zA-Z\d]/\d*[a-zA-Zµμ]\S*|[Uu]nits?|[kcdmµμun]?(m[23²³]?|g|[lL]|mol)"
    r"|mmHg|bpm|pp[mb]|k?Pa|ha|psu|NTU|years?|yrs?|months?|weeks?|days?|h|min|s"
)
_ROWS, _COLUMNS = 20, 40
NO, PERHAPS, SURELY = range(3)


class Top(NamedTuple):
    """The first rows of a table."""

    skipped: list[Line]
    header: Line | None
    titles: list[str] | None
    body: list[Line]


def parted(top: list[Line], decimal: str, headed: bool | None = None) -> Top:
    """`headed` overrules the guess of whether the first row below any titles is a header."""
    plain = [row for row in top if not _is_remark(row)] or top
    usual = sorted(_filled(cells) for _, cells in plain)[len(plain) // 2]
    for start in range(_end_of_notes(top, usual, decimal), len(top)):
        rows = top[start:]
        if len(rows) > 2 and (titles := _of_two_rows(rows, decimal)):
            start += 1
            break
        if len(rows) == 1 or not _is_title(rows, usual, decimal):
            titles = rows[0][1][: end_of(rows[0][1])]
            if not (_is_header(rows, decimal) if headed is None else headed):
                return Top(top[:start], None, None, rows)
            break
    assert titles
    body = top[start + 1 :]
    if titles[0] == "#" and len(titles) > max(end_of(cells) for _, cells in body):
        del titles[0]
    titles[0] = titles[0].removeprefix("# ")
    units = int(len(body) > 1 and _is_units(body[0][1], body[1][1], decimal))
    return Top(top[:start] + body[:units], top[start], titles, body[units:])


def _end_of_notes(top: list[Line], usual: int, decimal: str) -> int:
    """Notes may be strewn over any cells. The last is a thin row above a full row of titles."""
    for at, (_, cells) in enumerate(top[: min(_ROWS, len(top) - 2)]):
        if _has_numbers(cells, decimal):
            break
        is_step = at > 1 and 2 * len(set(top[at - 1][1]) - {""}) <= usual <= _filled(cells)
        if is_step and _is_header(top[at:], decimal) == SURELY:
            return at - bool(_of_two_rows(top[at - 1 :], decimal))
    return 0


def header_question(table: Table) -> ChoiceNeeded | None:
    """Numbers may be titles. Ask if titles are like the cells below, or a first object is not."""
    columns = spaced(np.flatnonzero(~table.worded), _COLUMNS).tolist()
    if len(columns) < 3 or len(table) < 5 or not table.layout:
        return None
    cells = [table.title(at) if table.titles else table.layout.first_row[at] for at in columns]
    first = np.array([number(cell) for cell in cells], float)
    if not np.isfinite(first).all() or (table.titles and np.all(np.diff(first - columns) == 0)):
        return None
    below = spaced(table.numbers[not table.titles :], 200)[:, columns]
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    far = np.mean((first < 2 * low - high) | (first > 2 * high - low)) > 0.5
    rounder = not np.any(first % 1) and np.mean(below > np.floor(below)) > 0.5
    if table.titles:
        # No object's values rise by chance through many columns.
        is_unsure = not (far or rounder) and len(first) < 10 and not all(table.worded[:1])
    else:
        is_unsure = could_be_ids(first) and bool(far or rounder)
    if not is_unsure:
        return None
    question = f"The first row holds numbers, such as {listed(cells[:3])}. Are they titles?"
    return ChoiceNeeded("header", question, {"True": "They are titles", "False": "They are values"})


def could_be_ids(values: Sequence[float | None] | np.ndarray) -> bool:
    """Whole numbers, no two of which are the same."""
    numbers = np.array(values, float)
    return bool(np.all(numbers == np.floor(numbers))) and len(np.unique(numbers)) == len(numbers)


def is_staircase(ends: Sequence[int] | np.ndarray, step: int = 1) -> bool:
    """Whether each row is one cell longer than the last, as in a triangle."""
    return len(ends) > 1 and bool(np.all(np.diff(ends) == step))


def _filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def _start(cells: Sequence[str]) -> int:
    return next(at for at, cell in enumerate(cells) if cell)


def _is_remark(row: Line) -> bool:
    return row[1][0].startswith("#")


def _has_numbers(cells: Sequence[str], decimal: str) -> bool:
    values = (number(cell, decimal) for cell in cells[:_COLUMNS])
    return any(value is not None and value == value for value in values)


def _starts_triangle(rows: Sequence[Line], decimal: str) -> bool:
    top = [cells[: end_of(cells)] for _, cells in rows[:4]]
    values = [cell for cells in top for cell in cells[_start(cells) + 1 :][:_COLUMNS]]
    return (
        _filled(top[0]) <= 2 < len(top)
        and is_staircase(list(map(_filled, top)))
        and all(number(cell, decimal) is not None for cell in values)
    )


def _is_title(rows: Sequence[Line], usual: int, decimal: str) -> bool:
    """`usual` is how many cells are filled in a row of the table."""
    (line, cells), (next_line, below) = rows[:2]
    filled, end = _filled(cells), end_of(cells)
    next_is_header = _is_header(rows[1:], decimal)
    widest = max(end_of(cells) for _, cells in rows[1:])
    if _is_remark(rows[0]):
        if _is_remark(rows[1]):
            return _filled(below) >= filled or end > widest + 1
        misfit = end < usual - 1 or (end > widest + 1 and not _starts_triangle(rows[1:], decimal))
        return misfit or filled < 2 or next_is_header > (PERHAPS if filled >= usual else NO)
    if next_is_header == SURELY and below[0] not in cells[1:end]:
        set_off = next_line - line > max(1, rows[2][0] - next_line) and filled <= _filled(below) + 1
        if set_off or end > widest or (filled < _filled(below) and end < end_of(below) - 1):
            return True
    if not any(number(cell, decimal) is None for cell in cells) or _starts_triangle(rows, decimal):
        return False
    # R leaves out the title of the row names.
    lacks_corner = end + 1 == end_of(below) == widest and next_line == line + 1
    titling = filled > 1 or (" " not in cells[0] and number(below[0], decimal) is None)
    if lacks_corner and titling and next_is_header < SURELY and not _has_numbers(cells, decimal):
        return False
    if filled == 1 < usual:
        return bool(cells[0]) or usual > 2 or next_is_header == SURELY
    narrow = filled < usual and end < end_of(below)
    return narrow and (bool(next_is_header) or 2 * filled < usual)


def _is_header(rows: Sequence[Line], decimal: str) -> int:
    """Whether the first row differs from those below it as titles do: NO, PERHAPS or SURELY."""
    others = [cells for _, cells in rows[1:_ROWS] if cells != rows[0][1] and cells[0][:2] != "# "]
    below = [cells for cells in others if _filled(cells) > 1] or others
    if not below or _starts_triangle(rows, decimal):
        return NO
    left = min(map(_start, [rows[0][1], *below]))
    shift = int(all(end_of(cells) == end_of(rows[0][1]) + 1 for cells in below))
    first = rows[0][1][left : end_of(rows[0][1])]
    below = [cells[left : left + _COLUMNS + 1] for cells in below]
    names = [cells[0] for cells in below]
    titled, recurs, values = 0, 0, list[float]()
    for at, cell in enumerate(first[:_COLUMNS]):
        column = [cells[at + shift] for cells in below if at + shift < len(cells)]
        column = [other for other in column if other.casefold() not in NO_VALUE]
        numeric = 2 * sum(number(other, decimal) is not None for other in column) > len(column)
        if (value := number(cell, decimal)) is None:
            recurs += cell in column
            titled += cell not in column and (numeric or has_role(cell))
        elif cell and (numeric or at):
            values.append(value)

    # A matrix lists its columns' names again as its rows'. Its first values recur likewise.
    cornered = shift or number(first[0], decimal) is None or not first[0]
    worded = any(number(name, decimal) is None for name in names)
    listed = len(set(names)) == len(names) > 1 and set(names) <= set(first)
    if listed and (worded or (cornered and could_be_ids([number(n, decimal) for n in names]))):
        return SURELY
    if titled > recurs:
        # One slip among numbers does not make a header.
        whole = not any(value % 1 > 0 for value in values)
        is_axis = _is_axis(values) and (whole or len(values) > 2)
        many = 2 * titled >= len(values) and (whole or titled > 1)
        return SURELY if many or has_role(first[0]) or is_axis else NO
    if recurs:
        return NO
    if not first[0] and all(names):
        no_diagonal = "".join(below[0][1:2]).casefold() in NO_VALUE and not could_be_ids(values)
        return NO if no_diagonal and values and not worded else PERHAPS
    repeats = any(len(set(column)) < len(column) for column in zip(*below, strict=False))
    if values and not (len(first) == 3 and first[-1] == "0" and len(values) == 1):
        # That exception is the title that pandas gives to a stacked matrix.
        tails = [[number(cell, decimal) for cell in cells[:40][-len(values) :]] for cells in below]
        mirrored = names == first[1 : len(names) + 1]
        numbered = np.all(np.diff(values) == 1) and any(v and v % 1 > 0 for v in tails[0])
        is_axis = (
            len(values) > 4 and _is_axis(values) and (numbered or not any(map(_is_axis, tails)))
        )
        return PERHAPS if is_axis and not mirrored else NO
    return PERHAPS if repeats and len(first) + shift > 1 and max(map(len, first)) < 30 else NO


def _is_axis(values: Sequence[float | None]) -> bool:
    """Rising or falling throughout, as masses, wavelengths and times do."""
    steps = np.diff(np.array(values, float))
    return bool(np.all(steps > 0) or np.all(steps < 0))


def _of_two_rows(rows: Sequence[Line], decimal: str) -> list[str] | None:
    """The titles, if the first row has headings that span several titles of the second."""
    (line, upper), (next_line, lower), (_, below) = rows[:3]
    if next_line > line + 1 or _is_remark(rows[0]) or _has_numbers(lower, decimal):
        return None
    left = min(_start(upper), _start(lower))
    spanned = range(_start(upper) + 1, min(len(upper), len(lower)))
    if not any(lower[at] and upper[at] in ("", upper[at - 1]) for at in spanned):
        return None
    is_header = says(lower[left], "name") or (
        _has_numbers(below, decimal) and _is_header(rows[1:], decimal) == SURELY
    )
    if not is_header or not any(upper[left + 1 :]) or _is_units(lower, below, decimal):
        return None
    # Titles that are distinct stay as they are, since other files will name them so.
    repeats = len(set(filter(None, lower))) < _filled(lower)
    titles, heading = lower[: left + 1], ""
    if has_role(upper[left]) or (upper[left] and repeats):
        titles[left] = lower[left] or upper[left]
    for own, above in zip(lower[left + 1 :], upper[left + 1 :] + [""] * len(lower), strict=False):
        heading = above or heading
        titles.append(
            f"{heading} {own}".strip() if repeats and own and own != heading else own or above
        )
    return titles[: end_of(titles)]


def _is_units(cells: Sequence[str], below: Sequence[str], decimal: str) -> bool:
    """Words above numbers, which could also be the classes of objects in columns."""
    filled = {cell for cell in cells[:200] if cell.casefold() not in NO_VALUE}
    if any(number(cell, decimal) is not None for cell in filled):
        return False
    if not filled:
        is_ruled = set(cells) <= {"-", ""} and "-" not in below
        return (is_ruled or not cells[0]) and bool(below[0]) and len(cells) <= 200
    pairs = zip(cells[:200], below, strict=False)
    heads = {cell for cell, under in pairs if cell in filled and number(under, decimal) is not None}
    return 2 * sum(bool(_UNIT.fullmatch(cell[:40])) for cell in heads) > len(heads)
