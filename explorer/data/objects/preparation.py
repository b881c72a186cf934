"""The steps that prepare objects for a measure. What a step learns is replayed on new cases."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.data.objects import TABLE_KINDS, ObjectKind, Objects, curves
from explorer.data.objects.items import (
    UnfitObject,
    cells,
    is_table,
    require_amounts,
    require_known,
)
from explorer.data.objects.spectra import is_curve

Change = Callable[[Floats], Floats]
"""Of some rows of a table, one series (steps, channels), or a peak list's heights as a row."""

_ROUNDING = 1e-12


@dataclass(frozen=True)
class PreparationStep:
    title: str
    explanation: str
    kinds: tuple[ObjectKind, ...]
    done: str
    """How a sentence reports it."""
    learn: Callable[[Objects], Change]
    check: Callable[[Objects], None] = lambda objects: None


def _on_numbers(change: Change, known: Objects) -> Change:
    """Columns of categories stay as they are."""
    if not known.levels:
        return change
    categories = np.isin(np.arange(len(known.items[0])), list(known.levels))
    return lambda rows: np.where(categories, rows, change(rows))


def _interpolated(values: Floats) -> Floats:
    present = np.flatnonzero(~np.isnan(values))
    if len(present) == len(values):
        return values
    return np.interp(np.arange(len(values)), present, values[present])


def _filled_series(series: Floats) -> Floats:
    # Unknown steps at the ends pad a shorter series; they are not gaps in it.
    present = np.flatnonzero(~np.isnan(series).all(axis=1))
    return np.apply_along_axis(_interpolated, 0, series[present[0] : present[-1] + 1])


def _fill(known: Objects) -> Change:
    if known.kind == "series":
        return _filled_series
    if known.kind == "spectra" and (not is_table(known) or is_curve(known)):
        return lambda rows: np.apply_along_axis(_interpolated, 1, rows)
    usual = np.zeros(len(known.items[0]))
    for index, column in enumerate(cells(known).T):
        if len(present := column[~np.isnan(column)]):
            category = index in known.levels
            usual[index] = (
                np.bincount(present.astype(int)).argmax() if category else np.median(present)
            )
    return lambda rows: np.where(np.isnan(rows), usual, rows)


def _require_something_known(objects: Objects) -> None:
    for index, item in enumerate(objects.items):
        if len(item) and np.isnan(item).all(axis=0).any():
            raise UnfitObject(index, "has only unknown values. Type them in, or leave it out.")


def _square_root(known: Objects) -> Change:
    return _on_numbers(lambda values: np.sign(values) * np.sqrt(np.abs(values)), known)


def _logarithm(known: Objects) -> Change:
    """`log(1 + x / smallest)`: 0 stays 0, the unit is irrelevant, and counts get `log(1 + x)`."""
    if is_table(known):
        values = np.abs(cells(known))
    else:
        values = np.abs(np.concatenate(list(known.items)))[:, int(known.kind == "spectra") :]
    smallest = np.min(values, axis=0, where=values > 0, initial=np.inf)
    if known.kind in ("counts", "spectra"):
        smallest = smallest.min()
    unit = np.where(np.isfinite(smallest), smallest, 1)
    return _on_numbers(lambda x: np.sign(x) * np.log1p(np.abs(x) / unit), known)


def _require_curves(objects: Objects) -> None:
    if not is_table(objects):
        raise InputError(
            "These spectra are lists of peaks already. Leave out smoothing, baseline removal and "
            "peak picking, which are for curves."
        )
    require_known(objects)


def _by_peak_width(change: Callable[..., Floats]) -> Callable[[Objects], Change]:
    return lambda known: partial(change, width=curves.peak_width(cells(known)))


def _presence(known: Objects) -> Change:
    return _on_numbers(lambda values: np.abs(np.sign(values)), known)


