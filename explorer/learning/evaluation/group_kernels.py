"""Compiled loops of PERMANOVA and PERMDISP.

`labels` is (objects, labellings), so that a pair of objects is read once and then serves all
labellings in the processor's vector lanes.
"""

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.compiling import compiled

_kernel = compiled(error_model="numpy", fastmath={"nsz", "reassoc", "contract"})
# The labels of this many columns stay in cache while the rows of a block pass by.
_TILE = 256
_STRIDE = 8


@_kernel
def shuffle(labels: Indices, strata: Indices, rng: np.random.Generator) -> None:
    """Shuffle each column within each stratum of rows, after Fisher and Yates."""
    for stratum in range(len(strata) - 1):
        start = strata[stratum]
        for row in range(start + 1, strata[stratum + 1]):
            for p in range(labels.shape[1]):
                other = start + int(rng.random() * (row - start + 1))
                labels[row, p], labels[other, p] = labels[other, p], labels[row, p]


@_kernel
def add_classmates(values: Floats, own: Indices, others: Indices, sums: Floats) -> None:
    """Add `values[i, j]` to `sums[i, p]` wherever `own[i, p] == others[j, p]`."""
    height, width = values.shape
    for left in range(0, width, _TILE):
        right = min(left + _TILE, width)
        rest = right - (right - left) % _STRIDE
        for i in range(height):
            mine, total, row = own[i], sums[i], values[i]
            for j in range(left, rest, _STRIDE):
                # Named values stay in registers, and each sum is stored once for all eight.
                v0, v1, v2, v3 = row[j], row[j + 1], row[j + 2], row[j + 3]
                v4, v5, v6, v7 = row[j + 4], row[j + 5], row[j + 6], row[j + 7]
                if v0 == v1 == v2 == v3 == v4 == v5 == v6 == v7 == 0:
                    continue
                c0, c1, c2, c3 = others[j], others[j + 1], others[j + 2], others[j + 3]
                c4, c5, c6, c7 = others[j + 4], others[j + 5], others[j + 6], others[j + 7]
                for p in range(len(total)):
                    code, value = mine[p], total[p]
                    value = value + v0 if c0[p] == code else value
                    value = value + v1 if c1[p] == code else value
                    value = value + v2 if c2[p] == code else value
                    value = value + v3 if c3[p] == code else value
                    value = value + v4 if c4[p] == code else value
                    value = value + v5 if c5[p] == code else value
                    value = value + v6 if c6[p] == code else value
                    total[p] = value + v7 if c7[p] == code else value
            for j in range(rest, right):
                v0, c0 = row[j], others[j]
                for p in range(len(total)):
                    total[p] += v0 if c0[p] == mine[p] else 0.0


@_kernel
def class_sums(values: Floats, weights: Floats, labels: Indices, k: int) -> Floats:
    """Sum `weights[i] * values[i, p]` over each class, (k, labellings)."""
    sums = np.zeros((k, labels.shape[1]))
    for i in range(len(labels)):
        for p in range(labels.shape[1]):
            sums[labels[i, p], p] += weights[i] * values[i, p]
    return sums


@_kernel
def class_weights(weights: Floats, labels: Indices, k: int) -> Floats:
    """Sum the weights of each class, (k, labellings)."""
    sums = np.zeros((k, labels.shape[1]))
    for i in range(len(labels)):
        for p in range(labels.shape[1]):
            sums[labels[i, p], p] += weights[i]
    return sums


@_kernel
def add_symmetric_product(upper: Floats, weights: Floats, sums: Floats) -> None:
    """Add a block of rows from the diagonal on, and its mirror image, times `weights`."""
    for i in range(len(upper)):
        row, later, later_sums = upper[i, i + 1 :], weights[i + 1 :], sums[i + 1 :]
        total, weight = 0.0, weights[i]
        for j in range(len(row)):
            total += row[j] * later[j]
            later_sums[j] += row[j] * weight
        sums[i] += total


@_kernel
def weiszfeld_step(mixed: Floats, weights: Floats, floor: float) -> tuple[Floats, float, Floats]:
    """Return the distances to the centre, their mean and the next weights, from `mixed = D² w`."""
    distances = np.sqrt(np.maximum(mixed - (mixed * weights).sum() / 2, 0.0))
    mean = distances.mean()
    pull = 1 / np.maximum(distances, floor * mean) if mean > 0 else weights
    return distances, mean, pull / pull.sum()


@_kernel
def add_centre_terms(
    squares: Floats,
    top: int,
    codes: Indices,
    units: Indices,
    weights: Floats,
    to_centres: Floats,
    scatter: Floats,
) -> None:
    """Add upper rows of D² to each class's `D² w`, and its sums within (0) and across units."""
    for row in range(len(squares)):
        i = top + row
        for j in range(i + 1, len(codes)):
            value = squares[row, j - top]
            to_centres[codes[j], i] += weights[j] * value
            to_centres[codes[i], j] += weights[i] * value
            if codes[i] == codes[j]:
                scatter[int(units[i] != units[j]), codes[i]] += value


@_kernel
def to_residual_products(
    squares: Floats, top: int, codes: Indices, to_centres: Floats, between: Floats, factors: Floats
) -> None:
    """Turn whole rows of D² into `factors[j] * (x_i - centre of i) · (x_j - centre of j)`."""
    for row in range(len(squares)):
        values, own = squares[row], codes[top + row]
        offsets, to_own = to_centres[:, top + row] - between[own], to_centres[own]
        for j in range(len(codes)):
            values[j] = factors[j] * (offsets[codes[j]] + to_own[j] - values[j]) / 2


@_kernel
def to_distances(
    sums: Floats, lengths: Floats, labels: Indices, sample_weights: Floats, centre_lengths: Floats
) -> None:
    """Turn products with classmates into distances to the centre: |r|² - 2 r·c + |c|²."""
    for i in range(len(labels)):
        for p in range(labels.shape[1]):
            code = labels[i, p]
            square = lengths[i] - 2 * sums[i, p] / sample_weights[code, p] + centre_lengths[code, p]
            sums[i, p] = np.sqrt(max(square, 0.0))
