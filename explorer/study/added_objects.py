"""Adding objects to a study: the data grows, and the current model learns from the new ones."""

from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.matrix.building import overlaid
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, silent, within
from explorer.core.wording import counted, listed, quoted
from explorer.data.dataset import Dataset
from explorer.data.new_cases.arrival import Holds
from explorer.data.notes import coming_from, fact_of
from explorer.data.objects import picked
from explorer.learning.editing.added_objects import extended
from explorer.learning.maps.projection import Projection
from explorer.learning.model import Model
from explorer.learning.new_cases import Anchors, anchor_weights
from explorer.study.clusters import Clusters, distances_on
from explorer.study.data_edits import AS_OPENED, DataEdits, edited, nobody
from explorer.study.document import Document
from explorer.study.map_cache import NEAREST, MapCache, places_to_try
from explorer.study.readout import Readout, class_codes, keeping_names, read
from explorer.study.relearning import for_more_objects, has_other_cases, relearned
from explorer.study.sample_sheet import below_standard
from explorer.study.state import State
from explorer.study.thresholds import regrouped
from explorer.study.trained import TrainedModel, context_of

if TYPE_CHECKING:
    from explorer.data.added_objects import Addition

_JOINED = "Each new object joined the cluster of its nearest. Find clusters again to let it count."
_WITHIN_REACH = (
    "The clusters stay as you edited them. Each new object joined the nearest one within the "
    "threshold, if there was one."
)
_NOT_ON_THE_MAP = "The new objects are in no cluster. Find clusters again to let them count."
_OTHER_CLASSES = "The model was made for other classes, and has not learnt from the new objects."
_UNCHANGED = "The new objects had nothing to teach the model, which is unchanged."
_PLACING = "Placing the new objects"
_RELEARNED = " The geometry was learned again, with the new objects."
_BY_HAND = "The prototypes stay as you edited them. Refine lets those that are not pinned learn."


@dataclass(frozen=True, eq=False)
class AddedObjects:
    """The result of adding objects to a study.

    Attributes
    ----------
    before, after : State
        The study without and with them.
    added : ndarray of int
        The new objects' numbers. They follow the earlier objects, which keep theirs.
    readout : Readout or None
        The current model applied to all objects.
    notes : tuple of str
        What was repaired or guessed in reading, and what became of the model.
    """

    before: State
    after: State
    added: Indices
    readout: Readout | None
    notes: tuple[str, ...]


class AddingObjects(Document):
    """The methods of a study that add objects to it."""

    def add_objects(
        self, source: Any, progress: Progress = silent, *, holds: Holds | None = None
    ) -> AddedObjects:
        """Add objects to the study. The current model learns from them.

        Parameters
        ----------
        source : path, list, array or data frame
            Raw objects, or their dissimilarities to the study's objects.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        holds : {"objects", "dissimilarities", "similarities"}, optional
            What the source holds, where that is ambiguous.

        Returns
        -------
        AddedObjects
            The new objects' numbers, and notes on what happened.

        Raises
        ------
        InputError
            If the objects do not fit the study's data.
        """
        self.adopt_added(result := self.grown(source, progress, holds))
        return result

    def grown(
        self, source: Any, progress: Progress = silent, holds: Holds | None = None
    ) -> AddedObjects:
        """Read and learn more objects for `adopt_added`, without changing the study.

        Parameters
        ----------
        source : path, list, array or data frame
            Raw objects, or their dissimilarities to the study's objects.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        holds : {"objects", "dissimilarities", "similarities"}, optional
            What the source holds, where that is ambiguous.

        Returns
        -------
        AddedObjects
            The state that the study would have.
        """
        return _grow(self.state, source, holds, progress)

    def adopt_added(self, result: AddedObjects) -> None:
        """Take in objects that were read in the background.

        Parameters
        ----------
        result : AddedObjects
            What `grown` returned.

        Raises
        ------
        InputError
            If the study has changed since.
        """
        if result.before is not self.state:
            raise InputError("The study has changed since these objects were read. Add them again.")
        self.remember(result.readout)
        self.history.push(f"Add {counted(len(result.added), 'object')}", result.after)


