"""What a reader of new cases hands over."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from explorer.core.arrays import Floats, Indices
from explorer.data.choices import ChoiceNeeded
from explorer.data.objects import Objects

Holds = Literal["objects", "dissimilarities", "similarities"]

HOLDS_TITLES: dict[str, str] = {
    "objects": "The objects themselves",
    "dissimilarities": "Dissimilarities to the known objects: larger means more different",
    "similarities": "Similarities to the known objects: larger means more alike",
}


@dataclass(frozen=True, eq=False)
class Arrival:
    """Either raw `objects`, or `rows` of dissimilarities to the needed objects."""

    names: tuple[str, ...] | None
    objects: Objects | None = None
    rows: Floats | None = None
    labels: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What else the source says about each."""
    among: Floats | None = None
    """The dissimilarities among the new ones, if they are to join the known ones."""
    given: tuple[Indices, Floats] | None = None
    """All known objects that the source names, needed or not, and the dissimilarities to them.
    These are NaN where it has no usable value."""

    @property
    def count(self) -> int:
        if self.objects is not None:
            return len(self.objects.items)
        return 0 if self.rows is None else len(self.rows)


def choice_between(question: str, *options: Holds) -> ChoiceNeeded:
    return ChoiceNeeded("holds", question, {key: HOLDS_TITLES[key] for key in options})
