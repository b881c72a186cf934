"""The SVM baseline: an RBF of the dissimilarities, with its width and C from the training objects."""

from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.dissimilarities import DenseMatrix, Dissimilarities, sample_rows, typical_value
from explorer.core.geometry import Geometry
from explorer.core.progress import Progress, Step
from explorer.learning.evaluation.folds import deal, stratified_sample, units_of
from explorer.learning.evaluation.trials import Fold

# In order of preference, as are the widths.
_PENALTIES = (10.0, 1.0, 100.0)
_MOST_WIDTHS = 8
_TUNING_SAMPLE = 1500
_INNER_FOLDS = 4
_ENOUGH_HELD_OUT = 1000
_CELLS_PER_PREDICTION = 1 << 21
_TUNED = 0.7
_TEXT = "Training the SVM"


def tuned_svm(fold: Fold, progress: Progress) -> Indices:
    width, penalty = _tune(fold, progress)

    def kernel(objects: Indices) -> Floats:
        return _kernel(fold.dissimilarities, objects, fold.train, width, progress, _TUNED)

    machine = _fit(kernel(fold.train), fold.codes, penalty)
    parts = row_blocks(len(fold.test), len(fold.train), _CELLS_PER_PREDICTION)
    return np.concatenate([machine.predict(kernel(fold.test[part])) for part in parts])


def _tune(fold: Fold, progress: Progress) -> tuple[float, float]:
    """The best width at a middling C, then the best C at that width and at its two neighbours."""
    sample = stratified_sample(fold.codes, _TUNING_SAMPLE, fold.rng)
    data = DenseMatrix(fold.training.block(sample, sample))
    codes = fold.codes[sample]
    splits = _inner_splits(codes, units_of(fold.groups, sample), fold.rng)
    widths = _widths(data)
    tried: dict[tuple[float, float], int] = {}

    def judge(width: float, penalties: tuple[float, ...]) -> None:
        fraction = _TUNED * len(tried) / (len(widths) + 3 * len(_PENALTIES))
        for train, test in splits:
            among = _kernel(data, train, train, width, progress, fraction)
            across = _kernel(data, test, train, width, progress, fraction)
            for penalty in penalties:
                progress(Step(fraction, _TEXT))
                wrong = _fit(among, codes[train], penalty).predict(across) != codes[test]
                tried[width, penalty] = tried.get((width, penalty), 0) + int(wrong.sum())

    if not splits:
        return typical_value(data), _PENALTIES[0]
    for width in widths:
        judge(width, _PENALTIES[:1])
    best = widths.index(min(tried, key=tried.__getitem__)[0])
    for width in widths[max(best - 1, 0) : best + 2]:
        judge(width, _PENALTIES[1:])
    return min(tried, key=tried.__getitem__)


def _widths(data: Dissimilarities) -> list[float]:
    """Halving from twice the typical dissimilarity to a third of that between neighbours."""
    typical, rows = typical_value(data), sample_rows(data)
    to_neighbour = float(np.median(np.where(rows > 0, rows, typical).min(axis=1)))
    widest, narrowest = 2 * typical, min(to_neighbour, typical) / 3
    count = min(round(np.log2(widest / narrowest)) + 1, _MOST_WIDTHS)
    return np.geomspace(widest, narrowest, count).tolist()


def _inner_splits(
    codes: Indices, units: Indices, rng: np.random.Generator
) -> list[tuple[Indices, Indices]]:
    folds = deal(codes, units, _INNER_FOLDS, rng)
    splits: list[tuple[Indices, Indices]] = []
    for fold in np.unique(folds):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        if len(np.unique(codes[train])) > 1 and sum(len(t) for _, t in splits) < _ENOUGH_HELD_OUT:
            splits.append((train, test))
    return splits


def _kernel(
    data: Dissimilarities,
    rows: Indices,
    columns: Indices,
    width: float,
    progress: Progress,
    fraction: float,
) -> Floats:
    """`exp(-D**2 / (2 * width**2))`, in the double precision that libsvm would convert it to."""
    kernel = np.empty((len(rows), len(columns)))
    for part in row_blocks(*kernel.shape):
        progress(Step(fraction, _TEXT))
        kernel[part] = 1 - Geometry("rbf", width).apply(data.block(rows[part], columns))
    return kernel


def _fit(kernel: Floats, codes: Indices, penalty: float) -> Any:
    from sklearn.svm import SVC

    return SVC(C=penalty, kernel="precomputed", random_state=0).fit(kernel, codes)
