"""“Worth a look”: what may be wrong, why, and the one step that would mend it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.progress import Progress, silent, within
from explorer.core.wording import class_phrase, counted, figure
from explorer.data.copies import kept_together, repeats_among
from explorer.data.dataset import Dataset
from explorer.data.kinds.kind import PoorlyMeasured
from explorer.learning.editing.suggestions import (
    ErrorGroup,
    Idle,
    IsolatedObject,
    empty_objects,
    error_groups,
    far_objects,
    idle_prototypes,
)
from explorer.learning.editing.suspect_labels import SuspectLabel, suspect_labels
from explorer.learning.editing.weighting import Context
from explorer.study.prototype_editing import PrototypeEditing
from explorer.study.readout import Readout
from explorer.study.sample_sheet import SampleSheet, poorly_measured
from explorer.study.state import Dismissal, Kind, State
from explorer.study.trained import context_of


@dataclass(frozen=True, eq=False)
class Suggestion:
    """One entry of “Worth a look”.

    Attributes
    ----------
    kind : {"label", "idle", "pocket", "stray"}
        A suspect label, an idle prototype, a group of errors, or an isolated, empty or poorly
        measured object.
    title, reason, remedy : str
        What may be wrong, why, and what `fix` does.
    fix : callable
        Takes the study and applies the remedy.
    objects : tuple of int
        The objects concerned.
    prototype : int or None
        The prototype concerned.
    """

    kind: Kind
    title: str
    reason: str
    remedy: str
    fix: Callable[["Reviewing"], object]
    objects: tuple[int, ...] = ()
    prototype: int | None = None
    about: str = ""
    """With `kind` and `objects`, what it is known by once it is dismissed."""


class Reviewing(PrototypeEditing, SampleSheet):
    """The methods of a study that list and dismiss suggestions, whose fixes are its edits."""

    def worth_a_look(
        self, progress: Progress = silent, *, dismissed: bool = False
    ) -> list[Suggestion]:
        """List isolated objects, idle prototypes, groups of errors and suspect labels.

        Parameters
        ----------
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        dismissed : bool
            Also list those that `keep_as_is` has dismissed.

        Returns
        -------
        list of Suggestion
            `suggestion.fix(study)` mends one.
        """
        state = self.state
        readout = self.readout_of(state, within(progress, 0, 0))
        found = _suggestions(self.data_of(state), state, readout, progress)
        return found if dismissed else not_dismissed(found, state.dismissed)

    def keep_as_is(self, suggestion: Suggestion) -> None:
        """Dismiss a suggestion as checked and right. This outdates no model.

        Parameters
        ----------
        suggestion : Suggestion
            One from `worth_a_look`.
        """
        state = self.state
        objects = self._objects(suggestion.objects).tolist() if suggestion.objects else ()
        new = Dismissal(suggestion.kind, tuple(objects), suggestion.about)
        if new not in state.dismissed:
            text = f"Keep as it is: {suggestion.title}"
            self.history.push(text, replace(state, dismissed=(*state.dismissed, new)))


def not_dismissed(found: list[Suggestion], dismissed: tuple[Dismissal, ...]) -> list[Suggestion]:
    """Drop the suggestions that the user has already checked."""
    checked: dict[tuple[Kind, str], set[int]] = {}
    for each in dismissed:
        checked.setdefault((each.kind, each.about), set()).update(each.objects)
    return [
        each
        for each in found
        if (objects := checked.get((each.kind, each.about))) is None
        or not objects.issuperset(each.objects)
    ]


def _suggestions(
    data: Dataset, state: State, readout: Readout | None, progress: Progress
) -> list[Suggestion]:
    """Find isolated objects, then faults of prototypes, then labels, the most suspect first."""
    trained, found = state.trained, _isolated_objects(data, within(progress, 0, 0.1))
    isolated = {index for suggestion in found for index in suggestion.objects}
    model, classes = None, list(data.classes.names)
    context = Context(data.dissimilarities, data.classes.codes, data.trainable, data.group_codes)
    if trained and readout and readout.can_be_edited:
        own, own_context = context_of(trained, data)
        values = readout.assignment.values
        idle = idle_prototypes(own, values, context_of(trained, data, training=True)[1])
        found += [_idle(readout, each, state.current) for each in idle]
        if (readout.labels >= 0).any():
            groups = error_groups(own, values, own_context, within(progress, 0.1, 0.4))
            roughly = bool(own.learned and trained.sparsity)
            found += [_error_group(str(own.classes[g.label]), g, roughly) for g in groups]
            # A learned geometry, or a suggestion, was shaped by the very labels that are in doubt.
            if not own.learned and own_context.with_suggested is None:
                model, context, classes = own, own_context, own.classes.tolist()
    if len(data.classes.names) > 1:
        suspects = suspect_labels(model, context, within(progress, 0.4, 1))
        by_group: dict[int, list[SuspectLabel]] = {}
        for suspect in (suspect for suspect in suspects if suspect.object not in isolated):
            by_group.setdefault(int(context.replicate_sets[suspect.object]), []).append(suspect)
        for together in by_group.values():
            found += _of_replicates(data, classes, together)
    return found


def _isolated_objects(data: Dataset, progress: Progress) -> list[Suggestion]:
    among = np.flatnonzero(data.trainable)
    empty = empty_objects(data.objects, among)
    found = [_empty(data, tuple(empty.tolist()))] if len(empty) else []
    among = np.setdiff1d(among, empty)
    if (poor := poorly_measured(data)) and len(left := np.intersect1d(poor.objects, among)):
        found.append(_poor(data, tuple(left.tolist()), poor))
        among = np.setdiff1d(among, left)
    return found + [_far(data, far) for far in far_objects(data.dissimilarities, among, progress)]


def _poor(data: Dataset, objects: tuple[int, ...], poor: PoorlyMeasured) -> Suggestion:
    who = f"{data.names[objects[0]]} has" if len(objects) == 1 else f"{len(objects):,} objects have"
    return Suggestion(
        "stray",
        f"{who} {poor.fault}",
        poor.harm,
        "Exclude",
        lambda study: study.exclude_poorly_measured(),
        objects,
    )


def _empty(data: Dataset, objects: tuple[int, ...]) -> Suggestion:
    one = len(objects) == 1
    return Suggestion(
        "stray",
        f"{data.names[objects[0]]} is empty" if one else f"{len(objects):,} objects are empty",
        f"{'It holds' if one else 'They hold'} nothing to compare, as after a failed measurement.",
        "Exclude",
        lambda study: study.exclude(objects),
        objects,
    )


def _far(data: Dataset, isolated: IsolatedObject) -> Suggestion:
    reason = (
        f"A typical pair of objects is {figure(isolated.usual)} apart. This object is at least "
        f"{figure(isolated.gap)} from all others except its {isolated.companions} nearest."
        if isolated.companions
        else f"Its nearest neighbour is {figure(isolated.gap)} away, while nine in ten pairs are "
        f"within {figure(isolated.usual)}."
    )
    others = "nearly everything" if isolated.companions else "everything"
    return Suggestion(
        "stray",
        f"{data.names[isolated.object]} is far from {others}",
        f"{reason} It may be a failed measurement, or something rare.",
        "Exclude",
        lambda study: study.exclude([isolated.object]),
        (isolated.object,),
    )


def _of_replicates(
    data: Dataset, classes: list[str], suspects: list[SuspectLabel]
) -> list[Suggestion]:
    """Suggest new labels for a set of replicates or copies: one for all, if most agree on it."""
    first, groups, codes = suspects[0].object, data.group_codes, data.classes.codes
    members = (
        np.array([first])
        if groups is None
        else np.flatnonzero((groups == groups[first]) & data.trainable)
    )
    alike = len(members) > 1 and (codes[members] == codes[first]).all()
    votes = Counter(classes[suspect.suggested_label] for suspect in suspects)
    label, count = votes.most_common(1)[0]
    kin = _kin(data, members)
    if not (alike and 2 * count > len(members)):
        several = f" Of the {len(members)} {kin} in its group, {len(suspects)} are in doubt."
        aside = (several if len(suspects) > 1 else f" Its {kin} raise no doubt.") * bool(alike)
        return [
            _suspect(data, classes[suspect.suggested_label], suspect, kin, aside)
            for suspect in suspects
        ]
    group = data.groups[first] if data.groups else ""
    named = group and data.groups and all(data.groups[member] == group for member in members)
    title, these = (group, "Its") if named else (f"{data.names[first]} and its {kin}", "These")
    objects, own = tuple(members.tolist()), data.classes.names[codes[first]]
    return [
        Suggestion(
            "label",
            f"{title} may be {class_phrase(label)}",
            f"{these} {len(objects)} {kin} are labelled {class_phrase(own)}, but "
            f"{'they' if count == len(objects) else f'{count} of them'} look more like "
            f"{class_phrase(label)}.",
            f"Relabel all {len(objects)}",
            lambda study: study.relabel(objects, label),
            objects,
            about=own,
        )
    ]


def _kin(data: Dataset, members: Indices) -> str:
    """Say what the members of one group are to each other."""
    replicates, copies = (
        repeats_among(codes, members) > 0 for codes in (data.replicate_codes, data.copy_codes)
    )
    # They may also be linked through an object that is left out.
    return kept_together(replicates or (len(members) > 1 and not copies), copies)


def _suspect(data: Dataset, label: str, suspect: SuspectLabel, kin: str, aside: str) -> Suggestion:
    index, own = int(suspect.object), data.classes.names[data.classes.codes[suspect.object]]
    other = class_phrase(label)
    neighbours = f"{suspect.agreeing} of its {suspect.among} nearest neighbours are in {other}"
    if suspect.estimated:
        neighbours = f"about {neighbours}"
    if kin:
        neighbours += f" (its {kin} aside)"
    if 2 * suspect.agreeing <= suspect.among:
        neighbours = f"it lies closer to {other} as a whole"
    return Suggestion(
        "label",
        f"{data.names[index]} may be {other}",
        f"It is labelled {class_phrase(own)}, but {neighbours}.{aside}",
        "Relabel",
        lambda study: study.relabel(index, label),
        (index,),
        about=own,
    )


def _idle(readout: Readout, idle: Idle, model: int | None) -> Suggestion:
    name, identity = readout.names[idle.index], readout.model.prototypes[idle.index].id

    def delete(study: Reviewing) -> None:
        # Other fixes may have renumbered the prototypes since.
        index = study.readout.model.index_of(identity) if study.readout else None
        study.delete_prototype(-1 if index is None else index)

    if idle.twin is None:
        title, reason = (
            f"{name} wins nothing",
            "No training object has it as its nearest prototype.",
        )
    else:
        twin = readout.names[idle.twin]
        title, reason = f"{name} repeats {twin}", f"Without it, {twin} would do the same work."
    about = f"model {model}, prototype {identity}"
    return Suggestion("idle", title, reason, "Delete", delete, prototype=idle.index, about=about)


def _error_group(label: str, group: ErrorGroup, roughly: bool) -> Suggestion:
    """Offer a prototype. The gain is known `roughly` if the geometry will follow its cases."""
    mended = "about " * roughly + counted(group.fixed, "error")
    objects = tuple(int(index) for index in group.objects)
    cost = f", and spoil {group.broken}" if group.broken else ""
    return Suggestion(
        "pocket",
        f"A pocket of errors in {class_phrase(label)}",
        f"A prototype of these {len(objects)} would mend {mended}{cost}.",
        "Add a prototype",
        lambda study: study.add_prototype(objects, label),
        objects,
        about=label,
    )
