"""Running an estimator on the objects that training may see, and reading the result on all."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.building import from_vectors
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import thinned
from explorer.core.progress import Progress, Step, previewing, within
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.recipes.alternatives import Alternatives, alternatives_of
from explorer.data.recipes.replaying import as_table
from explorer.learning.clusters.clustering import Clustering, cluster_prototypes
from explorer.learning.geometry import OWN, LearnedGeometry, Measures
from explorer.learning.methods.method import CLASSIFY, CLUSTERS, on_features
from explorer.learning.model import NO_CLASS, Model, weighs_measures, with_alternatives
from explorer.study.clusters import Clusters, distances_on
from explorer.study.map_cache import Plane
from explorer.study.readout import Readout, read
from explorer.study.trained import (
    ClusterFinder,
    PrototypeLearner,
    TrainedModel,
    method_of,
    parent_of,
)

_APPLYING = "Applying the model"
_NUMBERS_ONLY = re.compile(r"C\d+( \+ C\d+)*")


def learn_prototypes(data: Dataset, estimator: PrototypeLearner, progress: Progress) -> Readout:
    """Train prototypes on the training objects and apply them to all. The previews are models."""
    among = np.flatnonzero(data.trainable)
    seen = seen_by(estimator, data)
    alternatives, others = weighed_by(estimator, data, within(progress, 0, 0))

    @cache
    def placed(learned: LearnedGeometry) -> LearnedGeometry:
        return learned.widened(
            {OWN: seen, **others}, among, lambda: progress(Step(0.95, _APPLYING))
        )

    task = method_of((type(estimator).__name__, parent_of(estimator)), CLASSIFY).task

    def for_all(model: Model) -> Model:
        if task is not CLASSIFY:
            # Typical cases are not there to tell classes apart, so they are not judged by them.
            classless = tuple(replace(each, label=NO_CLASS) for each in model.prototypes)
            model = replace(model, prototypes=classless, classes=model.classes[:0])
        learned = model.learned and placed(model.learned)
        return replace(
            _widened(model, among, len(data)), learned=learned, alternatives=alternatives
        )

    model = estimator.learn(
        part_of(seen, among),
        data.training_codes[among],
        np.array(data.classes.names, str),
        None if data.group_codes is None else data.group_codes[among],
        previewing(within(progress, 0, 0.95), for_all),
        **with_alternatives(others, among),
    )
    progress(Step(0.95, _APPLYING))
    return read(data, for_all(model), progress=within(progress, 0.95, 1))


def weighed_by(
    estimator: PrototypeLearner, data: Dataset, progress: Progress
) -> tuple[Alternatives | None, Measures]:
    """Prepare the other measures that an estimator weighs: their recipes, and all objects'."""
    alternatives = alternatives_of(data, progress) if weighs_measures(estimator) else None
    if alternatives is None or data.objects is None:
        return None, {}
    measures = alternatives.measures(data.objects)
    for measure in measures.values():
        measure.measurer.comparison(progress)
    return alternatives, measures


def has_vectors(data: Dataset) -> bool:
    """Whether the dissimilarities are plain distances between rows of a table."""
    objects, recipe = data.objects, data.recipe
    return (
        objects is not None
        and kind_of(objects).is_tabular
        and recipe is not None
        and recipe.measure == "euclidean"
        and not data.dissimilarities.overrides
        and ("fill" in recipe.steps or not kind_of(objects).has_unknowns(objects))
    )


def seen_by(estimator: PrototypeLearner, data: Dataset) -> Dissimilarities:
    """Give the dissimilarities that an estimator learns on, refusing features if there are none."""
    if not on_features(estimator.get_params()):
        return data.dissimilarities
    table = as_table(data) if has_vectors(data) else None
    if table is None:
        raise InputError(
            "Learning on the features needs a table that is compared by Euclidean distance, with "
            "no pair set by hand and no value left unknown. Choose that measure, or learn on the "
            "dissimilarities."
        )
    return from_vectors(np.asarray(table.items))


def find_clusters(
    data: Dataset, estimator: ClusterFinder, plane: Plane | None, progress: Progress
) -> Readout:
    """Cluster the training objects and let the others join. The previews are readouts."""
    among = np.flatnonzero(data.trainable)
    whole = distances_on(plane) if plane else data.dissimilarities
    clustered, nearest = part_of(whole, among), nearest_among(whole, among, within(progress, 0, 0))

    def clusters(clustering: Clustering) -> Clusters:
        unit = "" if plane else data.unit
        return Clusters(clustering, clustered, among, nearest, plane, unit=unit)

    found = estimator.cluster(
        clustered,
        data.classes.codes[among],
        None if data.group_codes is None else data.group_codes[among],
        previewing(progress, lambda so_far: read_clusters(data, clusters(so_far))),
    )
    method = method_of((type(estimator).__name__, parent_of(estimator)), CLUSTERS)
    tuning = method.tuning(method.completed(estimator.get_params()))
    fitted = found.at_level(tuning.get("wanted"))
    return read_clusters(data, replace(clusters(fitted), found=found, **tuning))


