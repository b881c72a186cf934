import numpy as np
import pytest
from scipy.spatial.distance import cdist

from explorer.core.geometry import Geometry
from explorer.core.matrix.vectors import Vectors

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 5))


@pytest.mark.parametrize("kind", ["given", "squared", "rbf"])
@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e7, 1), (0, 1e-25), (0, 1e25)])
def test_products_with_rows_are_those_of_the_matrix(kind, offset, unit):
    objects, columns = np.array([3, 30, 7]), np.array([9, 1])
    rows = Vectors(offset + unit * X).rows(objects, Geometry(kind, 3 * unit))
    expected = Geometry(kind, 3).apply(cdist(X[objects], X))
    before, after = RNG.random((4, 3), np.float32), RNG.random((40, 2), np.float32)
    for product, truth in [
        (before @ rows, before @ expected),
        (before[0] @ rows, before[0] @ expected),
        (before[:, None] @ rows, before[:, None] @ expected),
        (rows @ after, expected @ after),
        (rows.take(columns, axis=1) @ after[:2], expected[:, columns] @ after[:2]),
    ]:
        np.testing.assert_allclose(product, truth, rtol=1e-5, strict=True)


def test_neighbours_far_from_the_centre_keep_their_distances():
    apart = X + 1e5 * (np.arange(40) < 20)[:, None]
    rows = Vectors(apart).rows(np.arange(3), Geometry("squared", 1))
    products = np.eye(3, dtype=np.float32) @ rows
    np.testing.assert_allclose(products[:, :20], cdist(X[:3], X[:20]) ** 2, atol=1e-3)


def test_only_factored_rows_are_asked_for_all_at_once():
    def count(metric, kind):
        return len(list(Vectors(X, metric).row_strips(40, Geometry(kind, 1), cells=400)))

    assert count("euclidean", "squared") == 1
    assert count("euclidean", "rbf") == count("cityblock", "squared") == 4
