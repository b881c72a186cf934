"""Labelling with few answers: the next question, the suggestions, and how many are right."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.errors import InputError
from explorer.core.palette import ClassStyle, class_styles_of
from explorer.core.progress import Progress, silent
from explorer.core.wording import counted
from explorer.data.categories import categories
from explorer.data.dataset import Dataset
from explorer.learning.spreading import Graph, Spread, graph_of
from explorer.study.data_editing import DataEditing
from explorer.study.data_edits import label_origins, mask_of, moved_into
from explorer.study.document import ObjectList
from explorer.study.state import State

_ANSWERS_BEFORE_CHECKS, _CHECK_EVERY = 12, 4


@dataclass(frozen=True)
class Question:
    """An object to ask the user about.

    Attributes
    ----------
    object : int
    is_check : bool
        Whether it was drawn at random, to test the suggestions. Its suggestion should stay
        hidden until it is answered.
    suggested : str
        Its suggested class; "" before any label.
    strength : float
        As in `SuggestedLabels`.
    """

    object: int
    is_check: bool
    suggested: str
    strength: float


@dataclass(frozen=True, eq=False)
class SuggestedLabels:
    """A class for each object, and where it comes from.

    Attributes
    ----------
    names : tuple of str
        The classes: those of `data.classes`, then any that only accepted suggestions have.
    codes : ndarray of int
        Each object's label, or else its suggestion, as an index into `names`; -1 for neither.
    strength : ndarray of float
        How far a suggestion leads the next class, from 0 to 1. It is no probability.
    pending : ndarray of bool
        Which objects have a suggestion that is not yet accepted.
    accepted : ndarray of bool
        Which have an accepted one.
    """

    names: tuple[str, ...]
    codes: Indices
    strength: Floats
    pending: Mask
    accepted: Mask

    def of_class(self, name: str) -> Indices:
        """List the objects for which a class is suggested and not yet accepted.

        Parameters
        ----------
        name : str
            One of `names`.

        Returns
        -------
        ndarray of int
            The strongest suggestion first.
        """
        members = np.flatnonzero(self.pending & (self.codes == self.names.index(name)))
        return members[np.argsort(-self.strength[members], kind="stable")]


@dataclass(frozen=True)
class RunningEstimate:
    """How many suggestions, accepted or not, are right, going by the latest random checks.

    Attributes
    ----------
    right, checks : int
        How many of how many checks were answered as had been suggested.
    share, low, high : float
        Their ratio, and its 95% interval.
    """

    right: int
    checks: int
    share: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class _Lesson:
    """The spread of one dataset's labels, with what its graph was made from."""

    state: State
    data: Dataset
    spread: Spread
    suggested: SuggestedLabels

    def graph_for(self, state: State, data: Dataset) -> Graph | None:
        same = (
            state.base.dissimilarities is self.state.base.dissimilarities
            and state.edits.overrides == self.state.edits.overrides
            and np.array_equal(data.trainable, self.data.trainable)
        )
        return self.spread.graph if same else None


