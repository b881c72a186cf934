"""How each type's members divide over a metadata column: its categories, ranges or periods."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.chart import MUTED, TEXT_PIXELS, Bounds, Chart, bar
from explorer.core.wording import percent
from explorer.data.categories import Categories
from explorer.data.column_types import Column
from explorer.data.kinds.traits import share_chart

_MOST_RANGES, _MOST_PERIODS = 12, 36


@dataclass(frozen=True, eq=False)
class Division:
    """How a type's members divide over one metadata column.

    Attributes
    ----------
    column : str
    parts : tuple of str
        Its categories, or else ranges of numbers or periods of time in their order.
    counts, others : ndarray of int
        How many members, and how many other objects, each part has.
    unknown : int
        How many members have no value.
    is_ordered : bool
        Whether the parts are ranges or periods.
    """

    column: str
    parts: tuple[str, ...]
    counts: Indices
    others: Indices
    unknown: int
    is_ordered: bool

    def chart(self, colour: str, width: int) -> Chart | None:
        """Draw the members in each range or period, or the shares of the commonest categories.

        Parameters
        ----------
        colour : str
            As "#rrggbb".
        width : int
            In pixels.

        Returns
        -------
        Chart or None
            None if no member has a value.
        """
        if not (known := self.counts.sum()):
            return None
        gaps = f" Unknown for {self.unknown:,} of {known + self.unknown:,}." * bool(self.unknown)
        shares, rest = self.counts / known, self.others / max(self.others.sum(), 1)
        if not self.is_ordered:
            title = f"{self.column}: share of the members"
            return share_chart(self.parts, shares, rest, colour, title, percent, gaps)
        count, top = len(self.parts), max(shares.max(), rest.max())
        room = TEXT_PIXELS[0] * (max(map(len, self.parts)) + 2)
        every = min(int(np.ceil(count * room / width)), count)
        return Chart(
            (
                *(bar(at, x, MUTED, 0.9) for at, x in enumerate(rest.tolist()) if x),
                *(bar(at, x, colour, 0.55) for at, x in enumerate(shares.tolist()) if x),
            ),
            Bounds(-0.5, count - 0.5, 0, 1.05 * top),
            self.column,
            "Share",
            x_ticks=tuple((at, self.parts[at]) for at in range(every // 2, count, every)),
            y_ticks=((0, "0%"), (top, percent(top))),
            caption=f"Wide grey bars are everyone else.{gaps}",
        )


def divisions(column: Column, rows: Indices, groups: Indices, count: int) -> list[Division]:
    """Divide each of the groups of these rows over a column."""
    parts = parts_of(column, rows)
    width = len(parts.names) + 1
    cells = (groups + 1) * width + parts.codes + 1
    table = np.bincount(cells, minlength=(count + 1) * width).reshape(-1, width)
    totals = table.sum(axis=0)[1:]
    return [
        Division(
            column.title, parts.names, own[1:], totals - own[1:], int(own[0]), column.is_ordered
        )
        for own in table[1:]
    ]


def parts_of(column: Column, rows: Indices) -> Categories:
    """Put some rows into a column's categories, or into even ranges or periods."""
    if not column.is_ordered:
        return Categories(column.categories.names, column.categories.codes[rows])
    values = column.values[rows]
    known, codes = ~np.isnan(values), np.full(len(rows), -1)
    if not known.any():
        return Categories((), codes)
    if column.type == "date":
        names, codes[known] = _periods(values[known], np.diff(column.limits[rows][known])[:, 0])
    else:
        names, codes[known] = _ranges(values[known])
    return Categories(names, codes)


def _periods(days: Floats, vagueness: Floats) -> tuple[tuple[str, ...], Indices]:
    """Days, months or years. A date that gives only its year is never put into a month."""
    dates = np.floor(days).astype(np.int64).astype("M8[D]")
    for unit, length in (("D", 1), ("M", 31), ("Y", np.inf)):
        steps = dates.astype(f"M8[{unit}]")
        if np.ptp(steps.astype(np.int64)) < _MOST_PERIODS and vagueness.max() < length:
            break
    first = steps.min()
    places = (steps - first).astype(np.intp)
    each = int(places.max()) // _MOST_PERIODS + 1
    starts = np.arange(first, steps.max() + 1, each)
    names = (f"{start}" + f" to {start + each - 1}" * (each > 1) for start in starts)
    return tuple(names), places // each


def _ranges(values: Floats) -> tuple[tuple[str, ...], Indices]:
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= _MOST_RANGES:
        return tuple(f"{value:.6g}" for value in distinct), codes
    least = (distinct[-1] / _MOST_RANGES) - (distinct[0] / _MOST_RANGES)
    steps = 10.0 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10, 20])
    step = steps[steps >= least][0]
    places = np.floor(values / step + 1e-9)
    edges = (places.min() + np.arange(np.ptp(places) + 2)) * step
    names = tuple(f"{low:.10g} to <{high:.10g}" for low, high in pairwise(edges))
    return names, (places - places.min()).astype(np.intp)
