"""How real a study's clusters are: what parts those on show, and which of them return."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.matrix.building import from_square
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, silent, within
from explorer.data.dataset import Dataset
from explorer.learning.clusters.clustering import Clustering, Sphere, each_alone
from explorer.learning.clusters.evidence import ClusterEvidence, Separation, stability, subsamples
from explorer.learning.clusters.found import Found
from explorer.learning.linkage import Linkage, Tree
from explorer.study.clusters import Clusters
from explorer.study.training import part_of

if TYPE_CHECKING:
    # These modules load numba, which the window must not wait for as it starts.
    from explorer.learning.clusters.clusterer import Clusterer

RESAMPLING = "Testing how stable the clusters are"


@dataclass(frozen=True, eq=False)
class _Repeat:
    """What the rule found in one subsample."""

    objects: Indices
    labels: Indices
    levels: Tree | None


_EVIDENCE: WeakKeyDictionary[Clusters, ClusterEvidence] = WeakKeyDictionary()
# All levels of one run share its subsamples.
_REPEATS: WeakKeyDictionary[Found, list[_Repeat]] = WeakKeyDictionary()


def known_evidence(clusters: Clusters | None) -> ClusterEvidence | None:
    """Return what `evidence_for` has found for these clusters, if it has run."""
    return _EVIDENCE.get(clusters) if clusters else None


def evidence_for(data: Dataset, clusters: Clusters, progress: Progress = silent) -> ClusterEvidence:
    """Judge the clusters on show, and cluster subsamples by the method that found them."""
    if evidence := known_evidence(clusters):
        return evidence

    def resampling(step: Step) -> None:
        progress(Step(step.fraction, RESAMPLING))

    separation = _separation(data, clusters, within(resampling, 0, 0.1))
    fitted, origins = clusters.fitted, clusters.origins
    is_tested = _is_divided(fitted) and (origins >= 0).any()
    repeats = list(_repeats(clusters, within(resampling, 0.1, 1))) if is_tested else []
    values = np.append(stability(fitted.labels, repeats), np.nan)[origins]
    evidence = _EVIDENCE[clusters] = ClusterEvidence(separation, values, len(repeats))
    return evidence


def _is_divided(clustering: Clustering) -> bool:
    return bool(np.ptp(clustering.labels))


def _separation(data: Dataset, clusters: Clusters, progress: Progress) -> tuple[Separation, ...]:
    """Judge by the true dissimilarities, since a map can open gaps that the data lack."""
    from explorer.learning.clusters.clusterer import Clusterer
    from explorer.learning.clusters.labelling import graph_of
    from explorer.learning.clusters.separation import separations

    clustering = clusters.clustering
    if not _is_divided(clustering):
        return tuple("unknown" for _ in range(clustering.count))
    if clusters.found and clusters.found.clusterer and not clusters.plane:
        clusterer = clusters.found.clusterer
    else:
        clusterer = Clusterer(part_of(data.dissimilarities, clusters.among), progress)
    graph, space = clusterer.true_graph(progress), clusterer.space
    labels = clustering.labels[objects := clusters.among[space.objects]]
    # What was set aside takes no part, unlike what the method left alone.
    kept = (labels >= 0) | (clusters.unedited.labels[objects] < 0)
    present, labels = np.unique(labels[labels >= 0]), labels[kept]
    found: dict[int, Separation] = {}
    if len(present) and len(np.unique(labels)) > 1:
        if not kept.all():
            squares = graph.squares[np.ix_(kept, kept)]
            graph = graph_of(squares, space.counts[kept], lambda: progress(Step(1, RESAMPLING)))
        codes = np.where(labels >= 0, np.searchsorted(present, labels), -1)
        found = dict(zip(present.tolist(), separations(graph, codes), strict=True))
    for cluster in np.flatnonzero(np.bincount(clustering.labels + 1)[1:] == 1).tolist():
        found[cluster] = "alone"
    return tuple(found.get(cluster, "unknown") for cluster in range(clustering.count))


def _repeats(clusters: Clusters, progress: Progress) -> Iterator[tuple[Indices, Indices]]:
    """Yield each subsample with its clusters: by the rule at this level, or at a given sigma."""
    from explorer.learning.clusters.rule import levels_around, recommend

    found, fitted = clusters.found, clusters.fitted
    assert found
    if found.linkage:
        yield from _linked(clusters, found.linkage, progress)
        return
    if sphere := _given_sphere(fitted, found):
        settings = sphere.sigma, sphere.outlier_share
        for objects, clusterer, stage in _subsampled(clusters, progress):
            yield objects, clusterer.at(*settings, stage, clusters.complete_graph).labels
        return
    is_level, repeats = fitted.count != found.clustering.count, _REPEATS.get(found, [])
    if not repeats or (is_level and repeats[0].levels is None):
        repeats = []
        for objects, clusterer, stage in _subsampled(clusters, progress):
            if sphere := _given_sphere(found.clustering, found):
                again = clusterer.at(sphere.sigma, sphere.outlier_share, within(stage, 0, 0.7))
            else:
                again = recommend(clusterer, within(stage, 0, 0.7), alternatives=False)[0]
            levels = levels_around(clusterer, again, within(stage, 0.7, 1)) if is_level else None
            repeats.append(_Repeat(objects, again.labels, levels))
        _REPEATS[found] = repeats
    for repeat in repeats:
        tree = repeat.levels if is_level else None
        yield repeat.objects, tree.cut(min(fitted.count, tree.n_leaves)) if tree else repeat.labels


def _linked(
    clusters: Clusters, linkage: Linkage, progress: Progress
) -> Iterator[tuple[Indices, Indices]]:
    """Cut each subsample's own tree at the same threshold, or into as many clusters."""
    from explorer.learning.clusters.thresholds import cut_within, exact_tree

    fitted, clustered = clusters.fitted, clusters.clustered
    for draw, stage in _draws(len(clustered), progress):
        tree = exact_tree(clustered.subset(draw), linkage, stage)
        if fitted.threshold is None:
            yield draw, tree.cut(min(fitted.count, tree.n_leaves))
        else:
            labels = cut_within(tree, fitted.threshold).labels
            yield draw, each_alone(labels, labels < 0)


