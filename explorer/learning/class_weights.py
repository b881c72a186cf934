"""Making a miss of one class cost more than a miss of another.

The prototypes stay where training put them, and only the borders between the classes move. With
`exp(-d / temperature)` as a class's likelihood, the cheapest decision is the one with the least
`d - temperature * log(weight)`. So held-out scores tell what any weights would have done.
"""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.wording import figure, listed, quoted
from explorer.learning.costs import importances
from explorer.learning.mixtures import softmax
from explorer.learning.model import Model
from explorer.learning.solvers import without_own_weight

NO_CHANCE = -1e4
"""The score of a class that has no prototype, which no weight makes up for."""
_LEAST_WEIGHT, _MOST_WEIGHT = 1e-12, 1e12
# The temperature lies within this factor of the typical gap between the two nearest classes.
_REACH = 30.0
# A prototype that is little more than one object would leave that object infinitely far away.
_LARGEST_GAP = 4.0


def read_class_weight(wanted: Any, codes: Indices, classes: NDArray[Any]) -> dict[str, float]:
    """Read `class_weights` as the weights that are not 1, by the names of their classes."""
    names = [str(name) for name in classes.tolist()]
    if wanted is None:
        return {}
    if isinstance(wanted, str) and wanted == "balanced":
        # Training has already made up for a part of the difference in size.
        totals = np.bincount(codes[codes >= 0], importances(codes)[codes >= 0])
        wanted = {
            names[at]: round(totals.max() / totals[at], 2) for at in np.flatnonzero(totals).tolist()
        }
    if not isinstance(wanted, Mapping):
        raise InputError(
            f"class_weights is {wanted!r}. Give “balanced”, or classes with their weights, such as "
            f"{names[-1] if names else 'ill'}=3."
        )
    known = dict(zip([*names, *classes.tolist()], names * 2, strict=True))
    weights = {}
    for name, weight in wanted.items():
        if (found := known.get(name, known.get(str(name)))) is None:
            raise InputError(
                f"class_weights names {quoted(str(name))}, which is not a class of the training "
                f"objects. The classes are {listed(names)}."
            )
        if not (isinstance(weight, Real) and _LEAST_WEIGHT <= float(weight) <= _MOST_WEIGHT):
            raise InputError(
                f"The weight of {quoted(found)} is {weight!r}. Give a number above 0, such as 3 to "
                "make it count three times."
            )
        weights[found] = float(weight)
    return {name: weights[name] for name in names if weights.get(name, 1) != 1}


def weighed(model: Model, weights: Mapping[str, float], values: Floats, codes: Indices) -> Model:
    """Give a model class weights. `values` is `to_objects` of the objects that it learnt from."""
    fitted = temperature(model, values, codes) if weights else 1.0
    return replace(model, class_weights=dict(weights), temperature=fitted)


def temperature(model: Model, values: Floats, codes: Indices) -> float:
    """Find the gap in dissimilarity that multiplies the odds of a class by e.

    It is a logistic fit to the labelled objects, each without its own weight in the prototypes.
    """
    from scipy.optimize import minimize_scalar

    values, judged = values.copy(), np.isin(codes, model.labels) & (codes >= 0)
    if len(np.unique(model.labels)) < 2 or not judged.any():
        return 1.0
    for row, p in zip(values, model.prototypes, strict=True):
        row[p.support] = without_own_weight(row[p.support], p.weights)
    present, codes = np.unique(model.labels), codes[judged]
    nearest = _of_each_class(model, values[:, judged])[present].astype(np.float64)
    gaps = nearest - nearest[present.searchsorted(codes), np.arange(len(codes))]
    leads = np.diff(np.partition(nearest, 1, axis=0)[:2], axis=0)
    typical = float(np.median(leads) or leads.mean()) or 1.0
    gaps, shares = (gaps / typical).clip(-_LARGEST_GAP), importances(codes)
    # By Laplace's rule, as classes that never overlap would give a temperature of zero.
    doubt = 1 / (len(codes) + 2)

    def loss(log_temperature: float) -> float:
        scale = np.exp(-log_temperature)
        return float(shares @ (softmax(-scale * gaps)[1] + scale * doubt))

    best = minimize_scalar(loss, bounds=(-np.log(_REACH), np.log(_REACH)), method="bounded")
    return typical * float(np.exp(best.x))


def log_odds(model: Model, values: Floats) -> Floats:
    """Score each class against the nearest, (objects, classes), before any class weights."""
    nearest = _of_each_class(model, values)
    return np.maximum((nearest.min(axis=0) - nearest) / model.temperature, NO_CHANCE).T


def _of_each_class(model: Model, values: Floats) -> Floats:
    """The dissimilarities to each class's nearest prototype, (classes, objects)."""
    nearest = np.full((len(model.classes), values.shape[1]), np.inf, np.float32)
    for label, row in zip(model.labels, values, strict=True):
        np.minimum(nearest[label], row, out=nearest[label])
    return nearest


def weights_phrase(weights: Mapping[str, float]) -> str:
    """Write class weights briefly: “died” counts 3 times."""
    return ", ".join(f"“{name}” counts {figure(weight)} times" for name, weight in weights.items())
