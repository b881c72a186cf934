"""Lists with two names and a value on each line: Mash, FastANI, dRep, mothur, Circuitscape."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple, cast

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.errors import InputError
from explorer.core.memory import new_square
from explorer.core.progress import Progress, Step, within
from explorer.core.wording import counted, quoted
from explorer.data.matrices.written import ANI_RANGE, ANI_REACH, Kind, WrittenMatrix, kind_named_in
from explorer.data.names import unguarded
from explorer.data.tables.body import fits_float32
from explorer.data.tables.cells import not_a_number
from explorer.data.tables.layout import LARGE_CELLS
from explorer.data.tables.table import Table
from explorer.data.tables.titles import is_moment

SAMPLE_ROWS = 3000
MOST_COLUMNS = 30
_NAME_COLUMNS = ((0, 1), (1, 2), (2, 3), (0, 2), (1, 3))
_ANI_TITLE = re.compile(r"(fast|sk)?[ _]?ani", re.I)
_ROWS_PER_STEP = 1 << 17
_KINDS: dict[str, Kind] = {
    "Mash dist": "distance",
    "FastANI": "similarity",
    "ANI pairs": "similarity",
}


class PairColumns(NamedTuple):
    """Which of a table's columns hold the two names and the value, and what the values are."""

    names: tuple[int, int]
    value: int
    format: str
    kind: Kind | None
    """What the format or the title says."""
    numbered: bool
    """Whether the names are numbers, as the times of a series and many features are too."""
    notes: tuple[str, ...]

    @property
    def is_ani(self) -> bool:
        return self.format in ("FastANI", "ANI pairs")


def sample_of(table: Table) -> Table:
    return table.between(0, SAMPLE_ROWS)


def numeric_columns(sample: Table) -> list[int]:
    return np.flatnonzero(np.sum(~np.isnan(sample.numbers), 0) > sample.words.sum(0)).tolist()


def pair_columns(sample: Table, names: tuple[int, int], values: Sequence[int]) -> PairColumns:
    """With the names in these columns, and the value in the likeliest of those."""
    value = min(values, key=lambda at: _rank(sample.title(at)))
    title, numbered = sample.title(value), set(names) <= set(numeric_columns(sample))
    format, notes = _format(sample, value, numbered), []
    if len(values) > 1 and format not in ("Mash dist", "FastANI"):
        column = quoted(title) if title else value + 1
        notes.append(f"Of several columns of numbers, column {column} was read as the values.")
    kind = _KINDS.get(format, kind_named_in(title))
    return PairColumns(names, value, format, kind, numbered, tuple(notes))


def pairs_in(table: Table, progress: Progress) -> WrittenMatrix | None:
    """The matrix, if the table is a list of pairs of the same objects."""
    if not 3 <= table.width <= MOST_COLUMNS or len(table) < 2:
        return None
    sample = sample_of(table)
    numeric = numeric_columns(sample)
    for names in _NAME_COLUMNS:
        others = (at for at in numeric if at not in names)
        values = [at for at in others if at > names[1] or kind_named_in(table.title(at))]
        if not values or names[1] >= table.width:
            continue
        columns = pair_columns(sample, names, values)
        if _could_be_pairs(sample, columns):
            objects, (first, second) = coded(table, list(names), within(progress, 0, 0.6))
            if _are_pairs(table, columns, first, second):
                require_whole(table, columns)
                return _matrix(table, columns, objects, first, second, within(progress, 0.6, 1))
    return None


def coded(table: Table, columns: list[int], progress: Progress) -> tuple[list[str], Indices]:
    """The names in these columns in order of appearance, and each column as their numbers."""
    code_of: defaultdict[str | None, int] = defaultdict(count().__next__)
    codes = np.empty((len(table), len(columns)), np.int32)
    # A long table keeps no text for the numbers in its later columns.
    bare = max(columns) > 1 and not table.words[:, columns].all()
    for start in range(0, len(table), _ROWS_PER_STEP):
        progress(Step(start / len(table), "Collecting the pairs"))
        rows = slice(start, start + _ROWS_PER_STEP)
        typed = table.typed[rows][:, columns]
        for row, at in np.argwhere(~table.words[rows][:, columns]).tolist() if bare else ():
            typed[row, at] = table.cell(start + row, columns[at])
        found = np.fromiter(map(code_of.__getitem__, typed.ravel().tolist()), np.int32, typed.size)
        codes[rows] = found.reshape(typed.shape)
    return [unguarded(name or "") for name in code_of], codes.T


