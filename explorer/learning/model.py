"""A trained model as a frozen value: prototypes that are weighted mixtures of objects."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from inspect import signature
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.mixing import Mixing, joint_support, stored_spreads
from explorer.core.matrix.neighbours import least_of
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Heartbeat, Progress
from explorer.learning.geometry import OWN, LearnedGeometry, Measures

if TYPE_CHECKING:
    from explorer.data.recipes.alternatives import Alternatives

NO_CLASS = -1


@dataclass(frozen=True, eq=False)
class Prototype:
    """A weighted mixture `a` of objects.

    Attributes
    ----------
    id : int
        Its identity, which edits keep.
    support, weights : ndarray
        The objects that it mixes, and their weights: non-negative, and summing to 1.
    spread : float
        `a @ D @ a / 2` in the model's geometry. On landmark data it is worked out anew.
    label : int
        An index into the model's classes, or -1.
    name, note : str
        What the user calls it and has written about it.
    pinned : bool
        Whether further training leaves it as it is.
    banned : frozenset of int
        Objects that have no weight in it and are never its exemplars.
    required : frozenset of int
        Objects that keep a weight in it and are always among its exemplars.
    neighbours : frozenset of int
        The ids of the prototypes beside it on the model's own grid, if it has one.
    """

    id: int
    support: Indices
    weights: Floats
    spread: float
    label: int = NO_CLASS
    name: str = ""
    pinned: bool = False
    banned: frozenset[int] = frozenset()
    required: frozenset[int] = frozenset()
    note: str = ""
    neighbours: frozenset[int] = frozenset()


@dataclass(frozen=True, eq=False)
class Model:
    """Trained prototypes. Each object goes to the least dissimilar one, after any handicaps.

    Attributes
    ----------
    prototypes : tuple of Prototype
        The mixtures.
    geometry : Geometry
        How the dissimilarities are transformed before they are mixed.
    n_objects : int
        The number of objects that the prototypes refer to.
    classes : ndarray
        The classes' names; empty for a model learned without labels.
    costs : tuple of float
        The mean cost per object at each step of training.
    exact_up_to : int
        A model from patches goes by true entries, as long as it mixes no more objects than this.
    sample_size : int
        How many objects training drew, if it could not use them all.
    learned : LearnedGeometry or None
        The objects' points, if the prototypes mix those and not the dissimilarities themselves.
    class_weights : mapping of str to float
        How many times a miss of a class counts, for the classes where that is not once.
    temperature : float
        With class weights, the gap in dissimilarity that multiplies the odds of a class by e.
    alternatives : Alternatives or None
        The other measures that training weighed. `learned.shares` names those in use.
    looked_random : bool
        Whether training found that no measure tells the classes apart better than chance.
    """

    prototypes: tuple[Prototype, ...]
    geometry: Geometry
    n_objects: int
    classes: NDArray[Any]
    costs: tuple[float, ...] = ()
    exact_up_to: int = 0
    sample_size: int = 0
    learned: LearnedGeometry | None = None
    class_weights: Mapping[str, float] = field(default_factory=dict)
    temperature: float = 1.0
    alternatives: "Alternatives | None" = None
    looked_random: bool = False

    @property
    def labels(self) -> Indices:
        """Each prototype's index into `classes`, or NO_CLASS."""
        return np.array([prototype.label for prototype in self.prototypes])

    @property
    def sides(self) -> Indices:
        """A number for each prototype that only those of its class share; alone if it has none."""
        labels = self.labels
        return np.where(labels == NO_CLASS, -1 - np.arange(len(labels)), labels)

    @cached_property
    def class_handicaps(self) -> Floats:
        """What each class has added to its dissimilarities, because another counts more."""
        logs = np.log([self.class_weights.get(str(name), 1) for name in self.classes.tolist()])
        return (self.temperature * (logs.max(initial=0) - logs)).astype(np.float32)

    @property
    def handicaps(self) -> Floats | None:
        """The handicap of each prototype's class; None if all classes count alike."""
        return self.class_handicaps[self.labels] if self.class_weights else None

    def handicapped(self, values: Floats) -> Floats:
        """Add the handicaps to dissimilarities, (prototypes, objects). The least sum wins."""
        handicaps = self.handicaps
        return values if handicaps is None else values + handicaps[:, None]

    def winners(self, values: Floats) -> Indices:
        """Find the prototype that each object goes to, from `values`, (prototypes, objects)."""
        return self.handicapped(values).argmin(axis=0)

    @cached_property
    def has_few_objects(self) -> bool:
        """Whether it is made of deciding cases, which go by true entries on landmark data too."""
        if self.exact_up_to and len(joint_support(self.prototypes)[0]) <= self.exact_up_to:
            return True
        if any(
            len(prototype.support) > limits.EXACT_PROTOTYPE.most for prototype in self.prototypes
        ):
            return False
        return 2 * len(joint_support(self.prototypes)[0]) <= self.n_objects

    @cached_property
    def edges(self) -> Indices:
        """The links of the model's own grid, (edges, 2); none for a model without a grid.

        Both ends must name each other, so a prototype that was added by hand has no links.
        """
        places = {p.id: at for at, p in enumerate(self.prototypes)}
        named = {
            (at, places[other])
            for at, p in enumerate(self.prototypes)
            for other in p.neighbours & places.keys()
        }
        mutual = sorted((i, j) for i, j in named if i < j and (j, i) in named)
        return np.array(mutual, np.intp).reshape(-1, 2)

    def index_of(self, identity: int) -> int | None:
        """Find the index of the prototype with this id, or None. Edits change the indices."""
        return next((at for at, p in enumerate(self.prototypes) if p.id == identity), None)

    def coefficients(self) -> Floats:
        """Return the weights as a dense array, prototypes by objects."""
        dense = np.zeros((len(self.prototypes), self.n_objects))
        for row, prototype in zip(dense, self.prototypes, strict=True):
            row[prototype.support] = prototype.weights
        return dense

    def positions(self, coordinates: Floats) -> Floats:
        """Place the prototypes on a map of the objects, at `a @ Y`."""
        return np.array([p.weights @ coordinates[p.support] for p in self.prototypes])

    def space(self, dissimilarities: Dissimilarities) -> Dissimilarities:
        """Return what the prototypes mix: the given dissimilarities, or the learned ones."""
        return self.learned.space if self.learned else dissimilarities

    def mixing(
        self, dissimilarities: Dissimilarities, heartbeat: Heartbeat = lambda: None
    ) -> Mixing:
        """Return the operations on this model's mixtures in some data."""
        space = self.space(dissimilarities)
        return space.mixing(self.geometry, heartbeat, space.is_approximate and self.has_few_objects)

    def in_data(self, data: Dissimilarities, heartbeat: Heartbeat = lambda: None) -> "Model":
        """Work out the spreads anew, after the dissimilarities or the geometry have changed."""
        spreads = self.mixing(data, heartbeat).spreads(self.prototypes).tolist()
        pairs = zip(self.prototypes, spreads, strict=True)
        return replace(self, prototypes=tuple(replace(p, spread=spread) for p, spread in pairs))

    def to_objects(
        self, dissimilarities: Dissimilarities, heartbeat: Heartbeat = lambda: None
    ) -> Floats:
        """Compute `D @ a - a @ D @ a / 2` for the model's own objects, (prototypes, objects)."""
        return self.mixing(dissimilarities, heartbeat).to_objects(self.prototypes)

    def nearest(
        self, index: int, row: Floats, among: Indices, count: int, data: Dissimilarities | None
    ) -> tuple[Indices, Floats]:
        """Return the objects of `among` nearest to a prototype, and their dissimilarities to it.

        The prototype's `row` is taken as it is, unless `data` can check it against true entries.
        """
        if data is None:
            return least_of(row, among, count)
        return self.mixing(data).nearest(self.prototypes[index], row, among, count)

    def for_new(self, dissimilarities: Dissimilarities) -> "Model":
        """Return the model for `to_new`, with the very decisions of `to_objects` on this data.

        On landmark data each mixture folds into signed weights on the landmarks, and objects are
        numbered as in the whole data.
        """
        if self.learned:
            return self
        parts = zip(
            self.prototypes, self.mixing(dissimilarities).for_new(self.prototypes), strict=True
        )
        prototypes = (replace(p, support=s, weights=a, spread=v) for p, (s, a, v) in parts)
        return replace(self, prototypes=tuple(prototypes), n_objects=len(dissimilarities.whole()))

    def to_new(self, rows: NDArray[np.number], precise: bool = False) -> Floats:
        """Compute the dissimilarities, (prototypes, new), from new `rows`, (new, n_objects).

        Only the columns that the model needs are read. `precise` sums are slower, and
        their rounding does not depend on an object's place among the rows.
        """
        if self.learned:
            return self.to_points(self.learned.place({OWN: rows}))
        support, weights = joint_support(self.prototypes)
        weights = weights.astype(np.float64) if precise else weights
        sums = np.empty((len(weights), len(rows)), np.float32)
        for part in row_blocks(len(rows), len(support)):
            sums[:, part] = weights @ self.geometry.apply(rows[part].take(support, axis=1)).T
        return sums - stored_spreads(self.prototypes)

    def to_points(self, points: Floats) -> Floats:
        """Compute the dissimilarities, (prototypes, new), to points of the learned geometry."""
        assert self.learned
        points, means = points / self.learned.unit, self._means
        squares = np.vecdot(means, means)[:, None] - 2 * means @ points.T
        return (squares + np.vecdot(points, points)).astype(np.float32)

    @cached_property
    def _means(self) -> Floats:
        assert self.learned
        return self.positions(self.learned.points) / self.learned.unit

    def to_held_out(
        self,
        dissimilarities: Dissimilarities,
        objects: Indices,
        trained_on: Indices,
        alternatives: Measures | None = None,
    ) -> Floats:
        """Compute the dissimilarities to `objects` of larger data, of which it saw `trained_on`."""
        if self.learned:
            measures = {OWN: dissimilarities, **(alternatives or {})}
            return self.to_points(self.learned.place_among(measures, objects, trained_on))
        return self.mixing(dissimilarities).to_held_out(self.prototypes, objects, trained_on)

    def predict(self, rows: NDArray[np.number]) -> NDArray[Any]:
        """Give each new object its class, or its prototype's index if there are no classes."""
        winners = self.winners(self.to_new(rows))
        return self.classes[self.labels[winners]] if len(self.classes) else winners

    def class_scores(self, values: Floats) -> Floats:
        """Score how much nearer each class is than the nearest other, from `to_new`'s `values`.

        The shape is scikit-learn's: (new, classes), or the second column alone for two classes.
        In a model without classes, each prototype counts as one.
        """
        count = len(self.classes) or len(self.prototypes)
        labels = self.labels if len(self.classes) else np.arange(count)
        values = self.handicapped(values)
        # A class that has no prototype lies beyond all others.
        nearest = np.tile(values.max(axis=0) + 1, (count + 1, 1))
        np.minimum.at(nearest, labels, values)
        best, second = np.partition(nearest, 1, axis=0)[:2]
        scores = (np.where(nearest == best, second, best) - nearest)[:count].T
        return scores[:, 1] if count == 2 else scores


class ModelLearner(Protocol):
    """An estimator such as `RelationalGLVQ`."""

    def learn(
        self,
        dissimilarities: Dissimilarities,
        codes: Indices,
        classes: NDArray[Any],
        groups: Indices | None,
        progress: Progress,
        /,
    ) -> Model: ...


def weighs_measures(learner: ModelLearner) -> bool:
    """Say whether a learner has a use for alternative measures. A user's own may not take them."""
    wants = getattr(learner, "weighs_measures", False)
    return wants and "alternatives" in signature(learner.learn).parameters


def with_alternatives(alternatives: Measures, among: Indices) -> dict[str, Measures]:
    """Make the keyword argument by which `learn` takes other measures of some objects, if any."""
    parts = {name: measure.subset(among) for name, measure in alternatives.items()}
    return {"alternatives": parts} if parts else {}
