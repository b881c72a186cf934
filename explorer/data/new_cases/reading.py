"""From any source of new cases to raw objects or dissimilarities, whichever it holds."""

import shutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.checks import as_rows
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent, within
from explorer.core.wording import listed, quoted
from explorer.data.contents import Contents, own_reading
from explorer.data.dataset import Dataset
from explorer.data.formats import format_of
from explorer.data.formats.biom import is_biom
from explorer.data.formats.fasta import is_fasta
from explorer.data.formats.folders import read_folder
from explorer.data.formats.numpy_objects import is_numpy
from explorer.data.formats.spectra import spectrum_format
from explorer.data.found import Reading, Request
from explorer.data.kinds import conformed, kind_of, unused_columns
from explorer.data.measures import embedded, stages_of
from explorer.data.new_cases.arrival import (
    HOLDS_TITLES,
    Arrival,
    Block,
    Holds,
    Known,
    Origin,
    choice_between,
)
from explorer.data.new_cases.kept import KeptCases
from explorer.data.new_cases.matching import matched
from explorer.data.new_cases.raw_tables import (
    has_known_width,
    names_features,
    objects_in,
    of_found,
    of_sparse_counts,
)
from explorer.data.new_cases.value_files import block_in, of_table
from explorer.data.notes import fact_of, find_fact
from explorer.data.objects import Objects, is_table, lengths, naming
from explorer.data.recipes.notes import notes_on_lacking
from explorer.data.recipes.replaying import to_training
from explorer.data.replicates import (
    agreed,
    agreed_columns,
    averaging_note,
    mean_spectra,
    members_of,
)
from explorer.data.source import Source, opened, refusing_damage
from explorer.data.tables.layout import read_table, table_from_rows
from explorer.data.tables.objects import TableReading
from explorer.data.tables.rows import cell_rows, separator_in
from explorer.data.tables.rows import is_table as is_table_file
from explorer.data.tables.table import Table
from explorer.data.tables.titles import says
from explorer.data.tables.workbook import is_workbook

TextTable = Callable[[], Table | None]
"""Reads the table of a text file when it is first needed, and only once."""


def arrival_of(source: Any, known: Known, holds: Holds | None) -> Arrival:
    like = known.objects
    if isinstance(source, Objects):
        return Arrival(None, source)
    if hasattr(source, "columns") and hasattr(source, "itertuples"):
        return _of_frame(source, known, like, holds)
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise InputError("Give the new cases as a path, a list, an array or a data frame.")
    names = tuple(map(str, source)) if isinstance(source, Mapping) else None
    items = list(source.values()) if isinstance(source, Mapping) else source
    items = items if isinstance(items, np.ndarray) else list(items)
    if not np.iterable(items) or not len(items):
        raise InputError("There are no new cases. Give at least one.")
    if isinstance(items[0], int | float | np.number):
        items = np.asarray(items)[None]  # One object, or its one row of dissimilarities.
    if like is None and (holds == "objects" or isinstance(items[0], str)):
        raise no_measure(known)
    if like is not None and (holds or _likely(items, known, like)) == "objects":
        with naming(lambda index: f"New object {index + 1}"):
            objects, notes = kind_of(like).new_from_python(list(items), like, known.data.notes)
        return Arrival(names, objects, notes=tuple(notes))
    return _of_rows(items, names, known, holds)


def no_measure(known: Known) -> InputError:
    example = known.data.names[known.needed[0]]
    return InputError(
        "The study was made from a ready matrix, so its measure is unknown. Give a table of the "
        f'new cases\' dissimilarities to its objects, under their names, such as "{example}".'
    )


def _likely(items: Any, known: Known, like: Objects) -> Holds:
    """Rows of numbers are dissimilarities only if they can be nothing else."""
    try:
        first = np.asarray(items[0])
    except ValueError:  # Its parts differ in shape, as a sound's samples and its rate do.
        return "objects"
    if first.dtype.kind not in "fiu" or first.shape not in ((known.width,), known.needed.shape):
        return "objects"
    if kind_of(like).has_any_length or (is_table(like) and len(first) in lengths(like)[:1]):
        raise choice_between(
            f"What are these rows of {len(first):,} numbers?", "objects", "dissimilarities"
        )
    return "dissimilarities"


