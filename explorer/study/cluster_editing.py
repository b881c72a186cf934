"""The study's edits of clusters. Each is one undo step, and governs new cases."""

import re
from dataclasses import replace
from numbers import Integral

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.palette import ClassStyle, class_styles_of
from explorer.core.progress import Progress, silent, within
from explorer.core.wording import counted, quoted
from explorer.learning.clusters.clustering import Clustering, by_falling_size, cluster_prototypes
from explorer.learning.clusters.hand_edits import ClusterEdit, HandEdits, origins_of, without_gaps
from explorer.learning.model import Model, Prototype
from explorer.study.clusters import distances_on
from explorer.study.document import Document, Draft, ObjectList
from explorer.study.readout import Readout, letters, prototype_names, read
from explorer.study.state import State
from explorer.study.training import nearest_among, part_of

_AUTOMATIC_NAME = re.compile(r"C\d+[a-z]*")


class ClusterEditing(Document):
    """The methods of a study that edit the current model's clusters."""

    def split_cluster(
        self, index: int, n_clusters: int | None = None, progress: Progress = silent
    ) -> None:
        """Cluster one cluster's members alone, and put the parts in its place.

        The largest part keeps the index, and the others come last. "C1" gives "C1a", "C1b", ….

        Parameters
        ----------
        index : int
            The cluster, counted from 0.
        n_clusters : int, optional
            The number of parts. By default as many as Find clusters gives, and at least two.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.
        """
        edit = ClusterEdit("split", (index,), parts=n_clusters)
        self.adopt_cluster_edit(self.cluster_edit(edit, progress))

    def merge_clusters(self, index: int, other: int) -> None:
        """Merge two clusters. Those after `other` move up by one index, and keep their names.

        Parameters
        ----------
        index : int
            The cluster that stays.
        other : int
            The cluster that it takes in.
        """
        self.adopt_cluster_edit(self.cluster_edit(ClusterEdit("merge", (index, other))))

    def move_to_cluster(self, objects: ObjectList, index: int | None = None) -> None:
        """Move objects to a cluster. One that loses all its members is gone.

        Parameters
        ----------
        objects : int, str or iterable of these
            The objects, by number or name.
        index : int, optional
            The cluster, counted from 0. By default a new one, which comes last.
        """
        edit = ClusterEdit("move", () if index is None else (index,), self._objects(objects))
        self.adopt_cluster_edit(self.cluster_edit(edit))

    def set_aside(self, objects: ObjectList) -> None:
        """Leave objects in no cluster. Unlike excluded ones, they stay in the study.

        Parameters
        ----------
        objects : int, str or iterable of these
            The objects, by number or name.
        """
        edit = ClusterEdit("set aside", objects=self._objects(objects))
        self.adopt_cluster_edit(self.cluster_edit(edit))

    def cluster_edit(self, edit: ClusterEdit, progress: Progress = silent) -> Draft:
        """Work out an edit for `adopt_cluster_edit`, without changing the study.

        Parameters
        ----------
        edit : ClusterEdit
            What to do.
        progress : callable, optional
            Receives each step of the work, and may raise `Cancelled`.

        Returns
        -------
        Draft
            The edited model, with a note if a split found no groups to follow.

        Raises
        ------
        InputError
            If the model is no clustering, or the edit would change nothing or leave no cluster.
        """
        state = self.state
        before = _with_clusters(self.readout_of(state), edit.clusters)
        trained, old, data = state.trained, before.clusters, before.data
        assert trained and old
        if edit.action == "split":
            labels, note = _split(before, edit.clusters[0], edit.parts, within(progress, 0, 0.9))
        else:
            labels, note = _regrouped(before, edit), ""
        labels, former = without_gaps(labels)
        earlier = old.edits or HandEdits(before.winners, ())
        repeatable = earlier.repeatable and _is_on_trained_data(state, before, edit)
        clusters = replace(old, edits=HandEdits(labels, (*earlier.steps, edit), repeatable))
        model = _named(_prototypes(before, clusters.clustering, former), before, edit, former)
        after = read(data, model, clusters, before, within(progress, 0.9, 1))
        return Draft(
            state, replace(trained, model=model, clusters=clusters, by_hand=True), after, note
        )

    def adopt_cluster_edit(self, draft: Draft) -> None:
        """Put edited clusters in place of the current ones.

        Parameters
        ----------
        draft : Draft
            What `cluster_edit` returned.

        Raises
        ------
        InputError
            If the model or the data have changed since.
        """
        self._require_unchanged(draft, "Edit the clusters again.")
        before, after = self.readout, draft.readout
        assert before and after
        state = _keeping_styles(self.state.with_trained(draft.trained), before, after)
        self.remember(after)
        self.history.push(_step_text(before, after), state)


