"""JCAMP-DX: infrared, Raman, UV and mass spectra, plain or packed, and several in one file."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.data.axes import WAVENUMBER, axis_in
from explorer.data.formats.spectrum import Spectrum, points_of
from explorer.data.source import Source

_TABLES = ("XYDATA", "XYPOINTS", "PEAKTABLE")
_PLAIN = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[Ee][-+]\d+)?|\?")
_TOKEN = re.compile(rf"[@%A-Za-s][\d.]*|{_PLAIN.pattern}")
# A letter stands for a first digit with its sign: of a value, of a difference, or of a count.
_DIGITS = (*range(10), *range(-1, -10, -1))
_VALUES = dict(zip("@ABCDEFGHIabcdefghi", map(str, _DIGITS), strict=True))
_DIFFERENCES = dict(zip("%JKLMNOPQRjklmnopqr", map(str, _DIGITS), strict=True))
_COUNTS = {letter: str(digit) for digit, letter in enumerate("STUVWXYZs", 1)}
_DARKEST = 1e-4


def blocks_in(lines: Iterable[str]) -> Iterator[dict[str, list[str]]]:
    """The lines of each record by its label, for each block. Bruker's `acqu` is such a block."""
    block: dict[str, list[str]] = {}
    record: list[str] = []
    for line in lines:
        line = line.partition("$$")[0].strip()
        if line.startswith("##"):
            label, _, line = line[2:].partition("=")
            label = re.sub(r"[-\s_/]", "", label).upper()
            if label == "TITLE" and label in block:
                yield block
                block = {}
            record = block[label] = []
        record.append(line.strip())
    yield block


def read_jcamp(source: Source) -> Iterator[Spectrum]:
    # Old programs wrote their own code pages, which only titles can tell.
    text = source.path.read_text(source.encoding or "latin-1", "replace")
    blocks = list(blocks_in(text.lstrip("\ufeff").splitlines()))
    if "$ML1" in blocks[0]:
        raise InputError(f"{source.name} is a part of a Bruker spectrum. Open its folder instead.")
    if any("NTUPLES" in block for block in blocks):
        raise InputError(
            f"{source.name} holds JCAMP-DX pages (NTUPLES), which cannot be opened. Export the "
            "spectrum as XYDATA or as two columns."
        )
    # A list of peaks beside a curve only describes that curve.
    curves = [block for block in blocks if "XYDATA" in block]
    for block in curves or blocks:
        if table := next((block[label] for label in _TABLES if label in block), None):
            try:
                yield _spectrum(block, table)
            except (ValueError, KeyError, IndexError) as error:
                raise InputError(
                    f"The JCAMP-DX file {source.name} is cut off or damaged: its data do not fit "
                    "its NPOINTS, FIRSTX and LASTX. Save or copy it again."
                ) from error


def _spectrum(block: dict[str, list[str]], table: list[str]) -> Spectrum:
    def text(label: str) -> str:
        return " ".join(block.get(label, ())).strip()

    def number(label: str) -> float:
        return float(block[label][0].replace(",", ".").replace(" ", ""))

    def factor(label: str) -> float:
        return number(label) if text(label) else 1

    if "++" in table[0]:
        require_room(32 * (count := int(number("NPOINTS"))))
        heights = _ordinates(table[1:], count)
        positions = np.linspace(number("FIRSTX"), number("LASTX"), count)
    else:
        width = len(re.findall("[XYW]", table[0].upper().partition("..")[0]))
        numbers = [_value(token) for token in _PLAIN.findall(" ".join(table[1:]))]
        positions, heights = np.reshape(numbers, (-1, width)).T[:2]
        positions = positions * factor("XFACTOR")
        if text("NPOINTS") and len(heights) < number("NPOINTS"):
            raise ValueError("too few points")
    heights, axis, note = heights * factor("YFACTOR"), axis_in(text("XUNITS")), ""
    if text("XUNITS").upper().startswith("MICROMET") and positions.all():
        positions, axis = 1e4 / positions, WAVENUMBER
    if "TRANSMI" in text("YUNITS").upper():
        heights = _absorbances(heights)
        note = "Transmittance was converted to absorbance, whose bands point upwards."
    known = ~np.isnan(heights)
    return Spectrum(points_of(positions[known], heights[known]), axis, text("TITLE"), note=note)


def _absorbances(transmittances: Floats) -> Floats:
    """From shares or percentages of the light."""
    whole = 100 if np.nanmax(transmittances, initial=0) > 2 else 1
    return -np.log10(np.maximum(transmittances / whole, _DARKEST))


def _value(token: str) -> float:
    return np.nan if token == "?" else float(token)


def _ordinates(lines: list[str], count: int) -> Floats:
    """The heights of a table (X++(Y..Y)), in any of the standard's forms."""
    heights: list[float] = []
    is_checked = False
    for line in filter(None, lines):
        values, ends_in_difference = _decoded(_TOKEN.findall(line)[1:], count)
        # After a difference, the next line repeats the last height.
        if is_checked and len(heights) < count and abs(values[0] - heights[-1]) > 0.5:
            raise ValueError("a line does not continue the one before")
        heights += values[is_checked:]
        is_checked = ends_in_difference
        if len(heights) > count:
            break
    if len(heights) != count:
        raise ValueError("another number of points")
    return np.array(heights)


def _decoded(tokens: list[str], most: int) -> tuple[list[float], bool]:
    values: list[float] = []
    difference = None
    for token in tokens:
        letter, rest = token[0], token[1:]
        if letter in _COUNTS:
            for _ in range(min(int(_COUNTS[letter] + rest) - 1, most + 2 - len(values))):
                values.append(values[-1] + (difference or 0))
        elif letter in _DIFFERENCES:
            difference = float(_DIFFERENCES[letter] + rest)
            values.append(values[-1] + difference)
        else:
            values.append(_value(_VALUES.get(letter, letter) + rest))
            difference = None
    return values, difference is not None
