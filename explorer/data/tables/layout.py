"""The one reader of tables: from a text file, or from rows of cells, to a `Table`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, silent
from explorer.core.wording import counted, quoted
from explorer.data.source import Source, require_few_rows
from explorer.data.tables.body import CELLS_PER_BLOCK, SMALL_BYTES, Block, Body, end_of
from explorer.data.tables.cells import SUMMARIES
from explorer.data.tables.header import Top, is_staircase, parted
from explorer.data.tables.rows import cell_rows, decimal_mark, separator_in
from explorer.data.tables.table import FewColumns, Layout, Table
from explorer.data.tables.table import Line as Line
from explorer.data.tables.titles import says

LARGE_CELLS = 2000**2
"""A text matrix with more cells is held as float32."""
_TOP_ROWS, _TOP_CELLS, _FEWEST_TOP_ROWS = 100, 100_000, 4
_TYPED_LEFT, _TYPED_RIGHT = 16, 4
_LONG_ROWS = 500_000
_MOST_FOOTERS = 12


def read_table(
    source: Source, progress: Progress, compact: bool = False, headed: bool | None = None
) -> Table:
    """The table in a text file. With `compact`, a large matrix is held as float32."""
    separator = separator_in(source)
    decimal = decimal_mark(source, separator)
    height = source.size * max(1, source.head.count(b"\n")) / len(source.head)
    require_few_rows(height, source.name)
    top = _parted(_first_rows(cell_rows(source, separator)), decimal, headed)
    as_typed = None if source.size <= SMALL_BYTES else _edges(top, height)
    compact = compact and height**2 > LARGE_CELLS and _is_mirrored(top)
    body = Body(top.header and top.header[1], decimal, as_typed, compact)
    body.add_text(source, top.body[0][0], separator, progress)
    return _table("table", top, body, progress, False)


def table_from_rows(
    format: str,
    rows: Iterable[Line],
    decimal: str,
    titles: Sequence[str] | None = None,
    *,
    headed: bool | None = None,
    describing: bool = False,
) -> Table:
    """The table in rows of cells.

    Parameters
    ----------
    format : str
        Its name, for users.
    rows : iterable of (int, list of str)
    decimal : {".", ","}
    titles : sequence of str, optional
        Where the format declares its columns; then every row is an object.
    headed : bool, optional
        Whether there is a header, if that is known.
    describing : bool
        For a sample sheet: every cell keeps its text, and a column titled "Total" stays.
    """
    rows = (row for row in rows if any(row[1]))
    first = _first_rows(rows)
    top = _parted(first, decimal, headed) if titles is None else Top([], None, list(titles), first)
    is_small = len(first) < _TOP_ROWS and sum(len(cells) for _, cells in first) < _TOP_CELLS
    body = Body(
        top.header and top.header[1], decimal, None if describing or is_small else _edges(top)
    )
    body.add_rows(chain(top.body, rows))
    return _table(format, top, body, silent, describing)


def reported(rows: Iterator[Line], size: int, progress: Progress) -> Iterator[Line]:
    """The share that is done is estimated from the length of the rows at which it reports."""
    cells, characters = CELLS_PER_BLOCK, 0.0
    for row in rows:
        if cells >= CELLS_PER_BLOCK:
            progress(Step(min(1, characters / size), "Reading the table"))
            characters += cells * (1 + len("".join(row[1])) / len(row[1]))
            cells = 0
        cells += len(row[1])
        yield row


def skipped_note(lines: Sequence[Line]) -> tuple[str, ...]:
    return tuple(
        f"{counted(len(lines), 'line')} outside the table "
        f"{'was' if len(lines) == 1 else 'were'} skipped, "
        f"starting with line {line} ({quoted(next(filter(None, cells), ''))})."
        for line, cells in sorted(lines)[:1]
    )


def _first_rows(rows: Iterator[Line]) -> list[Line]:
    top, cells, wide = [], 0, 0
    for row in rows:
        top += [row] * (not _declares_types(row))
        cells, wide = cells + len(row[1]), wide + (end_of(row[1]) > 100)
        if len(top) >= _TOP_ROWS or (cells >= _TOP_CELLS and wide >= _FEWEST_TOP_ROWS):
            break
    return top


def _declares_types(row: Line) -> bool:
    """QIIME 2 puts such a line below the header."""
    return row[1][0].startswith("#q2:")


def _parted(first: list[Line], decimal: str, headed: bool | None) -> Top:
    if not first or not (top := parted(first, decimal, headed)).body:
        raise InputError("The table has no rows. Save it with one row for each object.")
    return top


def _edges(top: Top, height: float = 0) -> Sequence[int]:
    """Numbers that are names or codes stand near the edges; in a very long table, in front."""
    width = max(end_of(cells) for _, cells in top.body)
    right = range(max(0, width - _TYPED_RIGHT), width)
    return (0, 1) if height > _LONG_ROWS else (*range(_TYPED_LEFT), *right)


def _is_mirrored(top: Top) -> bool:
    """Whether a first column that counts no rows is also the first row, as in a matrix."""
    across, down = (top.header or top.body[0])[1], [cells[0] for _, cells in top.body]
    return (
        len(set(down)) > 2
        and down[1] != "1"
        and down in (across[: len(down)], across[1:][: len(down)])
    )


def _table(format: str, top: Top, body: Body, progress: Progress, describing: bool) -> Table:
    """Without footers, totals, and columns that have neither a title nor a value."""
    block = body.stacked(progress)
    n = _rows_before_footers(block, top.titles or ())
    outside = [*top.skipped, *body.skipped]
    outside += [(int(block.lines[at]), _texts(block, at)) for at in range(n, len(block.lines))]
    notes = skipped_note(outside)
    lines, lengths, ends = block.lines[:n], block.lengths[:n], block.ends[:n]
    numbers, words, typed = block.numbers[:n], block.words[:n], block.typed[:n]
    titles = top.titles and _aligned(top.titles, lines, ends, top.header is not None)
    if titles and (absent := len(titles) - numbers.shape[1]) > 0:
        numbers = np.pad(numbers, ((0, 0), (0, absent)), constant_values=np.nan)
        words = np.pad(words, ((0, 0), (0, absent)))

    used = np.zeros(numbers.shape[1], bool)
    used[: len(titles or ())] = list(map(bool, titles or ()))
    for rows in row_blocks(*numbers.shape):
        unseen = np.flatnonzero(~used)
        used[unseen] = np.any(words[rows, unseen] | ~np.isnan(numbers[rows, unseen]), axis=0)
    if not used.any():
        raise InputError("The table has no values. Check how it was saved.")
    is_total = titles and says(titles[-1], "total") and titles[-1] != _texts(block, n - 1)[0]
    if titles and is_total and used.sum() > 2 and not describing:
        used[len(titles) - 1] = False
        notes += (f"The column {quoted(titles[-1])} was skipped.",)
    kept = np.flatnonzero(used)
    adjacent = kept[-1] - kept[0] == len(kept) - 1
    columns = slice(kept[0], kept[-1] + 1) if adjacent else kept

    def among_kept(cells: list[str]) -> tuple[str, ...]:
        return tuple(np.array(cells + [""] * (len(used) - len(cells)), object)[columns])

    lengths, ends = np.searchsorted(kept, lengths), np.searchsorted(kept, ends)
    return Table(
        format,
        among_kept(titles) if titles else None,
        numbers[:, columns],
        words[:, columns],
        _typed(typed, block.typed_columns, kept),
        cast(Sequence[int], lines),
        notes=notes,
        short=np.flatnonzero(lengths < len(kept)),
        layout=Layout(among_kept(top.body[0][1]), lengths, ends, outside),
    )


def _texts(block: Block, row: int) -> list[str]:
    return [cell for cell in block.typed[row, :30] if cell] or [""]


def _is_margin(row: Floats, name: str) -> bool:
    """A row of totals ends in the grand total, where an object's row would have its diagonal."""
    values = row[~np.isnan(row)]
    return (
        name.casefold() in SUMMARIES and len(values) > 2 and values[-1] > values[:-1].sum() * 0.99
    )


