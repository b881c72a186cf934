"""Patch processing: accuracy against training on the whole matrix, and time and memory by size.

Name some parts to run only those: chromosomes, suite, adding, size.
"""

import sys
import time
import tracemalloc

import numpy as np
from sklearn.model_selection import StratifiedKFold

from explorer import RelationalGLVQ, RelationalNeuralGas, Study
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects
from explorer.data.recipes.measured import measured_on_demand
from explorer.data.recipes.measuring import recipe_for
from tests.benchmarks.harness import reference, report, shuffled_suite_set
from tests.benchmarks.large_data import strings


def by_fit(D, y, size):
    return RelationalGLVQ(patch_size=size).fit(D, y)


def by_partial_fit(D, y, size):
    estimator = RelationalGLVQ(patch_size=size)
    for start in range(0, len(y), size):
        estimator.partial_fit(D[start : start + size, : start + size], y[start : start + size])
    return estimator


def by_adding(D, y, size):
    """A study of the first objects gets the last `size` of them."""
    import pandas as pd

    names, n = tuple(f"o{at}" for at in range(len(y))), len(y) - size
    study = Study(Dataset("", names[:n], DenseMatrix(D[:n, :n]), tuple(y[:n].tolist())))
    study.train(RelationalGLVQ())
    study.add_objects(pd.DataFrame(D[n:], names[n:], names).assign(label=y[n:]))
    return study.model


def accuracy(D, y, learn, size, by_class, folds, repeats=None):
    scores = []
    for train, test in list(StratifiedKFold(folds).split(D, y))[:repeats]:
        train = train[np.argsort(y[train], kind="stable")] if by_class else train
        model = learn(D[np.ix_(train, train)], y[train], size)
        scores.append((model.predict(D[np.ix_(test, train)]) == y[test]).mean())
    return f"{np.mean(scores):.3f}"


def chromosomes():
    D, y, _ = shuffled_suite_set("chromosomes")
    report("chromosomes, 10-fold, whole matrix", accuracy(D, y, by_fit, None, False, 10))
    for learn in (by_fit, by_partial_fit):
        for order in ("shuffled", "sorted"):
            found = accuracy(D, y, learn, 500, order == "sorted", 10)
            report(f"  patches of 500, {learn.__name__[3:]}, {order}", found, "at least 0.94")


def suite():
    print("5-fold, patches of a tenth of the set: whole matrix, fit, partial_fit sorted by class")
    for path in sorted((reference() / "data" / "suite").glob("*.npz")):
        D, y, _ = shuffled_suite_set(path.stem)
        if len(y) > 400 and path.stem != "chromosomes":
            ways = ((by_fit, None), (by_fit, len(y) // 10), (by_partial_fit, len(y) // 10))
            found = (accuracy(D, y, learn, size, True, 5) for learn, size in ways)
            report(f"  {path.stem}", "  ".join(found))


def adding():
    D, y, _ = shuffled_suite_set("chromosomes")
    report("chromosomes, 3 of 10 folds, whole matrix", accuracy(D, y, by_fit, None, False, 10, 3))
    for order in ("shuffled", "sorted"):
        found = accuracy(D, y, by_adding, 500, order == "sorted", 10, 3)
        report(f"  the last 500 added to a study, {order}", found)


def size():
    for estimator in (RelationalGLVQ(patch_size=500), RelationalNeuralGas(30, patch_size=500)):
        figures = []
        for n in (10_000, 100_000):
            texts, labels = strings(n)
            objects = Objects("sequences", texts)
            data = measured_on_demand(objects, recipe_for(objects))
            data.block(slice(50))
            tracemalloc.start()
            start = time.process_time()
            estimator.fit(data, labels)
            figures.append((time.process_time() - start, tracemalloc.get_traced_memory()[1] / 1e6))
            tracemalloc.stop()
            unseen = np.setdiff1d(np.arange(0, n, n // 1000), estimator._held)
            rows = data.block(unseen, estimator._held)
            right = (estimator._local.predict(rows) == np.array(labels)[unseen]).mean()
            found = "{:.1f} s of CPU, {:.0f} MB".format(*figures[-1])
            report(f"{type(estimator).__name__}, {n:,} strings", f"{found}, accuracy {right:.3f}")
        ratios = "{:.1f}x the time, {:.1f}x the memory".format(*np.divide(*figures[::-1]))
        report("  for 10x the objects", ratios, "at most 12x each")


if __name__ == "__main__":
    for part in (chromosomes, suite, adding, size):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
