"""Understanding a file before anything is computed, so that a user can confirm or correct it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.files import fingerprints
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import Progress, Step, silent, within
from explorer.core.wording import counted, listed, quoted
from explorer.data.alignments import alignment_question, as_answered
from explorer.data.changed_roles import (
    checked_roles,
    column_with,
    further_roles,
    reassigned,
    require_known,
)
from explorer.data.choices import ChoiceNeeded
from explorer.data.contents import Contents
from explorer.data.dataset import Dataset
from explorer.data.found import (
    Found,
    Grid,
    Request,
    Role,
    assigned,
    matrix_corner,
    objects_corner,
    places_of,
)
from explorer.data.kinds import kind_of
from explorer.data.labels import ranges_of, with_classes, with_name_parts, with_ranges
from explorer.data.matrices.repairs import lacks_diagonal, repaired, top_of
from explorer.data.matrices.symmetry import REMEDIES
from explorer.data.matrices.written import Kind, NotAMatrix
from explorer.data.metadata import (
    ColumnChoice,
    Columns,
    chosen_columns,
    offers_classes,
)
from explorer.data.notes import Fact, Note
from explorer.data.objects import picked
from explorer.data.ranges import Cutting, cutting_choices
from explorer.data.tables.objects import NUMERIC, empty_rows
from explorer.data.taxonomy import at_rank, ranks_in
from explorer.data.understanding import CONTENT_TITLES, Content, Understanding

_TABLES = ("table", "Excel workbook", "NumPy", "list of pairs", "condensed vector")
_NOT_YET = DenseMatrix(np.empty((0, 0)))


@dataclass(frozen=True)
class ImportOptions:
    """How to read a file. None leaves a matter to the program.

    Parameters
    ----------
    labels, label_column, group_column, kind, missing, content, transpose, ranges : optional
        As in `load`.
    sheet, columns, rank, least_depth, triangle, top, header, aligned, average : optional
        As in `load`.
    """

    labels: str | Path | None = None
    label_column: str | None = None
    group_column: str | None = None
    kind: Kind | None = None
    missing: str | None = None
    content: Content | None = None
    transpose: bool | str | None = None
    ranges: Cutting | None = None
    sheet: str | None = None
    columns: Mapping[str, str] | str | None = None
    rank: str | None = None
    least_depth: float | None = None
    triangle: str | None = None
    top: float | None = None
    header: bool | str | None = None
    aligned: bool | str | None = None
    average: bool | None = None

    def with_roles(self, columns: Mapping[str, str] | str) -> "ImportOptions":
        """Return the options with further roles, which override the earlier ones.

        Parameters
        ----------
        columns : mapping of str to str, or str
            As in `load`.

        Returns
        -------
        ImportOptions
        """
        new, label, group = checked_roles(columns), self.label_column, self.group_column
        single = set(new.values())
        return replace(
            self,
            columns=further_roles(checked_roles(self.columns), new),
            label_column=None if "class" in single or label in new else label,
            group_column=None if "replicate" in single or group in new else group,
        )

    def answered(self, question: ChoiceNeeded, choice: str) -> "ImportOptions":
        """Return the options with the answer to a question.

        Parameters
        ----------
        question : ChoiceNeeded
        choice : str
            One of its `choices`.

        Returns
        -------
        ImportOptions
        """
        if question.option == "columns":
            return self.with_roles(choice)
        return replace(self, **{question.option: choice})  # type: ignore[arg-type]


class Importer:
    """Reads one file or folder, and remembers it so that other options are quick to try.

    Parameters
    ----------
    path : str or Path
        Nothing is read before `understand`.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._open(None, None)

    def _open(self, sheet: str | None, header: bool | None) -> None:
        self._opened = sheet, header
        self._contents = Contents(self.path, sheet, header, asking=True)
        self._no_matrix = False
        self._could_be_matrix = False
        self._matrix: tuple[object, Understanding] | None = None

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
        options = _settled(options or ImportOptions())
        if (wanted := (options.sheet, yes_or_no("header", options.header))) != self._opened:
            self._open(*wanted)
        reading = within(progress, 0, 0.98)
        understood = self._as_matrix(options, reading) or self._as_objects(options, reading)
        if understood.objects is None and (options.rank or options.least_depth):
            raise InputError(
                f"{self.path.name} is a ready matrix, which has no taxa or reads. Open it without "
                "rank and least_depth."
            )
        progress(Step(1, "Joining the labels"))
        understood = self._labelled(understood, options, progress)
        label, objects = understood.label_column, understood.objects
        if options.label_column is None and objects and label in objects.features:
            # Both tables have this column, and the objects must not be compared by their class.
            return self.understand(replace(options, label_column=label), progress)
        return replace(understood, sheet=self._contents.sheet, sheets=self._contents.sheets)

    def _as_matrix(self, options: ImportOptions, progress: Progress) -> Understanding | None:
        of_a_matrix = bool(options.kind or options.triangle) or options.top is not None
        insisting = options.content == "matrix" or (not options.content and of_a_matrix)
        of_objects = options.content or options.rank or options.least_depth
        if not insisting and (of_objects or self._no_matrix or self.path.is_dir()):
            return None
        key = options.kind, options.missing, options.triangle, options.top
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
        title, stage = self._contents.title, within(progress, 0.85, 1)
        answers = options.missing, stage, options.triangle, options.top
        try:
            dataset = repaired(written, title, options.kind, *answers)
        except ChoiceNeeded as question:
            return replace(understood, question=question)
        except NotAMatrix:
            if not insisting:
                raise
            dataset = repaired(written, title, "distance", *answers)
        is_unclear = dataset.kind != "distance" or lacks_diagonal(dataset)
        return replace(
            understood,
            top=top_of(dataset),
            size=len(dataset),
            kind=dataset.kind,
            label_column=written.label_column or "",
            guessed=written.guessed or (is_unclear and not understood.kind),
            _dataset=dataset,
        )

    def _as_objects(self, options: ImportOptions, progress: Progress) -> Understanding:
        reading = self._contents.reading(progress)
        assert options.content != "matrix"
        request = Request(
            options.content,
            None if options.transpose is None else bool(options.transpose),
            options.label_column,
            options.group_column,
            self._contents.label_texts(Path(options.labels) if options.labels else None, progress),
            progress,
            columns=checked_roles(options.columns),
            rank=options.rank,
        )
        found = _as_aligned(reading(request), yes_or_no("aligned", options.aligned))
        ranks = found.cutoffs or ranks_in(found.objects.lineages)
        if not found.cutoffs:
            objects, notes = at_rank(found.objects, options.rank)
            found = replace(found, objects=objects, notes=(*found.notes, *notes))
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
            ignored=found.ignored,
        )
        question = found.question
        if options.missing == "drop" and question and question.option == "missing":
            empty, question = empty_rows(found.objects), None
            dataset = _without(dataset, empty, "object", "without values")
        if options.least_depth is not None:
            dataset = _deep_enough(dataset, options.least_depth)
        matrix: tuple[Content, ...] = ("matrix",) if self._could_be_matrix else ()
        return Understanding(
            found.format,
            found.objects.kind,
            (*matrix, *found.contents),
            len(dataset),
            found.grid or objects_corner(found.objects, names),
            transposed=found.transposed,
            guessed=found.guessed,
            question=question,
            objects=dataset.objects,
            rank=found.objects.rank,
            ranks=ranks,
            _dataset=dataset,
            _choice=found.choice,
            _titles=found.titles,
        )

    def _labelled(
        self, understood: Understanding, options: ImportOptions, progress: Progress
    ) -> Understanding:
        if (dataset := understood._dataset) is None:
            return understood
        label, group, choice = options.label_column, options.group_column, understood._choice
        labels = Path(options.labels) if options.labels else None
        table = self._contents.joined(labels, dataset, progress)
        notes, joined = (table.notes, table.columns) if table else ((), {})
        dataset = replace(dataset, metadata={**dataset.metadata, **joined})
        described = dataset.metadata
        dataset, plain = _with_other_roles(dataset, understood, checked_roles(options.columns))
        dataset = with_name_parts(dataset, (label, group))
        usable = {title: cells for title, cells in dataset.metadata.items() if title not in plain}
        usable |= {t: dataset.metadata[t] for t in (label, group) if t and t in dataset.metadata}
        if table:
            offered = {title: cells for title, cells in joined.items() if title in usable}
            own = choice.label if choice else understood.label_column
            if label is None and own and not offers_classes(offered, group):
                label = own
            choice = chosen_columns(usable, offered, label, group)
        elif not choice or dataset.name_parts or not {choice.label, choice.group} <= {"", *usable}:
            own = choice.label if choice else understood.label_column
            own = own if own in usable else ""
            choice = chosen_columns(usable, (), own if label is None else label, group)
        own = understood._choice.group if understood._choice else ""
        if group is None and not choice.group and own in usable and own != choice.label:
            choice = replace(choice, group=own)  # The reader knows its replicates, such as spots.
        question, title = choice.question, choice.label
        if question is not None and not isinstance(question, ChoiceNeeded):
            if understood.question is None:
                raise question
            question = understood.question
        try:
            if not question:
                dataset, title = with_ranges(dataset, choice.label, options.ranges)
        except ChoiceNeeded as how_to_cut:
            question, title = how_to_cut, ""
        dataset = with_classes(dataset, title, choice.group, (*notes, *choice.notes))
        dataset = replace(dataset, sources=fingerprints(self.path, options.labels))
        grid, label_grid = _shown_roles(understood.grid, dataset, choice, described)
        return replace(
            understood,
            grid=grid,
            label_grid=label_grid,
            objects=dataset.objects,
            label_column=choice.label,
            group_column=choice.group,
            cuttings=cutting_choices(choice.label, dataset.metadata.get(choice.label, ())),
            notes=dataset.notes,
            guessed=understood.guessed or choice.guessed,
            classes_title=title,
            average=bool(options.average),
            question=understood.question or question,
            _dataset=dataset,
        )


