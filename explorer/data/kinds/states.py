"""State sequences, such as careers or courses of treatment: a named state at each step of time."""

from collections.abc import Sequence, Sized
from dataclasses import replace
from itertools import groupby, pairwise
from math import gcd
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.chart import (
    LETTER_PIXELS,
    MUTED,
    TEXT_PIXELS,
    Bounds,
    Chart,
    Layer,
    LegendEntry,
    LegendSection,
    Letters,
    Lines,
    Mark,
    Outline,
)
from explorer.core.palette import distinct_colour
from explorer.core.wording import listed, percent
from explorer.data.categories import natural_order
from explorer.data.kinds.kind import Painter, Style
from explorer.data.kinds.tables import TableKind, with_categories_of
from explorer.data.kinds.traits import Contrasts, Portrait, Trait
from explorer.data.names import folded_words
from explorer.data.objects import Objects, cells

UNKNOWN = -1
_AXIS = 0.62
"""The height of the time axis below a strip of height 1."""
_SHORTEST_PHASE, _MOSTLY, _MOST_PHASES = 0.1, 0.6, 3
_AXIS_PIXELS = 60


class States(TableKind):
    """A table with a column for each step, whose cells are categories; NaN where none is known."""

    name = "states"
    title = "State sequences"
    form = "a list of states, with None where one is unknown"
    measures = ("om", "hamming", "gower")
    steps = ()
    object_noun = "sequence"
    column_noun = "step"
    has_own_units = True
    has_ordered_columns = True

    def from_python(self, values: Sequence[Any], measure: str) -> Objects:
        self.require_fit([isinstance(value, Sized) and len(value) > 0 for value in values], measure)
        width = max(map(len, values))
        rows = [
            ["" if state is None or state != state else str(state) for state in value]
            + [""] * (width - len(value))
            for value in values
        ]
        return state_table(np.array(rows, object), ())

    def new_from_python(
        self, values: Sequence[Any], known: Objects, notes: Sequence[str]
    ) -> tuple[Objects, list[str]]:
        # A blank sequence as long as the known ones pads those that end early.
        new = self.from_python([*values, [None] * len(known.items[0])], self.measures[0])
        return replace(new, items=new.items[:-1]), []

    def new_case_notes(self, new: Objects, known: Objects) -> list[str]:
        seen = set(state_codes(known)[0])
        unseen = [s for s in state_codes(with_categories_of(known, new))[0] if s not in seen]
        note = f"No known sequence has {listed(unseen)}. It is drawn grey, and matches no state."
        return [note] * bool(unseen)

    def portraits(self, objects: Objects, groups: Indices, count: int) -> list[Portrait]:
        spells = _Spells(objects, groups, count)
        return [spells.portrait(group) for group in range(count)]

    def painter(self, objects: Objects, style: Style) -> Painter:
        return StripPainter(objects)


def state_table(texts: Any, steps: Sequence[str]) -> Objects:
    """Cells of text, (sequences, steps), as states that all steps share. "" is unknown."""
    spellings: dict[str, str] = {}
    typed = dict.fromkeys(texts.ravel().tolist())
    named = {text: spellings.setdefault(folded_words(text), text) for text in typed if text}
    names = tuple(sorted(spellings.values(), key=natural_order))
    places = {name: code for code, name in enumerate(names)}
    codes = {"": np.nan} | {text: places[name] for text, name in named.items()}
    table = np.array([codes[text] for text in texts.ravel().tolist()], float).reshape(texts.shape)
    levels = dict.fromkeys(range(table.shape[1]), names)
    return Objects(States.name, table, tuple(steps), levels=levels)


