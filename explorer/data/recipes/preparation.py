"""The steps that prepare objects for a measure. What a step learns is replayed on new cases."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from explorer.core.arrays import Floats, reported_blocks
from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, silent, within
from explorer.data.kinds import kind_of
from explorer.data.kinds.kind import Change
from explorer.data.measures.blocks import PREPARING, awaited
from explorer.data.objects import (
    Objects,
    UnfitObject,
    cells,
    is_table,
    joined,
    mean_and_spread,
    picked,
)

_SAMPLE = 32
_STRONGEST = 10
_SIGNAL_TO_NOISE = 3


@dataclass(frozen=True)
class PreparationStep:
    title: str
    explanation: str
    done: str
    """How a sentence reports it."""
    learn: Callable[[Objects], Change]
    check: Callable[[Objects], None] = lambda objects: None


@dataclass(frozen=True, eq=False)
class Prepared:
    """Objects after their preparation, with all that it learnt from them."""

    objects: Objects
    resample: Callable[[Objects], Objects] | None
    changes: tuple[tuple[PreparationStep, Change], ...]
    known: Objects
    """Those that it learnt from, and a measure may learn from."""

    def replay(self, new: Objects, progress: Progress = silent) -> Objects:
        """Prepare other objects of the same form in the same way."""
        kind_of(new).require_complete(new)
        if self.resample:
            new = awaited(partial(self.resample, new), progress)
        for number, (step, change) in enumerate(self.changes):
            step.check(new)
            new = _applied(change, new, _stage(progress, number, len(self.changes)))
        return new


def prepared(
    objects: Objects,
    steps: Sequence[str],
    progress: Progress = silent,
    learnt_from: int | None = None,
) -> Prepared:
    """Learn and apply the steps. Items that need a common axis get it first."""
    if learnt_from and learnt_from < (n := len(objects.items)):
        early, late = (picked(objects, part) for part in np.split(np.arange(n), [learnt_from]))
        learnt = prepared(early, steps, within(progress, 0, learnt_from / n))
        late = learnt.replay(late, within(progress, learnt_from / n, 1))
        return replace(learnt, objects=joined(learnt.objects, late))
    kind, changes = kind_of(objects), []
    kind.require_complete(objects)
    if resample := kind.resampler(objects):
        objects = awaited(partial(resample, objects), progress)
    for number, step in enumerate(STEPS[key] for key in steps):
        step.check(objects)
        stage = _stage(progress, number, len(steps))
        change = awaited(partial(step.learn, objects), stage)
        objects = _applied(change, objects, stage)
        changes.append((step, change))
    return Prepared(objects, resample, tuple(changes), objects)


def _stage(progress: Progress, number: int, count: int) -> Progress:
    return within(progress, number / count, (number + 1) / count)


def _applied(change: Change, objects: Objects, progress: Progress) -> Objects:
    count = len(objects.items)
    if is_table(objects):
        table = cells(objects)
        changed = np.empty(table.shape)
        for part in reported_blocks(table.shape, progress, PREPARING):
            changed[part] = change(table[part])
        return replace(objects, items=changed)
    items = []
    for index, item in enumerate(objects.items):
        if index % 64 == 0:
            progress(Step(index / count, PREPARING))
        items.append(kind_of(objects).apply(change, item))
    return replace(objects, items=items)


def _on_numbers(change: Change, known: Objects) -> Change:
    """Apply a step to the columns of numbers. Columns of categories stay as they are."""
    if not known.levels:
        return change
    categories = np.isin(np.arange(len(known.items[0])), list(known.levels))
    return lambda rows: np.where(categories, rows, change(rows))


def _fill(known: Objects) -> Change:
    if interpolate := kind_of(known).interpolator(known):
        return interpolate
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
        values = np.abs(np.concatenate([kind_of(known).values(item) for item in known.items]))
    smallest = np.min(values, axis=0, where=values > 0, initial=np.inf)
    if kind_of(known).has_amounts:
        smallest = smallest.min()
    unit = np.where(np.isfinite(smallest), smallest, 1)
    return _on_numbers(lambda x: np.sign(x) * np.log1p(np.abs(x) / unit), known)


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


def _centred_log_ratio(known: Objects) -> Change:
    """`log(x) - mean(log(x))` within each object. A zero counts as half the smallest amount."""
    table = cells(known)
    smallest = np.min(table, where=table > 0, initial=np.inf)
    trace = smallest / 2 if np.isfinite(smallest) else 1

    def change(rows: Floats) -> Floats:
        logs = np.log(np.where(rows == 0, trace, rows))
        return logs - np.nanmean(logs, axis=1, keepdims=True)

    return change


def _require_composition(objects: Objects) -> None:
    if objects.levels:
        raise InputError(
            "The centred log-ratio needs amounts alone. Make the columns of categories metadata."
        )
    kind_of(objects).require_amounts(objects, "the centred log-ratio")


def _z_scores(values: Floats) -> Change:
    mean, spread = mean_and_spread(values)
    # A column that never varied has no scale, and tells the known objects nothing apart.
    scale = np.where(spread > 0, spread, np.inf)
    return lambda rows: (rows - mean) / scale


def _standardise(known: Objects) -> Change:
    if not is_table(known):
        return _z_scores(np.concatenate(list(known.items)))
    return _on_numbers(_z_scores(cells(known)), known)


def _require_curves(objects: Objects) -> None:
    if not is_table(objects):
        raise InputError(
            "These spectra are lists of peaks already. Leave out smoothing, baseline removal and "
            "peak picking, which are for curves."
        )
    kind_of(objects).require_known(objects)


def _by_peak_width(change: Callable[..., Floats]) -> Callable[[Objects], Change]:
    """Every scale follows from the width of the peaks, so that one rule serves all instruments."""
    return lambda known: partial(change, width=_peak_width(cells(known)))


def _peak_width(rows: Floats) -> float:
    """The median width, in columns at half height, of the strongest peaks of some rows."""
    from scipy.signal import find_peaks, peak_widths

    widths: list[float] = []
    for row in rows[:: max(1, len(rows) // _SAMPLE)]:
        tops, found = find_peaks(row, prominence=0)
        if len(tops):
            heights = found["prominences"]
            strongest = np.argsort(-heights, kind="stable")[:_STRONGEST]
            strongest = strongest[heights[strongest] >= 0.3 * heights.max()]
            widths.extend(peak_widths(row, tops[strongest])[0])
    return float(np.median(widths)) if widths else 1.0


def _smoothed(rows: Floats, width: float) -> Floats:
    """Smooth by a Gaussian narrower than a peak, and than the details of a broad band."""
    from scipy.ndimage import gaussian_filter1d

    return gaussian_filter1d(rows, min(0.3 * width, rows.shape[1] / 100), axis=1)


def _without_baseline(rows: Floats, width: float) -> Floats:
    """SNIP: each point is clipped to the mean of its two neighbours at shrinking distances."""
    baseline = rows.copy()
    for step in np.unique(np.geomspace(1, max(2, 2 * width), 12).round().astype(int))[::-1]:
        if 2 * step < rows.shape[1]:
            middle = baseline[:, step:-step]
            np.minimum(middle, (baseline[:, : -2 * step] + baseline[:, 2 * step :]) / 2, out=middle)
    return rows - baseline


def _peaks_only(rows: Floats, width: float) -> Floats:
    """Zero but for the points that are highest nearby and stand out from the noise."""
    from scipy.ndimage import maximum_filter1d

    level = np.median(rows, axis=1, keepdims=True)
    noise = 1.4826 * np.median(np.abs(rows - level), axis=1, keepdims=True)
    tops = rows == maximum_filter1d(rows, 2 * max(1, round(width / 2)) + 1, axis=1)
    tops[:, 1:] &= rows[:, 1:] > rows[:, :-1]  # A flat top is one peak.
    return np.where(tops & (rows > level + _SIGNAL_TO_NOISE * noise), rows, 0)


STEPS: dict[str, PreparationStep] = {
    "fill": PreparationStep(
        "Fill unknown values",
        "A gap in a series or a curve is bridged by a straight line. An unknown cell of a table "
        "gets its column's median, or its commonest category, which makes an object with many "
        "gaps look average.",
        "unknown values filled",
        _fill,
        _require_something_known,
    ),
    "sqrt": PreparationStep(
        "Square root",
        "Tones down the largest values, so that a few dominant species or peaks do not decide all.",
        "square root",
        _square_root,
    ),
    "log": PreparationStep(
        "Logarithm",
        "Compares values by their ratio, for those that span orders of magnitude. Zero stays zero.",
        "logarithm",
        _logarithm,
    ),
    "smooth": PreparationStep(
        "Smooth",
        "Averages out noise that is much narrower than the peaks.",
        "smoothed",
        _by_peak_width(_smoothed),
        _require_curves,
    ),
    "baseline": PreparationStep(
        "Remove baseline",
        "Subtracts the slowly changing background on which the peaks stand.",
        "baseline removed",
        _by_peak_width(_without_baseline),
        _require_curves,
    ),
    "peaks": PreparationStep(
        "Pick peaks",
        "Keeps only the tops of the peaks that stand out from the noise.",
        "peaks picked",
        _by_peak_width(_peaks_only),
        _require_curves,
    ),
    "presence": PreparationStep(
        "Presence or absence",
        "Every value other than zero becomes 1: only what was found matters, not how much.",
        "presence or absence",
        _presence,
    ),
    "relative": PreparationStep(
        "Relative abundance",
        "Divides each object by its total, so that sequencing depth or the amount of sample does "
        "not matter.",
        "relative abundance",
        _relative,
        lambda objects: kind_of(objects).require_amounts(objects, "relative abundance"),
    ),
    "clr": PreparationStep(
        "Centred log-ratio",
        "Compares the ratios between taxa, whatever a sample's total. With Euclidean distance it "
        "gives Aitchison's. A zero counts as half the smallest amount in the table.",
        "centred log-ratio (zeros as half the smallest amount)",
        _centred_log_ratio,
        _require_composition,
    ),
    "standardise": PreparationStep(
        "Standardise",
        "Gives every column or channel the mean 0 and the standard deviation 1 over all objects, "
        "so that its unit does not matter.",
        "standardised",
        _standardise,
    ),
    "znormalise": PreparationStep(
        "Z-normalise each series",
        "Gives each series by itself the mean 0 and the standard deviation 1, so that only its "
        "shape matters.",
        "each series z-normalised",
        lambda known: lambda series: _z_scores(series)(series),
    ),
}
