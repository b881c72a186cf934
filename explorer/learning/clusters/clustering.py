"""The results of clustering, and what follows from a partition."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, Self

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.errors import InputError
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import thinned
from explorer.core.wording import counted
from explorer.learning.assignment import smallest
from explorer.learning.model import Model, Prototype

SigmaSource = Literal["auto", "criterion", "grid", "hand"]
Basis = Literal["contours", "communities", "tight groups", "one cloud", "linkage"]
_MOST_CANDIDATES = 200
_CORE_SHARE, _CORE_SIZES = 0.1, (3, 30)


@dataclass(frozen=True, eq=False)
class Sphere:
    """The sphere in feature space whose contours enclose the clusters.

    A point is inside where `beta @ exp(-d**2 / (2 * sigma**2))` reaches `level`.

    `d` is its dissimilarity to the objects `support`, and `sigma` is in the same unit.
    """

    sigma: float
    outlier_share: float
    """`1 / (N * C)`, with the paper's C."""
    support: Indices
    beta: Floats
    level: float


@dataclass(frozen=True, eq=False)
class Clustering:
    """The clusters and the outliers at one setting.

    Attributes
    ----------
    sphere : Sphere or None
        The sphere, with its sigma and share of outliers, if its contours enclose these clusters.
    labels : ndarray of shape (n_objects,)
        Every object's cluster, numbered from 0 by falling size; -1 for a singleton.
    outliers : ndarray of shape (n_objects,)
        True for the bounded support vectors, which lie outside and were assigned afterwards.
    on_boundary : ndarray of shape (n_objects,)
        True for the other support vectors.
    sigma_source : {"auto", "criterion", "grid", "hand"}
        How sigma was chosen. "criterion" and "grid" have looked at the labels.
    basis : str
        The method that found the clusters, or those that they were merged or divided from.
    threshold : float or None
        The dissimilarity within which objects were grouped, if one decided.
    """

    sphere: Sphere | None
    labels: Indices
    outliers: Mask
    on_boundary: Mask
    sigma_source: SigmaSource = "hand"
    basis: Basis = "contours"
    threshold: float | None = None

    @classmethod
    def of(cls, labels: Indices, basis: Basis) -> Self:
        """Make a clustering that has no contours, and so no outliers."""
        nobody = np.zeros(len(labels), bool)
        return cls(None, labels, nobody, nobody, "auto", basis)

    @property
    def count(self) -> int:
        """The number of clusters."""
        return int(self.labels.max()) + 1

    @property
    def sizes(self) -> Indices:
        """The number of objects in each cluster."""
        return np.bincount(self.labels + 1)[1:]


@dataclass(frozen=True)
class Candidate:
    """Settings that the search tried. `support` runs from 0 to 1."""

    sigma: float
    outlier_share: float
    n_clusters: int
    support: float


@dataclass(frozen=True, eq=False)
class Search:
    """The settings that the search without labels tried, and those that it recommends."""

    tried: tuple[Candidate, ...]
    recommended: Candidate
    alternatives: tuple[Candidate, ...]
    """The best-supported settings for a few other numbers of clusters."""
    found_groups: bool
    """False if the data give no evidence of groups; the recommendation is then one cluster."""


@dataclass(frozen=True, eq=False)
class Criterion:
    """The paper's `J = 1 - w + b` along sigma, for one partition."""

    sigmas: Floats
    within: Floats
    between: Floats
    best_sigma: float

    @property
    def values(self) -> Floats:
        """J at each of the `sigmas`."""
        return 1 - self.within + self.between


def check_count(n_clusters: int | None, distinct: int) -> None:
    """Refuse a number of clusters that so many distinct objects cannot meet."""
    if n_clusters is None:
        return
    if isinstance(n_clusters, bool) or not isinstance(n_clusters, Integral) or n_clusters < 1:
        raise InputError(
            f"The number of clusters is {n_clusters!r}. Give a whole number of 1 or more, or "
            "leave it open."
        )
    if n_clusters > distinct:
        raise InputError(
            f"{n_clusters:,} clusters cannot be made of {counted(distinct, 'distinct object')}. "
            "Ask for fewer."
        )


def by_falling_size(labels: Indices, weights: Floats | None = None) -> Indices:
    """Renumber the groups from 0, the largest first; -1 stays."""
    sizes = np.bincount(labels + 1, weights)[1:]
    ranks = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.where(labels >= 0, ranks[labels], -1)


def each_alone(labels: Indices, alone: Mask) -> Indices:
    """Give each of some objects a number of its own, after those of the clusters."""
    return np.where(alone, labels.max() + np.cumsum(alone), labels)


def ordered_pairs(sizes: Indices) -> float:
    """Count the ordered pairs within groups of these sizes."""
    return float(sizes @ (sizes - 1))


def adjusted_rand(first: Indices, second: Indices) -> float:
    """Compute the adjusted Rand index, without scikit-learn's slow checks of the input."""
    cells = np.bincount(first.astype(np.intp, copy=False) * (second.max() + 1) + second)
    both, a, b = map(ordered_pairs, (cells, np.bincount(first), np.bincount(second)))
    chance = a * b / max(1, len(first) * (len(first) - 1))
    return (both - chance) / ((a + b) / 2 - chance) if a + b > 2 * chance else 1.0


def membership(labels: Indices) -> Floats:
    """Return each cluster as the even mixture of its members, (clusters, objects)."""
    members = (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float32)
    return members / np.maximum(members.sum(axis=1, keepdims=True), 1)


def to_centroids(weights: Floats, sums: Floats) -> Floats:
    """Compute `D @ a - a @ D @ a / 2` for each row `a` of weights, from `sums = weights @ D`."""
    return sums - np.vecdot(weights, sums)[:, None] / 2


def cluster_prototypes(dissimilarities: Dissimilarities, clustering: Clustering) -> Model:
    """Give each cluster a prototype: the mixture of the members around its medoid.

    The mean of all members would not do: that of a ring lies in its hole.
    """
    geometry = Geometry("squared", dissimilarities.typical_value)
    prototypes, most, largest = [], len(dissimilarities), _CORE_SIZES[1]
    if not dissimilarities.fits(limits.FULL_CLUSTERS):
        most = dissimilarities.sample_size(limits.CLUSTER_MEMBERS) // clustering.count**0.5
        most = max(int(most), largest)
        # Each object of a prototype is measured against all others, at every turn of sigma.
        largest = largest if dissimilarities.is_cheap else _CORE_SIZES[0]
    for cluster in range(clustering.count):
        members: Indices = np.flatnonzero(clustering.labels == cluster)
        inside = members[~clustering.outliers[members]]
        members = thinned(inside if len(inside) else members, most)
        candidates = members[:: -(-len(members) // _MOST_CANDIDATES)]
        rows = dissimilarities.block(candidates, members)
        size = int(np.clip(_CORE_SHARE * len(members), _CORE_SIZES[0], largest))
        core = np.sort(members[smallest(rows[rows.sum(axis=1, dtype=float).argmin()], size)])
        spread = float(geometry.apply(dissimilarities.block(core, core)).mean()) / 2
        weights = np.full(len(core), 1 / len(core))
        prototypes.append(Prototype(cluster, core, weights, spread))
    return Model(tuple(prototypes), geometry, len(dissimilarities), np.array([], str))
