"""What sets groups apart by things that an object has or lacks: words, motifs, alleles, bases.

There are far too many of those for a table with a column each, so they are counted group by group.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, row_blocks
from explorer.core.chart import MUTED, Bounds, Chart, Layer, Lines, Outline, Texts
from explorer.core.wording import counted, percent
from explorer.data.kinds.traits import (
    MOST_TRAITS,
    Contrasts,
    Portrait,
    Trait,
    beyond_chance,
    effect_chart,
    members_of,
    share_trait,
)

_LEAST_GAIN, _LEAST_RATIO = 0.1, 1.5
_RARE, _BEFORE_WHOLES = 3, 4
_LONGEST_SPELLED, _THICKEST = 150, 6


class Wholes(Contrasts):
    """Compares the objects' lengths, in the first column, and shares in any others."""

    def is_yes_or_no(self, ascending: Floats) -> bool:
        return False

    def phrase(self, column: int, effect: float) -> str:
        if column:
            return super().phrase(column, effect)
        return f"{'fewer' if effect < 0 else 'more'} {self.titles[0]}"

    def written(self, column: int, value: float) -> str:
        return percent(value, 1) if column else super().written(column, value)


class Markers:
    """Counts how many of each group have each marker. `tally` does so for some objects."""

    def __init__(self, tally: Callable[[Indices], Indices], groups: Indices, count: int) -> None:
        self.members, self.size = members_of(groups, count), len(groups)
        self.totals = tally(np.flatnonzero(groups < 0))
        self._held = []
        for members in self.members:
            have = tally(members)
            keys = np.flatnonzero(have > 0)
            self._held.append((keys, have[keys]))
            self.totals += have
        self._comparisons = max(int((self.totals >= _RARE).sum()), 1)

    def have(self, group: int, key: int) -> int:
        """How many of a group's members have a marker."""
        keys, have = self._held[group]
        at = np.searchsorted(keys, key)
        return int(have[at]) if at < len(keys) and keys[at] == key else 0

    def telling(self, group: int) -> Iterator[int]:
        """The markers that a group has clearly more often than the rest, the most telling first."""
        surprise = self._surprises[group][1]
        clear = beyond_chance(surprise, self._comparisons) & self._some_group_differs
        return islice(self.leaning(group), int(clear.sum()))

    @cached_property
    def _surprises(self) -> list[tuple[Indices, Floats]]:
        found = list[tuple[Indices, Floats]]()
        for (keys, have), size in zip(self._held, map(len, self.members), strict=True):
            often = np.flatnonzero(have >= max(2, _LEAST_GAIN * size))
            surprise = _surprise(have[often], size, self.totals[keys[often]], self.size)
            found.append((keys[often], surprise))
        return found

    @cached_property
    def _some_group_differs(self) -> bool:
        """As in `Contrasts`, only then is each group judged as if it alone had been looked at."""
        comparisons = self._comparisons * len(self.members)
        return any(beyond_chance(each, comparisons).any() for _, each in self._surprises)

    def title(self, key: int) -> str:
        """A marker, as a trait names it."""
        raise NotImplementedError

    def portrait_by(self, keys: Sequence[int], wholes: Wholes, group: int) -> Portrait:
        """Describe a group by some markers, and by what stands out in its objects as wholes."""
        first, size = len(wholes.columns), len(self.members[group])

        def lookup(key: int) -> Trait:
            if key < first:
                return wholes.trait(group, key)
            own, title = (self.have(group, key - first), size), self.title(key - first)
            everyone = int(self.totals[key - first]), self.size
            return share_trait(title, lambda share, others: title, own, everyone, size, key)

        traits = [lookup(first + key) for key in keys]
        traits[_BEFORE_WHOLES:_BEFORE_WHOLES] = wholes.strongest(group)
        shown = tuple(traits[:MOST_TRAITS])
        name = shown[0].phrase if shown else ""
        return Portrait(shown, name, lambda colour, width: effect_chart(shown, colour), lookup)

    def leaning(self, group: int) -> Iterator[int]:
        """As `telling`, but also those that may be chance."""
        keys, surprise = self._surprises[group]
        return map(int, keys[np.argsort(-surprise, kind="stable")[: np.count_nonzero(surprise)]])


def _surprise(have: Indices, known: Indices | int, total: Indices, size: Indices | int) -> Floats:
    """The log likelihood ratio of two shares against one; 0 unless the group's is well above."""
    from scipy.special import xlogy

    def fit(some: Indices, among: Indices | int) -> Floats:
        return xlogy(some, some) + xlogy(among - some, among - some) - xlogy(among, among)

    share, others = have / np.maximum(known, 1), (total - have) / np.maximum(size - known, 1)
    above = (share >= others + _LEAST_GAIN) & (share >= _LEAST_RATIO * others)
    return above * (fit(have, known) + fit(total - have, size - known) - fit(total, size))


