"""A spectrum, mirrored against another."""

import numpy as np

from explorer.charts.palette import class_colour
from explorer.core.arrays import Floats
from explorer.core.chart import MUTED, Bounds, Chart, Layer, Outline
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects

_EVEN = 3
"""A trace is evenly sampled if its widest gap is under this many usual ones."""


class SpectrumPainter:
    explanation = (
        "The spectrum as it was read, scaled to its highest peak. The first one shown is mirrored "
        "below in grey."
    )
    square = False

    def __init__(self, data: Dataset, objects: Objects) -> None:
        self._data, self._objects = data, objects

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        trace = self._trace(index)
        if trace is None:
            return None
        other = None if reference in (None, index) else self._trace(reference or 0)
        positions = trace[:, 0] if other is None else np.append(trace[:, 0], other[:, 0])
        span = (positions.min(), positions.max())
        colour = class_colour(self._data, self._data.classes.codes[index])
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
