"""What the user points at. Every view shows the same selection."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    prototype: int | None = None
    """An index into the current model's prototypes."""
    objects: tuple[int, ...] = ()
    exemplar_count: int = 3
    """K: how many nearest objects stand for the prototype. It never changes the classifier."""
    case: int | None = None
    """One of the new cases, if any have been classified."""


def find(text: str, objects: Sequence[str], prototypes: Sequence[str]) -> Selection:
    """The object or prototype of exactly this name, or else all objects whose name holds it."""
    text = text.strip()
    if text in objects:
        return Selection(objects=(objects.index(text),))
    if text in prototypes:
        return Selection(prototypes.index(text))
    part = text.casefold()
    return Selection(objects=tuple(i for i, name in enumerate(objects) if part in name.casefold()))
