"""The choice between all pairs and landmarks, made before anything is measured."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal

import numpy as np

from explorer.core import memory
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.parallel import core_count
from explorer.core.progress import Progress, silent
from explorer.data.measures.blocks import entry_type
from explorer.data.objects import Objects
from explorer.data.objects.items import picked
from explorer.data.recipes.measured import Measurer
from explorer.data.recipes.recipe import Recipe

Landmarks = int | Literal["auto"] | None

FEWEST_LANDMARKS = 2
# Seconds on one core. They are nominal, so that every computer makes the same choice.
_QUICK, _BEARABLE = 120, 1_200
_USUAL_COUNT, _COUNT_IF_SLOW, _COUNTS_IF_CRAMPED = 500, 300, (300, 200, 100)
# Landmarks must spare at least half of the pairs.
_OBJECTS_A_LANDMARK = 4
# The columns, and the factors of two geometries.
_COPIES_OF_COLUMNS = 3
_SAMPLE, _UNKNOWN_PAIR_SECONDS, _STORING_SECONDS = 128, 1e-7, 4e-9


@dataclass(frozen=True)
class Plan:
    landmarks: int | None
    """None for all pairs."""
    seconds: float
    """Roughly, on this computer's cores."""
    n_bytes: int
    sentence: str
    """What is done, what it takes, and why."""
    refusal: str = ""
    """Why it cannot be done, and the way out; empty if it can."""


def plan_for(
    objects: Objects, recipe: Recipe, landmarks: Landmarks = "auto", progress: Progress = silent
) -> Plan:
    """For a checked recipe. It prepares a small sample, and measures nothing."""
    whole = isinstance(landmarks, Integral) and int(landmarks) >= FEWEST_LANDMARKS
    if not (whole or landmarks is None or landmarks == "auto"):
        raise InputError(
            f'The number of landmarks cannot be {landmarks!r}. Give "auto", a whole number of '
            f"{FEWEST_LANDMARKS} or more, or none to compare all pairs."
        )
    n, pair = len(objects.items), _pair_seconds(objects, recipe, progress)
    cores = 1 if callable(recipe.measure) else core_count()
    reason = ""
    if landmarks == "auto":
        count, reason = _chosen(n, pair, cores)
    else:
        count = None if landmarks is None or landmarks >= n else int(landmarks)
    seconds, n_bytes = _pairs(n, count) * pair / cores, _bytes(n, count)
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


def _pair_seconds(objects: Objects, recipe: Recipe, progress: Progress) -> float:
    n = len(objects.items)
    sample = picked(objects, np.linspace(0, n - 1, min(n, _SAMPLE)).astype(np.intp))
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
    """What is free now matters only where less than that is needed."""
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
