"""Dissimilarities of plain Python lists and arrays."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from explorer.core.arrays import Floats
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.data.kinds import KINDS
from explorer.data.measures import MeasureName, checked_settings, embedded, measure_key, stages_of
from explorer.data.measures.blocks import comparison_of, fill, new_matrix
from explorer.data.objects import Objects, naming, picked
from explorer.data.recipe import Recipe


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
    """Compute the dissimilarities among plain Python objects, or between two lists of them.

    Nothing is prepared. What a measure learns, such as Gower's ranges, comes from `others` if
    there are any.

    Parameters
    ----------
    objects : iterable
        Strings, series, images or the rows of a table. They are the result's rows.
    others : iterable, optional
        The result's columns; by default, `objects` again.
    measure : str or callable
        "edit", "dtw", "ncd", a metric of SciPy's such as "braycurtis", another key of `MEASURES`,
        or any function of two objects.
    indel : float
        For "edit", the cost of an insertion or a deletion.
    substitution : mapping, str or Path, optional
        For "edit": `{(a, b): cost}`, the path of a table or the name of a BLOSUM matrix.
    window : int, optional
        For "dtw", how far one series may run ahead, beyond their difference in length.
    progress : callable, optional
        Receives each `Step`, and may raise `Cancelled`.
    **settings
        The measure's other settings.

    Returns
    -------
    ndarray of shape (n_objects, n_others)

    Raises
    ------
    InputError
        If the measure or a setting is unknown, or an object does not fit the measure.

    Examples
    --------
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
        embedding, progress = stages_of(recipe, progress)
        both = _as_objects(rows + columns, key)
        both = embedded(both, both, recipe, embedding)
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
        return Objects("", items)  # A function takes the items as they are, whatever their kind.
    suited = [kind for kind in KINDS.values() if key in kind.measures]
    kind = next((kind for kind in suited if kind.is_text == isinstance(items[0], str)), suited[0])
    objects = kind.from_python(items, key)
    kind.require_complete(objects)
    return objects
