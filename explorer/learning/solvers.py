"""Minimising a cost over the weights of mixtures."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Floats
from explorer.learning.costs import Cost
from explorer.learning.mixtures import Mixtures

STEPS = 20
_RATE = 0.3
_MOMENTUM = 0.7


@dataclass(frozen=True, eq=False)
class State:
    """The weights and spreads of `Mixtures` at one step of training, and the costs up to it."""

    weights: Floats
    spreads: Floats
    costs: tuple[float, ...]


def descend(mixtures: Mixtures, cost: Cost, weights: Floats, steps: int = STEPS) -> Iterator[State]:
    """Exponentiated-gradient descent with momentum: the start, then the state after each step."""
    logits = np.log(np.maximum(weights, np.finfo(np.float32).tiny))
    velocity = np.zeros_like(weights)
    costs: tuple[float, ...] = ()
    for step in range(steps + 1):
        distances, spreads = mixtures.distances(weights)
        value, slopes = cost(distances)
        costs += (value,)
        yield State(weights, spreads, costs)
        if step == steps:
            return
        gradient = mixtures.gradient(weights, slopes)
        del distances, slopes
        gradient -= mixtures.broadcast(mixtures.reduce(np.add, weights * gradient))
        size = np.sqrt(mixtures.reduce(np.add, weights * gradient * gradient))
        velocity = _MOMENTUM * velocity + gradient / mixtures.broadcast(size + 1e-12)
        logits -= _RATE * (1 - step / steps) * np.clip(velocity, -10, 10)
        weights = mixtures.softmax(logits)
