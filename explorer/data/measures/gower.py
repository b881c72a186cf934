"""Gower's measure, for numbers beside categories and for tables with unknown cells."""

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.data.measures.measure import Comparison, Measure
from explorer.data.measures.vectors import summed, table_comparison
from explorer.data.objects import Objects
from explorer.data.objects.items import cells


def _compare(objects: Objects, known: Objects) -> Comparison:
    lowest = np.nan_to_num(np.fmin.reduce(cells(known)))
    ranges = np.fmax.reduce(cells(known)) - lowest
    # Differences are capped at 1, which two categories always reach.
    ranges[list(objects.levels)] = 1
    scaled = (cells(objects) - lowest) / np.where(ranges > 0, ranges, 1)
    present = ~np.isnan(scaled)
    differences, unshared = summed("capped", scaled), summed("absolutes", present)
    counts, complete = present.sum(axis=1), present.all()

    def block(rows: Indices, columns: Indices) -> Floats:
        if complete:
            return differences(rows, columns) / max(1, scaled.shape[1])
        shared = (counts[rows, None] + counts[columns] - unshared(rows, columns)) / 2
        return np.where(shared > 0, differences(rows, columns) / np.maximum(shared, 1), 1)

    return table_comparison(block, scaled.shape[1], 2e-10)


GOWER = Measure(
    "Gower",
    "The mean difference over the columns that are known for both objects. A number counts "
    "relative to its column's range, and a category as the same or different.",
    _compare,
)
