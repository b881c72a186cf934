"""Dealing objects into folds, and preparing the data anew for each fold."""

from dataclasses import replace
from functools import partial

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.errors import InputError
from explorer.core.matrix.building import from_square, overlaid
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.sampling import shuffled_by_class, units_of
from explorer.core.progress import Progress, Step, silent, within
from explorer.data.copies import joined_codes
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.objects import Objects, picked
from explorer.data.recipe import Recipe
from explorer.data.recipes.alternatives import Alternatives, alternatives_of
from explorer.data.recipes.measured import measured_on_demand
from explorer.data.recipes.preparation import STEPS
from explorer.learning.evaluation.defaults import default_folds
from explorer.learning.evaluation.results import NOT_JUDGED, Folds
from explorer.learning.evaluation.trials import OtherMeasures
from explorer.learning.geometry import Measures

MOST_FOLDS = 100
MOST_REPEATS = 100
_MOST_DEFAULT_REPEATS = 5
_ENOUGH_PREDICTIONS = 1000
# For all folds together. The gain is a fifth of a point on small sets, and fades on larger ones.
_MOST_REFITTED_CELLS, _MOST_REFITTING_SECONDS = 25_000_000, 20.0
# Roughly what preparing takes, beside comparing the pairs.
_SECONDS_A_CHARACTER, _SECONDS_A_NUMBER = 2e-7, 3e-8


