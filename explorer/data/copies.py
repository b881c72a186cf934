"""Which objects are exact copies of each other, so that no split parts them."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Indices, Mask, row_blocks, spaced
from explorer.core.matrix.landmarks import Landmarked
from explorer.core.matrix.overrides import Overlay
from explorer.core.matrix.protocol import Dissimilarities, sample_rows
from explorer.core.matrix.vectors import Vectors
from explorer.core.progress import Progress, Step, silent
from explorer.data.objects import Objects
from explorer.data.recipes.estimated import Estimated
from explorer.data.recipes.measured import Measured

_TEXT = "Looking for copies"
# What a matrix product leaves between equal vectors, relative to a small dissimilarity.
_ROUNDING = 1e-6
# In a larger matrix some sampled columns stand for the whole row, which spares a pass over it.
_MOST_COMPARED_WHOLE = 5_000
_PROBES = 32
_ITEMS_A_REPORT = 1_000

Entries = NDArray[np.number]

_FOUND: WeakKeyDictionary[Any, Indices] = WeakKeyDictionary()


def copy_codes(
    dissimilarities: Dissimilarities, objects: Objects | None = None, progress: Progress = silent
) -> Indices | None:
    """A number for each object that only its copies share; None if there are no copies.

    Copies have identical values or, in a stored matrix, identical rows but for rounding.
    `objects` are those that the dissimilarities were computed from. Only the first call for the
    same data searches it, and pairs that were set by hand change nothing.
    """
    firsts = _codes(dissimilarities, progress)
    if objects is not None:
        # Under a measure of the user's own, identical objects need not have identical rows.
        identical = _of_objects(objects, progress)
        if (firsts[identical] != firsts).any():
            firsts = _joined(firsts, identical)
    present = np.bincount(firsts) > 0
    return (np.cumsum(present) - 1)[firsts] if present.sum() < len(firsts) else None


def repeats_among(codes: Indices | None, objects: Indices | Mask) -> int:
    """How many of the `objects` have the code of an earlier one of them."""
    return 0 if codes is None else int((np.bincount(codes[objects]) - 1).clip(0).sum())


def once_each(copies: Indices | None, objects: Indices) -> Mask:
    """Which of the `objects` are no copy of an earlier one of them."""
    if copies is None:
        return np.ones(len(objects), bool)
    return _firsts(copies[objects]) == np.arange(len(objects))


def kept_together(replicates: bool, copies: bool) -> str:
    """What a split does not part, in words; empty for nothing."""
    return " and ".join(["replicates"] * replicates + ["exact copies"] * copies)


def joined_codes(one: Indices | None, other: Indices | None) -> Indices | None:
    """Numbers for the sets that two groupings link, however indirectly. Group -1 is no group."""
    if one is None or other is None:
        return other if one is None else one
    return _joined(one, other)


def _joined(one: Indices, other: Indices) -> Indices:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n = len(one)
    ends = np.tile(np.arange(n), 2), np.concatenate([_firsts(one), _firsts(other)])
    links = coo_array((np.ones(2 * n, bool), ends), shape=(n, n))
    return connected_components(links, directed=False)[1].astype(np.intp)


def _firsts(codes: Indices) -> Indices:
    """The first member of each object's group."""
    _, firsts, groups = np.unique(codes, return_index=True, return_inverse=True)
    return np.where(codes < 0, np.arange(len(codes)), firsts[groups])


def _codes(data: Dissimilarities, progress: Progress, probes: Entries | None = None) -> Indices:
    """The first copy of each object, as the whole data numbers it. `probes` are rows at hand."""
    if isinstance(data, Overlay):
        return _codes(data.base, progress, probes)
    if isinstance(data, Vectors):
        return _remembered(data, lambda: _identical(data.values, len(data), progress))
    if isinstance(data, Landmarked):
        whole = _codes(data.source, progress, spaced(data.basis.columns.T, _PROBES))
    elif isinstance(data, Measured):
        whole = _of_objects(data.measurer.objects, progress)
    elif isinstance(data, Estimated):
        columns = data.basis.columns
        whole = _remembered(data.basis, lambda: _identical(columns, len(columns), progress))
    else:
        return _remembered(data, lambda: _identical_rows(data, probes, progress))
    return whole if data.objects is None else whole[data.objects]


def _of_objects(objects: Objects, progress: Progress) -> Indices:
    return _remembered(objects, lambda: _identical(objects.items, len(objects.items), progress))


def _remembered(key: object, find: Callable[[], Indices]) -> Indices:
    if type(key).__hash__ is None:
        return find()
    if key not in _FOUND:
        _FOUND[key] = find()
    return _FOUND[key]


def _identical(items: Iterable[Any], n: int, progress: Progress) -> Indices:
    """The first item that is identical to each."""
    seen: dict[object, int] = {}
    firsts = np.empty(n, np.intp)
    for index, item in enumerate(items):
        if index % _ITEMS_A_REPORT == 0:
            progress(Step(index / n, _TEXT))
        firsts[index] = seen.setdefault(_content(item), index)
    return firsts


def _content(item: Any) -> object:
    if isinstance(item, str | bytes):
        return item
    array = np.asarray(item)
    if array.dtype.kind not in "biuf":
        return id(item) if item is not None else object()
    # Adding 0 turns -0.0 into 0.0.
    return array.shape, hashlib.sha1((array + 0).tobytes(), usedforsecurity=False).digest()


def _identical_rows(matrix: Dissimilarities, probes: Entries | None, progress: Progress) -> Indices:
    """The first object with the same row as each."""
    n = len(matrix)
    firsts = np.arange(n)
    if n < 2:
        return firsts
    probes = sample_rows(matrix) if probes is None else probes
    positive = probes[probes > 0]
    zero = _ROUNDING * float(np.quantile(positive, 0.1)) if positive.size else 0.0
    for members, done in _alike_in(probes, zero):
        while len(members) > 1:
            progress(Step(done, _TEXT))
            first, others = members[:1], members[1:]
            same = matrix.block(first, others)[0] <= zero
            if n <= _MOST_COMPARED_WHOLE:
                same[same] = _same_rows(matrix, first, others[same], zero)
            firsts[others[same]], members = first, others[~same]
    return firsts


def _alike_in(probes: Entries, zero: float) -> Iterator[tuple[Indices, float]]:
    """Each set of several objects that no row of `probes` tells apart, and the share done."""
    objects = np.arange(probes.shape[1])
    sets = np.zeros_like(objects)
    for probe in probes:
        order = np.lexsort((probe[objects], sets))
        objects, sets = objects[order], sets[order]
        values = probe[objects]
        starts = (sets[1:] != sets[:-1]) | ~_agree(values[1:], values[:-1], zero)
        sets = np.concatenate([[0], np.cumsum(starts)])
        shared = np.bincount(sets)[sets] > 1
        objects, sets = objects[shared], sets[shared]
        if not len(objects):
            return
    alike = np.split(objects, np.flatnonzero(np.diff(sets)) + 1)
    for index, members in enumerate(alike):
        yield np.sort(members), index / len(alike)


def _same_rows(matrix: Dissimilarities, first: Indices, others: Indices, zero: float) -> Mask:
    row, same = matrix.block(first), np.empty(len(others), bool)
    for part in row_blocks(len(others), len(matrix)):
        same[part] = _agree(matrix.block(others[part]), row, zero).all(axis=1)
    return same


def _agree(one: Entries, other: Entries, zero: float) -> Mask:
    larger = np.maximum(one, other)
    return larger - np.minimum(one, other) <= zero + np.multiply(larger, _ROUNDING, dtype=float)
