"""Judging an object as if it were new: without itself and its replicates."""

from collections.abc import Callable

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.matrix.neighbours import columns_to, least_in_rows
from explorer.core.matrix.protocol import Rows
from explorer.core.progress import Progress, Step
from explorer.learning.editing.context import Context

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


def neighbours(
    context: Context, objects: Indices, witnesses: Indices, count: int, progress: Progress
) -> Indices:
    """Each object's nearest `witnesses`, as places among them; -1 where there are too few."""
    sets, count = context.replicate_sets, min(count, len(witnesses) - 1)
    columns = columns_to(context.dissimilarities, witnesses, len(objects), progress)
    found, across = np.empty((len(objects), count), np.intp), sets[witnesses]
    for part in row_blocks(len(objects), 1, columns.height):
        progress(Step(part.start / len(objects), "Looking for doubtful labels"))
        keys = columns.keys(objects[part])
        keys[sets[objects[part], None] == across] = np.inf
        nearest, gaps = least_in_rows(keys, count)
        found[part] = np.where(np.isinf(gaps), -1, nearest)
    return found
