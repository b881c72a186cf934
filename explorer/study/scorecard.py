"""A model's scores, each named for what it is, and what a step did to them."""

import math
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import numpy as np

from explorer.core.arrays import Indices, Mask
from explorer.data.dataset import Dataset
from explorer.learning.evaluation.results import NOT_JUDGED, CrossValidation, Folds, Outcome
from explorer.learning.model import Model
from explorer.study.data_edits import before_cleaning, changed_labels, excluded_objects
from explorer.study.readout import Readout, class_codes, read
from explorer.study.relearning import for_more_objects

_NEARLY_WHOLE = 0.9
# Each step of a drag is scored, and must not compare all labels again.
_CLEANING: WeakKeyDictionary[Dataset, tuple[int, int, Dataset | None]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Score:
    """An accuracy, as a share of 1."""

    value: float
    original: float | None = None
    """On the labels and objects as they were opened, if any have been changed or excluded."""


@dataclass(frozen=True)
class Scorecard:
    """A model's accuracy on the training objects and on the check set; None where it has none."""

    training: Score | None = None
    check: Score | None = None
    check_watched: bool = False
    relabelled: int = 0
    excluded: int = 0
    labelled: tuple[int, int] | None = field(default=None, compare=False)
    """How many studied objects have a class, and how many there are, if not all have one."""


@dataclass(frozen=True, eq=False)
class Effect:
    """The objects that a step gave another class, or another prototype if there are no classes."""

    better: Indices
    worse: Indices
    other: Indices


@dataclass(frozen=True)
class Gain:
    """What the edits by hand did to the check set."""

    before: float
    better: int
    worse: int
    p: float
    """Of a two-sided sign test, in which replicates and copies count once."""


def scorecard(readout: Readout, checked: bool, watched: bool) -> Scorecard:
    """Score a model. `checked` says that it has never seen the check set."""
    data = readout.data
    if data not in _CLEANING:
        _CLEANING[data] = len(changed_labels(data)), len(excluded_objects(data)), as_opened(data)
    relabelled, excluded, original = _CLEANING[data]

    def score(among: Mask) -> Score | None:
        if (value := _accuracy(readout, data, among)) is None:
            return None
        return Score(value, _accuracy(readout, original, among) if original else None)

    check = score(data.in_check) if checked else None
    known = data.classes.codes[data.active] >= 0
    labelled = None if known.all() or not known.any() else (int(known.sum()), len(known))
    watched = watched and checked
    return Scorecard(score(~data.in_check), check, watched, relabelled, excluded, labelled)


def as_opened(data: Dataset) -> Dataset | None:
    """The data before objects were relabelled or excluded, if any were. Merged classes stay so."""
    original = before_cleaning(data)
    return original and _with_merges(original, data)


def _with_merges(original: Dataset, data: Dataset) -> Dataset:
    """Merge each original class that went nearly whole into one other: that is no correction."""
    before, now, merged = original.classes, data.classes, {}
    for code, name in enumerate(before.names):
        if name not in now.names:
            heirs = np.bincount(now.codes[before.codes == code] + 1)
            if heirs.argmax() > 0 and heirs.max() >= _NEARLY_WHOLE * heirs.sum():
                merged[name] = now.names[heirs.argmax() - 1]
    if not (merged and original.labels):
        return original
    return replace(original, labels=tuple(merged.get(label, label) for label in original.labels))


def _accuracy(readout: Readout, data: Dataset, among: Mask) -> float | None:
    labels, known = class_codes(readout.model, data), data.classes.codes
    judged = among & data.active & (known >= 0)
    if not (judged.any() and (labels >= 0).any()):
        return None
    return float((labels[readout.winners] == known)[judged].mean())


def effect(before: Readout, after: Readout) -> Effect:
    """Compare two models' verdicts by the present labels, leaving out the hidden check set."""
    data = after.data
    if len(after.model.classes) and len(before.model.classes):
        old, new = (class_codes(r.model, data)[r.winners] for r in (before, after))
    else:
        old, new = (
            np.array([*(p.id for p in r.model.prototypes), -1])[r.winners] for r in (before, after)
        )
    changed = (old != new) & data.trainable
    judged, known = changed & after.judged, data.classes.codes
    better, worse = judged & (new == known), judged & (old == known)
    return Effect(*map(np.flatnonzero, (better, worse, changed & ~better & ~worse)))


def check_result(readout: Readout, name: str) -> CrossValidation | None:
    """The model's own verdicts on the check set, as one fold; None if it cannot be judged."""
    data, model = readout.data, readout.model
    if _accuracy(readout, data, data.in_check) is None:
        return None
    own = model.classes[model.labels].tolist()
    classes = tuple(dict.fromkeys([*data.classes.names, *own]))
    predicted = np.array([classes.index(label) for label in own])[readout.winners]
    judged = data.in_check & data.active & (data.classes.codes >= 0)
    folds = Folds(np.where(judged, 0, NOT_JUDGED)[None], data.groups is not None, 0)
    outcome = Outcome(name, np.where(judged, predicted, NOT_JUDGED)[None], False, 0)
    return CrossValidation(classes, data.classes.codes, folds, (outcome,))


def gain_over(earlier: Model, readout: Readout) -> Gain:
    """Compare a model with an earlier form of it, on the labelled objects of the check set."""
    data, known = readout.data, readout.data.classes.codes
    before = read(data, for_more_objects(earlier, data), None, readout)
    judged = np.flatnonzero(data.in_check & data.active & (known >= 0))
    was, now = ((r.labels[r.winners] == known)[judged].astype(int) for r in (before, readout))
    units = judged if data.group_codes is None else data.group_codes[judged]
    net = np.bincount(units, now - was)
    up, down = int((net > 0).sum()), int((net < 0).sum())
    tail = sum(math.comb(up + down, k) for k in range(min(up, down) + 1)) / 2 ** (up + down)
    return Gain(float(was.mean()), int((now > was).sum()), int((now < was).sum()), min(1, 2 * tail))
