"""Relational neural gas: typical cases that cover the data, with or without labels."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry, GeometryKind
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Heartbeat, Progress, silent
from explorer.learning.deciding_cases import Reduction
from explorer.learning.mixtures import Mixtures, Pool
from explorer.learning.model import Model, Prototype
from explorer.learning.solvers import Reporter, State, without_own_weight

_STEPS = 25
# The seeds already cover the data, and a wide first range would only pull them together again.
_FIRST_RANGE, _LAST_RANGE = 2.0, 0.2
# With more, the objects of a small field would all leave it at once.
_MOST_TAKEN_OUT = 0.02
# The paper names no schedule. From half the number of prototypes to this is the customary one.
_PAPER_LAST_RANGE = 0.01
_PAPER_STEPS = 100
# Single objects cannot glide past each other, so they start where the mixtures have settled.
_MEDIAN_RANGES = np.geomspace(0.25, 0.05, 10)
_TEXT = "Finding typical cases"

Costs = tuple[float, ...]
Pull = Callable[[NDArray[np.number], float], Floats]
"""From distances and a range to the logits of the objects' weights, all (prototypes, objects)."""


def learn_neural_gas(
    dissimilarities: Dissimilarities,
    codes: Indices,
    classes: NDArray[Any],
    n_prototypes: int,
    rng: np.random.Generator,
    progress: Progress = silent,
    *,
    kind: GeometryKind = "given",
    median: bool = False,
    n_cases: int | None = None,
    as_in_paper: bool = False,
) -> Model:
    """Place at most `n_prototypes` prototypes over all objects. Labels play no part in that.

    `n_cases` replaces each trained prototype with the even mixture of its nearest objects.
    """
    reporter = Reporter(progress)
    n = len(dissimilarities)
    geometry = Geometry(kind, dissimilarities.typical_value)
    dissimilarities.mixing(geometry, reporter.heartbeat).prepare()
    seeds = spread_seeds(dissimilarities, geometry, n_prototypes, rng, reporter.heartbeat)
    pools = [Pool(np.arange(n), len(seeds))]
    mixtures = Mixtures(dissimilarities, geometry, pools, reporter.heartbeat)
    if as_in_paper:
        ranges = np.geomspace(len(seeds) / 2, _PAPER_LAST_RANGE, _PAPER_STEPS)
        logits = np.log1p(-rng.random(len(seeds) * n, np.float32))
        distances = mixtures.distances(mixtures.softmax(logits))[0]
    else:
        ranges = np.geomspace(_FIRST_RANGE, _LAST_RANGE, _STEPS)
        distances = dissimilarities.mixing(geometry).block(seeds)

    def model(prototypes: Sequence[Prototype], distances: Floats, costs: Costs) -> Model:
        placed = Model(tuple(prototypes), geometry, n, classes, costs)
        return with_majority_classes(placed, distances, codes, mixtures.sample_weights)

    def mixed(state: State, distances: Floats) -> Model:
        return model(mixtures.prototypes(state.weights, state.spreads), distances, state.costs)

    def of_objects(medians: Indices, distances: Floats, costs: Costs) -> Model:
        alone = [Prototype(j, np.array([i]), np.ones(1), 0.0) for j, i in enumerate(medians)]
        return model(alone, distances, costs)

    reporter.begin(0, 0.7 if median else 1)
    for step, last in enumerate(anneal(mixtures, distances, ranges, not as_in_paper), 1):
        distances, build = last[1], partial(mixed, *last)
        reporter.step(step / len(ranges), _TEXT, None if median else build)
    if median:
        reporter.begin(0.7, 1)
        medians = _anneal_medians(
            dissimilarities, geometry, mixtures, distances, _MEDIAN_RANGES, reporter.heartbeat
        )
        for step, found in enumerate(medians, 1):
            build = partial(of_objects, *found)
            reporter.step(step / len(_MEDIAN_RANGES), _TEXT, build)
    if median or n_cases is None:
        return build()
    # Every object may be an exemplar, with a label or without.
    everyone = np.zeros(n, np.intp)
    reduced = Reduction(build(), dissimilarities, everyone, n_cases, reporter.heartbeat).nearest()
    distances = reduced.to_objects(dissimilarities, reporter.heartbeat)
    return model(reduced.prototypes, distances, reduced.costs)


def anneal(
    mixtures: Mixtures,
    distances: NDArray[np.number],
    ranges: Iterable[float],
    release: bool = True,
    pull: Pull | None = None,
) -> Iterator[tuple[State, Floats]]:
    """Apply the batch rule to one pool of all objects; yield each range's state and distances.

    The first ranks come from `distances`, (prototypes, objects). With `release`, an object ranks
    the prototypes as if it had no weight in them. `pull` replaces the weighting by rank.
    """
    costs: Costs = ()
    weights = np.zeros(distances.size, np.float32)
    for reach in ranges:
        distances = _released(distances, weights) if release else distances
        weights = _weights(mixtures, (pull or rank_logits)(distances, reach))
        distances, spreads = mixtures.distances(weights)
        costs += (float(np.average(distances.min(axis=0), weights=mixtures.sample_weights)),)
        yield State(weights, spreads, costs), distances


