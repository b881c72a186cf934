"""The SVM baseline: an RBF of the dissimilarities, its width and C from the training objects."""

import warnings
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.building import from_square
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import stratified_sample, units_of
from explorer.core.progress import Progress, Step
from explorer.learning.evaluation.folds import deal
from explorer.learning.evaluation.trials import Fold

# A tie goes to the first. On a kernel that is not positive definite, a large C does harm.
_PENALTIES = (1.0, 10.0)
_FINER_WIDTH, _FINER_PENALTY = 2**0.5, 10**0.5
_MOST_WIDTHS = 8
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
    """The width and C with the fewest errors: on a coarse grid, or half a step from its best."""
    sample = stratified_sample(fold.codes, limits.SVM_TUNING.most, fold.rng)
    data = from_square(fold.training.block(sample, sample))
    codes = fold.codes[sample]
    splits = _inner_splits(codes, units_of(fold.groups, sample), fold.rng)
    widths = _widths(data)
    tried: dict[tuple[float, float], int] = {}

    def judge(width: float, penalties: tuple[float, ...]) -> None:
        fraction = _TUNED * len(tried) / (len(widths) * len(_PENALTIES) + 4)
        for train, test in splits:
            among = _kernel(data, train, train, width, progress, fraction)
            across = _kernel(data, test, train, width, progress, fraction)
            for penalty in penalties:
                progress(Step(fraction, _TEXT))
                wrong = _fit(among, codes[train], penalty).predict(across) != codes[test]
                tried[width, penalty] = tried.get((width, penalty), 0) + int(wrong.sum())

    if not splits:
        return data.typical_value, _PENALTIES[0]
    for width in widths:
        judge(width, _PENALTIES)
    width, penalty = min(tried, key=tried.__getitem__)
    judge(width * _FINER_WIDTH, (penalty,))
    judge(width / _FINER_WIDTH, (penalty,))
    judge(width, (penalty / _FINER_PENALTY, penalty * _FINER_PENALTY))
    return min(tried, key=tried.__getitem__)


def _widths(data: Dissimilarities) -> list[float]:
    """Halving from twice the typical dissimilarity to a third of that between neighbours."""
    typical, rows = data.typical_value, data.probe_rows()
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

    with warnings.catch_warnings():
        # It suspects measurements where classes are small, but these are the codes of classes.
        warnings.filterwarnings("ignore", "The number of unique classes", UserWarning)
        return SVC(C=penalty, kernel="precomputed", random_state=0).fit(kernel, codes)
