"""Prototypes and objects set side by side, and the features in which they differ most."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.wording import figure
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects
from explorer.data.recipes.replaying import as_table
from explorer.learning.assignment import smallest
from explorer.study.readout import Cases, Readout
from explorer.study.selection import Selection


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
    feature: str
    values: tuple[str, ...]
    """One for each side."""


def object_side(data: Dataset, index: int) -> Side:
    alone = np.array([index])
    return Side(data.names[index], "Object", Cases(alone, np.array([np.nan])), alone, np.ones(1))


def prototype_side(readout: Readout, index: int, count: int, role: str = "Prototype") -> Side:
    exemplars, role = readout.exemplars(index, count), "Cluster" if readout.clusters else role
    return Side(readout.names[index], role, exemplars, *readout.described_by(index), index)


def between(readout: Readout, one: int, other: int) -> float:
    """The dissimilarity of two prototypes, in the unit of the user's matrix."""
    second = readout.model.prototypes[other]
    value = readout.assignment.values[one, second.support] @ second.weights - second.spread
    return float(readout.model.geometry.invert(value))


def closest_rival(readout: Readout, index: int) -> int:
    """The nearest prototype of another class, or else the nearest other one."""
    labels = readout.model.labels
    others = np.flatnonzero(labels != labels[index]).tolist()
    others = others or [other for other in range(len(labels)) if other != index]
    return min(others, key=lambda other: between(readout, index, other), default=index)


def sides_for(data: Dataset, readout: Readout | None, selection: Selection) -> list[Side]:
    """A prototype with its closest rival, an object with its winner and rival, or a few objects."""
    count, objects = selection.exemplar_count, selection.objects
    if readout and (selection.prototype is not None or not objects):
        first = selection.prototype or 0
        return [prototype_side(readout, p, count) for p in (first, closest_rival(readout, first))]
    sides = [object_side(data, index) for index in objects[:3]]
    if readout and len(objects) == 1 and (readout.clusters or not data.in_check[objects[0]]):
        sides.append(prototype_side(readout, readout.winners[objects[0]], count, "Winner"))
        if (rival := readout.rivals[objects[0]]) >= 0:
            sides.append(prototype_side(readout, rival, count, "Rival"))
        own = np.flatnonzero(readout.labels == data.classes.codes[objects[0]])
        if readout.misclassified[objects[0]] and len(own) and rival not in own:
            nearest = own[readout.assignment.values[own, objects[0]].argmin()]
            sides[2:] = [prototype_side(readout, nearest, count, "Its own class")]
    return sides


def compared_table(data: Dataset) -> Objects | None:
    """Measured features in their own units; counts and spectra as prepared; else None."""
    return data.objects if data.objects and data.objects.kind == "features" else as_table(data)


def differences(table: Objects, sides: list[Side], count: int) -> list[Difference]:
    """The features in which the last two sides differ most, by their weighted means.

    Measured features are ranked in units of their spread, and counts and spectra as they are.
    """
    values = np.asarray(table.items)
    means = np.array([weighted_mean(values[side.support], side.weights) for side in sides])
    gaps = np.abs(means[-1] - means[-2])
    if table.kind == "features":
        gaps /= np.ma.masked_equal(np.ma.masked_invalid(values).std(axis=0), 0).filled(1)
    shares = {
        at: np.array(
            [s.weights @ (values[s.support, at, None] == range(len(names))) for s in sides]
        )
        for at, names in table.levels.items()
    }
    for at, share in shares.items():
        gaps[at] = np.abs(share[-1] - share[-2]).sum()

    def texts(at: int) -> tuple[str, ...]:
        if at in shares:
            return tuple(table.levels[at][row.argmax()] if row.any() else "" for row in shares[at])
        return tuple("" if np.isnan(mean) else figure(mean) for mean in means[:, at])

    gaps = np.nan_to_num(gaps)
    return [
        Difference(table.features[at] if table.features else f"feature {at + 1}", texts(at))
        for at in smallest(-gaps, count).tolist()
        if gaps[at] > 0
    ]


def weighted_mean(rows: Floats, weights: Floats) -> Floats:
    """Of each column’s known values; NaN where there is none."""
    known = weights @ ~np.isnan(rows)
    return weights @ np.nan_to_num(rows) / np.where(known > 0, known, np.nan)
