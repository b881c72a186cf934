"""A copy of a study for others: its present state, less the excluded objects and some columns."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.matrix.building import from_square, from_vectors, overlaid
from explorer.core.matrix.landmarks import Estimated, Landmarked
from explorer.core.matrix.nystrom import Basis
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.memory import require_room
from explorer.core.progress import Progress, within
from explorer.core.wording import quoted
from explorer.data.dataset import Dataset, no_column
from explorer.data.metadata import one_spelling
from explorer.data.name_parts import NAME
from explorer.data.notes import Note, fact_of
from explorer.data.recipes.measured import measured_on_demand
from explorer.data.subsets import Subset
from explorer.learning.model import Model, Prototype
from explorer.study.clusters import Clusters, distances_on
from explorer.study.data_edits import AS_OPENED, DataEdits, Taught, edited
from explorer.study.document import MapChoice, Snapshot
from explorer.study.history import Entry
from explorer.study.map_cache import MapCache
from explorer.study.narrowing import Narrowing, renaming, with_texts, without_categories_of
from explorer.study.relearning import relearned
from explorer.study.state import State
from explorer.study.trained import TrainedModel
from explorer.study.training import find_clusters, named_clusters, part_of, read_clusters


@dataclass(frozen=True, eq=False)
class SharedCopy:
    """A study that is ready to be passed on, and what was left out of it.

    Attributes
    ----------
    snapshot : Snapshot
        The copy, for `Study.of`. It has one step.
    n_excluded, n_steps : int
        How many objects and how many steps of the history are gone.
    columns : tuple of str
        The columns that are gone, with those that were made of them or set aside.
    refitted : tuple of str
        The models that rested on excluded objects and now do without, so their verdicts may differ.
    lost_models : tuple of str
        The models that were left out, because their classes were a dropped column.
    n_results : int
        How many evaluations were left out, because they were of other objects or columns.
    """

    snapshot: Snapshot
    n_excluded: int
    n_steps: int
    columns: tuple[str, ...]
    refitted: tuple[str, ...]
    lost_models: tuple[str, ...]
    n_results: int

    @property
    def state(self) -> State:
        """All that the copy holds."""
        return self.snapshot.entries[0].state


def _holding(base: Dataset, cells: tuple[str, ...] | None) -> set[str]:
    """Find the columns that the opened classes or the replicates were read from."""
    columns = base.metadata.items() if cells else ()
    return {t for t, own in columns if cells in (own, one_spelling(own), one_spelling(own, False))}


def droppable(state: State) -> tuple[str, ...]:
    base, column = state.base, state.edits.class_column
    in_use = _holding(base, base.labels) if column == AS_OPENED else {column}
    return tuple(title for title in base.metadata if title not in in_use)


def _dropped(state: State, chosen: Sequence[str]) -> set[str]:
    base, free = state.base, droppable(state)
    for title in chosen:
        if title in base.compared_columns and title not in base.metadata:
            raise InputError(
                f"The objects are compared by {quoted(title)}. Set that column aside under "
                "Columns… first, and train again."
            )
        if title not in (*base.metadata, *base.ignored):
            raise no_column(free, title)
        if title not in (*free, *base.ignored):
            raise InputError(f"{quoted(title)} holds the classes. Take them from another column.")
    made = {each.title for each in base.ranges if each.column in chosen}
    made |= {each.title for each in base.name_parts if each.source in chosen}
    gone = {*chosen, *base.ignored, *made.intersection(free)}
    if state.edits.class_column != AS_OPENED and gone & _holding(base, base.labels):
        gone.add(AS_OPENED)
    return gone


def shared_copy(
    state: State, map_choice: MapChoice, n_steps: int, columns: Sequence[str], progress: Progress
) -> SharedCopy:
    """Build the copy part by part, so that whatever is not named here stays behind."""
    old, dropped = state.base, _dropped(state, columns)
    gone = np.union1d(state.edits.excluded, np.flatnonzero(~old.active)).astype(np.intp)
    part = Narrowing(np.setdiff1d(np.arange(len(old)), gone), len(old), forgets=len(gone) > 0)
    renamed = renaming(dict.fromkeys((old.names[at] for at in gone), "an excluded object"))
    measured = _measured(old, part, gone, within(progress, 0, 0.3))

    @cache
    def base_of(data: Dataset) -> Dataset:
        unwanted = dropped | (data.metadata.keys() - old.metadata.keys())
        return _described(measured, data, part, unwanted, renamed)

    def has_classes(trained: TrainedModel) -> bool:
        column = trained.edits.class_column
        return column not in dropped and column in (AS_OPENED, *old.metadata)

    base, models, refitted, lost, current = base_of(old), list[TrainedModel](), [], [], None
    for at, trained in enumerate(state.models):
        if not has_classes(trained) and len(trained.model.classes):
            lost.append(state.title_of(at))
            continue
        done = 0.3 + 0.7 * at / len(state.models)
        stage = within(progress, done, done)
        if not has_classes(trained):
            edits = replace(trained.edits, class_column=state.edits.class_column)
            trained = replace(trained, base=old, edits=edits)
        if rested := _rests_on(trained, gone):
            trained = _without(trained, gone, stage)
            refitted.append(state.title_of(at))
        trained = _trained(trained, base_of(trained.base), part, renamed, stage)
        current = len(models) if at == state.current else current
        models.append(_refitted(trained, stage) if rested and not trained.clusters else trained)
    edits = _edits(state.edits, old, base, part)
    shown = {p.name for each in models for p in each.model.prototypes}
    shown = shown.union(edited(base, edits).classes.names, *base.metadata.values())
    styles = {
        k: v
        for k, v in state.edits.class_styles.items()
        if k in shown or (part.is_whole and not dropped)
    }
    edits = replace(edits, class_styles=styles)
    evidence = tuple(
        replace(each, base=base, edits=edits)
        for each in state.evidence
        if part.is_whole and not (state.outdating(each) or (each.is_group_test and dropped))
    )
    dismissed = tuple(
        replace(each, objects=tuple(part.numbers(each.objects).tolist()))
        for each in state.dismissed
        if each.objects and len(part.numbers(each.objects)) and not dropped
    )
    maps = _maps(state.map_cache, overlaid(base.dissimilarities, edits.overrides), part)
    current = 0 if current is None and models else current
    new = State(base, edits, maps, tuple(models), current, evidence, dismissed, state.check_view)
    new = replace(new, strictness=state.strictness)
    return SharedCopy(
        Snapshot((Entry(f"Open {base.title}", new),), 0, map_choice),
        len(gone),
        n_steps,
        tuple(title for title in (*old.metadata, *old.ignored) if title in dropped),
        tuple(refitted),
        tuple(lost),
        len(state.evidence) - len(evidence),
    )


def _measured(data: Dataset, part: Narrowing, gone: Indices, progress: Progress) -> Dataset:
    """Keep the objects and their dissimilarities, which all of a study's models share."""
    objects, recipe, attached = data.objects, data.recipe, data.attached
    if objects and recipe:
        recipe = part.recipe(recipe, objects, progress)
    objects = objects and part.objects(without_categories_of(objects, gone, recipe))
    bare = Dataset(data.title, part.texts(data.names), data.dissimilarities, kind=data.kind)
    bare = replace(
        bare, objects=objects, recipe=recipe, attached=attached and part.objects(attached)
    )
    same = part.is_whole and not data.dissimilarities.measured_by
    return (
        bare if same else replace(bare, dissimilarities=_matrix(data.dissimilarities, bare, part))
    )