@dataclass(frozen=True, eq=False)
class NamedCluster:
    """A cluster as it was when the user gave it a name or a note."""

    name: str
    note: str
    members: Indices


def named_clusters(steps: Sequence[TrainedModel]) -> list[NamedCluster]:
    """Collect what the user has named in the steps of one clustering, the earliest first."""
    named: list[NamedCluster] = []
    for first in steps[:1]:
        # It has names already if it was found again for added objects.
        assert first.clusters
        for cluster, each in enumerate(first.model.prototypes):
            name = "" if _NUMBERS_ONLY.fullmatch(each.name) else each.name
            if name or each.note:
                members = np.flatnonzero(first.clusters.clustering.labels == cluster)
                named.append(NamedCluster(name, each.note, members))
    for before, after in pairwise(steps):
        if after.clusters is None or before.clusters is not after.clusters:
            continue
        labels = after.clusters.clustering.labels
        pairs = zip(before.model.prototypes, after.model.prototypes, strict=True)
        for cluster, (old, new) in enumerate(pairs):
            if (old.name, old.note) != (new.name, new.note):
                overwritten = _heirs(named, labels).get(cluster, [])
                named = [each for each in named if each not in overwritten]
                if new.name or new.note:
                    members = np.flatnonzero(labels == cluster)
                    named.append(NamedCluster(new.name, new.note, members))
    return named


def _heirs(named: Sequence[NamedCluster], labels: Indices) -> dict[int, list[NamedCluster]]:
    """The names that each cluster bears.

    A name goes where most of its members are, if they are also most of that cluster. So clusters
    that join bear both names, and one that is swallowed or scattered has none until it returns.
    """
    claims: dict[int, list[NamedCluster]] = {}
    for each in named:
        counts = np.bincount(labels[each.members] + 1, minlength=2)[1:]
        if 2 * counts.max() > len(each.members):
            claims.setdefault(int(counts.argmax()), []).append(each)

    def is_mostly(cluster: int, claimants: list[NamedCluster]) -> bool:
        members = np.unique(np.concatenate([each.members for each in claimants]))
        return 2 * np.sum(labels[members] == cluster) > np.sum(labels == cluster)

    return {cluster: names for cluster, names in claims.items() if is_mostly(cluster, names)}


def read_clusters(data: Dataset, clusters: Clusters, named: Sequence[NamedCluster] = ()) -> Readout:
    """Give each cluster a prototype and its inherited name, and apply them to the data."""
    clusters.require_a_cluster()
    model = cluster_prototypes(part_of(data.dissimilarities, clusters.among), clusters.fitted)
    prototypes = list(_widened(model, clusters.among, len(data)).prototypes)
    for cluster, heirs in _heirs(named, clusters.clustering.labels).items():
        name = " + ".join(dict.fromkeys(each.name for each in heirs if each.name))
        note = "\n".join(dict.fromkeys(each.note for each in heirs if each.note))
        prototypes[cluster] = replace(prototypes[cluster], name=name, note=note)
    return read(data, replace(model, prototypes=tuple(prototypes), n_objects=len(data)), clusters)


def part_of(dissimilarities: Dissimilarities, among: Indices) -> Dissimilarities:
    return dissimilarities if len(among) == len(dissimilarities) else dissimilarities.subset(among)


def _widened(model: Model, among: Indices, n: int) -> Model:
    """Renumber a model of the objects `among` for all `n` objects."""
    if len(among) == n:
        return model
    prototypes = tuple(replace(p, support=among[p.support]) for p in model.prototypes)
    return replace(model, prototypes=prototypes, n_objects=n)


def nearest_among(dissimilarities: Dissimilarities, among: Indices, progress: Progress) -> Indices:
    """Give each object its own place in `among`, or else that of its nearest there."""
    nearest = np.full(len(dissimilarities), -1)
    places: Indices = np.arange(len(among))
    nearest[among] = places
    if len(rest := np.flatnonzero(nearest < 0)):
        if not dissimilarities.fits(limits.FULL_CLUSTERS):
            places = thinned(places, limits.FULL_CLUSTERS.most)
        nearest[rest] = places[dissimilarities.nearest(rest, among[places], 1, progress)[0][:, 0]]
    return nearest
