"""Neighbouring errors that one more prototype would mend."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.matrix import limits
from explorer.core.matrix.sampling import drawn
from explorer.core.progress import Progress, Step, silent
from explorer.learning.editing.context import Context
from explorer.learning.editing.edits import created
from explorer.learning.editing.held_out import without_replicates
from explorer.learning.editing.weighting import row_of
from explorer.learning.model import Model

_POCKET_SIZES = (3, 5, 8, 13, 21, 34, 55, 89)
_MOST_ERRORS, _MOST_SEEDS = 300, 24
_POCKETS_PER_CLASS = 3
_LEAST_GAIN = 2


@dataclass(frozen=True, eq=False)
class Pocket:
    objects: Indices
    label: int
    fixed: int
    """How many wrong decisions a prototype made of the objects would set right."""
    broken: int


def error_pockets(
    model: Model, values: Floats, context: Context, progress: Progress = silent
) -> list[Pocket]:
    """Groups of misclassified objects whose even mixture would gain as a prototype, best first."""
    if not len(model.classes):
        return []
    judged = np.flatnonzero(context.usable & (context.codes >= 0))
    codes, best = context.codes[judged], values.min(axis=0)[judged]
    right = model.labels[values.argmin(axis=0)[judged]] == codes
    labels, pockets = np.unique(codes[~right]).tolist(), []
    for done, label in enumerate(labels):
        mendable, at_risk = ~right & (codes == label), right & (codes != label)
        errors = np.flatnonzero(mendable)
        for _ in range(_POCKETS_PER_CLASS):
            progress(Step(done / len(labels), "Looking for pockets of errors"))
            members = _best_pocket(model, context, judged, errors, best, at_risk)
            if not len(members):
                break
            new = created(model, context, judged[members], label).prototypes[-1]
            won = row_of(model, context, new)[judged] < best
            fixed, broken = int((won & mendable).sum()), int((won & at_risk).sum())
            if fixed - broken >= _LEAST_GAIN:
                pockets.append(Pocket(judged[members], label, fixed, broken))
            errors = np.setdiff1d(errors[~won[errors]], members)
    return sorted(pockets, key=lambda pocket: pocket.broken - pocket.fixed)


def _best_pocket(
    model: Model, context: Context, judged: Indices, errors: Indices, best: Floats, at_risk: Mask
) -> Indices:
    """Of the errors around each of some seeds, those that gain most; none if none gains.

    A member counts as mended only if the others would win it. Any mixture of a few objects wins
    those very objects, which says nothing about new ones.
    """
    if len(errors) < _POCKET_SIZES[0]:
        return errors[:0]
    step, rivals = -(-len(errors) // _MOST_ERRORS), np.flatnonzero(at_risk)
    errors, worth, risk = errors[::step], 1, 1.0
    if len(rivals) > limits.ERROR_GROUPS.most:
        # Both are samples now, in which each stands for several.
        worth, risk = step, len(rivals) / limits.ERROR_GROUPS.most
        rivals = rivals[drawn(len(rivals), limits.ERROR_GROUPS.most, seed=8)]
    first = np.arange(len(errors))
    part = context.dissimilarities.subset(judged[np.r_[errors, rivals]])
    rows = part.rows(first, model.geometry)
    among = np.eye(len(errors), dtype=np.float32) @ rows.take(first, axis=1)
    ranks = among[:: -(-len(errors) // _MOST_SEEDS)].argsort(axis=1).argsort(axis=1)
    chosen = np.unique(np.concatenate([ranks < size for size in _POCKET_SIZES]), axis=0)
    weights = (chosen / chosen.sum(axis=1, keepdims=True)).astype(np.float32)
    sums = weights @ rows
    trials = sums - np.vecdot(weights, sums[:, first])[:, None] / 2
    sets = context.replicate_sets[judged[errors]]
    as_new = without_replicates(trials[:, first], weights, sets, lambda i: among[np.ix_(i, i)])
    broken = (trials[:, len(errors) :] < best[rivals]).sum(axis=1)
    gains = worth * (as_new < best[errors]).sum(axis=1) - risk * broken
    return errors[chosen[gains.argmax()]] if gains.max() >= _LEAST_GAIN else errors[:0]
