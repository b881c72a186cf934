"""Telling a damaged matrix from a table that was never meant as one."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from explorer.core.arrays import Floats
from explorer.data.names import shared_names
from explorer.data.readers.rows import Row

_CORNER = 12
_MOST_TITLES = 8
_MOST_NAME_COLUMNS = 3


def resembles_matrix(rows: Sequence[Row]) -> bool:
    """Whether a table has the same names down and across, or a matrix's shape or corner."""
    return _names_itself(rows) or _is_staircase(rows) or _starts_like_matrix(rows)


def _names_itself(rows: Sequence[Row]) -> bool:
    for at, header in enumerate(rows[:_MOST_TITLES]):
        names, below = header.texts, [row.first for row in rows[at + 1 :][: len(header.texts)]]
        shared = shared_names(below, names)
        if not header.words and names[:1] != below[:1] and names[1:2] != below[:1]:
            continue  # Small whole numbers recur by chance.
        if shared >= 0.6 * len(below) > 0 and (header.words or len(set(names)) == len(names) > 2):
            return True
    return False


def _is_staircase(rows: Sequence[Row]) -> bool:
    steps = np.diff([row.n_numbers for row in rows])
    return len(steps) > 1 and max(np.mean(steps == 1), np.mean(steps == -1)) >= 0.5


def _starts_like_matrix(rows: Sequence[Row]) -> bool:
    top = rows[: _MOST_TITLES + _CORNER]
    left = min((row.start for row in top), default=0)
    cells = np.full((len(top), _MOST_NAME_COLUMNS + _CORNER), np.nan)
    for target, row in zip(cells, top, strict=True):
        numbers = row.numbers[left:][: len(target)]
        target[: len(numbers)] = numbers
    width = max((row.end - left for row in top), default=0)
    for down, right in product(range(_MOST_TITLES), range(_MOST_NAME_COLUMNS)):
        n = min(_CORNER, len(top) - down, width - right)
        # A small corner is symmetric by chance, unless it is where the numbers begin.
        at_start = right <= 1 and not any(row.n_numbers > 1 for row in top[:down])
        if n >= (2 if at_start else 6) and _is_corner(cells[down:, right:][:n, :n], len(rows)):
            return True
    return False


def _is_corner(block: Floats, height: int) -> bool:
    above = np.triu_indices(len(block), 1)
    upper, lower, diagonal = block[above], block.T[above], block.diagonal()
    telling = (np.abs(upper) > 0) | (np.abs(lower) > 0)
    if not telling.any():
        return False
    mirrored = np.isclose(upper, lower, rtol=1e-3, atol=0)[telling].mean() >= 0.7
    marked = np.all(diagonal == diagonal[0]) and np.mean(upper == diagonal[0]) < 0.3
    if len(block) < 5:
        return bool(mirrored and marked and height <= 2 * len(block) + 2)
    return bool(marked or (mirrored and len(np.unique(upper[telling])) > 2))
