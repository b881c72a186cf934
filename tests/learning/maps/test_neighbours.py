import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist, squareform

from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.maps.projection import true_neighbours


def tied_matrix(n, levels, seed):
    pairs = np.random.default_rng(seed).integers(0, levels, n * (n - 1) // 2)
    return squareform(pairs).astype(np.uint8)


def ranked_others(D):
    return np.argsort(D + np.diag(np.full(len(D), np.inf)), axis=1, kind="stable")[:, :-1]


sizes, levels = st.sampled_from([2, 3, 9, 40, 400]), st.sampled_from([1, 3, 256])


@given(sizes, levels, st.integers(0, 50))
def test_nearest_neighbours_are_those_of_a_full_sort(n, levels, k):
    D = tied_matrix(n, levels, k)
    everyone = np.arange(n)
    indices, values = DenseMatrix(D).nearest(everyone, everyone, min(k, n - 1), apart=everyone)
    np.testing.assert_array_equal(indices, ranked_others(D)[:, :k])
    np.testing.assert_array_equal(values, np.take_along_axis(D, indices, axis=1))


@given(sizes, levels, st.integers(0, 3))
def test_ties_are_broken_in_the_maps_favour_and_no_further(n, levels, seed):
    D, points = tied_matrix(n, levels, seed), np.random.default_rng(seed).normal(size=(n, 2))
    neighbours, on_map = true_neighbours(DenseMatrix(D)), ranked_others(squareform(pdist(points)))
    k, kept = neighbours.k, 0
    for row, others in zip(D, on_map, strict=True):
        true = others[np.argsort(row[others], kind="stable")][:k]
        kept += len(set(true) & set(others[:k]))
    assert neighbours.preserved(points) == pytest.approx(kept / (n * k))


@pytest.mark.parametrize("unit", [1e-25, 1, 1e25])
def test_a_true_map_of_a_grid_with_duplicates_keeps_every_neighbour(unit):
    points = np.random.default_rng(0).integers(0, 9, (200, 2)).astype(float)
    neighbours = true_neighbours(DenseMatrix(squareform(pdist(points)) * unit))
    assert neighbours.preserved(points * unit) == 1


def test_a_collapsed_map_gets_no_credit_for_sorted_rows():
    line = np.arange(300.0)[:, None]
    assert true_neighbours(DenseMatrix(np.abs(line - line.T))).preserved(np.zeros((300, 2))) < 0.1


@pytest.mark.parametrize(("n", "k"), [(1, 0), (2, 1), (3, 1), (10, 3), (31, 10), (100, 10)])
def test_tiny_data_is_scored_on_fewer_neighbours(n, k):
    points = np.random.default_rng(0).normal(size=(n, 2))
    neighbours = true_neighbours(DenseMatrix(squareform(pdist(points))))
    assert (neighbours.k, neighbours.preserved(points)) == (k, 1)