def _of_rows(
    items: Any, names: tuple[str, ...] | None, known: Known, holds: Holds | None
) -> Arrival:
    """By position: a column for each known object, or for each needed one."""
    data, width = known.data, np.size(items[0])
    with_each_other = known.joining and width == len(data) + len(items)
    if known.joining and not with_each_other and (width != len(data) or len(items) > 1):
        raise InputError(
            f"The new objects have {width:,} columns. Give one for each of the study's "
            f"{len(data):,} objects, and then one for each of the {len(items):,} new ones."
        )
    if not with_each_other and width not in (known.width, len(known.needed)):
        raise InputError(
            f"The new cases have {width:,} columns. Give one for each of the study's "
            f"{known.width:,} objects, or for each of the {len(known.needed):,} that the model "
            "needs, in the study's order."
        )
    if data.kind != "distance" and holds is None:
        raise choice_between(
            "The study was made from similarities. And these?", "similarities", "dissimilarities"
        )
    try:
        values = np.array(items, np.float64)
    except (TypeError, ValueError):
        values = as_rows(items, width).astype(np.float64)
    if values.ndim != 2:
        raise InputError(f"The array has the shape {values.shape}. Give a row for each new case.")
    if known.origin and width == known.width:
        values = values[:, known.origin[1]]
    columns = data.names if width == known.width else [data.names[at] for at in known.needed]
    # No object's name holds a line break, so these cannot be taken for known ones.
    rows = [f"{name}\n" for name in names or range(1, len(values) + 1)]
    if with_each_other:
        columns = [*data.names, *rows]
    try:
        return replace(matched(Block(rows, columns, values), known, holds), names=names)
    except InputError as error:
        error.args = (str(error).replace("\n", ""),)
        raise


def _of_frame(frame: Any, known: Known, like: Objects | None, holds: Holds | None) -> Arrival:
    table = _table(frame)
    titles = table.titles or ()
    down = known.coverage(table.text(0)) > 0.5 and not table.worded[1:].any()
    raw = like is not None and (
        names_features(titles, like)
        or not (known.are_known(titles) or (down and not has_known_width(table.width - 1, like)))
    )
    if holds == "objects" or (holds is None and raw):
        if like is None:
            raise no_measure(known)
        return objects_in(table, known)
    return matched(of_table(table, known), known, holds)


def _table(frame: Any) -> Table:
    """An index that only counts the rows is no column."""
    named = type(frame.index).__name__ != "RangeIndex"
    titles = ["id"] * named + [str(title) for title in frame.columns]
    rows = enumerate(frame.itertuples(index=named, name=None), 1)
    cells = ((at, [str(cell).strip() for cell in row]) for at, row in rows)
    return replace(table_from_rows("table", cells, ".", titles), unit="row")


def arrived(source: Any, known: Known, holds: Holds | None, progress: Progress) -> Arrival:
    """As the source has them: raw objects are not yet compared, nor in the known ones' form."""
    if holds is not None and holds not in HOLDS_TITLES:
        raise InputError(
            f"holds cannot be {quoted(str(holds))}. Use one of {listed([*HOLDS_TITLES])}."
        )
    if isinstance(source, KeptCases):
        return source.arrival(known)
    if isinstance(source, str | PathLike):
        arrival = _of_path(Path(source), known, holds, progress)
    else:
        arrival = arrival_of(source, known, holds)
    return _averaged_alike(arrival, known, within(progress, 1, 1))


def _averaged_alike(arrival: Arrival, known: Known, progress: Progress) -> Arrival:
    """If the known spectra are averages, new ones with the same column of replicates are too."""
    fact, count = find_fact(known.data.notes, "averaged replicates"), arrival.count
    if not fact or not arrival.objects or fact.name not in arrival.columns:
        return arrival
    own = arrival.names or [str(row + 1) for row in range(count)]
    members, names = members_of(arrival.columns[fact.name], arrival.labels, own)
    if len(members) == count:
        return arrival
    with naming(lambda index: f"The new case {quoted(own[index])}"):
        objects = mean_spectra(arrival.objects, members, progress)
    notes = (note for note in arrival.notes if fact_of(note).topic != "replicates")
    return Arrival(
        names,
        objects,
        labels=arrival.labels and agreed(arrival.labels, members),
        notes=(*notes, averaging_note(count, len(names), fact.name)),
        columns=agreed_columns(arrival.columns, members),
    )


