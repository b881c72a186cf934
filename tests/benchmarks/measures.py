"""The measures against their peers, one thread each, and against the reference matrices."""

import csv
import os
import time
from itertools import combinations

import numpy as np
from Bio import Align, SeqIO
from dtaidistance import dtw
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from scipy.spatial.distance import pdist, squareform

from explorer.core.parallel import THREADS_VARIABLE
from explorer.data.measures.edit import cost_table, resolved_costs
from explorer.data.objects import Objects
from explorer.data.pairwise import pairwise
from explorer.data.recipes.measuring import dissimilarities_of, recipe_for
from explorer.data.recipes.notes import describe
from tests.benchmarks.harness import reference, report

RAW = reference() / "data" / "raw"
METRICS = "euclidean cityblock braycurtis jaccard cosine correlation canberra chebyshev hamming"


def rows_of(name):
    with (RAW / name).open() as file:
        return np.array(list(csv.reader(file))[1:])


def processor_time(work, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def race(what, ours, peer, target, repeats=5):
    our_time, matrix = processor_time(ours, repeats + 1)
    peer_time, expected = processor_time(peer, repeats)
    expected = squareform(expected) if expected.ndim == 1 else expected
    np.testing.assert_allclose(matrix, expected, rtol=1e-6)
    times = f"{our_time * 1e3:,.1f} ms against {peer_time * 1e3:,.1f} ms"
    report(what, f"{peer_time / our_time:.1f}x ({times})", target)


def weighted_edit_distance():
    strings, path = rows_of("chromosomes.csv")[:, 2].tolist(), RAW / "chromosome_costs.csv"
    table = cost_table(resolved_costs(path))
    scores = Align.substitution_matrices.Array("".join(table.symbols), 2, -table.costs)
    aligner = Align.PairwiseAligner(mode="global", substitution_matrix=scores, gap_score=-4.5)
    some = strings[::8]
    race(
        f"Weighted edit distance, {len(some)} chromosomes, against Biopython",
        lambda: pairwise(some, indel=4.5, substitution=path),
        lambda: np.array([-aligner.score(a, b) for a, b in combinations(some, 2)]),
        "10x",
        repeats=1,
    )
    seconds, matrix = processor_time(lambda: pairwise(strings, indel=4.5, substitution=path), 1)
    with np.load(RAW.parent / "suite" / "chromosomes.npz") as stored:
        wrong = np.count_nonzero(matrix != stored["D"])
    report("All 4,400 chromosomes", f"{seconds:.2f} s, {wrong} cells differ", "0 cells")


def random_strings(decimals):
    """Costs with many decimals need double precision."""
    random, letters = np.random.default_rng(0), "ABCDEFGHIJKL"
    strings = ["".join(random.choice(list(letters), n)) for n in random.integers(40, 160, 300)]
    costs = np.triu(random.uniform(0.3, 2, (len(letters),) * 2).round(decimals), 1)
    scores = Align.substitution_matrices.Array(letters, 2, -costs - costs.T)
    aligner = Align.PairwiseAligner(mode="global", substitution_matrix=scores, gap_score=-1.1)
    table = {(a, b): -scores[a, b] for a, b in combinations(letters, 2)}
    race(
        f"Weighted edit distance, 300 random strings, {decimals} decimals, against Biopython",
        lambda: pairwise(strings, indel=1.1, substitution=table),
        lambda: np.array([-aligner.score(a, b) for a, b in combinations(strings, 2)]),
        "12x",
        repeats=2,
    )


def random_walks():
    series = np.random.default_rng(0).normal(size=(211, 251)).cumsum(axis=1)
    race(
        "DTW, 211 random walks of 251 steps, against dtaidistance",
        lambda: pairwise(series, measure="dtw"),
        lambda: dtw.distance_matrix_fast(series, parallel=False),
        "25x",
        repeats=2,
    )


def unit_edit_distance():
    with (RAW / "globins.fasta").open() as file:
        globins = [str(record.seq).upper() for record in SeqIO.parse(file, "fasta")]
    reads = ["".join(row) for row in np.random.default_rng(0).choice(list("ACGT"), (3000, 60))]
    chromosomes = rows_of("chromosomes.csv")[::2, 2].tolist()
    for name, strings in [("globins", globins), ("chromosomes", chromosomes), ("reads", reads)]:
        race(
            f"Unit edit distance, {len(strings):,} {name}, against RapidFuzz",
            lambda strings=strings: pairwise(strings),
            lambda strings=strings: cdist(strings, strings, scorer=Levenshtein.distance),
            "1x",
        )


def time_warping():
    series = np.ascontiguousarray(np.loadtxt(RAW / "gunpoint.tsv")[:, 1:])
    # dtaidistance's window counts the diagonal too.
    for window, theirs, target in [(None, None, "20x"), (15, 16, "")]:
        race(
            f"DTW, 200 GunPoint series, window {window}, against dtaidistance",
            lambda window=window: pairwise(series, measure="dtw", window=window),
            lambda w=theirs: dtw.distance_matrix_fast(series, window=w, parallel=False),
            target,
            repeats=2,
        )


def vector_metrics():
    peaks = rows_of("micromass.csv")[:, 2:].astype(float)
    for metric in [*METRICS.split(), "jensenshannon"]:
        race(
            f"{metric}, 571 by 1,300, against pdist",
            lambda metric=metric: pairwise(peaks, measure=metric),
            lambda metric=metric: pdist(peaks, metric),
            "1x",
            repeats=2,
        )
    points = np.random.default_rng(0).normal(size=(4000, 10))
    race(
        "euclidean, 4,000 by 10, against pdist and squareform",
        lambda: pairwise(points, measure="euclidean"),
        lambda: squareform(pdist(points)),
        "1x",
    )


def differing_alleles():
    random = np.random.default_rng(0)
    calls = random.geometric(0.02, (5000, 1748)).astype(float) - 1
    missing = np.where(random.random(calls.shape) < 0.02, np.nan, calls)
    objects = Objects("alleles", missing, levels=dict.fromkeys(range(1748), ()))
    ours, _ = processor_time(lambda: dissimilarities_of(objects, recipe_for(objects)), 2)
    peer, _ = processor_time(lambda: pdist(calls, "hamming"), 1)
    report(
        "Differing alleles, 5,000 by 1,748 with missing calls, against pdist's hamming without",
        f"{peer / ours:.1f}x ({ours:.2f} s against {peer:.2f} s)",
        "5x",
    )


def spectra():
    maldi, micromass = rows_of("maldi_isolates.csv"), rows_of("micromass.csv")
    for name, values, labels, groups, target in [
        ("MALDI isolates", maldi[:, 3:], maldi[:, 1], maldi[:, 2], "0.84"),
        ("micromass", micromass[:, 2:], micromass[:, 1], micromass[:, 0], ""),
    ]:
        objects = Objects("spectra", values.astype(float))
        for recipe in (recipe_for(objects), recipe_for(objects, "braycurtis", ())):
            matrix = dissimilarities_of(objects, recipe)
            nearest = np.where(groups[:, None] == groups, np.inf, matrix).argmin(axis=1)
            accuracy = f"{np.mean(labels[nearest] == labels):.3f} ({describe(recipe)})"
            report(f"1-NN accuracy, {name}", accuracy, target if recipe.steps else "")


if __name__ == "__main__":
    os.environ[THREADS_VARIABLE] = "1"
    weighted_edit_distance()
    random_strings(2)
    random_strings(15)
    random_walks()
    unit_edit_distance()
    time_warping()
    vector_metrics()
    differing_alleles()
    spectra()