def _with_clusters(readout: Readout | None, indices: tuple[int, ...]) -> Readout:
    if readout is None or readout.clusters is None:
        raise InputError("The current model is no clustering. Find clusters first.")
    for index in indices:
        if not (isinstance(index, Integral) and 0 <= index < len(readout.names)):
            raise InputError(
                f"There is no cluster {index!r}: the model has {len(readout.names)}, counted "
                "from 0."
            )
    return readout


def _is_on_trained_data(state: State, readout: Readout, edit: ClusterEdit) -> bool:
    assert state.trained and readout.clusters
    among = readout.clusters.among
    return (
        not state.outdating(state.trained)
        and np.array_equal(np.flatnonzero(readout.data.trainable), among)
        and (edit.objects is None or bool(np.isin(edit.objects, among).all()))
    )


def _split(
    readout: Readout, index: int, parts: int | None, progress: Progress
) -> tuple[Indices, str]:
    """Cluster the members that training may see; the others go with their nearest."""
    # They load numba, which the window must not wait for as it starts.
    from explorer.learning.clusters.clusterer import Clusterer
    from explorer.learning.clusters.rule import levels_around, recommend

    assert readout.clusters
    if parts is not None and not (isinstance(parts, Integral) and parts > 1):
        raise InputError(f"The number of parts is {parts!r}. Give a whole number of 2 or more.")
    plane, name = readout.clusters.plane, quoted(readout.names[index])
    members = np.flatnonzero(readout.winners == index)
    own = part_of(distances_on(plane) if plane else readout.data.dissimilarities, members)
    seen = np.flatnonzero(readout.data.trainable[members])
    clusterer = Clusterer(part_of(own, seen), within(progress, 0, 0.3)) if len(seen) > 1 else None
    distinct = len(clusterer.space.objects) if clusterer else len(seen)
    if clusterer is None or distinct < (parts or 2):
        raise InputError(
            f"{name} has {counted(distinct, 'distinct member')} to cluster, too few for "
            f"{parts or 2:,} parts. To part them anyway, move some to a new cluster."
        )
    found = recommend(clusterer, within(progress, 0.3, 0.8))[0]
    count, groups = parts or max(2, found.count), found.labels
    if count != found.count:
        groups = levels_around(clusterer, found, within(progress, 0.8, 0.9)).cut(count)
    groups = by_falling_size(groups[nearest_among(own, seen, within(progress, 0.9, 1))])
    labels = readout.winners.copy()
    labels[members] = np.where(groups == 0, index, len(readout.names) - 1 + groups)
    note = (
        f"{name} shows no groups of its own, so its parts are a convenient division of one cloud."
    )
    return labels, note * (found.count == 1)


def _regrouped(readout: Readout, edit: ClusterEdit) -> Indices:
    """Merge, move or set aside. Clusters keep their numbers, and a new one gets the next."""
    old, active = readout.winners, readout.data.active
    labels, target = old.copy(), (*edit.clusters, len(readout.names))[0]
    if edit.action == "set aside":
        target = -1
    labels[old == edit.clusters[1] if edit.action == "merge" else edit.objects] = target
    # Left-out objects alone keep no cluster alive.
    labels[np.isin(labels, np.setdiff1d(old[active & (old >= 0)], labels[active]))] = target
    if labels.max() < 0:
        raise InputError("That would leave no cluster at all. Set fewer objects aside.")
    if (origins_of(without_gaps(labels)[0], old) >= 0).all() and np.array_equal(
        labels < 0, old < 0
    ):
        raise InputError("The clusters are like that already, so nothing was changed.")
    return labels


