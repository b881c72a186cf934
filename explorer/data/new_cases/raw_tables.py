"""New objects in a table. What its columns are follows from the known objects, not from guesses."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from explorer.core.errors import InputError
from explorer.core.wording import counted, listed, quoted
from explorer.data.alignments import as_answered
from explorer.data.categories import categories
from explorer.data.found import Found, Request, Role
from explorer.data.kinds import kind_of
from explorer.data.kinds.alleles import are_alleles
from explorer.data.kinds.tables import feature_places, with_uncounted
from explorer.data.names import require_distinct, unguarded
from explorer.data.new_cases.arrival import Arrival, Known
from explorer.data.notes import Fact, Note, find_fact
from explorer.data.objects import Objects, is_table, lengths
from explorer.data.tables.alleles import new_alleles, profiles_in
from explorer.data.tables.objects import found_in
from explorer.data.tables.orientation import taxon_table
from explorer.data.tables.roles import name_column
from explorer.data.tables.table import Table
from explorer.data.tables.titles import says
from explorer.data.taxonomy import at_rank

_UNTITLED = re.compile(r"(column|row) (\d+)")
_DESCRIBING = ("name", "code", "class", "replicate", "remark")


def has_named_features(objects: Objects) -> bool:
    return is_table(objects) and not all(map(_UNTITLED.fullmatch, objects.features))


def names_features(names: Sequence[str], objects: Objects) -> bool:
    """Whether at least half of the known features are among the names."""
    places = feature_places(names, objects.features)
    return has_named_features(objects) and 2 * int(np.sum(places >= 0)) >= len(places)


def has_known_width(values: int, objects: Objects) -> bool:
    """Whether so many columns could be objects that go by position, beside a class or a group."""
    if not kind_of(objects).comes_in_rows or has_named_features(objects):
        return False
    sizes = lengths(objects)[:1] if is_table(objects) else lengths(objects)
    return bool(np.isin(values - np.arange(3), sizes).any())


def objects_in(table: Table, known: Known) -> Arrival:
    like = known.data.objects
    assert like is not None
    if kind_of(like).is_text:
        return _strings(table, known, like)
    request = Request(like.kind, label_column="", group_column="")
    if like.rank or like.lineages or (kind_of(like).has_amounts and taxon_table(table, request)):
        return _taxa(table, known, like)
    if are_alleles(like) and (profiles := profiles_in(table, request)):
        objects = new_alleles(profiles.table, profiles.loci, known.data)
        return _described(profiles.table, objects, profiles.loci, known)
    if not table.titles and len(table) > 1 and names_features(_first_row(table), like):
        table = _with_header(table)
    down = names_features(first := table.text(0), like) and len(set(first)) == len(first)
    if down and not names_features(table.titles or (), like):
        kept = [at for at in range(1, table.width) if not np.isnan(table.numbers[:, at]).all()]
        table = table.swapped(kept, first)
    if names_features(table.titles or (), like):
        return _by_name(table, known, like)
    if not table.titles and not has_named_features(like) and (is_table(like) or not like.features):
        return _by_position(table, known, like)
    return _as_the_reader_sees_it(table, known, request)


def of_found(found: Found, known: Known) -> Arrival:
    columns = {**found.spare, **found.ignored, **found.columns}
    title = known.class_title(list(columns)) or (found.choice.label if found.choice else "")
    labels = known.spelled(columns[title]) if title in columns else None
    # A folder's name, or a column that the reader guessed, may be anything.
    if labels and not says(title, "class") and set(labels).isdisjoint(known.data.classes.names):
        labels = None
    # An alignment's gaps mean something only among the columns of a known one.
    keeps_gaps = found.objects.aligned and bool(known.objects and known.objects.aligned)
    objects, notes = as_answered(found.objects, keeps_gaps)
    return Arrival(found.names, objects, None, labels, (*found.notes, *notes), columns)


def of_sparse_counts(found: Found, known: Known, like: Objects) -> Arrival:
    """Of a format that lists only what was found. Most counts must be of known features."""
    if like.rank and like.lineages:
        found = _at_known_rank(found, like)
    arrival, totals = of_found(found, known), np.sum(found.objects.items, axis=0)
    places = feature_places(found.objects.features, like.features)
    if places.min() >= 0 or 2 * totals[places[places >= 0]].sum() <= totals.sum():
        return arrival
    absent = counted(int(np.sum(places < 0)), "known feature")
    note = f"The table lacks {absent}, which the new samples were taken not to have."
    objects = with_uncounted(found.objects, like)
    return replace(arrival, objects=objects, notes=(*arrival.notes, note))


def _taxa(table: Table, known: Known, like: Objects) -> Arrival:
    """A table of taxa lists only those that were found, and is reshaped as the known one was."""
    if not like.rank and feature_places(table.titles or (), like.features).min() >= 0:
        return _by_name(table, known, like)
    data, titles = known.data, set(table.headings)
    columns: dict[str, Role] = dict.fromkeys(data.metadata, "metadata")
    columns |= dict.fromkeys(data.ignored, "ignore")
    columns |= {title: "compare" for title in like.features if title in titles}
    # Unlike a whole study, a single new sample does not show which way round its table is.
    transpose = True if table.width == 2 and len(table) > 1 else None
    label = known.class_title(table.titles or ()) or ""
    features = () if like.rank else like.features
    request = Request(like.kind, transpose, label, "", features=features, columns=columns)
    found = found_in(table, replace(request, rank=None if like.lineages else like.rank or None))
    return of_sparse_counts(found, known, like)


def _at_known_rank(found: Found, like: Objects) -> Found:
    """Taxa are matched by their lineages, since their short names depend on the table."""
    if not found.objects.lineages:
        if names_features(found.objects.features, like):
            return found
        raise InputError(
            f"The study compares taxa by {like.rank}, but the new table has no taxonomy. Give it "
            "the lineages, as the study's own table had them."
        )
    objects, notes = at_rank(found.objects, like.rank)
    name_of, taken = dict(zip(like.lineages, like.features, strict=True)), set(like.features)
    features = tuple(
        name_of.get(lineage, lineage if title in taken else title)
        for title, lineage in zip(objects.features, objects.lineages, strict=True)
    )
    return replace(found, objects=replace(objects, features=features), notes=(*found.notes, *notes))


def _first_row(table: Table) -> tuple[str, ...]:
    first = table.part([0], range(table.width))
    return tuple(first.text(at)[0] for at in range(table.width))


def _with_header(table: Table) -> Table:
    """Among words, or above a single row, a header is easily taken for an object."""
    rest = table.part(range(1, len(table)), range(table.width))
    return replace(rest, titles=_first_row(table), notes=table.notes)


def _described(
    table: Table, objects: Objects, used: Collection[int], known: Known, *notes: str
) -> Arrival:
    """With the names and the classes in the columns that are not `used`."""
    used = set(used)
    rest = {table.headings[at]: at for at in range(table.width) if at not in used}
    label = rest.get(known.class_title(list(rest) if table.titles else []) or "")
    if label is None and not table.titles:
        classes = set(known.data.classes.names)
        fitting = (at for at in rest.values() if classes & set(known.spelled(table.text(at)) or ()))
        label = next(fitting, None)
    key = name_column(table, [*used, *([] if label is None else [label])])
    names = None if key is None else tuple(map(unguarded, table.text(key)))
    require_distinct(names or (), table.place)
    columns = {title: table.text(at) for title, at in rest.items() if at != key}
    unused = [title for title, at in rest.items() if at not in (key, label)]
    unused = [title for title in unused if title not in known.data.ignored]
    if unused and not known.joining:
        notes += (
            f"The study does not compare these columns, so they were not used: {listed(unused)}.",
        )
    labels = None if label is None else known.spelled(table.text(label))
    return Arrival(names, objects, None, labels, (*table.notes, *notes), columns)


def _strings(table: Table, known: Known, like: Objects) -> Arrival:
    usual = float(np.median(lengths(like)[:200]))
    source = find_fact(known.data.notes, "string column")
    if not table.titles and len(table) > 1 and source and source.name in _first_row(table):
        table = _with_header(table)

    def fit(at: int) -> tuple[bool, float]:
        length = np.median([len(cell) for cell in table.text(at)[:200]])
        return says(table.title(at), "sequence", "text"), -abs(np.log((length + 1) / (usual + 1)))

    offered = [
        at
        for at in range(table.width)
        if says(table.title(at), "sequence", "text")
        or (table.worded[at] and not says(table.title(at), *_DESCRIBING))
    ]
    titled = any(says(title, "sequence", "text") for title in table.titles or ())
    if not offered or (not titled and np.sum(~table.worded) > max(8, 4 * len(offered))):
        raise InputError(
            f"The table has no column of {like.kind}, nor dissimilarities under the names of the "
            f"study's objects, such as {listed(known.data.names[:3])}. Give one or the other."
        )
    column = max(offered, key=fit)
    table.require_filled(column, cells := table.text(column))
    items, notes = kind_of(like).spell_like(cells, like)
    if not titled and len(offered) > 1:
        notes.append(f"The {like.kind} were taken from {quoted(table.headings[column])}.")
    return _described(table, Objects(like.kind, items), [column], known, *notes)


def _by_name(table: Table, known: Known, like: Objects) -> Arrival:
    titles = table.titles or ()
    places = feature_places(titles, like.features)
    if places.min() < 0:
        if like.positions is not None and len(titles) > 50:
            # Another instrument's grid, which shares some masses.
            return _as_the_reader_sees_it(table, known, Request(like.kind, False, "", ""))
        absent = [name for name, at in zip(like.features, places, strict=True) if at < 0]
        raise InputError(f"The new objects lack the columns {listed(absent)}. Add them.")
    wanted = {titles[at] for at in places}
    repeated = [at for at, title in enumerate(titles) if title in wanted]
    if len(repeated) > len(places) and len(set(like.features)) == len(like.features):
        require_distinct([titles[at] for at in repeated], lambda at: f"column {repeated[at] + 1}")
    return _from_columns(table, places.tolist(), known, like)


def _by_position(table: Table, known: Known, like: Objects) -> Arrival:
    """A table without a header, with or without the columns that describe the known objects."""
    columns = [at for at in range(table.width) if not table.worded[at] or like.levels]
    if kind_of(like).has_any_length:
        sizes = np.unique(lengths(like))
        firsts = set(known.spelled(table.text(0)) or ())
        if "column 1" in known.data.metadata and not table.worded[0]:
            is_class = bool(firsts) and firsts <= set(known.data.classes.names)
            fixed = len(sizes) == 1 and len(columns) - sizes[0] in (0, 1)
            columns = columns[int(len(columns) > sizes[0] if fixed else is_class) :]
        values = replace(table.part(range(len(table)), columns), titles=None, only_values=True)
        found = found_in(values, Request(like.kind, False, "", ""))
        return _described(table, found.objects, columns, known, *found.notes)
    if not is_table(like):
        return _as_the_reader_sees_it(table, known, Request(like.kind, None, "", ""))
    width = len(like.items[0])
    if len(columns) != width:
        numbers = [int(parts[2]) - 1 for name in like.features if (parts := _UNTITLED.match(name))]
        describing = sum(bool(_UNTITLED.fullmatch(title)) for title in known.data.metadata)
        whole = max(width + describing, max(numbers, default=0) + 1)
        if table.width != whole or len(numbers) != width:
            raise InputError(
                f"The new objects have {counted(len(columns), 'column')} of values, but the known "
                f"ones have {width:,}. Give the same columns, in the same order."
            )
        columns = numbers
    return _from_columns(table, columns, known, like)


def _from_columns(table: Table, columns: list[int], known: Known, like: Objects) -> Arrival:
    """`columns` are those of the known objects, in their order."""
    if are_alleles(like):
        objects = replace(new_alleles(table, columns, known.data), features=like.features)
        return _described(table, objects, columns, known)
    values, levels = table.numbers[:, columns], {}
    wrong = table.words[:, columns] | np.isinf(values)
    for at in like.levels:
        coded = categories(table.text(columns[at]))
        given = table.words[:, columns[at]] | ~np.isnan(values[:, at])
        values[:, at], levels[at] = np.where(given, coded.codes, np.nan), coded.names
        wrong[:, at] = False
    table.refuse_cells(wrong, columns)
    for row in np.flatnonzero(np.isnan(values).all(axis=1))[:1]:
        place = table.place(row)
        raise InputError(f"The object in {place} has no values. Fill them in, or remove it.")
    notes = table.gap_notes(np.isnan(values), columns)
    if notes and find_fact(known.data.notes, "empty is zero"):
        values = np.nan_to_num(values)
        note = "As in the study's own table, an empty cell was read as 0."
        notes = [Note(note, Fact("empty is zero"))]
    return _described(table, replace(like, items=values, levels=levels), columns, known, *notes)


def _as_the_reader_sees_it(table: Table, known: Known, request: Request) -> Arrival:
    """Long tables, series, and features that are named by their taxonomy."""
    like = known.data.objects
    assert like is not None
    label = known.class_title(table.titles or ())
    ignored: dict[str, Role] = dict.fromkeys(known.data.ignored, "ignore")
    ignored |= {title: "metadata" for title in known.data.metadata if title not in like.features}
    request = replace(request, label_column=label or "", columns=ignored)
    # The readers tell a long table by its several objects, so a lone one gets a twin.
    key = next((at for at in range(table.width) if says(table.title(at), "name", "code")), 0)
    alone = bool(table.titles) and len(table) > 1 and len(set(table.text(key))) == 1
    if alone:
        table = table.part([*range(len(table))] * 2, range(table.width))
        table.typed[len(table) // 2 :, key] = table.text(key)[0] + " again"
    if kind_of(like).has_any_length and request.transpose is None and not alone:
        request = replace(request, transpose=None if says(table.title(0), "time") else False)
    found = found_in(table, request)
    if found.objects.kind != like.kind:
        raise InputError(f"The table holds no {kind_of(like).title.lower()}. Check the file.")
    if has_named_features(like) and like.positions is None and not table.titles:
        raise InputError(
            f"The table has no header. Title its columns like the known ones: "
            f"{listed(like.features)}."
        )
    arrival = of_found(found, known)
    objects = found.objects
    if find_fact(found.notes, "absent is zero"):
        objects = with_uncounted(objects, like)
    if not alone:
        return replace(arrival, objects=objects)
    names, labels = (cells and cells[:1] for cells in (arrival.names, arrival.labels))
    first = {title: cells[:1] for title, cells in arrival.columns.items()}
    lone = replace(objects, items=objects.items[:1])
    return Arrival(names, lone, None, labels, arrival.notes, first)
