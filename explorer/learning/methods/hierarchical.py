"""Hierarchical clustering: what lies within a threshold, or a given number of clusters."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.core.wording import amount, counted
from explorer.learning.methods.method import (
    CLUSTERS,
    FoundClusters,
    Method,
    Reference,
    Training,
    citation,
)
from explorer.learning.methods.settings import N_CLUSTERS, Amount, Options, Setting, Values

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from sklearn.utils import Tags

    from explorer.core.arrays import Indices
    from explorer.learning.model import Model

_ALGORITHMS = Reference(
    "Müllner 2011",
    "Müllner D (2011). Modern hierarchical, agglomerative clustering algorithms. arXiv:1109.2378.",
)
LINKAGES = {"single": "Single", "average": "Average", "complete": "Complete", "ward": "Ward’s"}
_MEANINGS = {
    "single": "each member lies within {} of some other member",
    "average": "groups were merged while their mean dissimilarity was at most {}",
    "complete": "all members of a cluster lie within {} of each other",
}
_WIDEST_GAP = "The tree was cut in its longest stretch without a merge."
_SETTINGS = (
    Amount(
        "threshold",
        None,
        "Within",
        "--threshold",
        "Group what differs by at most this much, in the data’s own unit, such as 7 alleles. An "
        "object with nothing so near stays alone, as a singleton. If you give none, the tree is "
        "cut at its widest gap.",
        advanced=False,
        applies=lambda values: values["linkage"] != "ward" and not values["n_clusters"],
        unset="Widest gap",
    ),
    Options(
        "linkage",
        "single",
        "Linkage",
        "--linkage",
        "Single: one near member is enough to join, as is usual for outbreaks. Average (UPGMA): "
        "the members must be near on average. Complete: all must be near. Ward’s: compact "
        "clusters, of which you give the number.",
        advanced=False,
        choices=LINKAGES,
    ),
    N_CLUSTERS,
    Setting("metric", "precomputed"),
)


def _define_estimator() -> type:
    import numpy as np
    from sklearn.base import BaseEstimator, ClusterMixin
    from sklearn.utils.validation import check_is_fitted

    from explorer.core.arrays import row_blocks
    from explorer.core.checks import as_rows
    from explorer.core.matrix.protocol import Dissimilarities
    from explorer.learning.clusters import thresholds
    from explorer.learning.clusters.clustering import Clustering, check_count, each_alone
    from explorer.learning.clusters.found import Found
    from explorer.learning.estimators.inputs import to_cluster, validated

    class HierarchicalClustering(ClusterMixin, BaseEstimator):
        """Clusters of what lies within a threshold, or a given number of them, from all pairs.

        With neither `threshold` nor `n_clusters`, the tree is cut at its widest gap. The
        algorithms are those of [1]_.

        Parameters
        ----------
        threshold : float or None, default=None
            Groups merge up to and including this dissimilarity. Not for Ward's linkage.
        n_clusters : int or None, default=None
            The number of clusters, instead of a threshold. A cluster may then be one object.
        linkage : {"single", "average", "complete", "ward"}, default="single"
            Two groups are as far apart as their nearest members, their members on average or their
            farthest members; or by how much their union adds to the sum of squares.
        metric : str, default="precomputed"
            "precomputed" for a square matrix of dissimilarities, or one of SciPy's metrics.

        Attributes
        ----------
        labels_ : ndarray of shape (n_objects,)
            Each object's cluster, by falling size. Each singleton has a later number of its own.
        singletons_ : ndarray of shape (n_objects,)
            True for the objects that the threshold leaves alone.
        n_clusters_ : int
            The number of clusters, without the singletons.
        threshold_ : float or None
            The threshold that was used, if any.

        References
        ----------
        .. [1] Müllner D (2011). Modern hierarchical, agglomerative clustering algorithms.
           arXiv:1109.2378.

        Examples
        --------
        >>> from explorer import HierarchicalClustering
        >>> alleles = [[0, 7, 30], [7, 0, 25], [30, 25, 0]]
        >>> HierarchicalClustering(threshold=7).fit(alleles).singletons_.tolist()
        [False, False, True]
        """

        def __init__(
            self,
            threshold: float | None = None,
            n_clusters: int | None = None,
            linkage: Any = "single",
            metric: str = "precomputed",
        ) -> None:
            self.threshold = threshold
            self.n_clusters = n_clusters
            self.linkage = linkage
            self.metric = metric

        def cluster(
            self,
            dissimilarities: Dissimilarities,
            codes: Indices | None = None,
            groups: Indices | None = None,
            progress: Progress = silent,
        ) -> Found:
            """Find the clusters and return them, leaving the estimator as it is.

            Parameters
            ----------
            dissimilarities : Dissimilarities
                Among all objects, as from `as_dissimilarities`.
            codes, groups : ndarray of shape (n_objects,), optional
                Ignored.
            progress : callable, optional
                Receives each step, and may raise `Cancelled`.

            Returns
            -------
            Found
                The clustering, with its tree.
            """
            threshold, count = self._checked(len(dissimilarities)), self.n_clusters
            tree = thresholds.exact_tree(dissimilarities, self.linkage, progress)
            if is_open := threshold is None and count is None:
                threshold = thresholds.widest_gap(tree)
                count = tree.count_at(threshold) if self.linkage == "ward" else None
            if count is None:
                assert threshold is not None
                clustering = thresholds.cut_within(tree, threshold)
            else:
                check_count(count, tree.count_at(0))
                clustering = Clustering.of(tree.cut(count), "linkage")
            return Found(None, clustering, (_WIDEST_GAP,) * is_open, tree, linkage=self.linkage)

        def fit(self, X: ArrayLike | Dissimilarities, y: ArrayLike | None = None) -> Self:
            """Find the clusters.

            Parameters
            ----------
            X : array-like of shape (n_objects, n_objects) or (n_objects, n_features)
                Dissimilarities, or vectors if `metric` is not "precomputed".
            y : array-like of shape (n_objects,), optional
                Ignored.

            Returns
            -------
            self : object
                The fitted estimator.
            """
            dissimilarities, self._vectors = to_cluster(self, X)
            clustering = self.cluster(dissimilarities).clustering
            self.singletons_ = clustering.labels < 0
            self.labels_ = each_alone(clustering.labels, self.singletons_)
            self.n_clusters_, self.threshold_ = clustering.count, clustering.threshold
            return self

        def predict(self, X: ArrayLike) -> Indices:
            """Assign new objects: by the threshold, or else to their nearest object's cluster.

            Parameters
            ----------
            X : array-like of shape (n_new, n_objects) or (n_new, n_features)
                Their rows to all training objects if "precomputed", or else their vectors.

            Returns
            -------
            ndarray of shape (n_new,)
                The nearest cluster within the threshold, or else singleton, or else -1.
            """
            if hasattr(self, "threshold_") and self.threshold_ is not None:
                return thresholds.groups_joined(self.reach(X), self.labels_)
            return np.concatenate([self.labels_[rows.argmin(axis=1)] for rows in self._rows(X)])

        def reach(self, X: ArrayLike) -> tuple[thresholds.Reach, ...]:
            """Find all that lies within the threshold of new objects, to see which link clusters.

            Parameters
            ----------
            X : array-like of shape (n_new, n_objects) or (n_new, n_features)
                As for `predict`.

            Returns
            -------
            tuple of Reach
                For each, its `clusters`, its `singletons` and the `outcome` in a word.
            """
            check_is_fitted(self)
            if self.threshold_ is None:
                raise InputError("These clusters have no threshold. Use predict.")
            labels = np.where(self.singletons_, -1, self.labels_)
            alone, reached = np.flatnonzero(self.singletons_), list[thresholds.Reach]()
            for rows in self._rows(X):
                gaps = thresholds.to_clusters(rows, labels, self.linkage)
                reached += thresholds.reaches(gaps, rows[:, alone], alone, self.threshold_)
            return tuple(reached)

        def __sklearn_tags__(self) -> Tags:
            tags = super().__sklearn_tags__()
            tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
            return tags

        def _checked(self, n: int) -> float | None:
            """Check the parameters before any long work, and return the threshold."""
            if not (isinstance(self.linkage, str) and self.linkage in LINKAGES):
                raise InputError(
                    f'The linkage is {self.linkage!r}. Give "single", "average", "complete" or '
                    '"ward".'
                )
            check_count(self.n_clusters, n)
            if self.threshold is None:
                return None
            if self.n_clusters is not None:
                raise InputError("Give a threshold or a number of clusters, but not both.")
            return thresholds.check_threshold(self.threshold, self.linkage)

        def _rows(self, X: ArrayLike) -> Iterator[NDArray[np.number]]:
            check_is_fitted(self)
            values = validated(self, X, reset=False)
            if self._vectors is None:
                yield as_rows(values, self.n_features_in_)
                return
            for part in row_blocks(len(values), len(self._vectors), 1 << 20):
                yield self._vectors.from_new(values[part])

    return HierarchicalClustering


def _linkage(clusters: FoundClusters) -> str:
    assert clusters.found
    return "Ward’s linkage" if (name := clusters.found.linkage) == "ward" else f"{name} linkage"


def _counts(clusters: FoundClusters) -> str:
    alone = int(clusters.singletons.sum())
    singletons = f" and {counted(alone, 'singleton')}" * bool(alone)
    return counted(clusters.clustering.count, "cluster") + singletons


def linkage_summary(clusters: FoundClusters) -> str:
    """Describe the clustering in one line, without a full stop."""
    threshold = clusters.fitted.threshold
    where = f" on the {clusters.map_title} map" * bool(clusters.map_title)
    if threshold is not None:
        where = f" within {amount(threshold, clusters.unit)}{where}"
    return f"{_counts(clusters)}{where}, by {_linkage(clusters)}"


class Hierarchical(Method):
    """Hierarchical clustering as a study runs and describes it."""

    name, key, task = "HierarchicalClustering", "linkage", CLUSTERS
    title, model_title = "Within a threshold", "Linkage"
    help = (
        "Group what lies within a given dissimilarity, such as 7 alleles, or cut the tree into a "
        "number of clusters (hierarchical clustering)."
    )
    settings = _SETTINGS
    references = (_ALGORITHMS,)
    define_estimator = staticmethod(_define_estimator)
    found = "Hierarchical clustering found"
    suits_counted_differences = True

    def summary(self, values: Values, model: Model, clusters: FoundClusters | None) -> str:
        assert clusters
        return linkage_summary(clusters)

    def paragraph(self, training: Training) -> Iterator[str]:
        values, clusters = training.values, training.tuned
        assert clusters
        fitted, compared = clusters.fitted, "all their pairwise dissimilarities"
        if clusters.map_title:
            axes = " and ".join(str(axis + 1) for axis in clusters.map_axes)
            compared = f"their distances on axes {axes} of the {clusters.map_title} map"
        yield (
            f"The {len(fitted.labels):,} objects were grouped by hierarchical clustering "
            f"{citation(_ALGORITHMS)} of {compared}, with {_linkage(clusters)}"
            f"{' on the squared values' * (values['linkage'] == 'ward')}."
        )
        yield from clusters.notes
        if fitted.threshold is None:
            yield f"Cutting the tree gave {_counts(clusters)}."
            return
        threshold = amount(fitted.threshold, clusters.unit)
        meaning = _MEANINGS[values["linkage"]].format(threshold)
        yield f"The threshold was {threshold}, inclusive: {meaning}. This gave {_counts(clusters)}."


METHOD = Hierarchical()
