"""Running methods on every fold: what the comparison of models and the exemplar curves share."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.memory import installed_bytes
from explorer.core.parallel import run_tasks
from explorer.core.progress import Progress, Step
from explorer.learning.evaluation.results import NOT_JUDGED, Folds
from explorer.learning.geometry import Measures
from explorer.learning.model import Model, ModelLearner, weighs_measures, with_alternatives

# Not every system tells how much memory it has.
_MOST_BYTES = 4e9
# What training on a factor holds beside it.
_BYTES_AN_OBJECT = 4000
OtherMeasures = Callable[[Indices], Measures]
"""From a fold's training objects to the alternative measures of all objects. It can be pickled."""


@dataclass(frozen=True, eq=False)
class Problem:
    """The data, the classes and the folds that methods are tried on."""

    dissimilarities: Dissimilarities
    codes: Indices
    classes: NDArray[Any]
    groups: Indices | None
    folds: Folds
    by_fold: Sequence[Dissimilarities] = ()
    """Each fold's own dissimilarities, if the folds do not share them."""
    alternatives: OtherMeasures | None = None

    def __post_init__(self) -> None:
        judged = self.folds.assignment[0] != NOT_JUDGED
        if len(self.dissimilarities) != len(judged) or not np.array_equal(judged, self.codes >= 0):
            raise InputError(
                "The folds were made for other objects or labels. Make them anew for this data."
            )

    def fold(self, index: int) -> "Fold":
        """Return one fold, counted repeat after repeat."""
        train, test = self.folds.split(index)
        groups = None if self.groups is None else self.groups[train]
        rng = np.random.default_rng([self.folds.seed, index])
        data = self.by_fold[index] if self.by_fold else self.dissimilarities
        others = self.alternatives(train) if self.alternatives else {}
        return Fold(data, train, test, self.codes[train], self.classes, groups, rng, others)


@dataclass(frozen=True, eq=False)
class Fold:
    """All that a method may know of one fold. `codes` and `groups` cover only `train`."""

    dissimilarities: Dissimilarities
    train: Indices
    test: Indices
    codes: Indices
    classes: NDArray[Any]
    groups: Indices | None
    rng: np.random.Generator
    alternatives: Measures = field(default_factory=dict)

    @property
    def training(self) -> Dissimilarities:
        """The dissimilarities among the training objects."""
        return self.dissimilarities.subset(self.train)

    def learn(self, learner: ModelLearner, progress: Progress) -> Model:
        """Train a model on the training objects."""
        # A copy, so that folds do not draw from one random state in whatever order they run.
        own = deepcopy(learner)
        others = with_alternatives(self.alternatives if weighs_measures(own) else {}, self.train)
        return own.learn(self.training, self.codes, self.classes, self.groups, progress, **others)

    def classify(self, model: Model) -> Indices:
        """Return the class codes that a model of the training objects gives to held-out ones."""
        distances = model.to_held_out(
            self.dissimilarities, self.test, self.train, self.alternatives
        )
        return model.labels[distances.argmin(axis=0)]


@dataclass(frozen=True)
class Method:
    """A learner or a baseline, as it is run on each fold."""

    name: str
    predict: Callable[[Fold, Progress], Indices]
    """Class codes, (held out,) or (variants, held out). It can be pickled."""
    variants: int = 1
    bytes_per_pair: float = 4.5
    """Its peak memory for each pair of training objects."""
    largest: int | None = None
    """It never holds more training objects than this."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One method's predictions on all folds."""

    predicted: Indices
    """(variants, repeats, objects)"""
    seconds: float


def run_trials(
    problem: Problem,
    methods: Sequence[Method],
    progress: Progress,
    preview: Callable[[list[Trial]], object] | None = None,
) -> list[Trial]:
    """Run each method on all folds. `preview` makes a partial result of the complete trials."""
    if not methods:
        return []
    folds, count = problem.folds, len(problem.folds)

    def trials(results: Sequence[tuple[Indices, float]]) -> list[Trial]:
        starts = range(0, len(results) - count + 1, count)
        return [_gathered(folds, results[start : start + count]) for start in starts]

    def report(step: Step) -> None:
        results: Any = step.preview() if step.preview else []
        method, fold = divmod(min(len(results), len(tasks) - 1), count)
        text = f"Evaluating {methods[method].name}: fold {fold + 1} of {count}"
        partial_result = (lambda: preview(trials(results))) if preview and method else None
        progress(Step(step.fraction, text, partial_result))

    tasks = [(method, index) for method in methods for index in range(count)]
    n = len(folds.judged)
    need = max(method.bytes_per_pair * min(n, method.largest or n) ** 2 for method in methods)
    if problem.dissimilarities.is_approximate:
        need = min(
            need,
            _BYTES_AN_OBJECT * n + max(m.bytes_per_pair * (m.largest or 0) ** 2 for m in methods),
        )
    at_once = max(1, int(min(installed_bytes() / 4, _MOST_BYTES) / max(need, 1)))
    return trials(run_tasks(_try_fold, problem, tasks, report, most_at_once=at_once))


def _try_fold(
    problem: Problem, task: tuple[Method, int], progress: Progress
) -> tuple[Indices, float]:
    method, index = task
    start, fold = perf_counter(), problem.fold(index)
    predicted = np.full((method.variants, len(fold.test)), fold.codes[0], np.int32)
    # With a single class left to learn from, that class is every method's answer.
    if (fold.codes != fold.codes[0]).any():
        predicted[:] = method.predict(fold, progress)
    return predicted, perf_counter() - start


def _gathered(folds: Folds, results: Sequence[tuple[Indices, float]]) -> Trial:
    predicted = np.full((len(results[0][0]), *folds.assignment.shape), NOT_JUDGED, np.int32)
    for index, (codes, _) in enumerate(results):
        predicted[:, index // folds.n_folds, folds.split(index)[1]] = codes
    return Trial(predicted, sum(seconds for _, seconds in results))
