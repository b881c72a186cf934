"""The measures for DNA against their peers, one thread each. Mash is used if it is installed."""

import os
import shutil
import subprocess
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.spatial.distance import pdist

from explorer import load, pairwise
from explorer.core.parallel import THREADS_VARIABLE
from tests.benchmarks.harness import reference, report
from tests.benchmarks.measures import processor_time
from tests.data.measures.test_dna import dna, mutated

RANDOM = np.random.default_rng(0)


def near_identical_genomes():
    genome = dna(RANDOM, 30_000)
    genomes = [mutated(RANDOM, genome, 15, 2) for _ in range(300)]
    pairs = list(combinations(genomes, 2))
    sample, _ = processor_time(lambda: [Levenshtein.distance(*pair) for pair in pairs[:40]], 1)
    whole = sample / 40 * len(pairs)
    for measure in ("mash", "identity", "edit"):
        pairwise(genomes[:2], measure=measure)
        ours, _ = processor_time(lambda m=measure: pairwise(genomes, measure=m), 1)
        report(
            f"{measure}, 300 genomes of 30,000 bases, against whole edit distances (from 40 pairs)",
            f"{whole / ours:.0f}x ({ours:.1f} s against {whole:.0f} s)",
            "20x",
        )


def differing_sites():
    codes = RANDOM.choice(5, (5000, 2000), p=[0.8, 0.06, 0.06, 0.06, 0.02])
    rows = [row.tobytes().decode() for row in np.frombuffer(b"ACGTN", np.uint8)[codes]]
    ours, _ = processor_time(lambda: pairwise(rows, measure="snps"), 2)
    peer, _ = processor_time(lambda: pdist(codes.astype(float), "hamming"), 1)
    report(
        "Differing sites, 5,000 by 2,000 with N, against pdist's hamming without",
        f"{peer / ours:.1f}x ({ours:.2f} s against {peer:.2f} s)",
        "5x",
    )


def genes():
    from Bio.Align import PairwiseAligner

    items = load(reference() / "data" / "jobs" / "16s" / "library.fasta").objects.items
    ours, matrix = processor_time(lambda: pairwise(items, measure="identity"), 2)
    aligner = PairwiseAligner(match_score=2, mismatch_score=-3, open_gap_score=-7)
    aligner.extend_gap_score, aligner.end_gap_score = -2, 0
    pairs = list(combinations(range(len(items)), 2))
    some, gaps = pairs[::20], []
    peer, _ = processor_time(lambda: [aligner.score(items[i], items[j]) for i, j in some], 1)
    for i, j in some:
        alignment = aligner.align(items[i], items[j])[0]
        inner = np.flatnonzero((alignment.indices >= 0).all(axis=0))
        identity = alignment.counts().identities / (inner[-1] - inner[0] + 1)
        gaps.append(abs(100 - matrix[i, j] - 100 * identity))
    report(
        "Percent identity, 63 16S genes, against Biopython on one strand",
        f"{peer / len(some) * len(pairs) / ours:.0f}x ({ours:.2f} s); identities differ by "
        f"{np.mean(gaps):.1f} points on average and {max(gaps):.1f} at most",
        "2x",
    )


def against_mash():
    genome = dna(RANDOM, 1_000_000)
    genomes = [mutated(RANDOM, genome, count) for count in (0, 100, 1000, 10_000, 50_000)]
    with TemporaryDirectory() as folder:
        files = [str(Path(folder, f"{at}.fna")) for at in range(len(genomes))]
        for file, text in zip(files, genomes, strict=True):
            Path(file).write_text(f">genome\n{text}\n")
        lines = subprocess.check_output(["mash", "dist", "-s", "50000", *files], text=True)
    theirs = [float(line.split()[2]) for line in lines.splitlines()]
    ours = pairwise(genomes[:1], genomes[1:], "mash")[0]
    report("Mash distance of 1 Mb genomes", f"{ours.round(5)} against {np.round(theirs, 5)}", "")


if __name__ == "__main__":
    os.environ[THREADS_VARIABLE] = "1"
    near_identical_genomes()
    differing_sites()
    genes()
    if shutil.which("mash"):
        against_mash()
