"""The steps that prepare objects for a measure. What a step learns is replayed on new cases."""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, reported_blocks, spaced
from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, silent, within
from explorer.data.axes import MASS
from explorer.data.kinds import kind_of
from explorer.data.kinds.kind import Change
from explorer.data.measures.blocks import PREPARING, awaited
from explorer.data.objects import (
    Objects,
    UnfitObject,
    cells,
    is_table,
    joined,
    learnt,
    mean_and_spread,
    picked,
    remembering,
)
from explorer.data.recipe import Recipe
from explorer.data.recipes import comparable, curves

_MOST_ALIGNED = 300
"""So many spectra make the mean to which all are aligned."""


@dataclass(frozen=True)
class PreparationStep:
    title: str
    explanation: str
    done: str
    """How a sentence reports it."""
    learn: Callable[[Objects], Change]
    check: Callable[[Objects], None] = lambda objects: None
    moves_peaks: bool = False
    """Whether its change takes a whole list of peaks, and not only their heights."""
    is_signed: bool = False
    """Whether it makes values negative, so that no measure of amounts can follow it."""
    makes_columns: bool = False
    """Whether a table gets other columns, all of numbers."""
    learns_scales: bool = False
    """Whether held-out objects would sway it, so that it is learnt anew in each fold."""


@dataclass(frozen=True, eq=False)
class Prepared:
    """Objects after their preparation, with all that it learnt from them."""

    objects: Objects
    shapings: tuple[Callable[[Objects], Objects], ...]
    """What brings items to the axis on which the steps work."""
    changes: tuple[tuple[PreparationStep, Change], ...]
    known: Objects
    """Those that it learnt from, and a measure may learn from."""

    def replay(self, new: Objects, progress: Progress = silent) -> Objects:
        """Prepare other objects of the same form in the same way."""
        kind_of(new).require_complete(new)
        for shaping in self.shapings:
            new = awaited(partial(shaping, new), progress)
        for number, (step, change) in enumerate(self.changes):
            step.check(new)
            new = _applied(step, change, new, _stage(progress, number, len(self.changes)))
        return new


def prepared(
    objects: Objects,
    steps: Sequence[str],
    progress: Progress = silent,
    learnt_from: int | None = None,
    span: tuple[float, float] = (-np.inf, np.inf),
    memory: dict[str, Any] | None = None,
) -> Prepared:
    """Learn and apply the steps. Items that need a common axis get it first."""
    if learnt_from and learnt_from < (n := len(objects.items)):
        early, late = (picked(objects, part) for part in np.split(np.arange(n), [learnt_from]))
        first = prepared(early, steps, within(progress, 0, learnt_from / n), None, span, memory)
        late = first.replay(late, within(progress, learnt_from / n, 1))
        return replace(first, objects=joined(first.objects, late))
    kind, changes, shapings = kind_of(objects), [], []
    kind.require_complete(objects)
    if resample := kind.resampler(remembering(objects, memory)):
        shapings.append(resample)
        objects = awaited(partial(resample, objects), progress)
    if kind.has_axis and np.isfinite(span).any():
        shapings.append(crop := kind.cropper(objects, *span))
        objects = crop(objects)
    for number, step in enumerate(STEPS[key] for key in steps):
        step.check(objects)
        stage = _stage(progress, number, len(steps))
        change = awaited(partial(step.learn, remembering(objects, memory, f"step {number}")), stage)
        objects = _applied(step, change, objects, stage)
        changes.append((step, change))
    objects = remembering(objects, memory, "measure")
    return Prepared(objects, tuple(shapings), tuple(changes), objects)


def prepared_by(recipe: Recipe, objects: Objects, progress: Progress = silent) -> Prepared:
    return prepared(objects, recipe.steps, progress, recipe.learnt_from, recipe.span, recipe.learnt)


def _stage(progress: Progress, number: int, count: int) -> Progress:
    return within(progress, number / count, (number + 1) / count)


