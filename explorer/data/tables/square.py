"""A table read as a square matrix or a triangle, and told from a table that was never one."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.memory import new_square
from explorer.core.progress import Progress, Step
from explorer.core.wording import counted, listed, quoted
from explorer.data.matrices.written import Kind, NotAMatrix, WrittenMatrix, kind_named_in
from explorer.data.names import require_distinct, shared_names, unguarded
from explorer.data.tables.body import fits_float32
from explorer.data.tables.cells import SUMMARIES, not_a_number, number
from explorer.data.tables.header import could_be_ids, is_staircase
from explorer.data.tables.layout import LARGE_CELLS, skipped_note
from explorer.data.tables.table import Layout, Table

_MOST_BESIDE = 12
"""Rows or columns that may stand beside a matrix."""
_CORNER = 12
_USUAL_DIAGONALS = (0, 1, 100)
_ONE_EACH = "A matrix of dissimilarities needs one row and one column for each object."


class _Placement(NamedTuple):
    """Where the values go in a matrix of `n` objects, if its first row or column is absent."""

    n: int
    row_names: list[str] | None
    column_names: list[str] | None
    down: int = 0
    right: int = 0


def square_in(table: Table, progress: Progress) -> WrittenMatrix:
    """The matrix, which takes over the memory of a table of float32.

    Raises `NotAMatrix` for a table of objects, in which the first odd cell is not the real cause.
    """
    try:
        return _written(table, progress)
    except InputError as error:
        if resembles_matrix(table):
            raise
        raise NotAMatrix(str(error)) from error


def _written(table: Table, progress: Progress) -> WrittenMatrix:
    if abs(len(table) - table.width) > _MOST_BESIDE + 1:
        named = bool(table.titles and not table.titles[0]) or bool(table.words[0, 0])
        raise _not_square(table, table.width - named, list(table.titles or ())[named:])
    notes = []
    framed = _is_framed_by_ids(table)
    if framed or _starts_with_ids(table):
        table = table.with_header()
        notes.append("The numbers in the first row were read as names.")
    words = np.zeros(table.width, int)
    some = np.flatnonzero(table.words.any(axis=0))
    words[some] = table.words[:, some].sum(axis=0)
    texts = [at for at in np.flatnonzero(words > max(2, len(table) / 2)).tolist() if at]
    named = framed or _has_row_names(table, table.width - len(texts))
    columns = np.setdiff1d(np.arange(int(named), table.width), texts)
    if table.titles and len(columns) > len(table) and table.titles[-1].casefold() in SUMMARIES:
        columns = columns[columns < table.width - 1]
        notes.append(f"The column {quoted(table.titles[-1])} was skipped.")
    if not len(columns) or (np.isnan(table.numbers[:50, columns]).all() and len(table) <= 50):
        raise InputError(
            "The file holds no table of numbers. Choose a square matrix of dissimilarities; "
            "a table of classes is opened with it, as its labels."
        )
    if named:
        table = _without_strays(table, columns, notes)
    if words[columns].any():
        for row, at in np.argwhere(table.words[:, columns])[:1]:
            raise InputError(not_a_number(table.places[row], table.cell(row, columns[at])))

    row_names = list(table.text(0)) if named else None
    column_names = _column_names(table, columns, row_names)
    beside = {table.headings[at]: table.text(at) for at in texts}
    for title, cells in list(beside.items()):
        if set(cells) == set(column_names or ()) != set(row_names or ()):
            row_names = list(beside.pop(title))
    if beside:
        notes.append(f"Text beside the matrix was kept apart: {listed(list(beside))}.")
    if named and not table.titles and not words[0]:
        notes.append("The numbers in the first column were read as names.")
    if row_names and len(table) > len(columns) + 1:
        require_distinct(row_names, table.place)

    lengths, ends = (np.searchsorted(columns, cells) for cells in _layout(table)[1:3])
    ragged = is_staircase(ends, -1) and ends[-1] <= 1
    if not ragged:
        _check_lengths(table, lengths, ends, len(columns))
    place = _placement(table, columns, row_names, column_names)
    if row_names == column_names == list(map(str, range(place.n))):
        place = place._replace(column_names=None)  # pandas numbers both sides of any table so.
    values, room = _filled(table, columns, place, ends if ragged else None, progress)
    if framed:
        values[values == -1] = np.nan
        notes = ["The first row and column were read as names, and -1 as no value."]
    lines = list(map(int, table.places))
    return WrittenMatrix(
        values,
        place.row_names and list(map(unguarded, place.row_names)),
        place.column_names and list(map(unguarded, place.column_names)),
        (lines[:1] * place.down + lines + lines[-1:])[: place.n],
        (*table.notes, *notes),
        _kind_in_titles(table, named) if np.isnan(values.diagonal()).all() else None,
        columns=beside if len(table) == place.n else {},
        format="Circuitscape" if framed else table.format,
        guessed=bool(table.notes or notes or texts),
        room=room,
    )


def _layout(table: Table) -> Layout:
    assert table.layout
    return table.layout


def _is_framed_by_ids(table: Table) -> bool:
    """Circuitscape's layout: 0 in the corner, then rising whole ids around fractional values."""
    ids = table.numbers[0]
    if table.titles or len(ids) < 4 or ids[0] != 0 or not np.array_equal(ids, table.numbers[:, 0]):
        return False
    inside = table.numbers[1:20, 1:]
    inside = inside[inside > 0]
    rising = could_be_ids(ids) and np.all(ids[1:] > ids[:-1])
    return bool(rising and 2 * np.sum(inside != np.floor(inside)) > len(inside))


