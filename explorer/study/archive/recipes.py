"""The record of a recipe."""

from typing import Any

from explorer.core.errors import InputError
from explorer.data.recipes.recipe import Recipe
from explorer.study.archive.fields import (
    COUNT,
    TEXT,
    checked,
    group,
    optional,
    record,
    several,
    since,
)
from explorer.study.archive.settings import SETTINGS


def is_portable(recipe: Recipe) -> bool:
    """Whether it can be followed on any machine: it needs neither code nor a file."""
    from explorer.data.measures import MEASURES, checked_settings
    from explorer.data.measures.costs import BLOSUMS
    from explorer.data.recipes.preparation import STEPS

    if not (isinstance(recipe.measure, str) and recipe.measure in MEASURES):
        return False
    for setting in MEASURES[recipe.measure].settings:
        value = recipe.settings.get(setting.key)
        if setting.form == "table" and isinstance(value, str) and value not in BLOSUMS:
            return False
    try:
        checked_settings(recipe.measure, recipe.settings)
    except InputError:
        return False
    return all(step in STEPS for step in recipe.steps)


def _recipe(
    measure: str, settings: Any, steps: tuple[str, ...], learnt_from: int | None = None
) -> Recipe:
    return Recipe(measure, dict(settings), steps, learnt_from)


RECIPE = record(
    "recipe",
    checked(
        group(
            _recipe,
            measure=TEXT,
            settings=SETTINGS,
            steps=several(TEXT),
            learnt_from=since(2, optional(COUNT)),
        ),
        is_portable,
        "the measure or its settings are unknown",
    ),
)
