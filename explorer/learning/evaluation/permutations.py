"""The labellings that a study's design makes as likely as the real one, if classes do not differ.

The objects of one replicate group and one class are a unit, which always moves whole. Groups that
are a single unit trade classes with each other. The units of any other group, its arms, trade only
within that group. Units that trade with each other form a stratum.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Indices, Mask
from explorer.core.progress import Progress, within
from explorer.learning.evaluation.group_kernels import shuffle
from explorer.learning.evaluation.group_results import Scheme

# Each batch of labellings costs one pass over the matrix, and 9 bytes a cell.
_BATCH_CELLS = 5_000_000
_BATCH_WIDTH = 1024
# Beyond e**30 labellings, their exact number has no bearing on p.
_COUNTLESS = 30
_FEWEST_SAMPLED_GROUPS = 10


@dataclass(frozen=True, eq=False)
class Design:
    """The ways in which a study's labels may be shuffled.

    `units` gives each object's unit. Units are sorted by stratum, with the bounds `strata`.

    `varied` marks the objects whose group holds several classes. `size` counts the labellings to
    try, the real one included; if `exact`, there are no others.
    """

    units: Indices
    unit_codes: Indices
    strata: Indices
    varied: Mask
    scheme: Scheme
    size: int
    exact: bool
    smallest_p: float

    @property
    def unit_strata(self) -> Indices:
        """Each unit's stratum."""
        return np.repeat(np.arange(len(self.strata) - 1), np.diff(self.strata))

    def batches(
        self, rng: np.random.Generator, progress: Progress, columns: int = 1
    ) -> Iterator[tuple[Indices, Progress]]:
        """Yield labellings, (objects, some), with their share of the progress; the real one first.

        Batches are smaller if the caller turns each labelling into several `columns`.
        """
        width = min(_BATCH_WIDTH, max(1, _BATCH_CELLS // (len(self.units) * columns)))
        every = self._every_labelling()
        for start in range(0, self.size, width):
            count = min(width, self.size - start)
            if self.exact:
                labels = np.array(list(itertools.islice(every, count))).T
            else:
                labels = np.repeat(self.unit_codes[:, None], count, axis=1)
                shuffle(labels, self.strata, rng)
                if start == 0:
                    labels[:, 0] = self.unit_codes
            share = within(progress, start / self.size, (start + count) / self.size)
            yield np.ascontiguousarray(labels[self.units]), share

    def of_units(self, permutations: int) -> "Design":
        """Return the design whose labellings give each object the number of another unit."""
        count = _count(_log_factorials(np.diff(self.strata)))
        size = min(count, permutations + 1)
        codes = np.arange(len(self.unit_codes))
        return replace(self, unit_codes=codes, size=size, exact=size == count)

    def p_value(self, as_extreme: int) -> float:
        """Compute p from how many labellings, the real one included, are at least as extreme."""
        return max(as_extreme / self.size, self.smallest_p)

    def _every_labelling(self) -> Iterator[Indices]:
        """Yield all labellings, like an odometer with a wheel of arrangements for each stratum."""
        real = [part.tolist() for part in np.split(self.unit_codes, self.strata[1:-1])]
        wheels = [list(part) for part in real]
        while True:
            yield np.fromiter(itertools.chain(*wheels), self.unit_codes.dtype)
            for wheel, start in zip(wheels, real, strict=True):
                _advance(wheel)
                if wheel != start:
                    break


def design_of(codes: Indices, groups: Indices, permutations: int, numeric: bool = False) -> Design:
    """Work out the units, the strata and the number of labellings to try.

    `codes` number the classes from 0, and none is empty. If `numeric`, each is a number.
    """
    n, k = len(codes), int(codes.max()) + 1
    _, first, groups = np.unique(groups, return_index=True, return_inverse=True)
    varied = (np.bincount(groups, codes != codes[first][groups]) > 0)[groups]
    stratum = np.where(varied, groups + 1, 0).astype(np.int64)
    keys = stratum * n + np.where(varied, codes, groups)
    _, leaders, units = np.unique(keys, return_index=True, return_inverse=True)
    _, starts, unit_strata = np.unique(stratum[leaders], return_index=True, return_inverse=True)
    unit_codes = codes[leaders].astype(np.min_scalar_type(k - 1))

    cells, counts = np.unique(unit_strata * k + unit_codes, return_counts=True)
    log_count = _log_factorials(np.bincount(unit_strata)) - _log_factorials(counts)
    count = _count(log_count)
    # Classes with equally many units in every stratum can swap names, which changes no statistic.
    profiles: list[list[tuple[int, int]]] = [[] for _ in range(k)]
    for cell, units_in_cell in zip(cells.tolist(), counts.tolist(), strict=True):
        profiles[cell % k].append((cell // k, units_in_cell))
    twins = np.array(list(Counter(map(tuple, profiles)).values()))
    partitions = count if numeric else _count(log_count - _log_factorials(twins))

    scheme: Scheme = "free" if len(first) == n else "whole"
    if varied.any():
        scheme = "mixed" if len(np.unique(codes[~varied])) > 1 else "within"
    size = min(count, permutations + 1)
    strata = np.append(starts, len(leaders))
    smallest_p = 1 / min(size, partitions)
    return Design(units, unit_codes, strata, varied, scheme, size, size == count, smallest_p)


def has_unequal_arms(codes: Indices, groups: Indices) -> bool:
    """Tell whether some group holds more objects of one of its classes than of another."""
    k = int(codes.max(initial=0)) + 1
    arms, sizes = np.unique(groups.astype(np.int64) * k + codes, return_counts=True)
    return bool(np.any((np.diff(arms // k) == 0) & (np.diff(sizes) != 0)))


def one_of_each(copies: Indices, groups: Indices, rng: np.random.Generator) -> Indices:
    """Pick one object from each set of copies.

    It is drawn by lot, as the first would favour one class in a sorted table. Replicates share a
    lot, so a group that was entered twice under two names is not split between them.
    """
    _, groups = np.unique(groups, return_inverse=True)
    order = np.lexsort((rng.random(len(groups)), rng.random(len(groups))[groups]))
    return np.sort(order[np.unique(copies[order], return_index=True)[1]])


def sample_of(codes: Indices, groups: Indices, most: int, rng: np.random.Generator) -> Indices:
    """Draw about `most` objects in whole groups: the same share of each class, more of rare ones.

    Groups are thinned only where they are so large that too few of them would be left.
    """
    _, groups = np.unique(groups, return_inverse=True)
    rarity = np.argsort(np.argsort(np.bincount(codes)))
    rarest = np.full(groups.max() + 1, len(rarity))
    np.minimum.at(rarest, groups, rarity[codes])
    chosen = _share_of_each(rarest, most / len(codes), _FEWEST_SAMPLED_GROUPS, rng)
    objects = np.flatnonzero(np.isin(groups, chosen))
    if len(objects) <= 1.1 * most:
        return objects
    cells = groups[objects] * len(rarity) + codes[objects]
    return objects[_share_of_each(cells, most / len(objects), 1, rng)]


def _share_of_each(kinds: Indices, share: float, fewest: int, rng: np.random.Generator) -> Indices:
    order = rng.permutation(len(kinds))
    order = order[np.argsort(kinds[order], kind="stable")]
    _, starts, sizes = np.unique(kinds[order], return_index=True, return_counts=True)
    rank = np.arange(len(kinds)) - np.repeat(starts, sizes)
    return np.sort(order[rank < np.repeat(np.maximum(np.round(share * sizes), fewest), sizes)])


def _count(logarithm: float) -> int:
    return round(math.exp(min(logarithm, _COUNTLESS)))


def _log_factorials(counts: Indices) -> float:
    return math.fsum(math.lgamma(count + 1) for count in counts.tolist())


def _advance(labels: list[int]) -> None:
    """Step to the next arrangement in dictionary order; after the last comes the first."""
    pivot = len(labels) - 2
    while pivot >= 0 and labels[pivot] >= labels[pivot + 1]:
        pivot -= 1
    if pivot >= 0:
        other = len(labels) - 1
        while labels[other] <= labels[pivot]:
            other -= 1
        labels[pivot], labels[other] = labels[other], labels[pivot]
    labels[pivot + 1 :] = labels[pivot + 1 :][::-1]