def require_whole(table: Table, columns: PairColumns) -> None:
    """Refuse a line that lacks a name or a cell, or has a word for its value."""
    assert table.layout
    remedy = "Give each line two names and a value; if it is the last, the file may be cut off."
    lengths, ends = table.layout.lengths, table.layout.ends
    usual = int(np.median(lengths[:SAMPLE_ROWS]))
    for at in np.flatnonzero((lengths <= max(columns.value, *columns.names)) | (ends > usual))[:1]:
        cells = counted(lengths[at], "cell")
        raise InputError(f"Line {table.places[at]} has {cells} instead of {usual}. {remedy}")
    for column in columns.names:
        unknown = ~table.words[:, column] & np.isnan(table.numbers[:, column])
        for at in np.flatnonzero(unknown).tolist():
            if not table.cell(at, column):
                raise InputError(f"Line {table.places[at]} lacks a name. {remedy}")
    for at in np.flatnonzero(table.words[:, columns.value])[:1]:
        raise InputError(not_a_number(table.places[at], table.cell(at, columns.value)))


def entered(
    table: Table,
    value: int,
    codes: tuple[Indices, Indices],
    names: tuple[Sequence[str], Sequence[str]],
    matrix: Floats,
    progress: Progress,
) -> Floats:
    """The matrix, filled from a column. A pair may be listed again, but not with another value."""
    for rows in row_blocks(*matrix.shape):
        matrix[rows] = np.nan
    flat = matrix.reshape(-1)
    for start in range(0, len(table), _ROWS_PER_STEP):
        progress(Step(start / len(table), "Collecting the pairs"))
        known = start + np.flatnonzero(~np.isnan(table.numbers[start:, value][:_ROWS_PER_STEP]))
        cells = codes[0][known] * np.int64(matrix.shape[1]) + codes[1][known]
        values, before = table.numbers[known, value].astype(matrix.dtype), flat[cells]
        flat[cells[::-1]] = values[::-1]
        other = np.where(np.isnan(before), flat[cells], before)
        for at in np.flatnonzero(other != values)[:1]:
            first, second = (quoted(names[side][codes[side][known[at]]]) for side in (0, 1))
            raise InputError(
                f"Line {table.places[known[at]]} gives {values[at]:g} for {first} and {second}, "
                f"but another line gives {other[at]:g}. Keep one value for each pair."
            )
    return matrix


def _rank(title: str) -> int:
    return {"distance": 0, "similarity": 1, None: 2}[kind_named_in(title)]


def _format(sample: Table, value: int, numbered: bool) -> str:
    if _ANI_TITLE.fullmatch(sample.title(value)):
        return "ANI pairs"
    if sample.width == 5 and not sample.titles and value == 2:
        fourth, fifth = sample.text(3)[:20], sample.text(4)[:20]
        if all(re.fullmatch(r"\d+/\d+", cell) for cell in fifth):
            return "Mash dist"
        in_range = np.clip(sample.numbers[:, 2], *ANI_RANGE) == sample.numbers[:, 2]
        if all(map(str.isdigit, fourth + fifth)) and not numbered and in_range.mean() > 0.9:
            return "FastANI"
    return "list of pairs"


