"""Classifying new cases with a study's current model."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.progress import Progress, silent, within
from explorer.core.wording import counted
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.new_cases.arrival import Arrival, Holds
from explorer.data.new_cases.kept import KeptCases, kept_cases
from explorer.data.new_cases.reading import read_new_cases
from explorer.data.objects import Objects, is_table
from explorer.learning.assignment import smallest
from explorer.learning.calibration import Calibration, Origin, calibrate, calibrate_clusters
from explorer.learning.class_weights import weights_phrase
from explorer.learning.editing.weighting import Context
from explorer.learning.geometry import OWN
from explorer.learning.model import NO_CLASS, Model
from explorer.learning.new_cases import Verdicts, judge
from explorer.study.clusters import Clusters
from explorer.study.data_edits import DataEdits, edited
from explorer.study.measures import rows_of, weighed_measures
from explorer.study.new_cases import (
    NEARLY_A_TIE,
    UNCERTAIN_BELOW,
    Doubts,
    GivenValues,
    HitSearch,
    NewCases,
    RawCases,
    needed_objects,
)
from explorer.study.readout import Readout
from explorer.study.sample_sheet import below_standard
from explorer.study.state import State
from explorer.study.trained import TrainedModel, context_of

_EXEMPLARS = 3
_BY_LANDMARKS = (
    "The model compares a case with the study’s landmarks only, so the exemplars shown are the "
    "landmarks nearest to each prototype."
)
# With more dissimilarities, placing the cases on first use would hold up the window.
_PLACED_IN_A_MOMENT = 200_000

_CALIBRATED: WeakKeyDictionary[TrainedModel, tuple[DataEdits, Calibration]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Judge:
    """All that a verdict goes by, whether it comes from a study or from a model file."""

    readout: Readout
    model: Model
    """In the form that compares a new case with `columns`."""
    columns: Indices
    responsible: tuple[Indices, ...]
    calibration: Calibration
    strictness: float
    by_landmarks: bool = False
    outdated: tuple[str, ...] = ()


def classify(
    state: State, readout: Readout, source: Any, holds: Holds | None, progress: Progress = silent
) -> NewCases:
    """Read new cases and judge each by the current model."""
    columns, split = needed_objects(state), 0.8 if state.trained in _CALIBRATED else 0.3
    arrival = read_new_cases(source, readout.data, columns, holds, within(progress, 0, split))
    judging = judge_of(state, readout, within(progress, split, 0.8))
    cases = judged(judging, arrival, source, within(progress, 0.8, 0.9))
    if cases.rows.size > _PLACED_IN_A_MOMENT:
        cases.find_anchors(within(progress, 0.9, 1))
    return cases


def judge_of(state: State, readout: Readout, progress: Progress = silent) -> Judge:
    """Make the current model ready for new cases."""
    columns, data, trained = needed_objects(state), readout.data, state.trained
    assert trained
    by_landmarks = readout.prototypes_decide and _are_landmarks(data, columns)
    return Judge(
        readout=readout,
        model=readout.model if readout.clusters else readout.model.for_new(data.dissimilarities),
        columns=columns,
        responsible=_responsible(readout, columns, bool(trained.sparsity), by_landmarks),
        calibration=calibration_of(state, data, progress),
        strictness=state.strictness,
        by_landmarks=by_landmarks,
        outdated=tuple(state.outdating(trained)),
    )


def judged(by: Judge, arrival: Arrival, source: Any, progress: Progress) -> NewCases:
    """Give each case that was read from `source` its verdict."""
    readout, model, columns, calibration = by.readout, by.model, by.columns, by.calibration
    data = readout.data
    rows, names = arrival.rows, arrival.names
    assert rows is not None and names is not None
    points = None
    if model.learned:
        raw = arrival.objects
        others = rows_of(model, data, raw, columns, progress) if raw else {}
        points = model.learned.place({OWN: rows, **others}, columns)
    if readout.clusters:
        verdicts = _joining(readout.clusters, rows)
    else:
        verdicts = judge(model, rows, columns, points)
    rarities = np.where(
        _blank(arrival.objects, len(names)), 0, calibration.rarities(verdicts, rows)
    )
    confidence = calibration.confidence(verdicts)
    if confidence is None:
        uncertain = verdicts.to_rival - verdicts.to_winner <= (NEARLY_A_TIE - 1) * np.abs(
            verdicts.to_winner
        )
    else:
        uncertain = confidence < UNCERTAIN_BELOW
    reach = None
    if readout.clusters and readout.clusters.threshold is not None:
        reach = readout.clusters.reach(rows)
        uncertain = np.array([each.outcome == "links" for each in reach])
    classes = np.array([*_classes(model, readout), ""], object)
    overruled = frozenset(np.flatnonzero(verdicts.leads < 0).tolist())
    if not isinstance(source, KeptCases):
        title = Path(source).name if isinstance(source, str | PathLike) else "New cases"
        source = kept_cases(title, arrival, data)
    return NewCases(
        title=source.title,
        source=source,
        names=names,
        readout=readout,
        classes=tuple(classes[verdicts.winners]),
        winners=verdicts.winners,
        to_winner=verdicts.to_winner,
        runners_up=verdicts.rivals,
        runner_up_classes=tuple(classes[verdicts.rivals]),
        doubts=Doubts(rarities, confidence, uncertain, calibration.fewest_alarms),
        overruled=overruled,
        columns=columns,
        rows=rows,
        responsible=by.responsible,
        search=_hit_search(data, arrival, columns),
        labels=arrival.labels,
        objects=arrival.objects,
        notes=(
            *arrival.notes,
            *[_BY_LANDMARKS] * by.by_landmarks,
            *_on_weights(model, len(overruled)),
        ),
        held_out=calibration.held_out,
        strictness=by.strictness,
        outdated=by.outdated,
        name_parts={part.title: part.of(names, arrival.columns) for part in data.name_parts},
        points=points,
        reach=reach,
        poor=below_standard(data, columns, arrival.objects),
    )


def calibration_of(state: State, data: Dataset, progress: Progress = silent) -> Calibration:
    """Calibrate the current model's confidence and flags, once for each state of the data."""
    trained = state.trained
    assert trained is not None
    edits, calibration = _CALIBRATED.get(trained, (None, Calibration()))
    if edits is state.edits:
        return calibration
    if trained.clusters and trained.clusters.threshold is not None:
        # The threshold itself says what is too far.
        return Calibration()
    if clusters := trained.clusters:
        usable = np.isin(np.arange(len(data)), clusters.needed)
        usable &= clusters.clustering.labels >= 0
        context = Context(
            data.dissimilarities, clusters.clustering.labels, usable, data.group_codes
        )
        calibration = calibrate_clusters(
            context, clusters.needed, clusters.clustering.count, progress
        )
    else:
        changed = trained.by_hand or bool(state.outdating(trained))
        if trained.edits.class_column != state.edits.class_column:
            data, changed = edited(trained.base, trained.edits), trained.by_hand
        model, context = context_of(trained, data)
        relearn = trained.rules.relearner(trained.values, model)
        origin = None
        if model.learned:
            free = not (trained.sparsity or data.dissimilarities.is_approximate)
            origin = Origin(weighed_measures(model, data), model.learned, free)
        calibration = calibrate(
            model, context, needed_objects(state), relearn, changed, progress, origin
        )
    _CALIBRATED[trained] = state.edits, calibration
    return calibration


