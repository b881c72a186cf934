"""State sequences in a table with one column for each step, beside any covariates.

The steps are neighbouring columns that are titled alike and share a few states. Their titles are
times, or else the states last: a step is much more like the next one than like a distant one,
which tells them from the items of a questionnaire and the sites of an alignment.
"""

from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from explorer.core.arrays import Indices, spaced
from explorer.core.errors import InputError
from explorer.core.wording import counted, listed, quoted
from explorer.data.kinds.states import state_table
from explorer.data.objects import Objects, written
from explorer.data.tables.table import Table
from explorer.data.tables.titles import are_years, form_of, is_moment, positions_of

_ROWS = 200
_FEWEST_STEPS, _ENOUGH_STEPS = 4, 10
_MOST_STEPS = 3_000
"""Wider tables, as of genes, are not searched."""
_USUAL_STATES, _MOST_STATES = 30, 500
_MOST_CHANGES = 0.25


class Steps(NamedTuple):
    """The columns of a table's state sequences."""

    columns: Indices
    reason: str = ""
    """Why they are states, in words that follow "since"; empty if nothing shows it."""
    are_numbers: bool = False
    """Whether the states are whole numbers, which could as well be amounts."""


def steps_in(table: Table) -> Steps | None:
    """The longest run of columns that could be the steps of state sequences."""
    if table.width > _MOST_STEPS or table.only_values:
        return None
    rows = spaced(np.arange(len(table)), _ROWS)
    numbers = np.nan_to_num(table.numbers[rows])
    coded = ~np.any((numbers % 1 > 0) | (np.abs(numbers) > 99), axis=0)
    could_be = np.flatnonzero(table.worded | coded)
    if len(could_be) < _FEWEST_STEPS:
        return None
    states = {at: set(_states(table, rows, at)) - {""} for at in could_be.tolist()}
    runs = [run for run in _runs(table, states) if len(run) >= _FEWEST_STEPS]
    if not runs:
        return None
    columns = _in_order(table, np.array(max(runs, key=len)))
    reason = _reason(table, rows, columns, [states[at] for at in columns])
    return Steps(columns, reason, not table.worded[columns].any())


def _in_order(table: Table, columns: Indices) -> Indices:
    """By the numbers in their titles, as a file may have "t10" before "t2". Dates stay put."""
    titles = [table.title(at) for at in columns]
    numbers = None if any(map(is_moment, titles)) else positions_of(titles)
    # A countdown, or the steps before an event ("t-2", "t-1"), are in order already.
    if numbers is None or len(set(numbers)) < len(numbers) or np.all(np.diff(numbers) < 0):
        return columns
    return columns[np.argsort(numbers)]


def _states(table: Table, rows: Indices, column: int) -> list[str]:
    """Some cells of a column: "" if unknown, and 1 and 1.0 alike."""
    states = table.typed[rows, column].copy()
    plain = ~table.words[rows, column]
    numbers, places = np.unique(table.numbers[rows[plain], column], return_inverse=True)
    states[plain] = np.array([written(number) for number in numbers], object)[places]
    return states.tolist()


def _runs(table: Table, states: dict[int, set[str]]) -> list[list[int]]:
    def likeness(at: int) -> str | None:
        fits = at in states and len(states[at]) <= _USUAL_STATES
        return form_of(table.title(at)) if fits else None

    runs: list[list[int]] = []
    for form, columns in groupby(range(table.width), likeness):
        seen: set[str] | None = None
        for at in columns if form is not None else ():
            # Where the titles say nothing, only its other words tell a covariate from a step.
            if seen is None or (not form and states[at] and seen.isdisjoint(states[at])):
                runs.append([])
                seen = set()
            runs[-1].append(at)
            seen |= states[at]
    return runs


def _reason(table: Table, rows: Indices, columns: Indices, states: list[set[str]]) -> str:
    count = len(set().union(*states))
    are_shared = 1 < count <= min(_USUAL_STATES, sum(map(len, states)) / 2)
    if not are_shared or (len(columns) < _ENOUGH_STEPS and 2 * len(columns) <= table.width):
        return ""
    titles = [table.title(at) for at in columns]
    form, worded = form_of(titles[0]), table.worded[columns].any()
    is_timed = form == "time" or (form == "#" and are_years(positions_of(titles)))
    if worded and is_timed:
        return "its columns are titled as times and share a few states"
    is_numbered = form == "time" or form.startswith("#")
    # Noughts and ones, such as pixels, are the same as states and as amounts.
    if not worded and (count < 3 or not is_numbered):
        return ""
    cells = np.array([_states(table, rows, at) for at in columns], object).T
    near, far = _changes(cells, 1), _changes(cells, len(columns) // 2)
    lasting = near <= _MOST_CHANGES and 2 * near < far
    return "its columns share a few states, which last from one to the next" * lasting


def _changes(cells: Any, lag: int) -> float:
    """The share of known states that differ from the one `lag` steps later."""
    known = (cells[:, lag:] != "") & (cells[:, :-lag] != "")
    return float(np.sum(known & (cells[:, lag:] != cells[:, :-lag])) / max(known.sum(), 1))


def state_objects(table: Table, columns: Indices) -> tuple[Objects, list[str]]:
    """These columns as state sequences, with notes on their states and gaps."""
    rows, columns = np.arange(len(table)), _in_order(table, columns)
    texts = np.array([_states(table, rows, at) for at in columns], object).T
    objects = state_table(texts, [table.headings[at] for at in columns])
    if (count := len(objects.levels[0])) > _MOST_STATES:
        raise InputError(
            f"The steps hold {counted(count, 'different value')}, which are too many for states. "
            "Compare only the columns of the steps, or open measurements as time series."
        )
    first, last = quoted(objects.features[0]), quoted(objects.features[-1])
    note = (
        f"The steps run from {first} to {last}, with {counted(count, 'state')}: "
        f"{listed(objects.levels[0], _USUAL_STATES)}."
    )
    return objects, [note, *table.gap_notes(texts == "", columns.tolist())]
