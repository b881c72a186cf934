"""Do these groups differ? PERMANOVA and PERMDISP, with permutations that respect replicates."""

from collections.abc import Sequence

from explorer.core.arrays import Indices
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, silent
from explorer.learning.evaluation.defaults import DEFAULT_PERMUTATIONS
from explorer.learning.evaluation.group_results import Adjustment, GroupTest, PairTest, Scheme, Term

__all__ = [
    "Adjustment",
    "GroupTest",
    "PairTest",
    "Scheme",
    "Term",
    "compare_groups",
    "compare_term",
]


def compare_groups(
    dissimilarities: Dissimilarities,
    codes: Indices,
    classes: Sequence[str],
    groups: Indices | None = None,
    permutations: int = DEFAULT_PERMUTATIONS,
    seed: int = 0,
    progress: Progress = silent,
) -> GroupTest:
    """Tests whether the classes differ in place (PERMANOVA) and in spread (PERMDISP).

    `codes` index `classes`; objects with -1 and classes without objects are left out. `groups`
    numbers each object's replicate group, with -1 for an object that has no replicates.
    """
    term = Term("", codes, classes)
    return compare_term(dissimilarities, term, groups, permutations, seed, progress)


def compare_term(
    dissimilarities: Dissimilarities,
    term: Term,
    groups: Indices | None = None,
    permutations: int = DEFAULT_PERMUTATIONS,
    seed: int = 0,
    progress: Progress = silent,
    *,
    adjust_for: Sequence[Term] = (),
    copies: Indices | None = None,
    independent_copies: bool = False,
) -> GroupTest:
    """Tests categories or a number, after the terms in `adjust_for`.

    Objects that share a number in `copies` count once, unless they are `independent_copies`.
    """
    # A study that only holds a result must open without numba.
    from explorer.learning.evaluation.group_comparison import compare

    return compare(
        dissimilarities,
        *(term, adjust_for, groups, copies, independent_copies, permutations, seed, progress),
    )
