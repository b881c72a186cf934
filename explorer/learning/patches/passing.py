"""One pass over objects in patches, each joined to the exemplars carried on from those before."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Indices
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Heartbeat, Progress, previewing, silent, within
from explorer.learning.model import Model
from explorer.learning.patches.exemplars import Exemplars, renumbered
from explorer.learning.reporting import Reporter

_PATCHES_CARRIED = 2
_FEWEST_CARRIED, _FEWEST_A_PROTOTYPE = 200, 4
# Edits may bring in so many more objects before a model is too dear to read by true entries.
_ROOM_FOR_EDITS = 1.5

Entries = Callable[[Indices, Indices], NDArray[np.number]]
"""True dissimilarities of some objects to others."""
Learn = Callable[[Exemplars, Progress], Model]


@dataclass(frozen=True, eq=False)
class Patching:
    size: int
    supervised: bool
    guide: Learn
    """The prototypes that are carried on: quick to train, with no search for settings."""
    rng: np.random.Generator

    @property
    def carried_count(self) -> int:
        return max(_PATCHES_CARRIED * self.size, _FEWEST_CARRIED)

    def passed(
        self,
        held: Exemplars,
        first: int,
        codes: Indices,
        groups: Indices | None,
        entries: Entries,
        reporter: Reporter,
    ) -> Exemplars:
        """The last patch with its carried exemplars. The new objects count from `first`."""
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

    def thinned(self, held: Exemplars, heartbeat: Heartbeat = lambda: None) -> Exemplars:
        if len(held) <= self.carried_count:
            return held
        guide = self.guide(held, lambda _: heartbeat())
        count = max(self.carried_count, _FEWEST_A_PROTOTYPE * len(guide.prototypes))
        return held.thinned(guide, count, self.supervised, self.rng, heartbeat)

    def _mixed(self, codes: Indices) -> Indices:
        """At random, whatever the order of the file. A classifier has no use for the unlabelled."""
        return self.rng.permutation(np.flatnonzero((codes >= 0) | (not self.supervised)))


def of_all(model: Model, objects: Indices, n_objects: int) -> Model:
    """A model of some objects in the numbering of all, to be read by true entries as it learnt."""
    exact_up_to = int(_ROOM_FOR_EDITS * len(objects))
    return replace(renumbered(model, objects, n_objects), exact_up_to=exact_up_to)


def learn_in_patches(
    dissimilarities: Dissimilarities,
    codes: Indices,
    groups: Indices | None,
    patching: Patching,
    learn: Learn,
    progress: Progress = silent,
) -> tuple[Model, Exemplars]:
    """The model of the last patch with its carried exemplars, in their numbering, and these."""
    n = len(dissimilarities)
    split = n / (n + 10 * patching.size)
    reporter = Reporter(within(progress, 0, split))

    def entries(rows: Indices, columns: Indices) -> NDArray[np.number]:
        return dissimilarities.read(rows, columns, lambda _: reporter.heartbeat(), "")

    held = patching.passed(Exemplars.none(), 0, codes, groups, entries, reporter)
    last = previewing(within(progress, split, 1), lambda so_far: of_all(so_far, held.objects, n))
    if dissimilarities.is_measured:
        # On data that is measured on demand, a preview would cost as much as the pass.
        return learn(held, lambda step: last(replace(step, preview=None))), held
    return learn(held, last), held
