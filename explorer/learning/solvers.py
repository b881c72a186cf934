"""Minimising a cost over the weights of mixtures, and reporting the progress of training."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import monotonic

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats
from explorer.core.progress import Progress, Step, within
from explorer.learning.costs import Cost
from explorer.learning.mixtures import Mixtures
from explorer.learning.model import Model

STEPS = 16
_RATE = 0.25
_MOMENTUM = 0.6
# A pull back to the start, which keeps weight from piling up on a few objects.
_DECAY = 0.3
_TOP_SPEED = 5.0
# A prototype that is nearly one object has nothing left once that object is taken out.
_LEAST_REST = np.float32(0.3)
_LONGEST_SILENCE = 0.05


@dataclass(frozen=True, eq=False)
class State:
    """The weights and spreads of `Mixtures` at one step of training, and the costs up to it."""

    weights: Floats
    spreads: Floats
    costs: tuple[float, ...]


def without_own_weight(distances: NDArray[np.number], weights: Floats) -> Floats:
    """Compute each member's dissimilarity to the mixture of the others, as if it were new.

    Taking out its own weight `a` divides the dissimilarity by `(1 - a)**2`.
    """
    return distances / np.maximum(1 - weights, _LEAST_REST) ** 2


def evaluate(
    mixtures: Mixtures, cost: Cost, weights: Floats
) -> tuple[float, Floats, Callable[[], Floats]]:
    """Return the cost, the spreads, and a function for the cost's derivative by the weights.

    An object is judged against a prototype with its own weight taken out.
    """
    distances, spreads = mixtures.distances(weights)
    cells = mixtures.member_cells
    at_members = distances.take(cells)
    distances.put(cells, without_own_weight(at_members, weights))
    value, slopes = cost(distances)
    rest = np.maximum(1 - weights, _LEAST_REST)
    member_slopes = slopes.take(cells) / rest**2
    slopes.put(cells, member_slopes)

    def gradient() -> Floats:
        return (
            mixtures.member_sums(slopes)
            - mixtures.broadcast(slopes.sum(axis=1)) * (at_members + mixtures.broadcast(spreads))
            + 2 * member_slopes * at_members / rest * (rest > _LEAST_REST)
        )

    return value, spreads, gradient


def descend(mixtures: Mixtures, cost: Cost, weights: Floats, steps: int = STEPS) -> Iterator[State]:
    """Lower a cost by exponentiated gradients with momentum; yield the start and each step."""
    start = np.log(np.maximum(weights, np.finfo(np.float32).tiny))
    moved, velocity = np.zeros_like(weights), np.zeros_like(weights)
    costs: tuple[float, ...] = ()
    for step in range(steps + 1):
        value, spreads, derivative = evaluate(mixtures, cost, weights)
        costs += (value,)
        yield State(weights, spreads, costs)
        if step == steps:
            return
        gradient = derivative()
        del derivative  # It holds a (prototypes, objects) array.
        gradient -= mixtures.broadcast(mixtures.reduce(np.add, weights * gradient))
        # Half normalised per prototype: all move, but those with little to gain move less.
        squares = mixtures.reduce(np.add, weights * gradient * gradient)
        size = np.sqrt(np.sqrt(squares) * np.sqrt(squares.mean()))
        velocity = _MOMENTUM * velocity + gradient / mixtures.broadcast(size + 1e-12)
        velocity += _DECAY * moved
        moved -= _RATE * (1 - step / steps) * np.clip(velocity, -_TOP_SPEED, _TOP_SPEED)
        weights = mixtures.softmax(start + moved)


class Reporter:
    """Reports steps, and repeats the last one when a `heartbeat` finds it long ago."""

    def __init__(self, progress: Progress) -> None:
        self._whole = self._stage = progress
        self.step(0, "Preparing to train")

    def begin(self, start: float, stop: float) -> None:
        """Count the coming steps' fractions within this part of the whole job."""
        self._stage = within(self._whole, start, stop)
        self._fraction = 0.0

    def step(self, fraction: float, text: str, preview: Callable[[], Model] | None = None) -> None:
        """Report a fraction of the present stage, perhaps with a preview of the model."""
        self._fraction, self._text = fraction, text
        self._stage(Step(fraction, text, preview))
        self._reported = monotonic()

    def report(self, step: Step) -> None:
        """Pass on a step of the present stage, which never moves the bar back."""
        self.step(max(step.fraction, self._fraction), step.text)

    def heartbeat(self) -> None:
        """Repeat the last step if it is long ago, so that the work can be cancelled."""
        if monotonic() - self._reported > _LONGEST_SILENCE:
            self.step(self._fraction, self._text)
