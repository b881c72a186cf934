"""The rows below a header as arrays, a block at a time."""

import mmap
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.core.progress import Progress, Step
from explorer.data.source import Source, require_few_rows
from explorer.data.tables.cells import ERRORS, number, split, unquoted, values_of
from explorer.data.tables.numbers import TextCells
from explorer.data.tables.rows import rows_of
from explorer.data.tables.table import Line
from explorer.data.tables.workbook import cell_name

CELLS_PER_BLOCK = 1 << 16
SMALL_BYTES = 300_000
"""A smaller file is read in less time than pyarrow takes to import."""
_LONGEST_QUOTE = 100_000
_LEAST_BYTES_PER_CELL = 5
_MOST_BYTES_PER_CELL = 20
_MARKED = re.compile("|".join([r'\n *"?#', *map(re.escape, ERRORS)]))


class Block(NamedTuple):
    """Some rows, padded to one width. `lengths` and `ends` are as in `Layout`."""

    lines: Indices
    lengths: Indices
    ends: Indices
    numbers: Floats
    words: Mask
    typed: NDArray[Any]
    typed_columns: Indices
    """The columns that `typed` has."""


def end_of(cells: Sequence[str]) -> int:
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1]), 0)


def fits_float32(numbers: Floats) -> bool:
    largest = np.fmax.reduce(np.abs(numbers), axis=None, initial=0)
    return bool(largest == 0 or 1e-30 < largest < 1e30)


@dataclass
class Body:
    """Collects a table's rows. Comments, and the header where it is repeated, are set aside."""

    header: list[str] | None
    decimal: str
    as_typed: Sequence[int] | None
    """The columns whose numbers may be names or codes, and keep their text too; None for all."""
    compact: bool = False
    """Whether float32 is precise enough."""
    skipped: list[Line] = field(default_factory=list)
    _blocks: list[Block] = field(default_factory=list)
    _cells: int = 0

    def add_rows(self, rows: Iterable[Line]) -> None:
        waiting: list[Line] = []
        width = 0
        for row in filter(self._belongs, rows):
            width = max(width, len(row[1]))
            if waiting and width * len(waiting) > CELLS_PER_BLOCK:
                self._add(self._of_rows(waiting))
                waiting, width = [], len(row[1])
            waiting.append(row)
        if waiting:
            self._add(self._of_rows(waiting))

    def add_text(self, source: Source, line: int, separator: str, progress: Progress) -> None:
        """From a line on. A block with nothing unusual in it is read in one go."""
        done, above = 0, (text for _, text in islice(source.lines(), line - 1))
        header = next((text for text in above if split(text, separator) == self.header), "")
        for first, text in _unbroken(source.blocks(line)):
            progress(Step(min(1, done / source.size), "Reading the table"))
            done += len(text)
            marked = "#" in text and _MARKED.search("\n" + text)
            usual = source.size > SMALL_BYTES and not marked and not (header and header in text)
            if usual and (block := self._of_text(first, text, separator)):
                self._add(block)
            else:
                self.add_rows(rows_of(enumerate(text.split("\n"), first), separator))
            require_few_rows(first, source.name)
            require_room(_LEAST_BYTES_PER_CELL * self._cells * source.size / max(done, 1 << 22))

    def stacked(self, progress: Progress) -> Block:
        """All rows. Each block is let go as it is copied, so no value is ever held twice."""
        blocks = self._blocks
        if not blocks:
            raise InputError("The table has no rows. Save it with one row for each object.")
        lines = np.concatenate([block.lines for block in blocks])
        lengths = np.concatenate([block.lengths for block in blocks])
        ends = np.concatenate([block.ends for block in blocks])
        shape = len(lines), max(block.numbers.shape[1] for block in blocks)
        dtype = np.result_type(*{block.numbers.dtype for block in blocks})
        columns = np.unique(np.concatenate([block.typed_columns for block in blocks]))
        require_room(shape[0] * (shape[1] * (dtype.itemsize + 1) + 8 * len(columns)))
        numbers, words = np.empty(shape, dtype), np.zeros(shape, bool)
        typed, end = np.empty((shape[0], len(columns)), object), shape[0]
        while blocks:
            progress(Step(1, "Reading the table"))
            block = blocks.pop()
            height, width = block.numbers.shape
            rows, end = slice(end - height, end), end - height
            numbers[rows, :width], numbers[rows, width:] = block.numbers, np.nan
            words[rows, :width] = block.words
            typed[rows, np.searchsorted(columns, block.typed_columns)] = block.typed
        return Block(lines, lengths, ends, numbers, words, typed, columns)

    def _add(self, block: Block) -> None:
        if not len(block.lines):
            return
        narrow = self.compact and fits_float32(block.numbers)
        if narrow or block.numbers.size > CELLS_PER_BLOCK // 4:
            # Unlike the heap, mapped memory goes back to the system as the blocks are stacked.
            dtype = np.dtype(np.float32 if narrow else np.float64)
            memory = mmap.mmap(-1, dtype.itemsize * block.numbers.size, access=mmap.ACCESS_COPY)
            numbers = np.frombuffer(memory, dtype).reshape(block.numbers.shape)
            numbers[:] = block.numbers
            block = block._replace(numbers=numbers)
        self._cells += block.numbers.size
        require_room(_LEAST_BYTES_PER_CELL * self._cells)
        self._blocks.append(block)

    def _belongs(self, row: Line) -> bool:
        line, cells = row
        if cells == self.header or (cells[0][:1] == "#" and self._is_comment(cells)):
            self.skipped.append(row)
            return False
        if not ERRORS.isdisjoint(cells):
            at = next(at for at, cell in enumerate(cells) if cell in ERRORS)
            raise InputError(
                f'Line {line} has "{cells[at]}" in cell {cell_name(line, at)}, where a formula '
                "has failed. Correct it in the spreadsheet, or write NA if the value is unknown."
            )
        return True

    def _is_comment(self, cells: Sequence[str]) -> bool:
        """An object may be named "#7"."""
        if cells[0][:2] in ("#", "# ") or cells[0] in ERRORS:
            return cells[0] not in ERRORS
        whole = end_of(cells) == end_of(self.header or ())
        return not whole and not any(number(cell, self.decimal) is not None for cell in cells[1:2])

    def _typed_columns(self, words: Mask) -> tuple[Indices, Mask]:
        """The columns that keep any text, and which of them keep that of their numbers too."""
        wholly = np.full(words.shape[1], self.as_typed is None)
        wholly[[at for at in self.as_typed or () if at < len(wholly)]] = True
        columns = np.flatnonzero(wholly | words.any(axis=0))
        return columns, wholly[columns]

    def _of_rows(self, rows: Sequence[Line]) -> Block:
        lines, lengths = np.array([(line, len(cells)) for line, cells in rows]).T
        flat = np.fromiter(chain.from_iterable(cells for _, cells in rows), object, lengths.sum())
        cells = _spread(flat, lengths, "")
        numbers, words = np.empty(cells.shape), np.zeros(cells.shape, bool)
        # Words slow down the numbers that are read with them, and mostly stand near the edges.
        cuts = sorted({*range(min(20, cells.shape[1])), max(0, cells.shape[1] - 4), cells.shape[1]})
        for part in map(slice, cuts, cuts[1:]):
            values, worded = values_of(cells[:, part].ravel().tolist(), self.decimal)
            numbers[:, part] = values.reshape(len(rows), -1)
            words[:, part].flat[worded] = True
        columns, wholly = self._typed_columns(words)
        typed = cells[:, columns]
        typed[~(words[:, columns] | wholly)] = None
        return Block(lines, lengths, _ends(cells != ""), numbers, words, typed, columns)

    def _of_text(self, line: int, text: str, separator: str) -> Block | None:
        """None if quotes hide a separator."""
        cells = TextCells(text, separator)
        lengths = cells.lengths
        require_room(_MOST_BYTES_PER_CELL * len(lengths) * lengths.max())
        flat, plain, filled = cells.numbers(self.decimal)
        odd = np.flatnonzero(filled & ~plain)
        texts, which = cells.texts(odd)
        if '"' in text and any(cell.count('"') % 2 for cell in texts):
            return None
        texts = _cleaned(texts, text)
        values = [number(cell, self.decimal) for cell in texts]
        worded = np.zeros(len(flat), bool)
        flat[odd] = np.array(values, float)[which]
        worded[odd] = np.array([value is None for value in values], bool)[which]
        filled[odd] = np.array(list(map(bool, texts)), bool)[which]

        words = _spread(worded, lengths, False)
        columns, wholly = self._typed_columns(words)
        wanted = (columns < lengths[:, None]) & (words[:, columns] | wholly)
        places = ((lengths.cumsum() - lengths)[:, None] + columns)[wanted]
        if not np.array_equal(places, odd):
            texts, which = cells.texts(places)
            texts = _cleaned(texts, text)
        picks = np.full(wanted.shape, len(texts))
        picks[wanted] = which
        typed = np.array([*texts, None], object)[picks]
        ends, lines = _ends(_spread(filled, lengths, False)), line + np.arange(len(lengths))
        parts = lines, lengths, ends, _spread(flat, lengths, np.nan), words, typed
        return Block._make([*(part if ends.all() else part[ends > 0] for part in parts), columns])


