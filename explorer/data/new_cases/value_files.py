"""Finding the values between new and known objects in a table, a list of pairs or a matrix."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, dropwhile, islice

import numpy as np

from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.core.progress import Progress
from explorer.core.wording import listed, quoted
from explorer.data.contents import matrix_in
from explorer.data.formats import format_of
from explorer.data.matrices.written import WrittenMatrix, kind_named_in, naming_of
from explorer.data.names import require_distinct, unguarded
from explorer.data.new_cases.arrival import UNKNOWN, Block, Known
from explorer.data.source import Source
from explorer.data.tables.cells import number, says
from explorer.data.tables.layout import Line, end_of, reported, table_from_rows
from explorer.data.tables.pairs import is_comment, pair_layout
from explorer.data.tables.rows import cell_rows, decimal_mark
from explorer.data.tables.table import Table
from explorer.data.tables.workbook import CellRows, is_workbook, sheets_of

_MOST_TITLES = 12
_WIDEST_PAIR = 30
PairColumns = tuple[int, list[str], tuple[int, int], int]
"""The first line of a list of pairs, its titles, and its columns of names and of values."""
_TOP_ROWS = 40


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


def block_in(source: Source, known: Known, progress: Progress) -> Block | None:
    """None if the file does not name the known objects as such a file would."""
    if (format := format_of(source)) and format.name != "condensed vector":
        return of_matrix(matrix_in(source, progress))
    if not is_workbook(source):
        rows = partial(cell_rows, source)
        return _block(source, rows, decimal_mark(source), known, progress)
    with sheets_of(source) as sheets:
        for sheet in sheets:
            if block := _block(source, sheet.rows, ".", known, progress):
                note = f"The sheet {quoted(sheet.title)} was read."
                return replace(block, notes=(note,) * (len(sheets) > 1) + block.notes)
    return None


def of_matrix(written: WrittenMatrix) -> Block:
    naming = naming_of(written)
    values = np.asarray(written.values, np.result_type(written.values.dtype, np.float32))
    return Block(
        naming.names,
        naming.names,
        values[:, naming.column_order] if naming.column_order else values,
        written.columns.get(written.label_column or ""),
        written.kind,
        written.missing == "most-distant",
        (*written.notes, *naming.notes),
    )


def _block(
    source: Source, rows: Callable[[], CellRows], decimal: str, known: Known, progress: Progress
) -> Block | None:
    top = list(islice(rows(), _TOP_ROWS))
    plain = [row for row in top if not is_comment(row[1])]
    if not plain:
        return None

    def below(line: int, titles: Sequence[str], indent: int = 0) -> Table:
        body = dropwhile(lambda row: row[0] < line, reported(rows(), source.size, progress))
        shifted = ((at, cells[indent:] or [""]) for at, cells in body)
        return table_from_rows("table", shifted, decimal, titles)

    if pairs := pair_columns(plain, decimal, known):
        start, titles, sides, value = pairs
        layout = pair_layout(top)
        table = below(start, [title or f"column {at + 1}" for at, title in enumerate(titles)])
        return of_pairs(table, sides, value, layout.format if layout else "")
    line, titles, indent = _header(top, plain)
    key = indent + _name_column(titles, plain[-1][1][indent:], decimal)
    firsts = (cells[key] for at, cells in rows() if at > line and len(cells) > key)
    across = known.are_known([title for title in titles if title and not says(title, "name")])
    # Most files of raw objects are told by their top, and need not be read twice.
    names = list(islice(firsts, len(known.data) if _holds_numbers(plain[-1], decimal) else 0))
    if not (across or (names and known.are_known(names))):
        return None
    if across and _is_square(titles, names := list(chain(names, firsts))):
        return of_matrix(matrix_in(source, progress))
    words = " ".join(cell for at, cells in top if at < line for cell in cells) + " " + titles[0]
    table = below(line + 1, titles, indent)
    if key > indent:
        first = table.headings.index(titles[key - indent])
        order = [first, *(at for at in range(table.width) if at != first)]
        table = replace(table.part(range(len(table)), order), notes=table.notes)
    return replace(of_table(table, known), kind=kind_named_in(words))


def _name_column(titles: Sequence[str], cells: Sequence[str], decimal: str) -> int:
    """The first, unless it holds values and a later one of words is titled as the names."""
    if not titles[0] or says(titles[0], "name") or number("".join(cells[:1]), decimal) is None:
        return 0
    pairs = enumerate(zip(titles, cells, strict=False))
    return next((at for at, (t, c) in pairs if says(t, "name") and number(c, decimal) is None), 0)


def _holds_numbers(row: Line, decimal: str) -> bool:
    """A footer of one cell tells nothing."""
    cells = [cell for cell in row[1] if cell][:50]
    return len(cells) < 2 or any(number(cell, decimal) is not None for cell in cells)


def _is_square(titles: Sequence[str], firsts: Sequence[str]) -> bool:
    names = set(titles[1:])
    return len(names) > 2 and names == set(firsts)


def _header(top: list[Line], plain: list[Line]) -> tuple[int, list[str], int]:
    """Its line, its titles, and how many empty columns stand to the left of the table."""
    filled = [sum(map(bool, cells)) for _, cells in top]
    usual = max(sum(map(bool, cells)) for _, cells in plain)
    # A header may lack its corner cell, which in a narrow table leaves it as short as a title.
    wide = (
        at
        for at, (count, (_, cells)) in enumerate(zip(filled, top, strict=True))
        if (2 * count > usual and count > 1) or (count == 1 == usual - 1 and not cells[0])
    )
    at = next((at for at in wide if not is_comment(top[at][1]) or filled[at] >= usual), 0)
    (line, header), body = top[at], [cells for _, cells in top[at + 1 :]]
    indent = min(next(i for i, cell in enumerate(cells) if cell) for _, cells in top[at:])
    titles = header[indent : end_of(header)]
    if 2 * sum(end_of(cells) == end_of(header) + 1 for cells in body) > len(body):
        titles = ["", *titles]  # R leaves out the title of the row names.
    return line, titles, indent


def of_table(table: Table, known: Known) -> Block:
    """Its first column holds names, unless it is titled as a known object."""
    assert table.titles
    titles = [unguarded(title) for title in table.titles]
    found = known.find(titles)
    named = found[0] == UNKNOWN
    rows = table.text(0) if named else [str(row + 1) for row in range(len(table))]
    require_distinct(rows, table.place)
    others = [at for at in range(int(named), table.width) if found[at] == UNKNOWN]
    across = known.coverage(titles) >= known.coverage(rows) * named
    label = known.class_title([titles[at] for at in others]) if across else None
    apart = {at for at in others if titles[at] == label or (across and table.worded[at])}
    apart |= {at for at in others if table.worded[at] and says(titles[at], "remark", "class")}
    usual = {title.casefold() for title in known.data.metadata if across}
    described = [at for at in others if titles[at].casefold() in usual]
    apart.update(described)
    columns = [at for at in range(int(named), table.width) if at not in apart]
    require_distinct([titles[at] for at in columns], lambda at: f"column {columns[at] + 1}")
    table.refuse_cells(table.words[:, columns], columns)
    if table.short is not None and table.short.tolist() == [len(table) - 1] and len(table) > 2:
        raise InputError(
            f"{table.place(len(table) - 1).capitalize()} has fewer cells than the other rows. "
            "Fill it in, or copy the file again if it is cut off."
        )
    kept = {titles[at]: table.text(at) for at in described if known.joining}
    unused = [titles[at] for at in sorted(apart) if titles[at] not in (label, *kept)]
    return Block(
        [unguarded(name) for name in rows],
        [titles[at] for at in columns],
        table.numbers[:, columns],
        table.text(titles.index(label)) if label else None,
        notes=(*table.notes, *[f"Columns of text were not used: {listed(unused)}."] * bool(unused)),
        metadata=kept,
    )
