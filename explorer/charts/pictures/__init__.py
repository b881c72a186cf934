"""Small pictures of objects, one painter for each kind."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

from explorer.charts.pictures.images import ImagePainter
from explorer.charts.pictures.sequences import sequence_painter
from explorer.charts.pictures.series import SeriesPainter
from explorer.charts.pictures.spectra import SpectrumPainter
from explorer.charts.pictures.tables import CountPainter, FeaturePainter
from explorer.charts.pictures.texts import TextPainter
from explorer.core.arrays import Floats, Indices
from explorer.core.chart import Chart
from explorer.data.dataset import Dataset
from explorer.data.objects import ObjectKind, Objects


class Painter(Protocol):
    explanation: str
    square: bool

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        """The object, set against the object `reference` if that helps, for `width` pixels.

        None for an object that is absent.
        """


@runtime_checkable
class Profiler(Protocol):
    def profile(self, support: Indices, weights: Floats, code: int, width: int) -> Chart | None:
        """A mixture of objects, drawn as one of them is, in the colour of the class `code`."""


@runtime_checkable
class Ruler(Protocol):
    def length(self, index: int) -> int:
        """How far the object's picture reaches along x, in a unit that all pictures share."""


_PAINTERS: dict[ObjectKind, Callable[[Dataset, Objects], Painter]] = {
    "sequences": sequence_painter,
    "series": SeriesPainter,
    "features": FeaturePainter,
    "counts": CountPainter,
    "spectra": SpectrumPainter,
    "texts": TextPainter,
    "images": ImagePainter,
}


def painter_for(data: Dataset) -> Painter | None:
    """None if the data holds only dissimilarities, or only categories such as alleles."""
    objects = data.objects
    if objects is None or (objects.levels and len(objects.levels) == len(objects.items[0])):
        return None
    return _PAINTERS[objects.kind](data, objects)
