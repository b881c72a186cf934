"""Measuring at scale: opening by landmarks, saving, resuming, a cluster, and a million strings.

It starts a Dask cluster of its own on the loopback address, and needs about 1.5 GB.
"""

import logging
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import explorer
from explorer.core.files import CACHE_VARIABLE
from explorer.core.memory import size_text
from explorer.core.parallel import THREADS_VARIABLE, core_count
from explorer.core.progress import Cancelled
from explorer.data.recipes.planning import approximation_of, duration
from explorer.study.archive.recovery import Recovery
from tests.benchmarks.harness import report
from tests.benchmarks.large_data import strings, write_strings

MILLION, LANDMARKS = 1_000_000, 500
COSTS = {"unit costs": 1, "other costs": 1.5}


def timed(work):
    """The result, the seconds, and the seconds of this process's cores."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return result, time.perf_counter() - wall, time.process_time() - cpu


def opened(path, landmarks):
    data, wall, cpu = timed(lambda: explorer.load(path, landmarks=landmarks))
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    study, saved = explorer.Study(data), path.with_suffix(".study")
    recovery = Recovery(path.parent / "autosaves")
    steps = {
        "save": lambda: study.save(saved),
        "open": lambda: explorer.Study.open(saved),
        "first autosave": lambda: recovery.keep(study.snapshot(), None),
        "later autosave": lambda: recovery.keep(study.snapshot(), None),
    }
    saving = ", ".join(f"{name} {timed(step)[1]:.2f} s" for name, step in steps.items())
    saving += f", {size_text(saved.stat().st_size)}"
    return wall, cpu, peak, approximation_of(data.dissimilarities).sentence, saving


def opening(folder):
    figures = []
    for n, landmarks in ((10_000, LANDMARKS), (100_000, "auto")):
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            path = fresh.submit(write_strings, folder / f"{n}.csv", n).result()
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            wall, cpu, peak, sentence, saving = fresh.submit(opened, path, landmarks).result()
        target = "30 s, 600 MB" * (n == 100_000)
        report(f"open {n:,} strings", f"{wall:.1f} s ({cpu:.1f} s CPU), {size_text(peak)}", target)
        report("  error", sentence)
        report("  study", saving)
        figures.append((cpu, peak))
    times, memory = np.divide(*figures[::-1])
    report("10x the objects", f"{times:.1f}x CPU, {memory:.1f}x memory", "12x")


def a_million(texts):
    os.environ[THREADS_VARIABLE] = "1"
    for name, indel in COSTS.items():
        sample = texts[: 8_000 if indel == 1 else 3_000]
        explorer.pairwise(texts[:100], indel=indel)
        cpu = timed(lambda: explorer.pairwise(sample, indel=indel))[2]  # noqa: B023
        pair = cpu / (len(sample) * (len(sample) - 1) / 2)
        report(f"edit distance, {name}, one core", f"{pair * 1e9:.0f} ns a pair")
        for what, pairs, cells in (
            ("all pairs", MILLION**2 / 2, MILLION**2),
            (f"{LANDMARKS} landmarks", MILLION * LANDMARKS, MILLION * LANDMARKS),
        ):
            times = (f"{cores} cores {duration(pairs * pair / cores)}" for cores in (2, 16, 128))
            report(f"  a million, {what}, projected", f"{size_text(4 * cells)}; {', '.join(times)}")
    del os.environ[THREADS_VARIABLE]


def resuming(texts):
    whole, _, cpu = timed(lambda: explorer.pairwise(texts, indel=1.5))
    asked = []

    def cancel(step):
        if step.fraction > 0.75:
            asked.append(time.perf_counter())
            raise Cancelled

    with suppress(Cancelled):
        explorer.pairwise(texts, indel=1.5, progress=cancel)
    report("Cancel answers in", f"{time.perf_counter() - asked[0]:.3f} s", "0.2 s")
    resumed, _, rest = timed(lambda: explorer.pairwise(texts, indel=1.5))
    same = np.array_equal(whole, resumed)
    report("resuming at 75%", f"{rest / cpu:.0%} of the CPU time; the same matrix: {same}")


def cluster(texts):
    from distributed import Client, LocalCluster
    from joblib import parallel_config

    local, wall, _ = timed(lambda: explorer.pairwise(texts, indel=1.5))
    workers = LocalCluster(
        n_workers=core_count(),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.ERROR,
    )
    with workers, Client(workers), parallel_config(backend="dask"):
        explorer.pairwise(texts[:1500], indel=1.5)
        sent, remote, cpu = timed(lambda: explorer.pairwise(texts, indel=1.5))
    report(
        f"{len(texts):,} strings on {core_count()} Dask workers",
        f"{remote:.1f} s, against {wall:.1f} s on threads; the same: {np.array_equal(local, sent)}",
    )
    each = cpu / (len(texts) ** 2 / 2)
    report("  the command and the scheduler together", f"{each * 1e9:.0f} ns of CPU a pair")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[CACHE_VARIABLE] = scratch
        opening(Path(scratch))
        sample = strings(8_000)[0]
        a_million(sample)
        resuming(sample)
        cluster(sample)
