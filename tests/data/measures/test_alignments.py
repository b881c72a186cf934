"""Edit distance and DTW against their recurrences, written out cell by cell."""

from itertools import product

import numpy as np
import pytest
from Bio import Align
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from explorer.core.errors import InputError
from explorer.data.measures.edit import BLOSUMS, cost_table
from explorer.data.pairwise import pairwise
from explorer.data.recipe import Recipe
from explorer.data.recipes.notes import symbol_levels

SEEDS = st.integers(0, 2**32)
LINE = {(a, b): abs(i - j) for (i, a), (j, b) in product(enumerate("ba=AB"), repeat=2)}


def table_of(function, rows, columns):
    return np.array([[function(a, b) for b in columns] for a in rows])


def edit(a, b, indel, cost):
    above = [j * indel for j in range(len(b) + 1)]
    for x in a:
        row = [above[0] + indel]
        for j, y in enumerate(b):
            row.append(min(above[j] + cost(x, y), above[j + 1] + indel, row[j] + indel))
        above = row
    return above[-1]


def warped(a, b, window):
    n, m = len(a), len(b)
    table = np.full((n + 1, m + 1), np.inf)
    table[0, 0] = 0
    for i, j in product(range(n), range(m)):
        if window is None or -window - max(0, m - n) <= i - j <= window + max(0, n - m):
            best = min(table[i, j], table[i + 1, j], table[i, j + 1])
            table[i + 1, j + 1] = best + np.square(a[i] - b[j]).sum()
    return table[n, m] ** 0.5


def strings(random, count, letters, longest):
    return ["".join(random.choice(list(letters), n)) for n in random.integers(0, longest, count)]


@settings(max_examples=20)
@given(SEEDS, st.sampled_from([0, 0.3, 1, 4.5]), st.sampled_from(["none", "whole", "any"]))
def test_edit_distance_follows_its_recurrence(seed, indel, form):
    random = np.random.default_rng(seed)
    draw = random.random if form == "any" else lambda: int(random.integers(5))
    costs = {(a, b): draw() for a, b in product("aé中😀", repeat=2) if a < b}

    def cost(a, b):
        return float(a != b) if form == "none" else costs.get((min(a, b), max(a, b)), 0)

    many, few = strings(random, 70, "aé中😀", 14), strings(random, 4, "aé中😀", 14)
    options = {"indel": indel, "substitution": None if form == "none" else costs}
    expected = table_of(lambda a, b: edit(a, b, indel, cost), many, few)
    np.testing.assert_allclose(pairwise(many, few, **options), expected, rtol=1e-12)
    square = pairwise(many + few, **options)
    np.testing.assert_allclose(square[:70, 70:], expected, rtol=1e-12)
    assert np.array_equal(square, square.T) and not square.diagonal().any()


@settings(max_examples=15)
@given(SEEDS, st.sampled_from(["A", "AC", "ACDEFGHIKLMNPQRSTVWY"]), st.sampled_from([5, 70]))
def test_unit_costs_agree_with_rapidfuzz_across_word_boundaries(seed, letters, count):
    random = np.random.default_rng(seed)
    texts = strings(random, count, letters, 300)
    whole = "".join(random.choice(list(letters), 200))
    texts += [whole[:n] for n in (0, 63, 64, 65, 128, 129)] + [whole[3:]]
    assert np.array_equal(pairwise(texts), table_of(Levenshtein.distance, texts, texts))


def test_sequences_may_be_lists_of_words_or_all_empty():
    assert pairwise([["to", "be"], ["to", "see", "be"]])[0, 1] == 1
    assert pairwise([np.array([1, 2, 3]), (1, 3)], indel=2)[0, 1] == 2
    for count, indel in product((2, 60), (1, 2)):
        assert not pairwise([""] * count, indel=indel).any()


@settings(max_examples=25)
@given(SEEDS, st.sampled_from([None, 0, 1, 3, 50]), st.integers(1, 3), st.booleans())
def test_time_warping_follows_its_recurrence(seed, window, channels, equal):
    random = np.random.default_rng(seed)
    series = [
        random.normal(size=(9 if equal else random.integers(1, 13), channels)) for _ in range(37)
    ]
    expected = table_of(lambda a, b: warped(a, b, window), series[:3], series)
    np.testing.assert_allclose(pairwise(series[:3], series, "dtw", window=window), expected)
    np.testing.assert_allclose(pairwise(series, measure="dtw", window=window)[:3], expected)


