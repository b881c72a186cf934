"""The steps that rest on what is known about the objects: their columns, and their quality."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.wording import counted, listed, quoted
from explorer.data.column_types import DECLARABLE, require_readable
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.kinds.kind import PoorlyMeasured
from explorer.data.objects import Objects, picked
from explorer.data.subsets import Condition, Subset, condition
from explorer.study.data_editing import DataEditing, map_cache_of
from explorer.study.data_edits import DataEdits, edited
from explorer.study.document import ObjectList


def poorly_measured(data: Dataset) -> PoorlyMeasured | None:
    """Find the objects below their kind's standard. Those beside a ready matrix do no harm."""
    if not (data.objects and data.recipe):
        return None
    return kind_of(data.objects).poorly_measured(data.objects, data.objects)


def below_standard(data: Dataset, known: Indices, new: Objects | None) -> PoorlyMeasured | None:
    """Find the new objects that a study would have excluded, unless `known` ones are as poor."""
    if not (new and data.objects and data.recipe and data.active[known].any()):
        return None
    kind, studied = kind_of(new), picked(data.objects, known[data.active[known]])
    poor = kind.poorly_measured(new, studied)
    applies = poor and poor.excluded_at_start and not kind.poorly_measured(studied, studied)
    return poor if applies else None


def shortfall(data: Dataset, poor: PoorlyMeasured) -> str:
    """Say which objects are poorly measured, and why that matters."""
    names = [data.names[index] for index in poor.objects.tolist()]
    verb = "has" if len(names) == 1 else "have"
    return (
        f"{len(names):,} of the {len(data):,} objects {verb} {poor.fault}: {listed(names, 3)}. "
        f"{poor.harm}"
    )


class SampleSheet(DataEditing):
    """The methods of a study that type its columns, and choose its objects by them."""

    def set_column_type(self, column: str, type: str | None) -> None:
        """Correct what a column of metadata is taken to hold.

        Parameters
        ----------
        column : str
            Its title.
        type : str or None
            "category", "number", "date" or "text"; "date, day first", "date, month first" or
            "date, year first" where the dates leave that open; None to let the cells decide.

        Raises
        ------
        InputError
            If there is no such column or type, or no cell is of that type.
        """
        base = self._having(column)
        if type is not None and type not in DECLARABLE:
            raise InputError(
                f"There is no type {quoted(str(type))}. Choose from {listed([*DECLARABLE])}."
            )
        if type == base.column_types.get(column):
            return
        types = {title: each for title, each in base.column_types.items() if title != column}
        base = replace(base, column_types=types | ({column: type} if type else {}))
        if type:
            require_readable(base.column(column))
        self.use_data(base, f"Set the type of {column} to {type or 'automatic'}")

    def add_name_part(self, part: str) -> None:
        """Make a column of a part of each object's name, FASTA title or folder path.

        `use_class_column` and `use_group_column` take such a title too, and add its column.

        Parameters
        ----------
        part : str
            A title from `offered_parts`, such as "name: parts 1-2".

        Raises
        ------
        InputError
            If there is no such part.
        """
        if (base := self._having(part)) is not self.state.base:
            self.use_data(base, f"Add the column {part}")

    def use_subset(
        self,
        column: str | None,
        values: str | Sequence[str] = (),
        *,
        low: object = None,
        high: object = None,
    ) -> None:
        """Study only the objects with certain values in a column.

        Parameters
        ----------
        column : str or None
            The title of a column of metadata or of a compared one; None for all objects again.
        values : str or sequence of str
            The values to keep.
        low, high : str, float or date, optional
            Instead, the limits of a range of numbers or dates. Both belong to it.

        Raises
        ------
        InputError
            If the column or a value is unknown, or fewer than two objects would be left.
        """
        base = self.state.base
        self.use_conditions([] if column is None else [condition(base, column, values, low, high)])

    def use_conditions(self, conditions: Iterable[Condition]) -> None:
        """Study only the objects that meet several conditions.

        Parameters
        ----------
        conditions : iterable of Condition
            From `explorer.data.subsets.condition`. Without any, all objects are studied.

        Raises
        ------
        InputError
            If fewer than two objects would be left.
        """
        conditions = tuple(conditions)
        self._study_only(Subset(conditions) if conditions else None)

    def narrow_subset(self, conditions: Iterable[Condition]) -> None:
        """Of the objects that are studied now, keep those that meet some conditions.

        Parameters
        ----------
        conditions : iterable of Condition
            From `explorer.data.subsets.condition`.

        Raises
        ------
        InputError
            If fewer than two objects would be left.
        """
        now = self.state.edits.subset or Subset()
        self._study_only(replace(now, conditions=(*now.conditions, *conditions)))

    def use_objects(self, objects: ObjectList, title: str = "chosen by hand") -> None:
        """Study only these objects.

        Parameters
        ----------
        objects : int, str or iterable of these
            The objects, by number or name.
        title : str
            What they are, for the history and the report.

        Raises
        ------
        InputError
            If an object is unknown, or fewer than two would be left.
        """
        self._study_only(Subset((), tuple(self._objects(objects).tolist()), title))

    def use_cluster(self, index: int) -> None:
        """Study only the members of one cluster or prototype of the current model.

        Parameters
        ----------
        index : int
            The cluster or prototype, counted from 0.

        Raises
        ------
        InputError
            If there is no such cluster, or it has fewer than two members.
        """
        readout, data = self.readout, self.data
        if readout is None or not 0 <= index < len(readout.names):
            raise InputError(f"There is no cluster or prototype {index}. They count from 0.")
        members = np.flatnonzero((readout.winners == index) & (data.original or data).active)
        self.use_objects(members, f"{readout.noun}: {readout.names[index]}")

    def exclude_poorly_measured(self) -> None:
        """Exclude isolates with few called loci, or samples with very few reads, and redraw.

        Raises
        ------
        InputError
            If fewer than two objects would be left.
        """
        if poor := poorly_measured(self.state.base):
            self._exclude_for(poor.objects, poor.fault)

    def exclude_shallow(self, least_depth: float) -> None:
        """Exclude the samples with too few reads, and redraw the map without them.

        Parameters
        ----------
        least_depth : float
            The fewest reads that a sample must have.

        Raises
        ------
        InputError
            If the objects are no counts, none has so few, or fewer than two would be left.
        """
        objects = self.state.base.objects
        if objects is None or (depths := kind_of(objects).depths(objects)) is None:
            raise InputError("A least depth needs whole counts. Open the table of reads.")
        shallow = np.flatnonzero(depths < least_depth)
        if not self._exclude_for(shallow, f"fewer than {least_depth:,g} reads"):
            raise InputError(
                f"No sample that is studied has fewer than {least_depth:,g} reads. The least is "
                f"{depths[self.data.active].min():,.0f}; give more than that to exclude any."
            )

    def _exclude_for(self, objects: Indices, fault: str) -> bool:
        edits = self.state.edits
        if len(new := objects[self.data.active[objects]]):
            excluded = np.union1d(edits.excluded, objects).astype(np.int32)
            text = f"Exclude {counted(len(new), 'object')} with {fault}"
            self._remap(text, replace(edits, excluded=excluded))
        return len(new) > 0

    def _study_only(self, subset: Subset | None) -> None:
        text = f"Study a subset ({subset.text})" if subset else "Study all objects"
        self._remap(text, replace(self.state.edits, subset=subset))

    def _remap(self, text: str, edits: DataEdits) -> None:
        map_cache = map_cache_of(edited(self.state.base, edits))
        self._push_data(text, replace(self.state, edits=edits, map_cache=map_cache))
