import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import euclidean_distances

from explorer.core.matrix import limits
from explorer.core.matrix.building import overlaid, with_landmarks
from explorer.core.matrix.landmarks import Estimated
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.matrix.vectors import Vectors
from explorer.data.copies import copy_codes, joined_codes
from explorer.data.objects import Objects
from explorer.data.recipe import Recipe
from explorer.data.recipes.measured import measured_on_demand

RNG = np.random.default_rng(0)
ORIGINAL = RNG.integers(80, size=150)
POINTS = RNG.normal(size=(80, 7))[ORIGINAL]


def pairs(codes):
    return np.equal.outer(codes, codes)


def measured():
    return measured_on_demand(Objects("features", POINTS), Recipe("euclidean"))


@pytest.mark.parametrize(
    "make",
    [
        lambda: DenseMatrix(cdist(POINTS, POINTS)),
        lambda: DenseMatrix((20 * cdist(POINTS, POINTS)).astype(np.uint8)),
        lambda: DenseMatrix(euclidean_distances(POINTS)),
        lambda: DenseMatrix(1e-30 * cdist(POINTS, POINTS)),
        lambda: DenseMatrix(1.0 - pairs(ORIGINAL)),
        lambda: Vectors(POINTS),
        lambda: with_landmarks(Vectors(POINTS), 10),
        lambda: with_landmarks(measured(), 10),
        lambda: with_landmarks(DenseMatrix(cdist(POINTS, POINTS)), 10),
        lambda: Estimated(with_landmarks(Vectors(POINTS), 10).basis),
    ],
)
def test_copies_are_found_in_every_kind_of_storage(make):
    data, some = make(), np.arange(149, 20, -2)
    assert np.array_equal(pairs(copy_codes(data)), pairs(ORIGINAL))
    assert np.array_equal(pairs(copy_codes(data.subset(some))), pairs(ORIGINAL[some]))
    assert copy_codes(data.subset(np.unique(ORIGINAL, return_index=True)[1])) is None


def test_a_large_matrix_is_not_read_whole(monkeypatch):
    monkeypatch.setattr(limits.WHOLE_ROWS, "most", 10)
    read = []

    class Watched(DenseMatrix):
        def block(self, rows, columns=None):
            read.append((entries := super().block(rows, columns)).size)
            return entries

    matrix = Watched(cdist(POINTS, POINTS))
    assert np.array_equal(pairs(copy_codes(matrix)), pairs(ORIGINAL))
    assert sum(read) < 40 * len(POINTS)
    read.clear()
    assert np.array_equal(pairs(copy_codes(overlaid(matrix, ((0, 1, 9.0),)))), pairs(ORIGINAL))
    assert not read


def test_objects_at_zero_whose_rows_differ_are_no_copies():
    matrix = cdist(*[RNG.normal(size=(100, 3))[[0, *range(99)]]] * 2)
    matrix[1, 50] = matrix[50, 1] = 9
    assert copy_codes(DenseMatrix(matrix)) is None


def test_identical_values_are_copies_also_where_the_measure_is_not_zero():
    texts = Objects("texts", ["one", "two", "one"])
    assert copy_codes(DenseMatrix(1 - np.eye(3)), texts).tolist() == [0, 1, 0]


def test_a_copy_joins_two_groups_of_replicates():
    replicates, same = np.array([0, 0, 1, 1, -1, -1, 2]), np.array([0, 1, 1, 2, 2, 3, 4])
    assert joined_codes(replicates, same).tolist() == [0, 0, 0, 0, 0, 1, 2]
