"""A model read against its data: names, receptive fields, exemplars and each object's verdict."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count
from string import ascii_lowercase
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.progress import Progress, Step, silent
from explorer.data.dataset import Dataset
from explorer.learning.assignment import Assignment, leads, smallest
from explorer.learning.exemplars import (
    Among,
    Candidates,
    by_own_measure,
    own_members,
    require_among,
)
from explorer.learning.model import NO_CLASS, Model, Prototype
from explorer.study.clusters import Abilities, Clusters

_NEIGHBOUR_SECONDS = 0.015
_FEW_ROWS = 2
_MOMENT_SECONDS = 0.03


def prototype_names(model: Model, letter: str = "P") -> tuple[str, ...]:
    """Name each prototype as the user did, or else after its class or by a number."""
    totals = Counter(model.labels.tolist())
    taken = {prototype.name for prototype in model.prototypes}
    numbers = {label: count() for label in totals}

    def automatic(label: int) -> str:
        number = next(numbers[label])
        if label == NO_CLASS:
            return f"{letter}{number + 1}"
        name = str(model.classes[label])
        if totals[label] == 1 and number == 0:
            return name
        return name + ("" if name.isdigit() else " ") + letters(number)

    names = []
    for prototype in model.prototypes:
        name = automatic(prototype.label)
        while not prototype.name and name in taken:
            name = automatic(prototype.label)
        names.append(prototype.name or name)
    return tuple(names)


def is_automatic(name: str, model: Model, label: int) -> bool:
    """Tell whether a name has the form that a prototype of this class gets by itself."""
    stem = r"[PC]\d+" if label == NO_CLASS else re.escape(str(model.classes[label]))
    return bool(re.fullmatch(stem + " ?[a-z]{0,2}", name))


def keeping_names(before: Model, after: Model) -> Model:
    """Carry names over an edit, so that "7b" stays "7b" whichever prototypes came or went.

    Only one whose class has changed takes a new automatic name.
    """
    if [(p.id, p.label) for p in after.prototypes] == [(p.id, p.label) for p in before.prototypes]:
        return after
    names = zip(before.prototypes, prototype_names(before), strict=True)
    known = {prototype.id: (prototype, name) for prototype, name in names}

    def named(prototype: Prototype) -> Prototype:
        if prototype.id not in known:
            return prototype
        old, name = known[prototype.id]
        if old.label == prototype.label:
            return prototype if prototype.name == name else replace(prototype, name=name)
        automatic = is_automatic(name, before, old.label)
        return replace(prototype, name="") if automatic else prototype

    return replace(after, prototypes=tuple(map(named, after.prototypes)))


def letters(number: int) -> str:
    """Spell a number as a to z, then aa, ab and so on."""
    rounds, place = divmod(number, len(ascii_lowercase))
    return (letters(rounds - 1) if rounds else "") + ascii_lowercase[place]


@dataclass(frozen=True, eq=False)
class Cases:
    """Some objects, each with a figure such as its dissimilarity to a prototype.

    Attributes
    ----------
    objects : ndarray of int
        Their numbers.
    values : ndarray of float
        Their figures.
    copies : ndarray of int or None
        How many identical objects each stands for, itself included.
    """

    objects: Indices
    values: Floats
    copies: Indices | None = None

    def times(self, rank: int) -> str:
        """Write how many identical objects one of them stands for.

        Parameters
        ----------
        rank : int
            Its place in the list, counted from 0.

        Returns
        -------
        str
            Such as "× 12", or nothing for an object without copies.
        """
        return (
            f"× {self.copies[rank]:,}" if self.copies is not None and self.copies[rank] > 1 else ""
        )

    @property
    def first(self) -> int | None:
        """The first object, or None if there are none."""
        return int(self.objects[0]) if len(self.objects) else None


@dataclass(frozen=True, eq=False)
class Readout(Abilities):
    """A model applied to its data: names, receptive fields, exemplars and verdicts.

    Each part is worked out when it is first asked for, so that a drag pays only for its own.

    Attributes
    ----------
    data : Dataset
        The data, with its edits.
    model : Model
        The prototypes.
    assignment : Assignment
        Each prototype's dissimilarity to each object, in the model's geometry.
    clusters : Clusters or None
        The clustering, if the prototypes only stand for clusters and decide nothing.
    draft : bool
        Whether it previews a drag, which measures nothing: on landmark data its exemplars are
        estimates.
    prepared : object
        What the matrix has built for this geometry, held so that no edit builds it again.
    """

    data: Dataset
    model: Model
    assignment: Assignment
    clusters: Clusters | None = None
    draft: bool = False
    prepared: object = None

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The prototypes' names."""
        return prototype_names(self.model, self.noun[0].upper())

    @cached_property
    def labels(self) -> Indices:
        """Each prototype's class among the data's, or NO_CLASS."""
        return class_codes(self.model, self.data)

    @property
    def winners(self) -> Indices:
        """Each object's prototype or cluster; -1 if it is in no cluster."""
        return self.clusters.clustering.labels if self.clusters else self.assignment.winners

    @cached_property
    def predicted(self) -> Indices:
        """Each object's class according to the model, or NO_CLASS. The check set's stay hidden."""
        return np.where(self.data.in_check, NO_CLASS, self.labels[self.winners])

    @cached_property
    def rivals(self) -> Indices:
        """Each object's nearest prototype of another class than its winner's, or -1."""
        return self._rivals_of(self.assignment)

    @cached_property
    def margins(self) -> Floats:
        """Each object's margin, from 0 (a tie of winner and rival) to 1 (on the winner)."""
        return self._margins_of(np.arange(len(self.data)), self.rivals)

    @cached_property
    def graph(self) -> Indices:
        """The model's own grid, or else the pairs of prototypes that are nearest to some object."""
        return self.model.edges if len(self.model.edges) else self.assignment.graph()

    @cached_property
    def judged(self) -> Mask:
        """The training objects with a known class, if the model predicts such classes."""
        labelled = self.data.trainable & (self.data.classes.codes != NO_CLASS)
        return labelled & (self.labels >= 0).any()

    @cached_property
    def misclassified(self) -> Mask:
        """Which labelled training objects get another class than their own."""
        return self.judged & (self.predicted != self.data.classes.codes)

    @cached_property
    def field_sizes(self) -> Indices:
        """How many studied objects each prototype wins."""
        return np.bincount(self.winners[self.data.active] + 1, minlength=len(self.names) + 1)[1:]

    @cached_property
    def labelled_sizes(self) -> Indices:
        """How many labelled training objects each field has."""
        return np.bincount(self.winners[self.judged], minlength=len(self.names))

    @cached_property
    def own_class_sizes(self) -> Indices:
        """How many labelled training objects of its own class each prototype wins."""
        right = self.judged & ~self.misclassified
        return np.bincount(self.winners[right], minlength=len(self.names))

    @property
    def purities(self) -> Floats:
        """The share of each field's labelled training objects that have its class, or NaN."""
        return self.own_class_sizes / np.where(self.labelled_sizes > 0, self.labelled_sizes, np.nan)

    @property
    def by_class(self) -> list[int]:
        """The prototypes in the order in which they are listed. A cluster's parts stay together."""
        if self.clusters and self.clusters.edits:
            centres = [prototype.support[0] for prototype in self.model.prototypes]
            found = self.clusters.unedited.labels[centres] % len(self.data)  # -1 comes last
            return np.argsort(found, kind="stable").tolist()
        return np.argsort(self.labels, kind="stable").tolist()

    def helps(self, data: Dataset, model: Model) -> bool:
        """Tell whether another model can be applied in a moment, by reusing these rows.

        Parameters
        ----------
        data : Dataset
            The data that it is to be applied to.
        model : Model
            The other model.

        Returns
        -------
        bool
            True if nearly all its prototypes are here, and the rest are quick.
        """
        known = self.rows_for(data, model)
        fresh = [p for index, p in enumerate(model.prototypes) if index not in known]
        if len(fresh) > _FEW_ROWS:
            return False
        mixing = model.mixing(data.dissimilarities)
        return not fresh or mixing.seconds_for(fresh) <= _MOMENT_SECONDS

    def rows_for(self, data: Dataset, model: Model) -> dict[int, int]:
        """Find the prototypes that another model shares with this one.

        Parameters
        ----------
        data : Dataset
            The data that it is to be applied to.
        model : Model
            The other model.

        Returns
        -------
        dict of int to int
            Each shared prototype's index here, by its index there.
        """
        space, known = (
            model.space(data.dissimilarities),
            self.model.space(self.data.dissimilarities),
        )
        if (space, model.geometry) != (known, self.model.geometry):
            return {}
        if (
            model.has_few_objects != self.model.has_few_objects
            and data.dissimilarities.is_approximate
        ):
            return {}
        row_of = {_mixture(p): row for row, p in enumerate(self.model.prototypes)}
        keys = enumerate(map(_mixture, model.prototypes))
        return {index: row_of[key] for index, key in keys if key in row_of}

    def field(self, prototype: int) -> Indices:
        """List a prototype's receptive field: the studied objects that it wins.

        Parameters
        ----------
        prototype : int
            The prototype, counted from 0.

        Returns
        -------
        ndarray of int
            Their numbers, ascending.
        """
        return np.flatnonzero((self.winners == prototype) & self.data.active)

    def described_by(self, prototype: int) -> tuple[Indices, Floats]:
        """List the objects whose weighted mean is a prototype's profile.

        Parameters
        ----------
        prototype : int
            The prototype, counted from 0.

        Returns
        -------
        objects, weights : ndarray
            For a cluster, all its members with equal weights.
        """
        if not self.prototypes_decide:
            members = self.field(prototype)
            return members, np.full(len(members), 1 / max(len(members), 1))
        chosen = self.model.prototypes[prototype]
        return chosen.support, chosen.weights

    def class_resting_on(self, prototype: int) -> str | None:
        """Name the class that has no prototype but this one.

        Parameters
        ----------
        prototype : int
            The prototype, counted from 0.

        Returns
        -------
        str or None
            Its class, if the data has that class and no other prototype does.
        """
        label = self.labels[prototype]
        alone = label != NO_CLASS and np.count_nonzero(self.labels == label) == 1
        return self.data.classes.names[label] if alone else None

    def dissimilarity(self, prototype: int, objects: Indices | int) -> Floats:
        """Give a prototype's dissimilarities to objects, in the unit of the user's matrix.

        Parameters
        ----------
        prototype : int
            The prototype, counted from 0.
        objects : int or ndarray of int
            The objects' numbers.

        Returns
        -------
        ndarray of float
            One value for each object.
        """
        return self.model.geometry.invert(self.assignment.rows[prototype][objects])

    def exemplars(
        self, prototype: int, count: int, among: Among = "members", only: Indices | None = None
    ) -> Cases:
        """List the training objects that show a prototype or cluster best.

        Required ones are always among them, and banned ones never.

        Parameters
        ----------
        prototype : int
            The prototype, counted from 0.
        count : int
            How many to list, if there are so many.
        among : {"members", "all"}
            Its members are the objects that it wins and that have its class. Copies count once,
            and under a learned geometry the data's own measure ranks them. "all" gives the nearest
            of any class in the model's geometry, as in the paper. A cluster has only its members.
        only : ndarray of int, optional
            The objects to choose from.

        Returns
        -------
        Cases
            The objects, their dissimilarities and their copies, nearest first. There are none if
            the prototype has no member.
        """
        require_among(among)
        if only is not None:
            return self._find_exemplars(prototype, count, among, only)
        if (key := (prototype, count, among)) not in self._exemplars:
            self._exemplars[key] = self._find_exemplars(*key, None)
        return self._exemplars[key]

    @cached_property
    def _exemplars(self) -> dict[tuple[int, int, Among], Cases]:
        """The map, the inspector and the cards all ask for the same."""
        return {}

    def _find_exemplars(
        self, prototype: int, count: int, among: Among, only: Indices | None
    ) -> Cases:
        model, data = self.model, self.data.dissimilarities
        chosen, row = model.prototypes[prototype], self.assignment.rows[prototype]
        allowed = self.data.trainable & (self.prototypes_decide or self.winners == prototype)
        if only is not None:
            allowed &= np.bincount(only, minlength=len(allowed)) > 0
        required = np.array(sorted(index for index in chosen.required if allowed[index]), np.intp)
        allowed[[*chosen.banned, *required]] = False
        if among == "all":
            fixed, free = Candidates(required), Candidates(np.flatnonzero(allowed))
        else:
            allowed &= self.winners == prototype
            if chosen.label != NO_CLASS:
                allowed &= self.has_class_of(prototype)
            if (copies := self.data.copy_codes) is not None:
                # A copy would repeat a required object, or bring a banned one back.
                allowed &= ~np.isin(copies, copies[[*chosen.banned, *required]])
            own = by_own_measure(model, prototype, required, data) if model.learned else None
            fixed = Candidates(required, values=own)
            free = own_members(model, prototype, allowed, copies, data)
        found = (
            part.nearest(model, prototype, row, wanted, None if self.draft else data)
            for part, wanted in ((fixed, len(required)), (free, max(0, count - len(required))))
        )
        objects, values, counts = map(np.concatenate, zip(*found, strict=True))
        order = np.lexsort((objects, values))
        return Cases(objects[order], values[order], counts[order])

    def has_class_of(self, prototype: int) -> Mask:
        """Tell which objects are labelled with a prototype's class.

        Parameters
        ----------
        prototype : int
            The prototype, counted from 0.

        Returns
        -------
        ndarray of bool
            One value for each object; all False if the prototype has no class.
        """
        label = self.labels[prototype]
        return (self.data.training_codes == label) & (label != NO_CLASS)

    def deciding_cases(self, prototype: int) -> Cases:
        """List the objects that a prototype is made of.

        Parameters
        ----------
        prototype : int
            The prototype, counted from 0.

        Returns
        -------
        Cases
            The objects and their weights, heaviest first.
        """
        chosen = self.model.prototypes[prototype]
        order = np.argsort(-chosen.weights, kind="stable")
        return Cases(chosen.support[order], chosen.weights[order])

    def borderline(self, prototype: int, count: int) -> Cases:
        """List the members of a receptive field that came closest to going to a rival.

        Parameters
        ----------
        prototype : int
            The prototype, counted from 0.
        count : int
            How many to list.

        Returns
        -------
        Cases
            The objects and their margins. For a cluster, those farthest from its prototype, with
            their dissimilarities.
        """
        members = self.field(prototype)
        if not self.prototypes_decide:
            remote = members[smallest(-self.assignment.rows[prototype][members], count)]
            return Cases(remote, self.dissimilarity(prototype, remote))
        rivals = self._rivals_of(self.assignment.among(members))
        members, rivals = members[rivals >= 0], rivals[rivals >= 0]
        margins = self._margins_of(members, rivals)
        closest = smallest(margins, count)
        return Cases(members[closest], margins[closest])

    def _rivals_of(self, assignment: Assignment) -> Indices:
        if not self.prototypes_decide:
            return np.full(len(assignment.rows[0]), -1)
        return assignment.rivals(self.model.sides)

    def _margins_of(self, objects: Indices, rivals: Indices) -> Floats:
        at, invert = self.assignment.at, self.model.geometry.invert
        winners, lost = self.winners[objects], at(rivals, objects)
        if (handicaps := self.model.handicaps) is not None:
            lost += handicaps[rivals] - handicaps[winners]
        return leads(invert(at(winners, objects)), invert(lost), rivals)


