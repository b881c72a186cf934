"""Objects taken through the steps of their preparation, which can then be replayed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from explorer.core.arrays import Floats, reported_blocks
from explorer.core.progress import Progress, Step, silent, within
from explorer.data.measures.blocks import PREPARING, awaited
from explorer.data.objects import Objects
from explorer.data.objects.items import (
    cells,
    is_table,
    joined,
    picked,
    require_complete,
)
from explorer.data.objects.preparation import STEPS, Change, PreparationStep
from explorer.data.objects.spectra import common_grid, is_curve, on_grid


@dataclass(frozen=True, eq=False)
class Prepared:
    """Objects after their preparation, with all that it learnt from them."""

    objects: Objects
    grid: Floats | None
    changes: tuple[tuple[PreparationStep, Change], ...]
    known: Objects
    """Those that it learnt from, and a measure may learn from."""

    def replay(self, new: Objects, progress: Progress = silent) -> Objects:
        """Other objects of the same form, prepared in the same way."""
        require_complete(new)
        if self.grid is not None:
            new = awaited(partial(on_grid, new, self.grid), progress)
        for number, (step, change) in enumerate(self.changes):
            step.check(new)
            new = _applied(change, new, _stage(progress, number, len(self.changes)))
        return new


def prepared(
    objects: Objects,
    steps: Sequence[str],
    progress: Progress = silent,
    learnt_from: int | None = None,
) -> Prepared:
    """Learn and apply the steps. Spectra that are separate curves first get a common grid."""
    if learnt_from and learnt_from < (n := len(objects.items)):
        early, late = (picked(objects, part) for part in np.split(np.arange(n), [learnt_from]))
        learnt = prepared(early, steps, within(progress, 0, learnt_from / n))
        late = learnt.replay(late, within(progress, learnt_from / n, 1))
        return replace(learnt, objects=joined(learnt.objects, late))
    require_complete(objects)
    grid, changes = None, []
    if objects.kind == "spectra" and not is_table(objects) and is_curve(objects):
        grid = common_grid(objects)
        objects = awaited(partial(on_grid, objects, grid), progress)
    for number, step in enumerate(STEPS[key] for key in steps):
        step.check(objects)
        stage = _stage(progress, number, len(steps))
        change = awaited(partial(step.learn, objects), stage)
        objects = _applied(change, objects, stage)
        changes.append((step, change))
    return Prepared(objects, grid, tuple(changes), objects)


def _stage(progress: Progress, number: int, count: int) -> Progress:
    return within(progress, number / count, (number + 1) / count)


def _applied(change: Change, objects: Objects, progress: Progress) -> Objects:
    count = len(objects.items)
    if is_table(objects):
        table = cells(objects)
        changed = np.empty(table.shape)
        for part in reported_blocks(table.shape, progress, PREPARING):
            changed[part] = change(table[part])
        return replace(objects, items=changed)
    items = []
    for index, item in enumerate(objects.items):
        if index % 64 == 0:
            progress(Step(index / count, PREPARING))
        if objects.kind == "series":
            items.append(change(item))
        else:
            heights = change(item[None, :, 1])[0] if len(item) else item[:, 1]
            items.append(np.column_stack([item[:, 0], heights]))
    return replace(objects, items=items)
