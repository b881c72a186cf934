"""A clustering in a study: what it was found from, how to tune it, and how good it is."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Indices, row_blocks
from explorer.core.dissimilarities import DenseMatrix, Dissimilarities
from explorer.core.progress import Progress, Step, silent, within
from explorer.data.dataset import Dataset
from explorer.data.memory import new_square
from explorer.learning.clusters.clustering import Clustering, SigmaSource
from explorer.learning.clusters.found import Found
from explorer.learning.clusters.kmeans import kmeans
from explorer.learning.clusters.scores import Scores, contingency, scores_of
from explorer.study.atlas import Plane


@dataclass(frozen=True, eq=False)
class Clusters:
    clustering: Clustering
    clustered: Dissimilarities
    """The data's own dissimilarities, or the distances on `plane`."""
    plane: Plane | None = None
    found: Found | None = None
    """None only in a preview, while the search goes on."""
    wanted: int | None = None
    complete_graph: bool = False

    @property
    def used_labels(self) -> bool:
        """Whether the labels chose sigma, which flatters any score against them."""
        source = self.clustering.sigma_source
        from_labels = self.found is not None and self.found.criterion_from_labels
        return from_labels and source in ("criterion", "grid")

    def tuned(
        self, sigma: float, outlier_share: float, source: SigmaSource, progress: Progress = silent
    ) -> "Clusters":
        assert self.found
        clustering = self.found.clusterer.at(
            sigma, outlier_share, self.wanted, progress, self.complete_graph
        )
        return replace(self, clustering=replace(clustering, sigma_source=source))


@dataclass(frozen=True, eq=False)
class Assessment:
    """A clustering's scores beside those of k-means with as many clusters."""

    clusters: Clusters
    scores: Scores
    kmeans: Indices
    kmeans_scores: Scores
    table: Indices | None
    """Clusters by classes."""


def assess(data: Dataset, clusters: Clusters, progress: Progress = silent) -> Assessment:
    """Compactness is always judged by the true dissimilarities, also for clusters of a map."""
    labels, classes = clusters.clustering.labels, data.classes.codes
    baseline = kmeans(clusters.clustered, clusters.clustering.count, within(progress, 0, 0.8))
    progress(Step(0.8, "Scoring the clusters"))
    scores, baseline_scores = (
        scores_of(data.dissimilarities, partition, classes) for partition in (labels, baseline)
    )
    table = contingency(labels, classes) if data.classes.names else None
    return Assessment(clusters, scores, baseline, baseline_scores, table)


def distances_on(plane: Plane) -> DenseMatrix:
    xs, ys = plane.coordinates.T
    distances = new_square(len(xs), np.float32)
    for rows in row_blocks(*distances.shape):
        distances[rows] = np.hypot(xs[rows, None] - xs, ys[rows, None] - ys)
    return DenseMatrix(distances)
