"""The objects in a table: which way round it is, and what its rows hold."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Indices, spaced
from explorer.core.errors import InputError
from explorer.core.progress import Step
from explorer.core.wording import counted, listed, quoted
from explorer.data.alignments import sequence_objects
from explorer.data.axes import axis_in
from explorer.data.categories import categories
from explorer.data.choices import ChoiceNeeded
from explorer.data.found import Found, Grid, Request, Role, fitting_content
from explorer.data.kinds import KINDS
from explorer.data.metadata import one_spelling
from explorer.data.notes import Fact, Note
from explorer.data.objects import ObjectKind, Objects
from explorer.data.residues import is_biological
from explorer.data.tables.alleles import Profiles, allele_objects, declared_profiles, profiles_in
from explorer.data.tables.blocks import block_of, titled_block
from explorer.data.tables.long import (
    Long,
    constant_columns,
    crossed_question,
    long_layout,
    steps_of,
    unstacked,
    without_gaps,
)
from explorer.data.tables.orientation import Oriented, oriented, taxon_table
from explorer.data.tables.roles import Roles, given_roles, name_column, roles_of, survey_of
from explorer.data.tables.states import Steps, state_objects, steps_in
from explorer.data.tables.table import Table
from explorer.data.tables.titles import positions_of, says
from explorer.data.taxonomy import is_lineage

NUMERIC: tuple[ObjectKind, ...] = ("features", "counts", "spectra", "series")
_STRINGS: tuple[ObjectKind, ...] = ("sequences", "texts")
# With fewer columns of words and no numbers, a table is one of labels.
_FEWEST_CATEGORIES = 4
_is_oligo = re.compile("[ACGT][A-Z]{3,39}").fullmatch
_MOLECULE = re.compile(r"dna|rna|protein|peptide", re.I)


@dataclass(frozen=True)
class TableReading:
    """The `Reading` of any file that is a table."""

    table: Table

    def __call__(self, request: Request) -> Found:
        return found_in(self.table, request)


def found_in(table: Table, request: Request) -> Found:
    """Try the layouts from the most to the least distinctive."""
    # Infinite and unknown values may pass through a guess. They are refused by their place later.
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        return replace(_found_in(table, request), titles=table.headings)


def _found_in(table: Table, request: Request) -> Found:
    content, in_rows = request.content, not request.transpose
    if content != "alleles" and (taxa := taxon_table(table, request)):
        return _numbers(taxa, request)
    try:
        profiles = profiles_in(table, request) if in_rows and content in (None, "alleles") else None
    except ChoiceNeeded as doubt:
        return replace(_found_in(table, replace(request, content="alleles")), question=doubt)
    if profiles:
        return _alleles(profiles, request)
    if content == "alleles":
        turned = oriented(table, request)
        loci = survey_of(turned.table, request).numbers.tolist()
        found = _alleles(declared_profiles(turned.table, loci), request)
        return replace(found, transposed=turned.transposed)
    steps = steps_in(table) if in_rows else None
    is_evident = steps and steps.reason and not steps.are_numbers
    if content == "states" or (is_evident and not content):
        return _states(table, request, steps)
    strings = _string_column(table, request) if in_rows else None
    if strings is not None and (content in _STRINGS or (not content and strings[2])):
        return _strings(table, request, *strings[:2])
    long = long_layout(table, request) if in_rows else None
    may_be_stacked = in_rows and content not in ("series", "spectra")
    if may_be_stacked and (wide := unstacked(table, request, could_be_series=long is not None)):
        return _numbers(Oriented(wide[0], None, wide[1]), request)
    if long is not None and content in (None, "series", "spectra"):
        return _long(table, request, long)
    found = _numbers(oriented(table, request), request)
    question = (crossed_question(table, request) if in_rows else None) or found.question
    if steps and steps.reason and not content and not found.transposed:
        question = _about_codes(found.objects.kind)
    others = _STRINGS * bool(strings) + ("states",) * bool(steps)
    return replace(found, contents=found.contents + others, question=question)


def _about_codes(rival: ObjectKind) -> ChoiceNeeded:
    question = (
        "The columns share a few whole numbers, which last from one to the next. Are they codes "
        "of states, such as 1 for single and 2 for married, or amounts?"
    )
    return ChoiceNeeded("content", question, {key: KINDS[key].title for key in ("states", rival)})


def _states(table: Table, request: Request, steps: Steps | None) -> Found:
    compared = np.array(
        [at for at, role in given_roles(table, request).items() if role == "compare"]
    )
    if steps is None and not len(compared):
        raise InputError(
            "No run of columns shares a few states. Give the columns of the steps the role compare."
        )
    roles = roles_of(table, request, steps.columns if steps else compared)
    _require_some(roles.values)
    objects, notes = state_objects(table, roles.values)
    if steps and not request.content:
        notes.insert(0, f"The table was read as state sequences, since {steps.reason}.")
    are_numbers = not table.worded[roles.values].any()
    found = found_with(
        table, roles, objects, ("states", *NUMERIC[: 4 if are_numbers else 1]), *notes
    )
    return replace(found, spare={}, question=_about_empty_rows(table, objects))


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
        ignored=roles.ignored,
        grid=Grid(table.headings, len(table), table.cell, roles.each),
    )


def _string_column(table: Table, request: Request) -> tuple[int, ObjectKind, bool] | None:
    """The column most like sequences or texts, its kind, and whether it outweighs the numbers."""
    numeric = sum(
        not says(table.title(at), "name", "code", "class", "likely class", "replicate")
        for at in np.flatnonzero(~table.worded)[:50].tolist()
        if table.title(at) or (at and not table.titles)
    )
    ranked, given = [], given_roles(table, request)
    if "compare" in (role for at, role in given.items() if not table.worded[at]):
        numeric = table.width
    worded = np.flatnonzero(table.worded)[:50].tolist()
    # A sequencing run's sample sheet lists short barcodes, which are not what is studied.
    is_sheet = any(
        says(table.title(at), "adapter") and _is_oligo(table.cell(0, at)) for at in worded
    )
    for at in worded:
        title, sample = table.title(at), spaced(table.text(at), 200)
        if given.get(at, "compare") != "compare":
            continue
        titled, length = says(title, "sequence", "text"), float(np.median(list(map(len, sample))))
        if not titled and says(title, "name", "code", "class", "taxonomy", "feature name"):
            continue
        if any(map(is_lineage, sample[:3])) and not titled:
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
            outweighs = (sure or (long_enough and not numeric)) and (at in given or not is_sheet)
            ranked.append((at in given, sure, titled, length, at, kind, outweighs))
    return max(ranked)[4:] if ranked else None


def _strings(table: Table, request: Request, at: int, likely: ObjectKind) -> Found:
    roles, kind = roles_of(table, request, [at]), request.content or likely
    if len(roles.values) > 1:
        raise InputError(
            f"Only one column of {kind} can be compared. Choose among "
            f'{listed([table.headings[at] for at in roles.values])}, or set content to "features".'
        )
    objects, notes = Objects(kind, list(table.text(at))), list[str]()
    if kind == "sequences":
        objects, notes = sequence_objects(table.text(at), bool(_MOLECULE.search(table.title(at))))
    table.require_filled(at, list(objects.items))
    titled = says(table.title(at), "sequence", "text")
    if not titled:
        note = f"The {kind} were taken from {quoted(table.headings[at])}."
        notes.append(Note(note, Fact("string column", name=table.headings[at])))
    has_numbers = len(survey_of(table, request, [at]).numbers) > 0
    contents = (*_STRINGS, *NUMERIC[:has_numbers])
    found = found_with(table, roles, objects, contents, *notes)
    guessed = not titled or roles.choice.guessed or bool(table.notes) or has_numbers
    return replace(found, guessed=guessed)


def _alleles(profiles: Profiles, request: Request) -> Found:
    table, loci = profiles.table, profiles.loci
    _require_whole_rows(table)
    # A scheme's own list of profiles has no other names than the types.
    if profiles.types[:1] == [0] and name_column(table, [0, *loci], request.known) is None:
        table = table.with_key(0) if len(set(table.text(0))) == len(table) else table
    roles = roles_of(table, request, loci)
    _require_some(roles.values)
    objects, notes = allele_objects(table, roles.values.tolist(), request.progress)
    found = found_with(table, roles, objects, ("alleles", *NUMERIC[:2]), *notes)
    return replace(found, spare={})


def _long(table: Table, request: Request, long: Long) -> Found:
    constant = constant_columns(table, long)
    described = table.part([rows[0] for rows in long.rows], constant)
    given, key = given_roles(table, request), table.headings[long.key]
    own = {table.headings[at]: role for at, role in given.items() if role != "compare"}
    roles = roles_of(described, replace(request, columns={**own, key: "name"}), [])
    varying = [at for at in range(table.width) if at not in constant and at != long.axis]
    for at in varying:
        if given.get(at, "class" * says(table.title(at), "class")) == "class":
            raise InputError(
                f"The column {quoted(table.headings[at])} changes within one object. Give each "
                'one class, or open the rows as objects of their own, with content="features".'
            )
    varying = [
        at
        for at in varying
        if given.get(at) == "compare"
        or (at not in given and table.title(at) and not says(table.title(at), "name", "time"))
    ]
    _require_some(measured := np.array([at for at in varying if not table.worded[at]], np.intp))
    _refuse_words(table, measured)
    steps, channels = steps_of(table, long, varying)
    has_masses = long.axis is not None and len(channels) == 1 and not table.worded[long.axis]
    contents: list[ObjectKind] = ["series", "features"]
    if has_masses and long.axis is not None:
        contents.insert(0 if says(table.title(long.axis), "position") else 1, "spectra")
    kind, notes = fitting_content(request, contents), list[str]()
    if kind == "spectra" and long.axis is not None:
        masses = (table.numbers[rows, long.axis] for rows in long.rows)
        points = [np.column_stack(pair) for pair in zip(masses, steps, strict=True)]
        items = [both[np.isfinite(both).all(axis=1)] for both in points]
        objects = Objects(kind, items, axis=axis_in(table.title(long.axis)))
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
    shown: list[Role] = ["ignore"] * table.width
    for at in [*varying, *([] if long.axis is None else [long.axis])]:
        shown[at] = "compare"
    for at, role in zip(constant, roles.each, strict=True):
        shown[at] = role
    assert found.grid
    return replace(found, grid=replace(found.grid, roles=shown))


def _require_some(compared: Indices) -> None:
    if not len(compared):
        raise InputError(
            "The file holds no table of numbers, sequences or texts to compare. Give some columns "
            "the role compare, or choose a matrix or the objects themselves; a table of classes "
            "is opened with them, as their labels."
        )


def _refuse_words(table: Table, columns: Indices) -> None:
    faulty = np.flatnonzero(table.words.any(axis=0) | np.isinf(table.numbers).any(axis=0))
    if len(suspect := columns[np.isin(columns, faulty)]):
        wrong = table.words[:, suspect] | np.isinf(table.numbers[:, suspect])
        title = table.headings[suspect[int(wrong.argmax()) % len(suspect)]]
        try:
            table.refuse_cells(wrong, suspect.tolist(), "Correct it, or write NA if it is unknown")
        except InputError as slip:
            choices = {f"{title}=metadata": "Keep that column as metadata"}
            raise ChoiceNeeded("columns", f"{slip} Or do without the column?", choices) from None


def _numbers(turned: Oriented, request: Request) -> Found:
    table, wanted = turned.table, request.content or turned.kind
    block = None if turned.kind == "counts" else titled_block(table)
    if block and request.content == "features" != block.kind:
        block = None
    survey = survey_of(table, request, block.columns if block else ())
    request.progress(Step(1, "Sorting the columns"))
    block = block or block_of(table, survey, wanted, bool(turned.transposed))
    takes_categories = block.takes_categories and (
        len(block.columns) > 0
        or table.worded.sum() - (survey.key is not None) >= _FEWEST_CATEGORIES
    )
    roles = roles_of(table, request, block.columns, survey, categories=takes_categories)
    _require_some(roles.values)
    has_negatives = np.any(np.fmin.reduce(table.numbers)[roles.values] < 0)
    contents = [other for other in NUMERIC if other != "counts" or not has_negatives]
    contents = contents if len(roles.values) > 1 else ["features"]
    kind = fitting_content(request, [block.kind] * (block.kind in contents) + contents)
    notes = []
    if block.reason and not wanted and kind == block.kind:
        notes.append(f"The table was read as {KINDS[kind].title.lower()}, since {block.reason}.")
    # Words in a block of numbers are slips, unless the user compares them as categories.
    as_words = table.worded & (block.kind == "features")
    as_words[list(survey.given)] = table.worded[list(survey.given)]
    _refuse_words(table, roles.values[~(as_words & (kind in NUMERIC[:2]))[roles.values]])
    if kind != "series" or (table.short is not None and len(table) - 1 in table.short[:1]):
        _require_whole_rows(table)
    request.progress(Step(1, "Sorting the columns"))
    objects, more = columns_as_objects(table, roles.values, kind)
    if kind == "counts":
        objects = replace(objects, lineages=_lineages(turned, objects), rank=turned.cutoff)
    if kind == "spectra" and turned.axis:
        objects = replace(objects, axis=turned.axis)
    return replace(
        found_with(table, roles, objects, list(dict.fromkeys(contents)), *notes, *more),
        transposed=turned.transposed,
        cutoffs=turned.cutoffs,
        question=turned.question or block.question or _about_empty_rows(table, objects),
    )


def empty_rows(objects: Objects) -> Indices:
    """The rows of a table in which no compared value is known."""
    if not isinstance(values := objects.items, np.ndarray) or values.dtype.kind != "f":
        return np.empty(0, np.intp)
    return np.flatnonzero(np.isnan(np.fmax.reduce(values.reshape(len(values), -1), axis=1)))


def _about_empty_rows(table: Table, objects: Objects) -> ChoiceNeeded | None:
    if not len(rows := empty_rows(objects)):
        return None
    question = (
        f"There are no values to compare for {counted(len(rows), 'object')}, first in "
        f"{table.place(rows[0])}. Fill them in, or do without?"
    )
    return ChoiceNeeded("missing", question, {"drop": "Leave out the objects without values"})


def _lineages(turned: Oriented, objects: Objects) -> tuple[str, ...]:
    if turned.lineages:
        return tuple(turned.lineages.get(title, "") for title in objects.features)
    sample = spaced(objects.features, 50)
    if 3 * sum(map(is_lineage, sample)) <= len(sample):
        return ()
    # The headings of repeated lineages were made distinct.
    typed = dict(zip(turned.table.headings, turned.table.titles or (), strict=True))
    return tuple(typed[title] for title in objects.features)


def _require_whole_rows(table: Table) -> None:
    """Some programs leave out a row's empty end, but then they do so in more than one row."""
    if table.short is not None and len(table.short) == 1:
        raise InputError(
            f"{table.place(table.short[0]).capitalize()} has fewer cells than the other rows. "
            "Write NA where a value is unknown, or copy the file again if it is cut off."
        )


