"""A role for every column: name, class, replicate, compare, metadata or ignore.

The user's word comes first, then the format's. Of the other columns, those that identify or date
an object, or hold its class, are never compared. `blocks` says which of the rest are.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from explorer.core.arrays import Floats, Indices, spaced
from explorer.core.errors import InputError
from explorer.core.progress import Step
from explorer.core.wording import listed, quoted
from explorer.data.choices import ChoiceNeeded
from explorer.data.found import Request, Role, assigned
from explorer.data.metadata import (
    ColumnChoice,
    Columns,
    can_be_classes,
    candidates,
    chosen_columns,
)
from explorer.data.names import require_distinct
from explorer.data.notes import Fact, Note
from explorer.data.tables.table import Table
from explorer.data.tables.titles import is_moment, outer_columns, says

_MOST_LEVELS = 30
_MOST_CODES = 10
_DESCRIBING = ("name", "code", "class", "replicate", "remark", "taxonomy", "date")
_YEARS = (1900, 2040)
_SERIAL_DAYS = (20_000, 60_000)
_LEAST_ID = 10_000


@dataclass(frozen=True, eq=False)
class Survey:
    """What the columns are, before it is known which are compared."""

    given: Mapping[int, Role]
    """By the user or the format."""
    key: int | None
    """The column of names."""
    code: int | None
    """A column of numbers that was taken for classes by its place and its values."""
    numbers: Indices
    """The columns of numbers that could be compared."""


@dataclass(frozen=True, eq=False)
class Roles:
    """The columns, sorted by their roles. `choice` picks class and replicate among `columns`."""

    values: Indices
    """The compared columns."""
    key: int | None
    names: tuple[str, ...] | None
    columns: Columns
    ignored: Columns
    choice: ColumnChoice
    spare: Columns
    """Compared columns that the user might rather mean as the class."""
    notes: tuple[str, ...]
    each: Sequence[Role]


def given_roles(table: Table, request: Request) -> dict[int, Role]:
    """The roles that the format declares, and above these, those that the user has set."""
    asked: dict[str, Role] = {request.group_column or "": "replicate"}
    asked[request.label_column or ""] = "class"
    asked.pop("", None)
    given = assigned(table.headings, request.columns) | assigned(table.headings, asked)
    for at, role in table.roles.items():
        replaced = role in ("name", "class", "replicate") and role in given.values()
        given.setdefault(at, "metadata" if replaced else cast(Role, role))
    return given


def survey_of(table: Table, request: Request, taken: Collection[int] = ()) -> Survey:
    """Find the names, ids, dates and classes among the columns that are not `taken` as values."""
    given = given_roles(table, request)
    if table.only_values:
        return Survey(given, None, None, np.setdiff1d(np.arange(table.width), list(given)))
    free = np.ones(table.width, bool)
    free[np.asarray(taken, np.intp)] = free[list(given)] = False
    named = [at for at, role in given.items() if role == "name"]
    if len(named) > 1:
        titles = listed([table.headings[at] for at in named])
        raise InputError(f"Only one column can hold the names. Choose among {titles}.")
    key = named[0] if named else name_column(table, np.flatnonzero(~free), request.known)
    free[: table.described] = False
    for at in outer_columns(table.width):
        free[at] &= at != key and not table.worded[at] and not _describes(table, at)
    free &= ~table.worded
    free[_follow_up(table)] = False
    code = None
    offered = _offered(table, given, np.flatnonzero(~free).tolist(), taken, key)
    # Only in a narrow table can the user's word for another class turn codes into a feature.
    is_open = request.label_column is None or free.sum() > 20
    if is_open and "class" not in given.values() and not offered:
        code = _coded_class(table, np.flatnonzero(free))
    free[[] if code is None else [code]] = False
    free[[at for at, role in given.items() if role == "compare" and not table.worded[at]]] = True
    return Survey(given, key, code, np.flatnonzero(free))


def name_column(table: Table, taken: Collection[int], known: Collection[str] = ()) -> int | None:
    """A column with a fitting title, or else a first column in which nothing repeats."""
    outer = np.array(outer_columns(table.width))
    free = [
        at for at in outer[~np.isin(outer, np.asarray(taken))].tolist() if at != table.class_column
    ]
    titled = [at for at in free if says(table.title(at), "name", "feature name")]
    titled = [at for at in titled if not says(table.title(at), "taxonomy") or at == 0]
    worded = [at for at in free[:4] if table.worded[at] or says(table.title(at), "code")]
    first = [at for at in free[:1] if table.width > 1 and _is_id(table, at)]
    fit: list[tuple[int, bool, int, int]] = []
    for at in dict.fromkeys([*titled, *worded, *first, *free[:1]]):
        distinct = set(cells := table.text(at))
        matches = len(distinct.intersection(known))
        if at in titled or (at == 0 and table.titles and not table.titles[0]):
            # A few repeats are a slip to be reported; many make it a column of groups.
            named = 4 * len(distinct) > 3 * len(cells) or len(cells) < 5
            named &= table.worded[at] or not says(table.title(at), "feature name") or at == 0
        else:
            # Before a block of loci or taxa, words that seldom repeat are names with a slip.
            leads = at == 0 and table.worded[0] and len(taken) > _MOST_CODES
            slips = len(cells) // 10 if leads and not says(table.title(0), "replicate") else 0
            named = len(distinct) + slips >= len(cells) and "" not in distinct
            named &= not says(table.title(at), "class")
            named &= at in worded or at in first or (len(free) > 1 and matches == len(cells) > 4)
        if named:
            fit.append((matches, at not in first or at in titled, -len(fit), at))
    return max(fit)[-1] if fit else None


def _describes(table: Table, at: int) -> bool:
    """Whether a column of numbers holds ids, dates or the codes of classes."""
    title, values = table.title(at), table.numbers[:, at]
    if says(title, *_DESCRIBING) or _is_id(table, at):
        return True
    if says(title, "likely class") and has_few_levels(values):
        return True
    known = values[np.isfinite(values)]
    if not title or len(known) < 5 or title[-1].isdigit() or np.any(known % 1):
        return False
    low, high = _SERIAL_DAYS if says(title, "event") else _YEARS
    return bool(low <= known.min() and known.max() <= high)


def _follow_up(table: Table) -> list[int]:
    """The times to an endpoint such as death. They give it away, and no new patient has one."""
    outer = outer_columns(table.width)
    times = [at for at in outer if says(table.title(at), "follow-up") and not table.worded[at]]
    times = [at for at in times if len(set(table.text(at))) > _MOST_CODES]
    ends = (at for at in outer if at not in times and says(table.title(at), "endpoint"))
    return times if times and any(len(set(table.text(at))) <= _MOST_CODES for at in ends) else []


def _is_id(table: Table, at: int) -> bool:
    """Whether numbers only count the rows, or label them as plots and patient numbers do."""
    title, values = table.title(at), table.numbers[:, at]
    if table.titles and not title:
        return at == 0
    if table.worded[at] or not np.isfinite(values).all() or np.any(values % 1):
        return False
    if says(title, "place"):
        return True
    if at or len(table) < 5 or says(title, "time", "position"):
        return False
    is_large = np.median(table.numbers[:, :2], axis=0) >= _LEAST_ID
    if not title and is_large.tolist() == [True, False]:
        return 4 * len(np.unique(values)) > 3 * len(values)
    return bool(np.all(np.diff(values) == 1))


def has_few_levels(values: Floats) -> bool:
    """Whole numbers that repeat, as the codes of classes do."""
    given = values[np.isfinite(values)]
    levels = np.unique(given)
    return bool(1 < len(levels) <= max(2, len(given) / 2) and np.all(levels == np.round(levels)))


def _coded_class(table: Table, numbers: Indices) -> int | None:
    """A last column "y"; or without a header, an end column that is unlike all the others."""
    if table.titles:
        titles = [table.titles[at].casefold() for at in outer_columns(table.width)]
        last = table.width - 1
        is_y = titles[-1] == "y" and "x" not in titles and last in numbers[-1:] and last > 1
        return last if is_y and has_few_levels(table.numbers[:, last]) else None
    if len(numbers) < 3:
        return None
    others = table.numbers[:, spaced(numbers[1:-1], 40)]
    levels = np.array([len(np.unique(column)) for column in others.T])
    usual = np.quantile(levels[levels > 1], 0.1) if np.any(levels > 1) else 0
    is_curve = len(numbers) > 20 and np.mean(others > np.floor(others)) > 0.5
    fit = []
    for at in numbers[[0, -1]].tolist():
        column = table.numbers[:, at]
        if np.isfinite(column).all() and not np.any(column % 1):
            count = len(np.unique(column))
            if (is_curve and not at) or (has_few_levels(column) and 2 * count <= usual):
                # The UCR archive puts the class before each series.
                fit.append((0 if len(numbers) > 20 and not at else count, at))
    return min(fit)[1] if fit else None


def roles_of(
    table: Table,
    request: Request,
    compared: Collection[int],
    survey: Survey | None = None,
    *,
    categories: bool = False,
) -> Roles:
    """Give the columns that are not `compared` their roles. `categories` are compared too."""
    survey = survey or survey_of(table, request, compared)
    headings, given, key, notes = table.headings, survey.given, survey.key, []
    each = np.full(table.width, "metadata", object)
    each[np.asarray(compared, np.intp)] = "compare"
    each[[] if key is None else [key]] = "name"
    for at, role in given.items():
        each[at] = "metadata" if role in ("class", "replicate") else role
    kept = np.flatnonzero(each == "metadata").tolist()
    columns = _texts(table, kept, request)
    choice = _choice(table, request, survey, columns, kept, categories)
    if survey.code is not None:
        called = _called(table, survey.code)
        notes.append(f"The whole numbers in {called} were taken as classes, not as values.")
    if categories:
        each[[at for at in kept if at not in given and _is_category(table, at, choice)]] = "compare"
    unused = [headings[at] for at in kept if each[at] == "metadata"]
    if unused := [title for title in unused if title not in (choice.label, choice.group)]:
        notes.append(Note(f"Kept apart, and not compared: {listed(unused)}.", Fact("roles")))
    if late := [headings[at] for at in _follow_up(table) if at in kept and at not in given]:
        why = "A time of follow-up gives the outcome away, and new patients have none"
        notes.append(Note(f"{why}: {listed(late)}.", Fact("roles")))
    is_plain = key is None or key in given or table.worded[key]
    if key is not None and not is_plain and not says(table.title(key), "name", "code"):
        notes.append(f"The numbers in {_called(table, key)} were read as names.")
    values = np.flatnonzero(each == "compare")
    ends = values if len(values) < 60 else values[[0, 1, -2, -1]]
    spare = _texts(table, [at for at in ends if has_few_levels(table.numbers[:, at])], request)
    ignored = _texts(table, np.flatnonzero(each == "ignore").tolist(), request)
    names = None if key is None else _names(table, key)
    return Roles(values, key, names, columns, ignored, choice, spare, tuple(notes), each.tolist())


def _texts(table: Table, columns: Sequence[int], request: Request) -> Columns:
    texts = {}
    for at in columns:
        request.progress(Step(1, "Reading the columns"))
        texts[table.headings[at]] = table.text(at)
    return texts


def _names(table: Table, key: int) -> tuple[str, ...]:
    try:
        require_distinct(names := table.text(key), table.place)
    except InputError as error:
        title = table.headings[key]
        choices = {
            f"{title}=replicate": "Rows that share one are replicates",
            f"{title}=metadata": "They are only metadata",
        }
        raise ChoiceNeeded("columns", f"{error} Or are these no names?", choices) from None
    return names


def _called(table: Table, at: int) -> str:
    return f"the column {quoted(table.title(at))}" if table.title(at) else f"column {at + 1}"


def _offered(
    table: Table,
    given: Mapping[int, Role],
    columns: Sequence[int],
    taken: Collection[int] = (),
    key: int | None = None,
) -> list[int]:
    """Those of the columns that could hold the classes. Dates and amounts do not."""
    return [
        at
        for at in np.setdiff1d(columns, np.asarray(taken, np.intp)).astype(int).tolist()
        if at not in given and at != key and _sorts_objects(table, at)
    ]


def _sorts_objects(table: Table, at: int) -> bool:
    title, values = table.title(at), table.numbers[:, at]
    if table.worded[at]:
        if says(title, "class"):
            return True
        cells = table.text(at)
        is_other = says(title, "remark", "replicate", "code", "date") or _holds_dates(cells)
        return not is_other and can_be_classes(cells)
    levels = np.unique(values[np.isfinite(values)])
    are_codes = not np.any(levels % 1) and 0 < len(levels) <= max(_MOST_LEVELS, len(table) / 4)
    is_titled = says(title, "class") or (says(title, "likely class") and has_few_levels(values))
    return are_codes and is_titled


def _holds_dates(cells: Sequence[str]) -> bool:
    sample = [cell for cell in spaced(cells, 50) if cell]
    return 2 * sum(map(is_moment, sample)) > len(sample)


def _choice(
    table: Table,
    request: Request,
    survey: Survey,
    columns: Columns,
    kept: Sequence[int],
    among_features: bool,
) -> ColumnChoice:
    """The class is the one column whose title says so, or the only one that can be it."""
    headings, given = table.headings, survey.given
    declared = {role: headings[at] for at, role in given.items()}
    label = declared.get("class") if request.label_column is None else request.label_column
    group = declared.get("replicate") if request.group_column is None else request.group_column
    plain = {headings[at] for at, role in given.items() if role == "metadata"}
    usable = {title: cells for title, cells in columns.items() if title not in plain}
    if label is not None:
        return chosen_columns(usable, (), label, group)
    offered = _offered(table, given, kept) if survey.code is None else [survey.code]
    named = [at for at in offered if says(table.title(at), "class") or at == survey.code]
    likely = [at for at in offered if says(table.title(at), "likely class")]
    if among_features:
        # Amid other features, "chest pain type" is one of them.
        ends = (int(survey.key == 0), table.width - 1)
        likely = [at for at in likely if at in ends or says(table.title(at), "outcome")]
    best = named or [at for at in likely if says(table.title(at), "outcome")] or likely or offered
    usual = table.class_column
    if usual is not None and usual in kept and usual not in given and not named:
        offered = best = sorted({usual, *(at for at in best if says(table.title(at), "outcome"))})
    is_open = among_features and not (named or likely) and usual is None
    coded = _coded_ends(table, survey, bool(best)) if is_open else []
    if len(best) > 1 or coded:
        rivals = sorted({*(named or offered), *coded})
        choices = candidates({headings[at]: table.text(at) for at in rivals})
        choices = {headings[at]: choices.get(headings[at], "") for at in rivals}
        choices |= {"": "no classes"} if len(choices) == 1 else {}
        question = ChoiceNeeded("label_column", "Which column holds the classes?", choices)
        choice = chosen_columns(usable, (), "", group)
        return replace(choice, notes=(), guessed=True, question=choice.question or question)
    choice = chosen_columns(usable, (), headings[best[0]] if best else "", group)
    if best and not named:
        note = f"The column {quoted(choice.label)} was taken as the class."
        return replace(choice, notes=(note, *choice.notes), guessed=True)
    return choice


def _coded_ends(table: Table, survey: Survey, has_rival: bool) -> list[int]:
    """Those of the first and the last compared column that may be codes, whatever their titles."""
    numbers, last = survey.numbers.tolist(), table.width - 1

    def levels(at: int) -> int:
        column = table.numbers[:, at]
        is_coded = has_few_levels(column) and (count := len(set(table.text(at)))) <= _MOST_CODES
        return count if is_coded else 0

    coded = [at for at in spaced(numbers, 40) if levels(at)]
    ends = [at for at in numbers[:1] + numbers[1:][-1:] if at not in survey.given and levels(at)]
    # Codes stand out among measurements. Among other codes, only an outcome's place tells.
    if len(numbers) > 2 and len(table) >= 20 and len(ends) == 1 and set(coded) <= set(ends):
        return ends
    is_outcome = last in ends and (not table.titles or (has_rival and levels(last) == 2))
    return [last] * is_outcome


def _is_category(table: Table, at: int, choice: ColumnChoice) -> bool:
    """A column of a few words is a feature, unless it might give the class away."""
    title = table.headings[at]
    if not table.worded[at] or title in (choice.label, choice.group) or says(title, *_DESCRIBING):
        return False
    levels = set(cells := table.text(at))
    if not 1 < len(levels) <= max(2, len(table) / 2) or _holds_dates(cells):
        return False
    if choice.label not in table.headings:
        return not says(title, "outcome")
    classes = table.text(table.headings.index(choice.label))
    is_another_name = len(set(zip(cells, classes, strict=True))) == len(levels) >= len(set(classes))
    return not (is_another_name and len(table) >= 10)
