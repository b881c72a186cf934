"""Whether the parts of a study fit each other, so that nothing fails on them after opening."""

import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.matrix.mapped import file_of
from explorer.core.matrix.protocol import Override
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from explorer.data.subsets import Subset, meeting
from explorer.learning.clusters.clustering import Clustering
from explorer.learning.clusters.hand_edits import ClusterEdit, HandEdits
from explorer.learning.geometry import OWN, LearnedGeometry
from explorer.learning.linkage import Tree
from explorer.learning.maps.projection import Projection
from explorer.learning.model import NO_CLASS, Model, Prototype
from explorer.study.archive.layout import pieces_of
from explorer.study.clusters import Clusters
from explorer.study.data_edits import AS_OPENED, DataEdits, Taught
from explorer.study.state import State
from explorer.study.trained import TrainedModel

Result = TypeVar("Result")
_RESULTS: dict[tuple[object, int], Any] = {}


def _once(function: Callable[[Any], Result], value: object) -> Result:
    """Call a function only once for a value, which a thousand steps may share."""
    key = (function, id(value))
    if key not in _RESULTS:
        _RESULTS[key] = function(value)
        weakref.finalize(value, _RESULTS.pop, key, None)
    return _RESULTS[key]


def _objects_needed(indices: Indices) -> float:
    if not len(indices):
        return 0
    return int(indices.max()) + 1 if indices.min() >= 0 else float("inf")


def within(indices: Indices, n: int) -> bool:
    return _once(_objects_needed, indices) <= n


def _all_finite(values: Floats) -> bool:
    return all(np.isfinite(piece).all() for piece in pieces_of(values))


def finite(values: Floats) -> bool:
    return _once(_all_finite, values)


def matrix(matrix: DenseMatrix) -> bool:
    values: Any = matrix.values
    n, columns = values.shape
    fits = n == columns and (matrix.objects is None or within(matrix.objects, n))
    # A mapped file was checked when it was first opened, and its checksum vouches for it since.
    return fits and (file_of(values) is not None or finite(values))


def overrides(overrides: tuple[Override, ...], n: int) -> bool:
    return all(a < n and b < n and a != b and value >= 0 for a, b, value in overrides)


def dataset(data: Dataset) -> bool:
    parts: list[Any] = [data.dissimilarities, data.labels, data.groups, *data.metadata.values()]
    parts += [*data.ignored.values(), data.attached and data.attached.items]
    parts += [data.objects and data.objects.items, data.left_out, data.held_out, data.original]
    return len(data) > 0 and all(part is None or len(part) == len(data) for part in parts)


def projection(projection: Projection) -> bool:
    axes, shares = projection.coordinates.shape[1], projection.shares
    return axes >= 2 and (shares is None or len(shares) >= axes)


def _subset(subset: Subset, base: Dataset) -> bool:
    try:
        meeting(base, (each for each in subset.conditions if each.reading))
    except InputError:
        return False
    known = all(base.has_column(each.column) for each in subset.conditions)
    return known and max(subset.objects, default=0) < len(base)


def _taught(taught: Taught, n: int) -> bool:
    lists = (taught.teachers, taught.skipped, *taught.accepted.values())
    return all(within(objects, n) for objects in lists) and all(at < n for at, *_ in taught.checks)


def edits(edits: DataEdits, base: Dataset) -> bool:
    moved = (members for column in edits.relabelled.values() for members in column.values())
    return (
        (edits.class_column == AS_OPENED or edits.class_column in base.metadata)
        and (edits.subset is None or _subset(edits.subset, base))
        and all(within(objects, len(base)) for objects in (edits.excluded, edits.check, *moved))
        and overrides(edits.overrides, len(base))
        and all(_taught(each, len(base)) for each in edits.teaching.values())
    )


def prototype(prototype: Prototype) -> bool:
    return len(prototype.support) == len(prototype.weights) > 0


def _needed_by(prototype: Prototype) -> float:
    named = max(prototype.banned | prototype.required, default=-1) + 1
    return max(named, _objects_needed(prototype.support))


