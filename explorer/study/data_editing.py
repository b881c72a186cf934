"""The study's edits of the data. Each is one undo step; the source file is never changed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from explorer.core.errors import InputError
from explorer.core.palette import ClassStyle, class_styles_of
from explorer.core.progress import Progress, silent
from explorer.core.wording import counted, figure, listed, quoted
from explorer.data.changed_roles import with_roles
from explorer.data.dataset import Dataset, no_column
from explorer.data.labels import with_groups, with_name_parts, with_ranges
from explorer.data.ranges import Cutting
from explorer.study.data_edits import (
    AS_OPENED,
    DataEdits,
    check_set,
    edited,
    keeping_corrections,
    nobody,
)
from explorer.study.document import Document, ObjectList
from explorer.study.map_cache import MapCache
from explorer.study.readout import keeping_names
from explorer.study.state import State, circularity
from explorer.study.trained import TrainedModel, knowing, with_fields

CHECK_SHARE = 0.2
CHANGE_ROLES = "Change the roles of columns"
_FEWEST_OBJECTS = 2


class DataEditing(Document):
    """The methods of a study that edit its data."""

    def use_data(self, data: Dataset, step: str = "Change the data") -> None:
        """Take the same objects with other labels, pictures or dissimilarities.

        Parameters
        ----------
        data : Dataset
            Made from `state.base`. Other dissimilarities leave no model, map or override.
        step : str
            What the history calls this step.

        Raises
        ------
        InputError
            If the objects are others, or a column that is in use is missing.
        """
        self._use_data(self.state, data, step)

    def _use_data(self, state: State, data: Dataset, step: str) -> None:
        old = state.base
        if data.names != old.names:
            raise InputError("These are other objects. Start a new study with them.")
        edits = state.edits
        if data.labels != old.labels:
            data, edits = keeping_corrections(old, data, replace(edits, class_column=AS_OPENED))
        for column in (edits.class_column, *edits.subset_columns):
            kept_as_class = column in data.metadata or column != edits.class_column
            if column and not (data.has_column(column) and kept_as_class):
                raise InputError(f"The new data lack the column {quoted(column)}, which is in use.")
        if data.groups != old.groups:
            edits = replace(edits, check=nobody(), check_watched=False)
        state = replace(state, base=data, edits=edits)
        if data.dissimilarities is not old.dissimilarities:
            edits = replace(edits, overrides=())
            checked = tuple(each for each in state.dismissed if each.is_of_objects)
            maps = map_cache_of(edited(data, edits))
            state = State(data, edits, maps, dismissed=checked, strictness=state.strictness)
        self._push_data(step, state)

    def set_roles(
        self,
        columns: Mapping[str, str],
        ranges: Cutting | None = None,
        progress: Progress = silent,
    ) -> None:
        """Give columns other roles. If the compared ones change, no model or map is left.

        The long half is `explorer.data.changed_roles.with_roles`, and the other is `use_roles`.

        Parameters
        ----------
        columns : mapping of str to str
            "class", "replicate", "compare", "metadata" or "ignore", by title or by a range
            "first:last".
        ranges : int, str or sequence of float, optional
            Cuts a new class column of measurements, as in `explorer.load`.
        progress : callable, optional
            Receives each `Step`, and may raise `Cancelled`.

        Raises
        ------
        InputError
            If a title or a role is unknown, or a column cannot take its role.
        """
        self.use_roles(with_roles(self.data_for_roles(), columns, progress, ranges))

    def data_for_roles(self) -> Dataset:
        """Return the data without edits, but with the classes of the column in use.

        Returns
        -------
        Dataset
        """
        base = self.state.base
        return replace(base, labels=edited(base, DataEdits(self.state.edits.class_column)).labels)

    def use_roles(self, data: Dataset) -> None:
        """Take the data with other roles.

        Parameters
        ----------
        data : Dataset
            What `with_roles` has made of `data_for_roles`.
        """
        state = self.state
        if data.labels == self.data_for_roles().labels:
            data = replace(data, labels=state.base.labels)
        else:
            state = replace(state, edits=replace(state.edits, class_column=AS_OPENED))
        self._use_data(state, data, CHANGE_ROLES)

    def use_class_column(self, column: str, ranges: Cutting | None = None) -> None:
        """Take the classes from a metadata column. Each column keeps its own corrections.

        Parameters
        ----------
        column : str
            Its title, a part such as "name: part 1", or "" for the labels as they were opened.
        ranges : int, str or sequence of float, optional
            Cuts a measurement into so many ranges, or at these values, as in `explorer.load`.

        Raises
        ------
        InputError
            If there is no such column.
        """
        base, column = with_ranges(self._having(column), column, ranges)
        state = replace(self.state, base=base)
        switched = replace(state.edits, class_column=column)
        if edited(state.base, DataEdits(column)).labels == state.base.labels:
            switched = replace(switched, class_column=AS_OPENED)
        if switched.class_column != state.edits.class_column:
            text = f"Take the classes from {column or 'your own labels'}"
            self._push_data(text, replace(state, edits=switched))

    def use_group_column(self, column: str | None) -> None:
        """Take objects that share a value in a metadata column as replicates.

        Other replicates give up the check set.

        Parameters
        ----------
        column : str or None
            Its title, a part such as "name: parts 1-3", or None for no replicates.

        Raises
        ------
        InputError
            If there is no such column.
        """
        base = self.state.base
        regrouped = with_groups(self._having(column), column)
        if regrouped.groups != base.groups:
            step = f"Take the replicates from {column}" if column else "Take no replicates"
            self.use_data(regrouped, step)

    def relabel(self, objects: ObjectList, label: str) -> None:
        """Give objects another class.

        Parameters
        ----------
        objects : int, str or iterable of these
            The objects, by number or name.
        label : str
            The class, old or new, or "" for none.
        """
        chosen, label = self._objects(objects), self._spelled(label)
        text = f"Relabel {self._some(chosen.tolist())} as {label or 'no class'}"
        self._edit(text, self.state.edits.with_labels(chosen, label))

    def merge_classes(self, classes: Sequence[str], into: str) -> None:
        """Merge classes, in the data and in every model.

        Parameters
        ----------
        classes : sequence of str
            The classes to merge.
        into : str
            The resulting class, old or new.

        Raises
        ------
        InputError
            If a class is unknown, or either argument is empty.
        """
        known, into = self.data.classes, self._spelled(into)
        if unknown := [name for name in classes if name not in known.names]:
            raise InputError(
                f"There is no class {listed(unknown)}. There are {listed(known.names)}."
            )
        if not (into and classes):
            raise InputError("Choose the classes to merge, and a name for the result.")
        members = np.flatnonzero(np.isin(known.codes, [known.names.index(c) for c in classes]))
        models = tuple(_merged(trained, classes, into) for trained in self.state.models)
        state = replace(self.state, models=models)
        edits = state.edits.with_labels(members, into).with_taught_merged(classes, into)
        self._edit(f"Merge {', '.join(classes)} into {into}", edits, state)

    def exclude(self, objects: ObjectList) -> None:
        """Leave objects out of training and of every score.

        Parameters
        ----------
        objects : int, str or iterable of these
            The objects, by number or name.

        Raises
        ------
        InputError
            If an object is unknown, or fewer than two would be left.
        """
        chosen, edits = self._objects(objects), self.state.edits
        edits = replace(edits, excluded=np.union1d(edits.excluded, chosen))
        self._edit(f"Exclude {self._some(chosen.tolist())}", edits)

    def include(self, objects: ObjectList) -> None:
        """Take excluded objects back in.

        Parameters
        ----------
        objects : int, str or iterable of these
            The objects, by number or name.
        """
        chosen, edits = self._objects(objects), self.state.edits
        edits = replace(edits, excluded=np.setdiff1d(edits.excluded, chosen))
        self._edit(f"Include {self._some(chosen.tolist())} again", edits)

    def override(self, one: int | str, other: int | str, value: float | None) -> None:
        """Set the dissimilarity of a pair of objects.

        Parameters
        ----------
        one, other : int or str
            The two objects, by number or name.
        value : float or None
            The dissimilarity; None brings back the original.

        Raises
        ------
        InputError
            If the objects are the same, or the value is negative or not finite.
        """
        pair = tuple(self._objects([one, other]).tolist())
        if len(pair) < 2:
            raise InputError("An object’s dissimilarity to itself is 0. Choose two different ones.")
        if value is not None and not (math.isfinite(value) and value >= 0):
            raise InputError(f"A dissimilarity cannot be {value}. Give a number of 0 or more.")
        edits, names = self.state.edits, " and ".join(self.data.names[index] for index in pair)
        kept = tuple(entry for entry in edits.overrides if entry[:2] != pair)
        if value is None:
            self._edit(f"Restore the pair {names}", replace(edits, overrides=kept))
        else:
            overrides = (*kept, (pair[0], pair[1], float(value)))
            self._edit(f"Set {names} to {figure(value)}", replace(edits, overrides=overrides))

    def set_look(self, name: str, colour: str | None = None, marker: str | None = None) -> None:
        """Choose the colour and marker of a class, cluster or column value in every chart.

        Parameters
        ----------
        name : str
            The class, cluster or value.
        colour : str, optional
            As "#rrggbb"; None is automatic.
        marker : str, optional
            "circle", "square", "triangle", "diamond", "wedge", "plus" or "star"; None is automatic.
        """
        self.set_class_styles({self._spelled(name): ClassStyle(colour, marker)})

    def set_class_styles(self, class_styles: Mapping[str, ClassStyle]) -> None:
        """Choose several colours and markers in one step.

        Parameters
        ----------
        class_styles : mapping of str to ClassStyle
            The style of each class, cluster or column value. Others keep theirs.
        """
        edits = self.state.edits
        chosen = {
            name: class_style
            for name, class_style in {**edits.class_styles, **class_styles}.items()
            if class_style != ClassStyle()
        }
        if chosen != edits.class_styles:
            restyled = replace(self.state, edits=replace(edits, class_styles=chosen))
            self.history.push("Change colours and markers", restyled)

    def redraw_map(self) -> None:
        """Make the maps anew, without the excluded objects and with the overridden pairs."""
        self.history.push("Redraw the map", replace(self.state, map_cache=map_cache_of(self.data)))

    def set_aside_check(self, share: float = CHECK_SHARE, seed: int = 0) -> None:
        """Set aside a check set, which all training and editing leave alone from now on.

        Replicates and exact copies stay together. Earlier models have seen those objects, so they
        get no check score.

        Parameters
        ----------
        share : float
            The share of each class, between 0 and 1.
        seed : int
            The seed of the random draws.

        Raises
        ------
        InputError
            If there are fewer than two classes, or too few objects.
        """
        state, data = self.state, self.data
        if not 0 < share < 1:
            raise InputError(f"The check set’s share is {share}. Give a number between 0 and 1.")
        if len(data.classes.names) < 2:
            raise InputError("A check set needs labels of two classes or more. Add them first.")
        check = check_set(data, share, seed)
        if not len(check):
            raise InputError(
                "There are too few objects, or groups of replicates or copies, to set any aside. "
                "Each class needs about three."
            )
        edits = replace(state.edits, check=check, check_watched=False)
        self._push_data(f"Set aside {counted(len(check), 'object')}", replace(state, edits=edits))

    def release_check(self) -> None:
        """Give up the check set, so that training sees all objects again."""
        edits = replace(self.state.edits, check=nobody(), check_watched=False)
        self._push_data("Give up the check set", replace(self.state, edits=edits))

    def turn_into_classes(self, keep_labels: bool = True) -> None:
        """Give each object its prototype's or cluster's name as its class, in a new column.

        `use_class_column(state.own_column)` brings the earlier classes back, with their
        corrections.

        Parameters
        ----------
        keep_labels : bool
            Let the objects of `own_labels` keep their classes.

        Raises
        ------
        InputError
            If there is no model.
        """
        state, readout = self.state, self.readout
        if readout is None:
            raise InputError("There are no prototypes or clusters yet. Find some first.")
        base, noun = state.base, f"{readout.noun}s"
        titles = (f"{noun} {number}" for number in range(1, len(base.metadata) + 2))
        title = next(title for title in titles if title not in base.metadata)
        own, winners = self.own_labels() if keep_labels else {}, readout.winners.tolist()
        names = (*readout.names, "")
        column = tuple(own.get(at, names[winner]) for at, winner in enumerate(winners))
        metadata = {**base.metadata, title: column}
        if base.labels and base.labels not in base.metadata.values():
            metadata["classes as opened"] = base.labels
        base = replace(
            base,
            metadata=metadata,
            notes=(*base.notes, circularity(title)),
            found_columns={**base.found_columns, title: state.own_column},
        )
        shown = zip(
            readout.names, class_styles_of(readout.names, state.edits.class_styles), strict=True
        )
        class_styles = {
            **state.edits.class_styles,
            **{name: ClassStyle(*class_style) for name, class_style in shown},
        }
        edits = replace(state.edits, class_column=title, class_styles=class_styles)
        self._push_data(f"Turn the {noun} into classes", replace(state, base=base, edits=edits))

    def own_labels(self) -> dict[int, str]:
        """List the labels that `turn_into_classes` keeps.

        Those are the ones given by hand and, where some objects lack a class, the file's too. Where
        none lacks one, keeping the file's would leave the groups nothing to label.

        Returns
        -------
        dict of int to str
            Each label by its object's number.
        """
        state, data = self.state, self.data
        opened = replace(state.edits, class_column=state.own_column).classes_in(state.base) or ()
        partial = not all(label for label, on in zip(opened, data.active, strict=False) if on)
        own = dict(enumerate(opened)) if partial else {}
        for column in (state.own_column, state.edits.class_column):
            for label, members in state.edits.relabelled.get(column, {}).items():
                own |= dict.fromkeys(members.tolist(), label)
        return {index: label for index, label in own.items() if label}

    def _edit(self, text: str, edits: DataEdits, state: State | None = None) -> None:
        self._push_data(text, self._hiding_check(replace(state or self.state, edits=edits)))

    def _push_data(self, text: str, state: State) -> None:
        _require_enough(data := self.data_of(state))
        self._data = state.base, state.edits, data
        if state.edits.check is not self.state.edits.check:
            state = replace(state, check_view="open")
        self.history.push(text, state)

    def _having(self, column: str | None) -> Dataset:
        """The data with this column of metadata, which may be a new part of the names."""
        base = with_name_parts(self.state.base, [column])
        if column and column not in base.metadata:
            raise no_column([*base.metadata], column)
        return base

    def _some(self, objects: list[int]) -> str:
        names = self.state.base.names
        return names[objects[0]] if len(objects) == 1 else counted(len(objects), "object")


def _require_enough(data: Dataset) -> None:
    if data.trainable.sum() < _FEWEST_OBJECTS:
        raise InputError("That would leave fewer than two objects to learn from. Keep more.")


def map_cache_of(data: Dataset) -> MapCache:
    """Start the maps of the objects that are studied."""
    among = None if data.active.all() else np.flatnonzero(data.active)
    return MapCache(data.dissimilarities, among)


def _merged(trained: TrainedModel, classes: Sequence[str], into: str) -> TrainedModel:
    model = trained.model
    affected = [
        index
        for index, prototype in enumerate(model.prototypes)
        if len(model.classes) and model.classes[prototype.label] in classes
    ]
    for index in affected:
        model, (code,) = knowing(model, [into])
        model = with_fields(model, index, label=code)
    if not affected:
        return trained
    model, weights = keeping_names(trained.model, model), model.class_weights
    if weights.keys().isdisjoint(classes):
        return replace(trained, model=model)
    # The merged class counts as much as the heaviest of its parts.
    kept = {name: weight for name, weight in weights.items() if name not in classes}
    kept[into] = max(weights[name] for name in (*classes, into) if name in weights)
    return trained.weighing_as(replace(model, class_weights=kept))
