"""What a user should know about how their objects were compared."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np

from explorer.core.wording import counted, listed
from explorer.data.kinds import kind_of
from explorer.data.measures import measure_key, measure_of
from explorer.data.measures.edit import cost_table, levels_on_a_line, resolved_costs
from explorer.data.measures.gaps import AVERAGING
from explorer.data.objects import Objects, is_table
from explorer.data.pretrained import has_extra, how_to_add
from explorer.data.recipe import Recipe, Setting
from explorer.data.recipes.preparation import STEPS


def recipe_notes(objects: Objects, names: Sequence[str], recipe: Recipe) -> tuple[str, ...]:
    """Tell of changed scales, unknown values, empty or poorly measured objects and resampling."""
    notes = (
        kind_of(objects).scaling_note(objects, recipe.steps),
        _unknown(objects, recipe),
        _empty(objects, names),
        _poorly_measured(objects, names),
        _resampled(objects, recipe),
        _missed_gain(objects, recipe),
    )
    return tuple(note for note in notes if note)


def _missed_gain(objects: Objects, recipe: Recipe) -> str:
    kind = kind_of(objects)
    model = kind.pretrained
    if not (model and recipe.measure == model.instead and kind.suits_pretrained(objects)):
        return ""
    return f"These objects are compared by {model.instead_by}. A pretrained model {model.gain}."


def advice_on_extra(objects: Objects | None, recipe: Recipe | None) -> str:
    """What the extra would gain here and how to add it, or "". No note holds it: it has a path."""
    gain = _missed_gain(objects, recipe) if objects and recipe else ""
    return f"{gain} {how_to_add()}" if gain and not has_extra() else ""


def recipe_repairs(objects: Objects, recipe: Recipe) -> list[str]:
    """What was filled in or resampled so that the objects could be compared."""
    return [note for note in (_unknown(objects, recipe), _resampled(objects, recipe)) if note]


def notes_on_lacking(new: Objects, recipe: Recipe) -> list[str]:
    """Say why new cases with gaps are far from all, if the recipe makes them so."""
    if _way_with_gaps(new, recipe) != AVERAGING:
        return []
    note = (
        "An unknown value counts as the average difference, so a case that lacks many may be "
        "flagged as unlike anything."
    )
    return [note] * kind_of(new).has_unknowns(new)


def _unknown(objects: Objects, recipe: Recipe) -> str:
    if not (way := _way_with_gaps(objects, recipe)):
        return ""
    count = sum(int(np.isnan(item).sum()) for item in objects.items)
    return f"The objects have {counted(count, 'unknown value')}. {way}." * bool(count)


def _way_with_gaps(objects: Objects, recipe: Recipe) -> str:
    """What becomes of unknown values; "" if they are refused, or left to a user's function."""
    kind, measure = kind_of(objects), measure_of(recipe.measure)
    if "fill" in recipe.steps:
        if kind.interpolator(objects):
            return "Gaps were bridged by straight lines"
        return "Each was filled with the usual value of its column"
    if measure.skips_unknown or recipe.settings.get("unknown") == "skip":
        return "Each pair of objects is compared on the columns that are known for both"
    return measure.unknown_rule or AVERAGING * (kind.allows_gaps and not callable(recipe.measure))


def _empty(objects: Objects, names: Sequence[str]) -> str:
    empty = np.flatnonzero(kind_of(objects).empty(objects))
    state = "all zero" if is_table(objects) else "empty"
    if not len(empty):
        return ""
    verb = "is" if len(empty) == 1 else "are"
    return f"{listed([names[index] for index in empty.tolist()])} {verb} {state}."


def _poorly_measured(objects: Objects, names: Sequence[str]) -> str:
    if (poor := kind_of(objects).poorly_measured(objects, objects)) is None:
        return ""
    count = len(poor.objects)
    return (
        f"{counted(count, 'object')} {'has' if count == 1 else 'have'} {poor.fault}: "
        f"{listed([names[index] for index in poor.objects.tolist()], 20)}. {poor.harm}"
    )


def _resampled(objects: Objects, recipe: Recipe) -> str:
    measure = None if callable(recipe.measure) else recipe.measure
    return kind_of(objects).resampling_note(objects, measure)


def describe(recipe: Recipe) -> str:
    """Word a recipe in one sentence, such as "Square root, baseline removed, then Bray-Curtis."."""
    measure = measure_of(measure_key(recipe.measure))
    changed = [
        _setting_text(setting, value)
        for setting in measure.settings
        if (value := recipe.settings.get(setting.key)) not in (None, setting.default)
    ]
    parts = preparation_words(recipe)
    parts.append(f"then {measure.title}" if parts else measure.title)
    sentence = ", ".join(parts) + (f" ({', '.join(changed)})" if changed else "")
    return f"{sentence[0].upper()}{sentence[1:]}."


def preparation_words(recipe: Recipe) -> list[str]:
    """The range and each step, as a sentence reports them."""
    ends = zip(("from", "to"), recipe.span, strict=True)
    span = " ".join(f"{word} {end:g}" for word, end in ends if np.isfinite(end))
    return [f"the range {span}"] * bool(span) + [STEPS[key].done for key in recipe.steps]


def _setting_text(setting: Setting, value: Any) -> str:
    if setting.form == "folder":
        value = PurePath(value).name
    title = setting.title
    if isinstance(value, str) and setting.choices.get(value, value) != value:
        return f"{title} {setting.choices[value]}".lower()
    if isinstance(value, int | float):
        return f"{title.lower()} {value:g}"
    return f"{title.lower()} from {value if isinstance(value, str) else 'a table'}"


def symbol_levels(recipe: Recipe) -> dict[str, float] | None:
    """Each symbol's level, if the substitution costs are those of points on a line.

    Levels rise in the table's order, and the median symbol is at 0.
    """
    costs = recipe.settings.get("substitution")
    if costs is None or recipe.measure == "om":
        return None
    return levels_on_a_line(cost_table(resolved_costs(costs)))
