"""The rule behind Find clusters, and the levels around its answer."""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.progress import Heartbeat, Progress, within
from explorer.learning.clusters.clusterer import Clusterer
from explorer.learning.clusters.clustering import Clustering, Search
from explorer.learning.clusters.communities import (
    RESOLUTIONS,
    communities,
    has_structure,
    links_of,
    most_typical,
    normalised,
)
from explorer.learning.clusters.labelling import Graph
from explorer.learning.clusters.separation import (
    are_peaks,
    balance_and_crossing,
    islands,
    to_centres,
)
from explorer.learning.clusters.sphere import heartbeat
from explorer.learning.linkage import Tree, agglomerate
from explorer.learning.maps.spectrum import double_centred

# Groups up to this size are smaller than a neighbourhood, and so invisible to the graph.
_SMALL_GROUP, _MOST_ALONE = 20, 0.1
# The logarithm of a stretch of heights that is long in any case, and the standard deviations of
# the lower heights that make it long where all dissimilarities are much alike.
_LONG_STRETCH, _STRETCH_IN_SPREADS = 0.5, 3.5
_FEW_DISTINCT = 10
_TESTED, _STRAY = 400, 5
_FEW_DIMENSIONS, _THEIR_SHARE = 3, 0.95
_MOST_CROSSING = 0.1
_FINER_RESOLUTIONS = (3.0, 4.5, 7.0)
_MOST_PEAKS = 0.9
_DIFFUSION_STEPS, _DIFFUSED_AXES, _OWN_WEIGHT = 8, 400, 1.4
_SEARCHING = "Finding groups of neighbours"


def recommend(
    clusterer: Clusterer, progress: Progress, alternatives: bool = True
) -> tuple[Clustering, Search | None]:
    """Find the clusters without labels, and the search for sigma if contours decide.

    Small tight groups come from the single-linkage tree. Contours serve data with few dimensions
    and gaps, and communities of neighbours all others that are more than one cloud.
    """
    graph, beat = (
        clusterer.true_graph(within(progress, 0, 0.1)),
        heartbeat(progress, 0.1, _SEARCHING),
    )
    if (tight := tight_groups(graph)) is not None:
        return clusterer.of_core(tight, "tight groups"), None
    if (basins := clusterer.space.basins) is not None and basins.any():
        return _contours(clusterer, within(progress, 0.1, 1), alternatives)
    one_cloud = clusterer.of_core(np.zeros(len(graph), np.intp), "one cloud"), None
    if len(graph) <= _FEW_DISTINCT:
        return one_cloud
    tested = _without_strays(graph.squares[:_TESTED, :_TESTED])
    variances = np.linalg.eigvalsh(double_centred(tested))[::-1]
    variances = variances[variances > 1e-6 * variances[0]]
    links = links_of(graph.squares, graph.neighbours)
    partitions = [communities(links, resolution, beat) for resolution in RESOLUTIONS]
    is_flat = variances[:_FEW_DIMENSIONS].sum() >= _THEIR_SHARE * variances.sum()
    peaks = _peaks(graph, links, partitions, beat) if is_flat else None
    is_parted = peaks is not None or islands(graph).any()
    if not (is_parted or has_structure(tested, variances, is_flat, beat)):
        return one_cloud
    if is_flat:
        contours, search = _contours(clusterer, within(progress, 0.2, 1), alternatives)
        crossing = balance_and_crossing(graph, contours.labels[clusterer.space.objects])[1]
        if crossing < _MOST_CROSSING and contours.count > (1 if peaks is None else peaks.max()):
            return contours, search
    labels = partitions[most_typical(partitions)] if peaks is None else peaks
    return (clusterer.of_core(labels, "communities"), None) if labels.any() else one_cloud


def _without_strays(squares: Floats) -> Floats:
    """Leave out objects so far from all others that they alone would shape a cloud."""
    kept = np.partition(squares, 1)[:, 1] <= _STRAY**2 * np.median(squares)
    return squares[np.ix_(kept, kept)].astype(np.float64)


