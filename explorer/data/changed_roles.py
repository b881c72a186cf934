"""Checking the roles that a user gives, and moving a dataset's columns from one to another."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from explorer.core.errors import InputError
from explorer.core.progress import Progress, Step, silent
from explorer.core.wording import counted, listed, quoted
from explorer.data.dataset import Dataset
from explorer.data.found import ROLES, SINGLE_ROLES, Role, assigned, places_of
from explorer.data.kinds import kind_of
from explorer.data.labels import class_column_of, group_column_of, with_classes, with_ranges
from explorer.data.metadata import Columns
from explorer.data.names import require_distinct
from explorer.data.notes import Fact, Note, fact_of
from explorer.data.objects import Objects, cell_of, cells, is_table
from explorer.data.ranges import Cutting
from explorer.data.recipe import Recipe
from explorer.data.tables.layout import table_from_rows
from explorer.data.tables.objects import columns_as_objects
from explorer.data.tables.titles import positions_of
from explorer.data.taxonomy import is_lineage

_ENTRY = re.compile(r"(.+?)=\s*(\w+)\s*(?:,|$)")


def checked_roles(columns: Mapping[str, str] | str | None) -> dict[str, Role]:
    """The option `columns` as a mapping. It may be given as text: "time=ignore,a:b=compare"."""
    if isinstance(columns, str) and not _ENTRY.sub("", columns):
        columns = dict(_ENTRY.findall(columns))
    if not isinstance(columns, Mapping | None):
        raise InputError(
            f"columns cannot be {quoted(str(columns))}. Give each title with its role, as in "
            '"time=ignore".'
        )
    roles, known = {}, {str(role): role for role in ROLES}
    for key, role in (columns or {}).items():
        if str(role).lower() not in known:
            raise InputError(
                f"columns names the role {quoted(str(role))} for {quoted(str(key))}. Use one of "
                f"{listed(list(ROLES))}."
            )
        roles[str(key)] = known[str(role).lower()]
    return roles


def column_with(roles: Mapping[str, Role], role: Role, chosen: str | None = None) -> str | None:
    """The one column that has a role, or that was `chosen` for it by an option of its own."""
    titles = [title for title, its in roles.items() if its == role]
    if len({*titles, *([] if chosen is None else [chosen])}) > 1:
        rivals = listed([*titles, *([] if chosen is None else [chosen])])
        raise InputError(f"Only one column can have the role {role}. Choose among {rivals}.")
    return titles[0] if titles else chosen


def further_roles(old: Mapping[str, Role], new: Mapping[str, Role]) -> dict[str, Role]:
    """The roles of both, where the new ones override the old."""
    single = set(SINGLE_ROLES).intersection(new.values())
    return {key: role for key, role in old.items() if key not in new and role not in single} | {
        **new
    }


def titles_of(data: Dataset) -> list[str]:
    """All columns, in the order that a range of them follows."""
    features = data.objects.features if data.objects else ()
    return list(dict.fromkeys([*features, *data.metadata, *data.ignored]))


def require_known(data: Dataset, roles: Mapping[str, Role], others: Sequence[str] = ()) -> None:
    """Refuse a title that is none of the dataset's columns, and name the nearest that is."""
    titles = titles_of(data) if roles else []
    for key in roles:
        if not places_of(titles, key):
            titles = list(dict.fromkeys([*others, *titles]))
            near = get_close_matches(key, [*titles[:1000], *titles[-1000:]], 1)
            remedy = f"There are {listed(titles, 12)}." if titles else "Add a table of labels."
            raise InputError(
                f"There is no column {quoted(key)}. "
                + (f"Did you mean {quoted(near[0])}?" if near else remedy)
            )


