"""What a model says about objects that it has never seen."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, row_blocks, spaced
from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, silent
from explorer.data.dataset import Dataset
from explorer.data.kinds.kind import PoorlyMeasured
from explorer.data.new_cases.kept import KeptCases
from explorer.data.objects import Objects, picked
from explorer.data.recipes.replaying import to_training
from explorer.learning.assignment import smallest
from explorer.learning.clusters.thresholds import Reach
from explorer.learning.new_cases import Anchors, nearest_anchors, needed_columns, resembling_anchors
from explorer.learning.novelty import STRICTNESS as STRICTNESS
from explorer.learning.novelty import USUAL_STRICTNESS, checked_strictness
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
NO_MATCH, POOR, REPEAT = "no match", "poorly measured", "in the study already"


@dataclass(frozen=True, eq=False)
class Hits:
    """The known objects nearest to a new case.

    Attributes
    ----------
    objects : ndarray of int
        Their numbers, nearest first.
    dissimilarities : ndarray of float
        The case's true dissimilarity to each.
    compared : int
        How many of the studied objects they were chosen from.
    tied : int
        How many further objects are just as near as the last.
    """

    objects: Indices
    dissimilarities: Floats
    compared: int
    tied: int = 0

    def first(self, count: int) -> "Hits":
        """Keep only the nearest few.

        Parameters
        ----------
        count : int
            How many to keep.

        Returns
        -------
        Hits
            Those, with their ties counted anew.
        """
        values = self.dissimilarities
        if count >= len(values):
            return self
        last = values[count - 1]
        tied = int(np.sum(values[count:] == last)) + (self.tied if values[-1] == last else 0)
        return Hits(self.objects[:count], values[:count], self.compared, tied)


class HitSearch(Protocol):
    """A way to find the known objects nearest to new cases."""

    def hits(self, cases: Indices, count: int, progress: Progress) -> Iterator[Hits]:
        """Find each of these new cases' `count` nearest among the studied objects."""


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
        """Measure each case against the objects whose dissimilarities to landmarks are alike."""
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
class Doubts:
    """All that the flags follow from, whatever the strictness."""

    rarities: Floats
    """The least strictness that flags each case."""
    chances: Floats | None
    close_calls: Mask
    fewest_alarms: float | None
    """The share of ordinary cases beyond all held-out ones; None if nothing was held out."""


