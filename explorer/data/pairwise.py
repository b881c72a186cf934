"""Dissimilarities of plain Python lists and arrays."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.data.measures import MEASURES, MeasureName, checked_settings, measure_key
from explorer.data.measures.blocks import fill, new_matrix
from explorer.data.measures.comparing import comparison_of
from explorer.data.objects import Objects
from explorer.data.objects.items import UnfitObject, naming, picked, require_complete
from explorer.data.recipes.recipe import Recipe


def pairwise(
    objects: Iterable[Any],
    others: Iterable[Any] | None = None,
    measure: MeasureName = "edit",
    indel: float = 1.0,
    substitution: Any = None,
    *,
    window: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Floats:
    """The dissimilarities among `objects`, or of `objects` (rows) to `others` (columns).

    `measure` is "edit", "dtw", "ncd", a metric of SciPy's such as "braycurtis", another key of
    `MEASURES`, or any function of two objects. `substitution` is `{(a, b): cost}`, the path of a
    table or the name of a BLOSUM matrix. Nothing is prepared. What a measure learns, such as
    Gower's ranges, comes from `others` if there are any.

    >>> pairwise(["kitten", "sitting"]).tolist()
    [[0.0, 3.0], [3.0, 0.0]]
    """
    key = measure_key(measure)
    settings |= {"indel": None if indel == 1 else indel, "substitution": substitution}
    recipe = Recipe(key, checked_settings(key, settings | {"window": window}))
    rows, columns = _listed(objects), [] if others is None else _listed(others)
    out = new_matrix(len(rows), len(rows if others is None else columns))
    if not out.size:
        return out

    def name(index: int) -> str:
        other = index - len(rows)
        return f"Object {index + 1}" if other < 0 else f"Object {other + 1} of the others"

    with naming(name):
        both = _as_objects(rows + columns, key)
        known = both if others is None else picked(both, np.arange(len(rows), len(both.items)))
        fill(out, comparison_of(both, known, recipe, progress), others is None, progress)
    return out


def _listed(objects: Any) -> list[Any]:
    if isinstance(objects, str | bytes) or not isinstance(objects, Iterable):
        raise InputError('Give the objects as a list, such as ["ACGT", "AGT"], or as an array.')
    # Iterating over a data frame would give the names of its columns.
    return list(objects.to_numpy() if hasattr(objects, "to_numpy") else objects)


def _as_objects(items: list[Any], key: MeasureName) -> Objects:
    if callable(key):
        return Objects("texts", items)
    kinds = MEASURES[key].kinds
    if "texts" in kinds or ("sequences" in kinds and isinstance(items[0], str)):
        allowed = (str, bytes, list, tuple, np.ndarray) if key == "edit" else (str, bytes)
        for index, item in enumerate(items):
            if not isinstance(item, allowed):
                raise UnfitObject(index, f'is not text, which "{key}" compares. Use str() on it.')
        if key == "edit":
            items = [item.tolist() if isinstance(item, np.ndarray) else item for item in items]
        return Objects("sequences", items)
    arrays = [_numbers(index, item, key) for index, item in enumerate(items)]
    if key == "dtw":
        objects = Objects("series", [a[:, None] if a.ndim == 1 else a for a in arrays])
        fits = [a.ndim == 2 and a.shape[1] == objects.items[0].shape[-1] for a in objects.items]
        form = "a list of values, or a table (steps, channels) with the same channels as the rest"
    elif key == "peaks":
        objects = Objects("spectra", [_peak_list(array) for array in arrays])
        fits = [a.ndim == 2 and a.shape[1] == 2 for a in objects.items]
        form = "a list of masses, or of pairs of a mass and a height"
    elif key == "shifted":
        fits = [
            a.ndim > 1 and a.shape[2:] in ((), (3,)) and np.array_equal(a, a.round().clip(0, 255))
            for a in arrays
        ]
        objects = Objects("images", [np.nan_to_num(a).astype(np.uint8) for a in arrays])
        form = "an image, (rows, columns) or (rows, columns, 3), of whole numbers from 0 to 255"
    else:
        fits = [a.shape == arrays[0].shape for a in arrays]
        objects = Objects("features", np.reshape(arrays, (len(arrays), -1)) if all(fits) else [])
        form = f"as many values as the first object, which has {arrays[0].size:,}"
    if not all(fits):
        raise UnfitObject(fits.index(False), f'does not fit the measure "{key}". Give {form}.')
    require_complete(objects)
    return objects


def _numbers(index: int, item: Any, key: str) -> Floats:
    try:
        return np.asarray(item, np.float64)
    except (TypeError, ValueError):
        raise UnfitObject(
            index, f'is not made of numbers, which "{key}" compares. Give numbers alone.'
        ) from None


def _peak_list(array: Floats) -> Floats:
    return np.column_stack([array, np.ones(len(array))]) if array.ndim == 1 else array
