"""Finding each object's row in a sample sheet, by name or else by position."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.core.wording import counted, listed, quoted
from explorer.data.dataset import Dataset
from explorer.data.names import as_r_writes, case_notes, composed, unguarded
from explorer.data.source import Source
from explorer.data.tables.cells import ERRORS
from explorer.data.tables.layout import reported, table_from_rows
from explorer.data.tables.rows import cell_rows, is_table
from explorer.data.tables.square import resembles_matrix
from explorer.data.tables.table import Line, Table
from explorer.data.tables.titles import says
from explorer.data.tables.workbook import cell_name, is_workbook, sheets_of

_MOST_BYTES = 50_000_000
_MOST_NAME_COLUMNS = 100
# The 1 of "GCA_5.1" is a version, not an ending.
_ENDING = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,4}(\.(gz|bz2|xz|zip))?$")


@dataclass(frozen=True)
class Joined:
    """The table's columns in the objects' order, empty where an object has no row."""

    columns: dict[str, tuple[str, ...]]
    notes: tuple[str, ...]
    absent: frozenset[int] = frozenset()
    """The objects without a row."""


class SampleSheet:
    """A table that describes objects. A formula that failed in it leaves an unknown value."""

    def __init__(self, name: str, rows: Iterator[Line], source: Source) -> None:
        self.name, self.rows = name, list(reported(rows, source.size, source.progress))
        failed = [
            f'"{cell}" in cell {cell_name(line, at)}'
            for line, cells in self.rows
            if not ERRORS.isdisjoint(cells)
            for at, cell in enumerate(cells)
            if cell in ERRORS
        ]
        self.notes = tuple(
            f"In {name}, {counted(len(failed), 'formula')} failed and gave no value, first {cell}."
            for cell in failed[:1]
        )
        if failed:
            self.rows = [(at, ["" if c in ERRORS else c for c in row]) for at, row in self.rows]
        self.table = self.laid_out(None, source.size, source.progress)

    def laid_out(self, headed: bool | None, size: int = 1, progress: Progress = silent) -> Table:
        rows = reported(iter(self.rows), size, progress)
        try:
            return table_from_rows("table", rows, ".", headed=headed, describing=True)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error

    def texts(self) -> frozenset[str]:
        """Every cell that could be a name, also without a file's ending."""
        cells = {cell for _, cells in self.rows for cell in cells}
        return frozenset(cells | {_stem(cell) for cell in cells if "." in cell})

    def found(self, dataset: Dataset) -> int:
        """How many of the objects it names."""
        return max(_counts(self.table, dataset.names))


def sample_sheets(source: Source, own_sheet: str = "") -> list[SampleSheet]:
    """Of a workbook, those sheets that hold neither a matrix nor, under `own_sheet`, the data."""
    if source.size > _MOST_BYTES or not is_table(source):
        raise InputError(
            f"{source.name} is not a table of at most {_MOST_BYTES // 10**6} MB. Save the labels "
            "as CSV, TSV or .xlsx, with a column of names and a column of classes."
        )
    if not is_workbook(source):
        return [SampleSheet(source.name, cell_rows(source), source)]
    found, refusals = [], []
    with sheets_of(source) as sheets:
        for sheet in [sheet for sheet in sheets if sheet.title != own_sheet] or sheets:
            name = f"{source.name} (sheet {quoted(sheet.title)})" if sheets[1:] else source.name
            try:
                sheet.require_computed()
                found.append(SampleSheet(name, sheet.rows(), source))
            except InputError as refusal:
                refusals.append(refusal)
    if refusals and not any(len(sheet.table) > 1 < sheet.table.width for sheet in found):
        raise refusals[0]
    return [sheet for sheet in found if not resembles_matrix(sheet.table)] or found


def joined_table(source: Source, dataset: Dataset) -> Joined:
    return joined(sample_sheets(source), dataset)


def joined(sheets: Sequence[SampleSheet], dataset: Dataset) -> Joined:
    """The sheet and the column of names are those in which most objects are found."""
    sheet = max(sheets, key=lambda sheet: sheet.found(dataset)) if sheets[1:] else sheets[0]
    n = dataset.unnamed_rows
    numbered = set(sheet.table.text(0)) == {str(row + 1) for row in range(n)}
    if n and not (numbered and sheet.table.width > 1):
        found = _by_position(sheet, dataset)
    else:
        found = _by_name(sheet, 0 if n else _name_column(sheet, dataset.names), dataset.names)
    return replace(found, notes=(*found.notes, *sheet.notes))


def _normal(name: str) -> str:
    return composed(unguarded(name))


def _folded(name: str) -> str:
    return _normal(name).casefold()


def _file_name(name: str) -> str:
    return re.split(r"[/\\]", _folded(name))[-1]


def _stem(name: str) -> str:
    return _ENDING.sub("", name)


def _bare(name: str) -> str:
    return _stem(_file_name(name))


# How the cells and the names are spelt for each try. A matrix that R wrote has mangled names.
_SPELLINGS: tuple[tuple[Callable[[str], str], Callable[[str], str]], ...] = (
    (_normal, _normal),
    (_folded, _folded),
    (lambda cell: as_r_writes([cell])[0], _normal),
    (_bare, _file_name),
    (_file_name, _bare),
)


def _objects_of(cells: Sequence[str], names: Sequence[str]) -> dict[str, int]:
    """Each cell's object. A looser spelling serves only where it is unambiguous."""
    found: dict[str, int] = {}
    distinct = set(cells) - {""}
    for theirs, ours in _SPELLINGS:
        if len(found) in (len(names), len(distinct)):
            break
        keys, own = {cell: theirs(cell) for cell in distinct}, list(map(ours, names))
        there, here, taken = Counter(keys.values()), Counter(own), set(found.values())
        free = {key: at for at, key in enumerate(own) if here[key] == 1 and at not in taken}
        found = {
            cell: free[key]
            for cell, key in keys.items()
            if key in free and (there[key] == 1 or theirs is _normal)
        } | found
    return found