class Consensus(Markers):
    """The commonest variant at each place, as at the loci of profiles or the sites of an alignment.

    `codes` gives the variants of some objects, (objects, places), from 1; 0 is no call.
    `variants` says how many each place can have.
    """

    noun: str
    variant: str
    axis_title: str

    def __init__(
        self, codes: Callable[[Indices], Indices], variants: Indices, groups: Indices, count: int
    ) -> None:
        self._starts = np.cumsum(variants + 1) - (variants + 1)
        self._places = np.repeat(np.arange(len(variants)), variants + 1)

        def tally(rows: Indices) -> Indices:
            have = np.zeros(len(self._places), np.intp)
            for part in row_blocks(len(rows), len(variants), 1 << 20):
                have += np.bincount((codes(rows[part]) + self._starts).ravel(), None, len(have))
            return have

        super().__init__(tally, groups, count)
        self._called = self.size - self.totals[self._starts]
        self._keys = np.array([self._commonest(*held) for held in self._held], np.intp)
        self._keys = self._keys.reshape(count, len(variants))
        self._is_called = self._keys != self._starts
        held = np.flatnonzero(self.totals)
        self._overall = self._commonest(held, self.totals[held])

    def variant_title(self, place: int, variant: int) -> str:
        """A variant at a place, as a trait names it."""
        raise NotImplementedError

    def spelled(self, variants: Indices) -> str:
        """A whole consensus as text."""
        raise NotImplementedError

    def portrait(self, group: int) -> Portrait:
        """The variants of the consensus that the rest have least often."""
        if not len(self.members[group]):
            return Portrait()
        keys, (held, counts) = self._keys[group], self._held[group]
        dense = np.zeros(len(self._places), np.intp)
        dense[held] = counts
        known = len(self.members[group]) - dense[self._starts]
        have, total = dense[keys] * (known > 0), self.totals[keys] * (known > 0)
        surprise = _surprise(have, known, total, self._called)
        # A variant that all members have and no one else is a fact, however small the group.
        own = (have == len(self.members[group])) & (have == total) & (self._called > known)
        clear = np.flatnonzero(own | beyond_chance(surprise, self._comparisons * len(self.members)))
        places = clear[np.argsort(-surprise[clear], kind="stable")]
        traits = tuple(self.lookup(group, int(key)) for key in keys[places[:MOST_TRAITS]])

        consensus = self.spelled(keys - self._starts)
        return Portrait(
            traits,
            traits[0].phrase if traits else "",
            lambda colour, width: self._chart(group, own, colour, width),
            lambda key: self.lookup(group, key),
            consensus=consensus,
            remark=f"Consensus: {consensus}" * (len(consensus) <= _LONGEST_SPELLED),
            nearest=lambda: self._nearest(group),
        )

    def lookup(self, group: int, key: int) -> Trait:
        """A variant's share among the objects that have a call at its place."""
        place, size = int(self._places[key]), len(self.members[group])
        start = int(self._starts[place])
        title = self.variant_title(place, key - start)
        own = self.have(group, key), size - self.have(group, start)
        everyone = int(self.totals[key]), int(self._called[place])
        return share_trait(title, lambda share, others: title, own, everyone, size, key)

    def _commonest(self, keys: Indices, have: Indices) -> Indices:
        """The key of each place's commonest variant; of equals the first."""
        best, places = self._starts.copy(), self._places[keys]
        have = have * (keys != self._starts[places])
        most = np.zeros(len(best), np.intp)
        np.maximum.at(most, places, have)
        wins = np.flatnonzero(have == most[places])
        wins = wins[np.diff(places[wins], prepend=-1) > 0]
        best[places[wins]] = keys[wins]
        return best

    def _apart(self, group: int) -> Mask:
        """Where each group's consensus differs from this one's."""
        return (self._keys != self._keys[group]) & self._is_called & self._is_called[group]

    def _nearest(self, group: int) -> int | None:
        others = np.flatnonzero(self._is_called.any(axis=1))
        if not len(others := others[others != group]):
            return None
        return int(others[np.count_nonzero(self._apart(group), 1)[others].argmin()])

    def _chart(self, group: int, own: Mask, colour: str, width: int) -> Chart:
        """A strip along all places for each comparison, with a tick where the consensus differs."""
        keys, called, length = self._keys[group], self._is_called, len(self._starts)
        rows = {f"with the type’s own {self.variant}": own}
        if (other := self._nearest(group)) is not None:
            rows["unlike the nearest other type"] = self._apart(group)[other]
        rows[f"unlike the commonest {self.variant}"] = (keys != self._overall) & called[group]
        layers, edges = list[Layer](), (0.5, length + 0.5)
        for row, (meaning, marked) in enumerate(rows.items()):
            top, bottom = -row - 0.48, -row - 0.92
            places = np.flatnonzero(marked) + 1
            ticks = np.stack(np.broadcast_arrays(places[:, None], [top, bottom]), axis=2)
            strip = np.column_stack([np.repeat(edges, 2), (top, bottom, bottom, top)])
            text = f"{counted(len(places), self.noun)} {meaning}"
            # Ticks that would run together are drawn finer, so that their density shows.
            thickness = max(0.7 * width / length, min(1.5, 0.7 * width / max(len(places), 1)))
            layers += [
                Outline(strip, MUTED, 0.2, 0),
                Lines(ticks, colour, min(thickness, _THICKEST)),
                Texts(np.array([(edges[0], -row - 0.25)]), (text,), anchor=0, scale=0.85),
            ]
        return Chart(
            tuple(layers),
            Bounds(*edges, -len(rows), 0),
            self.axis_title,
            "Where the consensus stands out",
            x_ticks=tuple((at, str(at)) for at in range(1, length + 1)) if length < 13 else None,
            y_ticks=(),
            caption=(
                f"The consensus has the members’ commonest {self.variant} at each {self.noun}. "
                f"A type’s own {self.variant} is in all its members and in no one else."
            ),
        )
