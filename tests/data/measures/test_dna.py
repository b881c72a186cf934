"""The measures for DNA, against brute force."""

from itertools import combinations

import numpy as np
import pytest
from Bio.Seq import reverse_complement
from rapidfuzz.distance import Levenshtein

from explorer import InputError, pairwise


def dna(rng, length, letters="ACGT"):
    return "".join(rng.choice(list(letters), length))


def mutated(rng, sequence, substitutions, indels=0, letters="ACGT"):
    bases = list(sequence)
    for at in rng.choice(len(bases), substitutions, replace=False):
        bases[at] = rng.choice([letter for letter in letters if letter != bases[at]])
    for at in rng.choice(len(bases), indels, replace=False):
        bases[at] = "" if rng.random() < 0.5 else bases[at] + dna(rng, rng.integers(1, 6))
    return "".join(bases)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_differing_sites_follow_the_rule_of_snp_dists(rng):
    rows = [dna(rng, 5000, "AAAAAAAACGTUacgtNn-RY?") for _ in range(6)] + ["N" * 4990 + "A" * 10]
    counts, shares = (pairwise(rows, measure=name) for name in ("snps", "snpshare"))
    for i, j in combinations(range(len(rows)), 2):
        sites = zip(*(rows[at].upper().replace("U", "T") for at in (i, j)), strict=True)
        differ = [a != b for a, b in sites if a in "ACGT" and b in "ACGT"]
        assert (counts[i, j], shares[i, j]) == (sum(differ), pytest.approx(np.mean(differ)))


def test_in_proteins_n_is_a_letter_and_x_is_not():
    assert pairwise(["MNLEFX-P", "MDLEFQKP"], measure="snps")[0, 1] == 1


def overlap_difference(a, b):
    """The whole table of edits with free ends, for the strands as they are."""
    across, last_column = np.frombuffer(b.encode(), np.uint8), []
    row = steps = np.arange(len(b) + 1)
    row = row * 0
    for letter in a.encode():
        row = np.append(0, np.minimum(row[1:] + 1, row[:-1] + (across != letter)))
        row = np.minimum.accumulate(row - steps) + steps
        last_column.append(row[-1])
    ends = [(min(len(a), j), edits) for j, edits in enumerate(row)]
    ends += [(min(i, len(b)), edits) for i, edits in enumerate(last_column, 1)][::-1]
    ends = [end for end in ends if 2 * end[0] >= min(len(a), len(b))]
    best = max(length - 2 * edits for length, edits in ends)
    return [(best, 100 * edits / length) for length, edits in ends if length - 2 * edits == best]


def test_identity_is_that_of_the_best_overlap_on_either_strand(rng):
    gene, reads = dna(rng, 900), [dna(rng, length) for length in (5, 64, 65, 300)]
    for start, end in [(0, 900), (0, 900), (0, 400), (250, 378), (130, 700), (400, 900), (0, 640)]:
        size = end - start
        reads.append(mutated(rng, gene[start:end], rng.integers(size // 6), size // 100))
    reads += [gene[:300] + gene[450:], reverse_complement(reads[-1])]
    matrix = pairwise(reads, measure="identity")
    forward = [min(read, reverse_complement(read)) for read in reads]
    for i, j in combinations(range(len(reads)), 2):
        b, a = sorted((forward[i], forward[j]), key=lambda read: (len(read), read))
        ends = overlap_difference(a, b) + overlap_difference(a, reverse_complement(b))
        best = [share for score, share in ends if score == max(ends)[0]]
        # Where a short true overlap is ruled out, only the band around it is searched.
        assert min(best) > 30 < matrix[i, j] or np.isclose(matrix[i, j], best).any(), (i, j)
    turned = [reverse_complement(read) for read in reads]
    np.testing.assert_array_equal(pairwise(turned[::-1], reads, "identity")[::-1], matrix)


def test_a_read_with_three_errors_in_300_bases_is_99_percent_identical(rng):
    gene = dna(rng, 1500)
    read = mutated(rng, gene[700:1000], 3)
    masked = gene[700:800] + "N" * 100 + mutated(rng, gene[900:1000], 2)
    reads = [read, reverse_complement(read), read.replace("T", "U").lower(), masked]
    np.testing.assert_allclose(pairwise(reads, [gene], "identity"), 1)


def test_a_short_overlap_counts_only_if_it_is_allowed(rng):
    gene = dna(rng, 1000)
    halves = [gene[:550], gene[450:]]
    assert pairwise(halves, measure="identity")[0, 1] > 40
    assert pairwise(halves, measure="identity", overlap=10)[0, 1] == 0
    assert pairwise([gene, "N" * 500], measure="identity")[0, 1] == 100


def test_near_copies_of_a_genome_are_aligned_exactly(rng):
    genome = dna(rng, 30_000)
    copies = [mutated(rng, genome, 20, 3) for _ in range(3)]
    exact = np.array([[Levenshtein.distance(a, b) for b in copies] for a in copies])
    np.testing.assert_array_equal(pairwise(copies), exact)
    np.testing.assert_allclose(pairwise(copies, measure="identity"), exact / 300, rtol=2e-3)


def mash_distance(a, b, k):
    def kmers(text):
        words = (text[at : at + k] for at in range(len(text) - k + 1))
        return {min(word, reverse_complement(word)) for word in words if "N" not in word}

    jaccard = len(kmers(a) & kmers(b)) / len(kmers(a) | kmers(b))
    return -np.log(2 * jaccard / (1 + jaccard)) / k if jaccard else 1


@pytest.mark.parametrize("k", [5, 21, 32])
def test_mash_distance_follows_its_formula(rng, k):
    genome = dna(rng, 1500)
    others = [mutated(rng, genome, 1), reverse_complement(mutated(rng, genome, 60, 4))]
    others += [genome[:600] + "NN" + genome[:900], dna(rng, 800)]
    expected = [mash_distance(other, genome, k) for other in others]
    np.testing.assert_allclose(pairwise(others, [genome], "mash", k=k)[:, 0], expected)


def test_a_sketch_estimates_the_share_of_mutated_bases(rng):
    genome = dna(rng, 200_000)
    pair = [genome, mutated(rng, genome, 4000)]
    assert pairwise(pair, measure="mash", sketch=3000)[0, 1] == pytest.approx(0.02, rel=0.1)


@pytest.mark.parametrize("measure", ["identity", "mash"])
def test_a_protein_is_refused_by_its_place(measure):
    with pytest.raises(InputError, match=r"Object 2 is not DNA.*edit distance"):
        pairwise(["ACGT", "MVLSPEDKQF"], measure=measure)


@pytest.mark.parametrize("letters", ["01", "ACGT", "ACDEFGHIKLMNPQRSTVWY"])
@pytest.mark.parametrize("length", [300, 1000, 3000, 6000, 12_000, 16_000, 17_000, 100_000])
def test_a_near_copy_compresses_well_at_every_length(rng, letters, length):
    first = dna(rng, length, letters)
    others = [mutated(rng, first, 1, letters=letters), dna(rng, length, letters)]
    near, far = pairwise(others, [first], "ncd")[:, 0]
    assert near < 0.2 and far > 0.65