def _starts_with_ids(table: Table) -> bool:
    """Whether a full first row of numbers is one row too many, and so names the columns."""
    if table.titles or len(table) < 3:
        return False
    named = int(table.words[1:, 0].any())
    ends = _layout(table).ends
    one_more = len(table) == table.width - named + 1 or (ends[1] <= 1 + named and ends[0] > 3)
    return bool(one_more and could_be_ids(table.numbers[0, named:]))


def _has_row_names(table: Table, width: int) -> bool:
    first, words = table.numbers[:, 0], table.words[:, 0].sum()
    numbers = first[~np.isnan(first)]
    # One word among numbers is a slip in a matrix without names, unless they look like ids.
    if words and (words >= len(numbers) or could_be_ids(numbers)):
        return True
    if table.titles and not table.titles[0]:
        return True
    if width <= len(table) or "" in table.text(0):
        return False
    if table.titles and 2 * shared_names(table.text(0), table.titles[1:]) > len(table):
        return True
    # One column too many: ids, unless the last row of a matrix without names was cut off.
    whole = _layout(table).ends.max() == table.width
    return bool(whole and could_be_ids(first) and np.any(table.numbers.diagonal()))


def _without_strays(table: Table, columns: Indices, notes: list[str]) -> Table:
    """A name alone is a triangle's first or last row, unless the others make a whole matrix."""
    ends, names, titles = _layout(table).ends, table.text(0), set(table.titles or ())
    top, bottom = 0, len(table)

    def is_stray(row: int, others: slice) -> bool:
        if ends[row] > 2 or bottom - top <= max(2, len(columns)) or names[row] in titles:
            return False
        values = table.numbers[others, columns[0] :]
        diagonals = values.diagonal(), values[:, 0]
        has_diagonal = any(
            np.all(cells == usual) for cells in diagonals for usual in _USUAL_DIAGONALS
        )
        return has_diagonal or 2 * len(titles.intersection(names)) > len(columns)

    while is_stray(bottom - 1, slice(top, min(bottom - 1, len(columns)))):
        bottom -= 1
    while is_stray(top, slice(top + 1, bottom)):
        top += 1
    strays = [(table.places[at], [names[at]]) for at in (*range(top), *range(bottom, len(table)))]
    notes += skipped_note(strays)
    return table.between(top, bottom) if strays else table


def _column_names(table: Table, columns: Indices, rows: list[str] | None) -> list[str] | None:
    if not (titles := table.titles):
        return None
    if rows and titles[0] in rows and titles[0] not in titles[1:]:
        return list(filter(None, titles))  # The corner is absent, and the last column is empty.
    names = [titles[at] for at in columns]
    if "" in names:
        column = columns[names.index("")]
        row = int(np.isnan(table.numbers[:, column]).argmin())
        raise InputError(
            f"Line {table.places[row]} has a value in "
            f"column {column + 1}, which has no name in the header. Name it or remove it."
        )
    return names


