"""A model read against its data: names, receptive fields, exemplars and each object's verdict."""

from collections import Counter
from dataclasses import dataclass
from string import ascii_lowercase

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.data.dataset import Dataset
from explorer.learning.assignment import Assignment, smallest
from explorer.learning.model import NO_CLASS, Model
from explorer.study.clusters import Clusters


@dataclass(frozen=True, eq=False)
class Cases:
    """Some objects, each with a figure such as its dissimilarity to a prototype."""

    objects: Indices
    values: Floats


@dataclass(frozen=True, eq=False)
class Readout:
    """Everything here describes the objects that the model was trained on."""

    data: Dataset
    model: Model
    assignment: Assignment
    names: tuple[str, ...]
    """Of the prototypes."""
    predicted: Indices
    """Each object's class according to the model, or NO_CLASS."""
    rivals: Indices
    """Each object's nearest prototype of another class than its winner's, or -1."""
    margins: Floats
    """From 0 (as near to the rival as to the winner) to 1 (on the winner)."""
    graph: Indices
    clusters: Clusters | None = None
    """For a clustering, whose prototypes only stand for the clusters and decide nothing."""

    @property
    def winners(self) -> Indices:
        """Each object's prototype."""
        return self.clusters.clustering.labels if self.clusters else self.assignment.winners

    @property
    def judged(self) -> Mask:
        """Objects with both a known and a predicted class; only these count in a score."""
        return (self.data.classes.codes != NO_CLASS) & (self.predicted != NO_CLASS)

    @property
    def misclassified(self) -> Mask:
        return self.judged & (self.predicted != self.data.classes.codes)

    @property
    def training_accuracy(self) -> float | None:
        judged = self.judged.sum()
        return float(1 - self.misclassified.sum() / judged) if judged else None

    @property
    def field_sizes(self) -> Indices:
        return np.bincount(self.winners, minlength=len(self.names))

    @property
    def purities(self) -> Floats:
        """The share of each field's labelled objects that have its class; NaN if it has none."""
        judged = np.bincount(self.winners, self.judged, len(self.names))
        wrong = np.bincount(self.winners, self.misclassified, len(self.names))
        return 1 - wrong / np.where(judged > 0, judged, np.nan)

    @property
    def by_class(self) -> list[int]:
        """The prototypes in the order in which they are listed."""
        return np.argsort(self.model.labels, kind="stable").tolist()

    def field(self, prototype: int) -> Indices:
        """The receptive field: the objects that the prototype wins."""
        return np.flatnonzero(self.winners == prototype)

    def dissimilarity(self, prototype: int, objects: Indices | int) -> Floats:
        """In the unit of the user's matrix."""
        return self.model.geometry.invert(self.assignment.values[prototype, objects])

    def exemplars(self, prototype: int, count: int) -> Cases:
        """The prototype's nearest objects, or a cluster's nearest members, with their values."""
        among = self.field(prototype) if self.clusters else np.arange(len(self.data))
        objects = among[smallest(self.assignment.values[prototype, among], count)]
        return Cases(objects, self.dissimilarity(prototype, objects))

    def borderline(self, prototype: int, count: int) -> Cases:
        """The members of the field that came closest to going to a rival, with their margins.

        For a cluster, those farthest from its prototype, with their dissimilarities.
        """
        members = self.field(prototype)
        if self.clusters:
            remote = members[smallest(-self.assignment.values[prototype, members], count)]
            return Cases(remote, self.dissimilarity(prototype, remote))
        members = members[self.rivals[members] >= 0]
        objects = members[smallest(self.margins[members], count)]
        return Cases(objects, self.margins[objects])


def read(data: Dataset, model: Model, clusters: Clusters | None = None) -> Readout:
    """Apply a model to its data, in one pass over the matrix."""
    assignment = Assignment(model.to_objects(data.dissimilarities))
    labels = model.labels
    # Without classes, every other prototype is a rival.
    rivals = assignment.rivals(np.where(labels == NO_CLASS, -1 - np.arange(len(labels)), labels))
    if clusters:
        rivals[:] = -1
    everyone = np.arange(len(data))
    won = model.geometry.invert(assignment.values[assignment.winners, everyone])
    lost = model.geometry.invert(assignment.values[rivals, everyone])
    total = np.abs(won) + np.abs(lost)
    margins = np.where(rivals < 0, 1, (lost - won) / np.where(total > 0, total, 1))
    return Readout(
        data,
        model,
        assignment,
        prototype_names(model),
        labels[assignment.winners],
        rivals,
        margins,
        assignment.graph(),
        clusters,
    )


def prototype_names(model: Model) -> tuple[str, ...]:
    """Names after the class, such as "7a" and "gut b", or "P1" without one."""
    totals = Counter(model.labels.tolist())
    seen: Counter[int] = Counter()
    names = []
    for prototype in model.prototypes:
        if prototype.label == NO_CLASS:
            name = f"P{seen[NO_CLASS] + 1}"
        else:
            name = str(model.classes[prototype.label])
            if totals[prototype.label] > 1:
                name += ("" if name.isdigit() else " ") + _letters(seen[prototype.label])
        seen[prototype.label] += 1
        names.append(prototype.name or name)
    return tuple(names)


def _letters(number: int) -> str:
    """a to z, then aa, ab and so on."""
    rounds, place = divmod(number, len(ascii_lowercase))
    return (_letters(rounds - 1) if rounds else "") + ascii_lowercase[place]


def nearest_objects(data: Dataset, index: int, count: int) -> Cases:
    """An object's true nearest neighbours, whatever the map shows."""
    row = data.dissimilarities.block(np.array([index]))[0].astype(np.float64)
    row[index] = np.inf
    objects = smallest(row, min(count, len(row) - 1))
    return Cases(objects, row[objects])
