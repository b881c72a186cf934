"""Progress on standard error, and tables as text."""

import sys
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager

from explorer.charts.sheet import Sheet
from explorer.core.progress import Progress, Step, silent
from explorer.core.wording import time_left

_SECONDS_BETWEEN_LINES = 0.2
_WIDTH, _NOTE_WIDTH = 70, 100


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


def as_text(sheet: Sheet) -> str:
    """With aligned columns: texts to the left, figures to the right."""
    columns = []
    for cells in sheet.columns:
        texts = [cells.title, *(" ".join(cells.text(row).split()) for row in range(len(sheet)))]
        width, pad = max(map(len, texts)), str.rjust if cells.show else str.ljust
        columns.append([pad(text, width) for text in texts])
    lines = ["  " + "   ".join(row).rstrip() for row in zip(*columns, strict=True)]
    return "\n".join(filter(None, [sheet.title, *lines, textwrap.fill(sheet.note, _NOTE_WIDTH)]))