def _applied(
    step: PreparationStep, change: Change, objects: Objects, progress: Progress
) -> Objects:
    count = len(objects.items)
    if is_table(objects):
        table = cells(objects)
        width = change(table[:1]).shape[1] if step.makes_columns else table.shape[1]
        changed = np.empty((count, width))
        for part in reported_blocks(table.shape, progress, PREPARING):
            changed[part] = change(table[part])
        return (
            Objects(objects.kind, changed)
            if step.makes_columns
            else replace(objects, items=changed)
        )
    items = []
    for index, item in enumerate(objects.items):
        if index % 64 == 0:
            progress(Step(index / count, PREPARING))
        items.append(change(item) if step.moves_peaks else kind_of(objects).apply(change, item))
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
    usual = learnt(known, "usual values", lambda: _usual_values(known))
    return lambda rows: np.where(np.isnan(rows), usual, rows)


def _usual_values(known: Objects) -> Floats:
    usual = np.zeros(len(known.items[0]))
    for index, column in enumerate(cells(known).T):
        if len(present := column[~np.isnan(column)]):
            category = index in known.levels
            usual[index] = (
                np.bincount(present.astype(int)).argmax() if category else np.median(present)
            )
    return usual


def _require_something_known(objects: Objects) -> None:
    for index, item in enumerate(objects.items):
        if len(item) and np.isnan(item).all(axis=0).any():
            raise UnfitObject(index, "has only unknown values. Type them in, or leave it out.")


def _square_root(known: Objects) -> Change:
    return _on_numbers(lambda values: np.sign(values) * np.sqrt(np.abs(values)), known)


def _logarithm(known: Objects) -> Change:
    """`log(1 + x / smallest)`: 0 stays 0, the unit is irrelevant, and counts get `log(1 + x)`."""
    unit = learnt(known, "least values", lambda: _least_values(known))
    return _on_numbers(lambda x: np.sign(x) * np.log1p(np.abs(x) / unit), known)


def _least_values(known: Objects) -> Floats:
    if is_table(known):
        values = np.abs(cells(known))
    else:
        values = np.abs(np.concatenate([kind_of(known).values(item) for item in known.items]))
    smallest = np.min(values, axis=0, where=values > 0, initial=np.inf)
    if kind_of(known).has_amounts:
        smallest = smallest.min()
    return np.where(np.isfinite(smallest), smallest, 1)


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
    smallest = learnt(known, "least value", lambda: np.min(table, where=table > 0, initial=np.inf))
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
    return _scaling(*mean_and_spread(values))


def _scaling(mean: Floats, spread: Floats) -> Change:
    # A column that never varied has no scale, and tells the known objects nothing apart.
    scale = np.where(spread > 0, spread, np.inf)
    return lambda rows: (rows - mean) / scale


def _standardise(known: Objects) -> Change:
    values = cells(known) if is_table(known) else np.concatenate(list(known.items))
    return _on_numbers(_scaling(*learnt(known, "scales", lambda: mean_and_spread(values))), known)


def _require_curves(objects: Objects) -> None:
    if not is_table(objects):
        raise InputError(
            "These spectra are lists of peaks already. Leave out smoothing, baseline removal, "
            "derivatives, SNV and peak picking, which are for curves."
        )
    kind_of(objects).require_known(objects)


def _by_peak_width(change: Callable[..., Floats]) -> Callable[[Objects], Change]:
    """Every scale follows from the width of the peaks, so that one rule serves all instruments."""
    return lambda known: partial(
        change, width=learnt(known, "peak width", lambda: curves.peak_width(cells(known)))
    )


def _derivative(order: int) -> Callable[[Objects], Change]:
    return _by_peak_width(partial(curves.derivative, order=order))


def _standard_normal_variate(rows: Floats) -> Floats:
    return _z_scores(rows.T)(rows.T).T


def _alignment(known: Objects) -> Change:
    masses, sample = known.positions, spaced(known.items, _MOST_ALIGNED)
    spectra = [item if masses is None else np.column_stack([masses, item]) for item in sample]
    template = curves.Template(
        *learnt(
            known, "mean spectrum", lambda: astuple(curves.Template.of(spectra, masses is not None))
        )
    )
    if masses is None:
        return lambda points: points / (template.drift_of(points), 1)

    def aligned(row: Floats) -> Floats:
        return curves.undrifted(masses, row, template.drift_of(np.column_stack([masses, row])))

    return lambda rows: np.apply_along_axis(aligned, 1, rows)


