"""Samples of objects, and how many true entries a stage can afford."""

from dataclasses import dataclass
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix.landmarks import Landmarked, affordable
from explorer.core.matrix.overrides import Overlay
from explorer.core.matrix.protocol import Dissimilarities, pair_seconds, typical_value
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.matrix.vectors import Vectors
from explorer.core.progress import Progress, Step, silent

MOST_IN_FULL = 5_000
# What it takes to look at an entry, beside measuring it.
_HANDLING_SECONDS = 5e-9
_COORDINATE_SECONDS = 5e-10
# Fewer would say too little, however dear they are.
_FEWEST_ENTRIES = 20_000
# Budgets grow in proportion above this many objects, so that estimates keep their precision.
_BUDGETED_OBJECTS = 100_000
STRIP_CELLS, _STRIP_SECONDS = 1 << 20, 0.05
SAMPLE_SECONDS = 5.0
_SQUARE_SECONDS = 4.0
_SMALLEST_SAMPLE = 300
_MOST_READ_WHOLE, _JUDGED_SAMPLE = 10_000, 3_000


def drawn(n: int, count: int, seed: int) -> Indices:
    """Some of n objects, in random order. Samples that must be independent differ in `seed`."""
    # A stream of its own: landmarks, which a factor knows best, must not be favoured.
    return np.random.default_rng([seed, n]).choice(n, min(count, n), replace=False)


def thinned(objects: Indices, most: int) -> Indices:
    """At most so many of the objects, in their order. A stride could fall in step with the rows."""
    if len(objects) <= most:
        return objects
    return objects[np.sort(np.random.default_rng(0).choice(len(objects), most, replace=False))]


def stratified_sample(codes: Indices, size: int, rng: np.random.Generator) -> Indices:
    """At most `size` objects, in their order, with the classes in proportion."""
    if len(codes) <= size:
        return np.arange(len(codes))
    evenly = np.linspace(0, len(codes) - 1, size).round().astype(np.intp)
    return np.sort(shuffled_by_class(codes, rng)[evenly])


def shuffled_by_class(codes: Indices, rng: np.random.Generator) -> Indices:
    return np.lexsort((rng.random(len(codes)), codes))


def replicate_sets(groups: Indices | None, n: int) -> Indices:
    """A number for each of n objects that only its replicates share. Group -1 is no group."""
    alone = -1 - np.arange(n)
    return alone if groups is None else np.where(groups < 0, alone, groups)


def units_of(groups: Indices | None, objects: Indices) -> Indices:
    """A number from 0 for each set of replicates among `objects`, and for each lone object."""
    if groups is None:
        return np.arange(len(objects))
    return np.unique(replicate_sets(groups[objects], len(objects)), return_inverse=True)[1]


def affordable_entries(dissimilarities: Dissimilarities, seconds: float) -> int:
    """How many true entries a stage may use. `seconds` are nominal, not read from a clock."""
    seconds *= max(1.0, len(dissimilarities) / _BUDGETED_OBJECTS)
    return max(_FEWEST_ENTRIES, int(seconds / (_pair_seconds(dissimilarities) + _HANDLING_SECONDS)))


def affordable_side(dissimilarities: Dissimilarities, seconds: float, most: int) -> int:
    """The size of a sample of which all pairs are affordable."""
    return min(len(dissimilarities), most, isqrt(affordable_entries(dissimilarities, seconds)))


def fits_in_full(dissimilarities: Dissimilarities) -> bool:
    """Whether the true entries of all pairs may be used."""
    side = affordable_side(dissimilarities, SAMPLE_SECONDS, MOST_IN_FULL)
    return side == len(dissimilarities)


def is_stored(dissimilarities: Dissimilarities) -> bool:
    return isinstance(without_overrides(dissimilarities), DenseMatrix)


def is_factored(dissimilarities: Dissimilarities) -> bool:
    factored = getattr(dissimilarities, "is_factored", None)
    return bool(factored and factored(Geometry("squared", 1.0)))


def typical_of_many(dissimilarities: Dissimilarities) -> float:
    """`typical_value`, without whole rows of many objects."""
    if fits_in_full(dissimilarities):
        return typical_value(dissimilarities)
    some = drawn(len(dissimilarities), MOST_IN_FULL, seed=0)
    return typical_value(without_overrides(dissimilarities).subset(some))


def strips(dissimilarities: Dissimilarities, n_rows: int, n_columns: int) -> list[slice]:
    """Slices of rows whose true entries Cancel can wait for."""
    if is_stored(dissimilarities):
        return list(row_blocks(n_rows, n_columns))
    cells = min(STRIP_CELLS, int(_STRIP_SECONDS / _pair_seconds(dissimilarities)))
    return list(row_blocks(n_rows, n_columns, cells))


def true_block(
    dissimilarities: Dissimilarities, rows: Indices, columns: Indices, progress: Progress, text: str
) -> NDArray[np.number]:
    """`block`, with reports."""
    entries: NDArray[np.number] = np.empty((0, len(columns)))
    for part in strips(dissimilarities, len(rows), len(columns)):
        progress(Step(part.start / len(rows), text))
        strip = dissimilarities.block(rows[part], columns)
        if part.start == 0:
            entries = np.empty((len(rows), len(columns)), strip.dtype)
        entries[part] = strip
    return entries


def _pair_seconds(dissimilarities: Dissimilarities) -> float:
    if isinstance(dissimilarities, Vectors):
        return _COORDINATE_SECONDS * dissimilarities.values.shape[1]
    return pair_seconds(dissimilarities)


def without_overrides(dissimilarities: Dissimilarities) -> Dissimilarities:
    return dissimilarities.base if isinstance(dissimilarities, Overlay) else dissimilarities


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