def read_new_cases(
    source: Any,
    data: Dataset,
    needed: Indices,
    holds: Holds | None,
    progress: Progress = silent,
    origin: Origin | None = None,
) -> Arrival:
    """With names, and with `rows` of dissimilarities to the `needed` objects."""
    known = Known(data, needed, origin=origin)
    arrival = arrived(source, known, holds, within(progress, 0, 0.3))
    count = arrival.count
    names = arrival.names or tuple(str(row + 1) for row in range(count))
    if arrival.objects is None:
        return replace(arrival, names=names)
    if data.objects is None or data.recipe is None:
        raise no_measure(known)
    embedding, comparing = stages_of(data.recipe, within(progress, 0.3, 1))
    with naming(lambda index: f"The new case {quoted(names[index])}"):
        objects = conformed(arrival.objects, data.objects)
        objects = embedded(objects, data.objects, data.recipe, embedding)
    rows = to_training(data, objects, needed, comparing, names)
    notes = [*arrival.notes, *kind_of(objects).new_case_notes(arrival.objects, data.objects)]
    notes += notes_on_lacking(objects, data.recipe)
    if unused := unused_columns(arrival.objects, data.objects):
        notes.append(
            f"The known objects lack these columns, so they were not used: {listed(unused)}."
        )
    return Arrival(names, objects, rows, arrival.labels, tuple(notes), as_read=arrival)


def _of_path(path: Path, known: Known, holds: Holds | None, progress: Progress) -> Arrival:
    like = known.objects
    if like is None and (holds == "objects" or path.is_dir()):
        raise no_measure(known)
    if like is not None and path.is_dir():
        return _of_folder(path, known, like, progress)
    with opened(path, progress) as source:
        if is_numpy(source) and (arrival := _of_arrays(source, known, holds)):
            return arrival
        try:
            format = format_of(source)
        except InputError:
            # A page of HTML is refused as data, but may be one more text like those of a folder.
            if like is not None and kind_of(like).is_text and _is_one_object(source, known, like):
                return _of_lone_file(source, known, like, progress)
            raise
        could_be_values = holds != "objects" and (format is None or format.matrix is not None)
        could_be_values &= bool(like is None or holds or _is_readable(source))
        # One column of numbers passes for a condensed matrix, which names no object.
        plain = not is_workbook(source) and (format is None or format.name == "condensed vector")
        table = cache(lambda: read_table(source, progress) if plain else None)
        if could_be_values and (block := _values(source, table, known, holds, progress)):
            return matched(block, known, holds)
        if like is None or holds not in (None, "objects"):
            raise no_measure(known) if like is None else _no_names(source, known)
        return _as_objects(source, table, known, like, progress)


def _as_objects(
    source: Source, table: TextTable, known: Known, like: Objects, progress: Progress
) -> Arrival:
    if _is_one_object(source, known, like):
        return _of_lone_file(source, known, like, progress)
    if kind_of(like).takes_any_file and source.encoding and separator_in(source) == " ":
        # The blanks of a lone column of texts part its words, and no cells.
        return objects_in(table_from_rows("table", cell_rows(source, "\t"), "."), known)
    if (reading := own_reading(source, progress)) is None:
        found = table()
        reading = TableReading(found) if found else Contents(source.path).reading(progress)
    return _of_objects(source, reading, known, like, progress)


def _of_objects(
    source: Source, reading: Reading, known: Known, like: Objects, progress: Progress
) -> Arrival:
    if isinstance(reading, TableReading):
        if _is_one_curve(reading.table, like):
            return _of_lone_file(source, known, like, progress)
        return objects_in(reading.table, known)
    # Sequences serve as texts, so a file of strings may be read as whichever it holds.
    content = None if kind_of(like).is_text and is_fasta(source) else like.kind
    request = Request(content, group_column="", progress=progress)
    found = reading(replace(request, features=like.features, shades=known.shades))
    if is_biom(source) and kind_of(like).has_amounts and like.features:
        return of_sparse_counts(found, known, like)
    return of_found(found, known)


def _is_readable(source: Source) -> bool:
    return is_table_file(source) or is_numpy(source) or source.head.startswith(b"MATLAB")


def _no_names(source: Source, known: Known) -> InputError:
    return InputError(
        f"{source.name} names none of the study's objects, such as {listed(known.data.names[:3])}. "
        "Put their names in its header or its first column."
    )


