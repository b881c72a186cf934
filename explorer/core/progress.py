"""The one callback through which long work reports, shows partial results and is cancelled."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any


class Cancelled(Exception):
    """Raised by a progress callback to stop the work that called it."""


@dataclass(frozen=True)
class Step:
    """How far the work is (0 to 1), what it does in the user's words, and a partial result.

    `preview` builds that result on demand, so that it costs nothing when nobody watches. It is
    valid only until the callback returns.
    """

    fraction: float
    text: str
    preview: Callable[[], object] | None = None


Progress = Callable[[Step], None]
Heartbeat = Callable[[], None]
"""For inner loops that have no share to report. It raises `Cancelled` like a `Progress`."""


def silent(step: Step) -> None:
    """The progress callback of work that nobody watches."""


def within(progress: Progress, start: float, stop: float) -> Progress:
    """The callback for a stage that takes the whole job from `start` to `stop`."""
    return lambda step: progress(replace(step, fraction=start + (stop - start) * step.fraction))


def previewing(progress: Progress, convert: Callable[[Any], object]) -> Progress:
    """The callback for work whose partial results must be converted before they are shown."""

    def report(step: Step) -> None:
        inner = step.preview
        progress(replace(step, preview=lambda: convert(inner())) if inner else step)

    return report
