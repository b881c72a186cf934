"""Learning a GLVQ classifier: the automatic choices, training, deciding cases and pruning."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import count as counter
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.errors import InputError
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.building import from_square
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import stratified_sample, units_of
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
    typical_margin,
)
from explorer.learning.deciding_cases import Reduction
from explorer.learning.evaluation.folds import deal
from explorer.learning.mixtures import Mixtures, Pool
from explorer.learning.model import Model
from explorer.learning.neural_gas import anneal, rank_logits, spread_seeds
from explorer.learning.solvers import STEPS, Reporter, State, descend, without_own_weight

ONE_EACH = 1 << 20
"""As a count: a prototype for each object, which stays close to it."""
_START_SAMPLE = 400
_START_RANGES = (0.5, 0.4, 0.3)
# Multiplicative steps can neither revive a weight of zero nor part equal prototypes.
_LEAST_SHRINKAGE, _MOST_SHRINKAGE = 0.02, 0.9
_SHRINKAGE_OF_ONE_EACH = 0.3
_DOMINANT = 0.6
_AS_IT_IS = Geometry("given", 1.0)
Trainer = Callable[
    [Dissimilarities, Indices, NDArray[Any], Geometry, Indices, np.random.Generator, Heartbeat],
    Iterator[Callable[[], Model]],
]
"""A function like `train_glvq`."""
_FOLDS = 4
_ENOUGH_HELD_OUT = 900
_PILOT_COUNT = 3
_COUNTS = (1, 3, 6, 12, 24, 48)
MOST_PROTOTYPES = 512
# A plainer candidate wins unless it is worse by more than this, plus some of its standard error.
_TOLERANCE = 0.002
# Someone has to read the prototypes, so twice as many must gain this much.
_PRICE_OF_DOUBLING = 0.003
# And in a small set, this many held-out objects.
_OBJECTS_A_DOUBLING = 0.25
# Where the nearest neighbour does better than the prototypes, more of them come cheaper.
_PRICE_OF_CATCHING_UP = 0.001
# In all, they must gain at least this many held-out objects.
_OBJECTS_TO_CATCH_UP = 3
Candidate = TypeVar("Candidate")
Learner = Callable[[Dissimilarities, Indices, Geometry, int], Model]
"""From dissimilarities, codes, a geometry and a number of prototypes a class to a model."""
# A softer slope than training's also values the margins that no training object needed.
_SOFTEN = 0.5
# The share by which dropping prototypes may raise the cost.
_ALLOWANCE = 0.005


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
    kind: str,
    per_class: int | Indices | None,
    n_cases: int | None,
    optimise_cases: bool,
    rng: np.random.Generator,
    progress: Progress = silent,
    trainer: Trainer = train_glvq,
    steps: int = STEPS,
) -> Model:
    """Learn a relational GLVQ model. `kind` may be "auto", and `per_class` None for automatic.

    An array for `per_class` holds a count for each of the `classes`. `n_cases` reduces each
    prototype to that many objects. `steps` is about how many the `trainer` takes, for progress.
    With an automatic number, prototypes that decide nothing are dropped at the end.
    """
    require_two_classes(codes, classes)
    reporter = Reporter(progress)
    # Every training starts from the same seed, so the search compares settings and not luck.
    seed = rng.integers(2**31)

    def train(
        data: Dissimilarities, codes: Indices, geometry: Geometry, count: int
    ) -> Iterator[Callable[[], Model]]:
        rng = np.random.default_rng(seed)
        counts = np.broadcast_to(count if per_class is None else per_class, len(classes))
        return trainer(data, codes, classes, geometry, counts, rng, reporter.heartbeat)

    def try_out(data: Dissimilarities, codes: Indices, geometry: Geometry, count: int) -> Model:
        *_, build = train(data, codes, geometry, count)
        if n_cases is None:
            return build()
        # What suits a full prototype need not suit a few objects, so judge it once reduced.
        reduction = Reduction(build(), data, codes, n_cases, reporter.heartbeat)
        return reduction.herded() if optimise_cases else reduction.nearest()

    trained = 0.7 if n_cases and optimise_cases else 1.0
    chosen = 0.7 * trained if kind in ("auto", "rbf") or per_class is None else 0.0
    labelled = np.flatnonzero(codes >= 0)
    reporter.begin(0, chosen)
    geometry, count = choose(
        dissimilarities.subset(labelled),
        codes[labelled],
        None if groups is None else groups[labelled],
        kind,
        None if per_class is None else int(np.max(per_class)),
        try_out,
        rng,
        reporter,
        catch_up=n_cases is None,
    )
    reporter.begin(chosen, trained)
    for step, build in enumerate(train(dissimilarities, codes, geometry, count)):
        reporter.step(min(step / steps, 1), "Training the prototypes", build)
    model = build()
    del build  # It holds a copy of the matrix.
    if n_cases is not None:
        reporter.begin(trained, 1)
        reduction = Reduction(model, dissimilarities, codes, n_cases, reporter.heartbeat)
        model = reduction.optimised(reporter) if optimise_cases else reduction.nearest()
    if per_class is None:
        return pruned(model, dissimilarities, codes, reporter.heartbeat)
    return model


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


def has_one_each(model: Model) -> bool:
    """Tell whether a model of full mixtures looks trained with `ONE_EACH`."""
    return float(np.median([p.weights.max() for p in model.prototypes])) > _DOMINANT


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
    most = _SHRINKAGE_OF_ONE_EACH if count == ONE_EACH else _MOST_SHRINKAGE
    shrinkage = min(max(unexplained, _LEAST_SHRINKAGE), most)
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


def choose(
    dissimilarities: Dissimilarities,
    codes: Indices,
    groups: Indices | None,
    kind: str,
    per_class: int | None,
    learn: Learner,
    rng: np.random.Generator,
    reporter: Reporter,
    catch_up: bool,
) -> tuple[Geometry, int]:
    """Choose the geometry, then the number of prototypes a class, on held-out objects.

    Every object has a class. What `kind` and `per_class` settle is not searched. With `catch_up`,
    many local prototypes are tried too if the nearest neighbour beats the few. Exact copies are
    held out together, whether or not `groups` names them.
    """
    geometries = [g for g in _candidate_geometries(dissimilarities) if kind in ("auto", g.kind)]
    pilot = per_class or _PILOT_COUNT
    if per_class and len(geometries) == 1:
        return geometries[0], pilot
    copies = copy_codes(dissimilarities, progress=lambda _: reporter.heartbeat())
    if not (splits := validation_splits(codes, joined_codes(groups, copies), rng)):
        return geometries[0], pilot
    # Each geometry may need a factor, and that of the sample alone is small.
    used = np.unique(np.concatenate([part for split in splits for part in split]))
    dissimilarities, codes = dissimilarities.subset(used).detached(), codes[used]
    splits = [(used.searchsorted(train), used.searchsorted(test)) for train, test in splits]
    judged = np.concatenate([test for _, test in splits])
    shares = importances(codes[judged], dissimilarities.subset(judged).sample_weight)
    price = max(_PRICE_OF_DOUBLING, _OBJECTS_A_DOUBLING / len(judged))

    def errors(mu: Floats) -> Floats:
        # Smoothed: counting the errors of a small set is too noisy to choose by.
        return shares * (1 + np.tanh(4 * mu / typical_margin(mu))) / 2

    tried = counter()

    @cache
    def losses(geometry: Geometry, count: int) -> Floats:
        held_out: list[Floats] = []
        for train, test in splits:
            done = next(tried) / len(splits)
            # How many candidates there will be is not known in advance.
            reporter.step(1 - 0.75**done, "Trying settings on held-out objects")
            model = learn(dissimilarities.subset(train), codes[train], geometry, count)
            distances = model.to_held_out(dissimilarities, test, train)
            held_out.append(margins(*own_and_other(distances, model.labels, codes[test]))[0])
        return errors(np.concatenate(held_out))

    geometry = geometries[0]
    if len(geometries) > 1:
        geometry = _first_as_good(geometries, lambda geometry: losses(geometry, pilot), 0.5)
    if per_class:
        return geometry, per_class

    def priced(count: int) -> Floats:
        return losses(geometry, count) + price * np.log2(count)

    sizes = np.bincount(codes)
    counts = _possible_counts(sizes)
    count = _enough(counts, priced)
    reached = losses(geometry, count).mean()
    # On landmark data, finding the neighbours would mean measuring all pairs.
    if dissimilarities.is_approximate or not catch_up:
        return geometry, count
    if reached <= errors(_by_neighbour(dissimilarities, codes, splits)).mean() + _TOLERANCE:
        return geometry, count
    # The geometry was chosen for a few prototypes; many do best in the plainest.
    local = geometries[0], ONE_EACH if counts[-1] >= sizes.max() else counts[-1]
    due = _TOLERANCE + _PRICE_OF_CATCHING_UP * np.log2(counts[-1] / count)
    due = max(due, _OBJECTS_TO_CATCH_UP / len(judged))
    return local if losses(*local).mean() + due < reached else (geometry, count)


def _candidate_geometries(dissimilarities: Dissimilarities) -> list[Geometry]:
    """List the geometries worth trying, in order of preference."""
    typical, rows = dissimilarities.typical_value, dissimilarities.probe_rows()
    third = min(3, rows.shape[1] - 1)
    to_neighbour = float(np.median(np.partition(rows, third)[:, third]))
    # A sigma far below the neighbours' distance would make all objects equally dissimilar.
    narrow = max(0.18 * typical, 0.45 * to_neighbour)
    return [
        Geometry("given", typical),
        Geometry("rbf", 0.6 * typical),
        Geometry("rbf", narrow),
        Geometry("squared", typical),
    ]


def validation_splits(
    codes: Indices, groups: Indices | None, rng: np.random.Generator
) -> list[tuple[Indices, Indices]]:
    """Split a sample into stratified (train, test) pairs, with no group on both sides."""
    n = len(codes)
    folds = deal(codes, units_of(groups, np.arange(n)), _FOLDS, rng)
    sampled = np.zeros(n, bool)
    sampled[stratified_sample(codes, limits.AUTOMATIC_SETTINGS.most, rng)] = True
    splits: list[tuple[Indices, Indices]] = []
    for fold in range(_FOLDS):
        train = np.flatnonzero(sampled & (folds != fold))
        test = np.flatnonzero(sampled & (folds == fold) & np.isin(codes, codes[train]))
        if len(test) and len(np.unique(codes[train])) > 1:
            splits.append((train, test))
        if sum(len(test) for _, test in splits) >= _ENOUGH_HELD_OUT:
            break
    return splits


def _possible_counts(sizes: Indices) -> list[int]:
    counts = [_COUNTS[0]]
    for count in _COUNTS[1:]:
        if counts[-1] >= sizes.max() or sizes.clip(0, count).sum() > MOST_PROTOTYPES:
            break
        counts.append(count)
    return counts


def _enough(counts: list[int], losses: Callable[[int], Floats]) -> int:
    """Pick the first count that is as good as the best, stopping when two in a row gain nothing."""
    means: list[float] = []
    for count in counts:
        means.append(float(losses(count).mean()))
        if len(means) > 2 and min(means[-2:]) > min(means[:-2]) - _TOLERANCE:
            break
    return _first_as_good(counts[: len(means)], losses, 1)


def _by_neighbour(
    dissimilarities: Dissimilarities, codes: Indices, splits: list[tuple[Indices, Indices]]
) -> Floats:
    """Return the held-out objects' margins if every training object were a prototype."""
    held_out, given = [], Geometry("given", dissimilarities.typical_value)
    for train, test in splits:
        for part in row_blocks(len(test), len(train)):
            entries = given.apply(dissimilarities.block(test[part], train)).T
            held_out.append(margins(*own_and_other(entries, codes[train], codes[test[part]]))[0])
    return np.concatenate(held_out)


def _first_as_good(
    candidates: Sequence[Candidate], losses: Callable[[Candidate], Floats], standard_errors: float
) -> Candidate:
    best = min(map(losses, candidates), key=lambda values: values.mean())

    def as_good(candidate: Candidate) -> bool:
        excess = losses(candidate) - best
        return excess.mean() <= _TOLERANCE + standard_errors * excess.std() / np.sqrt(len(excess))

    return next(filter(as_good, candidates))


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
        limit = limit or now.sum() * (1 + _ALLOWANCE)
        rises = np.bincount(nearest[0, 0], costs(next_own, other) - now, len(labels))
        rises += np.bincount(nearest[1, 0], costs(own, next_other) - now, len(labels))
        rises[~kept | (np.bincount(labels, kept)[labels] == 1)] = np.inf
        if now.sum() + rises.min() > limit:
            break
        kept[rises.argmin()] = False
        stale = np.flatnonzero((nearest == rises.argmin()).any(axis=(0, 1)))
    survivors = (model.prototypes[index] for index in np.flatnonzero(kept))
    return replace(model, prototypes=tuple(replace(p, id=i) for i, p in enumerate(survivors)))
