"""The measure and the preparation that suit some objects, chosen without their classes."""

import re

import numpy as np

from explorer.data.measures import MeasureName
from explorer.data.measures.images import common_shape
from explorer.data.measures.tfidf import WORD
from explorer.data.objects import Objects
from explorer.data.objects.items import cells, first_cell, is_table, lengths
from explorer.data.objects.preparation import mean_and_spread
from explorer.data.objects.spectra import is_curve, sample

# Columns in one unit, such as coordinates or the sizes of a flower, rarely differ more in spread.
SPREAD_RATIO = 5
_LONGEST_ALIGNED = 100_000
# In larger images, half a pixel matters too little to be worth nine comparisons a pair.
_LARGEST_SHIFTED = 32
_BY_PRESENCE = ("jaccard", "dice")
_BY_AMOUNT = ("braycurtis", "jensenshannon", "peaks", *_BY_PRESENCE)
_BY_DIFFERENCE = ("euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation")


def default_measure(objects: Objects) -> str:
    match objects.kind:
        case "sequences":
            return "ncd" if np.median(lengths(objects)) > _LONGEST_ALIGNED else "edit"
        case "texts":
            return "tfidf" if _is_prose(objects) else "ncd"
        case "series":
            return "dtw"
        case "images":
            return "shifted" if max(common_shape(objects)[:2]) <= _LARGEST_SHIFTED else "euclidean"
        case "spectra" if not is_table(objects) and not is_curve(objects):
            return "peaks"
        case "spectra":
            return "correlation" if _swings_around_zero(objects) else "braycurtis"
        case "counts" if not objects.levels:
            return "euclidean" if _has_negatives(objects) else "braycurtis"
    return "gower" if objects.levels or first_cell(objects, np.isnan) else "euclidean"


def default_steps(objects: Objects, measure: MeasureName) -> tuple[str, ...]:
    if callable(measure) or measure == "gower":
        return ()
    steps = ["fill"] if first_cell(objects, np.isnan) else []
    if objects.kind == "spectra":
        steps += _spectrum_steps(objects, measure)
    elif objects.kind == "counts":
        if measure not in (*_BY_PRESENCE, "hamming") and not _has_negatives(objects):
            steps.append("relative")
    elif objects.kind == "features" and measure in _BY_DIFFERENCE and units_differ(objects):
        steps.append("standardise")
    return tuple(steps)


def units_differ(objects: Objects) -> bool:
    """Whether some columns vary so much more than others that they would decide alone."""
    table = cells(objects)
    spreads = mean_and_spread(table)[1]
    varying = spreads > 0
    if not varying.any() or spreads.max() <= SPREAD_RATIO * spreads[varying].min():
        return False
    # Pixels, ratings and yes-or-no columns share one scale, however rarely some of them vary.
    ends = np.array([np.fmin.reduce(table), np.fmax.reduce(table)])[:, varying]
    low, high = ends[0].min(), ends[1].max()
    spanning = ((ends[0] == low) & (ends[1] == high)).sum()
    return not (spanning >= 3 and 2 * spanning > varying.sum())


def _spectrum_steps(objects: Objects, measure: str) -> list[str]:
    curve = is_curve(objects)
    if _swings_around_zero(objects) and measure not in _BY_AMOUNT:
        return []
    if measure in _BY_PRESENCE:
        return ["sqrt", "smooth", "baseline", "peaks"] if curve else []
    if measure == "peaks" and curve:
        return ["sqrt", "smooth", "baseline", "peaks", "relative"]
    return ["sqrt", "smooth", "baseline", "relative"] if curve else ["sqrt", "relative"]


def _has_negatives(objects: Objects) -> bool:
    return first_cell(objects, lambda values: values < 0) is not None


def _swings_around_zero(objects: Objects) -> bool:
    """As derivatives and centred spectra do. Noise below zero goes with the baseline."""
    if not is_curve(objects):
        return _has_negatives(objects)
    heights = np.concatenate([item if item.ndim == 1 else item[:, 1] for item in sample(objects)])
    return bool(np.nanmin(heights) < -0.2 * np.nanmax(heights))


def _is_prose(objects: Objects) -> bool:
    """Whether all are text, made mostly of words of ordinary length."""
    if not all(isinstance(item, str) for item in objects.items):
        return False
    text = " ".join(item[:2000] for item in sample(objects))  # type: ignore[misc]
    words = [word for word in re.findall(WORD, text) if word.isalpha() and len(word) <= 20]
    return 2 * sum(map(len, words)) > len(text) and len(words) >= 3 * len(sample(objects))
