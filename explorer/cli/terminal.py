"""Progress on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from explorer.core.progress import Progress, Step, silent
from explorer.core.wording import time_left

_SECONDS_BETWEEN_LINES = 0.2
_WIDTH = 70


@contextmanager
def progress_line() -> Iterator[Progress]:
    """One line that rewrites itself and then goes; nothing if no terminal is watching."""
    started = shown = time.monotonic()

    def show(step: Step) -> None:
        nonlocal shown
        if (now := time.monotonic()) - shown > _SECONDS_BETWEEN_LINES:
            shown = now
            line = f"{step.text}: {step.fraction:.0%} {time_left(step.fraction, now - started)}"
            print(f"\r{line:<{_WIDTH}}", end="", file=sys.stderr, flush=True)

    try:
        yield show if sys.stderr.isatty() else silent
    finally:
        if shown != started:
            print(f"\r{'':<{_WIDTH}}\r", end="", file=sys.stderr, flush=True)
