"""The automatic choice of geometry and of the number of prototypes, on the training objects."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.dissimilarities import Dissimilarities, sample_rows, typical_value
from explorer.core.geometry import Geometry
from explorer.core.landmarks import landmarked
from explorer.learning.costs import importances, margins, own_and_other, typical_margin
from explorer.learning.masses import masses_of
from explorer.learning.model import Model
from explorer.learning.reporting import Reporter

_FOLDS = 4
_LARGEST_SAMPLE = 3000
_ENOUGH_HELD_OUT = 900
_PILOT_COUNT = 3
_COUNTS = (1, 3, 6, 12, 24, 48)
_MOST_PROTOTYPES = 512
# A plainer candidate wins unless it is worse by more than this, plus some of its standard error.
_TOLERANCE = 0.002
# Someone has to read the prototypes, so twice as many must gain this much.
_PRICE_OF_DOUBLING = 0.003
# And in a small set, this many held-out objects.
_OBJECTS_A_DOUBLING = 0.25

Candidate = TypeVar("Candidate")
Learner = Callable[[Dissimilarities, Indices, Geometry, int], Model]
"""From dissimilarities, codes, a geometry and a number of prototypes a class to a model."""


def choose(
    dissimilarities: Dissimilarities,
    codes: Indices,
    groups: Indices | None,
    kind: str,
    per_class: int | None,
    learn: Learner,
    rng: np.random.Generator,
    reporter: Reporter,
) -> tuple[Geometry, int]:
    """The geometry, then the number of prototypes a class, that do best on held-out objects.

    Every object has a class. What `kind` and `per_class` settle is not searched.
    """
    geometries = [g for g in candidate_geometries(dissimilarities) if kind in ("auto", g.kind)]
    pilot = per_class or _PILOT_COUNT
    settled = per_class and len(geometries) == 1
    if settled or not (splits := validation_splits(codes, groups, rng)):
        return geometries[0], pilot
    if data := landmarked(dissimilarities):
        # Each geometry needs a factor, and that of the sample alone is small.
        used = np.unique(np.concatenate([part for split in splits for part in split]))
        dissimilarities, codes = data.subset(used).detached(), codes[used]
        splits = [(used.searchsorted(train), used.searchsorted(test)) for train, test in splits]
    judged = np.concatenate([test for _, test in splits])
    shares = importances(codes[judged], masses_of(dissimilarities.subset(judged)))
    price = max(_PRICE_OF_DOUBLING, _OBJECTS_A_DOUBLING / len(judged))

    @cache
    def losses(geometry: Geometry, count: int) -> Floats:
        held_out: list[Floats] = []
        for train, test in splits:
            done = losses.cache_info().currsize + len(held_out) / len(splits)
            # How many candidates there will be is not known in advance.
            reporter.step(1 - 0.75**done, "Trying settings on held-out objects")
            model = learn(dissimilarities.subset(train), codes[train], geometry, count)
            distances = model.to_held_out(dissimilarities, test, train)
            held_out.append(margins(*own_and_other(distances, model.labels, codes[test]))[0])
        # A smoothed error: counting the errors of a small set is too noisy to choose by.
        mu = np.concatenate(held_out)
        return shares * (1 + np.tanh(4 * mu / typical_margin(mu))) / 2 + price * np.log2(count)

    geometry = geometries[0]
    if len(geometries) > 1:
        geometry = _first_as_good(geometries, lambda geometry: losses(geometry, pilot), 0.5)
    if per_class:
        return geometry, per_class
    sizes = np.bincount(codes)
    counts: list[int] = []
    for count in _COUNTS:
        if counts and (counts[-1] >= sizes.max() or sizes.clip(0, count).sum() > _MOST_PROTOTYPES):
            break
        counts.append(count)
        means = [losses(geometry, tried).mean() for tried in counts]
        if len(means) > 2 and min(means[-2:]) > min(means[:-2]) - _TOLERANCE:
            break
    return geometry, _first_as_good(counts, lambda count: losses(geometry, count), 1)


def candidate_geometries(dissimilarities: Dissimilarities) -> list[Geometry]:
    """The geometries worth trying, in order of preference."""
    if data := landmarked(dissimilarities):
        # Those of the whole data, so that all folds share the factors.
        typical, rows = (
            data.typical_value,
            data.basis.columns[:, :: 1 + len(data.basis.landmarks) // 32].T,
        )
    else:
        typical, rows = typical_value(dissimilarities), sample_rows(dissimilarities)
    third = min(3, rows.shape[1] - 1)
    to_neighbour = float(np.median(np.partition(rows, third)[:, third]))
    # A sigma far below the neighbours' distance would make all objects equally dissimilar.
    narrow = max(0.18 * typical, 0.45 * to_neighbour)
    return [
        Geometry("given", typical),
        Geometry("rbf", 0.6 * typical),
        Geometry("rbf", narrow),
        Geometry("squared", typical),
    ]


def validation_splits(
    codes: Indices, groups: Indices | None, rng: np.random.Generator
) -> list[tuple[Indices, Indices]]:
    """Stratified (train, test) pairs from a sample of the objects, with no group on both sides."""
    n = len(codes)
    _, firsts, units = np.unique(
        np.arange(n) if groups is None else groups, return_index=True, return_inverse=True
    )
    folds = (_by_class(codes[firsts], rng).argsort() % _FOLDS)[units]
    sampled = np.zeros(n, bool)
    evenly = np.linspace(0, n - 1, min(n, _LARGEST_SAMPLE)).round().astype(np.intp)
    sampled[_by_class(codes, rng)[evenly]] = True
    splits: list[tuple[Indices, Indices]] = []
    for fold in range(_FOLDS):
        train = np.flatnonzero(sampled & (folds != fold))
        test = np.flatnonzero(sampled & (folds == fold) & np.isin(codes, codes[train]))
        if len(test) and len(np.unique(codes[train])) > 1:
            splits.append((train, test))
        if sum(len(test) for _, test in splits) >= _ENOUGH_HELD_OUT:
            break
    return splits


def _by_class(codes: Indices, rng: np.random.Generator) -> Indices:
    return np.lexsort((rng.random(len(codes)), codes))


def _first_as_good(
    candidates: Sequence[Candidate], losses: Callable[[Candidate], Floats], standard_errors: float
) -> Candidate:
    best = min(map(losses, candidates), key=lambda values: values.mean())

    def as_good(candidate: Candidate) -> bool:
        excess = losses(candidate) - best
        return excess.mean() <= _TOLERANCE + standard_errors * excess.std() / np.sqrt(len(excess))

    return next(filter(as_good, candidates))
