"""From objects to dissimilarities: choosing a recipe, following it, and replaying it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.dissimilarities import DenseMatrix, Dissimilarities
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent, within
from explorer.core.wording import listed, quoted
from explorer.data.dataset import Dataset
from explorer.data.measures import (
    MeasureName,
    checked_settings,
    measure_key,
    measure_of,
    plain_name,
)
from explorer.data.measures.blocks import fill, new_matrix
from explorer.data.measures.comparing import comparison_of
from explorer.data.measures.costs import cost_table, levels_on_a_line, resolved_costs
from explorer.data.measures.tabulating import tabulated
from explorer.data.objects import KIND_TITLES, ObjectKind, Objects
from explorer.data.objects.conforming import conformed
from explorer.data.objects.items import is_table, joined, naming, picked
from explorer.data.objects.preparation import STEPS
from explorer.data.objects.prepared import Prepared, prepared
from explorer.data.recipes.approximating import (
    approximation_of,
    by_landmarks,
    exact_note,
    tells_exactness,
)
from explorer.data.recipes.defaults import default_measure, default_steps
from explorer.data.recipes.measured import Measured, measured_on_demand
from explorer.data.recipes.notes import recipe_notes
from explorer.data.recipes.planning import FEW_OBJECTS, Landmarks, plan_for
from explorer.data.recipes.recipe import Recipe

_OTHER_STEP_NAMES = {"standardize": "standardise", "znormalize": "znormalise"}
ON_DEMAND: Any = object()
"""For `landmarks`, where each pair is read once: a matrix too large to hold is left unmeasured."""
_MOST_HELD_BYTES = 2e9
_PREPARING = 0.03
_PREPARED: WeakKeyDictionary[Dataset, Prepared] = WeakKeyDictionary()


def default_recipe(objects: Objects, measure: MeasureName | None = None) -> Recipe:
    """The measure that suits the objects, or the one named, with the preparation that suits it."""
    return recipe_for(objects, measure)


def recipe_for(
    objects: Objects,
    measure: MeasureName | None = None,
    prepare: str | Sequence[str] | None = None,
    **settings: Any,
) -> Recipe:
    """A checked recipe. What is None gets its default; `prepare=()` means no preparation.

    Steps are applied in the order given, which may also be a text such as "sqrt, relative".
    """
    key = measure_key(default_measure(objects) if measure is None else measure, objects.kind)
    if prepare is None:
        prepare = default_steps(objects, key)
    elif isinstance(prepare, str):
        prepare = [name for name in prepare.split(",") if plain_name(name) not in ("", "none")]
    steps = tuple(dict.fromkeys(_step_key(name, objects.kind) for name in prepare))
    return Recipe(key, checked_settings(key, settings), steps)


def _step_key(name: str, kind: ObjectKind) -> str:
    fitting = [key for key, step in STEPS.items() if kind in step.kinds]
    titles = {plain_name(step.title): key for key, step in STEPS.items()}
    key = (titles | _OTHER_STEP_NAMES).get(plain_name(name), plain_name(name))
    if key not in fitting:
        remedy = f"Use any of {listed(fitting, len(fitting))}" if fitting else "They need none"
        raise InputError(
            f"There is no preparation {quoted(str(name))} for {KIND_TITLES[kind].lower()}. "
            f"{remedy}."
        )
    return key


def dissimilarities_of(objects: Objects, recipe: Recipe, progress: Progress = silent) -> Floats:
    """The square matrix of a checked recipe."""
    out = new_matrix(len(objects.items), len(objects.items))
    # A step takes an object about as long as comparing it with a few hundred others.
    effort = len(recipe.steps) * (10 if objects.kind == "series" else 200)
    start = effort / (effort + len(out) / 2)
    ready = prepared(objects, recipe.steps, within(progress, 0, start), recipe.learnt_from)
    comparing = within(progress, start, 1)
    fill(out, comparison_of(ready.objects, ready.known, recipe, comparing), True, comparing)
    return out


def _prepared_once(dataset: Dataset, progress: Progress = silent) -> Prepared:
    """Learnt from the objects when first needed, so that a saved study need not hold it."""
    assert dataset.objects is not None
    source = getattr(dataset.dissimilarities, "source", None)
    if isinstance(source, Measured) and source.measurer.objects is dataset.objects:
        return source.measurer.prepared(progress)
    if dataset not in _PREPARED:
        recipe = dataset.recipe or Recipe("")
        _PREPARED[dataset] = prepared(dataset.objects, recipe.steps, progress, recipe.learnt_from)
    return _PREPARED[dataset]


def measured(
    dataset: Dataset, recipe: Recipe, progress: Progress = silent, landmarks: Landmarks = "auto"
) -> Dataset:
    """The dataset with its dissimilarities computed anew from its objects, as in `load`."""
    objects = dataset.objects
    if objects is None:
        raise InputError("This is a ready matrix. To compute one, open the objects themselves.")
    recipe = recipe_for(objects, recipe.measure, recipe.steps, **recipe.settings)
    with naming(lambda index: quoted(dataset.names[index])):
        found = _as_planned(objects, recipe, landmarks, progress)
    earlier = recipe_notes(objects, dataset.names, dataset.recipe) if dataset.recipe else ()
    notes = [note for note in dataset.notes if note not in earlier and not tells_exactness(note)]
    notes += recipe_notes(objects, dataset.names, recipe)
    if approximation := approximation_of(found):
        notes.append(approximation.sentence)
    elif len(dataset) > FEW_OBJECTS:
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


def to_training(
    dataset: Dataset,
    new_objects: Objects,
    columns: Indices | Sequence[int] | None = None,
    progress: Progress = silent,
    names: Sequence[str] = (),
) -> Floats:
    """The dissimilarities of new objects (rows) to the dataset's, or to those in `columns`.

    All that the recipe learns comes from the dataset, so no new object affects another. `names`
    serve in refusals.
    """
    known, recipe = dataset.objects, dataset.recipe
    if known is None or recipe is None:
        raise InputError(
            "The known objects came as a ready matrix, so their measure is unknown. Give the new "
            "objects' dissimilarities to them."
        )
    chosen = np.arange(len(dataset)) if columns is None else np.asarray(columns, np.intp)
    out = new_matrix(len(new_objects.items), len(chosen))
    if not out.size:
        return out
    learnt = _prepared_once(dataset, within(progress, 0, _PREPARING))
    with naming(lambda index: f"New object {quoted(names[index]) if names else index + 1}"):
        new = conformed(new_objects, known)
        new = learnt.replay(new, within(progress, _PREPARING, 2 * _PREPARING))
        both = joined(new, picked(learnt.objects, chosen))
        comparing = within(progress, 2 * _PREPARING, 1)
        fill(out, comparison_of(both, learnt.known, recipe, comparing), False, comparing)
    return out


def describe(recipe: Recipe) -> str:
    """One short sentence, such as "Square root, baseline removed, then Bray-Curtis."."""
    measure = measure_of(measure_key(recipe.measure))
    changed = [
        _setting_text(setting.title, value)
        for setting in measure.settings
        if (value := recipe.settings.get(setting.key)) not in (None, setting.default)
    ]
    parts = [STEPS[key].done for key in recipe.steps]
    parts.append(f"then {measure.title}" if parts else measure.title)
    sentence = ", ".join(parts) + (f" ({', '.join(changed)})" if changed else "")
    return f"{sentence[0].upper()}{sentence[1:]}."


def _setting_text(title: str, value: Any) -> str:
    if isinstance(value, int | float):
        return f"{title.lower()} {value:g}"
    return f"{title.lower()} from {value if isinstance(value, str) else 'a table'}"


def as_table(dataset: Dataset) -> Objects | None:
    """Prepared features, counts or spectra as one table; None for other objects."""
    objects = dataset.objects
    if objects is None or objects.kind not in ("features", "counts", "spectra"):
        return None
    if not is_table(objects) and any(item is None for item in objects.items):
        present = np.flatnonzero([item is not None for item in objects.items])
        if not len(present):
            return None
        ready = prepared(picked(objects, present), ()).objects
        table = tabulated(ready, ready)
        rows = np.full((len(dataset), len(table.items[0])), np.nan)
        rows[present] = table.items
        return replace(table, items=rows)
    learnt = _prepared_once(dataset)
    return tabulated(learnt.objects, learnt.known)


def symbol_levels(recipe: Recipe) -> dict[str, float] | None:
    """Each symbol's level, if the substitution costs are those of points on a line.

    Levels rise in the table's order, and the median symbol is at 0.
    """
    costs = recipe.settings.get("substitution")
    return None if costs is None else levels_on_a_line(cost_table(resolved_costs(costs)))
