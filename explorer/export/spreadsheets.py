"""Sheets as CSV or xlsx. Whatever a user typed stays text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from explorer.charts.sheets.models import cluster_cells, named, yes_or_no
from explorer.charts.sheets.sheet import Cells, Sheet
from explorer.charts.words.cluster_evidence import evidence_sheet
from explorer.charts.words.new_cases import case_sheet
from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.files import replacing
from explorer.core.progress import Progress, Step, silent, within
from explorer.data.dataset import Dataset
from explorer.data.names import guarded
from explorer.export.style import table_format
from explorer.learning.clusters.evidence import ClusterEvidence
from explorer.study.data_edits import (
    edited,
    excluded_objects,
    label_origins,
    mask_of,
    with_accepted,
)
from explorer.study.new_cases import NewCases
from explorer.study.readout import Readout
from explorer.study.state import State

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TAB = 1_048_575, 16_384, 31
_ROWS_A_STEP = 2000
_WIDEST = 40
_EXCELS_FIRST_YEAR = 1900


def save_sheets(
    sheets: Sequence[Sheet], path: str | PathLike[str], progress: Progress = silent
) -> None:
    """Write tables to a CSV file or an Excel workbook.

    Parameters
    ----------
    sheets : sequence of Sheet
        From `sheet_of`. Only a workbook holds more than one.
    path : str or path
        Its ending names the format: .csv or .xlsx.
    progress : callable, optional
        Called with each step of the work. It may raise `Cancelled`.

    Raises
    ------
    InputError
        If the format is unknown or cannot hold the tables, or the file cannot be written.
    """
    ending = table_format(path := Path(path))
    if ending == "csv" and len(sheets) > 1:
        raise InputError(f"A CSV file holds one table, not {len(sheets)}. End the name with .xlsx.")
    with replacing(path) as stream:
        (_write_workbook if ending == "xlsx" else _write_csv)(sheets, stream, progress)


def _rows(sheet: Sheet, progress: Progress) -> Iterator[Sequence[Any]]:
    """Yield the titles, then rows of texts, plain numbers, dates and None."""
    titles: list[str] = []
    columns: list[Sequence[Any]] = []
    for cells in sheet.columns:
        titles += [cells.title, *[f"{cells.title} SD"] * bool(cells.spreads)]
        columns += [_plain(part) for part in (cells.values, cells.spreads) if part is not None]
    yield titles
    for place, row in enumerate(zip(*columns, strict=True)):
        if place % _ROWS_A_STEP == 0:
            progress(Step(place / len(sheet), "Writing the table"))
        yield row


def _plain(values: Any) -> list[Any]:
    if isinstance(values, np.ndarray) and values.dtype == np.float32:
        # With just the digits that it has: 0.1, not 0.10000000149.
        values = values.astype(str).astype(float)
    items = values.tolist() if isinstance(values, np.ndarray) else values
    return [None if value != value or value == "" else value for value in items]


def _write_csv(sheets: Sequence[Sheet], stream: BinaryIO, progress: Progress) -> None:
    # Excel needs the byte-order mark to take the file as UTF-8.
    text = io.TextIOWrapper(stream, "utf-8-sig", "backslashreplace", newline="")
    csv.writer(text).writerows(
        [guarded(value) if isinstance(value, str) else value for value in row]
        for row in _rows(sheets[0], progress)
    )
    text.detach()


def _write_workbook(sheets: Sequence[Sheet], stream: BinaryIO, progress: Progress) -> None:
    from xlsxwriter import Workbook

    if large := [s for s in sheets if len(s) > _MOST_ROWS or len(s.columns) > _MOST_COLUMNS]:
        raise InputError(f"“{large[0].title}” is too large for Excel. Save that table as CSV.")
    content = io.BytesIO()
    book = Workbook(content, {"in_memory": True, "nan_inf_to_errors": True, "use_zip64": True})
    bold, taken = book.add_format({"bold": True}), set[str]()
    dated = book.add_format({"num_format": "yyyy-mm-dd"})
    for place, sheet in enumerate(sheets):
        page = book.add_worksheet(_tab_name(sheet.title, taken))
        page.freeze_panes(1, 0)
        share = within(progress, 0.8 * place / len(sheets), 0.8 * (place + 1) / len(sheets))
        for row, values in enumerate(_rows(sheet, share)):
            for column, value in enumerate(values):
                if isinstance(value, str):
                    readable = value.encode(errors="backslashreplace").decode()
                    page.write_string(row, column, readable, None if row else bold)
                    if not row:
                        page.set_column(column, column, min(max(len(value) + 3, 14), _WIDEST))
                elif isinstance(value, date):
                    _write_date(page, row, column, value, dated)
                elif value is not None:
                    page.write_number(row, column, value)
        if sheet.note:
            page.write_string(len(sheet) + 2, 0, sheet.note)
    progress(Step(0.8, "Packing the workbook"))
    book.close()
    stream.write(content.getbuffer())


def _write_date(page: Any, row: int, column: int, day: date, style: Any) -> None:
    if day.year > _EXCELS_FIRST_YEAR:
        page.write_datetime(row, column, day, style)
    else:
        page.write_string(row, column, day.isoformat())


def _tab_name(title: str, taken: set[str]) -> str:
    """Return a new tab name that Excel accepts: it bans some signs, and more than 31 letters."""
    name = " ".join(re.sub(r"[^\w=.,()-]", " ", title).split())[:_LONGEST_TAB].strip() or "Table"
    while name.casefold() in taken or name.casefold() == "history":
        taken.add(name.casefold())
        name = f"{name[: _LONGEST_TAB - 4]} {len(taken)}"
    taken.add(name.casefold())
    return name


def save_clusters(readout: Readout, evidence: ClusterEvidence, path: str | PathLike[str]) -> None:
    """Write each object's cluster, how real that is, and whether it is an outlier or alone."""
    columns = (Cells("id", readout.data.names), *cluster_cells(readout))
    columns += tuple(
        replace(cells, values=np.array([*cells.values, None], object)[readout.winners])
        for cells in evidence_sheet(readout, evidence).columns[2:]
    )
    save_sheets([Sheet("Clusters", columns)], path)


