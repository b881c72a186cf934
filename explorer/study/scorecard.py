"""A model's scores, each named for what it is, and what a step did to them."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from explorer.core.arrays import Indices, Mask
from explorer.data.dataset import Dataset
from explorer.study.data_edits import before_cleaning, changed_labels, excluded_objects
from explorer.study.readout import Readout, class_codes

_NEARLY_WHOLE = 0.9
# Each step of a drag is scored, and must not compare all labels again.
_CLEANING: WeakKeyDictionary[Dataset, tuple[int, int, Dataset | None]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Score:
    value: float
    original: float | None = None
    """On the labels and objects as they were opened, if any have been changed or excluded."""


@dataclass(frozen=True)
class Scorecard:
    training: Score | None = None
    check: Score | None = None
    check_watched: bool = False
    relabelled: int = 0
    excluded: int = 0


@dataclass(frozen=True, eq=False)
class Effect:
    """The objects that a step gave another class, or another prototype if there are no classes."""

    better: Indices
    worse: Indices
    other: Indices


def scorecard(readout: Readout, checked: bool, watched: bool) -> Scorecard:
    """`checked` says that the model has never seen the check set."""
    data = readout.data
    if data not in _CLEANING:
        _CLEANING[data] = len(changed_labels(data)), len(excluded_objects(data)), as_opened(data)
    relabelled, excluded, original = _CLEANING[data]

    def score(among: Mask) -> Score | None:
        if (value := _accuracy(readout, data, among)) is None:
            return None
        return Score(value, _accuracy(readout, original, among) if original else None)

    check = score(data.in_check) if checked else None
    return Scorecard(score(~data.in_check), check, watched and checked, relabelled, excluded)


def as_opened(data: Dataset) -> Dataset | None:
    """The data before objects were relabelled or excluded, if any were. Merged classes stay so."""
    original = before_cleaning(data)
    return original and _with_merges(original, data)


def _with_merges(original: Dataset, data: Dataset) -> Dataset:
    """A class that went, nearly whole, into one other is merged, not corrected object by object."""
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
    """Better and worse go by the present labels."""
    data = after.data
    if len(after.model.classes) and len(before.model.classes):
        old, new = (class_codes(r.model, data)[r.winners] for r in (before, after))
    else:
        old, new = (
            np.array([p.id for p in r.model.prototypes])[r.winners] for r in (before, after)
        )
    changed = (old != new) & data.active
    judged, known = changed & after.judged, data.classes.codes
    better, worse = judged & (new == known), judged & (old == known)
    return Effect(*map(np.flatnonzero, (better, worse, changed & ~better & ~worse)))
