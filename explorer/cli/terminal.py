"""Progress on standard error, and tables and notes as text."""

import sys
import textwrap
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from explorer.charts.sheets.sheet import Sheet
from explorer.core.progress import Progress, Step
from explorer.core.wording import time_left

_SECONDS_ON_SCREEN, _SECONDS_IN_LOG = 0.2, 5
_WIDTH, _NOTE_WIDTH = 78, 100


@contextmanager
def progress_line() -> Iterator[Progress]:
    """Show progress: in a terminal on one line that rewrites itself, in a log now and then."""
    started = shown = time.monotonic()
    watched = sys.stderr.isatty()

    def show(step: Step) -> None:
        nonlocal shown
        if (now := time.monotonic()) - shown > (_SECONDS_ON_SCREEN if watched else _SECONDS_IN_LOG):
            shown = now
            line = f"{step.text}: {step.fraction:.0%} {time_left(step.fraction, now - started)}"
            text = f"\r{line[:_WIDTH]:<{_WIDTH}}" if watched else f"{line.rstrip()}\n"
            print(text, end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if watched and shown != started:
            print(f"\r{'':<{_WIDTH}}\r", end="", file=sys.stderr, flush=True)


def as_text(sheet: Sheet) -> str:
    """Write a table with aligned columns: texts to the left, figures to the right."""
    columns = []
    for cells in sheet.columns:
        texts = [cells.title, *(" ".join(cells.text(row).split()) for row in range(len(sheet)))]
        width, pad = max(map(len, texts)), str.rjust if cells.show else str.ljust
        columns.append([pad(text, width) for text in texts])
    lines = ["  " + "   ".join(row).rstrip() for row in zip(*columns, strict=True)]
    return "\n".join(filter(None, [sheet.title, *lines, textwrap.fill(sheet.note, _NOTE_WIDTH)]))


def note_lines(notes: Sequence[str]) -> list[str]:
    """Write notes, if there are any, as the last paragraph of a command's output."""
    return ["", "Notes:", *(f"- {note}" for note in notes)] if notes else []
