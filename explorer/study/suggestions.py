"""“Worth a look”: what may be wrong, why, and the one step that would mend it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from explorer.core.progress import Progress, within
from explorer.core.wording import counted, figure
from explorer.data.dataset import Dataset
from explorer.learning.editing.context import Context
from explorer.learning.editing.doubts import Doubt, doubtful_labels
from explorer.learning.editing.idle import Idle, idle_prototypes
from explorer.learning.editing.pockets import Pocket, error_pockets
from explorer.learning.editing.strays import Stray, empty_objects, far_objects
from explorer.study.editable import context_of
from explorer.study.readout import Readout
from explorer.study.trained import TrainedModel

if TYPE_CHECKING:
    from explorer.study.study import Study


@dataclass(frozen=True, eq=False)
class Suggestion:
    kind: Literal["label", "idle", "pocket", "stray"]
    title: str
    reason: str
    remedy: str
    fix: Callable[["Study"], object]
    objects: tuple[int, ...] = ()
    prototype: int | None = None


def worth_a_look(
    data: Dataset, trained: TrainedModel | None, readout: Readout | None, progress: Progress
) -> list[Suggestion]:
    """Stray objects come first, then prototypes, then labels, the most doubtful first."""
    found = _strays(data, within(progress, 0, 0.1))
    strays = {index for suggestion in found for index in suggestion.objects}
    model, classes = None, list(data.classes.names)
    context = Context(data.dissimilarities, data.classes.codes, data.trainable, data.group_codes)
    if trained and readout and not readout.clusters:
        own, own_context = context_of(trained, data)
        values = readout.assignment.values
        found += [_idle(readout, idle) for idle in idle_prototypes(own, values, own_context)]
        if (readout.labels >= 0).any():
            model, context, classes = own, own_context, own.classes.tolist()
            pockets = error_pockets(model, values, context, within(progress, 0.1, 0.4))
            found += [_pocket(classes[pocket.label], pocket) for pocket in pockets]
    if len(data.classes.names) > 1:
        doubts = doubtful_labels(model, context, within(progress, 0.4, 1))
        by_group: dict[int, list[Doubt]] = {}
        for doubt in (doubt for doubt in doubts if doubt.object not in strays):
            by_group.setdefault(int(context.replicate_sets[doubt.object]), []).append(doubt)
        for together in by_group.values():
            found += _of_replicates(data, classes, together)
    return found


def _strays(data: Dataset, progress: Progress) -> list[Suggestion]:
    among = np.flatnonzero(data.trainable)
    empty = empty_objects(data.objects, among)
    far = far_objects(data.dissimilarities, among[~np.isin(among, empty)], progress)
    found = [_far(data, stray) for stray in far]
    return [_empty(data, tuple(empty.tolist())), *found] if len(empty) else found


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


def _far(data: Dataset, stray: Stray) -> Suggestion:
    reason = (
        f"All but {stray.companions} others at most are {figure(stray.gap)} or more away, while "
        f"half of all pairs are within {figure(stray.usual)}."
        if stray.companions
        else f"Its nearest neighbour is {figure(stray.gap)} away, while nine in ten pairs are "
        f"within {figure(stray.usual)}."
    )
    return Suggestion(
        "stray",
        f"{data.names[stray.object]} is far from {'nearly ' * bool(stray.companions)}everything",
        f"{reason} It may be a failed measurement, or something rare.",
        "Exclude",
        lambda study: study.exclude([stray.object]),
        (stray.object,),
    )


def _of_replicates(data: Dataset, classes: list[str], doubts: list[Doubt]) -> list[Suggestion]:
    """Replicates that share a class keep sharing it, if at least half of them are in doubt."""
    first, groups, codes = doubts[0].object, data.group_codes, data.classes.codes
    members = (
        np.array([first])
        if groups is None
        else np.flatnonzero((groups == groups[first]) & data.trainable)
    )
    alike = len(members) > 1 and (codes[members] == codes[first]).all()
    if not (data.groups and alike and 2 * len(doubts) >= len(members)):
        aside = " Most of its replicates raise no doubt." * bool(alike)
        return [_doubt(data, classes[doubt.suggested_label], doubt, aside) for doubt in doubts]
    label, count = Counter(classes[doubt.suggested_label] for doubt in doubts).most_common(1)[0]
    objects, own = tuple(members.tolist()), data.classes.names[codes[first]]
    return [
        Suggestion(
            "label",
            f"{data.groups[first]} may be {label}",
            f"Its {len(objects)} replicates are labelled {own}, but apart from each other, "
            f"{len(doubts)} resemble other classes more; {count} of them, {label}.",
            f"Relabel all {len(objects)}",
            lambda study: study.relabel(objects, label),
            objects,
        )
    ]


def _doubt(data: Dataset, label: str, doubt: Doubt, aside: str) -> Suggestion:
    index, own = int(doubt.object), data.classes.names[data.classes.codes[doubt.object]]
    neighbours = f"{doubt.agreeing} of its {doubt.among} nearest neighbours are {label}"
    if doubt.estimated:
        neighbours = f"about {neighbours}"
    if data.groups:
        neighbours += " (its replicates aside)"
    if 2 * doubt.agreeing <= doubt.among:
        neighbours = f"it lies closer to class {label} as a whole"
    return Suggestion(
        "label",
        f"{data.names[index]} may be {label}",
        f"It is labelled {own}, but {neighbours}.{aside}",
        "Relabel",
        lambda study: study.relabel(index, label),
        (index,),
    )


def _idle(readout: Readout, idle: Idle) -> Suggestion:
    name, identity = readout.names[idle.index], readout.model.prototypes[idle.index].id

    def delete(study: "Study") -> None:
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
    return Suggestion("idle", title, reason, "Delete", delete, prototype=idle.index)


def _pocket(label: str, pocket: Pocket) -> Suggestion:
    objects = tuple(int(index) for index in pocket.objects)
    cost = f", and spoil {pocket.broken}" if pocket.broken else ""
    return Suggestion(
        "pocket",
        f"A pocket of errors in {label}",
        f"A prototype of these {len(objects)} would mend {counted(pocket.fixed, 'error')}{cost}.",
        "Add a prototype",
        lambda study: study.add_prototype(objects, label),
        objects,
    )
