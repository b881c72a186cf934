"""The files of objects, each recognised by its content."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from explorer.core.progress import Progress
from explorer.core.wording import listed, quoted
from explorer.data.formats import arff, biom, fasta, numpy_objects
from explorer.data.found import Reading
from explorer.data.source import Source
from explorer.data.tables.layout import reported, table_from_rows
from explorer.data.tables.objects import TableReading
from explorer.data.tables.resemblance import resembles_matrix
from explorer.data.tables.rows import cell_rows, decimal_mark
from explorer.data.tables.square_rows import row_from_cells
from explorer.data.tables.table import Table
from explorer.data.tables.workbook import Sheet, filled, is_workbook, sheets_of

_LARGE_BYTES = 200_000
_TOP_ROWS = 20
_SHEET_ROWS = 100
_WIDE = 60


class ObjectReader(NamedTuple):
    """Two quick tests, of the format and of whether it cannot be a matrix, and the reader."""

    recognises: Callable[[Source], bool]
    excludes_matrix: Callable[[Source], bool]
    read: Callable[[Source, Progress], Reading]


def _read_table(source: Source, progress: Progress) -> Reading:
    if is_workbook(source):
        return TableReading(_sheet_table(source, progress))
    rows = reported(cell_rows(source), source.size, progress)
    return TableReading(table_from_rows("table", rows, decimal_mark(source)))


def objects_sheet(sheets: Sequence[Sheet]) -> Sheet:
    """The first sheet that is not much emptier than another, as a cover or a legend is."""
    sizes = {
        sheet: sum(sum(map(bool, cells)) for _, cells in islice(sheet.rows(), _SHEET_ROWS))
        for sheet in sheets
    }
    return next(sheet for sheet in sheets if 2 * sizes[sheet] >= max(sizes.values()))


def _sheet_table(source: Source, progress: Progress) -> Table:
    with sheets_of(source) as sheets:
        sheets = filled(sheets, source.name)
        sheet = objects_sheet(sheets)
        rows = reported(sheet.unmerged_rows(), source.size, progress)
        table = table_from_rows("Excel workbook", rows, ".")
    if not (others := [other.title for other in sheets if other is not sheet]):
        return table
    note = (
        f"The sheet {quoted(sheet.title)} was read, and not {listed(others)}. "
        "To open another sheet, save it as a file of its own."
    )
    return replace(table, notes=(note, *table.notes))


def _is_wide_table(source: Source) -> bool:
    """A shortcut, so that a large table is not first read as a matrix in vain."""
    if source.encoding is None or source.size < _LARGE_BYTES:
        return False
    top = list(islice(cell_rows(source), _TOP_ROWS))
    widths = {len(cells) for _, cells in top}
    if len(top) < _TOP_ROWS or min(widths) < max(_WIDE, max(widths) - 1):
        return False
    height = source.size / (1 + len(",".join(top[-1][1])))
    if 0.6 < height / max(widths) < 2.5:
        return False
    decimal = decimal_mark(source)
    rows = [
        row_from_cells(at, cells if at == top[0][0] else cells[:_WIDE], decimal)
        for at, cells in top
    ]
    return not resembles_matrix([row for row in rows if row])


def _always(source: Source) -> bool:
    return True


# The first that recognises a file reads it.
OBJECT_READERS = (
    ObjectReader(numpy_objects.is_numpy, numpy_objects.holds_no_matrix, numpy_objects.read_arrays),
    ObjectReader(biom.is_biom, _always, biom.read_biom),
    ObjectReader(fasta.is_fasta, _always, fasta.read_fasta),
    ObjectReader(arff.is_arff, _always, arff.read_arff),
    ObjectReader(_always, _is_wide_table, _read_table),
)


def object_reader_for(source: Source) -> ObjectReader:
    return next(reader for reader in OBJECT_READERS if reader.recognises(source))
