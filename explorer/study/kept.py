"""What “Worth a look” raised, and the user checked and found right as it is."""

from dataclasses import dataclass
from typing import Literal

from explorer.data.dataset import Dataset

Kind = Literal["label", "idle", "pocket", "stray"]


@dataclass(frozen=True)
class Kept:
    kind: Kind
    objects: tuple[int, ...]
    about: str
    """The class of a label or a pocket, or which prototype is idle. It holds only for that."""

    @property
    def is_of_objects(self) -> bool:
        return self.kind in ("label", "stray")


def kept_objects(kept: tuple[Kept, ...], kind: Kind, data: Dataset) -> list[int]:
    """Those that are studied and, for a label, still have the one that was checked."""
    labels = data.labels or ("",) * len(data)
    found = {
        index
        for each in kept
        if each.kind == kind
        for index in each.objects
        if kind != "label" or labels[index] == each.about
    }
    return sorted(index for index in found if data.active[index])
