"""The baseline and the peaks of spectra that are curves, each a row of a table."""

import numpy as np

from explorer.core.arrays import Floats

_SIGNAL_TO_NOISE = 3


def without_baseline(rows: Floats, reach: int) -> Floats:
    """SNIP: each point is clipped to the mean of its two neighbours at shrinking distances."""
    baseline = rows.copy()
    for step in np.unique(np.geomspace(1, reach, 12).round().astype(int))[::-1]:
        if 2 * step < rows.shape[1]:
            middle = baseline[:, step:-step]
            np.minimum(middle, (baseline[:, : -2 * step] + baseline[:, 2 * step :]) / 2, out=middle)
    return rows - baseline


def peaks_only(rows: Floats) -> Floats:
    """Zero but for the local maxima that stand out from the noise."""
    padded = np.pad(rows, ((0, 0), (2, 2)))
    before = np.maximum(padded[:, :-4], padded[:, 1:-3])
    after = np.maximum(padded[:, 3:-1], padded[:, 4:])
    level = np.median(rows, axis=1, keepdims=True)
    noise = 1.4826 * np.median(np.abs(rows - level), axis=1, keepdims=True)
    tops = (rows > before) & (rows >= after) & (rows > level + _SIGNAL_TO_NOISE * noise)
    return np.where(tops, rows, 0)
