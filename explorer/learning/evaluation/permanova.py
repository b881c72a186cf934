"""PERMANOVA (Anderson 2001): how much of the scatter lies between the classes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, row_blocks
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step
from explorer.learning.evaluation.group_kernels import add_classmates, class_sums, class_weights
from explorer.learning.evaluation.permutations import Design

TEXT = "Comparing the groups"
# Sums of squares this close are a tie that rounding has split.
_TIE = 1e-11


@dataclass(frozen=True)
class Permanova:
    pseudo_f: float
    r_squared: float
    p: float


def squared_rows(
    dissimilarities: Dissimilarities,
    scale: float,
    text: str,
    progress: Progress,
    *,
    upper: bool,
    cells: int | None = None,
) -> Iterator[tuple[slice, Floats]]:
    """Blocks of rows of `(D / scale)²`; if `upper`, from the block's first row's diagonal on."""
    n = len(dissimilarities)
    for rows in row_blocks(n, n, cells=cells) if cells else row_blocks(n, n):
        left = 1 - rows.start / n
        progress(Step(1 - (left**2 if upper else left), text))
        entries = dissimilarities.block(rows, np.arange(rows.start, n) if upper else None)
        squares = np.divide(entries, scale, dtype=np.float64, order="C")
        yield rows, np.square(squares, out=squares)


def permanova(
    dissimilarities: Dissimilarities,
    scale: float,
    design: Design,
    rng: np.random.Generator,
    progress: Progress,
) -> Permanova | None:
    """None if nothing varies within the classes, which leaves pseudo-F undefined.

    SS_T = sum of d² over pairs / n; SS_W = sum over classes of (sum of d² over its pairs / size);
    pseudo-F = ((SS_T - SS_W) / (k - 1)) / (SS_W / (n - k)), which falls as SS_W rises.
    """
    n, k = len(dissimilarities), int(design.unit_codes.max()) + 1
    ones, batches, total = np.ones(n), [], 0.0
    for labels, share in design.batches(rng, progress):
        sums, total = np.zeros(labels.shape), 0.0
        for rows, squares in squared_rows(dissimilarities, scale, TEXT, share, upper=True):
            squares[:, : len(squares)] = np.triu(squares[:, : len(squares)])
            total += float(squares.sum()) / n
            add_classmates(squares, labels[rows], labels[rows.start :], sums[rows])
        by_class = class_sums(sums, ones, labels, k) / class_weights(ones, labels, k)
        batches.append(by_class.sum(axis=0))
        if batches[0][0] == 0:
            return None
    inside = np.concatenate(batches)
    real = float(inside[0])
    return Permanova(
        pseudo_f=(total - real) / (k - 1) / (real / (n - k)),
        r_squared=1 - real / total,
        p=design.p_value(int(np.count_nonzero(inside <= real * (1 + _TIE)))),
    )
