"""The default classifier on 24 real sets, from one matrix and from their raw values.

Give `matrix` or `raw` to run only that half, and the names of sets to run only those. From raw
values, each fold's training objects are opened as a study, and the others come as new cases.
"""

import csv
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.model_selection import StratifiedKFold

from explorer import RelationalGLVQ, Study, load
from tests.benchmarks.harness import reference, report

FOLDS = StratifiedKFold(5, shuffle=True, random_state=1)


def opened(X, y, content, **measure):
    with TemporaryDirectory() as folder:
        np.savez(path := Path(folder) / "set.npz", X=X, y=y)
        return load(path, content=content, **measure)


def one_matrix(X, y, content):
    measure = {
        "features": {"measure": "euclidean", "prepare": ["standardise"]},
        "series": {"measure": "dtw", "window": max(1, round(0.1 * X.shape[1]))},
        "counts": {"measure": "braycurtis", "prepare": ["relative"]},
    }[content]
    return opened(X, y, content, **measure).matrix()


def from_one_matrix(X, y, content):
    """Yield each fold's right verdicts and its prototypes a class."""
    D = one_matrix(X, y, content)
    for train, test in FOLDS.split(X, y):
        glvq = RelationalGLVQ().fit(D[np.ix_(train, train)], y[train])
        right = glvq.predict(D[np.ix_(test, train)]) == y[test]
        yield right, len(glvq.prototype_labels_) / len(glvq.classes_), None


def from_raw_values(X, y, content):
    """Yield the same, and the new cases."""
    for train, test in FOLDS.split(X, y):
        study = Study(opened(X[train], y[train], content))
        study.train(RelationalGLVQ())
        cases = study.classify(X[test], holds="objects")
        count = len(study.model.prototype_labels_) / len(study.model.classes_)
        yield np.array(cases.classes) == y[test], count, cases


def figures(folds):
    """The accuracy, the prototypes a class and, for new cases, overconfidence and false alarms."""
    rights, counts, cases = zip(*folds, strict=True)
    found = [np.mean([right.mean() for right in rights]), np.mean(counts)]
    if cases[0] is not None:
        confidence = np.concatenate([each.confidence for each in cases])
        found += [np.nanmean(confidence - np.concatenate(rights)), np.isnan(confidence).mean()]
    return found


def worded(values):
    forms = ("{:.3f}", "{:.1f} a class", "confidence {:+.3f} off", "{:.1%} flagged")
    return ", ".join(map(str.format, forms, values))


def main(wanted):
    folder = reference() / "data" / "field"
    with (folder / "baselines.csv").open() as file:
        sets = {row["set"]: row["content"] for row in csv.DictReader(file)}
    halves = {"matrix": (from_one_matrix, "0.877"), "raw": (from_raw_values, "0.895")}
    for half in [name for name in halves if name in wanted] or halves:
        run, target = halves[half]
        rows = []
        for name in [name for name in sets if name in wanted] or sets:
            with np.load(folder / f"{name}.npz") as stored:
                rows.append(figures(run(stored["X"], stored["y"].astype(str), sets[name])))
            report(f"{half}: {name}", worded(rows[-1]))
        report(f"{half}: mean", worded(np.mean(rows, axis=0)), f"{target}, at most 3 a class")


if __name__ == "__main__":
    main(sys.argv[1:])