def state_codes(objects: Objects) -> tuple[list[str], Indices]:
    """The states' names, and each cell's index into them, or UNKNOWN.

    A new case's state that no known sequence has gets the index after the last.
    """
    names = list(dict.fromkeys(name for step in objects.levels.values() for name in step))
    places, table = {name: code for code, name in enumerate(names)}, cells(objects)
    codes = np.empty(table.shape, np.int32)
    for at, own in objects.levels.items():
        shared = np.array([*(places[name] for name in own), len(names), UNKNOWN])
        codes[:, at] = shared[np.nan_to_num(table[:, at], nan=UNKNOWN).astype(np.intp)]
    return names, codes


class _Spells(Contrasts):
    """Compares the time in each state, the number of changes, and the first and last state."""

    def __init__(self, objects: Objects, groups: Indices, count: int) -> None:
        self._painter = StripPainter(objects)
        self._names, codes = self._painter.names, self._painter.codes
        known, rows = codes != UNKNOWN, np.arange(len(codes))
        times = _counts(codes.T, len(self._names))
        changes = ((codes[:, 1:] != codes[:, :-1]) & known[:, 1:] & known[:, :-1]).sum(axis=1)
        first, last = codes[rows, known.argmax(axis=1)], codes[rows, ~known[:, ::-1].argmax(axis=1)]
        shares = times / np.maximum(known.sum(axis=1), 1)[:, None]
        table = np.column_stack([shares, changes, first, last])
        table[~known.any(axis=1)] = np.nan
        titles = [f"time in {name}" for name in self._names]
        titles += ["changes of state", "first state", "last state"]
        levels = dict.fromkeys((len(titles) - 2, len(titles) - 1), self._names)
        super().__init__(table, titles, groups, count, levels)

    def is_yes_or_no(self, ascending: Floats) -> bool:
        return False

    def phrase(self, column: int, effect: float) -> str:
        words = ("more", "less") if column < len(self._names) else ("more", "fewer")
        return f"{words[effect < 0]} {self.titles[column]}"

    def trait(self, group: int, key: int) -> Trait:
        """Times are given as means, since the median in all but the main states is none."""
        trait = super().trait(group, key)
        if key >= len(self._names) or np.isnan(trait.effect):
            return trait
        own, rest = (np.nanmean(self.table[(self.groups == group) == side, key]) for side in (1, 0))
        return replace(
            trait,
            typical=percent(own),
            others=percent(rest),
            spread="",
            others_spread="",
            value=own,
        )

    def portrait(self, group: int) -> Portrait:
        if not len(members := self.members[group]):
            return Portrait()
        shares = _counts(self._painter.codes[members], len(self._names)) / len(members)
        # What a type does says more than what it does not.
        merit = np.abs(self.effects[group]) * np.where(self.effects[group] > 0, 1, 0.5)
        traits = self.strongest(group, merit)
        return Portrait(
            traits,
            self._course(shares, traits) if traits else "",
            lambda colour, width: self._chart(shares, width),
            lambda key: self.trait(group, key),
        )

    def _course(self, shares: Floats, traits: Sequence[Trait]) -> str:
        """Name the states that most members are in for a good while, in their order."""
        shares = shares[shares.any(axis=1)]
        usual = shares.argmax(axis=1)[2 * shares.max(axis=1) > shares.sum(axis=1)]
        runs = [(state, len(list(run))) for state, run in groupby(usual)]
        lasting = (state for state, length in runs if length >= _SHORTEST_PHASE * len(shares))
        phases = [self._names[state] for state, _ in groupby(lasting)]
        if 2 * len(usual) < len(shares) or not phases:
            # The members take different courses, and a row of commonest states would be no one's.
            more = [self._names[t.key] for t in traits if t.key < len(self._names) and t.effect > 0]
            return f"more {' and '.join(more[:2])}" if more else traits[0].phrase
        times = shares.sum(axis=0)
        main = self._names[times.argmax()]
        if times.max() > _MOSTLY * times.sum() and phases.count(main) == 1:
            at = phases.index(main)
            before = [f"from {name}" for name in phases[:at][-1:]]
            return ", ".join(
                [f"mostly {main}", *before, *(f"then {p}" for p in phases[at + 1 :][:1])]
            )
        if len(phases) == 1:
            return f"often {phases[0]}"
        return ", then ".join(phases[:_MOST_PHASES]) + ", …" * (len(phases) > _MOST_PHASES)

    def _chart(self, shares: Floats, width: int) -> Chart:
        times = np.repeat(np.arange(len(shares) + 1), 2)[1:-1]
        low, bands = np.zeros(len(times)), list[Layer]()
        for state in np.flatnonzero(shares.any(axis=0)).tolist():
            high = low + np.repeat(shares[:, state], 2)
            corners = np.column_stack([np.append(times, times[::-1]), np.append(high, low[::-1])])
            bands.append(Outline(corners.astype(float), self._painter.colours[state], 1, 0))
            low = high
        ticks = self._painter.ticks((width - _AXIS_PIXELS) / TEXT_PIXELS[0])
        return Chart(
            tuple(bands),
            Bounds(0, len(shares), 0, 1),
            "Time",
            "Share of members",
            x_ticks=tuple((at + 0.5, title) for at, title in ticks),
            y_ticks=((0, "0"), (0.5, "50%"), (1, "100%")),
            legend=(self._painter.legend,),
            caption="The bands are the members’ states at each time; time in a state is a mean.",
        )


