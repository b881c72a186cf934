"""What a user opened: named objects, their dissimilarities, and all that is known about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Indices, Mask
from explorer.core.errors import InputError
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.memory import require_room
from explorer.core.palette import ClassStyle
from explorer.core.progress import Progress, silent
from explorer.core.wording import listed, quoted
from explorer.data.categories import Categories, categories
from explorer.data.column_types import Column, of_known_cells
from explorer.data.copies import copy_codes, joined_codes
from explorer.data.kinds import kind_of
from explorer.data.metadata import one_spelling
from explorer.data.name_parts import NamePart
from explorer.data.objects import Objects, is_table, written
from explorer.data.ranges import Ranges
from explorer.data.recipe import Recipe

_INSTEAD_OF_THE_MATRIX = (
    "Give learners the dataset's dissimilarities instead, or take parts with "
    "dissimilarities.block(rows, columns)."
)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Objects known by their pairwise dissimilarities. `explorer.load` makes one from a file.

    Attributes
    ----------
    title : str
    names : tuple of str
        One for each object. All other fields follow this order.
    dissimilarities : Dissimilarities
        What learners and maps take. `matrix()` gives them as an array.
    labels : tuple of str or None
        Each object's class; an empty text for an object without one.
    groups : tuple of str or None
        Objects that share a group are replicates, which no split may part.
    metadata : mapping of str to tuple of str
        The columns of the label table, as typed. `column` gives one with its type and values.
    notes : tuple of str
        Each repair or guess made in reading, as a sentence; a `Note` where a fact goes with it.
    kind : {"distance", "similarity"}
        What the source held. The dissimilarities are converted already.
    objects : Objects or None
        The objects as they were read, before any preparation.
    recipe : Recipe or None
        How the dissimilarities were computed from the objects; None for a ready matrix.
    """

    title: str
    names: tuple[str, ...]
    dissimilarities: Dissimilarities
    labels: tuple[str, ...] | None = None
    groups: tuple[str, ...] | None = None
    metadata: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    kind: Literal["distance", "similarity"] = "distance"
    objects: Objects | None = None
    recipe: Recipe | None = None
    unnamed_rows: int = 0
    """How many rows the file had, if it named none: only then may labels be joined by position."""
    left_out: Mask | None = None
    """The objects that a study has excluded, or that lie outside its subset."""
    held_out: Mask | None = None
    """A study's check set."""
    original: "Dataset | None" = None
    """The same before a study relabelled or excluded objects, or overrode pairs."""
    accepted: tuple[str, ...] | None = field(default=None, repr=False)
    """The suggested classes that a study has accepted for objects without a label. Scores go by
    `labels` alone, so these are never taken as truth."""
    trains_on_accepted: bool = field(default=False, repr=False)
    """Whether training may use `accepted`: not if they came from the check set's labels."""
    class_styles: Mapping[str, ClassStyle] = field(default_factory=dict)
    """A study's choices, by the name of a class, a cluster or a value in a column."""
    sources: tuple[str, ...] = field(default=(), repr=False)
    """Fingerprints of the files and folders that were read for it, which no output may harm."""
    found_columns: Mapping[str, str] = field(default_factory=dict)
    """Metadata columns that hold clusters or prototypes of these same data, each with the class
    column that it took over from ("" for `labels`)."""
    ranges: tuple[Ranges, ...] = ()
    """How columns of measurements were cut. Each has made a metadata column of its title."""
    name_parts: tuple[NamePart, ...] = ()
    """The parts of the names that have each made a metadata column of their title."""
    column_types: Mapping[str, str] = field(default_factory=dict)
    """What the user has said that some metadata columns hold."""
    literal_cells: tuple[str, ...] = ()
    """Cells such as "missing" that a study of an earlier format took as values, and still does."""
    ignored: Mapping[str, tuple[str, ...]] = field(default_factory=dict, repr=False)
    """Columns that the user set aside. They are shown and exported nowhere, but can come back."""
    attached: Objects | None = field(default=None, repr=False)
    """Pictures or texts that are shown in place of the rows of a measured table."""

    def __len__(self) -> int:
        return len(self.names)

    @property
    def content(self) -> str:
        """What was opened: "matrix", or the kind of the measured objects, such as "counts".

        Objects that are attached to a ready matrix, only to be seen, leave it a matrix.
        """
        return self.objects.kind if self.objects and self.recipe else "matrix"

    @property
    def unit(self) -> str:
        """What the dissimilarities count, such as "alleles" or "SNPs"; otherwise ""."""
        if not (self.objects and self.recipe and isinstance(self.recipe.measure, str)):
            return ""
        return kind_of(self.objects).counted_differences.get(self.recipe.measure, "")

    @property
    def compared_columns(self) -> tuple[str, ...]:
        """The titles of the columns or channels that the measure sees; () if there are none."""
        return self.objects.features if self.objects and self.recipe else ()

    @cached_property
    def column_titles(self) -> tuple[str, ...]:
        """The titles that `column` takes: those of the metadata, then those of the table."""
        return (*self.metadata, *(t for t in self._table_columns if t not in self.metadata))

    def has_column(self, title: str) -> bool:
        """Tell whether there is a column of this title.

        Parameters
        ----------
        title : str

        Returns
        -------
        bool
        """
        return title in self.metadata or title in self._table_columns

    def cells_of(self, title: str) -> tuple[str, ...]:
        """Return a column as it was typed.

        Parameters
        ----------
        title : str
            One of `column_titles`.

        Returns
        -------
        tuple of str

        Raises
        ------
        InputError
            If there is no such column.
        """
        if title in self.metadata:
            return self.metadata[title]
        if self.objects is None or (at := self._table_columns.get(title)) is None:
            raise no_column(self.column_titles, title)
        values = np.asarray(self.objects.items)[:, at].tolist()
        if names := self.objects.levels.get(at):
            return tuple(names[int(value)] if value == value else "" for value in values)
        return tuple(map(written, values))

    def column(self, title: str) -> Column:
        """Return a column with its type: category, number, date or text.

        Parameters
        ----------
        title : str
            One of `column_titles`.

        Returns
        -------
        Column
            Its `type`, and its `values` if those are numbers or dates.

        Raises
        ------
        InputError
            If there is no such column.
        """
        if title not in self._typed:
            self._typed[title] = self._with_type(title, self.cells_of(title))
        return self._typed[title]

    def _with_type(self, title: str, cells: tuple[str, ...]) -> Column:
        if self.objects and title not in self.metadata:
            coded = self._table_columns[title] in self.objects.levels
            return of_known_cells(title, cells, "category" if coded else "number")
        declared = self.column_types.get(title)
        exact = one_spelling(cells, False, self.literal_cells)
        if exact == self.groups:  # Replicates "a1" and "A1" may be two specimens.
            return of_known_cells(title, exact, declared or "category")
        spelled = one_spelling(cells, True, self.literal_cells)
        is_class = spelled == (self.original or self).labels
        return of_known_cells(title, spelled, declared or ("category" if is_class else None))

    @cached_property
    def _typed(self) -> dict[str, Column]:
        return {}

    @cached_property
    def _table_columns(self) -> dict[str, int]:
        titles = self.objects.features if self.objects and is_table(self.objects) else ()
        return dict(zip(titles, range(len(titles)), strict=True))

    def matrix(self) -> NDArray[np.number]:
        """Return the dissimilarities as a square array.

        Returns
        -------
        ndarray of shape (n, n)
            Read-only. Pairs that are not stored are measured now.

        Raises
        ------
        InputError
            If the array would not fit into memory.
        """
        if len(self) and (self.dissimilarities.overrides or not self.dissimilarities.is_stored):
            cell = self.dissimilarities.block(slice(1), np.zeros(1, np.intp))
            require_room(len(self) ** 2 * cell.itemsize, _INSTEAD_OF_THE_MATRIX)
        square = self.dissimilarities.block(slice(None)).view()
        square.flags.writeable = False
        return square

    @cached_property
    def active(self) -> Mask:
        """Which objects are not left out."""
        return np.ones(len(self), bool) if self.left_out is None else ~self.left_out

    @cached_property
    def in_check(self) -> Mask:
        """Which objects are in the check set."""
        return np.zeros(len(self), bool) if self.held_out is None else self.held_out

    @cached_property
    def trainable(self) -> Mask:
        """Which objects are active and outside the check set."""
        return self.active & ~self.in_check

    @cached_property
    def classes(self) -> Categories:
        """The class names and each object's index among them."""
        return categories(self.labels or [""] * len(self))

    @cached_property
    def training_codes(self) -> Indices:
        """The codes of `classes` with the accepted suggestions: for training, never for a score."""
        known = self.classes
        if not (self.accepted and self.trains_on_accepted):
            return known.codes
        code_of = {name: code for code, name in enumerate(known.names)}
        return np.maximum(known.codes, [code_of.get(name, -1) for name in self.accepted])

    @cached_property
    def replicate_codes(self) -> Indices | None:
        """A number for each object, shared only by replicates; None without a group column."""
        if self.groups is None:
            return None
        known = categories(self.groups)
        return np.where(known.codes < 0, len(known.names) + np.arange(len(self)), known.codes)

    @cached_property
    def copy_codes(self) -> Indices | None:
        """A number for each object, shared only by exact copies; None if there are none."""
        return self.find_copies()

    def find_copies(self, progress: Progress = silent) -> Indices | None:
        """Search for exact copies now, so that `copy_codes` has nothing left to search.

        Parameters
        ----------
        progress : callable, optional
            Receives each `Step`, and may raise `Cancelled`.

        Returns
        -------
        ndarray of int or None
            The same as `copy_codes`.
        """
        return copy_codes(self.dissimilarities, self.objects if self.recipe else None, progress)

    @cached_property
    def group_codes(self) -> Indices | None:
        """A number for each set of replicates and copies, which no split may part, or None."""
        return joined_codes(self.replicate_codes, self.copy_codes)


def no_column(titles: Sequence[str], wanted: str) -> InputError:
    """The refusal of a title that is not among these."""
    there = f"There are {listed(titles)}." if titles else "Add a label table first."
    return InputError(f"There is no column {quoted(str(wanted))}. {there}")