def _could_be_pairs(sample: Table, columns: PairColumns) -> bool:
    """A quick look at the first rows."""
    left, right = map(sample.text, columns.names)
    if columns.format in ("Mash dist", "FastANI"):
        return True
    if len(numeric_columns(sample)) > 1 and not columns.kind and all(map(is_moment, left[:3])):
        return False  # Two events in a record often fall on the same days.
    if 2 * sum(map(bool, left + right)) <= 3 * len(left):
        return False
    nearly_square = len(left) <= sample.width + 1
    if columns.numbered:
        if not all(re.fullmatch(r"\d+(\.0*)?|", cell) for cell in left[:200] + right[:200]):
            return False
        three_pairs = len(left) == 3 == sample.width and len({*left, *right}) == 3
        if nearly_square and not (three_pairs and left[1] != right[0]):
            return columns.kind is not None and sample.width == 3 <= len(left)
    elif nearly_square and not set(columns.names).isdisjoint(numeric_columns(sample)):
        return False
    if len(sample) < SAMPLE_ROWS:
        return True
    fewer, more = sorted((set(left), set(right)), key=len)
    if len(set(zip(left, right, strict=True))) < 0.9 * len(left):
        return False
    return len(fewer) == 1 or (len(more) < len(left) and 3 * len(fewer & more) >= len(fewer))


def _are_pairs(table: Table, columns: PairColumns, first: Indices, second: Indices) -> bool:
    """Whether both columns name the same objects, and pair them as no other table would."""
    n = int(max(first.max(), second.max())) + 1
    on_left, on_right = (np.bincount(side, minlength=n) > 0 for side in (first, second))
    if columns.format in _KINDS:
        if n < 2 or (n > 2 and not np.any(on_left & on_right)):
            raise InputError(
                "The list does not compare its objects with each other. "
                "Run the comparison with the same objects as queries and as references."
            )
        return True
    values = table.numbers[:, columns.value]
    shared, own = np.sum(on_left & on_right), first == second
    if own.all() or 3 * shared < min(on_left.sum(), on_right.sum()):
        return False
    if len(first) > 100 * SAMPLE_ROWS and not columns.numbered:
        return True
    # The pairs among some of the objects tell enough.
    kept = min(n, 600)
    among = (first < kept) & (second < kept)
    grid, listed = np.full((kept, kept), np.nan), np.zeros((kept, kept), bool)
    grid[first[among], second[among]], listed[first[among], second[among]] = values[among], True
    if listed.sum() < 0.7 * among.sum():
        return False
    density = np.triu(listed | listed.T, 1).sum() / (kept * (kept - 1) / 2)
    many, titled = np.sum(~own) >= 1.5 * n, columns.kind is not None
    if not columns.numbered:
        return bool(table.width == 3 or titled or many or density >= 0.5 or own.sum() > n / 2)
    both = np.triu(~np.isnan(grid + grid.T), 1)
    mirrored = np.isclose(grid[both], grid.T[both], rtol=1e-3, atol=0).sum() >= 0.9 * both.sum()
    if listed.sum() < 0.98 * among.sum() or len(np.unique(values[own])) > 1:
        return False
    if not (mirrored or own.sum() == n or (titled and not own.any())):
        return False
    one_way = np.all(first <= second) or np.all(first >= second)
    if table.width > 3 and not titled:
        return bool(density == 1)
    return bool(density >= 0.8 or (many and (titled or one_way or (mirrored and both.sum() > 2))))


def _matrix(
    table: Table,
    columns: PairColumns,
    names: list[str],
    first: Indices,
    second: Indices,
    progress: Progress,
) -> WrittenMatrix:
    narrow = len(names) ** 2 > LARGE_CELLS and fits_float32(table.numbers[:, columns.value])
    values = cast(Floats, new_square(len(names), np.float32 if narrow else np.float64))
    entered(table, columns.value, (first, second), (names, names), values, progress)
    notes, format = [*table.notes, *columns.notes], columns.format
    if columns.numbered and not table.title(columns.value):
        notes.append("The numbers in the first two columns were read as the names of pairs.")
        if set(np.unique(values[values < 0])) == {-1}:
            values[values == -1], format = np.nan, "Circuitscape"
            notes.append("-1 was read as no value.")
    full = 0
    if columns.is_ani:
        # A genome's identity with itself comes out a little below the full value.
        full = ANI_RANGE[1] if np.fmax.reduce(values, axis=None) > 1 else 1
        np.fill_diagonal(values, full)
    return WrittenMatrix(
        values,
        names,
        names,
        notes=tuple(notes),
        kind=columns.kind if format in _KINDS or np.isnan(values.diagonal()).all() else None,
        missing="most-distant" if columns.is_ani else None,
        absent_beyond=ANI_REACH * full,
        format=format,
        guessed=bool(notes),
    )
