"""Workbooks (.xlsx, .xls and .ods) as rows of text cells, through python-calamine."""

import json
import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from explorer.core.errors import InputError
from explorer.core.wording import quoted
from explorer.data.child_process import read_in_child, result_file
from explorer.data.source import Source
from explorer.data.tables.table import Line

_FORMULA = re.compile(
    rb'<(?:x:)?c r="(\w+)"([^>]*)>\s*'
    rb"<(?:x:)?f\b[^>]*?(?:/>|>[^<]*</[^>]*>)\s*(?:<(?:x:)?v>([^<]*))?"
)
Merged = tuple[int, int, int, int]
"""The first and the last line of a merged cell, and its first and last column."""
_XLS = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_ODS = b"application/vnd.oasis.opendocument.spreadsheet"


@dataclass(frozen=True, eq=False)
class Sheet:
    """One sheet of an open workbook."""

    path: Path
    """A temporary file with a line of JSON for each row, so that no sheet is held as texts."""
    title: str
    height: int
    merged: list[Merged]
    uncomputed: str
    """The first cell whose formula was saved without its value, if any."""

    def rows(self) -> Iterator[Line]:
        """The rows that are not empty. A merged cell gives its value to all that it covers."""
        waiting = sorted(self.merged, reverse=True)
        reaching: list[tuple[int, slice, str]] = []
        with self.path.open("rb") as file:
            for line, cells in map(json.loads, file):
                alone = len(cells) - cells.count("") == 1
                while waiting and waiting[-1][0] <= line:
                    top, bottom, left, right = waiting.pop()
                    # A title across the whole table stays one cell.
                    if top == line and left < len(cells) and not (alone and right > left):
                        reaching.append((bottom, slice(left, right + 1), cells[left]))
                reaching = [merged for merged in reaching if line <= merged[0]]
                for _, columns, value in reaching:
                    cells[columns] = [value] * len(cells[columns])
                yield line, cells

    def require_computed(self) -> None:
        """Such a formula would pass for an empty cell, or for 0."""
        if self.uncomputed:
            raise InputError(
                f"The formula in cell {self.uncomputed} was saved without its value. Open the file "
                "in a spreadsheet program, have it calculate all formulas, and save it again."
            )


def cell_name(line: int, column: int) -> str:
    """As a spreadsheet has it, such as B5; the first column is 0."""
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"{letters}{line}"


def is_workbook(source: Source) -> bool:
    if not source.head.startswith(b"PK"):
        return source.head.startswith(_XLS)
    with suppress(Exception), zipfile.ZipFile(source.path) as archive:
        return "xl/workbook.xml" in archive.namelist() or archive.read("mimetype") == _ODS
    return False


@contextmanager
def sheets_of(source: Source) -> Iterator[list[Sheet]]:
    """The visible sheets that are not empty. A formula gives the value that was saved with it."""
    with read_in_child(_save_sheets, "python_calamine", source) as (about, folder):
        sheets = [Sheet(folder / file, *rest) for file, *rest in about]
        if not (sheets := [sheet for sheet in sheets if sheet.uncomputed or any(sheet.rows())]):
            raise InputError(f"{source.name} has no sheet with anything on it. Save it again.")
        yield sheets


def _save_sheets(path: Path, folder: Path) -> list[tuple[Any, ...]]:
    """In the child process: save each sheet's rows, and return its file and its other fields."""
    import python_calamine as calamine

    try:
        with path.open("rb") as file:  # Given a path, the library would trust its ending.
            book = calamine.load_workbook(file)
    except calamine.PasswordError as error:
        raise InputError("The workbook has a password. Save a copy without one.") from error
    shown = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
    sheets = []
    merged, uncomputed = _overlooked(path)
    for at, sheet in enumerate(book.sheets_metadata):
        if (sheet.typ, sheet.visible) == shown:
            height, ranges = _save_sheet(book, at, folder / f"{at}.jsonl")
            ranges += merged.get(sheet.name, [])
            sheets.append(
                (f"{at}.jsonl", sheet.name, height, ranges, uncomputed.get(sheet.name, ""))
            )
    return sheets


def _overlooked(path: Path) -> tuple[dict[str, list[Merged]], dict[str, str]]:
    """What the library does not tell of each sheet: merged cells in .ods, and bare formulas."""
    with path.open("rb") as file:
        if file.read(len(_XLS)) == _XLS:
            return {}, {}
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return {}, _uncomputed_in_xlsx(archive)
        content = archive.read("content.xml")
    return _overlooked_in_ods(content) if re.search(rb"-spanned=|:formula=", content) else ({}, {})


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def _uncomputed_in_xlsx(archive: zipfile.ZipFile) -> dict[str, str]:
    book = archive.read("xl/workbook.xml")
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    members = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
    found = {}
    for sheet in map(_attributes, ElementTree.fromstring(book).iterfind(".//{*}sheet")):
        formulas = _FORMULA.findall(archive.read(posixpath.normpath(members[sheet["id"]])[1:]))
        bare = [cell for cell, marks, value in formulas if not value and b't="str"' not in marks]
        # Programs that cannot calculate store 0, and ask the next one to calculate everything.
        if re.search(rb'fullCalcOnLoad="(1|true)', book) and all(f[2] == b"0" for f in formulas):
            bare = [cell for cell, _, _ in formulas]
        found[sheet["name"]] = bare[0].decode() if bare else ""
    return found


def _overlooked_in_ods(content: bytes) -> tuple[dict[str, list[Merged]], dict[str, str]]:
    merged: dict[str, list[Merged]] = {}
    uncomputed: dict[str, str] = {}
    for sheet in ElementTree.fromstring(content).iterfind(".//{*}spreadsheet/{*}table"):
        title, line = _attributes(sheet)["name"], 1
        for row in sheet.iterfind(".//{*}table-row"):
            column = 0
            for cell in map(_attributes, row):
                down = int(cell.get("number-rows-spanned", 1)) - 1
                across = int(cell.get("number-columns-spanned", 1)) - 1
                if down or across:
                    merged.setdefault(title, []).append(
                        (line, line + down, column, column + across)
                    )
                if "formula" in cell and "value-type" not in cell:
                    uncomputed.setdefault(title, cell_name(line, column))
                column += int(cell.get("number-columns-repeated", 1))
            line += int(_attributes(row).get("number-rows-repeated", 1))
    return merged, uncomputed


def _save_sheet(book: Any, index: int, path: Path) -> tuple[int, list[Merged]]:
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
    return last_row + 1, [(top + 1, low + 1, left, right) for (top, left), (low, right) in ranges]


def _text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    # An error such as #DIV/0! has its text as `value`.
    return " ".join(str(getattr(value, "value", value)).strip().splitlines())
