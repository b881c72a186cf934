"""PERMANOVA by a design matrix (McArdle and Anderson 2001): numbers, and adjusting for columns.

The sum of squares along a centred column q of length 1 is -q' D² q / 2, so the centred matrix of
products is never formed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, within
from explorer.core.wording import listed
from explorer.learning.evaluation.group_test import Term
from explorer.learning.evaluation.permanova import TEXT, Permanova, squared_rows
from explorer.learning.evaluation.permutations import Design

# Less than this share of a column's length, or of the scatter, is rounding.
_NOTHING = 1e-7
_TIE = 1e-9
# Tall blocks keep the matrix product busy.
_BLOCK_CELLS = 2_000_000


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
    """Tests `term` after the others. None if the model leaves no scatter.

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
    """Whether the model leaves something of the term, and some scatter to compare that with."""
    try:
        _fit(term, adjust_for, design.units, design.unit_strata)
    except InputError:
        return False
    return True


def _permuted(
    dissimilarities: Dissimilarities,
    scale: float,
    fit: _Fit,
    design: Design,
    rng: np.random.Generator,
    progress: Progress,
) -> float:
    """Permuting the rows of the model is the same as permuting the residuals, and needs no copy."""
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
    return design.p_value(int(np.count_nonzero(ratios >= ratios[0] - _TIE * (1 + abs(ratios[0])))))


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
    """(objects, columns), none longer than 1: the numbers, or an indicator of each category."""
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
    for rows, squares in squared_rows(dissimilarities, scale, TEXT, progress, upper=True):
        squares[:, : len(squares)] = np.triu(squares[:, : len(squares)])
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
    for rows, squares in squared_rows(
        dissimilarities, scale, TEXT, progress, upper=True, cells=_BLOCK_CELLS
    ):
        squares[:, : len(squares)] = np.triu(squares[:, : len(squares)])
        sums -= np.einsum("ic,ic->c", columns[rows], squares @ columns[rows.start :])
    return sums
