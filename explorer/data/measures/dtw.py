"""Dynamic time warping: the root of the least sum of squares along a warping path."""

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, aligned
from explorer.data.kinds import kind_of
from explorer.data.measures.measure import Comparison, Measure, interleaved, starts_of
from explorer.data.objects import Objects, lengths
from explorer.data.recipe import Setting


def _compare(objects: Objects, known: Objects, window: int | None) -> Comparison:
    from explorer.data.measures.alignment_kernels import DTW_LANES, dtw_block

    sizes = lengths(objects)
    starts = starts_of(sizes)
    points = np.ascontiguousarray(np.concatenate(list(objects.items)), np.float64)
    if np.isnan(points).any():
        kind_of(objects).require_known(objects)
    channels, longest = points.shape[1], int(sizes.max())
    reach = longest if window is None else min(window, longest)

    def block(rows: Indices, columns: Indices, stop: Mask) -> Floats:
        values = interleaved(points, starts, columns, DTW_LANES)
        panel = aligned(channels, len(values), np.float64)
        panel[:] = values.T
        work = aligned(2, len(values) + DTW_LANES, np.float64)
        out = np.zeros((len(rows), len(columns)))
        dtw_block(points, starts, rows, panel, sizes[columns], reach, work, out, stop)
        return np.sqrt(out, out=out)

    cell = 1e-10 * (1 + channels) * min(1, (2 * reach + 4) / longest)
    return Comparison(block, lambda a, b: cell * a * b, sizes, DTW_LANES, DTW_LANES)


DTW = Measure(
    "Dynamic time warping",
    "Compares the shapes of two series after stretching time so that they fit best. The series "
    "may differ in length and in pace.",
    _compare,
    (
        Setting(
            "window",
            "Window",
            "How many steps one series may run ahead of the other, beyond their difference in "
            "length. A narrow window is faster and keeps more of the timing.",
            "whole",
            unset="No limit",
        ),
    ),
)
