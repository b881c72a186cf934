"""k-means from dissimilarities alone, as the baseline for a clustering."""

import numpy as np

from explorer.core.arrays import Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, silent, within
from explorer.learning.clusters.partitions import by_falling_size, membership, to_centroids
from explorer.learning.clusters.scores import sample_of
from explorer.learning.neural_gas import spread_seeds

_STARTS, _MOST_STEPS = 8, 50
_CELLS = 1 << 21
_TEXT = "Running k-means"


def kmeans(dissimilarities: Dissimilarities, count: int, progress: Progress = silent) -> Indices:
    """Each object's cluster, numbered by falling size: Lloyd's rule on the squared values.

    For Euclidean distances this is ordinary k-means. The best of several starts is kept. The
    centres of a large set are those of a sample.
    """
    n = len(dissimilarities)
    if count == 1:
        return np.zeros(n, np.intp)
    sample = sample_of(dissimilarities, within(progress, 0, 0.2))
    geometry = Geometry("squared", sample.dissimilarities.typical_value)
    labels = _lloyd(sample.dissimilarities, geometry, count, within(progress, 0.2, 0.8))
    if len(labels) < n:
        weights, everyone = membership(labels), np.arange(len(labels))
        sums = sample.dissimilarities.weighted_sums(weights, everyone, geometry)
        spreads = np.vecdot(weights, sums) / 2
        labels, least = np.zeros(n, np.intp), np.full(n, np.inf, np.float32)
        for part in row_blocks(len(weights), n, _CELLS):
            progress(Step(0.8 + 0.2 * part.start / len(weights), _TEXT))
            used = weights[part].any(axis=0)
            sums = dissimilarities.weighted_sums(
                weights[part][:, used], sample.objects[used], geometry
            )
            for centre, distances in enumerate(sums - spreads[part, None], part.start):
                labels[distances < least] = centre
                np.minimum(least, distances, out=least)
        labels = np.unique(labels, return_inverse=True)[1]
    return by_falling_size(labels)


def _lloyd(
    dissimilarities: Dissimilarities, geometry: Geometry, count: int, progress: Progress
) -> Indices:
    n = len(dissimilarities)
    rows, rng = dissimilarities.rows(np.arange(n), geometry), np.random.default_rng(0)
    best, least = np.zeros(n, np.intp), np.inf
    for start in range(_STARTS):
        seeds = spread_seeds(dissimilarities, geometry, count, rng)
        labels = dissimilarities.block(seeds).argmin(axis=0)
        for _ in range(_MOST_STEPS):
            progress(Step(start / _STARTS, _TEXT))
            labels = np.unique(labels, return_inverse=True)[1]
            weights = membership(labels)
            distances = to_centroids(weights, weights @ rows)
            if (cost := distances[labels, np.arange(n)].sum()) < least:
                best, least = labels, cost
            labels, before = distances.argmin(axis=0), labels
            if np.array_equal(labels, before):
                break
    return best
