"""The table of what prototype models are compared with."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.progress import Progress
from explorer.learning.evaluation.folds import stratified_sample
from explorer.learning.evaluation.nearest_neighbours import tuned_neighbours
from explorer.learning.evaluation.results import Folds
from explorer.learning.evaluation.svm import tuned_svm
from explorer.learning.evaluation.trials import Fold, Method


def majority_class(fold: Fold, progress: Progress) -> Indices:
    return np.full(len(fold.test), np.bincount(fold.codes).argmax())


BASELINES = (
    Method("Majority class", majority_class, bytes_per_pair=0),
    Method("k-NN", tuned_neighbours, bytes_per_pair=0, largest=20_000),
    Method("SVM", tuned_svm, bytes_per_pair=8.5, largest=5_000),
)


def baseline_methods(folds: Folds) -> list[Method]:
    """The baselines. One that has to train on a sample in some fold says so in its name."""
    most = max(len(folds.split(index)[0]) for index in range(len(folds)))
    return [
        replace(
            method,
            name=f"{method.name} (sample of {method.largest:,})",
            predict=partial(_on_sample, method.predict, method.largest),
        )
        if method.largest and most > method.largest
        else method
        for method in BASELINES
    ]


def _on_sample(
    predict: Callable[[Fold, Progress], Indices], size: int, fold: Fold, progress: Progress
) -> Indices:
    kept = stratified_sample(fold.codes, size, fold.rng)
    groups = None if fold.groups is None else fold.groups[kept]
    sample = replace(fold, train=fold.train[kept], codes=fold.codes[kept], groups=groups)
    return predict(sample, progress)
