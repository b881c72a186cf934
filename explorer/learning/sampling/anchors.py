"""Dissimilarities to a sample of anchors: true where affordable, and otherwise from a factor."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.dissimilarities import (
    DenseMatrix,
    Dissimilarities,
)
from explorer.core.factored import Factored
from explorer.core.geometry import Geometry
from explorer.core.landmarks import Landmarked, with_landmarks
from explorer.core.progress import Progress, Step, within
from explorer.learning.sampling.budgets import (
    SAMPLE_SECONDS,
    STRIP_CELLS,
    affordable_entries,
    is_factored,
    is_stored,
    strips,
    true_block,
    typical_of_many,
    without_overrides,
)
from explorer.learning.sampling.nearest import least_in_rows

_LANDMARKS = 300
_RANKED_TOGETHER, _RANKING_SECONDS = 32, 3.0


def sample_matrix(
    dissimilarities: Dissimilarities, objects: Indices, progress: Progress
) -> DenseMatrix:
    """All pairs of some objects: true if that is affordable, and otherwise from the factor."""
    m, text = len(objects), "Comparing a sample of the objects"
    if m * m <= affordable_entries(dissimilarities, SAMPLE_SECONDS):
        return DenseMatrix(true_block(dissimilarities, objects, objects, progress, text))
    columns = columns_to(dissimilarities, objects, 0, progress)
    entries = np.empty((m, m), np.float32)
    for part in row_blocks(m, m, STRIP_CELLS):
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
    plain, step = without_overrides(dissimilarities), Step(0, "Preparing the landmarks")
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
        max(1, STRIP_CELLS // max(left.shape)),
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
