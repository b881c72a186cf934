"""Undo and redo over immutable states."""

from collections.abc import Sequence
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


class History:
    """The steps in order, and a place among them. The first is the opening of the data."""

    def __init__(self, entries: Sequence[Entry], place: int = 0) -> None:
        self.entries, self.place = list(entries), place

    @property
    def current(self) -> State:
        return self.entries[self.place].state

    @property
    def undoable(self) -> str | None:
        """The step that undo would take back."""
        return self.entries[self.place].text if self.place else None

    @property
    def redoable(self) -> str | None:
        return self.entries[self.place + 1].text if self.place + 1 < len(self.entries) else None

    def is_watched(self, check: Indices) -> bool:
        """Undoing an edit does not unsee what it did to this check set's score."""
        seen = (entry.state.edits for entry in self.entries if entry.state.edits.check_watched)
        return any(np.array_equal(edits.check, check) for edits in seen)

    def amend(self, state: State) -> None:
        """Change the current step's result, and keep the steps after it."""
        self.entries[self.place] = Entry(self.entries[self.place].text, state)

    def push(self, text: str, state: State) -> None:
        if not state.edits.check_watched and self.is_watched(state.edits.check):
            state = replace(state, edits=replace(state.edits, check_watched=True))
        self.place += 1
        self.entries[self.place :] = [Entry(text, state)]

    def note_scores(self, scores: Scorecard) -> None:
        self.entries[self.place] = replace(self.entries[self.place], scores=scores)

    def scores_of(self, trained: TrainedModel) -> Scorecard | None:
        """The latest that were noted for a model, unless it was outdated then."""
        for entry in reversed(self.entries[: self.place + 1]):
            if entry.scores and entry.state.trained is trained:
                return None if entry.state.outdating(trained) else entry.scores
        return None

    def go_to(self, place: int) -> None:
        self.place = min(max(place, 0), len(self.entries) - 1)
