"""Undo and redo over immutable states."""

from typing import Generic, TypeVar

State = TypeVar("State")


class History(Generic[State]):
    """States in the order of the steps that made them, and a place among them."""

    def __init__(self, start: State) -> None:
        self._steps: list[tuple[str, State]] = [("", start)]
        self._place = 0

    @property
    def current(self) -> State:
        return self._steps[self._place][1]

    @property
    def undoable(self) -> str | None:
        """The step that `undo` would take back, in words."""
        return self._steps[self._place][0] if self._place else None

    @property
    def redoable(self) -> str | None:
        return self._steps[self._place + 1][0] if self._place + 1 < len(self._steps) else None

    def push(self, description: str, state: State) -> None:
        self._place += 1
        self._steps[self._place :] = [(description, state)]

    def undo(self) -> None:
        self._place = max(self._place - 1, 0)

    def redo(self) -> None:
        self._place = min(self._place + 1, len(self._steps) - 1)
