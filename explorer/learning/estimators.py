"""The learners as scikit-learn estimators: they check their input and hold a frozen `Model`."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from explorer.core.arrays import Floats, Indices
from explorer.core.checks import as_dissimilarities, as_rows
from explorer.core.dissimilarities import Dissimilarities
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.learning.assignment import Assignment
from explorer.learning.classifier import learn_classifier
from explorer.learning.inputs import drawn_seed, encode_groups, encode_labels, validated
from explorer.learning.model import Model
from explorer.learning.neural_gas import DEFAULT_PROTOTYPES, learn_neural_gas


class _RelationalEstimator(ClassifierMixin, BaseEstimator):
    metric = "precomputed"
    random_state: Any

    def learn(
        self,
        dissimilarities: Dissimilarities,
        codes: Indices,
        classes: NDArray[Any],
        groups: Indices | None = None,
        progress: Progress = silent,
    ) -> Model:
        """A trained model; the estimator stays as it is.

        `codes` index `classes`, with -1 for an object without a label. Objects that share a code
        in `groups` are replicates, which every automatic choice keeps together.
        """
        raise NotImplementedError

    def fit(
        self,
        X: ArrayLike | Dissimilarities,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from the square dissimilarities `X`. None or "" in `y` is an unlabelled object."""
        if isinstance(X, Dissimilarities):
            self.n_features_in_ = len(X)
        else:
            X = validated(self, X, reset=True)
        dissimilarities = as_dissimilarities(X)
        n = len(dissimilarities)
        if y is None and self.__sklearn_tags__().target_tags.required:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None. Give "
                "each object's class, or find typical cases with RelationalNeuralGas instead."
            )
        codes, classes = encode_labels(y, n)
        self.model_ = self.learn(dissimilarities, codes, classes, encode_groups(groups, n))
        self._assignment = Assignment(self.model_.to_objects(dissimilarities))
        indices = np.arange(len(self.model_.prototypes))
        self.classes_ = classes if len(classes) else indices
        self.prototype_labels_ = classes[self.model_.labels] if len(classes) else indices
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The classes of new objects, from their dissimilarities to all training objects."""
        check_is_fitted(self)
        return self.model_.predict(as_rows(validated(self, X, reset=False), self.n_features_in_))

    def exemplars(self, k: int = 3) -> Indices:
        """Each prototype's `k` nearest training objects, nearest first: (prototypes, k)."""
        check_is_fitted(self)
        _require_count("k", k)
        prototypes = range(len(self.model_.prototypes))
        return np.array([self._assignment.nearest(index, k) for index in prototypes])

    @property
    def coefficients_(self) -> Floats:
        """The prototypes' weights, prototypes by objects. Each row sums to 1."""
        check_is_fitted(self)
        return self.model_.coefficients()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = True
        tags.input_tags.positive_only = True
        return tags


