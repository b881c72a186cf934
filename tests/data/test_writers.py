"""A written matrix reads back as it was."""

import csv

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from explorer import Cancelled, InputError, load
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from explorer.data.writers import MATRIX_FORMATS, write_matrix

AWKWARD = (
    "=1+1",
    "'=x",
    "-80C",
    "001",
    "NA",
    'a,b;"c"',
    "E. coli",
    "E._coli",
    "#7",
    "東京",
    "Total",
)


def dataset(names, scale=1, dtype=float, **more):
    points = np.random.default_rng(0).normal(size=(len(names), 3))
    matrix = (squareform(pdist(points)) * scale).astype(dtype)
    return Dataset("", tuple(names), DenseMatrix(matrix), **more)


@pytest.mark.parametrize("format", MATRIX_FORMATS)
@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize(
    ("scale", "dtype"), [(1, "f8"), (1, "f4"), (1e-25, "f8"), (1e25, "f4"), (30, "u1")]
)
@pytest.mark.parametrize("n", [2, 3, 30])
def test_values_read_back_exactly(tmp_path, format, numbered, scale, dtype, n):
    data = dataset([f"{at + 1}" if numbered else f"s{at}" for at in range(n)], scale, dtype)
    path = tmp_path / f"matrix{MATRIX_FORMATS[format][0]}"
    assert write_matrix(data, path) == ()
    assert load(path).names == data.names
    np.testing.assert_array_equal(load(path).matrix(), data.matrix())


@pytest.mark.parametrize("format", ["csv", "lsmat", "npz"])
def test_awkward_names_read_back_as_typed(tmp_path, format):
    names = [name for name in AWKWARD if format != "lsmat" or name[0] != "'"]
    write_matrix(dataset(names), tmp_path / "matrix", format)
    assert list(load(tmp_path / "matrix").names) == names


def test_no_csv_cell_is_a_formula(tmp_path):
    (note,) = write_matrix(dataset(AWKWARD), tmp_path / "matrix.csv")
    with (tmp_path / "matrix.csv").open(encoding="utf-8-sig") as file:
        assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row)
    assert '"=1+1"' in note


def test_names_that_phylip_cannot_hold_are_changed_with_a_note(tmp_path):
    notes = write_matrix(dataset(AWKWARD), tmp_path / "matrix.phy")
    assert '"E. coli" to "E._coli_2"' in notes[0]
    assert load(tmp_path / "matrix.phy").names[5:8] == ('a,b;"c"', "E._coli_2", "E._coli")


def test_npz_keeps_classes_and_groups(tmp_path):
    data = dataset("abcd", labels=("x", "", "y", "y"), groups=("1", "1", "2", "3"))
    write_matrix(data, tmp_path / "matrix.npz")
    again = load(tmp_path / "matrix.npz", group_column="groups")
    assert (again.labels, again.groups) == (data.labels, data.groups)
    np.testing.assert_array_equal(np.load(tmp_path / "matrix.npz")["D"], data.matrix())
    assert "classes" in write_matrix(data, tmp_path / "matrix.csv")[0]


@pytest.mark.parametrize("format", MATRIX_FORMATS)
def test_cancelling_leaves_the_old_file(tmp_path, format):
    def cancel(step):
        raise Cancelled

    (tmp_path / "matrix").write_text("old")
    with pytest.raises(Cancelled):
        write_matrix(dataset("abc"), tmp_path / "matrix", format, cancel)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("format", [None, "pdf"])
def test_an_unknown_format_is_refused(tmp_path, format):
    with pytest.raises(InputError, match="npz"):
        write_matrix(dataset("abc"), tmp_path / "matrix.pdf", format)
