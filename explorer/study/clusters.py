"""A clustering in a study: what it was found from, how to tune it, and how good it is."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.building import from_vectors
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import thinned
from explorer.core.progress import Progress, Step, silent, within
from explorer.core.wording import amount
from explorer.data.dataset import Dataset
from explorer.learning.clusters.clustering import Clustering, SigmaSource, check_count, each_alone
from explorer.learning.clusters.contours import Contours, contours_of
from explorer.learning.clusters.found import Found
from explorer.learning.clusters.hand_edits import HandEdits, origins_of
from explorer.learning.clusters.scores import Scores, contingency, kmeans, sample_of, scores_of
from explorer.learning.clusters.thresholds import (
    Reach,
    check_threshold,
    cut_within,
    reaches,
    to_clusters,
)
from explorer.learning.maps.projection import MAP_KINDS, Projection
from explorer.study.data_edits import active_part, before_cleaning
from explorer.study.map_cache import Plane

if TYPE_CHECKING:
    from explorer.learning.clusters.clusterer import Clusterer

_CONTOURS: WeakKeyDictionary["Clusters", tuple[Projection, tuple[int, int], Contours]] = (
    WeakKeyDictionary()
)


@dataclass(frozen=True, eq=False)
class Clusters:
    """A clustering of the training objects, and how all other objects join it."""

    fitted: Clustering
    """Of the objects `among`, which are those that training may see."""
    clustered: Dissimilarities
    """Their own dissimilarities, or their distances on `plane`."""
    among: Indices
    nearest: Indices
    """For every object, its own place in `among`, or else that of the nearest one there."""
    plane: Plane | None = None
    found: Found | None = None
    """None only in a preview, while the search goes on."""
    wanted: int | None = None
    complete_graph: bool = False
    edits: HandEdits | None = None
    """The changes by hand, which leave `fitted` as the method found it."""
    unit: str = ""
    """What `clustered` counts, such as "alleles", if that is known."""

    @property
    def threshold(self) -> float | None:
        """The dissimilarity within which objects were grouped, if one decided."""
        return self.fitted.threshold

    @cached_property
    def singletons(self) -> Mask:
        """The objects that the threshold has left alone."""
        alone = np.zeros(len(self.nearest), bool)
        alone[self.among] = self.fitted.labels < 0
        return alone & (self.clustering.labels < 0)

    @cached_property
    def clustering(self) -> Clustering:
        """The clustering of all objects, with the edits. An edited cluster has no contour."""
        found = self.unedited
        if self.edits is None:
            return found
        intact = np.append(self.origins >= 0, False)[self.edits.labels]
        outliers, on_boundary = found.outliers & intact, found.on_boundary & intact
        return replace(found, labels=self.edits.labels, outliers=outliers, on_boundary=on_boundary)

    @property
    def before_edits(self) -> "Clusters | None":
        """The clusters as the method found them; None if they were not edited."""
        return replace(self, edits=None) if self.edits else None

    @cached_property
    def origins(self) -> Indices:
        """Each cluster's number in `fitted`, or -1 if its members were changed by hand."""
        if self.edits is None:
            return np.arange(self.fitted.count)
        return origins_of(self.edits.labels, self.unedited.labels)

    @cached_property
    def unedited(self) -> Clustering:
        """The clustering of all objects, in which one that was left out goes with its nearest.

        With a threshold it is in no cluster, since its nearest may be far away.
        """
        fitted, on_boundary = self.fitted, np.zeros(len(self.nearest), bool)
        on_boundary[self.among] = fitted.on_boundary
        sphere = fitted.sphere and replace(fitted.sphere, support=self.among[fitted.sphere.support])
        labels, outliers = fitted.labels[self.nearest], fitted.outliers[self.nearest]
        if self.threshold is not None:
            labels[self.among[self.nearest] != np.arange(len(labels))] = -1
        return replace(
            fitted, sphere=sphere, labels=labels, outliers=outliers, on_boundary=on_boundary
        )

    @property
    def is_level(self) -> bool:
        """Whether it is one of the levels that were found, and no contours of other settings."""
        found = self.found
        if found is None or found.levels is None:
            return False
        return self.fitted.sphere is None or self.fitted is found.clustering

    @property
    def notes(self) -> tuple[str, ...]:
        """Where the work departed from using all objects as they are."""
        if self.found is None:
            return ()
        if self.found.clusterer is None:
            # They say how the first cut was chosen.
            cuts = {(each.threshold, each.count) for each in (self.fitted, self.found.clustering)}
            return self.found.notes if len(cuts) == 1 else ()
        if self.fitted.basis == self.found.clustering.basis:
            return self.found.notes
        return self.found.clusterer.notes(self.fitted)

    @property
    def used_labels(self) -> bool:
        """Whether the labels chose sigma, which flatters any score against them."""
        source = (
            self.found.clustering if self.is_level and self.found else self.fitted
        ).sigma_source
        from_labels = self.found is not None and self.found.criterion_from_labels
        return from_labels and source in ("criterion", "grid")

    @property
    def map_title(self) -> str:
        """The title of the map that was clustered; empty for the true dissimilarities."""
        return MAP_KINDS[self.plane.projection.kind].title if self.plane else ""

    @property
    def map_axes(self) -> tuple[int, ...]:
        return self.plane.axes if self.plane else ()

    @cached_property
    def needed(self) -> Indices:
        """The objects that a new one is compared with."""
        clusterer = self.found and self.found.clusterer
        usual = self.among[clusterer.needed] if clusterer else self.among
        return np.union1d(usual, self.witnesses)

    @cached_property
    def witnesses(self) -> Indices:
        """Objects that edits have parted from the one that stood for them, as in a sample."""
        if self.edits is None or self.found is None:
            return np.array([], np.intp)
        clusterer, labels = self.found.clusterer, self.edits.labels
        if clusterer is None:
            return np.setdiff1d(np.flatnonzero(labels != self.unedited.labels), self.among)
        standing_for = self.among[clusterer.space.objects[clusterer.nearest[self.nearest]]]
        parted = np.flatnonzero(labels != labels[standing_for])
        groups = (parted[labels[parted] == label] for label in np.unique(labels[parted]))
        return np.concatenate([parted[:0], *(thinned(g, limits.SPHERE.most) for g in groups)])

    def place(self, rows: NDArray[np.number]) -> Indices:
        """Give new objects their cluster or -1, from dissimilarities to the `needed`."""
        assert self.found
        if self.threshold is not None:
            return np.array([each.cluster for each in self.reach(rows)])
        if self.edits or self.found.clusterer is None:
            return self.clustering.labels[self.needed[rows.argmin(axis=1)]]
        return self.found.clusterer.place(self.fitted, rows)

    def gaps(self, rows: NDArray[np.number]) -> Floats:
        """Compute (new, clusters): by the threshold's linkage, or else to the nearest member."""
        linkage = self.found.linkage if self.found and self.threshold is not None else None
        return to_clusters(rows, self.clustering.labels[self.needed], linkage or "single")

    def reach(self, rows: NDArray[np.number]) -> tuple[Reach, ...]:
        """Find the clusters and singletons within the threshold of new objects."""
        assert self.threshold is not None
        alone = self.singletons[self.needed]
        return reaches(self.gaps(rows), rows[:, alone], self.needed[alone], self.threshold)

    def within(self, threshold: float) -> "Clusters":
        """Cut the same tree at another threshold."""
        if not (self.found and self.found.linkage and self.found.levels):
            raise InputError(
                "These clusters have no threshold. Find clusters by the method “Within a "
                "threshold” (HierarchicalClustering) first."
            )
        fitted = cut_within(self.found.levels, check_threshold(threshold, self.found.linkage))
        return replace(self, fitted=fitted, wanted=None, edits=None)

    def require_a_cluster(self) -> None:
        """Refuse a threshold that leaves every object alone, and say which would not."""
        if self.fitted.count:
            return
        assert self.found and self.found.levels and self.threshold is not None
        nearest = self.found.levels.heights[:1].tolist()
        raise InputError(
            f"No two objects lie within {amount(self.threshold, self.unit)}, so all are singletons."
            + "".join(f" The nearest two are {amount(gap, self.unit)} apart." for gap in nearest)
        )

    @property
    def support_vector_clusterer(self) -> "Clusterer":
        """What draws contours around the same objects."""
        if self.found is None or self.found.clusterer is None:
            raise InputError(
                "Hierarchical clusters have no contours, and so no sigma, outliers or score. Give "
                "them another threshold or level, or use support vector clustering."
            )
        return self.found.clusterer

    def require_true_dissimilarities(self) -> None:
        if self.plane:
            raise InputError(
                "These clusters were found on a map, on which new objects have no place. Cluster "
                "the true dissimilarities to assign new objects."
            )

    def contours_on(self, plane: Plane) -> Contours:
        """Compute the clusters' contours on a map. Those of the latest map are cached."""
        if (contours := self.known_contours(plane)) is None:
            contours = contours_of(self.fitted, self.clustered, plane.coordinates[self.among])
            places = {origin: index for index, origin in enumerate(self.origins.tolist())}
            intact = (region for region in contours.regions if region.cluster in places)
            regions = tuple(replace(each, cluster=places[each.cluster]) for each in intact)
            contours = replace(contours, regions=regions)
            _CONTOURS[self] = plane.projection, plane.axes, contours
        return contours

    def known_contours(self, plane: Plane) -> Contours | None:
        projection, axes, contours = _CONTOURS.get(self, (None, None, None))
        return contours if projection is plane.projection and axes == plane.axes else None

    def tuned(
        self,
        sigma: float | None,
        outlier_share: float | None,
        source: SigmaSource,
        codes: Indices,
        progress: Progress = silent,
    ) -> "Clusters":
        """Cluster the same objects by contours. None keeps a setting, or takes the recommended."""
        found, sphere = self.found, self.fitted.sphere
        assert found
        clusterer = self.support_vector_clusterer
        if found.search is None:
            found = found.with_curve(codes[self.among], within(progress, 0, 0.8))
            progress = within(progress, 0.8, 1)
        assert found.search
        present = sphere or found.clustering.sphere or found.search.recommended
        if sigma is None and sphere is None:
            source = found.clustering.sigma_source
        clustering = clusterer.at(
            present.sigma if sigma is None else sigma,
            present.outlier_share if outlier_share is None else outlier_share,
            progress,
            self.complete_graph,
        )
        fitted = replace(clustering, sigma_source=source)
        return replace(self, fitted=fitted, found=found, edits=None)

    def at_level(self, count: int | None) -> "Clusters":
        """Take the level with so many clusters, or with None the recommended one."""
        found = self.found
        if found is None or found.levels is None:
            raise InputError(
                "These clusters were found by an earlier version, which kept no levels. Find the "
                "clusters again."
            )
        if found.clusterer:
            found.clusterer.check_count(count)
        else:
            check_count(count, found.levels.count_at(0))
        return replace(self, fitted=found.at_level(count), edits=None)


