"""The first call of a kernel."""

import importlib.util
from pathlib import Path

import pytest

from explorer.core.compiling import while_compiling
from explorer.core.progress import Cancelled

SOURCE = """
from numba import njit
from explorer.core.compiling import compiled

@compiled()
def double(x):
    return 2 * x

@njit
def quadruple(x):
    return double(double(x))
"""


@pytest.fixture
def kernels(tmp_path):
    (path := tmp_path / "kernels.py").write_text(SOURCE)
    spec = importlib.util.spec_from_file_location(__name__, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


@pytest.mark.parametrize("passes", [0, 10, 25, 45])
def test_cancel_answers_before_the_kernel_is_compiled_and_the_next_try_works(kernels, passes):
    waiting = iter(range(passes))

    def cancel():
        if next(waiting, None) is None:
            raise Cancelled

    with pytest.raises(Cancelled), while_compiling(cancel):
        kernels.quadruple(1)
    assert not kernels.quadruple.signatures
    with while_compiling(lambda: None):
        assert kernels.quadruple(21) == 84


def test_compiled_code_is_kept_on_disk(kernels):
    kernels.double(1)
    assert list(Path(kernels.double.stats.cache_path).glob("kernels.double*.nbi"))


def test_kernels_run_where_no_folder_can_be_written(request, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    double = request.getfixturevalue("kernels").double
    assert double(21) == 42 and double.stats.cache_path is None


def test_a_kernel_compiles_within_another(kernels):
    with while_compiling(lambda: None):
        assert kernels.quadruple(3) == 12