def save_labels(state: State, path: str | PathLike[str]) -> None:
    """Write each object's class as it is now and as it was opened, its exclusion and its origin.

    While clusters or prototypes stand in for the classes, the user's own labels are given too.
    """
    data = edited(state.base, state.edits)
    own = edited(state.base, replace(state.edits, class_column=state.own_column))
    classes = {"label": data, "your own label": own, "original label": own.original or own}
    if not state.circularity:
        del classes["your own label"]
    columns = (
        Cells("id", data.names),
        *(Cells(title, with_accepted(each)) for title, each in classes.items()),
        Cells("excluded", yes_or_no(mask_of(excluded_objects(data), len(data)))),
        Cells("origin", label_origins(state.base, state.edits)),
    )
    save_sheets([Sheet("Labels", columns)], path)


def save_new_cases(cases: NewCases, path: str | PathLike[str]) -> None:
    """Write the table of new cases that the window shows, with its figures as plain numbers."""
    first, *rest = case_sheet(cases).columns
    save_sheets([Sheet("New cases", (replace(first, title="id"), *rest))], path)


def save_needed(data: Dataset, needed: Indices, path: str | PathLike[str]) -> None:
    """Write the objects that new cases must be compared with."""
    labels = named(data.labels or [""] * len(data), needed)
    columns = [Cells("id", named(data.names, needed)), Cells("label", labels)]
    if data.accepted:
        columns.append(Cells("accepted suggestion", named(data.accepted, needed)))
    save_sheets([Sheet("Needed objects", tuple(columns))], path)
