"""Speed of an evaluation and strength of its baselines: `python -m tests.benchmarks.evaluation`.

Name parts to run only those. `table` prints the chromosomes' Table 1. `speed` needs
EXPLORER_PEER_PYTHON, an interpreter that has proto-dist-ml. Our times are wall times, on all
cores unless OPENBLAS_NUM_THREADS is set.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import explorer
from explorer import RelationalGLVQ
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.parallel import worker_count
from explorer.core.progress import Cancelled
from explorer.data.copies import copy_codes
from explorer.learning.evaluation.exemplar_curve import paper_table
from explorer.learning.evaluation.folds import make_folds
from explorer.learning.evaluation.validation import cross_validate
from tests.benchmarks.harness import best_time, reference, report, shuffled_suite_set
from tests.benchmarks.sweep import write_counts

PEER_FOLDS = 3


def suite_set(name):
    """The first four arguments of every evaluation; the groups are the sets of copies."""
    D, y, _ = shuffled_suite_set(name)
    classes, codes = np.unique(y, return_inverse=True)
    matrix = DenseMatrix(D)
    return matrix, codes, classes, copy_codes(matrix)


def folds_of(data, repeats=None):
    return make_folds(data[1], repeats=repeats, copies=data[3])


def speed():
    python = os.environ.get("EXPLORER_PEER_PYTHON")
    if not python:
        sys.exit("Set EXPLORER_PEER_PYTHON to an interpreter that has proto-dist-ml.")
    data = suite_set("chromosomes")
    folds = folds_of(data, 1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "folds.npz"
        np.savez(path, D=data[0].values, y=data[1], folds=folds.assignment[0])
        script = Path(__file__).with_name("peer_rglvq.py")
        output = subprocess.check_output(
            [python, script, path, str(PEER_FOLDS)],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        )
    peer = min(seconds for seconds, _ in json.loads(output))
    report(f"proto-dist-ml, the fastest of {PEER_FOLDS} fits, one thread", f"{peer:.2f} s of CPU")
    learners = {"GLVQ": RelationalGLVQ(3, geometry="given")}
    ours = best_time(lambda: cross_validate(*data, learners, folds, baselines=False), 3)
    what = f"all ten folds, 3 a class, given, {worker_count()} threads"
    report(what, f"{ours:.2f} s, {peer / ours:.1f}x", "1x; try for 2x")


def tuned_svm():
    """Ten folds of 700-object matrices, beside an SVM that is tuned over nine points in each."""
    for name in ("cardiotocography-10class", "letter", "pendigits", "statlog-vehicle-silhouettes"):
        stored = np.load(reference() / "data" / "field" / f"{name}.npz")
        D = squareform(pdist(scale(stored["X"])))
        classes, codes = np.unique(stored["y"], return_inverse=True)
        data = DenseMatrix(D), codes, classes, None
        work = partial(cross_validate, *data, {"GLVQ": RelationalGLVQ()}, folds_of(data, 1), False)
        search = GridSearchCV(SVC(kernel="precomputed"), {"C": np.logspace(-1, 3, 9)})
        kernel = np.exp(-((D / np.median(D)) ** 2))
        peer = best_time(partial(cross_val_score, search, kernel, codes, cv=10), 2)
        ours = best_time(work, 2)
        report(name, f"{ours:.2f} s against {peer:.2f} s, {peer / ours:.1f}x", "2x")


def timed(work):
    start, used = time.perf_counter(), sum(os.times()[:4])
    work()
    seconds = time.perf_counter() - start
    return seconds, f"{seconds:.1f} s, {sum(os.times()[:4]) - used:.1f} s of CPU"


def written(path, head, names, rows):
    lines = (",".join(map(str, [name, *row])) for name, row in zip(names, rows, strict=True))
    path.write_text("\n".join([",".join(head), *lines]))
    return path


def matrix_files(folder, D, labels):
    ids = [f"o{at}" for at in range(len(D))]
    matrix = written(Path(folder) / "D.csv", ["id", *ids], ids, D.round(5).tolist())
    return matrix, written(Path(folder) / "y.csv", ["id", "label"], ids, zip(labels))


def study_of(rows, classes, as_matrix):
    labels, rows = [f"c{each}" for each in classes], rows.astype(float)
    with tempfile.TemporaryDirectory() as folder:
        if as_matrix:
            matrix, sheet = matrix_files(folder, squareform(pdist(scale(rows))), labels)
            return explorer.Study(explorer.load(matrix, labels=sheet))
        head = ["class", *(f"x{at}" for at in range(rows.shape[1]))]
        return explorer.Study(explorer.load(written(Path(folder) / "X.csv", head, labels, rows)))


def small_report():
    """The command `report` on the cat cortex, from the start of the interpreter."""
    with tempfile.TemporaryDirectory() as folder:
        matrix, sheet = matrix_files(folder, *shuffled_suite_set("catcortex")[:2])
        words = ["report", matrix, "--labels", sheet, "-o", Path(folder) / "cat.html"]
        command = [sys.executable, "-m", "explorer", *words]
        run = partial(subprocess.run, command, check=True, capture_output=True)
        report("report on 65 objects", timed(run)[1])


def everyday():
    """An evaluation with baselines of 700 objects, in 4 and in 26 classes."""
    for name in ("statlog-vehicle-silhouettes", "letter"):
        stored = np.load(reference() / "data" / "field" / f"{name}.npz")
        for as_matrix in (True, False):
            study = study_of(stored["X"], stored["y"], as_matrix)
            study.evaluate(folds=2, repeats=1)
            report(f"{name}, as a {('table', 'matrix')[as_matrix]}", timed(study.evaluate)[1])


def library():
    """An evaluation with baselines of 500 classes of four objects, beside one fit."""
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(500), 4)
    rows = rng.normal(size=(500, 30))[labels] + 0.7 * rng.normal(size=(2000, 30))
    for as_matrix in (True, False):
        study = study_of(rows, labels, as_matrix)
        fit, fit_text = timed(partial(study.train, RelationalGLVQ()))
        whole, text = timed(study.evaluate)
        what = f"500 classes, as a {('table', 'matrix')[as_matrix]}"
        report(what, f"{text}; one fit {fit_text}; {whole / fit:.1f}x", "10x")


def large():
    """An evaluation with baselines of the sweep's 50,000 samples."""
    with tempfile.TemporaryDirectory() as folder:
        write_counts(path := Path(folder) / "counts.csv", 50_000, 1)
        study, found = explorer.Study(explorer.load(path)), []
    report("50,000 objects", timed(lambda: found.append(study.evaluate()))[1])
    for outcome in found[0].outcomes:
        accuracy = found[0].accuracy(outcome).mean
        report(f"  {outcome.name}", f"{accuracy:.4f}, {outcome.seconds:.1f} s")


