"""A real Dask cluster, on this computer's loopback address only."""

import json
import logging
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from joblib import parallel_config

import explorer
from explorer.cli import main as scheduler
from explorer.cli.main import main
from explorer.core.errors import InputError
from explorer.core.parallel import run_tasks
from tests.benchmarks.large_data import strings, write_strings

distributed = pytest.importorskip("distributed")


def local_cluster(workers):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
    )


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture
def file(tmp_path):
    return str(write_strings(tmp_path / "strings.csv", 150))


def killing_a_worker(client, work):
    """The result of `work`, during which a worker is killed in the middle of a task."""
    client.wait_for_workers(2, 60)
    processes = client.run(lambda: psutil.Process().pid)

    def busy(dask_scheduler):
        return [address for address, w in dask_scheduler.workers.items() if len(w.processing) > 1]

    def kill():
        while not finished:
            for address in client.run_on_scheduler(busy):
                psutil.Process(processes[address]).kill()
                return True
            time.sleep(0.005)

    finished = False
    with ThreadPoolExecutor(1) as pool:
        killed = pool.submit(kill)
        try:
            result = work()
        finally:
            finished = True
    assert killed.result()
    return result


def test_the_matrix_is_the_same_although_a_worker_dies(client):
    texts = strings(2000)[0]
    with parallel_config(backend="dask"):
        matrix = killing_a_worker(client, lambda: explorer.pairwise(texts, indel=1.5))
    np.testing.assert_array_equal(matrix, explorer.pairwise(texts, indel=1.5))


def test_cross_validation_is_the_same_although_a_worker_dies(client, file, capsys):
    def evaluate(*words):
        options = ["--json", "--folds=6", "--repeats=1", "--no-baselines", "--per-class=1"]
        assert main(["evaluate", study, *options, *words]) == 0
        facts = json.loads(capsys.readouterr().out)
        return facts["accuracy"], facts["models"][0]["confusion"]

    study = f"{file}.study"
    explorer.Study(explorer.load(file, landmarks=40)).save(study)
    address = client.scheduler.address
    assert killing_a_worker(client, lambda: evaluate("--scheduler", address)) == evaluate()


def test_shared_data_is_unpacked_once_a_worker_and_then_removed(client):
    class Stamped:
        def __reduce__(self):
            return time.perf_counter_ns, ()

    def work(stamp, task, progress):
        return psutil.Process().pid, stamp

    with parallel_config(backend="dask"):
        seen = set(run_tasks(work, Stamped(), range(20)))
    assert len(seen) == len(dict(seen)) and psutil.Process().pid not in dict(seen)
    kept = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.worker_plugins))
    assert not [name for name in kept if name.startswith("explorer")]


def test_a_refusal_on_a_worker_names_its_object(client):
    with parallel_config(backend="dask"), pytest.raises(InputError, match=r"^Object 2 got"):
        explorer.pairwise([1, 2], measure=lambda a, b: -1)


def test_a_scheduler_without_workers_is_refused(file, capsys, monkeypatch):
    monkeypatch.setattr(scheduler, "_WORKER_SECONDS", 0.2)
    with local_cluster(0) as cluster:
        assert main(["info", file, "--scheduler", cluster.scheduler_address]) == 2
    assert "has no workers" in capsys.readouterr().err


def test_a_job_ends_when_no_worker_comes_back(monkeypatch):
    monkeypatch.setattr("explorer.core.dask._PATIENCE_SECONDS", 0)
    monkeypatch.setattr("explorer.core.dask._LOOK_SECONDS", 0.1)
    with (
        local_cluster(0) as cluster,
        distributed.Client(cluster),
        parallel_config(backend="dask"),
        pytest.raises(InputError, match="no workers left"),
    ):
        explorer.pairwise(["A", "C"])


def test_a_scheduler_that_does_not_answer_is_refused(file, capsys, monkeypatch):
    monkeypatch.setattr(scheduler, "_ANSWER_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert main(["info", file, "--scheduler", f"127.0.0.1:{deaf.getsockname()[1]}"]) == 2
    assert "No Dask scheduler answers" in capsys.readouterr().err


def test_without_dask_the_message_says_what_to_install(file, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(["info", file, "--scheduler", "unused"]) == 2
    assert 'pip install ".[cluster]"' in capsys.readouterr().err


def test_dask_is_not_imported_without_the_option(file):
    code = (
        "import sys; from explorer.cli.main import main;"
        "assert not main(['convert', sys.argv[1], '-o', sys.argv[1] + '.npz']);"
        "assert not {'dask', 'distributed'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, file], check=True)
