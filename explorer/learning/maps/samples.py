"""What stands in for all pairs of many objects: a sample, a budget, and anchors for the rest."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isqrt
from typing import cast

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.dissimilarities import (
    DenseMatrix,
    Dissimilarities,
    pair_seconds,
    typical_value,
)
from explorer.core.factored import Factored
from explorer.core.geometry import Geometry
from explorer.core.landmarks import Landmarked, with_landmarks
from explorer.core.overlay import Overlay
from explorer.core.progress import Progress, Step, within
from explorer.core.vectors import Vectors

MOST_IN_FULL = 5_000

# What it takes to look at an entry, beside measuring it.
_HANDLING_SECONDS = 5e-9
_COORDINATE_SECONDS = 5e-10
# Fewer would say too little, however dear they are.
_FEWEST_ENTRIES = 20_000
# Budgets grow in proportion above this many objects, so that estimates keep their precision.
_BUDGETED_OBJECTS = 100_000
_STRIP_CELLS, _STRIP_SECONDS = 1 << 20, 0.05
_SAMPLE_SECONDS = 5.0
_LANDMARKS = 300
_RANKED_TOGETHER, _RANKING_SECONDS = 32, 3.0


def affordable_entries(dissimilarities: Dissimilarities, seconds: float) -> int:
    """How many true entries a stage may use. `seconds` are nominal, not read from a clock."""
    seconds *= max(1.0, len(dissimilarities) / _BUDGETED_OBJECTS)
    return max(_FEWEST_ENTRIES, int(seconds / (_pair_seconds(dissimilarities) + _HANDLING_SECONDS)))


def affordable_side(dissimilarities: Dissimilarities, seconds: float, most: int) -> int:
    """The size of a sample of which all pairs are affordable."""
    return min(len(dissimilarities), most, isqrt(affordable_entries(dissimilarities, seconds)))


def fits_in_full(dissimilarities: Dissimilarities) -> bool:
    """Whether the true entries of all pairs may be used."""
    side = affordable_side(dissimilarities, _SAMPLE_SECONDS, MOST_IN_FULL)
    return side == len(dissimilarities)


def is_stored(dissimilarities: Dissimilarities) -> bool:
    return isinstance(_without_overrides(dissimilarities), DenseMatrix)


def is_factored(dissimilarities: Dissimilarities) -> bool:
    factored = getattr(dissimilarities, "is_factored", None)
    return bool(factored and factored(Geometry("squared", 1.0)))


def drawn(n: int, count: int, seed: int) -> Indices:
    """Some of n objects, in random order. Samples that must be independent differ in `seed`."""
    # A stream of its own: landmarks, which a factor knows best, must not be favoured.
    return np.random.default_rng([seed, n]).choice(n, min(count, n), replace=False)


def typical_of_many(dissimilarities: Dissimilarities) -> float:
    """`typical_value`, without whole rows of many objects."""
    if fits_in_full(dissimilarities):
        return typical_value(dissimilarities)
    some = drawn(len(dissimilarities), MOST_IN_FULL, seed=0)
    return typical_value(_without_overrides(dissimilarities).subset(some))


def strips(dissimilarities: Dissimilarities, n_rows: int, n_columns: int) -> list[slice]:
    """Slices of rows whose true entries Cancel can wait for."""
    if is_stored(dissimilarities):
        return list(row_blocks(n_rows, n_columns))
    cells = min(_STRIP_CELLS, int(_STRIP_SECONDS / _pair_seconds(dissimilarities)))
    return list(row_blocks(n_rows, n_columns, cells))


def true_block(
    dissimilarities: Dissimilarities, rows: Indices, columns: Indices, progress: Progress, text: str
) -> NDArray[np.number]:
    """`block`, with reports."""
    first = dissimilarities.block(rows[:1], columns[:1])
    entries = np.empty((len(rows), len(columns)), first.dtype)
    for part in strips(dissimilarities, *entries.shape):
        progress(Step(part.start / len(rows), text))
        entries[part] = dissimilarities.block(rows[part], columns)
    return entries


def sample_matrix(
    dissimilarities: Dissimilarities, objects: Indices, progress: Progress
) -> DenseMatrix:
    """All pairs of some objects: true if that is affordable, and otherwise from the factor."""
    m, text = len(objects), "Comparing a sample of the objects"
    if m * m <= affordable_entries(dissimilarities, _SAMPLE_SECONDS):
        return DenseMatrix(true_block(dissimilarities, objects, objects, progress, text))
    columns = columns_to(dissimilarities, objects, 0, progress)
    entries = np.empty((m, m), np.float32)
    for part in row_blocks(m, m, _STRIP_CELLS):
        progress(Step(part.start / m, text))
        entries[part] = columns.values(columns.keys(objects[part]))
        # Rounding makes the two halves differ.
        entries[: part.stop, part] = entries[part, : part.stop].T
        entries[part, part] = np.maximum(entries[part, part], entries[part, part].T)
    np.fill_diagonal(entries, 0)
    return DenseMatrix(entries)


def held(dissimilarities: Dissimilarities, progress: Progress) -> Dissimilarities:
    """Dissimilarities that `fits_in_full`, measured once for work that reads them often."""
    if is_stored(dissimilarities):
        return dissimilarities
    return sample_matrix(dissimilarities, np.arange(len(dissimilarities)), progress)


@dataclass(frozen=True, eq=False)
class Squares:
    """`(D[a, b] / scale)**2`, or nearly, as `left(a) @ right(b).T`."""

    left: Callable[[Indices], Floats]
    right: Callable[[Indices], Floats]
    scale: float


def factored_squares(dissimilarities: Dissimilarities, progress: Progress) -> Squares:
    """From the data's own factor, or else from new landmarks. Pairs set by hand are ignored."""
    plain, step = _without_overrides(dissimilarities), Step(0, "Preparing the landmarks")
    if not is_factored(plain):
        plain = with_landmarks(plain, _LANDMARKS, heartbeat=lambda: progress(step))
    geometry = Geometry("squared", typical_of_many(plain))
    if isinstance(plain, Landmarked):
        places = plain.places(geometry, lambda: progress(step))
        return Squares(
            lambda objects: places.of(objects).gathered() * places.factor.signs,
            lambda objects: places.of(objects).gathered(),
            geometry.scale,
        )

    def rows(objects: Indices) -> Factored:
        return cast(Factored, plain.rows(objects, geometry))

    right = rows(np.arange(1)).right
    return Squares(lambda objects: rows(objects).left, right.__getitem__, geometry.scale)