@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_time_warping_holds_in_any_unit(scale):
    series = np.random.default_rng(0).normal(size=(5, 20))
    scaled = pairwise(series * scale, measure="dtw")
    np.testing.assert_allclose(scaled / scale, pairwise(series, measure="dtw"))


@pytest.mark.parametrize("name", BLOSUMS)
def test_blosum_makes_similar_residues_cheap_in_either_case(name):
    residues = list("ACDEFGHIKLMNPQRSTVWY")
    costs = pairwise(residues, indel=99, substitution=name.lower())
    assert costs[~np.eye(20, dtype=bool)].mean() == pytest.approx(1)
    assert np.count_nonzero(costs) == 380
    leucine, tryptophan, same = pairwise(["I"], ["L", "W", "i"], substitution=name)[0]
    assert same == 0 < leucine < 0.5 < 1 < tryptophan


def test_a_blosum_distance_is_the_cost_of_biopythons_best_alignment():
    table = cost_table("BLOSUM62")
    scores = Align.substitution_matrices.Array("".join(table.symbols), 2, -table.costs)
    aligner = Align.PairwiseAligner(mode="global", substitution_matrix=scores, gap_score=-0.8)
    pair = ["MVLSPADKTNVKAAWGKVGAHAGEYGAEALERMF", "MVHLTPEEKSAVTALWGKVNVDEVGGEALGRLL"]
    distance = pairwise(pair, indel=0.8, substitution="BLOSUM62")[0, 1]
    assert distance == pytest.approx(-aligner.score(*pair))


@pytest.mark.parametrize(
    "text",
    [
        "symbol,A,C,G\nA,0,1.5,2\nC,1.5,0,3\nG,2,3,0\n",
        ";A;C;G\r\nA;0;1,5;2\r\nC;1,5;0;3\r\nG;2;3;0\r\n",
        "A\tC\tG\nG\t2\t3\t0\nA\t0\t1.5\t2\nC\t1.5\t0\t3\n",
        "My costs,,,\n,A,C,G\nA,0,,\nC,1.5,0,\nG,2,3,0\n",
        "  A C G\nA 0 1.5 2\nC 1.5 0 3\nG 2 3 0\n",
    ],
)
def test_a_cost_table_is_read_however_it_was_saved(tmp_path, text):
    (path := tmp_path / "costs.csv").write_text(text)
    costs = pairwise(["A", "C", "G"], indel=9, substitution=path)
    assert costs.tolist() == [[0, 1.5, 2], [1.5, 0, 3], [2, 3, 0]]


@pytest.mark.parametrize(
    ("substitution", "message"),
    [
        ({("A", "C"): 1}, 'Object 2 has the symbol "G" at position 2'),
        ({("A", "C"): 1, ("A", "G"): 1}, 'no cost for "C" and "G"'),
        ({("A", "C"): 1, ("C", "A"): 2}, "the reverse costs 2"),
        ({("A", "A"): 4}, "looks like a score"),
        ({("A", "C"): "x"}, "Replace it with a number"),
        ("BLOSUM63", "BLOSUM62"),
        ("absent.csv", "no file"),
        (3, "mapping"),
    ],
)
def test_unusable_costs_are_refused_with_their_cause(substitution, message):
    with pytest.raises(InputError, match=message):
        pairwise(["AC", "CG"], substitution=substitution)


def test_symbols_have_levels_only_if_their_costs_lie_on_a_line():
    levels = symbol_levels(Recipe("edit", {"substitution": LINE}))
    assert levels == {"b": -2, "a": -1, "=": 0, "A": 1, "B": 2}
    for costs in (None, "BLOSUM62", LINE | {("b", "B"): 1, ("B", "b"): 1}):
        assert symbol_levels(Recipe("edit", {"substitution": costs})) is None


def test_decimal_costs_add_up_without_rounding():
    found = pairwise(["aaa", "bbb", "aaaaaa"], indel=0.7, substitution={("a", "b"): 0.1})
    assert found[0].tolist() == [0, 0.3, 2.1]
    assert pairwise(["abc", "xbcdd"], indel=1.001)[0, 1] == 3.002
