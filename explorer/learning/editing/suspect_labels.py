"""Labels that an object's neighbours and the prototypes speak against."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.blocks import Rows
from explorer.core.matrix.sampling import drawn
from explorer.core.progress import Heartbeat, Progress, Step, silent
from explorer.learning.editing.weighting import Context, dense
from explorer.learning.model import Model, Prototype
from explorer.learning.solvers import Reporter

# A mixture with less left than this was little but the objects that were taken out.
_LEAST_REST = 0.02
_TEXT = "Looking for doubtful labels"
_NEIGHBOURS = 10
_UNSEEN_VOTE = 0.02
# The share of wrong labels that is assumed before looking, and the chance that is worth a look.
_WRONG_SHARE = 0.03
_WORTH_A_LOOK = 0.15
_PROTOTYPE_TRUST = (0, 1, 2, 3, 5, 8, 12)
_NEIGHBOUR_TRUST = (0, 0.3, 0.6, 1, 1.5, 2.2)
_FITTED_CELLS = 40_000
# Of many objects, only suspects have their neighbours looked up, and a sample to weigh them by.
_SECONDS = 2.0
_SUSPECTS, _SAMPLE = 2_500, 1_000
_WITNESSES_OF_A_CLASS = 100


@dataclass(frozen=True)
class SuspectLabel:
    """An object that seems to belong to another class than its own."""

    object: int
    suggested_label: int
    score: float
    """The log odds that its label is wrong."""
    agreeing: int
    """How many of its `among` nearest neighbours have the suggested class."""
    among: int
    estimated: bool = False
    """Whether those neighbours were looked for in a sample, or by landmarks."""


def suspect_labels(
    model: Model | None, context: Context, progress: Progress = silent
) -> list[SuspectLabel]:
    """Find suspect labels, the likeliest first. Without a model, means stand for prototypes."""
    objects = np.flatnonzero(context.usable & (context.codes >= 0))
    present, codes = np.unique(context.codes[objects], return_inverse=True)
    if len(present) < 2:
        return []
    reporter, everyone = Reporter(progress), np.arange(len(objects))
    reporter.step(0, _TEXT)
    to_means, to_prototypes = _class_distances(model, context, objects, present, reporter.heartbeat)
    # An object whose class has no other witness cannot be judged.
    judged = np.flatnonzero(
        np.isfinite(to_means[codes, everyone]) & (np.isfinite(to_means).sum(axis=0) > 1)
    )
    if not len(judged):
        return []
    # The prototypes were bent towards any wrong label, which the means hardly are.
    leads = _leads(to_prototypes, judged, reporter.heartbeat) / 2
    leads += _leads(to_means, judged, reporter.heartbeat) / 2
    witnesses: Indices = everyone
    typical = slice(None)
    if estimated := len(objects) ** 2 > context.dissimilarities.budget(_SECONDS):
        sample, suspects = _examined(leads, codes[judged])
        examined, typical = np.r_[sample, suspects], slice(len(sample))
        judged, leads, witnesses = judged[examined], leads[:, examined], _witnesses(codes)
    own, their_codes = codes[judged], codes[witnesses]
    objects, witnesses = objects[judged], objects[witnesses]
    near, gaps = context.dissimilarities.nearest(
        objects,
        witnesses,
        min(_NEIGHBOURS, len(witnesses) - 1),
        lambda step: progress(Step(0.3 + 0.7 * step.fraction, _TEXT)),
        rough=True,
        apart=context.replicate_sets,
    )
    votes = np.zeros(leads.shape, np.float32)
    for rank, places in enumerate(near.T):
        votes[their_codes[places], np.arange(len(own))] += np.isfinite(gaps[:, rank]) / (rank + 2)
    by_neighbours = np.log(votes / np.maximum(votes.sum(axis=0), 1e-9) + _UNSEEN_VOTE)
    trust = _trust(leads[:, typical], by_neighbours[:, typical], own[typical])
    evidence = trust[0] * leads + trust[1] * by_neighbours
    cells = own, np.arange(len(own))
    for_own = evidence[cells]
    evidence[cells] = -np.inf
    prior = np.log(_WRONG_SHARE / (1 - _WRONG_SHARE) / (len(present) - 1))
    scores = np.logaddexp.reduce(evidence, axis=0) - for_own + prior
    worthy = np.flatnonzero(scores > np.log(_WORTH_A_LOOK / (1 - _WORTH_A_LOOK)))
    found = []
    for place in worthy[np.argsort(-scores[worthy], kind="stable")]:
        label, around = evidence[:, place].argmax(), their_codes[near[place][near[place] >= 0]]
        counts = int((around == label).sum()), len(around), estimated
        found.append(
            SuspectLabel(int(objects[place]), int(present[label]), float(scores[place]), *counts)
        )
    return found


def without_replicates(
    values: Floats, weights: Floats, sets: Indices, among: Callable[[Indices], Rows]
) -> Floats:
    """Compute each object's dissimilarity to each mixture with the object's set taken out.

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


