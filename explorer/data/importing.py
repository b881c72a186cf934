"""Understanding a file before anything is computed, so that a user can confirm or correct it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from explorer.core.errors import InputError
from explorer.core.files import fingerprints
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import Progress, Step, silent, within
from explorer.core.wording import listed, quoted
from explorer.data.choices import ChoiceNeeded
from explorer.data.dataset import Dataset
from explorer.data.formats.folders import read_folder
from explorer.data.formats.of_matrices import reader_for
from explorer.data.formats.of_objects import object_reader_for, objects_sheet
from explorer.data.found import (
    Corner,
    Reading,
    Request,
    matrix_corner,
    objects_corner,
)
from explorer.data.kinds import KINDS
from explorer.data.labels import with_classes, with_ranges
from explorer.data.matrices.repairs import repaired
from explorer.data.matrices.symmetry import REMEDIES
from explorer.data.matrices.written import Kind, NotAMatrix
from explorer.data.metadata import ColumnChoice, candidates, chosen_columns, offers_classes
from explorer.data.objects import Objects
from explorer.data.ranges import Cutting, cutting_choices
from explorer.data.recipe import Recipe
from explorer.data.source import Source, opened
from explorer.data.tables.joining import Joined, joined_table
from explorer.data.tables.label_rows import texts_in
from explorer.data.tables.objects import NUMERIC
from explorer.data.tables.workbook import is_workbook, sheets_of

Content = str
"""Either "matrix" or a key of `KINDS`."""

CONTENT_TITLES: Mapping[Content, str] = {"matrix": "A ready matrix"} | {
    name: kind.title for name, kind in KINDS.items()
}

_TABLES = ("table", "Excel workbook", "NumPy", "list of pairs", "condensed vector")
_NOT_YET = DenseMatrix(np.empty((0, 0)))


@dataclass(frozen=True)
class ImportOptions:
    """How to read a file. None leaves a matter to the program.

    Parameters
    ----------
    labels, label_column, group_column, kind, missing, content, transpose, ranges : optional
        As in `load`.
    """

    labels: str | Path | None = None
    label_column: str | None = None
    group_column: str | None = None
    kind: Kind | None = None
    missing: str | None = None
    content: Content | None = None
    transpose: bool | None = None
    ranges: Cutting | None = None


@dataclass(frozen=True, eq=False)
class Understanding:
    """What a file was taken to hold."""

    format: str
    content: Content
    contents: tuple[Content, ...]
    """What the file could be read as."""
    size: int
    corner: Corner
    """A header and the first rows, each starting with its name."""
    kind: Kind | None = None
    transposed: bool | None = None
    """Whether the objects are the file's columns; None if it cannot be swapped."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The columns that could hold classes or groups, each with its classes in a few words."""
    label_column: str = ""
    group_column: str = ""
    cuttings: Mapping[str, str] = field(default_factory=dict)
    """The ways to cut the column of classes into ranges, if it holds numbers."""
    classes_title: str = ""
    """`label_column`, or the title of the ranges that it was cut into."""
    notes: tuple[str, ...] = ()
    guessed: bool = False
    """Whether the user should confirm it."""
    question: ChoiceNeeded | None = None
    """What must be answered before `finish`."""
    objects: Objects | None = None
    _dataset: Dataset | None = field(default=None, repr=False)
    _choice: ColumnChoice | None = field(default=None, repr=False)

    def finish(
        self,
        recipe: Recipe | None = None,
        progress: Progress = silent,
        landmarks: int | Literal["auto"] | None = "auto",
    ) -> Dataset:
        """Make the dataset, measuring the objects if the file is no ready matrix.

        Parameters
        ----------
        recipe : Recipe, optional
            How to measure; by default, as is usual for the kind of objects.
        progress, landmarks : optional
            As in `load`.

        Returns
        -------
        Dataset

        Raises
        ------
        ChoiceNeeded
            If `question` is still open.
        """
        if self.question is not None:
            raise self.question
        assert self._dataset is not None
        data = self._dataset
        if self.objects is not None:
            from explorer.data.recipes.measuring import measured, recipe_for

            data = measured(data, recipe or recipe_for(self.objects), progress, landmarks)
        data.find_copies(within(progress, 1, 1))
        return data


