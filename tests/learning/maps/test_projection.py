"""What every kind of map promises."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import pdist, squareform

from explorer.core.errors import InputError
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import Cancelled
from explorer.learning.maps.projection import MAP_KINDS, project

every_kind = pytest.mark.parametrize("kind", MAP_KINDS)
iterative_kinds = pytest.mark.parametrize("kind", ["metric", "nonmetric", "tsne"])


def whole_distances(n, seed=0):
    """City-block distances between distinct points: non-Euclidean, with many ties, under 256."""
    points = np.random.default_rng(seed).integers(0, [40, 25, 15, 10, 8], (n, 5))
    return squareform(pdist(points, "cityblock"))


def mapped(kind, D):
    return project(kind, DenseMatrix(np.asarray(D))).coordinates


def assert_same_map(found, expected):
    np.testing.assert_allclose(found, expected, atol=2e-3 * np.abs(expected).max())


@every_kind
def test_the_same_data_gives_the_same_map_twice(kind):
    D = whole_distances(60)
    np.testing.assert_array_equal(mapped(kind, D), mapped(kind, D.copy()))


@every_kind
@pytest.mark.parametrize("n", [12, 90, 850])
def test_reordered_rows_give_the_same_map(kind, n):
    D, order = whole_distances(n), np.random.default_rng(1).permutation(n)
    assert_same_map(mapped(kind, D[np.ix_(order, order)])[:, :2], mapped(kind, D)[order, :2])


@every_kind
@pytest.mark.parametrize("n", [40, 250])
@pytest.mark.parametrize(("factor", "dtype"), [(1e-25, float), (1e25, float), (1, np.uint8)])
def test_the_unit_and_the_stored_type_change_only_the_scale(kind, n, factor, dtype):
    D = whole_distances(n)
    found = mapped(kind, (D * factor).astype(dtype))
    assert_same_map(found if kind == "tsne" else found / factor, mapped(kind, D))


@every_kind
@pytest.mark.parametrize("factor", [1e-25, 1e25])
def test_extreme_units_in_float32_keep_the_distances_on_the_map(kind, factor):
    D = whole_distances(250)
    found = mapped(kind, (D * factor).astype(np.float32))
    assert np.corrcoef(pdist(found), pdist(mapped(kind, D)))[0, 1] > 0.98


@every_kind
def test_a_subset_is_mapped_like_its_own_matrix(kind):
    D, some = whole_distances(80), np.arange(79, 0, -2)
    found = project(kind, DenseMatrix(D).subset(some)).coordinates
    assert_same_map(found, mapped(kind, D[np.ix_(some, some)]))


@every_kind
@pytest.mark.parametrize("copies", [1, 150])
def test_identical_objects_share_a_spot(kind, copies):
    objects = np.r_[np.arange(50), np.full(copies, 7)]
    points = mapped(kind, whole_distances(50)[np.ix_(objects, objects)])
    assert np.abs(points[50:] - points[7]).max() < 1e-3 * np.abs(points).max()


@every_kind
@pytest.mark.parametrize("n", [1, 2, 5, 900])
def test_an_all_zero_matrix_is_one_spot(kind, n):
    projection = project(kind, DenseMatrix(np.zeros((n, n))))
    np.testing.assert_array_equal(projection.coordinates, np.zeros((n, 2)))
    assert not projection.stress and not projection.negative_share


@every_kind
@pytest.mark.parametrize("sides", [[2.0], [3.0, 4.0, 5.0], [1.0, 1.0, 1.0], [0.0, 2.0, 2.0]])
def test_two_or_three_objects_are_drawn_true_to_shape(kind, sides):
    shown = pdist(mapped(kind, squareform(sides)))
    np.testing.assert_allclose(shown / shown.max(), np.divide(sides, max(sides)), atol=2e-3)


@every_kind
@pytest.mark.parametrize("n", [4, 30, 820])
def test_objects_that_are_all_equally_far_apart_spread_out(kind, n):
    points = mapped(kind, 1 - np.eye(n))
    assert np.isfinite(points).all()
    assert np.linalg.matrix_rank(points[:, :2]) == 2


@every_kind
@settings(max_examples=25)
@given(st.integers(2, 9).flatmap(lambda n: arrays(np.uint8, n * (n - 1) // 2)))
def test_any_symmetric_matrix_gets_a_finite_map(kind, pairs):
    D = squareform(pairs)
    projection = project(kind, DenseMatrix(D))
    points = projection.coordinates
    assert projection.kind == kind and points.dtype == np.float64
    assert len(points) == len(D) and points.shape[1] >= 2
    assert np.isfinite(points).all() and points.any() == pairs.any()
    assert 0 <= (projection.stress or 0) < 1


@iterative_kinds
def test_previews_unfold_towards_the_result(kind):
    fractions, previews = [], []

    def watch(step):
        fractions.append(step.fraction)
        if step.preview:
            previews.append(step.preview().coordinates)

    D = whole_distances(60)
    result = project(kind, DenseMatrix(D), watch).coordinates
    assert fractions[0] == 0 and fractions[-1] <= 1 and np.diff(fractions).min() > -1e-9
    assert np.abs(previews[-1] - result).max() < 0.1 * np.abs(previews[0] - result).max()
    np.testing.assert_array_equal(result, mapped(kind, D))


@every_kind
def test_cancel_stops_a_map_midway(kind):
    def cancel(step):
        if step.fraction > 0.4:
            raise Cancelled

    with pytest.raises(Cancelled):
        project(kind, DenseMatrix(whole_distances(820)), cancel)


def test_an_unknown_kind_is_refused_with_the_choices():
    with pytest.raises(InputError, match="pcoa, metric, nonmetric, tsne"):
        project("umap", DenseMatrix(np.zeros((2, 2))))


def test_the_first_map_waits_for_no_heavy_library():
    script = """
import sys, numpy as np
from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.maps.projection import project
project("pcoa", DenseMatrix(1 - np.eye(900)))
print(sorted({"numba", "scipy", "sklearn"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
