"""What the driver promises for every measure."""

import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from explorer.core import memory
from explorer.core.errors import InputError
from explorer.core.parallel import THREADS_VARIABLE
from explorer.core.progress import Cancelled
from explorer.data.pairwise import pairwise


def test_a_function_is_called_once_for_each_pair():
    calls = []

    def difference(a, b):
        calls.append(frozenset((a, b)))
        return abs(a - b)

    numbers = np.arange(30)
    matrix = pairwise(numbers, measure=difference)
    assert np.array_equal(matrix, np.abs(numbers[:, None] - numbers))
    assert len(calls) == len(set(calls)) == 30 * 29 // 2


def test_a_functions_own_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        pairwise([0, 0], measure=lambda a, b: a / b)


def test_no_objects_and_one_object_give_trivial_matrices():
    assert pairwise([]).shape == (0, 0)
    assert pairwise(["A"], []).shape == (1, 0)
    assert pairwise(["A"]).tolist() == [[0]]


@pytest.mark.parametrize("threads", ["1", "3"])
def test_a_large_matrix_is_single_precision_and_built_in_place(monkeypatch, threads):
    monkeypatch.setenv(THREADS_VARIABLE, threads)
    # Large enough to dwarf the tiles in flight, some 3 MB for each thread.
    points = np.random.default_rng(0).normal(size=(4200, 3))
    assert pairwise(points[:9], measure="euclidean").dtype == np.float64
    tracemalloc.start()
    matrix = pairwise(points, measure="euclidean")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert matrix.dtype == np.float32 and peak < 1.25 * matrix.nbytes
    assert np.array_equal(matrix, matrix.T)
    np.testing.assert_allclose(matrix[::7], cdist(points[::7], points), rtol=1e-6)


def test_a_matrix_that_cannot_fit_is_refused_before_any_work(monkeypatch):
    monkeypatch.setattr(memory, "installed_bytes", lambda: 1e6)
    with pytest.raises(InputError, match="too large"):
        pairwise(range(1000), measure=lambda a, b: 1 / 0)


def test_progress_tells_the_share_of_pairs_done():
    calls, reached, resume, fractions = [], threading.Event(), threading.Event(), []

    def pausing_halfway(a, b):
        calls.append(a)
        if len(calls) == 100 * 99 // 4:
            reached.set()
            resume.wait(30)
        return 1

    def watch(step):
        fractions.append((step.fraction, reached.is_set()))
        if sum(paused for _, paused in fractions) == 2:
            resume.set()

    pairwise(range(100), measure=pausing_halfway, progress=watch)
    assert [f for f, paused in fractions if paused][1] == pytest.approx(0.5, abs=0.03)
    assert fractions == sorted(fractions) and fractions[-1][0] == 1


@pytest.mark.parametrize("options", [{"indel": 2}, {"measure": "dtw"}])
def test_cancel_stops_the_workers_in_the_middle_of_a_huge_pair(options):
    huge = np.zeros((2, 300_000)) if "measure" in options else ["AC" * 150_000, "CA" * 150_000]
    reports = []

    def cancel_once_under_way(step):
        reports.append(step.text)
        if reports.count("Comparing the objects") == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        pairwise(huge, progress=cancel_once_under_way, **options)
    for worker in [t for t in threading.enumerate() if t.name.startswith("tasks")]:
        worker.join(30)
        assert not worker.is_alive()


def test_listing_the_measures_imports_nothing_heavy():
    code = (
        "import sys, explorer.data.pairwise;"
        "assert not {'numba', 'scipy', 'Bio', 'rapidfuzz', 'PIL'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
