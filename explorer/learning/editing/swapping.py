"""Refining a model of deciding cases: exchanging a prototype's cases where that clearly pays."""

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.learning.assignment import smallest
from explorer.learning.costs import GLVQCost
from explorer.learning.deciding_cases import Reduction
from explorer.learning.editing.context import Context
from explorer.learning.editing.weighting import (
    even,
    herd,
    kin,
    required_objects,
    reweighted,
    row_of,
    with_prototype,
)
from explorer.learning.model import Model
from explorer.learning.reporting import Reporter

_CANDIDATES = 200
# In misclassified objects. Among so many candidates, a smaller gain is mostly luck.
_WORTH_A_CHANGE = 1.5


def with_better_cases(
    model: Model, context: Context, moving: Mask, reporter: Reporter
) -> tuple[Model, Mask, float]:
    """The model, which of the `moving` prototypes got new cases, and the GLVQ slope used."""
    assert context.sparsity
    data, codes = context.dissimilarities, context.codes
    reduction = Reduction(model, data, codes, context.sparsity, reporter.heartbeat)
    values = model.to_objects(data, reporter.heartbeat)
    slope = reduction.slope(values)
    cost, judged = GLVQCost(model.labels, codes, slope), np.isin(codes, model.labels).sum()
    least, changed = cost(values.copy())[0], np.zeros_like(moving)
    for index in np.flatnonzero(moving).tolist():
        reporter.step(index / len(moving), "Choosing the deciding cases")
        trial = values.copy()
        cases = _swapped(reduction, context, trial, index, slope)
        new = reweighted(model, context, model.prototypes[index], even(cases, model.n_objects))
        trial[index] = row_of(model, context, new)
        if (lower := cost(trial.copy())[0]) < least - _WORTH_A_CHANGE / judged:
            model, values, least = with_prototype(model, index, new), trial, lower
            changed[index] = True
    return model, changed, slope


def _swapped(
    reduction: Reduction, context: Context, values: Floats, index: int, slope: float
) -> Indices:
    model, prototype = reduction.model, reduction.model.prototypes[index]
    support, needed = prototype.support, required_objects(prototype, context)
    held = np.searchsorted(support, np.concatenate([needed, np.setdiff1d(support, needed)]))
    cases = support[herd(model, context, support, values[index, support], reduction.k, held)]
    members = np.flatnonzero(kin(prototype, context))
    pool = np.union1d(cases, members[smallest(values[index, members], _CANDIDATES)])
    return reduction.swapped(values, index, cases, pool, slope, len(needed))
