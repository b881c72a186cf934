"""The study's edits of prototypes. Each is one undo step, and changes the real classifier."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.palette import ClassStyle, class_styles_of
from explorer.core.progress import Progress, Step, silent, within
from explorer.core.wording import counted
from explorer.learning.class_weights import read_class_weight, weighed, weights_phrase
from explorer.learning.editing import edits
from explorer.learning.editing.dragging import Drag
from explorer.learning.editing.refining import refined
from explorer.learning.editing.weighting import Context
from explorer.learning.model import NO_CLASS, Model
from explorer.study.data_edits import edited, nobody
from explorer.study.document import Document, Draft, ObjectList
from explorer.study.readout import Readout, keeping_names
from explorer.study.relearning import has_other_cases, has_other_data, relearned
from explorer.study.state import State
from explorer.study.trained import TrainedModel, context_of, knowing, with_fields

_WEIGHING = "Applying the class weights"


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
        """Apply the model as it would be with the prototype moved to this point."""
        model, row = self._drag.to(np.asarray(point, float))
        assignment = self._others.revised(self._with(row), model.handicaps)
        return Readout(self.start.data, model, assignment, draft=True)

    def _with(self, row: Floats) -> list[int | Floats]:
        return [row if at == self.index else at for at in range(len(self.start.names))]


class PrototypeEditing(Document):
    """The methods of a study that edit the current model's prototypes."""

    def start_drag(self, index: int) -> LiveDrag:
        """Begin to drag a prototype on the current map, without changing the study.

        Parameters
        ----------
        index : int
            The prototype, counted from 0.

        Returns
        -------
        LiveDrag
            Its `preview(point)` shows what a move would do.
        """
        model, context, readout = self._editable(index)
        row = readout.assignment.rows[index]
        return LiveDrag(readout, Drag(model, context, index, self.coordinates, row), index)

    def move_prototype(self, index: int, point: Sequence[float] | Floats) -> None:
        """Move a prototype as near to a point of the current map as its objects allow.

        Parameters
        ----------
        index : int
            The prototype, counted from 0.
        point : array-like of shape (2,)
            The target, in the units of `coordinates`.
        """
        drag = self.start_drag(index)
        self._commit(f"Move {drag.start.names[index]}", drag.preview(point).model)

    def drop_prototype(self, index: int, on: int | str) -> None:
        """Make a prototype equal to one object.

        Parameters
        ----------
        index : int
            The prototype, counted from 0.
        on : int or str
            The object, by number or name.
        """
        (model, context, readout), target = self._editable(index), self._object(on)
        text = f"Drop {readout.names[index]} on {readout.data.names[target]}"
        self._commit(text, edits.made_object(model, context, index, target))

    def add_prototype(self, objects: ObjectList, label: str | None = None) -> int:
        """Add a prototype that is the even mixture of some objects.

        Parameters
        ----------
        objects : int, str or iterable of these
            The objects, by number or name.
        label : str, optional
            Its class; by default the commonest among the objects.

        Returns
        -------
        int
            The new prototype's index.
        """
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
        """Delete a prototype. Later ones move up by one index.

        Parameters
        ----------
        index : int
            The prototype, counted from 0.
        """
        model, context, readout = self._editable(index)
        self._commit(f"Delete {readout.names[index]}", edits.deleted(model, context, index))

    def split_prototype(self, index: int) -> None:
        """Split a prototype into two that share its receptive field.

        Parameters
        ----------
        index : int
            The prototype, counted from 0.
        """
        model, context, readout = self._editable(index)
        halves = edits.split(model, context, index, readout.field(index))
        self._commit(f"Split {readout.names[index]}", halves)

    def merge_prototypes(self, index: int, other: int) -> None:
        """Merge two prototypes, each weighted by the size of its receptive field.

        Parameters
        ----------
        index : int
            The prototype that stays.
        other : int
            The prototype that it takes in.
        """
        model, context, readout = self._editable(index, other)
        sizes = readout.field_sizes[[index, other]] + 1.0
        first, second = (sizes / sizes.sum()).tolist()
        text = f"Merge {readout.names[other]} into {readout.names[index]}"
        self._commit(text, edits.merged(model, context, index, other, (first, second)))

    def relabel_prototype(self, index: int, label: str) -> None:
        """Give a prototype another class.

        Parameters
        ----------
        index : int
            The prototype, counted from 0.
        label : str
            The class, old or new.

        Raises
        ------
        InputError
            If the model has no classes, or the label is empty.
        """
        model, _, readout = self._editable(index)
        model, code = self._class(model, label)
        self._commit(
            f"Give {readout.names[index]} the class {label}", with_fields(model, index, label=code)
        )

    def require_exemplar(self, index: int, exemplar: int | str) -> None:
        """Require an object to be among a prototype's exemplars.

        Parameters
        ----------
        index : int
            The prototype, counted from 0.
        exemplar : int or str
            The object, by number or name.
        """
        self._constrain("Require {object} in {prototype}", edits.required, index, exemplar)

    def ban_exemplar(self, index: int, exemplar: int | str) -> None:
        """Ban an object from a prototype and its exemplars.

        Parameters
        ----------
        index : int
            The prototype, counted from 0.
        exemplar : int or str
            The object, by number or name.
        """
        self._constrain("Ban {object} from {prototype}", edits.banned, index, exemplar)

    def release_exemplar(self, index: int, exemplar: int | str) -> None:
        """Lift a requirement or a ban.

        Parameters
        ----------
        index : int
            The prototype, counted from 0.
        exemplar : int or str
            The object, by number or name.
        """
        self._constrain("Release {object} in {prototype}", edits.released, index, exemplar)

    def replace_exemplar(self, index: int, old: int | str, new: int | str) -> None:
        """Ban one of a prototype's exemplars and require another object instead.

        Parameters
        ----------
        index : int
            The prototype, counted from 0.
        old, new : int or str
            The object to ban and the one to require, by number or name.
        """
        self._constrain("Put {object} into {prototype}", edits.replaced, index, old, new)

    def name_prototype(self, index: int, name: str | None = None, note: str | None = None) -> None:
        """Give a prototype or cluster a name or a note.

        Parameters
        ----------
        index : int
            The prototype, counted from 0.
        name : str, optional
            None leaves the name as it is, and "" brings back the automatic one.
        note : str, optional
            None leaves the note as it is.
        """
        readout = _with_prototypes(self.readout, index)
        old, title = readout.model.prototypes[index], readout.names[index]
        name = old.name if name is None else " ".join(name.split())
        note = old.note if note is None else note.strip()
        if (name, note) != (old.name, old.note):
            text = f"Note on {title}" if name == old.name else f"Name {title} “{name}”"
            self._commit(text, with_fields(readout.model, index, name=name, note=note), False)
            if name and (not readout.prototypes_decide or title in self.state.edits.class_styles):
                self._keep_style(readout, index, name)

    def name_prototypes(self, names: Mapping[int, str]) -> None:
        """Name several prototypes or clusters in one step.

        Parameters
        ----------
        names : mapping of int to str
            Each new name by its prototype, counted from 0.
        """
        readout = _with_prototypes(self.readout, *names)
        model, names = readout.model, {at: " ".join(name.split()) for at, name in names.items()}
        names = {at: name for at, name in names.items() if name != model.prototypes[at].name}
        if not names:
            return
        # The others keep their automatic names, which would otherwise close the gaps.
        for at, old in enumerate(readout.names):
            model = with_fields(model, at, name=names.get(at, old))
        (at, name), *more = names.items()
        text = counted(len(names), readout.noun) if more else f"{readout.names[at]} “{name}”"
        self._commit(f"Name {text}", model, False)
        for at, name in names.items():
            styled = readout.names[at] in self.state.edits.class_styles
            if name and (styled or not readout.prototypes_decide):
                self._keep_style(readout, at, name)

    def pin_prototype(self, index: int, pinned: bool = True) -> None:
        """Pin a prototype, so that refining leaves it as it is.

        Parameters
        ----------
        index : int
            The prototype, counted from 0.
        pinned : bool
            False unpins it.
        """
        readout = self._editable(index)[2]
        text = f"{'Pin' if pinned else 'Unpin'} {readout.names[index]}"
        self._commit(text, with_fields(readout.model, index, pinned=bool(pinned)), False)

    def weigh_classes(self, class_weights: Mapping[str, float] | str | None) -> None:
        """Make a miss of some classes count more, without training again.

        The model's decisions follow at once, and so does its cross-validation if there is one.

        Parameters
        ----------
        class_weights : mapping of str to float, "balanced" or None
            As for `RelationalGLVQ`. It takes the place of any earlier weights.

        Raises
        ------
        InputError
            If the model is no classifier, a class is unknown or a weight is not above 0.
        """
        state, readout = self.state, _with_prototypes(self.readout)
        trained = state.trained
        assert trained
        if not trained.takes_class_weights:
            raise InputError("Only a classifier can make a class count more. Train one first.")
        model, context = context_of(trained, edited(trained.base, trained.edits), training=True)
        codes = _taught(context)
        weights = read_class_weight(class_weights, codes, model.classes)
        if weights != model.class_weights:
            model = weighed(trained.model, weights, readout.assignment.values, codes)
            state = state.with_trained(trained.weighing_as(model)).with_evidence_reweighted()
            text = f"Class weights: {weights_phrase(weights) or 'all alike'}"
            self.history.push(text, self._hiding_check(state))

    def refine(self, progress: Progress = silent) -> None:
        """Train on from the edited prototypes, with the data as it is now.

        A learned geometry is learned again if that data has changed.

        Parameters
        ----------
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.

        Raises
        ------
        InputError
            If there is no model, it is a clustering, or it was made for other classes.
        """
        self.adopt_refined(self.refinement(progress))

    def refinement(self, progress: Progress = silent) -> Draft:
        """Refine the current model for `adopt_refined`, without changing the study.

        Parameters
        ----------
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.

        Returns
        -------
        Draft
            The refined model.
        """
        state = self.state
        model, _, readout = _editable(state, self.readout_of(state))
        trained, data = state.trained, readout.data
        assert trained
        if len(model.classes) and (readout.labels < 0).all():
            raise InputError(
                "This model was made for other classes than the data has now. Train a new one."
            )
        start, stop = 0.0, 0.9 if model.learned and trained.sparsity else 1.0
        if model.learned and has_other_data(state, self._when_learned(trained)):
            start = 0.1 if trained.sparsity else 0.6
            trained = relearned(trained, data, within(progress, 0, start))
        model, context = context_of(trained, data, training=True)
        model = refined(model, context, trained.is_classifier, within(progress, start, stop))
        trained = replace(trained, model=model, base=state.base, edits=state.edits)
        if has_other_cases(trained):
            trained = relearned(trained, data, within(progress, stop, 1))
        if trained.model.class_weights:
            model, context = context_of(trained, data, training=True)
            values = model.to_objects(context.dissimilarities, lambda: progress(Step(1, _WEIGHING)))
            model = weighed(model, model.class_weights, values, _taught(context))
            trained = replace(trained, model=model)
        return Draft(state, trained)

    def adopt_refined(self, draft: Draft) -> None:
        """Put a refined model in place of the current one.

        Parameters
        ----------
        draft : Draft
            What `refinement` returned.

        Raises
        ------
        InputError
            If the model or the data have changed since.
        """
        self._require_unchanged(draft, "Refine again.")
        state = self.state.with_trained(_having_seen(draft.trained, draft.before))
        self.history.push("Refine", state, refines=True)

    def _when_learned(self, trained: TrainedModel) -> TrainedModel:
        """Find the model as it was when it got its geometry. Edits may forget its check set."""
        earlier = (each for entry in self.history.entries for each in entry.state.models)
        return next(each for each in earlier if each.model.learned is trained.model.learned)

    def _keep_style(self, before: Readout, index: int, name: str) -> None:
        """Tie a colour to a new name, so that it stays when tuning reorders the clusters."""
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
            by_hand = replace(state.trained, model=model, by_hand=True)
            if has_other_cases(by_hand):
                # From the data that it was trained on, so that the edit changes nothing else.
                by_hand = relearned(by_hand, edited(by_hand.base, by_hand.edits))
            by_hand = _having_seen(by_hand, state)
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


def _taught(context: Context) -> Indices:
    """The classes that training may see."""
    return np.where(context.usable, context.codes, NO_CLASS)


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
    return *context_of(state.trained, readout.data, training=True), readout


def _having_seen(changed: TrainedModel, before: State) -> TrainedModel:
    """Forget a model's check set if it was changed under another: it may have seen any object."""
    assert before.trained
    if before.is_checked(before.trained) or not len(changed.edits.check):
        return changed
    return replace(changed, edits=replace(changed.edits, check=nobody()))
