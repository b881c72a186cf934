import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from explorer.core.geometry import Geometry
from explorer.core.matrix.stored import DenseMatrix

D = squareform(pdist(np.random.default_rng(0).random((500, 3))))
FORMULAS = {"given": D / 2, "squared": (D / 2) ** 2, "rbf": 1 - np.exp(-(D**2) / 8)}


def test_a_subset_of_a_subset_reads_the_right_entries():
    outer, inner = np.arange(499, 0, -2), np.array([7, 3, 200])
    part = DenseMatrix(D).subset(outer).subset(inner)
    expected = D[np.ix_(outer[inner], outer[inner])]
    np.testing.assert_array_equal(part.block(slice(None)), expected)
    np.testing.assert_array_equal(part.block(np.array([2]), np.array([1, 0])), expected[2:, [1, 0]])


@pytest.mark.parametrize("kind", FORMULAS)
def test_weighted_sums_equal_the_plain_product(kind):
    support, weights = np.arange(0, 400), np.random.default_rng(1).random((3, 400))
    sums = DenseMatrix(D).weighted_sums(weights, support, Geometry(kind, 2.0))
    np.testing.assert_allclose(sums, weights @ FORMULAS[kind][support], rtol=1e-4)


@pytest.mark.parametrize("kind", FORMULAS)
@pytest.mark.parametrize("unit", [1e-25, 1, 1e25])
def test_a_geometry_gives_back_the_users_unit(kind, unit):
    geometry = Geometry(kind, DenseMatrix(D * unit).typical_value)
    np.testing.assert_allclose(geometry.invert(geometry.apply(D * unit)), D * unit, rtol=1e-4)
