"""Series from rows of steps, and series or spectra from a long table with a row for each step."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.memory import require_room
from explorer.core.wording import listed, quoted
from explorer.data.categories import categories
from explorer.data.choices import ChoiceNeeded
from explorer.data.found import Request
from explorer.data.metadata import one_spelling
from explorer.data.notes import Fact, Note
from explorer.data.objects import ObjectKind
from explorer.data.tables.roles import given_roles
from explorer.data.tables.table import BYTES_PER_CELL, Table
from explorer.data.tables.titles import says

_FEWEST_STEPS = 4
_WIDEST = 150
"""A long table has few columns."""
_ISO_TIME = re.compile(r"\d{4}-\d\d.*|\d\d:\d\d.*")


def without_gaps(padded: Sequence[Floats], places: Sequence[str]) -> tuple[list[Floats], list[str]]:
    """Each (steps, channels) array without its unknown end; gaps inside are bridged."""
    series, bridged = [], []
    for steps, place in zip(padded, places, strict=True):
        if (gaps := np.isnan(steps)).any():
            if gaps.all(axis=0).any():
                raise InputError(f"The series in {place} has no values. Fill it in or remove it.")
            end = np.flatnonzero(~gaps.all(axis=1))[-1] + 1
            steps, gaps = steps[:end].copy(), gaps[:end]
            for channel, unknown in zip(steps.T, gaps.T, strict=True):
                known = np.flatnonzero(~unknown)
                channel[unknown] = np.interp(np.flatnonzero(unknown), known, channel[known])
            bridged += [place] if gaps.any() else []
        series.append(np.ascontiguousarray(steps))
    if not bridged:
        return series, []
    note = (
        f"Unknown values inside {len(bridged):,} of the series, first in {bridged[0]}, "
        "were filled in along a straight line between their neighbours."
    )
    return series, [Note(note, Fact("bridged", len(bridged)))]


@dataclass(frozen=True, eq=False)
class Long:
    """The columns that say whose row it is and where it belongs, and each object's rows."""

    key: int
    axis: int | None
    rows: list[Indices]


def long_layout(table: Table, request: Request) -> Long | None:
    """A name that repeats beside a time or a mass. A user who asks for series needs no time."""
    titles, insisting = table.titles or (), request.content == "series"
    if not titles or table.width > _WIDEST:
        return None
    given = given_roles(table, request)
    free = [at for at in range(table.width) if given.get(at, "compare") == "compare"]
    axis = next((at for at in free if says(titles[at], "time", "position")), None)
    if axis is None and not insisting:
        return None
    keys = [at for at, role in given.items() if role == "name"]
    keys = keys or [
        *(at for at in free if says(titles[at], "name")),
        *(at for at in free if says(titles[at], "code", "replicate")),
    ]
    for key in keys or free[:1]:
        code_of: dict[str, int] = {}
        codes = np.array([code_of.setdefault(name, len(code_of)) for name in table.text(key)])
        sizes = np.bincount(codes)
        if len(sizes) == len(table) and titles[key]:
            return None
        measured = (at for at in free if at not in (key, axis) and titles[at])
        if all(table.worded[at] for at in measured):
            return None
        if key == axis or says(titles[key], "class", "likely class") or len(sizes) < 2:
            continue
        if np.median(sizes) < (2 if insisting else _FEWEST_STEPS):
            continue
        if not keys and axis is not None:
            pairs = set(zip(codes.tolist(), table.text(axis), strict=True))
            if len(pairs) < len(table) or not table.worded[key]:
                continue
        order = np.lexsort((_times(table, axis), codes))
        return Long(key, axis, np.split(order, np.cumsum(sizes)[:-1]))
    return None


def _times(table: Table, axis: int | None) -> Floats:
    """Dates whose order depends on the country stay in the order of the file."""
    if axis is not None and not table.worded[axis]:
        return table.numbers[:, axis]
    if axis is not None and all(map(_ISO_TIME.fullmatch, times := table.text(axis))):
        return np.unique(times, return_inverse=True)[1].astype(float)
    return np.zeros(len(table))


def constant_columns(table: Table, long: Long) -> list[int]:
    """The columns that describe a whole object, since they never change within one."""
    order = np.concatenate(long.rows)
    firsts = np.repeat([rows[0] for rows in long.rows], [len(rows) for rows in long.rows])
    constant = []
    for at in range(table.width):
        cells = np.nan_to_num(table.numbers[:, at])
        if table.worded[at]:
            cells = np.array(one_spelling(table.text(at)), object)
        if at != long.axis and np.array_equal(cells[order], cells[firsts]):
            constant.append(at)
    return constant


def steps_of(table: Table, long: Long, varying: Sequence[int]) -> tuple[list[Floats], list[str]]:
    """Each object's (steps, channels), and the channels' names, which a column may hold."""
    channels = [at for at in varying if not table.worded[at]]
    worded = [at for at in varying if table.worded[at]]
    values = table.numbers[:, channels]
    times = None if long.axis is None else np.array(table.text(long.axis), object)
    if times is None or all(len(set(times[rows])) == len(rows) for rows in long.rows):
        return [values[rows] for rows in long.rows], [table.headings[at] for at in channels]
    stacked = len(channels) == 1 and bool(worded)
    names, codes = np.unique(
        table.text(worded[0]) if stacked else [""] * len(table), return_inverse=True
    )
    series = []
    for rows in long.rows:
        step_of: dict[str, int] = {}
        seen: dict[tuple[int, int], int] = {}
        for row in rows:
            cell = step_of.setdefault(times[row], len(step_of)), codes[row]
            if seen.setdefault(cell, row) != row:
                raise InputError(
                    f"{quoted(table.text(long.key)[row])} has two rows for {quoted(times[row])}, "
                    f"in {table.place(seen[cell])} and {table.place(row)}. Keep one, or "
                    'open the rows as objects of their own, with content="features".'
                )
        steps = np.full((len(step_of), len(names)), np.nan)
        steps[tuple(np.array(list(seen)).T)] = values[rows, 0]
        series.append(steps)
    return series, names.tolist()


