"""Clusters within a threshold as the study grows: found again, under the names that they had."""

import re
from dataclasses import replace

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.progress import Progress
from explorer.core.wording import amount, counted, listed
from explorer.data.dataset import Dataset
from explorer.data.notes import Fact, Note
from explorer.learning.clusters.thresholds import cut_within, exact_tree
from explorer.learning.model import Prototype
from explorer.study.readout import prototype_names
from explorer.study.trained import TrainedModel
from explorer.study.training import nearest_among, part_of, read_clusters

_MOST_NAMED = 20


def regrouped(
    trained: TrainedModel, data: Dataset, first: int, progress: Progress
) -> tuple[TrainedModel, str]:
    """Cluster again with the objects from `first` on, and say what has changed."""
    old = trained.clusters
    assert old and old.found and old.found.linkage and old.threshold is not None
    among = np.union1d(old.among, first + np.flatnonzero(data.trainable[first:]))
    clustered = part_of(data.dissimilarities, among)
    tree = exact_tree(clustered, old.found.linkage, progress)
    cut = cut_within(tree, old.threshold)
    labels, ancestors = _in_former_order(cut.labels, old.clustering.labels[among])
    fitted = replace(cut, labels=labels)
    clusters = replace(
        old,
        fitted=fitted,
        clustered=clustered,
        among=among,
        nearest=nearest_among(data.dissimilarities, among, progress),
        found=replace(old.found, clustering=fitted, notes=old.notes, levels=tree),
    )
    model, names = read_clusters(data, clusters).model, prototype_names(trained.model, "C")
    prototypes = _inheriting(model.prototypes, ancestors, trained.model.prototypes, names)
    model = replace(model, prototypes=prototypes)
    joined, alone = int((labels[among >= first] >= 0).sum()), int(clusters.singletons[first:].sum())
    said = [
        f"With {counted(len(data) - first, 'new object')}, all were grouped again within "
        f"{amount(old.threshold, old.unit)}, and the clusters kept their names. That put "
        f"{joined:,} of them in clusters and left {alone:,} alone."
    ]
    pairs = list(zip(prototypes, ancestors, strict=True))
    gains = np.bincount(labels[(among >= first) & (labels >= 0)], minlength=len(pairs))
    by_gain = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains)]
    if grown := [f"{prototypes[at].name} (+{gains[at]:,})" for at in by_gain if ancestors[at]]:
        more = f" and {len(grown) - _MOST_NAMED:,} more" * (len(grown) > _MOST_NAMED)
        said.append(f"Grown: {', '.join(grown[:_MOST_NAMED])}{more}.")
    if linked := [each.name for each, former in pairs if len(former) > 1]:
        said.append(f"Now linked: {listed(linked)}.")
    if fresh := [each.name for each, former in pairs if not former]:
        said.append(f"{counted(len(fresh), 'new cluster')}: {listed(fresh)}.")
    note = Note(" ".join(said), Fact("regrouped", len(data) - first))
    return replace(trained, model=model, clusters=clusters), note


def _in_former_order(labels: Indices, former: Indices) -> tuple[Indices, list[list[int]]]:
    """Order the clusters as their ancestors were, with new ones last, and list those ancestors.

    A former cluster lives on where most of its members went. Only single linkage never parts them.
    """
    ancestors: list[list[int]] = [[] for _ in range(labels.max() + 1)]
    for cluster in range(former.max() + 1):
        if len(went := labels[(former == cluster) & (labels >= 0)]):
            ancestors[np.bincount(went).argmax()].append(cluster)
    order = np.argsort([each[0] if each else len(labels) for each in ancestors], kind="stable")
    return np.append(np.argsort(order), -1)[labels], [ancestors[at] for at in order]


def _inheriting(
    prototypes: tuple[Prototype, ...],
    ancestors: list[list[int]],
    former: tuple[Prototype, ...],
    names: tuple[str, ...],
) -> tuple[Prototype, ...]:
    """Clusters that were linked bear both names. A new one gets a number that none has had."""
    numbers = (int(number) for name in names for number in re.findall(r"\bC(\d{1,6})\b", name))
    unused, heirs = max([*numbers, *(each.id + 1 for each in former)]), []
    for prototype, own in zip(prototypes, ancestors, strict=True):
        if own:
            name = " + ".join(names[at] for at in own)
            note = "\n".join(dict.fromkeys(former[at].note for at in own if former[at].note))
            heirs.append(replace(prototype, id=former[own[0]].id, name=name, note=note))
        else:
            heirs.append(replace(prototype, id=unused, name=f"C{unused + 1}"))
            unused += 1
    return tuple(heirs)
