"""Labels that an object's neighbours and the prototypes speak against."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.dissimilarities import typical_value
from explorer.core.geometry import Geometry
from explorer.core.progress import Progress, silent
from explorer.learning.editing.context import Context
from explorer.learning.editing.held_out import neighbours, replicate_sets, without_replicates
from explorer.learning.editing.weighting import entries
from explorer.learning.mixtures import Heartbeat
from explorer.learning.model import Model, Prototype
from explorer.learning.reporting import Reporter

_TEXT = "Looking for doubtful labels"
_NEIGHBOURS = 10
_UNSEEN_VOTE = 0.02
# The share of wrong labels that is assumed before looking, and the chance that is worth a look.
_WRONG_SHARE = 0.03
_WORTH_A_LOOK = 0.15
_PROTOTYPE_TRUST = (0, 1, 2, 3, 5, 8, 12)
_NEIGHBOUR_TRUST = (0, 0.3, 0.6, 1, 1.5, 2.2)
_FITTED_CELLS = 40_000


@dataclass(frozen=True)
class Doubt:
    object: int
    suggested_label: int
    score: float
    """The log odds that its label is wrong."""
    agreeing: int
    """How many of its `among` nearest neighbours have the suggested class."""
    among: int


def doubtful_labels(
    model: Model | None, context: Context, progress: Progress = silent
) -> list[Doubt]:
    """The most doubtful first. Without a model, the classes' means and the neighbours decide."""
    objects = np.flatnonzero(context.usable & (context.codes >= 0))
    present, codes = np.unique(context.codes[objects], return_inverse=True)
    if len(present) < 2:
        return []
    reporter, everyone = Reporter(progress), np.arange(len(objects))
    near = neighbours(context, objects, _NEIGHBOURS, lambda done: reporter.step(0.6 * done, _TEXT))
    votes = np.zeros((len(present), len(objects)), np.float32)
    for rank, places in enumerate(near.T):
        votes[codes[places], everyone] += (places >= 0) / (rank + 2)
    by_neighbours = np.log(votes / np.maximum(votes.sum(axis=0), 1e-9) + _UNSEEN_VOTE)
    to_means, to_prototypes = _class_distances(model, context, objects, present, reporter.heartbeat)
    # An object whose class has no other witness cannot be judged.
    judged = np.isfinite(to_means[codes, everyone]) & (np.isfinite(to_means).sum(axis=0) > 1)
    if not judged.any():
        return []
    objects, near, own = objects[judged], near[judged], codes[judged]
    # The prototypes were bent towards any wrong label, which the means hardly are.
    leads = (_leads(to_prototypes[:, judged]) + _leads(to_means[:, judged])) / 2
    evidence = _combined(leads, by_neighbours[:, judged], own)
    cells = own, np.arange(len(own))
    for_own = evidence[cells]
    evidence[cells] = -np.inf
    prior = np.log(_WRONG_SHARE / (1 - _WRONG_SHARE) / (len(present) - 1))
    scores = np.logaddexp.reduce(evidence, axis=0) - for_own + prior
    worthy = np.flatnonzero(scores > np.log(_WORTH_A_LOOK / (1 - _WORTH_A_LOOK)))
    doubts = []
    for place in worthy[np.argsort(-scores[worthy], kind="stable")]:
        label, around = evidence[:, place].argmax(), codes[near[place][near[place] >= 0]]
        counts = int((around == label).sum()), len(around)
        doubts.append(
            Doubt(int(objects[place]), int(present[label]), float(scores[place]), *counts)
        )
    return doubts


def _class_distances(
    model: Model | None, context: Context, objects: Indices, present: Indices, heartbeat: Heartbeat
) -> tuple[Floats, Floats]:
    """Held-out dissimilarities, (classes, objects), to each class's mean and nearest prototype."""
    if model is None:
        geometry = Geometry("squared", typical_value(context.dissimilarities.subset(objects)))
        model = Model((), geometry, len(context.codes), present[:0])
    prototypes = []
    for label in present:
        members = objects[context.codes[objects] == label]
        prototypes.append(Prototype(0, members, np.full(len(members), 1 / len(members)), 0, label))
    for p in model.prototypes:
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
    """The model's spreads are zero: they follow from the sums."""
    sums = model.to_objects(context.dissimilarities, heartbeat)[:, objects]
    weights = model.coefficients()[:, objects].astype(np.float32)

    def among(places: Indices) -> Floats:
        heartbeat()
        return entries(model, context, objects[places], objects[places])

    values = sums - np.vecdot(weights, sums)[:, None] / 2
    return without_replicates(values, weights, replicate_sets(context)[objects], among)


def _leads(distances: Floats) -> Floats:
    """How far each class is behind an object's nearest, in typical margins; zero or less."""
    distances = distances.clip(1e-6, 1e12)
    best = distances.min(axis=0)
    behind = (distances - best) / (distances + best)
    return -behind / max(float(np.median(np.partition(behind, 1, axis=0)[1])), 1e-4)


def _combined(by_prototypes: Floats, by_neighbours: Floats, codes: Indices) -> Floats:
    """Log odds of the classes, trusting each witness as far as best explains the labels."""
    sample = slice(None, None, -(-by_prototypes.size // _FITTED_CELLS))
    first, second = (np.ascontiguousarray(by[:, sample]) for by in (by_prototypes, by_neighbours))
    cells = codes[sample], np.arange(first.shape[1])

    def likelihood(trust: tuple[float, float]) -> float:
        odds = np.exp((trust[0] * first + trust[1] * second).clip(-50))
        right = odds[cells] / odds.sum(axis=0)
        wrong = _WRONG_SHARE * (1 - right) / (len(odds) - 1)
        return float(np.log((1 - _WRONG_SHARE) * right + wrong).sum())

    trust = max(product(_PROTOTYPE_TRUST, _NEIGHBOUR_TRUST), key=likelihood)
    return trust[0] * by_prototypes + trust[1] * by_neighbours
