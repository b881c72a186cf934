"""The core of a study: its history, and what is derived from the current state."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.data.dataset import Dataset
from explorer.data.new_cases.kept import KeptCases
from explorer.learning.maps.projection import CLASSIFIER
from explorer.study.classifier_map import chosen_plane, mapped_classifier
from explorer.study.data_edits import DataEdits, edited
from explorer.study.history import Entry, History, Replaced
from explorer.study.map_cache import FIRST_MAP, MapCache, Plane
from explorer.study.readout import Readout, read
from explorer.study.scorecard import Effect, Scorecard, effect, scorecard
from explorer.study.state import State
from explorer.study.trained import TrainedModel

MapChoice = tuple[str, tuple[int, int]]
ObjectList = Iterable[int | str] | int | str
"""Objects by number, counted from 0, or by name."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A whole study at one moment. Nothing in it changes, so it can be saved in the background."""

    entries: tuple[Entry, ...]
    place: int
    map_choice: MapChoice
    replaced: Replaced = ()
    cases: KeptCases | None = None

    @property
    def mark(self) -> tuple[object, ...]:
        """Equal for two moments with the same steps, current step and new cases."""
        states = (entry.state for entry in self.entries)
        return self.place, len(self.replaced), self.cases, *states


@dataclass(frozen=True, eq=False)
class Draft:
    """A model that long work has made, and that is not yet part of the study."""

    before: State
    """The state that the work began from."""
    trained: TrainedModel
    readout: Readout | None = None
    note: str = ""
    """What the user should know about it."""


