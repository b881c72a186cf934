"""Maps, health, the heat map and suggestions at scale: `python -m tests.benchmarks.maps large`."""

import tempfile
import time
import tracemalloc
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.spatial.distance import cdist

import explorer
from explorer.charts.plots.heat_map import FILE, heat_map, heat_map_chart
from explorer.core.chart import Bounds
from explorer.core.matrix import blocks as budgets
from explorer.core.matrix import limits
from explorer.core.matrix import neighbours as anchors
from explorer.core.matrix.building import with_landmarks
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.matrix.vectors import Vectors
from explorer.data.dataset import Dataset
from explorer.learning.maps.projection import MAP_KINDS, project, true_neighbours
from explorer.study.map_cache import MapCache
from tests.benchmarks.harness import best_time, report
from tests.benchmarks.large_data import write_strings

TARGETS = {"pcoa": "3 s", "tsne": "20 s", "health": "3 s", "worth a look": "a few s"}


def cost(work):
    """Seconds, CPU seconds, the longest wait for Cancel, and the peak of extra memory in MB."""
    moments, cpu = [time.perf_counter()], time.process_time()
    tracemalloc.start()
    work(lambda step: moments.append(time.perf_counter()))
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    moments.append(time.perf_counter())
    return moments[-1] - moments[0], time.process_time() - cpu, np.diff(moments).max(), peak


def costs_of(title, study):
    D = study.data.dissimilarities
    map_cache, half = study.state.map_cache, np.arange(0, len(D), 2)
    stages = {
        kind: lambda p, kind=kind: map_cache.plane(kind, progress=p) for kind in MAP_KINDS
    } | {
        "pcoa of half": lambda p: MapCache(D, half).plane(progress=p),
        "tree": map_cache.dendrogram,
        "health": study.health,
        "worth a look": study.worth_a_look,
    }
    found = {}
    for name, work in stages.items():
        if name == "worth a look":
            study.train(explorer.RelationalGLVQ(prototypes_per_class=1, geometry="squared"))
        found[name] = seconds, cpu, wait, peak = cost(work)
        text = f"{seconds:.1f} s ({cpu:.1f} CPU), Cancel {wait:.2f} s, {peak:.0f} MB"
        target = f"{TARGETS[name]}, " * (len(D) == 100_000) if name in TARGETS else ""
        report(f"{title}: {name}", text, target + "Cancel 0.2 s")
    heat = heat_map(study.data, None, map_cache, FILE)
    slowest = max(
        best_time(lambda side=side: heat_map_chart(heat, Bounds(0, side, -side, 0), 800, 800))
        for side in (len(D), 800, 550, 100)
    )
    report(f"{title}: heat map of 800 by 800, slowest zoom", f"{slowest * 1e3:.0f} ms", "25 ms")
    return found


def strings(folder):
    found = []
    for n in (10_000, 100_000):
        data = explorer.load(write_strings(folder / "strings.csv", n), landmarks=300)
        found.append(costs_of(f"{n:,} strings", explorer.Study(data)))
    for name, small in found[0].items():
        _, cpu, _, peak = np.divide(found[1][name], small)
        report(f"10x the strings: {name}", f"{cpu:.1f}x the time, {peak:.1f}x the memory", "12x")


def blobs(n):
    rng = np.random.default_rng(0)
    codes = rng.integers(10, size=n)
    points = 1.5 * rng.normal(size=(10, 10))[codes] + rng.normal(size=(n, 10))
    return points, tuple(map(str, range(n))), tuple(map(str, codes))


def mapped(folder, n=20_000):
    points, names, labels = blobs(n)
    matrix = np.lib.format.open_memmap(folder / "matrix.npy", "w+", np.float32, (n, n))
    for start in range(0, n, 500):
        matrix[start : start + 500] = cdist(points[start : start + 500], points, "cityblock")
    matrix.flush()
    D = DenseMatrix(np.load(folder / "matrix.npy", mmap_mode="r"))
    costs_of(f"mapped {n:,}", explorer.Study(Dataset("blobs", names, D, labels)))


def million():
    points, names, labels = blobs(1_000_000)
    costs_of("a million vectors", explorer.Study(Dataset("blobs", names, Vectors(points), labels)))


def quality(D):
    """What is lost when a quarter of the objects is fitted, and the others are placed."""
    exact = DenseMatrix(D)
    neighbours, size = true_neighbours(exact), len(D) // 4
    for kind in MAP_KINDS:
        found = [project(kind, exact)]
        with (
            patch.multiple(limits.FULL_MAP, most=size),
            patch.multiple(limits.TSNE, most=size),
            patch.multiple(limits.MDS, most=size),
        ):
            found.append(project(kind, exact))
            # As with 100,000 objects, a sample's pairs are affordable, and the others' are not.
            with (
                patch.multiple(budgets, _HANDLING_SECONDS=1.3e-6),
                patch.multiple(anchors, _RANKING_SECONDS=5),
            ):
                found.append(project(kind, with_landmarks(exact, 300)))
        kept = ", ".join(f"{neighbours.preserved(each.coordinates[:, :2]):.3f}" for each in found)
        report(f"{kind} in full, sampled, by landmarks: neighbours kept", kept)
        if kind == "pcoa":
            report("  first axis's share", ", ".join(f"{each.shares[0]:.3f}" for each in found))
        elif kind != "tsne":
            report("  stress", ", ".join(f"{each.stress:.3f}" for each in found))


def run(chromosomes):
    quality(chromosomes)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        strings(Path(folder))
        mapped(Path(folder))
    million()
