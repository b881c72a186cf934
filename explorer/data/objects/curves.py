"""The noise, the baseline and the peaks of spectra that are curves, each a row of a table.

Every scale follows from the width of the peaks, so that one rule serves all instruments.
"""

import numpy as np

from explorer.core.arrays import Floats

_SAMPLE = 32
_STRONGEST = 10
_SIGNAL_TO_NOISE = 3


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
    """Under a Gaussian that is narrower than a peak, and than the details of a broad band."""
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