class Abilities:
    """What a model can do. A trained model and its readout both answer these questions."""

    clusters: Clusters | None

    @property
    def prototypes_decide(self) -> bool:
        """Whether each object goes to its nearest prototype, and so has a rival and a margin.

        Otherwise the model lists each cluster's members, and a prototype only stands for them.
        """
        return self.clusters is None

    @property
    def can_be_edited(self) -> bool:
        """Whether its prototypes can be moved, refined and taught by added objects."""
        return self.prototypes_decide

    @property
    def can_predict_classes(self) -> bool:
        """Whether it takes classes from labelled data, and so can be cross-validated."""
        return self.prototypes_decide

    @property
    def can_be_tuned(self) -> bool:
        """Whether it has contours, and so a sigma and a share of outliers to change."""
        return bool(self.clusters and self.clusters.found and self.clusters.fitted.sphere)

    @property
    def noun(self) -> str:
        """What the user calls one of its groups."""
        return "prototype" if self.prototypes_decide else "cluster"

    @property
    def outliers(self) -> Mask | None:
        """The objects that lie outside every group; None if the model does not tell."""
        return self.clusters.clustering.outliers if self.clusters else None


@dataclass(frozen=True, eq=False)
class Assessment:
    """A clustering's scores beside those of k-means with as many clusters."""

    clusters: Clusters
    scores: Scores
    kmeans: Indices
    kmeans_scores: Scores
    table: Indices | None
    """Clusters by classes."""
    original_scores: Scores | None = None
    """On the labels and objects as they were opened, if any have been changed or excluded."""


