"""The objects in a table: which way round it is, and what its rows hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Floats, spaced
from explorer.core.errors import InputError
from explorer.core.wording import listed, quoted
from explorer.data.categories import categories
from explorer.data.found import Found, Request, fitting_content
from explorer.data.kinds import KINDS
from explorer.data.kinds.alleles import as_categories
from explorer.data.kinds.sequences import is_biological, tidied
from explorer.data.metadata import one_spelling
from explorer.data.notes import Fact, Note
from explorer.data.objects import ObjectKind, Objects
from explorer.data.tables.alleles import Profiles, declared_profiles, profiles_in
from explorer.data.tables.cells import says
from explorer.data.tables.long import (
    Long,
    constant_columns,
    long_layout,
    steps_of,
    unstacked,
    without_gaps,
)
from explorer.data.tables.orientation import axis_of, likely_kind, oriented
from explorer.data.tables.roles import Roles, name_column, roles_of
from explorer.data.tables.table import Table

NUMERIC: tuple[ObjectKind, ...] = ("features", "counts", "spectra", "series")
_STRINGS: tuple[ObjectKind, ...] = ("sequences", "texts")
# With fewer columns of words and no numbers, a table is one of labels.
_FEWEST_CATEGORIES = 4
_SPARSE = 0.2
_MOLECULE = re.compile(r"dna|rna|protein|peptide", re.I)


@dataclass(frozen=True)
class TableReading:
    """The `Reading` of any file that is a table."""

    table: Table

    def __call__(self, request: Request) -> Found:
        return found_in(self.table, request)


def found_in(table: Table, request: Request, likely: ObjectKind | None = None) -> Found:
    """`likely` is the kind that the format suggests."""
    may_be_alleles = not request.transpose and request.content in (None, "alleles", "features")
    if may_be_alleles and (profiles := profiles_in(table, request)):
        return _alleles(profiles, request)
    if request.content == "alleles":
        table, transposed, _ = oriented(table, request)
        found = _alleles(declared_profiles(table, roles_of(table, request).values), request)
        return replace(found, transposed=transposed)
    strings = None if request.transpose else _string_column(table, request)
    if strings is not None and (
        request.content in _STRINGS or (not request.content and strings[2])
    ):
        return _strings(table, request, *strings[:2])
    long = None if request.transpose else long_layout(table, request.content == "series")
    may_be_stacked = not request.transpose and request.content not in ("series", "spectra")
    if may_be_stacked and (wide := unstacked(table, request, could_be_series=long is not None)):
        return _numbers(wide[0], request, wide[1])
    if long is not None and request.content in (None, "series", "spectra"):
        return _long(table, request, long)
    table, transposed, hint = oriented(table, request)
    found = _numbers(table, request, likely or hint)
    return replace(found, transposed=transposed, contents=found.contents + _STRINGS * bool(strings))


def found_with(
    table: Table, roles: Roles, objects: Objects, contents: Sequence[ObjectKind], *notes: str
) -> Found:
    return Found(
        table.format,
        objects,
        tuple(contents),
        roles.names,
        roles.columns,
        roles.choice,
        roles.spare,
        (*table.notes, *notes, *roles.notes),
        guessed=True,
    )


def _string_column(table: Table, request: Request) -> tuple[int, ObjectKind, bool] | None:
    """The column most like sequences or texts, its kind, and whether it outweighs the numbers."""
    numeric = sum(
        not says(table.title(at), "name", "code", "class", "likely class", "replicate")
        for at in np.flatnonzero(~table.worded)[:50].tolist()
        if table.title(at) or (at and not table.titles)
    )
    ranked = []
    for at in np.flatnonzero(table.worded)[:50].tolist():
        title, sample = table.title(at), spaced(table.text(at), 200)
        if table.headings[at] in (request.label_column, request.group_column):
            continue
        titled, length = says(title, "sequence", "text"), float(np.median(list(map(len, sample))))
        if not titled and says(title, "name", "code", "class", "taxonomy", "feature name"):
            continue
        varied = 2 * len(set(sample)) > len(sample)
        has_spaces = 2 * sum(" " in cell for cell in sample) > len(sample)
        molecule = not has_spaces and length >= 8 and is_biological(sample)
        alone = table.width == 1 and varied
        if (
            titled
            or alone
            or (varied and (length >= 12 or molecule or request.content in _STRINGS))
        ):
            kind: ObjectKind = "texts" if has_spaces or says(title, "text") else "sequences"
            # A few short words that repeat are categories, whatever their title.
            sure = (titled or molecule) and (varied or molecule or length >= 12)
            sure &= numeric <= (8 if kind == "sequences" else 3)
            long_enough = alone or at > 0 or bool(title) or length >= 30
            outweighs = sure or (long_enough and not numeric)
            ranked.append((sure, titled, length, at, kind, outweighs))
    return max(ranked)[3:] if ranked else None


def _strings(table: Table, request: Request, at: int, likely: ObjectKind) -> Found:
    roles, kind = roles_of(table, request, [at]), request.content or likely
    items, notes = list(table.text(at)), list[str]()
    if kind == "sequences":
        items, notes = tidied(items, declared=bool(_MOLECULE.search(table.title(at))))
    table.require_filled(at, items)
    titled = says(table.title(at), "sequence", "text")
    if not titled:
        note = f"The {kind} were taken from {quoted(table.headings[at])}."
        notes.append(Note(note, Fact("string column", name=table.headings[at])))
    others = {table.headings[other]: table.text(other) for other in roles.values}
    contents = (*_STRINGS, *NUMERIC[: bool(others)])
    found = found_with(table, roles, Objects(kind, items), contents, *notes)
    guessed = not titled or roles.choice.guessed or bool(table.notes or others)
    return replace(found, columns={**found.columns, **others}, guessed=guessed)


def _alleles(profiles: Profiles, request: Request) -> Found:
    table, loci = profiles.table, profiles.loci
    _require_whole_rows(table)
    types = {table.headings[at]: table.text(at) for at in profiles.types}
    # A scheme's own list of profiles has no other names than the types.
    if profiles.types[:1] == [0] and name_column(table, [0, *loci], request.known) is None:
        table = table.with_key(0) if len(set(table.text(0))) == len(table) else table
    roles = roles_of(table, request, loci)
    others = {table.headings[at]: table.text(at) for at in roles.values}
    wordless = replace(table, words=np.zeros_like(table.words))
    contents = ("alleles", *NUMERIC[:2])
    kind = fitting_content(request, contents)
    objects, notes = _columns_as_objects(wordless, loci, profiles.alleles, kind)
    note = (
        f"The {len(objects.features):,} columns from {quoted(objects.features[0])} to "
        f"{quoted(objects.features[-1])} were read as allele numbers, which are the same or "
        "different. The usual measure, Gower, is then the share of loci that differ."
    )
    if others:
        notes.append(f"Not compared, as they are no loci: {listed(list(others))}.")
    found = found_with(table, roles, as_categories(objects), contents, note, *notes)
    return replace(found, columns={**found.columns, **others, **types}, spare={})


def _long(table: Table, request: Request, long: Long) -> Found:
    constant = constant_columns(table, long)
    described = table.part([rows[0] for rows in long.rows], constant).with_key(
        constant.index(long.key)
    )
    roles = roles_of(described, request)
    others = {described.headings[at]: described.text(at) for at in roles.values}
    varying = [at for at in range(table.width) if at not in constant and at != long.axis]
    for at in varying:
        if says(table.title(at), "class") or table.headings[at] == request.label_column:
            raise InputError(
                f"The column {quoted(table.headings[at])} changes within one object. Give each "
                'one class, or open the rows as objects of their own, with content="features".'
            )
    varying = [
        at for at in varying if table.title(at) and not says(table.title(at), "name", "time")
    ]
    _require_numbers(table, [at for at in varying if not table.worded[at]])
    steps, channels = steps_of(table, long, varying)
    has_masses = long.axis is not None and len(channels) == 1 and not table.worded[long.axis]
    contents: list[ObjectKind] = ["series", "features"]
    if has_masses and long.axis is not None:
        contents.insert(0 if says(table.title(long.axis), "position") else 1, "spectra")
    kind, notes = fitting_content(request, contents), list[str]()
    if kind == "spectra":
        masses = (table.numbers[rows, long.axis] for rows in long.rows)
        points = [np.column_stack(pair) for pair in zip(masses, steps, strict=True)]
        objects = Objects(kind, [both[np.isfinite(both).all(axis=1)] for both in points])
    else:
        items, notes = without_gaps(steps, [table.place(rows[0]) for rows in long.rows])
        objects = Objects(kind, items, tuple(channels))
    note = f"Rows with the same {quoted(table.headings[long.key])} were joined into one object."
    # Words that change within an object are lost, unless they name its channels.
    words = [at for at in varying if table.worded[at] and set(table.text(at)) != set(channels)]
    if words:
        titles = listed([table.headings[at] for at in words])
        notes.append(f"Left out, as they change within an object: {titles}.")
    found = found_with(table, roles, objects, contents, note, *notes)
    return replace(found, columns={**found.columns, **others}, spare={})


def _require_numbers(table: Table, columns: Sequence[int]) -> None:
    if not columns:
        raise InputError(
            "The file holds no table of numbers, sequences or texts. Choose a matrix or the "
            "objects themselves; a table of classes is opened with them, as their labels."
        )
    wrong = (table.words | np.isinf(table.numbers))[:, columns] & ~table.worded[columns]
    table.refuse_cells(wrong, columns, "Correct it, or write NA if the value is unknown")


def _numbers(table: Table, request: Request, likely: ObjectKind | None) -> Found:
    roles = roles_of(table, request)
    if roles.values or table.worded.sum() < _FEWEST_CATEGORIES:
        _require_numbers(table, roles.values)
    values = table.numbers[:, roles.values]
    titles = [table.titles[at] for at in roles.values] if table.titles else []
    kind, reason = request.content or likely, ""
    if kind is None:
        kind, reason = likely_kind(values, titles, not titles and roles.choice.label == "column 1")
    contents = [other for other in NUMERIC if other != "counts" or not np.any(values < 0)]
    contents = contents if values.shape[1] > 1 else ["features"]
    kind = fitting_content(request, [kind, *contents] if kind in contents else contents)
    notes = (
        [f"The table was read as {KINDS[kind].title.lower()}, since {reason}."] if reason else []
    )
    if kind == "series":
        if table.short is not None and table.short.tolist() == [len(table) - 1] and len(table) > 3:
            _require_whole_rows(table)
        places = [table.place(row) for row in range(len(table))]
        items, bridged = without_gaps(list(values[:, :, None]), places)
        return found_with(table, roles, Objects(kind, items), contents, *notes, *bridged)

    if kind == "features" and table.worded.any():
        roles = roles_of(table, request, categories=True)
        _require_numbers(table, roles.values)
        values = table.numbers[:, roles.values]
    _require_whole_rows(table)
    objects, more = _columns_as_objects(table, roles.values, values, kind)
    return found_with(table, roles, objects, contents, *notes, *more)


def _require_whole_rows(table: Table) -> None:
    """Some programs leave out a row's empty end, but then they do so in more than one row."""
    if table.short is not None and len(table.short) == 1:
        raise InputError(
            f"{table.place(table.short[0]).capitalize()} has fewer cells than the other rows. "
            "Write NA where a value is unknown, or copy the file again if it is cut off."
        )