def _mixture(prototype: Prototype) -> tuple[int, int, float]:
    """Identify a prototype's weights, whose arrays stay the same objects until an edit moves it."""
    return id(prototype.support), id(prototype.weights), prototype.spread


def read(
    data: Dataset,
    model: Model,
    clusters: Clusters | None = None,
    earlier: Readout | None = None,
    progress: Progress = silent,
) -> Readout:
    """Apply a model to its data. Only the rows that an `earlier` readout lacks are computed."""
    heartbeat = partial(progress, Step(0, "Applying the model"))
    known = earlier.rows_for(data, model) if earlier else {}
    mixing = model.mixing(data.dissimilarities, heartbeat)
    prepared = mixing.prepare()
    fresh = [prototype for index, prototype in enumerate(model.prototypes) if index not in known]
    rows: Any = mixing.to_objects(fresh) if fresh else ()
    if earlier and known:
        rows, indices = iter(rows), range(len(model.prototypes))
        assignment = earlier.assignment.revised(
            [known[i] if i in known else next(rows) for i in indices], model.handicaps
        )
    else:
        assignment = Assignment(rows, model.handicaps)
    return Readout(data, model, assignment, clusters, prepared=prepared)


def class_codes(model: Model, data: Dataset) -> Indices:
    """Number each prototype's class among the data's, which edits may have changed since."""
    code_of = {name: code for code, name in enumerate(data.classes.names)}
    codes = [code_of.get(name, NO_CLASS) for name in model.classes.tolist()]
    return np.array([*codes, NO_CLASS])[model.labels]


def nearest_objects(data: Dataset, index: int, count: int) -> Cases:
    """Find an object's true nearest neighbours, whatever the map shows."""
    one, others = np.array([index]), np.flatnonzero(data.active)
    others = others[others != index]
    places, gaps = data.dissimilarities.nearest(one, others, count, seconds=_NEIGHBOUR_SECONDS)
    return Cases(others[places[0]], gaps[0])
