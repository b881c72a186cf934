"""From the rows of a text table or a sheet to a `Table`: titles, header, body and footer."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Mask
from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.core.progress import Progress, Step
from explorer.core.wording import counted, quoted
from explorer.data.tables.cells import NO_VALUE, has_role, number, says, values_of
from explorer.data.tables.square_layout import SUMMARIES
from explorer.data.tables.table import BYTES_PER_CELL, Table

Line = tuple[int, list[str]]
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*[%‰°].*|\S*[a-zA-Z\d]/\d*[a-zA-Zµμ]\S*|[Uu]nits?|[kcdmµμun]?(m[23²³]?|g|[lL]|mol)"
    r"|mmHg|bpm|pp[mb]|k?Pa|ha|psu|NTU|years?|yrs?|months?|weeks?|days?|h|min|s"
)
TOP_ROWS = 60
_CELLS_PER_BLOCK = 1 << 15
_TYPED_LEFT, _TYPED_RIGHT = 16, 4
_NO_ROWS = "The table has no rows of objects. Save it with one row for each object."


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


def table_from_rows(
    format: str, rows: Iterable[Line], decimal: str, titles: Sequence[str] | None = None
) -> Table:
    """`titles` are given where the format declares its columns; then every row is an object."""
    rows = (row for row in rows if row[1][0][:4] != "#q2:" and any(row[1]))
    top, skipped = list(islice(rows, TOP_ROWS)), list[Line]()
    if titles is None:
        skipped, titles, top = parted(top, decimal)
    if not top:
        raise InputError(_NO_ROWS)
    width = len(titles) if titles else max(end_of(cells) for _, cells in top)
    body = _body(chain(top, rows), titles, width, skipped)
    blocks: list[tuple[Floats, Mask, NDArray[Any]]] = []
    lines, lengths = list[int](), list[int]()
    text_columns: set[int] = set()
    while block := list(islice(body, max(8, _CELLS_PER_BLOCK // width) if blocks else TOP_ROWS)):
        cells = list(map(itemgetter(1), block))
        lines += map(itemgetter(0), block)
        lengths += map(len, cells)
        require_room(BYTES_PER_CELL * len(lines) * width)
        blocks.append(_parsed(cells, width, decimal, text_columns))
    if not blocks:
        raise InputError(_NO_ROWS)
    numbers, words, typed = (
        _stacked([block[part] for block in blocks], empty)
        for part, empty in enumerate((np.nan, False, ""))
    )
    table = Table(format, tuple(titles) if titles else None, numbers, words, typed, lines)
    return _trimmed(table, np.array(lengths), skipped)


def _body(
    rows: Iterable[Line], titles: Sequence[str] | None, width: int, skipped: list[Line]
) -> Iterator[Line]:
    header = list(titles or ())
    for row in rows:
        line, cells = row
        if len(cells) == width and cells != header and cells[0][:1] != "#":
            yield row
            continue
        if len(cells) > width and end_of(cells) > width and titles and not is_remark(row):
            raise InputError(
                f"Line {line} has {counted(end_of(cells), 'cell')}, but the header only {width:,}. "
                "Title each column, and put quotes around a text that contains the separator."
            )
        if (cells[0][:1] == "#" and _is_comment(cells, width)) or cells[:width] == header:
            skipped.append(row)
        else:
            yield line, cells[: max(width, end_of(cells))] if len(cells) > width else cells


def _is_comment(cells: Sequence[str], width: int) -> bool:
    """An object may be named "#7"."""
    return cells[0][:2] in ("#", "# ") or end_of(cells) != width


def _parsed(
    rows: list[list[str]], width: int, decimal: str, text_columns: set[int]
) -> tuple[Floats, Mask, NDArray[Any]]:
    """A block of rows. Columns that turn out to be text are added to `text_columns`."""
    width = max(width, *map(len, rows))
    rows = [cells if len(cells) == width else cells + [""] * (width - len(cells)) for cells in rows]
    shape = len(rows), width
    numbers, words, typed = np.full(shape, np.nan), np.zeros(shape, bool), np.empty(shape, object)
    edges: Sequence[int] = range(width)
    if width > _TYPED_LEFT + _TYPED_RIGHT:
        inside = slice(_TYPED_LEFT, width - _TYPED_RIGHT)
        edges = [*range(inside.start), *range(inside.stop, width)]
        for at, cells in enumerate(rows):
            numbers[at, inside], worded = values_of(cells[inside], decimal)
            if worded:
                words[at, inside][worded], typed[at, inside] = True, cells[inside]
    for at in edges:
        column = list(map(itemgetter(at), rows))
        typed[:, at] = np.fromiter(column, object, len(column))
        if at in text_columns:
            no_words = {cell for cell in column if len(cell) < 5 and cell.lower() in NO_VALUE}
            words[:, at] = [cell not in no_words for cell in column] if no_words else True
            continue
        numbers[:, at], worded = values_of(column, decimal)
        words[worded, at] = True
        if len(worded) == len(rows) > 20:
            text_columns.add(at)
    return numbers, words, typed


def _stacked(blocks: Sequence[NDArray[Any]], empty: Any) -> NDArray[Any]:
    """Without a header, later rows may be longer, as series are."""
    shape = sum(map(len, blocks)), max(block.shape[1] for block in blocks)
    require_room(BYTES_PER_CELL * shape[0] * shape[1])
    whole, start = np.empty(shape, blocks[0].dtype), 0
    for block in blocks:
        rows = whole[start : start + len(block)]
        rows[:, : block.shape[1]], rows[:, block.shape[1] :] = block, empty
        start += len(block)
    return whole


def _trimmed(table: Table, lengths: NDArray[Any], skipped: list[Line]) -> Table:
    """Without footers, rows of totals, and columns that have neither a title nor a value."""
    given = table.words | ~np.isnan(table.numbers)
    filled = given.sum(axis=1)
    usual = Counter(filled.tolist()).most_common(1)[0][0]
    n = len(table)
    while n > 2:
        cells = [cell for cell in table.typed[n - 1, :3] if cell]
        is_total = bool(cells) and cells[0].casefold().rstrip(":") in SUMMARIES
        is_total &= bool(cells) and sum(cells[0] in row for row in table.typed[:n, :3][-50:]) == 1
        is_prose = filled[n - 1] == 1 < usual and table.words[n - 1].any() and " " in "".join(cells)
        if not (is_total or is_prose):
            break
        n -= 1
        skipped.append((table.places[n], cells or [""]))
    notes = []
    if skipped:
        line, cells = min(skipped)
        notes.append(
            f"{counted(len(skipped), 'line')} outside the table "
            f"{'was' if len(skipped) == 1 else 'were'} skipped, "
            f"starting with line {line} ({quoted(next(filter(None, cells), ''))})."
        )
    used = given[:n].any(axis=0) | np.array([bool(title) for title in table.titles or [""]])
    if not used.any():
        raise InputError("The table has no values. Check how it was saved.")
    if table.titles and says(table.titles[-1], "total") and used.sum() > 2:
        used[-1] = False
        notes.append(f"The column {quoted(table.titles[-1])} was skipped.")
    kept = np.flatnonzero(used)
    columns = slice(None) if used.all() else kept
    return replace(
        table,
        titles=table.titles and tuple(table.titles[at] for at in kept),
        numbers=table.numbers[:n, columns],
        words=table.words[:n, columns],
        typed=table.typed[:n, columns],
        places=table.places[:n],
        notes=tuple(notes),
        short=np.flatnonzero(lengths[:n] <= kept[-1]),
    )


def reported(rows: Iterator[Line], size: int, progress: Progress) -> Iterator[Line]:
    """The share that is done is estimated from the length of the rows at which it reports."""
    cells, characters = _CELLS_PER_BLOCK, 0.0
    for row in rows:
        if cells >= _CELLS_PER_BLOCK:
            progress(Step(min(1, characters / size), "Reading the table"))
            characters += cells * (1 + len("".join(row[1])) / len(row[1]))
            cells = 0
        cells += len(row[1])
        yield row
