"""The .ts files of aeon and sktime: a series on each line, with colons between its channels."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.progress import Progress
from explorer.core.wording import counted
from explorer.data.found import Found, Reading, Request, fitting_content
from explorer.data.metadata import chosen_columns
from explorer.data.objects import Objects
from explorer.data.source import Source
from explorer.data.tables.layout import reported
from explorer.data.tables.long import without_gaps

_TAG = re.compile(
    r"@(problemname|timestamps|missing|univariate|dimensions?|equallength|serieslength"
    r"|classlabel|targetlabel)\s",
    re.I,
)
# A time of day has colons too, but they stand in brackets.
_STAMPED_CHANNEL = re.compile(r"(?:^|:)((?:\([^()]*\)|[^:()])*+)")
_STAMPED_VALUE = re.compile(r"\(([^()]*),([^(),]*)\)")


def _content(source: Source) -> Iterator[tuple[int, str]]:
    lines = ((at, line.strip()) for at, line in source.lines())
    return ((at, line) for at, line in lines if line and line[0] not in "#%")


def is_ts(source: Source) -> bool:
    if b"@" not in source.head or source.encoding is None:
        return False
    return bool(_TAG.match(next(_content(source), (0, ""))[1]))


def read_ts(source: Source, progress: Progress) -> Reading:
    lines, true = _content(source), set()
    for _, line in lines:
        tag, *words = line.casefold().split()
        if tag == "@data":
            break
        if words[:1] == ["true"]:
            true.add(tag)
    stamped = "@timestamps" in true
    title = "class" if "@classlabel" in true else "target" if "@targetlabel" in true else ""
    rows = (
        (at, _STAMPED_CHANNEL.findall(line) if stamped else line.split(":")) for at, line in lines
    )
    series, labels, places = list[Floats](), [], []
    for at, channels in reported(rows, source.size, progress):
        if title:
            labels.append(channels.pop().strip())
        series.append(_steps(channels, stamped, at))
        places.append(f"line {at}")
        if len(channels) != series[0].shape[1]:
            raise InputError(
                f"Line {at} has {counted(len(channels), 'channel')} instead of "
                f"{series[0].shape[1]:,}. Correct it, or copy the file again if it is cut off."
            )
    if not series:
        raise InputError(f"{source.name} has no series after a line @data. Save or copy it again.")
    items, notes = without_gaps(series, places)
    if stamped:
        notes.append("The timestamps order the values; the time between them is not compared.")
    columns = {title: tuple("" if label == "?" else label for label in labels)} if title else {}
    return partial(_found, items, columns, tuple(notes))


def _steps(channels: list[str], stamped: bool, line: int) -> Floats:
    """One series as (steps, channels), with NaN where a channel has no value."""
    try:
        read = [_timed_values(channel.replace("?", "nan"), stamped) for channel in channels]
        times = sorted(set().union(*read))
        steps = np.array([[values.get(time, np.nan) for values in read] for time in times])
        if steps.size and not np.isinf(steps).any():
            return steps
    except (ValueError, TypeError):
        pass
    raise InputError(
        f"Line {line} is no series of numbers as the .ts file's header describes it. Correct it, "
        "and write ? where a value is unknown."
    )


def _timed_values(channel: str, stamped: bool) -> dict[float | str, float]:
    if not stamped:
        return dict(enumerate(map(float, channel.split(","))))
    # Dates are written with the year first, so that they sort as text.
    return {
        float(time) if re.fullmatch(r"\s*-?[\d.]+\s*", time) else time.strip(): float(value)
        for time, value in _STAMPED_VALUE.findall(channel)
    }


def _found(
    items: list[Floats],
    columns: dict[str, tuple[str, ...]],
    notes: tuple[str, ...],
    request: Request,
) -> Found:
    kind = fitting_content(request, ["series"])
    label = request.label_column
    if label is None:
        label = "class" if "class" in columns else ""
    choice = chosen_columns(columns, (), label, request.group_column)
    return Found("aeon .ts", Objects(kind, items), (kind,), None, columns, choice, notes=notes)
