"""A geometry that is learned from the classes: each object becomes a point.

A point has two parts. The first holds class scores from kernel ridge regression, and the second
holds the main axes of the study's own measure, so that a class's prototypes stay real subtypes.
Training objects stand where they would if they were new, since fitted scores would flatter.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, row_blocks
from explorer.core.errors import InputError
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits
from explorer.core.matrix.blocks import STRIP_CELLS, Entries
from explorer.core.matrix.building import from_vectors
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import stratified_sample, thinned, units_of
from explorer.core.progress import Heartbeat, Progress, Step, within
from explorer.learning.ridge import (
    Fit,
    Regression,
    blocks_of,
    feature_axes,
    on_all_pairs,
    on_columns,
)

OWN = ""
"""The name of the measure that the data came with."""
Measures = Mapping[str, Dissimilarities]
"""The same objects under `OWN` and any alternative measures."""

# Powers, and widths as multiples of the median dissimilarity.
_SHAPES = ((2, 1.5), (2, 0.5), (2, 0.2), (1, 1.0), (1, 0.25))
_RIDGES = (1e-3, 1e-2, 0.1, 1.0)
# Each regression that is picked on a sample must be fitted again on all objects.
_PICKS, _PICKS_OF_A_SAMPLE = 12, 2
_OWN_AXES, _OWN_COLUMNS, _OWN_WEIGHT = 48, 160, 0.85
# Scores are drawn towards a sphere, since their direction says more than their length.
_SOFTNESS = 0.3
_LANDMARKS, _FEWEST_LANDMARKS, _LANDMARK_SECONDS = 1000, 300, 10.0
# The best of many cosines with random labels seldom exceeds this many standard deviations.
_CLEARLY = 3.0
# Float32 slows to a crawl on what `exp` gives beyond this.
_FAINTEST = 20.0
_TEXT = "Learning the geometry"


@dataclass(frozen=True)
class Kernel:
    """`exp(-(D / width)**power / power)` of one measure."""

    measure: str
    power: int
    width: float

    def apply(self, entries: Entries) -> Floats:
        values = np.empty(entries.shape, np.float32)
        np.divide(entries, self.width, out=values, casting="same_kind")
        np.minimum(values, (self.power * _FAINTEST) ** (1 / self.power), out=values)
        values *= -0.5 * values if self.power == 2 else -1
        return np.exp(values, out=values)


@dataclass(frozen=True, eq=False)
class Term:
    """One addend of an object's point: its kernel values to `columns`, times `weights`."""

    kernel: Kernel
    columns: Indices
    weights: Floats
    """(columns, some axes)"""
    first_axis: int = 0


@dataclass(frozen=True)
class Pick:
    """A regression that was chosen, and its share of the class scores."""

    kernel: Kernel
    ridge: float
    share: float = 1.0


