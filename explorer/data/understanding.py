"""What a file was taken to hold, for a user to confirm or correct before it is measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from explorer.core.progress import Progress, silent, within
from explorer.core.wording import counted
from explorer.data.changed_roles import (
    summary_of,
)
from explorer.data.choices import ChoiceNeeded
from explorer.data.dataset import Dataset
from explorer.data.found import (
    Grid,
    Role,
)
from explorer.data.kinds import KINDS, kind_of
from explorer.data.matrices.repairs import Pair, extreme_pairs
from explorer.data.matrices.written import Kind
from explorer.data.metadata import (
    ColumnChoice,
)
from explorer.data.name_parts import offered_parts
from explorer.data.objects import Objects
from explorer.data.recipe import Recipe

Content = str
"""Either "matrix" or a key of `KINDS`."""

CONTENT_TITLES: Mapping[Content, str] = {"matrix": "A ready matrix"} | {
    name: kind.title for name, kind in KINDS.items()
}
_NO_COLUMNS = Grid((), 0, lambda row, column: "")


@dataclass(frozen=True)
class Details:
    """What helps a user to check a reading, but takes a moment to find."""

    pairs: tuple[Pair, Pair] | None
    """The closest and the farthest of a ready matrix."""
    parts: Mapping[str, str]
    """As `Understanding.name_parts` gives them."""
    depths: tuple[float, float] | None
    """The fewest and the most reads of a sample, if the objects are whole counts."""


@dataclass(frozen=True, eq=False)
class Understanding:
    """What a file was taken to hold."""

    format: str
    content: Content
    contents: tuple[Content, ...]
    """What the file could be read as."""
    size: int
    grid: Grid
    """The file's table with the role of each column, or else a corner of what it holds."""
    kind: Kind | None = None
    transposed: bool | None = None
    """Whether the objects are the file's columns; None if it cannot be swapped."""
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
    label_grid: Grid = _NO_COLUMNS
    """The columns that are not in `grid`, such as those of the label table."""
    rank: str = ""
    ranks: tuple[str, ...] = ()
    """The rank or cut-off at which the taxa are counted, and all that could be chosen."""
    top: float | None = None
    """What the similarities of a matrix are subtracted from."""
    average: bool = False
    """Whether `finish` averages the replicates."""
    _dataset: Dataset | None = field(default=None, repr=False)
    _choice: ColumnChoice | None = field(default=None, repr=False)
    _titles: Sequence[str] = field(default=(), repr=False)

    @property
    def label_roles(self) -> dict[str, Role]:
        """The role of each column of `label_grid`."""
        return dict(zip(self.label_grid.titles, self.label_grid.roles, strict=True))

    @property
    def roles(self) -> dict[str, Role]:
        """The role of each column of both grids."""
        return dict(zip(self.grid.titles, self.grid.roles, strict=False)) | self.label_roles

    @property
    def parts_in_use(self) -> list[str]:
        """The titles of the parts of the names that serve as the class or the replicates."""
        return [part.title for part in self._dataset.name_parts] if self._dataset else []

    def details(self, progress: Progress = silent) -> Details:
        """Find the extreme pairs, the parts of the names and the depths.

        Parameters
        ----------
        progress : callable, optional
            Receives each `Step`, and may raise `Cancelled`.

        Returns
        -------
        Details
        """
        depths = kind_of(self.objects).depths(self.objects) if self.objects else None
        ends = None if depths is None else (float(depths.min()), float(depths.max()))
        return Details(self.extreme_pairs(progress), self.name_parts(), ends)

    def extreme_pairs(self, progress: Progress = silent) -> tuple[Pair, Pair] | None:
        """Find the closest and the farthest pair of a ready matrix, which reads all of it.

        Parameters
        ----------
        progress : callable, optional
            Receives each `Step`, and may raise `Cancelled`.

        Returns
        -------
        tuple of two Pair, or None
            None for objects, and while a question about the matrix is open.
        """
        data = self._dataset
        return extreme_pairs(data, progress) if data and not self.objects else None

    def name_parts(self) -> Mapping[str, str]:
        """List the parts of the names that can serve as `label_column` or `group_column`.

        Returns
        -------
        mapping of str to str
            Each part's title, with an example.
        """
        return offered_parts(self._dataset.names, self._dataset.metadata) if self._dataset else {}

    def summary(self, recipe: Recipe | None = None) -> str:
        """Say in one sentence what `finish` will do.

        Parameters
        ----------
        recipe : Recipe, optional
            How the objects will be measured; by default, as is usual for their kind.

        Returns
        -------
        str
        """
        if self._dataset is None:
            return f"A matrix of {counted(self.size, 'object')}."
        averaging = " Each group of replicates is averaged into one spectrum." * self.average
        return summary_of(self._dataset, recipe) + averaging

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
        if self.average:
            from explorer.data.replicates import averaged

            data = averaged(data, self.group_column, within(progress, 0, 0))
        if self.objects is not None:
            from explorer.data.recipes.measuring import measured, recipe_for

            data = measured(data, recipe or recipe_for(self.objects), progress, landmarks)
        data.find_copies(within(progress, 1, 1))
        return data