def _grow(state: State, source: Any, holds: Holds | None, progress: Progress) -> AddedObjects:
    # The readers are slow to import, and most studies never need them.
    from explorer.data.added_objects import read_addition

    addition = _for_class_column(
        read_addition(source, state.base, holds, within(progress, 0, 0.45)), state
    )
    grown = cache(addition.to)
    base, n = grown(state.base), len(state.base)
    new = np.arange(n, len(base), dtype=np.int32)
    edits = _following_check(_following_merges(state.edits, base, n), base, n)
    poor = below_standard(
        edited(state.base, state.edits), np.arange(n), base.objects and picked(base.objects, new)
    )
    if poor:
        edits = replace(edits, excluded=np.union1d(edits.excluded, new[poor.objects]))
    map_cache, anchors = _map_cache(
        state.map_cache, base.dissimilarities, within(progress, 0.45, 0.55)
    )

    def unaware(trained: TrainedModel) -> TrainedModel:
        """To a model that has not seen them, the new objects were excluded."""
        own = _following_check(_following_merges(trained.edits, grown(trained.base), n), base, n)
        clusters = trained.clusters and _clusters(
            trained.clusters, base.dissimilarities, anchors, within(progress, 0.55, 0.55)
        )
        model = for_more_objects(trained.model, base, lambda: progress(Step(0.55, _PLACING)))
        return replace(
            trained,
            model=model,
            base=grown(trained.base),
            edits=replace(own, excluded=np.union1d(own.excluded, new)),
            clusters=clusters,
        )

    models = tuple(map(unaware, state.models))
    after = replace(state, base=base, edits=edits, map_cache=map_cache, models=models, evidence=())
    data, readout = edited(base, edits), None
    notes: list[str] = [*coming_from("added", addition.notes, prefixed=False)]
    if poor:
        names = [base.names[index] for index in new[poor.objects]]
        notes.append(f"Excluded for having {poor.fault}: {listed(names, 3)}. {poor.harm}")
    if outside := int((~(data.original or data).active[new]).sum()):
        notes.append(f"The subset that is studied leaves out {counted(outside, 'new object')}.")
    if hidden := len(edits.check) - len(state.edits.check):
        notes.append(
            f"The check set took in {counted(hidden, 'new object')}, to keep replicates and exact "
            "copies together."
        )
    if state.trained and after.trained:
        checked = state.is_checked(state.trained)
        seen = _having_seen(after.trained.edits, edits, n)
        trained, note = _taught(after.trained, data, n, seen, checked, within(progress, 0.55, 0.9))
        after, notes = after.with_trained(trained), [*notes, note]
        if fact_of(note).topic == "regrouped":
            # In an outbreak this is the news, so the study keeps it for the report.
            after = replace(after, base=replace(base, notes=(*base.notes, note)))
            data = edited(after.base, edits)
        readout = read(data, trained.model, trained.clusters, None, within(progress, 0.9, 1))
    if state.evidence:
        notes.append("Accuracy and group tests were of the earlier objects alone. Run them again.")
    return AddedObjects(state, after, new, readout, tuple(notes))


def _having_seen(own: DataEdits, study: DataEdits, first: int) -> DataEdits:
    """Of the objects from `first` on, let a model's edits exclude only what the study excludes."""
    earlier, new = own.excluded[own.excluded < first], study.excluded[study.excluded >= first]
    return replace(own, excluded=np.union1d(earlier, new))


def _taught(
    trained: TrainedModel,
    data: Dataset,
    first: int,
    edits: DataEdits,
    checked: bool,
    progress: Progress,
) -> tuple[TrainedModel, str]:
    """Let a model learn from the objects from `first` on, and say what became of it.

    One that takes them in gets these `edits`.
    """
    if (clusters := trained.clusters) and clusters.threshold is not None:
        if clusters.edits or clusters.plane:
            return trained, _NOT_ON_THE_MAP if clusters.plane else _WITHIN_REACH
        return regrouped(replace(trained, edits=edits), data, first, progress)
    if not trained.can_be_edited:
        return trained, _JOINED
    if len(trained.model.classes) and (class_codes(trained.model, data) < 0).all():
        return trained, _OTHER_CLASSES
    if not checked:
        # It has seen the check set already, and would lose those of its objects that are in it.
        data = replace(data, held_out=None)
    codes = data.training_codes
    teaching = data.trainable & (codes >= 0)
    if relearns := bool(trained.model.learned and teaching[first:].any()):
        if len(np.unique(codes[teaching])) < 2:
            return trained, _OTHER_CLASSES
        trained = relearned(trained, data, within(progress, 0, 0.5))
    knowing, context = context_of(trained, data, training=True)
    held = _all_pinned(knowing) if trained.by_hand else knowing
    model = extended(
        held, context, first, trained.is_classifier, within(progress, 0.5 * relearns, 1)
    )
    if trained.by_hand:
        added = [p for p in model.prototypes if knowing.index_of(p.id) is None]
        model = replace(model, prototypes=(*knowing.prototypes, *added)) if added else knowing
    if model is knowing and not relearns:
        return replace(trained, edits=edits), _BY_HAND if trained.by_hand else _UNCHANGED
    if not checked:
        # It may now have learned from objects that some check set holds.
        edits = replace(edits, check=nobody())
    note = _BY_HAND if trained.by_hand else "The model has learnt from the new objects."
    note += _RELEARNED * relearns
    if fresh := model.classes[np.setdiff1d(model.labels, knowing.labels)].tolist():
        note += f" It has new prototypes for {listed(fresh)}."
    trained = replace(trained, model=keeping_names(knowing, model), edits=edits)
    if relearns and has_other_cases(trained):
        trained = relearned(trained, data, within(progress, 1, 1))
    return trained, note


