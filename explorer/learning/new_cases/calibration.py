"""Confidence and novelty for one model, from its settings tried again on held-out objects."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask, row_blocks
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import units_of
from explorer.core.progress import Progress, Step, within
from explorer.data.copies import copy_codes, once_each
from explorer.learning.editing.context import Context
from explorer.learning.editing.held_out import without_replicates
from explorer.learning.evaluation.folds import deal
from explorer.learning.model import Model
from explorer.learning.new_cases.columns import Verdicts, judge, needed_columns, verdicts_of
from explorer.learning.new_cases.confidence import Confidence, fit_confidence
from explorer.learning.new_cases.novelty import Novelty, fit_novelty

TEXT = "Calibrating on held-out objects"
_FOLDS, _FOLDS_IF_LARGE = 8, 5
_ENOUGH_HELD_OUT = 1500
_FEWEST_HELD_OUT = 4

Relearn = Callable[[Dissimilarities, Indices, Progress], Model]
"""From some objects and their codes to a model with the settled settings of the calibrated one."""


@dataclass(frozen=True, eq=False)
class Calibration:
    """Where there are several fits the most cautious counts; with too few objects there is none."""

    confidences: tuple[Confidence, ...] = ()
    novelty: Novelty | None = None
    held_out: int = 0

    def confidence(self, verdicts: Verdicts) -> Floats | None:
        chances = [confidence.of(verdicts) for confidence in self.confidences]
        return np.min(chances, axis=0) if chances else None

    def unlike_anything(self, verdicts: Verdicts) -> Mask:
        if self.novelty is None:
            return np.zeros(len(verdicts.winners), bool)
        return self.novelty.flags(verdicts.labels, verdicts.to_winner, verdicts.to_nearest)


def calibrate(
    model: Model, context: Context, relearn: Relearn, changed: bool, progress: Progress
) -> Calibration:
    """`changed` says that training would not give this model again, as after an edit by hand.

    Then its own verdicts are judged too, each without the object's own weight. They show harm that
    an edit did, but flatter a gain, so they can only lower the confidence.
    """
    labelled = context.codes >= 0
    has_classes = bool(len(model.classes) and (labelled & context.usable).any())
    objects = np.flatnonzero(context.usable & (labelled | (not has_classes)))
    tested, parts = _rehearsed(context, objects, has_classes, relearn, within(progress, 0, 0.95))
    if len(tested) < _FEWEST_HELD_OUT:
        return Calibration()
    verdicts, n_classes = _joined(parts), len(model.classes)
    # Objects of a class that has no prototype are errors, and no measure of what is ordinary.
    ordinary = np.isin(context.codes[tested], model.labels) | (not has_classes)
    # Copies are one case: many of one would make all else look remote.
    ordinary &= once_each(copy_codes(context.dissimilarities), tested)
    if not ordinary.any():
        return Calibration()
    to_winner, to_nearest = verdicts.to_winner[ordinary], verdicts.to_nearest[ordinary]
    novelty = fit_novelty(verdicts.labels[ordinary], to_winner, to_nearest, n_classes)
    trials = [(tested, verdicts)] * has_classes
    if has_classes and changed:
        trials.append((objects, _own_verdicts(model, context, objects, within(progress, 0.95, 1))))
    confidences = (
        fit_confidence(
            given,
            given.labels == context.codes[judged],
            n_classes,
            int(units_of(context.groups, judged).max()) + 1,
        )
        for judged, given in trials
    )
    return Calibration(tuple(confidences), novelty, len(tested))


def calibrate_clusters(context: Context, count: int, progress: Progress) -> Calibration:
    """A new object joins its nearest one, so each is held out by going to its nearest other.

    The context's codes are the clusters.
    """
    objects = np.flatnonzero(context.usable)
    distinct = objects[once_each(copy_codes(context.dissimilarities), objects)]
    tested = distinct[:: 1 + len(distinct) // (2 * _ENOUGH_HELD_OUT)]
    sets = context.replicate_sets
    labels, to_nearest = np.empty(len(tested), np.intp), np.empty(len(tested))
    for part in row_blocks(len(tested), len(objects)):
        progress(Step(part.start / len(tested), TEXT))
        rows = context.dissimilarities.block(tested[part], objects).astype(np.float64)
        rows[sets[tested[part], None] == sets[objects]] = np.inf
        labels[part], to_nearest[part] = context.codes[objects[rows.argmin(axis=1)]], rows.min(1)
    judged = np.flatnonzero(np.isfinite(to_nearest))
    if len(judged) < _FEWEST_HELD_OUT:
        return Calibration()
    novelty = fit_novelty(labels[judged], to_nearest[judged], to_nearest[judged], count)
    return Calibration((), novelty, len(judged))


def _rehearsed(
    context: Context, objects: Indices, has_classes: bool, relearn: Relearn, progress: Progress
) -> tuple[Indices, list[Verdicts]]:
    """The objects that were held out, and each fold's verdicts on them."""
    data, codes = context.dissimilarities, context.codes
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
        model = relearn(data.subset(train), codes[train], _retitled(stage))
        test = test[:: 1 + len(test) // (2 * _ENOUGH_HELD_OUT)]
        for verdicts in _judged(model, context, train, test):
            stage(Step(1, TEXT))
            parts.append(verdicts)
        tested.append(test)
    return np.concatenate(tested), parts


def _judged(model: Model, context: Context, train: Indices, test: Indices) -> Iterator[Verdicts]:
    """Block by block, just as new objects would be."""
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
    """Without previews: a fold's model is not the one on show."""
    return lambda step: progress(Step(step.fraction, TEXT))


def _joined(parts: Sequence[Verdicts]) -> Verdicts:
    names = [field.name for field in fields(Verdicts)]
    return Verdicts(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def _own_verdicts(model: Model, context: Context, objects: Indices, progress: Progress) -> Verdicts:
    data = context.dissimilarities
    if model.has_few_objects:
        data = data.exact()
    values = without_replicates(
        model.to_objects(context.dissimilarities, lambda: progress(Step(0, TEXT))),
        model.coefficients(),
        context.replicate_sets,
        lambda members: data.subset(members).rows(np.arange(len(members)), model.geometry),
    )[:, objects]
    # A prototype that was nothing but the object itself is out of the running.
    values = np.nan_to_num(values, posinf=float(np.finfo(np.float32).max))
    return verdicts_of(model, values, np.zeros(len(objects)))
