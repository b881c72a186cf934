"""The dissimilarities of any mixture of a drag's pieces, held ready for many steps."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.matrix.landmarks import Landmarked, affordable, landmarked
from explorer.core.matrix.protocol import Dissimilarities, weighted_sums
from explorer.learning.model import FEW_OBJECTS, Model, Prototype, places_of

# A step reads this much of a factor at most, and follows its leading components only.
_CELLS_A_STEP, _FEWEST_COMPONENTS = 7_000_000, 32
# Up to this, a step of a prototype with few objects measures its true row.
_SECONDS_A_STEP, _MOST_MEASURED = 0.008, 10_000


@dataclass(frozen=True, eq=False)
class Cut:
    """Object `objects[i]` has the share `within[i]` of the piece `pieces[i]`.

    The first pieces are the `singles`, one object each. The `required` objects stay as they are.
    """

    objects: Indices
    pieces: Indices
    within: Floats
    singles: Indices
    required: Indices
    required_weights: Floats


def held(
    model: Model, index: int, data: Dissimilarities, cut: Cut, row: Floats | None
) -> "HeldRows | HeldPlaces":
    """`row` is the prototype's at the start, if that is known."""
    if known := landmarked(data):
        return HeldPlaces(model, index, known, cut, row)
    return HeldRows(model, data, cut)


class HeldRows:
    def __init__(self, model: Model, data: Dissimilarities, cut: Cut) -> None:
        def sums(weights: Floats, support: Indices) -> Floats:
            return weighted_sums(data, weights[None], support, model.geometry)[0]

        self._singles, self._required = cut.singles, sums(cut.required_weights, cut.required)
        self._rows = np.empty((cut.pieces.max() + 1, len(data)), np.float32)
        model.geometry.apply(data.block(cut.singles), out=self._rows[: len(cut.singles)])
        for piece in range(len(cut.singles), len(self._rows)):
            members = cut.pieces == piece
            self._rows[piece] = sums(cut.within[members], cut.objects[members])

    def to_singles(self, shares: Floats) -> Floats:
        return (shares.astype(np.float32) @ self._rows)[self._singles]

    def finished(self, shares: Floats, moved: Prototype) -> tuple[Prototype, Floats]:
        """The prototype that has these shares of the pieces, with its spread, and its row."""
        sums = shares.astype(np.float32) @ self._rows + self._required
        spread = float(moved.weights @ sums[moved.support].astype(np.float64) / 2)
        return replace(moved, spread=spread), sums - np.float32(spread)


class HeldPlaces:
    """On landmark data. Where the factor is large, a step's row is an estimate."""

    def __init__(
        self, model: Model, index: int, data: Landmarked, cut: Cut, row: Floats | None
    ) -> None:
        self._model, self._data = model, data
        self._places = places = data.places(model.geometry)
        self._singles = places.of(cut.singles)
        self._pieces = places.pooled(cut.pieces, cut.objects, cut.within, cut.pieces.max() + 1)
        self._required = cut.required_weights @ places.of(cut.required).gathered()
        self._leading = rank = len(places.factor.signs)
        if places.factor.basis is not None:
            self._leading = min(max(_CELLS_A_STEP // len(data), _FEWEST_COMPONENTS), rank)
        self._start, self._start_sums = np.zeros((1, rank), np.float32), np.zeros(1, np.float32)
        if self._leading < rank and not model.has_few_objects:
            self._start = places_of([model.prototypes[index]], places)
            if row is None:
                self._start_sums = places.products(self._start)[0]
            else:
                self._start_sums = row + np.float32(places.spreads(self._start)[0])

    def to_singles(self, shares: Floats) -> Floats:
        return self._singles.products((shares @ self._pieces)[None])[0]

    def finished(self, shares: Floats, moved: Prototype) -> tuple[Prototype, Floats]:
        model, data, places = self._model, self._data, self._places
        place = (shares @ self._pieces + self._required)[None]
        shift = (place - self._start)[:, : self._leading]
        if model.has_few_objects:
            few = len(moved.support) <= FEW_OBJECTS
            spreads = model.true_spreads([moved], data) if few else places.spreads(place)
            moved = replace(moved, spread=float(spreads[0]))
            pairs = len(moved.support) * len(data)
            if len(data) <= _MOST_MEASURED and pairs <= affordable(data, _SECONDS_A_STEP):
                return moved, model.rows_of([moved], data)[0]
            spread = moved.spread
        else:
            moved = replace(moved, spread=float(places.spreads(place)[0]))
            place[:, self._leading :] = self._start[:, self._leading :]
            spread = places.spreads(place)[0]
        return moved, places.products(shift)[0] + (self._start_sums - np.float32(spread))
