"""Two measures of log-mel spectrograms, in decibels: with their course in time, and without."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.data.kinds.sounds import BANDS, pooled
from explorer.data.measures.dtw import DTW
from explorer.data.measures.measure import Comparison, Measure
from explorer.data.measures.vectors import EUCLIDEAN
from explorer.data.objects import Objects, lengths

_MOST_WARPED_FRAMES = 150


def _warped(objects: Objects, known: Objects) -> Comparison:
    series = Objects("series", [pooled(item, _MOST_WARPED_FRAMES) for item in objects.items])
    warping, sizes = DTW.compare(series, series, window=None), lengths(series)

    def block(rows: Indices, columns: Indices, stop: Mask) -> Floats:
        # A sum over the frames would bring short sounds near to all.
        cells = BANDS * (sizes[rows, None] + sizes[columns]) / 2
        return warping.block(rows, columns, stop) / np.sqrt(cells)

    return replace(warping, block=block)


def _timbre(objects: Objects, known: Objects) -> Comparison:
    rows = [(item.mean(axis=0), item.std(axis=0)) for item in objects.items]
    table = Objects("features", np.reshape(rows, (len(rows), -1)).astype(float) / np.sqrt(BANDS))
    return EUCLIDEAN.compare(table, table)


SPECTROGRAM = Measure(
    "Time-warped spectrograms",
    "The difference in decibels between two spectrograms, after stretching time so that they fit "
    "best. It suits single words, calls and other short events.",
    _warped,
)

TIMBRE = Measure(
    "Timbre",
    "Compares how loud each band of pitch is on average, and how much it varies, whatever the "
    "order of events. It suits long recordings, such as of habitats, machines or voices.",
    _timbre,
)
