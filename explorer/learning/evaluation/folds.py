"""Dealing objects into folds: classes spread evenly, replicates kept together."""

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.learning.evaluation.defaults import DEFAULT_FOLDS
from explorer.learning.evaluation.results import NOT_JUDGED, Folds
from explorer.learning.sampling.draws import shuffled_by_class, units_of

MOST_FOLDS = 100
MOST_REPEATS = 100
_MOST_DEFAULT_REPEATS = 5
_ENOUGH_PREDICTIONS = 1000


def make_folds(
    codes: Indices,
    groups: Indices | None = None,
    n_folds: int = DEFAULT_FOLDS,
    repeats: int | None = None,
    seed: int = 0,
) -> Folds:
    """Stratified folds of the objects that have a class; fewer folds if there are too few.

    Objects that share a code in `groups` are never parted. Without `repeats`, a small set is
    repeated until it gives about a thousand predictions, five times at most. A repeat that splits
    them as an earlier one did is left out.
    """
    judged = np.flatnonzero(codes >= 0)
    if repeats is None:
        repeats = min(-(-_ENOUGH_PREDICTIONS // max(len(judged), 1)), _MOST_DEFAULT_REPEATS)
    _require_between("folds", n_folds, 2, MOST_FOLDS)
    _require_between("repeats", repeats, 1, MOST_REPEATS)
    require_seed(seed)
    units = units_of(groups, judged)
    _require_something_to_judge(codes[judged], units)
    rng = np.random.default_rng(seed)
    assignment = np.full((repeats, len(codes)), NOT_JUDGED)
    for row in assignment:
        row[judged] = deal(codes[judged], units, n_folds, rng)
    # Where few splits are possible, one that came twice would feign more evidence than there is.
    firsts = {_partition(row[judged]): at for at, row in reversed(list(enumerate(assignment)))}
    return Folds(
        assignment[sorted(firsts.values())], bool(units.max() + 1 < len(judged)), int(seed)
    )


def _partition(folds: Indices) -> bytes:
    """The same however the folds are numbered."""
    _, firsts, numbers = np.unique(folds, return_index=True, return_inverse=True)
    return firsts[numbers].tobytes()


def deal(codes: Indices, units: Indices, n_folds: int, rng: np.random.Generator) -> Indices:
    """Each object's fold. No fold stays empty, so there are at most as many as units."""
    sizes = np.bincount(units)
    n_folds = min(n_folds, len(sizes))
    if len(sizes) == len(codes):
        folds = np.empty(len(codes), np.intp)
        folds[shuffled_by_class(codes, rng)] = np.arange(len(codes)) % n_folds
        return folds
    class_sizes = np.bincount(codes)
    members = np.split(codes[np.argsort(units, kind="stable")], np.cumsum(sizes)[:-1])
    shares = np.zeros((len(class_sizes), n_folds))
    filled = np.zeros(n_folds)
    fold_of = np.empty(len(sizes), np.intp)
    # Large units first, as they are the hard ones to place. Sizes are blurred, so repeats differ.
    for unit in np.argsort(-sizes * rng.uniform(0.5, 1, len(sizes))):
        classes = members[unit]
        crowding = (1 / class_sizes[classes]) @ shares[classes]
        fold = fold_of[unit] = np.lexsort((filled, crowding.round(9)))[0]
        np.add.at(shares[:, fold], classes, 1 / class_sizes[classes])
        filled[fold] += len(classes)
    return fold_of[units]


def require_seed(seed: int) -> None:
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"The seed is {seed!r}. Give a whole number of 0 or more.")


def _require_between(what: str, value: int, least: int, most: int) -> None:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise InputError(
            f"The number of {what} is {value!r}. Give a whole number from {least} to {most}."
        )


def _require_something_to_judge(codes: Indices, units: Indices) -> None:
    if len(np.unique(codes)) < 2:
        raise InputError(
            f"Evaluating needs at least two classes, and the objects have "
            f"{'only one' if len(codes) else 'none'}. Choose a column that holds their classes."
        )
    units_in_class = np.bincount(np.unique(np.stack([codes, units]), axis=1)[0])
    if units_in_class.max() >= 2:
        return
    if units.max() + 1 == len(units):
        raise InputError(
            "Every class has a single object, so none is left to learn from when that one is "
            "held out. Choose a column whose classes have several objects."
        )
    raise InputError(
        "Each class lies within one group of replicates, so nothing of it is left to learn from "
        "when that group is held out. Choose a group column that divides the classes, or none."
    )
