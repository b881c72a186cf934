"""Splitting a line into cells, and reading a cell as a number."""

import csv
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.wording import quoted

SEPARATORS = ("\t", ";", ",", "|", " ")
"""In order of preference. A space stands for any run of blanks."""
NO_VALUE = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "nd", "n.d.", "n.a."}
    | {"-", "--", "–", "—", "?", ".", "*"}
)
ERRORS = frozenset({"#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!"})
"""What a spreadsheet shows for a formula that failed."""
SUMMARIES = frozenset({"total", "totals", "sum", "mean", "average", "grand total"})
_PLAIN_SIGNS = str.maketrans("−－．，％", "--.,%")
_USUAL_GAPS = frozenset({"", "NA", "-", "?"})
QUOTED = r'"(?:[^"]|"")*+"'
_BLANK_SEPARATED = re.compile(rf"{QUOTED}(?!\S)|\S+")
GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{other}'’ \xa0\u202f]\d{{3}})+(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
"""For each decimal mark, a number with separators between its thousands."""


def split(line: str, separator: str) -> list[str]:
    """The cells of a line, without their quotes and padding."""
    if '"' not in line:
        cells = line.split(None if separator == " " else separator)
        if " " not in line and line.isprintable():  # No kind of blank, so no padding.
            return cells
    elif separator == " ":
        cells = [unquoted(cell) for cell in _BLANK_SEPARATED.findall(line)]
    else:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            cells = [line]
    return list(map(str.strip, cells))


def unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def number(cell: str, decimal: str = ".") -> float | None:
    """A cell's value; NaN for the usual ways to write that there is none; None for a word."""
    if cell.removeprefix("-").replace(decimal, "", 1).isdecimal():
        return float(cell.replace(decimal, "."))
    if len(cell) < 9 and cell.casefold() in NO_VALUE:
        return math.nan
    if cell[0].isalpha():
        return math.inf if cell[0] in "iI" and cell.casefold() in ("inf", "infinity") else None
    if "_" in cell:  # Python reads "1_2" as 12.
        return None
    cell = cell.translate(_PLAIN_SIGNS).removesuffix("%").rstrip()
    if GROUPED[decimal].fullmatch(cell):
        cell = re.sub(rf"[^-\d{decimal}]", "", cell)
    try:
        return float(cell.replace(decimal, "."))
    except ValueError:
        return None


@lru_cache(maxsize=1 << 13)  # Each guess at a file's dialect asks about the same cells.
def is_value(cell: str) -> bool:
    """Whether it is a number, or a sign for none, under either decimal mark."""
    return number(cell) is not None or number(cell, ",") is not None


def ungrouped_number(cell: str) -> float | None:
    """As `number`, where nothing separates thousands, so that a comma is a decimal mark."""
    return number(cell.replace(",", "."))


def values_of(cells: Sequence[str], decimal: str) -> tuple[Floats, list[int]]:
    """The numbers, NaN where there is none, and the positions of the cells that are words."""
    joined = "\0".join(cells)
    if "_" not in joined and (decimal == "." or "." not in joined):
        plain = cells if decimal == "." or not cells else joined.replace(",", ".").split("\0")
        for texts in (plain, ("nan" if cell in _USUAL_GAPS else cell for cell in plain)):
            with suppress(ValueError):
                return np.fromiter(map(float, texts), float, len(cells)), []
    value_of = {cell: number(cell, decimal) for cell in set(cells)}
    values = [value_of[cell] for cell in cells]
    return np.array(values, float), [at for at, value in enumerate(values) if value is None]


def not_a_number(line: int, cell: str) -> str:
    return (
        f"Line {line} has {quoted(cell)} where a number should be. "
        "Correct it, or write NA if the value is unknown."
    )
