"""Everything that one run of the search for clusters found."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from explorer.core.arrays import Indices
from explorer.core.progress import Progress, within
from explorer.learning.clusters.clustering import Clustering, Criterion, Search
from explorer.learning.linkage import Linkage, Tree

if TYPE_CHECKING:
    # It loads numba, which the window must not wait for as it starts.
    from explorer.learning.clusters.clusterer import Clusterer


@dataclass(frozen=True, eq=False)
class Found:
    """A clustering, with its levels, its search for sigma and the clusterer that can tune it."""

    clusterer: "Clusterer | None"
    """None if a `linkage` made the clusters."""
    clustering: Clustering
    """The recommended one, or that of the given settings, before a number is asked for."""
    notes: tuple[str, ...]
    levels: Tree | None = None
    """Coarser and finer clusterings, of which `clustering` is one. Formats 1 and 2 have none."""
    search: Search | None = None
    """None unless contours decide, or have been asked for since."""
    criterion: Criterion | None = None
    """J for the labels, or else for the recommended contours; None if those are one cluster."""
    criterion_from_labels: bool = False
    linkage: Linkage | None = None
    """That of `levels`, if they are the exact tree of all objects, in the data's own unit."""

    @property
    def has_groups(self) -> bool:
        """Whether the data give evidence of groups."""
        if self.search and self.clustering.basis == "contours":
            return self.search.found_groups
        return self.clustering.basis != "one cloud"

    def is_same_run(self, other: "Found | None") -> bool:
        """Tell whether another is this one, with or without the sigma curve."""
        return other is self or bool(other and self.levels and other.levels is self.levels)

    def with_curve(self, codes: Indices, progress: Progress) -> "Found":
        """Add the search for sigma, and J for the classes `codes` or else for the best contours."""
        clusterer = self.clusterer
        assert clusterer
        search = self.search or clusterer.search(within(progress, 0, 0.9))
        if (criterion := clusterer.criterion(codes)) is not None:
            return replace(self, search=search, criterion=criterion, criterion_from_labels=True)
        contours, best = self.clustering, search.recommended
        if self.search is None:
            contours = clusterer.at(best.sigma, best.outlier_share, within(progress, 0.9, 1))
        return replace(self, search=search, criterion=clusterer.criterion(contours.labels))

    def at_level(self, count: int | None) -> Clustering:
        """Return the level with so many clusters; with None, the clustering itself."""
        if count in (None, self.clustering.count):
            return self.clustering
        assert self.levels and count
        return Clustering.of(self.levels.cut(count), self.clustering.basis)
