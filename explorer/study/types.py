"""The types in a study: its prototypes, clusters or classes, and what sets each apart."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from explorer.core.arrays import Indices, Mask
from explorer.data.column_types import Column, of_known_cells
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.kinds.traits import Band, Contrasts, Portrait, Trait, middles
from explorer.data.objects import picked
from explorer.data.parts import portrayed
from explorer.data.tables.titles import are_years, says
from explorer.learning.model import NO_CLASS
from explorer.study.divisions import Division, divisions, parts_of
from explorer.study.readout import Readout

_MOST_PHRASES = 3
_FEWEST_ROW_NUMBERS = 20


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
    _metadata: "_Metadata" = field(repr=False)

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

    @property
    def divisions(self) -> tuple[Division, ...]:
        """How its members divide over each metadata column, those of its traits first."""
        metadata = self._metadata
        first = [metadata.columns[trait.key] for trait in self.metadata_traits]
        order = dict.fromkeys([*first, *range(len(metadata.titles))])
        return tuple(metadata.divisions[at][self.index] for at in order)


def membership(data: Dataset, readout: Readout | None) -> tuple[Indices, Mask]:
    """Return each object's type, or -1, and the objects among which types are compared."""
    if readout is None:
        return np.where(data.trainable, data.training_codes, -1), data.trainable
    if not (readout.prototypes_decide and readout.judged.any()):
        return np.where(data.active, readout.winners, -1), data.active
    is_classless = (readout.model.labels == NO_CLASS)[readout.winners] & data.trainable
    # A type describes what the model has learnt from, accepted suggestions too.
    codes = data.training_codes
    is_member = is_classless | (data.trainable & (codes != NO_CLASS) & (readout.predicted == codes))
    return np.where(is_member, readout.winners, -1), data.trainable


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
        Type(at, names[at], suggested[at], rows[members], portraits[at], backgrounds[at], metadata)
        for at, members in enumerate(metadata.members)
    )


def _telling_columns(data: Dataset, by_class: bool) -> list[Column]:
    """The metadata that can be a trait: no ids, and nothing that only repeats the types."""
    told = {*data.found_columns, *data.compared_columns}
    columns = [data.column(title) for title in data.metadata if title not in told]
    opened = (data.original or data).labels
    titled = next((column for column in columns if column.cells == opened), None)
    columns = [column for column in columns if column is not titled and column.cells != data.groups]
    if data.labels and not by_class:
        columns.insert(
            0, of_known_cells(titled.title if titled else "class", data.labels, "category")
        )
    return [column for column in columns if not (column.question or _only_names(column))]


def _only_names(column: Column) -> bool:
    distinct, known = len(column.categories.names), column.categories.sizes.sum()
    if column.type == "number" and distinct == known > _FEWEST_ROW_NUMBERS:
        return bool((np.diff(np.sort(column.values))[: distinct - 1] == 1).all())
    is_unique = 2 * distinct > known and not column.is_ordered
    return column.type == "text" or is_unique or distinct < 2


def _holds_years(column: Column) -> bool:
    numbers = np.array(list(column.spans.values()))
    is_plain = len(numbers) >= 10 or says(column.title, "date")
    return bool(numbers.size) and is_plain and are_years(numbers)


class _Metadata(Contrasts):
    def __init__(self, columns: list[Column], rows: Indices, groups: Indices, count: int) -> None:
        self._typed, self._rows = columns, rows
        table, levels, bands = np.empty((len(rows), len(columns)), order="F"), {}, []
        self._is_time = [column.type == "date" or _holds_years(column) for column in columns]
        for at, column in enumerate(columns):
            if not column.is_ordered:
                codes, levels[at] = column.categories.codes[rows], column.categories.names
                table[:, at] = np.where(codes < 0, np.nan, codes)
                continue
            table[:, at] = column.values[rows]
            if not self._is_time[at]:
                bands += middles(table, [at])
                continue
            # An outbreak halfway through the study is neither early nor late.
            periods = parts_of(column, rows)
            for code in np.flatnonzero(periods.sizes).tolist():
                days = table[periods.codes == code, at]
                bands.append(Band(at, days.min(), days.max(), periods.names[code]))
        super().__init__(table, [column.title for column in columns], groups, count, levels, bands)

    @cached_property
    def divisions(self) -> list[list[Division]]:
        count = len(self.members)
        return [divisions(column, self._rows, self.groups, count) for column in self._typed]

    def trait(self, group: int, key: int) -> Trait:
        trait, at = super().trait(group, key), self.columns[key]
        is_day = self._typed[at].type == "date" and trait.column == self.titles[at]
        return replace(trait, value=np.nan) if is_day else trait

    def phrase(self, column: int, effect: float) -> str:
        if not self._is_time[column]:
            return super().phrase(column, effect)
        return f"{'early' if effect < 0 else 'late'} {self.titles[column]}"

    def written(self, column: int, value: float) -> str:
        if not self._is_time[column]:
            return super().written(column, value)
        return self._typed[column].written(value // 1)


def _distinct_names(portraits: Sequence[Portrait], backgrounds: Sequence[Portrait]) -> list[str]:
    """Lengthen the names that several types share, by traits that they do not all share."""
    pairs = list(zip(portraits, backgrounds, strict=True))
    names = [
        own.name or known.name or next((t.phrase for t in own.traits), "") for own, known in pairs
    ]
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
