import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from explorer.core.geometry import Geometry
from explorer.core.matrix.building import overlaid, with_landmarks
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.matrix.vectors import Vectors
from explorer.core.progress import Cancelled

GIVEN, SQUARED = Geometry("given", 2.0), Geometry("squared", 2.0)


def points(n=400, width=5):
    return np.random.default_rng(0).normal(size=(n, width))


def approximated(data, geometry):
    return np.eye(len(data), dtype=np.float32) @ data.rows(np.arange(len(data)), geometry)


def test_a_non_euclidean_matrix_of_low_rank_is_recovered():
    x = points()
    squares = cdist(x[:, :4], x[:, :4], "sqeuclidean") + np.add.outer(x[:, 4], x[:, 4]) ** 2
    data = with_landmarks(DenseMatrix(squares), 40)
    assert (data.basis.factor(GIVEN).signs > 0).sum() > 1
    np.testing.assert_allclose(approximated(data, GIVEN), squares / 2, atol=2e-3)


def test_small_eigenvalues_do_not_magnify_the_error():
    D = cdist(points(600, 12), points(600, 12), "chebyshev")
    data = with_landmarks(DenseMatrix(D), 150)
    C, off = D[:, data.basis.landmarks], ~np.eye(len(D), dtype=bool)
    plain = C @ np.linalg.pinv(C[data.basis.landmarks]) @ C.T
    error = np.abs(2 * approximated(data, GIVEN) - D)[off].mean()
    assert error < 0.08 * D.mean() and error < np.abs(plain - D)[off].mean() / 2


def test_euclidean_vectors_are_exact_in_the_squared_geometry_however_few_the_landmarks():
    x = points(200, 30) + 1e4
    data = with_landmarks(Vectors(x), 5)
    np.testing.assert_allclose(approximated(data, SQUARED), cdist(x, x) ** 2 / 4, atol=1e-4)


@pytest.mark.parametrize("size", [0, 30, 350])
def test_a_subset_gives_the_entries_of_the_whole(size):
    data = with_landmarks(Vectors(points(), "cityblock"), 60)
    whole, rng = approximated(data, GIVEN), np.random.default_rng(1)
    kept = rng.permutation(400)[:380]
    rows, weights = rng.integers(380, size=size), rng.random((12, size), np.float32)
    weights *= rng.random(weights.shape) < 0.05
    for part in data.subset(kept), data.subset(kept).detached():
        held, expected = part.rows(rows, GIVEN), whole[np.ix_(kept[rows], kept)]
        np.testing.assert_allclose(weights @ held, weights @ expected, atol=1e-3)
        np.testing.assert_allclose(held @ np.ones(380, np.float32), expected.sum(1), rtol=1e-4)
    assert data.subset(kept).places(GIVEN).factor is data.places(GIVEN).factor


def test_blocks_are_true_and_rough_ones_near():
    x = points()
    D, data = cdist(x, x), with_landmarks(Vectors(x), 100)
    columns = np.r_[data.basis.landmarks[:9], 0, 1, 2]
    np.testing.assert_allclose(data.block(slice(3, 50), columns), D[3:50, columns], rtol=1e-6)
    rough = data.estimate(slice(None))
    assert not rough.diagonal().any() and np.abs(rough - D).mean() < 0.02 * D.mean()
    np.testing.assert_allclose(data.estimate(slice(None), columns), rough[:, columns], atol=1e-3)


def test_a_pair_set_by_hand_is_a_true_entry():
    data = with_landmarks(Vectors(points()), 20).subset(np.arange(399, 0, -1))
    assert overlaid(data, ((1, 2, 77.0),)).for_training().block(np.array([2]))[0, 1] == 77


@pytest.mark.parametrize("seed", range(5))
def test_a_rare_group_gets_a_landmark_before_lone_outliers(seed):
    x = points(3000, 20)
    x[-8:, 0] += 12
    x[np.arange(10), np.arange(1, 11)] += 15
    landmarks = with_landmarks(Vectors(x), 40, seed).basis.landmarks
    assert len(set(landmarks)) == 40 and landmarks[-1] >= 2992


@pytest.mark.parametrize("distinct", [1, 3])
def test_few_distinct_objects_are_exact(distinct):
    x = points(distinct).repeat(40, axis=0)
    data = with_landmarks(Vectors(x, "cityblock"), 20)
    np.testing.assert_allclose(approximated(data, GIVEN), cdist(x, x, "cityblock") / 2, atol=1e-4)


def test_threads_share_one_factor_and_unused_ones_are_dropped():
    basis = with_landmarks(Vectors(points()), 50).basis
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(basis.factor, [GIVEN] * 8))) == 1
    held = basis.factor(GIVEN)
    others = [weakref.ref(basis.factor(Geometry("rbf", scale))) for scale in range(1, 6)]
    gc.collect()
    assert sum(other() is not None for other in others) == 2 and basis.factor(GIVEN) is held
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(basis)).factor(GIVEN).places, held.places
    )


def test_building_a_factor_can_be_cancelled_and_begun_again():
    data = with_landmarks(Vectors(points()), 50)

    def cancel():
        raise Cancelled

    with pytest.raises(Cancelled):
        data.places(GIVEN, cancel)
    assert np.isfinite(data.places(GIVEN).gathered()).all()