def _contours(
    clusterer: Clusterer, progress: Progress, alternatives: bool
) -> tuple[Clustering, Search]:
    search = clusterer.search(within(progress, 0, 0.9), alternatives=alternatives)
    best = search.recommended
    found = clusterer.at(best.sigma, best.outlier_share, within(progress, 0.9, 1))
    return replace(found, sigma_source="auto"), search


def tight_groups(graph: Graph) -> Indices | None:
    """Find small groups that are followed by a long stretch of heights with no merge, if any."""
    n = len(graph)
    heights = np.log(np.maximum(graph.squares[tuple(graph.tree.T)], 1e-30), dtype=np.float64) / 2
    # Among a few much repeated objects, each one with its copies is such a group.
    if (
        1 < n <= _FEW_DISTINCT
        and graph.weights @ (graph.weights == 1) <= _MOST_ALONE * graph.weights.sum()
    ):
        return np.arange(n)
    stretches = np.diff(heights)
    for made in np.argsort(-stretches, kind="stable")[:_FEW_DISTINCT] + 1:
        spread = _STRETCH_IN_SPREADS * heights[:made].std() if made > _SMALL_GROUP else np.inf
        if stretches[made - 1] <= min(_LONG_STRETCH, spread or np.inf):
            continue
        edges = coo_array((np.ones(made), tuple(graph.tree[:made].T)), shape=(n, n))
        labels = connected_components(edges, directed=False)[1].astype(np.intp)
        sizes = np.bincount(labels)[labels]
        if np.median(sizes) <= _SMALL_GROUP and np.mean(sizes == 1) <= _MOST_ALONE:
            return labels
    return None


def _peaks(
    graph: Graph, links: csr_array, partitions: list[Indices], beat: Heartbeat
) -> Indices | None:
    """Find the finest communities that are peaks of density, which may touch."""
    finer = [communities(links, resolution, beat) for resolution in _FINER_RESOLUTIONS]
    by_count = {labels.max() + 1: labels for labels in [*finer, *partitions] if labels.any()}
    for count in sorted(by_count, reverse=True):
        beat()
        # Where peaks touch, links draw a rougher border than the centres do.
        nearest = to_centres(graph, by_count[count])[1].argmin(axis=1)
        labels = np.unique(nearest, return_inverse=True)[1]
        if are_peaks(graph, labels).mean() > _MOST_PEAKS:
            return labels
    return None


def levels_around(clusterer: Clusterer, clustering: Clustering, progress: Progress) -> Tree:
    """Merge the clusters upward and divide them downward, by Ward's linkage.

    One part of the distance is the dissimilarity itself. The other compares where random walks
    along the graph lead, so that cuts fall where few neighbours are linked.
    """
    graph, space = clusterer.true_graph(within(progress, 0, 0)), clusterer.space
    n = len(graph)
    between = graph.squares * np.float32(_OWN_WEIGHT / (graph.squares.mean(dtype=np.float64) or 1))
    if n > 2:
        walks, step = _starts(n), normalised(links_of(graph.squares, graph.neighbours))
        for _ in range(_DIFFUSION_STEPS):
            walks = step.astype(np.float32) @ walks
        walks /= np.linalg.norm(walks, axis=1, keepdims=True)
        for part in row_blocks(n, n):
            between[part] += 1 - walks[part] @ walks.T
        # Rounding makes the two halves differ, and a chain of neighbours might then never end.
        for part in row_blocks(n, n):
            between[part.stop :, part] = between[part, part.stop :].T
            between[part, part] = np.maximum(between[part, part], between[part, part].T)
    tree = agglomerate(between, "ward", progress, clustering.labels[space.objects])
    return replace(tree, leaves=clusterer.nearest)


def _starts(n: int) -> Floats:
    """A walk from each object, or a random projection of those that keeps their angles."""
    if n <= 2 * _DIFFUSED_AXES:
        return np.eye(n, dtype=np.float32)
    return np.random.default_rng(0).standard_normal((n, _DIFFUSED_AXES), np.float32)
