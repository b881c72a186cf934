"""Lists with two names and a value on each line: Mash, FastANI, dRep, mothur, Circuitscape."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice
from typing import NamedTuple, cast

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.errors import InputError
from explorer.core.memory import new_square
from explorer.core.progress import Progress, Step, within
from explorer.core.wording import counted, quoted
from explorer.data.matrices.written import (
    ANI_RANGE,
    ANI_REACH,
    NotAMatrix,
    WrittenMatrix,
    kind_named_in,
)
from explorer.data.source import Source
from explorer.data.tables.cells import (
    is_value,
    not_a_number,
    number,
    split,
    ungrouped_number,
    unquoted,
    values_of,
)
from explorer.data.tables.rows import cell_rows, decimal_mark, separator_in
from explorer.data.tables.square import LARGE_CELLS, fits_float32

Line = tuple[int, list[str]]
SAMPLE_ROWS = 3000
_MOST_COLUMNS = 30
_MOST_TITLES = 10
_NAME_COLUMNS = ((0, 1), (1, 2), (2, 3), (0, 2), (1, 3))
_ANI_TITLE = re.compile(r"(fast|sk)?[ _]?ani", re.I)
_ROWS_PER_BATCH = 4000
_LINE_END = "\0"


@dataclass(frozen=True)
class PairLayout:
    """Where the pairs start, and which of a row's `width` cells are the names and the value."""

    first_line: int
    width: int
    names: tuple[int, int]
    value: int
    title: str
    """That of the column of values."""
    format: str
    numbered: bool
    """Whether the names are numbers, as the times of a series and many features are too."""
    several_values: bool
    skipped: int


def is_comment(cells: Sequence[str]) -> bool:
    return cells[0] == "#" or cells[0].startswith("# ")


def pair_layout(table: Iterable[Line]) -> PairLayout | None:
    """The layout, if the first rows could be pairs. A long list is checked again when read."""
    rows = (row for row in table if not is_comment(row[1]))
    sample = list(islice(rows, 2 * _MOST_TITLES))
    if not sample or min(len(cells) for _, cells in sample[-3:]) > _MOST_COLUMNS:
        return None
    sample += islice(rows, SAMPLE_ROWS - len(sample))
    width = Counter(len(cells) for _, cells in sample).most_common(1)[0][0]
    top = next(
        (at for at, (_, cells) in enumerate(sample[:_MOST_TITLES]) if _is_pair(cells, width)), None
    )
    if top is None or width < 3:
        return None
    # A first pair with a faulty value is no header.
    known = {cell for _, cells in sample[top:] for cell in cells[:2] if cell}
    while top and len(above := sample[top - 1][1]) == width and known.issuperset(above[:2]):
        top -= 1
    body = [cells for _, cells in sample[top:] if len(cells) == width and any(cells[1:])]
    if len(body) < max(2, 0.7 * (len(sample) - top)):
        return None
    columns = list(zip(*body, strict=True))
    header = sample[top - 1][1] if top else []
    has_header = len(header) >= width - 1 and sum(map(bool, header)) > (len(header) < width)
    titles = ([""] * width + header)[-width:] if has_header else [""] * width
    numeric = [at for at, cells in enumerate(columns) if _mostly_numbers(cells)]
    for names in _NAME_COLUMNS:
        values = [at for at in numeric if at > names[1] or (at not in names and titles[at])]
        values = [at for at in values if at > names[1] or kind_named_in(titles[at])]
        if not values or names[1] >= width:
            continue
        value = min(values, key=lambda at: _rank(titles[at]))
        numbered = all(at in numeric for at in names)
        layout = PairLayout(
            sample[top][0],
            width,
            names,
            value,
            titles[value],
            _format(columns, titles, value, numbered),
            numbered,
            len(values) > 1,
            top - has_header,
        )
        if _could_be_pairs(layout, columns, whole=len(sample) < SAMPLE_ROWS):
            return layout
    return None


def _is_pair(cells: Sequence[str], width: int) -> bool:
    """Not a header, such as pandas writes above a stacked matrix, with 0 for a title."""
    if cells[-1] == "0" and (not any(cells[:-1]) or "level_1" in cells):
        return False
    filled = list(filter(None, cells))
    return len(cells) == width and len(filled) > 2 and any(map(is_value, filled[2:] + filled[:1]))


