"""Relational GLVQ with settled choices: the start within each class, then the descent."""

from collections.abc import Iterator

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.dissimilarities import DenseMatrix, Dissimilarities, weighted_sums
from explorer.core.geometry import Geometry
from explorer.learning import costs, solvers
from explorer.learning.costs import GLVQCost
from explorer.learning.mixtures import Heartbeat, Mixtures, Pool
from explorer.learning.neural_gas import anneal, spread_seeds
from explorer.learning.solvers import State, descend

_START_SAMPLE = 400
_START_STEPS = 5
_R0, _R1 = 0.5, 0.3
_UNIFORM_SHARE = 0.01


def train_glvq(
    dissimilarities: Dissimilarities,
    codes: Indices,
    geometry: Geometry,
    per_class: int,
    rng: np.random.Generator,
    heartbeat: Heartbeat,
) -> Iterator[tuple[Mixtures, State]]:
    """The state at each step. Each prototype mixes the objects of its own class."""
    pools, starts = [], []
    for label in np.unique(codes[codes >= 0]):
        heartbeat()
        members = np.flatnonzero(codes == label)
        start = _start(dissimilarities.subset(members), geometry, per_class, rng)
        pools.append(Pool(members, len(start), label))
        starts.append(start.ravel())
    mixtures = Mixtures(dissimilarities, geometry, pools, heartbeat)
    cost = GLVQCost(mixtures.labels, codes, costs.SLOPE)
    for state in descend(mixtures, cost, np.concatenate(starts), solvers.STEPS):
        yield mixtures, state


def _start(
    members: Dissimilarities, geometry: Geometry, count: int, rng: np.random.Generator
) -> Floats:
    """Weights, (at most count, members), from a short neural gas within one class."""
    n = len(members)
    if count == 1:
        return np.full((1, n), 1 / n, np.float32)
    sample = np.arange(n)
    if n > (size := max(_START_SAMPLE, 4 * count)):
        sample = np.sort(rng.choice(n, size, replace=False))
    among = DenseMatrix(members.block(sample, sample))
    seeds = spread_seeds(among, geometry, count, rng)
    mixtures = Mixtures(among, geometry, [Pool(np.arange(len(among)), len(seeds))])
    ranges = np.geomspace(_R0, _R1, _START_STEPS)
    *_, (state, distances) = anneal(mixtures, among.block(seeds), ranges)
    weights = state.weights.reshape(len(seeds), -1)
    if len(sample) < n:
        distances = weighted_sums(members, weights, sample, geometry) - state.spreads[:, None]
        weights = np.exp(-distances.argsort(axis=0).argsort(axis=0) / _R1).astype(np.float32)
        weights = np.maximum(weights, 1e-12)
        weights /= weights.sum(axis=1, keepdims=True)
    return (1 - _UNIFORM_SHARE) * weights + _UNIFORM_SHARE / n
