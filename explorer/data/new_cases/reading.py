"""From any source of new cases to raw objects or dissimilarities, whichever it holds."""

import shutil
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent, within
from explorer.core.wording import listed, quoted
from explorer.data.dataset import Dataset
from explorer.data.files.archives import refusing_damage
from explorer.data.files.cells import number
from explorer.data.files.source import Source, opened
from explorer.data.files.tables import cell_rows, separator_in
from explorer.data.files.tables import is_table as is_table_file
from explorer.data.files.titles import says
from explorer.data.kinds import conformed, kind_of, unused_columns
from explorer.data.new_cases.arrival import HOLDS_TITLES, Arrival, Holds, choice_between
from explorer.data.new_cases.block import Block
from explorer.data.new_cases.in_memory import arrival_of, no_measure
from explorer.data.new_cases.known import Known
from explorer.data.new_cases.matching import matched
from explorer.data.new_cases.raw_tables import (
    has_known_width,
    names_features,
    objects_in,
    of_found,
    of_sparse_counts,
)
from explorer.data.new_cases.value_files import block_in
from explorer.data.object_readers.arrays import holds_no_matrix, is_numpy
from explorer.data.object_readers.biom import is_biom
from explorer.data.object_readers.folders import read_folder
from explorer.data.object_readers.formats import OBJECT_READERS, object_reader_for
from explorer.data.object_readers.found import Reading, Request
from explorer.data.object_readers.sequences import is_fasta
from explorer.data.object_readers.table import Table
from explorer.data.object_readers.tabular import TableReading
from explorer.data.object_readers.text_tables import table_from_rows
from explorer.data.objects import Objects
from explorer.data.objects.items import naming
from explorer.data.recipes.replaying import to_training


def arrived(source: Any, known: Known, holds: Holds | None, progress: Progress) -> Arrival:
    """As the source has them: raw objects are not yet compared, nor in the known ones' form."""
    if holds is not None and holds not in HOLDS_TITLES:
        raise InputError(
            f"holds cannot be {quoted(str(holds))}. Use one of {listed([*HOLDS_TITLES])}."
        )
    if isinstance(source, str | PathLike):
        return _of_path(Path(source), known, holds, progress)
    return arrival_of(source, known, holds)


def read_new_cases(
    source: Any, data: Dataset, needed: Indices, holds: Holds | None, progress: Progress = silent
) -> Arrival:
    """With names, and with `rows` of dissimilarities to the `needed` objects."""
    known = Known(data, needed)
    arrival = arrived(source, known, holds, within(progress, 0, 0.3))
    count = arrival.count
    names = arrival.names or tuple(str(row + 1) for row in range(count))
    if arrival.objects is None:
        return replace(arrival, names=names)
    if data.objects is None or data.recipe is None:
        raise no_measure(known)
    with naming(lambda index: f"The new case {quoted(names[index])}"):
        objects = conformed(arrival.objects, data.objects)
    rows = to_training(data, objects, needed, within(progress, 0.3, 1), names)
    notes = list(arrival.notes)
    if unused := unused_columns(arrival.objects, data.objects):
        notes.append(
            f"The known objects lack these columns, so they were not used: {listed(unused)}."
        )
    return Arrival(names, objects, rows, arrival.labels, tuple(notes))


def _of_path(path: Path, known: Known, holds: Holds | None, progress: Progress) -> Arrival:
    like = known.objects
    if like is None and (holds == "objects" or path.is_dir()):
        raise no_measure(known)
    if like is not None and path.is_dir():
        return _of_folder(path, known, like, progress)
    with opened(path, progress) as source:
        if is_numpy(source) and (arrival := _of_arrays(source, known, holds)):
            return arrival
        reader = object_reader_for(source)
        could_be_values = holds != "objects" and (
            not holds_no_matrix(source) if is_numpy(source) else reader is OBJECT_READERS[-1]
        )
        could_be_values &= bool(like is None or holds or _is_readable(source))
        if could_be_values and (block := _values(source, known, like, holds, progress)):
            return matched(block, known, holds)
        if like is None or holds not in (None, "objects"):
            raise no_measure(known) if like is None else _no_names(source, known)
        if _is_one_object(source, known, like):
            return _of_lone_file(source, known, like, progress)
        if kind_of(like).takes_any_file and source.encoding and separator_in(source) == " ":
            # The blanks of a lone column of texts part its words, and no cells.
            return objects_in(table_from_rows("table", cell_rows(source, "\t"), "."), known)
        return _of_objects(source, reader.read(source, progress), known, like, progress)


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
    source: Source, known: Known, like: Objects | None, holds: Holds | None, progress: Progress
) -> Block | None:
    """Raw objects, too, may bear known names, or have columns titled 1, 2, 3 like nameless ones."""
    if like is None or holds:
        return block_in(source, known, progress)
    kind = kind_of(like)
    if kind.is_text and _has_titled_strings(source, known):
        return None
    try:
        block = block_in(source, known, progress)
    except InputError:
        could_be_raw = kind.comes_in_rows or kind.takes_any_file
        if could_be_raw and _fits_as_objects(source, known, progress):
            return None
        raise
    if block is None or not kind.comes_in_rows:
        return block
    if names_features(block.columns, like) or names_features(block.rows, like):
        return None
    if max(known.coverage(block.rows), known.coverage(block.columns)) <= 0.5:
        return None if _fits_as_objects(source, known, progress) else block
    titled = known.coverage(block.columns) > 0.5 and not known.data.unnamed_rows
    if not titled and has_known_width(block.values.shape[1], like):
        if not known.are_known(block.columns):
            return None
        raise choice_between(f"What does {source.name} hold?", "objects", "dissimilarities")
    return block


def _has_titled_strings(source: Source, known: Known) -> bool:
    """A shortcut for the usual table of sequences or texts."""
    top = [cells for _, cells in islice(cell_rows(source), 2)] if source.encoding else []
    if len(top) < 2:
        return False
    titled = [cell for title, cell in zip(*top, strict=False) if says(title, "sequence", "text")]
    return (
        len(titled) == 1
        and number(titled[0]) is None
        and not any(map(known.has, [*top[0], *top[1][1:], titled[0]]))
    )


def _fits_as_objects(source: Source, known: Known, progress: Progress) -> bool:
    assert known.data.objects is not None
    try:
        objects = _of_path(source.path, known, "objects", progress).objects
        return objects is not None and bool(conformed(objects, known.data.objects))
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
    if is_numpy(source):
        return False
    return kind_of(like).is_lone_file(source.name, source.head, "folder" in known.data.metadata)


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
