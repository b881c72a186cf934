"""The paper's own training of relational GLVQ: a random start, one object a step, and tanh."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.compiling import compiled
from explorer.core.geometry import Geometry
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Heartbeat
from explorer.learning.costs import margins, own_and_other
from explorer.learning.model import Model, Prototype

EPOCHS = 10
# The paper names no rate. This one is divided by the size of the class, and falls to zero.
_RATE = 0.5
# Recomputing `D @ a` within a class of m costs m**2. Each step earns this many times n towards it.
_EFFORT = 16
_CELLS_PER_CALL = 1 << 23
_SMALLEST_DISTANCE = 1e-6


class Learner(NamedTuple):
    """The state of stochastic training, as flat arrays for the compiled steps.

    Prototype j mixes the objects from `firsts[j]` on, with weights `[cuts[j] : cuts[j + 1]]`.
    """

    matrix: Floats
    """Among the labelled objects, sorted by class."""
    codes: Indices
    labels: Indices
    firsts: Indices
    cuts: Indices
    weights: Floats
    sums: Floats
    """`D @ a` at each prototype's own class, as last computed."""
    anchors: Floats
    """The spreads at that time."""
    spreads: Floats
    credit: Indices
    """The work that each prototype's steps have earned since."""


def train_stochastically(
    dissimilarities: Dissimilarities,
    codes: Indices,
    classes: NDArray[Any],
    geometry: Geometry,
    per_class: Indices,
    rng: np.random.Generator,
    heartbeat: Heartbeat,
) -> Iterator[Callable[[], Model]]:
    """Train one object at a time, and yield a model builder for the start and each epoch."""
    objects = np.argsort(codes, kind="stable")[np.count_nonzero(codes < 0) :]
    n = len(objects)
    matrix = np.empty((n, n), np.float32)
    # Each strip of a factor costs a pass over it.
    cells = _CELLS_PER_CALL if dissimilarities.is_approximate else 1 << 17
    for part in row_blocks(n, len(codes), cells):
        heartbeat()
        matrix[part] = dissimilarities.mixing(geometry).block(objects[part], objects)
    learner = random_start(matrix, codes[objects], per_class, rng)

    def model(weights: Floats, spreads: Floats, costs: tuple[float, ...]) -> Model:
        prototypes = []
        for j, a in enumerate(np.split(weights.astype(np.float64), learner.cuts[1:-1])):
            support = objects[learner.firsts[j] :][: len(a)]
            label = int(learner.labels[j])
            prototypes.append(Prototype(j, support, a / a.sum(), float(spreads[j]), label))
        return Model(tuple(prototypes), geometry, len(codes), classes, costs)

    costs: tuple[float, ...] = ()
    for epoch in range(EPOCHS + 1):
        costs += (settle(learner, heartbeat),)
        yield partial(model, learner.weights.copy(), learner.spreads.copy(), costs)
        if epoch == EPOCHS:
            return
        order, rates = rng.permutation(n), _RATE * (1 - (epoch + np.arange(n) / n) / EPOCHS)
        for part in row_blocks(n, len(learner.weights) + _EFFORT * n, _CELLS_PER_CALL):
            heartbeat()
            take_steps(learner, order[part], rates[part], _EFFORT * n)


def random_start(
    matrix: Floats, codes: Indices, per_class: Indices, rng: np.random.Generator
) -> Learner:
    """Put random weights on each prototype's own class. `settle` must precede the first step."""
    present, starts, counts = np.unique(codes, return_index=True, return_counts=True)
    repeats = np.minimum(per_class[present], counts)
    labels, firsts, sizes = (values.repeat(repeats) for values in (present, starts, counts))
    cuts = np.append(0, sizes.cumsum())
    weights = 1 - rng.random(cuts[-1], np.float32)
    weights /= np.add.reduceat(weights, cuts[:-1]).repeat(sizes)
    anchors, spreads = np.zeros((2, len(labels)), np.float32)
    sums, credit = np.zeros_like(weights), np.zeros(len(labels), np.int64)
    return Learner(matrix, codes, labels, firsts, cuts, weights, sums, anchors, spreads, credit)


def settle(learner: Learner, heartbeat: Heartbeat) -> float:
    """Make all sums and spreads exact, and return the mean of `tanh(mu)`."""
    distances = np.empty((len(learner.labels), len(learner.codes)), np.float32)
    for label in np.unique(learner.labels):
        heartbeat()
        mine = np.flatnonzero(learner.labels == label)
        cells = slice(learner.cuts[mine[0]], learner.cuts[mine[-1] + 1])
        weights = learner.weights[cells].reshape(len(mine), -1)
        members = slice(learner.firsts[mine[0]], learner.firsts[mine[0]] + weights.shape[1])
        distances[mine] = weights @ learner.matrix[members]
        learner.sums[cells] = distances[mine, members].ravel()
        learner.spreads[mine] = np.vecdot(weights, distances[mine, members]) / 2
    learner.anchors[:], learner.credit[:] = learner.spreads, 0
    distances -= learner.spreads[:, None]
    mu = margins(*own_and_other(distances, learner.labels, learner.codes))[0]
    return float(np.tanh(mu).mean())


@compiled(fastmath=True)
def take_steps(learner: Learner, objects: Indices, rates: Floats, earned: int) -> None:
    """For each object in turn, attract the nearest right prototype and repel the nearest wrong."""
    for step, i in enumerate(objects):
        row = learner.matrix[i]
        own = other = 1e30
        right = wrong = 0
        for j in range(len(learner.labels)):
            weights = learner.weights[learner.cuts[j] : learner.cuts[j + 1]]
            distance = _dot(weights, row[learner.firsts[j] :]) - learner.spreads[j]
            if learner.labels[j] == learner.codes[i]:
                if distance < own:
                    own, right = distance, j
            elif distance < other:
                other, wrong = distance, j
        own, other = max(own, _SMALLEST_DISTANCE), max(other, _SMALLEST_DISTANCE)
        total = own + other
        pull = rates[step] * (1 - np.tanh((own - other) / total) ** 2) * 2 / total**2
        _move(learner, right, row, pull * other, earned)
        _move(learner, wrong, row, -pull * own, earned)


@compiled(fastmath=True)
def _move(learner: Learner, j: int, row: Floats, pull: float, earned: int) -> None:
    """Step by `a -= pull / m * (row - D @ a)`, clip at zero and normalise."""
    weights = learner.weights[learner.cuts[j] : learner.cuts[j + 1]]
    sums = learner.sums[learner.cuts[j] : learner.cuts[j + 1]]
    m, first = len(weights), learner.firsts[j]
    entries, rate = row[first : first + m], np.float32(pull / m)
    total = np.float32(0)
    for k in range(m):
        total += max(weights[k] - rate * (entries[k] - sums[k]), np.float32(0))
    if total <= 0:
        return
    for k in range(m):
        weights[k] = max(weights[k] - rate * (entries[k] - sums[k]), np.float32(0)) / total
    learner.credit[j] += earned
    if learner.credit[j] >= m * m:
        for k in range(m):
            sums[k] = _dot(weights, learner.matrix[first + k, first:])
        learner.anchors[j], learner.credit[j] = _dot(weights, sums) / 2, 0
    # Exact after fresh sums, and right to first order in the move since.
    learner.spreads[j] = _dot(weights, sums) - learner.anchors[j]


@compiled(fastmath=True)
def _dot(short: Floats, long: Floats) -> np.float32:
    total = np.float32(0)
    for k in range(len(short)):
        total += short[k] * long[k]
    return total
