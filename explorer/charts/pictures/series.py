"""A series as a line over the band of its class."""

import numpy as np

from explorer.charts.palette import class_colour
from explorer.core.arrays import Floats
from explorer.core.chart import MUTED, Bounds, Chart, Layer, Lines, Outline
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects

_MOST_CHANNELS = 3
_BAND_STEPS, _BAND_MEMBERS = 80, 60


def _resampled(series: Floats, steps: int) -> Floats:
    """(channels, steps), stretched to one length."""
    old, new = np.linspace(0, 1, len(series)), np.linspace(0, 1, steps)
    return np.nan_to_num([np.interp(new, old, channel) for channel in series.T[:_MOST_CHANNELS]])


class SeriesPainter:
    explanation = (
        "The series, over the band that holds the middle 80% of its class. Series are stretched "
        f"to one length, and up to {_MOST_CHANNELS} channels are stacked."
    )
    square = False

    def __init__(self, data: Dataset, objects: Objects) -> None:
        self._data = data
        self._codes, self._series = data.classes.codes, objects.items
        self._present = np.array([item is not None and len(item) > 0 for item in self._series])
        self._bands: dict[int, Floats] = {}

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        if not self._present[index]:
            return None
        code, series = int(self._codes[index]), self._series[index]
        lines = _resampled(series, max(2, min(len(series), width)))
        layers: list[Layer] = []
        for channel, (line, low, high) in enumerate(zip(lines, *self._band(code), strict=True)):
            least, most = min(low.min(), line.min()), max(high.max(), line.max())
            band = np.concatenate([_curve(low), _curve(high)[::-1]])
            scale, shift = (1, 0.9 / ((most - least) or 1)), (0, 0.05 - channel)
            layers += [
                Outline((band - (0, least)) * scale + shift, MUTED, 0.28, 0),
                Lines(
                    ((_curve(line) - (0, least)) * scale + shift)[None],
                    class_colour(self._data, code),
                    1.4,
                ),
            ]
        return Chart(tuple(layers), Bounds(0, 1, 1 - len(lines), 1))

    def _band(self, code: int) -> Floats:
        """(2, channels, steps)."""
        if code not in self._bands:
            members = np.flatnonzero((self._codes == code) & self._present)
            sample = members[:: max(1, len(members) // _BAND_MEMBERS)].tolist()
            stack = np.sort([_resampled(self._series[i], _BAND_STEPS) for i in sample], axis=0)
            tenth = len(stack) // 10
            self._bands[code] = stack[[tenth, -1 - tenth]]
        return self._bands[code]


def _curve(values: Floats) -> Floats:
    return np.column_stack([np.linspace(0, 1, len(values)), values])
