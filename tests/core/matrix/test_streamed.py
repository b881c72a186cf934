import mmap

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from explorer import InputError, RelationalGLVQ, RelationalNeuralGas, classical_mds
from explorer.core import memory
from explorer.core.checks import as_dissimilarities, is_clean
from explorer.core.geometry import Geometry
from explorer.core.matrix import limits, mapped, streamed
from explorer.core.matrix.building import with_landmarks
from explorer.core.matrix.overrides import Overlay
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.matrix.vectors import Vectors

N = 531
RNG = np.random.default_rng(0)
Y = RNG.integers(3, size=N)
X = RNG.normal(size=(N, 4)) + 3 * np.eye(4)[Y]
D = cdist(X, X, "cityblock")
OVERRIDES = ((3, 8, 0.25), (3, 100, 7.0), (40, 41, 2.0))


@pytest.fixture(autouse=True)
def all_is_large(monkeypatch):
    monkeypatch.setattr(limits.COPIED_MATRIX, "most", 10)
    monkeypatch.setattr(mapped, "_BYTES_BETWEEN_RELEASES", 1000)


def assert_acts_as(rows, dense):
    rng = np.random.default_rng(1)
    picks = [None, rng.integers(dense.shape[1], size=20), rng.integers(dense.shape[1], size=400)]
    for columns in [*picks, np.array([8, 3, 8, 100]), np.array([], int)]:
        lazy = rows if columns is None else rows.take(columns, axis=1)
        held = dense if columns is None else dense[:, columns]
        for shape in [(), (5,), (2, 1)]:
            weights = rng.random((*shape, len(held)), np.float32)
            np.testing.assert_allclose(weights @ lazy, weights @ held, rtol=2e-5, atol=1e-5)
        for shape in [(), (5,)]:
            weights = rng.random((held.shape[1], *shape), np.float32)
            np.testing.assert_allclose(lazy @ weights, held @ weights, rtol=2e-5, atol=1e-5)


def overridden(values):
    values = values.copy()
    for a, b, value in OVERRIDES:
        values[a, b] = values[b, a] = value
    return values


@pytest.mark.parametrize("kind", ["given", "squared", "rbf"])
@pytest.mark.parametrize(
    "values",
    [D.astype("f4"), np.asfortranarray(D * 1e-60), D.astype("u1"), D.astype(">f2"), D[::2, ::2]],
    ids=["float32", "tiny, by columns", "uint8", "odd type", "strided"],
)
def test_streamed_rows_multiply_as_a_copy_would(values, kind):
    geometry, matrix = Geometry(kind, float(values.astype(float).mean())), DenseMatrix(values)
    dense = geometry.apply(values.astype(float)).astype(float)
    objects, subset = RNG.permutation(len(values))[:75], RNG.permutation(len(values))[:200]
    assert not isinstance(matrix.rows(objects, geometry), np.ndarray)
    assert_acts_as(matrix.rows(objects, geometry), dense[objects])
    assert_acts_as(matrix.subset(subset).rows(np.arange(9), geometry), dense[subset[:9]][:, subset])


def test_the_fast_rbf_is_accurate_from_tiny_to_huge_values():
    values = np.geomspace(1e-12, 1e30, 5000).astype("f4")[None]
    rows = streamed.Streamed(values, np.array([0]), None, Geometry("rbf", 1.0))
    expected = -np.expm1(-(values[0].astype(float) ** 2) / 2)
    np.testing.assert_allclose(np.ones(1, "f4") @ rows, expected, rtol=1e-6)


def test_threads_change_no_digit(monkeypatch):
    rows, weights = DenseMatrix(D).rows(np.arange(N), Geometry("rbf", 5.0)), X.astype("f4")
    alone = weights.T @ rows, rows @ weights
    monkeypatch.setattr(streamed, "_CELLS_A_THREAD", 1)
    monkeypatch.setattr(streamed, "_threads", lambda: 3)
    assert np.array_equal(weights.T @ rows, alone[0])
    assert np.array_equal(rows @ weights, alone[1])


