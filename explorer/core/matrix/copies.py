"""The search for exact copies: identical items, or identical rows of a matrix."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from explorer.core.arrays import Indices, Mask, row_blocks
from explorer.core.matrix import limits
from explorer.core.matrix.blocks import Blocks, Entries
from explorer.core.progress import Progress, Step

_TEXT = "Looking for copies"
# What a matrix product leaves between equal vectors, relative to a small dissimilarity.
_ROUNDING = 1e-6
_ITEMS_A_REPORT = 1_000
_FOUND: WeakKeyDictionary[Any, Indices] = WeakKeyDictionary()


def remembered(key: object, find: Callable[[], Indices]) -> Indices:
    """Search once for each `key`, for as long as it lives."""
    if type(key).__hash__ is None:
        return find()
    if key not in _FOUND:
        _FOUND[key] = find()
    return _FOUND[key]


def identical_items(items: Iterable[Any], n: int, progress: Progress) -> Indices:
    """Find the first item that is identical to each."""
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


def identical_rows(matrix: Blocks, probes: Entries | None, progress: Progress) -> Indices:
    """Find the first object with the same row as each."""
    n = len(matrix)
    firsts = np.arange(n)
    if n < 2:
        return firsts
    probes = matrix.probe_rows() if probes is None else probes
    positive = probes[probes > 0]
    zero = _ROUNDING * float(np.quantile(positive, 0.1)) if positive.size else 0.0
    for members, done in _alike_in(probes, zero):
        while len(members) > 1:
            progress(Step(done, _TEXT))
            first, others = members[:1], members[1:]
            same = matrix.block(first, others)[0] <= zero
            if n <= limits.WHOLE_ROWS.most:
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


def _same_rows(matrix: Blocks, first: Indices, others: Indices, zero: float) -> Mask:
    row, same = matrix.block(first), np.empty(len(others), bool)
    for part in row_blocks(len(others), len(matrix)):
        same[part] = _agree(matrix.block(others[part]), row, zero).all(axis=1)
    return same


def _agree(one: Entries, other: Entries, zero: float) -> Mask:
    larger = np.maximum(one, other)
    return larger - np.minimum(one, other) <= zero + np.multiply(larger, _ROUNDING, dtype=float)
