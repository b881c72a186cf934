"""Measured features: columns of numbers in their own units, and columns of categories."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.wording import figure, listed
from explorer.data.kinds.kind import (
    VALUE_MEASURES,
    Painter,
    Style,
)
from explorer.data.kinds.tables import (
    MOST_BARS,
    BarPainter,
    TableKind,
)
from explorer.data.kinds.traits import Contrasts, Portrait, middles
from explorer.data.notes import Fact, Note
from explorer.data.objects import (
    Objects,
    cells,
    learnt,
    mean_and_spread,
)
from explorer.data.recipe import Recipe

# Columns in one unit, such as coordinates or the sizes of a flower, rarely differ more in spread.
_SPREAD_RATIO = 5
_BY_DIFFERENCE = (*VALUE_MEASURES, "chebyshev")
_REACH = 2.5
_MANY_OUTSIDE = 0.25
MOST_INDICATORS = 20
"""So many of a column's categories get a column of their own, where a measure needs numbers."""
# With fewer, whitening sets the objects that it learnt from apart from all new ones.
_OBJECTS_A_WHITENED_COLUMN = 2.5


class Features(TableKind):
    """A table of measurements and categories, with a column for each feature."""

    name = "features"
    title = "Measured features"
    has_own_units = True

    def default_measure(self, objects: Objects) -> str:
        return "gower" if objects.levels or self.has_unknowns(objects) else "euclidean"

    def default_steps(self, objects: Objects, measure: str) -> tuple[str, ...]:
        return ("standardise",) if measure in _BY_DIFFERENCE and _units_differ(objects) else ()

    def alternatives(self, known: Objects, own: Recipe) -> Mapping[str, Recipe]:
        views = {
            "Manhattan distance of ranks": ("cityblock", "ranks"),
            "Manhattan distance": ("cityblock", "standardise"),
            "Euclidean distance of standardised values": ("euclidean", "standardise"),
            "Euclidean distance of raw values": ("euclidean",),
        }
        indicators = sum(min(len(names), MOST_INDICATORS) - 1 for names in known.levels.values())
        if len(known.items) >= _OBJECTS_A_WHITENED_COLUMN * (len(known.items[0]) + indicators):
            views |= {
                "Mahalanobis distance": ("euclidean", "standardise", "whiten"),
                "Mahalanobis distance of ranks": ("euclidean", "ranks", "whiten"),
            }
        return {
            name: Recipe(view[0], steps=("numbers", *view[1:]))
            for name, view in views.items()
            if view != (own.measure, *own.steps)
        }

    def new_case_notes(self, new: Objects, known: Objects) -> list[str]:
        """Name the columns whose values suggest another unit."""
        table, own = cells(self.conform(replace(new, kind=known.kind), known)), cells(known)
        low, high, count = learnt(
            known, "ends", lambda: (np.fmin.reduce(own), np.fmax.reduce(own), len(own))
        )
        outside = ((table < low) | (table > high)).sum(axis=0)
        far = ((table < 2 * low - high) | (table > 2 * high - low)).any(axis=0)
        # By chance, about two in `count` lie outside.
        many = outside > (_MANY_OUTSIDE + 4 / count) * (~np.isnan(table)).sum(axis=0)
        odd = np.flatnonzero(many & (far | (outside > 2)) & (high > low)).tolist()
        if not (odd := [at for at in odd if at not in known.levels]):
            return []
        at, titles = odd[0], [self.column_title(known, each) for each in odd]
        ends = map(float, (np.nanmin(table[:, at]), np.nanmax(table[:, at]), low[at], high[at]))
        spans = "from {} to {}, and in the known objects from {} to {}".format(*map(figure, ends))
        said = f"{'the first' if odd[1:] else 'it'} runs {spans}"
        return [Note(f"Check the unit of {listed(titles, 4)}: {said}.", Fact("range"))]

    def scaling_note(self, objects: Objects, steps: Sequence[str]) -> str:
        if "standardise" not in steps:
            return ""
        reason = ", as their spreads differ widely" if _units_differ(objects) else ""
        return f"The features were standardised to mean 0 and standard deviation 1{reason}."

    def portraits(self, objects: Objects, groups: Indices, count: int) -> list[Portrait]:
        table = cells(objects)
        titles = [self.column_title(objects, at) for at in range(table.shape[1])]
        bands = middles(table, [at for at in range(len(titles)) if at not in objects.levels])
        contrasts = Contrasts(table, titles, groups, count, objects.levels, bands)
        return [contrasts.portrait(group) for group in range(count)]

    def painter(self, objects: Objects, style: Style) -> Painter | None:
        numeric = [at for at in range(len(objects.items[0])) if at not in objects.levels]
        return FeaturePainter(objects, style, numeric[:MOST_BARS]) if numeric else None


def _units_differ(objects: Objects) -> bool:
    """Whether some columns vary so much more than others that they would decide alone."""
    table = cells(objects)
    spreads = mean_and_spread(table)[1]
    varying = spreads > 0
    if not varying.any() or spreads.max() <= _SPREAD_RATIO * spreads[varying].min():
        return False
    # Pixels, ratings and yes-or-no columns share one scale, however rarely some of them vary.
    ends = np.array([np.fmin.reduce(table), np.fmax.reduce(table)])[:, varying]
    low, high = ends[0].min(), ends[1].max()
    spanning = ((ends[0] == low) & (ends[1] == high)).sum()
    return not (spanning >= 3 and 2 * spanning > varying.sum())


class FeaturePainter(BarPainter):
    """Draws an object's features as bars."""

    span = (-_REACH, _REACH)

    def __init__(self, objects: Objects, style: Style, columns: list[int]) -> None:
        meaning = "How far numeric features lie above or below their average; ? if unknown."
        super().__init__(objects, style, columns, meaning)
        known = np.ma.masked_invalid(np.asarray(objects.items)[:, columns])
        self._means = known.mean(axis=0).filled(0)
        self._spreads = np.ma.masked_equal(known.std(axis=0), 0).filled(1)

    def _lengths(self, index: int) -> Floats:
        row = self._objects.items[index]
        scores = np.full(len(row), np.nan)
        scores[self._shown] = (row[self._shown] - self._means) / self._spreads
        return np.clip(scores, *self.span)
