"""From objects to dissimilarities by a recipe: all pairs, landmarks, or on demand."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.files import fingerprints
from explorer.core.matrix import limits
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import Progress, silent, within
from explorer.core.wording import listed, quoted
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.kinds.kind import Kind
from explorer.data.measures import (
    MeasureName,
    checked_settings,
    embedded,
    measure_key,
    measure_of,
    plain_name,
    stages_of,
)
from explorer.data.measures.blocks import comparison_of, fill, new_matrix
from explorer.data.notes import renewed
from explorer.data.objects import Objects, naming
from explorer.data.recipe import RANGE, Recipe
from explorer.data.recipes.measured import measured_on_demand
from explorer.data.recipes.notes import recipe_notes
from explorer.data.recipes.planning import (
    Landmarks,
    Plan,
    approximation_of,
    by_landmarks,
    exact_note,
    plan_for,
    tells_exactness,
)
from explorer.data.recipes.preparation import STEPS, prepared_by

_OTHER_STEP_NAMES = {"standardize": "standardise", "znormalize": "znormalise"}
ON_DEMAND: Any = object()
"""For `landmarks`, where each pair is read once: a matrix too large to hold is left unmeasured."""
_MOST_HELD_BYTES = 2e9


def recipe_for(
    objects: Objects,
    measure: MeasureName | None = None,
    prepare: str | Sequence[str] | None = None,
    **settings: Any,
) -> Recipe:
    """Make a checked recipe. What is None gets its default; `prepare=()` means no preparation.

    Steps are applied in the order given, which may also be a text such as "sqrt, relative".
    """
    kind = kind_of(objects)
    if isinstance(prepare, str):
        prepare = [name for name in prepare.split(",") if plain_name(name) not in ("", "none")]
    steps = tuple(dict.fromkeys(_step_key(name, kind) for name in prepare or ()))
    given = {name for name, value in settings.items() if value is not None}
    given -= {end.key for end in RANGE}
    automatic = measure is None and prepare is None and not given
    if measure is None:
        # After centred log-ratios this is Aitchison's distance, and after SNV it is correlation's.
        is_signed = any(STEPS[step].is_signed for step in steps)
        measure = "euclidean" if is_signed else kind.default_measure(objects)
        # A setting that the default lacks, such as indel, asks for the measure that has it.
        offered = {k: {s.key for s in measure_of(k).settings} for k in (measure, *kind.measures)}
        measure = next((k for k, keys in offered.items() if given <= keys), measure)
    key = measure_key(measure, kind)
    if prepare is None:
        steps = _default_steps(objects, key)
    checked = checked_settings(key, settings, RANGE * kind.has_axis)
    tables = (settings.get(name) for name, value in checked.items() if isinstance(value, Mapping))
    files = (table for table in tables if isinstance(table, str | PathLike))
    return Recipe(key, checked, steps, sources=fingerprints(*files), automatic=automatic)


def _default_steps(objects: Objects, measure: MeasureName) -> tuple[str, ...]:
    if callable(measure) or measure_of(measure).takes_unknown:
        return ()
    kind = kind_of(objects)
    needs_filling = not kind.allows_gaps and kind.has_unknowns(objects)
    return ("fill",) * needs_filling + kind.default_steps(objects, measure)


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


def dissimilarities_of(objects: Objects, recipe: Recipe, progress: Progress = silent) -> Floats:
    """Compute the square matrix by a checked recipe."""
    out = new_matrix(len(objects.items), len(objects.items))
    # A step takes an object about as long as comparing it with a few hundred others.
    effort = len(recipe.steps) * (200 if kind_of(objects).is_tabular else 10)
    start = effort / (effort + len(out) / 2)
    ready = prepared_by(recipe, objects, within(progress, 0, start))
    comparing = within(progress, start, 1)
    fill(out, comparison_of(ready.objects, ready.known, recipe, comparing), True, comparing)
    return out


def measured(
    dataset: Dataset, recipe: Recipe, progress: Progress = silent, landmarks: Landmarks = "auto"
) -> Dataset:
    """Compute a dataset's dissimilarities anew from its objects, as `load` does."""
    objects = dataset.objects
    if objects is None:
        raise InputError("This is a ready matrix. To compute one, open the objects themselves.")
    dataset = replace(dataset, sources=dataset.sources + recipe.sources)
    checked = recipe_for(objects, recipe.measure, recipe.steps, **recipe.settings)
    recipe = replace(checked, automatic=recipe.automatic)
    with naming(lambda index: quoted(dataset.names[index])):
        objects, found = _as_planned(objects, recipe, landmarks, progress)
    notes = [note for note in dataset.notes if not tells_exactness(note)]
    notes = list(renewed(notes, "measure", recipe_notes(objects, dataset.names, recipe)))
    if approximation := approximation_of(found):
        notes.append(approximation.sentence)
    elif len(dataset) > limits.PATIENT_MEASURING.most:
        notes.append(exact_note(len(dataset)))
    return replace(
        dataset,
        objects=objects,
        dissimilarities=found,
        recipe=recipe,
        kind="distance",
        notes=tuple(notes),
    )


def _as_planned(
    objects: Objects, recipe: Recipe, landmarks: Landmarks, progress: Progress
) -> tuple[Objects, Dissimilarities]:
    """Return the objects, with any embeddings that the recipe needs, and their dissimilarities."""
    streamed = landmarks is ON_DEMAND
    plan = plan_for(objects, recipe, None if streamed else landmarks, within(progress, 0, 0))
    on_demand = streamed and (plan.refusal or plan.n_bytes > _MOST_HELD_BYTES)
    if plan.refusal and not on_demand:
        raise InputError(plan.refusal)
    if plan.is_slow and not on_demand:
        logging.getLogger("explorer").warning(_notice(plan))
    embedding, progress = stages_of(recipe, progress)
    objects = embedded(objects, objects, recipe, embedding)
    lazy = measured_on_demand(objects, recipe)
    if on_demand:
        lazy.measurer.comparison(progress)
        return objects, lazy
    if plan.landmarks is None:
        return objects, DenseMatrix(dissimilarities_of(objects, recipe, progress))
    return objects, by_landmarks(lazy, plan.landmarks, progress)


def _notice(plan: Plan) -> str:
    """Tell a script or a command of a long wait. The window asks before it begins."""
    if (quicker := plan.quicker) is None:
        return plan.sentence
    settings = "".join(f" and {key}={value}" for key, value in quicker.settings.items())
    return (
        f"{plan.sentence} A quicker way is {plan.offer}: set measure to "
        f"{quoted(str(quicker.measure))}{settings}."
    )
