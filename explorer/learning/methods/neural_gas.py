"""Relational neural gas and its variants: typical cases that cover the objects."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from explorer.core.progress import Progress, silent
from explorer.learning.methods.method import (
    NYSTROM,
    RELATIONAL,
    TOPOGRAPHIC,
    TYPICAL_CASES,
    Method,
    Reference,
    Training,
    citation,
    reduced_to_nearest,
)
from explorer.learning.methods.settings import (
    DECIDING_CASES,
    LANDMARKS,
    MEDIAN,
    PATCHES,
    SEED,
    TRAINING,
    VECTORS,
    Count,
)

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from explorer.core.arrays import Indices
    from explorer.core.geometry import GeometryKind
    from explorer.core.matrix.protocol import Dissimilarities
    from explorer.learning.model import Model

_MEDIAN_GAS = Reference(
    "Cottrell et al. 2006",
    "Cottrell M, Hammer B, Hasenfuss A, Villmann T (2006). Batch and median neural gas. Neural "
    "Networks 19: 762–771.",
)
_COUNT = Count(
    "n_prototypes",
    10,
    "Prototypes",
    "--prototypes",
    "How many typical cases to find.",
    advanced=False,
)


def _define_estimator() -> type:
    import numpy as np

    from explorer.learning.estimators.inputs import (
        drawn_seed,
        for_data,
        objects_per_prototype,
        require_count,
        require_one_of,
    )
    from explorer.learning.estimators.patchwise import PatchEstimator
    from explorer.learning.estimators.relational import TypicalCasesMixin, has_feature_space
    from explorer.learning.neural_gas import learn_neural_gas

    class RelationalNeuralGas(TypicalCasesMixin, PatchEstimator):
        """Typical cases that cover the objects, learned from dissimilarities alone.

        Relational batch neural gas [1]_ [2]_. With `y`, each prototype takes the commonest class
        among the objects that it wins; without, `predict` gives its index.

        Parameters
        ----------
        n_prototypes : int, default=10
            Data with fewer distinct objects gets one prototype for each.
        random_state : int, RandomState or None, default=0
            Draws the start and the landmarks.
        median : bool, default=False
            Median neural gas [3]_: each prototype is one real object.
        metric : {"precomputed", "kernel", "euclidean"}, default="precomputed"
            `X` holds dissimilarities, a kernel matrix or plain vectors.
        n_exemplars : int or None, default=None
            Replace each trained prototype with the even mixture of its nearest objects.
        training : {"batch", "paper"}, default="batch"
            Start from objects that cover the data, or as the paper does, at random.
        n_landmarks : int, "auto" or None, default="auto"
            Train and predict from the columns of this many objects, as in `RelationalGLVQ`.
        patch_size : int or None, default=None
            Learn in one pass, from so many objects at a time, as in `RelationalGLVQ`.

        Attributes
        ----------
        model_ : Model
            The trained prototypes, as a frozen value.
        classes_ : ndarray of shape (n_classes,)
            The classes seen in training, or the prototypes' indices without `y`.
        prototype_labels_ : ndarray of shape (n_prototypes,)
            Each prototype's class, or its index without `y`.
        coefficients_ : ndarray of shape (n_prototypes, n_objects)
            Each prototype's weights on the training objects.
        prototypes_ : ndarray of shape (n_prototypes, n_features)
            With metric="euclidean", each prototype's weighted mean of the vectors.
        graph_ : ndarray of shape (n_edges, 2)
            The pairs of prototypes that are the two nearest of some object.

        References
        ----------
        .. [1] Hammer B, Mokbel B, Schleif F-M, Zhu X. Prototype-based classification of
           dissimilarity data.
        .. [2] Hammer B, Hasenfuss A (2010). Topographic mapping of large dissimilarity data sets.
           Neural Computation 22(9): 2229–2284.
        .. [3] Cottrell M, Hammer B, Hasenfuss A, Villmann T (2006). Batch and median neural gas.
           Neural Networks 19: 762–771.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer import RelationalNeuralGas
        >>> x = np.array([0.0, 1, 2, 10, 11, 12])
        >>> gas = RelationalNeuralGas(n_prototypes=2).fit(abs(x[:, None] - x))
        >>> sorted(gas.exemplars(1).tolist())
        [[1], [4]]
        """

        def __init__(
            self,
            n_prototypes: int = _COUNT.default,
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

    return RelationalNeuralGas


class NeuralGas(Method):
    """Relational neural gas as a study trains and describes it."""

    name, key, task = "RelationalNeuralGas", "neural-gas", TYPICAL_CASES
    title, model_title = "Neural gas", "Typical cases"
    help = "As many prototypes as you ask for, each a blend of objects (relational neural gas)."
    settings = (
        _COUNT,
        replace(DECIDING_CASES, label=""),
        MEDIAN,
        VECTORS,
        TRAINING,
        PATCHES,
        LANDMARKS,
        SEED,
    )
    references = (RELATIONAL, TOPOGRAPHIC, _MEDIAN_GAS, NYSTROM)
    define_estimator = staticmethod(_define_estimator)
    shows_graph = True

    def paragraph(self, training: Training) -> Iterator[str]:
        values = training.values
        start = "at random" if values["training"] == "paper" else "from well-spread objects"
        yield (
            f"The {training.objects()} were summarised by {training.prototypes} with relational "
            f"batch neural gas {citation(TOPOGRAPHIC, RELATIONAL)}, started {start} and using "
            f"{training.basis}."
        )
        if values["median"]:
            yield (
                "Each prototype was then restricted to one real object by median neural gas "
                f"{citation(_MEDIAN_GAS)}."
            )
        elif size := self.sparsity(values):
            yield reduced_to_nearest(size, "object")
        yield from training.majority_classes()


METHOD = NeuralGas()