class Teaching(DataEditing):
    """The methods of a study that label it from few answers.

    The first to be called links the objects, which `prepare_teaching` can do in the background.
    """

    _lesson: _Lesson | None = None

    @property
    def is_ready_to_teach(self) -> bool:
        """Whether questions and suggestions come at once, with no need for `prepare_teaching`."""
        graph = self._lesson.graph_for(self.state, self.data) if self._lesson else None
        return graph is not None and graph.is_near(_teachers(self.data) >= 0)

    def prepare_teaching(self, progress: Progress = silent) -> None:
        """Link the objects and spread the labels. This is no step, and may run in a thread.

        Parameters
        ----------
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        """
        self._lesson_now(progress)

    def next_to_label(self, n: int = 1) -> list[int]:
        """Choose the objects whose labels would help most.

        Objects that are labelled, accepted, skipped, excluded or in the check set are left out.

        Parameters
        ----------
        n : int
            How many. Asking for one after each answer chooses best.

        Returns
        -------
        list of int
            Object numbers, the most useful first; fewer than `n` if no more are left.

        Raises
        ------
        InputError
            If `n` is no whole number of 0 or more.
        """
        if not isinstance(n, int | np.integer) or n < 0:
            raise InputError(f"Cannot choose {n!r} objects. Give a whole number of 0 or more.")
        lesson = self._lesson_now()
        return lesson.spread.most_useful(int(n), self._askable() & ~lesson.suggested.accepted)

    def suggested_labels(self) -> list[str]:
        """Give each object its label or, if it has none, the suggested class.

        Returns
        -------
        list of str
            "" before any label, and for an excluded object without one.
        """
        found = self.label_suggestions()
        return np.array([*found.names, ""], object)[found.codes].tolist()

    def label_suggestions(self) -> SuggestedLabels:
        """Give the suggestions with their strength.

        Returns
        -------
        SuggestedLabels
        """
        return self._lesson_now().suggested

    def label_origins(self) -> list[str]:
        """Tell where each object's label comes from.

        Returns
        -------
        list of str
            "file", "user", "accepted suggestion", "found in the data" for a cluster or prototype
            that was turned into a class, or "" without a label.
        """
        return label_origins(self.state.base, self.state.edits)

    def next_question(self, check: bool | None = None) -> Question | None:
        """Choose the most useful object or, now and then, a random one as a check.

        Parameters
        ----------
        check : bool, optional
            True draws a check as soon as there are suggestions, and False never does.

        Returns
        -------
        Question or None
            The same until the study changes; None if no object is left.
        """
        found, askable = self.label_suggestions(), self._askable()
        if check is None:
            given = _given(self.data)
            due = given >= _ANSWERS_BEFORE_CHECKS and given % _CHECK_EVERY == 0
            check = due and bool((askable & found.pending).any())
        if check and (drawable := askable & (found.codes >= 0)).any():
            order = np.random.default_rng(0).permutation(len(drawable))
            chosen = [int(order[drawable[order].argmax()])]
        else:
            check, chosen = False, self.next_to_label()
        if not chosen:
            return None
        suggested = (*found.names, "")[found.codes[chosen[0]]]
        return Question(chosen[0], check, suggested, float(found.strength[chosen[0]]))

    def labelled_neighbours(self, index: int | str, n: int = 5) -> list[tuple[int, float]]:
        """Find an object's nearest neighbours among those whose labels the suggestions go by.

        Parameters
        ----------
        index : int or str
            The object, by number or name.
        n : int
            How many at most.

        Returns
        -------
        list of (int, float)
            Each neighbour's number and dissimilarity, the nearest first.
        """
        own = self._objects(index)
        among = np.setdiff1d(np.flatnonzero(_teachers(self.data) >= 0), own)
        places, gaps = self.data.dissimilarities.nearest(own, among, max(n, 0), seconds=0.1)
        return list(zip(among[places[0]].tolist(), gaps[0].tolist(), strict=True))

    def answer(self, question: Question, label: str) -> None:
        """Give the object of a question its class, as the user's own label.

        Parameters
        ----------
        question : Question
            From `next_question`. A check counts towards `running_estimate`.
        label : str
            The class, old or new.

        Raises
        ------
        InputError
            If the class is empty.
        """
        chosen, label = self._objects(question.object), self._spelled(label)
        if not label:
            raise InputError("The class has no name. Type one, or skip the object.")
        edits = self.state.edits.with_labels(chosen, label)
        edits = replace(edits, class_styles=_styles_with(self.data, label))
        if question.is_check:
            others = (each for each in edits.taught.checks if each[0] != question.object)
            check = question.object, question.suggested, _given(self.data)
            edits = edits.with_taught(checks=(*others, check))
        self._edit(f"Label {self._some(chosen.tolist())} as {label}", edits)

    def skip(self, objects: ObjectList) -> None:
        """Ask no more about some objects. They keep their suggestions.

        Parameters
        ----------
        objects : int, str or iterable of these
            The objects, by number or name.
        """
        chosen, edits = self._objects(objects), self.state.edits
        edits = edits.with_taught(skipped=np.union1d(edits.taught.skipped, chosen))
        self._push_data(f"Skip {self._some(chosen.tolist())}", replace(self.state, edits=edits))

    def accept_suggestions(self, objects: ObjectList | None = None, label: str = "") -> None:
        """Accept the suggested classes of some objects, in one step.

        They go into `data.accepted`, not `data.labels`, so no score takes them as truth. Training
        learns from them, unless a later check set holds labels that they came from.

        Parameters
        ----------
        objects : int, str or iterable of these, optional
            The objects, by number or name; by default all. Those with a label keep it.
        label : str, optional
            The class that was suggested, if that was earlier; by default each one's present one.

        Raises
        ------
        InputError
            If none of them has a suggestion.
        """
        found, edits = self.label_suggestions(), self.state.edits
        chosen = np.flatnonzero(found.pending)
        if objects is not None:
            chosen = np.intersect1d(chosen, self._objects(objects))
        if not len(chosen):
            raise InputError("There is no suggestion to accept. Only unlabelled objects get one.")
        accepted = edits.taught.accepted
        classes = np.array(found.names, object)[found.codes[chosen]]
        if label := self._spelled(label):
            classes[:] = label
        for name in sorted(set(classes)):
            accepted = moved_into(accepted, chosen[classes == name], name)
        teachers = np.flatnonzero(_teachers(self.data) >= 0)
        if any(map(len, edits.taught.accepted.values())):
            teachers = np.union1d(edits.taught.teachers, teachers)
        edits = edits.with_taught(accepted=accepted, teachers=teachers.astype(np.int32))
        self._edit(f"Accept {counted(len(chosen), 'suggestion')}", edits)

    def running_estimate(self) -> RunningEstimate | None:
        """Estimate the share of right suggestions. Each check was judged before its answer.

        Suggestions improve, so only the checks among the later half of the answers count.

        Returns
        -------
        RunningEstimate or None
            None before the first check.
        """
        from scipy.special import betaincinv

        data, checks = self.data, self.state.edits.taught.checks
        since = max((given for *_, given in checks), default=0) / 2
        outcomes = [
            data.labels[index] == suggested
            for index, suggested, given in checks
            if given >= since and data.labels and data.labels[index] and data.active[index]
        ]
        if not outcomes:
            return None
        right, wrong = sum(outcomes), outcomes.count(False)
        low = float(betaincinv(right, wrong + 1, 0.025)) if right else 0.0
        high = float(betaincinv(right + 1, wrong, 0.975)) if wrong else 1.0
        return RunningEstimate(right, len(outcomes), right / len(outcomes), low, high)

    def _askable(self) -> Mask:
        data = self.data
        skipped = mask_of(self.state.edits.taught.skipped, len(data))
        return data.trainable & (data.classes.codes < 0) & ~skipped

    def _lesson_now(self, progress: Progress = silent) -> _Lesson:
        state, last = self.state, self._lesson
        if last and last.state.base is state.base and last.state.edits is state.edits:
            return last
        data = self.data_of(state)
        graph = last and last.graph_for(state, data)
        graph = graph or graph_of(data.dissimilarities, data.trainable, progress)
        spread = Spread(graph, _teachers(data), len(data.classes.names))
        self._lesson = lesson = _Lesson(state, data, spread, _suggested(state, data, spread))
        return lesson


