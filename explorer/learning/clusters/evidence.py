"""How real clusters are: what parts them, and how well they return in subsamples.

Stability follows Hennig (2007), "Cluster-wise assessment of cluster stability".
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import coo_array

from explorer.core.arrays import Floats, Indices

Separation = Literal["gap", "valley", "none", "alone", "unknown"]
SUBSAMPLE = 0.8
STABLE, DISSOLVED = 0.75, 0.5
_OBJECTS_IN_ALL, _ROUNDS = 15_000, (5, 10)
_FEWEST_OBJECTS = 4


@dataclass(frozen=True, eq=False)
class ClusterEvidence:
    """How real each cluster is.

    Attributes
    ----------
    separation : tuple of str
        "gap" if a gap parts it from all others, "valley" for a dense region that touches
        another, and "none" for a convenient division of one cloud. "alone" is a single object.
        "unknown" is the only cluster, or one that the sample of a large set misses.
    stability : ndarray of shape (n_clusters,)
        Its mean Jaccard index with the most similar cluster of a subsample, from 0 to 1. It is
        NaN for a single object, for the only cluster, and for one that was edited by hand.
    rounds : int
        The number of subsamples that were clustered.
    """

    separation: tuple[Separation, ...]
    stability: Floats
    rounds: int


def subsamples(n: int) -> list[Indices]:
    """Draw subsamples of `n` objects without replacement: fewer of a large set."""
    if n < _FEWEST_OBJECTS:
        return []
    rng, rounds = np.random.default_rng(0), np.clip(_OBJECTS_IN_ALL // n, *_ROUNDS)
    return [np.sort(rng.permutation(n)[: int(SUBSAMPLE * n)]) for _ in range(rounds)]


def stability(labels: Indices, repeats: Iterable[tuple[Indices, Indices]]) -> Floats:
    """Average each cluster's best Jaccard index over pairs of a subsample and its own labels.

    A subsample counts for a cluster if it holds two of its members or more. Objects labelled -1
    are in no cluster.
    """
    labels = labels + 1
    sums, rounds = np.zeros((2, labels.max() + 1))
    for objects, again in repeats:
        shared = coo_array((np.ones(len(objects)), (labels[objects], again)))
        shared.sum_duplicates()
        sizes, (old, new) = np.bincount(labels[objects], minlength=len(sums)), shared.coords
        best = np.zeros(len(sums))
        np.maximum.at(best, old, shared.data / (sizes[old] + np.bincount(again)[new] - shared.data))
        sums += best * (sizes > 1)
        rounds += sizes > 1
    return np.divide(sums, rounds, out=np.full(len(sums), np.nan), where=rounds > 0)[1:]
