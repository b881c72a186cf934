"""Judging an object as if it were new: without itself and its replicates."""

from collections.abc import Callable

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.matrix.blocks import Rows

# A mixture with less left than this was little but the objects that were taken out.
_LEAST_REST = 0.02


def without_replicates(
    values: Floats, weights: Floats, sets: Indices, among: Callable[[Indices], Rows]
) -> Floats:
    """Each object's dissimilarity to what is left of each mixture without the object's set.

    `values` and `weights` are (mixtures, objects), and `among` gives the square block of some of
    those objects. It is infinite where nothing is left.
    """
    # With d the values, A the set's weight, t = D @ a and v = a @ t / 2 within the set:
    # d' = (d - t) / (1 - A) + (a @ d - v) / (1 - A)**2, the last product within the set too.
    rest, own = 1 - weights, weights * values
    values = values.copy()
    order = np.argsort(sets, kind="stable")
    starts = np.flatnonzero(np.r_[True, np.diff(sets[order]) != 0, True])
    for run in np.flatnonzero(np.diff(starts) > 1):
        members = order[starts[run] : starts[run + 1]]
        inside = weights[:, members]
        sums = inside @ among(members)
        rest[:, members] = 1 - inside.sum(axis=1, keepdims=True)
        own[:, members] = np.vecdot(inside, values[:, members] - sums / 2)[:, None]
        values[:, members] -= sums
    left = np.maximum(rest, _LEAST_REST)
    return np.where(rest > _LEAST_REST, values / left + own / left**2, np.inf)
