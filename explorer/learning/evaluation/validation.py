"""Cross-validation of some learners, side by side with the baselines on the same folds."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Indices
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, silent
from explorer.learning.evaluation.baselines import baseline_methods
from explorer.learning.evaluation.results import CrossValidation, Folds, Outcome
from explorer.learning.evaluation.trials import (
    Fold,
    Method,
    OtherMeasures,
    Problem,
    Trial,
    run_trials,
)
from explorer.learning.model import ModelLearner


def cross_validate(
    dissimilarities: Dissimilarities,
    codes: Indices,
    classes: Sequence[Any] | NDArray[Any],
    groups: Indices | None,
    learners: Mapping[str, ModelLearner],
    folds: Folds,
    baselines: bool = True,
    progress: Progress = silent,
    by_fold: Sequence[Dissimilarities] = (),
    alternatives: OtherMeasures | None = None,
) -> CrossValidation:
    """Train each learner anew in every fold, with all its automatic choices, and judge it.

    Parameters
    ----------
    dissimilarities : Dissimilarities
        Among all objects, as from `as_dissimilarities`.
    codes : ndarray of shape (n_objects,)
        Each object's index into `classes`, or -1 for none.
    classes : sequence
        The classes' names.
    groups : ndarray of shape (n_objects,) or None
        Replicates share a number.
    learners : mapping of str to estimator
        The prototype estimators, by the names that their outcomes get.
    folds : Folds
        As from `make_folds` for the same `codes`.
    baselines : bool, default=True
        Also judge the majority class, k-NN and an SVM.
    progress : callable, optional
        Receives each step, and may raise `Cancelled`. A preview is the `CrossValidation` of the
        complete outcomes.
    by_fold : sequence of Dissimilarities, optional
        Each fold's own dissimilarities, as from `refitted`.
    alternatives : callable, optional
        Other measures for the learners that weigh them, as from `alternatives_by_fold`.

    Returns
    -------
    CrossValidation
        The outcomes of the learners, then those of the baselines.

    Raises
    ------
    InputError
        If the folds were made for other objects or labels.
    """
    problem = Problem(
        dissimilarities, codes, np.asarray(classes), groups, folds, by_fold, alternatives
    )
    methods = [Method(name, partial(_predict, learner)) for name, learner in learners.items()]
    if baselines:
        methods += baseline_methods(folds, codes, dissimilarities)

    def result(trials: list[Trial]) -> CrossValidation:
        outcomes = tuple(
            Outcome(methods[index].name, trial.predicted[0], index >= len(learners), trial.seconds)
            for index, trial in enumerate(trials)
        )
        return CrossValidation(tuple(map(str, classes)), codes, folds, outcomes)

    return result(run_trials(problem, methods, progress, result))


def _predict(learner: ModelLearner, fold: Fold, progress: Progress) -> Indices:
    return fold.classify(fold.learn(learner, progress))
