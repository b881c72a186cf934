"""What the benchmarks share. Run each as `python -m tests.benchmarks.NAME`."""

import os
import sys
import time
from pathlib import Path

import numpy as np


def reference():
    folder = os.environ.get("EXPLORER_REFERENCE")
    return Path(folder) if folder else sys.exit("Set EXPLORER_REFERENCE to the reference data.")


def shuffled_suite_set(name, seed=0):
    """`D`, `y` and `ids` of a reference set, whose rows are stored sorted by class."""
    with np.load(reference() / "data" / "suite" / f"{name}.npz") as stored:
        order = np.random.default_rng(seed).permutation(len(stored["y"]))
        return stored["D"][np.ix_(order, order)], stored["y"][order], stored["ids"][order]


def best_time(work, repeats=5):
    """The shortest of several runs, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def cpu_time(work, *arguments, repeats=3, **options):
    """The same in CPU time, which other work on the machine disturbs less."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work(*arguments, **options)
        times.append(time.process_time() - start)
    return min(times)


def report(what, measured, target=""):
    print(f"{what:<62} {measured}" + (f"   (target: {target})" if target else ""), flush=True)
