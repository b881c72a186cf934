"""Lists with two names and a value on each line, where one of the names is a known object's."""

from collections.abc import Sequence

import numpy as np

from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.core.wording import quoted
from explorer.data.files.cells import number
from explorer.data.files.titles import says
from explorer.data.matrices.kinds import kind_named_in
from explorer.data.names import unguarded
from explorer.data.new_cases.block import Block
from explorer.data.new_cases.known import UNKNOWN, Known
from explorer.data.object_readers.header import Line, end_of
from explorer.data.object_readers.table import Table

_MOST_TITLES = 12
_WIDEST_PAIR = 30


PairColumns = tuple[int, list[str], tuple[int, int], int]
"""The first line of a list of pairs, its titles, and its columns of names and of values."""


def pair_columns(plain: list[Line], decimal: str, known: Known) -> PairColumns | None:
    width = max(end_of(cells) for _, cells in plain)
    if not 3 <= width <= _WIDEST_PAIR:
        return None
    # The values usually follow the names, so the other orders are tried last.
    orders = [((left, left + 1), range(left + 2, width)) for left in range(min(3, width - 2))]
    for names, offered in [*orders, ((1, 2), range(1)), ((0, 2), range(1, 2))]:
        if found := _in_order(plain, width, names, offered, decimal, known):
            return found
    return None


def _in_order(
    plain: list[Line],
    width: int,
    names: tuple[int, int],
    offered: range,
    decimal: str,
    known: Known,
) -> PairColumns | None:
    """With the names in these two columns, and the values in one of those `offered`."""
    right, usual = names[1], offered.start > names[1]
    numeric = slice(2 if usual else offered.start, offered.stop)
    body = [
        (line, cells)
        for line, cells in plain
        if end_of(cells) == width
        if any(cell and number(cell, decimal) is not None for cell in cells[numeric])
    ]
    while body and not _names_one([body[0][1][at] for at in names], known):
        del body[0]
    if len(body) < 2 or body[0] not in plain[:_MOST_TITLES]:
        return None
    sides = [[cells[at] for _, cells in body] for at in names]
    if any(_are_fractions(side, decimal, known) for side in sides):
        return None
    hits = [known.find(side) != UNKNOWN for side in sides]
    worded = all(number(cell, decimal) is None for cell in sides[1])
    repeats = 2 * min(len(set(side)) for side in sides) <= len(body)
    distinct = 2 * len(set(zip(*sides, strict=True))) > len(body)
    above = [cells for line, cells in plain if line < body[0][0] and end_of(cells) >= width - 1]
    titles = ([""] * width + above[-1][: end_of(above[-1])])[-width:] if above else [""] * width
    # Beside a column of names may also stand classes, or whole dissimilarities that repeat.
    untitled = not any(titles) or any(kind_named_in(titles[at]) for at in offered)
    telling = worded or untitled or hits[1].all() or len(set(sides[0])) < len(body)
    shaped = (repeats and telling) or (worded and hits[1].any())
    values = [
        at
        for at in offered
        if 2 * sum(number(cells[at], decimal) is not None for _, cells in body) > len(body)
    ]
    if not (values and distinct and shaped and np.mean(hits[0] | hits[1]) > 0.5):
        return None
    if known.are_known(titles[right:]) or says(titles[right], "class", "likely class"):
        return None
    # Names, a column of values and a remark may also be one case's dissimilarities.
    if not (usual or untitled or says(titles[values[0]], "value") or _recur(sides)):
        return None
    value = next((at for at in values if kind_named_in(titles[at])), values[0])
    return body[0][0], titles, names, value


def _are_fractions(cells: Sequence[str], decimal: str, known: Known) -> bool:
    """Many different ones are values, unless they are the names of known objects."""
    strange = {cell for cell in cells if not known.has(cell)}
    return 2 * sum((number(cell, decimal) or 0) % 1 > 0 for cell in strange) > len(cells)


def _recur(sides: Sequence[Sequence[str]]) -> bool:
    return all(len(set(side)) < len(side) for side in sides)


def _names_one(cells: Sequence[str], known: Known) -> bool:
    """Not a header, such as pandas writes with 0 for the title of the values."""
    return bool(np.any(known.find(cells) != UNKNOWN)) or not any(
        says(cell, "name") or not cell for cell in cells
    )


def of_pairs(table: Table, names: tuple[int, int], value: int, format: str) -> Block:
    table.refuse_cells(table.words[:, [value]], [value])
    sides = []
    for column in names:
        cells = table.text(column)
        if "" in cells:
            raise InputError(
                f"{table.place(cells.index('')).capitalize()} lacks a name. Give each line two "
                "names and a value."
            )
        order = {name: code for code, name in enumerate(dict.fromkeys(cells))}
        sides.append(([unguarded(name) for name in order], np.array([order[c] for c in cells])))
    (rows, down), (columns, across) = sides
    require_room(8 * len(rows) * len(columns))
    values, given = np.full((len(rows), len(columns)), np.nan), table.numbers[:, value]
    listed_at = np.flatnonzero(~np.isnan(given))
    values[down[listed_at], across[listed_at]] = given[listed_at]
    for at in listed_at[values[down, across][listed_at] != given[listed_at]][:1]:
        raise InputError(
            f"{table.place(at).capitalize()} gives {given[at]:g} for {quoted(rows[down[at]])} and "
            f"{quoted(columns[across[at]])}, but another line gives another value. Keep one."
        )
    is_ani, notes = format in ("FastANI", "ANI pairs"), list(table.notes)
    if format in ("", "list of pairs") and table.width > max(value, *names) + 1:
        notes.append(f"Of several columns, {quoted(table.headings[value])} was read as the values.")
    kind = "distance" if format == "Mash dist" else kind_named_in(table.title(value))
    return Block(rows, columns, values, None, "similarity" if is_ani else kind, is_ani, (*notes,))
