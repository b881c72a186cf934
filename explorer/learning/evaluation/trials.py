"""Running methods on every fold: what the comparison of models and the exemplar curves share."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.memory import installed_bytes
from explorer.core.parallel import run_tasks
from explorer.core.progress import Progress, Step
from explorer.data.objects import Objects
from explorer.learning.class_weights import NO_CHANCE
from explorer.learning.evaluation.results import NOT_JUDGED, Folds
from explorer.learning.geometry import Measures
from explorer.learning.model import Model, ModelLearner, weighs_measures, with_alternatives

# Not every system tells how much memory it has.
_MOST_BYTES = 4e9
# What training on a factor holds beside it.
_BYTES_AN_OBJECT = 4000
# With fewer objects a fold is nearly all Python, and threads only fight over the interpreter.
_FEWEST_FOR_THREADS = 200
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
    table: Objects | None = None
    """The objects' raw values, if they are a table."""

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
        return Fold(
            data, train, test, self.codes[train], self.classes, groups, rng, others, self.table
        )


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
    table: Objects | None = None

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

    def distances(self, model: Model) -> Floats:
        """Apply a model of the training objects to the held-out ones, (prototypes, held out)."""
        return model.to_held_out(self.dissimilarities, self.test, self.train, self.alternatives)

    def classify(self, model: Model) -> Indices:
        """Give each held-out object its nearest prototype's class, whatever the class weights."""
        return model.labels[self.distances(model).argmin(axis=0)]


@dataclass(frozen=True, eq=False)
class Answers:
    """What a method says of one fold's held-out objects."""

    codes: Indices
    scores: Floats | None = None
    """Log odds, (held out, classes)."""
    seconds: float = 0.0


@dataclass(frozen=True)
class Method:
    """A learner or a baseline, as it is run on each fold."""

    name: str
    predict: Callable[[Fold, Progress], Indices | Answers]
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
    scores: Floats | None = None
    """(repeats, objects, classes)"""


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

    def trials(results: Sequence[Answers]) -> list[Trial]:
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
    at_once = at_once if n >= _FEWEST_FOR_THREADS else 1
    return trials(run_tasks(_try_fold, problem, tasks, report, most_at_once=at_once))


def _try_fold(problem: Problem, task: tuple[Method, int], progress: Progress) -> Answers:
    method, index = task
    start, fold = perf_counter(), problem.fold(index)
    predicted, scores = np.full((method.variants, len(fold.test)), fold.codes[0], np.int32), None
    # With a single class left to learn from, that class is every method's answer.
    if (fold.codes != fold.codes[0]).any():
        given = method.predict(fold, progress)
        predicted[:], scores = (
            (given.codes, given.scores) if isinstance(given, Answers) else (given, None)
        )
    return Answers(predicted, scores, perf_counter() - start)


def _gathered(folds: Folds, results: Sequence[Answers]) -> Trial:
    predicted = np.full((len(results[0].codes), *folds.assignment.shape), NOT_JUDGED, np.int32)
    count = max(0 if each.scores is None else each.scores.shape[1] for each in results)
    scores = np.zeros((*folds.assignment.shape, count), np.float32)
    for index, each in enumerate(results):
        repeat, test = index // folds.n_folds, folds.split(index)[1]
        predicted[:, repeat, test] = each.codes
        certain = np.where(each.codes[0, :1] == np.arange(count), 0, NO_CHANCE)
        scores[repeat, test] = certain if each.scores is None else each.scores
    return Trial(predicted, sum(each.seconds for each in results), scores if count else None)
