"""What the learners share as scikit-learn estimators: fitting, predicting and the forms of X."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.checks import as_dissimilarities, as_rows
from explorer.core.errors import InputError
from explorer.core.matrix.building import from_kernel, from_vectors, shifted_distances
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, silent
from explorer.data.copies import copy_codes
from explorer.learning.assignment import Assignment
from explorer.learning.estimators.inputs import (
    drawn_seed,
    encode_groups,
    encode_labels,
    require_count,
    require_one_of,
    to_train_on,
    validated,
)
from explorer.learning.exemplars import Among, Candidates, as_array, own_members, require_among
from explorer.learning.model import NO_CLASS, Model

_CELLS_PER_BATCH = 1 << 21


class RelationalEstimator(ClassifierMixin, BaseEstimator):
    """The base of the prototype estimators: it checks input and holds the learnt `Model`."""

    metric: str
    n_landmarks: int | str | None
    random_state: Any

    def learn(
        self,
        dissimilarities: Dissimilarities,
        codes: Indices,
        classes: NDArray[Any],
        groups: Indices | None = None,
        progress: Progress = silent,
    ) -> Model:
        """Train a model and return it, leaving the estimator as it is.

        Parameters
        ----------
        dissimilarities : Dissimilarities
            Among all objects, as from `as_dissimilarities`.
        codes : ndarray of shape (n_objects,)
            Each object's index into `classes`, or -1 for none.
        classes : ndarray
            The classes' names.
        groups : ndarray of shape (n_objects,) or None
            Replicates share a number. Every automatic choice keeps them together.
        progress : callable, optional
            Receives each step, and may raise `Cancelled`.

        Returns
        -------
        Model
            The trained prototypes.
        """
        raise NotImplementedError

    def fit(
        self,
        X: ArrayLike | Dissimilarities,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the prototypes.

        Parameters
        ----------
        X : array-like of shape (n_objects, n_objects) or (n_objects, n_features)
            Dissimilarities, a kernel matrix or vectors, as `metric` says.
        y : array-like of shape (n_objects,), optional
            The classes. None or "" marks an unlabelled object.
        groups : array-like of shape (n_objects,), optional
            Replicates share a value, and every automatic choice keeps them together.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self._fit(X, y, groups)
        return self

    def _fit(
        self, X: ArrayLike | Dissimilarities, y: ArrayLike | None, groups: ArrayLike | None
    ) -> None:
        self._fit_whole(X, y, groups)

    def _require_labels(self, y: ArrayLike | None) -> None:
        if y is None and self.__sklearn_tags__().target_tags.required:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None. Give "
                "each object's class, or find typical cases with RelationalNeuralGas instead."
            )

    def _fit_whole(
        self, X: ArrayLike | Dissimilarities, y: ArrayLike | None, groups: ArrayLike | None
    ) -> tuple[Dissimilarities, Indices]:
        dissimilarities = self._read(X)
        n = len(dissimilarities)
        self._require_labels(y)
        codes, classes = encode_labels(y, n)
        self.model_ = self.learn(dissimilarities, codes, classes, encode_groups(groups, n))
        self._assignment = Assignment(self.model_.to_objects(dissimilarities))
        self._find_members(self.model_, dissimilarities, codes)
        self._deciding = self.model_.for_new(dissimilarities)
        self.__dict__.pop("landmarks_", None)
        self._approximated = dissimilarities if dissimilarities.is_approximate else None
        if self._approximated:
            self.landmarks_ = dissimilarities.landmarks
        self._name_prototypes()
        if dissimilarities.vectors is not None:
            self.prototypes_ = self.model_.positions(dissimilarities.vectors)
        return dissimilarities, codes

    def _find_members(self, model: Model, data: Dissimilarities, codes: Indices) -> None:
        """Keep what `exemplars` needs, since the matrix itself is not kept."""
        winners, copies = model.winners(self._assignment.values), copy_codes(data)
        self._members = [
            own_members(
                model, at, (winners == at) & (label == NO_CLASS or codes == label), copies, data
            )
            for at, label in enumerate(model.labels.tolist())
        ]

    def _name_prototypes(self) -> None:
        classes, indices = self.model_.classes, np.arange(len(self.model_.prototypes))
        self.classes_ = classes if len(classes) else indices
        self.prototype_labels_ = classes[self.model_.labels] if len(classes) else indices

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Give each new object the class of its nearest prototype.

        Parameters
        ----------
        X : array-like of shape (n_new, n_objects) or (n_new, n_features)
            The new objects' rows to all training objects, or their vectors.

        Returns
        -------
        ndarray of shape (n_new,)
            The classes, or the prototypes' indices for a model that was fitted without `y`.
        """
        winners = np.concatenate([self.model_.winners(values) for values in self._ranked(X)])
        return self.prototype_labels_[winners]

    def decision_function(self, X: ArrayLike) -> Floats:
        """Score each class by how much nearer its best prototype is than that of any other.

        Parameters
        ----------
        X : array-like of shape (n_new, n_objects) or (n_new, n_features)
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_new, n_classes), or (n_new,) for two classes
            Differences of dissimilarities in the model's geometry. Only the predicted class has
            a positive score. For two classes, it is the score of `classes_[1]`.
        """
        batches = self._ranked(X, precise=True)
        return np.concatenate([self.model_.class_scores(values) for values in batches])

    def exemplars(self, k: int = 3, among: Among = "members") -> Indices:
        """Find each prototype's nearest members among the training objects.

        Parameters
        ----------
        k : int, default=3
            How many for each prototype.
        among : {"members", "all"}
            Its members are the objects that it wins and that have its class; copies count once.
            "all" gives the nearest of any class, as in the paper.

        Returns
        -------
        ndarray of shape (n_prototypes, k)
            The objects' indices, nearest first. A prototype with fewer members repeats its last.
        """
        check_is_fitted(self)
        require_count("k", k)
        require_among(among)
        rows = self._assignment.rows
        everyone = Candidates(np.arange(len(rows[0])))

        def nearest(at: int, part: Candidates = everyone) -> Indices:
            return part.nearest(self.model_, at, rows[at], k, self._approximated)[0]

        parts = self._members if among == "members" else [everyone] * len(rows)
        return as_array([nearest(at, part) for at, part in enumerate(parts)], k, nearest)

    @property
    def coefficients_(self) -> Floats:
        """The prototypes' weights, prototypes by objects. Each row sums to 1."""
        check_is_fitted(self)
        return self.model_.coefficients()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric != "euclidean"
        tags.input_tags.positive_only = self.metric == "precomputed"
        return tags

    def _read(self, X: ArrayLike | Dissimilarities) -> Dissimilarities:
        """Turn `X` into dissimilarities, and keep what `predict` needs of it."""
        require_one_of("metric", self.metric, "precomputed", "kernel", "euclidean")
        self.__dict__.pop("prototypes_", None)
        if isinstance(X, Dissimilarities):
            if self.metric != "precomputed":
                raise InputError(
                    f"metric is {self.metric!r}, but these are dissimilarities already. Give an "
                    "array, or leave the metric at 'precomputed'."
                )
            self.n_features_in_ = len(X)
            return self._with_own_landmarks(X)
        values = validated(self, X, reset=True)
        if self.metric == "kernel":
            self._self_similarities = values.diagonal().astype(np.float64)
            return from_kernel(values)
        if self.metric == "euclidean":
            self._vectors = from_vectors(values.astype(np.float64, order="C"))
            return self._vectors
        return self._with_own_landmarks(as_dissimilarities(values))

    def _with_own_landmarks(self, given: Dissimilarities) -> Dissimilarities:
        """Choose landmarks among the training objects, whose columns are all `predict` gets."""
        wanted, given = self.n_landmarks, given.for_training()
        if given.whole() is not given:
            wanted = len(given.landmarks) if wanted == "auto" else wanted
            given = given.exact()
        return to_train_on(given, wanted, drawn_seed(self.random_state))

    def _to_train_on(
        self, given: Dissimilarities, kind: str, seed: int, progress: Progress
    ) -> Dissimilarities:
        """Add landmarks if wanted. Vectors in the squared geometry are fast without them."""
        require_count("n_landmarks", self.n_landmarks, "auto", None)
        if given.has_euclidean_vectors and kind == "squared":
            return given
        return to_train_on(given, self.n_landmarks, seed, progress)

    def _decides_by_profiles(self) -> bool:
        return (
            self.metric == "euclidean"
            and self.model_.geometry.kind == "squared"
            and not self.model_.learned
        )

    def _ranked(self, X: ArrayLike, precise: bool = False) -> Iterator[Floats]:
        """The prototypes' dissimilarities to new objects, (prototypes, new), batch by batch."""
        check_is_fitted(self)
        values = validated(self, X, reset=False)
        if self.metric == "precomputed":
            yield self._deciding.to_new(as_rows(values, self.n_features_in_), precise)
            return
        width = len(self.prototypes_) if self._decides_by_profiles() else self.model_.n_objects
        for part in row_blocks(len(values), width, _CELLS_PER_BATCH):
            yield self._to_new(values[part], precise)

    def _to_new(self, values: NDArray[np.number], precise: bool) -> Floats:
        """Values that rank the prototypes for each new object, (prototypes, new)."""
        if self._decides_by_profiles():
            scale = self.model_.geometry.scale
            return np.square(from_vectors(self.prototypes_).from_new(values).T / scale)
        if self.metric == "kernel":
            return self.model_.to_new(shifted_distances(values, self._self_similarities), precise)
        return self.model_.to_new(self._vectors.from_new(values), precise)


class TypicalCasesMixin(RelationalEstimator):
    """The base of estimators whose prototypes cover the objects, and so need no labels."""

    @property
    def graph_(self) -> Indices:
        """The model's own grid, or else the pairs of prototypes that are nearest to some object."""
        check_is_fitted(self)
        return self.model_.edges if len(self.model_.edges) else self._assignment.graph()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags


def has_feature_space(dissimilarities: Dissimilarities, metric: str) -> bool:
    """Tell whether squared-geometry mixtures are means of the user's own vectors or features."""
    if dissimilarities.vectors is not None:
        return dissimilarities.has_euclidean_vectors
    return metric != "precomputed" or dissimilarities.is_from_kernel
