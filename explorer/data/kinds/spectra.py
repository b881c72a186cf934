"""Spectra, as curves that are sampled all along their axis or as lists of peaks."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats
from explorer.core.chart import (
    MUTED,
    Bounds,
    Chart,
    Layer,
    Outline,
)
from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.data.kinds.kind import (
    Change,
    Painter,
    Preview,
    Style,
    as_arrays,
    cell_text,
    interpolated,
)
from explorer.data.kinds.tables import (
    PRESENCE_MEASURES,
    TABLE_MEASURES,
    TableKind,
)
from explorer.data.objects import (
    Objects,
    UnfitObject,
    is_table,
    lengths,
)

TOLERANCE_PPM = 1000.0

_SAMPLE = 32
_FEWEST_POINTS = 20
_BY_AMOUNT = ("braycurtis", "jensenshannon", "peaks", *PRESENCE_MEASURES)
_EVEN = 3
"""A trace is evenly sampled if its widest gap is under this many usual ones."""


class Spectra(TableKind):
    """Spectra: a table whose columns lie at `positions`, or else a (points, 2) array each."""

    name = "spectra"
    title = "Spectra"
    form = "a list of masses, or of pairs of a mass and a height"
    measures = (*TABLE_MEASURES, "peaks")
    steps = ("fill", "sqrt", "log", "smooth", "baseline", "peaks", "presence", "relative")
    axes = (1, 2)
    has_amounts = True

    def values(self, item: Floats) -> Floats:
        return item[:, 1:]

    def check_item(self, index: int, item: Floats) -> None:
        if not np.isfinite(item[:, 0]).all():
            raise UnfitObject(index, "has a point with no position. Type it in, or remove it.")

    def default_measure(self, objects: Objects) -> str:
        if not is_table(objects) and not _is_curve(objects):
            return "peaks"
        return "correlation" if self._swings_around_zero(objects) else "braycurtis"

    def default_steps(self, objects: Objects, measure: str) -> tuple[str, ...]:
        curve = _is_curve(objects)
        if self._swings_around_zero(objects) and measure not in _BY_AMOUNT:
            return ()
        if measure in PRESENCE_MEASURES:
            return ("sqrt", "smooth", "baseline", "peaks") if curve else ()
        if measure == "peaks" and curve:
            return "sqrt", "smooth", "baseline", "peaks", "relative"
        return ("sqrt", "smooth", "baseline", "relative") if curve else ("sqrt", "relative")

    def _swings_around_zero(self, objects: Objects) -> bool:
        """As derivatives and centred spectra do. Noise below zero goes with the baseline."""
        if not _is_curve(objects):
            return self.has_negatives(objects)
        heights = np.concatenate(
            [item if item.ndim == 1 else item[:, 1] for item in _sample(objects)]
        )
        return bool(np.nanmin(heights) < -0.2 * np.nanmax(heights))

    def resampler(self, known: Objects) -> Callable[[Objects], Objects] | None:
        if is_table(known) or not _is_curve(known):
            return None
        return partial(_on_grid, grid=_common_grid(known))

    def interpolator(self, known: Objects) -> Change | None:
        if is_table(known) and not _is_curve(known):
            return None
        return lambda rows: np.apply_along_axis(interpolated, 1, rows)

    def apply(self, change: Change, item: Floats) -> Floats:
        heights = change(item[None, :, 1])[0] if len(item) else item[:, 1]
        return np.column_stack([item[:, 0], heights])

    def tabulate(self, objects: Objects, known: Objects) -> Objects:
        return objects if is_table(objects) else _binned(objects, known)

    def resampling_note(self, objects: Objects, measure: str | None) -> str:
        if is_table(objects) or not _is_curve(objects):
            return ""
        grid = _common_grid(objects)
        if all(np.array_equal(np.sort(item[:, 0]), grid) for item in objects.items):
            return ""
        return (
            f"The spectra were compared at {len(grid):,} common positions from {grid[0]:g} to "
            f"{grid[-1]:g}."
        )

    def as_item(self, array: Floats, like: NDArray[Any]) -> Floats | None:
        return array if array.shape[1:] == (2,) or array.shape == like.shape else None

    def from_python(self, values: Sequence[Any], measure: str) -> Objects:
        arrays = as_arrays(values, f'which "{measure}" compares. Give numbers alone.')
        items = [np.column_stack([a, np.ones(len(a))]) if a.ndim == 1 else a for a in arrays]
        self.require_fit([item.shape[1:] == (2,) for item in items], measure)
        return Objects(self.name, items)

    def conform(self, new: Objects, known: Objects) -> Objects:
        if not is_table(known):
            listing = is_table(new) and not _is_curve(known)
            return Objects(self.name, peak_lists(new)) if listing else new
        if known.positions is not None and (new.positions is not None or not is_table(new)):
            if is_table(new) and np.array_equal(new.positions, known.positions):  # type: ignore[arg-type]
                return new
            if _is_curve(known):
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
        return bool(known.features) and (known.positions is None or not _is_curve(known))

    def lone_table_widths(self, known: Objects) -> tuple[int, ...]:
        return (2,)

    def painter(self, objects: Objects, style: Style) -> Painter:
        return _SpectrumPainter(objects, style)

    def preview(self, objects: Objects, side: int) -> Preview:
        if is_table(objects):
            return super().preview(objects, side)
        return ["points", "from", "to"], [
            [f"{len(item):,}", *map(cell_text, (*item[:1, 0], *item[-1:, 0]))]
            for item in objects.items[:side]
        ]


def _sample(objects: Objects) -> list[Floats]:
    """Some evenly spaced spectra that are not empty."""
    chosen = objects.items[:: max(1, len(objects.items) // _SAMPLE)]
    return [item for item in chosen if len(item)]


def _is_curve(objects: Objects) -> bool:
    """Whether the spectra were sampled all along their axis, rather than listed peak by peak."""
    if is_table(objects):
        even = objects.positions is None or _evenly_sampled(objects.positions)
        votes = [even and _flows(row) for row in _sample(objects) if np.nan_to_num(row).any()]
    else:
        spectra = map(_ascending, _sample(objects))
        votes = [_evenly_sampled(points[:, 0]) and _flows(points[:, 1]) for points in spectra]
    return bool(2 * sum(votes) > len(votes))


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
    return Objects(Spectra.name, table, positions=grid)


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
    if any(((row[1:] != 0) & (row[:-1] != 0)).any() for row in _sample(known)):
        return reach
    grid = np.sort(known.positions)
    return np.maximum(reach, 1.5 * np.interp(masses, grid[1:], np.diff(grid)))


def _binned(objects: Objects, known: Objects) -> Objects:
    """Peak lists as a table, with a column for each cluster of masses among the known peaks."""
    masses = np.sort(np.concatenate([peaks[:, 0] for peaks in peak_lists(known)]))
    lows, highs = _clusters(masses) if len(masses) else (np.zeros(1), np.zeros(1))
    return Objects(Spectra.name, _gathered(objects, lows, highs), positions=(lows + highs) / 2)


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


class _SpectrumPainter:
    explanation = (
        "The spectrum as it was read, scaled to its highest peak. The first one shown is mirrored "
        "below in grey."
    )
    square = False

    def __init__(self, objects: Objects, style: Style) -> None:
        self._objects, self._style = objects, style

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        trace = self._trace(index)
        if trace is None:
            return None
        other = None if reference in (None, index) else self._trace(reference or 0)
        positions = trace[:, 0] if other is None else np.append(trace[:, 0], other[:, 0])
        span = (positions.min(), positions.max())
        colour = self._style.colour(self._style.codes[index])
        layers: list[Layer] = [Outline(_skyline(trace, span, width), colour, 1, 0)]
        if other is not None:
            layers.append(Outline(_skyline(other, span, width) * (1, -1), MUTED, 1, 0))
        return Chart(tuple(layers), Bounds(0, 1, -0.02 if other is None else -1, 1))

    def _trace(self, index: int) -> Floats | None:
        item, positions = self._objects.items[index], self._objects.positions
        if item is None:
            return None
        if item.ndim == 1:
            item = np.column_stack([np.arange(len(item)) if positions is None else positions, item])
        known = item[np.isfinite(item).all(axis=1)]
        return known if len(known) else None


def _skyline(trace: Floats, span: tuple[float, float], width: int) -> Floats:
    """The highest value under each pixel, so that no narrow peak is lost."""
    places = (trace[:, 0] - span[0]) / ((span[1] - span[0]) or 1)
    values = trace[:, 1] - min(0, trace[:, 1].min())
    # An evenly sampled trace gets no more bins than points; a list of peaks keeps its gaps.
    gaps = np.diff(np.sort(places))
    even = len(gaps) > 0 and gaps.max() < _EVEN * np.median(gaps)
    bins = min(width, max(1, int(1 / gaps.max()))) if even else width
    heights = np.zeros(bins)
    np.maximum.at(heights, np.minimum((places * bins).astype(int), bins - 1), values)
    heights = np.maximum(heights / (heights.max() or 1), 0.02)
    edges = np.repeat(np.linspace(0, 1, bins + 1), 2)
    return np.column_stack([edges, np.pad(np.repeat(heights, 2), 1)])