def _check_lengths(table: Table, lengths: Indices, ends: Indices, width: int) -> None:
    """Refuse a row that is too short or long: nobody can tell which of its values is amiss."""
    if np.all(lengths == width):
        return
    height, steps = len(table), np.arange(len(table))
    full = np.full(height, np.bincount(ends).argmax())
    shapes = (full, steps + 1, steps, height - steps, height - steps - 1)
    expected = max(shapes, key=lambda shape: np.sum(shape == ends))
    if expected is full and np.sum(full == ends) == 1:
        expected = np.full(height, width)
    wrong = (lengths < expected) | (ends > expected)
    if expected is full and height == width:
        # The last row of an upper triangle without diagonal has nothing to write.
        wrong[-1] &= not np.isnan(table.numbers[:, -width]).all()
    for at in np.flatnonzero(wrong)[:1]:
        cut_off = at == height - 1 and ends[at] < expected[at]
        raise InputError(
            f"Line {table.places[at]} has {counted(ends[at], 'value')} instead of "
            f"{expected[at]:,}. "
            + (
                "The file seems to be cut off: save or copy it again."
                if cut_off
                else "Correct that row, and write NA where a value is unknown."
            )
        )


def _placement(
    table: Table, columns: Indices, rows: list[str] | None, names: list[str] | None
) -> _Placement:
    """A triangle without diagonal may lack its one empty row, its empty column, or both."""
    height, width = len(table), len(names or columns)
    first, last = (np.sum(~np.isnan(table.numbers[row, columns])) for row in (0, -1))
    lower, upper = first <= 1 and first < last, last <= 1 and last < first
    if rows and names and rows != names and min(height, width) > 1:
        # Each is the list of all names, and how far the rows and the columns start into it.
        for whole, down, right, fits in (
            (names[:1] + rows, 1, 0, lower),
            (rows[:1] + names, 0, 1, upper),
            (rows, 0, 0, lower),
            (names, 0, 0, upper),
        ):
            fits &= rows == whole[down:][:height] and names == whole[right:][:width]
            if fits and len(set(whole)) == len(whole) == min(height, width) + 1:
                return _Placement(len(whole), whole, whole, down, right)
    if height == width > 1:
        return _Placement(height, rows, names)
    if names is None and width == height - 1 > 0 and 0 in (first, last):
        return _Placement(height, rows, None, right=int(first > 0))
    if names and not rows and width == height + 1 > 2 and (lower or upper):
        return _Placement(width, None, names, down=int(lower))
    if height == 1 and width <= 1:
        raise InputError("The file holds only one object. A matrix needs at least two.")
    raise _not_square(table, width, names or ())


def _not_square(table: Table, width: int, names: Sequence[str]) -> InputError:
    height = len(table)
    cut_off = height < len(names) and table.text(0) == tuple(names[:height])
    return InputError(
        f"The table is not square: it has {counted(height, 'row')} and {counted(width, 'column')} "
        f"of values, on lines {table.places[0]} to {table.places[-1]}. "
        + (
            f"The row of {quoted(names[height])} is absent; the file may be cut off."
            if cut_off
            else _ONE_EACH
        )
    )


def _filled(
    table: Table, columns: Indices, place: _Placement, ends: Indices | None, progress: Progress
) -> tuple[Floats, Floats | None]:
    """The values, and any `room` for a diagonal. Rows with these `ends` belong flush right."""
    n, numbers = place.n, table.numbers
    unnamed = not (place.row_names or place.column_names)
    narrow = numbers.dtype == np.float32
    if narrow and not place.down and n <= min(numbers.shape):
        # Each row moves towards the start, and so never onto one that is still to be moved.
        memory, room = numbers if numbers.base is None else numbers.base, None
    else:
        narrow = narrow or (n * n > LARGE_CELLS and all(map(fits_float32, numbers)))
        memory = cast(Floats, new_square(n + unnamed, np.float32 if narrow else np.float64))
        room = memory if unnamed else None
    values = memory.reshape(-1)[: n * n].reshape(n, n)
    for at, target in enumerate(values[place.down :][: len(table)]):
        if at % 64 == 0:
            progress(Step(at / n, "Reading the table"))
        cells = numbers[at].take(columns if ends is None else columns[: ends[at]])
        start = place.right if ends is None else n - len(cells)
        target[:start] = target[start + len(cells) :] = np.nan
        target[start : start + len(cells)] = cells
    values[: place.down] = values[place.down + len(table) :] = np.nan
    return values, room


