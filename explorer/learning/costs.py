"""What training minimises, as a function of the dissimilarities to the prototypes alone."""

from collections.abc import Callable

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, row_blocks
from explorer.learning.mixtures import softmax

# `slope * mu` for an object with a typical margin.
_GLVQ_SHARPNESS = 8.0
# The log-odds of an object with a typical lead over the nearest other class.
_SOFT_SHARPNESS = 10.0
# Non-Euclidean data gives negative values, for which the relative margin has no meaning.
_SMALLEST_DISTANCE = 1e-6
_FAR = np.float32(1e30)
# No class weighs less in a cost than the largest divided by this.
_MOST_IMBALANCE = 3.0
Cost = Callable[[Floats], tuple[float, Floats]]
"""From distances, (prototypes, objects), to the mean cost and its derivative by them.

The derivative may be written over the distances.
"""
CostFactory = Callable[..., Cost]
"""From the prototypes' labels, the objects' codes and `sample_weights=` to a cost."""


def own_and_other(distances: Floats, labels: Indices, codes: Indices) -> tuple[Floats, Floats]:
    """Return each object's distance to the nearest prototype of its own class, and of another."""
    same = labels[:, None] == codes
    return distances.min(0, where=same, initial=_FAR), distances.min(0, where=~same, initial=_FAR)


def margins(own: Floats, other: Floats) -> tuple[Floats, Floats]:
    """Return `mu = (own - other) / (own + other)`, negative if right, and its denominator."""
    own, other = np.maximum(own, _SMALLEST_DISTANCE), np.maximum(other, _SMALLEST_DISTANCE)
    total = own + other
    return (own - other) / total, total


def typical_margin(mu: Floats) -> float:
    """Return the median size of the margins, which differs a hundredfold between data sets."""
    return max(float(np.median(np.abs(mu))), 1e-4)


def importances(codes: Indices, sample_weights: Floats | None = None) -> Floats:
    """Weigh the objects, 1 on average: more in a rare class, and 0 without a class."""
    known = codes >= 0
    sample_weights = np.ones(len(codes)) if sample_weights is None else sample_weights
    sizes = np.bincount(codes[known], sample_weights[known])
    weights = np.maximum(sizes.max() / _MOST_IMBALANCE / np.maximum(sizes, 1), 1)
    weights *= known.sum() / (weights @ sizes)
    return np.where(known, weights[codes] * sample_weights, 0).astype(np.float32)


def _cost_shares(
    labels: Indices, codes: Indices, sample_weights: Floats | None
) -> tuple[Mask, Floats]:
    """Mark the objects whose class has a prototype, and give each its share of a mean cost."""
    counted = np.isin(codes, labels)
    return counted, importances(np.where(counted, codes, -1), sample_weights) / int(counted.sum())


def suitable_slope(mu: Floats) -> float:
    """Return a slope at which the close calls among these margins make up the cost."""
    return _GLVQ_SHARPNESS / typical_margin(mu)


def phi(z: Floats) -> Floats:
    """Compute `1 - (1 + exp(z)) ** -0.5`, a sigmoid that is slow to give up on an error."""
    return 1 - 1 / np.sqrt(1 + np.exp(np.clip(z, -30, 30)))


class GLVQCost:
    """The mean `phi(slope * mu)`, by `importances`, of objects whose class has a prototype.

    Without a `slope`, the first call sets a suitable one. Objects that pull less than the share
    `negligible` of the strongest are left out of the derivative, which makes it sparse.
    """

    def __init__(
        self,
        labels: Indices,
        codes: Indices,
        slope: float | None = None,
        negligible: float = 0.01,
        sample_weights: Floats | None = None,
    ) -> None:
        self.slope = slope
        self._negligible = negligible
        self._objects = np.arange(len(codes))
        self._counted, self._shares = _cost_shares(labels, codes, sample_weights)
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
        mu, total = margins(own, cells[other_cells])
        if self.slope is None:
            self.slope = suitable_slope(mu[self._counted])
        terms = phi(self.slope * mu)
        steepness = self._counted * terms * (1 - terms) * (2 - terms) / 2
        steepness[steepness < self._negligible * steepness.max()] = 0
        pull = self.slope * self._shares * steepness / total
        cells[:] = 0
        cells[own_cells], cells[other_cells] = pull * (1 - mu), -pull * (1 + mu)
        return float(terms @ self._shares), cells.reshape(distances.shape)


class SoftCost:
    """The cost of robust soft LVQ.

    The mean of `-log(sum over own prototypes of g / sum over all of g)`, `g = exp(-d / width)`.

    `width` is twice the Gaussians' variance; without one, the first call sets it from the data.
    Objects count by their `importances`.
    Pulls below the share `negligible` of the strongest are dropped, for a sparse derivative.
    """

    def __init__(
        self,
        labels: Indices,
        codes: Indices,
        width: float | None = None,
        negligible: float = 0.003,
        sample_weights: Floats | None = None,
    ) -> None:
        self.width = width
        self._labels, self._codes, self._negligible = labels, codes, negligible
        self._counted, self._shares = _cost_shares(labels, codes, sample_weights)

    def __call__(self, distances: Floats) -> tuple[float, Floats]:
        if self.width is None:
            own, other = own_and_other(distances, self._labels, self._codes)
            self.width = (
                max(float(np.median(np.abs(own - other)[self._counted])), 1e-6) / _SOFT_SHARPNESS
            )
        total, strongest = 0.0, 0.0
        blocks = list(row_blocks(len(self._codes), len(distances)))
        for part in blocks:
            logits = distances[:, part] / -self.width
            own = (self._labels[:, None] == self._codes[part]) | ~self._counted[part]
            among_all, log_all = softmax(logits)
            among_own, log_own = softmax(np.where(own, logits, -np.inf))
            total += float((log_all - log_own) @ self._shares[part])
            distances[:, part] = among_own - among_all
            strongest = max(strongest, float(distances[:, part].max()))
        for part in blocks:
            pulls = distances[:, part]
            pulls *= (
                (np.abs(pulls) >= self._negligible * strongest) * self._shares[part] / self.width
            )
        return total, distances
