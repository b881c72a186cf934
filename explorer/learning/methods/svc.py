"""Support vector clustering: groups of any shape."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from numbers import Real
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent, within
from explorer.core.wording import counted, figure, percent
from explorer.learning.methods.hierarchical import linkage_summary
from explorer.learning.methods.method import (
    CLUSTERS,
    FoundClusters,
    Method,
    Reference,
    Training,
    citation,
    edited_summary,
)
from explorer.learning.methods.settings import N_CLUSTERS, SEED, Options, Setting, Values

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from sklearn.utils import Tags

    from explorer.core.arrays import Floats, Indices
    from explorer.learning.clusters.clustering import Clustering, SigmaSource
    from explorer.learning.model import Model

_FROM_LABELS = {"criterion": "the paper’s rule", "grid": "a grid search"}

_SVC = Reference(
    "Ben-Hur et al. 2001",
    "Ben-Hur A, Horn D, Siegelmann HT, Vapnik V (2001). Support vector clustering. Journal of "
    "Machine Learning Research 2: 125–137.",
)
_CRITERION = Reference(
    "Singh and Pannu",
    "Singh M, Pannu HS. Support vector clustering with RBF Gaussian kernel parameter optimization.",
)
_LOUVAIN = Reference(
    "Blondel et al. 2008",
    "Blondel VD, Guillaume J-L, Lambiotte R, Lefebvre E (2008). Fast unfolding of communities in "
    "large networks. Journal of Statistical Mechanics: Theory and Experiment 2008(10): P10008.",
)
_BY_BASIS = {
    "contours": "by support vector clustering",
    "communities": "as communities of neighbours",
    "tight groups": "as tight groups, by single linkage",
    "one cloud": "in one cloud of objects",
}
_SETTINGS = (
    Options(
        "sigma",
        "auto",
        "Sigma",
        "--sigma",
        "How the reach of each object is chosen. The recommended rule uses no labels. The paper’s "
        "criterion J and its cross-validated grid need them. In the window, drag the handle "
        "afterwards to set it by hand.",
        choices={"auto": "Recommended", "criterion": "Least J", "grid": "Grid search"},
        takes_numbers=True,
    ),
    Setting(
        "outlier_share",
        "auto",
        flag="--outlier-share",
        help="The soft margin, between 0 and 1.",
        metavar="SHARE",
    ),
    N_CLUSTERS,
    Setting("metric", "euclidean"),
    Setting(
        "C",
        None,
        flag="-C",
        help="The soft margin as in the paper: 1 / (objects * share).",
        metavar="C",
    ),
    Options(
        "graph",
        "sparse",
        "Links",
        help="Which pairs are tested for a link inside the contour. All pairs, as in the paper, is "
        "far slower and seldom differs.",
        choices={"sparse": "Neighbours", "complete": "All pairs"},
    ),
    SEED,
)


def _define_estimator() -> type:
    import numpy as np
    from sklearn.base import BaseEstimator, ClusterMixin
    from sklearn.utils.validation import check_is_fitted

    from explorer.core.arrays import row_blocks
    from explorer.core.checks import as_rows
    from explorer.core.matrix.protocol import Dissimilarities
    from explorer.learning.clusters.clusterer import Clusterer, check_share, check_sigma
    from explorer.learning.clusters.found import Found
    from explorer.learning.clusters.rule import levels_around, recommend
    from explorer.learning.estimators.inputs import (
        drawn_seed,
        encode_groups,
        encode_labels,
        to_cluster,
        validated,
    )

    class SupportVectorClustering(ClusterMixin, BaseEstimator):
        """Clusters of any shape, as the contours of the smallest sphere in a feature space.

        Support vector clustering [1]_ with a Gaussian kernel, whose width can be chosen as in [2]_.

        Parameters
        ----------
        sigma : float, "auto", "criterion" or "grid", default="auto"
            The kernel's width, in the unit of the dissimilarities. "auto" uses no labels.
            "criterion" minimises the paper's J and "grid" cross-validates; both need `y`.
        outlier_share : float or "auto", default="auto"
            At most this share of the objects lies outside the sphere.
        n_clusters : int or None, default=None
            The wanted number of clusters. With None, data without groups give one cluster.
        metric : str, default="euclidean"
            One of SciPy's metrics, or "precomputed" for a square matrix of dissimilarities.
        random_state : int or None, default=0
            Draws the sample of a large set, and breaks ties.
        C : float or None, default=None
            The paper's soft margin, `1 / (N * outlier_share)`, instead of `outlier_share`.
        graph : {"sparse", "complete"}, default="sparse"
            Test the segments between neighbours, or between all pairs as the paper does.

        Attributes
        ----------
        labels_ : ndarray of shape (n_objects,)
            Each object's cluster. Clusters are numbered by falling size.
        outliers_ : ndarray of shape (n_objects,)
            True for the objects outside the sphere, the bounded support vectors.
        support_ : ndarray of shape (n_support,)
            The indices of the objects on the sphere, the other support vectors.
        sigma_, outlier_share_ : float
            The settings that were used.
        n_clusters_ : int
            The number of clusters found.
        clustering_ : Clustering
            The frozen result, with the sphere.

        References
        ----------
        .. [1] Ben-Hur A, Horn D, Siegelmann HT, Vapnik V (2001). Support vector clustering.
           Journal of Machine Learning Research 2: 125–137.
        .. [2] Singh M, Pannu HS. Support vector clustering with RBF Gaussian kernel parameter
           optimization.

        Examples
        --------
        >>> from sklearn.datasets import make_moons
        >>> from explorer import SupportVectorClustering
        >>> X, _ = make_moons(300, noise=0.05, random_state=0)
        >>> SupportVectorClustering().fit(X).n_clusters_
        2
        """

        def __init__(
            self,
            sigma: float | str = "auto",
            outlier_share: float | str = "auto",
            n_clusters: int | None = None,
            metric: str = "euclidean",
            random_state: Any = 0,
            C: float | None = None,
            graph: str = "sparse",
        ) -> None:
            self.sigma = sigma
            self.outlier_share = outlier_share
            self.n_clusters = n_clusters
            self.metric = metric
            self.random_state = random_state
            self.C = C
            self.graph = graph

        def cluster(
            self,
            dissimilarities: Dissimilarities,
            codes: Indices,
            groups: Indices | None = None,
            progress: Progress = silent,
        ) -> Found:
            """Find the clusters and return them, leaving the estimator as it is.

            Parameters
            ----------
            dissimilarities : Dissimilarities
                Among all objects, as from `as_dissimilarities`.
            codes : ndarray of shape (n_objects,)
                Each object's class number, or -1 for none.
            groups : ndarray of shape (n_objects,) or None
                Replicates share a number. The grid's folds keep them together.
            progress : callable, optional
                Receives each step, and may raise `Cancelled`.

            Returns
            -------
            Found
                The clustering, with the search and the criterion.
            """
            found = self._found(dissimilarities, codes, groups, within(progress, 0, 0.8))
            assert found.clusterer
            levels = levels_around(found.clusterer, found.clustering, within(progress, 0.8, 0.9))
            found = replace(found, levels=levels)
            if found.clustering.sphere is None:
                return found
            return found.with_curve(codes, within(progress, 0.9, 1))

        def fit(
            self,
            X: ArrayLike | Dissimilarities,
            y: ArrayLike | None = None,
            groups: ArrayLike | None = None,
        ) -> Self:
            """Find the clusters.

            Parameters
            ----------
            X : array-like of shape (n_objects, n_features) or (n_objects, n_objects)
                Vectors, or dissimilarities if `metric` is "precomputed".
            y : array-like of shape (n_objects,), optional
                The classes. Only `sigma="criterion"` and `sigma="grid"` look at them.
            groups : array-like of shape (n_objects,), optional
                Replicates share a value, and the grid's folds keep them together.

            Returns
            -------
            self : object
                The fitted estimator.
            """
            dissimilarities, self._vectors = to_cluster(self, X)
            n = len(dissimilarities)
            codes, _ = encode_labels(y if self._needs_labels() else None, n)
            found = self._found(dissimilarities, codes, encode_groups(groups, n), silent, False)
            clusterer = found.clusterer
            assert clusterer
            if self.n_clusters is not None:
                found = replace(found, levels=levels_around(clusterer, found.clustering, silent))
            self._clusterer = clusterer
            self.clustering_ = clustering = found.at_level(self.n_clusters)
            self._sphere = sphere = found.clustering.sphere
            self.labels_, self.outliers_ = clustering.labels, clustering.outliers
            self.support_ = np.flatnonzero(clustering.on_boundary)
            self.sigma_, self.outlier_share_ = (
                (sphere.sigma, sphere.outlier_share) if sphere else clusterer.wide
            )
            self.n_clusters_ = clustering.count
            return self

        def fit_predict(
            self, X: ArrayLike | Dissimilarities, y: ArrayLike | None = None, **kwargs: Any
        ) -> Indices:
            """Find the clusters and return them. Unlike scikit-learn's own, this hands `y` on.

            Parameters
            ----------
            X, y, **kwargs
                As for `fit`.

            Returns
            -------
            ndarray of shape (n_objects,)
                Each object's cluster.
            """
            return self.fit(X, y, **kwargs).labels_

        def predict(self, X: ArrayLike) -> Indices:
            """Assign new objects to the clusters.

            Parameters
            ----------
            X : array-like of shape (n_new, n_features) or (n_new, n_objects)
                Their vectors or, if "precomputed", their rows to all training objects.

            Returns
            -------
            ndarray of shape (n_new,)
                Their clusters.
            """
            return np.concatenate(
                [self._clusterer.place(self.clustering_, rows) for rows in self._rows(X)]
            )

        def decision_function(self, X: ArrayLike) -> Floats:
            """Score how far inside the sphere new objects lie.

            Parameters
            ----------
            X : array-like of shape (n_new, n_features) or (n_new, n_objects)
                As for `predict`.

            Returns
            -------
            ndarray of shape (n_new,)
                Positive inside the sphere, zero on the contours and negative outside.
            """
            return np.concatenate(
                [
                    self._clusterer.margins(self._sphere or self._clusterer.enclosing, rows)
                    for rows in self._rows(X)
                ]
            )

        def __sklearn_tags__(self) -> Tags:
            tags = super().__sklearn_tags__()
            tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
            return tags

        def _found(
            self,
            dissimilarities: Dissimilarities,
            codes: Indices,
            groups: Indices | None,
            progress: Progress,
            alternatives: bool = True,
        ) -> Found:
            """Apply the rule, or the paper's method if any of its settings is given."""
            share = self._checked_share(codes)
            clusterer = Clusterer(dissimilarities, within(progress, 0, 0.2), self._seed())
            clusterer.check_count(self.n_clusters)
            progress, search = within(progress, 0.2, 1), None
            if (self.sigma, share, self.graph) == ("auto", None, "sparse"):
                clustering, search = recommend(clusterer, progress, alternatives)
            else:
                clustering = self._contours(clusterer, share, codes, groups, progress)
            return Found(clusterer, clustering, clusterer.notes(clustering), search=search)

        def _contours(
            self,
            clusterer: Clusterer,
            share: float | None,
            codes: Indices,
            groups: Indices | None,
            progress: Progress,
        ) -> Clustering:
            source: SigmaSource = "auto"
            sigma, choosing = None, within(progress, 0, 0.8)
            if self.sigma == "grid":
                source = "grid"
                sigma, share = clusterer.grid(codes, groups, share, choosing)
            elif self.sigma == "criterion":
                if (criterion := clusterer.criterion(codes)) is None:
                    raise InputError(
                        "The sample that the sphere is fitted to holds fewer than two classes. "
                        "Label more objects, or leave sigma at the recommended default."
                    )
                source, sigma = "criterion", criterion.best_sigma
            elif self.sigma != "auto":
                source, sigma = "hand", float(self.sigma)
            if sigma is None or share is None:
                best = clusterer.search(choosing, sigma, share, False).recommended
                sigma, share = sigma or best.sigma, best.outlier_share
            complete = self.graph == "complete"
            found = clusterer.at(sigma, share, within(progress, 0.8, 1), complete)
            return replace(found, sigma_source=source)

        def _needs_labels(self) -> bool:
            return isinstance(self.sigma, str) and self.sigma in _FROM_LABELS

        def _checked_share(self, codes: Indices) -> float | None:
            """Checks the parameters before any long work. The share is None if it is left open."""
            if self._needs_labels():
                if len(np.unique(codes[codes >= 0])) < 2:
                    raise InputError(
                        f"Choosing sigma by {_FROM_LABELS[str(self.sigma)]} needs labels of two "
                        "classes or more. Add them, or use the recommended default, which needs "
                        "none."
                    )
            elif not (isinstance(self.sigma, str) and self.sigma == "auto"):
                check_sigma(self.sigma)
            if self.graph not in ("sparse", "complete"):
                raise InputError(f'graph is {self.graph!r}. Give "sparse" or "complete".')
            if not (isinstance(self.outlier_share, str) and self.outlier_share == "auto"):
                check_share(self.outlier_share)
                if self.C is not None:
                    raise InputError(
                        "C and outlier_share set the same thing. Give only one of them."
                    )
                return float(self.outlier_share)
            if self.C is None:
                return None
            n = len(codes)
            if not isinstance(self.C, Real) or not self.C * n > 1:
                raise InputError(
                    f"C is {self.C!r}, which leaves no object inside the sphere. With {n:,} "
                    f"objects, give a C above 1/{n} = {1 / max(n, 1):.3g}."
                )
            return 1 / (n * float(self.C))

        def _rows(self, X: ArrayLike) -> Iterator[NDArray[np.number]]:
            """The new objects' dissimilarities, in batches."""
            check_is_fitted(self)
            values = validated(self, X, reset=False)
            if self._vectors is None:
                yield as_rows(values, self.n_features_in_)
                return
            known = self._vectors.subset(self._clusterer.needed)
            for part in row_blocks(len(values), len(known), 1 << 20):
                yield known.from_new(values[part])

        def _seed(self) -> int:
            if isinstance(self.random_state, int) and self.random_state >= 0:
                return self.random_state
            return drawn_seed(self.random_state)

    return SupportVectorClustering


