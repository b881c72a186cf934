"""What a map shows: the data on a plane, in the user's chosen style."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.charts.chart import Mark, Points
from explorer.charts.encoding import CLASS, PREDICTION, PROTOTYPE, Encoding, encode
from explorer.core.arrays import Floats, Indices, Mask
from explorer.data.dataset import Dataset
from explorer.learning.model import Model
from explorer.study.atlas import Plane
from explorer.study.readout import Readout

NO_VALUE = ""


@dataclass(frozen=True)
class MapStyle:
    colour_by: str | None = None
    """A key of `encoding_titles`; None for the class, or else the prototype."""
    marker_by: str | None = None
    """None to follow the colours."""
    hidden: frozenset[tuple[str, str]] = frozenset()
    """Pairs of an encoding's key and a category's name, or NO_VALUE."""
    outlines: str | None = None
    """A key of `OUTLINES`."""
    graph: bool = False
    mistakes: bool = True
    names: bool = True


@dataclass(frozen=True, eq=False)
class MapScene:
    data: Dataset
    plane: Plane
    readout: Readout | None = None
    style: MapStyle = MapStyle()

    @cached_property
    def places(self) -> Floats:
        return self.plane.coordinates

    @cached_property
    def colours(self) -> Encoding:
        return encode(self.style.colour_by, self.data, self.readout, shades=True)

    @cached_property
    def markers(self) -> Encoding:
        if self.style.marker_by in (None, self.colours.key):
            return self.colours
        return encode(self.style.marker_by, self.data, self.readout, shades=False)

    @cached_property
    def visible(self) -> Mask:
        return self._shown(self.colours, self.colours.codes) & self._shown(
            self.markers, self.markers.codes
        )

    @property
    def point_size(self) -> float:
        return float(np.clip(round(18.5 - 3.6 * np.log10(len(self.data))), 3, 10))

    def object_points(self, objects: Indices, growth: float = 0, opacity: float = 1) -> Points:
        width = len(self.markers.names) + 1
        looks, which = np.unique(
            (self.colours.codes[objects] + 1) * width + self.markers.codes[objects] + 1,
            return_inverse=True,
        )
        size = self.point_size + growth
        marks = tuple(
            Mark(self.colours.colour(colour - 1), self.markers.shape(shape - 1), size, opacity)
            for colour, shape in (divmod(look, width) for look in looks.tolist())
        )
        return Points(self.places[objects], marks, which)

    def prototype_looks(self, model: Model) -> list[tuple[str, str]]:
        """Each prototype's colour and shape: those of the objects that it stands for."""
        colours = self._prototype_codes(self.colours, model).tolist()
        shapes = self._prototype_codes(self.markers, model).tolist()
        return [
            (self.colours.colour(colour), self.markers.shape(shape))
            for colour, shape in zip(colours, shapes, strict=True)
        ]

    def visible_prototypes(self, model: Model) -> Indices:
        shown = np.ones(len(model.prototypes), bool)
        for encoding in (self.colours, self.markers):
            codes = self._prototype_codes(encoding, model)
            shown &= (codes < 0) | self._shown(encoding, codes)
        return np.flatnonzero(shown)

    def _prototype_codes(self, encoding: Encoding, model: Model) -> Indices:
        if encoding.key in (CLASS, PREDICTION):
            return model.labels
        if encoding.key == PROTOTYPE and self.readout and model is self.readout.model:
            return np.arange(len(model.prototypes))
        return np.full(len(model.prototypes), -1)

    def _shown(self, encoding: Encoding, codes: Indices) -> Mask:
        names = (*encoding.names, NO_VALUE)
        return np.array([(encoding.key, name) not in self.style.hidden for name in names])[codes]