def _learned(learned: LearnedGeometry, n: int, mixed: int) -> bool:
    count, axes = learned.points.shape
    return (
        count == mixed
        and learned.n_scores <= axes
        and len(learned.terms) > 0
        and all(
            term.kernel.power in (1, 2)
            and term.kernel.measure in (OWN, *learned.shares)
            and within(term.columns, n)
            and len(term.weights) == len(term.columns)
            and term.first_axis + term.weights.shape[1] <= axes
            for term in learned.terms
        )
    )


def _alternatives(model: Model, n: int) -> bool:
    weighed, used = model.alternatives, set(model.learned.shares if model.learned else ()) - {OWN}
    if weighed is None:
        return not used
    known = weighed.learnt_from
    return used <= weighed.recipes.keys() and len(known) > 0 and within(known, n)


def model(model: Model, n: int | None = None) -> bool:
    """`n` counts the objects, where the prototypes mix other points, as in a model file."""
    n = model.n_objects if n is None else n
    if not _alternatives(model, n):
        return False
    if model.learned and not _learned(model.learned, n, model.n_objects):
        return False
    return len(model.prototypes) > 0 and all(
        NO_CLASS <= p.label < len(model.classes) and _once(_needed_by, p) <= model.n_objects
        for p in model.prototypes
    )


def tree(tree: Tree) -> bool:
    count = tree.n_leaves
    return (
        tree.merges.shape == (len(tree.heights), 2)
        and np.array_equal(np.sort(tree.merges, axis=None), np.arange(2 * count - 2))
        and bool((np.arange(count, 2 * count - 1) > tree.merges.T).all())
        and np.array_equal(np.unique(tree.leaves), np.arange(count))
    )


def clustering(clustering: Clustering) -> bool:
    n, sphere = len(clustering.labels), clustering.sphere
    return (
        len(clustering.outliers) == len(clustering.on_boundary) == n > 0
        and (not sphere or (len(sphere.support) == len(sphere.beta) and within(sphere.support, n)))
        and within(clustering.labels + (clustering.threshold is not None), n + 1)
        and clustering.count > 0
        and bool(clustering.sizes.all())
    )


def cluster_edit(edit: ClusterEdit) -> bool:
    counts = {"split": (1,), "merge": (2,), "move": (0, 1), "set aside": (0,)}[edit.action]
    of_clusters = edit.action in ("split", "merge")
    return len(edit.clusters) in counts and (edit.objects is None) == of_clusters


def _hand_edits(made: HandEdits, n: int) -> bool:
    members = made.labels[made.labels != -1]
    return (
        len(made.labels) == n
        and len(members) > 0
        and within(members, n)
        and bool(np.bincount(members).all())
        and all(step.objects is None or within(step.objects, n) for step in made.steps)
    )


def clusters(clusters: Clusters) -> bool:
    n, count, found = len(clusters.nearest), len(clusters.among), clusters.found
    partitions = [clusters.fitted, *([found.clustering] if found else [])]
    return (
        len(clusters.clustered) == count
        and all(len(partition.labels) == count for partition in partitions)
        and not (found and found.levels and len(found.levels.leaves) != count)
        and not (found and found.clusterer is None and not (found.linkage and found.levels))
        and (clusters.threshold is None or bool(found and found.linkage))
        and (clusters.edits is None or _hand_edits(clusters.edits, n))
        and within(clusters.among, n)
        and within(clusters.nearest, count)
        and (clusters.plane is None or len(clusters.plane.projection.coordinates) == n)
    )


def trained(trained: TrainedModel) -> bool:
    n, found = len(trained.base), trained.clusters
    counts = (n, len(trained.model.prototypes))
    return (
        trained.model.n_objects == n
        and (trained.model.alternatives is None or trained.base.objects is not None)
        and edits(trained.edits, trained.base)
        and (found is None or (len(found.nearest), len(found.origins)) == counts)
    )


def state(state: State) -> bool:
    n = len(state.base)
    return (
        len(state.map_cache.dissimilarities) == n
        and edits(state.edits, state.base)
        and all(trained.model.n_objects == n for trained in state.models)
        and all(len(evidence.base) == n for evidence in state.evidence)
        and all(max(kept.objects, default=0) < n for kept in state.dismissed)
        and (state.current is None or state.current < len(state.models))
    )
