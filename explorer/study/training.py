"""Running an estimator on a dataset, and reading the result against it."""

from dataclasses import replace
from typing import cast

import numpy as np

from explorer.core.progress import Progress, Step, within
from explorer.data.dataset import Dataset
from explorer.learning.clusters.centres import cluster_prototypes
from explorer.learning.clusters.clustering import Clustering
from explorer.study.atlas import Plane
from explorer.study.clusters import Clusters, distances_on
from explorer.study.readout import Readout, read
from explorer.study.trained import ClusterFinder, PrototypeLearner


def learn_prototypes(data: Dataset, estimator: PrototypeLearner, progress: Progress) -> Readout:
    """Its previews are models."""
    model = estimator.learn(
        data.dissimilarities,
        data.classes.codes,
        np.array(data.classes.names, str),
        data.group_codes,
        within(progress, 0, 0.95),
    )
    progress(Step(0.95, "Applying the model"))
    return read(data, model)


def find_clusters(
    data: Dataset, estimator: ClusterFinder, plane: Plane | None, progress: Progress
) -> Readout:
    """Its previews are readouts."""
    clustered = distances_on(plane) if plane else data.dissimilarities

    def report(step: Step) -> None:
        def preview() -> Readout:
            assert step.preview
            return read_clusters(data, Clusters(cast(Clustering, step.preview()), clustered, plane))

        progress(replace(step, preview=preview if step.preview else None))

    found = estimator.cluster(clustered, data.classes.codes, data.group_codes, report)
    settings = estimator.get_params()
    wanted, complete = settings["n_clusters"], settings["graph"] == "complete"
    return read_clusters(
        data, Clusters(found.clustering, clustered, plane, found, wanted, complete)
    )


def read_clusters(data: Dataset, clusters: Clusters) -> Readout:
    return read(data, cluster_prototypes(data.dissimilarities, clusters.clustering), clusters)
