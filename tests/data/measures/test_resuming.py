"""An interrupted comparison goes on from its finished blocks."""

import errno
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer.core.progress import Cancelled
from explorer.data.measures import blocks, journal
from explorer.data.pairwise import pairwise
from tests.benchmarks.large_data import strings, write_strings

TEXTS = strings(1200)[0]
COMPUTE = blocks._compute


@pytest.fixture(scope="module")
def expected():
    return pairwise(TEXTS, indel=2)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("EXPLORER_THREADS", "1")
    monkeypatch.setattr(blocks, "LONG_SECONDS", 0)
    monkeypatch.setattr(journal, "_SPARE_BYTES", 0)
    return journal.folder()


@pytest.fixture
def run(monkeypatch):
    """Gives the result and the numbers of the tasks computed. `most` interrupts the work."""

    def counted(work=lambda: pairwise(TEXTS, indel=2), most=None):
        done = []

        def compute(job, task, progress):
            if len(done) == most:
                raise Cancelled
            done.append(task[0])
            return COMPUTE(job, task, progress)

        monkeypatch.setattr(blocks, "_compute", compute)
        try:
            return work(), done
        except Cancelled:
            return None, done

    return counted


def test_only_the_missing_blocks_are_computed_and_nothing_is_left(cache, run, expected):
    assert run(most=3) == (None, [0, 1, 2])
    assert run(most=2) == (None, [3, 4])
    if os.name == "posix":
        assert not any(path.stat().st_mode & 0o077 for path in (cache, *cache.iterdir()))
    matrix, done = run()
    assert done[0] == 5 and not list(cache.iterdir())
    np.testing.assert_array_equal(matrix, expected)


def test_the_columns_of_landmarks_resume_too(cache, run, tmp_path):
    path = write_strings(tmp_path / "strings.csv", 1500)

    def columns():
        return explorer.load(path, landmarks=300, indel=2).dissimilarities.basis.columns

    whole, everything = run(columns)
    run(columns, most=len(everything) - 1)
    resumed, done = run(columns)
    assert len(done) == 1 and not list(cache.iterdir())
    np.testing.assert_array_equal(resumed, whole)


@pytest.mark.parametrize("change", ["object", "setting", "version"])
def test_blocks_of_other_input_are_never_used(cache, run, monkeypatch, change):
    run(most=3)
    texts = [TEXTS[0][::-1], *TEXTS[1:]] if change == "object" else TEXTS
    if change == "version":
        monkeypatch.setattr(journal, "version", lambda _: "99")
    assert run(lambda: pairwise(texts, indel=3 if change == "setting" else 2), 1)[1] == [0]


def test_a_function_is_never_resumed_as_it_may_have_changed(cache, run):
    run(lambda: pairwise(range(60), measure=lambda a, b: 1), most=2)
    assert not cache.exists()


@pytest.mark.parametrize(
    ("damage", "again"),
    [
        (lambda content: content[:-5], [2, 3]),
        (lambda content: content[:99] + b"\xff\xfe" + content[101:], [0, 3]),
        (lambda content: b"\x01" + content[1:], [0, 3]),
        (lambda content: bytes(len(content)), [0, 1]),
    ],
)
def test_a_torn_block_is_computed_again(cache, run, expected, damage, again):
    run(most=3)
    [file] = cache.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    matrix, done = run()
    assert done[:2] == again
    np.testing.assert_array_equal(matrix, expected)


def test_old_blocks_are_cleared_away(cache, run):
    run(most=1)
    [file] = cache.iterdir()
    os.utime(file, (time.time() - 15 * 86_400,) * 2)
    run(lambda: pairwise(["A", "C"]))
    assert not file.exists()


def test_a_short_job_writes_nothing(cache, run, monkeypatch):
    monkeypatch.setattr(blocks, "LONG_SECONDS", 6)
    run(most=2)
    assert not cache.exists()


def test_a_folder_that_cannot_be_made_loses_only_the_resuming(cache, run, expected):
    cache.parent.write_text("a file is in the way")
    np.testing.assert_array_equal(run()[0], expected)


def test_a_disk_that_fills_up_loses_only_the_resuming(cache, run, expected, monkeypatch):
    class Full:
        def __init__(self, descriptor, mode):
            os.close(descriptor)

        def writelines(self, *_):
            raise OSError(errno.ENOSPC, "No space left on device")

        close = writelines

    with monkeypatch.context() as patched:
        patched.setattr(os, "fdopen", Full)
        np.testing.assert_array_equal(run()[0], expected)


def test_a_killed_program_leaves_its_blocks_to_the_next(cache, run, expected):
    code = """
import time
from explorer.data.measures import blocks, journal
from explorer.data.pairwise import pairwise
from tests.benchmarks.large_data import strings
blocks.LONG_SECONDS, journal._SPARE_BYTES, compute = 0, 0, blocks._compute
def hanging(job, task, progress):
    if task[0] == 4:
        print(flush=True)
        time.sleep(60)
    return compute(job, task, progress)
blocks._compute = hanging
pairwise(strings(1200)[0], indel=2)
"""
    root = Path(__file__).parents[3]
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, cwd=root) as child:
        child.stdout.readline()
        child.kill()
    matrix, done = run()
    assert done[0] == 4
    np.testing.assert_array_equal(matrix, expected)
