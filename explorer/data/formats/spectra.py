"""Files of spectra: mzML, mzXML, MGF, MSP and JCAMP-DX, and one spectrum as columns of text."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.core.progress import Progress, Step
from explorer.core.wording import quoted
from explorer.data.axes import MASS, axis_in
from explorer.data.formats.jcamp import read_jcamp
from explorer.data.formats.spectrum import Spectrum, found_in_file, points_of
from explorer.data.formats.unread import begins_with
from explorer.data.found import Reading
from explorer.data.source import Source, opened, refusing_damage
from explorer.data.tables.layout import table_from_rows
from explorer.data.tables.rows import cell_rows, decimal_mark
from explorer.data.tables.table import Table

_VOCABULARY = "http://purl.obolibrary.org/obo/ms/psi-ms.obo"
_NUMBERS = re.compile(r'[\s"]*[-+]?\.?\d[-+.,;|"\d\seE]*')
_PEAK = re.compile(r"(\d[-+.\deE]*)[\s,:]+(\d[-+.\deE]*)")
_HEIGHT = re.compile(r"intens|height|abundance|absorb|transmi|reflect|counts|%t", re.I)
_STRAY_LINES = 3


@cache
def _vocabulary() -> Any:
    """The library's own copy of the terms of mzML, which it would otherwise download."""
    from psims.controlled_vocabulary import OBOCache

    return OBOCache(enabled=False, use_remote=False).load(_VOCABULARY)


def _mzml(source: Source) -> Iterator[Spectrum]:
    from pyteomics.mzml import MzML

    if b"IMS:1" in source.head:
        raise InputError(f"{source.name} is an image in imzML. Export its spectra as mzML.")
    if b"MS-Numpress" in source.head:
        raise InputError(
            f"The mzML file {source.name} is packed with Numpress. Convert it again without that."
        )
    with source.path.open("rb") as file:
        scans = MzML(file, cv=_vocabulary(), use_index=False, huge_tree=True)
        yield from _lowest_level(scans, "ms level")


def _mzxml(source: Source) -> Iterator[Spectrum]:
    from pyteomics.mzxml import MzXML

    with source.path.open("rb") as file:
        yield from _lowest_level(MzXML(file, use_index=False, huge_tree=True), "msLevel")


def _lowest_level(scans: Iterable[dict[str, Any]], key: str) -> Iterator[Spectrum]:
    """Spectra of fragments cannot be compared with those of whole molecules."""
    lowest, has_others, kept, held = np.inf, False, list[Spectrum](), 0
    for scan in (scan for scan in scans if "m/z array" in scan):
        level = scan.get(key, 1)
        has_others |= bool(kept) and level != lowest
        if level < lowest:
            lowest, kept = level, []
        if level == lowest:
            points = points_of(scan["m/z array"], scan["intensity array"])
            require_room(held := held + points.nbytes)
            kept.append(Spectrum(points, MASS, str(scan.get("spectrum title", scan["id"]))))
    note = f"Only the spectra of MS level {lowest} were read, without their fragments." * has_others
    return (replace(spectrum, note=note) for spectrum in kept)


def _mgf(source: Source) -> Iterator[Spectrum]:
    from pyteomics.mgf import MGF

    encoding = source.encoding.replace("utf_8", "utf_8_sig") if source.encoding else None
    with MGF(str(source.path), read_charges=False, encoding=encoding) as entries:
        for entry in entries:
            about = entry["params"]
            about |= {"pepmass": about["pepmass"][0]} if about.get("pepmass") else {}
            about = {key: str(value) for key, value in about.items() if value is not None}
            title = about.pop("title", "") or about.get("name") or about.get("compound_name", "")
            points = points_of(entry["m/z array"], entry["intensity array"])
            yield Spectrum(points, MASS, title, about)


def _msp(source: Source) -> Iterator[Spectrum]:
    about: dict[str, str] = {}
    peaks: list[tuple[str, str]] = []

    def record() -> Spectrum:
        title = about.pop("name", "") or about.pop("compound_name", "")
        if (stated := about.pop("num peaks", "no")) != str(len(peaks)):
            raise InputError(
                f"The MSP record {quoted(title)} of {source.name} states {stated} peaks and lists "
                f"{len(peaks)}. Correct it, or copy the file again if it is cut off."
            )
        return Spectrum(points_of(*np.array(peaks, float).reshape(-1, 2).T), MASS, title, about)

    for _, line in source.lines():
        if "num peaks" in about and re.match(r"[\s(]*\d", line):
            for part in re.split(r"[;)]", re.sub(r'"[^"]*"', "", line)):
                # Numbers after a peak annotate it, unless all are written as mass:height.
                peaks += _PEAK.findall(part)[: None if re.match(r"\s*[\d.]+:", part) else 1]
        elif ":" in line:
            if "num peaks" in about:
                yield record()
                about, peaks = {}, []
            key, _, value = line.partition(":")
            about.setdefault(key.strip().casefold(), value.strip())
    yield record()


# How each format begins, and its reader.
SPECTRUM_FORMATS: dict[str, tuple[bytes, Callable[[Source], Iterator[Spectrum]]]] = {
    "mzML": (rb"(?=<)(?s:.{0,4000}?)<(indexed)?mzML", _mzml),
    "mzXML": (rb"(?=<)(?s:.{0,4000}?)<mzXML", _mzxml),
    "MGF": (rb"(([#;!/].*|\w+=.*|\r?)\n)*+BEGIN IONS", _mgf),
    "MSP": (rb"(?:[\w #/-]+:.*\n){1,200}?(?i:num peaks):", _msp),
    "JCAMP-DX": (rb"(\$\$.*\s*)*+##(?i:TITLE|JCAMP-?DX) *=", read_jcamp),
}