class RelationalGLVQ(_RelationalEstimator):
    """A classifier made of a few prototypes a class, learned from dissimilarities alone.

    Relational generalised learning vector quantisation, after Hammer, Mokbel, Schleif and Zhu.

    Parameters
    ----------
    prototypes_per_class : int or "auto"
        A class with fewer distinct objects gets one prototype for each.
    n_exemplars : int or None
        Reduce each prototype to at most this many objects, its deciding cases.
    exemplar_rule : "optimised" or "nearest"
        Choose those objects to classify well, or take the nearest as the paper does.
    geometry : "auto", "given", "squared" or "rbf"
        What the prototypes mix: `D`, `D**2` or `1 - exp(-D**2 / (2 * sigma**2))`.
    n_landmarks : "auto" or None
        Both train on the whole matrix.
    random_state : int, RandomState or None

    Attributes
    ----------
    model_ : Model
    classes_, prototype_labels_ : arrays of class values
    coefficients_ : array, prototypes by objects

    Examples
    --------
    >>> x = np.array([0.0, 1, 2, 10, 11, 12])
    >>> glvq = RelationalGLVQ().fit(abs(x[:, None] - x), list("aaabbb"))
    >>> glvq.predict([abs(9 - x)]).tolist()
    ['b']
    """

    def __init__(
        self,
        prototypes_per_class: int | str = "auto",
        n_exemplars: int | None = None,
        exemplar_rule: str = "optimised",
        geometry: str = "auto",
        n_landmarks: int | str | None = "auto",
        random_state: Any = 0,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.n_exemplars = n_exemplars
        self.exemplar_rule = exemplar_rule
        self.geometry = geometry
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def learn(
        self,
        dissimilarities: Dissimilarities,
        codes: Indices,
        classes: NDArray[Any],
        groups: Indices | None = None,
        progress: Progress = silent,
    ) -> Model:
        _require_count("prototypes_per_class", self.prototypes_per_class, "auto")
        _require_count("n_exemplars", self.n_exemplars, None)
        _require_one_of("exemplar_rule", self.exemplar_rule, "optimised", "nearest")
        _require_one_of("geometry", self.geometry, "auto", "given", "squared", "rbf")
        if self.n_landmarks not in ("auto", None):
            raise InputError(
                f"n_landmarks is {self.n_landmarks!r}, but training from landmarks is not "
                "available. Give 'auto' or None, which train on the whole matrix."
            )
        automatic = self.prototypes_per_class == "auto"
        return learn_classifier(
            dissimilarities,
            codes,
            classes,
            groups,
            kind=self.geometry,
            per_class=None if automatic else int(self.prototypes_per_class),
            n_cases=self.n_exemplars,
            optimise_cases=self.exemplar_rule == "optimised",
            rng=np.random.default_rng(drawn_seed(self.random_state)),
            progress=progress,
        )


class RelationalNeuralGas(_RelationalEstimator):
    """Typical cases that cover the objects, learned from dissimilarities alone.

    Relational batch neural gas, after Hammer, Mokbel, Schleif and Zhu. With `y`, each prototype
    takes the commonest class among the objects that it wins; without, `predict` gives its index.

    Parameters
    ----------
    n_prototypes : int
        Data with fewer distinct objects gets one prototype for each.
    random_state : int, RandomState or None

    Attributes
    ----------
    model_ : Model
    classes_, prototype_labels_ : arrays of class values, or of indices without `y`
    coefficients_ : array, prototypes by objects
    graph_ : array, edges by 2
        The pairs of prototypes that are the two nearest of some object.

    Examples
    --------
    >>> x = np.array([0.0, 1, 2, 10, 11, 12])
    >>> gas = RelationalNeuralGas(n_prototypes=2).fit(abs(x[:, None] - x))
    >>> sorted(gas.exemplars(1).tolist())
    [[1], [4]]
    """

    def __init__(self, n_prototypes: int = DEFAULT_PROTOTYPES, random_state: Any = 0) -> None:
        self.n_prototypes = n_prototypes
        self.random_state = random_state

    def learn(
        self,
        dissimilarities: Dissimilarities,
        codes: Indices,
        classes: NDArray[Any],
        groups: Indices | None = None,
        progress: Progress = silent,
    ) -> Model:
        _require_count("n_prototypes", self.n_prototypes)
        return learn_neural_gas(
            dissimilarities,
            codes,
            classes,
            self.n_prototypes,
            np.random.default_rng(drawn_seed(self.random_state)),
            progress,
        )

    @property
    def graph_(self) -> Indices:
        check_is_fitted(self)
        return self._assignment.graph()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags


def _require_count(name: str, value: object, *others: object) -> None:
    is_count = isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1
    if not is_count and value not in others:
        alternatives = "".join(f", or {other!r}" for other in others)
        raise InputError(f"{name} is {value!r}. Give a whole number of 1 or more{alternatives}.")


def _require_one_of(name: str, value: object, *allowed: str) -> None:
    if value not in allowed:
        raise InputError(f"{name} is {value!r}. Give one of {', '.join(map(repr, allowed))}.")
