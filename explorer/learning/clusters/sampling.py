"""How many objects can have all their pairs read, and samples of that size."""

from dataclasses import dataclass
from math import isqrt

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.dissimilarities import DenseMatrix, Dissimilarities, typical_value
from explorer.core.landmarks import Landmarked, affordable
from explorer.core.progress import Progress, silent
from explorer.learning.sampling.budgets import true_block
from explorer.learning.sampling.draws import thinned

_SQUARE_SECONDS = 4.0
_SMALLEST_SAMPLE = 300
_MOST_READ_WHOLE, _JUDGED_SAMPLE = 10_000, 3_000


def sample_size(dissimilarities: Dissimilarities, most: int) -> int:
    """`most`, or fewer if the pairs among so many objects would take long to measure."""
    return min(most, max(isqrt(affordable(dissimilarities, _SQUARE_SECONDS)), _SMALLEST_SAMPLE))


def is_small(dissimilarities: Dissimilarities) -> bool:
    """Whether all true entries can be read, again and again."""
    n = len(dissimilarities)
    return n <= _MOST_READ_WHOLE and n * n <= affordable(dissimilarities, _SQUARE_SECONDS / 10)


def typical_of_sample(dissimilarities: Dissimilarities) -> float:
    if is_small(dissimilarities):
        return typical_value(dissimilarities)
    everyone = np.arange(len(dissimilarities))
    return typical_value(dissimilarities.subset(thinned(everyone, _SMALLEST_SAMPLE)))


@dataclass(frozen=True, eq=False)
class Sample:
    """The objects on which a partition is judged, and the true dissimilarities among them."""

    objects: Indices
    dissimilarities: Dissimilarities


def sample_of(dissimilarities: Dissimilarities, progress: Progress = silent) -> Sample:
    objects: Indices = np.arange(len(dissimilarities))
    if is_small(dissimilarities) and not isinstance(dissimilarities, Landmarked):
        return Sample(objects, dissimilarities)
    objects = thinned(objects, sample_size(dissimilarities, _JUDGED_SAMPLE))
    values = true_block(dissimilarities, objects, objects, progress, "Scoring the clusters")
    return Sample(objects, DenseMatrix(values.astype(np.float64, copy=False)))
