"""Whether an object lies farther out than held-out training objects do."""

import math
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask

# The shares of ordinary objects that each of the two tests may flag.
_FOR_ITS_CLASS, _FOR_ANY_CLASS = 0.04, 0.01
# A class's usual remoteness is drawn towards that of all, as if by this many more objects.
_PRIOR_OBJECTS = 3
# A class of identical objects must not make every other one look remote.
_LEAST_USUAL = 0.25


@dataclass(frozen=True, eq=False)
class Novelty:
    """Remoteness is the dissimilarity to the winner plus that to the nearest needed object.

    It is judged against what is `usual` for the class, because classes differ in width. A wide
    class could then take in anything, so the nearest object has a limit of its own. That one is a
    true dissimilarity, which grows on where the RBF geometry has levelled off.
    """

    usual: Floats
    """For each class, and last for objects without one."""
    most_remote: float
    farthest: float
    false_alarms: float
    """The share of ordinary objects that is flagged, at most and on average."""

    def scores(self, labels: Indices, to_winner: Floats, to_nearest: Floats) -> Floats:
        """Above 1 for an object that is unlike anything."""
        remote = _remoteness(to_winner, to_nearest) / self.usual[labels]
        return np.maximum(remote / self.most_remote, to_nearest / self.farthest)

    def flags(self, labels: Indices, to_winner: Floats, to_nearest: Floats) -> Mask:
        return self.scores(labels, to_winner, to_nearest) > 1 + 1e-6


def fit_novelty(labels: Indices, to_winner: Floats, to_nearest: Floats, n_classes: int) -> Novelty:
    """From held-out objects; `labels` are the classes that they were given."""
    remote, n = _remoteness(to_winner, to_nearest), len(labels)
    overall = float(np.median(remote)) or float(remote.mean()) or 1.0
    prior = np.full(_PRIOR_OBJECTS, overall)
    medians = [np.median(np.r_[remote[labels == label], prior]) for label in range(n_classes)]
    usual = np.maximum([*medians, overall], _LEAST_USUAL * overall)
    beyond = [max(1, math.floor(share * (n + 1))) for share in (_FOR_ITS_CLASS, _FOR_ANY_CLASS)]
    most_remote = max(float(np.sort(remote / usual[labels])[-beyond[0]]), 1.0)
    farthest = float(np.sort(to_nearest)[-beyond[1]]) or overall
    return Novelty(usual, most_remote, farthest, min(1.0, sum(beyond) / (n + 1)))


def _remoteness(to_winner: Floats, to_nearest: Floats) -> Floats:
    return np.maximum(to_winner, 0) + to_nearest
