"""What a model says about objects that it has never seen."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, row_blocks, spaced
from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, silent
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects, picked
from explorer.data.recipes.replaying import to_training
from explorer.learning.assignment import smallest
from explorer.learning.new_cases import Anchors, nearest_anchors, needed_columns, resembling_anchors
from explorer.study.readout import Cases, Readout
from explorer.study.state import State

_SECONDS_A_CASE = 0.05
_SHORTEST_LIST = 200
_TELLING_LANDMARKS = 64
_TEXT = "Finding the nearest known objects"
UNCERTAIN_BELOW = 0.8
"""The confidence under which a verdict is a close call."""
NEARLY_A_TIE = 1.05
"""Where there is no confidence: the runner-up is within this factor of the winner."""
HITS = 10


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


@dataclass(frozen=True, eq=False)
class NewCases:
    """Arrays have one entry or row for each case, in the order of the source."""

    title: str
    names: tuple[str, ...]
    readout: Readout
    """The model that judged them, with its data. Prototypes are indices into `readout.names`."""
    classes: tuple[str, ...]
    """The winner's class; its own name if it has none, as with clusters."""
    confidence: Floats | None
    """The chance that the class is right; NaN for a case that is unlike anything seen. None for a
    model without classes, or with too few objects to tell."""
    winners: Indices
    to_winner: Floats
    """In the unit of the user's matrix."""
    runners_up: Indices
    """The nearest prototype of another class, or -1."""
    runner_up_classes: tuple[str, ...]
    unlike_anything: Mask
    uncertain: Mask
    columns: Indices
    """The training objects that the cases were compared with, ascending."""
    rows: Floats
    """The dissimilarities to those, (cases, columns)."""
    responsible: tuple[Indices, ...]
    """For each prototype, its deciding cases or else its exemplars; all are among `columns`."""
    search: HitSearch
    labels: tuple[str, ...] | None = None
    """The true classes, if the source had them; an empty text for a case without one."""
    objects: Objects | None = None
    """Raw cases in the form of the known objects, for pictures."""
    notes: tuple[str, ...] = ()
    held_out: int = 0
    """How many held-out objects the confidence and the flags rest on."""
    false_alarms: float | None = None
    """The share of ordinary cases that is flagged as unlike anything; None if none can be."""
    outdated: tuple[str, ...] = ()
    """What has changed in the data since the model was trained."""
    _anchors: list[Anchors] = field(default_factory=list, repr=False)
    _hits: dict[int, Hits] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.names)

    def hits(self, index: int, n: int = HITS) -> Hits:
        """The `n` known objects nearest to a case, of any class or cluster."""
        if not isinstance(n, int | np.integer) or n < 1:
            raise InputError(f"n is {n!r}. Ask for a whole number of 1 or more objects.")
        case = range(len(self))[index]
        if n > HITS:
            return next(self.search.hits(np.array([case]), n, silent))
        if case not in self._hits:
            self._hits[case] = next(self.search.hits(np.array([case]), HITS, silent))
        return self._hits[case].first(n)

    def find_hits(self, progress: Progress = silent) -> list[Hits]:
        """Those of all cases. They can take longer than the verdicts, so they are found once."""
        missing = [case for case in range(len(self)) if case not in self._hits]
        if missing:
            found = self.search.hits(np.array(missing), HITS, progress)
            self._hits.update(zip(missing, found, strict=True))
        return [self._hits[case] for case in range(len(self))]

    def exemplars(self, case: int) -> Cases:
        """The objects that stand for its prototype, with the case's dissimilarity to each."""
        objects = self.responsible[self.winners[case]]
        values = self.rows[case, np.searchsorted(self.columns, objects)]
        order = np.argsort(values, kind="stable")
        return Cases(objects[order], values[order])

    def places(self, coordinates: Floats) -> Floats:
        """The cases on any map of the study, (cases, axes), from its objects' `coordinates`."""
        anchors, weights = self.find_anchors()
        return np.einsum("ca,cax->cx", weights, coordinates[anchors])

    def find_anchors(self, progress: Progress = silent) -> Anchors:
        """The known objects that each case resembles most. They are found once, for all maps."""
        if not self._anchors:
            data, values = self.readout.data, self.readout.assignment.values
            among = np.flatnonzero(data.active)
            if 2 * len(self.columns) > len(among):
                found = nearest_anchors(self.rows, self.columns, progress)
            else:
                known = data.dissimilarities
                found = resembling_anchors(
                    self.rows, self.columns, self.winners, known, among, values, progress
                )
            self._anchors.append(found)
        return self._anchors[0]

    @property
    def wrong(self) -> Mask:
        """The cases that have a true class, and got another."""
        if self.labels is None or not len(self.readout.model.classes):
            return np.zeros(len(self), bool)
        pairs = zip(self.labels, self.classes, strict=True)
        return np.array([bool(true) and true != given for true, given in pairs])

    @property
    def agreement(self) -> tuple[int, int] | None:
        """How many cases got their true class, and how many have one."""
        if self.labels is None or not len(self.readout.model.classes):
            return None
        known = sum(map(bool, self.labels))
        return (known - int(self.wrong.sum()), known) if known else None


def needed_objects(state: State) -> Indices:
    trained = state.trained
    if trained is None:
        raise InputError("The study has no model to classify with. Train one first.")
    if trained.clusters is None:
        model, data = trained.model, state.base.dissimilarities
        if not data.is_approximate or model.has_few_objects:
            return needed_columns(model)
        if state.edits.overrides or not data.is_exact(model.geometry):
            return np.sort(data.landmarks)
        return needed_columns(model.for_new(data))
    trained.clusters.require_true_dissimilarities()
    return trained.clusters.needed