def _as_aligned(found: Found, aligned: bool | None) -> Found:
    if aligned is None:
        return replace(found, question=found.question or alignment_question(found.objects))
    objects, notes = as_answered(found.objects, aligned)
    return replace(found, objects=objects, notes=(*found.notes, *notes))


def _deep_enough(data: Dataset, least: float) -> Dataset:
    """Leave out the samples with fewer reads than `least`."""
    if not isinstance(least, int | float | np.number) or not least >= 0:
        raise InputError(f"least_depth cannot be {quoted(str(least))}. Give a number of reads.")
    assert data.objects
    depths = kind_of(data.objects).depths(data.objects)
    if depths is None:
        raise InputError("least_depth is for whole counts of reads. Open these data without it.")
    if np.sum(depths >= least) < 2:
        raise InputError(
            f"least_depth is {least:,g}, which leaves fewer than two samples. A usual one has "
            f"{np.median(depths):,.0f} reads; choose a lower number."
        )
    if not len(shallow := np.flatnonzero(depths < least)):
        return data
    fact = Fact("least depth", len(shallow), (float(least),))
    return _without(data, shallow, "sample", f"with fewer than {least:,g} reads", fact)


def _without(
    data: Dataset, rows: Indices, noun: str, reason: str, fact: Fact | None = None
) -> Dataset:
    """Leave out some objects, with a note that names them."""
    assert data.objects
    kept = np.delete(np.arange(len(data.names)), rows)
    if len(kept) < 2:
        raise InputError(f"All but {len(kept)} of the {noun}s are {reason}. Two are needed.")

    def of_kept(columns: Columns) -> Columns:
        return {title: tuple(cells[at] for at in kept) for title, cells in columns.items()}

    note = f"Left out {counted(len(rows), noun)} {reason}: {listed([data.names[r] for r in rows])}."
    return replace(
        data,
        names=tuple(data.names[at] for at in kept),
        metadata=of_kept(data.metadata),
        ignored=of_kept(data.ignored),
        objects=picked(data.objects, kept),
        notes=(*data.notes, Note(note, fact) if fact else note),
    )


