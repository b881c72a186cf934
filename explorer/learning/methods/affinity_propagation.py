"""Affinity propagation: real objects as typical cases, in a number that the data suggest."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import isfinite
from numbers import Real
from typing import TYPE_CHECKING, Any

from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, silent, within
from explorer.core.wording import counted, figure
from explorer.learning.methods.method import (
    TYPICAL_CASES,
    FoundClusters,
    Method,
    Reference,
    Training,
    citation,
)
from explorer.learning.methods.settings import MEDIAN, SEED, Options, Setting, Values

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from explorer.core.arrays import Floats, Indices
    from explorer.core.matrix.protocol import Dissimilarities
    from explorer.learning.calibration import Relearn
    from explorer.learning.model import Model

_MOST_ROUNDS = 1_000
# The exemplars have settled when they stay the same for this many rounds.
_STEADY_ROUNDS = 50
_TEXT = "Choosing typical cases"

_FREY = Reference(
    "Frey and Dueck 2007",
    "Frey BJ, Dueck D (2007). Clustering by passing messages between data points. Science "
    "315(5814): 972–976.",
)
_PREFERENCE = Options(
    "preference",
    "median",
    "Cases",
    "--preference",
    "Whether to find more typical cases or fewer. Each must save as much as the median "
    "dissimilarity (more) or the largest (fewer): its preference is the median or the minimum "
    "similarity.",
    advanced=False,
    choices={"median": "More", "minimum": "Fewer"},
    takes_numbers=True,
)
_DAMPING = Options(
    "damping",
    0.9,
    "Damping",
    "--damping",
    "How slowly the choice of cases may change, from 0.5 to below 1. Raise it if the choice does "
    "not settle.",
    metavar="SHARE",
    choices={share: str(share) for share in (0.5, 0.7, 0.9, 0.95, 0.98)},
    takes_numbers=True,
)


def _define_estimator() -> type:
    import numpy as np

    from explorer.core.geometry import Geometry
    from explorer.core.matrix import limits
    from explorer.learning.estimators.inputs import drawn_seed
    from explorer.learning.estimators.relational import TypicalCasesMixin, has_feature_space
    from explorer.learning.model import Model, Prototype
    from explorer.learning.neural_gas import with_majority_classes

    class AffinityPropagation(TypicalCasesMixin):
        """Real objects as typical cases, whose number follows from the data.

        scikit-learn's affinity propagation [1]_, with negative dissimilarities as similarities.
        Above 2,000 objects, or fewer with a slow measure, the cases are chosen in a sample.
        With `y`, each prototype takes the commonest class among the objects that it wins;
        without, `predict` gives its index. `fit` raises `InputError` if it does not converge.

        Parameters
        ----------
        preference : {"median", "minimum"} or float, default="median"
            Each object's similarity to itself; a higher one gives more cases. A number is a
            negative dissimilarity, or a negative squared distance for a kernel or vectors.
        damping : float, default=0.9
            From 0.5 to below 1. A higher one is slower, and converges more often.
        metric : {"precomputed", "kernel", "euclidean"}, default="precomputed"
            `X` holds dissimilarities, a kernel matrix or plain vectors.
        random_state : int, RandomState or None, default=0
            Draws the sample of a large set, and breaks ties.

        Attributes
        ----------
        model_ : Model
            The prototypes, each of one object, as a frozen value.
        cluster_centers_indices_ : ndarray of shape (n_prototypes,)
            Those objects' indices, ascending.
        classes_ : ndarray of shape (n_classes,)
            The classes seen in training, or the prototypes' indices without `y`.
        prototype_labels_ : ndarray of shape (n_prototypes,)
            Each prototype's class, or its index without `y`.

        References
        ----------
        .. [1] Frey BJ, Dueck D (2007). Clustering by passing messages between data points.
           Science 315(5814): 972–976.

        Examples
        --------
        >>> import numpy as np
        >>> from explorer import AffinityPropagation
        >>> x = np.array([0.0, 1, 2, 10, 11, 12])
        >>> AffinityPropagation().fit(abs(x[:, None] - x)).cluster_centers_indices_.tolist()
        [1, 4]
        """

        # It reads true entries, and never asks for landmarks of its own.
        n_landmarks = "auto"

        def __init__(
            self,
            preference: float | str = "median",
            damping: float = _DAMPING.default,
            metric: str = "precomputed",
            random_state: Any = 0,
        ) -> None:
            self.preference = preference
            self.damping = damping
            self.metric = metric
            self.random_state = random_state

        def learn(
            self,
            dissimilarities: Dissimilarities,
            codes: Indices,
            classes: NDArray[Any],
            groups: Indices | None = None,
            progress: Progress = silent,
        ) -> Model:
            _check(self.preference, self.damping)
            n, seed = len(dissimilarities), drawn_seed(self.random_state)
            squared = has_feature_space(dissimilarities, self.metric)
            sample = np.sort(dissimilarities.sample(limits.AFFINITY, seed))
            entries = dissimilarities.square(sample, within(progress, 0, 0.1), _TEXT)
            costs = np.asarray(entries, np.float64) ** (2 if squared else 1)
            stage = within(progress, 0.1, 0.95)
            chosen = sample[_exemplars(costs, self.preference, self.damping, seed, stage)]
            model = Model(
                tuple(Prototype(j, np.array([i]), np.ones(1), 0.0) for j, i in enumerate(chosen)),
                Geometry("squared" if squared else "given", dissimilarities.typical_value),
                n,
                classes,
                sample_size=len(sample) if len(sample) < n else 0,
            )
            distances = model.to_objects(dissimilarities, lambda: progress(Step(0.95, _TEXT)))
            return with_majority_classes(model, distances, codes)

        @property
        def cluster_centers_indices_(self) -> Indices:
            """The indices of the objects that are the prototypes, ascending."""
            return self.coefficients_.argmax(axis=1)

    return AffinityPropagation


def _check(preference: Any, damping: Any) -> None:
    is_number = isinstance(preference, Real) and isfinite(preference)
    if not is_number and str(preference) not in _PREFERENCE.choices:
        raise InputError(f"preference is {preference!r}. Give 'median', 'minimum' or a number.")
    if not (isinstance(damping, Real) and 0.5 <= float(damping) < 1):
        raise InputError(f"damping is {damping!r}. Give a number from 0.5 to below 1.")


class _ReportingDamping(float):
    """A damping that calls `on_use` twice a round, when scikit-learn computes `1 - damping`.

    Its loop has no callback, and could otherwise neither show progress nor be cancelled.
    """

    on_use: Callable[[], None]

    def __rsub__(self, other: float) -> float:
        self.on_use()
        return other - float(self)


def _exemplars(
    costs: Floats, preference: float | str, damping: float, seed: int, progress: Progress
) -> Indices:
    """Run affinity propagation on a square matrix of costs, and give its exemplars, ascending."""
    import numpy as np
    from sklearn.cluster import affinity_propagation

    if isinstance(preference, str):
        preference = -float(np.median(costs) if preference == "median" else costs.max())
    # Copies would vote for each other without end, so one stands for all with their weight.
    first_copy: dict[bytes, int] = {}
    firsts = [first_copy.setdefault(row.tobytes(), at) for at, row in enumerate(costs)]
    distinct, copies = np.unique(firsts, return_counts=True)
    similarities = -copies[:, None] * costs[np.ix_(distinct, distinct)]
    # scikit-learn warns of equal similarities and of running out of rounds. Both are met here
    # first, because a warning cannot be silenced safely while folds run in threads.
    others = similarities[~np.eye(len(distinct), dtype=bool)]
    if not len(others) or others.min() == others.max():
        return distinct if (preference > others).all() else distinct[:1]
    rounds = 0.0

    def require_settled_before(round_number: int) -> None:
        if round_number >= _MOST_ROUNDS:
            raise InputError(
                f"Affinity propagation did not settle on its typical cases in {_MOST_ROUNDS:,} "
                "rounds, as happens when many objects are equally good. Raise the damping, try "
                "another seed, or use neural gas with real cases as prototypes."
            )

    def report() -> None:
        nonlocal rounds
        rounds += 0.5
        require_settled_before(int(rounds))
        # The number of rounds is not known beforehand, and is often about a hundred.
        progress(Step(1 - 0.5 ** (rounds / _STEADY_ROUNDS), _TEXT))

    reporting = _ReportingDamping(damping)
    reporting.on_use = report
    centres, _, needed = affinity_propagation(
        similarities,
        preference=preference,
        convergence_iter=_STEADY_ROUNDS,
        max_iter=_MOST_ROUNDS,
        damping=reporting,
        copy=False,
        return_n_iter=True,
        random_state=seed,
    )
    require_settled_before(needed)
    return distinct[centres]


class Affinity(Method):
    """Affinity propagation as a study trains and describes it."""

    name, key, task = "AffinityPropagation", "affinity-propagation", TYPICAL_CASES
    title, model_title = "Affinity propagation", "Affinity"
    help = "Each prototype is one real object, and their number follows from the data."
    settings = (_PREFERENCE, _DAMPING, Setting("metric", "precomputed"), SEED)
    references = (_FREY,)
    define_estimator = staticmethod(_define_estimator)

    def sparsity(self, values: Values) -> int:
        return 1

    def relearner(self, values: Values, model: Model) -> Relearn:
        """Use median neural gas, which lowers the same cost and cannot fail to settle."""
        return super().relearner({MEDIAN.key: True}, model)

    def summary(self, values: Values, model: Model, clusters: FoundClusters | None) -> str:
        text = f"{counted(len(model.prototypes), 'prototype')}, each a real case"
        return text + f", chosen in a sample of {model.sample_size:,}" * bool(model.sample_size)

    def paragraph(self, training: Training) -> Iterator[str]:
        values, size = training.values, training.model.sample_size
        given = values["preference"]
        preference = f"the {given} similarity" if isinstance(given, str) else figure(given)
        yield (
            f"The {training.objects()} were summarised by {training.prototypes}, each one real "
            f"object, with scikit-learn’s affinity propagation {citation(_FREY)}, using "
            f"{training.basis}, negated, as similarities."
        )
        yield f"The preference was {preference}, and the damping {values['damping']:g}."
        if size:
            yield (
                f"It ran on a random sample of {size:,} objects, and every other object went to "
                "its nearest prototype."
            )
        yield from training.majority_classes()


METHOD = Affinity()
