"""Which training objects a new one must be compared with, and what follows from those values."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices
from explorer.learning.assignment import Assignment, leads
from explorer.learning.model import Model


def needed_columns(model: Model) -> Indices:
    """The objects that some prototype has weight on, ascending."""
    return np.unique(np.concatenate([p.support[p.weights != 0] for p in model.prototypes]))


def to_prototypes(model: Model, rows: NDArray[np.number], columns: Indices | None = None) -> Floats:
    """(prototypes, new), from the dissimilarities to `columns`, by default the needed ones."""
    columns = needed_columns(model) if columns is None else columns
    prototypes = []
    for prototype in model.prototypes:
        used = prototype.weights != 0
        support = np.searchsorted(columns, prototype.support[used])
        prototypes.append(replace(prototype, support=support, weights=prototype.weights[used]))
    return replace(model, prototypes=tuple(prototypes), n_objects=len(columns)).to_new(rows)


@dataclass(frozen=True, eq=False)
class Verdicts:
    """One entry for each object. Dissimilarities are in the unit of the user's matrix."""

    winners: Indices
    rivals: Indices
    """The nearest prototype of another class, or -1."""
    labels: Indices
    """The winner's class, or NO_CLASS."""
    leads: Floats
    """In the model's geometry, from 0 for a tie with the rival to 1 for a clear win."""
    to_winner: Floats
    to_rival: Floats
    to_nearest: Floats
    """To the nearest of the needed objects."""


def verdicts_of(model: Model, values: Floats, to_nearest: Floats) -> Verdicts:
    """From the `values` of `to_prototypes`."""
    assignment, labels, objects = Assignment(values), model.labels, np.arange(values.shape[1])
    winners, rivals = assignment.winners, assignment.rivals(model.sides)
    won, lost = values[winners, objects], values[rivals, objects]
    lead, invert = leads(won, lost, rivals), model.geometry.invert
    to_rival = np.where(rivals < 0, np.inf, invert(lost))
    return Verdicts(winners, rivals, labels[winners], lead, invert(won), to_rival, to_nearest)


def judge(model: Model, rows: NDArray[np.number], columns: Indices | None = None) -> Verdicts:
    """From the arguments of `to_prototypes`."""
    return verdicts_of(
        model, to_prototypes(model, rows, columns), rows.min(axis=1).astype(np.float64)
    )
