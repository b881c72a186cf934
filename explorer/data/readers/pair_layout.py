"""Telling a list of pairs from a table of features or a long table of series, and its columns."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.data.files.cells import is_value, number, ungrouped_number
from explorer.data.matrices.kinds import ANI_RANGE, kind_named_in

Line = tuple[int, list[str]]

SAMPLE_ROWS = 3000
_MOST_COLUMNS = 30
_MOST_TITLES = 10
_NAME_COLUMNS = ((0, 1), (1, 2), (2, 3), (0, 2), (1, 3))
_ANI_TITLE = re.compile(r"(fast|sk)?[ _]?ani", re.I)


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
