"""Choosing between all pairs and landmarks, and measuring and checking the approximation."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from explorer.core import memory
from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.building import with_landmarks
from explorer.core.matrix.landmarks import Landmarked
from explorer.core.matrix.nystrom import Basis
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.vectors import Vectors
from explorer.core.parallel import core_count
from explorer.core.progress import Progress, Step, silent, within
from explorer.core.wording import percent
from explorer.data.kinds import kind_of
from explorer.data.measures import measure_of
from explorer.data.measures.blocks import awaited, entry_type
from explorer.data.measures.embedding import embedding_seconds
from explorer.data.measures.journal import in_stages
from explorer.data.notes import Fact, Note, fact_of
from explorer.data.objects import Objects, cells, is_table, picked
from explorer.data.recipe import Recipe
from explorer.data.recipes.measured import Measured, Measurer

Landmarks = int | Literal["auto"] | None
_FEWEST_LANDMARKS = 2
# Seconds on one core. They are nominal, so that every computer makes the same choice.
_QUICK, _BEARABLE = 120, 1_200
# Seconds on this computer, from which the user is told before the work begins.
_SLOW = 60
_USUAL_COUNT, _COUNT_IF_SLOW, _COUNTS_IF_CRAMPED = 500, 300, (300, 200, 100)
# Landmarks must spare at least half of the pairs.
_OBJECTS_A_LANDMARK = 4
# The columns, and the factors of two geometries.
_COPIES_OF_COLUMNS = 3
_SAMPLE, _UNKNOWN_PAIR_SECONDS, _STORING_SECONDS = 128, 1e-7, 4e-9
_EXACTNESS = Fact("exactness")
_CHECKING = "Checking the approximation"
_CHECK_SECONDS, _FEWEST_CHECKED, _MOST_CHECKED = 1.0, 30, 200
_CHECKED: WeakKeyDictionary[Basis, "Approximation"] = WeakKeyDictionary()


@dataclass(frozen=True)
class Plan:
    """Whether all pairs or landmarks are measured, and what that takes."""

    landmarks: int | None
    """None for all pairs."""
    seconds: float
    """Roughly, on this computer's cores."""
    n_bytes: int
    sentence: str
    """What is done, what it takes, and why."""
    refusal: str = ""
    """Why it cannot be done, and the way out; empty if it can."""
    quicker: Recipe | None = None
    """For a slow plan, a recipe that takes at most half the time, if the kind knows one."""
    offer: str = ""
    """That recipe and its time, in words."""

    @property
    def is_slow(self) -> bool:
        return self.seconds >= _SLOW


def plan_for(
    objects: Objects, recipe: Recipe, landmarks: Landmarks = "auto", progress: Progress = silent
) -> Plan:
    """Plan the measuring by a checked recipe. It prepares a small sample, and measures nothing."""
    plan = _plan(objects, recipe, landmarks, progress)
    if plan.is_slow and (quicker := kind_of(objects).quicker(objects, recipe)):
        seconds = _plan(objects, quicker, landmarks, progress).seconds
        if 2 * seconds <= plan.seconds:
            return replace(plan, quicker=quicker, offer=f"{_title(quicker)} ({duration(seconds)})")
    return plan


def _title(recipe: Recipe) -> str:
    measure = measure_of(recipe.measure)
    given = (each for each in measure.settings if each.key in recipe.settings)
    settings = (f"{each.title.lower()} {recipe.settings[each.key]}" for each in given)
    return ", ".join([measure.title, *settings])