def _mostly_numbers(cells: Sequence[str]) -> bool:
    filled = list(islice(filter(None, cells), 200))
    return 2 * sum(map(is_value, filled)) > len(filled)


def _rank(title: str) -> int:
    return {"distance": 0, "similarity": 1, None: 2}[kind_named_in(title)]


def _format(columns: Sequence[Sequence[str]], titles: list[str], value: int, numbered: bool) -> str:
    if _ANI_TITLE.fullmatch(titles[value]):
        return "ANI pairs"
    if len(columns) == 5 and not any(titles) and value == 2:
        if all(re.fullmatch(r"\d+/\d+", cell) for cell in columns[4][:20]):
            return "Mash dist"
        counts = all(cell.isdigit() for cell in [*columns[3][:20], *columns[4][:20]])
        low, high = ANI_RANGE
        in_range = np.mean([low <= (number(cell) or 0) <= high for cell in columns[2]])
        if counts and not numbered and in_range > 0.9:
            return "FastANI"
    return "list of pairs"


def _could_be_pairs(layout: PairLayout, columns: Sequence[Sequence[str]], whole: bool) -> bool:
    left, right = (columns[at] for at in layout.names)
    if layout.format in ("Mash dist", "FastANI"):
        return True
    if 2 * sum(map(bool, left + right)) <= 3 * len(left):  # type: ignore[operator]
        return False
    if layout.numbered:
        if not all(re.fullmatch(r"\d+(\.0*)?|", cell) for cell in [*left[:200], *right[:200]]):
            return False
        three_pairs = len(left) == 3 == layout.width and len({*left, *right}) == 3
        if len(left) <= layout.width + 1 and not (three_pairs and left[1] != right[0]):
            return kind_named_in(layout.title) is not None and layout.width == 3 < len(left) + 1
    elif _mostly_numbers(left) != _mostly_numbers(right) and len(left) <= layout.width + 1:
        return False
    if not whole:
        fewer, more = sorted((set(left), set(right)), key=len)
        if len(set(zip(left, right, strict=True))) < 0.9 * len(left):
            return False
        return len(fewer) == 1 or (len(more) < len(left) and 3 * len(fewer & more) >= len(fewer))
    _, codes = np.unique([left, right], return_inverse=True)
    cells = columns[layout.value]
    values = np.array([ungrouped_number(cell) for cell in cells], float)
    first, second = codes.reshape(2, -1)
    return are_pairs(layout, first, second, values)


def are_pairs(layout: PairLayout, first: Indices, second: Indices, values: Floats) -> bool:
    """Whether both columns name the same objects, and pair them as no other table would."""
    n = int(max(first.max(), second.max())) + 1
    on_left, on_right = (np.bincount(side, minlength=n) > 0 for side in (first, second))
    shared, own = np.sum(on_left & on_right), first == second
    if own.all() or 3 * shared < min(on_left.sum(), on_right.sum()):
        return False
    if len(first) > 100 * SAMPLE_ROWS and not layout.numbered:
        return True
    # The pairs among some of the objects tell enough.
    kept = min(n, 600)
    among = (first < kept) & (second < kept)
    table, listed = np.full((kept, kept), np.nan), np.zeros((kept, kept), bool)
    table[first[among], second[among]], listed[first[among], second[among]] = values[among], True
    if listed.sum() < 0.7 * among.sum():
        return False
    density = np.triu(listed | listed.T, 1).sum() / (kept * (kept - 1) / 2)
    many, titled = np.sum(~own) >= 1.5 * n, kind_named_in(layout.title) is not None
    if not layout.numbered:
        return bool(layout.width == 3 or titled or many or density >= 0.5 or own.sum() > n / 2)
    both = np.triu(~np.isnan(table + table.T), 1)
    mirrored = np.isclose(table[both], table.T[both], rtol=1e-3, atol=0).sum() >= 0.9 * both.sum()
    if listed.sum() < 0.98 * among.sum() or len(np.unique(values[own])) > 1:
        return False
    if not (mirrored or own.sum() == n or (titled and not own.any())):
        return False
    one_way = np.all(first <= second) or np.all(first >= second)
    if layout.width > 3 and not titled:
        return bool(density == 1)
    return bool(density >= 0.8 or (many and (titled or one_way or (mirrored and both.sum() > 2))))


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
