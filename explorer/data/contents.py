"""From a path to what it holds: a matrix as it is written, or a reading of objects."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent, within
from explorer.core.wording import counted, listed, quoted
from explorer.data.choices import ChoiceNeeded
from explorer.data.dataset import Dataset
from explorer.data.formats import format_of
from explorer.data.formats.folders import read_folder
from explorer.data.formats.orange import orange_sheet
from explorer.data.found import Reading
from explorer.data.matrices.written import NotAMatrix, WrittenMatrix
from explorer.data.source import Source, opened
from explorer.data.tables.header import header_question
from explorer.data.tables.joining import Joined, SampleSheet, joined, sample_sheets
from explorer.data.tables.layout import read_table, reported, table_from_rows
from explorer.data.tables.objects import TableReading
from explorer.data.tables.pairs import pairs_in
from explorer.data.tables.square import resembles_matrix, square_in
from explorer.data.tables.table import Table
from explorer.data.tables.workbook import Sheet, is_workbook, sheets_of

_ABOUT_SAMPLES = re.compile(r"sample|meta|env|site|label|class|design|patient|isolate", re.I)


class Contents:
    """One file or folder, which is read once however often it is understood.

    Parameters
    ----------
    path : Path
    sheet : str, optional
        The title of a workbook's sheet; by default, the one that is most like data.
    header : bool, optional
        Whether a table's first row holds titles, if that is known.
    asking : bool
        Raises `ChoiceNeeded` where the sheet or the header is in doubt.

    Attributes
    ----------
    title : str
        The name without its endings.
    sheet : str
    sheets : tuple of str
        Of a workbook that has been read: the sheet that was, and all that could be.
    """

    def __init__(
        self, path: Path, sheet: str | None = None, header: bool | None = None, asking: bool = False
    ) -> None:
        self.path, self._header, self._asking = path, header, asking
        self.title = path.resolve().name
        self.sheet = self._asked = sheet or ""
        self.sheets: tuple[str, ...] = ()
        self._table: Table | None = None
        self._reading: Reading | None = None
        self._sample_sheets: tuple[object, list[SampleSheet]] | None = None

    def matrix(self, progress: Progress) -> WrittenMatrix:
        """The matrix, whose values the caller may overwrite. Raises `NotAMatrix` for objects."""
        if (table := self._table) is None:
            with opened(self.path, progress) as source:
                self.title, format = source.title, format_of(source)
                if format and format.matrix:
                    return format.matrix(source, progress)
                if format:
                    raise NotAMatrix(f"{source.name} holds objects, not a matrix of them.")
                table = self._read(source, within(progress, 0, 0.9), compact=True)
        # A large matrix takes over its table's memory, and a list of pairs has no use for it.
        self._table = table if table.numbers.dtype == np.float64 else None
        stage = within(progress, 0.9, 1)
        try:
            written = pairs_in(table, stage) or square_in(table, stage)
        except NotAMatrix:
            raise
        except InputError as error:
            raise self._on_sheet(error, self.sheet) from error
        self._table = self._table if table.numbers.size < 10**6 else None
        return written

    def reading(self, progress: Progress) -> Reading:
        """The objects. Those of a table come as a `TableReading`."""
        if self._reading is None and self.path.is_dir():
            self._reading = read_folder(self.path, progress)
        if self._reading is None and self._table is None:
            with opened(self.path, progress) as source:
                self.title, self._reading = source.title, own_reading(source, progress)
                self._table = None if self._reading else self._read(source, progress)
        if self._reading is None:
            assert self._table is not None
            if self._asking and self._header is None and (doubt := header_question(self._table)):
                raise doubt
            self._reading = TableReading(self._table)
        return self._reading

    def label_texts(self, labels: Path | None, progress: Progress = silent) -> frozenset[str]:
        """The cells of the sample sheet, among which the objects' names are to be expected."""
        sheets = self._described_by(labels, progress)
        if labels is None or sheets[1:]:
            # Another sheet may as well describe the features.
            about = (
                (sheet.name.removeprefix(self.path.name), sheet.table.title(0)) for sheet in sheets
            )
            fit = [bool(_ABOUT_SAMPLES.search(" ".join(words))) for words in about]
            if labels is None or any(fit):
                sheets = [sheet for sheet, fits in zip(sheets, fit, strict=True) if fits]
        return frozenset[str]().union(*(sheet.texts() for sheet in sheets))

    def joined(
        self, labels: Path | None, dataset: Dataset, progress: Progress = silent
    ) -> Joined | None:
        """The sample sheet: that in `labels`, or else one beside the data in their workbook."""
        sheets = self._described_by(labels, progress)
        if labels is not None:
            return joined(sheets, dataset)
        sheets = [sheet for sheet in sheets if self._is_sample_sheet(sheet, dataset)]
        if not sheets:
            return None
        found = joined(sheets[:1], dataset)
        note = f"{sheets[0].name} names the same objects, and was read as their sample sheet."
        return replace(found, notes=(note, *found.notes))

    def _is_sample_sheet(self, sheet: SampleSheet, dataset: Dataset) -> bool:
        """Another year's measurements name the same objects too."""
        table, own = sheet.table, set(self._table.titles or ()) if self._table else set()
        if dataset.unnamed_rows or table.width < 2 or resembles_matrix(table):
            return False
        describes = table.worded[1:].any() or _ABOUT_SAMPLES.search(
            sheet.name[len(self.path.name) :]
        )
        alike = 2 * len(own.intersection((table.titles or ())[1:])) > table.width - 1
        named_once = 2 * sheet.found(dataset) > max(len(dataset), len(table))
        return bool(describes) and not alike and named_once

    def _described_by(self, labels: Path | None, progress: Progress) -> list[SampleSheet]:
        if labels is None and len(self.sheets) < 2:
            return []
        path = labels or self.path
        key = (path, path.stat().st_mtime_ns, path.stat().st_size) if path.is_file() else None
        if key is None or self._sample_sheets is None or self._sample_sheets[0] != key:
            try:
                with opened(path, within(progress, 1, 1)) as source:
                    format_of(source)  # It refuses what cannot be read, by its name.
                    sheets = sample_sheets(source, self.sheet if path.samefile(self.path) else "")
            except InputError:
                if labels is not None:
                    raise
                sheets = []
            self._sample_sheets = key, sheets
        return self._sample_sheets[1]

    def _read(self, source: Source, progress: Progress, compact: bool = False) -> Table:
        if not is_workbook(source):
            if self._asked:
                raise InputError(f"{source.name} is no workbook, so it has no sheet to choose.")
            return read_table(source, progress, compact, self._header)
        with sheets_of(source) as sheets:
            self.sheets = tuple(sheet.title for sheet in sheets)
            if self._asked:
                sheets = [self._chosen(sheets)]
            tables: dict[Sheet, Table | InputError] = {}
            for sheet in sheets:
                try:
                    tables[sheet] = sheet_table(sheet, source.size, progress, self._header)
                except InputError as error:
                    tables[sheet] = self._on_sheet(error, sheet.title)
            sheet = _with_data(tables)
            if self._asking and len(rivals := _rivals(tables, sheet)) > 1:
                raise _which_sheet("Several sheets hold data. Which one is to be opened?", rivals)
        self.sheet, table = sheet.title, tables[sheet]
        if isinstance(table, InputError):
            raise table
        if self._asked or not (others := [title for title in self.sheets if title != sheet.title]):
            return table
        note = f"The sheet {quoted(sheet.title)} was read for the data, and not {listed(others)}."
        return replace(table, notes=(note, *table.notes))

    def _chosen(self, sheets: list[Sheet]) -> Sheet:
        for sheet in sheets:
            if sheet.title.strip().casefold() == self.sheet.strip().casefold():
                return sheet
        question = f"The workbook has no sheet {quoted(self.sheet)}. Which one holds the data?"
        raise _which_sheet(question, sheets)

    def _on_sheet(self, error: InputError, title: str) -> InputError:
        return InputError(f"Sheet {quoted(title)}: {error}" if self.sheets[1:] else str(error))