def _plan(objects: Objects, recipe: Recipe, landmarks: Landmarks, progress: Progress) -> Plan:
    whole = isinstance(landmarks, Integral) and int(landmarks) >= _FEWEST_LANDMARKS
    if not (whole or landmarks is None or landmarks == "auto"):
        raise InputError(
            f'The number of landmarks cannot be {landmarks!r}. Give "auto", a whole number of '
            f"{_FEWEST_LANDMARKS} or more, or none to compare all pairs."
        )
    n, pair = len(objects.items), pair_seconds(objects, recipe, progress)
    cores = 1 if callable(recipe.measure) else core_count()
    reason = ""
    if landmarks == "auto":
        count, reason = _chosen(n, pair, cores)
    else:
        count = None if landmarks is None or landmarks >= n else int(landmarks)
    seconds = (_pairs(n, count) * pair + embedding_seconds(objects, recipe)) / cores
    n_bytes = _bytes(n, count)
    cost = f"{duration(seconds)}, {memory.size_text(n_bytes)}"
    sentence = f"All pairs of the {n:,} objects are compared ({cost})."
    if count:
        sentence = (
            f"The {n:,} objects are compared with {count:,} landmarks, and the other pairs are "
            f"approximated ({cost}).{reason}"
        )
    return Plan(count, seconds, n_bytes, sentence, _refusal(n, count))


def duration(seconds: float) -> str:
    if seconds < 1:
        return "under a second"
    for unit, size in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"about {seconds / size:,.0f} {unit}"
    return f"about {seconds:.0f} s"


def pair_seconds(objects: Objects, recipe: Recipe, progress: Progress) -> float:
    """Estimate the nominal time for one pair, from a small sample."""
    n = len(objects.items)
    spread = np.linspace(0, n - 1, _SAMPLE).astype(np.intp)
    sample = picked(objects, spread) if n > _SAMPLE else objects
    try:
        return Measurer(sample, recipe).comparison(progress).typical_seconds + _STORING_SECONDS
    except InputError:
        # If the whole data has the fault too, measuring it will name the right object.
        return _UNKNOWN_PAIR_SECONDS


def _pairs(n: int, count: int | None) -> int:
    return n * count if count else n * (n - 1) // 2


def _bytes(n: int, count: int | None) -> int:
    return 4 * n * count * _COPIES_OF_COLUMNS if count else n * n * entry_type(n, n).itemsize


def _room() -> float:
    """Return the bytes to plan with: a quarter of the memory, or less if less is free."""
    return min(memory.installed_bytes() / 4, memory.free_bytes() / 1.25)


def _chosen(n: int, pair: float, cores: int) -> tuple[int | None, str]:
    count = _USUAL_COUNT if n * _USUAL_COUNT * pair <= _BEARABLE else _COUNT_IF_SLOW
    for fewer in _COUNTS_IF_CRAMPED:
        if _bytes(n, count) > _room():
            count = min(count, fewer)
    seconds, n_bytes = _pairs(n, None) * pair, _bytes(n, None)
    quick = (
        seconds <= (_BEARABLE if n <= limits.PATIENT_MEASURING.most else _QUICK)
        and n <= limits.EXACT_MEASURING.most
    )
    if n < _OBJECTS_A_LANDMARK * count or (quick and n_bytes <= _room()):
        return None, ""
    cost = f"{duration(seconds / cores)} and {memory.size_text(n_bytes)}"
    return count, f" All pairs would take {cost}{', and memory is short' * quick}."


def _fits(n_bytes: float) -> bool:
    return n_bytes <= min(memory.installed_bytes() / 2, memory.free_bytes())


def _refusal(n: int, count: int | None) -> str:
    if _fits(n_bytes := _bytes(n, count)):
        return ""
    fitting = (c for c in (_USUAL_COUNT, *_COUNTS_IF_CRAMPED) if c < n and _fits(_bytes(n, c)))
    remedy = "Open fewer objects, or use a larger computer."
    if fewer := next(fitting, None):
        size = memory.size_text(_bytes(n, fewer))
        remedy = f"Use {fewer} landmarks, which take {size}, or a larger computer."
    if n_bytes <= memory.installed_bytes() / 2:
        remedy += " Closing other programs may be enough."
    what = f"with {count:,} landmarks" if count else "in all pairs"
    return (
        f"The result of comparing {n:,} objects {what} is too large for this computer's memory: "
        f"it takes {memory.size_text(n_bytes)}, and training as much again, and "
        f"{memory.size_text(memory.free_bytes())} are free. {remedy}"
    )


