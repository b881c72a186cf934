"""Photographs and free text by each measure. It needs the extra, and downloads both models."""

import time

import numpy as np

import explorer
from tests.benchmarks.harness import reference, report


def main():
    jobs = reference() / "data" / "jobs"
    flowers = {"path": jobs / "flowers", "labels": jobs / "flowers_labels.csv"}
    answers = {"path": jobs / "survey_answers.csv", "label_column": "treatment"}
    for options, plain in ((flowers, ("euclidean", "appearance")), (answers, ("tfidf",))):
        for measure in (*plain, "embedding"):
            start = time.process_time()
            data = explorer.load(**options, measure=measure, download=True)
            rate = len(data) / (time.process_time() - start)
            others = data.matrix() + np.diag(np.full(len(data), np.inf))
            right = np.mean(data.classes.codes[others.argmin(axis=1)] == data.classes.codes)
            report(f"{data.title}, {measure}: 1-NN", f"{right:.3f}, {rate:.0f} a second of CPU")


if __name__ == "__main__":
    main()