@dataclass(frozen=True, eq=False)
class LearnedGeometry:
    """Where a model's objects stand, and how any other object is placed among them.

    Attributes
    ----------
    points : ndarray of shape (n_objects, n_axes)
        The first axes are class scores. Objects whose class was learned from stand at their
        leave-one-out positions.
    terms : tuple of Term
        Their sum is the point of a new object.
    picks : tuple of Pick
        The regressions behind the class scores. There are none if the classes looked random.
    n_scores : int
        How many axes are class scores.
    radius : float
        That of the sphere which the class scores are drawn towards.
    unit : float
        The length that makes the points' distances about as large as the own measure's.
    """

    points: Floats
    terms: tuple[Term, ...]
    picks: tuple[Pick, ...]
    n_scores: int
    radius: float
    unit: float

    @property
    def geometry(self) -> Geometry:
        """The geometry in which prototypes mix `space`, and so are the means of points."""
        return Geometry("squared", self.unit)

    @cached_property
    def space(self) -> Dissimilarities:
        """The points as dissimilarities."""
        return from_vectors(self.points)

    @cached_property
    def columns(self) -> Indices:
        """The objects that a new one must be compared with, ascending."""
        return np.unique(np.concatenate([term.columns for term in self.terms]))

    @property
    def shares(self) -> dict[str, float]:
        """Each measure's share of the class scores, the largest first."""
        totals: dict[str, float] = defaultdict(float)
        for pick in self.picks:
            totals[pick.kernel.measure] += pick.share
        return dict(sorted(totals.items(), key=lambda item: -item[1]))

    def place(self, rows: Mapping[str, Entries], columns: Indices | None = None) -> Floats:
        """Place new objects by their `rows` under each measure, to `columns` or to all objects."""
        if missing := [name for name in self.shares if name not in rows]:
            raise InputError(
                f"This model also compares objects by another measure ({missing[0]}), so it needs "
                "the objects themselves. For cases that come as dissimilarities, train with “Own "
                "measure only” (own_measure=True, or --own-measure)."
            )
        points = np.zeros((len(rows[OWN]), self.points.shape[1]))
        for term in self.terms:
            places = term.columns if columns is None else columns.searchsorted(term.columns)
            axes = slice(term.first_axis, term.first_axis + term.weights.shape[1])
            weights = term.weights.astype(np.float64)
            for part in row_blocks(len(points), len(places)):
                values = term.kernel.apply(rows[term.kernel.measure][part].take(places, axis=1))
                points[part, axes] += values @ weights
        points[:, : self.n_scores] = self.radius * _towards_sphere(points[:, : self.n_scores])
        return self.unit * points

    def place_among(
        self,
        measures: Measures,
        objects: Indices,
        known: Indices,
        heartbeat: Heartbeat = lambda: None,
    ) -> Floats:
        """Place some `objects` of larger data, in which its own objects are `known`."""
        used = {name: measures[name] for name in {OWN, *self.shares} & measures.keys()}
        points, columns = np.empty((len(objects), self.points.shape[1])), known[self.columns]
        for part in row_blocks(len(objects), len(columns), STRIP_CELLS):
            rows = {
                name: measure.read(objects[part], columns, lambda _: heartbeat(), _TEXT)
                for name, measure in used.items()
            }
            points[part] = self.place(rows, self.columns)
        return points

    def widened(
        self, measures: Measures, among: Indices, heartbeat: Heartbeat = lambda: None
    ) -> "LearnedGeometry":
        """Extend it from the objects `among` to all of larger data; the others count as new."""
        points = np.empty((len(measures[OWN]), self.points.shape[1]))
        rest = np.setdiff1d(np.arange(len(points)), among)
        points[among], points[rest] = (
            self.points,
            self.place_among(measures, rest, among, heartbeat),
        )
        terms = tuple(replace(term, columns=among[term.columns]) for term in self.terms)
        return replace(self, points=points, terms=terms)


def learn_geometry(
    measures: Measures,
    codes: Indices,
    groups: Indices | None,
    rng: np.random.Generator,
    progress: Progress,
    columns: Indices | None = None,
    picks: Sequence[Pick] | None = None,
) -> LearnedGeometry:
    """Learn where the objects stand.

    Objects that share a group are left out together. Those with a code of -1 count as new. With
    `columns`, new objects need to be compared with only those. `picks` spare the search.
    """
    labelled, fits = np.flatnonzero(codes >= 0), None
    lesson = _Lesson(measures, labelled, codes, groups, within(progress, 0.7, 1))
    if picks is None:
        size = min(each.sample_size(limits.GEOMETRY_SEARCH) for each in measures.values())
        sample = labelled[stratified_sample(codes[labelled], size, rng)]
        search = replace(lesson, objects=sample, progress=within(progress, 0, 0.7))
        is_whole = len(sample) == len(labelled)
        count = _PICKS if is_whole or columns is not None else _PICKS_OF_A_SAMPLE
        picks, found = search.chosen(sample if columns is None else columns, count)
        if is_whole and (columns is not None or not measures[OWN].is_approximate):
            fits, columns = found, labelled if columns is None else columns
    if columns is None:
        columns = _columns(measures, picks, labelled, codes, rng)
    if fits is None:
        fits = lesson.refitted(picks, columns)
    scores = np.zeros_like(lesson.targets)
    for pick, fit in zip(picks, fits, strict=True):
        scores += pick.share * fit.held_out
    scores = lesson.with_lone_classes(scores)
    scale = 1 / _root_mean_square_distance(scores)
    terms = [
        Term(pick.kernel, columns, np.float32(scale * pick.share) * fit.weights)
        for pick, fit in zip(picks, fits, strict=True)
    ]
    scores = _towards_sphere(scale * scores)
    radius = 1 / _root_mean_square_distance(scores)
    unit = measures[OWN].typical_value / np.hypot(bool(picks), _OWN_WEIGHT)
    own_term, own_axes = lesson.own_axes(columns)
    points = np.empty((len(codes), scores.shape[1] + own_axes.shape[1]))
    points[labelled] = unit * np.hstack([radius * scores, own_axes], dtype=np.float64)
    learned = LearnedGeometry(
        points, (*terms, own_term), tuple(picks), scores.shape[1], radius, float(unit)
    )
    rest = np.flatnonzero(codes < 0)
    points[rest] = learned.place_among(measures, rest, np.arange(len(codes)), lesson.heartbeat)
    return learned


