"""The variants: accuracy on the suite, scaling on plain vectors, and the vector peers.

Name parts to run only those: `accuracy`, `vectors`, `peers`. The peers need NumPy 1.23 and
scikit-learn 1.2: EXPLORER_LVQ_PYTHON names a Python that has those, sklvq and sklearn-lvq.
"""

import json
import os
import subprocess
import sys
import time
import tracemalloc

import numpy as np
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.preprocessing import scale

from explorer import RelationalGLVQ, RelationalNeuralGas
from explorer.core.matrix.stored import DenseMatrix
from tests.benchmarks.harness import reference, report, shuffled_suite_set

VARIANTS = {
    "GLVQ": RelationalGLVQ(),
    "median GLVQ": RelationalGLVQ(median=True),
    "soft LVQ": RelationalGLVQ(cost="soft"),
    "kernel GLVQ": RelationalGLVQ(geometry="rbf"),
    "GLVQ, paper's training": RelationalGLVQ(3, geometry="given", training="paper"),
    "neural gas": RelationalNeuralGas(),
    "median neural gas": RelationalNeuralGas(median=True),
    "neural gas, 3 exemplars": RelationalNeuralGas(n_exemplars=3),
    "neural gas, paper's training": RelationalNeuralGas(training="paper"),
}
PEERS = """
import json, sys
import numpy as np
from sklearn.model_selection import cross_validate
from sklearn_lvq import GlvqModel
from sklvq import GLVQ

X, y = map(np.array, json.load(sys.stdin))
for name, learner in {
    "sklvq": GLVQ(prototype_n_per_class=np.full(len(set(y)), 3), random_state=0),
    "sklvq with L-BFGS": GLVQ(
        prototype_n_per_class=np.full(len(set(y)), 3), solver_type="lbfgs", random_state=0
    ),
    "sklearn-lvq": GlvqModel(3, random_state=0),
}.items():
    result = cross_validate(learner, X, y, error_score="raise")
    print(json.dumps([name, result["test_score"].mean(), np.median(result["fit_time"])]))
"""


def cross_validated(learner, D, y):
    classes, codes = np.unique(y, return_inverse=True)
    if isinstance(learner, RelationalNeuralGas):
        learner = clone(learner).set_params(n_prototypes=3 * len(classes))
    right, start = 0, time.process_time()
    for train, test in StratifiedKFold(10).split(y, y):
        model = learner.learn(DenseMatrix(D).subset(train), codes[train], classes)
        right += np.sum(model.predict(D[np.ix_(test, train)]) == y[test])
    return right / len(y), (time.process_time() - start) / 10


def accuracy():
    names = sorted(path.stem for path in (reference() / "data" / "suite").glob("*.npz"))
    sets = {name: shuffled_suite_set(name)[:2] for name in names}
    for title, learner in VARIANTS.items():
        results = {name: cross_validated(learner, *data) for name, data in sets.items()}
        mean = np.mean([score for score, _ in results.values()])
        score, seconds = results["chromosomes"]
        report(title, f"suite {mean:.3f}, chromosomes {score:.3f} in {seconds:.2f} s a fit")


def clouds(n, features=20, classes=5):
    rng, mode = np.random.default_rng(0), np.arange(n) % (2 * classes)
    return rng.normal(rng.normal(0, 0.8, (2 * classes, features))[mode]), mode % classes


def vectors():
    learners = [RelationalGLVQ(), RelationalGLVQ(3), RelationalGLVQ(3, median=True)]
    for learner in [*learners, RelationalNeuralGas(), RelationalNeuralGas(median=True)]:
        title, figures = repr(learner), []
        learner.set_params(metric="euclidean").fit(*clouds(500))
        for n in (25_000, 100_000, 400_000):
            X, y = clouds(n)
            start = time.process_time()
            learner.fit(X, y)
            seconds = time.process_time() - start
            tracemalloc.start()
            learner.fit(X, y)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            figures.append(f"{n:,}: {seconds:.2f} s, {peak / 1e6:.0f} MB")
        report(title, "; ".join(figures), "linear")


def peers():
    python = os.environ.get("EXPLORER_LVQ_PYTHON")
    if not python:
        return report("sklvq and sklearn-lvq", "skipped: set EXPLORER_LVQ_PYTHON")
    sets = {"digits": load_digits(return_X_y=True), "5,000 x 20": clouds(5000)}
    for name, load in (("wine", load_wine), ("breast cancer", load_breast_cancer)):
        sets[name] = scale(load().data), load().target
    for name, (X, y) in sets.items():
        order = np.random.default_rng(0).permutation(len(y))
        X, y = X[order], y[order]
        ours = cross_validate(RelationalGLVQ(3, metric="euclidean"), X, y)
        seconds = np.median(ours["fit_time"])
        report(f"{name}, ours", f"{ours['test_score'].mean():.3f} in {seconds:.3f} s a fit")
        table = json.dumps([X.tolist(), y.tolist()])
        output = subprocess.check_output(
            [python, "-W", "ignore", "-c", PEERS], input=table, text=True
        )
        for peer, score, theirs in map(json.loads, output.splitlines()):
            report(f"{name}, {peer}", f"{score:.3f} in {theirs / seconds:.0f}x our time", "20x")


if __name__ == "__main__":
    for part in (accuracy, vectors, peers):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
