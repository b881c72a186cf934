"""Clusters as the user has changed them, and the arithmetic of those changes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from explorer.core.arrays import Indices

Action = Literal["split", "merge", "move", "set aside"]


@dataclass(frozen=True, eq=False)
class ClusterEdit:
    """One change by hand, in the numbers that the clusters had at that time."""

    action: Action
    clusters: tuple[int, ...] = ()
    """The one to split; the one that stays and the one that it takes in; or the one to move to."""
    objects: Indices | None = None
    """Those that are moved or set aside."""
    parts: int | None = None
    """The number of parts that a split was asked for."""


@dataclass(frozen=True, eq=False)
class HandEdits:
    """The changes that were made to a clustering, and their outcome."""

    labels: Indices
    """Every object's cluster, or -1."""
    steps: tuple[ClusterEdit, ...]
    repeatable: bool = True
    """Whether all were made on the data that the clusters were found in."""


def origins_of(labels: Indices, earlier: Indices) -> Indices:
    """Find for each cluster the earlier one that has exactly its members, or -1."""
    width = earlier.max() + 2
    cells, shared = np.unique(
        (labels + 1).astype(np.int64) * width + earlier + 1, return_counts=True
    )
    now, then = np.divmod(cells, width)
    same = (shared == np.bincount(labels + 1)[now]) & (shared == np.bincount(earlier + 1)[then])
    origins = np.full(labels.max() + 2, -1)
    origins[now[same]] = then[same] - 1
    return origins[1:]


def without_gaps(labels: Indices) -> tuple[Indices, Indices]:
    """Renumber the clusters that have members, in order. Also give their former numbers."""
    kept = np.unique(labels[labels >= 0])
    return np.where(labels >= 0, np.searchsorted(kept, labels), -1), kept