def _rows_before_footers(block: Block, titles: Sequence[str]) -> int:
    """A footer is a row of totals, a sentence, a code fence, or a remark after an empty line."""
    n = len(block.lines)
    tail = slice(max(0, n - 50), n)
    numbers, words = (~np.isnan(block.numbers[tail])).sum(axis=1), block.words[tail].sum(axis=1)
    filled, ends = numbers + words, block.ends[tail]
    usual, numeric = np.median(filled), np.median(numbers) > 0
    firsts = [_texts(block, at)[0] for at in range(n)[tail]]
    gaps = np.flatnonzero(np.diff(block.lines[tail]) > 1) + 1
    late = gaps[gaps >= max(2, len(filled) - _MOST_FOOTERS)]
    set_off = late[0] if len(late) and 2 * len(gaps) < len(filled) else len(filled)

    def is_footer(at: int) -> bool:
        # An object of a matrix may be called "Total".
        named = firsts[at] in titles[1:] and not _is_margin(block.numbers[tail][at], firsts[at])
        if named or firsts.count(firsts[at]) > 1:
            return False
        if firsts[at].casefold().rstrip(":") in SUMMARIES or firsts[at] == "```":
            return True
        if not words[at] or is_staircase(filled[at - 2 : at + 1], -1):
            return False
        if at >= set_off:
            short = filled[at] < usual and filled[at] <= 2 and ends[at] < np.median(ends)
            return bool(short or (numeric and not numbers[at]))
        wordy = filled[at] == 1 < usual or (numeric and not numbers[at] and ends[at] != ends[0])
        return bool(wordy and " " in firsts[at])

    end = len(filled)
    while end > 2 and is_footer(end - 1):
        end -= 1
    return tail.start + end


def _aligned(titles: list[str], lines: Indices, ends: Indices, own: bool) -> list[str]:
    """R leaves out the title of the row names, so that each title stands one place too far left."""
    longer = np.count_nonzero(ends == len(titles) + 1)
    if own and longer and longer >= np.count_nonzero(ends == len(titles)):
        titles = ["", *titles]
    for at in np.flatnonzero(ends > len(titles))[:1]:
        raise InputError(
            f"Line {lines[at]} has {counted(int(ends[at]), 'cell')}, but the header only "
            f"{len(titles):,}. Title each column, and put quotes around a text that contains the "
            "separator."
        )
    return titles


def _typed(typed: NDArray[Any], columns: Indices, kept: Indices) -> NDArray[Any]:
    """`typed` has these `columns` of the file, and the table has those `kept`."""
    if np.array_equal(columns, kept):
        return typed
    places = np.where(np.isin(kept, columns), np.searchsorted(columns, kept), len(columns))
    few = FewColumns(np.column_stack([typed, np.empty(len(typed), object)]), places)
    return cast(NDArray[Any], few) if len(typed) * len(kept) > LARGE_CELLS else few.copy()
