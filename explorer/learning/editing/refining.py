"""Training on from an edited model, within its pins, requirements and bans."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.errors import InputError
from explorer.core.progress import Heartbeat, Progress, silent
from explorer.learning.assignment import smallest
from explorer.learning.costs import GLVQCost, SoftCost
from explorer.learning.deciding_cases import Reduction
from explorer.learning.editing.weighting import (
    Context,
    allowed,
    dense,
    even,
    herd,
    kin,
    required_objects,
    reweighted,
    row_of,
    with_least_shares,
    with_prototype,
)
from explorer.learning.mixtures import Mixtures, Pool
from explorer.learning.model import Model, Prototype
from explorer.learning.neural_gas import anneal
from explorer.learning.solvers import STEPS, Reporter, State, descend

_CANDIDATES = 200
# In misclassified objects. Among so many candidates, a smaller gain is mostly luck.
_WORTH_A_CHANGE = 1.5
_TEXT = "Refining the prototypes"
_GAS_RANGE = 0.2
# Multiplicative steps cannot revive a weight of zero.
_REVIVAL = 0.04
# The share of the weights that a start takes over object by object.
_RETAINED_SHARE = 0.2


def refined(model: Model, context: Context, supervised: bool, progress: Progress = silent) -> Model:
    """Train on, by GLVQ's cost if `supervised` or else by neural gas. Labels stay as they are."""
    if all(prototype.pinned for prototype in model.prototypes):
        raise InputError("Every prototype is pinned, so there is nothing to refine. Unpin some.")
    reporter = Reporter(progress)
    data = context.dissimilarities
    if model.has_few_objects and context.sparsity and supervised:
        context = replace(context, dissimilarities=data.exact())
    else:
        data.mixing(model.geometry, reporter.heartbeat).prepare()
    model = replace(model, prototypes=tuple(_usable(model, context, p) for p in model.prototypes))
    moving = np.array([not prototype.pinned for prototype in model.prototypes])
    if supervised:
        context = replace(context, codes=np.where(context.usable, context.codes, -1))
        # With no object to attract it, a prototype would only be driven away.
        moving &= np.isin(model.labels, context.codes[context.codes >= 0])
    # Without a rival class there is no margin, and the prototypes can only cover their own.
    rivals, slope = supervised and len(set(model.labels)) > 1, None
    if rivals and context.sparsity and moving.any():
        reporter.begin(0, 0.7)
        model, moving, slope = _with_better_cases(model, context, moving, reporter)
        reporter.begin(0.7, 1)
    if not moving.any():
        return model
    if supervised and not rivals:
        own = context.codes == model.labels[0]
        own[[i for prototype in model.prototypes for i in prototype.required]] = True
        context = replace(context, usable=context.usable & own)
    arguments = model, context, moving, reporter.heartbeat
    for step, build in enumerate(_glvq(*arguments, slope) if rivals else _gas(*arguments)):
        reporter.step(step / STEPS, _TEXT, build)
    trained, prototypes = build(), list(model.prototypes)
    del build  # It holds a copy of the matrix.
    for index in np.flatnonzero(moving):
        reporter.heartbeat()
        weights = dense(trained.prototypes[index], model.n_objects)
        prototypes[index] = reweighted(model, context, prototypes[index], weights)
    return replace(trained, prototypes=tuple(prototypes))


def _with_better_cases(
    model: Model, context: Context, moving: Mask, reporter: Reporter
) -> tuple[Model, Mask, float]:
    """Swap the `moving` prototypes' cases; return the model, which changed, and the slope."""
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


