"""The measures for tables, spectra, texts and images against peers and definitions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.spatial.distance import cdist
from sklearn.feature_extraction.text import TfidfVectorizer

from explorer.core.errors import InputError
from explorer.data.kinds import KINDS
from explorer.data.pairwise import pairwise

SEEDS = st.integers(0, 2**32)
METRICS = [key for key in KINDS["features"].measures if key != "gower"]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("shape", [(150, 7), (9, 1101)])
def test_metrics_are_scipys(metric, shape):
    table = np.random.default_rng(0).poisson(2, shape) * 0.7
    table[:, 0] += 10
    theirs = table > 0 if metric == "dice" else table
    expected = cdist(theirs, theirs, metric)
    np.testing.assert_allclose(pairwise(table, measure=metric), expected, atol=1e-9)
    np.testing.assert_allclose(pairwise(table, table[:3], metric), expected[:, :3], atol=1e-9)


@pytest.mark.parametrize("metric", [*METRICS, "gower", "dtw"])
def test_empty_constant_and_equal_rows_have_sound_distances(metric):
    table = np.array([[0, 0, 0], [0, 0, 0], [0.1, 0.1, 0.1], [1, 2, 7], [1, 2, 7]])
    matrix = pairwise(table, measure=metric)
    assert np.isfinite(matrix).all()
    assert matrix[0, 1] == matrix[3, 4] == 0 < matrix[0, 3]


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ("Manhattan", "cityblock"),
        ("bray-curtis", "braycurtis"),
        ("Jensen_Shannon", "jensenshannon"),
    ],
)
def test_a_measure_is_found_however_it_is_spelt(typed, key):
    table = [[1, 2], [4, 1]]
    np.testing.assert_allclose(pairwise(table, measure=typed), cdist(table, table, key), atol=1e-9)


def test_hamming_compares_aligned_sequences():
    assert pairwise(["AC-T", "AGGT"], measure="hamming")[0, 1] == 0.5


@settings(max_examples=10)
@given(SEEDS)
def test_gower_can_average_over_the_columns_known_for_both(seed):
    random = np.random.default_rng(seed)
    table = random.normal(size=(20, 6)) * 10.0 ** np.arange(6)
    table[:, 1:][random.random((20, 5)) < 0.3] = np.nan
    ranges = np.nanmax(table, axis=0) - np.nanmin(table, axis=0)
    expected = np.nanmean(np.abs(table[:, None] - table) / ranges, axis=2)
    np.testing.assert_allclose(
        pairwise(table, measure="gower", unknown="skip"), expected, atol=1e-12
    )


@settings(max_examples=25)
@given(SEEDS)
def test_peak_matching_finds_the_best_pairing(seed):
    random = np.random.default_rng(seed)
    a, b = (random.uniform((100, 0.1), (110, 5), (count, 2)) for count in (6, 8))
    i, j = np.nonzero(np.abs(a[:, :1] - b[:, 0]) <= 1.5)
    uses = np.vstack([i == np.arange(6)[:, None], j == np.arange(8)[:, None]])
    heights = np.r_[a[:, 1], b[:, 1]]
    shared = -linprog(-np.ones(len(i)), uses, heights).fun
    distance = pairwise([a, b], measure="peaks", tolerance=1.5)[0, 1]
    assert distance == pytest.approx(1 - 2 * shared / heights.sum())


def test_the_tolerance_for_peaks_grows_with_the_mass():
    lists = [[2000, 10_000], [2005, 10_005], [], []]
    assert pairwise(lists, measure="peaks")[0].tolist() == [0, 0.5, 1, 1]
    assert pairwise(lists, measure="peaks", ppm=10)[[0, 2], [1, 3]].tolist() == [1, 0]


def test_tfidf_is_scikit_learns_with_damped_counts():
    texts = ["The cat sat on the mat.", "A dog; THE dog!", "Größe zählt", "cat and dog and cat"]
    weights = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+").fit_transform(texts)
    expected = 1 - (weights @ weights.T).toarray()
    np.testing.assert_allclose(pairwise(texts, measure="tfidf"), expected, atol=1e-12)
    assert pairwise(["", "?", "cat"], measure="tfidf")[0].tolist() == [0, 0, 1]


@pytest.mark.parametrize("size", [400, 15_000, 100_000])
def test_compression_sees_a_near_copy_at_any_size(size):
    random = np.random.default_rng(0)
    original, other = random.bytes(size), random.bytes(size)
    files = [original, original[:50] + b"changed" + original[60:], other, original, b""]
    matrix = pairwise(files, measure="ncd")
    assert matrix[0, 3] == 0 < matrix[0, 1] < 0.1
    assert min(matrix[0, 2], matrix[0, 4]) > 0.9
    assert np.array_equal(pairwise(files[::-1], files, "ncd")[::-1], matrix)


def test_images_of_different_sizes_and_colours_are_compared():
    def half_black(side, axis):
        return np.where(np.indices((side, side))[axis] < side // 2, 0, 255).astype(np.uint8)

    images = [half_black(20, 0), np.dstack([half_black(90, 0)] * 3), half_black(20, 1)]
    matrix = pairwise(images, measure="shifted")
    assert matrix[0, 1] < 0.1 * matrix[0, 2]


def test_a_shift_of_half_a_pixel_is_forgiven():
    images = np.zeros((2, 6, 6))
    images[0, 2, 2], images[1, 2, 2:4] = 200, 100
    plain = pairwise(images, measure="euclidean")[0, 1]
    assert pairwise(images, measure="shifted")[0, 1] < 0.5 * plain


@pytest.mark.parametrize(
    ("objects", "options", "message"),
    [
        ("ACGT", {}, "as a list"),
        (["A", None], {}, "Object 2 is not text"),
        (["A", "C"], {"measure": "eucledian"}, '"euclidean"'),
        (["A", "C"], {"measure": "dtw"}, "Object 1 is not made of numbers"),
        (["A", "C"], {"indel": -1}, "number of 0 or more"),
        (["A", "C"], {"window": 3}, 'no setting "window"'),
        (["A", "CC"], {"measure": "hamming"}, "Choose edit distance"),
        ([[1], [2]], {"measure": "dtw", "window": 0.1}, "whole number"),
        ([[1], []], {"measure": "dtw"}, "Object 2 has no values"),
        ([[1], [2, np.nan]], {"measure": "dtw"}, "Object 2 has an unknown value at point 2"),
        ([[1, 2], [1]], {"measure": "cosine"}, "Object 2 does not fit"),
        ([[1, 2], [1, 3]], {"measure": "gower", "unknown": "zero"}, 'Use "average" or "skip"'),
        ([[1, 2], [1, np.inf]], {"measure": "gower"}, "infinite value in column 2"),
        ([[1, 2], [-1, 2]], {"measure": "braycurtis"}, "negative value in column 1"),
        ([[1e200], [-1e200]], {"measure": "euclidean"}, "too large"),
        ([b"\0", "a"], {"measure": "tfidf"}, "compression distance"),
        ([1, 2], {"measure": lambda a, b: None}, "finite number"),
    ],
)
def test_unfit_input_is_refused_with_its_place(objects, options, message):
    with pytest.raises(InputError, match=message):
        pairwise(objects, **options)


@pytest.mark.parametrize("metric", ["cityblock", "euclidean", "canberra", "chebyshev"])
def test_the_loops_for_large_tables_agree_with_scipy(metric, monkeypatch):
    monkeypatch.setattr("explorer.data.measures.vectors._FEW_TERMS", 0)
    table = np.random.default_rng(0).poisson(1, (70, 531)).astype(float)
    np.testing.assert_allclose(pairwise(table, measure=metric), cdist(table, table, metric))
