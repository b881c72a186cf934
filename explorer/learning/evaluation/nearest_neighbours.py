"""The k-NN baseline: k from the training objects, and ties that owe nothing to row order."""

from collections.abc import Sequence

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.matrix.sampling import stratified_sample, units_of
from explorer.core.progress import Progress, Step
from explorer.learning.evaluation.trials import Fold

KS = (1, 3, 5, 7, 11, 15, 21, 31, 45)
_MOST_JUDGES = 2000
_CELLS_PER_BLOCK = 1 << 19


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
    """The winning class, (ks, m), for `entries`, (m, n). An infinite entry has no vote.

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