def _columns(
    measures: Measures,
    picks: Sequence[Pick],
    labelled: Indices,
    codes: Indices,
    rng: np.random.Generator,
) -> Indices:
    """Choose the objects that others are compared with: all, or landmarks if that is too dear."""
    own = measures[OWN]
    landmarks = np.flatnonzero(np.isin(own.numbers(slice(None)), own.landmarks))
    if len(landmarks) > 1:
        return landmarks
    used = [own, *(measures[pick.kernel.measure] for pick in picks)]
    if all(len(labelled) <= each.sample_size(limits.FULL_GEOMETRY) for each in used):
        return labelled
    affordable = min(each.budget(_LANDMARK_SECONDS) for each in used) // len(labelled)
    count = min(max(affordable, _FEWEST_LANDMARKS), _LANDMARKS)
    return labelled[stratified_sample(codes[labelled], count, rng)]


def _towards_sphere(scores: Floats) -> Floats:
    return scores / np.sqrt(np.vecdot(scores, scores)[:, None] + _SOFTNESS)


def _root_mean_square_distance(points: Floats) -> float:
    return float(np.sqrt(2 * points.var(axis=0, dtype=np.float64).sum())) or 1.0


def _median(entries: Entries) -> float:
    some = entries[:: 1 + len(entries) // 64]
    return float(np.median(some[some > 0])) if some.any() else float(entries.max()) or 1.0


@dataclass(frozen=True, eq=False)
class _Lesson:
    """Some labelled objects, and the regressions from their dissimilarities to their classes."""

    measures: Measures
    objects: Indices
    codes: Indices
    groups: Indices | None
    progress: Progress

    def heartbeat(self) -> None:
        self.progress(Step(0, _TEXT))

    @cached_property
    def _classes(self) -> Indices:
        return np.unique(self.codes[self.objects], return_inverse=True)[1]

    @cached_property
    def _units(self) -> Indices:
        return units_of(self.groups, self.objects)

    @cached_property
    def _blocks(self) -> list[Indices]:
        return blocks_of(self._units)

    @cached_property
    def targets(self) -> Floats:
        indicators = np.eye(self._classes.max() + 1, dtype=np.float32)[self._classes]
        return indicators - indicators.mean(axis=0)

    @cached_property
    def _is_lone(self) -> Mask:
        """Mark the objects whose class is a single unit, and so vanishes when that is left out."""
        pairs = np.unique(self._classes * len(self.objects) + self._units)
        return (np.bincount(pairs // len(self.objects)) == 1)[self._classes]

    def with_lone_classes(self, scores: Floats) -> Floats:
        """Put those objects as far towards their class as the others typically get."""
        targets, others = self.targets, ~self._is_lone
        if others.any():
            reach = np.vdot(scores[others], targets[others]) / np.sum(targets[others] ** 2)
            scores[self._is_lone] = reach * targets[self._is_lone]
        return scores

    def chosen(self, columns: Indices, count: int) -> tuple[list[Pick], list[Fit]]:
        """Add up `count` regressions, each time the one that best fits the classes."""
        candidates = list(self._candidates(columns))
        # A unit counts once, however many replicates or copies it has.
        weights = np.where(self._is_lone, 0, np.bincount(self._units)[self._units] ** -0.5)[:, None]
        if not weights.any():
            return [], []
        scores = np.array([(weights * fit.held_out).ravel() for _, fit in candidates])
        targets = (weights * self.targets).ravel()
        gram, agreement, times = scores @ scores.T, scores @ targets, np.zeros(len(scores))
        for _ in range(count):
            sizes = times @ gram @ times + 2 * gram @ times + gram.diagonal()
            cosines = (times @ agreement + agreement) / np.sqrt(
                (sizes + 1e-30) * (targets @ targets)
            )
            times[cosines.argmax()] += 1
        by_chance = np.sqrt(2 / (np.sum(weights**2) * (self.targets.shape[1] - 1)))
        if cosines.max() < _CLEARLY * by_chance:
            return [], []
        kept = np.flatnonzero(times)
        picks = [replace(candidates[at][0], share=float(times[at] / count)) for at in kept]
        return picks, [candidates[at][1] for at in kept]

    def _candidates(self, columns: Indices) -> Iterator[tuple[Pick, Fit]]:
        for done, name in enumerate(self.measures):
            entries, among = self._entries(name, columns)
            median = _median(entries)
            for at, (power, width) in enumerate(_SHAPES):
                self.progress(Step((done + at / len(_SHAPES)) / len(self.measures), _TEXT))
                kernel = Kernel(name, power, width * median)
                regression = self._regression(kernel, entries, among)
                for ridge in _RIDGES:
                    # The last ridge may grow, so that even the least Euclidean kernel has one.
                    fit = regression(ridge) if ridge < _RIDGES[-1] else _some(regression, ridge)
                    if fit:
                        yield Pick(kernel, ridge), fit

    def refitted(self, picks: Sequence[Pick], columns: Indices) -> list[Fit]:
        """Fit chosen regressions on all objects."""
        fits = []
        for name, alike in groupby(picks, lambda pick: pick.kernel.measure):
            entries, among = self._entries(name, columns)
            for pick in alike:
                self.progress(Step(len(fits) / len(picks), _TEXT))
                fits.append(_some(self._regression(pick.kernel, entries, among), pick.ridge))
        return fits

    def _entries(self, name: str, columns: Indices) -> tuple[Entries, Entries | None]:
        """The objects' entries to the columns, and those among the columns if they are others."""
        measure, waiting = self.measures[name], lambda _: self.heartbeat()
        among = measure.square(columns, waiting, _TEXT)
        if np.array_equal(columns, self.objects):
            return among, None
        return measure.read(self.objects, columns, waiting, _TEXT), among

    def _regression(self, kernel: Kernel, entries: Entries, among: Entries | None) -> Regression:
        values, known = self._applied(kernel, entries), (self.targets, self._blocks, self.heartbeat)
        if among is None:
            return on_all_pairs(values, *known)
        return on_columns(values, kernel.apply(among), *known)

    def _applied(self, kernel: Kernel, entries: Entries) -> Floats:
        values = np.empty(entries.shape, np.float32)
        for part in row_blocks(*values.shape):
            self.heartbeat()
            values[part] = kernel.apply(entries[part])
        return values

    def own_axes(self, columns: Indices) -> tuple[Term, Floats]:
        """Find the main axes of an RBF of the own measure, and the objects' places on them."""
        own, columns = self.measures[OWN], thinned(columns, _OWN_COLUMNS)
        among = own.block(columns, columns)
        kernel = Kernel(OWN, 2, _median(among))
        axes = feature_axes(kernel.apply(among))[:, :_OWN_AXES]
        entries = own.read(self.objects, columns, lambda _: self.heartbeat(), _TEXT)
        points = self._applied(kernel, entries) @ axes
        scale = _OWN_WEIGHT / _root_mean_square_distance(points)
        return Term(kernel, columns, scale * axes, self.targets.shape[1]), scale * points


def _some(regression: Regression, ridge: float) -> Fit:
    """Fit with this ridge, or the next one that outweighs the kernel's negative eigenvalues."""
    while (fit := regression(ridge)) is None:
        ridge *= 4
    return fit
