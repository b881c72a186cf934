"""Excel workbooks, as rows of text cells."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, time
from typing import IO, Any

from explorer.core.errors import InputError
from explorer.data.files.archives import refusing_damage
from explorer.data.files.source import Source

CellRows = Iterator[tuple[int, list[str]]]

_UNCOMPUTED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_PIECE_BYTES = 1 << 20


def is_workbook(source: Source) -> bool:
    if not source.head.startswith(b"PK"):
        return False
    try:
        with zipfile.ZipFile(source.path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (zipfile.BadZipFile, RuntimeError, ValueError):
        return False


@contextmanager
def sheets_of(source: Source) -> Iterator[list["Sheet"]]:
    """The visible sheets. A formula gives the value that the spreadsheet saved with it."""
    from openpyxl import load_workbook

    with source.path.open("rb") as file:
        with refusing_damage(source.name), warnings.catch_warnings(action="ignore"):
            _require_computed(file, source.name)
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            yield [Sheet(sheet, source.name) for sheet in visible]


class Sheet:
    """One sheet of an open workbook."""

    def __init__(self, sheet: Any, file: str) -> None:
        self.title: str = sheet.title
        self.height: int = sheet.max_row or 1
        """As the file states it, which is good enough for progress only."""
        sheet.reset_dimensions()
        self._sheet, self._file = sheet, file

    def rows(self) -> CellRows:
        """The rows that are not empty, with their numbers, each as long as any before it."""
        width = 0
        with refusing_damage(self._file):
            for line, values in enumerate(self._sheet.iter_rows(values_only=True), 1):
                if any(cells := [_text(value) for value in values]):
                    width = max(width, len(cells))
                    yield line, cells + [""] * (width - len(cells))

    def unmerged_rows(self) -> CellRows:
        """The same rows, where a cell that is merged downwards gives its value to each of them."""
        waiting = sorted(self._merged(), reverse=True)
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

    def _merged(self) -> set[tuple[int, int, int]]:
        """The first row, last row and column of each. A streamed sheet does not list them."""
        from openpyxl.utils import column_index_from_string

        found, end = set(), b""
        with refusing_damage(self._file), self._sheet._get_source() as xml:
            while piece := xml.read(_PIECE_BYTES):
                for column, top, bottom in _MERGED.findall(end + piece):
                    found.add(
                        (int(top), int(bottom), column_index_from_string(column.decode()) - 1)
                    )
                end = piece[-100:]
        return found


def filled(sheets: list[Sheet], file: str) -> list[Sheet]:
    """The sheets that are not empty; at least one."""
    if found := [sheet for sheet in sheets if next(sheet.rows(), None)]:
        return found
    raise InputError(f"{file} has no sheet with anything on it. Save it again.")


def _require_computed(file: IO[bytes], name: str) -> None:
    """A formula that no spreadsheet has computed yet would pass for an empty cell."""
    with zipfile.ZipFile(file) as archive:
        for member in archive.namelist():
            if member.startswith("xl/worksheets/"):
                with archive.open(member) as sheet:
                    found = _UNCOMPUTED.search(sheet.read(_PIECE_BYTES))
                if found:
                    raise InputError(
                        f"The formula in cell {found[1].decode()} of {name} was saved without "
                        "its value. Open the file in a spreadsheet program, and save it again."
                    )


def _text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else " ".join(str(value).strip().splitlines())