def _given_sphere(clustering: Clustering, found: Found) -> Sphere | None:
    """The sphere, unless the rule chose its settings and so must choose them again."""
    sphere, best = clustering.sphere, found.search.recommended if found.search else None
    if sphere and best and (sphere.sigma, sphere.outlier_share) == (best.sigma, best.outlier_share):
        return None
    return sphere


def _subsampled(
    clusters: Clusters, progress: Progress
) -> Iterator[tuple[Indices, "Clusterer", Progress]]:
    from explorer.learning.clusters.clusterer import Clusterer

    pool, among = _pool(clusters, within(progress, 0, 0))
    for draw, stage in _draws(len(pool), progress):
        clusterer = Clusterer(among.subset(draw), within(stage, 0, 0.3))
        yield pool[draw], clusterer, within(stage, 0.3, 1)


def _draws(n: int, progress: Progress) -> Iterator[tuple[Indices, Progress]]:
    draws = subsamples(n)
    for done, draw in enumerate(draws):
        yield draw, within(progress, done / len(draws), (done + 1) / len(draws))


def _pool(clusters: Clusters, progress: Progress) -> tuple[Indices, Dissimilarities]:
    """The objects to draw from: all, or if pairs are costly, the sample that was clustered."""
    clustered = clusters.clustered
    if clustered.is_cheap or clusters.found is None or clusters.found.clusterer is None:
        return np.arange(len(clustered)), clustered
    objects = clusters.found.clusterer.needed
    return objects, from_square(clustered.square(objects, progress, RESAMPLING))