def _kind_in_titles(table: Table, named: bool) -> Kind | None:
    """Similarity, if a title or the corner cell says so. "Identity" alone may mean the names."""
    corner = table.title(0) if named and table.title(0).casefold() != "identity" else ""
    corner = "" if corner in table.text(0) else corner
    return (
        "similarity" if kind_named_in(f"{words_around(table)} {corner}") == "similarity" else None
    )


def words_around(table: Table) -> str:
    """All that stands above and below a table."""
    return " ".join(cell for _, cells in _layout(table).outside for cell in cells[:30])


def resembles_matrix(table: Table) -> bool:
    """Whether a table has the same names down and across, or a matrix's shape or corner."""
    names = [table.cell(row, 0) for row in range(min(len(table), table.width, 200))]
    titles = (table.titles or ())[:2000]
    shared = shared_names(names, titles) >= 0.6 * len(names)
    # Numbers recur by chance, and pandas numbers both sides of any table.
    worded = 2 * sum(number(name) is None for name in names) >= len(names)
    if shared and (worded or (abs(len(table) - table.width) <= 2 and "0" not in titles[:2])):
        return True
    if _is_triangular(table):
        return True
    top = table.numbers[:200, :200]
    if len(table) > table.width + 1 and 2 * len({row.tobytes() for row in top[:, 1:]}) <= len(top):
        return False  # A few rows over and over are symmetric by their period.
    for left in range(min(3, table.width)):
        n = min(_CORNER, len(table), table.width - left)
        # A small corner is symmetric by chance, unless the table is nearly square.
        fewest = 2 if left <= 1 and len(table) <= table.width + 1 else 6
        if n >= fewest and _is_corner(top[:n, left : left + n]):
            return True
    return len(table) <= table.width and any(map(_has_first_row_as_column, (top, top[:, 1:])))


def _is_triangular(table: Table) -> bool:
    """Most rows are one longer or shorter than the last."""
    steps = np.diff(np.sum(~np.isnan(table.numbers[:50]), axis=1))
    return len(steps) > 1 and bool(max(np.mean(steps == 1), np.mean(steps == -1)) > 0.5)


def _has_first_row_as_column(top: Floats) -> bool:
    """This holds even where a row is absent, or has a cell too few."""
    if min(top.shape) < 2 or top[0, 0] not in _USUAL_DIAGONALS:
        return False
    down = top[1 : _CORNER + 1, 0].tolist()
    across = iter(top[0, 1 : len(down) + 3].tolist())
    telling = len(set(down) - set(_USUAL_DIAGONALS)) >= (2 if top.shape[1] < 7 else 4)
    return (telling or any(value % 1 > 0 for value in down)) and all(v in across for v in down)


def _is_corner(block: Floats) -> bool:
    above = np.triu_indices(len(block), 1)
    upper, lower, diagonal = block[above], block.T[above], block.diagonal()
    telling = (np.abs(upper) > 0) | (np.abs(lower) > 0)
    if not telling.any():
        return False
    # Where most cells have one value, as alleles do, those agree by chance.
    if len(block) > 4 and np.mean(block == (usual := np.nanmedian(block))) > 0.5:
        telling &= (upper != usual) | (lower != usual)
    mirrored = telling.any() and np.isclose(upper, lower, rtol=1e-3, atol=0)[telling].mean() >= 0.7
    marked = np.all(diagonal == diagonal[0]) and np.mean(upper == diagonal[0]) < 0.3
    if len(block) < 5:
        return bool(mirrored and marked)
    return bool(marked or (mirrored and len(np.unique(upper[telling])) > 2))
