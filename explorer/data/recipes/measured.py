"""Dissimilarities that are measured when they are asked for."""

import threading
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.geometry import Geometry
from explorer.core.matrix.blocks import Entries
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import Progress, Step, silent, within
from explorer.data.copies import identical_objects
from explorer.data.measures.blocks import (
    comparison_of,
    entry_type,
    fill_between,
    new_matrix,
    small_block,
)
from explorer.data.measures.measure import Comparison
from explorer.data.objects import Objects, picked
from explorer.data.recipe import Recipe
from explorer.data.recipes.preparation import Prepared, prepared_by


@dataclass(frozen=True, eq=False)
class Measurer:
    """Objects as they were read, and a checked recipe. It is set up once, when first needed."""

    objects: Objects
    recipe: Recipe
    learnt_from: Indices | None = None
    """The only objects that the recipe may learn from, in place of those that it says itself."""
    _made: dict[str, Any] = field(default_factory=dict, init=False, repr=False)
    _turn: Any = field(default_factory=threading.RLock, init=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        recipe = replace(self.recipe, settings=dict(self.recipe.settings))
        return Measurer, (self.objects, recipe, self.learnt_from)

    def prepared(self, progress: Progress = silent) -> Prepared:
        with self._turn:
            if "prepared" not in self._made:
                self._made["prepared"] = self._prepare(progress)
        return self._made["prepared"]

    def _prepare(self, progress: Progress) -> Prepared:
        if self.learnt_from is None or len(self.learnt_from) == len(self.objects.items):
            return prepared_by(self.recipe, self.objects, progress)
        known = picked(self.objects, self.learnt_from)
        learnt = prepared_by(self.recipe, known, within(progress, 0, 0.5))
        return replace(learnt, objects=learnt.replay(self.objects, within(progress, 0.5, 1)))

    def comparison(self, progress: Progress = silent) -> Comparison:
        if "comparison" not in self._made:
            with self._turn:
                if "comparison" not in self._made:
                    ready = self.prepared(progress)
                    self._made["comparison"] = comparison_of(
                        ready.objects, ready.known, self.recipe, progress
                    )
        return self._made["comparison"]

    def between(self, rows: Indices, columns: Indices, progress: Progress = silent) -> Floats:
        comparison, n = self.comparison(progress), len(self.objects.items)
        dtype = entry_type(n, n)
        if not len(rows) or not len(columns):
            return np.empty((len(rows), len(columns)), dtype)
        entries = small_block(comparison, rows, columns)
        if entries is None:
            entries = new_matrix(len(rows), len(columns), dtype)
            fill_between(entries, comparison, rows, columns, progress, in_passing=True)
        for strip in row_blocks(*entries.shape):
            entries[strip][rows[strip, None] == columns] = 0
        return entries.astype(dtype, copy=False)

    def fill_columns(self, chosen: Indices, out: Floats, progress: Progress) -> None:
        """Measure all objects against the chosen ones, into `out`."""
        fill_between(out, self.comparison(progress), np.arange(len(out)), chosen, progress)
        out[chosen, np.arange(len(chosen))] = 0


@dataclass(frozen=True, eq=False)
class Measured(Dissimilarities):
    """The matrix of a measurer's objects, or of those in `objects`, without ever holding it."""

    measurer: Measurer
    objects: Indices | None = None

    def __len__(self) -> int:
        return len(self.measurer.objects.items if self.objects is None else self.objects)

    @property
    def pair_seconds(self) -> float:
        return self.measurer.comparison().typical_seconds

    @property
    def measured_by(self) -> Measurer:
        return self.measurer

    def block(
        self, rows: Indices | slice, columns: Indices | None = None, progress: Progress = silent
    ) -> Floats:
        across = self._numbers(slice(None) if columns is None else columns)
        return self.measurer.between(self._numbers(rows), across, progress)

    def read(self, rows: Indices, columns: Indices, progress: Progress, text: str) -> Floats:
        """Measure the block as one, which is quicker than in strips."""
        progress(Step(0, text))
        return self.block(rows, columns, lambda step: progress(Step(step.fraction, text)))

    def first_copies(self, progress: Progress, probes: Entries | None = None) -> Indices:
        return identical_objects(self.measurer.objects, progress)[self._numbers(slice(None))]

    def subset(self, objects: Indices) -> "Measured":
        return replace(self, objects=self._numbers(objects))

    def rows(self, objects: Indices, geometry: Geometry) -> Floats:
        entries = self.block(objects)
        return geometry.apply(entries, out=entries if entries.dtype == np.float32 else None)

    def _numbers(self, chosen: Indices | slice) -> Indices:
        if self.objects is not None:
            return self.objects[chosen]
        if isinstance(chosen, slice):
            return np.arange(*chosen.indices(len(self)))
        # The kernels do not check their indices.
        chosen = np.asarray(chosen, np.intp)
        if len(chosen) and not 0 <= chosen.min() <= chosen.max() < len(self):
            return np.arange(len(self))[chosen]
        return chosen


def measured_on_demand(objects: Objects, recipe: Recipe) -> Measured:
    """Return the objects' dissimilarities without measuring any yet."""
    return Measured(Measurer(objects, recipe))
