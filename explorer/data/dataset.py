"""What a user opened: named objects, their dissimilarities, and all that is known about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Indices, Mask
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.memory import require_room
from explorer.core.palette import ClassStyle
from explorer.core.progress import Progress, silent
from explorer.data.categories import Categories, categories
from explorer.data.copies import copy_codes, joined_codes
from explorer.data.objects import Objects
from explorer.data.ranges import Ranges
from explorer.data.recipe import Recipe

_INSTEAD_OF_THE_MATRIX = (
    "Give learners the dataset's dissimilarities instead, or take parts with "
    "dissimilarities.block(rows, columns)."
)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Objects known by their pairwise dissimilarities. `explorer.load` makes one from a file."""

    title: str
    names: tuple[str, ...]
    dissimilarities: Dissimilarities
    labels: tuple[str, ...] | None = None
    """Each object's class; an empty text for an object without one."""
    groups: tuple[str, ...] | None = None
    """Objects that share a group are replicates, which no split may part."""
    metadata: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Columns of the label table, as typed, in the objects' order."""
    notes: tuple[str, ...] = ()
    """Each repair or guess made in reading, as a sentence; a `Note` where a fact goes with it."""
    kind: Literal["distance", "similarity"] = "distance"
    """What the source held. The dissimilarities are converted already."""
    objects: Objects | None = None
    """As they were read, before any preparation."""
    recipe: Recipe | None = None
    """How the dissimilarities were computed from the objects; None for a ready matrix."""
    unnamed_rows: int = 0
    """How many rows the file had, if it named none: only then may labels be joined by position."""
    left_out: Mask | None = None
    """The objects that a study has excluded, or that lie outside its subset."""
    held_out: Mask | None = None
    """A study's check set."""
    original: "Dataset | None" = None
    """The same before a study relabelled or excluded objects, or overrode pairs."""
    class_styles: Mapping[str, ClassStyle] = field(default_factory=dict)
    """A study's choices, by the name of a class, a cluster or a value in a column."""
    sources: tuple[str, ...] = field(default=(), repr=False)
    """Fingerprints of the files and folders that were read for it, which no output may harm."""
    found_columns: Mapping[str, str] = field(default_factory=dict)
    """Metadata columns that hold clusters or prototypes of these same data, each with the class
    column that it took over from ("" for `labels`)."""
    ranges: tuple[Ranges, ...] = ()
    """How columns of measurements were cut. Each has made a metadata column of its title."""

    def __len__(self) -> int:
        return len(self.names)

    @property
    def content(self) -> str:
        """What was opened: "matrix", or the kind of the measured objects, such as "counts".

        Objects that are attached to a ready matrix, only to be seen, leave it a matrix.
        """
        return self.objects.kind if self.objects and self.recipe else "matrix"

    @property
    def compared_columns(self) -> tuple[str, ...]:
        """The titles of the columns or channels that the measure sees; () if there are none."""
        return self.objects.features if self.objects and self.recipe else ()

    def matrix(self) -> NDArray[np.number]:
        """The square dissimilarities, read-only. Refused if they would not fit."""
        if len(self) and (self.dissimilarities.overrides or not self.dissimilarities.is_stored):
            cell = self.dissimilarities.block(slice(1), np.zeros(1, np.intp))
            require_room(len(self) ** 2 * cell.itemsize, _INSTEAD_OF_THE_MATRIX)
        square = self.dissimilarities.block(slice(None)).view()
        square.flags.writeable = False
        return square

    @cached_property
    def active(self) -> Mask:
        return np.ones(len(self), bool) if self.left_out is None else ~self.left_out

    @cached_property
    def in_check(self) -> Mask:
        return np.zeros(len(self), bool) if self.held_out is None else self.held_out

    @cached_property
    def trainable(self) -> Mask:
        return self.active & ~self.in_check

    @cached_property
    def classes(self) -> Categories:
        """The class names and each object's index among them."""
        return categories(self.labels or [""] * len(self))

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
        """`copy_codes`, for a job to work out beforehand: later calls have nothing to search."""
        return copy_codes(self.dissimilarities, self.objects if self.recipe else None, progress)

    @cached_property
    def group_codes(self) -> Indices | None:
        """A number for each set of replicates and copies, which no split may part, or None."""
        return joined_codes(self.replicate_codes, self.copy_codes)
