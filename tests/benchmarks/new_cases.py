"""Confidence, flags and speed for new cases: `python -m tests.benchmarks.new_cases [PART ...]`.

The parts are `calibration`, `novelty` and `speed`. Every figure is of objects that neither the
training nor the calibration saw.
"""

import csv
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

import explorer
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects
from explorer.data.recipes.replaying import to_training
from explorer.learning.new_cases import judge
from explorer.study.classifying import calibration_of
from tests.benchmarks.harness import reference, report, shuffled_suite_set

MODELS = {"default": {}, "K=3": {"prototypes_per_class": 3, "n_exemplars": 3}}
BINS = 10


def trained(D, y, ids, train, settings):
    matrix = DenseMatrix(D[np.ix_(train, train)])
    study = explorer.Study(Dataset("", tuple(ids[train]), matrix, tuple(y[train])))
    study.train(explorer.RelationalGLVQ(**settings))
    return study


def calibration_error(confidence, right):
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(right)


def calibration():
    for path in sorted((reference() / "data" / "suite").glob("*.npz")):
        D, y, ids = shuffled_suite_set(path.stem)
        for title, settings in MODELS.items():
            parts = []
            for train, test in StratifiedKFold(5).split(y, y):
                cases = trained(D, y, ids, train, settings).classify(D[np.ix_(test, train)])
                parts.append([cases.confidence, np.array(cases.classes) == y[test]])
            confidence, right = np.hstack(parts)
            given = ~np.isnan(confidence)
            confidence, right = confidence[given], right[given]
            measured = (
                f"error {calibration_error(confidence, right):.3f}; says {confidence.mean():.3f}, "
                f"is right {right.mean():.3f}; flags {1 - given.mean():.3f}"
            )
            report(f"{path.stem}, {title}", measured, "under 0.03" * (path.stem == "chromosomes"))


def novelty():
    """Each class is left out in turn, and a quarter of the others stays behind as ordinary."""
    for name in ("micromass", "chromosomes"):
        D, y, ids = shuffled_suite_set(name)
        for title, settings in MODELS.items():
            figures = []
            for turn, left_out in enumerate(np.unique(y)):
                tested = (y == left_out) | (np.arange(len(y)) % 4 == turn % 4)
                train, test = np.flatnonzero(~tested), np.flatnonzero(tested)
                study, new = trained(D, y, ids, train, settings), y[test] == left_out
                cases = study.classify(D[np.ix_(test, train)])
                verdicts = judge(study.model.model_, cases.rows)
                scores = calibration_of(study.state, study.data).novelty.scores(
                    verdicts.labels, verdicts.to_winner, verdicts.to_nearest
                )
                unlike, either = cases.unlike_anything, cases.unlike_anything | cases.uncertain
                shares = [flags[part].mean() for flags in (unlike, either) for part in (new, ~new)]
                figures.append([*shares, roc_auc_score(new, scores)])
            words = "unlike {:.3f} (ordinary {:.3f}), either flag {:.3f} ({:.3f}), AUROC {:.3f}"
            report(f"{name}, {title}", words.format(*np.mean(figures, axis=0)))


def cpu_time(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def speed():
    raw = reference() / "data" / "raw"
    with (raw / "chromosomes.csv").open() as file:
        header, *rows = csv.reader(file)
    strings = [row[2] for row in rows[::10]]
    with tempfile.TemporaryDirectory() as folder:
        known, new = Path(folder, "known.csv"), Path(folder, "new.csv")
        for path, part in ((known, [r for at, r in enumerate(rows) if at % 10]), (new, rows[::10])):
            with path.open("w", newline="") as file:
                csv.writer(file).writerows([header, *part])
        data = explorer.load(known, indel=4.5, substitution=raw / "chromosome_costs.csv")
        study = explorer.Study(data)
        study.train(explorer.RelationalGLVQ(**MODELS["K=3"]))
        first = cpu_time(lambda: study.classify(strings), 1)
        objects = Objects("sequences", strings)
        neighbour = cpu_time(lambda: to_training(data, objects).argmin(axis=1), 5)
        report(f"1-NN, {len(strings)} cases against {len(data)}", f"{neighbour:.3f} s of CPU")
        for title, source in (("a list", strings), ("a file", new)):
            ours = cpu_time(lambda source=source: study.classify(source), 15)
            what = f"K=3 from {title}, {len(study.needed_objects())} needed"
            report(what, f"{ours:.4f} s, {neighbour / ours:.1f}x", "15x")
        report("the first call, with its calibration", f"{first:.2f} s of CPU")


if __name__ == "__main__":
    # An idle BLAS thread spins, and would count as work.
    with threadpool_limits(1):
        for part in (speed, calibration, novelty):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part()
