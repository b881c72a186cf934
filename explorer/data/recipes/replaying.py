"""Using again what a dataset's recipe learnt: for new objects, and to show the known ones."""

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from explorer.core.arrays import Floats, Indices
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent, within
from explorer.core.wording import quoted
from explorer.data.dataset import Dataset
from explorer.data.kinds import conformed, kind_of
from explorer.data.measures import embedded
from explorer.data.measures.blocks import comparison_of, fill, new_matrix
from explorer.data.objects import Objects, is_table, joined, naming, picked
from explorer.data.recipe import Recipe
from explorer.data.recipes.preparation import Prepared, prepared, prepared_by

_PREPARING = 0.03
_PREPARED: WeakKeyDictionary[Dataset, Prepared] = WeakKeyDictionary()


def _prepared_once(dataset: Dataset, progress: Progress = silent) -> Prepared:
    """Prepare the objects when first needed, so that a saved study need not hold the result."""
    assert dataset.objects is not None
    measurer = dataset.dissimilarities.measured_by
    if measurer is not None and measurer.objects is dataset.objects:
        return measurer.prepared(progress)
    if dataset not in _PREPARED:
        _PREPARED[dataset] = prepared_by(dataset.recipe or Recipe(""), dataset.objects, progress)
    return _PREPARED[dataset]


def to_training(
    dataset: Dataset,
    new_objects: Objects,
    columns: Indices | Sequence[int] | None = None,
    progress: Progress = silent,
    names: Sequence[str] = (),
) -> Floats:
    """Measure new objects (rows) against the dataset's, or against those in `columns`.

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
    if not (len(new_objects.items) and len(chosen)):
        return new_matrix(len(new_objects.items), len(chosen))
    learnt = _prepared_once(dataset, within(progress, 0, _PREPARING))
    with naming(lambda index: f"New object {quoted(names[index]) if names else index + 1}"):
        new = embedded(conformed(new_objects, known), known, recipe, within(progress, 0, 0))
        return to_prepared(learnt, recipe, new, chosen, within(progress, _PREPARING, 1))


def to_prepared(
    learnt: Prepared, recipe: Recipe, new: Objects, columns: Indices, progress: Progress
) -> Floats:
    """Prepare new objects, in the form of the known ones, and measure them against some."""
    out, comparing = new_matrix(len(new.items), len(columns)), within(progress, _PREPARING, 1)
    new = learnt.replay(new, within(progress, 0, _PREPARING))
    both = joined(new, picked(learnt.objects, columns))
    fill(out, comparison_of(both, learnt.known, recipe, comparing), False, comparing)
    return out


def as_table(dataset: Dataset) -> Objects | None:
    """The prepared objects as one table; None unless their kind has columns."""
    objects = dataset.objects
    if objects is None or not kind_of(objects).is_tabular:
        return None
    if not is_table(objects) and any(item is None for item in objects.items):
        present = np.flatnonzero([item is not None for item in objects.items])
        if not len(present):
            return None
        ready = prepared(picked(objects, present), ()).objects
        table = kind_of(objects).tabulate(ready, ready)
        rows = np.full((len(dataset), len(table.items[0])), np.nan)
        rows[present] = table.items
        return replace(table, items=rows)
    learnt = _prepared_once(dataset)
    return kind_of(objects).tabulate(learnt.objects, learnt.known)
