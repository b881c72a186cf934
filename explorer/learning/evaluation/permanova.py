"""PERMANOVA (Anderson 2001): how much of the scatter lies between the classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.errors import InputError
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, within
from explorer.core.wording import listed
from explorer.learning.evaluation.group_kernels import add_classmates, class_sums, class_weights
from explorer.learning.evaluation.group_results import Term
from explorer.learning.evaluation.permutations import Design

_TEXT = "Comparing the groups"
# Sums of squares this close are a tie that rounding has split.
_TIE = 1e-11
# The same for ratios of sums of squares, in a test with a design matrix.
_RATIO_TIE = 1e-9
# Less than this share of a column's length, or of the scatter, is rounding.
_NOTHING = 1e-7
# Tall blocks keep the matrix product busy.
_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True)
class Permanova:
    """The outcome of one PERMANOVA."""

    pseudo_f: float
    r_squared: float
    p: float


def squared_rows(
    dissimilarities: Dissimilarities,
    scale: float,
    text: str,
    progress: Progress,
    *,
    upper: bool,
    cells: int | None = None,
) -> Iterator[tuple[slice, Floats]]:
    """Yield blocks of rows of `(D / scale)²`; if `upper`, from the first row's diagonal on."""
    n = len(dissimilarities)
    for rows in row_blocks(n, n, cells=cells) if cells else row_blocks(n, n):
        left = 1 - rows.start / n
        progress(Step(1 - (left**2 if upper else left), text))
        entries = dissimilarities.block(rows, np.arange(rows.start, n) if upper else None)
        squares = np.divide(entries, scale, dtype=np.float64, order="C")
        yield rows, np.square(squares, out=squares)


def permanova(
    dissimilarities: Dissimilarities,
    scale: float,
    design: Design,
    rng: np.random.Generator,
    progress: Progress,
) -> Permanova | None:
    """Test the classes by shuffling labels; None if nothing varies within the classes.

    SS_T = sum of d² over pairs / n; SS_W = sum over classes of (sum of d² over its pairs / size);
    pseudo-F = ((SS_T - SS_W) / (k - 1)) / (SS_W / (n - k)), which falls as SS_W rises.
    """
    n, k = len(dissimilarities), int(design.unit_codes.max()) + 1
    ones, batches, total = np.ones(n), [], 0.0
    for labels, share in design.batches(rng, progress):
        sums, total = np.zeros(labels.shape), 0.0
        for rows, squares in _pairs(dissimilarities, scale, share):
            total += float(squares.sum()) / n
            add_classmates(squares, labels[rows], labels[rows.start :], sums[rows])
        by_class = class_sums(sums, ones, labels, k) / class_weights(ones, labels, k)
        batches.append(by_class.sum(axis=0))
        if batches[0][0] == 0:
            return None
    inside = np.concatenate(batches)
    real = float(inside[0])
    return Permanova(
        pseudo_f=(total - real) / (k - 1) / (real / (n - k)),
        r_squared=1 - real / total,
        p=design.p_value(int(np.count_nonzero(inside <= real * (1 + _TIE)))),
    )


@dataclass(frozen=True, eq=False)
class _Fit:
    """A linear model of the units' centroids, with a mean for each stratum of units.

    `units` gives each object's unit. `adjusting` and `tested` are orthonormal, (units, columns).
    """

    units: Indices
    strata: Indices
    adjusting: Floats
    tested: Floats

    @property
    def basis(self) -> Floats:
        return np.hstack([self.adjusting, self.tested])

    @property
    def residual_df(self) -> int:
        return len(self.strata) - (int(self.strata.max()) + 1) - self.basis.shape[1]

    @property
    def weights(self) -> Floats:
        """Each object's share in its unit's centroid."""
        return 1 / np.bincount(self.units)[self.units]


def regression(
    dissimilarities: Dissimilarities,
    scale: float,
    term: Term,
    adjust_for: Sequence[Term],
    design: Design,
    rng: np.random.Generator,
    progress: Progress,
) -> Permanova | None:
    """Test `term` after the others; None if the model leaves no scatter.

    Pseudo-F and R² describe the objects. For p, the reduced model's residuals are permuted
    (Freedman and Lane 1983). Replicates enter that by their unit's centroid, since units of
    unequal size cannot trade residuals object by object.
    """
    n = len(dissimilarities)
    objects = _fit(term, adjust_for, np.arange(n), np.zeros(n, np.intp))
    units = _fit(term, adjust_for, design.units, design.unit_strata)

    total = _scatter(dissimilarities, scale, objects, within(progress, 0, 0.05))
    along = _along(dissimilarities, scale, objects, objects.basis, within(progress, 0.05, 0.1))
    explained, rest = float(along[objects.adjusting.shape[1] :].sum()), total - float(along.sum())
    if rest <= _NOTHING * total:
        return None
    return Permanova(
        pseudo_f=explained / objects.tested.shape[1] / (rest / objects.residual_df),
        r_squared=explained / total,
        p=_permuted(dissimilarities, scale, units, design, rng, within(progress, 0.1, 1)),
    )


