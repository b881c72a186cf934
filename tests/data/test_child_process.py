"""Whatever a format's library does with a file, the program goes on."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from explorer import Cancelled, InputError, load
from explorer.core.progress import silent
from explorer.data import child_process
from explorer.data.source import opened
from tests.data.faulty_libraries import chatter, crash, fill_the_disk, hang
from tests.data.specimens import NAMES, SPECIMENS, D, matlab_5


@pytest.fixture
def path(tmp_path):
    (tmp_path / "D.mat").write_bytes(SPECIMENS["MATLAB 7.3"])
    return tmp_path / "D.mat"


def read(function, path, progress=silent):
    with (
        opened(path, progress) as source,
        child_process.read_in_child(function, "json", source) as (result, _),
    ):
        return result


@pytest.mark.parametrize("function", [crash, hang])
def test_a_library_that_crashes_or_hangs_refuses_only_that_file(path, monkeypatch, function):
    with monkeypatch.context() as patch, pytest.raises(InputError, match=r"D\.mat .* damaged"):
        patch.setattr(child_process, "SECONDS", 0.1)
        read(function, path)
    assert load(path).names == NAMES


def test_cancel_ends_the_child(path):
    def cancel(step):
        if (pid := path.with_name("pid")).exists() and pid.read_text():
            raise Cancelled

    with pytest.raises(Cancelled):
        read(hang, path, cancel)
    assert not psutil.pid_exists(int(path.with_name("pid").read_text()))


def test_a_library_cannot_take_all_memory(path, monkeypatch):
    monkeypatch.setattr(child_process, "installed_bytes", lambda: 1e6)
    with pytest.raises(InputError, match="too large for the free memory"):
        read(hang, path)


def test_a_library_may_print(path):
    assert read(chatter, path) == 42


def test_a_full_disk_is_not_blamed_on_the_file(path):
    with pytest.raises(InputError, match="temporary folder"):
        read(fill_the_disk, path)


def test_threads_get_their_own_files(tmp_path):
    def largest(scale):
        (tmp_path / str(scale)).write_bytes(matlab_5(D=D * scale))
        return load(tmp_path / str(scale)).matrix().max()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(largest, range(1, 9))) == list(D.max() * np.arange(1, 9))


def test_a_script_without_a_main_guard_runs_once(path):
    (script := path.with_name("script.py")).write_text(
        "import explorer\nprint('started')\nprint(len(explorer.load('D.mat')))"
    )
    run = subprocess.run(
        [sys.executable, "-W", "error::ResourceWarning", script],
        cwd=path.parent,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        capture_output=True,
        text=True,
    )
    assert (run.stdout.split(), run.stderr) == (["started", "4"], "")
