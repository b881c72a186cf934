"""Clustering large sets: `python -m tests.benchmarks.clusters large`. Times are CPU times."""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score

import explorer
from explorer import SupportVectorClustering
from explorer.learning.clusters.contours import contours_of
from explorer.study.clusters import assess
from tests.benchmarks.cluster_data import known_kinds, unseen_kinds
from tests.benchmarks.harness import report
from tests.benchmarks.large_data import write_strings

SENSIBLE = {"min_cluster_size": 100, "min_samples": 20}


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def peak(work, *arguments):
    """The most megabytes allocated."""
    tracemalloc.start()
    work(*arguments)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most / 1e6


def scored(model, X, y):
    """A peer's noise joins the nearest clustered point, since ours assigns every one."""
    labels, seconds = timed(model.fit_predict, X)
    if not (kept := labels >= 0).all() and kept.any():
        labels = labels[kept][KDTree(X[kept]).query(X)[1]]
    score = adjusted_rand_score(y[y >= 0], labels[y >= 0])
    return seconds, f"{score:.3f} ({labels.max() + 1}) {seconds:.1f} s"


def points():
    from fast_hdbscan import HDBSCAN as Fast

    sets = [*known_kinds(100_000), *unseen_kinds(100_000)]
    for model in (SupportVectorClustering(), Fast()):
        model.fit(sets[0][1][:6000])
    report("ARI (clusters) and time", "ours | fast_hdbscan | the same with clusters from 100")
    times = []
    for name, X, y in sets:
        runs = [scored(m, X, y) for m in (SupportVectorClustering(), Fast(), Fast(**SENSIBLE))]
        report(f"  {name}", " | ".join(text for _, text in runs))
        times.append([seconds for seconds, _ in runs])
    ratios = np.median(np.divide(times, np.array(times)[:, :1]), axis=0)
    report("fast_hdbscan's time over ours, medians", f"{ratios[1]:.1f}x; {ratios[2]:.1f}x", "1x")
    for settings in ({}, SENSIBLE):
        seconds, text = scored(HDBSCAN(copy=True, **settings), *sets[0][1:])
        report(f"scikit-learn {settings}", f"{text}: {seconds / times[0][0]:.0f}x ours", "10x")


def growth():
    costs = []
    for n in (100_000, 1_000_000):
        _, X, y = next(known_kinds(n))
        seconds, text = scored(SupportVectorClustering(), X, y)
        costs.append((seconds, peak(SupportVectorClustering().fit, X)))
        report(f"{n:,} points", f"{text}, {costs[-1][1]:.0f} MB")
    report(
        "10x the points: time; memory", "{:.1f}x; {:.1f}x".format(*np.divide(*costs[::-1])), "12x"
    )


def in_a_study(title, data, path, on_map=False, target=""):
    study = explorer.Study(data)
    places = study.coordinates
    seconds = timed(lambda: study.train(SupportVectorClustering(), on_map=on_map))[1]
    clusters = study.readout.clusters
    report(title, f"{clusters.fitted.count} clusters, {seconds:.1f} s", target)
    steps = {
        "tune": lambda: study.tune(0.9 * study.model.sigma_, 0.1),
        "contours": lambda: contours_of(clusters.fitted, clusters.clustered, places),
        "scores": lambda: assess(data, clusters),
        "save": lambda: study.save(path),
        "open": lambda: explorer.Study.open(path).readout,
    }
    report("", ", ".join(f"{name} {timed(step)[1]:.2f} s" for name, step in steps.items()))


def studies():
    with tempfile.TemporaryDirectory() as name:
        folder, saved = Path(name), Path(name) / "saved.study"
        data = explorer.load(write_strings(folder / "strings.csv", 100_000))
        in_a_study("100,000 strings in 30 families", data, saved, target="40 s")
        in_a_study("The same, on the map", data, saved, on_map=True)
        _, X, _ = next(known_kinds(20_000))
        file = np.lib.format.open_memmap(folder / "D.npy", "w+", np.float32, (len(X), len(X)))
        for start in range(0, len(X), 500):
            file[start : start + 500] = cdist(X[start : start + 500], X)
        del file
        data = explorer.load(folder / "D.npy")
        in_a_study("A mapped matrix of 20,000 objects in 5 blobs", data, saved)
        most = peak(explorer.Study(data).train, SupportVectorClustering())
        report("Memory allocated for it", f"{most:.0f} MB", "far below the file's 1,600")


def large():
    for part in (points, growth, studies):
        part()