def sheet_table(sheet: Sheet, size: int, progress: Progress, headed: bool | None = None) -> Table:
    sheet.require_computed()
    if (table := orange_sheet(sheet, size, progress)) is not None:
        return table
    rows = reported(sheet.rows(), size, progress)
    return table_from_rows("Excel workbook", rows, ".", headed=headed)


def _which_sheet(question: str, sheets: list[Sheet]) -> ChoiceNeeded:
    return ChoiceNeeded("sheet", question, {s.title: counted(s.height, "row") for s in sheets})


def _rivals(tables: dict[Sheet, Table | InputError], best: Sheet) -> list[Sheet]:
    """The sheets that could as well be the data: matrices, or else tables of numbers.

    One that is titled as a sample sheet is not, unless it is the `best`.
    """
    read = {sheet: table for sheet, table in tables.items() if isinstance(table, Table)}
    if best not in read:
        return []
    if _is_matrix(read[best]):
        return [sheet for sheet, table in read.items() if _is_matrix(table)]

    def is_rival(title: str, table: Table) -> bool:
        if min(len(table), table.width) < 3 or _ABOUT_SAMPLES.search(title):
            return False
        return bool(2 * np.mean(~table.worded[1:]) >= np.mean(~read[best].worded))

    return [sheet for sheet, table in read.items() if sheet is best or is_rival(sheet.title, table)]


def _with_data(tables: dict[Sheet, Table | InputError]) -> Sheet:
    """The first that is like a matrix, or else the first that is not much emptier than another.

    A damaged sheet is never passed over. Words count less, as covers and sample sheets have them.
    """
    sizes: dict[Sheet, float] = {}
    for sheet, table in tables.items():
        if isinstance(table, InputError):
            sizes[sheet] = sheet.height + sum(sum(map(bool, row)) for _, row in sheet.rows())
        elif _is_matrix(table):
            return sheet
        else:
            sizes[sheet] = np.sum(~np.isnan(table.numbers)) + table.words.sum() / 4
    return next(sheet for sheet, size in sizes.items() if 2 * size >= max(sizes.values()))


def _is_matrix(table: Table) -> bool:
    try:
        return len(table) > 1 and (resembles_matrix(table) or pairs_in(table, silent) is not None)
    except InputError:
        return True


def own_reading(source: Source, progress: Progress) -> Reading | None:
    """The objects of a file with a format of its own; None for a plain table."""
    format = format_of(source)
    if format and format.table:
        return TableReading(format.table(source, progress))
    return format.objects(source, progress) if format and format.objects else None
