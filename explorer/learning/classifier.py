"""Learning a GLVQ classifier: its geometry, training, deciding cases and pruning."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.geometry import Geometry
from explorer.core.matrix.building import from_square
from explorer.core.matrix.mixing import joint_support
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Heartbeat, Progress, silent
from explorer.data.copies import copy_codes, joined_codes
from explorer.learning.costs import (
    CostFactory,
    GLVQCost,
    importances,
    margins,
    own_and_other,
    phi,
    suitable_slope,
)
from explorer.learning.deciding_cases import Reduction
from explorer.learning.geometry import OWN, LearnedGeometry, Measures, learn_geometry
from explorer.learning.mixtures import Mixtures, Pool
from explorer.learning.model import Model
from explorer.learning.neural_gas import anneal, rank_logits, spread_seeds
from explorer.learning.search import LEARNED, PILOT_COUNT, Search
from explorer.learning.solvers import STEPS, Reporter, State, descend, without_own_weight

_START_SAMPLE = 400
_START_RANGES = (0.5, 0.4, 0.3)
# Multiplicative steps can neither revive a weight of zero nor part equal prototypes.
_LEAST_SHRINKAGE, _MOST_SHRINKAGE = 0.02, 0.9
_DOMINANT = 0.6
# Fewer objects do not show a type of their own.
_OBJECTS_A_PROTOTYPE = 5
_AS_IT_IS = Geometry("given", 1.0)
Trainer = Callable[
    [Dissimilarities, Indices, NDArray[Any], Geometry, Indices, np.random.Generator, Heartbeat],
    Iterator[Callable[[], Model]],
]
"""A function like `train_glvq`."""
# A softer slope than training's also values the margins that no training object needed.
_SOFTEN = 0.5
# Someone has to read the prototypes, so dropping some may raise the mean cost by this much.
_ALLOWANCE = 0.003


def train_glvq(
    dissimilarities: Dissimilarities,
    codes: Indices,
    classes: NDArray[Any],
    geometry: Geometry,
    per_class: Indices,
    rng: np.random.Generator,
    heartbeat: Heartbeat,
    *,
    cost: CostFactory = GLVQCost,
) -> Iterator[Callable[[], Model]]:
    """Train by gradient descent, and yield a model builder for the start and each step.

    `per_class` holds a count for each of the `classes`. A prototype mixes its own class.
    """
    dissimilarities.mixing(geometry, heartbeat).prepare()
    pools, starts, sample_weights = [], [], dissimilarities.sample_weight
    for label in np.unique(codes[codes >= 0]):
        heartbeat()
        members = np.flatnonzero(codes == label)
        start = _start(dissimilarities.subset(members), geometry, int(per_class[label]), rng)
        if sample_weights is not None:
            start = start * sample_weights[members].astype(np.float32)
            start /= start.sum(axis=1, keepdims=True)
        pools.append(Pool(members, len(start), label))
        starts.append(start.ravel())
    mixtures = Mixtures(dissimilarities, geometry, pools, heartbeat)

    def model(state: State) -> Model:
        prototypes = mixtures.prototypes(state.weights, state.spreads)
        return Model(prototypes, geometry, len(codes), classes, state.costs)

    objective = cost(mixtures.labels, codes, sample_weights=sample_weights)
    for state in descend(mixtures, objective, np.concatenate(starts)):
        yield partial(model, state)


def learn_classifier(
    dissimilarities: Dissimilarities,
    codes: Indices,
    classes: NDArray[Any],
    groups: Indices | None,
    *,
    kinds: Sequence[str],
    per_class: int | Indices | None,
    n_cases: int | None,
    optimise_cases: bool,
    rng: np.random.Generator,
    progress: Progress = silent,
    trainer: Trainer = train_glvq,
    steps: int = STEPS,
    alternatives: Measures | None = None,
) -> Model:
    """Learn a relational GLVQ model in the best of some `kinds` of geometry.

    `per_class` is one count, one for each of the `classes`, or None for automatic; then prototypes
    that decide nothing are dropped at the end. `n_cases` reduces each prototype to that many
    objects. `steps` is about how many the `trainer` takes, for progress. A learned geometry also
    weighs the `alternatives`.
    """
    require_two_classes(codes, classes)
    reporter, measures = Reporter(progress), {OWN: dissimilarities, **(alternatives or {})}
    # Every training starts from the same seed, so the search compares settings and not luck.
    seed = rng.integers(2**31)

    def train(
        data: Dissimilarities, codes: Indices, geometry: Geometry, count: int
    ) -> Iterator[Callable[[], Model]]:
        rng = np.random.default_rng(seed)
        sizes = np.bincount(codes[codes >= 0], minlength=len(classes))
        automatic = np.clip(sizes // _OBJECTS_A_PROTOTYPE, 1, count)
        counts = automatic if per_class is None else np.broadcast_to(per_class, len(classes))
        return trainer(data, codes, classes, geometry, counts, rng, reporter.heartbeat)

    def try_out(data: Dissimilarities, codes: Indices, geometry: Geometry, count: int) -> Model:
        *_, build = train(data, codes, geometry, count)
        if n_cases is None:
            return build()
        # What suits a full prototype need not suit a few objects, so judge it once reduced.
        reduction = Reduction(build(), data, codes, n_cases, reporter.heartbeat)
        return reduction.herded() if optimise_cases else reduction.nearest()

    trained = 0.7 if n_cases and optimise_cases else 1.0
    is_automatic = per_class is None or list(kinds) not in (["given"], ["squared"])
    chosen, learned = 0.8 * trained * is_automatic, None
    if is_automatic:
        # Exact copies are held out together, whether or not `groups` names them.
        copies = copy_codes(dissimilarities, progress=lambda _: reporter.heartbeat())
        groups = joined_codes(groups, copies)
    if LEARNED in kinds and n_cases is None:
        reporter.begin(0, 0.8 * chosen)
        learned = learn_geometry(measures, codes, groups, reporter.report)
    reporter.begin(0.8 * chosen * bool(learned), chosen)
    search = Search(codes, groups, try_out, rng, reporter)
    count = None if per_class is None else int(np.max(per_class))
    if LEARNED in kinds and n_cases is not None:
        # Cases that were chosen in a plain geometry make the better landmarks for a learned one.
        best = search.best(dissimilarities, ["given"], None, count or PILOT_COUNT)
    else:
        best = search.best(dissimilarities, kinds, learned, count)
    looked_random = learned is not None and not learned.shares
    learned = learned if learned and best.data is learned.space else None
    reporter.begin(chosen, trained)
    for step, build in enumerate(train(best.data, codes, best.geometry, best.count)):
        preview = partial(_in_geometry, build, learned)
        reporter.step(min(step / steps, 1), "Training the prototypes", preview)
    model = replace(preview(), looked_random=looked_random)
    del build, preview  # They hold a copy of the matrix.
    if n_cases is not None:
        reporter.begin(trained, 1)
        reduction = Reduction(model, dissimilarities, codes, n_cases, reporter.heartbeat)
        model = reduction.optimised(reporter) if optimise_cases else reduction.nearest()
    if per_class is None:
        model = pruned(model, dissimilarities, codes, reporter.heartbeat)
    if LEARNED in kinds and n_cases is not None:
        other = on_deciding_cases(model, measures, codes, groups, reporter.heartbeat)
        looked_random = not (other.learned and other.learned.shares)
        model = model if looked_random and len(kinds) > 1 else other
        model = replace(model, looked_random=looked_random)
    return model


def _in_geometry(build: Callable[[], Model], learned: LearnedGeometry | None) -> Model:
    return replace(build(), learned=learned)


def on_deciding_cases(
    model: Model, measures: Measures, codes: Indices, groups: Indices | None, heartbeat: Heartbeat
) -> Model:
    """Learn a geometry from the columns of a model's deciding cases, and weigh them anew in it."""
    cases = joint_support(model.prototypes)[0]
    learned = learn_geometry(measures, codes, groups, lambda _: heartbeat(), cases)
    model = replace(model, learned=learned, geometry=learned.geometry).in_data(learned.space)
    return Reduction(model, learned.space, codes, len(cases), heartbeat).reweighted()


