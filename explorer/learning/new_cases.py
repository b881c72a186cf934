"""Judging new objects by a model, and placing them on a map beside known ones."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.matrix.neighbours import least_in_rows
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step
from explorer.learning.assignment import Assignment, leads, smallest
from explorer.learning.geometry import OWN, LearnedGeometry
from explorer.learning.model import Model

_ANCHORS = 3
_CANDIDATES = 120
_MOST_COLUMNS = 48
_TEXT = "Placing the new cases"
Anchors = tuple[Indices, Floats]
"""Known objects and their weights, (new, a few) each. A place is their weighted mean on any map."""


def needed_columns(model: Model) -> Indices:
    """List the objects that a new one must be compared with, ascending."""
    mixed = np.unique(np.concatenate([p.support[p.weights != 0] for p in model.prototypes]))
    # A learned geometry could do without them, but they hold the exemplars and the nearest objects.
    return np.union1d(model.learned.columns, mixed) if model.learned else mixed


def to_prototypes(model: Model, rows: NDArray[np.number], columns: Indices | None = None) -> Floats:
    """Compute (prototypes, new) from the dissimilarities to `columns`, by default the needed."""
    columns = needed_columns(model) if columns is None else columns
    if model.learned:
        return model.to_points(model.learned.place({OWN: rows}, columns))
    prototypes = []
    for prototype in model.prototypes:
        used = prototype.weights != 0
        support = np.searchsorted(columns, prototype.support[used])
        prototypes.append(replace(prototype, support=support, weights=prototype.weights[used]))
    return replace(model, prototypes=tuple(prototypes), n_objects=len(columns)).to_new(rows)


@dataclass(frozen=True, eq=False)
class Verdicts:
    """What a model says of some objects, with dissimilarities in the unit of the user's matrix."""

    winners: Indices
    rivals: Indices
    """The nearest prototype of another class, or -1."""
    labels: Indices
    """The winner's class, or NO_CLASS."""
    leads: Floats
    """In the model's geometry, from 0 for a tie with the rival to 1 for a clear win.

    It is negative if the rival is nearer, and lost only by the class weights.
    """
    to_winner: Floats
    to_rival: Floats
    misfits: Floats
    """How badly the model accounts for it: `misfits_of` its point, or else `to_winner`."""


def misfits_of(learned: LearnedGeometry, points: Floats) -> Floats:
    """Measure how far class scores fall short of their sphere: 1 if no class claims the object."""
    lengths = np.linalg.norm(points[:, : learned.n_scores], axis=1)
    return 1 - lengths / (learned.unit * learned.radius)


def verdicts_of(model: Model, values: Floats, misfits: Floats | None = None) -> Verdicts:
    """Find each object's winner, rival and lead from the `values` of `to_prototypes`."""
    assignment = Assignment(values, model.handicaps)
    labels, objects = model.labels, np.arange(values.shape[1])
    winners, rivals = assignment.winners, assignment.rivals(model.sides)
    won, lost = values[winners, objects], values[rivals, objects]
    lead, invert = leads(won, lost, rivals), model.geometry.invert
    to_rival = np.where(rivals < 0, np.inf, invert(lost))
    misfits = invert(won) if misfits is None else misfits
    return Verdicts(winners, rivals, labels[winners], lead, invert(won), to_rival, misfits)


def judge(
    model: Model,
    rows: NDArray[np.number],
    columns: Indices | None = None,
    points: Floats | None = None,
) -> Verdicts:
    """Judge new objects by their dissimilarities to `columns`, by default the needed ones.

    `points` are their places in a learned geometry, if those are known.
    """
    if not model.learned:
        return verdicts_of(model, to_prototypes(model, rows, columns))
    if points is None:
        points = model.learned.place(
            {OWN: rows}, needed_columns(model) if columns is None else columns
        )
    return verdicts_of(model, model.to_points(points), misfits_of(model.learned, points))


def nearest_anchors(rows: NDArray[np.number], columns: Indices, progress: Progress) -> Anchors:
    """Anchor new objects to their nearest, where all or most dissimilarities are known."""
    count = min(_ANCHORS, len(columns))
    anchors, weights = np.empty((len(rows), count), np.intp), np.empty((len(rows), count))
    for part in row_blocks(*rows.shape):
        progress(Step(part.start / len(rows), _TEXT))
        places, weights[part] = _closest(rows[part], count)
        anchors[part] = columns[places]
    return anchors, weights


def resembling_anchors(
    rows: NDArray[np.number],
    columns: Indices,
    winners: Indices,
    known: Dissimilarities,
    among: Indices,
    to_prototypes: Floats,
    progress: Progress,
) -> Anchors:
    """Anchor new objects to those of `among` whose dissimilarities to `columns` are most alike.

    Only those around its winner are tried; `to_prototypes` is (prototypes, known objects).
    """
    count = min(_ANCHORS, len(among))
    anchors, weights = np.empty((len(rows), count), np.intp), np.empty((len(rows), count))
    for winner in np.unique(winners):
        progress(Step(winner / len(to_prototypes), _TEXT))
        cases = np.flatnonzero(winners == winner)
        candidates = among[smallest(to_prototypes[winner, among], _CANDIDATES)]
        telling = smallest(to_prototypes[winner, columns], _MOST_COLUMNS)
        # The matrix is symmetric, and a few rows are quicker to gather from than many.
        profiles = known.block(columns[telling], candidates).astype(np.float64)
        unit = float(profiles.max()) or 1.0
        profiles /= unit
        own = rows[cases][:, telling] / unit
        squares = np.vecdot(own, own)[:, None] - 2 * own @ profiles + (profiles**2).sum(axis=0)
        places, weights[cases] = _closest(np.sqrt(np.maximum(squares, 0)), count)
        anchors[cases] = candidates[places]
    return anchors, weights


def _closest(gaps: NDArray[np.number], count: int) -> Anchors:
    places, least = least_in_rows(gaps, count)
    return places, anchor_weights(least)


def anchor_weights(gaps: NDArray[np.number]) -> Floats:
    """Weigh anchors by inverse squares, which puts the twin of a known object right on it."""
    near = gaps.astype(np.float64)
    near /= np.maximum(near.max(axis=1, keepdims=True), 1e-300)
    weights = 1 / (near**2 + 1e-9)
    return weights / weights.sum(axis=1, keepdims=True)
