"""Everything that undo restores. States share all that a step left unchanged."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.core.wording import quoted
from explorer.data.dataset import Dataset
from explorer.study.atlas import Atlas
from explorer.study.data_edits import DataEdits
from explorer.study.trained import TrainedModel


def circularity(column: str) -> str:
    """The note by which a column is known to hold clusters or prototypes of the same data."""
    return (
        f"The classes in {quoted(column)} were found in these same dissimilarities, so any "
        "score on them is high by construction."
    )


@dataclass(frozen=True, eq=False)
class State:
    base: Dataset
    """The data as it was opened or computed; the edits never touch it."""
    edits: DataEdits
    atlas: Atlas
    models: tuple[TrainedModel, ...] = ()
    current: int | None = None

    @property
    def trained(self) -> TrainedModel | None:
        return None if self.current is None else self.models[self.current]

    @property
    def circularity(self) -> str:
        """The warning that goes with every score on the present classes, if they need one."""
        note = circularity(self.edits.class_column)
        return note if note in self.base.notes else ""

    def with_trained(self, trained: TrainedModel) -> "State":
        """With this in place of the current model."""
        models = (trained if at == self.current else old for at, old in enumerate(self.models))
        return replace(self, models=tuple(models))

    def is_checked(self, trained: TrainedModel) -> bool:
        """Whether there is a check set, and this model has never seen it."""
        check = self.edits.check
        return len(check) > 0 and np.array_equal(trained.edits.check, check)

    def outdating(self, trained: TrainedModel) -> list[str]:
        """What has changed in the data since the model was trained or refined."""
        now, then = self.edits, trained.edits
        labels = now.classes_in(self.base) != then.classes_in(trained.base)
        moved, moved_then = (edits.relabelled.get(edits.class_column) for edits in (now, then))
        changes = {
            "the labels": not trained.clusters and (labels or moved is not moved_then),
            "the objects": now.subset != then.subset
            or not np.array_equal(now.excluded, then.excluded),
            "some dissimilarities": now.overrides != then.overrides,
        }
        return [what for what, changed in changes.items() if changed]
