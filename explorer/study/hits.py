"""The known objects nearest to a new case, whichever of them the model itself needs."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks, spaced
from explorer.core.progress import Progress, Step
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects
from explorer.data.objects.items import picked
from explorer.data.recipes.replaying import to_training
from explorer.learning.assignment import smallest

_SECONDS_A_CASE = 0.05
_SHORTEST_LIST = 200
_TELLING_LANDMARKS = 64
_TEXT = "Finding the nearest known objects"


@dataclass(frozen=True, eq=False)
class Hits:
    """Known objects by number, nearest first, with a new case's true dissimilarity to each."""

    objects: Indices
    dissimilarities: Floats
    compared: int
    """How many of the studied objects they were chosen from."""
    tied: int = 0
    """How many further objects are just as near as the last."""

    def first(self, count: int) -> "Hits":
        values = self.dissimilarities
        if count >= len(values):
            return self
        last = values[count - 1]
        tied = int(np.sum(values[count:] == last)) + (self.tied if values[-1] == last else 0)
        return Hits(self.objects[:count], values[:count], self.compared, tied)


class HitSearch(Protocol):
    def hits(self, cases: Indices, count: int, progress: Progress) -> Iterator[Hits]:
        """For each of these new cases, its `count` nearest among the studied objects."""


@dataclass(frozen=True, eq=False)
class GivenValues:
    """Cases that came as dissimilarities. Nothing is known of an object without a value."""

    data: Dataset
    columns: Indices
    rows: Floats

    def hits(self, cases: Indices, count: int, progress: Progress) -> Iterator[Hits]:
        studied = self.data.active[self.columns]
        for done, case in enumerate(cases):
            progress(Step(done / len(cases), _TEXT))
            usable = studied & ~np.isnan(self.rows[case])
            yield _nearest(self.columns[usable], self.rows[case, usable], count)


@dataclass(frozen=True, eq=False)
class RawCases:
    """Cases that can be measured: against all studied objects, or a shortlist if that is slow."""

    data: Dataset
    objects: Objects

    def hits(self, cases: Indices, count: int, progress: Progress) -> Iterator[Hits]:
        studied, length = np.flatnonzero(self.data.active), len(self.data)
        if (matrix := self.data.dissimilarities).is_approximate:
            length = max(matrix.affordable(_SECONDS_A_CASE), _SHORTEST_LIST, count)
        if length < len(studied):
            yield from self._of_shortlists(cases, studied, length, count, progress)
            return
        for part in row_blocks(len(cases), len(studied)):
            rows = self._measured(cases[part], studied, progress, part.start / len(cases))
            yield from (_nearest(studied, row, count) for row in rows)

    def _of_shortlists(
        self, cases: Indices, studied: Indices, length: int, count: int, progress: Progress
    ) -> Iterator[Hits]:
        """Near objects have like dissimilarities to the landmarks, and a twin has the same."""
        matrix = self.data.dissimilarities
        telling = spaced(np.arange(len(matrix.landmarks)), _TELLING_LANDMARKS)
        known = matrix.to_landmarks(studied, telling).astype(np.float64)
        new = self._measured(cases, matrix.landmarks[telling], progress, 0)
        norms = np.vecdot(known, known)
        for at, profile in enumerate(new):
            listed = np.sort(studied[smallest(norms - 2 * (known @ profile), length)])
            (row,) = self._measured(cases[[at]], listed, progress, at / len(cases))
            yield _nearest(listed, row, count)

    def _measured(self, cases: Indices, known: Indices, progress: Progress, done: float) -> Floats:
        step = Step(done, _TEXT)
        return to_training(self.data, picked(self.objects, cases), known, lambda _: progress(step))


def _nearest(objects: Indices, values: Floats, count: int) -> Hits:
    best = smallest(values, count)
    tied = int(np.sum(values <= values[best[-1]])) - len(best) if len(best) else 0
    return Hits(objects[best], values[best].astype(np.float64), len(objects), tied)
