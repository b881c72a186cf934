"""What training minimises, as a function of the dissimilarities to the prototypes alone."""

from typing import Protocol

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks

SLOPE = 20.0
# Non-Euclidean data gives negative values, for which the relative margin has no meaning.
_SMALLEST_DISTANCE = 1e-6


class Cost(Protocol):
    def __call__(self, distances: Floats) -> tuple[float, Floats]:
        """The mean cost and its derivative by `distances`, (prototypes, objects).

        The derivative may be written over `distances`.
        """


def glvq_terms(own: Floats, other: Floats, slope: float = SLOPE) -> tuple[Floats, Floats, Floats]:
    """`phi((own - other) / (own + other))` and its derivatives by `own` and by `other`."""
    own, other = np.maximum(own, _SMALLEST_DISTANCE), np.maximum(other, _SMALLEST_DISTANCE)
    total = own + other
    step = np.tanh(slope / 2 * (own - other) / total)
    steepness = slope / 2 * (1 - step * step) / total / total
    return (1 + step) / 2, steepness * other, -steepness * own


class GLVQCost:
    """The mean of `glvq_terms` over the objects whose code is not -1."""

    def __init__(self, labels: Indices, codes: Indices, slope: float = SLOPE) -> None:
        self._slope = slope
        self._objects = np.arange(len(codes))
        counted = np.isin(codes, labels)
        self._shares = (counted / counted.sum()).astype(np.float32)
        # Each class's prototypes, repeated up to a common number.
        table = np.zeros((max(labels.max(), codes.max()) + 1, np.bincount(labels).max()), np.intp)
        for label in np.unique(labels):
            table[label] = np.resize(np.flatnonzero(labels == label), table.shape[1])
        self._own_cells = table[codes] * len(codes) + self._objects[:, None]

    def __call__(self, distances: Floats) -> tuple[float, Floats]:
        cells, n = distances.reshape(-1), len(self._objects)
        own_cells = self._own_cells[self._objects, cells[self._own_cells].argmin(axis=1)]
        own = cells[own_cells]
        cells[self._own_cells] = np.inf
        # In blocks, because argmin down the columns copies its whole input.
        rivals = [distances[:, part].argmin(axis=0) for part in row_blocks(n, len(distances))]
        other_cells = np.concatenate(rivals) * n + self._objects
        terms, by_own, by_other = glvq_terms(own, cells[other_cells], self._slope)
        cells[:] = 0
        cells[own_cells], cells[other_cells] = by_own * self._shares, by_other * self._shares
        return float(terms @ self._shares), cells.reshape(distances.shape)
