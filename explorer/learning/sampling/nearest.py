"""Objects' nearest ones among some others, in the quickest way that the data allow."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.dissimilarities import Dissimilarities, pair_seconds, rough_block
from explorer.core.landmarks import Landmarked, measured_strips
from explorer.core.progress import Progress, Step
from explorer.core.vectors import Vectors
from explorer.learning.sampling.draws import thinned

_TREE_DIMENSIONS = 8
_CHEAP_SECONDS = 1e-8
_GROUPS, _VOTERS, _SHORTLIST = 400, 16, 100
_MEASURED_SECONDS, _SHORTEST_LIST = 10.0, 8
_CELLS = 1 << 20
_TEXT = "Finding each object's neighbours"

Adjusted = Callable[[NDArray[np.number]], Floats]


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