@dataclass(frozen=True, eq=False)
class NewCases:
    """What a model says about new cases. Arrays follow the order of the source.

    Attributes
    ----------
    title : str
        The name of the source.
    names : tuple of str
        The cases' names.
    readout : Readout
        The model that judged them, with its data. Prototypes are indices into `readout.names`.
    classes : tuple of str
        The winner's class; its own name if it has none, as with clusters. A case with no match
        keeps it here, and reads "no match" in `verdicts`.
    winners : ndarray of int
        Each case's prototype or cluster; -1 if it joins no cluster, and its class is then empty.
    to_winner : ndarray of float
        The dissimilarity to it, in the unit of the user's matrix.
    runners_up : ndarray of int
        The nearest prototype of another class, or -1.
    runner_up_classes : tuple of str
        The class of that prototype.
    doubts : Doubts
        What `confidence`, `unlike_anything`, `uncertain` and `false_alarms` follow from.
    overruled : frozenset of int
        The cases that went to a farther prototype, because its class counts more.
    columns : ndarray of int
        The training objects that the cases were compared with, ascending.
    rows : ndarray of shape (n_cases, n_columns)
        The dissimilarities to those.
    responsible : tuple of ndarray
        For each prototype, its deciding cases or else its exemplars; all are among `columns`.
    search : HitSearch
        How `hits` finds the nearest known objects.
    source : KeptCases
        The cases as they were read. Assign it to `study.kept_cases` to save them with the study.
    labels : tuple of str or None
        The true classes, if the source had them; "" for a case without one.
    objects : Objects or None
        Raw cases in the form of the known objects, for pictures.
    notes : tuple of str
        What was repaired or guessed in reading.
    held_out : int
        How many held-out objects the confidence and the flags rest on.
    strictness : float
        The share of ordinary cases that may be flagged as unlike anything.
    outdated : tuple of str
        What has changed in the data since the model was trained.
    name_parts : mapping of str to tuple of str
        The columns that the study has made of parts of its names, made of the cases' names.
    points : ndarray of shape (n_cases, n_axes) or None
        Their places in the model's learned geometry, if it has one.
    reach : tuple of Reach or None
        For clusters with a threshold, what lies within it of each case. Its `outcome` says whether
        the case joins a cluster, links several, pairs with a singleton or stays alone. One that
        links counts as uncertain.
    poor : PoorlyMeasured or None
        The cases that the study would exclude, such as isolates with few called loci. They keep
        their nearest class in `classes`, and read "poorly measured" in `verdicts`.
    """

    title: str
    names: tuple[str, ...]
    readout: Readout
    classes: tuple[str, ...]
    winners: Indices
    to_winner: Floats
    runners_up: Indices
    runner_up_classes: tuple[str, ...]
    doubts: Doubts
    overruled: frozenset[int]
    columns: Indices
    rows: Floats
    responsible: tuple[Indices, ...]
    search: HitSearch
    source: KeptCases
    labels: tuple[str, ...] | None = None
    objects: Objects | None = None
    notes: tuple[str, ...] = ()
    held_out: int = 0
    strictness: float = USUAL_STRICTNESS
    outdated: tuple[str, ...] = ()
    name_parts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    points: Floats | None = None
    reach: tuple[Reach, ...] | None = None
    poor: PoorlyMeasured | None = None
    _anchors: list[Anchors] = field(default_factory=list, repr=False)
    _hits: dict[int, Hits] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def poorly_measured(self) -> Mask:
        """The cases that get no verdict, since too little of them was measured."""
        return np.isin(np.arange(len(self)), self.poor.objects if self.poor else ())

    @cached_property
    def repeated(self) -> Mask:
        """The cases with a namesake within the clusters' threshold. Row numbers are no names."""
        clusters, known = self.readout.clusters, self.readout.data.names
        if not clusters or clusters.threshold is None or self.source.is_numbered:
            return np.zeros(len(self), bool)
        places = {known[index]: at for at, index in enumerate(self.columns.tolist())}
        pairs = zip(self.names, self.rows, strict=True)
        gaps = np.array([row[places[name]] if name in places else np.inf for name, row in pairs])
        return (gaps <= clusters.threshold) & ~self.poorly_measured

    @property
    def unjudged(self) -> Mask:
        """The cases that are poorly measured or repeated, whose `reach` means nothing."""
        return self.poorly_measured | self.repeated

    @cached_property
    def unlike_anything(self) -> Mask:
        """The cases that resemble nothing seen."""
        return (self.doubts.rarities <= self.strictness) & ~self.poorly_measured

    @cached_property
    def uncertain(self) -> Mask:
        """The close calls among the other cases."""
        return self.doubts.close_calls & ~(self.unlike_anything | self.unjudged)

    @cached_property
    def confidence(self) -> Floats | None:
        """The chance that the class is right; NaN if unlike anything or poorly measured.

        It is None for a model without classes, or with too few objects to tell.
        """
        chances, unknown = self.doubts.chances, self.unlike_anything | self.poorly_measured
        return None if chances is None else np.where(unknown, np.nan, chances)

    @property
    def false_alarms(self) -> float | None:
        """The share of ordinary cases that is flagged, at most; None if none can be.

        It exceeds the strictness if too few objects were held out to be so lenient.
        """
        fewest = self.doubts.fewest_alarms
        return None if fewest is None else max(fewest, self.strictness)

    def with_strictness(self, share: float) -> "NewCases":
        """Flag the same cases more or less readily, without measuring them again.

        Parameters
        ----------
        share : float
            The share of ordinary cases that may be flagged, from 0.001 to 0.5.

        Returns
        -------
        NewCases
            The cases with their new flags. Their classes stay.

        Raises
        ------
        InputError
            If the share is out of range.
        """
        return replace(self, strictness=checked_strictness(share))

    def hits(self, index: int, n: int = HITS) -> Hits:
        """Find the known objects nearest to a case, of any class or cluster.

        Parameters
        ----------
        index : int
            The case, counted from 0.
        n : int
            How many objects to find.

        Returns
        -------
        Hits
            The objects and their dissimilarities, nearest first.

        Raises
        ------
        InputError
            If `n` is no whole number of 1 or more.
        """
        if not isinstance(n, int | np.integer) or n < 1:
            raise InputError(f"n is {n!r}. Ask for a whole number of 1 or more objects.")
        case = range(len(self))[index]
        if n > HITS:
            return next(self.search.hits(np.array([case]), n, silent))
        if case not in self._hits:
            self._hits[case] = next(self.search.hits(np.array([case]), HITS, silent))
        return self._hits[case].first(n)

    def find_hits(self, progress: Progress = silent) -> list[Hits]:
        """Find the ten nearest known objects of every case, and cache them.

        Parameters
        ----------
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.

        Returns
        -------
        list of Hits
            One for each case.
        """
        missing = [case for case in range(len(self)) if case not in self._hits]
        if missing:
            found = self.search.hits(np.array(missing), HITS, progress)
            self._hits.update(zip(missing, found, strict=True))
        return [self._hits[case] for case in range(len(self))]

    def exemplars(self, case: int) -> Cases:
        """List the objects that stand for a case's prototype.

        Parameters
        ----------
        case : int
            The case, counted from 0.

        Returns
        -------
        Cases
            The objects with the case's dissimilarity to each, nearest first.
        """
        winner = self.winners[case]
        objects = self.responsible[winner] if winner >= 0 else self.columns[:0]
        values = self.rows[case, np.searchsorted(self.columns, objects)]
        order = np.argsort(values, kind="stable")
        return Cases(objects[order], values[order])

    def places(self, coordinates: Floats) -> Floats:
        """Place the cases on a map of the study.

        Parameters
        ----------
        coordinates : ndarray of shape (n_objects, n_axes)
            The known objects' places, such as `study.coordinates`.

        Returns
        -------
        ndarray of shape (n_cases, n_axes)
            The cases' places.
        """
        anchors, weights = self.find_anchors()
        return np.einsum("ca,cax->cx", weights, coordinates[anchors])

    def find_anchors(self, progress: Progress = silent) -> Anchors:
        """Find the known objects that each case resembles most, once for all maps.

        Parameters
        ----------
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.

        Returns
        -------
        tuple of two ndarray
            The objects and their weights, with a row for each case.
        """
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

    @cached_property
    def no_match(self) -> Mask:
        """The cases that are unlike anything, or have nothing within the clusters' threshold."""
        if self.reach is None:
            return self.unlike_anything
        alone = np.array([each.outcome == "alone" for each in self.reach])
        return self.unlike_anything | (alone & ~self.poorly_measured)

    @cached_property
    def verdicts(self) -> tuple[str, ...]:
        """What each case is reported as: its class, or else why it has none.

        That is "no match", "poorly measured", "no cluster", "new cluster" or "in the study
        already".
        """
        outside = "no cluster" if self.reach is None else "new cluster"
        said = np.array([name or outside for name in self.classes], object)
        said[self.no_match] = NO_MATCH
        said[self.repeated] = REPEAT
        said[self.poorly_measured] = POOR
        return tuple(said)

    @cached_property
    def nearest_classes(self) -> tuple[str, ...]:
        """Like `classes`, but with the nearest cluster for a case that joins none."""
        pairs = zip(self.classes, self.runner_up_classes, strict=True)
        return tuple(name or rival for name, rival in pairs)

    @property
    def wrong(self) -> Mask:
        """The cases that have a true class, and got another."""
        if self.labels is None or not len(self.readout.model.classes):
            return np.zeros(len(self), bool)
        pairs = zip(self.labels, self.classes, strict=True)
        return np.array([bool(true) and true != given for true, given in pairs])

    @property
    def agreement(self) -> tuple[int, int] | None:
        """How many cases got their true class, and how many have one; None if none has."""
        if self.labels is None or not len(self.readout.model.classes):
            return None
        known = sum(map(bool, self.labels))
        return (known - int(self.wrong.sum()), known) if known else None


def needed_objects(state: State) -> Indices:
    """List the objects that the current model compares a new case with, ascending."""
    trained = state.trained
    if trained is None:
        raise InputError("The study has no model to classify with. Train one first.")
    if trained.clusters is None:
        model, data = trained.model, state.base.dissimilarities
        if not data.is_approximate or model.has_few_objects:
            return needed_columns(model)
        if model.learned:
            return model.learned.columns
        if state.edits.overrides or not data.is_exact(model.geometry):
            return np.sort(data.landmarks)
        return needed_columns(model.for_new(data))
    trained.clusters.require_true_dissimilarities()
    return trained.clusters.needed
