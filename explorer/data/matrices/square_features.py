"""Recognising a table of features that happens to have as many columns as rows."""

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.matrix.mapped import before_reading, by_rows
from explorer.data.matrices.symmetry import Square
from explorer.data.matrices.written import NotAMatrix, WrittenMatrix
from explorer.data.names import shared_names

_SAMPLE = 200
_GROSS_DIFFERENCE = 0.05


def refuse_square_features(written: WrittenMatrix) -> None:
    """Raise `NotAMatrix` if neither the names, nor symmetry, nor the diagonal show a matrix."""
    rows, columns = written.row_names, written.column_names
    if rows and columns and 2 * shared_names(rows[:_SAMPLE], columns) >= len(rows[:_SAMPLE]):
        return
    step = 1 + len(written.values) // _SAMPLE
    sample = _every(step, written.values)
    if not _halves_differ(sample):
        return
    if rows and columns:
        cause = "its rows and columns have different names"
    elif _has_constant_diagonal(sample):
        return
    else:
        cause = "its diagonal is not constant"
    raise NotAMatrix(
        f"The table is square, but not a matrix of dissimilarities: {cause}, and its two halves "
        "differ. Rows and columns must be the same objects, under the same names."
    )


def _every(step: int, values: Square) -> Floats:
    laid_out = by_rows(values)
    spaced = laid_out[::step, ::step]
    sample = np.empty(spaced.shape)
    for at in range(len(sample)):
        before_reading(spaced, slice(at, at + 1), kept=0)
        sample[at] = spaced[at]
    return sample if laid_out is values else sample.T


def _halves_differ(values: Floats) -> bool:
    above = np.triu_indices(len(values), 1)
    upper, lower = values[above], values.T[above]
    if not (np.any(np.abs(upper) > 0) and np.any(np.abs(lower) > 0)):
        return False
    telling = np.isfinite(upper + lower) & ((upper != 0) | (lower != 0))
    if not telling.any():
        return False
    upper, lower = upper[telling], lower[telling]
    spread = np.median(np.abs(upper - np.median(upper)))
    return bool(np.mean(np.abs(upper - lower) > _GROSS_DIFFERENCE * spread) > 0.5)


def _has_constant_diagonal(values: Floats) -> bool:
    """A few slips are allowed, unless the diagonal's value is common everywhere, as 0 in counts."""
    diagonal = values.diagonal()[~np.isnan(values.diagonal())]
    if not len(diagonal):
        return True
    usual = np.median(diagonal)
    share = np.isclose(diagonal, usual, rtol=1e-3, atol=1e-6 * np.nanmax(np.abs(values))).mean()
    elsewhere = (np.sum(values == usual) - np.sum(diagonal == usual)) / values.size
    return bool(share == 1 or (share >= 0.75 and elsewhere < 0.3))