def _counts(codes: Indices, states: int) -> Indices:
    """How often each column holds each state: (columns, states)."""
    width, slots = codes.shape[1], states + 1
    found = np.bincount((codes - UNKNOWN + slots * np.arange(width)).ravel(), None, width * slots)
    return found.reshape(width, slots)[:, 1:]


class StripPainter:
    """Draws a sequence as a strip with a colour for each state."""

    explanation = "Time runs from left to right, with a colour for each state; a blank is unknown."
    square = False

    def __init__(self, objects: Objects) -> None:
        names, self.codes = state_codes(objects)
        self.names = names
        self._steps = objects.features or [str(at + 1) for at in range(self.codes.shape[1])]
        self.colours = [*map(distinct_colour, range(len(names))), "#8a929e"]
        marks = (Mark(colour, "square", 9) for colour in self.colours)
        self.legend = LegendSection("State", tuple(map(LegendEntry, names, marks)))

    def picture(self, index: int, reference: int | None, width: int) -> Chart | None:
        states = self.codes[index]
        edges = np.flatnonzero(np.diff(states, prepend=-2, append=-2)).tolist()
        spells: list[Layer] = [
            Outline(np.array([(a, 0), (b, 0), (b, 1), (a, 1)]), self.colours[states[a]], 1, 0)
            for a, b in pairwise(edges)
            if states[a] != UNKNOWN
        ]
        return self._on_time_axis(spells, width) if spells else None

    def ticks(self, letters: float) -> list[tuple[int, str]]:
        """Evenly spaced steps with their titles, for an axis that is so many letters long."""
        count = len(self._steps)
        least = int(np.ceil(count * (max(map(len, self._steps)) + 2) / max(letters, 1)))
        # A step that divides the span, such as 12 of 72 months, is likely to be a natural one.
        step = max(range(least, 2 * least), key=lambda size: (count % size == 0, gcd(size, 12)))
        return [(at, self._steps[at]) for at in range(0, max(1, count - least + 1), step)]

    def _on_time_axis(self, layers: list[Layer], width: int) -> Chart:
        count = len(self._steps)
        starts, titles = zip(*self.ticks(width / LETTER_PIXELS), strict=True)
        marks = np.array([[(at, 0), (at, -0.3)] for at in starts], float)
        places = np.array([(at + 2 * count / width, -_AXIS / 2) for at in starts])
        axis = Lines(marks, MUTED), Letters(places, titles, MUTED, centred=False)
        return Chart((*layers, *axis), Bounds(0, count, -_AXIS, 1))
