"""Relational GLVQ with settled choices: the start within each class, then the descent."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices
from explorer.core.geometry import Geometry
from explorer.core.matrix.building import from_square
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Heartbeat
from explorer.learning.costs import CostFactory, GLVQCost
from explorer.learning.mixtures import Mixtures, Pool
from explorer.learning.model import Model
from explorer.learning.neural_gas import anneal, rank_logits, spread_seeds
from explorer.learning.solvers import State, descend, without_own_weight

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
    """For the start and each step, a function that builds the model.

    `per_class` holds a count for each of the `classes`. A prototype mixes its own class.
    """
    dissimilarities.mixing(geometry, heartbeat).prepare()
    pools, starts, masses = [], [], dissimilarities.sample_weight
    for label in np.unique(codes[codes >= 0]):
        heartbeat()
        members = np.flatnonzero(codes == label)
        start = _start(dissimilarities.subset(members), geometry, int(per_class[label]), rng)
        if masses is not None:
            start = start * masses[members].astype(np.float32)
            start /= start.sum(axis=1, keepdims=True)
        pools.append(Pool(members, len(start), label))
        starts.append(start.ravel())
    mixtures = Mixtures(dissimilarities, geometry, pools, heartbeat)

    def model(state: State) -> Model:
        prototypes = mixtures.prototypes(state.weights, state.spreads)
        return Model(prototypes, geometry, len(codes), classes, state.costs)

    objective = cost(mixtures.labels, codes, masses=masses)
    for state in descend(mixtures, objective, np.concatenate(starts)):
        yield partial(model, state)


def has_one_each(model: Model) -> bool:
    """Whether a model of full mixtures looks trained with `ONE_EACH`."""
    return float(np.median([p.weights.max() for p in model.prototypes])) > _DOMINANT


def _start(
    members: Dissimilarities, geometry: Geometry, count: int, rng: np.random.Generator
) -> Floats:
    """Weights, (at most count, members), from a short neural gas on a sample of one class.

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
    """The objects' dissimilarity to their nearest prototype, as a share of that to their mean.

    Each object is judged with its own weight taken out, and not by a prototype that is mostly it.
    """
    scatter = mixtures.distances(np.full(weights.size, 1 / weights.shape[1], np.float32))[1][0]
    held_out = np.where(weights < _DOMINANT, without_own_weight(distances, weights), np.inf)
    return float(held_out.min(axis=0).clip(0, 2 * scatter).mean() / scatter) if scatter else 1.0
