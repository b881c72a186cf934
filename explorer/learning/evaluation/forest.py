"""The random forest baseline, which sees a table's raw values and no dissimilarities."""

import numpy as np

from explorer.core.arrays import Floats, Indices, row_blocks
from explorer.core.progress import Progress, Step
from explorer.data.dataset import Dataset
from explorer.data.kinds import kind_of
from explorer.data.objects import Objects, is_table
from explorer.learning.evaluation.trials import Fold

FOREST = "Random forest"
TREES = 100
_MOST_CATEGORIES = 32


def raw_table(data: Dataset) -> Objects | None:
    """Return the columns that were compared, as they were read; None unless they are a table."""
    objects = data.objects
    if objects is None or data.recipe is None:
        return None
    return objects if kind_of(objects).is_tabular and is_table(objects) else None


def random_forest(fold: Fold, progress: Progress) -> Indices:
    """Classify with a forest at the usual settings, untuned. It takes gaps as they are."""
    from explorer.learning.evaluation.decision_tree import Trees  # It imports numba.

    table = fold.table
    assert table
    known = _rows(table, fold.train)
    coding = _Coding(table, known)
    parts = row_blocks(len(fold.test), known.shape[1])
    asked = np.vstack([coding.apply(_rows(table, fold.test[part])) for part in parts])
    trees = Trees(coding.apply(known), fold.codes, asked)
    for grown in range(TREES):
        progress(Step(grown / TREES, "Growing the random forest"))
        trees.grow(fold.rng)
    return trees.votes.argmax(axis=1)


def _rows(table: Objects, objects: Indices) -> Floats:
    return np.array([table.items[index] for index in objects.tolist()], np.float64)


class _Coding:
    """Turns rows into the forest's columns, by what the training objects hold."""

    def __init__(self, table: Objects, known: Floats) -> None:
        self._numeric = np.setdiff1d(np.arange(known.shape[1]), list(table.levels))
        # Trees work in single precision, whose range is narrow.
        sizes = np.fmax.reduce(np.abs(known[:, self._numeric]), initial=0)
        self._units = np.where((sizes > 0) & ((sizes < 1) | (sizes > 1e30)), sizes, 1)
        self._categories = {}
        for column in table.levels:
            seen, counts = np.unique(known[:, column], return_counts=True)
            self._categories[column] = seen[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]]

    def apply(self, rows: Floats) -> Floats:
        """Keep the numbers, and give each common category a yes-or-no column."""
        parts = [(rows[:, self._numeric] / self._units).clip(-1e30, 1e30)]
        for column, categories in self._categories.items():
            cells = rows[:, [column]]
            parts.append(np.where(np.isnan(cells), np.nan, cells == categories[categories >= 0]))
        return np.hstack(parts, dtype=np.float32)
