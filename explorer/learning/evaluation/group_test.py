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
    """Test whether classes differ in place (PERMANOVA) and in spread (PERMDISP).

    Parameters
    ----------
    dissimilarities : Dissimilarities
        Among all objects, as from `as_dissimilarities`.
    codes : ndarray of shape (n_objects,)
        Each object's index into `classes`, or -1 for none.
    classes : sequence
        The classes' names. Those without objects are left out.
    groups : ndarray of shape (n_objects,) or None
        Replicates share a number. -1 marks an object without replicates.
    permutations : int, default=999
        How many other labellings to try, if the design has so many.
    seed : int, default=0
        Draws the permutations, and the sample of a large set.
    progress : callable, optional
        Receives each step, and may raise `Cancelled`.

    Returns
    -------
    GroupTest
        The outcome of both tests.

    Raises
    ------
    InputError
        If there are fewer than two classes, or the design leaves nothing to test.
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
    """Test categories or a number, after the terms in `adjust_for`.

    Objects that share a number in `copies` count once, unless they are `independent_copies`.
    """
    # A study that only holds a result must open without numba.
    from explorer.learning.evaluation.group_comparison import compare

    return compare(
        dissimilarities,
        *(term, adjust_for, groups, copies, independent_copies, permutations, seed, progress),
    )
