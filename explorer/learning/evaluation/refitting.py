"""Each fold's own dissimilarities, by scales and weights that owe nothing to held-out objects."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Indices
from explorer.core.matrix.building import from_square, overlaid
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, silent
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.objects import Objects
from explorer.data.objects.items import picked
from explorer.data.recipes.measured import measured_on_demand
from explorer.data.recipes.recipe import Recipe
from explorer.learning.evaluation.results import Folds

# For all folds together. The gain is a fifth of a point on small sets, and fades on larger ones.
_MOST_CELLS, _MOST_SECONDS = 25_000_000, 20.0
# Roughly what preparing takes, beside comparing the pairs.
_SECONDS_A_CHARACTER, _SECONDS_A_NUMBER = 2e-7, 3e-8


def refitted(data: Dataset, folds: Folds, progress: Progress = silent) -> list[Dissimilarities]:
    """One matrix for each fold, in which its held-out objects are measured as new cases would be.

    Empty if the recipe learns no scales, ranges or word weights, or if the data are too large.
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


def without(objects: Objects, recipe: Recipe, held_out: Indices) -> Dissimilarities:
    """All dissimilarities, by a recipe that learns nothing from the `held_out` objects."""
    known = np.setdiff1d(np.arange(len(objects.items)), held_out)
    order = np.concatenate([known, held_out])
    measured = measured_on_demand(picked(objects, order), replace(recipe, learnt_from=len(known)))
    places = np.argsort(order)
    return from_square(measured.block(places, places))


def _learns_scales(recipe: Recipe) -> bool:
    """Not for a measure of the user's own, whose cost is unknown."""
    learns = "standardise" in recipe.steps or recipe.measure in ("gower", "tfidf")
    return learns and not callable(recipe.measure)


def _is_affordable(objects: Objects, recipe: Recipe, times: int) -> bool:
    """It depends on the data alone, so every machine gives the same result."""
    pairs = len(objects.items) ** 2
    if times * pairs > _MOST_CELLS:
        return False
    if kind_of(objects).is_text:
        preparing = _SECONDS_A_CHARACTER * sum(map(len, objects.items))
    else:
        preparing = _SECONDS_A_NUMBER * sum(map(np.size, objects.items))
    comparing = pairs * measured_on_demand(objects, recipe).pair_seconds
    return bool(times * (preparing + comparing) <= _MOST_SECONDS)
