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
from explorer.data.new_cases.block import Block, require_numbers
from explorer.data.new_cases.known import UNKNOWN, Known
from explorer.data.object_readers.header import Line, end_of
from explorer.data.object_readers.table import Table

_MOST_TITLES = 12
_WIDEST_PAIR = 30


def pair_columns(
    plain: list[Line], decimal: str, known: Known
) -> tuple[int, list[str], tuple[int, int], int] | None:
    """The first line of a list of pairs, its titles, and its columns of names and of values."""
    width = max(end_of(cells) for _, cells in plain)
    if not 3 <= width <= _WIDEST_PAIR:
        return None
    full = [(line, cells) for line, cells in plain if end_of(cells) == width]
    for left, right in ((0, 1), (1, 2), (2, 3))[: width - 2]:
        body = [
            row for row in full if any(c and number(c, decimal) is not None for c in row[1][2:])
        ]
        while body and not _names_one(body[0][1][left : right + 1], known):
            del body[0]
        if len(body) < 2 or body[0] not in plain[:_MOST_TITLES]:
            continue
        sides = [[cells[at] for _, cells in body] for at in (left, right)]
        hits = [known.find(side) != UNKNOWN for side in sides]
        worded = all(number(cell, decimal) is None for cell in sides[1])
        repeats = 2 * min(len(set(side)) for side in sides) <= len(body)
        distinct = 2 * len(set(zip(*sides, strict=True))) > len(body)
        above = [cells for line, cells in plain if line < body[0][0] and end_of(cells) >= width - 1]
        titles = ([""] * width + above[-1][: end_of(above[-1])])[-width:] if above else [""] * width
        # Beside a column of names may also stand classes, or whole dissimilarities that repeat.
        untitled = not any(titles) or any(map(kind_named_in, titles[right + 1 :]))
        telling = worded or untitled or hits[1].all() or len(set(sides[0])) < len(body)
        shaped = (repeats and telling) or (worded and hits[1].any())
        values = [
            at
            for at in range(right + 1, width)
            if 2 * sum(number(cells[at], decimal) is not None for _, cells in body) > len(body)
        ]
        if not (values and distinct and shaped and np.mean(hits[0] | hits[1]) > 0.5):
            continue
        if known.are_known(titles[right:]) or says(titles[right], "class", "likely class"):
            continue
        value = next((at for at in values if kind_named_in(titles[at])), values[0])
        return body[0][0], titles, (left, right), value
    return None


def _names_one(cells: Sequence[str], known: Known) -> bool:
    """Not a header, such as pandas writes with 0 for the title of the values."""
    return bool(np.any(known.find(cells) != UNKNOWN)) or not any(
        says(cell, "name") or not cell for cell in cells
    )


def of_pairs(table: Table, names: tuple[int, int], value: int, format: str) -> Block:
    require_numbers(table, [value])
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
    if format in ("", "list of pairs") and table.width > value + 1:
        notes.append(f"Of several columns, {quoted(table.headings[value])} was read as the values.")
    kind = "distance" if format == "Mash dist" else kind_named_in(table.title(value))
    return Block(rows, columns, values, None, "similarity" if is_ani else kind, is_ani, (*notes,))
