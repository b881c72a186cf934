"""Counts or abundances: how much of each species, taxon or word a sample holds."""

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.chart import (
    Chart,
)
from explorer.data.kinds.kind import (
    Painter,
    Style,
    weighted_mean,
)
from explorer.data.kinds.tables import (
    MOST_BARS,
    PRESENCE_MEASURES,
    BarPainter,
    TableKind,
)
from explorer.data.objects import Objects

_SAMPLE = 500


class Counts(TableKind):
    """A table of abundances, with a column for each species, taxon or word."""

    name = "counts"
    title = "Counts or abundances"
    has_amounts = True

    def default_measure(self, objects: Objects) -> str:
        if objects.levels:
            return "gower"
        return "euclidean" if self.has_negatives(objects) else "braycurtis"

    def default_steps(self, objects: Objects, measure: str) -> tuple[str, ...]:
        ignores_amounts = measure in (*PRESENCE_MEASURES, "hamming")
        return () if ignores_amounts or self.has_negatives(objects) else ("relative",)

    def painter(self, objects: Objects, style: Style) -> Painter:
        return _CountPainter(objects, style)


class _CountPainter(BarPainter):
    """Draws a sample's abundances as bars."""

    def __init__(self, objects: Objects, style: Style) -> None:
        self._table = np.asarray(objects.items)
        # `nansum` copies what it sums, which for a whole large table would hold up the window.
        self._totals = self._table.sum(axis=1)
        gaps = np.isnan(self._totals)
        self._totals[gaps] = np.nansum(self._table[gaps], axis=1)
        sample = np.nan_to_num(self._table[:: max(1, len(self._table) // _SAMPLE)])
        totals = sample.sum(axis=1, keepdims=True)
        abundance = (sample / np.where(totals > 0, totals, 1)).sum(axis=0)
        self._columns = np.argsort(-abundance, kind="stable")[:MOST_BARS]
        meaning = "The commonest features’ shares, on a square-root scale."
        super().__init__(objects, style, self._columns.tolist(), meaning)

    def profile(self, support: Indices, weights: Floats, code: int, width: int) -> Chart | None:
        shown = self._table[np.ix_(support, self._columns)]
        totals = self._totals[support, None]
        shares = weighted_mean(shown / np.where(totals > 0, totals, 1), weights)
        if np.isnan(shares).all():
            return None
        heights = np.sqrt(np.maximum(np.nan_to_num(shares), 0))
        return self._chart(heights, code, (0, heights.max() or 1), width)