@dataclass(frozen=True, eq=False)
class Columns:
    """The dissimilarities of any objects to some anchors."""

    keys: Callable[[Indices], Floats]
    """A new array, (objects, anchors), that sorts as the dissimilarities do."""
    values: Callable[[Floats], Floats]
    """The dissimilarities for some keys."""
    height: int
    """How many objects to ask for at once."""
    estimated: bool = False


def columns_to(
    dissimilarities: Dissimilarities, anchors: Indices, n_rows: int, progress: Progress
) -> Columns:
    """True entries where they are stored or `n_rows` rows are affordable, else the factor's.

    With `n_rows` 0, only stored entries are used.
    """
    cheap = n_rows and n_rows * len(anchors) <= affordable_entries(dissimilarities, 2.0)
    if cheap or is_stored(dissimilarities):

        def true_keys(objects: Indices) -> Floats:
            entries = dissimilarities.block(objects, anchors)
            return entries.astype(np.result_type(entries.dtype, np.float32))

        height = strips(dissimilarities, len(dissimilarities), len(anchors))[0].stop
        return Columns(true_keys, lambda keys: keys, min(height, 512))
    squares = factored_squares(dissimilarities, progress)
    left = squares.left(anchors)
    return Columns(
        lambda objects: squares.right(objects) @ left.T,
        lambda keys: np.sqrt(np.maximum(keys, 0)) * np.float64(squares.scale),
        max(1, _STRIP_CELLS // max(left.shape)),
        estimated=True,
    )


def nearest_anchors(
    dissimilarities: Dissimilarities,
    objects: Indices,
    anchors: Indices,
    k: int,
    progress: Progress,
) -> tuple[Indices, Floats]:
    """Each object's k nearest anchors, as places among them, and its dissimilarities to these.

    Both are (objects, k), the nearest first. The dissimilarities share an arbitrary unit.
    """
    k = min(k, len(anchors))
    columns = columns_to(dissimilarities, anchors, len(objects), progress)
    places, values = np.empty((len(objects), k), np.int32), np.empty((len(objects), k), np.float32)
    unit, text = 0.0, "Finding each object's place"

    def keep(part: slice | Indices, found: Floats) -> None:
        nonlocal unit
        unit = unit or float(found.max())
        values[part] = found / (unit or 1.0)

    budget = affordable_entries(dissimilarities, _RANKING_SECONDS)
    ranked = columns.estimated and k > 1 and len(objects) * k * _RANKED_TOGETHER <= budget
    searching = within(progress, 0, 0.6 if ranked else 1)
    for part in row_blocks(len(objects), 1, columns.height):
        searching(Step(part.start / len(objects), text))
        places[part], keys = least_in_rows(columns.keys(objects[part]), k)
        keep(part, columns.values(keys))
    if ranked:
        # Objects that are alike pool their candidates, which true entries then rank.
        order = np.argsort(places[:, 0])
        for part in row_blocks(len(objects), 1, _RANKED_TOGETHER):
            progress(Step(0.6 + 0.4 * part.start / len(objects), text))
            alike, candidates = order[part], np.unique(places[order[part]])
            entries = dissimilarities.block(objects[alike], anchors[candidates])
            nearest, found = least_in_rows(entries.astype(np.float64), k)
            places[alike] = candidates[nearest]
            keep(alike, found)
    return places, values


def least_in_rows(keys: Floats, k: int) -> tuple[Indices, Floats]:
    """The places of each row's k least keys, and these keys, ascending."""
    places = np.argpartition(keys, k - 1, axis=1)[:, :k]
    least = np.take_along_axis(keys, places, axis=1)
    order = least.argsort(axis=1, kind="stable")
    return np.take_along_axis(places, order, axis=1), np.take_along_axis(least, order, axis=1)


def _pair_seconds(dissimilarities: Dissimilarities) -> float:
    if isinstance(dissimilarities, Vectors):
        return _COORDINATE_SECONDS * dissimilarities.values.shape[1]
    return pair_seconds(dissimilarities)


def _without_overrides(dissimilarities: Dissimilarities) -> Dissimilarities:
    return dissimilarities.base if isinstance(dissimilarities, Overlay) else dissimilarities
