"""Confidence and novelty for one model, from its settings tried again on held-out objects."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from explorer.core.arrays import Floats, Indices, Mask, row_blocks
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import units_of
from explorer.core.progress import Progress, Step, within
from explorer.data.copies import copy_codes, once_each
from explorer.learning.class_weights import weighed
from explorer.learning.editing.suspect_labels import without_replicates
from explorer.learning.editing.weighting import Context
from explorer.learning.evaluation.folds import deal
from explorer.learning.geometry import OWN, LearnedGeometry, Measures, learn_geometry
from explorer.learning.model import Model
from explorer.learning.new_cases import Verdicts, judge, misfits_of, needed_columns, verdicts_of
from explorer.learning.novelty import Novelty, Surroundings, fit_novelty

# The prior's standard deviations, in log odds.
_TIE_SPREAD, _SLOPE_SPREAD, _CLASS_SPREAD = 1.0, 10.0, 0.5
_NEWTON_STEPS = 50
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
    by_prototype: bool = False
    """Whether each prototype has its own offset, in place of its class's."""

    def of(self, verdicts: Verdicts) -> Floats:
        """Return the chance that each verdict is right."""
        from scipy.special import expit

        odds = self.tie + self.slope * _strength(verdicts.leads, self.typical_lead)
        offsets = self.offsets[verdicts.winners if self.by_prototype else verdicts.labels]
        return np.minimum(expit(odds + offsets), self.ceiling)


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

    @property
    def fewest_alarms(self) -> float | None:
        """The share of ordinary objects that lies beyond all held-out ones."""
        return 1 / (len(self.novelty.ordinary) + 1) if self.novelty else None

    def rarities(self, verdicts: Verdicts, rows: NDArray[np.number]) -> Floats:
        """Find the least strictness that flags each object, from its `rows` to the needed ones."""
        if self.novelty is None:
            return np.ones(len(rows))
        return self.novelty.rarities(rows, verdicts.labels, verdicts.misfits)


@dataclass(frozen=True, eq=False)
class Origin:
    """What a learned geometry came from."""

    measures: Measures
    """All that training weighed."""
    learned: LearnedGeometry
    from_all_pairs: bool
    """Whether it was free to use any object's column, unlike one of deciding cases."""
    from_suggestions: bool = False
    """Whether it has learnt from suggestions, through which each label shaped its own place."""

    def for_fold(self, context: Context, train: Indices, progress: Progress) -> LearnedGeometry:
        """Put a fold's held-out objects where new ones would stand.

        Their leave-one-out places will do, unless the objects are so few that the choice among the
        kernels, which saw those places, flatters them. Then the geometry is learned again.
        """
        flattered = self.from_all_pairs and len(context.codes) <= _FLATTERED_UP_TO
        if not (flattered or self.from_suggestions):
            return self.learned
        codes = np.full(len(context.codes), -1)
        codes[train] = context.codes[train]
        return learn_geometry(self.measures, codes, context.groups, progress)


