"""The search for deciding cases: annealed swaps, each of which weighs all candidates at once.

A swap is a large move, so the cost is smoothed: a judge has the affinity `exp(-slope * d / total)`
to each prototype, and scores by the share of all its affinity that its own class has.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.compiling import compiled

# In misclassified objects: a swap that costs this much is still often taken.
_FIRST_HEAT, _LAST_HEAT = 1.2, 0.2
# With fewer judges a prototype than this, the heat would drown their evidence, so it is less.
_AMPLE_JUDGES = 60
_COLD_SWEEPS = 2
# What leaving a first case costs, in misclassified objects, with a quarter of those judges.
_LOYALTY = 0.2
# A judge of another class is skipped if no candidate could take this share of its affinity.
_NEGLIGIBLE = 0.01
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Candidates:
    """Objects to choose from, with their entries in the model's geometry."""

    objects: Indices
    to_judges: Floats
    """(judges, candidates)"""
    among: Floats


@dataclass(frozen=True, eq=False)
class Seat:
    """One prototype's cases during the search, and the candidates for them."""

    candidates: Candidates
    places: Indices
    """Its cases among the candidates, which the search changes."""
    mine: Mask
    """The judges of its class."""

    def to_judges(self) -> Floats:
        """Return the dissimilarities of the cases' even mixture to the judges."""
        return _even_mixture(self.candidates.to_judges, self.candidates.among, self.places)


def anneal_cases(
    seats: list[Seat],
    shares: Floats,
    slopes: Floats,
    rivalry: float,
    sweeps: int,
    rng: np.random.Generator,
) -> Iterator[float]:
    """Swap the seats' cases, and yield the fraction done. Each judge has a share and a slope.

    Other classes' affinities count `rivalry` times, so that a narrow win is not enough.
    """
    least = {pool: pool.to_judges.min(axis=1) for pool in {seat.candidates for seat in seats}}
    heats = np.geomspace(_FIRST_HEAT, _LAST_HEAT, sweeps)
    evidence = min(len(shares) / len(seats) / _AMPLE_JUDGES, 1)
    heats *= evidence**2
    loyalty = _LOYALTY * (1 / np.sqrt(evidence) - 1)
    firsts = [seat.places.copy() for seat in seats]
    heats[-_COLD_SWEEPS:] = 0
    values = np.array([seat.to_judges() for seat in seats])
    sides = np.array([[seat.mine, ~seat.mine] for seat in seats])
    for sweep, heat in enumerate(heats):
        # Measured from the nearest prototype, affinities stay within the range of float32.
        judges = np.array([shares, slopes, values.min(axis=0)], np.float32)
        sums = np.zeros((2, len(shares)))
        for row, side in zip(values, sides, strict=True):
            _add_affinities(sums, 1.0, row, side, judges)
        for index, seat in enumerate(seats):
            yield (sweep + index / len(seats)) / sweeps
            pool, side = seat.candidates, sides[index]
            luck = heat * rng.gumbel(size=(len(seat.places), len(pool.objects)))
            luck[np.arange(len(luck)), firsts[index]] += loyalty
            _add_affinities(sums, -1.0, values[index], side, judges)
            for slot in range(len(luck)):
                kept = np.delete(seat.places, slot)
                costs = _costs(
                    pool.to_judges,
                    pool.among,
                    least[pool],
                    kept,
                    sums,
                    side[0],
                    judges,
                    np.float32(rivalry),
                )
                seat.places[slot] = (costs - luck[slot]).argmin()
            values[index] = seat.to_judges()
            _add_affinities(sums, 1.0, values[index], side, judges)


@compiled()
def _even_mixture(to_judges: Floats, among: Floats, places: Indices) -> Floats:
    sums = np.full(len(to_judges), -_pair_sum(among, places) / len(places), np.float32)
    for judge in range(len(sums)):
        for place in places:
            sums[judge] += to_judges[judge, place]
    return sums / np.float32(len(places))


@compiled()
def _pair_sum(among: Floats, places: Indices) -> float:
    total = 0.0
    for first in range(len(places)):
        for second in range(first):
            total += among[places[first], places[second]]
    return total


@njit(inline="always")
def _affinity(lead: np.float32) -> np.float32:
    """Approximate `exp(lead)` by `(1 + lead / 64) ** 64`, which unlike `exp` is vectorised."""
    x = min(max(np.float32(1) + lead * np.float32(1 / 64), np.float32(0.6)), np.float32(1.4))
    x = (x * x) * (x * x)
    x = (x * x) * (x * x)
    return (x * x) * (x * x)


@njit(inline="always", error_model="numpy")
def _loss(own: np.float32, other: np.float32) -> np.float32:
    """Return a judge's loss, which like GLVQ's `phi` is slow to give up on an error."""
    return np.float32(-1.5) * np.sqrt(np.sqrt(own / (own + other)))


@compiled()
def _add_affinities(sums: Floats, sign: float, values: Floats, sides: Mask, judges: Floats) -> None:
    slopes, nearest = judges[1], judges[2]
    for judge in range(len(values)):
        affinity = sign * _affinity(slopes[judge] * (nearest[judge] - values[judge]))
        sums[0, judge] += affinity * sides[0, judge]
        sums[1, judge] += affinity * sides[1, judge]


@compiled(fastmath=True, error_model="numpy")
def _costs(
    to_judges: Floats,
    among: Floats,
    least: Floats,
    kept: Indices,
    sums: Floats,
    mine: Mask,
    judges: Floats,
    rivalry: np.float32,
) -> Floats:
    """Cost each candidate as an addition to the `kept` cases; `sums` are other prototypes'."""
    part = np.float32(1 / (len(kept) + 1))
    spreads = np.full(len(among), _pair_sum(among, kept), np.float32)
    for place in kept:
        spreads += among[place]
    spreads *= part * part
    widest, costs = spreads.max(), np.zeros(len(among), np.float32)
    for judge in range(len(to_judges)):
        share, slope, lead = judges[0, judge], judges[1, judge], judges[2, judge]
        own = np.float32(max(sums[0, judge], _TINY))
        other = rivalry * np.float32(max(sums[1, judge], _TINY))
        row = to_judges[judge]
        for place in kept:
            lead -= part * row[place]
        if mine[judge]:
            for at in range(len(costs)):
                affinity = _affinity(slope * (lead - part * row[at] + spreads[at]))
                costs[at] += share * _loss(own + affinity, other)
        elif _affinity(slope * (lead - part * least[judge] + widest)) > _NEGLIGIBLE * (own + other):
            for at in range(len(costs)):
                affinity = _affinity(slope * (lead - part * row[at] + spreads[at]))
                costs[at] += share * _loss(own, other + rivalry * affinity)
    return costs
