"""What the iterative maps start from: an order, a unit and a layout that ignore the row order."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, within
from explorer.learning.maps.classical import principal_coordinates

_NUDGE = 1e-4
_TEXT = "Preparing the map"


@dataclass(frozen=True, eq=False)
class Start:
    """The objects in canonical order, with their classical map (n, 2) in units of `unit`.

    An optimiser magnifies rounding, so the same map needs the same sums in the same order.
    `places` holds each original object's position in that order.
    """

    dissimilarities: Dissimilarities
    unit: Geometry
    places: Indices
    layout: Floats

    def restore(self, layout: Floats) -> Floats:
        """A layout as coordinates: centred, float64 and in the caller's order."""
        coordinates = layout[self.places].astype(np.float64)
        return coordinates - layout.mean(axis=0, dtype=np.float64)


def classical_start(dissimilarities: Dissimilarities, progress: Progress) -> Start:
    """The start of an iterative map. Its layout is all zero only if the dissimilarities are."""
    n = len(dissimilarities)
    largest = 0.0
    for part in row_blocks(n, n):
        progress(Step(0.1 * part.start / n, _TEXT))
        largest = max(largest, float(dissimilarities.block(part).max()))
    unit = Geometry("given", largest or 1.0)
    order = _canonical_order(dissimilarities, unit, within(progress, 0.1, 0.4))
    ordered = dissimilarities.subset(order)
    layout = principal_coordinates(ordered, 2, unit.scale, within(progress, 0.4, 1.0))
    layout += _NUDGE * layout.std() * _nudges(ordered, unit)
    return Start(ordered, unit, np.argsort(order), layout.astype(np.float32))


def distinct_objects(
    dissimilarities: Dissimilarities, progress: Progress
) -> tuple[Indices, Indices]:
    """One object of each set with identical rows, and every object's set."""
    n = len(dissimilarities)
    unit = Geometry("given", dissimilarities.typical_value)
    factors = np.random.default_rng(0).integers(2**64, size=n, dtype=np.uint64)
    hashes = np.empty(n, np.uint64)
    for part in row_blocks(n, n):
        progress(Step(part.start / n, _TEXT))
        hashes[part] = _bits(dissimilarities, part, unit) @ factors
    _, first, sets = np.unique(hashes, return_index=True, return_inverse=True)
    distinct = np.sort(first)
    return distinct, np.searchsorted(distinct, first[sets])


def _canonical_order(
    dissimilarities: Dissimilarities, unit: Geometry, progress: Progress
) -> Indices:
    """Sort by a sum over each row, and ties by a sum that weighs each column by its own sum.

    The floats' bits are added as integers, which is exact in any order.
    """
    n = len(dissimilarities)
    sums, weighted = np.empty(n, np.uint64), np.zeros(n, np.uint64)
    for part in row_blocks(n, n):
        progress(Step(part.start / n, _TEXT))
        bits = _bits(dissimilarities, part, unit)
        sums[part] = bits.sum(axis=1)
        # By symmetry, these rows are also every object's columns.
        weighted += np.einsum("i,ij->j", sums[part] * (sums[part] >> 7 | 1), bits)
    return np.lexsort((weighted, sums))


def _bits(dissimilarities: Dissimilarities, rows: slice, unit: Geometry) -> Indices:
    # `abs` turns -0.0 into 0.0.
    return np.abs(unit.apply(dissimilarities.block(rows))).view(np.uint32).astype(np.uint64)


def _nudges(dissimilarities: Dissimilarities, unit: Geometry) -> Floats:
    """Shifts (n, 2) that part different objects on one spot, but not identical ones."""
    n = len(dissimilarities)
    rng = np.random.default_rng(0)
    some = rng.permutation(n)[:64]
    waves = rng.normal(scale=100, size=(len(some), 2))
    return np.sin(unit.apply(dissimilarities.block(some)).T @ waves)
