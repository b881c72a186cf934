"""Spectra as curves or as peak lists: telling which, and bringing them to one grid."""

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.memory import require_room
from explorer.data.objects import Objects
from explorer.data.objects.items import UnfitObject, is_table, lengths

TOLERANCE_PPM = 1000.0
_SAMPLE = 32
_FEWEST_POINTS = 20


def sample(objects: Objects) -> list[Floats]:
    """Some evenly spaced spectra that are not empty."""
    chosen = objects.items[:: max(1, len(objects.items) // _SAMPLE)]
    return [item for item in chosen if len(item)]


def is_curve(objects: Objects) -> bool:
    """Whether the spectra were sampled all along their axis, rather than listed peak by peak."""
    if is_table(objects):
        even = objects.positions is None or _evenly_sampled(objects.positions)
        votes = [even and _flows(row) for row in sample(objects) if np.nan_to_num(row).any()]
    else:
        spectra = map(_ascending, sample(objects))
        votes = [_evenly_sampled(points[:, 0]) and _flows(points[:, 1]) for points in spectra]
    return bool(2 * sum(votes) > len(votes))


def _evenly_sampled(positions: Floats) -> bool:
    """Rounded positions and a slowly growing step pass; the gaps between peaks do not."""
    steps = np.diff(np.sort(positions))
    similar = np.maximum(steps[1:], steps[:-1]) <= 2.01 * np.minimum(steps[1:], steps[:-1])
    return bool(len(positions) >= _FEWEST_POINTS and similar.mean() > 0.85)


def _flows(heights: Floats) -> bool:
    """Neighbouring points of a curve are alike, while neighbouring peaks are unrelated."""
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


def common_grid(known: Objects) -> Floats:
    """The positions of a typical curve, within the range that most curves cover."""
    typical = known.items[int(np.argsort(lengths(known), kind="stable")[len(known.items) // 2])]
    grid = np.unique(typical[:, 0])
    spans = np.array([(item[:, 0].min(), item[:, 0].max()) for item in known.items if len(item)])
    low, high = np.median(spans, axis=0)
    inside = grid[(grid >= low) & (grid <= high)]
    return inside if len(inside) > 1 else grid


def on_grid(objects: Objects, grid: Floats) -> Objects:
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
    return Objects("spectra", table, positions=grid)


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
    if any(((row[1:] != 0) & (row[:-1] != 0)).any() for row in sample(known)):
        return reach
    grid = np.sort(known.positions)
    return np.maximum(reach, 1.5 * np.interp(masses, grid[1:], np.diff(grid)))


def binned(objects: Objects, known: Objects) -> Objects:
    """Peak lists as a table, with a column for each cluster of masses among the known peaks."""
    masses = np.sort(np.concatenate([peaks[:, 0] for peaks in peak_lists(known)]))
    lows, highs = _clusters(masses) if len(masses) else (np.zeros(1), np.zeros(1))
    return Objects("spectra", _gathered(objects, lows, highs), positions=(lows + highs) / 2)


def in_columns(objects: Objects, positions: Floats) -> Floats:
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
