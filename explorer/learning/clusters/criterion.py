"""The paper's two ways to a sigma from labels: its criterion J, and its cross-validated grid."""

from collections.abc import Sequence

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.progress import Progress, Step
from explorer.learning.clusters.clustering import Criterion
from explorer.learning.clusters.labelling import graph_of
from explorer.learning.clusters.partitions import adjusted_rand
from explorer.learning.clusters.sweep import trials_at

# Squares that share their leading 16 bits differ by under 1%. Their mean stands for them all,
# which leaves an error in w and b of a few millionths.
_DROPPED_BITS = 16
_BINS = 1 << (31 - _DROPPED_BITS)
_CURVE_POINTS = 80
_FOLDS = 5


def criterion_of(
    squares: Floats, counts: Indices, places: Indices, codes: Indices, swept: Floats, scale: float
) -> Criterion:
    """J for objects at `places` in `squares`, `counts` times each, in the classes `codes`.

    One pass makes a histogram of the pairs, after which a sigma costs next to nothing. As in the
    paper, w includes each object's pair with itself.
    """
    pairs, sums = np.zeros(2 * _BINS), np.zeros(2 * _BINS)
    for part in row_blocks(len(places), len(places), cells=1 << 19):
        block = squares[places[part]].take(places, axis=1)
        bins = (block.view(np.int32) >> _DROPPED_BITS) + _BINS * (codes[part, None] != codes)
        weights = np.outer(counts[part].astype(float), counts)
        pairs += np.bincount(bins.ravel(), weights.ravel(), 2 * _BINS)
        sums += np.bincount(bins.ravel(), (weights * block).ravel(), 2 * _BINS)
    used = np.flatnonzero(pairs)
    means, pairs, apart = sums[used] / pairs[used], pairs[used], used >= _BINS
    shares = np.array([pairs * side / pairs[side].sum() for side in (~apart, apart)])

    def parts(sigmas: Floats) -> Floats:
        return shares @ np.exp(-means[:, None] / (2 * sigmas**2))

    low, high = swept[0] / 4, 4 * max(swept[-1], np.sqrt(means.max()))
    for _ in range(4):
        sigmas = np.geomspace(low, high, 60)
        within, between = parts(sigmas)
        index = int(np.argmin(between - within))
        low, high = sigmas[max(index - 1, 0)], sigmas[min(index + 1, len(sigmas) - 1)]
    best = float(sigmas[index])
    sigmas = np.geomspace(min(swept[0], best / 2), max(swept[-1], 3 * best), _CURVE_POINTS)
    within, between = parts(sigmas)
    return Criterion(sigmas * scale, within, between, best * scale)


def cross_validated(
    squares: Floats,
    counts: Indices,
    codes: Indices,
    groups: Indices,
    sigmas: Floats,
    shares: Sequence[float],
    n_clusters: int | None,
    progress: Progress,
) -> tuple[float, float]:
    """The sigma and share whose clusters best match the labels of held-out objects, by ARI."""
    folds = np.unique(groups, return_inverse=True)[1] % _FOLDS
    scores = np.zeros((len(sigmas), len(shares)))
    done = 0.0

    def beat() -> None:
        progress(Step(done, "Cross-validating sigma"))

    for fold in range(_FOLDS):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero((folds == fold) & (codes >= 0))
        if not len(train) or not len(test):
            continue
        graph = graph_of(squares[np.ix_(train, train)], counts[train], beat)
        nearest = squares[np.ix_(test, train)].argmin(axis=1)
        for row, sigma in enumerate(sigmas):
            done = (fold + row / len(sigmas)) / _FOLDS
            trials = trials_at(graph, sigma, shares, n_clusters, beat)
            scores[row] += [adjusted_rand(codes[test], t.labels[nearest]) for t in trials]
    row, column = divmod(int(scores.argmax()), len(shares))
    return float(sigmas[row]), shares[column]
