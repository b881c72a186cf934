"""The tree that a study shows as a dendrogram: that of its clusters, or of a linkage."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.progress import Progress, silent
from explorer.data.dataset import Dataset
from explorer.learning.clusters.thresholds import exact_tree
from explorer.learning.dendrogram import Dendrogram, dendrogram, laid_out
from explorer.learning.linkage import Linkage, Tree
from explorer.study.clusters import Clusters
from explorer.study.training import part_of

LINKAGES = {
    "single": "Single linkage",
    "average": "Average linkage (UPGMA)",
    "complete": "Complete linkage",
}


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A dendrogram, and what its heights mean."""

    dendrogram: Dendrogram
    linkage: str | None
    """A key of `LINKAGES` if the heights are dissimilarities; None if only their order counts."""
    levels: Tree | None = None
    """The levels of the clusters that it shows, if it shows those."""


def levels_of(clusters: Clusters | None) -> Tree | None:
    return clusters.found.levels if clusters and clusters.found else None


def hierarchy_of(
    data: Dataset, clusters: Clusters | None, linkage: str | None, progress: Progress = silent
) -> Hierarchy:
    """Lay out the tree of a linkage, or with None that of the clusters, or else the usual one."""
    if linkage is not None and linkage not in LINKAGES:
        raise InputError(f"There is no linkage “{linkage}”. Choose from: {', '.join(LINKAGES)}.")
    objects, levels = np.flatnonzero(data.active), levels_of(clusters)
    if clusters and levels and linkage is None:
        objects = np.union1d(objects, clusters.among)
        drawn = laid_out(replace(levels, leaves=levels.leaves[clusters.nearest[objects]]))
        return Hierarchy(replace(drawn, order=objects[drawn.order]), linkage_of(clusters), levels)
    chosen = cast(Linkage, linkage or usual_linkage(data))
    part = part_of(data.dissimilarities, objects)
    # Single linkage needs no copy of the matrix, and a sample would miss its chains.
    limit = limits.SINGLE_DENDROGRAM if chosen == "single" else limits.FULL_MAP
    if part.has_true_entries and part.fits(limit):
        drawn = laid_out(exact_tree(part, chosen, progress))
    else:
        drawn = dendrogram(part, chosen, progress)
    return Hierarchy(replace(drawn, order=objects[drawn.order]), chosen)


def linkage_of(clusters: Clusters) -> str | None:
    """Ward's heights are no dissimilarities."""
    linkage = clusters.found.linkage if clusters.found else None
    return linkage if linkage in LINKAGES else None


def usual_linkage(data: Dataset) -> str:
    return "single" if data.unit else "average"
