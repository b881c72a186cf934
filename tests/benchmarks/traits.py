"""The traits of 50 types beside SciPy: `python -m tests.benchmarks.traits`.

The peer gives the effects alone, and is timed on five of the types.
"""

import time

import numpy as np
from scipy.stats import mannwhitneyu

from explorer.data.kinds import KINDS
from explorer.data.objects import Objects
from tests.benchmarks.harness import report

TYPES, TIMED = 50, 5


def main():
    random = np.random.default_rng(0)
    for kind, size, width in (
        ("features", 5000, 30),
        ("counts", 5000, 2000),
        ("features", 100_000, 20),
    ):
        groups = random.integers(0, TYPES, size)
        table = random.poisson(random.lognormal(0, 2, (TYPES, width))[groups]).astype(float)
        start = time.process_time()
        KINDS[kind].portraits(Objects(kind, table), groups, TYPES)
        ours, start = time.process_time() - start, time.process_time()
        for group in range(TIMED):
            mannwhitneyu(table[groups == group], table[groups != group])
        theirs = (time.process_time() - start) * TYPES / TIMED
        report(f"{kind}, {size:,} by {width:,}", f"{ours:.2f} s, {theirs / ours:.0f}x SciPy")


if __name__ == "__main__":
    main()