def reassigned(data: Dataset, roles: Mapping[str, Role], progress: Progress = silent) -> Dataset:
    """Move columns between the objects, the metadata and the ignored ones. Nothing is measured."""
    if not roles:
        return data
    titles, objects = titles_of(data), data.objects
    role_of = {titles[at]: role for at, role in assigned(titles, roles).items()}
    compared = {title: at for at, title in enumerate(objects.features if objects else ())}
    leaving = [title for title, role in role_of.items() if role != "compare" and title in compared]
    coming = [t for t, role in role_of.items() if role == "compare" and t not in compared]
    texts = {**data.ignored, **data.metadata}
    if leaving or coming:
        if (
            objects is None
            or not is_table(objects)
            or (coming and kind_of(objects).has_ordered_columns)
            or (len(data.dissimilarities) and not data.recipe)
        ):
            raise InputError(
                f"These data are not compared column by column, so {listed(coming or leaving)} "
                "cannot join or leave the comparison. Open the file again, with that role."
            )
        for title in leaving:
            progress(Step(0, "Moving the columns"))
            texts[title] = _cells_of(objects, compared[title])
        objects = _with_columns(objects, set(leaving), {title: texts[title] for title in coming})
    metadata, ignored = dict(data.metadata), dict(data.ignored)
    for title, role in role_of.items():
        if role == "compare" and title in compared:
            continue
        home, former = (ignored, metadata) if role == "ignore" else (metadata, ignored)
        former.pop(title, None)
        home[title] = texts[title]
        if role == "compare":
            del metadata[title]
    names = data.names
    if key := column_with(role_of, "name"):
        require_distinct(names := metadata.pop(key), lambda row: f"row {row + 1}")
    ranges = tuple(r for r in data.ranges if r.column in metadata and r.title in metadata)
    return replace(
        data, names=names, objects=objects, metadata=metadata, ignored=ignored, ranges=ranges
    )


def _cells_of(objects: Objects, column: int) -> tuple[str, ...]:
    return tuple(cell_of(objects, row, column) for row in range(len(objects.items)))


def _with_columns(objects: Objects, leaving: set[str], coming: Columns) -> Objects:
    kept = [at for at, title in enumerate(objects.features) if title not in leaving]
    table, features = cells(objects)[:, kept], tuple(objects.features[at] for at in kept)
    levels = {new: objects.levels[at] for new, at in enumerate(kept) if at in objects.levels}
    lineages = tuple(objects.lineages[at] for at in kept) if objects.lineages else ()
    positions = None if objects.positions is None else objects.positions[kept]
    if coming:
        if positions is not None and positions_of(list(coming)) is None:
            raise InputError(
                f"Each title of a spectrum is a mass or wavelength, unlike {listed(list(coming))}. "
                'To compare such columns, open the file with content set to "features".'
            )
        # A column of ids keeps a row from being skipped as empty.
        rows = enumerate(zip(*coming.values(), strict=True), 1)
        lines = ((at, [f"row {at}", *row]) for at, row in rows)
        source = replace(table_from_rows("table", lines, ".", ["id", *coming]), unit="row")
        new = columns_as_objects(source, np.arange(1, source.width), objects.kind, whole=False)[0]
        levels |= {len(kept) + at: names for at, names in new.levels.items()}
        table, features = np.hstack([table, cells(new)]), features + new.features
        if objects.lineages:
            lineages += tuple(title if is_lineage(title) else "" for title in new.features)
        if positions is not None and new.positions is not None:
            order = np.argsort(positions := np.concatenate([positions, new.positions]))
            table, positions = table[:, order], positions[order]
            features = tuple(features[at] for at in order)
    if not features:
        raise InputError("That would leave no column to compare. Keep at least one.")
    table = np.ascontiguousarray(table)
    return replace(
        objects,
        items=table,
        features=features,
        levels=levels,
        lineages=lineages,
        positions=positions,
    )


