"""Spectra, as curves that are sampled all along their axis or as lists of peaks."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.data.axes import MASS, OPTICAL, on_axis
from explorer.data.kinds.kind import (
    VALUE_MEASURES,
    Change,
    Painter,
    Preview,
    Style,
    Summary,
    as_arrays,
    cell_text,
    interpolated,
)
from explorer.data.kinds.spectrum_peaks import PeakContrasts
from explorer.data.kinds.spectrum_pictures import SpectrumPainter
from explorer.data.kinds.tables import (
    PRESENCE_MEASURES,
    TABLE_MEASURES,
    TableKind,
)
from explorer.data.kinds.traits import Portrait
from explorer.data.objects import (
    Objects,
    UnfitObject,
    cells,
    is_table,
    learnt,
    lengths,
)
from explorer.data.recipe import Recipe
from explorer.data.recipes.curves import peak_width

TOLERANCE_PPM = 1000.0

_SAMPLE = 32
_FEWEST_POINTS = 20
_BY_AMOUNT = ("braycurtis", "jensenshannon", "peaks", *PRESENCE_MEASURES)
_NARROWEST_BAND = 5
_HEAVIEST_OF_LIGHT = 5000
"""No Raman or mid-infrared axis reaches this far; near-infrared ones do, with broad bands."""
_POSITION_AND_HEIGHT = re.compile(rb'(?m)^[ \t"]*[-+.,\deE]+[ \t",;]+[-+.,\deE]+[ \t",;]*\r?$')


class Spectra(TableKind):
    """Spectra: a table whose columns lie at `positions`, or else a (points, 2) array each."""

    name = "spectra"
    title = "Spectra"
    form = "a list of masses, or of pairs of a mass and a height"
    measures = (*TABLE_MEASURES, "peaks")
    steps = (
        *("fill", "sqrt", "log", "smooth", "baseline", "align", "derivative", "derivative2"),
        *("snv", "peaks", "presence", "relative"),
    )
    has_axis = True
    axes = (1, 2)
    has_amounts = True

    def values(self, item: Floats) -> Floats:
        return item[:, 1:]

    def check_item(self, index: int, item: Floats) -> None:
        if not np.isfinite(item[:, 0]).all():
            raise UnfitObject(index, "has a point with no position. Type it in, or remove it.")

    def default_measure(self, objects: Objects) -> str:
        if not is_table(objects) and not is_curve(objects):
            return "peaks"
        if self._swings_around_zero(objects):
            return "correlation"
        return "euclidean" if is_curve(objects) and _is_optical(objects) else "braycurtis"

    def default_steps(self, objects: Objects, measure: str) -> tuple[str, ...]:
        curve = is_curve(objects)
        if self._swings_around_zero(objects) and measure not in _BY_AMOUNT:
            return ()
        if curve and measure in VALUE_MEASURES and _is_optical(objects):
            return "derivative", "snv"
        cleaning = ("sqrt", "smooth", "baseline", *["align"] * drifts(objects)) if curve else ()
        if measure in PRESENCE_MEASURES:
            return (*cleaning, "peaks") if curve else ()
        if measure == "peaks" and curve:
            return *cleaning, "peaks", "relative"
        return (*cleaning, "relative") if curve else ("sqrt", "relative")

    def alternatives(self, known: Objects, own: Recipe) -> Mapping[str, Recipe]:
        if "derivative" not in own.steps:
            return {}
        filled, span = ("fill",) * ("fill" in own.steps), own.range_settings
        return {
            "the curve without a derivative": Recipe("euclidean", span, (*filled, "snv")),
            "the second derivative": Recipe("euclidean", span, (*filled, "derivative2", "snv")),
        }

    def _swings_around_zero(self, objects: Objects) -> bool:
        """As derivatives and centred spectra do. Noise below zero goes with the baseline."""
        if not is_curve(objects):
            return self.has_negatives(objects)
        heights = np.concatenate(
            [item if item.ndim == 1 else item[:, 1] for item in _sample(objects)]
        )
        return bool(np.nanmin(heights) < -0.2 * np.nanmax(heights))

    def resampler(self, known: Objects) -> Callable[[Objects], Objects] | None:
        if is_table(known) or not is_curve(known):
            return None
        return partial(_on_grid, grid=learnt(known, "grid", lambda: _common_grid(known)))

    def interpolator(self, known: Objects) -> Change | None:
        if is_table(known) and not is_curve(known):
            return None
        return lambda rows: np.apply_along_axis(interpolated, 1, rows)

    def apply(self, change: Change, item: Floats) -> Floats:
        heights = change(item[None, :, 1])[0] if len(item) else item[:, 1]
        return np.column_stack([item[:, 0], heights])

    def tabulate(self, objects: Objects, known: Objects) -> Objects:
        return objects if is_table(objects) else _binned(objects, known)

    def resampling_note(self, objects: Objects, measure: str | None) -> str:
        if is_table(objects) or not is_curve(objects):
            return ""
        grid = _common_grid(objects)
        if all(np.array_equal(np.sort(item[:, 0]), grid) for item in objects.items):
            return ""
        return (
            f"The spectra were compared at {len(grid):,} common positions from "
            f"{on_axis(objects.axis, grid[0], grid[-1])}."
        )

    def cropper(self, known: Objects, low: float, high: float) -> Callable[[Objects], Objects]:
        lists = () if is_table(known) else (item[:, 0] for item in known.items)
        positions = np.concatenate(list(lists) or [_with_positions(known, known.items[0])[:, 0]])
        inside = (positions >= low) & (positions <= high)
        if inside.sum() < 2:
            raise InputError(
                "The range holds next to nothing of the spectra, which reach from "
                f"{on_axis(known.axis, positions.min(), positions.max())}. Choose a part of that."
            )
        if not is_table(known):
            return lambda new: replace(
                new, items=[item[(item[:, 0] >= low) & (item[:, 0] <= high)] for item in new.items]
            )
        features = tuple(np.array(known.features, object)[inside]) if known.features else ()
        return lambda new: replace(
            new, items=cells(new)[:, inside], positions=positions[inside], features=features
        )

    def as_item(self, array: Floats, like: NDArray[Any]) -> Floats | None:
        return array if array.shape[1:] == (2,) or array.shape == like.shape else None

    def from_python(self, values: Sequence[Any], measure: str) -> Objects:
        arrays = as_arrays(values, f'which "{measure}" compares. Give numbers alone.')
        items = [np.column_stack([a, np.ones(len(a))]) if a.ndim == 1 else a for a in arrays]
        self.require_fit([item.shape[1:] == (2,) for item in items], measure)
        return Objects(self.name, items)

    def conform(self, new: Objects, known: Objects) -> Objects:
        if new.axis and known.axis and new.axis != known.axis:
            raise InputError(
                f"The new spectra are measured in {new.axis}, but the known ones in {known.axis}. "
                "Give spectra of the same kind."
            )
        new = replace(new, axis=known.axis)
        if not is_table(known):
            listing = is_table(new) and not is_curve(known)
            return Objects(self.name, peak_lists(new), axis=known.axis) if listing else new
        if known.positions is not None and (new.positions is not None or not is_table(new)):
            if is_table(new) and np.array_equal(new.positions, known.positions):  # type: ignore[arg-type]
                return new
            if is_curve(known):
                return replace(known, items=_on_grid(new, known.positions).items)
            if not is_table(new):
                return replace(known, items=_in_columns(new, known.positions))
        if not is_table(new):
            raise InputError(
                "The known spectra are a table without masses, so separate spectra cannot be "
                "matched to them. Give the new ones as a table with the same columns."
            )
        return super().conform(new, known)

    def matches_by_name(self, known: Objects) -> bool:
        return bool(known.features) and (known.positions is None or not is_curve(known))

    def lone_table_widths(self, known: Objects) -> tuple[int, ...]:
        return (2,)

    def is_lone_file(self, name: str, head: bytes, from_folder: bool) -> bool:
        return len(_POSITION_AND_HEIGHT.findall(head)) > max(_FEWEST_POINTS, head.count(b"\n") / 2)

    def column_title(self, table: Objects, column: int) -> str:
        if table.positions is None or (table.features and not table.axis):
            return super().column_title(table, column)
        return on_axis(table.axis, table.positions[column])

    def contrast(self, one: Summary, other: Summary) -> Floats:
        """On a curve, a peak differs in many columns, of which only the top one is told."""
        from scipy.signal import find_peaks

        gaps = super().contrast(one, other)
        if not is_curve(one.table):
            return gaps
        tops, found = find_peaks(np.pad(gaps, 1), prominence=0)
        apart = tops[found["prominences"] > gaps[tops - 1] / 2] - 1
        return gaps * np.isin(np.arange(len(gaps)), apart)

    def portraits(self, objects: Objects, groups: Indices, count: int) -> list[Portrait]:
        """Describe spectra that are one table, as `parts.portrayed` gives them."""
        peaks = PeakContrasts(objects, is_curve(objects), groups, count)
        return [peaks.portrait(group) for group in range(count)]

    def painter(self, objects: Objects, style: Style) -> Painter:
        return SpectrumPainter(objects, style)

    def preview(self, objects: Objects, side: int) -> Preview:
        if is_table(objects):
            return super().preview(objects, side)
        return ["points", f"from {objects.axis}".strip(), f"to {objects.axis}".strip()], [
            [f"{len(item):,}", *map(cell_text, (*item[:1, 0], *item[-1:, 0]))]
            for item in objects.items[:side]
        ]


def _sample(objects: Objects) -> list[Floats]:
    """Some evenly spaced spectra that are not empty."""
    chosen = objects.items[:: max(1, len(objects.items) // _SAMPLE)]
    return [item for item in chosen if len(item)]


def is_curve(objects: Objects) -> bool:
    """Whether the spectra were sampled all along their axis, rather than listed peak by peak."""
    return learnt(objects, "curves", lambda: _are_mostly_curves(objects))


def _are_mostly_curves(objects: Objects) -> bool:
    if is_table(objects):
        even = objects.positions is None or _evenly_sampled(objects.positions)
        votes = [even and _flows(row) for row in _sample(objects) if np.nan_to_num(row).any()]
    else:
        spectra = map(_ascending, _sample(objects))
        votes = [_evenly_sampled(points[:, 0]) and _flows(points[:, 1]) for points in spectra]
    return bool(2 * sum(votes) > len(votes))


def drifts(curves: Objects) -> bool:
    """Whether the curves are mass spectra, by their axis or else by narrow peaks far up on it."""
    if curves.axis:
        return curves.axis == MASS
    positions = np.sort(_with_positions(curves, _sample(curves)[0])[:, 0])
    is_counted = np.array_equal(positions, np.arange(1, len(positions) + 1))
    return not is_counted and bool(positions[-1] > _HEAVIEST_OF_LIGHT) and not _is_optical(curves)


def _is_optical(curves: Objects) -> bool:
    """Whether the curves are spectra of light, by their axis or else by their broad bands."""
    if curves.axis:
        return curves.axis in OPTICAL
    spectra = (_ascending(_with_positions(curves, item))[:, 1] for item in _sample(curves))
    votes = [_has_bands(heights[~np.isnan(heights)]) for heights in spectra]
    return 2 * sum(votes) > len(votes)


def _has_bands(heights: Floats) -> bool:
    """Bands are wide and fill much of their frame. Peaks are narrow, even on a high baseline."""
    if len(heights) < _FEWEST_POINTS or np.median(heights) - heights.min() < np.ptp(heights) / 8:
        return False
    return peak_width(heights[None]) > max(len(heights) / 100, _NARROWEST_BAND)


def _evenly_sampled(positions: Floats) -> bool:
    """Say whether the steps are even, allowing for rounding and slow growth."""
    steps = np.diff(np.sort(positions))
    similar = np.maximum(steps[1:], steps[:-1]) <= 2.01 * np.minimum(steps[1:], steps[:-1])
    return bool(len(positions) >= _FEWEST_POINTS and similar.mean() > 0.85)


def _flows(heights: Floats) -> bool:
    """Say whether neighbouring points are alike, as on a curve; neighbouring peaks are not."""
    heights = heights[~np.isnan(heights)]
    if len(heights) < _FEWEST_POINTS:
        return False
    # Narrow peaks on a baseline show it only in their ranks, which runs of zeros would mimic.
    dense = 2 * int(np.count_nonzero(heights)) > len(heights)
    return _alike(heights) or (dense and _alike(np.searchsorted(np.sort(heights), heights) * 1.0))


def _alike(values: Floats) -> bool:
    centred = values - values.mean()
    return bool(centred[1:] @ centred[:-1] > 0.5 * (centred @ centred))


def _ascending(points: Floats) -> Floats:
    return points[np.argsort(points[:, 0], kind="stable")]


def _common_grid(known: Objects) -> Floats:
    """The positions of a typical curve, within the range that most curves cover."""
    typical = known.items[int(np.argsort(lengths(known), kind="stable")[len(known.items) // 2])]
    grid = np.unique(typical[:, 0])
    spans = np.array([(item[:, 0].min(), item[:, 0].max()) for item in known.items if len(item)])
    low, high = np.median(spans, axis=0)
    inside = grid[(grid >= low) & (grid <= high)]
    return inside if len(inside) > 1 else grid


def _on_grid(objects: Objects, grid: Floats) -> Objects:
    """Curves as a table. Beyond its own ends, a curve keeps its last value."""
    table = np.empty((len(objects.items), len(grid)))
    for index, item in enumerate(objects.items):
        points = _ascending(_with_positions(objects, item))
        if not len(points) or points[0, 0] > grid.max() or points[-1, 0] < grid.min():
            raise UnfitObject(
                index,
                f"has no points between {grid.min():g} and {grid.max():g}, where the other spectra "
                "lie. Check the unit of its first column, or leave it out.",
            )
        table[index] = np.interp(grid, *points.T)
    return Objects(Spectra.name, table, positions=grid, axis=objects.axis)


def _with_positions(objects: Objects, item: Floats) -> Floats:
    if item.ndim == 2:
        return item
    positions = np.arange(1, len(item) + 1) if objects.positions is None else objects.positions
    return np.column_stack([positions, item])


def peak_lists(objects: Objects) -> list[Floats]:
    """The points above zero of each spectrum, (peaks, 2), by mass."""
    spectra = (_with_positions(objects, item) for item in objects.items)
    return [_ascending(points[points[:, 1] != 0]) for points in spectra]


def reach_of(masses: Floats, ppm: float, known: Objects) -> Floats:
    """How much heavier a matching peak may be. On a curve, its top may fall on the next column."""
    placed = known.positions is not None or not is_table(known)
    reach = 1e-6 * ppm * np.abs(masses) * placed
    if not is_table(known) or known.positions is None or not _evenly_sampled(known.positions):
        return reach
    # Peaks in neighbouring columns, as of isotopes at whole masses, were not picked from a curve.
    adjacent = (((row[1:] != 0) & (row[:-1] != 0)).any() for row in _sample(known))
    if learnt(known, "adjacent peaks", lambda: any(adjacent)):
        return reach
    grid = np.sort(known.positions)
    return np.maximum(reach, 1.5 * np.interp(masses, grid[1:], np.diff(grid)))


def _binned(objects: Objects, known: Objects) -> Objects:
    """Peak lists as a table, with a column for each cluster of masses among the known peaks."""

    def bins() -> tuple[Floats, Floats]:
        masses = np.sort(np.concatenate([peaks[:, 0] for peaks in peak_lists(known)]))
        return _clusters(masses) if len(masses) else (np.zeros(1), np.zeros(1))

    lows, highs = learnt(known, "bins", bins)
    table = _gathered(objects, lows, highs)
    return Objects(Spectra.name, table, positions=(lows + highs) / 2, axis=known.axis)


def merged_peaks(replicates: Objects) -> Floats:
    """The mean of some peak lists, as one. A list that lacks a peak counts with 0."""
    table = _binned(replicates, replicates)
    points = np.column_stack([table.positions, cells(table).mean(axis=0)])  # type: ignore[list-item]
    return points[points[:, 1] != 0]


def _in_columns(objects: Objects, positions: Floats) -> Floats:
    """Peak lists as rows of a table whose columns stand for these masses."""
    order = np.argsort(positions)
    return _gathered(objects, positions[order], positions[order])[:, np.argsort(order)]


def _gathered(objects: Objects, lows: Floats, highs: Floats) -> Floats:
    """Each peak goes to the nearest range of masses, if that is within the tolerance."""
    require_room(8 * len(objects.items) * len(lows))
    table = np.zeros((len(objects.items), len(lows)))
    borders = (highs[:-1] + lows[1:]) / 2
    for row, peaks in zip(table, peak_lists(objects), strict=True):
        masses, heights = peaks.T
        columns = np.searchsorted(borders, masses)
        outside = np.maximum(lows[columns] - masses, masses - highs[columns])
        near = outside <= 1e-6 * TOLERANCE_PPM * np.abs(masses)
        np.add.at(row, columns[near], heights[near])
    return table


def _clusters(masses: Floats) -> tuple[Floats, Floats]:
    """The ends of runs of sorted masses, cut at their widest gaps until each is narrow enough."""
    found, open_runs = [], [masses]
    while open_runs:
        run = open_runs.pop()
        if run[-1] - run[0] <= 2e-6 * TOLERANCE_PPM * abs(run[0]):
            found.append((run[0], run[-1]))
        else:
            cut = int(np.diff(run).argmax()) + 1
            open_runs += [run[cut:], run[:cut]]
    lows, highs = np.reshape(found, (-1, 2)).T
    return lows, highs
