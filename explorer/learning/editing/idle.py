"""Prototypes that win nothing, or do the work of a twin."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats
from explorer.learning.editing.context import Context
from explorer.learning.model import Model

# Twins are closer to each other than this share of their objects' dissimilarity to them.
_TWIN_GAP = 0.02
_FEW_DECISIONS = 0.01


@dataclass(frozen=True)
class Idle:
    index: int
    twin: int | None
    """The prototype that does the same work; None if there is none, and this one wins nothing."""


def idle_prototypes(model: Model, values: Floats, context: Context) -> list[Idle]:
    """Prototypes that can all be deleted together. `values` is `model.to_objects(...)`."""
    labels, left = model.labels, values[:, context.usable]
    if not left.size:
        return []
    winners = left.argmin(axis=0)
    sizes = np.bincount(winners, minlength=len(labels))
    gone, needed = np.zeros(len(labels), bool), np.array([p.pinned for p in model.prototypes])
    found = []
    # Of two twins, the one that the user has written about stays, or else the busier one.
    described = np.array([bool(p.name or p.note or p.required) for p in model.prototypes])
    for index in np.lexsort((-np.arange(len(labels)), sizes, described)).tolist():
        allies = np.flatnonzero((labels == labels[index]) & ~gone)
        allies = allies[allies != index]
        if needed[index] or not len(allies):
            continue
        field = np.flatnonzero(winners == index)
        others = np.flatnonzero(~gone & (np.arange(len(labels)) != index))
        heirs = others[left[np.ix_(others, field)].argmin(axis=0)]
        # The dissimilarity between two mixtures: one's mean over the other, less that one's spread.
        prototype = model.prototypes[index]
        gaps = np.abs(values[:, prototype.support] @ prototype.weights - prototype.spread)
        twin = int(allies[gaps[allies].argmin()])
        won = np.abs(left[index, (winners == index) | (winners == twin)])
        alike = gaps[twin] <= _TWIN_GAP * won.sum() / max(len(won), 1) + 1e-6
        changed = labels[heirs] != labels[index] if labels[index] >= 0 else heirs != twin
        if len(field) and not (alike and changed.sum() <= _FEW_DECISIONS * len(field)):
            continue
        needed[twin] |= alike
        gone[index], winners[field] = True, heirs
        found.append(Idle(index, twin if alike else None))
    return sorted(found, key=lambda idle: idle.index)