def is_testable(term: Term, adjust_for: Sequence[Term], design: Design) -> bool:
    """Tell whether the model leaves something of the term, and scatter to compare that with."""
    try:
        _fit(term, adjust_for, design.units, design.unit_strata)
    except InputError:
        return False
    return True


def _pairs(
    dissimilarities: Dissimilarities, scale: float, progress: Progress, cells: int | None = None
) -> Iterator[tuple[slice, Floats]]:
    """Yield the upper `squared_rows` with zeros below the diagonal, so each pair counts once."""
    blocks = squared_rows(dissimilarities, scale, _TEXT, progress, upper=True, cells=cells)
    for rows, squares in blocks:
        squares[:, : len(squares)] = np.triu(squares[:, : len(squares)])
        yield rows, squares


def _permuted(
    dissimilarities: Dissimilarities,
    scale: float,
    fit: _Fit,
    design: Design,
    rng: np.random.Generator,
    progress: Progress,
) -> float:
    """Find p by permuting the model's rows, which equals permuting residuals and needs no copy."""
    basis, adjusting = fit.basis, fit.adjusting
    left = _scatter(dissimilarities, scale, fit, within(progress, 0, 0.05))
    left -= _along(dissimilarities, scale, fit, adjusting, within(progress, 0.05, 0.1)).sum()
    leaders = np.unique(fit.units, return_index=True)[1]
    explained, rest = [], []
    for orders, share in design.batches(rng, within(progress, 0.1, 1), basis.shape[1]):
        columns = basis[orders[leaders]].reshape(len(basis), -1)
        columns -= adjusting @ (adjusting.T @ columns)
        along = _along(dissimilarities, scale, fit, columns, share).reshape(-1, basis.shape[1])
        explained.append(along[:, adjusting.shape[1] :].sum(axis=1))
        rest.append(left - along.sum(axis=1))
    floor = max(_NOTHING * abs(left), np.finfo(float).tiny)
    ratios = np.concatenate(explained) / np.maximum(np.concatenate(rest), floor)
    return design.p_value(
        int(np.count_nonzero(ratios >= ratios[0] - _RATIO_TIE * (1 + abs(ratios[0]))))
    )


def _fit(term: Term, adjust_for: Sequence[Term], units: Indices, strata: Indices) -> _Fit:
    def new_directions(terms: Sequence[Term], known: Floats) -> Floats:
        columns = np.hstack([np.empty((len(units), 0)), *map(_columns, terms)])
        columns = _means(columns, units)
        columns -= _means(columns, strata)[strata]
        columns -= known @ (known.T @ columns)
        directions, lengths, _ = np.linalg.svd(columns, full_matrices=False)
        return directions[:, lengths > _NOTHING]

    adjusting = new_directions(adjust_for, np.empty((len(strata), 0)))
    fit = _Fit(units, strata, adjusting, new_directions([term], adjusting))
    if not fit.tested.shape[1]:
        raise InputError(
            f"Nothing is left to test after adjusting for {listed([t.title for t in adjust_for])}: "
            "the tested column follows from that, so their effects cannot be told apart. Adjust "
            "for fewer columns."
        )
    if fit.residual_df < 1:
        raise InputError(
            "There are too few independent observations to leave any scatter to measure against. "
            f"{'Adjust for fewer columns, or add' if adjust_for else 'Add'} objects."
        )
    return fit


def _columns(term: Term) -> Floats:
    """Code a term as (objects, columns), none longer than 1: its numbers, or indicators."""
    if term.numbers is None:
        _, codes, sizes = np.unique(term.codes, return_inverse=True, return_counts=True)
        return (codes[:, None] == np.arange(len(sizes))) / np.sqrt(sizes)
    values = term.numbers[term.codes]
    values = values - np.median(values)
    return values[:, None] / (np.abs(values).max() or 1) / np.sqrt(len(values))


def _means(rows: Floats, sets: Indices) -> Floats:
    sizes = np.bincount(sets)
    sums = np.zeros((len(sizes), rows.shape[1]))
    np.add.at(sums, sets, rows)
    return sums / sizes[:, None]


def _scatter(
    dissimilarities: Dissimilarities, scale: float, fit: _Fit, progress: Progress
) -> float:
    """The sum of squares of the units' centroids about the mean of their stratum."""
    weights, strata, total = fit.weights, fit.strata[fit.units], 0.0
    shares = 1 / np.bincount(fit.strata)[strata]
    for rows, squares in _pairs(dissimilarities, scale, progress):
        later = slice(rows.start, None)
        in_stratum = (squares * (strata[rows, None] == strata[later])) @ weights[later]
        in_unit = (squares * (fit.units[rows, None] == fit.units[later])) @ weights[later]
        total += float(weights[rows] @ (shares[rows] * in_stratum - in_unit))
    return total


def _along(
    dissimilarities: Dissimilarities, scale: float, fit: _Fit, columns: Floats, progress: Progress
) -> Floats:
    """The centroids' sum of squares along each centred column of (units, columns)."""
    columns = columns[fit.units]
    columns *= fit.weights[:, None]
    sums = np.zeros(columns.shape[1])
    for rows, squares in _pairs(dissimilarities, scale, progress, _BLOCK_CELLS):
        sums -= np.einsum("ic,ic->c", columns[rows], squares @ columns[rows.start :])
    return sums
