"""Objects' nearest ones among some others, in the quickest way that the data allow."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix.landmarks import Landmarked, measured_strips, with_landmarks
from explorer.core.matrix.protocol import Dissimilarities, Factored, pair_seconds, rough_block
from explorer.core.matrix.sampling import (
    SAMPLE_SECONDS,
    STRIP_CELLS,
    affordable_entries,
    is_factored,
    is_stored,
    strips,
    thinned,
    true_block,
    typical_of_many,
    without_overrides,
)
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.matrix.vectors import Vectors
from explorer.core.progress import Progress, Step, within

_TREE_DIMENSIONS = 8
_CHEAP_SECONDS = 1e-8
_GROUPS, _VOTERS, _SHORTLIST = 400, 16, 100
_MEASURED_SECONDS, _SHORTEST_LIST = 10.0, 8
_CELLS = 1 << 20
_TEXT = "Finding each object's neighbours"
Adjusted = Callable[[NDArray[np.number]], Floats]
_LANDMARKS = 300
_RANKED_TOGETHER, _RANKING_SECONDS = 32, 3.0


def points_of(dissimilarities: Dissimilarities) -> Floats | None:
    """The objects as points, if their dissimilarities are plain Euclidean distances."""
    if isinstance(dissimilarities, Landmarked):
        points, objects = points_of(dissimilarities.source), dissimilarities.objects
        return points if points is None or objects is None else points[objects]
    if isinstance(dissimilarities, Vectors) and dissimilarities.metric == "euclidean":
        return None if dissimilarities.options else dissimilarities.values
    return None


def tree_points(dissimilarities: Dissimilarities) -> Floats | None:
    """The points, if they have few enough features for a KD-tree."""
    points = points_of(dissimilarities)
    return points if points is not None and points.shape[1] <= _TREE_DIMENSIONS else None


def is_cheap(dissimilarities: Dissimilarities) -> bool:
    """Whether every object can be compared with thousands of others."""
    cost = pair_seconds(dissimilarities)
    return cost <= _CHEAP_SECONDS or points_of(dissimilarities) is not None


def evenly_spread(dissimilarities: Dissimilarities, objects: Indices, size: int) -> Indices:
    """Rising places in `objects`, which are in random order, of a sample that misses no region.

    Only points can be dealt out along a tree; of other objects, the first are taken.
    """
    from scipy.spatial import KDTree

    if (points := tree_points(dissimilarities)) is None:
        return np.arange(size)
    along = KDTree(points[objects], balanced_tree=False, compact_nodes=False).indices
    return np.sort(along[(2 * np.arange(size) + 1) * len(objects) // (2 * size)])


def neighbours_among(
    dissimilarities: Dissimilarities,
    objects: Indices,
    among: Indices,
    count: int,
    progress: Progress,
    adjusted: Adjusted | None = None,
) -> tuple[Indices, Floats]:
    """Each object's nearest places in `among`, nearest first, and its dissimilarities to them.

    `adjusted` turns true entries into the squares that are compared instead.
    """
    places, gaps = np.empty((len(objects), count), np.intp), np.empty((len(objects), count))
    points = None if adjusted else points_of(dissimilarities)
    if points is not None and points.shape[1] <= _TREE_DIMENSIONS:
        from scipy.spatial import KDTree

        tree = KDTree(points[among], balanced_tree=False)
        for part in row_blocks(len(objects), count * points.shape[1] ** 2, _CELLS // 8):
            progress(Step(part.start / len(objects), _TEXT))
            found = tree.query(points[objects[part]], count)
            gaps[part], places[part] = (np.reshape(each, (-1, count)) for each in found)
        return places, gaps
    squares_of = _products(points, among) if points is not None else None
    for part in row_blocks(len(objects), len(among), _CELLS):
        progress(Step(part.start / len(objects), _TEXT))
        entries: NDArray[Any]
        if squares_of:
            entries = squares_of(objects[part])
        else:
            entries = dissimilarities.block(objects[part], among)
            entries = adjusted(entries) if adjusted else entries
        places[part], gaps[part] = least_in_rows(entries, count)
    return places, np.sqrt(np.maximum(gaps, 0)) if adjusted or squares_of else gaps


def nearest_among(
    dissimilarities: Dissimilarities,
    objects: Indices,
    among: Indices,
    progress: Progress,
    adjusted: Adjusted | None = None,
) -> Indices:
    """Each object's nearest place in `among`; the nearest of a shortlist, if entries are costly."""
    seconds = len(objects) * pair_seconds(dissimilarities)
    if is_cheap(dissimilarities) or seconds * len(among) <= _MEASURED_SECONDS / 10:
        return neighbours_among(dissimilarities, objects, among, 1, progress, adjusted)[0][:, 0]
    length = int(np.clip(_MEASURED_SECONDS / seconds, _SHORTEST_LIST, _SHORTLIST))
    # Objects that look alike share a shortlist, so that their entries are measured as one block.
    hubs, groups = thinned(among, _GROUPS), np.empty(len(objects), np.intp)
    for part in row_blocks(len(objects), len(hubs), _CELLS):
        progress(Step(0.2 * part.start / len(objects), _TEXT))
        groups[part] = rough_block(dissimilarities, objects[part], hubs).argmin(axis=1)
    nearest, order = np.empty(len(objects), np.intp), np.argsort(groups, kind="stable")
    done = 0
    for group in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        rough = rough_block(dissimilarities, objects[thinned(group, _VOTERS)], among)
        listed = np.argsort(rough.mean(axis=0), kind="stable")[:length]
        for part in measured_strips(dissimilarities, len(group), length):
            progress(Step(0.2 + 0.8 * (done + part.start) / len(objects), _TEXT))
            entries = dissimilarities.block(objects[group[part]], among[listed])
            nearest[group[part]] = listed[entries.argmin(axis=1)]
        done += len(group)
    return nearest


def _products(points: Floats, among: Indices) -> Callable[[Indices], Floats]:
    """Squared distances as one matrix product, which in many dimensions beats any tree."""
    centre = points[among].mean(axis=0, dtype=np.float64)
    known = points[among] - centre
    right = np.column_stack([-2 * known, np.vecdot(known, known), np.ones(len(known))])

    def squares_of(objects: Indices) -> Floats:
        new = points[objects] - centre
        return np.column_stack([new, np.ones(len(new)), np.vecdot(new, new)]) @ right.T

    return squares_of


def least_in_rows(keys: NDArray[Any], k: int) -> tuple[Indices, Floats]:
    """The places of each row's k least keys, and these keys, ascending."""
    places = keys.argmin(axis=1)[:, None] if k == 1 else np.argpartition(keys, k - 1)[:, :k]
    least = np.take_along_axis(keys, places, axis=1)
    order = least.argsort(axis=1, kind="stable")
    return np.take_along_axis(places, order, axis=1), np.take_along_axis(least, order, axis=1)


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
