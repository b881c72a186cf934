"""The matrix in a workbook, on whichever sheet it stands."""

from dataclasses import replace

from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, within
from explorer.core.wording import listed, quoted
from explorer.data.matrices.square_features import refuse_square_features
from explorer.data.matrices.written import NotAMatrix, WrittenMatrix
from explorer.data.source import Source
from explorer.data.tables.pairs import matrix_from_pairs, pair_layout
from explorer.data.tables.square import matrix_from_rows
from explorer.data.tables.square_rows import row_from_cells
from explorer.data.tables.workbook import CellRows, Sheet, filled, sheets_of


def read(source: Source, progress: Progress) -> WrittenMatrix:
    """The first sheet that holds a matrix is read, and a damaged one is never passed over."""
    with sheets_of(source) as sheets:
        sheets = filled(sheets, source.name)
        if len(sheets) == 1:
            return _read_sheet(sheets[0], progress)
        refusals = []
        for sheet in sheets:
            try:
                written = _read_sheet(sheet, progress)
                refuse_square_features(written)
            except NotAMatrix as refusal:
                refusals.append(f"Sheet {quoted(sheet.title)}: {refusal}")
                continue
            except InputError as refusal:
                raise InputError(f"Sheet {quoted(sheet.title)}: {refusal}") from refusal
            others = listed([other.title for other in sheets if other is not sheet])
            note = (
                f"The sheet {quoted(sheet.title)} was read, and not {others}. "
                "To open another matrix, move its sheet to the front."
            )
            return replace(written, notes=(note, *written.notes), guessed=True)
    raise NotAMatrix(refusals[0])


def _read_sheet(sheet: Sheet, progress: Progress) -> WrittenMatrix:
    def reported() -> CellRows:
        for line, cells in sheet.rows():
            progress(Step(0.9 * min(1, line / sheet.height), "Reading the file"))
            yield line, cells

    if layout := pair_layout(sheet.rows()):
        written = matrix_from_pairs(reported(), layout, within(progress, 0.9, 1))
    else:
        rows = (row_from_cells(line, cells) for line, cells in reported())
        written = matrix_from_rows(filter(None, rows), within(progress, 0.9, 1))
    return replace(written, format="Excel workbook")
