"""The toolbar's search, through names, classes, metadata and texts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from explorer.core.progress import Progress, Step, silent
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of


@dataclass(frozen=True)
class Hits:
    """What a search has found."""

    prototype: int | None = None
    objects: tuple[int, ...] = ()
    places: Mapping[str, int] = field(default_factory=dict)
    """How many of the objects hold the words in their name, their text or each column."""


def search(
    words: str, data: Dataset, prototypes: Sequence[str], progress: Progress = silent
) -> Hits:
    """Find the object of this name, or else all that hold the words, in any letter case.

    A prototype of this name is found too, unless its name is only that of its class.
    """
    words = words.strip()
    if words in data.names:
        return Hits(objects=(data.names.index(words),), places={"name": 1})
    if words in prototypes and words not in data.classes.names:
        return Hits(prototypes.index(words))
    columns: list[tuple[str, Sequence[object]]] = [("name", data.names), *data.metadata.items()]
    if data.labels and data.labels not in data.metadata.values():
        columns.append(("class", data.labels))
    columns += [
        ("text", list(objects.items))
        for objects in (data.objects, data.attached)
        if objects and kind_of(objects).is_text
    ]
    part, found, places = words.casefold(), set[int](), dict[str, int]()
    for done, (title, cells) in enumerate(columns):
        progress(Step(done / len(columns), "Searching"))
        rows = [
            i for i, cell in enumerate(cells) if isinstance(cell, str) and part in cell.casefold()
        ]
        if rows:
            found.update(rows)
            places[title] = places.get(title, 0) + len(rows)
    return Hits(objects=tuple(sorted(found)), places=places)
