"""Confidence and novelty for one model, from its settings tried again on held-out objects."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, row_blocks
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import units_of
from explorer.core.progress import Progress, Step, within
from explorer.data.copies import copy_codes, once_each
from explorer.learning.class_weights import weighed
from explorer.learning.editing.suspect_labels import without_replicates
from explorer.learning.editing.weighting import Context
from explorer.learning.evaluation.folds import deal
from explorer.learning.geometry import OWN, Measures, learn_geometry
from explorer.learning.model import Model
from explorer.learning.new_cases import Verdicts, judge, needed_columns, verdicts_of

# The prior's standard deviations, in log odds.
_TIE_SPREAD, _SLOPE_SPREAD, _CLASS_SPREAD = 1.0, 10.0, 0.5
_NEWTON_STEPS = 50
# The shares of ordinary objects that each of the two tests may flag.
_FOR_ITS_CLASS, _FOR_ANY_CLASS = 0.04, 0.01
# A class's usual remoteness is drawn towards that of all, as if by this many more objects.
_PRIOR_OBJECTS = 3
# A class of identical objects must not make every other one look remote.
_LEAST_USUAL = 0.25
_TEXT = "Calibrating on held-out objects"
_FOLDS, _FOLDS_IF_LARGE = 8, 5
_ENOUGH_HELD_OUT = 1500
_FEWEST_HELD_OUT = 4
_FLATTERED_UP_TO = 200
Relearn = Callable[[Dissimilarities, Indices, Progress], Model]
"""From some objects and their codes to a model with the settled settings of the calibrated one."""


@dataclass(frozen=True, eq=False)
class Confidence:
    """The chance that a verdict is right, as a function of its lead.

    It is `sigmoid(tie + slope * strength + offset of the class)`, and never above `ceiling`.
    """

    typical_lead: float
    tie: float
    slope: float
    offsets: Floats
    ceiling: float

    def of(self, verdicts: Verdicts) -> Floats:
        """Return the chance that each verdict is right."""
        from scipy.special import expit

        odds = self.tie + self.slope * _strength(verdicts.leads, self.typical_lead)
        return np.minimum(expit(odds + self.offsets[verdicts.labels]), self.ceiling)


@dataclass(frozen=True, eq=False)
class Novelty:
    """The limits beyond which a new object is unlike anything known.

    Remoteness is the dissimilarity to the winner plus that to the nearest needed object.

    It is judged against what is `usual` for the class, because classes differ in width. A wide
    class could then take in anything, so the nearest object has a limit of its own. That one is a
    true dissimilarity, which grows on where the RBF geometry has levelled off.
    """

    usual: Floats
    """For each class, and last for objects without one."""
    most_remote: float
    farthest: float
    false_alarms: float
    """The share of ordinary objects that is flagged, at most and on average."""

    def scores(self, labels: Indices, to_winner: Floats, to_nearest: Floats) -> Floats:
        """Score each object; one above 1 is unlike anything."""
        remote = _remoteness(to_winner, to_nearest) / self.usual[labels]
        return np.maximum(remote / self.most_remote, to_nearest / self.farthest)

    def flags(self, labels: Indices, to_winner: Floats, to_nearest: Floats) -> Mask:
        """Mark the objects that are unlike anything."""
        return self.scores(labels, to_winner, to_nearest) > 1 + 1e-6


@dataclass(frozen=True, eq=False)
class Calibration:
    """A model's confidence curves and novelty limits; empty if the objects are too few."""

    confidences: tuple[Confidence, ...] = ()
    novelty: Novelty | None = None
    held_out: int = 0

    def confidence(self, verdicts: Verdicts) -> Floats | None:
        """Return the chance that each verdict is right, by the most cautious curve, or None."""
        chances = [confidence.of(verdicts) for confidence in self.confidences]
        return np.min(chances, axis=0) if chances else None

    def unlike_anything(self, verdicts: Verdicts) -> Mask:
        """Mark the objects that lie beyond the novelty limits."""
        if self.novelty is None:
            return np.zeros(len(verdicts.winners), bool)
        return self.novelty.flags(verdicts.labels, verdicts.to_winner, verdicts.to_nearest)


