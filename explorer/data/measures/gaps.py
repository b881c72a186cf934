"""Unknown cells of a table, counted so that lacking values never makes an object near.

An unknown value may be any of its column's known values, and a dissimilarity is the mean over
these. An object of which nothing is known is thus as far from another as the average object is.
Skipping the column, or filling in its median, would bring it near to all.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.data.objects import QUANTILES, Objects, cells, learnt

Block = Callable[[Indices, Indices], Floats]
AVERAGING = (
    "Each counts as the average difference from its column's known values, so lacking values makes "
    "no object near"
)
DRAWS = 32
"""So many quantiles of a column stand for its unknown values."""


def usual_differences(table: Floats, known: Floats) -> Floats:
    """Each cell's mean difference from its column's known values, none counting more than 1.

    For an unknown cell it is the mean difference between two known values.
    """
    usual = np.zeros(table.shape)
    for at, column in enumerate(known.T):
        if len(values := np.sort(column[~np.isnan(column)])):
            usual[:, at] = _mean_capped(table[:, at], values)
            usual[np.isnan(table[:, at]), at] = _mean_capped(values, values).mean()
    return usual


def _mean_capped(points: Floats, values: Floats) -> Floats:
    """The mean of `min(|point - value|, 1)` over the sorted values, for each point."""
    sums = np.concatenate([[0], np.cumsum(values)])
    low, middle, high = (np.searchsorted(values, points + step) for step in (-1, 0, 1))
    below = points * (middle - low) - (sums[middle] - sums[low])
    above = sums[high] - sums[middle] - points * (high - middle)
    return (below + above + low + len(values) - high) / len(values)


def over_draws(formula: Callable[[Objects], Block], table: Objects, known: Objects) -> Block:
    """Any formula, averaged over values drawn for the unknown cells. Complete pairs are exact."""
    values, draws, exact = cells(table), draws_of(known), formula(table)
    has_gaps = np.isnan(values).sum(axis=1) > 0

    def averaged(rows: Indices, columns: Indices) -> Floats:
        both = values[np.concatenate([rows, columns])]
        unknown, is_column = np.isnan(both), np.arange(len(both)) >= len(rows)
        places = np.flatnonzero(~is_column), np.flatnonzero(is_column)

        def drawn(draw: int) -> Floats:
            filled = np.where(unknown, draws[draw ^ is_column], both)
            return formula(replace(table, items=filled))(*places)

        # Rows and columns take turns with two draws, so a gap never matches another gap.
        total = np.zeros((len(rows), len(columns)))
        for draw in range(0, DRAWS, 2):
            total += drawn(draw) + drawn(draw + 1)
        return total / DRAWS

    def block(rows: Indices, columns: Indices) -> Floats:
        out = np.empty((len(rows), len(columns)))
        down, across, every = has_gaps[rows], has_gaps[columns], np.ones(len(columns), bool)
        parts = (exact, ~down, ~across), (averaged, ~down, across), (averaged, down, every)
        for compare, these, those in parts:
            if these.any() and those.any():
                out[np.ix_(these, those)] = compare(rows[these], columns[those])
        return out

    return block


def draws_of(known: Objects) -> Floats:
    return learnt(known, QUANTILES, lambda: _draws(cells(known)))


def _draws(known: Floats) -> Floats:
    """Evenly spaced quantiles of each column, (DRAWS, columns), in a fixed shuffled order."""
    draws = np.zeros((DRAWS, known.shape[1]))
    shares = (np.arange(DRAWS) + 0.5) / DRAWS
    for at, column in enumerate(known.T):
        if len(values := np.sort(column[~np.isnan(column)])):
            draws[:, at] = values[(shares * len(values)).astype(np.intp)]
    # The legacy generator never changes, so a saved study keeps measuring in the same way.
    order = np.random.RandomState(0).random_sample(draws.shape).argsort(axis=0)
    return np.take_along_axis(draws, order, axis=0)