def _styles_with(data: Dataset, label: str) -> Mapping[str, ClassStyle]:
    """Tie the classes to their colours, if a new class would shift them."""
    names, chosen = data.classes.names, data.class_styles
    grown = categories([*names, label]).names
    before = dict(zip(names, class_styles_of(names, chosen), strict=True))
    after = dict(zip(grown, class_styles_of(grown, chosen), strict=True))
    if before.items() <= after.items():
        return chosen
    return {**chosen, **{name: ClassStyle(*style) for name, style in before.items()}}


def _teachers(data: Dataset) -> Indices:
    """The classes that suggestions go by: never the check set's, nor other suggestions."""
    return np.where(data.trainable, data.classes.codes, -1)


def _given(data: Dataset) -> int:
    return int(np.count_nonzero(_teachers(data) >= 0))


def _suggested(state: State, data: Dataset, spread: Spread) -> SuggestedLabels:
    taken = {name: each for name, each in state.edits.taught.accepted.items() if len(each)}
    names, codes = tuple(dict.fromkeys([*data.classes.names, *taken])), data.classes.codes.copy()
    for name, members in taken.items():
        codes[members[codes[members] < 0]] = names.index(name)
    accepted, (verdicts, strength) = codes != data.classes.codes, spread.verdicts
    pending = data.active & (codes < 0) & (verdicts >= 0)
    codes[pending] = verdicts[pending]
    return SuggestedLabels(names, codes, strength * (codes == verdicts), pending, accepted)