def spectrum_format(source: Source) -> str | None:
    fitting = (name for name, (start, _) in SPECTRUM_FORMATS.items() if begins_with(start, source))
    return next(fitting, None)


def read_spectra(format: str, source: Source, progress: Progress) -> Reading:
    return partial(found_in_file, format, _spectra(format, source, progress), source.title)


def _spectra(format: str, source: Source, progress: Progress) -> list[Spectrum]:
    spectra, held = [], 0
    with (
        refusing_damage(f"The {format} file {source.name}"),
        warnings.catch_warnings(action="ignore"),
    ):
        for spectrum in SPECTRUM_FORMATS[format][1](source):
            require_room(held := held + spectrum.points.nbytes)
            progress(Step(held / (held + source.size), "Reading the spectra"))
            spectra.append(spectrum)
    if not spectra:
        raise InputError(f"The {format} file {source.name} holds no spectrum. Export it again.")
    return spectra


def spectra_in(file: Path) -> list[Spectrum] | None:
    """The spectra in a file of a folder; None if it holds something else."""
    with opened(file) as source:
        if format := spectrum_format(source):
            return _spectra(format, source, source.progress)
        spectrum = _of_columns(source)
    return [spectrum] if spectrum else None


def numbers_in(source: Source) -> Table | None:
    """The table of a text file, if it holds numbers alone."""
    if source.encoding is None or not _is_rich_in_digits(source.head[:4096]):
        return None
    table = _table_in(source)
    return None if table.words.any() or np.isinf(table.numbers).any() or len(table) < 2 else table


def _table_in(source: Source, headed: bool | None = None) -> Table:
    return table_from_rows("table", cell_rows(source), decimal_mark(source), headed=headed)


def _is_rich_in_digits(text: bytes) -> bool:
    return sum(map(text.count, b"0123456789")) >= len(text) / 8


def _of_columns(source: Source) -> Spectrum | None:
    """Positions and heights, between whatever remarks an instrument writes above and below."""
    if source.encoding is None or not _is_rich_in_digits(source.head[:65_536]):
        return None
    lines = [line for _, line in source.lines() if line.strip(" \t,;") and line[0] != "#"]
    runs = [(is_data, list(run)) for is_data, run in groupby(lines, _is_data)]
    data = sorted((run for is_data, run in runs if is_data), key=len)
    # A mistyped line must not pass for the end of the data.
    if not data or sum(map(len, data[:-1])) > min(_STRAY_LINES, len(data[-1]) / 100):
        is_titled = any(axis_in(line) and _HEIGHT.search(line) for line in lines[:1])
        return _of_table(_table_in(source) if is_titled else numbers_in(source), [])
    above = []
    for _, line in source.lines():
        if line == data[-1][0]:
            break
        above += [line] * bool(line.strip(" \t,;"))
    with TemporaryDirectory() as folder:
        (bare := Path(folder, source.name)).write_text("\n".join(data[-1]), "utf-8")
        with opened(bare) as numbers:
            return _of_table(_table_in(numbers, headed=False), above)


def _is_data(line: str) -> bool:
    return bool(_NUMBERS.fullmatch(line))


def _titles_in(above: list[str], width: int) -> list[str] | None:
    """The titles in the last lines above the numbers. None if a mistyped point follows them."""
    is_mistyped = False
    for distance, line in enumerate(reversed(above[-_STRAY_LINES:])):
        splits = (line.lstrip("# ").rstrip(",; \t").split(mark) for mark in ("\t", ";", ",", None))
        cells = next((cells for cells in splits if len(cells) == width), [])
        if any(map(_is_data, cells)):
            is_mistyped = True
        elif any(map(axis_in, cells)) and (distance == 0 or _HEIGHT.search(line)):
            return None if is_mistyped else cells
    return []


def _of_table(table: Table | None, above: list[str]) -> Spectrum | None:
    if table is None or len(table) < 2:
        return None
    used = np.flatnonzero(table.worded | ~np.isnan(table.numbers).all(axis=0)).tolist()
    titles = table.titles or _titles_in(above, max(used, default=0) + 1)
    if titles is None:
        return None
    axes = [at for at, title in enumerate(titles) if axis_in(title)]
    heights = [at for at, title in enumerate(titles) if _HEIGHT.search(title) and at not in axes]
    if axes and heights:
        x, y = axes[0], heights[0]
    elif used == [0, 1]:
        is_swapped = (axes == [1] or (not axes and _is_grid(table, 1))) and not _is_grid(table, 0)
        x, y = (1, 0) if is_swapped else (0, 1)
    else:
        return None
    positions, values = table.numbers[:, x], table.numbers[:, y]
    if not np.isfinite([positions, values]).all():
        return None
    units = [*titles[x : x + 1], *(line for line in above if re.search("x.?unit", line, re.I))]
    return Spectrum(points_of(positions, values), next(filter(None, map(axis_in, units)), ""))


def _is_grid(table: Table, column: int) -> bool:
    """Whether a column runs one way in about even steps, as an axis does."""
    steps = np.diff(table.numbers[:, column])
    steps = steps * np.sign(steps[0])
    return bool(len(steps) > 10 and steps.min() > 0 and steps.max() < 10 * steps.min())
