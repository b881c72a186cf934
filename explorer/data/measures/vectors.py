"""SciPy's metrics, under SciPy's names, and Gower's, for whatever can be laid out as a table."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, aligned, row_blocks
from explorer.core.errors import InputError
from explorer.data.kinds import kind_of
from explorer.data.measures.gaps import (
    AVERAGING,
    DRAWS,
    Block,
    draws_of,
    over_draws,
    usual_differences,
)
from explorer.data.measures.measure import Comparison, Measure
from explorer.data.objects import SORTED, Objects, cells, column_name, learnt
from explorer.data.recipe import Setting

_LANES = 64
_CHUNK = 512
_ROUNDING = 1e-13
_IN_SCIPY = {
    "absolutes": "cityblock",
    "squares": "sqeuclidean",
    "relatives": "canberra",
    "largest": "chebyshev",
}
# SciPy adds up so many terms in less time than it takes to load the compiler.
_FEW_TERMS = 5e8


def summed(kernel_name: str, table: NDArray[Any]) -> Block:
    """Apply one of the sums in `kernels` between rows of the table."""
    if kernel_name in _IN_SCIPY and 0 < len(table) * table.size <= _FEW_TERMS:
        from scipy.spatial.distance import cdist

        values = np.ascontiguousarray(table, np.float64)
        return lambda rows, columns: cdist(values[rows], values[columns], _IN_SCIPY[kernel_name])

    from explorer.data.measures import kernels

    kernel = getattr(kernels, kernel_name)

    def block(rows: Indices, columns: Indices) -> Floats:
        out = aligned(len(rows), -(-len(columns) // _LANES) * _LANES, np.float64)
        out[:] = 0
        # A few hundred features at a time keep the panel in cache.
        for start in range(0, table.shape[1], _CHUNK):
            part = table[:, start : start + _CHUNK]
            panel = aligned(-(-part.shape[1] // 4) * 4, out.shape[1], np.float64)
            panel[:] = 0
            panel[: part.shape[1], : len(columns)] = part[columns].T
            down = np.zeros((len(rows), len(panel)))
            down[:, : part.shape[1]] = part[rows]
            kernel(down, panel, out)
        return out[:, : len(columns)]

    return block


def _table_comparison(block: Block, n_features: int, seconds: float = 1e-10) -> Comparison:
    """Wrap a block function as a comparison. `seconds` is for one feature of one pair."""
    return Comparison(
        lambda rows, columns, stop: block(rows, columns),
        lambda a, b: 2e-9 + seconds * n_features,
        width=2 * _LANES,
        lanes=_LANES,
    )


def ratio(above: Floats, below: Floats) -> Floats:
    """Divide, taking a divisor of 0 as 1."""
    return above / np.where(below == 0, 1, below)


def _plain(kernel_name: str, table: Objects) -> Block:
    return summed(kernel_name, np.asarray(table.items))


def _euclidean(table: Objects) -> Block:
    squares = _plain("squares", table)
    return lambda rows, columns: np.sqrt(squares(rows, columns))


def _hamming(table: Objects) -> Block:
    unequals, count = _plain("unequals", table), max(1, len(table.items[0]))
    return lambda rows, columns: unequals(rows, columns) / count


def _share_of_total(values: NDArray[Any]) -> Block:
    absolutes, totals = summed("absolutes", values), values.sum(axis=1, dtype=np.float64)
    return lambda rows, columns: ratio(
        absolutes(rows, columns), totals[rows, None] + totals[columns]
    )


def _bray_curtis(table: Objects) -> Block:
    kind_of(table).require_amounts(table, "Bray-Curtis")
    return _share_of_total(cells(table))


def _dice(table: Objects) -> Block:
    return _share_of_total(cells(table) != 0)


def _jaccard(table: Objects) -> Block:
    present = cells(table) != 0
    absolutes, totals = summed("absolutes", present), present.sum(axis=1, dtype=np.float64)

    def block(rows: Indices, columns: Indices) -> Floats:
        unshared = absolutes(rows, columns)
        return ratio(2 * unshared, unshared + totals[rows, None] + totals[columns])

    return block


def _angle(table: Objects, centred: bool) -> Block:
    """Half the squared distance of unit vectors, which is exactly 0 for equal rows."""
    values = np.asarray(table.items)
    units = np.empty((len(values), values.shape[1] + 1))
    for part in row_blocks(*values.shape):
        rows = values[part].astype(np.float64)
        noise = _ROUNDING * np.linalg.norm(rows, axis=1, keepdims=True)
        if centred:
            rows -= rows.mean(axis=1, keepdims=True)
        norms = np.linalg.norm(rows, axis=1, keepdims=True)
        # A row without a direction gets one of its own, at right angles to all others.
        units[part, :-1] = rows / np.where(norms > noise, norms, np.inf)
        units[part, -1:] = norms <= noise
    squares = summed("squares", units)
    return lambda rows, columns: squares(rows, columns) / 2


def _jensen_shannon(table: Objects) -> Block:
    kind_of(table).require_amounts(table, "Jensen-Shannon")
    totals = cells(table).sum(axis=1, keepdims=True)
    # An empty row has all its weight in a column of its own, as far from the others as can be.
    shares = np.hstack([ratio(cells(table), totals), totals == 0])
    own = (shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=1) / 2
    mixed = summed("mixed_entropies", shares)

    def block(rows: Indices, columns: Indices) -> Floats:
        divergence = own[rows, None] + own[columns] - mixed(rows, columns)
        return np.sqrt(np.where(divergence > _ROUNDING, divergence, 0))

    return block


def _metric(
    title: str, explanation: str, formula: Callable[[Objects], Block], seconds: float = 1e-10
) -> Measure:
    def compare(objects: Objects, known: Objects) -> Comparison:
        table = kind_of(objects).tabulate(objects, known)
        if table.levels and formula is not _hamming:
            raise InputError(
                f"{title} needs numbers, but {column_name(table, min(table.levels))} holds "
                "categories. Choose Gower's measure, or leave the column out."
            )
        kind, width = kind_of(objects), len(table.items[0])
        if kind.allows_gaps and known.memory:
            # A later case may have gaps, though these have none.
            draws_of(known)
        if kind.allows_gaps and kind.has_unknowns(table):
            complete = np.mean(~np.isnan(cells(table)).any(axis=1)) ** 2
            effort = complete + 2 * DRAWS * (1 - complete)
            return _table_comparison(over_draws(formula, table, known), width, seconds * effort)
        kind.require_known(objects)
        return _table_comparison(formula(table), width, seconds)

    return Measure(title, explanation, compare)


EUCLIDEAN = _metric(
    "Euclidean",
    "The straight-line distance, value by value. A few large differences outweigh many small ones.",
    _euclidean,
)


SQUARED_EUCLIDEAN = _metric(
    "Squared Euclidean",
    "The sum of the squared differences, value by value.",
    partial(_plain, "squares"),
)


CITYBLOCK = _metric(
    "Manhattan",
    "The sum of the differences, value by value. One extreme value sways it less than Euclidean.",
    partial(_plain, "absolutes"),
)


CHEBYSHEV = _metric(
    "Chebyshev",
    "The largest difference in any one value.",
    partial(_plain, "largest"),
)


CANBERRA = _metric(
    "Canberra",
    "Each difference counts relative to the size of its two values, so rare species and small "
    "peaks matter as much as large ones.",
    partial(_plain, "relatives"),
    3e-10,
)


BRAY_CURTIS = _metric(
    "Bray-Curtis",
    "The share of the total abundance that two samples do not have in common: 0 for the same "
    "composition, 1 for nothing shared.",
    _bray_curtis,
)


JACCARD = _metric(
    "Jaccard",
    "Of the species or peaks found in either object, the share found in only one. Amounts are "
    "ignored.",
    _jaccard,
)


DICE = _metric(
    "Sørensen-Dice",
    "Like Jaccard, by presence alone, but what the two objects share counts twice.",
    _dice,
)


COSINE = _metric(
    "Cosine",
    "Compares proportions and ignores overall size: 0 when one object is a multiple of the other.",
    partial(_angle, centred=False),
)


CORRELATION = _metric(
    "Correlation",
    "1 minus Pearson's correlation: 0 when values rise and fall together, whatever their level "
    "and size, and 2 when they are opposite.",
    partial(_angle, centred=True),
)


JENSEN_SHANNON = _metric(
    "Jensen-Shannon",
    "How well two compositions can be told apart, each taken as shares of its total.",
    _jensen_shannon,
    5e-9,
)


HAMMING = _metric(
    "Hamming",
    "The share of positions that differ, for aligned sequences or for columns of codes.",
    _hamming,
)


def _gower(objects: Objects, known: Objects, unknown: str) -> Comparison:
    table = cells(known)
    ends = learnt(known, "ends", lambda: (np.fmin.reduce(table), np.fmax.reduce(table)))
    if known.memory and unknown != "skip":
        # A later case may have gaps, though these have none.
        table = learnt(known, SORTED, lambda: np.sort(cells(known), axis=0))
    lowest = np.nan_to_num(ends[0])
    ranges = ends[1] - lowest
    # Differences are capped at 1, which two categories always reach.
    ranges[list(objects.levels)] = 1
    ranges = np.where(ranges > 0, ranges, 1)
    scaled = (cells(objects) - lowest) / ranges
    absent, differences, width = np.isnan(scaled), summed("capped", scaled), scaled.shape[1]
    if not absent.any():
        return _table_comparison(lambda *pair: differences(*pair) / max(1, width), width, 2e-10)
    if unknown == "skip":
        return _table_comparison(_over_shared(differences, ~absent), width, 2e-10)
    gappy = absent.any(axis=0)
    gaps = absent[:, gappy].astype(np.float64)
    usual = usual_differences(scaled[:, gappy], ((table - lowest) / ranges)[:, gappy])
    # A column that both objects lack is counted from either side.
    usual *= 1 - gaps / 2

    def block(rows: Indices, columns: Indices) -> Floats:
        unseen = usual[rows] @ gaps[columns].T + gaps[rows] @ usual[columns].T
        return (differences(rows, columns) + unseen) / width

    return _table_comparison(block, width, 3e-10)


def _over_shared(differences: Block, present: NDArray[np.bool_]) -> Block:
    unshared, counts = summed("absolutes", present), present.sum(axis=1)

    def block(rows: Indices, columns: Indices) -> Floats:
        shared = (counts[rows, None] + counts[columns] - unshared(rows, columns)) / 2
        return np.where(shared > 0, differences(rows, columns) / np.maximum(shared, 1), 1)

    return block


_UNKNOWN = Setting(
    "unknown",
    "Unknown values",
    "An unknown value counts as the average difference from its column's known values. Gower "
    "himself left such columns out of a pair, which can bring an object with gaps near to all.",
    "choice",
    "average",
    choices={"average": "Count as the average difference", "skip": "Are left out of the pair"},
)


def _checked_rule(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    if (rule := settings.get("unknown", "average")) not in list(_UNKNOWN.choices):
        raise InputError(f'The setting "unknown" cannot be {rule!r}. Use "average" or "skip".')
    return settings


GOWER = Measure(
    "Gower",
    "The mean difference over the columns. A number counts relative to its column's range, and a "
    "category as the same or different.",
    _gower,
    (_UNKNOWN,),
    _checked_rule,
    unknown_rule=AVERAGING,
)