def test_a_huge_value_that_is_left_out_or_overridden_leaves_no_trace():
    values, geometry, objects = D.copy(), Geometry("squared", 5.0), np.arange(50)
    values[3, 8] = values[8, 3] = 1e30
    kept = np.delete(np.arange(N), 8)
    part = DenseMatrix(values).subset(kept)
    assert_acts_as(part.rows(objects, geometry), geometry.apply(D[kept[objects]][:, kept]))
    mended = Overlay(DenseMatrix(values), OVERRIDES)
    assert_acts_as(mended.rows(objects, geometry), geometry.apply(overridden(D)[objects]))
    assert_acts_as(mended.rows(objects[3:4], geometry), geometry.apply(overridden(D)[3:4]))


def test_overrides_on_a_factor_stay_factored():
    geometry, objects = Geometry("squared", 3.0), np.array([8, 1, 3, 41, 3])
    exact = Overlay(Vectors(X), OVERRIDES)
    assert exact.is_factored(geometry)
    assert not isinstance(exact.rows(objects, geometry), np.ndarray)
    assert_acts_as(exact.rows(objects, geometry), geometry.apply(overridden(cdist(X, X))[objects]))

    base = with_landmarks(DenseMatrix(D), 30)
    rough, eye = Overlay(base, OVERRIDES), np.eye(N, dtype="f4")
    expected = eye @ base.rows(np.arange(N), geometry)
    expected = np.where(overridden(D) == D, expected, geometry.apply(overridden(D)))
    np.testing.assert_allclose(eye @ rough.rows(np.arange(N), geometry), expected, atol=1e-4)
    assert rough.estimate(np.array([8]), np.array([0, 3]))[0, 1] == 0.25
    assert rough.pair_seconds == base.pair_seconds


@pytest.mark.parametrize("rows", [slice(None), slice(5, 300, 7), np.array([9, 2, 2, 500])])
@pytest.mark.parametrize("columns", [None, np.array([7, 1, 7]), np.arange(N)[::-1]])
def test_blocks_of_a_large_matrix_are_its_entries(rows, columns):
    expected = D[rows] if columns is None else D[rows][:, columns]
    assert np.array_equal(DenseMatrix(np.asfortranarray(D)).block(rows, columns), expected)


@pytest.mark.parametrize("dtype", ["f4", "f8", "u1", "i2", ">f4"])
def test_the_quick_check_finds_any_single_fault(dtype):
    clean, rng = D.astype(dtype), np.random.default_rng(2)
    assert is_clean(clean)
    faults = {"f": [np.nan, np.inf, -1], "i": [-1], "u": []}[clean.dtype.kind]
    for i, j in [(0, N - 1), (N - 1, N - 2), *rng.choice(N, (8, 2), replace=False)]:
        for cells, value in [((i, j), 99), ((i, i), 1), *((([i, j], [j, i]), f) for f in faults)]:
            values = clean.copy()
            values[cells] = value
            assert not is_clean(values)


def test_a_negative_zero_is_no_fault():
    assert is_clean(np.where(D == 0, -0.0, D))


def test_a_memmap_gives_the_results_of_a_small_array_and_is_not_copied(tmp_path, monkeypatch):
    np.save(tmp_path / "D.npy", D.astype("f4"))
    values = np.load(tmp_path / "D.npy", mmap_mode="r")
    assert np.shares_memory(as_dissimilarities(values).values, values)

    def results():
        learners = RelationalGLVQ(2, geometry="rbf"), RelationalNeuralGas(4)
        return classical_mds(values), [m.fit(values, Y).predict(values) for m in learners]

    coordinates, predictions = results()
    monkeypatch.setattr(limits.COPIED_MATRIX, "most", N)
    expected = results()
    np.testing.assert_allclose(coordinates, expected[0], atol=1e-2)
    assert np.mean(np.equal(predictions, expected[1])) > 0.995


@pytest.mark.skipif(not hasattr(mmap, "MADV_DONTNEED"), reason="pages are never released")
def test_what_was_written_to_a_private_memmap_survives(tmp_path):
    np.save(tmp_path / "D.npy", D)
    values = np.load(tmp_path / "D.npy", mmap_mode="c")
    values *= 2
    classical_mds(values)
    assert np.array_equal(values, 2 * D)


def test_a_repair_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "installed_bytes", lambda: D.nbytes)
    assert as_dissimilarities(D).values is D
    with pytest.raises(InputError, match=r"too large to repair.*needs no copy"):
        as_dissimilarities(D + np.triu(D) / 100)
