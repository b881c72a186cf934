"""Describing 50 types of 5,000 objects of each kind: `python -m tests.benchmarks.portraits`.

The times are CPU times, and include drawing each type's chart.
"""

import time

import numpy as np

from explorer.data.kinds import kind_of
from explorer.data.objects import Objects
from tests.benchmarks.harness import report

N, TYPES = 5000, 50


def made(rng, groups):
    def varied(choices, length):
        """Each type's own row of symbols, of which each member changes a twentieth."""
        rows = rng.integers(0, choices, (TYPES, length))[groups]
        return np.where(rng.random(rows.shape) < 0.05, rng.integers(0, choices, rows.shape), rows)

    def table(kind, choices, length):
        levels = dict.fromkeys(range(length), tuple(map(str, range(choices))))
        names = tuple(f"c{at}" for at in range(length))
        return Objects(kind, varied(choices, length) * 1.0, names, levels=levels)

    masses = np.linspace(2000, 12_000, 2000)
    shapes = np.exp(-(((masses - rng.uniform(2000, 12_000, (100, 1))) / 15) ** 2))
    curves = (varied(5, 100) + rng.random((N, 100))) @ shapes
    yield "spectra of 2,000 points", Objects("spectra", curves, positions=masses, axis="m/z")
    yield "profiles of 1,748 loci", table("alleles", 60, 1748)
    genes = [row.tobytes().decode() for row in np.frombuffer(b"ACGT", np.uint8)[varied(4, 1500)]]
    yield "alignment of 1,500 sites", Objects("sequences", genes, aligned=True)
    yield "unaligned genes of 1,500 bases", Objects("sequences", genes)
    yield "state sequences of 72 steps", table("states", 6, 72)
    walks = varied(9, 150) + rng.normal(size=(N, 150))
    yield "series of 150 steps", Objects("series", list(walks[..., None]))
    words = np.array(["".join(each) for each in rng.choice(list("abcdefghijklmnop"), (8000, 6))])
    yield "texts of 30 words", Objects("texts", list(map(" ".join, words[varied(8000, 30)])))


def main():
    groups = np.arange(N) % TYPES
    for what, objects in made(np.random.default_rng(0), groups):
        times = []
        for _ in range(3):
            start = time.process_time()
            for portrait in kind_of(objects).portraits(objects, groups, TYPES):
                portrait.chart("#1f7fc4", 330)
            times.append(time.process_time() - start)
        report(what, f"{min(times):.2f} s", "0.3 s")


if __name__ == "__main__":
    main()
