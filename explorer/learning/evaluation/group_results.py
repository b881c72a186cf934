"""The terms and the results of a group test, as frozen values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from explorer.core.arrays import Floats, Indices

Scheme = Literal["free", "whole", "within", "mixed"]
"""What is shuffled: all labels, whole replicate groups, the arms within each group, or both."""


@dataclass(frozen=True, eq=False)
class Term:
    """A column of the design. `codes` index its distinct values, `names`; -1 is no value.

    With `numbers`, the number that each name stands for, it is a covariate.
    """

    title: str
    codes: Indices
    names: Sequence[str]
    numbers: Floats | None = None


@dataclass(frozen=True)
class Adjustment:
    """A column that a test was adjusted for, as a number or as categories."""

    title: str
    numeric: bool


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

    They differ where a sample was tested, or some were set aside.
    `sizes` and `spreads`, the mean distances to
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
    numeric: bool = False
    """A number was tested, so there are no classes, spreads or pairs."""
    adjusted_for: tuple[Adjustment, ...] = ()
    n_incomplete: int = 0
    """Objects beyond `n_labelled` that lack a value in a column adjusted for."""
    n_units: int = 0
    """How many objects, arms or groups were exchanged; 0 in a test from format 2."""
    n_set_aside: int = 0
    """Objects that an adjusted test left out, as their groups are shuffled the other way."""
    by_centroids: bool = False
    """For p, each unit of replicates stood as its centroid."""
    n_copies: int = 0
    """Objects that repeat another exactly. They are in `n_labelled` only if independent."""
    independent_copies: bool = False
