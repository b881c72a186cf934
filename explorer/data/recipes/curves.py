"""What the steps of preparation do to spectra, which are the rows of a table unless said."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats

MOST_DRIFT_PPM = 2000
_SAMPLE = 32
_STRONGEST = 10
_SIGNAL_TO_NOISE = 3
_ROUNDS = 3
_STEP = 5e-5
"""Of the template's grid, in the logarithm of the mass: 50 ppm."""
_REACH = round(1e-6 * MOST_DRIFT_PPM / _STEP)
_PEAK_STEPS = 4
_LIGHTEST = 1e-3
"""A share of the heaviest mass, below which the grid would grow without telling more."""


def peak_width(rows: Floats) -> float:
    """The median width, in columns at half height, of the strongest peaks of some rows."""
    from scipy.signal import find_peaks, peak_widths

    widths: list[float] = []
    for row in rows[:: max(1, len(rows) // _SAMPLE)]:
        tops, found = find_peaks(row, prominence=0)
        if len(tops):
            heights = found["prominences"]
            strongest = np.argsort(-heights, kind="stable")[:_STRONGEST]
            strongest = strongest[heights[strongest] >= 0.3 * heights.max()]
            widths.extend(peak_widths(row, tops[strongest])[0])
    return float(np.median(widths)) if widths else 1.0


def smoothed(rows: Floats, width: float) -> Floats:
    """Smooth by a Gaussian narrower than a peak, and than the details of a broad band."""
    from scipy.ndimage import gaussian_filter1d

    return gaussian_filter1d(rows, min(0.3 * width, rows.shape[1] / 100), axis=1)


def without_baseline(rows: Floats, width: float) -> Floats:
    """SNIP: each point is clipped to the mean of its two neighbours at shrinking distances."""
    baseline = rows.copy()
    for step in np.unique(np.geomspace(1, max(2, 2 * width), 12).round().astype(int))[::-1]:
        if 2 * step < rows.shape[1]:
            middle = baseline[:, step:-step]
            np.minimum(middle, (baseline[:, : -2 * step] + baseline[:, 2 * step :]) / 2, out=middle)
    return rows - baseline


def peaks_only(rows: Floats, width: float) -> Floats:
    """Zero but for the points that are highest nearby and stand out from the noise."""
    from scipy.ndimage import maximum_filter1d

    level = np.median(rows, axis=1, keepdims=True)
    noise = 1.4826 * np.median(np.abs(rows - level), axis=1, keepdims=True)
    tops = rows == maximum_filter1d(rows, 2 * max(1, round(width / 2)) + 1, axis=1)
    tops[:, 1:] &= rows[:, 1:] > rows[:, :-1]  # A flat top is one peak.
    return np.where(tops & (rows > level + _SIGNAL_TO_NOISE * noise), rows, 0)


def derivative(rows: Floats, width: float, order: int) -> Floats:
    """Savitzky and Golay's, from column to column: a parabola over about half a peak's width."""
    from scipy.signal import savgol_filter

    half = max(2, round(min(width / 4, rows.shape[1] / 100) * order))
    window = min(2 * half + 1, rows.shape[1])
    return savgol_filter(rows, window, 2, order, axis=1) if window > 2 else np.zeros(rows.shape)


@dataclass(frozen=True, eq=False)
class Template:
    """The mean of some mass spectra, against which the drift of another is found.

    A drift multiplies all masses by one factor, so it is a shift along their logarithm. Spectra
    are (points, 2) here, by mass: curves without a baseline, or lists of peaks.
    """

    grid: Floats
    """Logarithms of masses."""
    are_curves: bool
    heights: Floats

    @classmethod
    def of(cls, spectra: list[Floats], are_curves: bool) -> "Template":
        """Average the spectra, align them to that, and average them again until it is sharp."""
        masses = np.concatenate([points[:, 0] for points in spectra])
        heaviest = masses.max(initial=1)
        lightest = max(masses.min(initial=heaviest), _LIGHTEST * heaviest)
        margin = 2 * _REACH * _STEP
        grid = np.arange(np.log(lightest) - margin, np.log(heaviest) + margin, _STEP)
        template, drifts = cls(grid, are_curves, np.zeros(len(grid))), np.ones(len(spectra))
        for done in range(_ROUNDS):
            if done:
                drifts = np.array([template.drift_of(points) for points in spectra])
                drifts /= np.median(drifts)
            traces = map(template._trace, spectra, drifts)
            template = cls(grid, are_curves, sum(traces, np.zeros(len(grid))))
        return template

    def drift_of(self, points: Floats) -> float:
        """The factor by which a spectrum's masses are too high; 1 if nothing in reach fits."""
        fits = np.correlate(self._trace(points), self.heights[_REACH:-_REACH], "valid")
        best = int(fits.argmax())
        if best in (0, 2 * _REACH):
            return 1.0
        before, top, after = fits[best - 1 : best + 2]
        between = (before - after) / (2 * (before - 2 * top + after))
        return float(np.exp(_STEP * (best + between - _REACH)))

    def _trace(self, points: Floats, drift: float = 1) -> Floats:
        """The spectrum on the grid without its drift, and of length 1."""
        from scipy.ndimage import gaussian_filter1d

        masses, heights = points[points[:, 0] > 0].T
        places = np.log(masses / drift)
        if self.are_curves and len(places):
            trace = np.interp(self.grid, places, heights, 0, 0)
        else:
            sticks = np.histogram(
                places, len(self.grid), tuple(self.grid[[0, -1]]), weights=heights
            )
            trace = gaussian_filter1d(sticks[0] * 1.0, _PEAK_STEPS)
        return trace / (np.linalg.norm(trace) or 1)


def undrifted(positions: Floats, heights: Floats, drift: float) -> Floats:
    """A curve's heights at the same positions, once its masses are divided by `drift`."""
    return np.interp(positions * drift, positions, heights)
