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
    """PERMANOVA of two classes alone.

    Attributes
    ----------
    first, second : str
        The classes' names.
    pseudo_f, r_squared, p, smallest_p : float
        As in `GroupTest`.
    adjusted_p : float
        `p` after Holm's adjustment over all pairs.
    """

    first: str
    second: str
    pseudo_f: float
    r_squared: float
    p: float
    adjusted_p: float
    smallest_p: float


@dataclass(frozen=True)
class GroupTest:
    """The outcome of PERMANOVA and PERMDISP.

    Attributes
    ----------
    n_objects, n_labelled : int
        How many objects were tested, and how many have a class. They differ where a sample was
        tested, or some were set aside.
    classes, sizes, spreads : tuple
        Each class's name, number of objects and mean distance to its centre.
    scheme : {"free", "whole", "within", "mixed"}
        What was shuffled: all labels, whole replicate groups, the arms within each, or both.
    permutations : int
        The number of other labellings tried.
    exact : bool
        Whether these are all that the design has.
    smallest_p : float
        The least p that the design and the permutations allow.
    pseudo_f, r_squared, p : float
        PERMANOVA's statistic, share of the variation explained, and p-value.
    dispersion_f, dispersion_p : float or None
        PERMDISP's statistic and p-value; None where spreads cannot be compared.
    dispersion_objects : int
        How many objects PERMDISP used. It leaves out tiny classes, and the smaller part of a mixed
        design.
    pairs : tuple of PairTest
        Filled for 3 to 10 classes, without pairs that have no scatter within.
    numeric : bool
        Whether a number was tested, so that there are no classes, spreads or pairs.
    adjusted_for : tuple of Adjustment
        The columns whose effect was taken out first.
    n_incomplete : int
        Objects beyond `n_labelled` that lack a value in a column adjusted for.
    n_units : int
        How many objects, arms or groups were exchanged; 0 in a test from format 2.
    n_set_aside : int
        Objects that an adjusted test left out, as their groups are shuffled the other way.
    by_centroids : bool
        Whether, for p, each unit of replicates stood as its centroid.
    n_copies : int
        Objects that repeat another exactly.
    independent_copies : bool
        Whether those counted as independent observations, and so are in `n_labelled`.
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
    adjusted_for: tuple[Adjustment, ...] = ()
    n_incomplete: int = 0
    n_units: int = 0
    n_set_aside: int = 0
    by_centroids: bool = False
    n_copies: int = 0
    independent_copies: bool = False
