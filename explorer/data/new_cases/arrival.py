"""New cases as a reader hands them over, and the known data that it consults."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, spaced
from explorer.data.choices import ChoiceNeeded
from explorer.data.dataset import Dataset
from explorer.data.kinds.images import Shades, shades_like
from explorer.data.matrices.written import Kind
from explorer.data.metadata import one_spelling
from explorer.data.names import as_r_writes, by_folded_case, folded_words, unguarded
from explorer.data.notes import find_fact
from explorer.data.objects import Objects
from explorer.data.ranges import Ranges
from explorer.data.tables.titles import says

Holds = Literal["objects", "dissimilarities", "similarities"]
HOLDS_TITLES: dict[str, str] = {
    "objects": "The objects themselves",
    "dissimilarities": "Dissimilarities to the known objects: larger means more different",
    "similarities": "Similarities to the known objects: larger means more alike",
}
UNKNOWN = -1
Origin = tuple[int, Indices]
"""A study's number of objects, and the numbers of some of them."""
_SAMPLE = 200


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
    as_read: "Arrival | None" = None
    """Raw objects before they were brought into the known ones' form, which loses some detail."""

    @property
    def count(self) -> int:
        if self.objects is not None:
            return len(self.objects.items)
        return 0 if self.rows is None else len(self.rows)


def choice_between(question: str, *options: Holds) -> ChoiceNeeded:
    return ChoiceNeeded("holds", question, {key: HOLDS_TITLES[key] for key in options})


@dataclass(frozen=True, eq=False)
class Block:
    """`values` is NaN where the file has none. Either side may hold the known objects, or both."""

    rows: Sequence[str]
    columns: Sequence[str]
    values: Floats
    labels: Sequence[str] | None = None
    """One for each row."""
    kind: Kind | None = None
    """What the format or a title says."""
    absent_is_distant: bool = False
    notes: tuple[str, ...] = ()
    metadata: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """What else the file says about each row."""


@dataclass(frozen=True, eq=False)
class Known:
    data: Dataset
    needed: Indices
    joining: bool = False
    """Whether the new objects are to become known ones."""
    origin: Origin | None = None
    """Where they stood in their study, if they are only those that a model file holds."""

    @property
    def width(self) -> int:
        """How many objects the study has."""
        return self.origin[0] if self.origin else len(self.data)

    @property
    def sample(self) -> Indices:
        """The needed objects against whose own dissimilarities a new table is checked."""
        return spaced(self.needed, _SAMPLE)

    @property
    def largest(self) -> float:
        """About the largest dissimilarity among the known objects."""
        matrix = self.data.dissimilarities
        return float(matrix.block(self.sample, None if matrix.is_stored else self.sample).max())

    @property
    def objects(self) -> Objects | None:
        """Those that new ones can be measured against; None for a ready matrix."""
        return self.data.objects if self.data.recipe else None

    def shades(self, pixels: NDArray[Any]) -> tuple[Shades, list[str]]:
        return shades_like(find_fact(self.data.notes, "shades"), pixels)

    def find(self, names: Sequence[str]) -> Indices:
        """Each name's object, or UNKNOWN. Failing that, letter case and R's changes are undone."""
        found = np.array([self._exact.get(unguarded(name), UNKNOWN) for name in names], np.intp)
        taken = set(found.tolist())
        for at in np.flatnonzero(found == UNKNOWN).tolist():
            name = names[at]
            index = self._respelt.get(name, self._respelt.get(name.casefold(), UNKNOWN))
            found[at] = UNKNOWN if index in taken else index
        return found

    def has(self, name: str) -> bool:
        """Spelt just so; a quick test."""
        return unguarded(name) in self._exact

    def coverage(self, names: Sequence[str]) -> float:
        """The share of the needed objects that are among the names."""
        return float(np.isin(self.needed, self.find(names)).mean())

    def are_known(self, names: Sequence[str]) -> bool:
        """Whether these are mostly known objects, or hold most of the needed ones."""
        count = np.sum(self.find(names) != UNKNOWN)
        return bool(2 * count > len(names) or self.coverage(names) > 0.5)

    def class_title(self, titles: Sequence[str]) -> str | None:
        """The one that the known classes had, or else one such as "label"."""
        own = (title for title in titles if title.casefold() in self._class_titles)
        cut = {ranges.column.casefold() for ranges in self.data.ranges}
        usual = (title for title in titles if says(title, "class") and title.casefold() not in cut)
        return next(own, next(usual, None))

    def spelled(self, labels: Sequence[str]) -> tuple[str, ...] | None:
        """As the known classes are, which may be ranges of the numbers given."""
        for ranges in self.class_ranges[:1]:
            labels = ranges.of([unguarded(label) for label in labels])
        names = {folded_words(name): name for name in self.data.classes.names}
        cells = one_spelling([unguarded(label) for label in labels])
        spelled = tuple(names.get(folded_words(cell), cell) for cell in cells)
        return spelled if any(spelled) else None

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.data.names)}

    @cached_property
    def _respelt(self) -> dict[str, int]:
        exact, names = self._exact, self.data.names
        folded = {key: exact[name] for key, name in by_folded_case(names).items()}
        return folded | {name: at for at, name in enumerate(as_r_writes(names))}

    @cached_property
    def class_columns(self) -> list[str]:
        labels = (self.data.original or self.data).labels
        return [
            title
            for title, cells in self.data.metadata.items()
            if labels and (cells == labels or one_spelling(cells) == labels)
        ]

    @cached_property
    def class_ranges(self) -> list[Ranges]:
        return [ranges for ranges in self.data.ranges if ranges.title in self.class_columns]

    @cached_property
    def _class_titles(self) -> set[str]:
        measured = (ranges.column for ranges in self.class_ranges)
        return {title.casefold() for title in (*self.class_columns, *measured)}
