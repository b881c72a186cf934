"""Arithmetic on partitions, each given as every object's group."""

import numpy as np

from explorer.core.arrays import Floats, Indices


def by_falling_size(labels: Indices, weights: Floats | None = None) -> Indices:
    """The same groups numbered from 0, the largest first; -1 stays."""
    sizes = np.bincount(labels + 1, weights)[1:]
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.where(labels >= 0, ranks[labels], -1)


def ordered_pairs(sizes: Indices) -> float:
    """Those within groups of these sizes."""
    return float(sizes @ (sizes - 1))


def adjusted_rand(first: Indices, second: Indices) -> float:
    """Equal to scikit-learn's, whose checks of the input would slow the search down."""
    cells = np.bincount(first.astype(np.intp, copy=False) * (second.max() + 1) + second)
    both, a, b = map(ordered_pairs, (cells, np.bincount(first), np.bincount(second)))
    chance = a * b / max(1, len(first) * (len(first) - 1))
    return (both - chance) / ((a + b) / 2 - chance) if a + b > 2 * chance else 1.0


def membership(labels: Indices) -> Floats:
    """Each cluster as the even mixture of its members, (clusters, objects)."""
    members = (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float32)
    return members / np.maximum(members.sum(axis=1, keepdims=True), 1)


def to_centroids(weights: Floats, sums: Floats) -> Floats:
    """`D @ a - a @ D @ a / 2` for each row `a` of the weights, from `sums = weights @ D`."""
    return sums - np.vecdot(weights, sums)[:, None] / 2
