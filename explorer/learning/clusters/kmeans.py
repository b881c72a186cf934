"""k-means from dissimilarities alone, as the baseline for a clustering."""

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.dissimilarities import Dissimilarities, typical_value
from explorer.core.geometry import Geometry
from explorer.core.progress import Progress, Step, silent
from explorer.learning.clusters.centres import membership, to_centroids
from explorer.learning.neural_gas import spread_seeds

_STARTS, _MOST_STEPS = 8, 50


def kmeans(dissimilarities: Dissimilarities, count: int, progress: Progress = silent) -> Indices:
    """Each object's cluster, numbered by falling size: Lloyd's rule on the squared values.

    For Euclidean distances this is ordinary k-means. The best of several starts is kept.
    """
    n, geometry = len(dissimilarities), Geometry("squared", typical_value(dissimilarities))
    rows, rng = dissimilarities.rows(np.arange(n), geometry), np.random.default_rng(0)
    best, least = np.zeros(n, np.intp), np.inf
    for start in range(_STARTS if count > 1 else 0):
        seeds = spread_seeds(dissimilarities, geometry, count, rng)
        labels = dissimilarities.block(seeds).argmin(axis=0)
        for _ in range(_MOST_STEPS):
            progress(Step(start / _STARTS, "Running k-means"))
            labels = np.unique(labels, return_inverse=True)[1]
            weights = membership(labels)
            distances = to_centroids(weights, weights @ rows)
            if (cost := distances[labels, np.arange(n)].sum()) < least:
                best, least = labels, cost
            labels, before = distances.argmin(axis=0), labels
            if np.array_equal(labels, before):
                break
    return np.argsort(np.argsort(-np.bincount(best), kind="stable"))[best]
