"""The nearest objects on landmark data: shortlisted by the factor, and ranked by true entries."""

from weakref import WeakKeyDictionary

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.geometry import Geometry
from explorer.core.matrix.landmarks import Landmarked, affordable
from explorer.learning.assignment import smallest
from explorer.learning.model import Model, Prototype

_SECONDS, _MOST_PAIRS = 0.015, 150_000
_SHORTLIST, _SHORTEST_LIST, _LONGEST_LIST = 64, 16, 2000
_FEWEST_JUDGES, _MOST_JUDGES, _SPREAD_SAMPLE = 16, 2000, 150
_MOST_NEIGHBOURS = 5000
_KEPT_LISTS = 3

_RANKED: WeakKeyDictionary[Prototype, dict[object, Floats]] = WeakKeyDictionary()


def nearest_to(
    model: Model,
    index: int,
    data: Landmarked | None,
    estimates: Floats,
    among: Indices,
    count: int,
) -> tuple[Indices, Floats]:
    """The `count` nearest of `among`, nearest first, and their dissimilarities in the geometry.

    `estimates` is the prototype's row. Without landmark `data`, it is taken as it is.
    """
    prototype, geometry = model.prototypes[index], model.geometry
    if data is None or not len(among) or model.has_few_objects or data.is_exact(geometry):
        nearest = among[smallest(estimates[among], count)]
        return nearest, estimates[nearest]
    pairs = min(affordable(data, _SECONDS), _MOST_PAIRS)
    length = _SHORTLIST if pairs > _SHORTLIST**2 else _SHORTEST_LIST
    length = max(length, min(pairs // len(prototype.support), _LONGEST_LIST))
    # In steps, so that asking for one more seldom measures anew.
    length *= -(-2 * max(count, 1) // length)
    listed = np.sort(among[smallest(estimates[among], length)])
    key = data.source, data.basis, geometry, listed.tobytes()
    ranked = _RANKED.setdefault(prototype, {})
    if (values := ranked.get(key)) is None:
        judges = min(max(pairs // len(listed), _FEWEST_JUDGES), _MOST_JUDGES)
        values = _true_values(data, geometry, prototype, listed, estimates[listed], judges)
        if len(ranked) > _KEPT_LISTS:
            ranked.clear()
        ranked[key] = values
    best = smallest(values, count)
    return listed[best], values[best]


def nearest_to_object(
    data: Landmarked, index: int, among: Indices, count: int
) -> tuple[Indices, Floats]:
    """Likewise, in the unit of the data. All are measured if that is quick."""
    one, pairs = np.array([index]), min(affordable(data, _SECONDS), _MOST_NEIGHBOURS)
    if (length := max(pairs, _SHORTEST_LIST, 2 * count)) < len(among):
        among = np.sort(among[smallest(data.rough_block(one)[0, among], length)])
    values = data.block(one, among)[0].astype(np.float64)
    best = smallest(values, count)
    return among[best], values[best]


def _true_values(
    data: Landmarked,
    geometry: Geometry,
    prototype: Prototype,
    objects: Indices,
    estimates: Floats,
    judges: int,
) -> Floats:
    """`D @ a - a @ D @ a / 2` at the objects: the factor's value, plus its error.

    The error is measured against the whole support if that has at most `judges` objects, and
    otherwise against that many, drawn by weight.
    """
    support, weights, places = prototype.support, prototype.weights, data.places(geometry)

    def errors(rows: Indices, columns: Indices) -> Floats:
        rough = places.of(columns).products(places.of(rows).gathered())
        return geometry.apply(data.block(rows, columns)) - rough

    # An object's entry to itself is the factor's worst, and is known without measuring.
    own = np.zeros(len(data))
    own[support] = weights
    to_itself = -2 * places.spreads(places.of(objects).gathered()) * own[objects]
    drawn, shares = _drawn(support, weights, judges, 0.5)
    sums = np.where(objects[:, None] == drawn, 0, errors(objects, drawn)) @ shares + to_itself
    side = min(judges, _SPREAD_SAMPLE)
    (rows, down), (columns, across) = (_drawn(support, weights, side, at) for at in (0.25, 0.75))
    return estimates + sums - down @ errors(rows, columns) @ across / 2


def _drawn(support: Indices, weights: Floats, size: int, offset: float) -> tuple[Indices, Floats]:
    """Systematic sampling, which gives heavy objects nearly their exact weight."""
    if len(support) <= size:
        return support, weights
    reach = np.cumsum(weights, dtype=np.float64)
    places = np.searchsorted(reach, (np.arange(size) + offset) / size * reach[-1])
    places, times = np.unique(places, return_counts=True)
    return support[places], times / size
