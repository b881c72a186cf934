import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from explorer import InputError, classical_mds
from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.maps.projection import project


def textbook(D):
    """All eigenvalues, largest first, and the coordinates on their axes."""
    centring = np.eye(len(D)) - 1 / len(D)
    values, vectors = np.linalg.eigh(-0.5 * centring @ D.astype(float) ** 2 @ centring)
    return values[::-1], (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1]


def assert_same_axes(found, expected):
    expected = expected[:, : found.shape[1]]
    found = found * np.sign((found * expected).sum(axis=0))
    assert (
        np.linalg.norm(found - expected, axis=0) < 5e-3 * np.linalg.norm(expected, axis=0)
    ).all()


def cloud(n, metric, dimensions=12):
    points = np.random.default_rng(0).normal(size=(n, dimensions)) * 0.85 ** np.arange(dimensions)
    return squareform(pdist(points, metric))


@pytest.mark.parametrize("n", [30, 400])
@pytest.mark.parametrize("n_components", [1, 2, 7])
def test_the_axes_are_those_of_a_full_decomposition(n, n_components):
    D = cloud(n, "cityblock")
    found = classical_mds(D, n_components)
    assert found.shape == (n, n_components)
    assert_same_axes(found, textbook(D)[1])


@pytest.mark.parametrize("n", [6, 400])
def test_points_in_a_plane_are_recovered_and_further_axes_are_zero(n):
    D = cloud(n, "euclidean", dimensions=2)
    found = classical_mds(D, n_components=8)
    np.testing.assert_allclose(squareform(pdist(found)), D, atol=1e-4)
    assert not found[:, 2:].any()


def test_a_ring_keeps_both_of_its_equal_axes():
    angles = np.linspace(0, 2 * np.pi, 500, endpoint=False)
    D = squareform(pdist(np.c_[np.cos(angles), np.sin(angles)]))
    np.testing.assert_allclose(np.hypot(*classical_mds(D).T), 1, atol=1e-3)


@pytest.mark.parametrize("n", [30, 900])
def test_one_far_outlier_does_not_erase_the_second_axis(n):
    points = np.random.default_rng(0).normal(size=(n, 2))
    points[0] = 3000, 0
    D = squareform(pdist(points))
    assert_same_axes(classical_mds(D), textbook(D)[1])


@pytest.mark.parametrize("n", [40, 900])
def test_large_negative_eigenvalues_are_not_taken_for_axes(n):
    # Two groups that are far apart within themselves, and close to each other.
    side = np.arange(n) % 2
    D = np.sqrt(cloud(n, "sqeuclidean") + 40 * (side[:, None] == side) * (1 - np.eye(n)))
    values, expected = textbook(D)
    assert -values[-1] > 2 * values[0]
    assert_same_axes(classical_mds(D), expected)
    shown = project("pcoa", DenseMatrix(D))
    assert_same_axes(shown.coordinates[:, :5], expected)
    negative_share = -values[values < 0].sum() / np.abs(values).sum()
    assert shown.negative_share == pytest.approx(negative_share, abs=0.01)


@pytest.mark.parametrize(("n", "estimated", "error"), [(100, False, 1e-4), (900, True, 0.01)])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "chebyshev", "sqeuclidean"])
def test_shares_are_relative_to_the_positive_eigenvalues(n, estimated, error, metric):
    D = cloud(n, metric)
    values, _ = textbook(D)
    shown = project("pcoa", DenseMatrix(D))
    assert shown.shares_estimated == estimated
    np.testing.assert_allclose(shown.shares, values[:10] / values[values > 0].sum(), rtol=error)
    negative_share = -values[values < 0].sum() / np.abs(values).sum()
    assert shown.negative_share == pytest.approx(negative_share, abs=error / 2)


@pytest.mark.parametrize("n", [20, 900])
def test_a_line_has_one_axis_and_no_negative_share(n):
    shown = project("pcoa", DenseMatrix(cloud(n, "euclidean", dimensions=1)))
    np.testing.assert_allclose(shown.shares, [1, 0], atol=1e-5)
    assert shown.negative_share == 0


def test_an_evenly_spaced_gradient_does_not_flip_with_the_row_order():
    # The first axis has no skew: only the second one tells its ends apart.
    points = np.array([(x, y * (x + 9) / 20) for x in range(-5, 6) for y in (-1, 0, 1)])
    D = squareform(pdist(points))
    for seed in range(8):
        order = np.random.default_rng(seed).permutation(len(D))
        found = classical_mds(D[np.ix_(order, order)])
        np.testing.assert_allclose(found[:, 0], classical_mds(D)[order, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("D", "n_components", "cause"),
    [
        ([[0, np.nan], [np.nan, 0]], 2, "missing"),
        (np.zeros((2, 3)), 2, "square"),
        (np.zeros((2, 2)), 0, "n_components"),
        (np.zeros((2, 2)), 1.5, "n_components"),
    ],
)
def test_bad_input_is_refused_with_its_cause(D, n_components, cause):
    with pytest.raises(InputError, match=cause):
        classical_mds(D, n_components)


def test_a_matrix_large_enough_to_be_read_in_bands_is_recovered():
    points = np.random.default_rng(0).normal(size=(4200, 2)) * [2, 1]
    found = classical_mds(squareform(pdist(points).astype(np.float32)))
    np.testing.assert_allclose(pdist(found[::20]), pdist(points[::20]), atol=1e-3)