def with_roles(
    data: Dataset,
    columns: Mapping[str, str] | str,
    progress: Progress = silent,
    ranges: Cutting | None = None,
) -> Dataset:
    """Give columns other roles, and measure the objects again if the compared ones change.

    A measure that was the default gives way to the default for the new columns.

    Parameters
    ----------
    data : Dataset
    columns : mapping of str to str
        As in `explorer.load`. A range follows the order compared, metadata, ignored.
    progress : callable, optional
        Receives each `Step`, and may raise `Cancelled`.
    ranges : int, list of float or "none", optional
        Cuts a new class column of measurements, as in `explorer.load`.

    Returns
    -------
    Dataset
        For `Study.use_roles`.

    Raises
    ------
    InputError
        If a title or a role is unknown, or a column cannot take its role.
    """
    from explorer.data.recipes.measuring import measured
    from explorer.data.recipes.planning import approximation_of

    changed = unmeasured(data, columns, ranges, progress)
    if changed.objects is data.objects or not changed.recipe:
        return changed
    rough = approximation_of(data.dissimilarities)
    return measured(changed, changed.recipe, progress, rough.landmarks if rough else "auto")


def unmeasured(
    data: Dataset, columns: Mapping[str, str] | str, ranges: Cutting | None, progress: Progress
) -> Dataset:
    """The quick part of `with_roles`. Its dissimilarities are still the old ones."""
    from explorer.data.recipes.measuring import recipe_for

    require_known(data, roles := checked_roles(columns))
    titles = titles_of(data)
    role_of = {titles[at]: role for at, role in assigned(titles, roles).items()}
    if "name" in role_of.values():
        raise InputError("A study keeps its objects' names. Open the file again for other ones.")
    changed = reassigned(data, role_of, progress)
    label, group = column_with(role_of, "class"), column_with(role_of, "replicate")
    if label or class_column_of(data) in role_of:
        changed, title = with_ranges(changed, label or "", ranges)
        changed = replace(with_classes(changed, title, None), groups=data.groups)
    if group or group_column_of(data) in role_of:
        changed = replace(changed, groups=with_classes(changed, "", group).groups)
    if changed.objects is data.objects or not (data.objects and changed.objects and data.recipe):
        return changed
    notes = [note for note in changed.notes if fact_of(note).topic != "roles"]
    if apart := plain_metadata(changed):
        notes.append(Note(f"Kept apart, and not compared: {listed(apart)}.", Fact("roles")))
    recipe = recipe_for(changed.objects) if data.recipe == recipe_for(data.objects) else data.recipe
    return replace(changed, notes=tuple(notes), recipe=recipe)


def plain_metadata(data: Dataset) -> list[str]:
    """The columns that are neither compared nor the class or the replicates."""
    used = {class_column_of(data), group_column_of(data), *(cut.title for cut in data.ranges)}
    unused = set(data.metadata).difference(used, data.objects.features if data.objects else ())
    return [title for title in data.metadata if title in unused]


def summary_of(data: Dataset, recipe: Recipe | None = None) -> str:
    """One sentence on what is compared and how, also for objects that are not yet measured."""
    from explorer.data.measures import measure_key, measure_of

    objects, recipe = data.objects, recipe or data.recipe
    if objects is None or (recipe is None and len(data.dissimilarities)):
        values = "distances" if data.kind == "distance" else "similarities"
        parts = [f"{counted(len(data), 'object')}, with ready {values}"]
    else:
        kind, count = kind_of(objects), len(objects.features)
        measure = measure_of(
            measure_key(recipe.measure if recipe else kind.default_measure(objects))
        )
        columns = counted(count, "taxon" if objects.lineages else kind.column_noun)
        on = f" on {columns}" if count else ""
        by = measure.title + " after the centred log-ratio" * bool(recipe and "clr" in recipe.steps)
        parts = [f"{counted(len(data), kind.object_noun)}, compared{on} by {by}"]
    if label := class_column_of(data):
        parts.append(f"{counted(len(data.classes.names), 'class')} from {quoted(label)}")
    if group := group_column_of(data):
        parts.append(f"replicates from {quoted(group)}")
    if apart := plain_metadata(data):
        parts.append(f"{counted(len(apart), 'column')} kept as metadata")
    if data.ignored:
        parts.append(f"{counted(len(data.ignored), 'column')} ignored")
    return "; ".join(parts) + "."
