"""From a path to what it holds: a matrix as it is written, or a reading of objects."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.core.wording import listed, quoted
from explorer.data.dataset import Dataset
from explorer.data.formats import format_of
from explorer.data.formats.folders import read_folder
from explorer.data.found import Reading
from explorer.data.matrices.written import NotAMatrix, WrittenMatrix
from explorer.data.source import Source, opened
from explorer.data.tables import pairs, square_sheets, square_text
from explorer.data.tables.joining import Joined, joined_table
from explorer.data.tables.label_rows import texts_in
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


class Contents:
    """One file or folder, which is read once however often it is understood.

    Parameters
    ----------
    path : Path
    sheet : str, optional
        The title of a workbook's sheet; by default, the one that holds the data.

    Attributes
    ----------
    title : str
        The name without its endings.
    sheet : str
    sheets : tuple of str
        Of a workbook that has been read: the sheet that was, and all that could be.
    """

    def __init__(self, path: Path, sheet: str | None = None) -> None:
        self.path = path
        self.title = path.resolve().name
        self.sheet = sheet or ""
        self.sheets: tuple[str, ...] = ()
        self._reading: Reading | None = None
        self._joined: tuple[object, Joined] | None = None

    def matrix(self, progress: Progress) -> WrittenMatrix:
        """The matrix, whose values the caller may overwrite. Raises `NotAMatrix` for objects."""
        with opened(self.path, progress) as source:
            self.title = source.title
            return matrix_in(source, progress)

    def reading(self, progress: Progress) -> Reading:
        """The objects. Those of a table come as a `TableReading`."""
        if self._reading is None and self.path.is_dir():
            self._reading = read_folder(self.path, progress)
        if self._reading is None:
            with opened(self.path, progress) as source:
                self.title, self._reading = source.title, reading_of(source, progress)
        return self._reading

    def label_texts(self, labels: Path | None) -> frozenset[str]:
        """The cells of the sample sheet, among which the objects' names are to be expected."""
        if labels is None:
            return frozenset()
        with opened(labels) as source:
            return texts_in(source, self._own_sheet(labels, source))

    def joined(self, labels: Path | None, dataset: Dataset) -> Joined | None:
        """The sample sheet: that in `labels`, or else one beside the data in their workbook."""
        if labels is None:
            return None
        with opened(labels) as source:
            key = labels, labels.stat().st_mtime_ns, source.size, dataset.names
            if self._joined is None or self._joined[0] != key:
                own_sheet = self._own_sheet(labels, source) if dataset.objects else ""
                self._joined = key, joined_table(source, dataset, own_sheet)
        return self._joined[1]

    def _own_sheet(self, labels: Path, source: Source) -> str:
        if not (is_workbook(source) and labels.samefile(self.path)):
            return ""
        with sheets_of(source) as sheets:
            return objects_sheet(sheets).title


def matrix_in(source: Source, progress: Progress) -> WrittenMatrix:
    format = format_of(source)
    if format and format.matrix:
        return format.matrix(source, progress)
    if format or is_wide_table(source):
        raise NotAMatrix(f"{source.name} holds objects, not a matrix of them.")
    if is_workbook(source):
        return square_sheets.read(source, progress)
    if source.encoding is None:
        raise InputError(
            f"{source.name} is a binary file of a kind that cannot be opened, or it is damaged. "
            "Save the matrix as CSV, or as .xlsx, .npz or .mat."
        )
    return (pairs if pairs.recognises(source) else square_text).read(source, progress)


def reading_of(source: Source, progress: Progress) -> Reading:
    format = format_of(source)
    if format and format.objects:
        return format.objects(source, progress)
    if format and format.table:
        return TableReading(format.table(source, progress))
    return read_objects(source, progress)


def read_objects(source: Source, progress: Progress) -> Reading:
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


def is_wide_table(source: Source) -> bool:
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
