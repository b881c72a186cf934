"""The table of what prototype models are compared with."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import stratified_sample
from explorer.core.progress import Progress
from explorer.learning.evaluation.nearest_neighbours import tuned_neighbours
from explorer.learning.evaluation.results import Folds
from explorer.learning.evaluation.svm import tuned_svm
from explorer.learning.evaluation.trials import Fold, Method

# What one baseline may spend, in all folds together, on measuring landmark data.
_SECONDS = 15.0


def _always(code: int, fold: Fold, progress: Progress) -> Indices:
    return np.full(len(fold.test), code)


BASELINES = (
    Method("k-NN", tuned_neighbours, bytes_per_pair=0, largest=limits.KNN.most),
    Method("SVM", tuned_svm, bytes_per_pair=8.5, largest=limits.SVM.most),
)


def baseline_methods(
    folds: Folds, codes: Indices, dissimilarities: Dissimilarities | None = None
) -> list[Method]:
    """The baselines. One that has to train on a sample in some fold says so in its name."""
    most = max(len(folds.split(index)[0]) for index in range(len(folds)))
    data = dissimilarities if dissimilarities and dissimilarities.is_approximate else None
    # Of all objects: among equal classes, a fold's largest is one that its held-out part lacks.
    largest = int(np.bincount(codes[folds.judged]).argmax())
    methods = [Method("Majority class", partial(_always, largest), bytes_per_pair=0)]
    for method in BASELINES:
        size = method.largest or most
        if data and method.largest:
            size = min(size, _affordable_sample(data, folds))
        pick: Callable[[Fold], Indices]
        if data and size <= len(data.landmarks):
            name, pick = "on the landmarks", _landmarks
        else:
            name, pick = f"sample of {size:,}", partial(_sample, size)
        if size < most:
            predict = partial(_on_sample, method.predict, pick)
            method = replace(method, name=f"{method.name} ({name})", predict=predict, largest=size)
        methods.append(method)
    return methods


def _affordable_sample(data: Dissimilarities, folds: Folds) -> int:
    """In each fold, a sample is compared with the held-out objects and about twice with itself."""
    pairs, held_out = data.affordable(_SECONDS) / len(folds), len(folds.judged) / folds.n_folds
    size = (np.sqrt(held_out**2 + 8 * pairs) - held_out) / 4
    return max(int(size) // 100 * 100, len(data.landmarks))


def _sample(size: int, fold: Fold) -> Indices:
    return stratified_sample(fold.codes, size, fold.rng)


def _landmarks(fold: Fold) -> Indices:
    """Their entries are known already. A class that has none among them gets one object."""
    data = fold.dissimilarities
    kept = np.flatnonzero(np.isin(data.numbers(fold.train), data.landmarks))
    present, firsts = np.unique(fold.codes, return_index=True)
    return np.union1d(kept, firsts[~np.isin(present, fold.codes[kept])])


def _on_sample(
    predict: Callable[[Fold, Progress], Indices],
    pick: Callable[[Fold], Indices],
    fold: Fold,
    progress: Progress,
) -> Indices:
    kept = pick(fold)
    groups = None if fold.groups is None else fold.groups[kept]
    sample = replace(fold, train=fold.train[kept], codes=fold.codes[kept], groups=groups)
    return predict(sample, progress)