def _prototypes(before: Readout, clustering: Clustering, former: Indices) -> Model:
    """Give new prototypes to the clusters that have changed. `former` has their old numbers."""
    old, data, labels = before.model.prototypes, before.data, clustering.labels
    changed = np.flatnonzero(origins_of(labels, before.winners) < 0)
    fresh: dict[int, Prototype] = {}
    if len(changed):
        only = without_gaps(np.where(np.isin(labels, changed), labels, -1))[0]
        last_resort = clustering.outliers | ~data.trainable
        made = cluster_prototypes(
            data.dissimilarities, replace(clustering, labels=only, outliers=last_resort)
        )
        fresh = dict(zip(changed.tolist(), made.prototypes, strict=True))
    next_id, prototypes = max(each.id for each in old) + 1, []
    for index, was in enumerate(former.tolist()):
        if was >= len(old):
            prototypes.append(replace(fresh[index], id=next_id + was - len(old)))
        else:
            mixture = fresh.get(index, old[was])
            prototypes.append(
                replace(mixture, id=old[was].id, name=old[was].name, note=old[was].note)
            )
    return replace(before.model, prototypes=tuple(prototypes))


def _named(model: Model, before: Readout, edit: ClusterEdit, former: Indices) -> Model:
    """Let names and notes follow the members, also automatic names as the numbers shift."""
    names = dict(enumerate(before.names))
    notes = {index: each.note for index, each in enumerate(before.model.prototypes)}
    if edit.action == "split":
        (whole,) = edit.clusters
        parts = [whole, *range(len(names), len(former))]
        stem = names[whole] + " " * (not _AUTOMATIC_NAME.fullmatch(names[whole]))
        free = (stem + letters(number) for number in range(2 * len(former)))
        names |= zip(parts, (name for name in free if name not in before.names), strict=False)
        notes |= dict.fromkeys(parts, notes[whole])
    elif edit.action == "merge":
        stays = edit.clusters[0]
        given = [names[at] for at in edit.clusters if not _AUTOMATIC_NAME.fullmatch(names[at])]
        names[stays] = " + ".join(dict.fromkeys(given)) or names[stays]
        notes[stays] = "\n".join(dict.fromkeys(notes[at] for at in edit.clusters if notes[at]))
    elif (unused := f"C{model.prototypes[-1].id + 1}") not in before.names:
        # By its place, a new cluster could get the name of one that was split or merged away.
        names[len(names)] = unused
    prototypes = (
        replace(each, name=names.get(was, ""), note=notes.get(was, ""))
        for each, was in zip(model.prototypes, former.tolist(), strict=True)
    )
    model = replace(model, prototypes=tuple(prototypes))
    pairs = zip(model.prototypes, prototype_names(model, "C"), strict=True)
    return replace(model, prototypes=tuple(replace(each, name=name) for each, name in pairs))


def _keeping_styles(state: State, before: Readout, after: Readout) -> State:
    """Tie colours to the names of clusters that would otherwise change colour."""
    chosen = state.edits.class_styles
    old, new = (class_styles_of(readout.names, chosen) for readout in (before, after))
    places = {each.id: index for index, each in enumerate(before.model.prototypes)}
    kept = {
        name: ClassStyle(*old[places[each.id]])
        for each, name, style in zip(after.model.prototypes, after.names, new, strict=True)
        if each.id in places and style != old[places[each.id]]
        if name not in (*chosen, *after.data.classes.names)
    }
    if not kept:
        return state
    return replace(state, edits=replace(state.edits, class_styles={**chosen, **kept}))


def _step_text(before: Readout, after: Readout) -> str:
    assert after.clusters and after.clusters.edits
    edit = after.clusters.edits.steps[-1]
    names = [before.names[index] for index in edit.clusters]
    if edit.action == "split":
        return f"Split {names[0]} into {len(after.names) - len(before.names) + 1:,}"
    if edit.action == "merge":
        return f"Merge {names[1]} into {names[0]}"
    assert edit.objects is not None
    objects = counted(len(edit.objects), "object")
    if edit.action == "set aside":
        return f"Set {objects} aside"
    return f"Move {objects} to {names[0] if names else 'a new cluster'}"
