"""t-SNE (van der Maaten and Hinton, 2008) from dissimilarities, with exact repulsion.

Vectorised over all pairs, the repulsion takes less time than a Barnes-Hut tree at the sizes that
a square matrix can have, and has no approximation error.
"""

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.compiling import compiled
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, silent, within
from explorer.learning.maps.classical import classical_start, distinct_objects
from explorer.learning.maps.projection import Projection

_PERPLEXITY = 30.0
# Each step's factor on attraction: groups form first, and then spread out. The usual sudden
# drop from 12 keeps no more neighbours, and lets a rounding error rearrange the map.
_EXAGGERATIONS = np.geomspace(3, 1, 250).tolist() + [1.0] * 500
_RATE = 0.3
_MOMENTUM = 0.8
_MAX_MOVE = 5.0

_kernel = compiled(fastmath=True, error_model="numpy")


def tsne(dissimilarities: Dissimilarities, progress: Progress = silent) -> Projection:
    """Make a map that keeps neighbours together. Its unit is arbitrary."""
    # Copies of an object would fill each other's neighbour lists and then drift apart.
    distinct, sets = distinct_objects(dissimilarities, within(progress, 0.0, 0.01))
    n = len(distinct)
    if n < len(dissimilarities):
        dissimilarities = dissimilarities.subset(distinct)
    start = classical_start(dissimilarities, within(progress, 0.01, 0.06))
    if n <= 3:
        # The classical map of so few objects already keeps every neighbour.
        return Projection("tsne", start.restore(start.layout)[sets])
    perplexity = min(_PERPLEXITY, max(2.0, (n - 1) / 3))
    everyone, count = np.arange(n), min(round(3 * perplexity), n - 1)
    neighbours, values = start.dissimilarities.nearest(
        everyone, everyone, count, within(progress, 0.06, 0.1), apart=everyone
    )
    neighbours = neighbours.astype(np.uint32)
    affinities = np.empty(values.shape, np.float32)
    for part in row_blocks(*values.shape):
        progress(Step(0.1, "Weighing the neighbours"))
        affinities[part] = neighbour_weights(start.unit.apply(values[part]), perplexity) / (2 * n)

    layout = np.ascontiguousarray(start.layout.T / start.layout[:, 0].std())

    def projection() -> Projection:
        return Projection("tsne", start.restore(layout.T)[sets])

    move, gains = np.zeros_like(layout), np.ones_like(layout)
    for done, exaggeration in enumerate(_EXAGGERATIONS):
        progress(Step(0.1 + 0.9 * done / len(_EXAGGERATIONS), "Unfolding the map", projection))
        slope = gradient(layout, neighbours, affinities, exaggeration)
        gains = np.where(slope * move < 0, gains + 0.2, np.maximum(gains * 0.8, 0.01))
        move = _MOMENTUM * move - _RATE * n / exaggeration * gains * slope
        move *= _MAX_MOVE / np.maximum(np.hypot(*move), _MAX_MOVE)
        layout += move
        layout -= layout.mean(axis=1, keepdims=True)
    return projection()


def neighbour_weights(values: Floats, perplexity: float) -> Floats:
    """Give each row's ascending dissimilarities Gaussian weights of sum 1 and this perplexity."""
    squares = np.square(values, dtype=np.float64)
    squares -= squares[:, :1]
    squares /= np.where(squares[:, -1:] > 0, squares[:, -1:], 1)
    log_precision, stride = np.full((len(values), 1), 10.0), 10.0
    for _ in range(20):
        exponents = np.minimum(squares * np.exp(log_precision), 50)
        weights = np.exp(-exponents)
        total = weights.sum(axis=1, keepdims=True)
        entropy = np.log(total) + np.vecdot(weights, exponents)[:, None] / total
        log_precision += np.where(entropy > np.log(perplexity), stride, -stride)
        stride /= 2
    return weights / total


def gradient(
    layout: Floats, neighbours: Indices, affinities: Floats, exaggeration: float
) -> Floats:
    """Compute a quarter of the Kullback-Leibler divergence's gradient, (2, n) like the layout.

    The joint probabilities are the affinities, (n, k) like the neighbours, plus their transpose.
    """
    push, total = _repulsion(layout)
    return exaggeration * _attraction(layout, neighbours, affinities) - push / total


@_kernel
def _attraction(layout: Floats, neighbours: Indices, affinities: Floats) -> Floats:
    n, k = neighbours.shape
    pull = np.zeros((2, n), np.float32)
    for i in range(n):
        x, y = layout[0, i], layout[1, i]
        pull_x = pull_y = np.float32(0)
        for rank in range(k):
            j = neighbours[i, rank]
            dx, dy = x - layout[0, j], y - layout[1, j]
            force = affinities[i, rank] / (np.float32(1) + dx * dx + dy * dy)
            pull_x += force * dx
            pull_y += force * dy
            pull[0, j] -= force * dx
            pull[1, j] -= force * dy
        pull[0, i] += pull_x
        pull[1, i] += pull_y
    return pull


@_kernel
def _repulsion(layout: Floats) -> tuple[Floats, float]:
    """Each object's `sum(w**2 * offset)`, and the sum of `w = 1 / (1 + d**2)` over all pairs."""
    n = layout.shape[1]
    push, total = np.zeros((2, n), np.float32), 0.0
    for i in range(1, n):
        x, y = layout[0, i], layout[1, i]
        push_x = push_y = row_total = np.float32(0)
        for j in range(i):
            dx, dy = x - layout[0, j], y - layout[1, j]
            closeness = np.float32(1) / (np.float32(1) + dx * dx + dy * dy)
            row_total += closeness
            force = closeness * closeness
            push_x += force * dx
            push_y += force * dy
            push[0, j] -= force * dx
            push[1, j] -= force * dy
        push[0, i] += push_x
        push[1, i] += push_y
        total += 2 * float(row_total)
    return push, total
