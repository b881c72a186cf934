"""A small picture of one object."""

import numpy as np

from explorer.charts.chart import Bounds, Chart, Image, bar
from explorer.charts.palette import DISTINCT_LOOKS, category_colour
from explorer.data.dataset import Dataset

_CLOSENESS_EXPLANATION = (
    "The file holds no pictures, so the bars show how close the object is to each class on "
    "average: one bar for each class, in its colour. The tallest is the closest."
)


def picture(data: Dataset, index: int) -> Chart | None:
    """The object itself if the data holds it, else its closeness to each class."""
    if data.objects is not None:
        pixels = data.objects.items[index]
        bounds = Bounds(0, pixels.shape[1], 0, pixels.shape[0])
        return Chart((Image(pixels, bounds),), bounds, equal_scale=True)
    return _closeness(data, index) if _shows_closeness(data) else None


def picture_aspect(data: Dataset) -> float:
    """The width over the height that suits this data's pictures."""
    return 1 if data.objects is not None else 2


def picture_explanation(data: Dataset) -> str:
    return _CLOSENESS_EXPLANATION if _shows_closeness(data) else ""


def _shows_closeness(data: Dataset) -> bool:
    return data.objects is None and 2 < len(data.classes.names) <= DISTINCT_LOOKS


def _closeness(data: Dataset, index: int) -> Chart:
    classes = data.classes
    row = data.dissimilarities.block(np.array([index]))[0]
    others = np.arange(len(row)) != index
    totals = np.bincount(classes.codes + 1, row)[1:]
    counts = np.bincount(classes.codes + 1, others)[1:]
    means = totals / np.maximum(counts, 1)
    # Squared, so that the few close classes stand out from the many distant ones.
    heights = ((means.max() - means) / (np.ptp(means) or 1)) ** 2
    bars = tuple(bar(code, 0.05 + h, category_colour(code)) for code, h in enumerate(heights))
    return Chart(bars, Bounds(-0.5, len(bars) - 0.5, 0, 1.05))
