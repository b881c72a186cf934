"""Everything that one run of support vector clustering found."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from explorer.learning.clusters.clustering import Clustering, Criterion, Search

if TYPE_CHECKING:
    # It loads numba, which the window must not wait for as it starts.
    from explorer.learning.clusters.clusterer import Clusterer


@dataclass(frozen=True, eq=False)
class Found:
    """A clustering, with its search, its criterion and the clusterer that can tune it."""

    clusterer: "Clusterer"
    clustering: Clustering
    search: Search
    criterion: Criterion | None
    """J for the labels, or else for the recommended clustering; None if that is one cluster."""
    criterion_from_labels: bool
