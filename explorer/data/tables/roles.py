"""Which columns of a table name the objects, describe them, or are the objects."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.wording import listed, quoted
from explorer.data.found import Request
from explorer.data.metadata import ColumnChoice, Columns, can_be_classes, chosen_columns
from explorer.data.names import require_distinct
from explorer.data.tables.cells import says
from explorer.data.tables.table import Table

_MOST_LEVELS = 30
_MOST_SPARE = 30
_DESCRIBING = ("name", "code", "class", "replicate", "remark", "taxonomy")


@dataclass(frozen=True)
class Roles:
    """`values` are the positions of the columns that are left to compare objects by."""

    names: tuple[str, ...] | None
    columns: Columns
    choice: ColumnChoice
    values: list[int]
    spare: Columns
    notes: tuple[str, ...]


def name_column(table: Table, taken: Collection[int], known: Collection[str] = ()) -> int | None:
    """A column with a fitting title, or else a first column in which nothing repeats."""
    free = [at for at in range(table.width) if at not in taken]
    titled = [at for at in free if says(table.title(at), "name", "feature name")]
    titled = [at for at in titled if not says(table.title(at), "taxonomy") or at == 0]
    worded = [at for at in free[:4] if table.worded[at] or says(table.title(at), "code")]
    first = [at for at in free[:1] if _is_numbering(table, at) and len(free) > 1]
    fit: list[tuple[int, bool, int, int]] = []
    for at in dict.fromkeys([*titled, *worded, *first, *free[:1]]):
        distinct = set(cells := table.text(at))
        matches = len(distinct.intersection(known))
        if at in titled or (at == 0 and table.titles and not table.titles[0]):
            # A few repeats are a slip to be reported; many make it a column of groups.
            named = 4 * len(distinct) > 3 * len(cells) or len(cells) < 5
            named &= table.worded[at] or not says(table.title(at), "feature name") or at == 0
        else:
            named = len(distinct) == len(cells) and not says(table.title(at), "class")
            named &= at in worded or at in first or (len(free) > 1 and matches == len(cells) > 4)
        if named:
            fit.append((matches, at not in first or at in titled, -len(fit), at))
    return max(fit)[-1] if fit else None


def _is_numbering(table: Table, at: int) -> bool:
    values = table.numbers[:, at]
    if table.titles and not table.titles[at]:
        return at == 0
    if says(table.title(at), "place"):
        return not table.worded[at] and bool(np.all(values == np.floor(values)))
    if at or len(table) < 5 or says(table.title(at), "time", "position"):
        return False
    return bool(values[0] == np.floor(values[0]) and np.all(np.diff(values) == 1))


def has_few_levels(values: Floats) -> bool:
    """Whole numbers that repeat, as the codes of classes do."""
    given = values[np.isfinite(values)]
    levels = np.unique(given)
    return bool(1 < len(levels) <= max(2, len(given) / 2) and np.all(levels == np.round(levels)))


def _untitled_class(table: Table, values: Sequence[int]) -> int | None:
    """Codes at one end of a table, where nothing else looks like them; or a last column "y"."""
    if len(values) < 3:
        return None
    if table.titles:
        is_y = table.titles[values[-1]].casefold() == "y" and "x" not in map(
            str.lower, table.titles
        )
        return values[-1] if is_y and has_few_levels(table.numbers[:, values[-1]]) else None
    for at, beside in ((values[0], values[1:4]), (values[-1], values[-4:-1])):
        column = table.numbers[:, at]
        if np.isnan(column).any() or np.any(column != np.round(column)):
            continue
        others = table.numbers[:, beside]
        if len(values) > 20 and np.mean(others > np.floor(others)) > 0.9:
            return at
        if has_few_levels(column) and not any(map(has_few_levels, others.T)):
            return at
    return None


def roles_of(
    table: Table, request: Request, taken: Collection[int] = (), *, categories: bool = False
) -> Roles:
    """`taken` columns are in use already. With `categories`, columns of words can be values."""
    if table.only_values:
        return Roles(None, {}, ColumnChoice(), list(range(table.width)), {}, ())
    headings, notes = table.headings, []
    asked = {
        (title or "").strip().casefold() for title in (request.label_column, request.group_column)
    }
    chosen = [at for at, title in enumerate(headings) if title.casefold() in asked]
    chosen += [] if table.class_column is None else [table.class_column]
    key = name_column(table, [*taken, *chosen], request.known)
    rest = [at for at in range(table.width) if at != key and at not in taken]
    coded = [
        at
        for at in rest
        if not table.worded[at]
        and says(headings[at], "likely class")
        and has_few_levels(table.numbers[:, at])
    ]
    apart = {at for at in rest if says(headings[at], *_DESCRIBING) or _is_numbering(table, at)}
    apart |= {*coded, *chosen, *(at for at in rest if table.worded[at] or at < table.described)}
    offered = [at for at in sorted(apart) if not says(headings[at], "remark")]
    code = table.class_column
    # Only in a narrow table can the user's word for another class turn codes into a feature.
    open_to_guess = code is None and (request.label_column is None or len(rest) > 20)
    if open_to_guess and not any(can_be_classes(table.text(at)) for at in offered):
        code = _untitled_class(table, [at for at in rest if at not in apart])
    if code is not None and code not in apart:
        apart.add(code)
        offered.append(code)
        notes.append(
            f"The whole numbers in {_called(table, code)} were taken as classes, not as values."
        )
    columns = {headings[at]: table.text(at) for at in sorted(apart)}
    choice = _choice(table, columns, offered, request, code)

    values = [at for at in rest if at not in apart]
    if categories:
        values += [at for at in sorted(apart) if _is_category(table, at, choice, request)]
    ends = dict.fromkeys(
        [*values[:_MOST_SPARE], *values[-2:]] if len(values) < 60 else [*values[:2], *values[-2:]]
    )
    spare = {
        headings[at]: table.text(at)
        for at in ends
        if at not in apart and has_few_levels(table.numbers[:, at])
    }
    in_use = {choice.label, choice.group, *(headings[at] for at in values if at in apart)}
    if unused := [title for title in columns if title not in in_use]:
        notes.append(f"Kept apart, and not compared: {listed(unused)}.")
    if key is not None and not table.worded[key] and not says(table.title(key), "name", "code"):
        notes.append(f"The numbers in {_called(table, key)} were read as names.")
    names = None if key is None else table.text(key)
    require_distinct(names or (), table.place)
    return Roles(names, columns, choice, sorted(values), spare, tuple(notes))


def _called(table: Table, at: int) -> str:
    return f"the column {quoted(table.title(at))}" if table.title(at) else f"column {at + 1}"


def _choice(
    table: Table, columns: Columns, offered: Sequence[int], request: Request, code: int | None
) -> ColumnChoice:
    offered = [at for at in offered if at == code or not _is_measurement(table, at)]
    titles = [table.headings[at] for at in offered]
    titles = [title for title in titles if title != request.group_column]
    label, note = request.label_column, None
    if label is None:
        fit = [title for title in titles if can_be_classes(columns[title])]
        named = [
            table.headings[at] for at in offered if says(table.title(at), "class") or at == code
        ]
        likely = named or [title for title in fit if says(title, "likely class")]
        titles = likely or [title for title in fit if not says(title, "replicate", "code")]
        label = titles[0] if len(titles) == 1 else None if titles else ""
        if label and not named:
            note = f"The column {quoted(label)} was taken as the class."
    choice = chosen_columns(columns, titles, label, request.group_column)
    if note:
        return replace(choice, notes=(note, *choice.notes), guessed=True)
    return choice


def _is_measurement(table: Table, at: int) -> bool:
    """A "target" may be a quantity to predict, which is neither a class nor a feature."""
    if table.worded[at]:
        return False
    levels = np.unique(table.numbers[:, at])
    return bool(
        np.any(levels > np.floor(levels)) or len(levels) > max(_MOST_LEVELS, len(table) / 4)
    )


def _is_category(table: Table, at: int, choice: ColumnChoice, request: Request) -> bool:
    """A column of a few words is a feature, unless it might give the class away."""
    title = table.headings[at]
    if not table.worded[at] or title in (choice.label, choice.group) or title in request.known:
        return False
    if says(title, *_DESCRIBING, "likely class"):
        return False
    levels = set(cells := table.text(at))
    if not 1 < len(levels) <= min(_MOST_LEVELS, max(2, len(table) / 2)):
        return False
    if choice.label not in table.headings:
        return True
    classes = table.text(table.headings.index(choice.label))
    is_another_name = len(set(zip(cells, classes, strict=True))) == len(levels) >= len(set(classes))
    return not (is_another_name and len(table) >= 10)