def _values(
    source: Source, table: TextTable, known: Known, holds: Holds | None, progress: Progress
) -> Block | None:
    """Raw objects, too, may bear known names, or have columns titled 1, 2, 3 like nameless ones."""
    if (like := known.objects) is None or holds:
        return block_in(source, table(), known, progress)
    kind = kind_of(like)
    try:
        if kind.is_text and _has_titled_strings(table(), known):
            return None
        block = block_in(source, table(), known, progress)
    except InputError:
        could_be_raw = kind.comes_in_rows or kind.takes_any_file
        if could_be_raw and _fits_as_objects(source, table, known, like, progress):
            return None
        raise
    if block is None or not kind.comes_in_rows:
        return block
    if names_features(block.columns, like) or names_features(block.rows, like):
        return None
    if max(known.coverage(block.rows), known.coverage(block.columns)) <= 0.5:
        return None if _fits_as_objects(source, table, known, like, progress) else block
    titled = known.coverage(block.columns) > 0.5 and not known.data.unnamed_rows
    if not titled and has_known_width(block.values.shape[1], like):
        if not known.are_known(block.columns):
            return None
        raise choice_between(f"What does {source.name} hold?", "objects", "dissimilarities")
    return block


def _has_titled_strings(table: Table | None, known: Known) -> bool:
    """Whether it is the usual table of sequences or texts, which may bear known names."""
    if table is None or not table.titles or any(map(known.has, table.titles)):
        return False
    titled = [
        at
        for at in np.flatnonzero(table.worded).tolist()
        if says(table.title(at), "sequence", "text")
    ]
    cells = (table.cell(0, at) for at in (*titled, *range(1, table.width)))
    return len(titled) == 1 and not any(map(known.has, cells))


def _fits_as_objects(
    source: Source, table: TextTable, known: Known, like: Objects, progress: Progress
) -> bool:
    try:
        objects = _as_objects(source, table, known, like, progress).objects
        return objects is not None and bool(conformed(objects, like))
    except InputError:
        return False


def _of_arrays(source: Source, known: Known, holds: Holds | None) -> Arrival | None:
    """A bare array, or a lone object. Other archives are left to the usual readers."""
    with refusing_damage(source.name), source.path.open("rb") as file:
        stored = np.load(file, allow_pickle=False)
        if isinstance(stored, np.ndarray):
            kind = known.objects and kind_of(known.objects)
            is_stack = stored.ndim > 2 and kind and not (kind.is_tabular or kind.is_text)
            array, lists = None if is_stack else stored, {}
        elif "X" in stored and len(stored["X"]) == 1 and stored["X"].ndim < 3:
            array, lists = stored["X"], {key: stored[key].ravel()[:1] for key in stored}
        else:
            return None
    if array is None:
        return None
    cells = {key: tuple(map(str, values.tolist())) for key, values in lists.items()}
    names = next((texts for key, texts in cells.items() if says(key, "name")), None)
    labels = known.spelled(cells["y"]) if "y" in cells else None
    arrival = arrival_of(array, known, holds)
    note = "The array has no names, so its columns were taken in the order of the study's objects."
    notes = (*arrival.notes, *[note] * (arrival.objects is None))
    return replace(arrival, names=names, labels=labels, notes=notes)


def _of_folder(path: Path, known: Known, like: Objects, progress: Progress) -> Arrival:
    request = Request(like.kind, group_column="", progress=progress)
    return of_found(read_folder(path, progress)(request), known)


def _is_one_object(source: Source, known: Known, like: Objects) -> bool:
    """Whether the file is like one of those in the folder that the known objects came from."""
    if is_numpy(source) or (kind_of(like).has_axis and spectrum_format(source)):
        return False
    from_folder = "folder" in known.data.metadata or bool(find_fact(known.data.notes, "contigs"))
    return kind_of(like).is_lone_file(source.name, source.head, from_folder)


def _is_one_curve(table: Table, like: Objects) -> bool:
    """Numbers alone, in a column for the axis and one for each channel."""
    widths = kind_of(like).lone_table_widths(like)
    if table.width not in widths or table.words.any() or len(table) < 3:
        return False
    return not any(says(title, "name", "code") for title in table.titles or ())


def _of_lone_file(source: Source, known: Known, like: Objects, progress: Progress) -> Arrival:
    with TemporaryDirectory() as folder:
        shutil.copyfile(source.path, Path(folder, "case"))
        try:
            arrival = _of_folder(Path(folder), known, like, progress)
        except InputError as error:
            raise InputError(
                f"{source.name} cannot be read like the known {like.kind}. Save it in the same way."
            ) from error
    note = "Like each file of the study's folder, the file was read as one object."
    return replace(
        arrival,
        names=(source.title,),
        notes=(*arrival.notes, *[note] * kind_of(like).is_text),
    )