@dataclass(frozen=True, eq=False)
class Origin:
    """What a learned geometry came from."""

    measures: Measures
    """All that training weighed."""
    needed: Indices
    """The objects that a new one is compared with."""
    from_all_pairs: bool
    """Whether it was free to use any object's column, unlike one of deciding cases."""
    from_suggestions: bool = False
    """Whether it has learnt from suggestions, through which each label shaped its own place."""

    def for_fold(self, context: Context, train: Indices, progress: Progress) -> Context:
        """Put a fold's held-out objects where new ones would stand.

        Their leave-one-out places will do, unless the objects are so few that the choice among the
        kernels, which saw those places, flatters them. Then the geometry is learned again.
        """
        flattered = self.from_all_pairs and len(context.codes) <= _FLATTERED_UP_TO
        if not (flattered or self.from_suggestions):
            return context
        codes = np.full(len(context.codes), -1)
        codes[train] = context.codes[train]
        learned = learn_geometry(self.measures, codes, context.groups, progress)
        return replace(context, dissimilarities=learned.space)

    def to_nearest(self, objects: Indices, context: Context, progress: Progress) -> Floats:
        """Go by the study's own measure, as a geometry of classes hides other strangeness."""
        sets = context.replicate_sets
        values = _nearest_others(self.measures[OWN], self.needed, objects, sets, progress)[1]
        # An object whose replicates are all that is needed has no nearest other.
        return np.minimum(values, values[np.isfinite(values)].max(initial=0))


def calibrate(
    model: Model,
    context: Context,
    relearn: Relearn,
    changed: bool,
    progress: Progress,
    origin: Origin | None = None,
) -> Calibration:
    """Calibrate a model by training its like on folds and judging the held-out objects.

    `changed` says that training would not give this model again, as after an edit by hand.

    Then its own verdicts are judged too, each without the object's own weight. They show harm that
    an edit did, but flatter a gain, so they can only lower the confidence.

    A model with a learned geometry needs its `origin`.
    """
    if context.with_suggested is not None:
        # What is ordinary needs no truth, and so goes by all that the model has learnt from.
        own = replace(context, with_suggested=None)
        whole = replace(own, codes=context.with_suggested)
        wide = calibrate(model, whole, relearn, False, within(progress, 0, 0.8), origin)
        origin = origin and replace(origin, from_suggestions=True)
        true = calibrate(model, own, relearn, changed, within(progress, 0.8, 1), origin)
        return replace(wide, confidences=true.confidences, held_out=true.held_out)
    labelled = context.codes >= 0
    has_classes = bool(len(model.classes) and (labelled & context.usable).any())
    objects = np.flatnonzero(context.usable & (labelled | (not has_classes)))
    tested, parts = _held_out_verdicts(
        context,
        objects,
        has_classes,
        relearn,
        model.class_weights,
        origin,
        within(progress, 0, 0.95),
    )
    if len(tested) < _FEWEST_HELD_OUT:
        return Calibration()
    verdicts, n_classes = _joined(parts), len(model.classes)
    if origin and model.has_few_objects and not origin.from_suggestions:
        # The folds choose cases that are central in this geometry, which the model's need not be.
        values = model.to_objects(context.dissimilarities)[:, tested]
        verdicts = verdicts_of(model, values, verdicts.to_nearest)
    # Objects of a class that has no prototype are errors, and no measure of what is ordinary.
    ordinary = np.isin(context.codes[tested], model.labels) | (not has_classes)
    # Copies are one case: many of one would make all else look remote.
    ordinary &= once_each(copy_codes(context.dissimilarities), tested)
    if not ordinary.any():
        return Calibration()
    to_winner, to_nearest = verdicts.to_winner[ordinary], verdicts.to_nearest[ordinary]
    if origin:
        to_nearest = origin.to_nearest(tested[ordinary], context, within(progress, 0.95, 0.95))
    novelty = _fit_novelty(verdicts.labels[ordinary], to_winner, to_nearest, n_classes)
    trials = [(tested, verdicts)] * has_classes
    if has_classes and changed:
        trials.append((objects, _own_verdicts(model, context, objects, within(progress, 0.95, 1))))
    confidences = (
        _fit_confidence(
            given,
            given.labels == context.codes[judged],
            n_classes,
            int(units_of(context.groups, judged).max()) + 1,
        )
        for judged, given in trials
    )
    return Calibration(tuple(confidences), novelty, len(tested))


