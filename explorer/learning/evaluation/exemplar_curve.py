"""Held-out accuracy against the number K of objects that a prototype is reduced to."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils import get_tags

from explorer import RelationalGLVQ, RelationalNeuralGas
from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, silent, within
from explorer.learning.deciding_cases import Reduction
from explorer.learning.evaluation.results import ExemplarCurve, Folds, PaperTable
from explorer.learning.evaluation.trials import Fold, Method, OtherMeasures, Problem, run_trials
from explorer.learning.model import ModelLearner
from explorer.learning.solvers import Reporter

KS = (1, 2, 3, 5, 7)
PAPER_KS = (7, 5, 3, 1)
PAPER_PER_CLASS = 3
# The paper gives one prototype to its smallest classes, and to the vibrio's of about 22 objects.
SMALL_CLASS = 30
_TRAINED = 0.3


def accuracy_against_k(
    dissimilarities: Dissimilarities,
    codes: Indices,
    classes: Sequence[Any] | NDArray[Any],
    groups: Indices | None,
    learner: ModelLearner,
    folds: Folds,
    ks: Sequence[int] = KS,
    progress: Progress = silent,
    by_fold: Sequence[Dissimilarities] = (),
    alternatives: OtherMeasures | None = None,
) -> ExemplarCurve:
    """Score the learner's full model, and its reduction to each K by each rule."""
    if not all(isinstance(k, int | np.integer) and k >= 1 for k in ks):
        raise InputError(f"The values of K are {list(ks)}. Give whole numbers of 1 or more.")
    problem = Problem(
        dissimilarities, codes, np.asarray(classes), groups, folds, by_fold, alternatives
    )
    return _curves(problem, {"the exemplars": learner}, tuple(map(int, ks)), progress)[0]


def paper_table(
    dissimilarities: Dissimilarities,
    codes: Indices,
    classes: Sequence[Any] | NDArray[Any],
    groups: Indices | None,
    folds: Folds,
    per_class: int | None = None,
    progress: Progress = silent,
    by_fold: Sequence[Dissimilarities] = (),
) -> PaperTable:
    """Compare neural gas and GLVQ with as many prototypes, on `D` as given, full and reduced.

    Without `per_class`, a class gets three prototypes and a small class one.
    """
    problem = Problem(dissimilarities, codes, np.asarray(classes), groups, folds, by_fold)
    present, sizes = np.unique(codes[codes >= 0], return_counts=True)
    counts = np.where(sizes < SMALL_CLASS, 1, PAPER_PER_CLASS)
    if per_class is not None:
        counts = np.minimum(sizes, per_class)
    by_class = dict(zip(problem.classes[present].tolist(), counts.tolist(), strict=True))
    learners: dict[str, ModelLearner] = {
        "GLVQ": RelationalGLVQ(by_class, geometry="given"),
        "neural gas": RelationalNeuralGas(int(counts.sum())),
    }
    glvq, gas = _curves(problem, learners, PAPER_KS, progress)
    return PaperTable(gas, glvq, int(counts.max()), int(counts.sum()))


def _curves(
    problem: Problem, learners: dict[str, ModelLearner], ks: tuple[int, ...], progress: Progress
) -> list[ExemplarCurve]:
    methods = []
    for name, learner in learners.items():
        full = clone(learner)
        if "n_exemplars" in full.get_params():
            full.set_params(n_exemplars=None, median=False)
        optimise = get_tags(full).target_tags.required
        variants = 1 + len(ks) * (2 if optimise else 1)
        if optimise and full.get_params().get("geometry") in ("auto", "learned"):
            predict = partial(_predict_retrained, full, ks)
        else:
            predict = partial(_predict_reduced, full, ks, optimise)
        methods.append(Method(name, predict, variants))
    curves = []
    for trial in run_trials(problem, methods, progress):
        whole, *reduced = (problem.folds.score(p == problem.codes) for p in trial.predicted)
        nearest, optimised = tuple(reduced[: len(ks)]), tuple(reduced[len(ks) :])
        curves.append(ExemplarCurve(ks, whole, nearest, optimised, problem.folds))
    return curves


def _predict_retrained(
    learner: Any, ks: tuple[int, ...], fold: Fold, progress: Progress
) -> Indices:
    """Train for each K and rule anew: a full model's geometry needs all objects, not just K."""
    learners = [learner] + [
        clone(learner).set_params(n_exemplars=k, exemplar_rule=rule)
        for rule in ("nearest", "optimised")
        for k in ks
    ]
    predicted = []
    for done, each in enumerate(learners):
        stage = within(progress, done / len(learners), (done + 1) / len(learners))
        predicted.append(fold.classify(fold.learn(each, stage)))
    return np.array(predicted)


def _predict_reduced(
    learner: ModelLearner, ks: tuple[int, ...], optimise: bool, fold: Fold, progress: Progress
) -> Indices:
    """Predict by the full model, then for each K by the nearest rule, then by the optimised."""
    trained = _TRAINED if optimise else 1.0
    model = fold.learn(learner, within(progress, 0, trained))
    reporter = Reporter(within(progress, trained, 1))
    reductions = [Reduction(model, fold.training, fold.codes, k, reporter.heartbeat) for k in ks]
    models = [model, *(reduction.nearest() for reduction in reductions)]
    for done, reduction in enumerate(reductions if optimise else []):
        reporter.begin(done / len(ks), (done + 1) / len(ks))
        models.append(reduction.optimised(reporter))
    return np.array([fold.classify(variant) for variant in models])
