"""Learning patch by patch, with a few weighted exemplars that stand for all earlier objects."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices
from explorer.core.matrix.building import from_square
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import shuffled_by_class
from explorer.core.progress import Heartbeat, Progress, previewing, silent, within
from explorer.learning.costs import margins, own_and_other, typical_margin
from explorer.learning.model import Model
from explorer.learning.solvers import Reporter

# The closest calls are this much likelier to be carried on than safe objects.
_FOR_CLOSE_CALLS = 3.0
_WEIGHING_STEPS = 8
_WEIGHING_RATE = 0.5
_PATCHES_CARRIED = 2
_FEWEST_CARRIED, _FEWEST_A_PROTOTYPE = 200, 4
# Edits may bring in so many more objects before a model is too dear to read by true entries.
_ROOM_FOR_EDITS = 1.5
Entries = Callable[[Indices, Indices], NDArray[np.number]]
"""True dissimilarities of some objects to others."""


@dataclass(frozen=True, eq=False)
class Coreset:
    """Weighted exemplars that stand for many objects. Arrays have one entry for each."""

    objects: Indices
    """Their numbers among all objects."""
    codes: Indices
    groups: Indices
    sample_weights: Floats
    """How many objects each stands for."""
    among: NDArray[np.number]
    """Their true dissimilarities."""

    @classmethod
    def none(cls) -> "Coreset":
        """Return the empty coreset."""
        nobody = np.empty(0, np.intp)
        return cls(nobody, nobody, nobody, np.empty(0), np.empty((0, 0), np.float32))

    def __len__(self) -> int:
        return len(self.objects)

    @property
    def weighted(self) -> Dissimilarities:
        """The exemplars' dissimilarities, with their sample weights."""
        return from_square(self.among, self.sample_weights)

    def joined(
        self, objects: Indices, codes: Indices, groups: Indices, rows: NDArray[np.number]
    ) -> "Coreset":
        """Add a patch, whose `rows` hold its dissimilarities to the exemplars, then to itself."""
        return Coreset(
            np.concatenate([self.objects, objects]),
            np.concatenate([self.codes, codes]),
            np.concatenate([self.groups, groups]),
            np.concatenate([self.sample_weights, np.ones(len(objects))]),
            np.block([[self.among, rows[:, : len(self)].T], [rows]]),
        )

    def thinned(
        self,
        guide: Model,
        count: int,
        supervised: bool,
        rng: np.random.Generator,
        heartbeat: Heartbeat,
    ) -> "Coreset":
        """Keep `count` exemplars, weighted so that each field keeps its weight and centre."""
        if len(self) <= count:
            return self
        values = guide.to_objects(self.weighted, heartbeat)
        kept, sample_weights, fields = drawn(
            guide, values, self.codes, self.sample_weights, count, supervised, rng
        )
        for field in np.unique(fields[kept]):
            heartbeat()
            members, places = np.flatnonzero(fields == field), np.flatnonzero(fields[kept] == field)
            if len(places) < len(members):
                entries = guide.geometry.apply(self.among[kept[places, None], members])
                inner = np.searchsorted(members, kept[places])
                sample_weights[places] = _centred(
                    entries, inner, self.sample_weights[members], sample_weights[places]
                )
        # A field that lost all its objects leaves its weight to the rest of its class.
        slots = self.codes[kept] + 1
        sample_weights *= (
            np.bincount(self.codes + 1, self.sample_weights)[slots]
            / np.bincount(slots, sample_weights)[slots]
        )
        among = self.among[kept].take(kept, axis=1)
        return Coreset(
            self.objects[kept], self.codes[kept], self.groups[kept], sample_weights, among
        )


def drawn(
    guide: Model,
    values: Floats,
    codes: Indices,
    sample_weights: Floats,
    count: int,
    supervised: bool,
    rng: np.random.Generator,
) -> tuple[Indices, Floats, Indices]:
    """Draw about `count` objects; return them ascending, their weights, and all objects' fields.

    A field holds the objects of one class that share a prototype, by `values`. Small fields and
    close calls get more than their share, and each class keeps a member.
    """
    labels, interest = guide.labels, np.ones(len(codes))
    if supervised and len(set(labels)) > 1:
        mu = margins(*own_and_other(values, labels, codes))[0]
        closeness = np.exp(-2 * np.abs(mu) / typical_margin(mu))
        interest += (_FOR_CLOSE_CALLS - 1) * closeness
    if supervised:
        values = np.where(labels[:, None] == codes, values, np.inf)
    fields = (codes + 1) * len(labels) + values.argmin(axis=0)
    strata = codes + 1 if supervised else fields
    sizes = np.bincount(strata, sample_weights)[strata]
    chances = chances_of(sample_weights * interest / np.sqrt(sizes), count)
    # Evenly spaced draws along the fields give each its share, whatever the luck.
    order = shuffled_by_class(fields, rng)
    passed = np.floor(np.cumsum(np.concatenate([[rng.random()], chances[order]])))
    kept = order[np.diff(passed) > 0]
    lost = order[~np.isin(codes[order], codes[kept])]
    kept = np.union1d(kept, lost[np.unique(codes[lost], return_index=True)[1]])
    return kept, sample_weights[kept] / chances[kept], fields