def columns_as_objects(
    table: Table, columns: Indices, kind: ObjectKind, whole: bool = True
) -> tuple[Objects, list[str]]:
    """The rows of these columns as objects of a kind, with notes on gaps and categories.

    Gaps are noted only if the columns are the `whole` object.
    """
    if kind == "alleles":
        return allele_objects(table, columns.tolist())
    notes, levels = list[str](), {}
    adjacent = np.all(np.diff(columns) == 1)
    values = table.numbers[:, columns[0] : columns[-1] + 1] if adjacent else None
    # Whole rows of known numbers are never written to, so they can share the table's memory.
    if values is None or values.strides[1] != values.itemsize or np.isnan(values).any():
        values = table.numbers.take(columns, axis=1)
    if kind == "series":
        places = [table.place(row) for row in range(len(table))]
        items, notes = without_gaps(list(values[:, :, None]), places)
        return Objects(kind, items), notes
    gaps = np.isnan(values)
    if kind == "counts" and gaps.sum() > np.sum(values == 0) and not table.worded[columns].any():
        note = "The table leaves out its zeros, so the cells without a value were read as 0."
        notes.append(Note(note, Fact("empty is zero")))
        values[gaps], gaps[:] = 0, False
    if (empty := gaps.all(axis=0) & ~table.worded[columns]).any():
        left = [table.headings[at] for at in columns[empty]]
        notes.append(f"Columns without any value were left out: {listed(left)}.")
        _require_some(columns := columns[~empty])
        values = values.compress(~empty, axis=1)
    for at in np.flatnonzero(table.worded[columns]).tolist():
        coded = categories(one_spelling(table.text(columns[at])))
        values[:, at], levels[at] = np.where(coded.codes < 0, np.nan, coded.codes), coded.names
    features = np.array(table.headings, object)[columns]
    if levels:
        notes.append(f"Compared as categories: {listed([features[at] for at in levels])}.")
    if whole and gaps.any():
        notes += table.gap_notes(np.isnan(values), columns.tolist())
    positions, axis = None, ""
    if kind == "spectra":
        axis = axis_in(features[0])
        positions = positions_of(features.tolist()) if table.titles else None
        positions = np.arange(1.0, len(columns) + 1) if positions is None else positions
        if np.any(np.diff(positions) < 0):
            order = np.argsort(positions, kind="stable")
            positions, values, features = positions[order], values.take(order, 1), features[order]
    return Objects(kind, values, tuple(features), positions, levels, axis=axis), notes
