"""Telling a damaged matrix from a table that was never meant as one."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from explorer.core.arrays import Floats
from explorer.data.names import shared_names
from explorer.data.tables.square_rows import Row

_CORNER = 12
_MOST_TITLES = 8
_MOST_NAME_COLUMNS = 3
_USUAL_DIAGONALS = (0, 1, 100)


def resembles_matrix(rows: Sequence[Row]) -> bool:
    """Whether a table has the same names down and across, or a matrix's shape or corner."""
    if not rows or _names_itself(rows):
        return bool(rows)
    tests = (_is_triangular, _starts_like_matrix, _first_row_is_first_column)
    return not _repeats_itself(rows) and any(test(rows) for test in tests)


def _repeats_itself(rows: Sequence[Row]) -> bool:
    """A few rows over and over, and too many for a square, are symmetric by their period."""
    full = [row for row in rows[:200] if row.n_numbers > 1]
    if not full or len(full) <= max(row.n_numbers for row in full) + 1:
        return False
    return 2 * len({row.numbers.tobytes() for row in full}) <= len(full)


def _names_itself(rows: Sequence[Row]) -> bool:
    for at, header in enumerate(rows[:_MOST_TITLES]):
        names = header.texts
        below = [row.first for row in rows[at + 1 :][: len(names)]]
        if 2 * len(header.words) >= len(names) - 1 > 0:
            if shared_names(below, names) >= 0.6 * len(below) > 0:
                return True
        # Small whole numbers recur by chance, so these have to be in the same order too.
        elif len(set(names)) == len(names) > 2 and len(rows) - at <= 2 * len(names) + 2:
            shared = [name for name in below if name in names]
            in_order = shared == [name for name in names if name in below]
            if in_order and len(shared) >= max(0.8 * len(below), 2 + (header.start == 0)):
                return True
    return False


def _is_triangular(rows: Sequence[Row]) -> bool:
    """Most rows are one longer or shorter than the last, or end in a diagonal."""
    values = [row.numbers[~np.isnan(row.numbers)] for row in rows[:200]]
    values = [numbers for numbers in values if len(numbers)]
    lengths = [len(numbers) for numbers in values]
    steps = np.diff(lengths)
    if len(steps) > 1 and max(np.mean(steps == 1), np.mean(steps == -1)) > 0.5:
        return True
    if 2 * len(set(lengths)) <= max(2, len(lengths)):
        return False
    edges = ([numbers[at : at + 1 or None].sum() for numbers in values] for at in (0, 1, -1))
    return any(edge.count(usual) >= 0.7 * len(edge) for edge in edges for usual in (0, 100))


def _first_row_is_first_column(rows: Sequence[Row]) -> bool:
    """This holds even where a row is absent, or has a cell too few."""
    top = next((at for at, row in enumerate(rows) if row.n_numbers > 1 and not row.words), None)
    if top is None or len(rows) - top > rows[top].span:
        return False
    for left in (rows[top].start, rows[top].start + 1):
        corner, *across = rows[top].numbers[left:].tolist()
        down = [float(row.numbers[left : left + 1].sum()) for row in rows[top + 1 :][:_CORNER]]
        remaining = iter(across[: len(down) + 2])
        telling = len(set(down) - set(_USUAL_DIAGONALS)) >= (2 if len(across) < 6 else 4)
        fractional = any(value % 1 > 0 for value in down)
        in_order = all(value in remaining for value in down)
        if corner in _USUAL_DIAGONALS and (telling or fractional) and in_order:
            return True
    return False


def _starts_like_matrix(rows: Sequence[Row]) -> bool:
    top = rows[: _MOST_TITLES + _CORNER]
    left = min(row.start for row in top)
    cells = np.full((len(top), _MOST_NAME_COLUMNS + _CORNER), np.nan)
    for target, row in zip(cells, top, strict=True):
        numbers = row.numbers[left:][: len(target)]
        target[: len(numbers)] = numbers
    width = max(row.end - left for row in top)
    for down, right in product(range(_MOST_TITLES), range(_MOST_NAME_COLUMNS)):
        n = min(_CORNER, len(top) - down, width - right)
        # A small corner is symmetric by chance, unless it is where the numbers begin.
        at_start = right <= 1 and not any(row.n_numbers > 1 for row in top[:down])
        at_start &= len(rows) - down <= width + 1
        if n >= (2 if at_start else 6) and _is_corner(cells[down:, right:][:n, :n]):
            return True
    return False


def _is_corner(block: Floats) -> bool:
    above = np.triu_indices(len(block), 1)
    upper, lower, diagonal = block[above], block.T[above], block.diagonal()
    telling = (np.abs(upper) > 0) | (np.abs(lower) > 0)
    if not telling.any():
        return False
    mirrored = np.isclose(upper, lower, rtol=1e-3, atol=0)[telling].mean() >= 0.7
    marked = np.all(diagonal == diagonal[0]) and np.mean(upper == diagonal[0]) < 0.3
    if len(block) < 5:
        return bool(mirrored and marked)
    return bool(marked or (mirrored and len(np.unique(upper[telling])) > 2))
