"""The types in a study: its prototypes, clusters or classes, and what sets each apart."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from explorer.core.arrays import Indices, Mask
from explorer.data.categories import Categories
from explorer.data.column_types import Column
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.kinds.traits import Contrasts, Portrait, Trait
from explorer.data.objects import picked
from explorer.data.parts import portrayed
from explorer.study.readout import Readout

_MOST_PHRASES = 3


@dataclass(frozen=True, eq=False)
class Type:
    """A prototype, cluster or class, with what sets its members apart from everyone else.

    Attributes
    ----------
    index : int
        The number of the prototype or cluster, or else of the class, counted from 0.
    name : str
    suggested_name : str
        Made from its traits, and unlike any other type's. Empty if nothing stands out.
    members : ndarray of int
        Its objects. A prototype's are those that it wins and that have its class.
    """

    index: int
    name: str
    suggested_name: str
    members: Indices = field(repr=False)
    portrait: Portrait = field(repr=False)
    """From the objects themselves."""
    background: Portrait = field(repr=False)
    """From the metadata."""

    @property
    def size(self) -> int:
        """How many members it has."""
        return len(self.members)

    @property
    def traits(self) -> tuple[Trait, ...]:
        """What sets it apart in the objects themselves, the most telling first."""
        return self.portrait.traits

    @property
    def metadata_traits(self) -> tuple[Trait, ...]:
        """What sets it apart in the metadata, the most telling first."""
        return self.background.traits


def membership(data: Dataset, readout: Readout | None) -> tuple[Indices, Mask]:
    """Return each object's type, or -1, and the objects among which types are compared."""
    if readout is None:
        return np.where(data.trainable, data.classes.codes, -1), data.trainable
    if not (readout.prototypes_decide and readout.judged.any()):
        return np.where(data.active, readout.winners, -1), data.active
    return np.where(readout.judged & ~readout.misclassified, readout.winners, -1), data.trainable


def types_of(data: Dataset, readout: Readout | None) -> tuple[Type, ...]:
    """Describe the model's prototypes or clusters, in its order; without a model, the classes."""
    names = readout.names if readout else data.classes.names
    if not names:
        return ()
    groups, compared = membership(data, readout)
    rows, count = np.flatnonzero(compared), len(names)
    portraits: Sequence[Portrait] = [Portrait()] * count
    if objects := portrayed(data):
        objects = objects if compared.all() else picked(objects, rows)
        portraits = kind_of(objects).portraits(objects, groups[rows], count)
    by_class = readout is None or (readout.prototypes_decide and readout.judged.any())
    metadata = _Metadata(_telling_columns(data, bool(by_class)), rows, groups[rows], count)
    backgrounds = [metadata.portrait(at) for at in range(count)]
    suggested = _distinct_names(portraits, backgrounds)
    return tuple(
        Type(at, name, suggested[at], rows[metadata.members[at]], portraits[at], backgrounds[at])
        for at, name in enumerate(names)
    )


def _telling_columns(data: Dataset, by_class: bool) -> list[Column]:
    """The metadata that can be a trait: no names, and nothing that only repeats the types."""
    columns = []
    for title in data.metadata:
        column = data.column(title)
        found: Categories = column.categories
        names_objects = not column.is_ordered and 2 * len(found.names) > found.sizes.sum()
        repeats = title in data.found_columns or (
            by_class and column.cells == (data.original or data).labels
        )
        if not (column.type == "text" or column.question or names_objects or repeats):
            columns.append(column)
    return columns


class _Metadata(Contrasts):
    def __init__(self, columns: list[Column], rows: Indices, groups: Indices, count: int) -> None:
        self._typed = columns
        table, levels = np.empty((len(rows), len(columns)), order="F"), {}
        for at, column in enumerate(columns):
            if column.is_ordered:
                table[:, at] = column.values[rows]
            else:
                codes, levels[at] = column.categories.codes[rows], column.categories.names
                table[:, at] = np.where(codes < 0, np.nan, codes)
        super().__init__(table, [column.title for column in columns], groups, count, levels)

    def phrase(self, column: int, effect: float) -> str:
        if self._typed[column].type != "date":
            return super().phrase(column, effect)
        return f"{'early' if effect < 0 else 'late'} {self.titles[column]}"

    def written(self, column: int, value: float) -> str:
        typed = self._typed[column]
        return typed.written(value) if typed.type == "date" else super().written(column, value)


def _distinct_names(portraits: Sequence[Portrait], backgrounds: Sequence[Portrait]) -> list[str]:
    """Lengthen the names that several types share, by traits that they do not all share."""
    pairs = list(zip(portraits, backgrounds, strict=True))
    names = [own.name or background.name for own, background in pairs]
    phrases = [[trait.phrase for part in pair for trait in part.traits] for pair in pairs]
    for _ in range(_MOST_PHRASES - 1):
        for name in [name for name, uses in Counter(names).items() if name and uses > 1]:
            alike = [at for at, each in enumerate(names) if each == name]
            uses = Counter(phrase for at in alike for phrase in set(phrases[at]))
            for at in alike:
                own = (p for p in phrases[at] if uses[p] < len(alike) and p not in name)
                names[at] = ", ".join(filter(None, (name, next(own, ""))))
    uses, seen = Counter(names), Counter[str]()
    for at, name in enumerate(names):
        if name and uses[name] > 1:
            seen[name] += 1
            names[at] = f"{name} ({seen[name]})"
    return names