def require_two_classes(codes: Indices, classes: NDArray[Any]) -> None:
    """Refuse labels with fewer than two classes."""
    present = np.unique(codes[codes >= 0])
    if len(present) == 0:
        raise InputError(
            "No object has a class, so there is nothing to tell apart. Add labels, or find "
            "typical cases instead, which needs none."
        )
    if len(present) == 1:
        raise InputError(
            f"All labelled objects are in one class, “{classes[present[0]]}”, and classifying "
            "needs at least two. Choose other labels, or find typical cases instead, which "
            "clusters the objects without them."
        )


def _start(
    members: Dissimilarities, geometry: Geometry, count: int, rng: np.random.Generator
) -> Floats:
    """Find first weights, (at most count, members), by neural gas on a sample of one class.

    They are shrunk towards the class's mean by the share of its scatter that the gas leaves
    unexplained: little where the class has separate modes, much where the split is mostly noise.
    """
    n = len(members)
    if count == 1:
        return np.full((1, n), 1 / n, np.float32)
    sample = np.arange(n)
    if n > (size := max(_START_SAMPLE, 4 * count)):
        sample = np.sort(rng.choice(n, size, replace=False))
    among = from_square(members.mixing(geometry).block(sample, sample))
    seeds = spread_seeds(among, _AS_IT_IS, count, rng)
    mixtures = Mixtures(among, _AS_IT_IS, [Pool(np.arange(len(among)), len(seeds))])
    *_, (state, distances) = anneal(mixtures, among.block(seeds), _START_RANGES)
    weights = state.weights.reshape(len(seeds), -1)
    unexplained = _unexplained(mixtures, weights, distances)
    shrinkage = min(max(unexplained, _LEAST_SHRINKAGE), _MOST_SHRINKAGE)
    if len(sample) < n:
        distances = members.weighted_sums(weights, sample, geometry) - state.spreads[:, None]
    logits = rank_logits(distances, _START_RANGES[-1])
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return (1 - shrinkage) * weights / weights.sum(axis=1, keepdims=True) + shrinkage / n


