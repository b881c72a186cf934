"""Finding the values between new and known objects in a table, a list of pairs or a matrix."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, dropwhile, islice

import numpy as np

from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.core.wording import listed, quoted
from explorer.data.files.cells import number
from explorer.data.files.source import Source
from explorer.data.files.tables import cell_rows, decimal_mark
from explorer.data.files.titles import says
from explorer.data.files.workbook import CellRows, is_workbook, sheets_of
from explorer.data.matrices.kinds import kind_named_in
from explorer.data.matrices.naming import naming_of
from explorer.data.matrices.written import WrittenMatrix
from explorer.data.names import require_distinct, unguarded
from explorer.data.new_cases.block import Block
from explorer.data.new_cases.known import UNKNOWN, Known
from explorer.data.new_cases.pair_lists import of_pairs, pair_columns
from explorer.data.object_readers.header import Line, end_of
from explorer.data.object_readers.table import Table
from explorer.data.object_readers.text_tables import reported, table_from_rows
from explorer.data.readers import reader_for
from explorer.data.readers.pair_layout import is_comment, pair_layout

_TOP_ROWS = 40
_TEXT_READERS = ("Excel .xlsx", "condensed vector", "list of pairs", "text such as CSV or TSV")


def block_in(source: Source, known: Known, progress: Progress) -> Block | None:
    """None if the file does not name the known objects as such a file would."""
    if reader_for(source).name not in _TEXT_READERS:
        return of_matrix(reader_for(source).read(source, progress))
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
        return of_matrix(reader_for(source).read(source, progress))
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
