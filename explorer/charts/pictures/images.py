"""An image as its thumbnail."""

from explorer.core.chart import Bounds, Chart, Image
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects


class ImagePainter:
    explanation = ""
    square = True

    def __init__(self, data: Dataset, objects: Objects) -> None:
        self._images = objects.items

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        pixels = self._images[index]
        if pixels is None:
            return None
        bounds = Bounds(0, pixels.shape[1], 0, pixels.shape[0])
        return Chart((Image(pixels, bounds),), bounds, equal_scale=True)
