"""What a column holds: categories, numbers, dates or text. No other code decides that."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, lru_cache
from itertools import islice
from typing import Literal

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.wording import counted, listed, quoted
from explorer.data.categories import Categories, categories
from explorer.data.choices import ChoiceNeeded
from explorer.data.dates import ORDERS, Span, day_of, has_time, readings_of, span_of
from explorer.data.tables.cells import GROUPED, number
from explorer.data.tables.titles import says

ColumnType = Literal["category", "number", "date", "text"]
DECLARABLE = {
    "category": "Categories: each value is a group, even if it is written as a number",
    "number": "Numbers: amounts that have an order",
    "date": "Dates",
    "text": "Text: names or remarks",
    **{f"date, {order}": f"Dates, with the {order}" for order in ORDERS},
}
"""What a user can say that a column holds."""

# "None", "-" and "Na" are absent from this list: they often name a control, a result or sodium.
_NO_VALUE = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "?"})
# The terms of the sequence archives (INSDC), which may be followed by a reason.
_NOT_REPORTED = re.compile(
    r"(not[ _]+(applicable|collected|provided|available)|missing|restricted[ _]+access)(\s*:.*)?",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"0\d+|\d{16,}")
# Below this share of a column's distinct values, its words are flaws among numbers or dates.
_FEW_WORDS = 0.2
_MOST_RARE_CATEGORIES = 20
_CELLS_TRIED = 50


def is_unknown(cell: str) -> bool:
    """Whether a cell of a sample sheet says that there is no value."""
    return cell in _NO_VALUE or bool(_NOT_REPORTED.fullmatch(cell))


def numbers_in(cells: Collection[str]) -> dict[str, float]:
    """The value of each cell that is no word, NaN for none. The column has one decimal mark."""
    distinct = set(cells)
    commas = any(
        "," in c and not GROUPED["."].fullmatch(c) and number(c, ",") is not None for c in distinct
    )
    values = {c: math.nan if is_unknown(c) else number(c, "," if commas else ".") for c in distinct}
    return {cell: value for cell, value in values.items() if value is not None}


@dataclass(frozen=True, eq=False)
class Column:
    """A column with its type. `Dataset.column` gives one.

    Attributes
    ----------
    title : str
    type : {"category", "number", "date", "text"}
    cells : tuple of str
        Each object's value as a text, which is empty if it is unknown.
    reading : str
        The type, with the order of day and month if that matters.
    question : ChoiceNeeded or None
        For dates that can be read in several orders. They have no values until it is answered.
    """

    title: str
    type: ColumnType
    cells: tuple[str, ...]
    reading: str
    spans: Mapping[str, tuple[float, float]]
    """The least and the greatest number or day that each readable cell can mean."""
    question: ChoiceNeeded | None = None

    @property
    def is_ordered(self) -> bool:
        return self.type in ("number", "date")

    @cached_property
    def categories(self) -> Categories:
        """The distinct values, and each object's index among them."""
        return categories(self.cells)

    @cached_property
    def limits(self) -> Floats:
        """Each object's span, (objects, 2); NaN where it is unknown."""
        spans = [self.spans.get(name, (math.nan,) * 2) for name in (*self.categories.names, "")]
        return np.array(spans, float)[self.categories.codes]

    @cached_property
    def values(self) -> Floats:
        """Each object's number, or the middle of its date in days since 1970; NaN for none."""
        return self.limits[:, 0] + (self.limits[:, 1] - self.limits[:, 0]) / 2

    @cached_property
    def is_graded(self) -> bool:
        """Whether it has an order and over two values. Two are better taken as two groups."""
        return len(set(self.spans.values())) > 2

    @property
    def words(self) -> list[str]:
        """The cells of a column of numbers or dates that are neither, such as "<LOD"."""
        return [name for name in self.categories.names if name not in self.spans]

    @property
    def ends(self) -> tuple[str, str]:
        """Its least and its greatest number or day, as they would be typed."""
        lows, highs = zip(*self.spans.values(), strict=True)
        return self.written(min(lows)), self.written(max(highs))

    @property
    def description(self) -> str:
        """Its type and what it holds, in a few words."""
        if self.question:
            return "dates, in which the order of day and month is open"
        if not self.spans:
            names = self.categories.names
            return f"{self.type}, {counted(len(names), 'value')}: {listed(names, 3)}"
        low, high = self.ends
        unread = f"; not read: {listed(self.words, 3)}" * bool(self.words)
        return f"{self.reading}, from {low} to {high}{unread}"

    def written(self, value: float) -> str:
        """A number or a day of this column, as `span` reads it."""
        return day_of(value).isoformat() if self.type == "date" else f"{value + 0.0:.15g}"

    def require_settled(self) -> None:
        """Raise the open question, if there is one."""
        if self.question:
            # A copy: columns are cached, and a traceback would keep a whole closed study alive.
            raise copy(self.question)

    def span(self, text: str) -> tuple[float, float]:
        """Read a limit that the user has typed."""
        self.require_settled()
        if self.type == "date":
            if span := span_of(text, self.reading.partition(", ")[2] or ORDERS[-1]):
                return span
            raise InputError(f"{quoted(text)} is no date. Write it as 2019, 2019-03 or 2019-03-21.")
        if math.isnan(value := numbers_in([text]).get(text, math.nan)):
            raise InputError(f"{quoted(text)} is no number. Write one such as 4.5.")
        return value, value

    def entry(self, cell: str) -> str | float | date:
        """A cell for a spreadsheet. What is no number or single day stays as it was typed."""
        first, last = self.spans.get(cell, (0, 1))
        if first != last or has_time(cell):
            return cell
        if self.type == "date":
            return day_of(first)
        return int(first) if first.is_integer() and abs(first) < 1e15 else first