class Importer:
    """Reads one file or folder, and remembers it so that other options are quick to try.

    Parameters
    ----------
    path : str or Path
        Nothing is read before `understand`.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._title = self.path.resolve().name
        self._reading: Reading | None = None
        self._no_matrix = False
        self._could_be_matrix = False
        self._matrix: tuple[tuple[Kind | None, str | None], Understanding] | None = None
        self._joined: tuple[object, Joined] | None = None

    def understand(
        self, options: ImportOptions | None = None, progress: Progress = silent
    ) -> Understanding:
        """Read the file and say what it holds, without measuring anything.

        Parameters
        ----------
        options : ImportOptions, optional
        progress : callable, optional
            Receives each `Step`, and may raise `Cancelled`.

        Returns
        -------
        Understanding
            Its `finish` makes the dataset, unless it has a `question`.

        Raises
        ------
        InputError
            If the file cannot be used with these options.
        """
        options = options or ImportOptions()
        _require_one_of("kind", options.kind, ("distance", "similarity"))
        _require_one_of("missing", options.missing, list(REMEDIES))
        _require_one_of("content", options.content, list(CONTENT_TITLES))
        reading = within(progress, 0, 0.98)
        understood = self._as_matrix(options, reading) or self._as_objects(options, reading)
        progress(Step(1, "Joining the labels"))
        understood = self._labelled(understood, options)
        label, objects = understood.label_column, understood.objects
        if options.label_column is None and objects and label in objects.features:
            # Both tables have this column, and the objects must not be compared by their class.
            return self.understand(replace(options, label_column=label), progress)
        return understood

    def _as_matrix(self, options: ImportOptions, progress: Progress) -> Understanding | None:
        insisting = options.content == "matrix" or (not options.content and bool(options.kind))
        if not insisting and (options.content or self._no_matrix or self.path.is_dir()):
            return None
        key = options.kind, options.missing
        if self._matrix is None or self._matrix[0] != key:
            self._matrix = None  # Two large matrices need not fit into memory.
            with opened(self.path, progress) as source:
                try:
                    if object_reader_for(source).excludes_matrix(source):
                        raise NotAMatrix(f"{source.name} holds objects, not a matrix of them.")
                    self._matrix = key, self._read_matrix(source, options, insisting, progress)
                except NotAMatrix:
                    if insisting:
                        raise
                    self._read_objects(source, progress)
                    self._no_matrix = True
                    return None
        return self._matrix[1]

    def _read_matrix(
        self, source: Source, options: ImportOptions, insisting: bool, progress: Progress
    ) -> Understanding:
        written = reader_for(source).read(source, within(progress, 0, 0.85))
        self._could_be_matrix = True
        is_table = written.format in _TABLES
        understood = Understanding(
            written.format,
            "matrix",
            ("matrix", *NUMERIC) if is_table else ("matrix",),
            len(written.values),
            matrix_corner(written),
            options.kind or written.kind,
            notes=written.notes,
            guessed=True,
        )
        kind, missing, stage = options.kind, options.missing, within(progress, 0.85, 1)
        try:
            dataset = repaired(written, source.title, kind, missing, stage)
        except ChoiceNeeded as question:
            return replace(understood, question=question)
        except NotAMatrix:
            if not insisting:
                raise
            dataset = repaired(written, source.title, "distance", missing, stage)
        return replace(
            understood,
            size=len(dataset),
            kind=dataset.kind,
            label_column=written.label_column or "",
            guessed=written.guessed or (dataset.kind != "distance" and not understood.kind),
            _dataset=dataset,
        )

    def _read_objects(self, source: Source, progress: Progress) -> None:
        self._title, self._reading = source.title, object_reader_for(source).read(source, progress)

    def _as_objects(self, options: ImportOptions, progress: Progress) -> Understanding:
        if self._reading is None and self.path.is_dir():
            self._reading = read_folder(self.path, progress)
        if self._reading is None:
            with opened(self.path, progress) as source:
                self._read_objects(source, progress)
        assert self._reading is not None and options.content != "matrix"
        label, known = options.label_column, frozenset[str]()
        if options.labels is not None:
            with opened(options.labels) as source:
                known = texts_in(source, self._own_sheet(Path(options.labels), source))
        found = self._reading(
            Request(
                options.content, options.transpose, label, options.group_column, known, progress
            )
        )
        size = len(found.objects.items)
        if size < 2:
            raise InputError(f"{self.path.name} holds only one object. At least two are needed.")
        names = found.names or tuple(str(row + 1) for row in range(size))
        dataset = Dataset(
            self._title,
            names,
            _NOT_YET,
            metadata=found.columns,
            notes=found.notes,
            objects=found.objects,
            unnamed_rows=0 if found.names else size,
        )
        matrix: tuple[Content, ...] = ("matrix",) if self._could_be_matrix else ()
        return Understanding(
            found.format,
            found.objects.kind,
            (*matrix, *found.contents),
            size,
            objects_corner(found.objects, names),
            transposed=found.transposed,
            columns=candidates(found.spare),
            guessed=found.guessed,
            objects=found.objects,
            _dataset=dataset,
            _choice=found.choice,
        )

    def _labelled(self, understood: Understanding, options: ImportOptions) -> Understanding:
        if (dataset := understood._dataset) is None:
            return understood
        label, group, choice = options.label_column, options.group_column, understood._choice
        notes: tuple[str, ...] = ()
        if options.labels is not None:
            table = self._join(Path(options.labels), dataset)
            dataset = replace(dataset, metadata={**dataset.metadata, **table.columns})
            notes = table.notes
            own = choice.label if choice else understood.label_column
            if label is None and own and not offers_classes(table.columns, group):
                label = own
            choice = chosen_columns(dataset.metadata, table.columns, label, group)
        elif choice is None:
            label = understood.label_column if label is None else label
            choice = chosen_columns(dataset.metadata, (), label, group)
        shown = candidates(dataset.metadata, always=(choice.label, choice.group))
        question, title = choice.question, choice.label
        if question is not None and not isinstance(question, ChoiceNeeded):
            raise question
        try:
            if not question:
                dataset, title = with_ranges(dataset, choice.label, options.ranges)
        except ChoiceNeeded as how_to_cut:
            question, title = how_to_cut, ""
        dataset = with_classes(dataset, title, choice.group, (*notes, *choice.notes))
        dataset = replace(dataset, sources=fingerprints(self.path, options.labels))
        return replace(
            understood,
            columns={**shown, **understood.columns},
            label_column=choice.label,
            group_column=choice.group,
            cuttings=cutting_choices(choice.label, dataset.metadata.get(choice.label, ())),
            notes=dataset.notes,
            guessed=understood.guessed or choice.guessed,
            classes_title=title,
            question=question,
            _dataset=dataset,
        )

    def _join(self, labels: Path, dataset: Dataset) -> Joined:
        with opened(labels) as source:
            key = labels, labels.stat().st_mtime_ns, source.size, dataset.names
            if self._joined is None or self._joined[0] != key:
                own_sheet = self._own_sheet(labels, source) if dataset.objects else ""
                self._joined = key, joined_table(source, dataset, own_sheet)
        return self._joined[1]

    def _own_sheet(self, labels: Path, source: Source) -> str:
        """The title of the objects' sheet, if they share a workbook with their labels."""
        if not (is_workbook(source) and labels.samefile(self.path)):
            return ""
        with sheets_of(source) as sheets:
            return objects_sheet(sheets).title


def _require_one_of(option: str, value: str | None, allowed: Sequence[str]) -> None:
    if value is not None and value not in allowed:
        raise InputError(f"{option} cannot be {quoted(str(value))}. Use one of {listed(allowed)}.")
