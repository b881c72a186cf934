"""Workbooks (.xlsx, .xls and .ods) as rows of text cells, through python-calamine."""

import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from explorer.core.errors import InputError
from explorer.core.wording import quoted
from explorer.data.child_process import read_in_child, result_file
from explorer.data.source import Source, refusing_damage

CellRows = Iterator[tuple[int, list[str]]]

_UNCOMPUTED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_PIECE_BYTES = 1 << 20
_XLS = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_ODS = b"application/vnd.oasis.opendocument.spreadsheet"


@dataclass(frozen=True, eq=False)
class Sheet:
    """One sheet of an open workbook."""

    path: Path
    """A temporary file with a line of JSON for each row, so that no sheet is held as texts."""
    title: str
    height: int
    merged: list[tuple[int, int, int]]
    """The first row, the last row and the column of each merged cell."""

    def rows(self) -> CellRows:
        """The rows that are not empty, with their numbers. All have the same length."""
        with self.path.open("rb") as file:
            yield from map(tuple, map(json.loads, file))

    def unmerged_rows(self) -> CellRows:
        """The same rows, where a cell that is merged downwards gives its value to each of them."""
        waiting = sorted(self.merged, reverse=True)
        reaching: dict[int, tuple[int, str]] = {}
        for line, cells in self.rows():
            while waiting and waiting[-1][0] <= line:
                top, bottom, at = waiting.pop()
                if top == line and at < len(cells):
                    reaching[at] = bottom, cells[at]
            for at, (bottom, value) in reaching.items():
                if line <= bottom:
                    cells[at] = value
            yield line, cells


def is_workbook(source: Source) -> bool:
    if not source.head.startswith(b"PK"):
        return source.head.startswith(_XLS)
    with suppress(Exception), zipfile.ZipFile(source.path) as archive:
        return "xl/workbook.xml" in archive.namelist() or archive.read("mimetype") == _ODS
    return False


@contextmanager
def sheets_of(source: Source) -> Iterator[list[Sheet]]:
    """The visible sheets. A formula gives the value that the spreadsheet saved with it."""
    if not source.head.startswith(_XLS):
        with refusing_damage(source.name):
            _require_computed(source)
    with read_in_child(_save_sheets, "python_calamine", source) as (sheets, folder):
        yield [Sheet(folder / file, *about) for file, *about in sheets]


def filled(sheets: list[Sheet], file: str) -> list[Sheet]:
    """The sheets that are not empty; at least one."""
    if found := [sheet for sheet in sheets if next(sheet.rows(), None)]:
        return found
    raise InputError(f"{file} has no sheet with anything on it. Save it again.")


def _require_computed(source: Source) -> None:
    """A formula that no spreadsheet has computed yet would pass for an empty cell."""
    with zipfile.ZipFile(source.path) as archive:
        for member in archive.namelist():
            if member.startswith("xl/worksheets/"):
                with archive.open(member) as sheet:
                    found = _UNCOMPUTED.search(sheet.read(_PIECE_BYTES))
                if found:
                    raise InputError(
                        f"The formula in cell {found[1].decode()} of {source.name} was saved "
                        "without its value. Open the file in a spreadsheet program, and save it "
                        "again."
                    )


def _save_sheets(path: Path, folder: Path) -> list[tuple[Any, ...]]:
    """In the child process: save each sheet's rows, and return its file and its other fields."""
    import python_calamine as calamine

    try:
        with path.open("rb") as file:  # Given a path, the library would trust its ending.
            book = calamine.load_workbook(file)
    except calamine.PasswordError as error:
        raise InputError("The workbook has a password. Save a copy without one.") from error
    shown = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
    return [
        _save_sheet(book, at, folder / f"{at}.jsonl")
        for at, sheet in enumerate(book.sheets_metadata)
        if (sheet.typ, sheet.visible) == shown
    ]


def _save_sheet(book: Any, index: int, path: Path) -> tuple[Any, ...]:
    from python_calamine import CalamineError, MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_index(index, load_merged_cells=True)
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, ranges = book.get_sheet_by_index(index, load_merged_cells=False), []
    except CalamineError as error:
        # The library holds the whole rectangle around a sheet's cells, up to a limit.
        if "Cell limit" not in str(error):
            raise
        raise InputError(
            f"The sheet {quoted(book.sheet_names[index])} is too large. Delete any stray cell far "
            "below and to the right of the table, or save the table as CSV."
        ) from error
    last_row, last_column = sheet.end or (-1, -1)
    with result_file(path) as file:
        for line, values in enumerate(sheet.iter_rows(preserve_errors=True), 1):
            if any(cells := list(map(_text, values))):
                # The library leaves out the empty columns on the left.
                cells[:0] = [""] * (last_column + 1 - len(cells))
                file.write(json.dumps([line, cells]).encode() + b"\n")
    merged = [(top + 1, bottom + 1, column) for (top, column), (bottom, _) in ranges]
    return path.name, sheet.name, last_row + 1, merged


def _text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    # An error such as #DIV/0! has its text as `value`.
    return " ".join(str(getattr(value, "value", value)).strip().splitlines())
