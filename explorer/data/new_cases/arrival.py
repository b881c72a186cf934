"""What a reader of new cases hands over."""

from dataclasses import dataclass
from typing import Literal

from explorer.core.arrays import Floats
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