def _counts(table: Table, names: Sequence[str]) -> list[int]:
    """How many objects each column names. Other spellings are tried if none names most."""
    columns = [table.text(at) for at in range(min(table.width, _MOST_NAME_COLUMNS))]
    known = set(names)
    counts = [len(known.intersection(cells)) for cells in columns]
    if 2 * max(counts) > min(len(names), len(table)):
        return counts
    distinct = (2 * len(set(cells)) > len(cells) or not at for at, cells in enumerate(columns))
    return [
        len(_objects_of(cells, names)) if varied else count
        for cells, varied, count in zip(columns, distinct, counts, strict=True)
    ]


def _name_column(sheet: SampleSheet, names: Sequence[str]) -> int:
    table = sheet.table
    counts = _counts(table, names)
    if not any(counts):
        raise InputError(
            f"The labels match nothing: no name in {sheet.name} is a name in the data. The table "
            f"has {listed(table.text(0), 3)}; the data have {listed(names, 3)}. Use the same "
            "names in both."
        )
    # Numeric names also match the untitled row numbers that R and pandas put in front.
    return max(
        range(len(counts)),
        key=lambda at: (counts[at], says(table.title(at), "name"), bool(table.title(at))),
    )


def _first_row_recurs(table: Table, key: int | None) -> bool:
    """Whether most of the first row's cells are like those below it, as a header's are not."""
    again = [
        cells[0] in cells[1:] or not table.words[:, at].any()
        for at in range(table.width)
        if at != key and (cells := table.text(at))[0]
    ]
    return 2 * sum(again) > len(again)


def _by_name(sheet: SampleSheet, key: int, names: Sequence[str]) -> Joined:
    table, file = sheet.table, sheet.name
    first = [table.title(key)] if table.titles else []
    object_of = _objects_of([*first, *table.text(key)], names)
    # The names tell better than the table alone whether its first row is a header.
    if first and first[0] in object_of and first[0] not in table.text(key):
        table = sheet.laid_out(False)
    elif not first and table.cell(0, key) not in object_of and not _first_row_recurs(table, key):
        table = table.with_header()
    cells = table.text(key)
    row_of: dict[int, int] = {}
    for row, cell in enumerate(cells):
        earlier = row_of.setdefault(object_of[cell], row) if cell in object_of else row
        if earlier != row and list(table.typed[earlier]) != list(table.typed[row]):
            raise InputError(
                f"The name {quoted(cell)} appears twice in {file}, on lines "
                f"{table.places[earlier]} and {table.places[row]}, with different entries. "
                "Keep one row."
            )
    pairs = [(_normal(cells[row]), _normal(names[at])) for at, row in row_of.items()]
    notes = case_notes(pairs, file)
    if ended := [pair for pair in pairs if pair[0] != pair[1] and _differ_by_ending(*pair)]:
        notes.append(
            f"Folders and endings of files were ignored to match {counted(len(ended), 'name')} of "
            f"{file}, such as {quoted(ended[0][0])} to {quoted(ended[0][1])}."
        )
    if absent := [name for at, name in enumerate(names) if at not in row_of]:
        notes.append(f"{file} has no row for {counted(len(absent), 'object')}: {listed(absent)}.")
    if extra := [cell for cell in cells if cell and cell not in object_of]:
        notes.append(f"The data lack {counted(len(extra), 'name')} of {file}: {listed(extra)}.")
    columns = _columns(table, list(map(row_of.get, range(len(names)))), key, file)
    return Joined(columns, tuple(notes), frozenset(range(len(names))).difference(row_of))


def _differ_by_ending(cell: str, name: str) -> bool:
    matches = _bare(cell) == _file_name(name) or _file_name(cell) == _bare(name)
    return matches and _folded(cell) != _folded(name)


def _by_position(sheet: SampleSheet, dataset: Dataset) -> Joined:
    n, table, file = dataset.unnamed_rows, sheet.table, sheet.name
    if not table.titles and len(table) > 1 and not _first_row_recurs(table, None):
        repeats = any(len(set(table.text(at))) < len(table) for at in range(table.width))
        if len(table) == n and repeats:
            raise InputError(
                f"Line {table.places[0]} of {file} ({quoted(table.cell(0, -1))}) looks like a "
                f"header, which leaves {counted(n - 1, 'row')} for {counted(n, 'object')}. The "
                "objects have no names, so the table needs a header and then one row for each "
                "object, in order."
            )
        table = table.with_header() if len(table) == n + 1 else table
    if len(table) != n:
        raise InputError(
            f"The objects have no names, so labels can only be matched by position, but there are "
            f"{counted(n, 'object')} and {file} has {counted(len(table), 'row')}. Give the objects "
            "names, or the table one row for each object, in the same order."
        )
    note = f"The objects have no names, so the rows of {file} were matched by position."
    return Joined(_columns(table, [int(name) - 1 for name in dataset.names], None, file), (note,))


def _columns(
    table: Table, rows: Sequence[int | None], key: int | None, file: str
) -> dict[str, tuple[str, ...]]:
    texts = {table.headings[at]: table.text(at) for at in range(table.width) if at != key}
    if not texts:
        raise InputError(f"{file} has only names. Add a column with each object's class.")
    return {
        title: tuple("" if row is None else cells[row] for row in rows)
        for title, cells in texts.items()
    }