def calibrate_clusters(context: Context, count: int, progress: Progress) -> Calibration:
    """Set the novelty limits of a clustering.

    A new object joins its nearest one, so each is held out by going to its nearest other.

    The context's codes are the clusters.
    """
    objects = np.flatnonzero(context.usable)
    distinct = objects[once_each(copy_codes(context.dissimilarities), objects)]
    tested = distinct[:: 1 + len(distinct) // (2 * _ENOUGH_HELD_OUT)]
    nearest, to_nearest = _nearest_others(
        context.dissimilarities, objects, tested, context.replicate_sets, progress
    )
    labels = context.codes[nearest]
    judged = np.flatnonzero(np.isfinite(to_nearest))
    if len(judged) < _FEWEST_HELD_OUT:
        return Calibration()
    novelty = _fit_novelty(labels[judged], to_nearest[judged], to_nearest[judged], count)
    return Calibration((), novelty, len(judged))


def _nearest_others(
    data: Dissimilarities, among: Indices, objects: Indices, sets: Indices, progress: Progress
) -> tuple[Indices, Floats]:
    """Find each object's nearest of `among` outside its own set, and the dissimilarity to it."""
    nearest, to_nearest = np.empty(len(objects), np.intp), np.empty(len(objects))
    for part in row_blocks(len(objects), len(among)):
        progress(Step(part.start / len(objects), _TEXT))
        rows = data.block(objects[part], among).astype(np.float64)
        rows[sets[objects[part], None] == sets[among]] = np.inf
        nearest[part], to_nearest[part] = among[rows.argmin(axis=1)], rows.min(axis=1)
    return nearest, to_nearest


def _fit_confidence(verdicts: Verdicts, right: Mask, n_classes: int, n_units: int) -> Confidence:
    """Fit Platt scaling to the leads. `n_units` counts the objects, replicates as one.

    By Laplace's rule, n verdicts that were all right vouch for no more than (n + 1) / (n + 2).
    """
    typical = max(float(np.median(np.abs(verdicts.leads))), 1e-6)
    strengths = _strength(verdicts.leads, typical)
    ceiling = (n_units + 1) / (n_units + 2)
    targets, weight = np.where(right, ceiling, 1 - ceiling), n_units / len(right)
    tie, slope, offsets = _logistic_fit(
        strengths, verdicts.labels, targets, weight, n_classes, True
    )
    # A tie is right half of the time at best, also where no held-out object came close to one.
    if tie > 0:
        tie, slope, offsets = _logistic_fit(
            strengths, verdicts.labels, targets, weight, n_classes, False
        )
    if slope < 0:
        flat = np.zeros(len(right))
        tie, slope, offsets = _logistic_fit(flat, verdicts.labels, targets, weight, n_classes, True)
    return Confidence(typical, tie, slope, offsets, ceiling)


def _strength(leads: Floats, typical: float) -> Floats:
    """Compress the leads, of which a few large ones would flatten the whole curve."""
    return np.sign(leads) * np.log1p(np.abs(leads) / typical)


def _logistic_fit(
    strengths: Floats, labels: Indices, targets: Floats, weight: float, n_classes: int, tie: bool
) -> tuple[float, float, Floats]:
    """Fit a logistic regression with a Gaussian prior, by damped Newton steps."""
    from scipy.special import expit

    design = np.column_stack(
        [np.full(len(labels), float(tie)), strengths, labels[:, None] == np.arange(n_classes)]
    )
    precisions = np.r_[_TIE_SPREAD, _SLOPE_SPREAD, np.full(n_classes, _CLASS_SPREAD)] ** -2.0
    terms = np.zeros(len(precisions))
    for _ in range(_NEWTON_STEPS):
        chances = expit(design @ terms)
        gradient = weight * (chances - targets) @ design + precisions * terms
        curvature = weight * (design.T * (chances * (1 - chances))) @ design + np.diag(precisions)
        step = np.linalg.solve(curvature, gradient)
        terms -= step / max(1, np.abs(step).max() / 2)
        if np.abs(step).max() < 1e-6:
            break
    return float(terms[0]), float(terms[1]), terms[2:]


def _fit_novelty(labels: Indices, to_winner: Floats, to_nearest: Floats, n_classes: int) -> Novelty:
    """Set the limits from held-out objects and the classes, `labels`, that they were given."""
    remote, n = _remoteness(to_winner, to_nearest), len(labels)
    overall = float(np.median(remote)) or float(remote.mean()) or 1.0
    prior = np.full(_PRIOR_OBJECTS, overall)
    medians = [np.median(np.r_[remote[labels == label], prior]) for label in range(n_classes)]
    usual = np.maximum([*medians, overall], _LEAST_USUAL * overall)
    beyond = [max(1, math.floor(share * (n + 1))) for share in (_FOR_ITS_CLASS, _FOR_ANY_CLASS)]
    most_remote = max(float(np.sort(remote / usual[labels])[-beyond[0]]), 1.0)
    farthest = float(np.sort(to_nearest)[-beyond[1]]) or overall
    return Novelty(usual, most_remote, farthest, min(1.0, sum(beyond) / (n + 1)))


def _remoteness(to_winner: Floats, to_nearest: Floats) -> Floats:
    return np.maximum(to_winner, 0) + to_nearest


def _held_out_verdicts(
    context: Context,
    objects: Indices,
    has_classes: bool,
    relearn: Relearn,
    class_weights: Mapping[str, float],
    origin: Origin | None,
    progress: Progress,
) -> tuple[Indices, list[Verdicts]]:
    """Train on each fold, and return the held-out objects and the verdicts on them."""
    codes = context.codes
    count = _FOLDS if len(objects) <= _ENOUGH_HELD_OUT else _FOLDS_IF_LARGE
    strata = np.maximum(codes[objects], 0)
    folds = deal(strata, units_of(context.groups, objects), count, np.random.default_rng(0))
    enough = int(np.searchsorted(np.cumsum(np.bincount(folds)), _ENOUGH_HELD_OUT))
    count = min(enough, int(folds.max())) + 1
    tested, parts = [objects[:0]], []
    for fold in range(count):
        stage = within(progress, fold / count, (fold + 1) / count)
        train, test = objects[folds != fold], objects[folds == fold]
        if len(train) < 2 or (has_classes and len(np.unique(codes[train])) < 2):
            continue
        seen = (
            origin.for_fold(context, train, _retitled(within(stage, 0, 0))) if origin else context
        )
        data = seen.dissimilarities
        model = relearn(data.subset(train), codes[train], _retitled(stage))
        if class_weights:
            model = weighed(
                model, class_weights, model.to_objects(data.subset(train)), codes[train]
            )
        test = test[:: 1 + len(test) // (2 * _ENOUGH_HELD_OUT)]
        for verdicts in (_judged_as_points if origin else _judged)(model, seen, train, test):
            stage(Step(1, _TEXT))
            parts.append(verdicts)
        tested.append(test)
    return np.concatenate(tested), parts


def _judged_as_points(
    model: Model, context: Context, train: Indices, test: Indices
) -> Iterator[Verdicts]:
    """Judge in a learned geometry, which needs no pairs. `Origin` finds the nearest objects."""
    values = model.to_held_out(context.dissimilarities, test, train)
    yield verdicts_of(model, values, np.zeros(len(test)))


def _judged(model: Model, context: Context, train: Indices, test: Indices) -> Iterator[Verdicts]:
    """Judge held-out objects block by block, just as new objects would be."""
    data = context.dissimilarities
    if not data.is_approximate:
        columns = train[needed_columns(model)]
        for part in row_blocks(len(test), len(columns), 1 << 21):
            yield judge(model, data.block(test[part], columns))
        return
    model, whole = model.for_new(data.subset(train)), data.whole()
    columns, sets = needed_columns(model), np.full(len(whole), len(whole))
    sets[data.numbers(slice(None))] = context.replicate_sets
    for part in data.strips(len(test), len(columns)):
        objects = data.numbers(test[part])
        rows = whole.block(objects, columns)
        # A held-out object may be a landmark, or the replicate of one, as no new object is.
        apart = np.where(sets[objects, None] == sets[columns], rows.max(), rows)
        yield replace(judge(model, rows), to_nearest=apart.min(axis=1).astype(np.float64))


def _retitled(progress: Progress) -> Progress:
    """Report a fold's progress without previews, as its model is not the one on show."""
    return lambda step: progress(Step(step.fraction, _TEXT))


def _joined(parts: Sequence[Verdicts]) -> Verdicts:
    names = [field.name for field in fields(Verdicts)]
    return Verdicts(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def _own_verdicts(model: Model, context: Context, objects: Indices, progress: Progress) -> Verdicts:
    """Judge the model's own objects, each without its own weight and its replicates'."""
    data = context.dissimilarities
    if model.has_few_objects:
        data = data.exact()
    values = without_replicates(
        model.to_objects(context.dissimilarities, lambda: progress(Step(0, _TEXT))),
        model.coefficients(),
        context.replicate_sets,
        lambda members: data.subset(members).rows(np.arange(len(members)), model.geometry),
    )[:, objects]
    # A prototype that was nothing but the object itself is out of the running.
    values = np.nan_to_num(values, posinf=float(np.finfo(np.float32).max))
    return verdicts_of(model, values, np.zeros(len(objects)))
