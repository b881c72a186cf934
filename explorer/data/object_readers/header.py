"""Telling the titles above a table of objects, and its header, from its first objects."""

import re
from collections.abc import Sequence

import numpy as np

from explorer.data.files.cells import NO_VALUE, number
from explorer.data.files.titles import has_role

Line = tuple[int, list[str]]

_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[%‰°].*|\S*[a-zA-Z\d]/\d*[a-zA-Zµμ]\S*|[Uu]nits?|[kcdmµμun]?(m[23²³]?|g|[lL]|mol)"
    r"|mmHg|bpm|pp[mb]|k?Pa|ha|psu|NTU|years?|yrs?|months?|weeks?|days?|h|min|s"
)


def end_of(cells: Sequence[str]) -> int:
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1]), 0)


def _filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def parted(top: list[Line], decimal: str) -> tuple[list[Line], list[str] | None, list[Line]]:
    """The first rows as titles and comments, the header if there is one, and objects."""
    plain = [cells for _, cells in top if not cells[0].startswith("#")] or [c for _, c in top]
    if not plain:
        return [], None, []
    usual = sorted(map(_filled, plain))[len(plain) // 2]

    def is_title(at: int) -> bool:
        cells = top[at][1]
        filled = [cell for cell in cells if cell]
        if cells[0].startswith("#"):
            return (
                _filled(top[at + 1][1]) >= len(filled)
                if is_remark(top[at + 1])
                else (
                    end_of(cells) < usual - 1
                    or len(filled) < 2
                    or _is_header(top[at + 1 :], decimal)
                )
            )
        if all(number(cell, decimal) is not None for cell in filled):
            return False
        if len(filled) == 1 < usual:
            return bool(cells[0]) or usual > 2
        narrow = len(filled) < usual and end_of(cells) < end_of(top[at + 1][1])
        return narrow and (_is_header(top[at + 1 :], decimal) or 2 * len(filled) < usual)

    start = next((at for at in range(len(top) - 1) if not is_title(at)), len(top) - 1)
    if not _is_header(top[start:], decimal):
        return top[:start], None, top[start:]
    titles, body = list(top[start][1]), top[start + 1 :]
    titles = titles[: end_of(titles)]
    if titles[0] == "#" and len(titles) > max(end_of(cells) for _, cells in body):
        del titles[0]
    titles[0] = titles[0].removeprefix("# ")
    longer = [cells for _, cells in body if end_of(cells) == len(titles) + 1]
    if 2 * len(longer) > len(body):
        # R leaves out the title of the row names.
        titles.insert(0, "")
    units = int(len(body) > 1 and _is_units(body[0][1], body[1][1], decimal))
    return top[:start] + body[:units], titles, body[units:]


def _is_units(cells: Sequence[str], below: Sequence[str], decimal: str) -> bool:
    """Words above numbers, which could also be the classes of objects in columns."""
    filled = {cell for cell in cells if cell.casefold() not in NO_VALUE}
    if any(number(cell, decimal) is not None for cell in filled):
        return False
    if not filled:
        return not cells[0] and bool(below[0])
    pairs = zip(cells, below, strict=False)
    heads = {cell for cell, under in pairs if cell in filled and number(under, decimal) is not None}
    return 2 * sum(bool(_UNIT.fullmatch(cell[:40])) for cell in heads) > len(heads)


def is_remark(row: Line) -> bool:
    return row[1][0].startswith("#")


def _is_header(rows: Sequence[Line], decimal: str) -> bool:
    first, below = rows[0][1], [cells for _, cells in rows[1:20] if _filled(cells) > 1]
    below = below or [cells for _, cells in rows[1:20]]
    if not below:
        return False
    shift = int(all(end_of(cells) == end_of(first) + 1 for cells in below))
    titled = recurs = 0
    values = []
    for at, cell in enumerate(first[:40]):
        column = [cells[at + shift] for cells in below if at + shift < len(cells)]
        column = [other for other in column if other.casefold() not in NO_VALUE]
        numeric = 2 * sum(number(other, decimal) is not None for other in column) > len(column)
        if (value := number(cell, decimal)) is None:
            recurs += cell in column
            titled += cell not in column and (numeric or has_role(cell))
        elif cell and (numeric or at):
            values.append(value)
    if titled:
        # One slip among numbers does not make a header.
        return titled >= len(values) / 2 or has_role(first[0]) or _is_axis(values)
    if not first[0] and all(cells[0] for cells in below) and not recurs:
        return True
    if values:
        others = [[number(cell, decimal) for cell in cells[:40][-len(values) :]] for cells in below]
        return (
            not recurs and len(values) > 4 and _is_axis(values) and not any(map(_is_axis, others))
        )
    repeats = any(len(set(column)) < len(column) for column in zip(*below, strict=False))
    return repeats and not recurs and len(first) > 1 and max(map(len, first)) < 30


def _is_axis(values: Sequence[float | None]) -> bool:
    """Rising or falling throughout, as masses, wavelengths and times do."""
    steps = np.diff(np.array(values, float))
    return bool(np.all(steps > 0) or np.all(steps < 0))