def make_folds(
    codes: Indices,
    groups: Indices | None = None,
    n_folds: int | None = None,
    repeats: int | None = None,
    seed: int = 0,
    *,
    copies: Indices | None = None,
) -> Folds:
    """Deal the objects that have a class into stratified folds.

    Parameters
    ----------
    codes : ndarray of shape (n_objects,)
        Each object's class number, or -1 for none.
    groups : ndarray of shape (n_objects,) or None
        Replicates share a number. They are never parted.
    n_folds : int, optional
        By default ten, and fewer beyond 5,000 objects. Fewer are also made if the objects or
        groups are too few.
    repeats : int, optional
        By default, a small set is repeated until it gives about a thousand predictions, five times
        at most. A repeat that splits the objects as an earlier one did is left out.
    seed : int, default=0
        Draws the folds.
    copies : ndarray of shape (n_objects,), optional
        Exact copies share a number, and are never parted either.

    Returns
    -------
    Folds
        Each object's fold in each repeat.

    Raises
    ------
    InputError
        If a number is out of range, or no class can be both learnt from and held out.
    """
    judged = np.flatnonzero(codes >= 0)
    if n_folds is None:
        n_folds = default_folds(len(judged))
    if repeats is None:
        repeats = min(-(-_ENOUGH_PREDICTIONS // max(len(judged), 1)), _MOST_DEFAULT_REPEATS)
    _require_between("folds", n_folds, 2, MOST_FOLDS)
    _require_between("repeats", repeats, 1, MOST_REPEATS)
    require_seed(seed)
    units = units_of(joined_codes(groups, copies), judged)
    replicates, same = units_of(groups, judged), units_of(copies, judged)
    _require_something_to_judge(codes[judged], units, same)
    rng = np.random.default_rng(seed)
    assignment = np.full((repeats, len(codes)), NOT_JUDGED)
    for row in assignment:
        row[judged] = deal(codes[judged], units, n_folds, rng)
    # Where few splits are possible, one that came twice would feign more evidence than there is.
    firsts = {_partition(row[judged]): at for at, row in reversed(list(enumerate(assignment)))}
    grouped, copied = (bool(sets.max() + 1 < len(judged)) for sets in (replicates, same))
    return Folds(assignment[sorted(firsts.values())], grouped, int(seed), copied)


def refitted(data: Dataset, folds: Folds, progress: Progress = silent) -> list[Dissimilarities]:
    """Prepare the data anew for each fold, measuring held-out objects as new cases would be.

    Parameters
    ----------
    data : Dataset
        The objects, with the recipe that compared them.
    folds : Folds
        As from `make_folds`.
    progress : callable, optional
        Receives each step, and may raise `Cancelled`.

    Returns
    -------
    list of Dissimilarities
        One matrix a fold, for `by_fold` of `cross_validate`. Empty if the recipe learns no scales,
        ranges or word weights, or if the data are too large.
    """
    whole, objects, recipe = data.dissimilarities, data.objects, data.recipe
    if not (objects and recipe and whole.is_stored and _learns_scales(recipe)):
        return []
    if not _is_affordable(objects, recipe, len(folds)):
        return []
    matrices = []
    for index in range(len(folds)):
        progress(Step(index / len(folds), "Preparing the objects anew for each fold"))
        matrices.append(overlaid(without(objects, recipe, folds.split(index)[1]), whole.overrides))
    return matrices


def alternatives_by_fold(data: Dataset, progress: Progress = silent) -> OtherMeasures | None:
    """Make the data's alternative measures ready for `cross_validate`.

    Parameters
    ----------
    data : Dataset
        The objects, with the recipe that compared them.
    progress : callable, optional
        Receives each step, and may raise `Cancelled`.

    Returns
    -------
    callable or None
        Measures that learn scales do so from each fold's training objects. The others are measured
        once for all folds, if their pairs can be held. None if the data have no alternatives.
    """
    alternatives = alternatives_of(data, within(progress, 0, 0))
    if alternatives is None or data.objects is None:
        return None
    fixed = [name for name, recipe in alternatives.recipes.items() if not _learns_scales(recipe)]
    shared: dict[str, Dissimilarities] = {**alternatives.only(fixed).measures(data.objects)}
    if len(fixed) * len(data) ** 2 <= _MOST_REFITTED_CELLS:
        for done, name in enumerate(fixed):
            stage = within(progress, done / len(fixed), (done + 1) / len(fixed))
            pairs = shared[name].square(np.arange(len(data)), stage, "Measuring in other ways")
            shared[name] = from_square(pairs)
    return partial(_for_fold, alternatives, data.objects, shared)


def _for_fold(
    alternatives: Alternatives, objects: Objects, shared: Measures, train: Indices
) -> Measures:
    return {**alternatives.learning_from(train).measures(objects), **shared}


def _partition(folds: Indices) -> bytes:
    """Return a key for a split that is the same however its folds are numbered."""
    _, firsts, numbers = np.unique(folds, return_index=True, return_inverse=True)
    return firsts[numbers].tobytes()


def deal(codes: Indices, units: Indices, n_folds: int, rng: np.random.Generator) -> Indices:
    """Deal whole units into stratified folds. None stays empty, so few units give fewer folds."""
    sizes = np.bincount(units)
    n_folds = min(n_folds, len(sizes))
    if len(sizes) == len(codes):
        folds = np.empty(len(codes), np.intp)
        folds[shuffled_by_class(codes, rng)] = np.arange(len(codes)) % n_folds
        return folds
    class_sizes = np.bincount(codes)
    members, ends = codes[np.argsort(units, kind="stable")], np.cumsum(sizes)
    counts = np.zeros((len(class_sizes), n_folds), np.intp)
    filled = np.zeros(n_folds, np.intp)
    fold_of = np.empty(len(sizes), np.intp)
    # Large units first, as they are the hard ones to place. Sizes are blurred, so repeats differ.
    order = np.argsort(-sizes * rng.uniform(0.5, 1, len(sizes)))
    for unit in order[sizes[order] > 1]:
        classes = members[ends[unit] - sizes[unit] : ends[unit]]
        crowding = (1 / class_sizes[classes]) @ (counts[classes] / class_sizes[classes, None])
        fold = fold_of[unit] = np.lexsort((filled, crowding.round(9)))[0]
        np.add.at(counts[:, fold], classes, 1)
        filled[fold] += len(classes)
    lone = order[sizes[order] == 1]
    own = members[ends[lone] - 1]
    for code in np.unique(own):
        of_class = lone[own == code]
        fold_of[of_class] = _topping_up(counts[code], filled, len(of_class))
        filled += np.bincount(fold_of[of_class], minlength=n_folds)
    return fold_of[units]


def _topping_up(counts: Indices, filled: Indices, n: int) -> Indices:
    """Folds for n more objects of a class: each goes where the class has the fewest `counts`."""
    emptiest = np.argsort(filled - counts, kind="stable")
    levels = np.arange(counts.min(), counts.max() + n // len(counts) + 1)
    return emptiest[np.nonzero(levels[:, None] >= counts[emptiest])[1][:n]]


def require_seed(seed: int) -> None:
    """Refuse a seed that is not a whole number of 0 or more."""
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"The seed is {seed!r}. Give a whole number of 0 or more.")


def _require_between(what: str, value: int, least: int, most: int) -> None:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise InputError(
            f"The number of {what} is {value!r}. Give a whole number from {least} to {most}."
        )


def _require_something_to_judge(codes: Indices, units: Indices, copies: Indices) -> None:
    if len(np.unique(codes)) < 2:
        raise InputError(
            f"Evaluating needs at least two classes, and the objects have "
            f"{'only one' if len(codes) else 'none'}. Choose a column that holds their classes."
        )
    if _divides_a_class(units, codes):
        return
    if units.max() + 1 == len(units):
        raise InputError(
            "Every class has a single object, so none is left to learn from when that one is "
            "held out. Label more objects, or choose a column whose classes have several."
        )
    if not _divides_a_class(copies, codes):
        raise InputError(
            "In every class, all objects are exact copies of each other, so nothing of it is left "
            "to learn from when they are held out. Compare the objects by more of their values, "
            "or add objects that differ."
        )
    linked = ", or in groups that share exact copies" * bool(copies.max() + 1 < len(copies))
    raise InputError(
        f"Each class lies within one group of replicates{linked}, so nothing of it is left to "
        "learn from when that group is held out. Choose a group column that divides the classes, "
        "or none."
    )


def _divides_a_class(units: Indices, codes: Indices) -> bool:
    return bool(np.bincount(np.unique(np.stack([codes, units]), axis=1)[0]).max() >= 2)


def without(objects: Objects, recipe: Recipe, held_out: Indices) -> Dissimilarities:
    """Measure all pairs by a recipe that learns nothing from the `held_out` objects."""
    known = np.setdiff1d(np.arange(len(objects.items)), held_out)
    order = np.concatenate([known, held_out])
    measured = measured_on_demand(
        picked(objects, order), replace(recipe, learnt_from=len(known), learnt=None)
    )
    places = np.argsort(order)
    return from_square(measured.block(places, places))


def _learns_scales(recipe: Recipe) -> bool:
    """Tell whether the recipe learns from the objects, and its measure's cost is known."""
    learns = any(STEPS[step].learns_scales for step in recipe.steps)
    return (learns or recipe.measure in ("gower", "tfidf")) and not callable(recipe.measure)


def _is_affordable(objects: Objects, recipe: Recipe, times: int) -> bool:
    """Tell whether measuring so many `times` is quick, by the data and not by the machine."""
    pairs = len(objects.items) ** 2
    if times * pairs > _MOST_REFITTED_CELLS:
        return False
    if kind_of(objects).is_text:
        preparing = _SECONDS_A_CHARACTER * sum(map(len, objects.items))
    else:
        preparing = _SECONDS_A_NUMBER * sum(map(np.size, objects.items))
    comparing = pairs * measured_on_demand(objects, recipe).pair_seconds
    return bool(times * (preparing + comparing) <= _MOST_REFITTING_SECONDS)
