"""Clusters of what lies within a threshold: the exact tree, its cuts, and how new objects join."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import cast

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.memory import require_room
from explorer.core.progress import Progress, Step, within
from explorer.learning.clusters.clustering import Clustering
from explorer.learning.linkage import Linkage, Tree, agglomerate

# A 0.1 that is held in single precision is a little more than 0.1, and is still within it.
_ROUNDING = 1 + 2.0**-23
_LARGEST_SHARE = 0.9
_BUILDING = "Building the tree"


def exact_tree(dissimilarities: Dissimilarities, linkage: Linkage, progress: Progress) -> Tree:
    """Build the tree of all objects from their true dissimilarities, with heights in that unit."""
    n = len(dissimilarities)
    limit = limits.SINGLE_LINKAGE if linkage == "single" else limits.OTHER_LINKAGES
    if n > limit.most:
        other = f", or use single linkage, which takes {limits.SINGLE_LINKAGE.most:,}"
        raise InputError(
            f"There are {n:,} objects, and {linkage} linkage takes at most {limit.most:,}, since "
            "it compares all pairs and never a sample. Study a subset"
            f"{other * (limit.most < n <= limits.SINGLE_LINKAGE.most)}."
        )
    if not dissimilarities.has_true_entries:
        raise InputError(
            "Linkage needs the true dissimilarities, and this study holds only estimates. Open "
            "the objects themselves, or their whole matrix."
        )
    if linkage == "single":
        return _single(dissimilarities, progress)
    require_room(8 * n * n, "Use single linkage, which needs no copy, or study a subset.")
    between, everyone = np.empty((n, n)), np.arange(n)
    for part in dissimilarities.strips(n, n):
        progress(Step(0.3 * part.start / n, _BUILDING))
        strip = dissimilarities.block(everyone[part], everyone[part.start :])
        between[part.start :, part], between[part, part.start :] = strip.T, strip
    if linkage != "ward":
        return agglomerate(between, linkage, within(progress, 0.3, 1))
    tree = agglomerate(np.square(between, out=between), linkage, within(progress, 0.3, 1))
    return replace(tree, heights=np.sqrt(tree.heights))


def _single(dissimilarities: Dissimilarities, progress: Progress) -> Tree:
    """Prim's algorithm, which reads each pair once and keeps none.

    Each cluster is a run in the order of arrival, so an object can merge with the one before it.
    """
    n = len(dissimilarities)
    order, gaps = np.arange(n), np.full(n, np.inf)
    for done in range(1, n):
        if done % 32 == 1:
            progress(Step(1 - (1 - done / n) ** 2, _BUILDING))
        row = dissimilarities.block(order[done - 1 : done], order[done:])[0]
        nearest = done + int(np.minimum(gaps[done:], row, out=gaps[done:]).argmin())
        order[done], order[nearest] = order[nearest], order[done]
        gaps[done], gaps[nearest] = gaps[nearest], gaps[done]
    # Both ends of a run know its node and its other end.
    nodes, ends, merges = order.tolist(), list(range(n)), list[tuple[int, int]]()
    borders = 1 + np.argsort(gaps[1:], kind="stable")
    for border in borders.tolist():
        first, last = ends[border - 1], ends[border]
        merges.append((nodes[first], nodes[last]))
        nodes[first] = nodes[last] = n + len(merges) - 1
        ends[first], ends[last] = last, first
    return Tree(np.arange(n), np.array(merges, np.intp).reshape(-1, 2), gaps[borders])


def check_threshold(threshold: object, linkage: str) -> float:
    """Refuse a threshold that is no dissimilarity, or that the linkage has no use for."""
    if linkage == "ward":
        raise InputError(
            "Ward’s linkage takes a number of clusters and no threshold, since its heights are "
            "no dissimilarities. Give a number, or choose single, average or complete linkage."
        )
    is_number = isinstance(threshold, Real) and not isinstance(threshold, bool)
    if not (is_number and 0 <= cast(float, threshold) < np.inf):
        raise InputError(
            f"The threshold is {threshold!r}. Give a number of 0 or more, in the unit of the "
            "dissimilarities."
        )
    return float(cast(float, threshold))


def count_within(tree: Tree, threshold: float) -> int:
    """Count the clusters and the singletons that a threshold leaves."""
    return tree.count_at(threshold * _ROUNDING)


def cut_within(tree: Tree, threshold: float) -> Clustering:
    """Make all merges up to and including the threshold. An object that stays alone gets -1."""
    groups = tree.cut(count_within(tree, threshold))
    labels = np.where(np.bincount(groups)[groups] > 1, groups, -1)
    return replace(Clustering.of(labels, "linkage"), threshold=threshold)


def round_thresholds(tree: Tree) -> Floats:
    """List the thresholds at which the clusters change, each rounded up to three digits or more."""
    heights = np.unique(tree.heights) / _ROUNDING
    scale = 10 ** np.maximum(2 - np.floor(np.log10(np.where(heights > 0, heights, 1))), 0)
    return np.unique(np.ceil(heights * scale) / scale)


def widest_gap(tree: Tree) -> float:
    """Find a round height amid the longest stretch without a merge; the top if there is none.

    Only cuts count that group most objects, and that do more than part a few from all the rest.
    """
    n, heights = tree.n_leaves, tree.heights
    sizes = [1] * n
    for left, right in tree.merges.tolist():
        sizes.append(sizes[left] + sizes[right])
    grouped = np.cumsum((tree.merges < n).sum(axis=1))
    useful = (2 * grouped >= n) & (np.maximum.accumulate(sizes[n:]) <= _LARGEST_SHARE * n)
    stretches = np.diff(heights) * useful[:-1]
    if not stretches.any():
        return float(heights.max(initial=0))
    low, stretch = heights[stretches.argmax()], stretches.max()
    return round(float(low + stretch / 2), -int(np.floor(np.log10(stretch / 2))))


@dataclass(frozen=True, eq=False)
class Reach:
    """What lies within the threshold of a new object, the nearest first.

    Attributes
    ----------
    clusters : tuple of int
        The clusters. It joins the first.
    singletons : tuple of int
        The known objects that were alone.
    """

    clusters: tuple[int, ...]
    singletons: tuple[int, ...]

    @property
    def cluster(self) -> int:
        """The cluster that it joins, or -1."""
        return self.clusters[0] if self.clusters else -1

    @property
    def outcome(self) -> str:
        """One of "joins" (a cluster), "links" (several), "pairs" (with singletons) and "alone"."""
        if self.clusters:
            return "links" if len(self.clusters) > 1 else "joins"
        return "pairs" if self.singletons else "alone"


def to_clusters(rows: NDArray[np.number], labels: Indices, linkage: Linkage) -> Floats:
    """Compute (new, clusters) by the linkage, from rows to objects with these labels."""
    members = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
    sizes = np.bincount(labels[members])
    combine = {"average": np.add, "complete": np.maximum}.get(linkage, np.minimum)
    gaps, starts = np.empty((len(rows), len(sizes))), np.cumsum(sizes) - sizes
    for part in row_blocks(*rows.shape):
        gaps[part] = combine.reduceat(rows[part][:, members], starts, axis=1, dtype=np.float64)
    return gaps / sizes if linkage == "average" else gaps


def reaches(
    gaps: Floats, to_singletons: NDArray[np.number], singletons: Indices, threshold: float
) -> tuple[Reach, ...]:
    """Find what each new object reaches, from its `gaps` to the clusters."""

    def near(values: NDArray[np.number]) -> Indices:
        places = np.flatnonzero(values <= np.float64(threshold * _ROUNDING))
        return places[np.argsort(values[places], kind="stable")]

    return tuple(
        Reach(tuple(near(own).tolist()), tuple(singletons[near(row)].tolist()))
        for own, row in zip(gaps, to_singletons, strict=True)
    )


def groups_joined(reached: tuple[Reach, ...], groups: Indices) -> Indices:
    """Give each new object its cluster, or else its nearest singleton's own number, or -1."""
    return np.array(
        [
            groups[each.singletons[0]] if each.outcome == "pairs" else each.cluster
            for each in reached
        ],
        np.intp,
    )
