"""What a user should know about how their objects were compared."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from explorer.core.wording import counted, listed
from explorer.data.measures import (
    measure_key,
    measure_of,
)
from explorer.data.measures.costs import cost_table, levels_on_a_line, resolved_costs
from explorer.data.measures.images import common_shape
from explorer.data.measures.tabulating import common_length
from explorer.data.objects import Objects
from explorer.data.objects.items import cells, is_table, lengths
from explorer.data.objects.preparation import STEPS
from explorer.data.objects.spectra import common_grid, is_curve
from explorer.data.recipes.defaults import units_differ
from explorer.data.recipes.recipe import Recipe


def recipe_notes(objects: Objects, names: Sequence[str], recipe: Recipe) -> tuple[str, ...]:
    notes = (
        _standardised(objects, recipe),
        _unknown(objects, recipe),
        _empty(objects, names),
        _resampled(objects, recipe),
    )
    return tuple(note for note in notes if note)


def recipe_repairs(objects: Objects, recipe: Recipe) -> list[str]:
    """What was filled in or resampled so that the objects could be compared."""
    return [note for note in (_unknown(objects, recipe), _resampled(objects, recipe)) if note]


def _standardised(objects: Objects, recipe: Recipe) -> str:
    if objects.kind != "features" or "standardise" not in recipe.steps:
        return ""
    reason = ", as their spreads differ widely" if units_differ(objects) else ""
    return f"The features were standardised to mean 0 and standard deviation 1{reason}."


def _unknown(objects: Objects, recipe: Recipe) -> str:
    if "fill" not in recipe.steps and recipe.measure != "gower":
        return ""
    count = sum(int(np.isnan(item).sum()) for item in objects.items)
    if not count:
        return ""
    if "fill" not in recipe.steps:
        remedy = "Each pair of objects is compared on the columns that are known for both"
    elif objects.kind == "series" or (objects.kind == "spectra" and is_curve(objects)):
        remedy = "Gaps were bridged by straight lines"
    else:
        remedy = "Each was filled with the usual value of its column"
    return f"The objects have {counted(count, 'unknown value')}. {remedy}."


def _empty(objects: Objects, names: Sequence[str]) -> str:
    if objects.kind in ("counts", "spectra") and is_table(objects):
        empty, state = np.flatnonzero(~cells(objects).any(axis=1)), "all zero"
    elif objects.kind in ("sequences", "texts", "spectra"):
        empty, state = np.flatnonzero([len(item) == 0 for item in objects.items]), "empty"
    else:
        return ""
    if not len(empty):
        return ""
    verb = "is" if len(empty) == 1 else "are"
    return f"{listed([names[index] for index in empty.tolist()])} {verb} {state}."


def _resampled(objects: Objects, recipe: Recipe) -> str:
    if objects.kind == "images" and not callable(recipe.measure):
        rows, columns, _ = common_shape(objects)
        if any(image.shape[:2] != (rows, columns) for image in objects.items):
            return f"The images were compared at a size of {columns} by {rows} pixels."
    by_position = not callable(recipe.measure) and recipe.measure != "dtw"
    if objects.kind == "series" and by_position and np.ptp(lengths(objects)):
        return f"The series were stretched or squeezed to {common_length(objects):,} steps each."
    if objects.kind == "spectra" and not is_table(objects) and is_curve(objects):
        grid = common_grid(objects)
        if not all(np.array_equal(np.sort(item[:, 0]), grid) for item in objects.items):
            return (
                f"The spectra were compared at {len(grid):,} common positions from {grid[0]:g} to "
                f"{grid[-1]:g}."
            )
    return ""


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


def symbol_levels(recipe: Recipe) -> dict[str, float] | None:
    """Each symbol's level, if the substitution costs are those of points on a line.

    Levels rise in the table's order, and the median symbol is at 0.
    """
    costs = recipe.settings.get("substitution")
    return None if costs is None else levels_on_a_line(cost_table(resolved_costs(costs)))