class Document:
    """A study's history, with caches of the edited data and of the readout.

    Only the properties fill the caches. Long work reads them through the methods `..._of`.
    """

    def __init__(self, data: Dataset) -> None:
        if not isinstance(data, Dataset):
            raise InputError("A study needs a dataset. Make one with explorer.load(path).")
        if data.accepted:
            # They belong to the study that accepted them.
            data = replace(data, accepted=None, trains_on_accepted=False)
        start = State(data, DataEdits(), MapCache(data.dissimilarities))
        self.history = History([Entry(f"Open {data.title}", start)])
        self.map_choice: MapChoice = (FIRST_MAP, (0, 1))
        """The current map's kind and axes. Looking at another one is no undo step."""
        self.kept_cases: KeptCases | None = None
        """The new cases that are saved with the study. Keeping others is no undo step."""
        # Only the latest of each is kept: they hold a value for every object.
        self._data = (start.base, start.edits, data)
        self._readout: Readout | None = None

    @property
    def state(self) -> State:
        """The current state: all that undo restores."""
        return self.history.current

    @property
    def data(self) -> Dataset:
        """The dataset with the edits applied; `data.original` is without them."""
        state = self.state
        self._data = state.base, state.edits, self.data_of(state)
        return self._data[2]

    @property
    def readout(self) -> Readout | None:
        """The current model applied to the data, or None before any training."""
        readout = self._read(self.state, self.data, silent)
        self.remember(readout)
        return readout

    @property
    def has_readout(self) -> bool:
        """Whether `readout` is at hand without a pass over the whole matrix."""
        trained, cached = self.state.trained, self._readout
        return trained is None or (cached is not None and cached.helps(self.data, trained.model))

    @property
    def scores(self) -> Scorecard:
        """The current model's accuracy on the training objects and on the check set.

        Asking for it counts as a look at the check set, as `show_check` does.
        """
        self.show_check()
        return self.note_scores()

    def show_check(self) -> None:
        """Show the check score, which edits hide. After further edits it is not independent."""
        if self.state.hides_check:
            self.history.amend(replace(self.state, check_view="shown"))

    def note_scores(self) -> Scorecard:
        """Score the current model and note that in the history, without a look at the check set.

        The caller must not show the check score while `state.hides_check` is true.

        Returns
        -------
        Scorecard
            The scores, which are empty without a model.
        """
        readout = self.readout
        if readout is None:
            return Scorecard()
        self.history.note_scores(scores := self.scores_of(readout))
        return scores

    @property
    def coordinates(self) -> Floats:
        """The objects' places on the current map, of shape (n_objects, 2)."""
        kind, axes = self.map_choice
        if kind == CLASSIFIER:
            return self.plane_of(self.state).coordinates
        return self.state.map_cache.projection(kind).coordinates.take(axes, axis=1, mode="clip")

    @property
    def prototype_positions(self) -> Floats:
        """The prototypes' places on the current map, of shape (n_prototypes, 2)."""
        trained = self.state.trained
        return trained.model.positions(self.coordinates) if trained else np.empty((0, 2))

    def show_map(
        self, kind: str = FIRST_MAP, axes: tuple[int, int] = (0, 1), progress: Progress = silent
    ) -> Plane:
        """Choose the current map, and compute it if need be. This is no undo step.

        Parameters
        ----------
        kind : {"pcoa", "metric", "nonmetric", "tsne", "classifier"}
            The kind of map. The classifier's follows the current model, and gives way to PCoA
            while that is no classifier.
        axes : tuple of two int
            The axes to show, counted from 0.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.

        Returns
        -------
        Plane
            The coordinates, and how well they preserve neighbours. The classifier's map has
            `regions(study.readout)` and `case_places(cases)` instead.

        Raises
        ------
        InputError
            If there is no such map or axis.
        """
        state = self.state
        classifier = self.classifier_of(state)
        if kind == CLASSIFIER and classifier is None:
            raise InputError("The classifier’s map needs a classifier. Train or choose one first.")
        if kind == CLASSIFIER and tuple(axes) != (0, 1):
            raise InputError(f"The classifier’s map has only the axes (0, 1), not {axes}.")
        plane = chosen_plane(state, classifier, kind, axes, progress)
        self.map_choice = (kind, axes)
        return plane

    def plane_of(self, state: State, progress: Progress = silent) -> Plane:
        """Make the chosen map of a state.

        Parameters
        ----------
        state : State
            A state of this study.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.

        Returns
        -------
        Plane
            What the map shows in that state.
        """
        return chosen_plane(state, self.classifier_of(state), *self.map_choice, progress)

    def classifier_of(self, state: State) -> TrainedModel | None:
        """Find the model that lays out the classifier's map in a state.

        Parameters
        ----------
        state : State
            A state of this study.

        Returns
        -------
        TrainedModel or None
            The current model as it was before its edits; None if it is no classifier.
        """
        return mapped_classifier(self.history.entries, state)

    def undo(self) -> None:
        """Take back the last step, if there is one."""
        self.history.go_to(self.history.place - 1)

    def redo(self) -> None:
        """Take the last undone step again, if there is one."""
        self.history.go_to(self.history.place + 1)

    def snapshot(self) -> Snapshot:
        """Freeze the whole study, so that it can be saved in the background.

        Returns
        -------
        Snapshot
            The history, the choice of map and the kept cases.
        """
        history = self.history
        return Snapshot(
            tuple(history.entries),
            history.place,
            self.map_choice,
            history.replaced,
            self.kept_cases,
        )

    def fork(self) -> Self:
        """Copy the study cheaply, for long work that later steps must not reach.

        Returns
        -------
        Study
            A study with the same data and its own history.
        """
        twin = copy(self)
        twin.history = History(self.history.entries, self.history.place, self.history.replaced)
        return twin

    def remember(self, readout: Readout | None) -> None:
        """Cache a readout that long work has made, to spare making it again.

        Parameters
        ----------
        readout : Readout or None
            None leaves the cache as it is.
        """
        self._readout = readout or self._readout

    def data_of(self, state: State) -> Dataset:
        """Apply a state's edits to its data.

        Parameters
        ----------
        state : State
            A state of this study.

        Returns
        -------
        Dataset
            What `data` is in that state.
        """
        base, edits, data = self._data
        known = base is state.base and edits is state.edits
        return data if known else edited(state.base, state.edits)

    def readout_of(self, state: State, progress: Progress = silent) -> Readout | None:
        """Apply a state's current model to its data.

        Parameters
        ----------
        state : State
            A state of this study.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.

        Returns
        -------
        Readout or None
            What `readout` is in that state.
        """
        return self._read(state, self.data_of(state), progress)

    def scores_of(self, readout: Readout) -> Scorecard:
        """Score the current model, or a draft of it.

        Parameters
        ----------
        readout : Readout
            The model applied to the data.

        Returns
        -------
        Scorecard
            Its training and check scores.
        """
        state = self.state
        checked = state.trained is not None and state.is_checked(state.trained)
        return scorecard(readout, checked, self.history.is_watched(state.edits.check))

    def last_effect(self) -> Effect | None:
        """Tell what the last edit did to the current model's decisions.

        Returns
        -------
        Effect or None
            The objects that fare better, worse or just otherwise; None if the last step did not
            edit the model.
        """
        state, after = self.state, self.readout
        before = self.history.entries[max(0, self.history.place - 1)].state
        if after is None or not after.can_be_edited or before.trained is None:
            return None
        if len(before.base) != len(state.base):
            return None
        if before.current != state.current or before.trained.model is after.model:
            return None
        return effect(read(after.data, before.trained.model, None, after), after)

    def before_edits(self) -> TrainedModel | None:
        """Find the current model as it was before its first edit by hand.

        Returns
        -------
        TrainedModel or None
            None if it has had no such edit.
        """
        state, at = self.state, self.state.current
        if at is None or not state.models[at].by_hand:
            return None
        earlier = (entry.state.models for entry in self.history.entries[self.history.place :: -1])
        return next((m[at] for m in earlier if at < len(m) and not m[at].by_hand), None)

    def _read(self, state: State, data: Dataset, progress: Progress) -> Readout | None:
        cached, trained = self._readout, state.trained
        if trained is None:
            return None
        if cached is not None and cached.model is trained.model and cached.data is data:
            return cached
        return read(data, trained.model, trained.clusters, cached, progress)

    def _hiding_check(self, state: State) -> State:
        """Hide the check score after an edit by hand, and note whether it had been shown."""
        if state.trained is None or not state.is_checked(state.trained):
            return state
        edits = state.edits
        if not edits.check_watched and self.history.was_shown(edits.check):
            edits = replace(edits, check_watched=True)
        return replace(state, edits=edits, check_view="hidden")

    def _require_unchanged(self, draft: Draft, remedy: str) -> None:
        """Refuse a draft that would take the place of a model other than the one it came from."""
        before, now = draft.before, self.state
        if before.trained is not now.trained or before.base is not now.base:
            raise InputError(f"The model or the data have changed meanwhile. {remedy}")

    def _spelled(self, label: str) -> str:
        """Spell a class as the data does, if it differs only in case or spaces."""
        typed = " ".join(str(label).split())
        return next((n for n in self.data.classes.names if n.casefold() == typed.casefold()), typed)

    def _objects(self, objects: ObjectList) -> Indices:
        """Turn names and numbers into sorted object numbers, refusing unknown ones."""
        names = self.state.base.names
        items = [objects] if isinstance(objects, int | np.integer | str) else list(objects)
        numbers = (
            {n: at for at, n in enumerate(names)} if any(isinstance(i, str) for i in items) else {}
        )
        found = []
        for item in items:
            index = numbers.get(item, -1) if isinstance(item, str) else item
            whole = isinstance(index, int | np.integer) and not isinstance(index, bool)
            if not (whole and 0 <= index < len(names)):
                raise InputError(
                    f"There is no object {item!r}. Give a name, or a number below {len(names):,}."
                )
            found.append(index)
        if not found:
            raise InputError("No objects were given. Select some first.")
        return np.unique(found).astype(np.int32)
