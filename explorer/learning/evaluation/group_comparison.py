"""From classes and replicate groups to a `GroupTest`: which objects and classes enter each test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.dissimilarities import DenseMatrix, Dissimilarities, typical_value
from explorer.core.errors import InputError
from explorer.core.landmarks import affordable, landmarked, measured_strips
from explorer.core.progress import Progress, Step, within
from explorer.core.wording import counted, listed
from explorer.learning.evaluation.group_test import GroupTest, PairTest
from explorer.learning.evaluation.permanova import permanova
from explorer.learning.evaluation.permdisp import Medians, class_medians, permdisp
from explorer.learning.evaluation.permutations import Design, design_of, sample_of
from explorer.learning.sampling.draws import replicate_sets

MOST_OBJECTS = 20_000
MOST_CLASSES = 1_000
MOST_PERMUTATIONS = 1_000_000
MOST_PAIRED_CLASSES = 10
# Landmark data is tested on the true entries of a sample.
_MEASURING_SECONDS, _FEWEST_MEASURED, _MOST_MEASURED = 10.0, 300, 5_000


@dataclass(frozen=True, eq=False)
class _Objects:
    """The objects of one test. Their codes number `names`, and no class is empty."""

    dissimilarities: Dissimilarities
    codes: Indices
    names: tuple[str, ...]
    groups: Indices

    def among(self, objects: Indices) -> "_Objects":
        present, codes = np.unique(self.codes[objects], return_inverse=True)
        names = tuple(str(self.names[code]) for code in present)
        return _Objects(self.dissimilarities.subset(objects), codes, names, self.groups[objects])


def compare(
    dissimilarities: Dissimilarities,
    codes: Indices,
    classes: Sequence[str],
    groups: Indices | None,
    permutations: int,
    seed: int,
    progress: Progress,
) -> GroupTest:
    n = len(dissimilarities)
    codes, groups = np.asarray(codes), np.full(n, -1) if groups is None else np.asarray(groups)
    _check_request(n, codes, groups, permutations)
    groups = replicate_sets(groups, n)
    rng = np.random.default_rng(seed)
    chosen = labelled = np.flatnonzero(codes >= 0)
    most, measured = MOST_OBJECTS, landmarked(dissimilarities) is not None
    if measured:
        side = int(affordable(dissimilarities, _MEASURING_SECONDS) ** 0.5) // 100 * 100
        most = min(max(side, _FEWEST_MEASURED, 3 * len(classes)), _MOST_MEASURED)
    if len(labelled) > most:
        chosen = labelled[sample_of(codes[labelled], groups[labelled], most, rng)]
    tested = _Objects(dissimilarities, codes, tuple(classes), groups).among(chosen)
    design = _checked_design(tested, permutations)
    if measured:
        held = _measured_once(tested.dissimilarities, within(progress, 0, 0.3))
        tested, progress = replace(tested, dissimilarities=held), within(progress, 0.3, 1)
    scale = typical_value(tested.dissimilarities)

    paired = 2 < len(tested.names) <= MOST_PAIRED_CLASSES
    main = within(progress, 0, 0.65 if paired else 1)
    location = permanova(tested.dissimilarities, scale, design, rng, within(main, 0, 0.3))
    if location is None:
        raise InputError(
            "All objects of a class are identical, in every class, so there is no scatter to "
            "measure a difference against. Check that the matrix was not computed from the classes."
        )
    medians = class_medians(tested.dissimilarities, scale, tested.codes, within(main, 0.3, 0.4))
    compared, f, p = _dispersion(tested, scale, medians, permutations, rng, within(main, 0.4, 1))
    pairs = _pairs(tested, scale, permutations, rng, within(progress, 0.65, 1)) if paired else ()
    sizes = np.bincount(tested.codes)
    return GroupTest(
        n_objects=len(chosen),
        n_labelled=len(labelled),
        classes=tested.names,
        sizes=tuple(sizes.tolist()),
        scheme=design.scheme,
        permutations=design.size - 1,
        exact=design.exact,
        smallest_p=design.smallest_p,
        pseudo_f=location.pseudo_f,
        r_squared=location.r_squared,
        p=location.p,
        dispersion_objects=compared,
        dispersion_f=f,
        dispersion_p=p,
        spreads=tuple((np.bincount(tested.codes, medians.distances) / sizes * scale).tolist()),
        pairs=pairs,
    )


def _measured_once(dissimilarities: Dissimilarities, progress: Progress) -> DenseMatrix:
    """The tests pass over the true entries many times."""
    n = len(dissimilarities)
    values = np.empty((n, n), np.float32)
    for part in measured_strips(dissimilarities, n, n):
        progress(Step(part.start / n, "Comparing a sample of the objects"))
        values[part, part.start :] = dissimilarities.block(part, np.arange(part.start, n))
        values[part.stop :, part] = values[part, part.stop :].T
    return DenseMatrix(values)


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


def _checked_design(tested: _Objects, permutations: int) -> Design:
    k = len(tested.names)
    if k < 2:
        found = f"Every class given is {listed(tested.names)}" if k else "No object has a class"
        raise InputError(f"{found}, so there is nothing to compare. Give at least two classes.")
    if k == len(tested.codes):
        raise InputError(
            "Every object is in a class of its own, so there is no scatter within classes to "
            "measure a difference against. Choose a column whose values repeat."
        )
    if k > MOST_CLASSES:
        raise InputError(
            f"There are {k:,} classes, and at most {MOST_CLASSES:,} can be compared. Choose a "
            "column with fewer values."
        )
    design = design_of(tested.codes, tested.groups, permutations)
    if design.smallest_p == 1:
        raise InputError(
            "The replicate groups leave no other way to divide the objects into these classes, as "
            "when each class is a single group. A difference between classes cannot then be told "
            "from one between groups. Choose another column for the replicates, or add groups."
        )
    return design


def _comparable_spreads(tested: _Objects, permutations: int) -> tuple[_Objects, Design] | None:
    """The largest part of the objects on which PERMDISP keeps its error rate.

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
    """The number of objects, F and p."""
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
    couples, found = list(combinations(range(len(tested.names)), 2)), []
    for done, couple in enumerate(couples):
        two = tested.among(np.flatnonzero(np.isin(tested.codes, couple)))
        design = design_of(two.codes, two.groups, permutations)
        share = within(progress, done / len(couples), (done + 1) / len(couples))
        if result := permanova(two.dissimilarities, scale, design, rng, share):
            found.append((two.names, result, design.smallest_p))
    adjusted = holm(np.array([result.p for _, result, _ in found])).tolist()
    return tuple(
        PairTest(names[0], names[1], result.pseudo_f, result.r_squared, result.p, p, smallest)
        for (names, result, smallest), p in zip(found, adjusted, strict=True)
    )


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment for testing several hypotheses."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
