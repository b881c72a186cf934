"""Finding the values between new and known objects in a table, a list of pairs or a matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.core.progress import Progress
from explorer.core.wording import listed, quoted
from explorer.data.contents import sheet_table
from explorer.data.formats import format_of
from explorer.data.matrices.written import WrittenMatrix, kind_named_in, naming_of
from explorer.data.names import require_distinct, unguarded
from explorer.data.new_cases.arrival import UNKNOWN, Block, Known
from explorer.data.source import Source
from explorer.data.tables import pairs
from explorer.data.tables.square import square_in, words_around
from explorer.data.tables.table import Table
from explorer.data.tables.titles import says
from explorer.data.tables.workbook import is_workbook, sheets_of


def block_in(source: Source, table: Table | None, known: Known, progress: Progress) -> Block | None:
    """`table` is that of a text file. None if the known objects are not named as values need."""
    if table is not None:
        return _block(table, known, progress)
    if (format := format_of(source)) and format.matrix:
        return of_matrix(format.matrix(source, progress))
    assert is_workbook(source)
    refusal = None
    with sheets_of(source) as sheets:
        for sheet in sheets:
            try:
                table = sheet_table(sheet, source.size, progress)
            except InputError as error:
                refusal = refusal or error
                continue
            if block := _block(table, known, progress):
                note = f"The sheet {quoted(sheet.title)} was read."
                return replace(block, notes=(note,) * (len(sheets) > 1) + block.notes)
    if refusal:
        raise refusal
    return None


def _block(table: Table, known: Known, progress: Progress) -> Block | None:
    if columns := _pair_columns(table, known):
        return _of_pairs(table, columns, progress)
    assert table.layout
    if not table.titles and len(table) > 1 and _name_known(table.layout.first_row, known):
        table = table.with_header()
    key = _name_column(table)
    across, names = _name_known(table.titles or (), known), table.text(key)
    if not (across or (known.are_known(names) and not table.worded.all())):
        return None
    if across and table.titles and len(names) > 2 and set(table.titles[1:]) == set(names):
        return of_matrix(square_in(table, progress))
    kind = kind_named_in(f"{words_around(table)} {table.title(0)}")
    if key or not table.titles:
        order = [key, *(at for at in range(table.width) if at != key)]
        table = replace(table.part(range(len(table)), order), notes=table.notes)
    return replace(of_table(table, known), kind=kind)


def _name_known(titles: Sequence[str], known: Known) -> bool:
    first = [title for title in titles[:3] if title and not says(title, "name")]
    return known.are_known([*first, *filter(None, titles[3:])])


def _name_column(table: Table) -> int:
    """The first, unless it holds values and a later one of words is titled as the names."""
    if not table.title(0) or says(table.title(0), "name") or table.worded[0]:
        return 0
    return next(
        (at for at in np.flatnonzero(table.worded).tolist() if says(table.title(at), "name")), 0
    )


def _orders(width: int) -> Iterator[tuple[tuple[int, int], range]]:
    """The columns of names, and those that may hold values. The values usually come last."""
    for left in range(min(3, width - 2)):
        yield (left, left + 1), range(left + 2, width)
    yield from (((1, 2), range(1)), ((0, 2), range(1, 2)))


def _pair_columns(table: Table, known: Known) -> pairs.PairColumns | None:
    if not 3 <= table.width <= pairs.MOST_COLUMNS or len(table) < 2:
        return None
    sample = table.between(0, 40)
    numeric = pairs.numeric_columns(sample)
    for names, offered in _orders(table.width):
        values = [at for at in offered if at in numeric]
        if values and _lists_pairs(sample, names, values, known):
            return pairs.pair_columns(sample, names, values)
    return None


def _lists_pairs(sample: Table, names: tuple[int, int], values: list[int], known: Known) -> bool:
    n, right = len(sample), names[1]
    sides = [sample.text(at) for at in names]
    hits = [known.find(side) != UNKNOWN for side in sides]
    # Many fractions are values, unless they are the names of known objects.
    fractions = (sample.numbers[:, at] > np.floor(sample.numbers[:, at]) for at in names)
    if any(np.mean(cells & ~hit) > 0.5 for cells, hit in zip(fractions, hits, strict=True)):
        return False
    if np.mean(hits[0] | hits[1]) <= 0.5 or 2 * len(set(zip(*sides, strict=True))) <= n:
        return False
    titles = sample.titles or [""] * sample.width
    if known.are_known(titles[right:]) or says(titles[right], "class", "likely class"):
        return False
    # Beside a column of names may also stand classes, or whole dissimilarities that repeat.
    worded, different = sample.words[:, right].all(), [len(set(side)) for side in sides]
    untitled = not any(titles) or any(kind_named_in(titles[at]) for at in values)
    telling = worded or untitled or hits[1].all() or different[0] < n
    shaped = (2 * min(different) <= n and telling) or (worded and hits[1].any())
    # Names, a column of values and a remark may also be one case's dissimilarities.
    usual = values[0] > right or untitled or says(titles[values[0]], "value") or max(different) < n
    return bool(shaped and usual)


def _of_pairs(table: Table, columns: pairs.PairColumns, progress: Progress) -> Block:
    pairs.require_whole(table, columns)
    (rows, (down,)), (others, (across,)) = (
        pairs.coded(table, [at], progress) for at in columns.names
    )
    require_room(8 * len(rows) * len(others))
    values = np.empty((len(rows), len(others)))
    pairs.entered(table, columns.value, (down, across), (rows, others), values, progress)
    notes = (*table.notes, *columns.notes)
    return Block(rows, others, values, None, columns.kind, columns.is_ani, notes)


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
