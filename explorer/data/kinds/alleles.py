"""Allele profiles (MLST and cgMLST), whose numbers name variants and measure nothing."""

from dataclasses import replace
from types import MappingProxyType

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.chart import (
    LETTER_PIXELS,
    MUTED,
    Bounds,
    Chart,
    Layer,
    Letters,
    Lines,
    Outline,
    bar,
)
from explorer.core.wording import shortened
from explorer.data.kinds.kind import (
    Painter,
    PoorlyMeasured,
    Style,
)
from explorer.data.kinds.markers import Consensus
from explorer.data.kinds.tables import (
    RowPainter,
    TableKind,
)
from explorer.data.kinds.traits import Portrait
from explorer.data.objects import Objects, cells

_FEWEST_LETTERS = 4
_LEAST_PERCENT_CALLED = 95


class Alleles(TableKind):
    """Allele profiles: a column for each locus, with alleles as categories and NaN for no call."""

    name = "alleles"
    title = "Allele profiles"
    measures = ("alleles", "alleleshare", "gower", "hamming")
    counted_differences = MappingProxyType({"alleles": "alleles"})
    steps = ("fill",)
    object_noun = "isolate"
    column_noun = "locus"
    has_own_units = True

    def poorly_measured(self, objects: Objects, known: Objects) -> PoorlyMeasured | None:
        called = ~np.isnan(cells(objects))
        poor = np.flatnonzero(100 * called.sum(axis=1) < _LEAST_PERCENT_CALLED * called.shape[1])
        if not len(poor):
            return None
        return PoorlyMeasured(
            poor,
            f"under {_LEAST_PERCENT_CALLED}% of the loci called",
            "Differences at the other loci go unseen, so such isolates cannot be placed reliably.",
            excluded_at_start=True,
        )

    def portraits(self, objects: Objects, groups: Indices, count: int) -> list[Portrait]:
        loci = _Loci(objects, groups, count)
        # An allele's number tells a reader less than the sequence type or source in the metadata.
        return [replace(loci.portrait(group), name="") for group in range(count)]

    def painter(self, objects: Objects, style: Style) -> Painter:
        return _AllelePainter(objects, style)


def are_alleles(objects: Objects) -> bool:
    """Whether they are profiles. Older studies keep those as features with numbered categories."""
    if objects.kind == Alleles.name:
        return True
    numbered = (name.isdigit() for names in objects.levels.values() for name in names)
    return 0 < len(objects.levels) == len(objects.features) and all(numbered)


class _Loci(Consensus):
    noun = "locus"
    variant = "allele"
    axis_title = "Locus, in the table’s order"

    def __init__(self, objects: Objects, groups: Indices, count: int) -> None:
        table, self._loci = cells(objects), objects.features
        self._alleles = [("?", *objects.levels.get(at, ())) for at in range(table.shape[1])]
        variants = np.array([len(names) - 1 for names in self._alleles])
        super().__init__(
            lambda rows: np.fmax(table[rows] + 1, 0).astype(np.intp), variants, groups, count
        )

    def variant_title(self, place: int, variant: int) -> str:
        return f"{self._loci[place]}: allele {self._alleles[place][variant]}"

    def spelled(self, variants: Indices) -> str:
        return "-".join(map(tuple.__getitem__, self._alleles, variants.tolist()))


class _AllelePainter(RowPainter):
    explanation = (
        "The loci in the table’s order. A coloured one has another allele than the first profile "
        "shown, a grey one has the same, and a blank was not called."
    )

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        calls = self._objects.items[index]
        called, count = ~np.isnan(calls), len(calls)
        if not called.any():
            return None
        other = calls if reference is None else self._objects.items[reference]
        shared = called & ~np.isnan(other)
        differing = np.flatnonzero(shared & (calls != other))
        colour = self._style.colour(self._style.codes[index])
        letters = width // (count * LETTER_PIXELS) - 1
        if letters >= _FEWEST_LETTERS:
            layers = self._numbered(index, differing, colour, letters)
        else:
            caption = f"{len(differing):,} of {shared.sum():,} loci differ"
            if reference in (None, index):
                caption = f"{called.sum():,} of {count:,} loci called"
            # A tick keeps its width, so one differing locus among thousands still shows.
            ticks = np.array([[(at, 0), (at, 1)] for at in differing], float).reshape(-1, 2, 2)
            runs = np.flatnonzero(np.diff(called, prepend=False, append=False)).reshape(-1, 2)
            layers = [
                *(_box((a + b - 1) / 2, b - a, MUTED, 0.25) for a, b in runs.tolist()),
                Lines(ticks, colour, max(1.5, 0.8 * width / count)),
                Letters(np.array([(-0.5, -0.35)]), (caption,), MUTED, centred=False),
            ]
        return Chart(tuple(layers), Bounds(-0.5, count - 0.5, -0.7, 1))

    def _numbered(self, index: int, differing: Indices, colour: str, letters: int) -> list[Layer]:
        """A box with its allele's number for each locus, above the locus's name."""
        loci, layers = self._objects.features, list[Layer]()
        for at in np.flatnonzero(~np.isnan(self._objects.items[index])).tolist():
            layers += [
                _box(at, 0.92, colour, 0.6) if at in differing else _box(at, 0.92, MUTED, 0.25),
                Letters(np.array([(at, 0.5)]), (shortened(self.cell(index, at), letters),)),
            ]
        places = np.column_stack([np.arange(len(loci)), np.full(len(loci), -0.35)])
        return [*layers, Letters(places, tuple(shortened(name, letters) for name in loci), MUTED)]


def _box(centre: float, width: float, colour: str, opacity: float) -> Outline:
    return replace(bar(centre, 1, colour, width), fill_opacity=opacity)
