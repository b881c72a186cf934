"""State sequences, such as careers or courses of treatment: a named state at each step of time."""

from collections.abc import Sequence, Sized
from dataclasses import replace
from itertools import pairwise
from math import gcd
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.chart import (
    LETTER_PIXELS,
    MUTED,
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
from explorer.core.wording import listed
from explorer.data.categories import natural_order
from explorer.data.kinds.kind import Painter, Style
from explorer.data.kinds.tables import TableKind, with_categories_of
from explorer.data.names import folded_words
from explorer.data.objects import Objects, cells

UNKNOWN = -1
_AXIS = 0.62
"""The height of the time axis below a strip of height 1."""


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


class StripPainter:
    """Draws a sequence as a strip with a colour for each state, and a mixture as stacked shares."""

    explanation = "Time runs from left to right, with a colour for each state; a blank is unknown."
    square = False

    def __init__(self, objects: Objects) -> None:
        names, self.codes = state_codes(objects)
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

    def profile(self, support: Indices, weights: Floats, code: int, width: int) -> Chart | None:
        members, weights = self.codes[support], weights.clip(0) / weights.clip(0).sum()
        times = np.repeat(np.arange(members.shape[1] + 1), 2)[1:-1]
        low, bands = np.zeros(len(times)), list[Layer]()
        for state in np.unique(members[members != UNKNOWN]).tolist():
            high = low + np.repeat(weights @ (members == state), 2)
            corners = np.column_stack([[*times, *times[::-1]], [*high, *low[::-1]]])
            bands.append(Outline(corners, self.colours[state], 1, 0))
            low = high
        return self._on_time_axis(bands, width)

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
