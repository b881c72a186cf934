"""PERMANOVA and PERMDISP against scikit-bio on one thread, and their rates of false alarms.

Name parts to run only those: `python -m tests.benchmarks.group_test speed errors`.
"""

import sys
import time
import tracemalloc
import warnings
from contextlib import suppress
from itertools import product

import numpy as np
from scipy.spatial.distance import pdist, squareform

from explorer.core.errors import InputError
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import silent
from explorer.learning.evaluation.group_test import Term, compare_groups, compare_term
from explorer.learning.evaluation.permanova import permanova as our_permanova
from explorer.learning.evaluation.permutations import design_of
from tests.benchmarks.harness import cpu_time, report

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


def _crossover(rng, subjects=10, single=0):
    """Two arms of 1 to 4 samples for each subject, but only one arm for the first few."""
    sizes = rng.integers(1, 5, size=(subjects, 2))
    sizes[np.arange(single), np.arange(single) % 2] = 0
    arms = np.repeat(np.arange(2 * subjects), sizes.ravel())
    return arms % 2, arms // 2


def _isolated_objects(rng, isolated_objects):
    groups = np.repeat(np.arange(14), 4)
    codes = rng.permutation(np.arange(14) % 2)[groups]
    codes[: 4 * isolated_objects : 4] ^= 1
    return codes, groups


def _whole(rng, numeric=False):
    values = np.arange(12) if numeric else np.repeat([0, 1], [4, 8])
    return rng.permutation(values)[_UNEQUAL], _UNEQUAL


_TENS = np.repeat(np.arange(10), 4)
# Each draws the tested values and the replicate groups.
LAYOUTS = {
    "free, 8 + 22": lambda rng: (np.repeat([0, 1], [8, 22]), np.arange(30)),
    "whole, 4 + 8 groups of 1 to 8": _whole,
    "within, 10 groups with arms of 1 to 4": _crossover,
    "within, 10 groups with arms of 1 and 3": lambda rng: (np.tile([0, 1, 1, 1], 10), _TENS),
    "mixed, 8 groups with two arms, 6 with one": lambda rng: _crossover(rng, 14, 6),
    "14 groups of 4, one with a stray label": lambda rng: _isolated_objects(rng, 1),
    "14 groups of 4, each with a stray label": lambda rng: _isolated_objects(rng, 14),
    "number, free, 30": lambda rng: (np.arange(30), np.arange(30)),
    "number, whole, 12 groups of 1 to 8": lambda rng: _whole(rng, numeric=True),
    "number, within, 10 groups of 4": lambda rng: (np.tile(np.arange(4), 10), _TENS),
}


def simulated_test(layout, kind, adjusted, rng, effect=0.0):
    """Groups, arms and objects all vary at random; the tested column has only `effect`.

    If `adjusted`, a number that goes with the tested column and a batch both move the objects.
    """
    codes, groups = LAYOUTS[layout](rng)
    n, width, names = len(codes), 2 if kind == "2-D" else 50, range(codes.max() + 1)
    arms = np.unique(groups * len(names) + codes, return_inverse=True)[1]
    X = sum(rng.normal(size=(n, width))[level] for level in (groups, arms, np.arange(n)))
    numbers = 1.1 ** np.array(names) if layout.startswith("number") else None
    tested = codes if numbers is None else numbers[codes]
    tested = (tested - tested.mean()) / tested.std()
    others = []
    if adjusted:
        age = tested + rng.normal(size=n)[groups] + rng.normal(size=n) / 2
        batch = rng.permutation(np.arange(groups.max() + 1) % 5 % 3)[groups]
        X += np.outer(age, rng.normal(size=width)) + rng.normal(size=(3, width))[batch]
        others = [Term("age", np.arange(n), range(n), age), Term("batch", batch, "abc")]
    X += effect * tested[:, None]
    D = pdist(np.exp(X / 3), "braycurtis") if kind == "Bray-Curtis" else pdist(X)
    term, seed = Term("", codes, names, numbers), int(rng.integers(2**31))
    return compare_term(DenseMatrix(squareform(D)), term, groups, 99, seed, adjust_for=others)


def designs(runs=1000):
    rng = np.random.default_rng(0)
    for layout, adjusted, kind in product(LAYOUTS, (False, True), ("2-D", "50-D", "Bray-Curtis")):
        tests = []
        while len(tests) < runs:
            # Once in a while the batches fall exactly as the classes do.
            with suppress(InputError):
                tests.append(simulated_test(layout, kind, adjusted, rng))
        rates = f"PERMANOVA {np.mean([test.p <= 0.05 for test in tests]):.3f}"
        if not (adjusted or tests[0].numeric):
            rates += f", PERMDISP {np.mean([test.dispersion_p <= 0.05 for test in tests]):.3f}"
        report(f"p <= 0.05: {layout}{', adjusted' * adjusted}; {kind}", rates)


def design_speed(n=4400):
    rng = np.random.default_rng(0)
    D = DenseMatrix(squareform(pdist(rng.lognormal(size=(n, 50)), "braycurtis")))
    age, depth = (Term("", np.arange(n), range(n), rng.normal(size=n)) for _ in range(2))
    diet, site = (Term("", rng.permutation(n) % k, range(k)) for k in (2, 10))
    for what, term, others in (
        ("two classes", diet, []),
        ("a number", age, []),
        ("two classes after two numbers", diet, [age, depth]),
        ("two classes after ten sites", diet, [site]),
    ):
        seconds = cpu_time(compare_term, D, term, adjust_for=others, repeats=2)
        report(f"{n} objects, {what}", f"{seconds:.1f} s")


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
    for part in speed, design_speed, manners, errors, designs:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
