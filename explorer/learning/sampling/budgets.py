"""How many true entries a stage can afford, and reading them in strips that Cancel can wait for."""

from math import isqrt

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Indices, row_blocks
from explorer.core.dissimilarities import (
    DenseMatrix,
    Dissimilarities,
    pair_seconds,
    typical_value,
)
from explorer.core.geometry import Geometry
from explorer.core.overlay import Overlay
from explorer.core.progress import Progress, Step
from explorer.core.vectors import Vectors
from explorer.learning.sampling.draws import drawn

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
