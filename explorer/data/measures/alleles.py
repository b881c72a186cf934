"""Differing alleles, counted on the loci that are called in both isolates."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, Mask, row_blocks
from explorer.data.measures.measure import Comparison, Measure
from explorer.data.objects import Objects, cells, learnt

Codes = NDArray[np.unsignedinteger]
"""(objects, sites). Equal codes are the same variant, and 0 is no evidence."""


def differing_sites(
    codes: Codes, coverage: Floats
) -> Callable[[Indices, Indices], tuple[Floats, Floats]]:
    """Make a function that counts the differing and the compared sites of rows and columns.

    `coverage` is the share of the known objects that have evidence at each site. An object with
    little evidence agrees with everything, and would join unrelated ones. So where a pair shares
    at most half as many sites as two objects usually do, the shortfall counts as differences.
    """
    from explorer.data.measures.kernels import count_differences

    usual = max(1, round(float(coverage @ coverage)))

    def counts(rows: Indices, columns: Indices) -> tuple[Floats, Floats]:
        differing, compared = np.zeros((2, len(rows), len(columns)))
        count_differences(codes[rows], codes[columns], differing, compared)
        thin = (2 * compared <= usual) & (rows[:, None] != columns)
        shortfall = np.where(thin, usual - compared, 0)
        return differing + shortfall, compared + shortfall

    return counts


def _codes(objects: Objects) -> Codes:
    """The alleles in the smallest type that holds them, so that many are compared at once."""
    table = cells(objects)
    if not objects.levels:
        ranks = np.unique(table, return_inverse=True)[1].reshape(table.shape)
        table = np.where(np.isnan(table), np.nan, ranks)
    largest = int(np.fmax.reduce(table, axis=None, initial=0)) + 1
    codes = np.empty(table.shape, np.min_scalar_type(largest))
    for rows in row_blocks(*table.shape):
        codes[rows] = np.fmax(table[rows] + 1, 0)
    return codes


def _compare(objects: Objects, known: Objects, as_share: bool) -> Comparison:
    codes = _codes(objects)
    coverage = learnt(known, "coverage", lambda: 1 - np.isnan(cells(known)).mean(axis=0))
    counts = differing_sites(codes, coverage.reshape(codes.shape[1]))

    def block(rows: Indices, columns: Indices, stop: Mask) -> Floats:
        differing, compared = counts(rows, columns)
        return differing / np.maximum(compared, 1) if as_share else differing

    seconds = 1e-8 + 6e-11 * codes.shape[1]
    return Comparison(block, lambda a, b: seconds, width=128)


ALLELES = Measure(
    "Differing alleles",
    "The number of loci that are called in both isolates and have different alleles. If a pair "
    "shares at most half the usual number of called loci, the shortfall counts as differences.",
    partial(_compare, as_share=False),
    skips_unknown=True,
)

ALLELE_SHARE = Measure(
    "Share of differing alleles",
    "The number of differing alleles, divided by the number of loci that were compared.",
    partial(_compare, as_share=True),
    skips_unknown=True,
)
