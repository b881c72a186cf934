"""Counts or abundances: how much of each species, taxon or word a sample holds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.wording import percent
from explorer.data.kinds.features import Features
from explorer.data.kinds.kind import (
    Painter,
    PoorlyMeasured,
    Style,
)
from explorer.data.kinds.tables import (
    MOST_BARS,
    PRESENCE_MEASURES,
    BarPainter,
    TableKind,
)
from explorer.data.kinds.traits import (
    MOST_TRAITS,
    Contrasts,
    Portrait,
    Trait,
    group_sums,
    share_chart,
)
from explorer.data.objects import Objects, cells
from explorer.data.recipe import Recipe
from explorer.data.taxonomy import is_lineage, short_names

_SAMPLE = 500
# A survey of plants or birds counts fewer than this in a usual sample, and its poor sites are real.
_ENOUGH_READS = 1000
_SHARE_OF_USUAL_DEPTH = 0.1
_DOMINANT = 0.5
_MEANS = " The share of a taxon is a mean over the samples."


class Counts(TableKind):
    """A table of abundances, with a column for each species, taxon or word."""

    name = "counts"
    title = "Counts or abundances"
    steps = (*TableKind.steps, "clr")
    object_noun = "sample"
    has_amounts = True
    allows_gaps = False  # The share of every other taxon depends on an unknown count.

    def default_measure(self, objects: Objects) -> str:
        if objects.levels:
            return "gower"
        return "euclidean" if self.has_negatives(objects) else "braycurtis"

    def default_steps(self, objects: Objects, measure: str) -> tuple[str, ...]:
        ignores_amounts = measure in (*PRESENCE_MEASURES, "hamming")
        return () if ignores_amounts or self.has_negatives(objects) else ("relative",)

    def alternatives(self, known: Objects, own: Recipe) -> Mapping[str, Recipe]:
        if own.measure != "braycurtis":
            return Features().alternatives(known, own)
        filled = ("fill",) * ("fill" in own.steps)
        return {
            "presence or absence": Recipe("jaccard", steps=filled),
            "Aitchison distance (log-ratios)": Recipe("euclidean", steps=(*filled, "clr")),
            "Hellinger distance": Recipe("euclidean", steps=(*filled, "relative", "sqrt")),
            "Manhattan distance of ranks": Recipe(
                "cityblock", steps=(*filled, "relative", "ranks")
            ),
            "Canberra distance": Recipe("canberra", steps=(*filled, "relative")),
        }

    def depths(self, objects: Objects) -> Floats | None:
        if objects.levels:
            return None
        table, totals = cells(objects), []
        for part in row_blocks(*table.shape):
            counts = np.nan_to_num(table[part])
            if (counts < 0).any() or (counts != np.rint(counts)).any():
                return None
            totals.append(counts.sum(axis=1))
        return np.concatenate(totals)

    def poorly_measured(self, objects: Objects, known: Objects) -> PoorlyMeasured | None:
        depths = self.depths(objects)
        if depths is None or (usual := float(np.median(depths))) < _ENOUGH_READS:
            return None
        least = min(_ENOUGH_READS, round(_SHARE_OF_USUAL_DEPTH * usual))
        if not len(shallow := np.flatnonzero(depths < least)):
            return None
        return PoorlyMeasured(
            shallow,
            f"fewer than {least:,} reads",
            f"A usual sample has {usual:,.0f}. With so few, the shares are largely chance and rare "
            "taxa are missed.",
        )

    def portraits(self, objects: Objects, groups: Indices, count: int) -> list[Portrait]:
        if objects.levels or self.has_negatives(objects):
            return Features().portraits(objects, groups, count)
        table = cells(objects)
        titles = [self.column_title(objects, at) for at in range(table.shape[1])]
        shares = _Shares(table, titles, groups, count)
        return [shares.portrait(group) for group in range(count)]

    def painter(self, objects: Objects, style: Style) -> Painter | None:
        if objects.levels or self.has_negatives(objects):
            return Features().painter(objects, style)
        return _CountPainter(objects, style)


class _Shares(Contrasts):
    """Compares each taxon's share of a sample, so that the depth of sequencing does not matter."""

    def __init__(self, table: Floats, titles: Sequence[str], groups: Indices, count: int) -> None:
        totals = table.sum(axis=1)
        gaps = np.isnan(totals)
        totals[gaps] = np.nansum(table[gaps], axis=1)
        totals[totals == 0] = np.nan
        super().__init__(table, short_names(titles), groups, count, totals=totals)
        self._lineages = titles
        known = np.nan_to_num(table) if gaps.any() else table
        sums = group_sums(known, groups + 1, count + 1, np.nan_to_num(1 / totals))
        self._usual_keys = np.argsort(-sums.sum(axis=0), kind="stable")[:MOST_BARS].tolist()
        sizes = np.bincount(groups[totals > 0] + 1, minlength=count + 1)[:, None]
        self._means = (sums / np.maximum(sizes, 1))[1:]
        self._rest = ((sums.sum(axis=0) - sums) / np.maximum(sizes.sum() - sizes, 1))[1:]
        self._leaders = [self._leader(group) for group in range(count)]
        self._uses = Counter(leader.column for leader in self._leaders if leader)

    def is_yes_or_no(self, ascending: Floats) -> bool:
        return False

    def trait(self, group: int, key: int) -> Trait:
        """Shares are told as means, which add up to a composition and are what the bars show."""
        trait, mean = super().trait(group, key), float(self._means[group, key])
        if not trait.typical:
            return trait
        own, rest = _share_text(mean), _share_text(self._rest[group, key]) * bool(trait.others)
        return replace(trait, typical=own, spread="", others=rest, others_spread="", value=mean)

    def portrait(self, group: int) -> Portrait:
        """Indicator taxa come first, and of two as faithful the more abundant."""
        effects, means, rest = self.effects[group], self._means[group], self._rest[group]
        merit = np.where(effects > 0, effects, -effects / 2) * np.abs(means - rest) ** 0.25
        traits = tuple(t for t in self.strongest(group, merit) if self._tells(t, means - rest))
        if leader := self._leaders[group]:
            shared = self._uses[leader.column] > 1
            name = self._species(leader.key) + f" ({leader.typical})" * shared
            traits = (leader, *(each for each in traits if each.key != leader.key))[:MOST_TRAITS]
        else:
            name = self._name_without_leader(group, traits)
        title, most = "Mean share of a sample", max(self._means.max(), self._rest.max())
        return Portrait(
            traits,
            name,
            lambda colour, width: share_chart(
                self.titles, means, rest, colour, title, _share_text, _MEANS, most
            ),
            lambda key: self.trait(group, key),
            usual_keys=self._usual_keys,
        )

    def _tells(self, trait: Trait, gains: Floats) -> bool:
        """The means must agree with the effect, and to lack what most samples lack says little."""
        is_usual = 2 * np.count_nonzero(self._sorted[trait.key]) > len(self.table)
        return bool(trait.effect * gains[trait.key] > 0 and (trait.effect > 0 or is_usual))

    def _name_without_leader(self, group: int, traits: Sequence[Trait]) -> str:
        """Beside types that one taxon dominates, name a mixture by the most abundant of its own."""
        means = self._means[group]
        richer = np.flatnonzero(self.clear[group] & (self.effects[group] > 0))
        if not (self._uses and len(richer) and means.max() <= _DOMINANT):
            first = traits[:1]
            return "".join(t.phrase.replace(t.column, self._species(t.key)) for t in first)
        taken = {self._genus(leader.key) for leader in self._leaders if leader}
        largest = richer[np.argsort(-means[richer], kind="stable")[:MOST_TRAITS]].tolist()
        names = (self._species(at) if (g := self._genus(at)) in taken else g for at in largest)
        return f"mixed: {', '.join(list(dict.fromkeys(names))[:2])}"

    def _genus(self, column: int) -> str:
        name = self._species(column)
        first = name.removeprefix("unclassified ").removeprefix("Candidatus ").partition(" ")[0]
        return first if is_lineage(self._lineages[column]) and first.istitle() else name

    def _leader(self, group: int) -> Trait | None:
        """The taxon that makes up most of a typical member, if the group is richer in it."""
        at = int(self._means[group].argmax())
        trait = self.trait(group, at)
        stands_out = self.clear[group, at] or (self.clear[:, at].any() and trait.effect > 0.1)
        dominates = super().trait(group, at).value > _DOMINANT
        return trait if stands_out and trait.effect > 0 and dominates else None

    def _species(self, column: int) -> str:
        """A taxon's title without its strain, which only the table needs."""
        alone = short_names([self._lineages[column]])[0]
        return alone if self.titles[column].startswith(alone) else self.titles[column]


def _share_text(share: float) -> str:
    return percent(share, 0 if share >= 0.095 or not share else 1 if share >= 0.00095 else 2)


class _CountPainter(BarPainter):
    """Draws a sample's abundances as bars."""

    span = (0, 1)

    def __init__(self, objects: Objects, style: Style) -> None:
        self._table = np.asarray(objects.items)
        # `nansum` copies what it sums, which for a whole large table would hold up the window.
        self._totals = self._table.sum(axis=1)
        gaps = np.isnan(self._totals)
        self._totals[gaps] = np.nansum(self._table[gaps], axis=1)
        sample = np.nan_to_num(self._table[:: max(1, len(self._table) // _SAMPLE)])
        totals = sample.sum(axis=1, keepdims=True)
        abundance = (sample / np.where(totals > 0, totals, 1)).sum(axis=0)
        columns = np.argsort(-abundance, kind="stable")[:MOST_BARS].tolist()
        meaning = "The commonest features’ shares, on a square-root scale."
        super().__init__(objects, style, columns, meaning)

    def cell(self, index: int, column: int) -> str:
        share = self._table[index, column] / (self._totals[index] or 1)
        return "unknown" if np.isnan(share) else _share_text(share)

    def _lengths(self, index: int) -> Floats:
        return np.sqrt(self._table[index] / (self._totals[index] or 1))