def _unbroken(blocks: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """A row that is still inside quotes at the end of a block moves on to the next block."""
    rest, end = "", 0
    for line, text in blocks:
        line, text = line - rest.count("\n"), rest + text
        cut, quotes = len(text), text.count('"') if '"' in text else 0
        while quotes % 2 and cut and len(text) - cut < _LONGEST_QUOTE:
            start = text.rfind("\n", 0, cut - 1) + 1
            cut, quotes = start, quotes - text.count('"', start, cut)
        cut = len(text) if quotes % 2 else cut
        if rest := text[cut:]:
            end = line + text.count("\n", 0, cut)
        if cut:
            yield line, text[:cut]
    if rest:
        yield end, rest


def _cleaned(cells: list[str], text: str) -> list[str]:
    cells = list(map(str.strip, cells))
    return [unquoted(cell).strip() for cell in cells] if '"' in text else cells


def _spread(flat: NDArray[Any], lengths: Indices, padding: Any) -> NDArray[Any]:
    shape = len(lengths), lengths.max()
    if len(flat) == shape[0] * shape[1]:
        return flat.reshape(shape)
    rows = np.full(shape, padding, flat.dtype)
    rows[np.arange(shape[1]) < lengths[:, None]] = flat
    return rows


def _ends(filled: Mask) -> Indices:
    if filled[:, -1].all():
        return np.full(len(filled), filled.shape[1])
    return (filled.shape[1] - filled[:, ::-1].argmax(axis=1)) * filled.any(axis=1)
