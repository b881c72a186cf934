"""Small tables of objects, each of which also opens as a label table."""

from dataclasses import replace
from os import PathLike

from explorer.charts.sheets.models import named, yes_or_no
from explorer.charts.sheets.sheet import Cells, Sheet
from explorer.charts.words.new_cases import case_sheet
from explorer.core.arrays import Indices
from explorer.data.dataset import Dataset
from explorer.export.spreadsheets import save_sheets
from explorer.study.data_edits import edited, excluded_objects, mask_of
from explorer.study.new_cases import NewCases
from explorer.study.readout import Readout
from explorer.study.state import State


def save_clusters(readout: Readout, path: str | PathLike[str]) -> None:
    assert readout.outliers is not None
    columns = (
        Cells("id", readout.data.names),
        Cells("cluster", named(readout.names, readout.winners)),
        Cells("outlier", yes_or_no(readout.outliers)),
    )
    save_sheets([Sheet("Clusters", columns)], path)


def save_labels(state: State, path: str | PathLike[str]) -> None:
    """Each object's class as it is now and as it was opened, and whether it is excluded.

    While clusters or prototypes stand in for the classes, the user's own labels are given too.
    """
    data = edited(state.base, state.edits)
    own = edited(state.base, replace(state.edits, class_column=state.own_column))
    classes = {"label": data, "your own label": own, "original label": own.original or own}
    if not state.circularity:
        del classes["your own label"]
    columns = (
        Cells("id", data.names),
        *(Cells(title, each.labels or [""] * len(data)) for title, each in classes.items()),
        Cells("excluded", yes_or_no(mask_of(excluded_objects(data), len(data)))),
    )
    save_sheets([Sheet("Labels", columns)], path)


def save_new_cases(cases: NewCases, path: str | PathLike[str]) -> None:
    """The table that the window shows, with its figures as plain numbers."""
    first, *rest = case_sheet(cases).columns
    save_sheets([Sheet("New cases", (replace(first, title="id"), *rest))], path)


def save_needed(data: Dataset, needed: Indices, path: str | PathLike[str]) -> None:
    """The objects that new cases must be compared with."""
    labels = named(data.labels or [""] * len(data), needed)
    columns = (Cells("id", named(data.names, needed)), Cells("label", labels))
    save_sheets([Sheet("Needed objects", columns)], path)
