"""PERMANOVA and PERMDISP against scikit-bio on one thread, and their rates of false alarms.

Name parts to run only those: `python -m tests.benchmarks.group_test speed errors`.
"""

import sys
import time
import tracemalloc
import warnings

import numpy as np
from scipy.spatial.distance import pdist, squareform

from explorer.core.dissimilarities import DenseMatrix
from explorer.core.progress import silent
from explorer.learning.evaluation.group_test import compare_groups
from explorer.learning.evaluation.permanova import permanova as our_permanova
from explorer.learning.evaluation.permutations import design_of
from tests.benchmarks.harness import report

_UNEQUAL = np.repeat(np.arange(12), [1, 2, 3, 4, 6, 8] * 2)
# Each gives the classes and the replicate groups.
DESIGNS = {
    "free, 15 + 15": (np.repeat([0, 1], 15), np.arange(30)),
    "free, 5 + 25": (np.repeat([0, 1], [5, 25]), np.arange(30)),
    "whole, 4 + 8 groups of 1 to 8": (None, _UNEQUAL),
    "within, 10 groups of 3 classes": (np.tile([0, 1, 2], 10), np.repeat(np.arange(10), 3)),
    "mixed, 6 + 3 + 3 groups of 4": (
        np.r_[np.tile([0, 1], 12), np.repeat([0, 1], 12)],
        np.repeat(np.arange(12), 4),
    ),
}


def simulated(design, kind, rng, shift=0.0):
    """A matrix whose replicates are alike and whose classes differ by `shift` alone."""
    codes, groups = DESIGNS[design]
    if codes is None:
        codes = rng.permutation(np.repeat([0, 1], [4, 8]))[groups]
    width = 2 if kind == "2-D" else 50
    X = rng.normal(size=(len(codes), width)) + rng.normal(size=(len(codes), width))[groups]
    X += shift * codes[:, None]
    D = pdist(np.exp(X), "braycurtis") if kind == "Bray-Curtis" else pdist(X)
    return DenseMatrix(squareform(D)), codes, "abc", groups


def errors(runs=2000):
    rng = np.random.default_rng(0)
    for design in DESIGNS:
        for kind, shift in ("2-D", 0), ("50-D", 0), ("Bray-Curtis", 0), ("50-D", 3):
            tests = [
                compare_groups(*simulated(design, kind, rng, shift), 99, run) for run in range(runs)
            ]
            rates = np.mean([(test.p <= 0.05, test.dispersion_p <= 0.05) for test in tests], axis=0)
            what = f"p <= 0.05: {design}; {kind}{', apart' if shift else ''}"
            report(what, f"PERMANOVA {rates[0]:.3f}, PERMDISP {rates[1]:.3f}")


def cpu_time(work, *arguments, repeats, **options):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work(*arguments, **options)
        times.append(time.process_time() - start)
    return min(times)


def permanova_alone(D, codes):
    design = design_of(codes, np.arange(len(D)), 999)
    our_permanova(DenseMatrix(D), 1.0, design, np.random.default_rng(0), silent)


def speed(sizes=(100, 4400)):
    import numba
    from skbio import DistanceMatrix
    from skbio.stats.distance import permanova, permdisp
    from threadpoolctl import threadpool_limits

    warnings.simplefilter("ignore")
    numba.set_num_threads(1)
    threadpool_limits(1)
    rng = np.random.default_rng(0)
    for n in sizes:
        D = squareform(pdist(rng.lognormal(size=(n, 50)), "braycurtis"))
        # The small runs come first, and compile both sides.
        repeats, engines = 5 if n < 1000 else 1, ("cython", "numba")
        for k in 2, 22:
            codes, names = rng.permutation(n) % k, list(map(str, range(k)))
            ours = cpu_time(compare_groups, DenseMatrix(D), codes, names, repeats=repeats)
            peer = [
                min(
                    cpu_time(test, DistanceMatrix(D), codes, engine=engine, repeats=repeats)
                    for engine in engines
                )
                for test in (permanova, permdisp)
            ]
            times = f"{ours:.3f} s against {peer[0]:.3f} + {peer[1]:.3f} s"
            report(f"{n} objects, {k} classes", f"{sum(peer) / ours:.1f}x: {times}", "2x")
            alone = cpu_time(permanova_alone, D, codes, repeats=repeats)
            report("  PERMANOVA alone", f"{peer[0] / alone:.1f}x: {alone:.4f} s", "2x")


def manners(n=4400):
    rng = np.random.default_rng(0)
    D = DenseMatrix(squareform(pdist(rng.normal(size=(n, 20)))).astype(np.float32))
    compare_groups(D.subset(np.arange(30)), np.arange(30) % 3, "abc")
    calls = [time.process_time()]
    tracemalloc.start()
    compare_groups(D, np.arange(n) % 3, "abc", progress=lambda _: calls.append(time.process_time()))
    report("peak memory", f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
    tracemalloc.stop()
    report("longest wait for Cancel", f"{np.diff(calls).max():.3f} s", "0.2 s")


if __name__ == "__main__":
    for part in speed, manners, errors:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
