"""PERMDISP (Anderson 2006): whether classes differ in their distances to their spatial medians.

A centre is a mixture w of its class's objects. The squared distance to it, (D² w)_i - w' D² w / 2,
equals that on all principal coordinates with the negative ones subtracted, so none is computed.
"""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, within
from explorer.learning.evaluation import group_kernels as kernels
from explorer.learning.evaluation.permanova import squared_rows
from explorer.learning.evaluation.permutations import Design

_TEXT = "Comparing the spreads"
_MOST_STEPS = 200
# Relative to the mean distance: the least distance that divides, and the gain that ends the search.
_FLOOR = 1e-7
_SETTLED = 1e-13
# Shares of the variance this close are a tie; the medians are no more precise.
_TIE = 1e-5
_NO_VARIANCE = 1e-11


@dataclass(frozen=True, eq=False)
class Medians:
    """For each object, its weight in its class's median and its distance to that median."""

    weights: Floats
    distances: Floats


def class_medians(
    dissimilarities: Dissimilarities, scale: float, codes: Indices, progress: Progress
) -> Medians:
    """Find each class's spatial median, and the objects' distances to it."""
    medians = Medians(np.empty(len(codes)), np.empty(len(codes)))
    k = int(codes.max()) + 1
    for code in range(k):
        members = np.flatnonzero(codes == code)
        medians.weights[members], medians.distances[members] = _spatial_median(
            dissimilarities.subset(members), scale, within(progress, code / k, (code + 1) / k)
        )
    return medians


def _spatial_median(
    members: Dissimilarities, scale: float, progress: Progress
) -> tuple[Floats, Floats]:
    """Find a spatial median by Weiszfeld's iteration from the centroid.

    The floor under the distances sinks gradually, or an object near the start would capture the
    centre. The best centre is kept, as a step need not gain if the matrix is not Euclidean.
    """
    blocks = [
        (rows.start, squares.astype(np.float32))
        for rows, squares in squared_rows(
            members, scale, _TEXT, within(progress, 0, 0.5), upper=True
        )
    ]
    weights = np.full(len(members), 1 / len(members))
    best, lowest, last = (weights, weights), np.inf, np.inf
    for step in range(_MOST_STEPS):
        mixed = np.zeros(len(members))
        for top, squares in blocks:
            if top or not step % 50:
                progress(Step(0.5 + step / _MOST_STEPS / 2, _TEXT))
            kernels.add_symmetric_product(squares, weights[top:], mixed[top:])
        floor = max(0.5 ** (step + 1), _FLOOR)
        distances, mean, following = kernels.weiszfeld_step(mixed, weights, floor)
        if mean < lowest:
            best, lowest = (weights, distances), mean
        if abs(last - mean) <= _SETTLED * mean and (
            floor == _FLOOR or distances.min() >= floor * mean
        ):
            break
        weights, last = following, mean
    return best


def permdisp(
    dissimilarities: Dissimilarities,
    scale: float,
    medians: Medians,
    design: Design,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[float, float] | None:
    """Test the spreads, and return F and p; None if the distances do not vary within classes.

    What is permuted is each object's residual, its offset from its class's median, so classes may
    lie apart. Each permuted class gets a new centre, by one Weiszfeld step. Permuting the distances
    alone would mistake a small class for a tight one, as it lies closer to its own centre.
    """
    codes = design.unit_codes[design.units]
    n, k = len(codes), int(codes.max()) + 1
    between, inside = _variances(medians.distances[:, None].copy(), codes[:, None].copy(), k)
    if inside[0] <= _NO_VARIANCE * np.square(medians.distances).sum():
        return None
    real = between[0] / (between[0] + inside[0])

    to_centres, errors = _centre_terms(
        dissimilarities, scale, codes, design.units, medians.weights, within(progress, 0, 0.1)
    )
    among_centres = np.array(
        [np.bincount(codes, row * medians.weights) for row in to_centres], float
    )
    weights = medians.weights * np.bincount(codes).astype(float)[codes]
    # Fitting a centre absorbs some scatter. Each class gets it back, along an axis of its own.
    among_centres -= 2 * np.diag(errors)
    lengths = to_centres[codes, np.arange(n)] - among_centres[codes, codes] / 2
    extreme = []
    for labels, share in design.batches(rng, within(progress, 0.1, 1)):
        sums = np.zeros(labels.shape)
        for rows, values in squared_rows(dissimilarities, scale, _TEXT, share, upper=False):
            kernels.to_residual_products(
                values, rows.start, codes, to_centres, among_centres, weights
            )
            kernels.add_classmates(values, labels[rows], labels, sums[rows])
        sample_weights = kernels.class_weights(weights, labels, k)
        centre_lengths = kernels.class_sums(sums, weights, labels, k) / sample_weights**2
        kernels.to_distances(sums, lengths, labels, sample_weights, centre_lengths)
        share(Step(1, _TEXT))
        apart, rest = _variances(sums, labels, k)
        extreme.append(apart >= (real * (1 - _TIE) - _NO_VARIANCE) * (apart + rest))
    f = between[0] / (k - 1) / (inside[0] / (n - k))
    return float(f), design.p_value(1 + int(np.concatenate(extreme)[1:].sum()))


def _centre_terms(
    dissimilarities: Dissimilarities,
    scale: float,
    codes: Indices,
    units: Indices,
    weights: Floats,
    progress: Progress,
) -> tuple[Floats, Floats]:
    """`D² w` for each class, (k, n), and the expected squared error of each class's centre.

    That error is half the mean d² over the class's independent pairs, less that over all its pairs.
    """
    sizes = np.bincount(codes)
    to_centres, scatter = np.zeros((len(sizes), len(codes))), np.zeros((2, len(sizes)))
    for rows, squares in squared_rows(dissimilarities, scale, _TEXT, progress, upper=True):
        kernels.add_centre_terms(squares, rows.start, codes, units, weights, to_centres, scatter)
    independent = sizes**2 - np.bincount(codes, np.bincount(units)[units])
    return to_centres, scatter[1] / independent - scatter.sum(axis=0) / sizes**2


def _variances(distances: Floats, labels: Indices, k: int) -> tuple[Floats, Floats]:
    """Sums of squares between and within the classes for each labelling. Centres `distances`."""
    ones = np.ones(len(labels))
    distances -= distances.mean(axis=0)
    sums = kernels.class_sums(distances, ones, labels, k)
    between = (sums**2 / kernels.class_weights(ones, labels, k)).sum(axis=0)
    return between, np.einsum("ip,ip->p", distances, distances) - between
