"""Accuracy, speed and memory of the learners: `python -m tests.benchmarks.learning [PART ...]`.

All parts run by default. `speed` needs EXPLORER_PEER_PYTHON, an interpreter that has
proto-dist-ml. Times are CPU times on one thread.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_digits, load_wine
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from explorer import RelationalGLVQ, RelationalNeuralGas, Study, load
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.copies import copy_codes
from tests.benchmarks.harness import reference, report, shuffled_suite_set
from tests.benchmarks.large_data import write_strings

PEER_FOLDS = 5
SHUFFLES = 4


def fold_of_each(D, y):
    """Copies go to the fold of the first of them."""
    folds = np.empty(len(y), int)
    for fold, (_, test) in enumerate(StratifiedKFold(10, shuffle=True, random_state=0).split(y, y)):
        folds[test] = fold
    copies = copy_codes(DenseMatrix(D))
    return folds if copies is None else folds[np.unique(copies, return_index=True)[1][copies]]


def cross_validate(estimator, D, y, n_folds=10):
    """The median seconds of a fit, the mean accuracy, and the median number of prototypes."""
    folds, results = fold_of_each(D, y), []
    for fold in range(n_folds):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        among = D[np.ix_(train, train)]
        start = time.process_time()
        estimator.fit(among, y[train])
        seconds = time.process_time() - start
        accuracy = estimator.score(D[np.ix_(test, train)], y[test])
        results.append([seconds, accuracy, len(estimator.prototype_labels_)])
    seconds, accuracies, counts = np.transpose(results)
    return np.median(seconds), accuracies.mean(), np.median(counts)


def report_accuracy(what, estimator, D, y, target=""):
    seconds, accuracy, count = cross_validate(estimator, D, y)
    report(what, f"{accuracy:.4f}  {count:.0f} prototypes, {seconds:.2f} s a fit", target)
    return accuracy


def report_shuffles(what, estimator, target=""):
    """One shuffle of the chromosomes can differ from the next by half a point."""
    shuffles = (shuffled_suite_set("chromosomes", seed)[:2] for seed in range(SHUFFLES))
    seconds, accuracies, counts = np.transpose([cross_validate(estimator, *s) for s in shuffles])
    report(
        f"chromosomes, {SHUFFLES} shuffles, {what}",
        f"mean {accuracies.mean():.4f}, least {accuracies.min():.4f}  "
        f"{np.median(counts):.0f} prototypes, {np.median(seconds):.2f} s a fit",
        target,
    )


def glvq():
    report_shuffles("GLVQ, defaults", RelationalGLVQ(), "mean 0.970")


def gas():
    report_shuffles("neural gas", RelationalNeuralGas(66), "least 0.90; try for 0.911")


def exemplars():
    for k, target in [(1, "0.902"), (3, "0.950")]:
        nearest = RelationalGLVQ(3, k, "nearest", geometry="given")
        report_shuffles(f"3 a class, nearest exemplars, K={k}", nearest)
        report_shuffles(f"3 a class, optimised exemplars, K={k}", RelationalGLVQ(3, k), target)


def speed():
    python = os.environ.get("EXPLORER_PEER_PYTHON")
    if not python:
        sys.exit("Set EXPLORER_PEER_PYTHON to an interpreter that has proto-dist-ml.")
    D, y, _ = shuffled_suite_set("chromosomes")
    y = np.unique(y, return_inverse=True)[1]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "folds.npz"
        np.savez(path, D=D, y=y, folds=fold_of_each(D, y))
        output = subprocess.check_output(
            [python, Path(__file__).with_name("peer_rglvq.py"), path, str(PEER_FOLDS)],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        )
    times, accuracies = np.transpose(json.loads(output))
    peer = np.median(times)
    report(f"proto-dist-ml, {PEER_FOLDS} of 10 folds", f"{peer:.2f} s, {accuracies.mean():.4f}")
    for what, estimator, target in [
        ("3 prototypes a class, given", RelationalGLVQ(3, geometry="given"), "20x, as accurate"),
        ("every automatic choice", RelationalGLVQ(), "2x"),
    ]:
        seconds, accuracy, _ = cross_validate(estimator, D, y, PEER_FOLDS)
        report(what, f"{seconds:.2f} s, {accuracy:.4f}, {peer / seconds:.1f}x", target)


def memory():
    D, y, _ = shuffled_suite_set("chromosomes")
    for estimator in [
        RelationalGLVQ(),
        RelationalGLVQ(3, geometry="given"),
        RelationalGLVQ(3, n_exemplars=3),
        RelationalNeuralGas(),
        RelationalNeuralGas(66),
    ]:
        tracemalloc.start()
        estimator.fit(D, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        report(repr(estimator), f"{peak / (4 * D.size):.3f} float32 copies", "1.1")


def large():
    """Training through a study, on generated strings that are measured against landmarks."""
    with tempfile.TemporaryDirectory() as folder:
        for n in (25_000, 50_000, 100_000):
            study = Study(load(write_strings(Path(folder) / f"{n}.csv", n)))
            tracemalloc.start()
            start = time.process_time()
            study.train(RelationalGLVQ())
            seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            report(f"{n:,} strings", f"{seconds:.1f} s, {peak / 1e9:.2f} GB", "linear, within 2 GB")


def suite():
    names = sorted(path.stem for path in (reference() / "data" / "suite").glob("*.npz"))
    scores = [report_accuracy(n, RelationalGLVQ(), *shuffled_suite_set(n)[:2]) for n in names]
    report("mean over the suite", f"{np.mean(scores):.4f}", "0.930")


def others():
    """Sets from outside the suite, beside 1-NN on the same folds."""
    rng = np.random.default_rng(0)
    modes = rng.integers(60, size=900)
    scattered = 2 * rng.normal(size=(60, 6))[modes] + 0.7 * rng.normal(size=(900, 6))
    digits, wine = load_digits(), load_wine()
    for name, X, y, metric in [
        ("digits", digits.data, digits.target, "cityblock"),
        ("wine, standardised", scale(wine.data), wine.target, "euclidean"),
        ("3 classes of 20 modes each", scattered, modes % 3, "euclidean"),
    ]:
        D = squareform(pdist(X, metric))
        folds = fold_of_each(D, y)
        nearest = np.where(folds[:, None] == folds, np.inf, D).argmin(axis=1)
        report_accuracy(name, RelationalGLVQ(), D, y, f"1-NN, {np.mean(y[nearest] == y):.4f}")


PARTS = {
    part.__name__: part for part in (glvq, gas, exemplars, speed, memory, large, suite, others)
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(f"The parts are: {', '.join(PARTS)}.")
    with threadpool_limits(1):
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()
