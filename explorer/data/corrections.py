"""What a user's correction of a reading means for its options, and for a dataset's roles."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from explorer.data.changed_roles import checked_roles, titles_of
from explorer.data.choices import ChoiceNeeded
from explorer.data.dataset import Dataset
from explorer.data.found import SINGLE_ROLES, Grid, Role, places_of
from explorer.data.importing import ImportOptions
from explorer.data.labels import class_column_of, group_column_of
from explorer.data.objects import cell_of, is_table
from explorer.data.understanding import Understanding

ROLE_OPTIONS: Mapping[str, Role] = {"label_column": "class", "group_column": "replicate"}
_OF_COUNTS = ("rank", "least_depth")
_OF_A_MATRIX = ("kind", "missing", "triangle", "top")
# What was said about one reading of a file would be refused under another.
_OUTDATED = {
    "header": ("content", "transpose", *_OF_COUNTS, *_OF_A_MATRIX),
    "sheet": ("header", "content", "transpose", *_OF_COUNTS, *_OF_A_MATRIX),
    "content": ("average", *_OF_COUNTS, *_OF_A_MATRIX),
    "transpose": _OF_COUNTS,
    "triangle": ("top",),
    "kind": ("top",),
}
_LONGEST_LIST = 3


def with_option(
    options: ImportOptions, understood: Understanding, option: str, value: Any
) -> ImportOptions:
    """Set one option, and forget what that outdates."""
    if role := ROLE_OPTIONS.get(option):
        if value:
            return with_role(options, understood, [value], role)
        held = [title for title, its in understood.roles.items() if its == role]
        return replace(with_role(options, understood, held, "metadata"), **{option: value})
    changes: dict[str, Any] = dict.fromkeys(_OUTDATED.get(option, ()))
    # Unless the same holds as before, each of these gives the table other columns.
    reshapes = {
        "sheet": value != understood.sheet,
        "header": True,
        "transpose": str(value) != str(understood.transposed),
        "content": (value == "matrix") != (understood.content == "matrix"),
    }
    if option == "labels":
        options = _with_roles_of(options, set(understood.label_grid.titles), keep=False)
    elif reshapes.get(option):
        lasting = understood.label_grid.titles if options.labels else ()
        options = _with_roles_of(options, set(lasting), keep=True)
    elif option in reshapes:
        changes = {}
    return replace(options, **changes | {option: value})


def with_answer(
    options: ImportOptions, understood: Understanding, question: ChoiceNeeded, choice: str
) -> ImportOptions:
    """As `ImportOptions.answered`, where the user may have given roles already."""
    if question.option in ROLE_OPTIONS:
        return with_option(options, understood, question.option, choice)
    return options.answered(question, choice)


def _with_roles_of(options: ImportOptions, titles: set[str], keep: bool) -> ImportOptions:
    """Keep only the roles of these columns, or only those of the others."""
    columns = checked_roles(options.columns)
    columns = {key: role for key, role in columns.items() if (key in titles) == keep}
    label, group = (
        title if title and (title in titles) == keep else None
        for title in (options.label_column, options.group_column)
    )
    ranges = options.ranges if label or "class" in columns.values() else None
    return replace(options, columns=columns, label_column=label, group_column=group, ranges=ranges)


def with_role(
    options: ImportOptions, understood: Understanding, titles: Sequence[str], role: Role
) -> ImportOptions:
    """Give some columns of the file or of its sample sheet a role."""
    before = understood.roles
    own = understood.grid.titles if understood.grid.roles else ()
    entries = role_entries(own, before, titles, role)
    changed = options.with_roles(entries)
    for option, single in ROLE_OPTIONS.items():
        if role != single and any(before.get(title) == single for title in entries):
            # Left open, it would be guessed again.
            none: dict[str, Any] = {option: ""}
            changed = replace(changed, **none)
    if role == "class" or understood.label_column in entries:
        changed = replace(changed, ranges=None)
    # A part of the names is a column only while it is the class or the replicates.
    columns = {
        key: its
        for key, its in checked_roles(changed.columns).items()
        if key not in understood.parts_in_use or its in SINGLE_ROLES
    }
    return replace(changed, columns=columns)


def role_entries(
    order: Sequence[str], before: Mapping[str, Role], titles: Collection[str], role: Role
) -> dict[str, Role]:
    """The entries for the option `columns` that give these titles a role.

    Neighbours in `order` become one range. A column that loses its role as the class, the name
    or the replicates becomes metadata, so that it is never compared unasked.
    """
    chosen, entries = set(titles), dict[str, Role]()
    if role in SINGLE_ROLES:
        entries |= {title: "metadata" for title, its in before.items() if its == role}
    marked = [title in chosen for title in order]
    for is_chosen, places in groupby(range(len(order)), marked.__getitem__):
        if is_chosen and len(run := list(places)) > _LONGEST_LIST:
            key = f"{order[run[0]]}:{order[run[-1]]}"
            if places_of(order, key) == range(run[0], run[-1] + 1):
                entries[key] = role
                chosen -= {order[at] for at in run if before[order[at]] not in SINGLE_ROLES}
    return entries | {title: role for title in titles if title in chosen}


def has_roles(data: Dataset) -> bool:
    """Whether a dataset has any column that can be given a role."""
    is_compared = bool(data.compared_columns and data.objects and is_table(data.objects))
    return is_compared or bool(data.metadata or data.ignored)


def roles_in(data: Dataset) -> dict[str, Role]:
    """The role of each column of a dataset."""
    roles: dict[str, Role] = dict.fromkeys(data.metadata, "metadata")
    roles |= dict.fromkeys(data.ignored, "ignore")
    if data.objects and is_table(data.objects):
        roles |= dict.fromkeys(data.compared_columns, "compare")
    roles |= {group_column_of(data) or "": "replicate", class_column_of(data) or "": "class"}
    roles.pop("", None)
    return roles


def grid_of(data: Dataset) -> Grid:
    """A dataset as a table: what describes the objects, and then what is compared."""
    roles, texts, objects = roles_in(data), {**data.ignored, **data.metadata}, data.objects
    titles, places = list(roles), {title: at for at, title in enumerate(titles_of(data))}

    def cell(row: int, column: int) -> str:
        if (title := titles[column]) in texts:
            return texts[title][row]
        assert objects
        return cell_of(objects, row, places[title])

    return Grid(titles, len(data), cell, list(roles.values()), data.names)