@dataclass(frozen=True)
class Approximation:
    """Estimates against true entries, on random pairs of objects that are not landmarks."""

    landmarks: int
    pairs: int
    """0 if there are no such pairs, or if the measure is no longer there."""
    error: float | None = None
    """The mean absolute error, as a share of the mean dissimilarity."""
    correlation: float | None = None

    @property
    def sentence(self) -> str:
        text = f"The dissimilarities are approximated from {self.landmarks:,} landmarks."
        if self.error is None:
            return Note(text, _EXACTNESS)
        text += f" On {self.pairs:,} sampled pairs the mean error is {percent(self.error, 1)}"
        if self.correlation is not None:
            text += f", and the correlation with the true values is {self.correlation:.3f}"
        return Note(f"{text}.", _EXACTNESS)


def by_landmarks(measured: Measured, count: int, progress: Progress) -> Landmarked:
    """Measure all objects against some landmarks, and approximate the other pairs."""
    measurer = measured.measurer
    measurer.comparison(within(progress, 0, 0.05))
    source: Dissimilarities = measured
    if measurer.recipe.measure == "euclidean" and is_table(measurer.objects):
        table = cells(measurer.prepared().objects)
        source = measured if np.isnan(table).any() else Vectors(table)
    done = 0

    def columns_of(chosen: Indices, out: Floats) -> None:
        nonlocal done
        start, done = done, min(done + len(chosen), count)
        stage = within(progress, 0.05 + 0.85 * start / count, 0.05 + 0.85 * done / count)
        measurer.fill_columns(chosen, out, stage)

    def choosing() -> None:
        progress(Step(0.05 + 0.85 * done / count, "Choosing the landmarks"))

    with in_stages():
        found = with_landmarks(source, count, columns_of=columns_of, heartbeat=choosing)
        approximation_of(found, within(progress, 0.9, 1))
    return found


def approximation_of(
    dissimilarities: Dissimilarities, progress: Progress = silent
) -> Approximation | None:
    """Check the whole data's approximation; None if it is exact. Only the first call measures."""
    if (basis := dissimilarities.approximation) is None:
        return None
    if basis not in _CHECKED:
        whole = dissimilarities.without_overrides().whole()
        _CHECKED[basis] = awaited(lambda: _checked(whole), lambda _: progress(Step(0, _CHECKING)))
        progress(Step(1, _CHECKING))
    return _CHECKED[basis]


def _checked(whole: Dissimilarities) -> Approximation:
    landmarks = whole.landmarks
    others = np.random.default_rng(0).permutation(np.setdiff1d(np.arange(len(whole)), landmarks))
    if len(others) < 2 or not whole.has_true_entries:
        return Approximation(len(landmarks), 0)
    affordable = int(whole.affordable(_CHECK_SECONDS) ** 0.5)
    side = min(max(affordable, _FEWEST_CHECKED), _MOST_CHECKED, len(others) // 2)
    rows, columns = others[:side], others[side : 2 * side]
    true = whole.block(rows, columns).astype(float).ravel()
    rough = whole.estimate(rows, columns).astype(float).ravel()
    error = np.abs(rough - true).mean() / (true.mean() or 1)
    correlation = float(np.corrcoef(true, rough)[0, 1]) if true.std() and rough.std() else None
    return Approximation(len(landmarks), len(true), float(error), correlation)


def exact_note(n: int) -> str:
    """Make the note that all pairs were compared."""
    pairs = n * (n - 1) // 2
    return Note(f"The dissimilarities are exact: all {pairs:,} pairs were compared.", _EXACTNESS)


def tells_exactness(note: str) -> bool:
    """Say whether a note is about the dissimilarities being exact or approximated."""
    return fact_of(note).topic == "exactness"