def assess(data: Dataset, clusters: Clusters, progress: Progress = silent) -> Assessment:
    """Score a clustering beside k-means, always on the true dissimilarities."""
    labels = clusters.clustering.labels
    count = min(clusters.clustering.count, len(clusters.among))
    baseline = kmeans(clusters.clustered, count, within(progress, 0, 0.7))
    baseline = baseline[clusters.nearest]
    scores, kmeans_scores = _scores(data, (labels, baseline), within(progress, 0.7, 0.9))
    classes = np.where(data.active, data.classes.codes, -1)
    original = before_cleaning(data)
    return Assessment(
        clusters,
        scores,
        baseline,
        kmeans_scores,
        contingency(labels, classes, len(data.classes.names)) if data.classes.names else None,
        _scores(original, (labels,), within(progress, 0.9, 1))[0] if original else None,
    )


def _scores(data: Dataset, partitions: tuple[Indices, ...], progress: Progress) -> list[Scores]:
    progress(Step(0, "Scoring the clusters"))
    part = active_part(data)
    sample = sample_of(part.dissimilarities, progress)
    groups = (each_alone(labels, labels < 0) for labels in partitions)
    present = (np.unique(labels[data.active], return_inverse=True)[1] for labels in groups)
    return [scores_of(part.dissimilarities, each, part.classes.codes, sample) for each in present]


def distances_on(plane: Plane) -> Dissimilarities:
    """Give the Euclidean distances between the objects on a map."""
    return from_vectors(np.asarray(plane.coordinates, np.float64))
