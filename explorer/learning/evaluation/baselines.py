"""The baselines that prototype models are compared with: majority class, k-NN, SVM, forest."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.matrix import limits
from explorer.core.matrix.building import from_square
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import stratified_sample, units_of
from explorer.core.progress import Progress, Step, within
from explorer.learning.evaluation.folds import deal
from explorer.learning.evaluation.forest import FOREST, random_forest
from explorer.learning.evaluation.results import Folds
from explorer.learning.evaluation.trials import Answers, Fold, Method
from explorer.learning.geometry import OWN, Kernel

KS = (1, 3, 5, 7, 11, 15, 21, 31, 45)
_MOST_JUDGES = 2000
_CELLS_PER_BLOCK = 1 << 21
# A tie goes to the first. On a kernel that is not positive definite, a large C does harm.
_PENALTIES = (1.0, 10.0)
_FINER_WIDTH, _FINER_PENALTY = 2**0.5, 10**0.5
_MOST_WIDTHS = 8
_INNER_FOLDS = 4
# The pairs of classes grow with their square. Among more, tuning lets only the nearest compete.
_MANY_CLASSES, _RIVALS = 40, 6
_ENOUGH_HELD_OUT = 1000
_CELLS_PER_PREDICTION = 1 << 21
_TUNED = 0.7
_TEXT = "Training the SVM"
# What one baseline may spend, in all folds together, on measuring landmark data.
_SECONDS = 15.0


def tuned_neighbours(fold: Fold, progress: Progress) -> Indices:
    """Vote with the smallest k that does best when each object and its replicates are left out."""
    n = len(fold.train)
    units = units_of(fold.groups, np.arange(n))
    judges = stratified_sample(fold.codes, _MOST_JUDGES, fold.rng)
    total = len(judges) + len(fold.test)

    def rows(objects: Indices, done: int) -> Floats:
        progress(Step(done / total, "Finding the nearest neighbours"))
        entries = fold.dissimilarities.block(objects, fold.train)
        return entries.astype(np.result_type(entries.dtype, np.float32))

    hits = np.zeros(len(KS), int)
    for part in row_blocks(len(judges), n, _CELLS_PER_BLOCK):
        judged = judges[part]
        entries = rows(fold.train[judged], part.start)
        entries[units[judged, None] == units] = np.inf
        hits += (vote(entries, fold.codes, KS) == fold.codes[judged]).sum(axis=1)
    k = KS[hits.argmax()]
    return np.concatenate(
        [
            vote(rows(fold.test[part], len(judges) + part.start), fold.codes, [k])[0]
            for part in row_blocks(len(fold.test), n, _CELLS_PER_BLOCK)
        ]
    )


def vote(entries: Floats, codes: Indices, ks: Sequence[int]) -> Indices:
    """Find the winning class, (ks, m), for `entries`, (m, n). An infinite entry has no vote.

    Objects as far as the k-th share the votes that are left. Of classes with equal votes, the one
    with the nearest object wins.
    """
    m, n_classes = len(entries), codes.max() + 1
    most = min(max(ks), entries.shape[1])
    ranked = np.sort(np.partition(entries, most - 1)[:, :most])
    limits = np.minimum(ranked[:, -1:], np.finfo(entries.dtype).max)
    rows, columns = np.nonzero(entries <= limits)
    values, cells = entries[rows, columns], rows * n_classes + codes[columns]
    nearest = np.full(m * n_classes, np.inf, entries.dtype)
    np.minimum.at(nearest, cells, values)
    winners = np.empty((len(ks), m), np.intp)
    for winner, k in zip(winners, np.minimum(ks, most), strict=True):
        inside, level = values < ranked[rows, k - 1], values == ranked[rows, k - 1]
        left, sharing = k - np.bincount(rows, inside, m), np.bincount(rows, level, m).clip(1)
        # Scaled by the number that share, votes are whole numbers and compare exactly.
        votes = np.bincount(cells, inside * sharing[rows] + level * left[rows], m * n_classes)
        votes = votes.reshape(m, n_classes)
        leading = votes == votes.max(axis=1, keepdims=True)
        winner[:] = np.where(leading, nearest.reshape(m, n_classes), np.inf).argmin(axis=1)
    return winners


def tuned_svm(fold: Fold, progress: Progress) -> Indices:
    """Classify with a Gaussian SVM whose width and C are tuned within the training objects."""
    from explorer.learning.evaluation.svm import Contest  # It imports numba.

    width, penalty = _tune(fold, progress)
    data, train, gaussian = fold.dissimilarities, fold.train, Kernel(OWN, 2, width)

    def waiting(_: Step) -> None:
        progress(Step(_TUNED, _TEXT))

    kernel = gaussian.apply(data.square(train, waiting, _TEXT))
    machines = Contest.among(np.arange(len(train)), fold.codes).trained(kernel, penalty)
    support, answers = np.flatnonzero(machines.weights.any(axis=0)), []
    for part in row_blocks(len(fold.test), len(train), _CELLS_PER_PREDICTION):
        across = np.zeros((len(train), len(fold.test[part])), np.float32)
        entries = data.read(fold.test[part], train[support], waiting, _TEXT)
        across[support] = gaussian.apply(entries).T
        answers.append(machines.classify(across))
    return np.concatenate(answers)


def _tune(fold: Fold, progress: Progress) -> tuple[float, float]:
    """Find the width and C with the fewest errors: on a coarse grid, or half a step off it."""
    from explorer.learning.evaluation.svm import Contest

    sample = stratified_sample(fold.codes, limits.SVM_TUNING.most, fold.rng)
    entries = fold.dissimilarities.square(fold.train[sample], within(progress, 0, 0), _TEXT)
    data, codes, splits = from_square(entries), fold.codes[sample], []
    for train, test in _inner_splits(codes, units_of(fold.groups, sample), fold.rng):
        contest = Contest.among(train, codes[train])
        if len(contest.classes) > _MANY_CLASSES:
            contest = contest.shortlisted(entries.take(test, axis=1), _RIVALS)
        splits.append((contest, test))
    widths = _widths(data)
    tried: dict[tuple[float, float], int] = {}

    def judge(width: float, penalties: tuple[float, ...]) -> None:
        fraction = _TUNED * len(tried) / (len(widths) * len(_PENALTIES) + 4)
        kernel = Kernel(OWN, 2, width).apply(entries)
        for contest, test in splits:
            across = kernel.take(test, axis=1)
            for penalty in penalties:
                progress(Step(fraction, _TEXT))
                wrong = contest.trained(kernel, penalty).classify(across) != codes[test]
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
    """List widths, halving from twice the typical dissimilarity to a third of neighbours'."""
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