def unstacked(
    table: Table, request: Request, could_be_series: bool
) -> tuple[Table, ObjectKind | None] | None:
    """The table with a column for each variable, and the kind that shows; None if it is not long.

    A user who takes the column of variables as the class means the rows as objects.
    """
    if table.width > _WIDEST:
        return None
    given = given_roles(table, request)
    titled = [(at, table.title(at)) for at in range(table.width) if given.get(at) != "ignore"]
    named = [at for at, role in given.items() if role == "name"]
    variables = [at for at, title in titled if says(title, "variable", "organism")]
    amounts = [at for at, title in titled if says(title, "count", "value") and not table.worded[at]]
    if named in ([0], [1]) and _is_crossed(table):
        variables, amounts = [1 - named[0]], [2]
    if not variables or len(amounts) != 1:
        return None
    variable, amount = variables[0], amounts[0]
    if table.headings[variable] == request.label_column or np.any(
        table.words[:, amount] | np.isinf(table.numbers[:, amount])
    ):
        return None
    features = categories(table.text(variable))
    if len(features.names) < 2 or features.codes.min() < 0:
        return None
    others = [at for at, _ in titled if at != amount and at not in variables]
    keys = [[at] for at in others if says(table.title(at), "name", "code", "replicate", "place")]
    keys = [named] * (len(named) == 1) + keys
    if not could_be_series:
        # One site in several years is several objects.
        keys.append([at for at in others if at < variable])
    for key in keys:
        names = [" ".join(cells) for cells in zip(*map(table.text, key), strict=True)]
        _, owners, sizes = np.unique(names, return_inverse=True, return_counts=True)
        if 1 < len(sizes) <= len(table) / 2 and _once_each(owners, features.codes):
            break
    else:
        return None

    rows: list[Indices] = [*np.split(np.argsort(owners, kind="stable"), np.cumsum(sizes)[:-1])]
    rows.sort(key=lambda own: own[0])
    constant = [at for at in constant_columns(table, Long(key[0], amount, rows)) if [at] != key]
    varying = [at for at in others if at not in (*constant, *key) and table.title(at)]
    is_count = says(table.title(amount), "count") or says(table.title(variable), "organism")
    # A list of finds has no rows for what was not found.
    is_sparse = 2 * len(table) < len(rows) * len(features.names)
    found = table.numbers[:, amount]
    is_count |= is_sparse and bool(np.all((found > 0) & (found % 1 == 0)))
    if any(not table.worded[at] for at in varying):
        return None  # Further measurements show that each row is an object.
    require_room(BYTES_PER_CELL * len(rows) * len(features.names))
    values = np.full((len(rows), len(features.names)), 0.0 if is_count else np.nan)
    for target, own in zip(values, rows, strict=True):
        target[features.codes[own]] = table.numbers[own, amount]
    firsts = [own[0] for own in rows]
    front = table.part(firsts, [key[0], *constant]).with_key(0)
    front.typed[:, 0] = [names[row] for row in firsts]
    note = (
        f"Rows with the same {listed([table.headings[at] for at in key])} were joined into one "
        f"object, with a column for each {quoted(table.headings[variable])}"
        f"{' and 0 where it has no row' if is_count else ''}."
    )
    notes = [Note(note, Fact("absent is zero")) if is_count else note]
    if varying:
        titles = listed([table.headings[at] for at in varying])
        notes.append(f"Left out, as they change within an object: {titles}.")
    wide = replace(
        front,
        titles=(*front.headings, *features.names),
        numbers=np.hstack([front.numbers, values]),
        words=np.hstack([front.words, np.zeros(values.shape, bool)]),
        typed=np.hstack([front.typed, np.empty(values.shape, object)]),
        notes=(*table.notes, *notes),
        roles=dict.fromkeys(range(front.width, front.width + len(features.names)), "compare"),
        described=front.width if is_count or len(key) > 1 else 0,
    )
    return wide, "counts" if is_count else "features"


def crossed_question(table: Table, request: Request) -> ChoiceNeeded | None:
    """What the objects are in a list such as taxon, sample and count, whose titles do not say."""
    if request.label_column is not None or given_roles(table, request) or not _is_crossed(table):
        return None
    titles = table.headings
    choices = {
        f"{titles[at]}=name": f"Each of {listed(list(dict.fromkeys(table.text(at))), 2)}"
        for at in (0, 1)
    }
    choices[f"{titles[int(table.worded[1])]}=class"] = "Each row"
    question = f"Each row gives a value for one pair of {listed(titles[:2])}. What is an object?"
    return ChoiceNeeded("columns", question, choices)


def _is_crossed(table: Table) -> bool:
    """Whether two columns that repeat tell the rows apart, and a third holds the values."""
    if table.width != 3 or table.worded[2] or not table.worded.any():
        return False
    first, second = (np.unique(table.text(at), return_inverse=True)[1] for at in (0, 1))
    repeat = all(2 < codes.max() + 1 <= len(table) / 2 for codes in (first, second))
    return repeat and not np.any(table.numbers[:, :2] % 1 > 0) and _once_each(first, second)


def _once_each(owners: Indices, features: Indices) -> bool:
    return len(np.unique(owners * (int(features.max()) + 1) + features)) == len(owners)