class _Constrained(Mixtures):
    """Mixtures whose weights obey the prototypes' constraints at every step.

    They stand for the model's prototypes in `order`. Only those that are `moving` change.
    """

    def __init__(
        self,
        model: Model,
        context: Context,
        moving: Mask,
        pools: Sequence[Pool],
        order: Indices,
        heartbeat: Heartbeat,
    ) -> None:
        super().__init__(context.dissimilarities, model.geometry, pools, heartbeat)
        self._model, self._order = model, order
        prototypes = [model.prototypes[index] for index in order]
        pairs = list(zip(prototypes, self.supports, strict=True))
        self._moving = moving[order]
        self._still = (~self._moving).repeat(self._sizes)
        self._given = self.flat([dense(p, model.n_objects) for p in model.prototypes])
        self._open = np.concatenate([allowed(p, context)[s] for p, s in pairs]) | self._still
        self._required = [np.searchsorted(s, required_objects(p, context)) for p, s in pairs]

    def flat(self, weights: Sequence[Floats]) -> Floats:
        """One vector from each of the model's prototypes' weights on all objects."""
        parts = [weights[i][support] for i, support in zip(self._order, self.supports, strict=True)]
        return np.concatenate(parts).astype(np.float32)

    def softmax(self, logits: Floats) -> Floats:
        return self.constrained(super().softmax(np.where(self._open, logits, -np.inf)))

    def constrained(self, weights: Floats) -> Floats:
        weights = weights * self._open
        weights /= self.broadcast(self.reduce(np.add, weights))
        parts = np.split(weights, self._starts[1:])
        for part, required, moving in zip(parts, self._required, self._moving, strict=True):
            if moving and len(required):
                part[:] = with_least_shares(part, required)
        return np.where(self._still, self._given, weights)

    def model(self, state: State) -> Model:
        prototypes = list(self._model.prototypes)
        trained = self.prototypes(state.weights, state.spreads)
        for index, new, moving in zip(self._order, trained, self._moving, strict=True):
            if moving:
                prototypes[index] = replace(
                    prototypes[index], support=new.support, weights=new.weights, spread=new.spread
                )
        return replace(self._model, prototypes=tuple(prototypes), costs=state.costs)


def _usable(model: Model, context: Context, prototype: Prototype) -> Prototype:
    """Take a prototype's weight off objects that have been set aside, unless it is pinned."""
    needed = required_objects(prototype, context)
    valid = context.usable[prototype.support].all() and np.isin(needed, prototype.support).all()
    if prototype.pinned or valid:
        return prototype
    return reweighted(model, context, prototype, dense(prototype, model.n_objects))


def _gas(
    model: Model, context: Context, moving: Mask, heartbeat: Heartbeat
) -> Iterator[Callable[[], Model]]:
    order = np.arange(len(moving))
    pools = [Pool(np.arange(model.n_objects), len(order))]
    mixtures = _Constrained(model, context, moving, pools, order, heartbeat)
    distances = model.to_objects(context.dissimilarities, heartbeat)
    costs: tuple[float, ...] = (float(distances.min(axis=0)[context.usable].mean()),)
    pull, reach = context.neighbourhood(model) if context.neighbourhood else (None, _GAS_RANGE)
    for state, moved in anneal(mixtures, distances, [reach] * STEPS, pull=pull):
        costs += (float(moved.min(axis=0)[context.usable].mean()),)
        yield partial(mixtures.model, replace(state, costs=costs))


def _glvq(
    model: Model, context: Context, moving: Mask, heartbeat: Heartbeat, slope: float | None
) -> Iterator[Callable[[], Model]]:
    starts = [dense(prototype, model.n_objects) for prototype in model.prototypes]
    if not context.sparsity:
        values = model.to_objects(context.dissimilarities, heartbeat)
        for index in np.flatnonzero(moving):
            members = np.flatnonzero(kin(model.prototypes[index], context))
            allies = np.flatnonzero(model.labels == model.labels[index])
            fields = values[np.ix_(allies, members)].argmin(axis=0)
            starts[index] = _loosened(starts[index], members, fields)
    # The prototypes of a class share one copy of their objects' rows.
    order, pools = np.argsort(model.labels, kind="stable"), []
    for label in np.unique(model.labels):
        indices = np.flatnonzero(model.labels == label)
        members = np.flatnonzero(sum(starts[index] for index in indices))
        pools.append(Pool(members, len(indices), label))
    if sum(len(pool.members) for pool in pools) > 2 * model.n_objects:
        pools = [Pool(np.arange(model.n_objects), len(order))]
    mixtures = _Constrained(model, context, moving, pools, order, heartbeat)
    labels, soft = model.labels[order], context.soft and not context.sparsity
    cost = SoftCost(labels, context.codes) if soft else GLVQCost(labels, context.codes, slope)
    for state in descend(mixtures, cost, mixtures.constrained(mixtures.flat(starts))):
        yield partial(mixtures.model, state)


def _loosened(weights: Floats, members: Indices, fields: Indices) -> Floats:
    """Forget part of the fit to single objects, to which refining would otherwise add.

    That part of the weight is spread evenly within each field of the class's prototypes.
    """
    on_members = weights[members]
    levelled = np.bincount(fields, on_members)[fields] / np.bincount(fields)[fields]
    weights = _RETAINED_SHARE * weights
    weights[members] += (1 - _RETAINED_SHARE) * levelled + _REVIVAL / len(members)
    return weights / weights.sum()
