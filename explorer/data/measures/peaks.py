"""Peak matching: Bray-Curtis between peak lists whose masses agree only within a tolerance."""

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.data.kinds import kind_of
from explorer.data.kinds.spectra import TOLERANCE_PPM, peak_lists, reach_of
from explorer.data.measures.measure import Comparison, Measure, starts_of
from explorer.data.measures.vectors import ratio
from explorer.data.objects import Objects
from explorer.data.recipe import Setting

_ROUNDING = 1e-12


def _compare(objects: Objects, known: Objects, tolerance: float | None, ppm: float) -> Comparison:
    from explorer.data.measures.kernels import shared_heights

    kind_of(objects).require_known(objects)
    kind_of(objects).require_amounts(objects, "peak matching")
    lists = peak_lists(objects)
    sizes = np.array([len(peaks) for peaks in lists])
    starts = starts_of(sizes)
    masses, heights = np.ascontiguousarray(np.concatenate(lists).T, np.float64)
    reaches = masses + (reach_of(masses, ppm, known) if tolerance is None else tolerance)
    reaches += _ROUNDING * np.abs(reaches)
    totals = np.array([peaks[:, 1].sum() for peaks in lists])

    def block(rows: Indices, columns: Indices, stop: Mask) -> Floats:
        shared = np.empty((len(rows), len(columns)))
        shared_heights(masses, reaches, heights, starts, rows, columns, shared)
        total = totals[rows, None] + totals[columns]
        distances = ratio(total - 2 * shared, total)
        return np.where(distances > _ROUNDING, distances, 0)

    return Comparison(block, lambda a, b: 4e-9 * (a + b), sizes)


PEAKS = Measure(
    "Peak matching",
    "The share of the peaks' intensity that has no counterpart at nearly the same mass in the "
    "other spectrum. After presence or absence, it is the share of unmatched peaks.",
    _compare,
    (
        Setting(
            "ppm",
            "Tolerance in ppm",
            "How far the masses of matching peaks may differ, in millionths of the mass. The "
            "default suits linear MALDI-TOF; high-resolution instruments need about 10.",
            "number",
            TOLERANCE_PPM,
        ),
        Setting(
            "tolerance",
            "Fixed tolerance",
            "The same tolerance at every mass, in the unit of the mass axis, instead of ppm.",
            "number",
            unset="Use ppm",
        ),
    ),
)