def _anneal_medians(
    dissimilarities: Dissimilarities,
    geometry: Geometry,
    mixtures: Mixtures,
    distances: Floats,
    ranges: Iterable[float],
    heartbeat: Heartbeat = lambda: None,
) -> Iterator[tuple[Indices, Floats, Costs]]:
    """Run median neural gas; yield each range's median objects, their distances, and the costs.

    The object with the least rank-weighted sum of dissimilarities is the one nearest to the
    mixture that the batch rule would make.
    """
    costs: Costs = ()
    for reach in ranges:
        to_mixtures = mixtures.distances(_weights(mixtures, rank_logits(distances, reach)))[0]
        medians, distances = np.empty(len(distances), np.intp), np.empty_like(to_mixtures)
        # Two prototypes on one object, or on its duplicate, would never part again.
        taken = np.zeros(len(dissimilarities), bool)
        for j in np.argsort(to_mixtures.min(axis=1), kind="stable"):
            heartbeat()
            medians[j] = np.where(taken, np.inf, to_mixtures[j]).argmin()
            distances[j] = geometry.apply(dissimilarities.block(medians[j : j + 1]))[0]
            taken |= distances[j] == 0
        costs += (float(distances.min(axis=0).mean()),)
        yield medians, distances, costs


def _weights(mixtures: Mixtures, logits: Floats) -> Floats:
    if mixtures.sample_weights is not None:
        logits += np.log(mixtures.sample_weights)
    return mixtures.softmax(logits.ravel())


def _released(distances: NDArray[np.number], weights: Floats) -> Floats:
    """Take out each object's own weight, which would hold it to the prototype it began with."""
    taken_out = np.minimum(weights, _MOST_TAKEN_OUT).reshape(distances.shape)
    return without_own_weight(distances, taken_out)


def rank_logits(distances: NDArray[np.number], reach: float) -> Floats:
    """Compute `-rank / reach`, where a prototype's rank counts those nearer to the object."""
    count, n = distances.shape
    logits = np.empty((count, n), np.float32)
    by_rank = np.arange(count) / -reach
    for part in row_blocks(n, 4 * count):
        order = np.argsort(distances[:, part].T, axis=1)
        logits[order, np.arange(part.start, part.stop)[:, None]] = by_rank
    return logits


def spread_seeds(
    dissimilarities: Dissimilarities,
    geometry: Geometry,
    count: int,
    rng: np.random.Generator,
    heartbeat: Heartbeat = lambda: None,
) -> Indices:
    """Draw up to `count` distinct objects that cover the rest, as in greedy k-means++."""
    n = len(dissimilarities)
    seeds, sample_weights = [rng.integers(n)], dissimilarities.sample_weight
    gaps = dissimilarities.mixing(geometry).block(np.array(seeds))[0]
    while len(seeds) < count and gaps.any():
        heartbeat()
        reach = np.cumsum(
            gaps if sample_weights is None else gaps * sample_weights, dtype=np.float64
        )
        candidates = np.searchsorted(reach, rng.random(8) * reach[-1], side="right")
        left = np.minimum(gaps, dissimilarities.mixing(geometry).block(candidates))
        best = (left.sum(axis=1) if sample_weights is None else left @ sample_weights).argmin()
        seeds.append(candidates[best])
        gaps = left[best]
    return np.array(seeds)


def with_majority_classes(
    model: Model, distances: Floats, codes: Indices, weights: Floats | None = None
) -> Model:
    """Give each prototype the commonest class that it wins; without labels, drop the classes."""
    if not (codes >= 0).any():
        return replace(model, classes=model.classes[:0])
    pairs = zip(model.prototypes, majority_labels(distances, codes, weights).tolist(), strict=True)
    return replace(model, prototypes=tuple(replace(p, label=label) for p, label in pairs))


def majority_labels(
    distances: Floats, codes: Indices, sample_weights: Floats | None = None
) -> Indices:
    """Find the commonest class among the objects that each prototype wins.

    A tie, also that of winning no labelled object, goes to the class with the nearest object.
    """
    labelled = np.flatnonzero(codes >= 0)
    distances, codes = distances[:, labelled], codes[labelled]
    votes = np.zeros((len(distances), codes.max() + 1))
    np.add.at(
        votes,
        (distances.argmin(axis=0), codes),
        1 if sample_weights is None else sample_weights[labelled],
    )
    leading = votes == votes.max(axis=1, keepdims=True)
    return codes[np.where(leading[:, codes], distances, np.inf).argmin(axis=1)]
