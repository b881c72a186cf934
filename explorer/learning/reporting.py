"""Progress reports for training, whose steps on a large matrix outlast the wait for Cancel."""

from collections.abc import Callable
from time import monotonic

from explorer.core.progress import Progress, Step, within
from explorer.learning.model import Model

_LONGEST_SILENCE = 0.05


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
        self._fraction, self._text = fraction, text
        self._stage(Step(fraction, text, preview))
        self._reported = monotonic()

    def heartbeat(self) -> None:
        if monotonic() - self._reported > _LONGEST_SILENCE:
            self.step(self._fraction, self._text)