def _relative(known: Objects) -> Change:
    numbers = np.ones(1, bool)
    if known.levels:
        numbers = ~np.isin(np.arange(len(known.items[0])), list(known.levels))

    def change(rows: Floats) -> Floats:
        totals = np.nansum(rows * numbers, axis=1, keepdims=True)
        return rows / np.where(totals > 0, totals, 1)

    return _on_numbers(change, known)


def mean_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Of each column's known values. A spread that is only rounding is 0."""
    count = np.maximum((~np.isnan(values)).sum(axis=0), 1)
    mean = np.nansum(values, axis=0) / count
    # In a unit near the largest value no square overflows or vanishes. A power of two is exact.
    unit = np.ldexp(0.5, np.frexp(np.fmax.reduce(np.abs(values), axis=0, initial=0))[1])
    spread = unit * np.sqrt(np.nansum(np.square((values - mean) / unit), axis=0) / count)
    return mean, np.where(spread > _ROUNDING * np.abs(mean), spread, 0)


def _z_scores(values: Floats) -> Change:
    mean, spread = mean_and_spread(values)
    # A column that never varied has no scale, and tells the known objects nothing apart.
    scale = np.where(spread > 0, spread, np.inf)
    return lambda rows: (rows - mean) / scale


def _standardise(known: Objects) -> Change:
    if known.kind == "series":
        return _z_scores(np.concatenate(list(known.items)))
    return _on_numbers(_z_scores(cells(known)), known)


STEPS: dict[str, PreparationStep] = {
    "fill": PreparationStep(
        "Fill unknown values",
        "A gap in a series or a curve is bridged by a straight line. An unknown cell of a table "
        "gets its column's median, or its commonest category.",
        (*TABLE_KINDS, "series"),
        "unknown values filled",
        _fill,
        _require_something_known,
    ),
    "sqrt": PreparationStep(
        "Square root",
        "Tones down the largest values, so that a few dominant species or peaks do not decide all.",
        (*TABLE_KINDS, "series"),
        "square root",
        _square_root,
    ),
    "log": PreparationStep(
        "Logarithm",
        "Compares values by their ratio, for those that span orders of magnitude. Zero stays zero.",
        (*TABLE_KINDS, "series"),
        "logarithm",
        _logarithm,
    ),
    "smooth": PreparationStep(
        "Smooth",
        "Averages out noise that is much narrower than the peaks.",
        ("spectra",),
        "smoothed",
        _by_peak_width(curves.smoothed),
        _require_curves,
    ),
    "baseline": PreparationStep(
        "Remove baseline",
        "Subtracts the slowly changing background on which the peaks stand.",
        ("spectra",),
        "baseline removed",
        _by_peak_width(curves.without_baseline),
        _require_curves,
    ),
    "peaks": PreparationStep(
        "Pick peaks",
        "Keeps only the tops of the peaks that stand out from the noise.",
        ("spectra",),
        "peaks picked",
        _by_peak_width(curves.peaks_only),
        _require_curves,
    ),
    "presence": PreparationStep(
        "Presence or absence",
        "Every value other than zero becomes 1: only what was found matters, not how much.",
        TABLE_KINDS,
        "presence or absence",
        _presence,
    ),
    "relative": PreparationStep(
        "Relative abundance",
        "Divides each object by its total, so that sequencing depth or the amount of sample does "
        "not matter.",
        TABLE_KINDS,
        "relative abundance",
        _relative,
        lambda objects: require_amounts(objects, "relative abundance"),
    ),
    "standardise": PreparationStep(
        "Standardise",
        "Gives every column or channel the mean 0 and the standard deviation 1 over all objects, "
        "so that its unit does not matter.",
        ("features", "counts", "series"),
        "standardised",
        _standardise,
    ),
    "znormalise": PreparationStep(
        "Z-normalise each series",
        "Gives each series by itself the mean 0 and the standard deviation 1, so that only its "
        "shape matters.",
        ("series",),
        "each series z-normalised",
        lambda known: lambda series: _z_scores(series)(series),
    ),
}
