"""Relational neural gas: typical cases that cover the data, with or without labels."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.dissimilarities import Dissimilarities, typical_value
from explorer.core.geometry import Geometry
from explorer.core.progress import Progress, silent
from explorer.learning.mixtures import Mixtures, Pool
from explorer.learning.model import Model
from explorer.learning.reporting import Reporter
from explorer.learning.solvers import State, without_own_weight

DEFAULT_PROTOTYPES = 10
_STEPS = 25
# The seeds already cover the data, and a wide first range would only pull them together again.
_FIRST_RANGE, _LAST_RANGE = 2.0, 0.2
# With more, the objects of a small field would all leave it at once.
_MOST_TAKEN_OUT = 0.02


def learn_neural_gas(
    dissimilarities: Dissimilarities,
    codes: Indices,
    classes: NDArray[Any],
    n_prototypes: int,
    rng: np.random.Generator,
    progress: Progress = silent,
) -> Model:
    """At most `n_prototypes` prototypes over all objects. Labels play no part in placing them."""
    reporter = Reporter(progress)
    n = len(dissimilarities)
    geometry = Geometry("given", typical_value(dissimilarities))
    seeds = spread_seeds(dissimilarities, geometry, n_prototypes, rng)
    pools = [Pool(np.arange(n), len(seeds))]
    mixtures = Mixtures(dissimilarities, geometry, pools, reporter.heartbeat)

    def model(state: State, distances: Floats) -> Model:
        labelled = (codes >= 0).any()
        labels = majority_labels(distances, codes) if labelled else mixtures.labels
        unlabelled = mixtures.prototypes(state.weights, state.spreads)
        prototypes = tuple(replace(p, label=int(labels[p.id])) for p in unlabelled)
        return Model(prototypes, geometry, n, classes if labelled else classes[:0], state.costs)

    ranges = np.geomspace(_FIRST_RANGE, _LAST_RANGE, _STEPS)
    for state, distances in anneal(mixtures, dissimilarities.block(seeds), ranges):
        preview = partial(model, state, distances)
        reporter.step(len(state.costs) / _STEPS, "Finding typical cases", preview)
    return model(state, distances)


def anneal(
    mixtures: Mixtures, distances: NDArray[np.number], ranges: Iterable[float]
) -> Iterator[tuple[State, Floats]]:
    """The batch rule on one pool of all objects: a state and its distances for each range.

    The first ranks come from `distances`, (prototypes, objects).
    """
    costs: tuple[float, ...] = ()
    weights = np.zeros(distances.size, np.float32)
    for reach in ranges:
        weights = mixtures.softmax(rank_logits(_released(distances, weights), reach).ravel())
        distances, spreads = mixtures.distances(weights)
        costs += (float(distances.min(axis=0).mean()),)
        yield State(weights, spreads, costs), distances


def _released(distances: NDArray[np.number], weights: Floats) -> Floats:
    """Without the own weight, which would hold an object to the prototype that it began with."""
    taken_out = np.minimum(weights, _MOST_TAKEN_OUT).reshape(distances.shape)
    return without_own_weight(distances, taken_out)


def rank_logits(distances: NDArray[np.number], reach: float) -> Floats:
    """`-rank / reach`, where a prototype's rank counts those that are nearer to the object."""
    count, n = distances.shape
    logits = np.empty((count, n), np.float32)
    by_rank = np.arange(count) / -reach
    for part in row_blocks(n, 4 * count):
        order = np.argsort(distances[:, part].T, axis=1)
        logits[order, np.arange(part.start, part.stop)[:, None]] = by_rank
    return logits


def spread_seeds(
    dissimilarities: Dissimilarities, geometry: Geometry, count: int, rng: np.random.Generator
) -> Indices:
    """Up to `count` distinct objects that cover the rest, drawn as in greedy k-means++."""
    n = len(dissimilarities)
    seeds = [rng.integers(n)]
    gaps = geometry.apply(dissimilarities.block(np.array(seeds)))[0]
    while len(seeds) < count and gaps.any():
        reach = np.cumsum(gaps, dtype=np.float64)
        candidates = np.searchsorted(reach, rng.random(8) * reach[-1], side="right")
        left = np.minimum(gaps, geometry.apply(dissimilarities.block(candidates)))
        best = left.sum(axis=1).argmin()
        seeds.append(candidates[best])
        gaps = left[best]
    return np.array(seeds)


def majority_labels(distances: Floats, codes: Indices) -> Indices:
    """The commonest class that each prototype wins.

    A tie, also that of winning no labelled object, goes to the class with the nearest object.
    """
    labelled = np.flatnonzero(codes >= 0)
    distances, codes = distances[:, labelled], codes[labelled]
    votes = np.zeros((len(distances), codes.max() + 1), np.intp)
    np.add.at(votes, (distances.argmin(axis=0), codes), 1)
    leading = votes == votes.max(axis=1, keepdims=True)
    return codes[np.where(leading[:, codes], distances, np.inf).argmin(axis=1)]
