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
from explorer.data.contents import Contents
from explorer.data.dataset import Dataset
from explorer.data.found import (
    Corner,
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
from explorer.data.tables.objects import NUMERIC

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
    labels, label_column, group_column, kind, missing, content, transpose, ranges, sheet : optional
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
    sheet: str | None = None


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
    sheet: str = ""
    sheets: tuple[str, ...] = ()
    """Of a workbook: the sheet that was read, and all that could be."""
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
        self._open(None)

    def _open(self, sheet: str | None) -> None:
        self._sheet, self._contents = sheet, Contents(self.path, sheet)
        self._no_matrix = False
        self._could_be_matrix = False
        self._matrix: tuple[tuple[Kind | None, str | None], Understanding] | None = None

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
        if options.sheet != self._sheet:
            self._open(options.sheet)
        reading = within(progress, 0, 0.98)
        understood = self._as_matrix(options, reading) or self._as_objects(options, reading)
        progress(Step(1, "Joining the labels"))
        understood = self._labelled(understood, options)
        label, objects = understood.label_column, understood.objects
        if options.label_column is None and objects and label in objects.features:
            # Both tables have this column, and the objects must not be compared by their class.
            return self.understand(replace(options, label_column=label), progress)
        return replace(understood, sheet=self._contents.sheet, sheets=self._contents.sheets)

    def _as_matrix(self, options: ImportOptions, progress: Progress) -> Understanding | None:
        insisting = options.content == "matrix" or (not options.content and bool(options.kind))
        if not insisting and (options.content or self._no_matrix or self.path.is_dir()):
            return None
        key = options.kind, options.missing
        if self._matrix is None or self._matrix[0] != key:
            self._matrix = None  # Two large matrices need not fit into memory.
            try:
                self._matrix = key, self._read_matrix(options, insisting, progress)
            except NotAMatrix:
                if insisting:
                    raise
                self._no_matrix = True
                return None
        return self._matrix[1]

    def _read_matrix(
        self, options: ImportOptions, insisting: bool, progress: Progress
    ) -> Understanding:
        written = self._contents.matrix(within(progress, 0, 0.85))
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
            dataset = repaired(written, self._contents.title, kind, missing, stage)
        except ChoiceNeeded as question:
            return replace(understood, question=question)
        except NotAMatrix:
            if not insisting:
                raise
            dataset = repaired(written, self._contents.title, "distance", missing, stage)
        return replace(
            understood,
            size=len(dataset),
            kind=dataset.kind,
            label_column=written.label_column or "",
            guessed=written.guessed or (dataset.kind != "distance" and not understood.kind),
            _dataset=dataset,
        )

    def _as_objects(self, options: ImportOptions, progress: Progress) -> Understanding:
        reading = self._contents.reading(progress)
        assert options.content != "matrix"
        label = options.label_column
        known = self._contents.label_texts(Path(options.labels) if options.labels else None)
        found = reading(
            Request(
                options.content, options.transpose, label, options.group_column, known, progress
            )
        )
        size = len(found.objects.items)
        if size < 2:
            raise InputError(f"{self.path.name} holds only one object. At least two are needed.")
        names = found.names or tuple(str(row + 1) for row in range(size))
        dataset = Dataset(
            self._contents.title,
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
        labels = Path(options.labels) if options.labels else None
        if table := self._contents.joined(labels, dataset):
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


def _require_one_of(option: str, value: str | None, allowed: Sequence[str]) -> None:
    if value is not None and value not in allowed:
        raise InputError(f"{option} cannot be {quoted(str(value))}. Use one of {listed(allowed)}.")