def typed(title: str, cells: Sequence[str], declared: str | None = None) -> Column:
    """Decide what a column holds, unless the user has `declared` it as one of `DECLARABLE`."""
    unknown = set(filter(is_unknown, set(cells)))
    return of_known_cells(title, _without(cells, unknown), declared)


@lru_cache(16)  # Each edit of a study makes a new dataset with the same columns.
def of_known_cells(title: str, cells: tuple[str, ...], declared: str | None) -> Column:
    """As `typed`, for a column whose unknown values are empty already."""
    if declared == "category" or declared == "text":
        return Column(title, "text" if declared == "text" else "category", cells, declared, {})
    distinct = set(cells) - {""}
    numbers = numbers_in(distinct)
    # Among numbers and dates, signs such as "-" and "nd" mean that there is none.
    gaps = {cell for cell, value in numbers.items() if not math.isfinite(value)}
    given = distinct - gaps
    amounts = {cell: (value, value) for cell, value in numbers.items() if cell in given}
    numeric = declared == "number" or _nearly_all(amounts, given)
    may_be_dates = declared != "number" and (declared or not numeric or _speaks_of_dates(title))
    if may_be_dates and (dated := _as_dates(title, _without(cells, gaps), given, declared)):
        return dated
    if numeric:
        column = Column(title, "number", _without(cells, gaps), "number", amounts)
        if declared or not _are_codes(title, amounts):
            return column
        return replace(column, type="category", reading="category", spans={})
    rare = len(distinct) > max(_MOST_RARE_CATEGORIES, (len(cells) - cells.count("")) / 2)
    return of_known_cells(title, cells, "text" if rare else "category")


def require_readable(column: Column) -> None:
    """Refuse a declared type that does not fit the cells."""
    column.require_settled()
    if column.is_ordered and not column.spans:
        raise InputError(
            f"The column {quoted(column.title)} holds no {column.type}s, but "
            f"{listed(column.words, 3) or 'nothing'}. Choose another type."
        )


def _without(cells: Sequence[str], gaps: Collection[str]) -> tuple[str, ...]:
    return tuple("" if cell in gaps else cell for cell in cells) if gaps else tuple(cells)


def _nearly_all(read: Collection[str], given: Collection[str]) -> bool:
    return len(given) - len(read) < _FEW_WORDS * len(given)


def _speaks_of_dates(title: str) -> bool:
    return bool(re.search(r"(?<![a-zA-Z])(?i:date|datum|fecha)|[a-z]Date", title))


def _are_codes(title: str, amounts: Mapping[str, tuple[float, float]]) -> bool:
    """Sequence types and the numbers of patients name things, and measure nothing."""
    whole = all(value.is_integer() for value, _ in amounts.values())
    naming = says(title, "name", "code", "typing", "replicate") and not says(title, "quantity")
    return whole and (naming or any(map(_IDENTIFIER.fullmatch, amounts)))


def _as_dates(
    title: str, cells: tuple[str, ...], given: set[str], declared: str | None
) -> Column | None:
    stated = (declared or "").partition(", ")[2]
    orders = (stated,) if stated else ORDERS
    tried = list(islice(filter(None, cells), _CELLS_TRIED))
    if not declared and not any(readings_of(tried, orders).values()):
        return None
    readings = readings_of(given, orders)
    if not declared and not _nearly_all(set().union(*readings.values()), given):
        return None
    if len(readings) > 1:
        return Column(title, "date", cells, "date", {}, _which_order(title, readings))
    ((order, spans),) = readings.items()
    matters = any(span_of(cell) != span for cell, span in spans.items())
    return Column(title, "date", cells, f"date, {order}" if matters or stated else "date", spans)


def _which_order(title: str, readings: Mapping[str, Mapping[str, Span]]) -> ChoiceNeeded:
    choices = {}
    for order, spans in readings.items():
        cell = min(spans, key=lambda c: (all(r.get(c) == spans[c] for r in readings.values()), c))
        day = day_of(spans[cell][0])
        choices[f"date, {order}"] = f"{order.capitalize()}: {cell} is {day.day} {day:%B %Y}"
    question = f"The dates in {quoted(title)} can be read in more than one way. Which is right?"
    return ChoiceNeeded("the column's type", question, choices)