def _with_other_roles(
    data: Dataset, understood: Understanding, columns: Mapping[str, Role]
) -> tuple[Dataset, set[str]]:
    """Apply the roles that no table of objects has, and name what must stay plain metadata."""
    grid = understood.grid
    read = (*grid.titles, *understood._titles) if grid.roles and columns else ()
    # The class and the replicates are looked up, and asked for, with the other candidates.
    columns = {key: role for key, role in columns.items() if role not in ("class", "replicate")}
    later = {key: role for key, role in columns.items() if not places_of(read, key)}
    require_known(data, later, read)
    # A label table may repeat a column that was ignored.
    metadata = {title: cells for title, cells in data.metadata.items() if title not in data.ignored}
    data = reassigned(replace(data, metadata=metadata), later)
    titles = list(data.metadata)
    return data, {titles[at] for at in assigned(titles, columns)}


def _shown_roles(
    grid: Grid, data: Dataset, choice: ColumnChoice, described: Columns
) -> tuple[Grid, Grid]:
    """The grid with its class and replicates marked, and one of all other columns.

    `described` is the metadata before any of it was compared or ignored.
    """
    each = list(grid.roles)
    roles: dict[str, Role] = dict.fromkeys(data.metadata, "metadata")
    roles |= dict.fromkeys(data.ignored, "ignore")
    texts = {**described, **data.metadata, **data.ignored}
    own = set(texts).intersection(grid.titles if grid.roles else ())
    chosen: dict[str, Role] = {choice.group: "replicate", choice.label: "class"}
    for title in filter(None, chosen):
        roles[title] = chosen[title]
        if title in own:
            each[grid.titles.index(title)] = chosen[title]
    titles = [t for t in texts if t not in own and not ranges_of(data, t)]
    others = Grid(
        titles,
        len(data),
        lambda row, column: texts[titles[column]][row],
        [roles.get(t, "name" if texts[t] == data.names else "compare") for t in titles],
        data.names,
    )
    return replace(grid, roles=each), others


def _settled(options: ImportOptions) -> ImportOptions:
    """Check the options, and give each matter one form."""
    _require_one_of("kind", options.kind, ("distance", "similarity"))
    _require_one_of("missing", options.missing, list(REMEDIES))
    _require_one_of("content", options.content, list(CONTENT_TITLES))
    roles = checked_roles(options.columns)
    return replace(
        options,
        transpose=yes_or_no("transpose", options.transpose),
        columns=roles,
        label_column=column_with(roles, "class", options.label_column),
        group_column=column_with(roles, "replicate", options.group_column),
    )


def yes_or_no(option: str, value: bool | str | None) -> bool | None:
    """The answer to a question comes as text."""
    if isinstance(value, str):
        _require_one_of(option, value, ("True", "False"))
        return value == "True"
    return value


def _require_one_of(option: str, value: str | None, allowed: Sequence[str]) -> None:
    if value is not None and value not in allowed:
        raise InputError(f"{option} cannot be {quoted(str(value))}. Use one of {listed(allowed)}.")
