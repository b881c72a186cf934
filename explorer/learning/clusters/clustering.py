"""The results of support vector clustering, as frozen values."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask

SigmaSource = Literal["auto", "criterion", "grid", "hand"]


@dataclass(frozen=True, eq=False)
class Sphere:
    """A point is inside where `beta @ exp(-d**2 / (2 * sigma**2))` reaches `level`.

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
    sphere: Sphere
    labels: Indices
    """Every object's cluster, numbered from 0 by falling size."""
    outliers: Mask
    """The bounded support vectors: objects outside the sphere, which were assigned afterwards."""
    on_boundary: Mask
    """The other support vectors."""
    sigma_source: SigmaSource = "hand"
    """ "criterion" and "grid" have looked at the labels."""

    @property
    def count(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def sizes(self) -> Indices:
        return np.bincount(self.labels)


@dataclass(frozen=True)
class Candidate:
    """Settings that the search tried. `support` runs from 0 to 1."""

    sigma: float
    outlier_share: float
    n_clusters: int
    support: float


@dataclass(frozen=True, eq=False)
class Search:
    """What the label-free search saw."""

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
        return 1 - self.within + self.between
