"""The peaks of many spectra, and those that set a group apart."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.chart import MUTED, TEXT_PIXELS, Bounds, Chart, Layer, Lines, Texts
from explorer.data.axes import MASS, on_axis
from explorer.data.kinds.traits import Contrasts, Portrait, Trait, group_sums
from explorer.data.objects import Objects, cells, mean_and_spread
from explorer.data.recipes.curves import peak_width, smoothed

_MOST_PEAKS = 200
# Of the highest peak. Lower bumps are the noise between peaks.
_LEAST_PROMINENCE = 0.02
# A Gaussian peak has all but vanished this many of its widths at half height from its top.
_REACH = 1.5
LABEL_SCALE = 0.85
_MOST_LABELS, _AXIS_PIXELS = 5, 45
# In heights of the highest peak: where a leader bends, where it ends, its label, the chart's edge.
_BEND, _END, _LABEL, _EDGE = 1.04, 1.28, 1.46, 1.62
_FAINT = 0.05
_AXIS_TITLES = {
    MASS: "m/z",
    "nm": "Wavelength (nm)",
    "cm-1": "Wavenumber (cm-1)",
    "ppm": "Chemical shift (ppm)",
}


class Peaks(NamedTuple):
    """The columns at which the peaks of some curves start, are highest, and stop."""

    starts: Indices
    tops: Indices
    stops: Indices
    places: Floats
    """Where each column lies, with no more digits than are known."""


def places_of(table: Objects) -> Floats:
    count = len(table.items[0])
    return np.arange(1.0, count + 1) if table.positions is None else table.positions


def peaks_of(curves: Objects) -> Peaks:
    """Find the peaks in how much the curves vary, so that those of a small class show too."""
    from scipy.signal import find_peaks, peak_widths

    values = cells(curves)
    count, width = values.shape[1], peak_width(values)
    profile = smoothed(mean_and_spread(values)[1][None], width)[0]
    tops, found = find_peaks(profile, prominence=_LEAST_PROMINENCE * profile.max())
    tops = np.sort(tops[np.argsort(-found["prominences"], kind="stable")[:_MOST_PEAKS]])
    valleys = [0, *(a + 1 + profile[a + 1 : b + 1].argmin() for a, b in pairwise(tops)), count]
    reach = np.ceil(_REACH * np.maximum(peak_widths(profile, tops)[0], width)).astype(np.intp)
    # A sliver between a peak and the next valley belongs to the peak.
    starts = np.where(tops - 2 * reach < valleys[:-1], valleys[:-1], tops - reach)
    stops = np.where(tops + 2 * reach >= valleys[1:], valleys[1:], tops + reach + 1)
    # A top is known no better than to the step between two columns.
    places = places_of(curves)
    step = float(np.median(np.abs(np.diff(places)))) or 1.0
    places = places.round(max(0, -int(np.floor(np.log10(step) + 0.5))))
    return Peaks(starts.astype(np.intp), tops, stops.astype(np.intp), places)


def labels_in_line(
    points: Floats, texts: Sequence[str], span: tuple[float, float], side: int, width: int
) -> list[Layer]:
    """Write texts side by side above (1) or below (-1) their points, the first ones first.

    One is left out if it would push any further than a label's width from its point.
    """
    from scipy.optimize import isotonic_regression

    low, high = span
    pixel = (high - low) / max(width - _AXIS_PIXELS, 1)
    sizes = np.array([(len(text) + 1) * LABEL_SCALE * TEXT_PIXELS[0] * pixel for text in texts])
    shown, xs = list[int](), np.empty(0)
    for new in range(len(texts)):
        order = sorted([*shown, new], key=lambda at: points[at, 0])
        if len(order) > _MOST_LABELS or sizes[order].sum() > high - low:
            continue
        # The least shifts that leave no overlap: the slack before each label may only grow.
        packed = np.cumsum(sizes[order]) - sizes[order] / 2
        slack = isotonic_regression(points[order, 0] - packed).x
        tried = packed + np.clip(slack, low, high - sizes[order].sum())
        if (np.abs(tried - points[order, 0]) <= sizes[order]).all():
            shown, xs = order, tried
    if not shown:
        return []
    bends, ends, places = (
        np.column_stack([x, np.full(len(x), side * y)])
        for x, y in ((points[shown, 0], _BEND), (xs, _END), (xs, _LABEL))
    )
    return [
        Lines(np.stack([points[shown], bends, ends], axis=1), MUTED, 0.6, 0.8),
        Texts(places, tuple(texts[at] for at in shown), scale=LABEL_SCALE),
    ]


class PeakContrasts(Contrasts):
    """Compares the heights of peaks, in percent of the highest point of the mean spectrum."""

    def __init__(self, table: Objects, is_curve: bool, groups: Indices, count: int) -> None:
        values, self._is_curve, self._axis = cells(table), is_curve, table.axis
        self._places, self._has_places = places_of(table), table.positions is not None
        sums = group_sums(values, groups + 1, count + 1)
        sizes: Floats = np.bincount(groups + 1, minlength=count + 1)[:, None].astype(float)
        if np.isnan(sums).any():
            sums = group_sums(np.nan_to_num(values), groups + 1, count + 1)
            sizes = group_sums(~np.isnan(values), groups + 1, count + 1)
        total, size = sums.sum(axis=0), sizes.sum(axis=0)
        self._unit = np.abs(total / np.maximum(size, 1)).max() / 100 or 1.0
        self._means = (sums / np.maximum(sizes, 1))[1:] / self._unit
        self._rest = ((total - sums) / np.maximum(size - sizes, 1))[1:] / self._unit
        self._tops: Indices = np.arange(values.shape[1])
        places = self._places
        if is_curve:
            found = peaks_of(table)
            self._tops, places = found.tops, found.places
        # Half the axis of a mass spectrum is often empty.
        highest = np.maximum(self._means, self._rest).max(axis=0, initial=0)
        seen = highest >= _FAINT * highest.max()
        spare = 0.02 * np.ptp(self._places)
        self._span = (
            max(self._places[seen].min() - spare, self._places.min()),
            min(self._places[seen].max() + spare, self._places.max()),
        )
        self._labels = [f"{place:.6g}" for place in places[self._tops]]
        titles = [on_axis(table.axis, place) for place in places[self._tops]]
        if table.features and not (self._has_places or is_curve):
            titles = self._labels = list(table.features)
        elif not table.axis:
            titles = [f"position {title}" for title in titles]
        super().__init__(values[:, self._tops] if is_curve else values, titles, groups, count)

    def is_yes_or_no(self, ascending: Floats) -> bool:
        return False

    def phrase(self, column: int, effect: float) -> str:
        return f"{'weak' if effect < 0 else 'strong'} at {self.titles[column]}"

    def written(self, column: int, value: float) -> str:
        return super().written(column, round(value / self._unit, 1))

    def portrait(self, group: int) -> Portrait:
        """Of two peaks that divide as well, the one that differs more comes first."""
        effects = self.effects[group]
        gaps = np.abs(self._means[group] - self._rest[group])[self._tops]
        merit = np.abs(effects) * gaps**0.25 * np.where(effects > 0, 1, 0.7)
        traits = self.strongest(group, merit)
        high = [self._labels[trait.key] for trait in traits if trait.effect > 0][:2]
        name = traits[0].phrase if traits else ""
        if high:
            both = " and ".join(high)
            where = f"{MASS} {both}" if self._axis == MASS else f"{both} {self._axis}".strip()
            name = f"strong peak{'s' * (len(high) > 1)} at {where}"
        return Portrait(
            traits,
            name,
            lambda colour, width: self._chart(group, traits, colour, width),
            lambda key: self.trait(group, key),
            span=self._span if self._has_places else None,
        )

    def _chart(
        self, group: int, traits: tuple[Trait, ...], colour: str, width: int
    ) -> Chart | None:
        if not len(self.members[group]):
            return None
        own, rest = (np.maximum(part[group], 0) for part in (self._means, self._rest))
        top = max(own.max(), rest.max()) or 1.0
        low, high = self._span
        margin = 0.01 * (high - low) or 1.0
        span, layers, reach = (low - margin, high + margin), list[Layer](), []
        for sign, heights, ink in ((1, own, colour), (-1, rest, MUTED)):
            points = np.column_stack([self._places, sign * heights / top])
            keys = [trait.key for trait in traits if sign * trait.effect > 0]
            texts = [self._labels[key] for key in keys]
            labels = labels_in_line(points[self._tops[keys]], texts, span, sign, width)
            inside = (self._places >= low) & (self._places <= high)
            layers += [*labels, Lines(self._strokes(points[inside], 2 * width), ink, 1.2)]
            reach.append(sign * (_EDGE if labels else _BEND))
        return Chart(
            tuple(layers),
            Bounds(*span, reach[1], reach[0]),
            _AXIS_TITLES.get(self._axis, "Position" if self._has_places else "Column"),
            "Mean intensity",
            y_ticks=((0.5, "type"), (-0.5, "others")),
            caption=(
                "The mean prepared spectrum, with that of all others mirrored below. Labelled "
                "peaks are higher on their side. The highest peak of the overall mean is 100."
            ),
        )

    def _strokes(self, points: Floats, most: int) -> Floats:
        """A stick for each peak, or one curve through the extremes of short runs of points."""
        if not self._is_curve:
            points = points[points[:, 1] != 0]
            return np.stack([points * (1, 0), points], axis=1)
        step = -(-len(points) // most)
        runs = np.pad(points[:, 1], (0, -len(points) % step), "edge").reshape(-1, step)
        starts = np.arange(len(runs)) * step
        return points[np.union1d(starts + runs.argmin(axis=1), starts + runs.argmax(axis=1))][None]