def cluster_summary(clusters: FoundClusters) -> str:
    """Describe the clustering in one line, without a full stop."""
    if found_first := clusters.before_edits:
        return edited_summary(clusters, cluster_summary(found_first))
    if clusters.found and clusters.found.linkage:
        return linkage_summary(clusters)
    clustering = clusters.clustering
    where = f" of the {clusters.map_title} map" if clusters.map_title else ""
    start = f"{counted(clustering.count, 'cluster')}{where}"
    if sphere := clustering.sphere:
        outliers = int(clustering.outliers.sum())
        outside = counted(outliers, "outlier") if outliers else "no outliers"
        return f"{start} at sigma {figure(sphere.sigma)}, with {outside}"
    basis = _BY_BASIS[clustering.basis]
    found = clusters.found.clustering.count if clusters.found else clusters.fitted.count
    if found == 1:
        return f"{start}, {basis}"
    if found == clusters.fitted.count:
        return f"{start}, found {basis}"
    change = "merged" if clusters.fitted.count < found else "divided"
    return f"{start}, {change} from the {found:,} found {basis}"


class SVC(Method):
    """Support vector clustering as a study runs, tunes and describes it."""

    name, key, task = "SupportVectorClustering", "svc", CLUSTERS
    title, model_title = "Automatic", "Clusters"
    help = (
        "Finds the groups and their number: by contours where gaps part them (support vector "
        "clustering), and otherwise by who is whose neighbour."
    )
    settings = _SETTINGS
    references = (_SVC, _CRITERION, _LOUVAIN)
    define_estimator = staticmethod(_define_estimator)
    in_study = MappingProxyType({"metric": "precomputed"})
    found = "Clustering found"

    def tuning(self, values: Values) -> Values:
        return {"wanted": values["n_clusters"], "complete_graph": values["graph"] == "complete"}

    def summary(self, values: Values, model: Model, clusters: FoundClusters | None) -> str:
        assert clusters
        return cluster_summary(clusters)

    def paragraph(self, training: Training) -> Iterator[str]:
        clusters = training.tuned
        assert clusters and clusters.found
        fitted = clusters.fitted
        found = fitted if fitted.sphere else clusters.found.clustering
        compared = "their dissimilarities"
        if clusters.map_title:
            axes = " and ".join(str(axis + 1) for axis in clusters.map_axes)
            compared = f"their distances on axes {axes} of the {clusters.map_title} map"
        if found.sphere:
            yield from _by_contours(training, found, compared)
        else:
            yield _without_contours(found, compared)
        if found is not fitted and found.count != fitted.count:
            change = "merged" if fitted.count < found.count else "divided"
            yield (
                f"The analyst asked for {counted(fitted.count, 'cluster')}, so the "
                f"{counted(found.count, 'cluster')} found {'was' if found.count == 1 else 'were'} "
                f"{change} by Ward’s linkage of a blend of the dissimilarities and of diffusion "
                "distances along the graph of nearest neighbours."
            )
        elif training.values["n_clusters"] == fitted.count:
            yield f"The number of clusters asked for was {fitted.count}."
        yield from clusters.notes
        yield (
            f"This gave {counted(fitted.count, 'cluster')}"
            + ", which were compared with those of k-means for the same number" * (fitted.count > 1)
            + "."
        )