def _hit_search(data: Dataset, arrival: Arrival, columns: Indices) -> HitSearch:
    if arrival.given:
        return GivenValues(data, *arrival.given)
    assert arrival.objects and arrival.rows is not None
    if np.isin(np.flatnonzero(data.active), columns).all():
        return GivenValues(data, columns, arrival.rows)
    return RawCases(data, arrival.objects)


def _on_weights(model: Model, overruled: int) -> list[str]:
    if not model.class_weights:
        return []
    return [
        f"In this model {weights_phrase(model.class_weights)}, which decided "
        f"{counted(overruled, 'case')}. The confidence is still the chance of being right."
    ]


def _classes(model: Model, readout: Readout) -> list[str]:
    pairs = zip(model.labels, readout.names, strict=True)
    return [name if label == NO_CLASS else str(model.classes[label]) for label, name in pairs]


def _joining(clusters: Clusters, rows: Floats) -> Verdicts:
    """Let the clusters' members place each case, as the prototypes decide nothing."""
    winners, gaps = clusters.place(rows), clusters.gaps(rows)
    cases, nearest = np.arange(len(rows)), rows.min(axis=1)
    to_winner = np.where(winners < 0, nearest, gaps[cases, winners])
    gaps[cases[winners >= 0], winners[winners >= 0]] = np.inf
    to_rival = gaps.min(axis=1)
    rivals = np.where(np.isfinite(to_rival), gaps.argmin(axis=1), -1)
    none = np.zeros(len(rows))
    return Verdicts(winners, rivals, winners, none, to_winner, to_rival, none)


def _blank(new: Objects | None, count: int) -> Mask:
    """Mark empty spectra and samples, which some measures put in the middle of all others."""
    if new is None or not kind_of(new).has_amounts:
        return np.zeros(count, bool)
    if is_table(new):
        return np.count_nonzero(np.nan_to_num(new.items), axis=1) == 0
    return kind_of(new).empty(new)


def _are_landmarks(data: Dataset, columns: Indices) -> bool:
    return np.array_equal(columns, np.sort(data.dissimilarities.landmarks))


def _responsible(
    readout: Readout, columns: Indices, deciding: bool, by_landmarks: bool
) -> tuple[Indices, ...]:
    """Choose the objects among `columns` that are shown for each prototype."""
    if deciding and not by_landmarks:
        return tuple(p.support[p.weights > 0] for p in readout.model.prototypes)

    def shown(index: int) -> Indices:
        if len(members := readout.exemplars(index, _EXEMPLARS, only=columns).objects):
            return members
        # The few objects that a case was compared with may hold none of its members.
        usable = np.setdiff1d(columns, list(readout.model.prototypes[index].banned))
        usable = usable[readout.data.trainable[usable]]
        pools = (usable[readout.has_class_of(index)[usable]], usable, columns)
        pool = next(pool for pool in pools if len(pool))
        return pool[smallest(readout.assignment.rows[index][pool], _EXEMPLARS)]

    return tuple(map(shown, range(len(readout.names))))