def default():
    data = suite_set("chromosomes")
    start, cpu = time.perf_counter(), time.process_time()
    result = cross_validate(*data, {"GLVQ": RelationalGLVQ()}, folds_of(data))
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    report("chromosomes, defaults and baselines", f"{seconds:.1f} s, {cpu:.1f} s of CPU", "60 s")
    for outcome in result.outcomes:
        report(f"  {outcome.name}", f"{result.accuracy(outcome).mean:.4f}, {outcome.seconds:.1f} s")


def baselines():
    means = []
    for path in sorted((reference() / "data" / "suite").glob("*.npz")):
        data = suite_set(path.stem)
        result = cross_validate(*data, {}, folds_of(data))
        means.append([result.accuracy(outcome).mean for outcome in result.outcomes])
        found = zip(result.outcomes, means[-1], strict=True)
        report(path.stem, "  ".join(f"{o.name} {m:.4f} ({o.seconds:.1f} s)" for o, m in found))
    report("mean over the suite", np.mean(means, axis=0).round(4), "SVM 0.922")


def response():
    """How long another thread has to wait while the baselines run, and how fast Cancel answers."""
    data = suite_set("chromosomes")
    folds = folds_of(data)
    cross_validate(*suite_set("catcortex"), {}, folds_of(suite_set("catcortex"), 1))
    deadline = time.perf_counter() + 6

    def cancel_in_time(step):
        if time.perf_counter() > deadline:
            raise Cancelled

    def work():
        try:
            cross_validate(*data, {}, folds, progress=cancel_in_time)
        except Cancelled:
            report("Cancel answers after", f"{time.perf_counter() - deadline:.3f} s", "0.2 s")

    worker, ticks = threading.Thread(target=work), []
    worker.start()
    while worker.is_alive():
        ticks.append(time.perf_counter())
        time.sleep(0.001)
    report("longest wait of another thread", f"{np.diff(ticks).max():.3f} s", "0.03 s")


def table():
    data = suite_set("chromosomes")
    found = paper_table(*data, folds_of(data, 2))
    report(f"chromosomes, {found.n_prototypes} prototypes", " | ".join(found.columns))
    for title, scores in found.rows.items():
        report(title, " | ".join(f"{score.mean:.3f} ({score.spread:.3f})" for score in scores))


_WAITS = small_report, everyday, library, large
PARTS = {
    part.__name__: part for part in (*_WAITS, speed, tuned_svm, default, baselines, response, table)
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(f"The parts are: {', '.join(PARTS)}.")
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
