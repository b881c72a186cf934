"""A checked recipe from the user's words, with the defaults for what they leave open."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from explorer.core.errors import InputError
from explorer.core.sources import fingerprints
from explorer.core.wording import listed, quoted
from explorer.data.kinds import kind_of
from explorer.data.kinds.kind import Kind
from explorer.data.measures import (
    MeasureName,
    checked_settings,
    measure_key,
    plain_name,
)
from explorer.data.objects import Objects
from explorer.data.recipes.preparation import STEPS
from explorer.data.recipes.recipe import Recipe

_OTHER_STEP_NAMES = {"standardize": "standardise", "znormalize": "znormalise"}


def recipe_for(
    objects: Objects,
    measure: MeasureName | None = None,
    prepare: str | Sequence[str] | None = None,
    **settings: Any,
) -> Recipe:
    """A checked recipe. What is None gets its default; `prepare=()` means no preparation.

    Steps are applied in the order given, which may also be a text such as "sqrt, relative".
    """
    kind = kind_of(objects)
    key = measure_key(kind.default_measure(objects) if measure is None else measure, kind)
    if prepare is None:
        prepare = _default_steps(objects, key)
    elif isinstance(prepare, str):
        prepare = [name for name in prepare.split(",") if plain_name(name) not in ("", "none")]
    steps = tuple(dict.fromkeys(_step_key(name, kind) for name in prepare))
    checked = checked_settings(key, settings)
    tables = (settings.get(name) for name, value in checked.items() if isinstance(value, Mapping))
    files = (table for table in tables if isinstance(table, str | PathLike))
    return Recipe(key, checked, steps, sources=fingerprints(*files))


def _default_steps(objects: Objects, measure: MeasureName) -> tuple[str, ...]:
    if callable(measure) or measure == "gower":
        return ()
    kind = kind_of(objects)
    return ("fill",) * kind.has_unknowns(objects) + kind.default_steps(objects, measure)


def _step_key(name: str, kind: Kind) -> str:
    fitting = [key for key in STEPS if key in kind.steps]
    titles = {plain_name(step.title): key for key, step in STEPS.items()}
    key = (titles | _OTHER_STEP_NAMES).get(plain_name(name), plain_name(name))
    if key not in fitting:
        remedy = f"Use any of {listed(fitting, len(fitting))}" if fitting else "They need none"
        raise InputError(
            f"There is no preparation {quoted(str(name))} for {kind.title.lower()}. {remedy}."
        )
    return key
