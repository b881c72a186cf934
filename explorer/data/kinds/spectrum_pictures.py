"""The picture of a spectrum, above its axis."""

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.chart import LETTER_PIXELS, MUTED, Bounds, Chart, Layer, Letters, Lines, Outline
from explorer.data.kinds.kind import Style
from explorer.data.kinds.traces import Span, spectrum_chart
from explorer.data.objects import Objects

_EVEN = 3
"""A trace is evenly sampled if its widest gap is under this many usual ones."""
_TICK_PIXELS = 52
_AXIS_SHARE, _TICK_SHARE = 0.42, 0.06
"""Of the height of the spectra."""


class SpectrumPainter:
    square = False

    def __init__(self, objects: Objects, style: Style) -> None:
        self._objects, self._style = objects, style
        along = f" along {objects.axis}" * bool(objects.axis)
        self.explanation = (
            f"The spectrum as it was read{along}, scaled to its highest peak. The first one shown "
            "is mirrored below in grey."
        )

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
        floor = -0.02 if other is None else -1
        axis = _axis(span, self._objects.axis, width, floor)
        return Chart((*layers, *axis), Bounds(0, 1, floor - _AXIS_SHARE * (1 - floor), 1))

    def plot(self, index: int, span: Span | None, width: int) -> Chart | None:
        if (trace := self._trace(index)) is None:
            return None
        colour = self._style.colour(self._style.codes[index])
        is_even = _is_even(np.diff(np.sort(trace[:, 0])))
        return spectrum_chart(trace, is_even, colour, self._objects.axis, span, width)

    def _trace(self, index: int) -> Floats | None:
        item, positions = self._objects.items[index], self._objects.positions
        if item is None:
            return None
        if item.ndim == 1:
            steps = np.arange(1, len(item) + 1)
            item = np.column_stack([steps if positions is None else positions, item])
        low, high = self._style.span
        known = item[np.isfinite(item).all(axis=1) & (item[:, 0] >= low) & (item[:, 0] <= high)]
        return known if len(known) else None


def _axis(span: tuple[float, float], unit: str, width: int, floor: float) -> list[Layer]:
    """Round positions with their ticks, and the unit at the right end."""
    low, high = span
    if low == high:
        return []
    least = (high - low) * _TICK_PIXELS / width
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step = steps[np.argmax(steps >= least)]
    unit_pixels = LETTER_PIXELS * (len(unit) + 1.5) * bool(unit)
    places, texts = [], []
    for position in step * np.arange(np.ceil(low / step), np.floor(high / step) + 1):
        place, text = (position - low) / (high - low), f"{position + 0:.8g}"
        half = LETTER_PIXELS * (len(text) + 1) / 2
        if half <= place * width <= width - unit_pixels - half:
            places.append(place)
            texts.append(text)
    tall = 1 - floor
    ticks = np.array([[(place, floor), (place, floor - _TICK_SHARE * tall)] for place in places])
    if unit:
        places.append(1 - unit_pixels / 2 / width)
        texts.append(unit)
    line = np.full(len(places), floor - (_AXIS_SHARE + _TICK_SHARE) * tall / 2)
    letters = Letters(np.column_stack([places, line]), tuple(texts), MUTED)
    return [Lines(ticks, MUTED), letters] if len(ticks) else [letters]


def _is_even(gaps: Floats) -> bool:
    return len(gaps) > 0 and bool(gaps.max() < _EVEN * np.median(gaps))


def _skyline(trace: Floats, span: tuple[float, float], width: int) -> Floats:
    """The highest value under each pixel, so that no narrow peak is lost."""
    places = (trace[:, 0] - span[0]) / ((span[1] - span[0]) or 1)
    values = trace[:, 1] - min(0, trace[:, 1].min())
    # An evenly sampled trace gets no more bins than points; a list of peaks keeps its gaps.
    gaps = np.diff(np.sort(places))
    bins = min(width, max(1, int(1 / gaps.max()))) if _is_even(gaps) else width
    heights = np.zeros(bins)
    np.maximum.at(heights, np.minimum((places * bins).astype(int), bins - 1), values)
    heights = np.maximum(heights / (heights.max() or 1), 0.02)
    edges = np.repeat(np.linspace(0, 1, bins + 1), 2)
    return np.column_stack([edges, np.pad(np.repeat(heights, 2), 1)])
