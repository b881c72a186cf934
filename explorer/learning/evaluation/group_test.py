"""Do these groups differ? PERMANOVA and PERMDISP, with permutations that respect replicates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from explorer.core.arrays import Indices
from explorer.core.dissimilarities import Dissimilarities
from explorer.core.progress import Progress, silent

Scheme = Literal["free", "whole", "within", "mixed"]
"""What is shuffled: all labels, whole replicate groups, labels within each group, or both."""


@dataclass(frozen=True)
class PairTest:
    """PERMANOVA of two classes alone. `adjusted_p` is Holm's, over all pairs."""

    first: str
    second: str
    pseudo_f: float
    r_squared: float
    p: float
    adjusted_p: float
    smallest_p: float


@dataclass(frozen=True)
class GroupTest:
    """The outcome of both tests, on `n_objects` of the `n_labelled` objects that have a class.

    The two counts differ where a sample was tested. `sizes` and `spreads`, the mean distances to
    the class's centre, follow `classes`. `permutations` is the number of other labellings tried;
    if `exact`, these are all that the design has. No p can lie below `smallest_p`.
    PERMDISP uses `dispersion_objects` of the objects: it leaves out tiny classes, and the smaller
    part of a mixed design. Where spreads cannot be compared, that is 0, and its F and p are None.
    `pairs` is filled for 3 to 10 classes, without pairs that have no scatter within.
    """

    n_objects: int
    n_labelled: int
    classes: tuple[str, ...]
    sizes: tuple[int, ...]
    scheme: Scheme
    permutations: int
    exact: bool
    smallest_p: float
    pseudo_f: float
    r_squared: float
    p: float
    dispersion_f: float | None
    dispersion_p: float | None
    spreads: tuple[float, ...]
    pairs: tuple[PairTest, ...]
    dispersion_objects: int = 0


def compare_groups(
    dissimilarities: Dissimilarities,
    codes: Indices,
    classes: Sequence[str],
    groups: Indices | None = None,
    permutations: int = 999,
    seed: int = 0,
    progress: Progress = silent,
) -> GroupTest:
    """Tests whether the classes differ in place (PERMANOVA) and in spread (PERMDISP).

    `codes` index `classes`; objects with -1 and classes without objects are left out. `groups`
    numbers each object's replicate group, with -1 for an object that has no replicates.
    """
    # A study that only holds a result must open without numba.
    from explorer.learning.evaluation.group_comparison import compare

    return compare(dissimilarities, codes, classes, groups, permutations, seed, progress)
