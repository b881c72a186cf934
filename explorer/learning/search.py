"""Choosing a classifier's geometry and its number of prototypes, on held-out objects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import stratified_sample, units_of
from explorer.learning.costs import importances, margins, own_and_other, typical_margin
from explorer.learning.evaluation.folds import deal
from explorer.learning.geometry import LearnedGeometry
from explorer.learning.model import Model
from explorer.learning.solvers import Reporter

LEARNED = "learned"
MOST_PROTOTYPES = 512
_FOLDS = 4
_ENOUGH_HELD_OUT, _ENOUGH_FOR_A_LEAD = 900, 120
_LEARNED_COUNT, PILOT_COUNT = 2, 3
_COUNTS = (1, 3, 6)
# A candidate that comes first wins unless it is worse by more than this and its standard error.
_TOLERANCE = 0.002
Learner = Callable[[Dissimilarities, Indices, Geometry, int], Model]
"""From dissimilarities, codes, a geometry and a number of prototypes a class to a model."""


@dataclass(frozen=True)
class Candidate:
    """What the prototypes mix, in which geometry, and how many a class has."""

    data: Dissimilarities
    geometry: Geometry
    count: int


@dataclass(frozen=True, eq=False)
class Search:
    """Tries candidates on the same folds, with each group on one side."""

    codes: Indices
    groups: Indices | None
    learn: Learner
    rng: np.random.Generator
    reporter: Reporter
    _margins: dict[Candidate, list[Floats]] = field(default_factory=dict, init=False)
    _samples: dict[Dissimilarities, Dissimilarities] = field(default_factory=dict, init=False)

    def best(
        self,
        data: Dissimilarities,
        kinds: Sequence[str],
        learned: LearnedGeometry | None,
        count: int | None,
    ) -> Candidate:
        """Choose among the `kinds` of geometry, and the count unless it is given."""
        # Objects without a class must not sway the choice through the scale.
        known = data if self.codes.min() >= 0 else data.subset(np.flatnonzero(self.codes >= 0))
        plain = [Candidate(data, each, count or PILOT_COUNT) for each in _geometries(known, kinds)]
        if learned and (learned.shares or not plain):
            first = Candidate(learned.space, learned.geometry, count or _LEARNED_COUNT)
            return self._first_as_good([first, *plain[-1:]])
        best = self._first_as_good(plain)
        if count:
            return best
        sizes = np.bincount(self.codes[self.codes >= 0])
        counts = [c for c in _COUNTS if c == 1 or sizes.clip(0, c).sum() <= MOST_PROTOTYPES]
        return self._first_as_good([Candidate(data, best.geometry, each) for each in counts])

    def _first_as_good(self, candidates: Sequence[Candidate]) -> Candidate:
        if len(candidates) == 1 or not self._splits:
            return candidates[0]
        for folds in range(1, len(self._splits) + 1):
            losses = np.array([self._losses(candidate, folds) for candidate in candidates])
            # The favourite seldom loses a lead, so the other folds are spared.
            if losses.shape[1] >= _ENOUGH_FOR_A_LEAD and losses.mean(axis=1).argmin() == 0:
                break
        excess = losses - losses[losses.mean(axis=1).argmin()]
        allowed = _TOLERANCE + excess.std(axis=1) / np.sqrt(excess.shape[1])
        return candidates[int(np.argmax(excess.mean(axis=1) <= allowed))]

    @cached_property
    def _splits(self) -> list[tuple[Indices, Indices]]:
        labelled = np.flatnonzero(self.codes >= 0)
        groups = None if self.groups is None else self.groups[labelled]
        splits = validation_splits(self.codes[labelled], groups, self.rng)
        return [(labelled[train], labelled[test]) for train, test in splits]

    def _losses(self, candidate: Candidate, folds: int) -> Floats:
        """Each error in the first so many folds, smoothed: counting is too noisy to choose by."""
        known = self._margins.setdefault(candidate, [])
        known += (self._tried(candidate, split) for split in self._splits[len(known) : folds])
        judged = np.concatenate([test for _, test in self._splits[:folds]])
        shares = importances(self.codes[judged], candidate.data.subset(judged).sample_weight)
        mu = np.concatenate(known[:folds])
        return shares * (1 + np.tanh(4 * mu / typical_margin(mu))) / 2

    def _tried(self, candidate: Candidate, split: tuple[Indices, Indices]) -> Floats:
        """Train on one side of a split, and return the margins of the other."""
        # How many trials there will be is not known in advance.
        done = sum(map(len, self._margins.values()))
        self.reporter.step(1 - 0.85**done, "Trying settings on held-out objects")
        used = np.unique(np.concatenate([part for each in self._splits for part in each]))
        # Each geometry may need a factor, and that of the sample alone is small.
        if candidate.data not in self._samples:
            self._samples[candidate.data] = candidate.data.subset(used).detached()
        data, codes = self._samples[candidate.data], self.codes[used]
        train, test = map(used.searchsorted, split)
        model = self.learn(data.subset(train), codes[train], candidate.geometry, candidate.count)
        distances = model.to_held_out(data, test, train)
        return margins(*own_and_other(distances, model.labels, codes[test]))[0]


def _geometries(data: Dissimilarities, kinds: Sequence[str]) -> list[Geometry]:
    """The plain geometries of these kinds, in order of preference."""
    typical = data.typical_value
    every = [
        Geometry("given", typical),
        Geometry("squared", typical),
        Geometry("rbf", 0.6 * typical),
    ]
    return [geometry for geometry in every if geometry.kind in kinds]


def validation_splits(
    codes: Indices, groups: Indices | None, rng: np.random.Generator
) -> list[tuple[Indices, Indices]]:
    """Split a sample into stratified (train, test) pairs, with no group on both sides."""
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
