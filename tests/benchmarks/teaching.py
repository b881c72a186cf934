"""Labelling from nothing: the share that is right, the running estimate, and the waiting time.

Give `field`, `suite`, `raw`, `flowers`, `estimate` or `speed` to run only those parts. The flowers
need the pretrained model for photographs.
"""

import csv
import sys
import time
from dataclasses import replace

import numpy as np

from explorer import Study, load
from explorer.core.matrix.building import from_vectors
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from tests.benchmarks.field import one_matrix
from tests.benchmarks.harness import reference, report, shuffled_suite_set


def unlabelled(dissimilarities):
    return Study(Dataset("", tuple(map(str, range(len(dissimilarities)))), dissimilarities))


def field():
    folder = reference() / "data" / "field"
    with (folder / "baselines.csv").open() as file:
        for row in csv.DictReader(file):
            with np.load(folder / f"{row['set']}.npz") as stored:
                y = stored["y"].astype(str)
                yield row["set"], one_matrix(stored["X"], y, row["content"]), y


def suite():
    for path in sorted((reference() / "data" / "suite").glob("*.npz")):
        D, y, _ = shuffled_suite_set(path.stem)
        yield path.stem, D, y.astype(str)


def raw():
    for name in ("seeds.csv", "maldi_isolates.csv"):
        data = load(reference() / "data" / "raw" / name)
        yield name, data.matrix(), np.array(data.labels)


def right_after(study, y, answers):
    for _ in range(answers):
        (index,) = study.next_to_label(1)
        study.relabel(index, y[index])
    return np.mean(np.array(study.suggested_labels()) == y)


def right_by_chance(D, y, answers):
    """The same for random objects and 1-NN, over ten draws."""
    draws = (np.random.default_rng(seed).choice(len(y), answers, False) for seed in range(10))
    return np.mean([y[drawn][D[:, drawn].argmin(axis=1)] == y for drawn in draws])


def accuracy(title, sets, target=""):
    rows = []
    for name, D, y in sets:
        answers = max(20, 3 * len(set(y)))
        taught = right_after(unlabelled(DenseMatrix(D)), y, answers)
        rows.append((taught, right_by_chance(D, y, answers)))
        report(f"{title}: {name}, {answers} answers", "{:.3f}, at random {:.3f}".format(*rows[-1]))
    report(f"{title}: mean", "{:.3f}, at random {:.3f}".format(*np.mean(rows, axis=0)), target)


def flowers():
    jobs = reference() / "data" / "jobs"
    data = load(jobs / "flowers", jobs / "flowers_labels.csv", measure="embedding", download=True)
    right = right_after(Study(replace(data, labels=None)), np.array(data.labels), 25)
    report("flowers: 25 answers", f"{right:.3f}", "0.94")


def estimate():
    """Answer as in the window, and compare the estimate with the suggestions' true share."""
    rows = {answers: [] for answers in (25, 50, 100)}
    for _, D, y in field():
        for seed in range(5 * (len(y) >= 150)):
            order = np.random.default_rng(seed).permutation(len(y))
            study, truth = unlabelled(DenseMatrix(D[np.ix_(order, order)])), y[order]
            for answers in range(1, max(rows) + 1):
                question = study.next_question()
                study.answer(question, truth[question.object])
                if answers in rows:
                    right = np.array(study.suggested_labels()) == truth
                    true = right[study.label_suggestions().pending].mean()
                    said = study.running_estimate()
                    rows[answers].append(
                        (true < said.low, true > said.high, said.share - true, said.high - said.low)
                    )
    for answers, found in rows.items():
        text = "too high {:.1%}, too low {:.1%}, off by {:+.3f}, {:.2f} wide"
        title = f"interval after {answers} answers, {len(found)} runs"
        report(title, text.format(*np.mean(found, axis=0)), "5% outside")


def speed():
    """Time an answer with the next question, its neighbours and all suggestions, in CPU time."""
    for n, target in ((5_000, "100 ms"), (100_000, "500 ms")):
        rng = np.random.default_rng(0)
        codes = rng.integers(10, size=n)
        points = rng.normal(size=(n, 20)) + 4 * np.eye(10, 20)[codes]
        study, truth, times = unlabelled(from_vectors(points)), codes.astype(str), []
        start = time.process_time()
        question = study.next_question()
        report(f"{n:,} objects: the first question", f"{time.process_time() - start:.1f} s")
        for _ in range(300):
            start = time.process_time()
            study.answer(question, truth[question.object])
            question = study.next_question()
            study.labelled_neighbours(question.object)
            times.append(1000 * (time.process_time() - start))
        right = np.mean(np.array(study.suggested_labels()) == truth)
        measured = (
            f"median {np.median(times):.0f} ms, longest {max(times):.0f} ms; {right:.3f} right"
        )
        report(f"{n:,} objects: 300 answers", measured, target)


if __name__ == "__main__":
    parts = {
        "field": lambda: accuracy("field", field(), "0.815"),
        "suite": lambda: accuracy("suite", suite()),
        "raw": lambda: accuracy("raw", raw()),
        "flowers": flowers,
        "estimate": estimate,
        "speed": speed,
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