def _matrix(whole: Dissimilarities, data: Dataset, part: Narrowing) -> Dissimilarities:
    """Copy the entries, since a subset only refers to the whole."""
    kept, some = part.kept, whole.subset(part.kept)
    if basis := whole.approximation:
        marks = Narrowing(whole.numbers(kept), len(basis.columns)).places[basis.landmarks]
        basis = Basis(marks[marks >= 0], whole.to_landmarks(kept, np.flatnonzero(marks >= 0)))
        known = whole.has_true_entries
        return Landmarked(_matrix(whole.exact(), data, part) if known else Estimated(basis), basis)
    if whole.measured_by and data.objects and data.recipe:
        return measured_on_demand(data.objects, data.recipe)
    if some.has_euclidean_vectors and some.vectors is not None:
        return from_vectors(np.array(some.vectors))
    size = whole.block(kept[:1], kept[:1]).itemsize
    require_room(size * len(kept) ** 2, "Export the model instead, or use a larger computer.")
    return from_square(np.array(whole.block(kept, kept)))


def _described(
    measured: Dataset,
    data: Dataset,
    part: Narrowing,
    dropped: Collection[str],
    renamed: Callable[[str], str],
) -> Dataset:
    """Add the classes, replicates, columns and notes."""
    metadata = {t: part.texts(cells) for t, cells in data.metadata.items() if t not in dropped}
    groups = data.groups
    if groups and _holding(data, groups).intersection(dropped):
        # Replicates must stay together, under whatever name.
        groups = tuple(
            name and f"group {code + 1}"
            for name, code in zip(groups, np.unique(groups, return_inverse=True)[1], strict=True)
        )
    notes = data.notes
    if dropped or not part.is_whole:
        # A mere remark may quote any cell or name.
        notes = tuple(
            Note(renamed(note), fact)
            for note in notes
            if (fact := fact_of(note)).topic != "remark"
            and not any(title and title in note for title in dropped)
        )
    return replace(
        measured,
        labels=None if AS_OPENED in dropped else data.labels and part.texts(data.labels),
        groups=groups and part.texts(groups),
        metadata=metadata,
        notes=notes,
        unnamed_rows=data.unnamed_rows if part.is_whole else 0,
        held_out=None if data.held_out is None else data.held_out[part.kept],
        found_columns={
            title: former if former in metadata else AS_OPENED
            for title, former in data.found_columns.items()
            if title in metadata
        },
        ranges=tuple(each for each in data.ranges if {each.column, each.title} <= metadata.keys()),
        name_parts=tuple(
            p for p in data.name_parts if p.title in metadata and p.source in (NAME, *metadata)
        ),
        column_types={title: t for title, t in data.column_types.items() if title in metadata},
        literal_cells=data.literal_cells,
    )


