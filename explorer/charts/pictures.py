"""A small picture of one object."""

from explorer.charts.chart import Bounds, Chart, Image
from explorer.data.dataset import Dataset


def picture(data: Dataset, index: int) -> Chart | None:
    """None if the data holds only dissimilarities."""
    if data.objects is None:
        return None
    pixels = data.objects.items[index]
    bounds = Bounds(0, pixels.shape[1], 0, pixels.shape[0])
    return Chart((Image(pixels, bounds),), bounds, equal_scale=True)
