"""Cutting a column of measurements into ranges, which can serve as classes."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.wording import quoted
from explorer.data.choices import ChoiceNeeded
from explorer.data.column_types import numbers_in
from explorer.data.tables.titles import says

Cutting = int | str | Sequence[float]
"""How many ranges, or the values to cut at, also as "3" and "at=4.5,6"; or `UNCUT`."""
UNCUT = "none"

_OFFERED = (2, 3, 4, 5)
# Doses and scores have a few levels, which recur, and each of which makes a good class.
_MOST_LEVELS, _MOST_WHOLE_LEVELS = 10, 20
# The share of the objects by which a cut may move to reach a round number.
_SLACK = 0.02


@dataclass(frozen=True)
class Ranges:
    """A metadata column, and the rising values at which each next range starts."""

    column: str
    cuts: tuple[float, ...]

    @property
    def title(self) -> str:
        """The title of the metadata column that holds each object's range."""
        return f"{self.column} (cut at {', '.join(self.written_cuts)})"

    @property
    def written_cuts(self) -> list[str]:
        return [f"{cut + 0.0:.15g}" for cut in self.cuts]

    @property
    def names(self) -> list[str]:
        """The ranges' names, numbered so that every list and legend shows them in order."""
        cuts = self.written_cuts
        between = (f"{low} to under {high}" for low, high in pairwise(cuts))
        spans = f"under {cuts[0]}", *between, f"{cuts[-1]} or more"
        return [f"{rank}: {span}" for rank, span in enumerate(spans, 1)]

    def of(self, cells: Sequence[str]) -> tuple[str, ...]:
        """Each number as the name of its range. A word, such as "<LOD", stays as it is."""
        names = self.names
        named = {
            cell: "" if math.isnan(value) else names[bisect_right(self.cuts, value)]
            for cell, value in numbers_in(cells).items()
        }
        return tuple(named.get(cell, cell) for cell in cells)


def ranges_for(column: str, cells: Sequence[str], cutting: Cutting | None) -> Ranges | None:
    """How a column of classes is to be cut, if at all. With None, a measurement raises a choice."""
    if cutting is None and is_measurement(column, cells):
        values = _values(cells)
        raise ChoiceNeeded(
            "ranges",
            f"The column {quoted(column)} looks like a measurement: {len(np.unique(values)):,} "
            f"different numbers from {values[0]:g} to {values[-1]:g}. Each would be a class of its "
            "own. Into how many ranges should it be cut?",
            cutting_choices(column, cells),
        )
    if cutting is None or (wanted := _parsed(cutting)) is None:
        return None
    values = _values(cells)
    if not len(values) or values[0] == values[-1]:
        raise InputError(
            f"The column {quoted(column)} has no different numbers to cut into ranges. Choose a "
            "column of measurements, or no ranges."
        )
    cuts = _even_cuts(values, wanted) if isinstance(wanted, int) else wanted
    if not any(values[0] < cut <= values[-1] for cut in cuts):
        raise InputError(
            f"That puts all objects into one range, since {quoted(column)} runs from "
            f"{values[0]:g} to {values[-1]:g}. Cut at a value between these."
        )
    return Ranges(column, cuts)


def cutting_choices(column: str, cells: Sequence[str]) -> dict[str, str]:
    """The usual ways to cut a column, worded for a dialog; none unless it holds several numbers."""
    values, choices = _values(cells), {}
    levels = len(np.unique(values))
    if levels < 3 or 2 * levels < len(set(cells)):
        return {}
    for count in _OFFERED:
        ranges = Ranges(column, _even_cuts(values, count))
        if len(ranges.cuts) == count - 1 and count < levels:
            sizes = np.bincount(np.searchsorted(ranges.cuts, values, "right")).tolist()
            choices[str(count)] = (
                f"{count} ranges, cut at {', '.join(ranges.written_cuts)}: "
                f"{' + '.join(map(str, sizes))} objects"
            )
    return choices | {UNCUT: f"No ranges: each of the {levels:,} numbers is a class"}


def is_measurement(column: str, cells: Sequence[str]) -> bool:
    """Whether a column holds amounts, as opposed to words or the numeric codes of classes."""
    values = _values(cells)
    levels, sizes = np.unique(values, return_counts=True)
    if len(levels) < 4 or 2 * len(levels) < len(set(cells)):
        return False
    if np.any(levels != np.floor(levels)) or says(column, "quantity"):
        most = _MOST_LEVELS if sizes.min() > 1 else _MOST_LEVELS / 2
        return len(levels) > min(most, len(values) / 2)
    if len(levels) <= _MOST_WHOLE_LEVELS or says(column, "typing", "code", "organism", "replicate"):
        return False
    # Codes are counted up from the start, or recur, or have a commonest one, as sequence types do.
    counted_up = levels[0] in (0, 1) and len(levels) >= 0.9 * levels[-1]
    recurring = np.mean(sizes == 1) < 0.1
    dominated = sizes[levels != 0].max() > max(4, 0.1 * len(values))
    return not (counted_up or recurring or dominated)


def _values(cells: Sequence[str]) -> Floats:
    """The column's finite numbers, sorted."""
    numbers, counts = numbers_in(cells), Counter(cells)
    values = np.repeat(np.array([*numbers.values()]), np.array([counts[c] for c in numbers], int))
    return np.sort(values[np.isfinite(values)])


def _parsed(cutting: Cutting) -> int | tuple[float, ...] | None:
    try:
        if isinstance(cutting, str):
            if (word := cutting.strip().lower()) == UNCUT:
                return None
            cutting = [*map(float, word[3:].split(","))] if word.startswith("at=") else int(word)
        if isinstance(cutting, int | Integral):
            if int(cutting) > 1:
                return int(cutting)
        elif (cuts := sorted(set(map(float, cutting)))) and all(map(math.isfinite, cuts)):
            return tuple(cuts)
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"ranges cannot be {quoted(str(cutting))}. Give how many there should be (2 or more), the "
        f'values to cut at (such as "at=4.5,6"), or "{UNCUT}".'
    )


def _even_cuts(values: Floats, count: int) -> tuple[float, ...]:
    """Round numbers that part the sorted values about equally; fewer where too many are tied."""
    starts, cuts = np.flatnonzero(np.diff(values)) + 1, set()
    count = min(count, len(values))
    for part in range(1, count):
        misses = np.abs(starts - part * len(values) / count)
        near = starts[misses <= max(misses.min(), _SLACK * len(values))]
        cuts.add(_roundest(float(values[near[0] - 1]), float(values[near[-1]])))
    # Two cuts with no value between them would make an empty range.
    return tuple({int(np.searchsorted(values, cut)): cut for cut in sorted(cuts)}.values())


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low`, and not above `high`."""
    coarsest = -math.ceil(math.log10(max(abs(low), abs(high)))) - 1
    places = range(coarsest, coarsest + 17)
    tried = (round(value, digits) for digits in places for value in ((low + high) / 2, high))
    return next((cut for cut in tried if low < cut <= high), high)