def _unexplained(mixtures: Mixtures, weights: Floats, distances: Floats) -> float:
    """Divide the objects' dissimilarity to their nearest prototype by that to their mean.

    Each object is judged with its own weight taken out, and not by a prototype that is mostly it.
    """
    scatter = mixtures.distances(np.full(weights.size, 1 / weights.shape[1], np.float32))[1][0]
    held_out = np.where(weights < _DOMINANT, without_own_weight(distances, weights), np.inf)
    return float(held_out.min(axis=0).clip(0, 2 * scatter).mean() / scatter) if scatter else 1.0


def pruned(
    model: Model, dissimilarities: Dissimilarities, codes: Indices, heartbeat: Heartbeat
) -> Model:
    """Drop the least useful prototypes, as long as the cost barely rises."""
    labels = model.labels
    if np.bincount(labels).max() == 1:
        return model
    distances = model.to_objects(dissimilarities, heartbeat)
    for row, p in zip(distances, model.prototypes, strict=True):
        row[p.support] = without_own_weight(row[p.support], p.weights)
    judged = np.isin(codes, labels)
    distances, codes = distances[:, judged], codes[judged]
    slope = _SOFTEN * suitable_slope(margins(*own_and_other(distances, labels, codes))[0])
    shares = importances(codes, dissimilarities.subset(np.flatnonzero(judged)).sample_weight)

    def costs(own: Floats, other: Floats) -> Floats:
        return shares * phi(slope * margins(own, other)[0])

    # For each object, the two nearest prototypes of its own class, and of the others.
    nearest = np.empty((2, 2, len(codes)), np.intp)
    values = np.empty(nearest.shape, np.float32)
    kept, stale, limit = np.ones(len(labels), bool), np.arange(len(codes)), None
    for _ in labels:
        heartbeat()
        same = labels[:, None] == codes[stale]
        for side, mask in enumerate([same, ~same]):
            part = np.where(mask & kept[:, None], distances[:, stale], np.float32(1e30))
            for rank in range(2):
                cells = part.argmin(axis=0), np.arange(len(stale))
                nearest[side, rank, stale], values[side, rank, stale] = cells[0], part[cells]
                part[cells] = 1e30
        (own, next_own), (other, next_other) = values
        now = costs(own, other)
        limit = limit or now.sum() + _ALLOWANCE * len(codes)
        rises = np.bincount(nearest[0, 0], costs(next_own, other) - now, len(labels))
        rises += np.bincount(nearest[1, 0], costs(own, next_other) - now, len(labels))
        rises[~kept | (np.bincount(labels, kept)[labels] == 1)] = np.inf
        if now.sum() + rises.min() > limit:
            break
        kept[rises.argmin()] = False
        stale = np.flatnonzero((nearest == rises.argmin()).any(axis=(0, 1)))
    survivors = (model.prototypes[index] for index in np.flatnonzero(kept))
    return replace(model, prototypes=tuple(replace(p, id=i) for i, p in enumerate(survivors)))
