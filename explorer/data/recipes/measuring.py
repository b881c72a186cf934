"""From objects to dissimilarities by a recipe: all pairs, landmarks, or on demand."""

from dataclasses import replace
from typing import Any

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import Progress, silent, within
from explorer.core.wording import quoted
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.measures.blocks import fill, new_matrix
from explorer.data.measures.comparing import comparison_of
from explorer.data.notes import renewed
from explorer.data.objects import Objects
from explorer.data.objects.items import naming
from explorer.data.recipes.approximating import (
    approximation_of,
    by_landmarks,
    exact_note,
    tells_exactness,
)
from explorer.data.recipes.choosing import recipe_for
from explorer.data.recipes.measured import measured_on_demand
from explorer.data.recipes.notes import recipe_notes
from explorer.data.recipes.planning import Landmarks, plan_for
from explorer.data.recipes.preparation import prepared
from explorer.data.recipes.recipe import Recipe

ON_DEMAND: Any = object()
"""For `landmarks`, where each pair is read once: a matrix too large to hold is left unmeasured."""
_MOST_HELD_BYTES = 2e9


def dissimilarities_of(objects: Objects, recipe: Recipe, progress: Progress = silent) -> Floats:
    """The square matrix of a checked recipe."""
    out = new_matrix(len(objects.items), len(objects.items))
    # A step takes an object about as long as comparing it with a few hundred others.
    effort = len(recipe.steps) * (200 if kind_of(objects).is_tabular else 10)
    start = effort / (effort + len(out) / 2)
    ready = prepared(objects, recipe.steps, within(progress, 0, start), recipe.learnt_from)
    comparing = within(progress, start, 1)
    fill(out, comparison_of(ready.objects, ready.known, recipe, comparing), True, comparing)
    return out


def measured(
    dataset: Dataset, recipe: Recipe, progress: Progress = silent, landmarks: Landmarks = "auto"
) -> Dataset:
    """The dataset with its dissimilarities computed anew from its objects, as in `load`."""
    objects = dataset.objects
    if objects is None:
        raise InputError("This is a ready matrix. To compute one, open the objects themselves.")
    dataset = replace(dataset, sources=dataset.sources + recipe.sources)
    recipe = recipe_for(objects, recipe.measure, recipe.steps, **recipe.settings)
    with naming(lambda index: quoted(dataset.names[index])):
        found = _as_planned(objects, recipe, landmarks, progress)
    notes = [note for note in dataset.notes if not tells_exactness(note)]
    notes = list(renewed(notes, "measure", recipe_notes(objects, dataset.names, recipe)))
    if approximation := approximation_of(found):
        notes.append(approximation.sentence)
    elif len(dataset) > limits.PATIENT_MEASURING.most:
        notes.append(exact_note(len(dataset)))
    return replace(
        dataset, dissimilarities=found, recipe=recipe, kind="distance", notes=tuple(notes)
    )


def _as_planned(
    objects: Objects, recipe: Recipe, landmarks: Landmarks, progress: Progress
) -> Dissimilarities:
    streamed = landmarks is ON_DEMAND
    plan = plan_for(objects, recipe, None if streamed else landmarks, within(progress, 0, 0))
    if streamed and (plan.refusal or plan.n_bytes > _MOST_HELD_BYTES):
        lazy = measured_on_demand(objects, recipe)
        lazy.measurer.comparison(progress)
        return lazy
    if plan.refusal:
        raise InputError(plan.refusal)
    if plan.landmarks is None:
        return DenseMatrix(dissimilarities_of(objects, recipe, progress))
    return by_landmarks(measured_on_demand(objects, recipe), plan.landmarks, progress)
