"""Teaching an edited model further objects, while its prototypes keep their identities."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.building import from_square
from explorer.core.progress import Progress, Step, within
from explorer.learning.assignment import smallest
from explorer.learning.coreset import chances_of, of_all, renumbered
from explorer.learning.editing.edits import created
from explorer.learning.editing.refining import refined
from explorer.learning.editing.weighting import Context, dense, reweighted, sums_within
from explorer.learning.model import Model, Prototype
from explorer.learning.neural_gas import spread_seeds

_MOST_EARLIER, _MOST_NEW = 4_000, 2_000
# New objects that make up a quarter of all replace a prototype with its retrained self.
_SAY_OF_THE_NEW = 4.0
_OBJECTS_A_PROTOTYPE = 10
_TEXT = "Learning from the new objects"


def extended(
    model: Model, context: Context, first: int, supervised: bool, progress: Progress
) -> Model:
    """Teach the model, which is numbered for all objects, those from `first` on.

    Pinned prototypes stay, and a class that only the new objects have gets prototypes.
    """
    rng = np.random.default_rng(first)
    if model.exact_up_to and not model.has_few_objects:
        # Refining has spread it over all objects.
        model = replace(model, exact_up_to=0)
    teaching = np.flatnonzero(context.usable & ((context.codes >= 0) | (not supervised)))
    seen, new = teaching[teaching < first], rng.permutation(teaching[teaching >= first])
    for start in range(0, len(new), _MOST_NEW):
        patch = np.sort(new[start : start + _MOST_NEW])
        stage = within(progress, start / len(new), (start + len(patch)) / len(new))
        model = _with_patch(model, context, seen, patch, supervised, rng, stage)
        seen = np.union1d(seen, patch)
    return model


def _with_patch(
    model: Model,
    context: Context,
    seen: Indices,
    patch: Indices,
    supervised: bool,
    rng: np.random.Generator,
    progress: Progress,
) -> Model:
    objects = np.union1d(_recalled(model, context, seen, rng), patch)
    local = _context_of(objects, context, bool(model.exact_up_to), within(progress, 0, 0))
    left = tuple(_among(prototype, objects, local, model) for prototype in model.prototypes)
    start = Model(left, model.geometry, len(objects), model.classes, model.costs)
    trained = start
    for label in np.setdiff1d(context.codes[patch], [*model.labels, *context.codes[seen], -1]):
        progress(Step(0, _TEXT))
        trained = _with_class(trained, local, int(label), rng)
    if not all(prototype.pinned for prototype in trained.prototypes):
        trained = refined(
            trained, local, supervised, lambda step: progress(Step(0.9 * step.fraction, _TEXT))
        )
    say = min(_SAY_OF_THE_NEW * len(patch) / (len(seen) + len(patch)), 1)
    if len(trained.prototypes) > len(start.prototypes) or context.sparsity:
        say = 1
    n, prototypes = model.n_objects, list(renumbered(trained, objects, model.n_objects).prototypes)
    for index, old in enumerate(model.prototypes):
        progress(Step(0.9 + 0.1 * index / len(prototypes), _TEXT))
        before, after = start.prototypes[index], trained.prototypes[index]
        if old.pinned or after is before:
            prototypes[index] = old
        elif say < 1 and not model.exact_up_to:
            weights = (1 - say) * dense(old, n) + say * dense(prototypes[index], n)
            prototypes[index] = reweighted(model, context, old, weights)
        else:
            if say < 1:
                weights = (1 - say) * dense(before, len(objects)) + say * dense(after, len(objects))
                after = reweighted(trained, local, after, weights)
            support = objects[after.support]
            prototypes[index] = replace(
                old, support=support, weights=after.weights, spread=after.spread
            )
    result = replace(model, prototypes=tuple(prototypes), costs=trained.costs)
    if not model.exact_up_to:
        return result
    return replace(result, exact_up_to=of_all(trained, objects, n).exact_up_to)


def _recalled(model: Model, context: Context, seen: Indices, rng: np.random.Generator) -> Indices:
    """Pick the earlier objects that train with a patch: a sample, and what prototypes rest on.

    A model from patches recalls only the objects that it carries, the heavier ones first.
    """
    codes = context.codes + 1
    sizes = 1 / np.sqrt(np.bincount(codes[seen])[codes[seen]])
    if model.exact_up_to and not context.sparsity:
        weights = sum(dense(prototype, model.n_objects) for prototype in model.prototypes)
        seen = np.flatnonzero(weights)
        sizes = np.asarray(weights)[seen]
    sample = seen[rng.random(len(seen)) < chances_of(sizes, _MOST_EARLIER)]
    heaviest = (
        p.support[
            smallest(
                -p.weights,
                limits.EXACT_PROTOTYPE.most if context.sparsity is None else len(p.support),
            )
        ]
        for p in model.prototypes
    )
    required = np.array([index for p in model.prototypes for index in p.required], np.intp)
    return np.unique(np.concatenate([sample, required, *heaviest]))


def _context_of(objects: Indices, whole: Context, exact: bool, progress: Progress) -> Context:
    part = whole.dissimilarities.subset(objects)
    if exact or whole.sparsity:
        part = from_square(whole.dissimilarities.square(objects, progress, _TEXT))
    groups = None if whole.groups is None else whole.groups[objects]
    codes, usable = whole.codes[objects], whole.usable[objects]
    return replace(whole, dissimilarities=part, codes=codes, usable=usable, groups=groups)


def _among(prototype: Prototype, objects: Indices, local: Context, model: Model) -> Prototype:
    """Restrict a prototype to some objects, in their numbering."""

    def places(numbers: frozenset[int]) -> frozenset[int]:
        return frozenset(np.flatnonzero(np.isin(objects, list(numbers))).tolist())

    inside = np.isin(prototype.support, objects)
    support = np.searchsorted(objects, prototype.support[inside])
    weights = prototype.weights[inside] / prototype.weights[inside].sum()
    sums = sums_within(model, local, support, weights)
    moved = replace(prototype, banned=places(prototype.banned), required=places(prototype.required))
    return replace(moved, support=support, weights=weights, spread=float(weights @ sums / 2))


def _with_class(model: Model, context: Context, label: int, rng: np.random.Generator) -> Model:
    """Give a new class as many prototypes as a typical class has, if its objects are enough."""
    members = np.flatnonzero(context.usable & (context.codes == label))
    typical = int(np.median(np.unique(model.labels, return_counts=True)[1]))
    count = max(min(typical, len(members) // _OBJECTS_A_PROTOTYPE), 1)
    among = from_square(context.dissimilarities.mixing(model.geometry).block(members, members))
    fields = among.block(spread_seeds(among, Geometry("given", 1.0), count, rng)).argmin(axis=0)
    for field in np.unique(fields):
        model = created(model, context, members[fields == field], label)
    return model
