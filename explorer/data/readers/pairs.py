"""Lists with two names and a value on each line: Mash, FastANI, dRep, mothur, Circuitscape."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, islice
from typing import NamedTuple, cast

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.errors import InputError
from explorer.core.memory import new_square
from explorer.core.progress import Progress, Step, within
from explorer.core.wording import counted, quoted
from explorer.data.files.cells import not_a_number, number, split, unquoted, values_of
from explorer.data.files.source import Source
from explorer.data.files.tables import cell_rows, decimal_mark, separator_in
from explorer.data.matrices.kinds import ANI_RANGE, ANI_REACH, kind_named_in
from explorer.data.matrices.written import NotAMatrix, WrittenMatrix
from explorer.data.readers.grid import LARGE_CELLS, fits_float32
from explorer.data.readers.pair_layout import Line, PairLayout, are_pairs, is_comment, pair_layout

_ROWS_PER_BATCH = 4000
_LINE_END = "\0"


class _Batch(NamedTuple):
    """Some lines, and the cells of the three columns that matter."""

    lines: Sequence[int]
    first: Sequence[str]
    second: Sequence[str]
    values: Sequence[str]


class _Pairs(NamedTuple):
    lines: Sequence[int]
    first: Indices
    second: Indices
    values: Floats


class _Codes(dict[str, int]):
    """A number for each name as its cell has it, in order of first appearance."""

    def __init__(self) -> None:
        self.names: dict[str, int] = {}

    def __missing__(self, cell: str) -> int:
        self[cell] = self.names.setdefault(unquoted(cell.strip()).strip(), len(self.names))
        return self[cell]


def recognises(source: Source) -> bool:
    return source.encoding is not None and pair_layout(cell_rows(source)) is not None


def read(source: Source, progress: Progress) -> WrittenMatrix:
    separator = separator_in(source)
    layout = pair_layout(cell_rows(source, separator))
    assert layout is not None
    batches = _text_batches(source, separator, layout, within(progress, 0, 0.9))
    return _matrix(batches, layout, decimal_mark(source), within(progress, 0.9, 1))


def matrix_from_pairs(
    rows: Iterable[Line], layout: PairLayout, progress: Progress
) -> WrittenMatrix:
    """The matrix of rows that are split into cells already."""
    body = dropwhile(lambda row: row[0] < layout.first_line, rows)
    parts = iter(lambda: list(islice(body, _ROWS_PER_BATCH)), [])
    return _matrix((_batch(part, layout) for part in parts), layout, ".", progress)


def _text_batches(
    source: Source, separator: str, layout: PairLayout, progress: Progress
) -> Iterator[_Batch]:
    """A block whose lines all have the usual number of cells is split in one go."""
    step, done = layout.width + 1, 0
    for line, text in source.blocks(layout.first_line):
        progress(Step(min(1, done / source.size), "Reading the file"))
        done += len(text)
        lines = range(line, line + text.count("\n"))
        marked = text.replace("\n", f"{separator}{_LINE_END}{separator}")
        cells = marked.split() if separator == " " else marked.split(separator)[:-1]
        if len(cells) == step * len(lines) and set(cells[step - 1 :: step]) == {_LINE_END}:
            batch = _Batch(lines, *(cells[at::step] for at in (*layout.names, layout.value)))
            if "" not in batch.second and "#" not in text and '"' not in "".join(batch.values):
                yield batch
                continue
        rows = zip(lines, (split(row, separator) for row in text.split("\n")), strict=False)
        yield _batch(rows, layout)


def _batch(rows: Iterable[Line], layout: PairLayout) -> _Batch:
    kept = []
    for line, cells in rows:
        if not any(cells) or is_comment(cells):
            continue
        if len(cells) <= max(layout.value, *layout.names) or any(cells[layout.width :]):
            raise InputError(
                f"Line {line} has {counted(len(cells), 'cell')} instead of {layout.width}. "
                "Give each line two names and a value; if it is the last, the file may be cut off."
            )
        kept.append((line, *(cells[at] for at in (*layout.names, layout.value))))
    return _Batch(*zip(*kept, strict=True)) if kept else _Batch((), (), (), ())


def _parsed(batch: _Batch, codes: _Codes, decimal: str) -> _Pairs:
    names = [""] * (2 * len(batch.lines))
    names[::2], names[1::2] = batch.first, batch.second
    coded = np.fromiter(map(codes.__getitem__, names), np.int32, len(names))
    if "" in codes.names:
        line = batch.lines[int(np.argmax(coded == codes.names[""])) // 2]
        raise InputError(f"Line {line} lacks a name. Give each line two names and a value.")
    values, words = values_of(batch.values, decimal)
    for at in words:
        if (value := number(batch.values[at].strip(), decimal)) is None:
            raise InputError(not_a_number(batch.lines[at], batch.values[at]))
        values[at] = value
    return _Pairs(batch.lines, coded[::2], coded[1::2], values)


def _matrix(
    batches: Iterable[_Batch], layout: PairLayout, decimal: str, progress: Progress
) -> WrittenMatrix:
    codes = _Codes()
    parts = [_parsed(batch, codes, decimal) for batch in batches if batch.lines]
    names = list(codes.names)
    _require_pairs(parts, layout, len(names))
    narrow = len(names) ** 2 > LARGE_CELLS and all(fits_float32(part.values) for part in parts)
    values = cast(Floats, new_square(len(names), np.float32 if narrow else np.float64))
    for rows in row_blocks(*values.shape):
        values[rows] = np.nan
    for at, part in enumerate(parts):
        progress(Step(at / len(parts), "Collecting the pairs"))
        _enter(part, values, names)
    return _described(values, names, layout)


def _require_pairs(parts: Sequence[_Pairs], layout: PairLayout, n: int) -> None:
    if layout.format != "list of pairs":
        sides = [np.zeros(n, bool), np.zeros(n, bool)]
        for part in parts:
            sides[0][part.first] = sides[1][part.second] = True
        if n < 2 or (n > 2 and not np.any(sides[0] & sides[1])):
            raise InputError(
                "The list does not compare its objects with each other. "
                "Run the comparison with the same objects as queries and as references."
            )
    elif not parts or not are_pairs(
        layout, *(np.concatenate([part[at] for part in parts]) for at in (1, 2, 3))
    ):
        raise NotAMatrix(
            "The table is not square, nor a list of pairs of the same objects. "
            "A matrix of dissimilarities needs one row and one column for each object."
        )


def _enter(part: _Pairs, matrix: Floats, names: Sequence[str]) -> None:
    """A pair may be listed again, but not with another value."""
    known = np.flatnonzero(~np.isnan(part.values))
    cells, flat = part.first[known] * np.int64(len(names)) + part.second[known], matrix.reshape(-1)
    values, before = part.values[known].astype(matrix.dtype), flat[cells]
    flat[cells[::-1]] = values[::-1]
    other = np.where(np.isnan(before), flat[cells], before)
    for at in np.flatnonzero(other != values)[:1]:
        first, second = (quoted(names[side[known[at]]]) for side in (part.first, part.second))
        raise InputError(
            f"Line {part.lines[known[at]]} gives {values[at]:g} for {first} and {second}, but "
            f"another line gives {other[at]:g}. Keep one value for each pair."
        )


def _described(values: Floats, names: list[str], layout: PairLayout) -> WrittenMatrix:
    notes, name = [], layout.format
    kind = kind_named_in(layout.title) if np.isnan(values.diagonal()).all() else None
    if layout.skipped:
        notes.append(f"Skipped {counted(layout.skipped, 'line')} above the list of pairs.")
    if layout.several_values and name not in ("Mash dist", "FastANI"):
        column = quoted(layout.title) if layout.title else layout.value + 1
        notes.append(f"Of several columns of numbers, column {column} was read as the values.")
    if layout.numbered and not layout.title:
        notes.append("The numbers in the first two columns were read as the names of pairs.")
    if layout.numbered and not layout.title and set(np.unique(values[values < 0])) == {-1}:
        values[values == -1], name = np.nan, "Circuitscape"
        notes.append("-1 was read as no value.")
    is_ani, full = name in ("FastANI", "ANI pairs"), 0
    if is_ani:
        # A genome's identity with itself comes out a little below the full value.
        full = ANI_RANGE[1] if np.fmax.reduce(values, axis=None) > 1 else 1
        np.fill_diagonal(values, full)
    return WrittenMatrix(
        values,
        names,
        names,
        notes=tuple(notes),
        kind="similarity" if is_ani else "distance" if name == "Mash dist" else kind,
        missing="most-distant" if is_ani else None,
        absent_beyond=ANI_REACH * full,
        format=name,
        guessed=bool(notes),
    )
