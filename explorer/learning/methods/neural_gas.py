"""Relational neural gas and its variants, as a scikit-learn estimator."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from explorer.core.arrays import Indices
from explorer.core.geometry import GeometryKind
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, silent
from explorer.learning.estimators.inputs import (
    drawn_seed,
    objects_per_prototype,
    require_count,
    require_one_of,
)
from explorer.learning.estimators.landmark_choice import for_data
from explorer.learning.estimators.patchwise import PatchEstimator
from explorer.learning.estimators.relational import has_feature_space
from explorer.learning.model import Model
from explorer.learning.neural_gas import DEFAULT_PROTOTYPES, learn_neural_gas


class RelationalNeuralGas(PatchEstimator):
    """Typical cases that cover the objects, learned from dissimilarities alone.

    Relational batch neural gas, after Hammer, Mokbel, Schleif and Zhu. With `y`, each prototype
    takes the commonest class among the objects that it wins; without, `predict` gives its index.

    Parameters
    ----------
    n_prototypes : int
        Data with fewer distinct objects gets one prototype for each.
    random_state : int, RandomState or None
    median : bool
        Median neural gas: each prototype is one real object.
    metric : "precomputed", "kernel" or "euclidean"
        `X` holds dissimilarities, a kernel matrix or plain vectors.
    n_exemplars : int or None
        Replace each trained prototype with the even mixture of its nearest objects.
    training : "batch" or "paper"
        Start from objects that cover the data, or as the paper does, at random.
    n_landmarks : int, "auto" or None
    patch_size : int or None
        Both as in `RelationalGLVQ`.

    Attributes
    ----------
    model_ : Model
    classes_, prototype_labels_ : arrays of class values, or of indices without `y`
    coefficients_ : array, prototypes by objects
    prototypes_ : array, prototypes by features
        With metric="euclidean", each prototype's weighted mean of the vectors.
    graph_ : array, edges by 2
        The pairs of prototypes that are the two nearest of some object.

    Examples
    --------
    >>> x = np.array([0.0, 1, 2, 10, 11, 12])
    >>> gas = RelationalNeuralGas(n_prototypes=2).fit(abs(x[:, None] - x))
    >>> sorted(gas.exemplars(1).tolist())
    [[1], [4]]
    """

    def __init__(
        self,
        n_prototypes: int = DEFAULT_PROTOTYPES,
        random_state: Any = 0,
        median: bool = False,
        metric: str = "precomputed",
        n_exemplars: int | None = None,
        training: str = "batch",
        n_landmarks: int | str | None = "auto",
        patch_size: int | None = None,
    ) -> None:
        self.n_prototypes = n_prototypes
        self.random_state = random_state
        self.median = median
        self.metric = metric
        self.n_exemplars = n_exemplars
        self.training = training
        self.n_landmarks = n_landmarks
        self.patch_size = patch_size

    def learn(
        self,
        dissimilarities: Dissimilarities,
        codes: Indices,
        classes: NDArray[Any],
        groups: Indices | None = None,
        progress: Progress = silent,
    ) -> Model:
        require_count("n_prototypes", self.n_prototypes)
        require_one_of("training", self.training, "batch", "paper")
        if self.patch_size is not None:
            return self._learn_by_patches(dissimilarities, codes, classes, groups, progress)
        kind: GeometryKind = (
            "squared" if has_feature_space(dissimilarities, self.metric) else "given"
        )
        seed = drawn_seed(self.random_state)
        data = self._to_train_on(dissimilarities, kind, seed, progress)
        model = learn_neural_gas(
            data,
            codes,
            classes,
            self.n_prototypes,
            np.random.default_rng(seed),
            progress,
            kind=kind,
            n_cases=objects_per_prototype(self.n_exemplars, self.median),
            median=self.median,
            as_in_paper=self.training == "paper",
        )
        return for_data(model, data, dissimilarities, progress)

    @property
    def graph_(self) -> Indices:
        check_is_fitted(self)
        return self._assignment.graph()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags
