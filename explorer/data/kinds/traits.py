"""What sets groups of objects apart from everyone else, column by column.

Every effect is Cliff's delta: the chance that a member's value is above another object's, less
the chance that it is below. For a yes-or-no column that is the difference of the two shares.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from types import MappingProxyType
from typing import Final

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.chart import INK, MUTED, Bounds, Chart, Lines, Outline, Texts
from explorer.core.wording import figure, percent, shortened

MOST_TRAITS = 8
EFFECT_TITLE = "How far from the rest, from 0 to 1"
_LEAST_EFFECT = 0.2
_CHANCE = 0.05
_TILTS = np.outer((-1, 1), np.geomspace(0.2, 200, 18)).ravel()
_BINS = 48
_MOST_ROWS, _FEWEST_SAMPLED = 10_000, 100
_MOST_CELLS, _SCREENED_FOR_EACH = 600_000, 10
_MOST_LEVELS, _MOST_MIDDLES, _MOST_SHARES = 200, 50, 6
_SIDES: Final = ("left", "right")
_QUARTILES = np.array([0.25, 0.5, 0.75])


@dataclass(frozen=True)
class Trait:
    """One column in which a type is set against everyone else.

    Attributes
    ----------
    column : str
        The column's name, with the category if it has categories: "bilirubin", "sex: f".
    phrase : str
        The difference in a few words, such as "high bilirubin".
    typical, spread : str
        The members' median and their middle half, in the column's own unit. For a category, the
        share that has it, and for a taxon its mean share, both without a spread.
        Empty if no member has a value.
    others, others_spread : str
        The same for everyone else.
    effect : float
        Cliff's delta, from -1 (every member is below all others) to 1; NaN if it is unknown.
    unknown : float
        The share of the members that have no value.
    value : float
        `typical` as a number.
    """

    column: str
    phrase: str
    typical: str
    spread: str
    others: str
    others_spread: str
    effect: float
    unknown: float = 0
    value: float = np.nan
    key: int = field(default=-1, repr=False)
    """What `Portrait.lookup` takes."""
    within: str = field(default="", repr=False, kw_only=True)
    """The range of values that the shares count, for the middle of a column."""

    @property
    def comparison(self) -> str:
        """Such as "3.4 (1.4 to 7.1), others 0.9 (0.6 to 1.8); 12% unknown"."""
        own, rest = (
            f"{typical} ({spread})" if spread else typical or "unknown"
            for typical, spread in ((self.typical, self.spread), (self.others, self.others_spread))
        )
        gaps = f"; {percent(self.unknown)} unknown" * (0 < self.unknown < 1)
        where = f" are {self.within}" * bool(self.within and self.typical)
        return f"{own}{where}, others {rest}{gaps}"


@dataclass(frozen=True, eq=False)
class Portrait:
    """What sets one group apart, in the data's own terms."""

    traits: tuple[Trait, ...] = ()
    """The most telling first. Only those too marked to be the luck of so many comparisons."""
    name: str = ""
    """A suggestion; empty if nothing stands out."""
    chart: Callable[[str, int], Chart | None] = lambda colour, width: None
    """Draws the group in a colour, for a width in pixels, with named axes and bars."""
    lookup: Callable[[int], Trait] | None = None
    """This group's figures for the `Trait.key` of any group's trait."""
    usual_keys: Sequence[int] = field(default=(), kw_only=True)
    """The columns that a table of all groups should have, even if they set none apart."""
    consensus: str = ""
    """The commonest letter at each site of an alignment, or allele at each locus."""
    remark: str = ""
    """Sentences on this group that are no comparison, such as its commonest words."""
    span: tuple[float, float] | None = None
    """The part of the objects' own axis that the chart shows, which exemplars should share."""
    nearest: Callable[[], int | None] = lambda: None
    """Finds the other group with which the chart compares this one."""


@dataclass(frozen=True)
class Band:
    """A stretch of a column's values, ends included, which an object is in or not."""

    column: int
    low: float
    high: float
    label: str = ""
    """The category or period; empty for the middle of a column of numbers."""


class Contrasts:
    """All groups of a table's rows, each against the rest.

    `groups` counts from 0, and a row with -1 is only ever among the rest. Each category, and each
    of `bands`, is taken as a yes-or-no column of its own, so the keys of traits are not the table's
    columns: `columns` has the column of each key. Without `levels` and `bands` they are the same.
    Each row is divided by its entry in `totals`, which spares a copy of a large table.
    """

    def __init__(
        self,
        table: Floats,
        titles: Sequence[str],
        groups: Indices,
        count: int,
        levels: Mapping[int, Sequence[str]] = MappingProxyType({}),
        bands: Sequence[Band] = (),
        totals: Floats | None = None,
    ) -> None:
        self.table, self.titles, self.groups, self.levels = table, titles, groups, levels
        self.members = members_of(groups, count)
        self._totals = np.ones(len(table)) if totals is None else totals
        self._sorted: dict[int, Floats] = {}
        numeric = [at for at in range(table.shape[1]) if at not in levels]
        coded = (
            Band(at, code, code, names[code])
            for at, names in levels.items()
            for code in _common_codes(table[:, at])
        )
        bands = (*coded, *bands)
        self.columns = [*numeric, *(band.column for band in bands)]
        self._bands: list[Band | None] = [*[None] * len(numeric), *bands]
        self._usual_keys = [
            key for key, band in enumerate(self._bands[:_MOST_LEVELS]) if not band or band.label
        ]
        self.effects = np.full((count, len(self.columns)), np.nan)
        """(groups, keys); NaN also for the columns of a very wide table that show no promise."""
        self.clear = np.zeros(self.effects.shape, bool)
        self._merits = self.effects
        if not self.effects.size or not len(groups):
            return
        rows, weights = _sampled(groups)
        values = table if len(rows) == len(table) else table[rows]
        if totals is not None:
            values = values / totals[rows, None]
        if levels or bands:
            values = values[:, self.columns]
            cells = values[:, len(numeric) :]
            inside = (cells >= [b.low for b in bands]) & (cells <= [b.high for b in bands])
            cells[:] = np.where(np.isnan(cells), np.nan, inside)
        keys = _promising(values, groups[rows], count)
        self.effects[:, keys], surprise = _deltas(values.T[keys], groups[rows], weights, count)
        # Being outside a period or the middle is no trait: the column itself says on which side.
        is_range = np.array([bool(band and band.column not in levels) for band in self._bands])
        marked = np.where(is_range, self.effects, np.abs(self.effects))[:, keys] >= _LEAST_EFFECT
        # Once some group is more than luck, each is judged as if it alone had been looked at.
        if (marked & beyond_chance(surprise, self.effects.size)).any():
            self.clear[:, keys] = marked & beyond_chance(surprise, len(self.columns))
        # What a group has says more than the category that it lacks, and high more than medium.
        has_band = np.array([band is not None for band in self._bands])
        is_middle = np.array([bool(band and not band.label) for band in self._bands])
        weak = is_middle | (has_band & (self.effects < 0))
        self._merits = np.abs(self.effects) * np.where(weak, 0.7, 1)

    def strongest(self, group: int, merit: Floats | None = None) -> tuple[Trait, ...]:
        """A group's clear traits, one for a column, by the size of their effect or by `merit`."""
        keys = np.flatnonzero(self.clear[group])
        merit = self._merits[group] if merit is None else merit
        best: dict[int, int] = {}
        for key in keys[np.argsort(-merit[keys], kind="stable")].tolist():
            best.setdefault(self.columns[key], key)
            if len(best) == MOST_TRAITS:
                break
        return tuple(self.trait(group, key) for key in best.values())

    def trait(self, group: int, key: int) -> Trait:
        """A group's figures for one key, whether or not it stands out there."""
        at, band, effect = self.columns[key], self._bands[key], float(self.effects[group, key])
        if at not in self._sorted:
            self._sorted[at] = _known(self.table[:, at] / self._totals)
        rows = self.members[group]
        everyone, own = self._sorted[at], _known(self.table[rows, at] / self._totals[rows])
        unknown, title = 1 - len(own) / max(len(rows), 1), self.titles[at]
        if band is None and not self.is_yes_or_no(everyone):
            ours, theirs = _quartiles(own, own[:0]), _quartiles(everyone, own)
            texts = (*self._texts(at, ours), *self._texts(at, theirs))
            is_rough = np.isnan(effect) or len(self.groups) > _MOST_ROWS
            if is_rough and len(everyone) > len(own) > 0:
                ranks = sum(np.searchsorted(everyone, own, side).mean() for side in _SIDES)
                effect = float(ranks - len(everyone)) / (len(everyone) - len(own))
            return Trait(title, self.phrase(at, effect), *texts, effect, unknown, ours[1], key)
        low, high = (band.low, band.high) if band else (1, 1)
        have, all_have = (
            int(np.searchsorted(part, high, "right") - np.searchsorted(part, low))
            for part in (own, everyone)
        )
        label = band.label if band else ""
        trait = share_trait(
            f"{title}: {label}" if label else title,
            partial(_share_phrase, title, label),
            (have, len(own)),
            (all_have, len(everyone)),
            len(rows),
            key,
        )
        if label or not band:
            return trait
        ends = " to ".join(dict.fromkeys((self.written(at, low), self.written(at, high))))
        within = f"{'from' if ' to ' in ends else 'at'} {ends}"
        return replace(trait, column=f"{title}: {ends}", phrase=f"medium {title}", within=within)

    def portrait(self, group: int) -> Portrait:
        """A group's strongest traits, named after the first and drawn as bars."""
        traits = self.strongest(group)
        return Portrait(
            traits,
            traits[0].phrase if traits else "",
            lambda colour, width: effect_chart(traits, colour),
            lambda key: self.trait(group, key),
            usual_keys=self._usual_keys,
        )

    def is_yes_or_no(self, ascending: Floats) -> bool:
        zeros = int(np.searchsorted(ascending, 0, "right"))
        return 0 < zeros < len(ascending) and (*ascending[[0, zeros, -1]],) == (0, 1, 1)

    def phrase(self, column: int, effect: float) -> str:
        return f"{'low' if effect < 0 else 'high'} {self.titles[column]}"

    def written(self, column: int, value: float) -> str:
        return figure(value)

    def _texts(self, column: int, quartiles: Floats) -> tuple[str, str]:
        if np.isnan(quartiles[1]):
            return "", ""
        low, middle, high = (self.written(column, value) for value in quartiles.tolist())
        return middle, f"{low} to {high}" * (low != high)


def members_of(groups: Indices, count: int) -> list[Indices]:
    """The rows of each group."""
    order = np.argsort(groups, kind="stable")
    return [*np.split(order, np.searchsorted(groups[order], np.arange(count)))[1:]]


def beyond_chance(surprise: Floats, comparisons: int) -> Mask:
    """Whether a surprise, in natural logarithms, is more than so many comparisons give by luck."""
    return surprise >= np.log(comparisons / _CHANCE)


def share_trait(
    column: str,
    phrase: Callable[[float, float], str],
    own: tuple[int, int],
    everyone: tuple[int, int],
    size: int,
    key: int,
) -> Trait:
    """A yes-or-no trait, from how many have it among how many known. `phrase` takes the shares."""
    rest = everyone[0] - own[0], everyone[1] - own[1]
    share, others = (some / known if known else np.nan for some, known in (own, rest))
    ours, theirs = ("" if np.isnan(each) else percent(each) for each in (share, others))
    effect, unknown = share - others, 1 - own[1] / max(size, 1)
    return Trait(column, phrase(share, others), ours, "", theirs, "", effect, unknown, share, key)


def named_bars(
    names: Sequence[str], lengths: Sequence[float], notes: Sequence[str], colour: str
) -> tuple[list[Outline | Texts], tuple[tuple[float, str], ...]]:
    """Level bars from the top down, each with a note above it, and the ticks that name them."""
    layers: list[Outline | Texts] = [
        Outline(np.array([(0, 0), (x, 0), (x, -0.3), (0, -0.3)]) - (0, row + 0.6), colour, 1, 0)
        for row, x in enumerate(lengths)
    ]
    places = np.column_stack([np.zeros(len(notes)), -0.33 - np.arange(len(notes))])
    layers.append(Texts(places, tuple(notes), anchor=float(min(lengths) < 0) / 2, scale=0.85))
    return layers, tuple((-row - 0.6, shortened(name, 34)) for row, name in enumerate(names))


def effect_chart(traits: Sequence[Trait], colour: str) -> Chart | None:
    """A named bar for each trait, as long as its effect, with the values in their own units."""
    if not traits:
        return None
    layers, ticks = named_bars(
        [trait.phrase for trait in traits],
        [abs(trait.effect) for trait in traits],
        [trait.comparison for trait in traits],
        colour,
    )
    return Chart(
        (Lines(np.array([[(0, 0), (0, -len(traits))]]), MUTED), *layers),
        Bounds(0, 1, -len(traits), 0),
        EFFECT_TITLE,
        x_ticks=((0, "0"), (0.5, "0.5"), (1, "1")),
        y_ticks=ticks,
        caption="Medians, with the middle half in brackets. At 1, no member overlaps the rest.",
    )


def share_chart(
    names: Sequence[str],
    shares: Floats,
    others: Floats,
    colour: str,
    title: str,
    written: Callable[[float], str],
    note: str = "",
    most: float = 1,
) -> Chart | None:
    """A named bar for each of the largest shares, with a stroke at everyone else's.

    The axis reaches past `most`, so that the charts of several groups can share it.
    """
    shown = np.argsort(-shares, kind="stable")[: min(_MOST_SHARES, np.count_nonzero(shares))]
    if not len(shown):
        return None
    notes = [f"{written(shares[at])}, others {written(others[at])}" for at in shown]
    layers, ticks = named_bars([names[at] for at in shown], shares[shown].tolist(), notes, colour)
    marks = [[(others[at], -row - 0.55), (others[at], -row - 0.95)] for row, at in enumerate(shown)]
    reach = np.ceil(10 * most - 1e-9) / 10
    return Chart(
        (*layers, Lines(np.array(marks), INK, 1.5)),
        Bounds(0, reach, -len(shown), 0),
        title,
        x_ticks=tuple((x, percent(x)) for x in (0, reach / 2, reach)),
        y_ticks=ticks,
        caption=f"Strokes mark everyone else’s share.{note}",
    )


def middles(table: Floats, columns: Sequence[int]) -> list[Band]:
    """The middle third of each column. A group between two others is neither high nor low."""
    bands = []
    for at in columns if len(columns) <= _MOST_MIDDLES else ():
        values = _known(table[:: max(1, len(table) // _MOST_ROWS), at])
        if third := len(values) // 3:
            low, high = values[third], values[-third - 1]
            if values[0] < low and high < values[-1]:
                bands.append(Band(at, low, high))
    return bands


def group_sums(
    values: Floats | Mask, groups: Indices, count: int, weights: Floats | None = None
) -> Floats:
    """Add up the rows of each group: (groups, columns)."""
    from scipy.sparse import csr_array

    rows = np.flatnonzero(groups >= 0)
    weights = np.ones(len(rows)) if weights is None else weights[rows]
    return csr_array((weights, (groups[rows], rows)), (count, len(groups))) @ values


def _share_phrase(title: str, level: str, share: float, others: float) -> str:
    if not level:
        if share > others:
            return title if share > 0.5 else f"more often {title}"
        return f"no {title}" if share < 0.1 else f"less often {title}"
    if share > others:
        return f"{title}: {'' if share > 0.5 else 'more often '}{level}"
    return f"{title}: {'not' if share < 0.1 else 'less often'} {level}"


def _known(values: Floats) -> Floats:
    return np.sort(values[~np.isnan(values)])


def _quartiles(ascending: Floats, without: Floats) -> Floats:
    """The quartiles of sorted values, less some of them, without copying the many."""
    if (size := len(ascending) - len(without)) == 0:
        return np.full(3, np.nan)
    kept_below = np.searchsorted(ascending, without) - np.searchsorted(without, without)
    exact = _QUARTILES * (size - 1)
    ends = np.array([np.floor(exact), np.ceil(exact)], np.intp)
    low, high = ascending[ends + np.searchsorted(kept_below, ends, "right")]
    return low + (high - low) * (exact - ends[0])


def _common_codes(cells: Floats) -> list[int]:
    sizes = np.bincount(cells[~np.isnan(cells)].astype(np.intp))
    return [at for at in np.argsort(-sizes, kind="stable")[:_MOST_LEVELS].tolist() if sizes[at] > 1]


def _sampled(groups: Indices) -> tuple[Indices, Floats]:
    """Some rows of a long table, in which small groups stay whole, and how many each stands for."""
    sizes = np.bincount(groups + 1)[groups + 1]
    chances = np.minimum(np.maximum(_MOST_ROWS / len(groups), _FEWEST_SAMPLED / sizes), 1)
    rows = np.flatnonzero(np.random.default_rng(0).random(len(groups)) < chances)
    return rows, 1 / chances[rows]


def _promising(values: Floats, groups: Indices, count: int) -> Indices:
    """The columns worth ranking: in a wide table, those whose middle best divides some group."""
    if values.size <= _MOST_CELLS:
        return np.arange(values.shape[1])
    some = np.sort(values[:: max(1, len(values) // 200)], axis=0)
    middles = np.take_along_axis(some, (~np.isnan(some)).sum(axis=0)[None] // 2, axis=0)
    signs = (values > middles).view(np.int8) - (values < middles).view(np.int8)
    usual = signs.sum(axis=0, dtype=np.int32) / len(signs)
    gaps = [
        signs[rows].sum(axis=0, dtype=np.int32) - len(rows) * usual
        for rows in members_of(groups, count)
    ]
    each = max(_SCREENED_FOR_EACH, _MOST_CELLS // (len(values) * count))
    return np.unique(np.argsort(-np.abs(gaps), axis=1, kind="stable")[:, :each])


def _deltas(columns: Floats, groups: Indices, weights: Floats, count: int) -> tuple[Floats, Floats]:
    """Each group's delta in each of (columns, rows), and how unlike a random group's it is."""
    width, length = columns.shape
    order = np.argsort(columns, axis=1)
    ascending = np.take_along_axis(columns, order, axis=1)
    known = ~np.isnan(ascending)
    mass = weights[order] * known
    totals = mass.sum(axis=1)
    starts = np.ones(columns.shape, bool)
    starts[:, 1:] = ascending[:, 1:] != ascending[:, :-1]
    firsts = np.flatnonzero(starts)
    tied, column = np.add.reduceat(mass.ravel(), firsts), firsts // length
    with np.errstate(all="ignore"):
        # The middle rank of each run of equal values, from 0 to 1.
        runs = np.cumsum(tied) - tied / 2 - (np.cumsum(totals) - totals)[column]
        runs /= np.maximum(totals, 1)[column]
        cells = ((groups + 1)[order] * width + np.arange(width)[:, None]).ravel()
        ranks = np.repeat(runs, np.diff(firsts, append=columns.size))
        sums, masses, sizes = (
            np.bincount(cells, part.ravel(), (count + 1) * width).reshape(-1, width)[1:]
            for part in (ranks * mass.ravel(), mass, known)
        )
        rest, others = totals - masses, known.sum(axis=1) - sizes
        shifts = np.where(others > 0, sums / masses - 0.5, np.nan)
        effects = np.clip(2 * shifts * totals / rest, -1, 1)
        # Chernoff's bound on the mean rank of the smaller side. The normal curve would take one
        # member with a rare taxon for a discovery.
        bins = column * _BINS + np.clip(runs * _BINS, 0, _BINS - 1).astype(np.intp)
        held, moment = (
            np.bincount(bins, part, width * _BINS).reshape(width, 1, _BINS)
            for part in (tied, tied * (runs - 0.5))
        )
        tilted = held * np.exp(_TILTS[:, None] * np.nan_to_num(moment / held))
        cumulants = np.log(tilted.sum(axis=2) / totals[:, None])
        shifts = np.where(sizes <= others, shifts, -shifts * masses / rest)
        rates = np.zeros(shifts.shape)
        for tilt, cumulant in zip(_TILTS, cumulants.T, strict=True):
            np.fmax(rates, tilt * shifts - cumulant, out=rates)
        return effects, rates * np.minimum(sizes, others) * totals / np.maximum(masses, rest)