def _always(code: int, fold: Fold, progress: Progress) -> Indices:
    return np.full(len(fold.test), code)


BASELINES = (
    Method("k-NN", tuned_neighbours, bytes_per_pair=0, largest=limits.KNN.most),
    Method("SVM", tuned_svm, bytes_per_pair=8.5, largest=limits.SVM.most),
)


def baseline_methods(
    folds: Folds,
    codes: Indices,
    dissimilarities: Dissimilarities | None = None,
    forest: bool = False,
) -> list[Method]:
    """List the baselines. One that has to train on a sample in some fold says so in its name."""
    most = max(len(folds.split(index)[0]) for index in range(len(folds)))
    rough = dissimilarities if dissimilarities and dissimilarities.is_approximate else None
    # Of all objects: among equal classes, a fold's largest is one that its held-out part lacks.
    largest = int(np.bincount(codes[folds.judged]).argmax())
    methods = [Method("Majority class", partial(_always, largest), bytes_per_pair=0)]
    on_table = Method(FOREST, random_forest, bytes_per_pair=0, largest=limits.FOREST.most)
    for method in [*BASELINES, *[on_table] * forest]:
        data = None if method is on_table else rough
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
    """Return the size of sample whose pairs can be measured in good time.

    In each fold, a sample is compared with the held-out objects and about twice with itself.
    """
    pairs, held_out = data.affordable(_SECONDS) / len(folds), len(folds.judged) / folds.n_folds
    size = (np.sqrt(held_out**2 + 8 * pairs) - held_out) / 4
    return max(int(size) // 100 * 100, len(data.landmarks))


def _sample(size: int, fold: Fold) -> Indices:
    return stratified_sample(fold.codes, size, fold.rng)


def _landmarks(fold: Fold) -> Indices:
    """Pick the landmarks, whose entries are known, and one object of each class that has none."""
    data = fold.dissimilarities
    kept = np.flatnonzero(np.isin(data.numbers(fold.train), data.landmarks))
    present, firsts = np.unique(fold.codes, return_index=True)
    return np.union1d(kept, firsts[~np.isin(present, fold.codes[kept])])


def _on_sample(
    predict: Callable[[Fold, Progress], Indices | Answers],
    pick: Callable[[Fold], Indices],
    fold: Fold,
    progress: Progress,
) -> Indices | Answers:
    kept = pick(fold)
    groups = None if fold.groups is None else fold.groups[kept]
    sample = replace(fold, train=fold.train[kept], codes=fold.codes[kept], groups=groups)
    return predict(sample, progress)
