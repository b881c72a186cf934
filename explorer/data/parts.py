"""The parts of objects that have a name: columns, taxa, and the peaks of spectra."""

from dataclasses import dataclass
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np

from explorer.core.arrays import Floats, Indices, Mask
from explorer.core.errors import InputError
from explorer.core.progress import Progress, silent
from explorer.data.axes import on_axis
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.kinds.spectra import is_curve
from explorer.data.kinds.spectrum_peaks import peaks_of
from explorer.data.objects import Objects, cells, is_table
from explorer.data.recipes.preparation import STEPS, prepared
from explorer.data.recipes.replaying import as_table
from explorer.data.taxonomy import is_lineage, short_names

_CLEANED: WeakKeyDictionary[Dataset, Objects] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Parts:
    """Runs of neighbouring columns in the objects' table, each with a name."""

    noun: str
    names: tuple[str, ...]
    edges: Indices
    """Part `i` has the columns from `edges[i]` to before `edges[i + 1]`."""
    amounts: Floats
    """How much each object has of each part, (objects, parts); for a category, its code."""
    is_amount: Mask
    """Whether a part's values have an order, as categories do not."""
    positions: Floats | None = None
    """Where the table's columns lie on the axis of spectra."""

    def __len__(self) -> int:
        return len(self.names)


def has_parts(data: Dataset) -> bool:
    """Tell whether the dissimilarities were measured from columns that the objects share."""
    return bool(data.objects and data.recipe and kind_of(data.objects).is_tabular)


def parts_of(data: Dataset, progress: Progress = silent) -> Parts:
    """Divide a table into its columns, and curves into peaks and the stretches between them."""
    if not has_parts(data):
        raise InputError(
            "These dissimilarities were not measured from columns, taxa or peaks, so there are "
            "none to rank. Open a table of measurements or counts, or the spectra themselves."
        )
    assert data.objects
    objects, kind = data.objects, kind_of(data.objects)
    if kind.has_axis and is_curve(objects):
        return _peaks_of(_cleaned(data, progress))
    table = (as_table(data) if kind.has_axis else None) or objects
    values, count = cells(table), len(table.items[0])
    names = tuple(kind.column_title(table, column) for column in range(count))
    noun = "peak" if kind.has_axis else kind.column_noun
    if table.lineages or 2 * sum(map(is_lineage, names)) > count:
        names, noun = short_names(names), "taxon"
    if is_composition(data):
        totals = np.nansum(values, axis=1, keepdims=True)
        values = values / np.where(totals > 0, totals, 1)
    is_amount = ~np.isin(np.arange(count), list(table.levels))
    return Parts(noun, names, np.arange(count + 1), values, is_amount, table.positions)


def is_composition(data: Dataset) -> bool:
    """Tell whether only the shares of a table's columns count, whatever a row's total."""
    assert data.objects and data.recipe
    plain = is_table(data.objects) and not (data.objects.levels or kind_of(data.objects).has_axis)
    return plain and not {"relative", "clr"}.isdisjoint(data.recipe.steps)


def portrayed(data: Dataset) -> Objects | None:
    """The objects from which types are described: as they were read, but spectra as one table."""
    if not (data.objects and kind_of(data.objects).has_axis):
        return data.objects
    return _cleaned(data, silent) if data.recipe and is_curve(data.objects) else as_table(data)


def _cleaned(data: Dataset, progress: Progress) -> Objects:
    """The curves without their baseline. Derivatives would show each band as two."""
    assert data.objects and data.recipe
    steps = data.recipe.steps
    if "baseline" in steps and not any(STEPS[s].is_signed or s == "peaks" for s in steps):
        table = as_table(data)
        assert table
        return table
    filling = ["fill"] * kind_of(data.objects).has_unknowns(data.objects)
    cleaning = [*filling, "smooth", "baseline", *["align"] * ("align" in steps)]
    if data not in _CLEANED:
        _CLEANED[data] = prepared(data.objects, cleaning, progress, span=data.recipe.span).objects
    return _CLEANED[data]


def _peaks_of(curves: Objects) -> Parts:
    values = cells(curves)
    starts, tops, stops, places = peaks_of(curves)
    edges = np.unique(np.concatenate([[0, values.shape[1]], starts, stops])).astype(np.intp)
    top_of = dict(zip(starts.tolist(), tops.tolist(), strict=True))
    names = tuple(
        on_axis(curves.axis, *places[[top_of[start]] if start in top_of else [start, stop - 1]])
        for start, stop in pairwise(edges.tolist())
    )
    amounts = np.add.reduceat(values, edges[:-1], axis=1)
    return Parts("peak", names, edges, amounts, np.ones(len(names), bool), curves.positions)
