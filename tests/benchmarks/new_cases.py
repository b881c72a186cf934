"""Confidence, flags and speed for new cases: `python -m tests.benchmarks.new_cases [PART ...]`.

The parts are `calibration`, `speed`, and for classes that training never saw `novelty`,
`novelty_field` and `novelty_bruker`. Every figure is of objects that neither the training
nor the calibration saw.
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

import explorer
from explorer.core.matrix.sampling import units_of
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from explorer.data.objects import Objects
from explorer.data.recipes.replaying import to_training
from explorer.study.new_cases import STRICTNESS
from tests.benchmarks.field import one_matrix
from tests.benchmarks.harness import cpu_time, reference, report, shuffled_suite_set

MODELS = {"default": {}, "K=3": {"prototypes_per_class": 3, "n_exemplars": 3}}
BINS = 10


def trained(D, y, ids, train, settings, groups=None):
    matrix = DenseMatrix(D[np.ix_(train, train)])
    groups = None if groups is None else tuple(map(str, groups[train]))
    study = explorer.Study(Dataset("", tuple(ids[train]), matrix, tuple(y[train]), groups))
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


def flagged(y, classify, groups=None):
    """Leave each class out in turn, with a quarter of the others' groups as ordinary cases.

    Return the shares flagged, (strictness, unseen and ordinary), as means over the turns.
    """
    units, figures = units_of(groups, np.arange(len(y))), []
    for turn, left_out in enumerate(np.unique(y)):
        rng, tested = np.random.default_rng(turn), y == left_out
        for name in np.unique(y):
            own = rng.permutation(np.unique(units[y == name]))
            tested |= np.isin(units, own[rng.integers(4) :: 4])
        cases = classify(np.flatnonzero(~tested), np.flatnonzero(tested))
        flags = [cases.with_strictness(share).unlike_anything for share in STRICTNESS.values()]
        new = y[tested] == left_out
        figures.append([[each[new].mean(), each[~new].mean()] for each in flags])
    return np.mean(figures, axis=0)


def by_matrix(D, y, settings, groups=None):
    def classify(train, test):
        study = trained(D, y, np.arange(len(y)).astype(str), train, settings, groups)
        return study.classify(D[np.ix_(test, train)])

    return flagged(y, classify, groups)


def by_objects(load_some, y, items, groups=None):
    def classify(train, test):
        study = explorer.Study(load_some(train))
        study.train(explorer.RelationalGLVQ())
        return study.classify(items(test), holds="objects")

    return flagged(y, classify, groups)


def report_flags(title, figures, target=""):
    pairs = zip(STRICTNESS.values(), figures, strict=True)
    report(title, ", ".join(f"at {s:.0%} {new:.3f} ({old:.3f})" for s, (new, old) in pairs), target)


def novelty():
    """MicroMass names no strains, so runs of rows of one species stand in for replicates."""
    header, *lines = (reference() / "data" / "raw" / "micromass.csv").read_text().splitlines()
    y = np.array([line.split(",")[1] for line in lines])
    X = np.array([line.split(",")[2:] for line in lines], float)
    runs = np.cumsum(np.r_[0, y[1:] != y[:-1]])
    with tempfile.TemporaryDirectory() as folder:
        for title, groups in (("peak lists", None), ("peak lists, runs together", runs)):

            def load_some(train, groups=groups):
                rows = (f"{lines[at]},r{at if groups is None else groups[at]}" for at in train)
                (path := Path(folder, "known.csv")).write_text("\n".join([f"{header},run", *rows]))
                return explorer.load(path, None, "label", "run")

            report_flags(
                f"micromass, {title}", by_objects(load_some, y, X.__getitem__, groups), "0.5"
            )
    D, y, _ = shuffled_suite_set("micromass")
    for title, settings in MODELS.items():
        report_flags(f"micromass, matrix, {title}", by_matrix(D, y, settings))
    D, y, _ = shuffled_suite_set("chromosomes")
    report_flags("chromosomes", by_matrix(D, y, {}), "0.6")


def novelty_field():
    """Only sets of three classes or more can spare one."""
    folder, figures = reference() / "data" / "field", []
    with (folder / "baselines.csv").open() as file:
        sets = [row for row in csv.DictReader(file) if int(row["classes"]) > 2]
    for row in sets:
        with np.load(folder / f"{row['set']}.npz") as stored:
            X, y = stored["X"], stored["y"].astype(str)
        figures.append(by_matrix(one_matrix(X, y, row["content"]), y, {}))
        report_flags(row["set"], figures[-1])
    report_flags(f"mean of {len(sets)} sets", np.mean(figures, axis=0))


def novelty_bruker():
    """A library of three species, from the instrument's files. A spot's readings stay together."""
    archive = reference() / "data" / "jobs" / "bruker_species.tar.gz"
    data = explorer.load(archive)
    y, spectra = np.array(data.labels), data.objects.items

    def classify(train, test):
        study = explorer.Study(data)
        study.exclude(test)
        study.train(explorer.RelationalGLVQ())
        return study.classify([spectra[at] for at in test], holds="objects")

    report_flags("bruker_species", flagged(y, classify, data.group_codes))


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
        first = cpu_time(lambda: study.classify(strings), repeats=1)
        objects = Objects("sequences", strings)
        neighbour = cpu_time(lambda: to_training(data, objects).argmin(axis=1), repeats=5)
        report(f"1-NN, {len(strings)} cases against {len(data)}", f"{neighbour:.3f} s of CPU")
        for title, source in (("a list", strings), ("a file", new)):
            ours = cpu_time(lambda source=source: study.classify(source), repeats=15)
            what = f"K=3 from {title}, {len(study.needed_objects())} needed"
            report(what, f"{ours:.4f} s, {neighbour / ours:.1f}x", "15x")
        report("the first call, with its calibration", f"{first:.2f} s of CPU")


if __name__ == "__main__":
    # An idle BLAS thread spins, and would count as work.
    with threadpool_limits(1):
        for part in (speed, calibration, novelty, novelty_field, novelty_bruker):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part()
