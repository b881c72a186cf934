"""Dropping the prototypes that decide nothing, so that each class keeps only what it needs."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Heartbeat
from explorer.learning.costs import importances, margins, own_and_other, phi, suitable_slope
from explorer.learning.model import Model
from explorer.learning.solvers import without_own_weight

# A softer slope than training's also values the margins that no training object needed.
_SOFTEN = 0.5
# The share by which dropping prototypes may raise the cost.
_ALLOWANCE = 0.005


def pruned(
    model: Model, dissimilarities: Dissimilarities, codes: Indices, heartbeat: Heartbeat
) -> Model:
    """The model without its least useful prototypes, as long as the cost barely rises."""
    labels = model.labels
    if np.bincount(labels).max() == 1:
        return model
    distances = model.to_objects(dissimilarities, heartbeat)
    for row, p in zip(distances, model.prototypes, strict=True):
        row[p.support] = without_own_weight(row[p.support], p.weights)
    judged = np.isin(codes, labels)
    distances, codes = distances[:, judged], codes[judged]
    slope = _SOFTEN * suitable_slope(margins(*own_and_other(distances, labels, codes))[0])
    shares = importances(codes, dissimilarities.subset(np.flatnonzero(judged)).sample_weight)

    def costs(own: Floats, other: Floats) -> Floats:
        return shares * phi(slope * margins(own, other)[0])

    # For each object, the two nearest prototypes of its own class, and of the others.
    nearest = np.empty((2, 2, len(codes)), np.intp)
    values = np.empty(nearest.shape, np.float32)
    kept, stale, limit = np.ones(len(labels), bool), np.arange(len(codes)), None
    for _ in labels:
        heartbeat()
        same = labels[:, None] == codes[stale]
        for side, mask in enumerate([same, ~same]):
            part = np.where(mask & kept[:, None], distances[:, stale], np.float32(1e30))
            for rank in range(2):
                cells = part.argmin(axis=0), np.arange(len(stale))
                nearest[side, rank, stale], values[side, rank, stale] = cells[0], part[cells]
                part[cells] = 1e30
        (own, next_own), (other, next_other) = values
        now = costs(own, other)
        limit = limit or now.sum() * (1 + _ALLOWANCE)
        rises = np.bincount(nearest[0, 0], costs(next_own, other) - now, len(labels))
        rises += np.bincount(nearest[1, 0], costs(own, next_other) - now, len(labels))
        rises[~kept | (np.bincount(labels, kept)[labels] == 1)] = np.inf
        if now.sum() + rises.min() > limit:
            break
        kept[rises.argmin()] = False
        stale = np.flatnonzero((nearest == rises.argmin()).any(axis=(0, 1)))
    survivors = (model.prototypes[index] for index in np.flatnonzero(kept))
    return replace(model, prototypes=tuple(replace(p, id=i) for i, p in enumerate(survivors)))