def _edits(edits: DataEdits, old: Dataset, base: Dataset, part: Narrowing) -> DataEdits:
    def numbers(objects: Indices) -> Indices:
        return part.numbers(objects).astype(np.int32)

    def by_class(classes: Mapping[str, Indices]) -> dict[str, Indices]:
        return {name: left for name, own in classes.items() if len(left := numbers(own))}

    def taught(each: Taught) -> Taught:
        checks = tuple((places[at], name, n) for at, name, n in each.checks if places[at] >= 0)
        return Taught(
            by_class(each.accepted), numbers(each.teachers), numbers(each.skipped), checks
        )

    places, subset, columns = part.places.tolist(), edits.subset, {*base.metadata}
    if base.labels or not old.labels:
        columns.add(AS_OPENED)
    if subset and (subset.objects or not all(map(base.has_column, edits.subset_columns))):
        studied = part.numbers(np.flatnonzero(subset.holds(old)))
        subset = Subset((), tuple(studied.tolist()), subset.title or "a selection")
    pairs = ((places[a], places[b], value) for a, b, value in edits.overrides)
    return DataEdits(
        class_column=edits.class_column,
        relabelled={t: by_class(own) for t, own in edits.relabelled.items() if t in columns},
        excluded=numbers(edits.excluded),
        subset=subset,
        overrides=tuple(pair for pair in pairs if min(pair[:2]) >= 0),
        check=numbers(edits.check),
        check_watched=edits.check_watched,
        teaching={t: taught(own) for t, own in edits.teaching.items() if t in columns},
    )


def _maps(old: MapCache, matrix: Dissimilarities, part: Narrowing) -> MapCache:
    among = None if old.among is None else part.numbers(old.among)
    maps = MapCache(matrix, None if among is None or len(among) == len(matrix) else among)
    for kind, each in old.projections.copy().items():
        maps.projections[kind] = replace(each, coordinates=each.coordinates[part.kept])
    return maps


