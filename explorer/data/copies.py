"""Exact copies among the objects, which no split may part."""

import numpy as np

from explorer.core.arrays import Indices, Mask
from explorer.core.matrix.copies import identical_items, remembered
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, silent
from explorer.data.objects import Objects


def copy_codes(
    dissimilarities: Dissimilarities, objects: Objects | None = None, progress: Progress = silent
) -> Indices | None:
    """Give each object a number that only its copies share; None if there are no copies.

    Copies have identical values or, in a stored matrix, identical rows but for rounding.
    `objects` are those that the dissimilarities were computed from. Only the first call for the
    same data searches it, and pairs that were set by hand change nothing.
    """
    firsts = dissimilarities.first_copies(progress)
    if objects is not None:
        # Under a measure of the user's own, identical objects need not have identical rows.
        identical = identical_objects(objects, progress)
        if (firsts[identical] != firsts).any():
            firsts = _joined(firsts, identical)
    present = np.bincount(firsts) > 0
    return (np.cumsum(present) - 1)[firsts] if present.sum() < len(firsts) else None


def identical_objects(objects: Objects, progress: Progress) -> Indices:
    """Return the first object whose values are identical to each one's."""
    return remembered(objects, lambda: identical_items(objects.items, len(objects.items), progress))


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
    """Number the sets that two groupings link, however indirectly. Group -1 is no group."""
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
