"""Scoring a partition by compactness and against known classes, and k-means to compare with."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.building import from_square
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import thinned
from explorer.core.progress import Progress, Step, silent, within
from explorer.learning.clusters.clustering import (
    adjusted_rand,
    by_falling_size,
    membership,
    ordered_pairs,
    to_centroids,
)
from explorer.learning.neural_gas import spread_seeds

_STARTS, _MOST_STEPS = 8, 50
_CELLS = 1 << 21
_TEXT = "Running k-means"


@dataclass(frozen=True)
class Scores:
    """The scores of a partition; None where one needs two clusters, or labels."""

    davies_bouldin: float | None = None
    silhouette: float | None = None
    rand_index: float | None = None
    adjusted_rand_index: float | None = None
    matched_accuracy: float | None = None
    sample: int | None = None
    """The number of objects from which the first two were estimated, if not from all."""
    labelled: tuple[int, int] | None = None
    """How many objects have a class, and how many there are, if not all have one."""


@dataclass(frozen=True, eq=False)
class Sample:
    """The objects on which a partition is judged, and the true dissimilarities among them."""

    objects: Indices
    dissimilarities: Dissimilarities


def sample_of(data: Dissimilarities, progress: Progress = silent) -> Sample:
    """Take all objects if their true entries are quick to read, or else measure a sample once."""
    objects: Indices = np.arange(len(data))
    if data.fits(limits.FULL_CLUSTERS) and not data.is_approximate:
        return Sample(objects, data)
    objects = thinned(objects, data.sample_size(limits.CLUSTER_SCORES))
    values = data.square(objects, progress, "Scoring the clusters")
    return Sample(objects, from_square(values.astype(np.float64, copy=False)))


def scores_of(
    dissimilarities: Dissimilarities,
    labels: Indices,
    classes: Indices,
    sample: Sample | None = None,
) -> Scores:
    """Score a partition. Objects whose class is -1 take no part in the comparison with classes."""
    scores = Scores()
    if (count := int(np.count_nonzero(classes >= 0))) >= 2:
        agreement = _agreement(labels[classes >= 0], classes[classes >= 0])
        labelled = (count, len(classes)) if count < len(classes) else None
        scores = Scores(None, None, *agreement, labelled=labelled)
    if not labels.any():
        return scores
    sample = sample or sample_of(dissimilarities)
    judged = np.unique(labels[sample.objects], return_inverse=True)[1]
    if not 0 < judged.max() < len(judged) - 1:
        return scores
    weights, everyone, among = membership(judged), np.arange(len(judged)), sample.dissimilarities
    scale = among.typical_value
    squares = among.weighted_sums(weights, everyone, Geometry("squared", scale))
    means = among.weighted_sums(weights, everyone, Geometry("given", scale))
    return replace(
        scores,
        davies_bouldin=_davies_bouldin(weights, squares),
        silhouette=_silhouette(judged, means),
        sample=len(judged) if len(judged) < len(labels) else None,
    )


def contingency(labels: Indices, classes: Indices, n_classes: int) -> Indices:
    """Count the labelled objects in each cluster (rows) and class (columns)."""
    table = np.zeros((labels.max() + 1, n_classes), np.intp)
    known = (labels >= 0) & (classes >= 0)
    np.add.at(table, (labels[known], classes[known]), 1)
    return table


def _davies_bouldin(weights: Floats, squares: Floats) -> float | None:
    """Compute the Davies-Bouldin index. Negative squares of non-Euclidean data count as zero."""
    to_objects = to_centroids(weights, squares)
    scatter = np.vecdot(weights, np.sqrt(np.maximum(to_objects, 0)))
    apart = np.sqrt(np.maximum(to_objects @ weights.T - np.vecdot(weights, squares) / 2, 0))
    np.fill_diagonal(apart, np.inf)
    if not apart.all():
        return None
    return float(((scatter[:, None] + scatter) / apart).max(axis=1).mean())


def _silhouette(labels: Indices, means: Floats) -> float:
    sizes, own = np.bincount(labels)[labels], (labels, np.arange(len(labels)))
    within = means[own] * sizes / np.maximum(sizes - 1, 1)
    means[own] = np.inf
    nearest = means.min(axis=0)
    larger = np.maximum(within, nearest)
    return float(((sizes > 1) * (nearest - within) / np.where(larger > 0, larger, 1)).mean())


def _agreement(labels: Indices, classes: Indices) -> tuple[float, float, float]:
    """The Rand index, the adjusted one, and the accuracy under the best matching."""
    from scipy.optimize import linear_sum_assignment

    table, n = contingency(labels, classes, classes.max() + 1), len(labels)
    both, in_cluster, in_class = map(ordered_pairs, (table.ravel(), table.sum(1), table.sum(0)))
    return (
        1 + (2 * both - in_cluster - in_class) / (n * (n - 1)),
        adjusted_rand(labels, classes),
        float(table[linear_sum_assignment(table, maximize=True)].sum() / n),
    )


def kmeans(dissimilarities: Dissimilarities, count: int, progress: Progress = silent) -> Indices:
    """Cluster by Lloyd's rule on the squared values, and number the clusters by falling size.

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
