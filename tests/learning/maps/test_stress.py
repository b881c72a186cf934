import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.isotonic import IsotonicRegression
from sklearn.manifold import smacof

from explorer import classical_mds
from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.maps.projection import project

both_kinds = pytest.mark.parametrize("kind", ["metric", "nonmetric"])


def kruskal_stress(pairs, coordinates, kind):
    shown = pdist(coordinates)
    if kind == "metric":
        targets = pairs * (pairs @ shown) / (pairs @ pairs)
    else:
        targets = IsotonicRegression().fit_transform(pairs, shown)
    return np.linalg.norm(shown - targets) / np.linalg.norm(shown)


def cloud(n, dimensions):
    points = np.random.default_rng(0).normal(size=(n, dimensions))
    return pdist(points * 0.8 ** np.arange(dimensions))


@both_kinds
@pytest.mark.parametrize("n", [25, 500])
@pytest.mark.parametrize("distort", [np.abs, np.ceil, np.exp, np.tanh])
def test_the_reported_stress_is_kruskals(kind, n, distort):
    pairs = distort(cloud(n, 5))
    shown = project(kind, DenseMatrix(squareform(pairs)))
    assert shown.stress == pytest.approx(kruskal_stress(pairs, shown.coordinates, kind), abs=1e-4)


@both_kinds
def test_the_stress_is_no_higher_than_scikit_learns(kind):
    pairs = cloud(120, 5)
    D = squareform(pairs)
    peer = smacof(D, metric=kind == "metric", init=classical_mds(D), n_init=1)[0]
    assert project(kind, DenseMatrix(D)).stress <= kruskal_stress(pairs, peer, kind)


def test_metric_mds_keeps_the_unit_of_the_dissimilarities():
    pairs = 70 * cloud(50, 2)
    shown = project("metric", DenseMatrix(squareform(pairs)))
    np.testing.assert_allclose(pdist(shown.coordinates), pairs, atol=0.05)


@pytest.mark.parametrize("distort", [np.sqrt, np.tanh, np.exp, lambda pairs: pairs**4])
def test_nonmetric_mds_recovers_a_plane_from_its_rank_order(distort):
    pairs = cloud(80, 2)
    shown = project("nonmetric", DenseMatrix(squareform(distort(pairs))))
    assert shown.stress < 0.002
    assert np.corrcoef(pdist(shown.coordinates), pairs)[0, 1] > 0.999


@pytest.mark.parametrize("labels", [np.arange(90) % 3, np.arange(90) // 89])
def test_nonmetric_mds_does_not_shrink_separate_groups_to_dots(labels):
    points = np.random.default_rng(0).normal(size=(90, 5)) + 12 * np.eye(5)[labels]
    shown = project("nonmetric", DenseMatrix(squareform(pdist(points))))
    assert pdist(shown.coordinates[labels == 0]).mean() > 0.02 * pdist(shown.coordinates).max()
    stress = kruskal_stress(pdist(points), shown.coordinates, "nonmetric")
    assert shown.stress == pytest.approx(stress, abs=1e-4)


def test_nonmetric_mds_does_not_fling_away_an_object_that_is_slightly_farther_than_the_rest():
    points = np.random.default_rng(0).normal(size=(600, 60))
    points[0] *= 1.8
    shown = project("nonmetric", DenseMatrix(squareform(pdist(points)))).coordinates
    assert pdist(shown[1:]).max() > 0.25 * pdist(shown).max()
