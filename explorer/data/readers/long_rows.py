"""Long rows of plain numbers, read without making a text of each cell."""

import re
from functools import cache

import numpy as np

from explorer.core.arrays import Floats
from explorer.data.files.cells import QUOTED, number, unquoted
from explorer.data.files.dialect import Dialect
from explorer.data.readers.rows import Row

_EXACT_DIGITS = 15


def plain_row(line_number: int, line: str, dialect: Dialect, compiled: bool) -> Row | None:
    """None if the line holds anything unusual."""
    separator = dialect.separator
    content = line.lstrip(separator + " ")
    start = 0 if separator == " " else line.count(separator, 0, len(line) - len(content))
    found = re.match(rf'({QUOTED}|[^"\t{separator}]+) *?[{separator}]', content)
    first = unquoted(found[1]).strip() if found else ""
    if not found or not first:
        return None
    plain = plain_numbers(content[found.end() :], separator, dialect.decimal, compiled)
    if plain is None:
        return None
    numbers = np.empty(start + 1 + len(plain[0]))
    numbers[:start], numbers[start] = np.nan, number(first, dialect.decimal)
    numbers[start + 1 :] = plain[0]
    return Row(line_number, numbers, start, start + 1 + plain[1], first)


def plain_numbers(
    text: str, separator: str, decimal: str, compiled: bool
) -> tuple[Floats, int] | None:
    """The numbers, and their count without empty cells at the end. None for anything unusual.

    Only a large file is worth the time that the `compiled` scanner takes to load.
    """
    if decimal != separator and (aligned := _aligned(text, separator, decimal)) is not None:
        return aligned, len(aligned)
    if compiled:
        from explorer.data.readers.scanner import scan

        return scan(text, separator, decimal)
    if decimal == separator or (decimal == "," and "." in text):
        return None
    content = text.rstrip(separator + " ")
    filled = content.lstrip(separator)
    if not filled.strip():
        return None
    empty_after = text.count(separator, len(content))
    empty = (0, 0) if separator == " " else (len(content) - len(filled), empty_after)
    filled = filled.replace("NA", "nan") if "N" in filled else filled
    try:
        numbers = np.loadtxt(
            [filled if decimal == "." else filled.replace(",", ".")],
            delimiter=None if separator == " " else separator,
            comments=None,
            ndmin=1,
        )
    except ValueError:
        return None
    padded = np.pad(numbers, empty, constant_values=np.nan) if any(empty) else numbers
    return padded, empty[0] + len(numbers)


def _aligned(text: str, separator: str, decimal: str) -> Floats | None:
    """Numbers that all have the same places, such as 0.250000, read as a table of digits."""
    width = text.find(separator) + 1
    point = text.find(decimal, 0, width)
    if not 0 < point < width <= _EXACT_DIGITS + 2 or (len(text) + 1) % width or not text.isascii():
        return None
    count = (len(text) + 1) // width
    text += separator
    if text[point::width] != decimal * count or text[width - 1 :: width] != separator * count:
        return None
    digits = np.frombuffer(text.encode(), np.uint8) - np.uint8(ord("0"))
    if np.count_nonzero(digits > 9) != 2 * count:
        return None
    whole = digits.reshape(count, width).astype(float) @ _weights(width, point)
    return whole / 10 ** (width - 2 - point)


@cache
def _weights(width: int, point: int) -> Floats:
    powers = [float(10**power) for power in reversed(range(width - 2))]
    return np.array([*powers[:point], 0, *powers[point:], 0])
