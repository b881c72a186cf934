"""Making a recipe's measure ready for some objects, here or on another machine."""

from dataclasses import replace
from functools import partial

from explorer.core.progress import Progress, silent
from explorer.data.measures import measure_of
from explorer.data.measures.blocks import awaited
from explorer.data.measures.measure import Comparison
from explorer.data.objects import Objects
from explorer.data.recipes.recipe import Recipe


def comparison_of(
    objects: Objects, known: Objects, recipe: Recipe, progress: Progress = silent
) -> Comparison:
    """The recipe's measure, ready for any block of the prepared objects."""
    measure = measure_of(recipe.measure)
    settings = {setting.key: setting.default for setting in measure.settings} | {**recipe.settings}
    comparison = awaited(partial(measure.compare, objects, known, **settings), progress)
    origin = objects, known, Recipe(recipe.measure, settings)
    return replace(comparison, origin=partial(comparison_of, *origin))