def _all_pinned(model: Model) -> Model:
    return replace(model, prototypes=tuple(replace(p, pinned=True) for p in model.prototypes))


def _for_class_column(addition: "Addition", state: State) -> "Addition":
    """Put new classes under a general title into the column in use, if they are known there."""
    column, labels = state.edits.class_column, set(addition.labels or ()) - {""}
    if column == AS_OPENED or column.casefold() in map(str.casefold, addition.columns):
        return addition
    in_use, as_opened = set(state.base.metadata[column]), set(state.base.labels or ())
    if not addition.labels or (as_opened and len(labels & in_use) <= len(labels & as_opened)):
        return addition
    others = {title: cells for title, cells in addition.columns.items() if cells != addition.labels}
    note = f"Their classes were put in the column {quoted(column)}."
    columns = {**others, column: addition.labels}
    return replace(addition, labels=None, columns=columns, notes=(*addition.notes, note))


def _following_merges(edits: DataEdits, base: Dataset, first: int) -> DataEdits:
    """Let a class that the user has merged or renamed as a whole take its new members along."""
    classes, moved = edits.classes_in(base), edits.relabelled.get(edits.class_column, {})
    opened = np.array(classes or (), object)
    for label, members in moved.items() if classes else ():
        for name in set(opened[members]) - {"", label}:
            own = np.flatnonzero(opened == name)
            earlier = own[own < first]
            if 1 < len(earlier) < len(own) and np.isin(earlier, members).all():
                edits = edits.with_labels(own, label)
    return edits


def _following_check(edits: DataEdits, base: Dataset, first: int) -> DataEdits:
    """Put new replicates and copies of check objects into the check set, lest they give it away."""
    if (groups := base.group_codes) is None:
        return edits
    kin = first + np.flatnonzero(np.isin(groups[first:], groups[edits.check]))
    return replace(edits, check=np.concatenate([edits.check, kin], dtype=np.int32))


def _map_cache(
    old: MapCache, whole: Dissimilarities, progress: Progress
) -> tuple[MapCache, Anchors]:
    """Extend the maps: the same objects shape them, and the new ones sit among their nearest."""
    n = len(old.dissimilarities)
    among, new = np.arange(n) if old.among is None else old.among, np.arange(n, len(whole))
    map_cache = MapCache(overlaid(whole, old.dissimilarities.overrides), among)
    tried = among[places_to_try(len(among), len(new))]
    near, gaps = whole.nearest(new, tried, NEAREST, progress, rough=True)
    anchors = tried[near], anchor_weights(gaps)
    for kind, projection in old.projections.copy().items():
        map_cache.projections[kind] = _placed(projection, anchors)
    return map_cache, anchors


def _placed(projection: Projection, anchors: Anchors) -> Projection:
    places = np.einsum("ca,cax->cx", anchors[1], projection.coordinates[anchors[0]])
    return replace(projection, coordinates=np.vstack([projection.coordinates, places]))


def _clusters(
    old: Clusters, whole: Dissimilarities, anchors: Anchors, progress: Progress
) -> Clusters:
    """Put each new object into the cluster of its nearest, like any that was left out."""
    plane = old.plane and replace(old.plane, projection=_placed(old.plane.projection, anchors))
    new = np.arange(len(old.nearest), len(whole))
    places = places_to_try(len(old.among), len(new))
    clustered = distances_on(plane) if plane else whole
    found = clustered.nearest(new, old.among[places], 1, progress)[0][:, 0]
    edits = old.edits
    if edits and old.threshold is not None:
        joined = old.place(clustered.read(new, old.needed, progress, _PLACING))
        edits = replace(edits, labels=np.concatenate([edits.labels, joined]))
    elif edits:
        known = np.union1d(old.among[places], old.witnesses)
        joined = edits.labels[known[clustered.nearest(new, known, 1, progress)[0][:, 0]]]
        edits = replace(edits, labels=np.concatenate([edits.labels, joined]))
    nearest = np.concatenate([old.nearest, places[found]])
    return replace(old, nearest=nearest, plane=plane, edits=edits)
