"""Undo and redo over immutable states. No step is ever forgotten."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Indices
from explorer.study.scorecard import Scorecard
from explorer.study.state import State
from explorer.study.trained import TrainedModel


@dataclass(frozen=True, eq=False)
class Entry:
    """A step in words, such as "Move 7a", and what it led to."""

    text: str
    state: State
    scores: Scorecard | None = None
    """None without a model, and until the state has been looked at."""
    refines: bool = False


Replaced = tuple[tuple[int, Entry], ...]
"""Steps off the present line, each after the number of the step that it followed.

The line's steps are numbered first, and these after them.
"""


@dataclass(frozen=True)
class Branch:
    """Steps that were undone, and then replaced by a new one."""

    end: int
    texts: tuple[str, ...]


@dataclass(frozen=True)
class Moment:
    """Where the user stood, and where the line of steps ended."""

    step: int
    end: int


class History:
    """A tree of steps, one line through it, and a place on that line.

    The first step is the opening of the data.
    """

    def __init__(self, entries: Sequence[Entry], place: int = 0, replaced: Replaced = ()) -> None:
        self._steps = [*entries, *(entry for _, entry in replaced)]
        self._parents = [*range(-1, len(entries) - 1), *(parent for parent, _ in replaced)]
        self._line, self.place = list(range(len(entries))), place

    @property
    def entries(self) -> list[Entry]:
        """The steps of the present line, in order."""
        return [self._steps[step] for step in self._line]

    @property
    def current(self) -> State:
        """The state after the current step."""
        return self._steps[self.moment.step].state

    @property
    def last(self) -> State:
        """The state at the end of the line."""
        return self._steps[self.moment.end].state

    @property
    def moment(self) -> Moment:
        return Moment(self._line[self.place], self._line[-1])

    @property
    def undoable(self) -> str | None:
        """The step that undo would take back."""
        return self._steps[self.moment.step].text if self.place else None

    @property
    def redoable(self) -> str | None:
        later = self._line[self.place + 1 :]
        return self._steps[later[0]].text if later else None

    @property
    def replaced(self) -> Replaced:
        others = sorted(set(range(len(self._steps))) - set(self._line))
        numbers = {step: number for number, step in enumerate([*self._line, *others])}
        return tuple((numbers[self._parents[step]], self._steps[step]) for step in others)

    @property
    def branches(self) -> list[Branch]:
        """What `bring_back` can restore, the latest first."""
        line = set(self._line)
        ends = set(range(len(self._steps))) - set(self._parents) - line
        return [
            Branch(end, tuple(self._steps[s].text for s in self._path_to(end) if s not in line))
            for end in sorted(ends, reverse=True)
        ]

    @property
    def has_branches(self) -> bool:
        return len(self._steps) > len(self._line)

    def go_to(self, place: int) -> None:
        """Undo or redo up to a step.

        Parameters
        ----------
        place : int
            The step's index in `entries`. Beyond either end, it goes to that end.
        """
        self.place = min(max(place, 0), len(self._line) - 1)

    def bring_back(self, branch: Branch) -> None:
        """Go to a branch's last step. The steps that had replaced it become a branch in turn.

        Parameters
        ----------
        branch : Branch
            One of `branches`.
        """
        self._end_at(branch.end)

    def push(self, text: str, state: State, refines: bool = False) -> None:
        """Take a step. Those that could have been redone become a branch."""
        if not state.edits.check_watched and self.is_watched(state.edits.check):
            state = replace(state, edits=replace(state.edits, check_watched=True))
        self._parents.append(self.moment.step)
        self._steps.append(Entry(text, state, refines=refines))
        self.place += 1
        self._line = [*self._line[: self.place], len(self._steps) - 1]

    def amend(self, state: State) -> None:
        """Change the current step's result, and keep the steps after it."""
        step = self.moment.step
        self._steps[step] = replace(self._steps[step], state=state, scores=None)

    def push_or_amend(self, text: str, state: State) -> None:
        """Take a step that edits nothing, and so must not replace those that can be redone."""
        if self.redoable:
            self.amend(state)
        else:
            self.push(text, state)

    @contextmanager
    def resuming(self, began: Moment) -> Iterator[None]:
        """Take the step of some long work, wherever the user has gone since it began.

        If they are looking back, they stay there and the step joins the end of the line. If the
        end has other data than the work saw, it branches off the step at which it began.
        """
        now, line, place = self.moment, self._line, self.place
        step = now.end if self.last.base is self._steps[began.step].state.base else began.step
        if now in (began, Moment(step, step)):
            yield
            return
        self._end_at(step)
        try:
            yield
        finally:
            self._line, self.place = self._line if step == now.end else line, place

    def was_shown(self, check: Indices) -> bool:
        """Whether the user has asked for this check set's score. Undo does not unsee it."""
        return any(state.check_view == "shown" for state in self._states_with(check))

    def is_watched(self, check: Indices) -> bool:
        """Whether something was edited after a look at this check set's score."""
        return any(state.edits.check_watched for state in self._states_with(check))

    def note_scores(self, scores: Scorecard) -> None:
        step = self.moment.step
        self._steps[step] = replace(self._steps[step], scores=scores)

    def scores_of(self, trained: TrainedModel) -> Scorecard | None:
        """Find the latest scores noted for a model, unless it was outdated then."""
        for entry in self.entries[self.place :: -1]:
            if entry.scores and entry.state.trained is trained:
                return None if entry.state.outdating(trained) else entry.scores
        return None

    def _states_with(self, check: Indices) -> Iterator[State]:
        for entry in self._steps if len(check) else ():
            own = entry.state.edits.check
            if own is check or np.array_equal(own, check):
                yield entry.state

    def _end_at(self, step: int) -> None:
        self._line = self._path_to(step)
        self.place = len(self._line) - 1

    def _path_to(self, step: int) -> list[int]:
        path = [step]
        while path[-1]:
            path.append(self._parents[path[-1]])
        return path[::-1]
