import gzip
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist, squareform

from explorer import InputError, load
from explorer.core import memory
from explorer.core.matrix import limits
from explorer.core.matrix.mapped import file_of

X = np.random.default_rng(0).normal(size=(60, 3))
D = cdist(X, X).astype(np.float32)
WHOLE = (10 * D).astype(np.uint8)


def with_gap(values):
    values = values.copy()
    values[4, 9] = values[9, 4] = np.nan
    return values


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(limits.COPIED_MATRIX, "most", 10)
    return tmp_path / "D.npy"


@pytest.mark.parametrize("values", [D, np.asfortranarray(D), D.astype(float), WHOLE])
def test_a_clean_file_is_mapped_even_if_it_is_larger_than_memory(path, values, monkeypatch):
    np.save(path, values)
    monkeypatch.setattr(memory, "installed_bytes", lambda: 1000)
    data = load(path)
    assert file_of(data.matrix()).path == path.resolve()
    assert np.array_equal(data.matrix(), values)
    assert data.matrix().dtype == values.dtype
    assert not data.notes


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (D + np.triu(D) / 10, {}),
        (np.asfortranarray(np.tril(D)), {}),
        (np.triu(WHOLE), {}),
        (WHOLE + np.triu(WHOLE > 0), {}),
        (100 - WHOLE, {}),
        (np.exp(-D), {}),
        (D, {"kind": "similarity"}),
        (with_gap(D), {"missing": "drop"}),
        (with_gap(D), {"missing": "shortest-path"}),
        (squareform(D).astype(">f4"), {}),
        (D.astype(np.float16), {}),
        (D > 1, {}),
    ],
)
def test_a_large_file_is_repaired_as_a_small_one_and_left_as_it_is(
    path, values, options, monkeypatch
):
    np.save(path, values)
    before, data = path.read_bytes(), load(path, **options)
    monkeypatch.setattr(limits.COPIED_MATRIX, "most", 30_000)
    expected = load(path, **options)
    assert np.array_equal(data.matrix(), expected.matrix())
    assert data.matrix().dtype == expected.matrix().dtype
    assert (data.notes, data.kind, data.names) == (expected.notes, expected.kind, expected.names)
    assert path.read_bytes() == before


def test_repairs_take_one_copy(path):
    points = np.random.default_rng(0).normal(size=(2500, 3))
    values = with_gap(np.exp(-cdist(points, points)).astype(np.float32))
    values[0, 1] /= 2
    np.save(path, values)
    load(path, missing="drop")
    tracemalloc.start()
    try:
        assert len(load(path, missing="drop")) == len(values) - 1
        assert tracemalloc.get_traced_memory()[1] < 1.5 * values.nbytes
    finally:
        tracemalloc.stop()


def test_a_repair_that_cannot_fit_is_refused_with_the_way_out(path, monkeypatch):
    np.save(path, np.exp(-D))
    monkeypatch.setattr(memory, "installed_bytes", lambda: D.nbytes)
    with pytest.raises(InputError, match=r"too large to repair.* MB.*needs no copy"):
        load(path)


def test_a_file_that_is_cut_off_is_refused(path):
    np.save(path, D)
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(InputError, match="cut off"):
        load(path)


def test_a_packed_file_is_not_mapped_from_its_temporary_copy(path):
    np.save(path, D)
    path.with_suffix(".npy.gz").write_bytes(gzip.compress(path.read_bytes()))
    matrix = load(path.with_suffix(".npy.gz")).matrix()
    assert file_of(matrix) is None
    assert np.array_equal(matrix, D)


def test_a_square_table_of_features_is_still_read_as_one(path):
    np.save(path, np.random.default_rng(0).normal(size=(30, 30)))
    assert load(path).objects is not None
