"""Prototypes while they are trained: the relational formula for many at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.geometry import Geometry
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Heartbeat
from explorer.learning.model import NO_CLASS, Prototype

LOWEST_LOGIT = -30.0
"""Below the highest, for float32. A smaller share changes nothing."""


def softmax(logits: Floats, axis: int = 0, lowest: float = LOWEST_LOGIT) -> tuple[Floats, Floats]:
    """Return the softmax along an axis, and the logarithm of the sum of exponentials."""
    top = logits.max(axis=axis, keepdims=True)
    shares = np.exp(np.maximum(logits - top, lowest))
    sums = shares.sum(axis=axis, keepdims=True)
    return shares / sums, (top + np.log(sums)).squeeze(axis)


@dataclass(frozen=True, eq=False)
class Pool:
    """`count` prototypes of one label that mix the same `members`."""

    members: Indices
    count: int
    label: int = NO_CLASS


class Mixtures:
    """The prototypes of some pools, with their members' rows held ready.

    Weights are one flat float32 vector: prototype after prototype, each over its pool's members.
    `heartbeat` is called between strips of work.
    """

    def __init__(
        self,
        dissimilarities: Dissimilarities,
        geometry: Geometry,
        pools: Sequence[Pool],
        heartbeat: Heartbeat = lambda: None,
    ) -> None:
        self.n_objects, self.sample_weights = len(dissimilarities), dissimilarities.sample_weight
        self.supports = [pool.members for pool in pools for _ in range(pool.count)]
        self.labels = np.repeat([pool.label for pool in pools], [pool.count for pool in pools])
        self._sizes = np.array([len(support) for support in self.supports])
        self._starts = np.cumsum(self._sizes) - self._sizes
        placed, first = [], 0
        for pool in pools:
            start = self._starts[first]
            cells = slice(start, start + pool.count * len(pool.members))
            placed.append((pool.members, slice(first, first + pool.count), cells))
            first += pool.count
        self._held = dissimilarities.mixing(geometry, heartbeat).pools(placed)

    def distances(self, weights: Floats) -> tuple[Floats, Floats]:
        """Compute `D @ a - a @ D @ a / 2`, (prototypes, objects), and spreads `a @ D @ a / 2`."""
        sums, spreads = self._held.sums(weights)
        sums -= spreads[:, None]
        return sums, spreads

    def member_sums(self, slopes: Floats) -> Floats:
        """Compute `D @ s` at each prototype's members, for its row `s` of `slopes`."""
        return self._held.member_sums(slopes)

    @cached_property
    def member_cells(self) -> Indices:
        """Where each weight's prototype and object meet in a flat (prototypes, objects) array."""
        return np.concatenate([i * self.n_objects + s for i, s in enumerate(self.supports)])

    def reduce(self, operation: np.ufunc, values: Floats) -> Floats:
        """Reduce one value a weight to one a prototype."""
        return operation.reduceat(values, self._starts)

    def broadcast(self, values: Floats) -> Floats:
        """Repeat each prototype's value for each of its weights."""
        return values.repeat(self._sizes)

    def softmax(self, logits: Floats) -> Floats:
        """Turn logits into weights that sum to 1 within each prototype."""
        weights = logits - self.broadcast(self.reduce(np.maximum, logits))
        np.exp(np.maximum(weights, LOWEST_LOGIT, out=weights), out=weights)
        weights /= self.broadcast(self.reduce(np.add, weights))
        return weights

    def prototypes(self, weights: Floats, spreads: Floats) -> tuple[Prototype, ...]:
        """Build the frozen prototypes that have these weights."""
        parts = (part.astype(np.float64) for part in np.split(weights, self._starts[1:]))
        return tuple(
            Prototype(i, self.supports[i], a / a.sum(), float(spreads[i]), int(self.labels[i]))
            for i, a in enumerate(parts)
        )