def _require_masses(objects: Objects) -> None:
    if objects.axis not in ("", MASS) or (is_table(objects) and objects.positions is None):
        raise InputError(
            'These spectra have no axis of masses. Leave out "Align masses" ("align").'
        )
    kind_of(objects).require_known(objects)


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
        _by_peak_width(curves.smoothed),
        _require_curves,
    ),
    "baseline": PreparationStep(
        "Remove baseline",
        "Subtracts the slowly changing background on which the peaks stand.",
        "baseline removed",
        _by_peak_width(curves.without_baseline),
        _require_curves,
    ),
    "align": PreparationStep(
        "Align masses",
        "Corrects the drift of a MALDI-TOF calibration. Each spectrum's masses are stretched by "
        f"up to {curves.MOST_DRIFT_PPM:,} ppm, to where it best fits the mean of the known ones.",
        "masses aligned",
        _alignment,
        _require_masses,
        moves_peaks=True,
    ),
    "derivative": PreparationStep(
        "First derivative",
        "Compares the slopes of a curve (Savitzky-Golay), so that an offset does not matter and "
        "overlapping bands stand apart.",
        "first derivative (Savitzky-Golay)",
        _derivative(1),
        _require_curves,
        is_signed=True,
    ),
    "derivative2": PreparationStep(
        "Second derivative",
        "Compares the bends of a curve (Savitzky-Golay), so that a sloping background does not "
        "matter either. It also raises the noise.",
        "second derivative (Savitzky-Golay)",
        _derivative(2),
        _require_curves,
        is_signed=True,
    ),
    "snv": PreparationStep(
        "Standard normal variate",
        "SNV gives each spectrum the mean 0 and the standard deviation 1, so that scattering and "
        "the thickness of the sample do not matter. It is usual for NIR and Raman.",
        "standard normal variate",
        lambda known: _standard_normal_variate,
        _require_curves,
        is_signed=True,
    ),
    "peaks": PreparationStep(
        "Pick peaks",
        "Keeps only the tops of the peaks that stand out from the noise.",
        "peaks picked",
        _by_peak_width(curves.peaks_only),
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
        is_signed=True,
    ),
    "standardise": PreparationStep(
        "Standardise",
        "Gives every column or channel the mean 0 and the standard deviation 1 over all objects, "
        "so that its unit does not matter.",
        "standardised",
        _standardise,
        learns_scales=True,
    ),
    "znormalise": PreparationStep(
        "Z-normalise each series",
        "Gives each series by itself the mean 0 and the standard deviation 1, so that only its "
        "shape matters.",
        "each series z-normalised",
        lambda known: lambda series: _z_scores(series)(series),
    ),
    # No kind offers the rest to the user. They serve its alternative measures.
    "numbers": PreparationStep(
        "Numbers alone",
        "Each category becomes a column of 0 and 1, and an unknown cell gets its column's mean.",
        "any categories as indicators and unknown values as means",
        comparable.as_numbers,
        makes_columns=True,
        learns_scales=True,
    ),
    "ranks": PreparationStep(
        "Ranks",
        "Replaces each value by its rank in its column, so that extreme values do not matter.",
        "ranks within each column",
        comparable.as_ranks,
        learns_scales=True,
    ),
    "whiten": PreparationStep(
        "Whiten",
        "Removes the correlations between the columns.",
        "whitened",
        comparable.whitened,
        makes_columns=True,
        learns_scales=True,
    ),
    "differences": PreparationStep(
        "Differences",
        "Compares the changes from step to step, so that the level does not matter.",
        "first differences",
        comparable.differences,
    ),
    "fourier": PreparationStep(
        "Frequency spectrum",
        "Compares how strong each rhythm is, whenever it begins.",
        "square roots of the Fourier amplitudes",
        comparable.root_amplitudes,
    ),
}
