"""Dates as people write them. A day is held as its number, counted from 1 January 1970."""

import re
from calendar import monthrange
from collections.abc import Collection
from datetime import date, timedelta

Span = tuple[int, int]
"""The first and the last day that a date can mean: "2019" spans a whole year."""
DAY_FIRST, MONTH_FIRST, YEAR_FIRST = ORDERS = ("day first", "month first", "year first")

_EPOCH, _SPREADSHEET_EPOCH = date(1970, 1, 1), date(1899, 12, 30)
_YEARS = range(1700, 2200)
_LAST_SHORT_YEAR = 49
_MONTH_NAMES = (
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_TIME = re.compile(
    r"[t ]\s*\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s*([ap]m)?\s*(z|utc|[+-]\d\d(:?\d\d)?)?$", re.IGNORECASE
)
_FILLERS = re.compile(r"(?<=\d)(st|nd|rd|th)\b|\b(of|de)\b")
_ISO = r"\d{4}(?:-\d\d){0,2}"
_PERIOD = re.compile(f"({_ISO})/({_ISO})")
_SIGNS = re.compile(r"[^\W_]+([\s.,/-]+[^\W_]+)*\.?")


def day_of(number: float) -> date:
    return _EPOCH + timedelta(int(number // 1))


def number_of(day: date) -> int:
    return (day - _EPOCH).days


def has_time(cell: str) -> bool:
    """Whether a date has a time of day other than midnight, which workbooks add by themselves."""
    time = _TIME.search(cell)
    return bool(time and re.search("[1-9]", time[0]))


def span_of(cell: str, order: str = YEAR_FIRST) -> Span | None:
    """Read one date, or give None. `order` counts only where the cell itself leaves it open."""
    text = _FILLERS.sub(" ", _TIME.sub("", cell).casefold()).strip()
    if period := _PERIOD.fullmatch(text):
        start, end = span_of(period[1]), span_of(period[2])
        return (start[0], end[1]) if start and end and start <= end else None
    if len(text) > 40 or not _SIGNS.fullmatch(text):
        return None
    if re.fullmatch(r"[2-5]\d{4}", text):  # A spreadsheet's date that has lost its format.
        return (number_of(_SPREADSHEET_EPOCH) + int(text),) * 2
    if re.fullmatch(r"\d{8}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    try:
        return _span(*_year_month_day(text, order))
    except (KeyError, ValueError):
        return None


def _year_month_day(text: str, order: str) -> list[str]:
    numbers, words = re.findall(r"\d+", text), re.findall(r"[^\W\d]+", text)
    if not 1 <= len(numbers) <= 3 - len(words) or len(words) > 1:
        raise ValueError(text)
    if len(numbers) + len(words) < 3 and max(map(len, numbers)) < 4:
        raise ValueError(text)  # "Mar-19" may be a day or a year, and "SEPT9" is a gene.
    month = [str(_MONTHS[word]) for word in words]
    if len(numbers[0]) == 4:
        return [numbers[0], *month, *numbers[1:]]
    *rest, year = numbers
    if len(rest) < 2:
        return [year, *month, *rest]
    if order == YEAR_FIRST:
        if len(year) > 2 or "-" not in text:
            raise ValueError(text)
        return numbers
    return [year, *(rest if order == MONTH_FIRST else reversed(rest))]


def _span(year: str, month: str = "", day: str = "") -> Span | None:
    full = int(year)
    if len(year) == 2:
        full += 2000 if full <= _LAST_SHORT_YEAR else 1900
    if full not in _YEARS or max(len(month), len(day)) > 2:
        return None
    first, last_month = date(full, int(month or 1), int(day or 1)), int(month or 12)
    last = date(full, last_month, int(day or monthrange(full, last_month)[1]))
    return number_of(first), number_of(last)


def readings_of(cells: Collection[str], orders: Collection[str]) -> dict[str, dict[str, Span]]:
    """The dates among a column's distinct cells, in each order that the column leaves possible.

    An order is ruled out by one that reads all of its dates and more, as "31/01/2020" does.
    """
    readings: dict[str, dict[str, Span]] = {}
    for order in orders:
        spans = {cell: span for cell in cells if (span := span_of(cell, order))}
        if spans not in readings.values():
            readings[order] = spans
    return {
        order: spans
        for order, spans in readings.items()
        if not any(spans.keys() < other.keys() for other in readings.values())
    }
