"""A geometry that is learned from the classes: each object becomes a point.

A point has two parts. The first holds class scores from kernel ridge regression, and the second
holds the main axes of the study's own measure, so that a class's prototypes stay real subtypes.
Training objects stand where they would if they were new, since fitted scores would flatter.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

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
Key = TypeVar("Key")

# Powers, widths as multiples of the median dissimilarity, and the ridges that suit them on all
# pairs. The first ranks the measures, since it seldom has negative eigenvalues.
_SHAPES = (
    (1, 1.0, (1e-2,)),
    (2, 1.5, (1.0, 0.1, 1e-3)),
    (2, 0.55, (0.1, 1e-2)),
    (2, 0.28, (0.1,)),
    (1, 0.25, (1e-2,)),
)
# On landmarks, more ridges cost next to nothing.
_RIDGES = (1.0, 0.1, 1e-2, 1e-3)
_PICKS = 12
# So many measures get every shape, and so many of a sample's kernels are fitted to all objects.
_SHORTLIST = 3
_OWN_AXES, _OWN_COLUMNS, _OWN_WEIGHT = 48, 160, 0.85
# Scores are drawn towards a sphere, since their direction says more than their length.
_SOFTNESS = 0.3
_FEWEST_LANDMARKS, _MOST_LANDMARKS = 300, 1000
_LANDMARK_CELLS, _LANDMARK_SECONDS = 50_000_000, 10.0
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

    def apply(self, entries: Entries, heartbeat: Heartbeat = lambda: None) -> Floats:
        kernel = np.empty(entries.shape, np.float32)
        for part in row_blocks(*entries.shape):
            heartbeat()
            values = np.divide(entries[part], self.width, out=kernel[part], casting="same_kind")
            np.minimum(values, (self.power * _FAINTEST) ** (1 / self.power), out=values)
            values *= -0.5 * values if self.power == 2 else -1
            np.exp(values, out=values)
        return kernel


@dataclass(frozen=True, eq=False)
class Term:
    """One addend of an object's point: its kernel values to `columns`, times `weights`."""

    kernel: Kernel
    columns: Indices
    weights: Floats
    """(columns, some axes)"""
    first_axis: int = 0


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
    shares : mapping of str to float
        Each measure's share of the class scores, the largest first. It is empty if the classes
        looked random, and then the points have only the own measure's axes.
    n_scores : int
        How many axes are class scores.
    radius : float
        That of the sphere which the class scores are drawn towards.
    unit : float
        The length that makes the points' distances about as large as the own measure's.
    """

    points: Floats
    terms: tuple[Term, ...]
    shares: Mapping[str, float]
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
    progress: Progress,
    columns: Indices | None = None,
) -> LearnedGeometry:
    """Learn where the objects stand.

    Objects that share a group are left out together. Those with a code of -1 count as new. With
    `columns`, new objects need to be compared with only those.
    """
    own, labelled = measures[OWN], np.flatnonzero(codes >= 0)
    landmarks = np.flatnonzero(np.isin(own.numbers(slice(None)), own.landmarks))
    if columns is None and len(landmarks) > 1:
        columns = landmarks
    lesson = _Lesson(measures, labelled, codes, groups, columns, progress)
    picks = lesson.picks()
    scores = np.zeros_like(lesson.targets)
    for pick in picks:
        scores += pick.share * pick.fit.held_out
    scores = lesson.with_lone_classes(scores)
    scale = 1 / _root_mean_square_distance(scores)
    scores = _towards_sphere(scale * scores)
    radius = 1 / _root_mean_square_distance(scores)
    unit = own.typical_value / math.hypot(bool(picks), _OWN_WEIGHT)
    own_term, own_axes = lesson.own_axes()
    points = np.empty((len(codes), scores.shape[1] + own_axes.shape[1]))
    points[labelled] = unit * np.hstack([radius * scores, own_axes], dtype=np.float64)
    terms, shares = (*_terms(picks, scale), own_term), _shares(picks, lambda k: k.measure)
    learned = LearnedGeometry(points, terms, shares, scores.shape[1], radius, unit)
    rest = np.flatnonzero(codes < 0)
    points[rest] = learned.place_among(measures, rest, np.arange(len(codes)), lesson.heartbeat)
    return learned


@dataclass(frozen=True, eq=False)
class _Pick:
    """A regression, and its share of the class scores."""

    kernel: Kernel
    ridge: float
    columns: Indices
    fit: Fit
    on_all_pairs: bool = False
    share: float = 0.0


def _while_possible(regression: Regression, ridges: Sequence[float]) -> dict[float, Fit]:
    fits = {}
    for ridge in ridges:
        if (fit := regression(ridge)) is None:
            break
        fits[ridge] = fit
    return fits


def _terms(picks: Sequence[_Pick], scale: float) -> list[Term]:
    """Add up the regressions that differ only in their ridge."""
    terms: dict[tuple[Kernel, int], Term] = {}
    for pick in picks:
        key, weights = (pick.kernel, len(pick.columns)), scale * pick.share * pick.fit.weights
        terms[key] = Term(
            pick.kernel, pick.columns, weights + (terms[key].weights if key in terms else 0)
        )
    return list(terms.values())


def _shares(picks: Sequence[_Pick], key: Callable[[Kernel], Key]) -> dict[Key, float]:
    totals: dict[Key, float] = defaultdict(float)
    for pick in picks:
        totals[key(pick.kernel)] += pick.share
    return dict(sorted(totals.items(), key=lambda item: -item[1]))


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
    columns: Indices | None
    """The only objects that others may be compared with, if there is such a rule."""
    progress: Progress

    def heartbeat(self) -> None:
        self.progress(Step(0, _TEXT))

    def waiting(self, _: Step) -> None:
        self.heartbeat()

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

    def picks(self) -> list[_Pick]:
        """Choose the regressions, or none if they do no better than on random labels."""
        if self._is_lone.all():
            return []
        size = min(each.sample_size(limits.GEOMETRY_SEARCH) for each in self.measures.values())
        candidates = self._searched() if len(self.objects) <= size else self._shortlisted(size)
        picks, cosine = self._best(candidates)
        by_chance = np.sqrt(2 / (np.sum(self._weights**2) * (self.targets.shape[1] - 1)))
        return picks if cosine >= _CLEARLY * by_chance else []

    @cached_property
    def _weights(self) -> Floats:
        """A unit counts once, however many replicates or copies it has."""
        return np.where(self._is_lone, 0, np.bincount(self._units)[self._units] ** -0.5)[:, None]

    def _best(self, candidates: Sequence[_Pick]) -> tuple[list[_Pick], float]:
        """Add up regressions, each time the one that brings the sum closest to the classes.

        Also give that sum's cosine with the classes.
        """
        if not candidates:
            return [], 0.0
        tables = [*(each.fit.held_out for each in candidates), self.targets]
        products = np.zeros((len(tables),) * 2)
        for part in row_blocks(len(self.targets), len(tables) * self.targets.shape[1]):
            self.heartbeat()
            scores = self._weights[part] * [each[part] for each in tables]
            scores = scores.reshape(len(tables), -1)
            products += scores @ scores.T
        gram, agreement, times = products[:-1, :-1], products[-1, :-1], np.zeros(len(candidates))
        for _ in range(_PICKS):
            sizes = times @ gram @ times + 2 * gram @ times + gram.diagonal()
            cosines = (times @ agreement + agreement) / np.sqrt((sizes + 1e-30) * products[-1, -1])
            times[cosines.argmax()] += 1
        picks = [
            replace(candidates[at], share=float(times[at] / _PICKS))
            for at in np.flatnonzero(times).tolist()
        ]
        return picks, float(cosines.max())

    def _searched(self) -> list[_Pick]:
        """Try the first shape on every measure, and the others on the measures that lead."""
        entries = {name: _Entries(self, measure) for name, measure in self.measures.items()}
        candidates: list[_Pick] = []
        names, done = list(entries), 0
        total = len(names) + min(len(names), _SHORTLIST) * (len(_SHAPES) - 1)
        for at, (power, width, ridges) in enumerate(_SHAPES):
            for name in names:
                self.progress(Step(done / total, _TEXT))
                kernel, done = Kernel(name, power, width * entries[name].median), done + 1
                candidates += self._candidates(kernel, entries[name], ridges)
            if not at and len(names) > 1:
                names = list(_shares(self._best(candidates)[0], lambda k: k.measure))[:_SHORTLIST]
        return candidates

    def _shortlisted(self, size: int) -> list[_Pick]:
        """Fit to all objects the kernels that do best on a sample."""
        trial = replace(self, objects=self._some(size), progress=within(self.progress, 0, 0.3))
        on_sample = sorted(trial.picks(), key=lambda pick: -pick.share)
        shortlist, candidates = list(_shares(on_sample, lambda kernel: kernel))[:_SHORTLIST], []
        for name in dict.fromkeys(kernel.measure for kernel in shortlist):
            entries = _Entries(self, self.measures[name])
            for kernel in (each for each in shortlist if each.measure == name):
                self.progress(Step(0.3 + 0.7 * shortlist.index(kernel) / len(shortlist), _TEXT))
                best = next(pick for pick in on_sample if pick.kernel == kernel)
                candidates += self._candidates(kernel, entries, [best.ridge] * best.on_all_pairs)
        return candidates

    def _candidates(
        self, kernel: Kernel, entries: "_Entries", ridges: Sequence[float]
    ) -> list[_Pick]:
        """Regress on all pairs with these ridges, or else on landmarks.

        A ridge must outweigh the negative eigenvalues of all pairs, while landmarks drop them.
        """
        known = self.targets, self._blocks, self.heartbeat
        affordable = len(self.objects) <= entries.measure.sample_size(limits.FULL_GEOMETRY)
        if ridges and affordable and self.columns is None:
            regression = on_all_pairs(kernel.apply(entries.of_all_pairs, self.heartbeat), *known)
            if fits := _while_possible(regression, ridges):
                return [_Pick(kernel, r, self.objects, fit, True) for r, fit in fits.items()]
        values = kernel.apply(entries.to_landmarks, self.heartbeat)
        regression = on_columns(values, kernel.apply(entries.among_landmarks), *known)
        fits = _while_possible(regression, _RIDGES)
        return [_Pick(kernel, ridge, self.landmarks, fit) for ridge, fit in fits.items()]

    @cached_property
    def landmarks(self) -> Indices:
        if self.columns is not None:
            return self.columns
        n = len(self.objects)
        cells = min(_LANDMARK_CELLS, *(m.budget(_LANDMARK_SECONDS) for m in self.measures.values()))
        return self._some(max(min(n // 4, cells // n, _MOST_LANDMARKS), _FEWEST_LANDMARKS))

    def _some(self, count: int) -> Indices:
        return self.objects[stratified_sample(self._classes, count, np.random.default_rng(0))]

    def own_axes(self) -> tuple[Term, Floats]:
        """Find the main axes of an RBF of the own measure, and the objects' places on them."""
        own, columns = self.measures[OWN], thinned(self.landmarks, _OWN_COLUMNS)
        among = own.block(columns, columns)
        kernel = Kernel(OWN, 2, _median(among))
        axes = feature_axes(kernel.apply(among))[:, :_OWN_AXES]
        points = kernel.apply(own.read(self.objects, columns, self.waiting, _TEXT)) @ axes
        scale = _OWN_WEIGHT / _root_mean_square_distance(points)
        return Term(kernel, columns, scale * axes, self.targets.shape[1]), scale * points


@dataclass(frozen=True, eq=False)
class _Entries:
    """What a lesson reads of one measure, once for all its kernels."""

    lesson: _Lesson
    measure: Dissimilarities

    @cached_property
    def median(self) -> float:
        return _median(self.of_all_pairs if self.lesson.columns is None else self.to_landmarks)

    @cached_property
    def of_all_pairs(self) -> Entries:
        return self.measure.square(self.lesson.objects, self.lesson.waiting, _TEXT)

    @cached_property
    def to_landmarks(self) -> Entries:
        lesson = self.lesson
        return self.measure.read(lesson.objects, lesson.landmarks, lesson.waiting, _TEXT)

    @cached_property
    def among_landmarks(self) -> Entries:
        return self.measure.square(self.lesson.landmarks, self.lesson.waiting, _TEXT)
