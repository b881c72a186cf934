"""Finding idle prototypes, groups of errors and isolated objects that are worth a look."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, row_blocks
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import drawn
from explorer.core.progress import Progress, Step, silent, within
from explorer.data.kinds import kind_of
from explorer.data.objects import Objects
from explorer.learning.editing.edits import created
from explorer.learning.editing.suspect_labels import without_replicates
from explorer.learning.editing.weighting import Context, row_of
from explorer.learning.model import Model

# Twins are closer to each other than this share of their objects' dissimilarity to them.
_TWIN_GAP = 0.02
_FEW_DECISIONS = 0.01
_GROUP_SIZES = (3, 5, 8, 13, 21, 34, 55, 89)
_MOST_ERRORS, _MOST_SEEDS = 300, 24
_GROUPS_PER_CLASS = 3
_LEAST_GAIN = 2
_ISOLATED_TEXT = "Looking for stray objects"
# An object is isolated if its nearest neighbour is this many times as far as nine in ten pairs.
_FAR, _USUAL_PAIRS = 2.0, 0.9
# Failures resemble each other. So an object is also isolated if all but a few are this many
# times as far as the median pair, unless that holds for so many that it is nothing special.
_REMOTE, _COMPANIONS, _MOST_REMOTE_SHARE = 1.9, 5, 0.03
# Among fewer objects, a single isolated one is part of too many pairs to stand out.
_FEWEST_OBJECTS = 25
_SCREENS, _MOST_CHECKED = 32, 30
_SECONDS = 0.3


@dataclass(frozen=True)
class Idle:
    """A prototype that the model can do without."""

    index: int
    twin: int | None
    """The prototype that does the same work; None if there is none, and this one wins nothing."""


def idle_prototypes(model: Model, values: Floats, context: Context) -> list[Idle]:
    """Find prototypes that can all be deleted together. `values` is `model.to_objects(...)`."""
    labels, left = model.labels, model.handicapped(values[:, context.usable])
    if not left.size:
        return []
    winners = left.argmin(axis=0)
    sizes = np.bincount(winners, minlength=len(labels))
    gone, needed = np.zeros(len(labels), bool), np.array([p.pinned for p in model.prototypes])
    found = []
    # Of two twins, the one that the user has written about stays, or else the busier one.
    described = np.array([bool(p.name or p.note or p.required) for p in model.prototypes])
    for index in np.lexsort((-np.arange(len(labels)), sizes, described)).tolist():
        allies = np.flatnonzero((labels == labels[index]) & ~gone)
        allies = allies[allies != index]
        if needed[index] or not len(allies):
            continue
        field = np.flatnonzero(winners == index)
        others = np.flatnonzero(~gone & (np.arange(len(labels)) != index))
        heirs = others[left[np.ix_(others, field)].argmin(axis=0)]
        # The dissimilarity between two mixtures: one's mean over the other, less that one's spread.
        prototype = model.prototypes[index]
        gaps = np.abs(values[:, prototype.support] @ prototype.weights - prototype.spread)
        twin = int(allies[gaps[allies].argmin()])
        won = np.abs(values[index, context.usable][(winners == index) | (winners == twin)])
        alike = gaps[twin] <= _TWIN_GAP * won.sum() / max(len(won), 1) + 1e-6
        changed = labels[heirs] != labels[index] if labels[index] >= 0 else heirs != twin
        if len(field) and not (alike and changed.sum() <= _FEW_DECISIONS * len(field)):
            continue
        needed[twin] |= alike
        gone[index], winners[field] = True, heirs
        found.append(Idle(index, twin if alike else None))
    return sorted(found, key=lambda idle: idle.index)


@dataclass(frozen=True, eq=False)
class ErrorGroup:
    """Misclassified objects of one class that a further prototype would set right."""

    objects: Indices
    label: int
    fixed: int
    """How many wrong decisions a prototype made of the objects would set right."""
    broken: int


def error_groups(
    model: Model, values: Floats, context: Context, progress: Progress = silent
) -> list[ErrorGroup]:
    """Find groups of errors whose even mixture would gain as a prototype, the best first."""
    if not len(model.classes):
        return []
    judged = np.flatnonzero(context.usable & (context.codes >= 0))
    codes, least = context.codes[judged], model.handicapped(values).min(axis=0)[judged]
    right = model.labels[model.winners(values)[judged]] == codes
    labels, groups = np.unique(codes[~right]).tolist(), []
    for done, label in enumerate(labels):
        mendable, at_risk = ~right & (codes == label), right & (codes != label)
        errors, best = np.flatnonzero(mendable), least - model.class_handicaps[label]
        for _ in range(_GROUPS_PER_CLASS):
            progress(Step(done / len(labels), "Looking for pockets of errors"))
            members = _best_group(model, context, judged, errors, best, at_risk)
            if not len(members):
                break
            new = created(model, context, judged[members], label).prototypes[-1]
            won = row_of(model, context, new)[judged] < best
            fixed, broken = int((won & mendable).sum()), int((won & at_risk).sum())
            if fixed - broken >= _LEAST_GAIN:
                groups.append(ErrorGroup(judged[members], label, fixed, broken))
            errors = np.setdiff1d(errors[~won[errors]], members)
    return sorted(groups, key=lambda group: group.broken - group.fixed)


def _best_group(
    model: Model, context: Context, judged: Indices, errors: Indices, best: Floats, at_risk: Mask
) -> Indices:
    """Pick the errors around one of some seeds that gain most; none if none gains.

    A member counts as mended only if the others would win it. Any mixture of a few objects wins
    those very objects, which says nothing about new ones.
    """
    if len(errors) < _GROUP_SIZES[0]:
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
    chosen = np.unique(np.concatenate([ranks < size for size in _GROUP_SIZES]), axis=0)
    weights = (chosen / chosen.sum(axis=1, keepdims=True)).astype(np.float32)
    sums = weights @ rows
    trials = sums - np.vecdot(weights, sums[:, first])[:, None] / 2
    sets = context.replicate_sets[judged[errors]]
    as_new = without_replicates(trials[:, first], weights, sets, lambda i: among[np.ix_(i, i)])
    broken = (trials[:, len(errors) :] < best[rivals]).sum(axis=1)
    gains = worth * (as_new < best[errors]).sum(axis=1) - risk * broken
    return errors[chosen[gains.argmax()]] if gains.max() >= _LEAST_GAIN else errors[:0]


@dataclass(frozen=True)
class IsolatedObject:
    """An object that is far from all others, or from all but a few."""

    object: int
    gap: float
    """To its nearest neighbour."""
    usual: float
    """Nine in ten pairs are no farther apart."""
    companions: int = 0
    """If it is one of a few that are isolated together: the nearest that `gap` disregards.
    `usual` is then the median."""


def empty_objects(objects: Objects | None, among: Indices) -> Indices:
    """Find objects with no letter, count or signal. Zero is an ordinary value of other kinds."""
    return among[:0] if objects is None else among[kind_of(objects).empty(objects)[among]]


def far_objects(
    dissimilarities: Dissimilarities, among: Indices, progress: Progress
) -> list[IsolatedObject]:
    """Find the isolated objects, the farthest first."""
    n, part = len(among), dissimilarities.subset(among)
    if n < _FEWEST_OBJECTS:
        return []
    some = part.sample(limits.USUAL_GAP, seed=0)
    pairs = part.square(some, within(progress, 0, 0.1), _ISOLATED_TEXT)
    if not pairs.any():
        return []
    median, usual = np.quantile(pairs[pairs > 0].astype(float), (0.5, _USUAL_PAIRS)).tolist()
    # An isolated object is far from any few objects, which rules out nearly all others.
    screens, gaps, wider = some[:_SCREENS], np.empty(n), np.empty(n)
    columns = part.columns_to(screens, n, within(progress, 0.1, 0.1))
    for strip in row_blocks(n, 1, columns.height):
        progress(Step(0.1 + 0.6 * strip.start / n, _ISOLATED_TEXT))
        objects = np.arange(strip.start, strip.stop)
        keys = columns.keys(objects)
        keys[objects[:, None] == screens] = np.inf
        keys.sort(axis=1)
        gaps[strip] = columns.values(keys[:, 0])
        wider[strip] = columns.values(keys[:, min(_COMPANIONS, len(screens) - 2)])
    remote = wider > _REMOTE * median
    remote &= remote.mean() <= 2 * _MOST_REMOTE_SHARE
    suspects = np.flatnonzero((gaps > _FAR * usual) | remote)
    suspects = suspects[np.argsort(-(gaps + wider)[suspects], kind="stable")][:_MOST_CHECKED]
    if not len(suspects):
        return []
    # The suspects themselves are the likeliest to be near one another.
    others = np.union1d(suspects, drawn(n, part.budget(_SECONDS) // len(suspects), 1))
    rows = part.read(suspects, others, within(progress, 0.7, 1), _ISOLATED_TEXT)
    lone, together = [], []
    for suspect, row in zip(suspects, rows, strict=True):
        index, nearest = int(among[suspect]), np.sort(row[others != suspect]).tolist()
        if nearest[0] > _FAR * usual:
            lone.append(IsolatedObject(index, nearest[0], usual))
        elif remote[suspect] and (gap := nearest[: _COMPANIONS + 1][-1]) > _REMOTE * median:
            together.append(IsolatedObject(index, gap, median, _COMPANIONS))
    found = lone + together * (len(together) <= _MOST_REMOTE_SHARE * n)
    return sorted(found, key=lambda each: -each.gap)
