"""Support vector clustering as a scikit-learn estimator."""

from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.checks import as_dissimilarities, as_rows
from explorer.core.errors import InputError
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.vectors import vectors_of
from explorer.core.progress import Progress, silent, within
from explorer.learning.clusters.clusterer import Clusterer, check_share, check_sigma
from explorer.learning.clusters.clustering import Clustering, Search, SigmaSource
from explorer.learning.clusters.found import Found
from explorer.learning.estimators.inputs import drawn_seed, encode_groups, encode_labels, validated

_FROM_LABELS = {"criterion": "the paper’s rule", "grid": "a grid search"}


class SupportVectorClustering(ClusterMixin, BaseEstimator):
    """Clusters of any shape, as the contours of the smallest sphere in a kernel's feature space.

    After Ben-Hur, Horn, Siegelmann and Vapnik, and Singh and Pannu.

    Parameters
    ----------
    sigma : float, "auto", "criterion" or "grid"
        The kernel's width, in the unit of the dissimilarities. "auto" uses no labels. "criterion"
        minimises the paper's J and "grid" cross-validates; both need `y`.
    outlier_share : float or "auto"
        At most this share of the objects lies outside the sphere.
    n_clusters : int or None
        The wanted number of clusters. With None, data without groups give one cluster.
    metric : str
        One of SciPy's metrics, or "precomputed" for a square matrix of dissimilarities.
    random_state : int or None
        Draws the sample of a large set, and breaks ties.
    C : float or None
        The paper's soft margin, `1 / (N * outlier_share)`, instead of `outlier_share`.
    graph : "sparse" or "complete"
        Test the segments between neighbours, or between all pairs as the paper does.

    Attributes
    ----------
    labels_ : every object's cluster, numbered by falling size
    outliers_ : mask of the objects outside the sphere, the bounded support vectors
    support_ : indices of the objects on the sphere, the other support vectors
    sigma_, outlier_share_, n_clusters_ : the settings used, and the number of clusters found
    clustering_ : the frozen result, with the sphere

    Examples
    --------
    >>> from sklearn.datasets import make_moons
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
        """The clusters, with the search and the criterion; the estimator stays as it is.

        `codes` are the classes, with -1 for an object without a label. Objects that share a code
        in `groups` are replicates, which the grid's folds keep together.
        """
        share = self._checked_share(codes)
        clusterer = Clusterer(dissimilarities, within(progress, 0, 0.1), self._seed())
        search = clusterer.search(self.n_clusters, within(progress, 0.1, 0.8))
        clustering = self._chosen(clusterer, search, share, codes, groups, within(progress, 0.8, 1))
        if (criterion := clusterer.criterion(codes)) is not None:
            return Found(clusterer, clustering, search, criterion, True)
        best, named = search.recommended, clustering
        if (self.sigma, share, self.graph) != ("auto", None, "sparse"):
            named = clusterer.at(
                best.sigma, best.outlier_share, self.n_clusters, within(progress, 1, 1)
            )
        return Found(clusterer, clustering, search, clusterer.criterion(named.labels), False)

    def fit(
        self,
        X: ArrayLike | Dissimilarities,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Cluster `X`. Only `sigma="criterion"` and `sigma="grid"` look at `y`."""
        self._vectors = None
        if isinstance(X, Dissimilarities):
            dissimilarities, self.n_features_in_ = X, len(X)
        elif self.metric == "precomputed":
            dissimilarities = as_dissimilarities(validated(self, X, reset=True))
        else:
            values = np.array(validated(self, X, reset=True), np.float64)
            dissimilarities = self._vectors = vectors_of(values, self.metric)
        n = len(dissimilarities)
        codes, _ = encode_labels(y if self._needs_labels() else None, n)
        share = self._checked_share(codes)
        self._clusterer = Clusterer(dissimilarities, silent, self._seed())
        self.clustering_ = clustering = self._chosen(
            self._clusterer, None, share, codes, encode_groups(groups, n), silent
        )
        self.labels_, self.outliers_ = clustering.labels, clustering.outliers
        self.support_ = np.flatnonzero(clustering.on_boundary)
        self.sigma_, self.outlier_share_ = clustering.sphere.sigma, clustering.sphere.outlier_share
        self.n_clusters_ = clustering.count
        return self

    def fit_predict(
        self, X: ArrayLike | Dissimilarities, y: ArrayLike | None = None, **kwargs: Any
    ) -> Indices:
        """`labels_`. Unlike scikit-learn's own, this hands `y` on to `fit`."""
        return self.fit(X, y, **kwargs).labels_

    def predict(self, X: ArrayLike) -> Indices:
        """New objects' clusters. If "precomputed", `X` has a column for each training object."""
        return self._placed(X)[0]

    def decision_function(self, X: ArrayLike) -> Floats:
        """Positive inside the sphere, zero on the contours and negative outside."""
        return self._placed(X)[1]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags

    def _chosen(
        self,
        clusterer: Clusterer,
        search: Search | None,
        share: float | None,
        codes: Indices,
        groups: Indices | None,
        progress: Progress,
    ) -> Clustering:
        """The clustering that the parameters ask for; `search` saves repeating the free search."""
        source: SigmaSource = "auto"
        sigma, choosing = None, within(progress, 0, 0.8)
        if self.sigma == "grid":
            source = "grid"
            sigma, share = clusterer.grid(codes, groups, share, self.n_clusters, choosing)
        elif self.sigma == "criterion":
            if (criterion := clusterer.criterion(codes)) is None:
                raise InputError(
                    "The sample that the sphere is fitted to holds fewer than two classes. Label "
                    "more objects, or leave sigma at the recommended default."
                )
            source, sigma = "criterion", criterion.best_sigma
        elif self.sigma != "auto":
            source, sigma = "hand", float(self.sigma)
        if sigma is None or share is None:
            if search is None or (sigma, share) != (None, None):
                search = clusterer.search(self.n_clusters, choosing, sigma, share, False)
            sigma, share = sigma or search.recommended.sigma, search.recommended.outlier_share
        complete = self.graph == "complete"
        found = clusterer.at(sigma, share, self.n_clusters, within(progress, 0.8, 1), complete)
        return replace(found, sigma_source=source)

    def _needs_labels(self) -> bool:
        return isinstance(self.sigma, str) and self.sigma in _FROM_LABELS

    def _checked_share(self, codes: Indices) -> float | None:
        """Checks the parameters before any long work. The share is None if it is left open."""
        if self._needs_labels():
            if len(np.unique(codes[codes >= 0])) < 2:
                raise InputError(
                    f"Choosing sigma by {_FROM_LABELS[str(self.sigma)]} needs labels of two "
                    "classes or more. Add them, or use the recommended default, which needs none."
                )
        elif not (isinstance(self.sigma, str) and self.sigma == "auto"):
            check_sigma(self.sigma)
        if self.graph not in ("sparse", "complete"):
            raise InputError(f'graph is {self.graph!r}. Give "sparse" or "complete".')
        if not (isinstance(self.outlier_share, str) and self.outlier_share == "auto"):
            check_share(self.outlier_share)
            if self.C is not None:
                raise InputError("C and outlier_share set the same thing. Give only one of them.")
            return float(self.outlier_share)
        if self.C is None:
            return None
        n = len(codes)
        if not isinstance(self.C, Real) or not self.C * n > 1:
            raise InputError(
                f"C is {self.C!r}, which leaves no object inside the sphere. With {n:,} objects, "
                f"give a C above 1/{n} = {1 / max(n, 1):.3g}."
            )
        return 1 / (n * float(self.C))

    def _placed(self, X: ArrayLike) -> tuple[Indices, Floats]:
        check_is_fitted(self)
        values = validated(self, X, reset=False)
        if self._vectors is None:
            return self._clusterer.place(self.clustering_, as_rows(values, self.n_features_in_))
        known = self._vectors.subset(self._clusterer.needed)
        placed = [
            self._clusterer.place(self.clustering_, known.from_new(values[part]))
            for part in row_blocks(len(values), len(known), 1 << 20)
        ]
        return np.concatenate([p[0] for p in placed]), np.concatenate([p[1] for p in placed])

    def _seed(self) -> int:
        if isinstance(self.random_state, int) and self.random_state >= 0:
            return self.random_state
        return drawn_seed(self.random_state)
