"""Adding objects to a study: the data grows, and the current model learns from the new ones."""

from dataclasses import dataclass
from typing import Any

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.core.wording import counted
from explorer.data.new_cases.arrival import Holds
from explorer.study.document import Document
from explorer.study.readout import Readout
from explorer.study.state import State


@dataclass(frozen=True, eq=False)
class Grown:
    before: State
    after: State
    added: Indices
    """The new objects' numbers. They follow the earlier objects, which keep theirs."""
    readout: Readout | None
    notes: tuple[str, ...]
    """What was repaired or guessed in reading, and what became of the model, as sentences."""


class Growing(Document):
    def add_objects(
        self, source: Any, progress: Progress = silent, *, holds: Holds | None = None
    ) -> Grown:
        """Add the objects of a file, list, array or data frame, as one undo step.

        `source` and `holds` are as in `classify`. The current model learns from the new objects.
        """
        self.adopt_grown(result := self.grown(source, progress, holds))
        return result

    def grown(self, source: Any, progress: Progress = silent, holds: Holds | None = None) -> Grown:
        """The study with more objects, for `adopt_grown`."""
        from explorer.study.growth import grow

        return grow(self.state, source, holds, progress)

    def adopt_grown(self, result: Grown) -> None:
        if result.before is not self.state:
            raise InputError("The study has changed since these objects were read. Add them again.")
        self.remember(result.readout)
        self.history.push(f"Add {counted(len(result.added), 'object')}", result.after)
