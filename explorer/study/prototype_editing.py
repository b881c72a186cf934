"""The study's edits of prototypes. Each is one undo step, and changes the real classifier."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.palette import ClassStyle, class_styles_of
from explorer.core.progress import Progress, silent
from explorer.core.wording import counted
from explorer.learning.editing import edits
from explorer.learning.editing.dragging import Drag
from explorer.learning.editing.refining import refined
from explorer.learning.editing.weighting import Context
from explorer.learning.model import NO_CLASS, Model
from explorer.study.data_edits import nobody
from explorer.study.document import Document, Draft, ObjectList
from explorer.study.readout import Readout, keeping_names
from explorer.study.state import State
from explorer.study.trained import TrainedModel, context_of, knowing, with_fields


class LiveDrag:
    """A prototype in mid-drag. Nothing in the study changes until it is moved for good."""

    def __init__(self, start: Readout, drag: Drag, index: int) -> None:
        self.start, self.index, self._drag = start, index, drag
        # The winners among the other prototypes, so that a step compares one row only.
        self._others = start.assignment.revised(
            self._with(np.full(len(start.data), np.inf, np.float32))
        )

    @property
    def reach(self) -> Floats:
        """The corners of the region on the map that it can get to."""
        return self._drag.reach

    def preview(self, point: Sequence[float] | Floats) -> Readout:
        model, row = self._drag.to(np.asarray(point, float))
        return Readout(self.start.data, model, self._others.revised(self._with(row)), draft=True)

    def _with(self, row: Floats) -> list[int | Floats]:
        return [row if at == self.index else at for at in range(len(self.start.names))]


class PrototypeEditing(Document):
    """Prototypes count from 0, as in `model.coefficients_`."""

    def start_drag(self, index: int) -> LiveDrag:
        model, context, readout = self._editable(index)
        row = readout.assignment.rows[index]
        return LiveDrag(readout, Drag(model, context, index, self.coordinates, row), index)

    def move_prototype(self, index: int, point: Sequence[float] | Floats) -> None:
        """As near to a point of the current map as its objects allow."""
        drag = self.start_drag(index)
        self._commit(f"Move {drag.start.names[index]}", drag.preview(point).model)

    def drop_prototype(self, index: int, on: int | str) -> None:
        """Make the prototype that one object."""
        (model, context, readout), target = self._editable(index), self._object(on)
        text = f"Drop {readout.names[index]} on {readout.data.names[target]}"
        self._commit(text, edits.made_object(model, context, index, target))

    def add_prototype(self, objects: ObjectList, label: str | None = None) -> int:
        """The even mixture of the objects, by default of their commonest class; gives its index."""
        (model, context, _), members = self._editable(), self._objects(objects)
        code = NO_CLASS
        if label is not None:
            model, code = self._class(model, label)
        elif len(model.classes):
            known = context.codes[members[context.usable[members]]]
            if len(known) and known.max() < 0:
                raise InputError("These objects have no class. Give them one first.")
            code = int(np.bincount(known[known >= 0], minlength=1).argmax())
        text = f"Add a prototype from {counted(len(members), 'object')}"
        self._commit(text, edits.created(model, context, members, code))
        return len(model.prototypes)

    def delete_prototype(self, index: int) -> None:
        model, context, readout = self._editable(index)
        self._commit(f"Delete {readout.names[index]}", edits.deleted(model, context, index))

    def split_prototype(self, index: int) -> None:
        model, context, readout = self._editable(index)
        halves = edits.split(model, context, index, readout.field(index))
        self._commit(f"Split {readout.names[index]}", halves)

    def merge_prototypes(self, index: int, other: int) -> None:
        """The first takes in the second, each weighted by the size of its field."""
        model, context, readout = self._editable(index, other)
        sizes = readout.field_sizes[[index, other]] + 1.0
        first, second = (sizes / sizes.sum()).tolist()
        text = f"Merge {readout.names[other]} into {readout.names[index]}"
        self._commit(text, edits.merged(model, context, index, other, (first, second)))

    def relabel_prototype(self, index: int, label: str) -> None:
        model, _, readout = self._editable(index)
        model, code = self._class(model, label)
        self._commit(
            f"Give {readout.names[index]} the class {label}", with_fields(model, index, label=code)
        )

    def require_exemplar(self, index: int, exemplar: int | str) -> None:
        self._constrain("Require {object} in {prototype}", edits.required, index, exemplar)

    def ban_exemplar(self, index: int, exemplar: int | str) -> None:
        self._constrain("Ban {object} from {prototype}", edits.banned, index, exemplar)

    def release_exemplar(self, index: int, exemplar: int | str) -> None:
        """Lift a requirement or a ban."""
        self._constrain("Release {object} in {prototype}", edits.released, index, exemplar)

    def replace_exemplar(self, index: int, old: int | str, new: int | str) -> None:
        """Ban one and require the other."""
        self._constrain("Put {object} into {prototype}", edits.replaced, index, old, new)

    def name_prototype(self, index: int, name: str | None = None, note: str | None = None) -> None:
        """None leaves either as it is; an empty name brings back the automatic one."""
        readout = _with_prototypes(self.readout, index)
        old, title = readout.model.prototypes[index], readout.names[index]
        name = old.name if name is None else " ".join(name.split())
        note = old.note if note is None else note.strip()
        if (name, note) != (old.name, old.note):
            text = f"Note on {title}" if name == old.name else f"Name {title} “{name}”"
            self._commit(text, with_fields(readout.model, index, name=name, note=note), False)
            if name and (not readout.prototypes_decide or title in self.state.edits.class_styles):
                self._keep_style(readout, index, name)

    def pin_prototype(self, index: int, pinned: bool = True) -> None:
        """Refining leaves a pinned prototype as it is."""
        readout = self._editable(index)[2]
        text = f"{'Pin' if pinned else 'Unpin'} {readout.names[index]}"
        self._commit(text, with_fields(readout.model, index, pinned=bool(pinned)), False)

    def refine(self, progress: Progress = silent) -> None:
        """Train on from the edited state, with the data as it is now."""
        self.adopt_refined(self.refinement(progress))

    def refinement(self, progress: Progress = silent) -> Draft:
        """The long part of `refine`, which changes no state."""
        state = self.state
        model, context, readout = _editable(state, self.readout_of(state))
        assert state.trained
        if len(model.classes) and (readout.labels < 0).all():
            raise InputError(
                "This model was made for other classes than the data has now. Train a new one."
            )
        model = refined(model, context, state.trained.is_classifier, progress)
        return Draft(state, replace(state.trained, model=model, base=state.base, edits=state.edits))

    def adopt_refined(self, draft: Draft) -> None:
        self._require_unchanged(draft, "Refine again.")
        state = self.state.with_trained(_having_seen(draft.trained, draft.before))
        self.history.push("Refine", state, refines=True)

    def _keep_style(self, before: Readout, index: int, name: str) -> None:
        """A colour goes with its name, also when tuning puts the clusters in another order."""
        state, class_styles = self.state, self.state.edits.class_styles
        if name not in (*class_styles, *self.data.classes.names):
            kept = {
                **class_styles,
                name: ClassStyle(*class_styles_of(before.names, class_styles)[index]),
            }
            self.history.amend(replace(state, edits=replace(state.edits, class_styles=kept)))

    def _constrain(self, text: str, edit: Any, index: int, *objects: int | str) -> None:
        model, context, readout = self._editable(index)
        targets = [self._object(item) for item in objects]
        text = text.format(object=readout.data.names[targets[-1]], prototype=readout.names[index])
        self._commit(text, edit(model, context, index, *targets))

    def _commit(self, text: str, model: Model, changes_decisions: bool = True) -> None:
        state = self.state
        assert state.trained
        if changes_decisions:
            model = keeping_names(state.trained.model, model)
            by_hand = _having_seen(replace(state.trained, model=model, by_hand=True), state)
            self.history.push(text, self._hiding_check(state.with_trained(by_hand)))
        else:
            self.history.push(text, state.with_trained(replace(state.trained, model=model)))

    def _editable(self, *indices: int) -> tuple[Model, Context, Readout]:
        return _editable(self.state, self.readout, *indices)

    def _object(self, item: int | str) -> int:
        return int(self._objects([item])[0])

    def _class(self, model: Model, label: str) -> tuple[Model, int]:
        if not len(model.classes):
            raise InputError(
                "These prototypes have no classes. Name them, and turn them into classes."
            )
        if not str(label).strip():
            raise InputError("A prototype needs a class. Give its name.")
        model, (code,) = knowing(model, [self._spelled(label)])
        return model, code


def _with_prototypes(readout: Readout | None, *indices: int) -> Readout:
    if readout is None:
        raise InputError("There are no prototypes yet. Train first.")
    for index in indices:
        if not (isinstance(index, int | np.integer) and 0 <= index < len(readout.names)):
            raise InputError(
                f"There is no prototype {index!r}: the model has {len(readout.names)}, "
                "counted from 0."
            )
    return readout


def _editable(
    state: State, readout: Readout | None, *indices: int
) -> tuple[Model, Context, Readout]:
    readout = _with_prototypes(readout, *indices)
    assert state.trained
    if not readout.can_be_edited:
        raise InputError(
            "A cluster’s prototype only stands for it, and decides nothing. Tune the clusters "
            "with sigma, or name them, turn them into classes and train a classifier."
        )
    return *context_of(state.trained, readout.data), readout


def _having_seen(changed: TrainedModel, before: State) -> TrainedModel:
    """Changed outside its own check set, a model may have learned from objects of any."""
    assert before.trained
    if before.is_checked(before.trained) or not len(changed.edits.check):
        return changed
    return replace(changed, edits=replace(changed.edits, check=nobody()))