def _rests_on(trained: TrainedModel, gone: Indices) -> bool:
    model, landmarks = trained.model, trained.base.dissimilarities.landmarks
    used = [p.support[p.weights != 0] for p in model.prototypes]
    if trained.clusters:
        used.append(trained.clusters.among)
    else:
        used.append(model.learned.columns if model.learned else landmarks)
    return bool(np.isin(np.concatenate(used), gone).any())


def _without(trained: TrainedModel, gone: Indices, progress: Progress) -> TrainedModel:
    """Let a model do without some objects: prototypes stay as they were, but for their weights."""
    edits = replace(trained.edits, excluded=np.union1d(trained.edits.excluded, gone))
    trained, data = replace(trained, edits=edits), edited(trained.base, edits)
    if old := trained.clusters:
        clusters = find_clusters(data, trained.estimator(), old.plane, progress).clusters
        assert clusters
        model = read_clusters(data, clusters, named_clusters([trained])).model
        return replace(trained, model=model, clusters=clusters, by_hand=False)
    model, left = trained.model, np.flatnonzero(data.trainable)

    def lighter(at: int, prototype: Prototype) -> Prototype:
        held = ~np.isin(prototype.support, gone) & (prototype.weights > 0)
        if held.any():
            weights = prototype.weights[held]
            return replace(
                prototype, support=prototype.support[held], weights=weights / weights.sum()
            )
        nearest = left[[model.to_objects(data.dissimilarities)[at, left].argmin()]]
        return replace(prototype, support=nearest, weights=np.ones(1, prototype.weights.dtype))

    prototypes = tuple(lighter(*each) for each in enumerate(model.prototypes))
    return replace(trained, model=replace(model, prototypes=prototypes))


def _refitted(trained: TrainedModel, progress: Progress) -> TrainedModel:
    """Work out the spreads, and any learned geometry, on the objects that are left."""
    data, model = edited(trained.base, trained.edits), trained.model
    if model.learned:
        terms = tuple(replace(t, columns=t.columns[t.columns >= 0]) for t in model.learned.terms)
        model = replace(model, learned=replace(model.learned, terms=terms))
        return relearned(replace(trained, model=model), data, progress)
    return replace(trained, model=model.in_data(data.dissimilarities))


def _trained(
    trained: TrainedModel,
    base: Dataset,
    part: Narrowing,
    renamed: Callable[[str], str],
    progress: Progress,
) -> TrainedModel:
    old, edits = trained.model, _edits(trained.edits, trained.base, base, part)
    data, learned = edited(base, edits), old.learned
    model: Model = replace(
        old,
        prototypes=tuple(map(part.prototype, old.prototypes)),
        n_objects=len(base),
        learned=learned and replace(part.terms(learned), points=learned.points[part.kept]),
        alternatives=part.alternatives(old, trained.base, progress),
    )
    clusters = trained.clusters and _clusters(trained.clusters, data.dissimilarities, part)
    model = with_texts(model, renamed)
    return replace(trained, model=model, base=base, edits=edits, clusters=clusters)


def _clusters(old: Clusters, matrix: Dissimilarities, part: Narrowing) -> Clusters:
    among, plane, found, edits = part.places[old.among], old.plane, old.found, old.edits
    if plane:
        coordinates = plane.projection.coordinates[part.kept]
        plane = replace(plane, projection=replace(plane.projection, coordinates=coordinates))
    clustered = part_of(distances_on(plane) if plane else matrix, among)
    if found and found.clusterer:
        clusterer = type(found.clusterer).from_space(clustered, found.clusterer.space)
        found = replace(found, clusterer=clusterer)
    if edits:
        steps = tuple(
            step if step.objects is None else replace(step, objects=part.numbers(step.objects))
            for step in edits.steps
        )
        edits = replace(edits, labels=edits.labels[part.kept], steps=steps)
    moved = replace(old, clustered=clustered, among=among, nearest=old.nearest[part.kept])
    return replace(moved, plane=plane, found=found, edits=edits)
