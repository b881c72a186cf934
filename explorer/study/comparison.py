"""What is selected, and what the Compare tab sets side by side."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.objects import Objects
from explorer.data.recipes.replaying import as_table
from explorer.learning.assignment import smallest
from explorer.learning.exemplars import Among
from explorer.study.readout import Cases, Readout


@dataclass(frozen=True)
class Selection:
    """The prototype, objects or new case that the user has selected."""

    prototype: int | None = None
    """An index into the current model's prototypes."""
    objects: tuple[int, ...] = ()
    exemplar_count: int = 3
    """K: how many nearest objects stand for the prototype. It never changes the classifier."""
    case: int | None = None
    """One of the new cases, if any have been classified."""
    among: Among = "members"
    """Which objects may be exemplars."""

    @property
    def cleared(self) -> "Selection":
        """The same choice of exemplars, with nothing selected."""
        return Selection(exemplar_count=self.exemplar_count, among=self.among)

    def exemplars(self, readout: Readout, prototype: int) -> Cases:
        """List a prototype's exemplars as the user has asked for them."""
        return readout.exemplars(prototype, self.exemplar_count, self.among)

    def objects_in(self, readout: Readout | None) -> Indices:
        """Return the selected objects, or else those of the selected prototype."""
        if readout and self.prototype is not None and not self.objects:
            return readout.field(self.prototype)
        return np.array(self.objects, np.intp)


@dataclass(frozen=True, eq=False)
class Side:
    """A prototype or cluster with its exemplars, or one object; each is a mixture of objects."""

    name: str
    role: str
    cases: Cases
    support: Indices
    weights: Floats
    prototype: int | None = None


@dataclass(frozen=True)
class Difference:
    """A feature in which the compared sides differ."""

    feature: str
    values: tuple[str, ...]
    """One for each side."""


def object_side(data: Dataset, index: int) -> Side:
    alone = np.array([index])
    return Side(data.names[index], "Object", Cases(alone, np.array([np.nan])), alone, np.ones(1))


def prototype_side(
    readout: Readout, index: int, selection: Selection, role: str = "Prototype"
) -> Side:
    exemplars = selection.exemplars(readout, index)
    role = role if readout.prototypes_decide else "Cluster"
    return Side(readout.names[index], role, exemplars, *readout.described_by(index), index)


def between(readout: Readout, one: int, other: int) -> float:
    """Compute the dissimilarity of two prototypes, in the unit of `Readout.dissimilarity`."""
    second = readout.model.prototypes[other]
    value = readout.assignment.values[one, second.support] @ second.weights - second.spread
    return float(readout.model.geometry.invert(value))


def closest_rival(readout: Readout, index: int) -> int:
    """Find the nearest prototype of another class, or else the nearest other one."""
    labels = readout.model.labels
    others = np.flatnonzero(labels != labels[index]).tolist()
    others = others or [other for other in range(len(labels)) if other != index]
    return min(others, key=lambda other: between(readout, index, other), default=index)


def sides_for(data: Dataset, readout: Readout | None, selection: Selection) -> list[Side]:
    """Choose what to compare: a prototype and its rival, an object and its two, or some objects."""
    objects = selection.objects
    if readout and (selection.prototype is not None or not objects):
        first = selection.prototype or 0
        return [
            prototype_side(readout, p, selection) for p in (first, closest_rival(readout, first))
        ]
    sides = [object_side(data, index) for index in objects[:3]]
    if readout and len(objects) == 1 and readout.winners[objects[0]] < 0:
        return [
            *sides,
            prototype_side(readout, int(readout.assignment.winners[objects[0]]), selection),
        ]
    if readout and len(objects) == 1 and not (readout.can_be_edited and data.in_check[objects[0]]):
        sides.append(prototype_side(readout, readout.winners[objects[0]], selection, "Winner"))
        if (rival := readout.rivals[objects[0]]) >= 0:
            sides.append(prototype_side(readout, rival, selection, "Rival"))
        own = np.flatnonzero(readout.labels == data.classes.codes[objects[0]])
        if readout.misclassified[objects[0]] and len(own) and rival not in own:
            nearest = own[readout.assignment.values[own, objects[0]].argmin()]
            sides[2:] = [prototype_side(readout, nearest, selection, "Its own class")]
    return sides


def compared_table(data: Dataset) -> Objects | None:
    """The objects as the table in which groups are summarised, if their kind has columns."""
    return data.objects if data.objects and kind_of(data.objects).has_own_units else as_table(data)


def differences(table: Objects, sides: list[Side], count: int) -> list[Difference]:
    """Find the columns in which the last two sides differ most, with each side's typical value."""
    kind = kind_of(table)
    summaries = [kind.summary(table, side.support, side.weights) for side in sides]
    gaps = kind.contrast(*summaries[-2:])
    return [
        Difference(
            kind.column_title(table, at),
            tuple(summary.typical(at) for summary in summaries),
        )
        for at in smallest(-gaps, count).tolist()
        if gaps[at] > 0
    ]
