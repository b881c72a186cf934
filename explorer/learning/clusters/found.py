"""Everything that one run of the search for clusters found."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from explorer.learning.clusters.clustering import Clustering, Criterion, Search
from explorer.learning.linkage import Tree

if TYPE_CHECKING:
    # It loads numba, which the window must not wait for as it starts.
    from explorer.learning.clusters.clusterer import Clusterer


@dataclass(frozen=True, eq=False)
class Found:
    """A clustering, with its levels, its search for sigma and the clusterer that can tune it."""

    clusterer: "Clusterer"
    clustering: Clustering
    """The recommended one, or that of the given settings, before a number is asked for."""
    notes: tuple[str, ...]
    levels: Tree | None = None
    """Coarser and finer clusterings, of which `clustering` is one. Formats 1 and 2 have none."""
    search: Search | None = None
    """None unless contours decide."""
    criterion: Criterion | None = None
    """J for the labels, or else for the recommended contours; None if those are one cluster."""
    criterion_from_labels: bool = False

    def at_level(self, count: int | None) -> Clustering:
        """Return the level with so many clusters; with None, the clustering itself."""
        if count in (None, self.clustering.count):
            return self.clustering
        assert self.levels and count
        return Clustering.of(self.levels.cut(count), self.clustering.basis)
