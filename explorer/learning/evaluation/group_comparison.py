"""From columns and replicate groups to a `GroupTest`: which objects and classes enter each test."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.building import from_square
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import replicate_sets
from explorer.core.progress import Progress, within
from explorer.core.wording import counted, listed, quoted
from explorer.learning.evaluation.group_results import Adjustment, GroupTest, PairTest, Term
from explorer.learning.evaluation.permanova import Permanova, is_testable, permanova, regression
from explorer.learning.evaluation.permdisp import Medians, class_medians, permdisp
from explorer.learning.evaluation.permutations import (
    Design,
    design_of,
    has_unequal_arms,
    one_of_each,
    sample_of,
)

MOST_CLASSES = 1_000
MOST_PERMUTATIONS = 1_000_000
MOST_PAIRED_CLASSES = 10


@dataclass(frozen=True, eq=False)
class _Objects:
    """The objects of one test. Each has a value of every term, and every value has an object."""

    dissimilarities: Dissimilarities
    term: Term
    adjust_for: Sequence[Term]
    groups: Indices

    @property
    def codes(self) -> Indices:
        return self.term.codes

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.term.names)

    @property
    def numeric(self) -> bool:
        return self.term.numbers is not None

    @cached_property
    def one_way(self) -> bool:
        """Whether shuffling the labels will do, which needs no design matrix.

        It will not if a group's arms differ in size: each swap would then shift the group's weight
        between the classes, and differences between groups would hide any effect.
        """
        return not (self.numeric or self.adjust_for or has_unequal_arms(self.codes, self.groups))

    def among(self, objects: Indices) -> "_Objects":
        term, *adjust_for = (_term_among(t, objects) for t in (self.term, *self.adjust_for))
        subset = self.dissimilarities.subset(objects)
        return _Objects(subset, term, adjust_for, self.groups[objects])

    def of_one_kind(self) -> "_Objects":
        """For an adjusted test: the groups with several arms, or else those with one.

        Residuals within groups and between them vary by different amounts, and a model fitted to
        both raises false alarms. The kind with more units is taken, if it can be tested.
        """
        if not self.adjust_for or len(self.names) < 2:
            return self
        design = design_of(self.codes, self.groups, 1)
        if design.varied.all() or not design.varied.any():
            return self
        kinds = [design.varied, ~design.varied]
        kinds.sort(key=lambda kind: -len(np.unique(design.units[kind])))
        parts = [self.among(np.flatnonzero(k)) for k in kinds if np.ptp(self.codes[k]) > 0]
        return next((p for p in parts if is_testable(p.term, p.adjust_for, p.design(1))), parts[0])

    def design(self, permutations: int) -> Design:
        design = design_of(self.codes, self.groups, permutations, self.numeric)
        return design if self.one_way else design.of_units(permutations)

    def location(
        self, scale: float, design: Design, rng: np.random.Generator, progress: Progress
    ) -> Permanova | None:
        if self.one_way:
            return permanova(self.dissimilarities, scale, design, rng, progress)
        terms = self.term, self.adjust_for
        return regression(self.dissimilarities, scale, *terms, design, rng, progress)


def _term_among(term: Term, objects: Indices) -> Term:
    present, codes = np.unique(np.asarray(term.codes)[objects], return_inverse=True)
    numbers = None if term.numbers is None else term.numbers[present]
    return Term(term.title, codes, tuple(str(term.names[code]) for code in present), numbers)


def compare(
    dissimilarities: Dissimilarities,
    term: Term,
    adjust_for: Sequence[Term],
    groups: Indices | None,
    copies: Indices | None,
    independent_copies: bool,
    permutations: int,
    seed: int,
    progress: Progress,
) -> GroupTest:
    """Run the tests that `compare_term` describes."""
    n = len(dissimilarities)
    groups = np.full(n, -1) if groups is None else np.asarray(groups)
    _check_request(n, term.codes, groups, permutations)
    everything = _Objects(dissimilarities, term, adjust_for, replicate_sets(groups, n))
    rng = np.random.default_rng(seed)

    given = np.array([np.asarray(each.codes) >= 0 for each in (term, *adjust_for)])
    kept = complete = np.flatnonzero(given.all(axis=0))
    if given[0].any() and not len(complete):
        raise InputError(
            f"No object has a value in {listed([each.title for each in adjust_for])} as well as in "
            "the tested column. Adjust for fewer columns."
        )
    n_copies = 0 if copies is None else len(complete) - len(np.unique(copies[complete]))
    if copies is not None and n_copies and not independent_copies:
        kept = complete[one_of_each(copies[complete], everything.groups[complete], rng)]
    try:
        test = _tested(everything.among(kept), permutations, rng, progress)
    except InputError as refusal:
        if len(kept) == len(complete):
            raise
        raise InputError(
            f"{refusal} Exact copies were counted once, which left {len(kept):,} of the "
            f"{len(complete):,} objects; say so if they are independent observations."
        ) from None
    return replace(
        test,
        n_incomplete=int(given[0].sum()) - len(complete),
        n_copies=n_copies,
        independent_copies=independent_copies,
    )


def _tested(
    labelled: _Objects, permutations: int, rng: np.random.Generator, progress: Progress
) -> GroupTest:
    sample = _sampled(labelled, rng)
    _check_terms(sample)
    tested = sample.of_one_kind()
    design = _checked_design(tested, permutations)
    if labelled.dissimilarities.is_approximate:
        # The tests pass over the true entries many times.
        everyone, text = np.arange(len(tested.codes)), "Comparing a sample of the objects"
        held = from_square(tested.dissimilarities.square(everyone, within(progress, 0, 0.3), text))
        tested, progress = replace(tested, dissimilarities=held), within(progress, 0.3, 1)
    scale = tested.dissimilarities.typical_value

    paired = not tested.numeric and 2 < len(tested.names) <= MOST_PAIRED_CLASSES
    main = within(progress, 0, 0.65 if paired else 1)
    location = tested.location(scale, design, rng, within(main, 0, 1 if tested.numeric else 0.3))
    if location is None:
        cause = (
            "All objects of a class are identical, in every class"
            if not (tested.numeric or tested.adjust_for)
            else "The columns account for all of the variation"
        )
        raise InputError(
            f"{cause}, so there is no scatter to measure a difference against. Check that the "
            "matrix was not computed from the labels."
        )
    test = GroupTest(
        n_objects=len(tested.codes),
        n_labelled=len(labelled.codes),
        classes=(),
        sizes=(),
        scheme=design.scheme,
        permutations=design.size - 1,
        exact=design.exact,
        smallest_p=design.smallest_p,
        pseudo_f=location.pseudo_f,
        r_squared=location.r_squared,
        p=location.p,
        dispersion_f=None,
        dispersion_p=None,
        spreads=(),
        pairs=(),
        numeric=tested.numeric,
        adjusted_for=tuple(Adjustment(t.title, t.numbers is not None) for t in tested.adjust_for),
        n_units=len(design.unit_codes),
        by_centroids=not tested.one_way and design.scheme != "free",
        n_set_aside=len(sample.codes) - len(tested.codes),
    )
    if tested.numeric:
        return test
    medians = class_medians(tested.dissimilarities, scale, tested.codes, within(main, 0.3, 0.4))
    compared, f, p = _dispersion(tested, scale, medians, permutations, rng, within(main, 0.4, 1))
    pairs = _pairs(tested, scale, permutations, rng, within(progress, 0.65, 1)) if paired else ()
    sizes = np.bincount(tested.codes)
    return replace(
        test,
        classes=tested.names,
        sizes=tuple(sizes.tolist()),
        dispersion_objects=compared,
        dispersion_f=f,
        dispersion_p=p,
        spreads=tuple((np.bincount(tested.codes, medians.distances) / sizes * scale).tolist()),
        pairs=pairs,
    )


def _sampled(labelled: _Objects, rng: np.random.Generator) -> _Objects:
    """Take all the objects, or a sample of as many as can be tested in good time."""
    terms = (labelled.term, *labelled.adjust_for)
    columns = max(1, sum(len(t.names) - 1 if t.numbers is None else 1 for t in terms))
    # The time of a design matrix grows with its columns, and with the square of the objects.
    most = (
        limits.GROUP_TEST.most
        if labelled.one_way
        else max(int(limits.GROUP_TEST.most / columns**0.5), 3 * columns)
    )
    if labelled.dissimilarities.is_approximate:
        side = labelled.dissimilarities.sample_size(limits.MEASURED_GROUP_TEST) // 100 * 100
        most = min(max(side, 3 * (columns + 1)), limits.MEASURED_GROUP_TEST.most, most)
    if len(labelled.codes) <= most:
        return labelled
    kinds = np.zeros_like(labelled.codes) if labelled.numeric else labelled.codes
    return labelled.among(sample_of(kinds, labelled.groups, most, rng))


def _check_request(n: int, codes: Indices, groups: Indices, permutations: int) -> None:
    if not 1 <= permutations <= MOST_PERMUTATIONS:
        raise InputError(
            f"The test cannot run with {permutations:,} permutations. Give a number from 1 to "
            f"{MOST_PERMUTATIONS:,}; 999 is usual."
        )
    for what, values in ("classes", codes), ("replicate groups", groups):
        if len(values) != n:
            raise InputError(
                f"There are {counted(n, 'object')}, but {what} for {len(values):,}. Give one for "
                "each object."
            )


def _check_terms(tested: _Objects) -> None:
    k = len(tested.names)
    if k < 2:
        found = f"Every class given is {listed(tested.names)}" if k else "No object has a class"
        raise InputError(f"{found}, so there is nothing to compare. Give at least two classes.")
    if k == len(tested.codes) and not tested.numeric:
        raise InputError(
            "Every object is in a class of its own, so there is no scatter within classes to "
            "measure a difference against. Choose a column whose values repeat."
        )
    for term in tested.term, *tested.adjust_for:
        if term.numbers is None and len(term.names) > MOST_CLASSES:
            where = f" in {quoted(term.title)}" * bool(term.title)
            raise InputError(
                f"There are {len(term.names):,} classes{where}, and at most {MOST_CLASSES:,} can "
                "be compared. Choose a column with fewer values."
            )


def _checked_design(tested: _Objects, permutations: int) -> Design:
    design = tested.design(permutations)
    if design.smallest_p == 1:
        raise InputError(
            "The replicate groups leave no other way to divide the objects into these classes, as "
            "when each class is a single group. A difference between classes cannot then be told "
            "from one between groups. Choose another column for the replicates, or add groups. "
            "If the groups are sites or batches of independent objects, adjust for them instead."
        )
    return design


def _comparable_spreads(tested: _Objects, permutations: int) -> tuple[_Objects, Design] | None:
    """Find the largest part of the objects on which PERMDISP keeps its error rate.

    One or two units lie equally far from their centre, so a class needs three. Residuals are not
    exchangeable where centres draw both on groups of one class and on groups of several.
    """
    if len(tested.names) < 2:
        return None
    design = design_of(tested.codes, tested.groups, permutations)
    large = (np.bincount(design.unit_codes) >= 3)[tested.codes]
    if design.varied.any() and not design.varied.all():
        parts = [design.varied, ~design.varied]
    elif not large.all():
        parts = [large]
    else:
        return tested, design
    found = (_comparable_spreads(tested.among(np.flatnonzero(p)), permutations) for p in parts)
    return max(filter(None, found), key=lambda part: len(part[0].codes), default=None)


def _dispersion(
    tested: _Objects,
    scale: float,
    medians: Medians,
    permutations: int,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[int, float | None, float | None]:
    """Run PERMDISP, and return the number of objects that it compared, F and p."""
    if comparable := _comparable_spreads(tested, permutations):
        part, design = comparable
        if part is not tested:
            medians = class_medians(
                part.dissimilarities, scale, part.codes, within(progress, 0, 0.2)
            )
            progress = within(progress, 0.2, 1)
        if result := permdisp(part.dissimilarities, scale, medians, design, rng, progress):
            return len(part.codes), *result
    return 0, None, None


def _pairs(
    tested: _Objects, scale: float, permutations: int, rng: np.random.Generator, progress: Progress
) -> tuple[PairTest, ...]:
    """Run PERMANOVA on each pair of classes."""
    couples, found = list(combinations(range(len(tested.names)), 2)), []
    for done, couple in enumerate(couples):
        two = tested.among(np.flatnonzero(np.isin(tested.codes, couple))).of_one_kind()
        design = two.design(permutations)
        share = within(progress, done / len(couples), (done + 1) / len(couples))
        # The columns adjusted for may leave nothing of one pair's difference to test.
        with suppress(InputError):
            if result := two.location(scale, design, rng, share):
                found.append((two.names, result, design.smallest_p))
    adjusted = holm(np.array([result.p for _, result, _ in found])).tolist()
    return tuple(
        PairTest(names[0], names[1], result.pseudo_f, result.r_squared, result.p, p, smallest)
        for (names, result, smallest), p in zip(found, adjusted, strict=True)
    )


def holm(p: Floats) -> Floats:
    """Adjust p-values for testing several hypotheses, by Holm's step-down method."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
