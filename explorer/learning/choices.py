"""The automatic choice of geometry and of the number of prototypes, on the training objects."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import count as counter
from typing import TypeVar

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import stratified_sample, units_of
from explorer.data.copies import copy_codes, joined_codes
from explorer.learning.costs import importances, margins, own_and_other, typical_margin
from explorer.learning.evaluation.folds import deal
from explorer.learning.glvq import ONE_EACH
from explorer.learning.model import Model
from explorer.learning.reporting import Reporter

_FOLDS = 4
_ENOUGH_HELD_OUT = 900
_PILOT_COUNT = 3
_COUNTS = (1, 3, 6, 12, 24, 48)
MOST_PROTOTYPES = 512
# A plainer candidate wins unless it is worse by more than this, plus some of its standard error.
_TOLERANCE = 0.002
# Someone has to read the prototypes, so twice as many must gain this much.
_PRICE_OF_DOUBLING = 0.003
# And in a small set, this many held-out objects.
_OBJECTS_A_DOUBLING = 0.25
# Where the nearest neighbour does better than the prototypes, more of them come cheaper.
_PRICE_OF_CATCHING_UP = 0.001
# In all, they must gain at least this many held-out objects.
_OBJECTS_TO_CATCH_UP = 3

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
    catch_up: bool,
) -> tuple[Geometry, int]:
    """The geometry, then the number of prototypes a class, that do best on held-out objects.

    Every object has a class. What `kind` and `per_class` settle is not searched. With `catch_up`,
    many local prototypes are tried too if the nearest neighbour beats the few. Exact copies are
    held out together, whether or not `groups` names them.
    """
    geometries = [g for g in candidate_geometries(dissimilarities) if kind in ("auto", g.kind)]
    pilot = per_class or _PILOT_COUNT
    if per_class and len(geometries) == 1:
        return geometries[0], pilot
    copies = copy_codes(dissimilarities, progress=lambda _: reporter.heartbeat())
    if not (splits := validation_splits(codes, joined_codes(groups, copies), rng)):
        return geometries[0], pilot
    # Each geometry may need a factor, and that of the sample alone is small.
    used = np.unique(np.concatenate([part for split in splits for part in split]))
    dissimilarities, codes = dissimilarities.subset(used).detached(), codes[used]
    splits = [(used.searchsorted(train), used.searchsorted(test)) for train, test in splits]
    judged = np.concatenate([test for _, test in splits])
    shares = importances(codes[judged], dissimilarities.subset(judged).sample_weight)
    price = max(_PRICE_OF_DOUBLING, _OBJECTS_A_DOUBLING / len(judged))

    def errors(mu: Floats) -> Floats:
        # Smoothed: counting the errors of a small set is too noisy to choose by.
        return shares * (1 + np.tanh(4 * mu / typical_margin(mu))) / 2

    tried = counter()

    @cache
    def losses(geometry: Geometry, count: int) -> Floats:
        held_out: list[Floats] = []
        for train, test in splits:
            done = next(tried) / len(splits)
            # How many candidates there will be is not known in advance.
            reporter.step(1 - 0.75**done, "Trying settings on held-out objects")
            model = learn(dissimilarities.subset(train), codes[train], geometry, count)
            distances = model.to_held_out(dissimilarities, test, train)
            held_out.append(margins(*own_and_other(distances, model.labels, codes[test]))[0])
        return errors(np.concatenate(held_out))

    geometry = geometries[0]
    if len(geometries) > 1:
        geometry = _first_as_good(geometries, lambda geometry: losses(geometry, pilot), 0.5)
    if per_class:
        return geometry, per_class

    def priced(count: int) -> Floats:
        return losses(geometry, count) + price * np.log2(count)

    sizes = np.bincount(codes)
    counts = _possible_counts(sizes)
    count = _enough(counts, priced)
    reached = losses(geometry, count).mean()
    # On landmark data, finding the neighbours would mean measuring all pairs.
    if dissimilarities.is_approximate or not catch_up:
        return geometry, count
    if reached <= errors(_by_neighbour(dissimilarities, codes, splits)).mean() + _TOLERANCE:
        return geometry, count
    # The geometry was chosen for a few prototypes; many do best in the plainest.
    local = geometries[0], ONE_EACH if counts[-1] >= sizes.max() else counts[-1]
    due = _TOLERANCE + _PRICE_OF_CATCHING_UP * np.log2(counts[-1] / count)
    due = max(due, _OBJECTS_TO_CATCH_UP / len(judged))
    return local if losses(*local).mean() + due < reached else (geometry, count)


def candidate_geometries(dissimilarities: Dissimilarities) -> list[Geometry]:
    """The geometries worth trying, in order of preference."""
    typical, rows = dissimilarities.typical_value, dissimilarities.probe_rows()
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
    folds = deal(codes, units_of(groups, np.arange(n)), _FOLDS, rng)
    sampled = np.zeros(n, bool)
    sampled[stratified_sample(codes, limits.AUTOMATIC_SETTINGS.most, rng)] = True
    splits: list[tuple[Indices, Indices]] = []
    for fold in range(_FOLDS):
        train = np.flatnonzero(sampled & (folds != fold))
        test = np.flatnonzero(sampled & (folds == fold) & np.isin(codes, codes[train]))
        if len(test) and len(np.unique(codes[train])) > 1:
            splits.append((train, test))
        if sum(len(test) for _, test in splits) >= _ENOUGH_HELD_OUT:
            break
    return splits


def _possible_counts(sizes: Indices) -> list[int]:
    counts = [_COUNTS[0]]
    for count in _COUNTS[1:]:
        if counts[-1] >= sizes.max() or sizes.clip(0, count).sum() > MOST_PROTOTYPES:
            break
        counts.append(count)
    return counts


def _enough(counts: list[int], losses: Callable[[int], Floats]) -> int:
    """The first count that is as good as the best, trying them until two in a row gain nothing."""
    means: list[float] = []
    for count in counts:
        means.append(float(losses(count).mean()))
        if len(means) > 2 and min(means[-2:]) > min(means[:-2]) - _TOLERANCE:
            break
    return _first_as_good(counts[: len(means)], losses, 1)


def _by_neighbour(
    dissimilarities: Dissimilarities, codes: Indices, splits: list[tuple[Indices, Indices]]
) -> Floats:
    """The held-out objects' margins if every training object were a prototype."""
    held_out, given = [], Geometry("given", dissimilarities.typical_value)
    for train, test in splits:
        for part in row_blocks(len(test), len(train)):
            entries = given.apply(dissimilarities.block(test[part], train)).T
            held_out.append(margins(*own_and_other(entries, codes[train], codes[test[part]]))[0])
    return np.concatenate(held_out)


def _first_as_good(
    candidates: Sequence[Candidate], losses: Callable[[Candidate], Floats], standard_errors: float
) -> Candidate:
    best = min(map(losses, candidates), key=lambda values: values.mean())

    def as_good(candidate: Candidate) -> bool:
        excess = losses(candidate) - best
        return excess.mean() <= _TOLERANCE + standard_errors * excess.std() / np.sqrt(len(excess))

    return next(filter(as_good, candidates))