def _without_contours(found: Clustering, compared: str) -> str:
    objects = f"The {len(found.labels):,} objects"
    return {
        "communities": f"{objects} were linked to their nearest neighbours by {compared}, and "
        f"grouped into communities by the Louvain method {citation(_LOUVAIN)}. Its resolution was "
        "chosen without labels, by the agreement between resolutions or by the valleys of density "
        "between the communities.",
        "tight groups": f"{objects} were grouped by single linkage of {compared}. The tree was cut "
        "in a long stretch of heights without any merge, which was found without labels.",
        "one cloud": f"{objects} were searched for groups by {compared}, without labels, and no "
        "evidence of more than one was found.",
    }[found.basis]


def _by_contours(training: Training, found: Clustering, compared: str) -> Iterator[str]:
    values, first, clusters, sphere = (
        training.values,
        training.clusters,
        training.tuned,
        found.sphere,
    )
    assert first and first.found and clusters and clusters.found and sphere
    yield (
        f"The {len(found.labels):,} objects were grouped by support vector clustering "
        f"{citation(_SVC, _CRITERION)} with a Gaussian kernel of {compared}, of width σ = "
        f"{figure(sphere.sigma)}, allowing up to {percent(sphere.outlier_share, 1)} of them "
        "outside the contours."
    )
    basis = "the known classes" if clusters.used_labels else "the recommended clusters"
    yield {
        "auto": "The width was chosen without labels, by the agreement between clusterings "
        "over a range of settings.",
        "criterion": f"The width minimised the criterion J {citation(_CRITERION)} for {basis}.",
        "grid": "The width was chosen by cross-validation against the known classes.",
        "hand": "The width was set by hand.",
    }[found.sigma_source]
    search = clusters.found.search
    chosen = first.found.clustering.sphere or (search and search.recommended)
    given = values["C"] is not None or values["outlier_share"] != "auto"
    if given or (chosen and chosen.outlier_share != sphere.outlier_share):
        yield "The share allowed outside was set by the analyst."
    pairs = "all pairs of objects" if values["graph"] == "complete" else "neighbouring objects"
    yield (
        f"Connections were tested between {pairs}; outliers and very small fragments joined "
        "the cluster of their nearest assigned neighbour."
    )


METHOD = SVC()