def _examined(leads: Floats, codes: Indices) -> tuple[Indices, Indices]:
    """Pick a sample, and the other objects whose class is furthest behind the best other one."""
    cells = codes, np.arange(len(codes))
    others = leads.copy()
    others[cells] = -np.inf
    margins, sample = leads[cells] - others.max(axis=0), drawn(len(codes), _SAMPLE, seed=7)
    margins[sample] = np.inf
    return sample, np.argsort(margins)[: min(_SUSPECTS, len(codes) - len(sample))]


def _witnesses(codes: Indices) -> Indices:
    """Draw a sample that keeps small classes whole, or their members would find no kin in it."""
    chances = np.maximum(
        limits.WITNESSES.most / len(codes), _WITNESSES_OF_A_CLASS / np.bincount(codes)
    )
    return np.flatnonzero(np.random.default_rng(0).random(len(codes)) < chances[codes])


def _class_distances(
    model: Model | None, context: Context, objects: Indices, present: Indices, heartbeat: Heartbeat
) -> tuple[Floats, Floats]:
    """Held-out dissimilarities, (classes, objects), to each class's mean and nearest prototype."""
    if model is None:
        geometry = Geometry("squared", context.dissimilarities.subset(objects).typical_value)
        model = Model((), geometry, len(context.codes), present[:0])
    prototypes = []
    for label in present:
        heartbeat()
        members = objects[context.codes[objects] == label]
        prototypes.append(Prototype(0, members, np.full(len(members), 1 / len(members)), 0, label))
    for p in model.prototypes:
        heartbeat()
        kept = context.usable[p.support] & (context.codes[p.support] >= 0)
        if p.label in present and p.weights[kept].any():
            weights = p.weights[kept] / p.weights[kept].sum()
            prototypes.append(Prototype(0, p.support[kept], weights, 0, p.label))
    values = _held_out(replace(model, prototypes=tuple(prototypes)), context, objects, heartbeat)
    count = len(present)
    to_means, nearest = values[:count], np.full_like(values[:count], np.inf)
    for prototype, row in zip(prototypes[count:], values[count:], strict=True):
        place = np.searchsorted(present, prototype.label)
        nearest[place] = np.minimum(nearest[place], row)
    return to_means, np.where(np.isinf(nearest), to_means, nearest)


def _held_out(model: Model, context: Context, objects: Indices, heartbeat: Heartbeat) -> Floats:
    """Compute held-out dissimilarities to prototypes whose spreads are still zero."""
    values = model.to_objects(context.dissimilarities, heartbeat).take(objects, axis=1)
    weights = np.zeros_like(values)
    for row, sums, prototype in zip(weights, values, model.prototypes, strict=True):
        heartbeat()
        row[:] = dense(prototype, model.n_objects)[objects]
        sums -= row @ sums / 2
    sets = context.replicate_sets[objects]

    def among(part: Indices, places: Indices) -> Rows:
        heartbeat()
        replicates = context.dissimilarities.subset(objects[part[places]])
        return replicates.rows(np.arange(len(places)), model.geometry)

    # In blocks of whole sets, so that the temporaries stay small.
    order = np.argsort(sets, kind="stable")
    starts = [block.start for block in row_blocks(len(objects), len(values))]
    for part in np.split(order, np.unique(sets[order].searchsorted(sets[order][starts]))[1:]):
        heartbeat()
        own = partial(among, part)
        values[:, part] = without_replicates(values[:, part], weights[:, part], sets[part], own)
    return values


def _leads(distances: Floats, objects: Indices, heartbeat: Heartbeat) -> Floats:
    """How far each class is behind an object's nearest, in typical margins; zero or less."""
    behind, margins = np.empty((len(distances), len(objects)), np.float32), np.empty(len(objects))
    for part in row_blocks(len(objects), len(distances)):
        heartbeat()
        own = distances[:, objects[part]].clip(1e-6, 1e12)
        best = own.min(axis=0)
        behind[:, part] = (own - best) / (own + best)
        margins[part] = np.partition(behind[:, part], 1, axis=0)[1]
    return behind / -max(float(np.median(margins)), 1e-4)


def _trust(by_prototypes: Floats, by_neighbours: Floats, codes: Indices) -> tuple[float, float]:
    """Weigh prototypes against neighbours, so that the classes' odds best explain the labels."""
    sample = slice(None, None, -(-by_prototypes.size // _FITTED_CELLS))
    first, second = (np.ascontiguousarray(by[:, sample]) for by in (by_prototypes, by_neighbours))
    cells = codes[sample], np.arange(first.shape[1])

    def likelihood(trust: tuple[float, float]) -> float:
        odds = np.exp((trust[0] * first + trust[1] * second).clip(-50))
        right = odds[cells] / odds.sum(axis=0)
        wrong = _WRONG_SHARE * (1 - right) / (len(odds) - 1)
        return float(np.log((1 - _WRONG_SHARE) * right + wrong).sum())

    return max(product(_PROTOTYPE_TRUST, _NEIGHBOUR_TRUST), key=likelihood)
