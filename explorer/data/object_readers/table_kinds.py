"""Telling measured features, counts, spectra and series apart by their titles and values."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, spaced
from explorer.core.wording import typed_number
from explorer.data.objects import ObjectKind

_NUMBERED = re.compile(r"(\D*?)[ _.]?(\d+(?:[.,]\d+)?)[ _]?(\D*|cm-1)")
_SPECTRAL = re.compile(r"x?(m[/._ ]?z|mass|da|peak|nm|ppm|cm-1|wl|wavelength|wavenumber|bin|band)")
_TEMPORAL = re.compile(r"x?(t|time|step|frame|day|week|month|year|hour|min|sec|ms)")
_CLOCKED = re.compile(r"x?[\d.,]+ ?[hs]", re.I)  # "S1" and "H1" are samples.
_TAXON = re.compile(r"(z?otu|asv|taxon|sp|species)[ _.]?\d+|.*\b[dkpcofgs]__.*|[0-9a-f]{32}", re.I)
_DATE = re.compile(r"\d{4}-\d\d(-\d\d.*)?|\d\d?[./]\d\d?[./]\d{2,4}|\d\d?:\d\d(:\d\d)?")
_SAMPLE_ROWS = 200
_FEWEST_STEPS = 10


@dataclass(frozen=True)
class Axis:
    """Titles that differ only by a number, such as mz2500.05, and the word that they share."""

    word: str
    positions: Floats


def axis_of(titles: Sequence[str]) -> Axis | None:
    parts = [_NUMBERED.fullmatch(title.casefold()) for title in titles]
    found = [part for part in parts if part]
    words = {(part[1] + part[3]).strip(" _.()[]") for part in found}
    if len(found) < len(parts) or len(words) != 1:
        return None
    return Axis(words.pop(), np.array([typed_number(part[2]) for part in found]))


def is_taxon(name: str) -> bool:
    return bool(_TAXON.fullmatch(name))


def likely_kind(values: Floats, titles: Sequence[str], class_first: bool) -> tuple[ObjectKind, str]:
    """The kind of a table of numbers, and the reason. `titles` is empty without a header."""
    sample, width = spaced(values, _SAMPLE_ROWS), values.shape[1]
    if width < 4:
        return "features", ""
    axis = axis_of(titles)
    if axis and _SPECTRAL.fullmatch(axis.word):
        return "spectra", "its columns are titled as masses, wavelengths or peaks"
    timed = titles and all(_DATE.fullmatch(title) or _CLOCKED.fullmatch(title) for title in titles)
    if timed or (axis and _TEMPORAL.fullmatch(axis.word)):
        return "series", "its columns are titled as times"
    given = sample[~np.isnan(sample)]
    positive = bool(given.size and np.nanmin(values) >= 0)
    if positive and 2 * sum(map(is_taxon, titles)) > width:
        return "counts", "its columns are titled as taxa"
    if axis and axis.word in ("", "x") and width >= _FEWEST_STEPS:
        steps, low, high = np.diff(axis.positions), axis.positions.min(), axis.positions.max()
        if np.all(steps == 1) and low >= 1800 and high <= 2100:
            return "series", "its columns are titled as years"
        if low >= 50 and (np.all(steps > 0) or np.all(steps < 0)):
            return "spectra", "its columns are titled as masses or wavelengths"
    in_order = axis is not None or not titles
    is_picture = bool(titles) and all(title.lower().startswith(("pix", "px")) for title in titles)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        if positive and not is_picture and (reason := _shows_counts(sample, given, in_order)):
            return "counts", reason
        if in_order and not is_picture and (reason := _shows_series(sample, class_first)):
            return "series", reason
    return "features", ""


def _shows_counts(sample: Floats, given: Floats, in_order: bool) -> str:
    totals, zeros = np.nansum(sample, axis=1), np.mean(given == 0)
    if any(np.allclose(totals, whole, rtol=0.005) for whole in (1, 100)):
        return "each object's values add up to a whole"
    gaps = np.isnan(sample)
    if gaps.mean() > 0.3 and gaps.any(axis=0).mean() > 0.8 and not zeros and not np.any(given % 1):
        ragged = np.all(gaps[:, 1:] >= gaps[:, :-1])
        return "" if ragged else "its values are whole numbers, with many blanks and no zero"
    if zeros < 0.2 or (in_order and _smoothness(sample) > 0.8):
        return ""
    # Yes-or-no answers beside an age are whole and often zero too, but in columns of their own.
    highest, with_zeros = np.nanmax(sample, axis=0), np.any(sample == 0, axis=0)
    if np.all(given % 1 == 0) and np.mean(with_zeros & (highest > 1)) > 0.5:
        return "its values are whole numbers, many of them zero"
    if sample.shape[1] >= 20 and zeros > 0.5 and np.mean(highest != 1) > 0.5:
        return "most of its values are zero, and none is negative"
    return ""


def _shows_series(sample: Floats, class_first: bool) -> str:
    gaps = np.isnan(sample)
    if sample.shape[1] >= 6 and gaps[:, -1].mean() > 0.2 and np.all(gaps[:, 1:] >= gaps[:, :-1]):
        return "its rows differ in length"
    spreads = np.nanstd(sample, axis=0)
    if (
        sample.shape[1] < _FEWEST_STEPS
        or np.median(np.abs(np.diff(np.log(spreads + 1e-300)))) > 0.5
    ):
        return ""
    if _smoothness(sample) > 0.5 and _smoothness(sample - np.nanmean(sample, axis=0)) > 0.3:
        return "its values change smoothly along each row"
    return "it has the layout of the UCR archive" if class_first and sample.shape[1] > 20 else ""


def _smoothness(rows: Floats) -> float:
    """The usual correlation between neighbouring values of a row."""
    squared_steps = np.nanmean(np.diff(rows, axis=1) ** 2, axis=1)
    return float(np.nanmedian(1 - squared_steps / (2 * np.nanvar(rows, axis=1))))
