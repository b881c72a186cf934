"""Cross-validation of some learners, side by side with the baselines on the same folds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Indices
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, silent
from explorer.data.objects import Objects
from explorer.learning.class_weights import log_odds, read_class_weight, temperature
from explorer.learning.evaluation.baselines import baseline_methods
from explorer.learning.evaluation.results import CrossValidation, Folds, Outcome
from explorer.learning.evaluation.trials import (
    Answers,
    Fold,
    Method,
    OtherMeasures,
    Problem,
    Trial,
    run_trials,
)
from explorer.learning.methods.settings import CLASS_WEIGHT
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
    table: Objects | None = None,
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
    table : Objects, optional
        The objects' raw values. With them, a random forest joins the baselines.

    Returns
    -------
    CrossValidation
        The outcomes of the learners, then those of the baselines.

    Raises
    ------
    InputError
        If the folds were made for other objects or labels.
    """
    classes = np.asarray(classes)
    problem = Problem(dissimilarities, codes, classes, groups, folds, by_fold, alternatives, table)
    scored = folds.assignment.size * len(classes) <= limits.HELD_OUT_SCORES.most
    methods = [Method(name, partial(_predict, each, scored)) for name, each in learners.items()]
    wanted = (getattr(learner, CLASS_WEIGHT.key, None) for learner in learners.values())
    weights = [read_class_weight(each, codes, classes) for each in wanted]
    if baselines:
        methods += baseline_methods(folds, codes, dissimilarities, table is not None)

    def outcome(index: int, trial: Trial) -> Outcome:
        name, predicted = methods[index].name, trial.predicted[0]
        if index >= len(learners):
            return Outcome(name, predicted, True, trial.seconds)
        return Outcome(name, predicted, False, trial.seconds, trial.scores, weights[index])

    def result(trials: list[Trial]) -> CrossValidation:
        outcomes = tuple(outcome(index, trial) for index, trial in enumerate(trials))
        return CrossValidation(tuple(map(str, classes)), codes, folds, outcomes)

    return result(run_trials(problem, methods, progress, result))


def _predict(learner: ModelLearner, scored: bool, fold: Fold, progress: Progress) -> Answers:
    model = fold.learn(learner, progress)
    distances = fold.distances(model)
    codes = model.labels[model.winners(distances)]
    if not scored:
        return Answers(codes)
    if not model.class_weights:
        fitted = temperature(model, model.to_objects(fold.training), fold.codes)
        model = replace(model, temperature=fitted)
    return Answers(codes, log_odds(model, distances))