def _columns_as_objects(
    table: Table, columns: list[int], values: Floats, kind: ObjectKind
) -> tuple[Objects, list[str]]:
    notes, levels = [], {}
    if (empty := np.isnan(values).all(axis=0) & ~table.worded[columns]).any():
        titles = [table.headings[columns[at]] for at in np.flatnonzero(empty)]
        notes.append(f"Columns without any value were left out: {listed(titles)}.")
        values, columns = values[:, ~empty], np.array(columns)[~empty].tolist()
    for at in np.flatnonzero(table.worded[columns]).tolist():
        coded = categories(one_spelling(table.text(columns[at])))
        values[:, at], levels[at] = np.where(coded.codes < 0, np.nan, coded.codes), coded.names
    features = tuple(table.headings[at] for at in columns)
    if levels:
        notes.append(f"Compared as categories: {listed([features[at] for at in levels])}.")
    if kind == "counts" and np.isnan(values).sum() > _SPARSE * values.size and values.all():
        note = "No count is written as 0, so the cells without a value were read as 0."
        notes.append(Note(note, Fact("empty is zero")))
        values = np.nan_to_num(values)
    notes += table.gap_notes(np.isnan(values), columns)
    positions = None
    if kind == "spectra":
        axis = axis_of([table.title(at) for at in columns])
        positions = axis.positions if axis else np.arange(1.0, len(columns) + 1)
        if np.any(np.diff(positions) < 0):
            order = np.argsort(positions, kind="stable")
            positions, values = positions[order], values[:, order]
            features = tuple(features[at] for at in order)
    return Objects(kind, np.ascontiguousarray(values), features, positions, levels), notes
