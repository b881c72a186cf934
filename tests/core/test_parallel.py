import os
import threading
import time

import numpy as np
import pytest
from joblib import cpu_count, parallel_config
from threadpoolctl import threadpool_info

from explorer.core import parallel
from explorer.core.errors import InputError
from explorer.core.parallel import run_tasks, worker_count
from explorer.core.progress import Cancelled, Step


@pytest.fixture
def three_workers(monkeypatch):
    monkeypatch.setattr(parallel, "worker_count", lambda: 3)


def blas_threads(*_):
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def slow_product(shared, task, progress):
    progress(Step(0.5, ""))
    time.sleep(0.08 if task == 0 else 0.01)
    return shared * task


def test_results_and_previews_come_in_order_and_only_the_caller_reports(three_workers):
    steps = []

    def watch(step):
        steps.append((threading.current_thread(), step.fraction, step.preview()))

    expected = [3 * task for task in range(12)]
    assert run_tasks(slow_product, 3, range(12), watch) == expected
    threads, fractions, previews = zip(*steps, strict=True)
    assert set(threads) == {threading.current_thread()}
    assert list(fractions) == sorted(fractions) and fractions[-1] == 1
    assert all(preview == expected[: len(preview)] for preview in previews)
    assert run_tasks(slow_product, 3, []) == []


@pytest.mark.parametrize(("most_at_once", "expected"), [(None, 3), (2, 2), (1, 1)])
def test_no_more_tasks_run_at_once_than_allowed(three_workers, most_at_once, expected):
    together = threading.Barrier(expected, timeout=10)

    def work(shared, task, progress):
        together.wait()
        return threading.get_ident()

    assert len(set(run_tasks(work, None, range(6), most_at_once=most_at_once))) == expected


def test_cancel_stops_running_tasks_and_starts_no_more(three_workers):
    started, stopped = [], threading.Semaphore(0)

    def endless(shared, task, progress):
        started.append(task)
        try:
            while True:
                progress(Step(0, ""))
                time.sleep(0.001)
        finally:
            stopped.release()

    def cancel(step):
        if len(started) == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        run_tasks(endless, None, range(50), cancel)
    assert all(stopped.acquire(timeout=10) for _ in range(3))
    assert sorted(started) == [0, 1, 2]


def test_cancel_does_not_wait_for_a_task_that_cannot_report():
    begun, released, finished = threading.Event(), threading.Event(), threading.Event()

    def deaf(shared, task, progress):
        begun.set()
        released.wait(10)
        finished.set()

    def cancel(step):
        if begun.is_set():
            raise Cancelled

    with pytest.raises(Cancelled):
        run_tasks(deaf, None, [0], cancel)
    assert not finished.is_set()
    released.set()


def test_a_refusal_inside_a_task_reaches_the_caller_as_it_is(three_workers):
    def refuse(shared, task, progress):
        raise InputError("No good.")

    with pytest.raises(InputError, match=r"^No good\.$"):
        run_tasks(refuse, None, range(5))


def test_blas_has_one_thread_during_the_tasks_and_all_again_afterwards():
    before = blas_threads()
    assert run_tasks(blas_threads, None, range(2)) == [[1] * len(before)] * 2
    assert blas_threads() == before


def test_workers_are_as_many_as_asked_for_or_else_as_blas_is_granted(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    monkeypatch.delenv("EXPLORER_THREADS", raising=False)
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        monkeypatch.delenv(variable, raising=False)
    assert worker_count() == 8
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "7")
    assert worker_count() == 7
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    monkeypatch.setenv("EXPLORER_THREADS", "2")
    assert worker_count() == 2


@pytest.mark.skipif(cpu_count() < 2, reason="joblib runs in place on one core")
def test_the_same_tasks_run_in_other_processes_when_joblib_is_told_so():
    def work(shared, task, progress):
        progress(Step(0.5, ""))
        return shared[task], os.getpid()

    with parallel_config(backend="loky", idle_worker_timeout=1):
        values, processes = zip(*run_tasks(work, np.arange(4) ** 2, range(4)), strict=True)
    assert values == (0, 1, 4, 9)
    assert os.getpid() not in processes
