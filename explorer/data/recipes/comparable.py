"""Steps of preparation that only alternative measures use: each gives another view of objects."""

from functools import partial

import numpy as np

from explorer.core.arrays import Floats
from explorer.data.kinds.features import MOST_INDICATORS
from explorer.data.kinds.kind import Change
from explorer.data.kinds.series import common_length, stretched
from explorer.data.objects import SORTED, Objects, cells, learnt, mean_and_spread

# This share of the mean eigenvalue is added to each, so that whitening does not blow up noise.
_SHRINKAGE = 0.05


def as_numbers(known: Objects) -> Change:
    """Give each common category a column of 0 and 1, and each unknown cell its column's mean."""
    table = cells(known)
    sources, codes = [at for at in range(table.shape[1]) if at not in known.levels], []
    first = len(sources)
    for at in known.levels:
        common = learnt(known, f"categories {at}", partial(_commonest, table[:, at]))
        sources += [at] * len(common)
        codes += common.tolist()

    def with_gaps(rows: Floats) -> Floats:
        values = rows[:, sources]
        values[:, first:] = np.where(
            np.isnan(values[:, first:]), np.nan, values[:, first:] == codes
        )
        return values

    means = learnt(known, "means", lambda: mean_and_spread(with_gaps(table))[0])

    def change(rows: Floats) -> Floats:
        values = with_gaps(rows)
        return np.where(np.isnan(values), means, values)

    return change


def _commonest(column: Floats) -> Floats:
    present, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    return present[np.argsort(-counts, kind="stable")[:MOST_INDICATORS]]


def as_ranks(known: Objects) -> Change:
    """Replace a value by the share of its column's known values below it. Ties count half."""
    columns = learnt(known, SORTED, lambda: np.sort(np.ascontiguousarray(cells(known).T)))

    def change(rows: Floats) -> Floats:
        ranks = rows.T.copy()
        for values, column in zip(ranks, columns, strict=True):
            values[:] = column.searchsorted(values) + column.searchsorted(values, "right")
        return ranks.T / (2 * columns.shape[1])

    return change


def whitened(known: Objects) -> Change:
    """Remove the correlations, so that Euclidean distance becomes Mahalanobis's."""
    mean, axes = learnt(known, "correlations", lambda: _whitening(cells(known)))
    return lambda rows: (rows - mean) @ axes


def _whitening(table: Floats) -> tuple[Floats, Floats]:
    mean = table.mean(axis=0)
    variances, axes = np.linalg.eigh((table - mean).T @ (table - mean) / len(table))
    axes /= np.sqrt(variances.clip(0) + (_SHRINKAGE * variances.mean() or 1))
    return mean, axes


def differences(known: Objects) -> Change:
    """Replace a series by its changes from step to step."""
    return lambda series: np.diff(series, axis=0) if len(series) > 1 else 0 * series


def root_amplitudes(known: Objects) -> Change:
    """Replace a series, stretched to the usual length, by the roots of its Fourier amplitudes."""
    steps = common_length(known)
    return lambda series: np.sqrt(
        np.abs(np.fft.rfft(stretched(series, steps).reshape(steps, -1), axis=0))
    )
