"""Judging an object as if it were new: without itself and its replicates."""

from collections.abc import Callable

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.learning.editing.context import Context

# A mixture with less left than this was little but the objects that were taken out.
_LEAST_REST = 0.02


def replicate_sets(context: Context) -> Indices:
    """A number for each object that only its replicates share."""
    alone = -1 - np.arange(len(context.codes))
    return alone if context.groups is None else np.where(context.groups < 0, alone, context.groups)


def without_replicates(
    values: Floats, weights: Floats, sets: Indices, among: Callable[[Indices], Floats]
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
    context: Context, objects: Indices, count: int, heartbeat: Callable[[float], None]
) -> Indices:
    """Each object's nearest among `objects`, as places in it; -1 where there are too few."""
    sets, n = replicate_sets(context)[objects], len(objects)
    columns = None if n == len(context.codes) else objects
    count = min(count, n - 1)
    found = np.empty((n, count), np.intp)
    for part in row_blocks(n, len(context.codes)):
        heartbeat(part.start / n)
        rows = context.dissimilarities.block(objects[part], columns)
        rows = rows.astype(np.result_type(rows.dtype, np.float32))
        if context.groups is None:
            np.fill_diagonal(rows[:, part], np.inf)
        else:
            rows[sets[part, None] == sets] = np.inf
        nearest = np.argpartition(rows, count - 1, axis=1)[:, :count]
        gaps = np.take_along_axis(rows, nearest, axis=1)
        nearest[np.isinf(gaps)] = -1
        found[part] = np.take_along_axis(nearest, gaps.argsort(axis=1), axis=1)
    return found
