"""Time series, of any lengths and with one or more channels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, spaced
from explorer.core.chart import (
    MUTED,
    Bounds,
    Chart,
    Layer,
    Lines,
    Outline,
    Texts,
)
from explorer.core.palette import category_colour
from explorer.core.wording import figure, shortened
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
from explorer.data.kinds.traces import Span, series_chart
from explorer.data.kinds.traits import Contrasts, Portrait, Trait, group_sums
from explorer.data.objects import (
    Objects,
    learnt,
    lengths,
    mean_and_spread,
)
from explorer.data.recipe import Recipe

# Shares of the length. The cap keeps the time linear in the length.
_USUAL_BAND, _NARROW_BAND, _WIDEST_BAND = 0.1, 0.03, 100
_MOST_CHANNELS = 3
_BAND_STEPS, _BAND_MEMBERS = 80, 60
_STRETCHES, _MOST_STEPS, _MOST_IN_BAND = 12, 300, 300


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

    def portraits(self, objects: Objects, groups: Indices, count: int) -> list[Portrait]:
        stretches = _Stretches(objects, groups, count)
        return [stretches.portrait(group) for group in range(count)]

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
    return learnt(series, "length", lambda: int(np.ceil(np.median(lengths(series)))))


def stretched(series: Floats, steps: int) -> Floats:
    """All channels in one row, read off at evenly spaced times from the first to the last."""
    if len(series) != steps:
        times, own = np.linspace(0, len(series) - 1, steps), np.arange(len(series))
        series = np.column_stack([np.interp(times, own, channel) for channel in series.T])
    return series.astype(np.float64).ravel()


def _channels(step: Sequence[float]) -> str:
    return "; ".join(map(cell_text, step[:3])) + "; …" * (len(step) > 3)


class _Stretches(Contrasts):
    """Compares each channel's mean over stretches of time, its spread, and the lengths."""

    def __init__(self, objects: Objects, groups: Indices, count: int) -> None:
        sizes, channels = lengths(objects), objects.items[0].shape[1]
        self._is_even = not np.ptp(sizes)
        steps = common_length(objects)
        self._series = (
            np.asarray(objects.items, np.float64)
            if self._is_even
            else np.reshape(
                [stretched(item, steps) for item in objects.items], (-1, steps, channels)
            )
        )
        self._times = np.arange(1.0, steps + 1) if self._is_even else np.linspace(0, 100, steps)
        self._channels = objects.features or tuple(
            f"channel {at + 1}" * (channels > 1) for at in range(channels)
        )
        edges = np.linspace(0, steps, min(_STRETCHES, steps) + 1).round().astype(np.intp)
        self._stretches = len(edges) - 1
        known = ~np.isnan(self._series)
        values = self._series if known.all() else np.nan_to_num(self._series)
        sums, squares, counts = (
            np.add.reduceat(part, edges[:-1], axis=1, dtype=np.float64)
            for part in (values, values**2, known)
        )
        with np.errstate(all="ignore"):
            mean, square = (part.sum(axis=1) / counts.sum(axis=1) for part in (sums, squares))
            # Series that were standardised differ in their spread by rounding alone.
            spread = np.sqrt(np.maximum(square - mean**2, 0))
            flat = np.fmin.reduce(spread, axis=0) > 0.99 * np.fmax.reduce(spread, axis=0)
            means = (sums / counts).transpose(0, 2, 1).reshape(len(sizes), -1)
        table = np.column_stack([means, np.where(flat, np.nan, spread), sizes])
        overall = np.nan_to_num(mean_and_spread(means)[0])
        self._gaps = np.abs(group_sums(np.nan_to_num(means - overall), groups, count))
        self._when = [self._stretch(start, stop, steps) for start, stop in pairwise(edges.tolist())]
        titles = [f"{name} {when}".strip() for name in self._channels for when in self._when]
        titles += [f"{name} standard deviation".strip() for name in self._channels]
        super().__init__(table, [*titles, "length in steps"], groups, count)

    def _stretch(self, start: int, stop: int, steps: int) -> str:
        if not self._is_even:
            return f"at {100 * start / steps:.0f} to {stop / steps:.0%} of the time"
        return f"at step {stop}" if stop == start + 1 else f"at steps {start + 1} to {stop}"

    def is_yes_or_no(self, ascending: Floats) -> bool:
        return False

    def phrase(self, column: int, effect: float) -> str:
        if column == len(self.titles) - 1:
            return "short" if effect < 0 else "long"
        return super().phrase(column, effect)

    def portrait(self, group: int) -> Portrait:
        """Of neighbouring stretches that differ in the same way, only the clearest is told."""
        effects, clear = self.effects[group], self.clear[group]
        merit, timed = np.abs(effects), self._stretches * len(self._channels)
        # Of two stretches that divide as well, the one where the curves lie further apart is told.
        gaps = self._gaps[group].reshape(-1, self._stretches)
        merit[:timed] *= (gaps / np.maximum(gaps.max(axis=1)[:, None], 1e-300)).ravel() ** 0.25
        repeats = set[int]()
        for _, run in groupby(
            range(timed), lambda key: (key // self._stretches, clear[key], effects[key] > 0)
        ):
            repeats.update(sorted(run, key=lambda key: -merit[key])[1:])
        merit[list(repeats)] = 0
        traits = tuple(t for t in self.strongest(group, merit) if t.key not in repeats)
        return Portrait(
            traits,
            traits[0].phrase if traits else "",
            lambda colour, width: self._chart(group, traits, colour),
            lambda key: self.trait(group, key),
        )

    def _chart(self, group: int, traits: Sequence[Trait], colour: str) -> Chart | None:
        if not len(members := self.members[group]):
            return None
        count = len(self._channels)
        telling = [at for trait in traits if (at := trait.key // self._stretches) < count]
        shown = sorted(list(dict.fromkeys([*telling, *range(count)]))[:_MOST_CHANNELS])
        times, layers = spaced(self._times, _MOST_STEPS), list[Layer]()
        ticks = list[tuple[float, str]]()
        sides = ((np.flatnonzero(self.groups != group), MUTED), (members, colour))
        for row, channel in enumerate(shown):
            bands = [(self._quartiles(rows, channel), ink) for rows, ink in sides if len(rows)]
            values = np.array([band for band, _ in bands])
            if np.isnan(values).all():
                continue
            least, most = np.nanmin(values), np.nanmax(values)
            scale, floor = (0.9 if count == 1 else 0.68) / ((most - least) or 1), 0.05 - row
            for band, ink in bands:
                known = ~np.isnan(band[1])
                low, middle, high = (
                    np.column_stack([times, (edge - least) * scale + floor])[known] for edge in band
                )
                if known.any():
                    corners = np.concatenate([low, high[::-1]])
                    layers += [Outline(corners, ink, 0.3, 0), Lines(middle[None], ink, 1.5)]
            ticks += [(floor + (y - least) * scale, figure(y)) for y in {least, most}]
            if count > 1:
                name = (shortened(self._channels[channel]),)
                layers.append(Texts(np.array([(times.mean(), 0.87 - row)]), name, scale=0.85))
        return Chart(
            tuple(layers),
            Bounds(self._times[0], max(self._times[-1], 2), 1 - len(shown), 1),
            "Step" if self._is_even else "Time (% of each series’ length)",
            (count == 1 and shortened(self._channels[0])) or "Value",
            y_ticks=tuple(ticks),
            caption="The median and the middle half of the members, and in grey of all others.",
        )

    def _quartiles(self, rows: Indices, channel: int) -> Floats:
        """Of the known values at each step that is drawn, (3, steps)."""
        every = 1 + len(self._times) // _MOST_STEPS
        values = np.sort(self._series[spaced(rows, _MOST_IN_BAND), ::every, channel], axis=0)
        exact = np.outer((0.25, 0.5, 0.75), np.maximum((~np.isnan(values)).sum(axis=0) - 1, 0))
        low, high = (
            np.take_along_axis(values, end(exact).astype(np.intp), 0) for end in (np.floor, np.ceil)
        )
        return low + (high - low) * (exact % 1)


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
        self._channels = objects.features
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

    def plot(self, index: int, span: Span | None, width: int) -> Chart | None:
        if not self._present[index]:
            return None
        series, own = self._series[index], self._style.colour(self._codes[index])
        colours = list(map(category_colour, range(series.shape[1])))
        return series_chart(
            series, self._channels, colours if len(colours) > 1 else [own], span, width
        )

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
