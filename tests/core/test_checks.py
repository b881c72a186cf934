import tracemalloc

import numpy as np
import pytest

from explorer.core.checks import as_dissimilarities, as_rows
from explorer.core.errors import InputError
from explorer.core.matrix.stored import DenseMatrix


def line(n, dtype=np.float64):
    x = np.arange(n)
    return np.abs(x[:, None] - x).astype(dtype)


def test_dissimilarities_pass_through():
    matrix = DenseMatrix(line(3))
    assert as_dissimilarities(matrix) is matrix


def test_a_sound_matrix_is_checked_without_a_copy():
    D = line(2000, np.float32)
    tracemalloc.start()
    checked = as_dissimilarities(D)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert checked.values is D
    assert peak < D.nbytes / 20


@pytest.mark.parametrize("cell", [(2, 299), (299, 2)])
@pytest.mark.parametrize(
    ("value", "cause"), [(np.nan, "missing"), (np.inf, "infinite"), (-1, "Negative")]
)
def test_a_bad_cell_is_named_in_either_half(cell, value, cause):
    D = line(300)
    D[cell] = value
    with pytest.raises(InputError, match=cause) as refusal:
        as_dissimilarities(D)
    assert f"row {cell[0] + 1}, column {cell[1] + 1}" in str(refusal.value)


@pytest.mark.parametrize(
    ("D", "words"),
    [
        (np.zeros((2, 3)), "2 rows and 3 columns"),
        (np.zeros((0, 0)), "0 rows"),
        ([1, 2, 3], "rows and columns"),
        ([[0, 1], [1]], "table of numbers"),
        ([["a", "b"], ["b", "a"]], "table of numbers"),
        ([[0, 1j], [1j, 0]], "complex"),
        ([[0, 0.2], [0.2, 1]], "row 2, column 2.*similarities"),
    ],
)
def test_what_is_no_dissimilarity_matrix_is_refused(D, words):
    with pytest.raises(InputError, match=words):
        as_dissimilarities(D)


def test_asymmetry_is_averaged_without_overflow_or_touching_the_input():
    D = np.random.default_rng(0).integers(256, size=(300, 300), dtype=np.uint8)
    np.fill_diagonal(D, 0)
    before = D.copy()
    np.testing.assert_array_equal(as_dissimilarities(D).values, (D.astype(float) + D.T) / 2)
    np.testing.assert_array_equal(D, before)


def test_rounding_errors_around_zero_are_cleared():
    D = [[2e-16, -2e-16, 1], [-2e-16, 0, 1], [1, 1, 0]]
    assert as_dissimilarities(D).values.tolist() == [[0, 0, 1], [0, 0, 1], [1, 1, 0]]


def test_new_objects_need_a_sound_value_in_every_column():
    with pytest.raises(InputError, match="each of the 3 objects"):
        as_rows([[1, 2]], 3)
    with pytest.raises(InputError, match="row 1, column 2"):
        as_rows([[1, np.nan]], 2)
