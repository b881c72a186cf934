"""How many objects can have all their pairs read, and samples of that size."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Indices, row_blocks
from explorer.core.dissimilarities import DenseMatrix, Dissimilarities, pair_seconds, typical_value
from explorer.core.landmarks import Landmarked
from explorer.core.progress import Progress, Step, silent

_SQUARE_SECONDS = 4.0
_SMALLEST_SAMPLE = 300
_MOST_READ_WHOLE, _JUDGED_SAMPLE = 10_000, 3_000


def affordable(dissimilarities: Dissimilarities, most: int) -> int:
    """`most`, or fewer if the pairs among so many objects would take long to measure."""
    size = int((_SQUARE_SECONDS / pair_seconds(dissimilarities)) ** 0.5)
    return min(most, max(size, _SMALLEST_SAMPLE))


def thinned(objects: Indices, most: int) -> Indices:
    """At most so many of the objects, in their order. A stride could fall in step with the rows."""
    if len(objects) <= most:
        return objects
    return objects[np.sort(np.random.default_rng(0).choice(len(objects), most, replace=False))]


def is_small(dissimilarities: Dissimilarities) -> bool:
    """Whether all true entries can be read, again and again."""
    n = len(dissimilarities)
    return n <= _MOST_READ_WHOLE and n * n * pair_seconds(dissimilarities) <= _SQUARE_SECONDS / 10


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
    objects = thinned(objects, affordable(dissimilarities, _JUDGED_SAMPLE))
    values = np.empty((len(objects), len(objects)))
    for part in row_blocks(*values.shape):
        progress(Step(part.start / len(objects), "Scoring the clusters"))
        values[part] = dissimilarities.block(objects[part], objects)
    return Sample(objects, DenseMatrix(values))
