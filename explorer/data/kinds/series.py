"""Time series, of any lengths and with one or more channels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats
from explorer.core.chart import (
    MUTED,
    Bounds,
    Chart,
    Layer,
    Lines,
    Outline,
)
from explorer.data.kinds.kind import (
    VALUE_MEASURES,
    Change,
    Kind,
    Painter,
    Preview,
    Style,
    cell_text,
    interpolated,
)
from explorer.data.kinds.tables import (
    column_order,
)
from explorer.data.objects import (
    Objects,
    lengths,
)
from explorer.data.recipe import Recipe

# Shares of the length. The cap keeps the time linear in the length.
_USUAL_BAND, _NARROW_BAND, _WIDEST_BAND = 0.1, 0.03, 100
_MOST_CHANNELS = 3
_BAND_STEPS, _BAND_MEMBERS = 80, 60


class Series(Kind):
    """Time series, each a float array of (steps, channels)."""

    name = "series"
    title = "Time series"
    form = "a list of values, or a table (steps, channels) with the same channels as the rest"
    measures = ("dtw", *VALUE_MEASURES, "chebyshev")
    steps = ("fill", "sqrt", "log", "standardise", "znormalise")
    axes = (1, 2)
    column_noun = "channel"
    comes_in_rows = True
    has_any_length = True

    def values(self, item: Floats) -> Floats:
        return item

    def quicker(self, objects: Objects, recipe: Recipe) -> Recipe | None:
        band = _band(objects, _USUAL_BAND)
        return replace(recipe, settings=band) if recipe.measure == "dtw" else None

    def alternatives(self, known: Objects, own: Recipe) -> Mapping[str, Recipe]:
        steps, changes = own.steps, (*own.steps, "differences")
        return {
            "time warping of the slopes": Recipe("dtw", _band(known, _USUAL_BAND), changes),
            "slight time warping": Recipe("dtw", _band(known, _NARROW_BAND), steps),
            "Euclidean distance": Recipe("euclidean", steps=steps),
            "the frequency spectrum": Recipe("euclidean", steps=(*steps, "fourier")),
            "Manhattan distance of the slopes": Recipe("cityblock", steps=changes),
        }

    def interpolator(self, known: Objects) -> Change:
        return _bridged

    def tabulate(self, objects: Objects, known: Objects) -> Objects:
        steps = common_length(known)
        return Objects(self.name, np.array([stretched(item, steps) for item in objects.items]))

    def resampling_note(self, objects: Objects, measure: str | None) -> str:
        if measure in (None, "dtw") or not np.ptp(lengths(objects)):
            return ""
        return f"The series were stretched or squeezed to {common_length(objects):,} steps each."

    def as_item(self, array: Floats, like: NDArray[Any]) -> Floats | None:
        array = array[:, None] if array.ndim == 1 else array
        return array if array.shape[1:] == (like.shape[1] if like.ndim > 1 else 1,) else None

    def conform(self, new: Objects, known: Objects) -> Objects:
        counts = new.items[0].shape[1], known.items[0].shape[1]
        order = column_order(new, known, counts, "channels")
        return replace(known, items=[item[:, order] for item in new.items])

    def lone_table_widths(self, known: Objects) -> tuple[int, ...]:
        """A column for each channel, with or without one for the time."""
        channels = known.items[0].shape[1]
        return channels, channels + 1

    def painter(self, objects: Objects, style: Style) -> Painter:
        return _SeriesPainter(objects, style)

    def preview(self, objects: Objects, side: int) -> Preview:
        rows = [
            [f"{len(item):,}", *map(_channels, item[: side - 1])] for item in objects.items[:side]
        ]
        return ["steps", *(f"step {at + 1}" for at in range(side - 1))], rows


def _band(series: Objects, share: float) -> dict[str, int]:
    return {"window": min(max(1, int(share * common_length(series))), _WIDEST_BAND)}


def _bridged(series: Floats) -> Floats:
    # Unknown steps at the ends pad a shorter series; they are not gaps in it.
    present = np.flatnonzero(~np.isnan(series).all(axis=1))
    return np.apply_along_axis(interpolated, 0, series[present[0] : present[-1] + 1])


def common_length(series: Objects) -> int:
    return int(np.ceil(np.median(lengths(series))))


def stretched(series: Floats, steps: int) -> Floats:
    """All channels in one row, read off at evenly spaced times from the first to the last."""
    if len(series) != steps:
        times, own = np.linspace(0, len(series) - 1, steps), np.arange(len(series))
        series = np.column_stack([np.interp(times, own, channel) for channel in series.T])
    return series.astype(np.float64).ravel()


def _channels(step: Sequence[float]) -> str:
    return "; ".join(map(cell_text, step[:3])) + "; …" * (len(step) > 3)


class _SeriesPainter:
    explanation = (
        "The series, over the band that holds the middle 80% of its class. Series are stretched "
        f"to one length, and up to {_MOST_CHANNELS} channels are stacked."
    )
    square = False

    def __init__(self, objects: Objects, style: Style) -> None:
        self._style = style
        self._codes, self._series = style.codes, objects.items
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
                    self._style.colour(code),
                    1.4,
                ),
            ]
        return Chart(tuple(layers), Bounds(0, 1, 1 - len(lines), 1))

    def _band(self, code: int) -> Floats:
        """Return the edges of the band around a mixture, (2, channels, steps)."""
        if code not in self._bands:
            members = np.flatnonzero((self._codes == code) & self._present)
            sample = members[:: max(1, len(members) // _BAND_MEMBERS)].tolist()
            stack = np.sort([_resampled(self._series[i], _BAND_STEPS) for i in sample], axis=0)
            tenth = len(stack) // 10
            self._bands[code] = stack[[tenth, -1 - tenth]]
        return self._bands[code]


def _resampled(series: Floats, steps: int) -> Floats:
    """Stretch a series to one length, (channels, steps)."""
    old, new = np.linspace(0, 1, len(series)), np.linspace(0, 1, steps)
    return np.nan_to_num([np.interp(new, old, channel) for channel in series.T[:_MOST_CHANNELS]])


def _curve(values: Floats) -> Floats:
    return np.column_stack([np.linspace(0, 1, len(values)), values])
