"""Relational GLVQ and its variants, as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.matrix.kernel_matrix import KernelDistances
from explorer.core.matrix.landmarks import landmarked
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.vectors import Vectors
from explorer.core.progress import Progress, silent
from explorer.learning.classifier import learn_classifier
from explorer.learning.estimators.inputs import (
    counts_per_class,
    drawn_seed,
    objects_per_prototype,
    require_one_of,
)
from explorer.learning.estimators.landmark_choice import MOST_IN_PAIRS, for_data
from explorer.learning.estimators.patchwise import PatchEstimator
from explorer.learning.estimators.relational import has_feature_space
from explorer.learning.methods.neural_gas import RelationalNeuralGas
from explorer.learning.model import Model
from explorer.learning.trainers import trainer_for

_GUIDES_A_CLASS = 3
_SHARED_WITH_GAS = ("random_state", "median", "metric", "n_exemplars")


class RelationalGLVQ(PatchEstimator):
    """A classifier made of a few prototypes a class, learned from dissimilarities alone.

    Relational generalised learning vector quantisation, after Hammer, Mokbel, Schleif and Zhu.

    Parameters
    ----------
    prototypes_per_class : int, "auto", mapping or sequence
        A mapping {class: count} gives one prototype to each class that it does not name. A
        sequence follows the order of `classes_`. No class gets more prototypes than objects.
    n_exemplars : int or None
        Reduce each prototype to at most this many objects, its deciding cases.
    exemplar_rule : "optimised" or "nearest"
        Choose those objects to classify well, or take the nearest as the paper does.
    geometry : "auto", "given", "squared" or "rbf"
        What the prototypes mix: `D`, `D**2` or `1 - exp(-D**2 / (2 * sigma**2))`.
        For a kernel or plain vectors, "auto" is "squared".
    n_landmarks : int, "auto" or None
        Train and predict from the columns of this many training objects alone. None is exact.
        "auto" is exact too, unless the data has landmarks or its pairs are too dear to measure.
    random_state : int, RandomState or None
    median : bool
        Each prototype is one real object.
    cost : "glvq" or "soft"
        The relative margin, or the likelihood of robust soft LVQ.
    training : "batch" or "paper"
        Steps on all objects at once, or the paper's stochastic steps from a random start.
    metric : "precomputed", "kernel" or "euclidean"
        `X` holds dissimilarities, a kernel matrix or plain vectors.
    patch_size : int or None
        Learn in one pass, from so many objects at a time, by true entries and in constant memory.

    Attributes
    ----------
    model_ : Model
    classes_, prototype_labels_ : arrays of class values
    coefficients_ : array, prototypes by objects
    prototypes_ : array, prototypes by features
        With metric="euclidean", each prototype's weighted mean of the vectors.

    Examples
    --------
    >>> x = np.array([0.0, 1, 2, 10, 11, 12])
    >>> glvq = RelationalGLVQ().fit(abs(x[:, None] - x), list("aaabbb"))
    >>> glvq.predict([abs(9 - x)]).tolist()
    ['b']
    """

    def __init__(
        self,
        prototypes_per_class: int | str | Mapping[Any, int] | Sequence[int] = "auto",
        n_exemplars: int | None = None,
        exemplar_rule: str = "optimised",
        geometry: str = "auto",
        n_landmarks: int | str | None = "auto",
        random_state: Any = 0,
        median: bool = False,
        cost: str = "glvq",
        training: str = "batch",
        metric: str = "precomputed",
        patch_size: int | None = None,
    ) -> None:
        self.prototypes_per_class = prototypes_per_class
        self.n_exemplars = n_exemplars
        self.exemplar_rule = exemplar_rule
        self.geometry = geometry
        self.n_landmarks = n_landmarks
        self.random_state = random_state
        self.median = median
        self.cost = cost
        self.training = training
        self.metric = metric
        self.patch_size = patch_size

    def learn(
        self,
        dissimilarities: Dissimilarities,
        codes: Indices,
        classes: NDArray[Any],
        groups: Indices | None = None,
        progress: Progress = silent,
    ) -> Model:
        require_one_of("exemplar_rule", self.exemplar_rule, "optimised", "nearest")
        require_one_of("cost", self.cost, "glvq", "soft")
        require_one_of("training", self.training, "batch", "paper")
        trainer, steps = trainer_for(self.cost, self.training)
        if self.patch_size is not None:
            return self._learn_by_patches(dissimilarities, codes, classes, groups, progress)
        kind, seed = self._kind(dissimilarities), drawn_seed(self.random_state)
        data = self._to_train_on(dissimilarities, kind, seed, progress)
        if self.training == "paper" and landmarked(data) and len(data) > MOST_IN_PAIRS:
            raise InputError(
                f"The paper’s training holds all pairs of objects, which is possible for "
                f"{MOST_IN_PAIRS:,} of them, and there are {len(data):,}. Use batch training."
            )
        model = learn_classifier(
            data,
            codes,
            classes,
            groups,
            kind=kind,
            per_class=counts_per_class(self.prototypes_per_class, classes),
            n_cases=objects_per_prototype(self.n_exemplars, self.median),
            optimise_cases=self.exemplar_rule == "optimised",
            rng=np.random.default_rng(seed),
            progress=progress,
            trainer=trainer,
            steps=steps,
        )
        return for_data(model, data, dissimilarities, progress)

    def _for_patch(self, codes: Indices, as_guide: bool) -> PatchEstimator:
        if len(np.unique(codes)) == 1:
            # With no rival yet, the prototypes can only cover their class.
            shared = {key: getattr(self, key) for key in _SHARED_WITH_GAS}
            return RelationalNeuralGas(_GUIDES_A_CLASS, **shared)
        if as_guide and isinstance(self.prototypes_per_class, str):
            self.prototypes_per_class = _GUIDES_A_CLASS
        if as_guide and self.geometry == "auto" and self.metric == "precomputed":
            self.geometry = "given"
        return self

    def _kind(self, dissimilarities: Dissimilarities) -> str:
        require_one_of("geometry", self.geometry, "auto", "given", "squared", "rbf")
        kernel = isinstance(dissimilarities, KernelDistances) or self.metric == "kernel"
        if kernel and self.geometry in ("given", "rbf"):
            raise InputError(
                f"geometry is {self.geometry!r}, which needs each new object's similarity to "
                "itself, and kernel rows do not hold that. Give 'auto' or 'squared', or turn the "
                "kernel into distances and give metric='precomputed'."
            )
        kind = self.geometry
        if kind == "auto" and has_feature_space(dissimilarities, self.metric):
            kind = "squared"
        needs_all_pairs = kind != "squared" or self.training == "paper"
        n = len(dissimilarities)
        if isinstance(dissimilarities, Vectors) and needs_all_pairs and n > MOST_IN_PAIRS:
            raise InputError(
                f"These settings compare all pairs of vectors, which is possible for "
                f"{MOST_IN_PAIRS:,} of them, and there are {n:,}. Give geometry='squared' "
                "and training='batch', which have no such limit."
            )
        return kind