def calibrate(
    model: Model,
    context: Context,
    needed: Indices,
    relearn: Relearn,
    changed: bool,
    progress: Progress,
    origin: Origin | None = None,
) -> Calibration:
    """Calibrate a model by training its like on folds and judging the held-out objects.

    A new object is compared with the `needed` ones.

    `changed` says that training would not give this model again, as after an edit by hand.

    Then its own verdicts are judged too, each without the object's own weight. They show harm that
    an edit did, but flatter a gain, so they can only lower the confidence.

    A model with a learned geometry needs its `origin`.
    """
    if context.with_suggested is not None:
        # What is ordinary needs no truth, and so goes by all that the model has learnt from.
        labelled_only = replace(context, with_suggested=None)
        whole = replace(labelled_only, codes=context.with_suggested)
        wide = calibrate(model, whole, needed, relearn, False, within(progress, 0, 0.8), origin)
        origin = origin and replace(origin, from_suggestions=True)
        true = calibrate(
            model, labelled_only, needed, relearn, changed, within(progress, 0.8, 1), origin
        )
        return replace(wide, confidences=true.confidences, held_out=true.held_out)
    labelled = context.codes >= 0
    has_classes = bool(len(model.classes) and (labelled & context.usable).any())
    objects = np.flatnonzero(context.usable & (labelled | (not has_classes)))
    tested, parts, folds = _held_out_verdicts(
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
        verdicts = verdicts_of(model, values, verdicts.misfits)
    # Objects of a class that has no prototype are errors, and no measure of what is ordinary.
    ordinary = np.isin(context.codes[tested], model.labels) | (not has_classes)
    # Copies are one case: many of one would make all else look remote.
    ordinary &= once_each(copy_codes(context.dissimilarities), tested)
    if not ordinary.any():
        return Calibration()
    if origin and not origin.learned.shares:
        # It has no class scores, though a fold may have found some by chance.
        verdicts = replace(verdicts, misfits=np.ones(len(tested)))
    own = origin.measures[OWN] if origin else context.dissimilarities
    around = _surroundings(own, context, within(progress, 0.95, 0.95))
    known = around.known(needed)
    # A few cases are chosen to lie near the other objects, so each fold goes by its own.
    compared = folds if model.has_few_objects else [(slice(None), needed)]
    signs = np.vstack(
        [
            around.signs(
                tested[at],
                columns,
                known if columns is needed else around.known(columns),
                verdicts.labels[at],
                verdicts.misfits[at],
            )
            for at, columns in compared
        ]
    )
    novelty = fit_novelty(known, signs[ordinary], verdicts.labels[ordinary], n_classes)

    def fitted(judged: Indices, given: Verdicts, groups: Indices, count: int) -> Confidence:
        units = int(units_of(context.groups, judged).max()) + 1
        right = given.labels == context.codes[judged]
        return _fit_confidence(replace(given, labels=groups), right, count, units)

    confidences = [fitted(tested, verdicts, verdicts.labels, n_classes)] if has_classes else []
    if has_classes and changed:
        # One prototype that was placed by hand may be wrong far more often than its class.
        given = _own_verdicts(model, context, objects, within(progress, 0.95, 1))
        curve = fitted(objects, given, given.winners, len(model.prototypes))
        confidences.append(replace(curve, by_prototype=True))
    return Calibration(tuple(confidences), novelty, len(tested))


def calibrate_clusters(
    context: Context, needed: Indices, count: int, progress: Progress
) -> Calibration:
    """Set the novelty limits of a clustering, whose clusters are the context's codes.

    A new object goes by the `needed` objects alone, so each member is simply left out of them.
    """
    objects = np.flatnonzero(context.usable)
    distinct = objects[once_each(copy_codes(context.dissimilarities), objects)]
    tested = distinct[:: 1 + len(distinct) // (2 * _ENOUGH_HELD_OUT)]
    if len(tested) < _FEWEST_HELD_OUT or len(np.unique(context.replicate_sets[needed])) < 2:
        return Calibration()
    around, labels = (
        _surroundings(context.dissimilarities, context, progress),
        context.codes[tested],
    )
    known = around.known(needed)
    signs = around.signs(tested, needed, known, labels, np.zeros(len(tested)))
    return Calibration((), fit_novelty(known, signs, labels, count), len(tested))


def _surroundings(own: Dissimilarities, context: Context, progress: Progress) -> Surroundings:
    objects, sets = np.flatnonzero(context.usable), context.replicate_sets
    return Surroundings(own, objects, context.codes, sets, lambda: progress(Step(0, _TEXT)))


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


def _held_out_verdicts(
    context: Context,
    objects: Indices,
    has_classes: bool,
    relearn: Relearn,
    class_weights: Mapping[str, float],
    origin: Origin | None,
    progress: Progress,
) -> tuple[Indices, list[Verdicts], list[tuple[slice, Indices]]]:
    """Train on each fold, and return the held-out objects and the verdicts on them.

    Last come each fold's places among those, and the objects that its model needs.
    """
    codes = context.codes
    count = _FOLDS if len(objects) <= _ENOUGH_HELD_OUT else _FOLDS_IF_LARGE
    strata = np.maximum(codes[objects], 0)
    folds = deal(strata, units_of(context.groups, objects), count, np.random.default_rng(0))
    enough = int(np.searchsorted(np.cumsum(np.bincount(folds)), _ENOUGH_HELD_OUT))
    count = min(enough, int(folds.max())) + 1
    tested, parts, needs = objects[:0], [], []
    for fold in range(count):
        stage = within(progress, fold / count, (fold + 1) / count)
        train, test = objects[folds != fold], objects[folds == fold]
        if len(train) < 2 or (has_classes and len(np.unique(codes[train])) < 2):
            continue
        waiting = _retitled(within(stage, 0, 0))
        learned = origin.for_fold(context, train, waiting) if origin else None
        data = learned.space if learned else context.dissimilarities
        model = relearn(data.subset(train), codes[train], _retitled(stage))
        if class_weights:
            model = weighed(
                model, class_weights, model.to_objects(data.subset(train)), codes[train]
            )
        test = test[:: 1 + len(test) // (2 * _ENOUGH_HELD_OUT)]
        for verdicts in _judged(model, data, train, test, learned):
            stage(Step(1, _TEXT))
            parts.append(verdicts)
        needs.append((slice(len(tested), len(tested) + len(test)), train[needed_columns(model)]))
        tested = np.r_[tested, test]
    return tested, parts, needs


def _judged(
    model: Model,
    data: Dissimilarities,
    train: Indices,
    test: Indices,
    learned: LearnedGeometry | None,
) -> Iterator[Verdicts]:
    """Judge held-out objects block by block, just as new objects would be."""
    if learned:
        values = model.to_held_out(data, test, train)
        yield verdicts_of(model, values, misfits_of(learned, learned.points[test]))
    elif data.is_approximate:
        model, whole = model.for_new(data.subset(train)), data.whole()
        columns = needed_columns(model)
        for part in data.strips(len(test), len(columns)):
            yield judge(model, whole.block(data.numbers(test[part]), columns))
    else:
        columns = train[needed_columns(model)]
        for part in row_blocks(len(test), len(columns), 1 << 21):
            yield judge(model, data.block(test[part], columns))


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
    return verdicts_of(model, values)