def chances_of(sizes: Floats, count: int) -> Floats:
    """Return chances in proportion to the sizes, but at most 1, that add up to `count`."""
    if count >= len(sizes):
        return np.ones(len(sizes))
    falling = np.sort(sizes)[::-1]
    factors = (count - np.arange(count)) / np.cumsum(falling[::-1])[::-1][:count]
    return np.minimum(sizes * factors.max(), 1)


def _centred(entries: Floats, kept: Indices, sample_weights: Floats, start: Floats) -> Floats:
    """Adjust the weights `start` of a field's `kept` objects towards the whole field's mixture.

    `entries` is (kept, field). Exponentiated-gradient steps, taken only while the gap shrinks.
    """
    target, among = (
        entries @ (sample_weights / sample_weights.sum()),
        entries[:, kept].astype(np.float64),
    )

    def gap(weights: Floats) -> float:
        return float(weights @ (target - among @ weights / 2))

    weights = start / start.sum()
    rate = _WEIGHING_RATE
    for _ in range(_WEIGHING_STEPS):
        slopes = target - among @ weights
        slopes -= weights @ slopes
        trial = weights * np.exp(-rate * slopes / (np.abs(slopes).max() or 1))
        trial /= trial.sum()
        if gap(trial) < gap(weights):
            weights = trial
        else:
            rate /= 2
    return weights * sample_weights.sum()


def renumbered(model: Model, numbers: Indices, n_objects: int) -> Model:
    """Renumber a model of some objects, which have these `numbers` among `n_objects`."""
    prototypes = []
    for p in model.prototypes:
        order = np.argsort(numbers[p.support], kind="stable")
        prototypes.append(replace(p, support=numbers[p.support][order], weights=p.weights[order]))
    return replace(model, prototypes=tuple(prototypes), n_objects=n_objects)


Learn = Callable[[Coreset, Progress], Model]


@dataclass(frozen=True, eq=False)
class Patching:
    """The settings of one pass over the objects in patches."""

    size: int
    supervised: bool
    guide: Learn
    """The prototypes that are carried on: quick to train, with no search for settings."""
    rng: np.random.Generator

    @property
    def carried_count(self) -> int:
        """How many exemplars are carried from one patch to the next."""
        return max(_PATCHES_CARRIED * self.size, _FEWEST_CARRIED)

    def passed(
        self,
        held: Coreset,
        first: int,
        codes: Indices,
        groups: Indices | None,
        entries: Entries,
        reporter: Reporter,
    ) -> Coreset:
        """Pass over new objects, which count from `first`; return the last patch and exemplars."""
        order = self._mixed(codes)
        # A short patch comes first, so that the last training sees as much as it can.
        ends = [0, *range(len(order), 0, -self.size)[::-1]]
        for start, stop in pairwise(ends):
            reporter.step(start / len(order), "Learning patch by patch")
            held, patch = self.thinned(held, reporter.heartbeat), np.sort(order[start:stop])
            objects = first + patch
            rows = entries(objects, np.concatenate([held.objects, objects]))
            own = -1 - objects if groups is None else groups[patch]
            held = held.joined(objects, codes[patch], own, rows)
        return held

    def thinned(self, held: Coreset, heartbeat: Heartbeat = lambda: None) -> Coreset:
        """Reduce the exemplars to those that are carried on."""
        if len(held) <= self.carried_count:
            return held
        guide = self.guide(held, lambda _: heartbeat())
        count = max(self.carried_count, _FEWEST_A_PROTOTYPE * len(guide.prototypes))
        return held.thinned(guide, count, self.supervised, self.rng, heartbeat)

    def _mixed(self, codes: Indices) -> Indices:
        """Shuffle the objects, and leave out the unlabelled ones for a classifier."""
        return self.rng.permutation(np.flatnonzero((codes >= 0) | (not self.supervised)))


def of_all(model: Model, objects: Indices, n_objects: int) -> Model:
    """Renumber a model of some objects for all, to be read by true entries as it learnt."""
    exact_up_to = int(_ROOM_FOR_EDITS * len(objects))
    return replace(renumbered(model, objects, n_objects), exact_up_to=exact_up_to)


def learn_in_patches(
    dissimilarities: Dissimilarities,
    codes: Indices,
    groups: Indices | None,
    patching: Patching,
    learn: Learn,
    progress: Progress = silent,
) -> tuple[Model, Coreset]:
    """Return the model of the last patch and its exemplars, in their numbering, and these."""
    n = len(dissimilarities)
    split = n / (n + 10 * patching.size)
    reporter = Reporter(within(progress, 0, split))

    def entries(rows: Indices, columns: Indices) -> NDArray[np.number]:
        return dissimilarities.read(rows, columns, lambda _: reporter.heartbeat(), "")

    held = patching.passed(Coreset.none(), 0, codes, groups, entries, reporter)
    last = previewing(within(progress, split, 1), lambda so_far: of_all(so_far, held.objects, n))
    if dissimilarities.is_measured:
        # On data that is measured on demand, a preview would cost as much as the pass.
        return learn(held, lambda step: last(replace(step, preview=None))), held
    return learn(held, last), held
