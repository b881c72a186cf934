import errno
import io
import os
import stat
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer.core import files
from explorer.core.progress import Cancelled
from explorer.data.objects import Objects
from explorer.study.archive.reading import read_study
from explorer.study.archive.writing import write_study
from tests.samples import blobs
from tests.study.archive.comparing import assert_same

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files and processes")


@pytest.fixture
def earlier(tmp_path):
    path = tmp_path / "work.study"
    explorer.Study(blobs(3)).save(path)
    return path


@posix
@pytest.mark.parametrize("how", ["save", "autosave"])
def test_killed_at_50_random_moments_a_whole_file_is_always_left(how, tmp_path):
    command = [sys.executable, "-m", "tests.study.archive.killed", how, str(tmp_path)]
    root, one_thread = Path(__file__).parents[3], os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    run = subprocess.run(command, cwd=root, env=one_thread, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    whole, caught_writing = map(int, run.stdout.split())
    assert whole == 50
    assert caught_writing >= 5


def filling_disk(room):
    class Disk(io.FileIO):
        def write(self, data):
            if self.tell() >= room:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return super().write(memoryview(data).cast("B")[: room - self.tell()])

    return lambda path, mode, opener: io.BufferedWriter(Disk(path, mode, opener=opener), 512)


def test_a_disk_that_fills_at_any_point_leaves_the_earlier_file(snapshot, earlier, monkeypatch):
    before, whole = earlier.read_bytes(), earlier.with_name("whole.study")
    write_study(snapshot, whole)
    size = whole.stat().st_size
    whole.unlink()
    for room in np.linspace(0, size - 1, 25, dtype=int).tolist():
        monkeypatch.setattr(files, "open", filling_disk(room), raising=False)
        with pytest.raises(explorer.InputError, match="Free some space"):
            write_study(snapshot, earlier)
        assert list(earlier.parent.iterdir()) == [earlier]
        assert earlier.read_bytes() == before
    assert_same(blobs(3), explorer.Study.open(earlier).data)


def test_a_write_that_fails_only_on_syncing_leaves_the_earlier_file(snapshot, earlier, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    before = earlier.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(explorer.InputError, match="could not be written"):
        write_study(snapshot, earlier)
    assert earlier.read_bytes() == before


@pytest.mark.parametrize(
    "unfit",
    [
        {"labels": ("too", "few")},
        {"objects": Objects("sequences", [[1, 2]] * 9)},
        {"objects": Objects("texts", [object()] * 9)},
    ],
)
def test_a_study_that_would_not_open_never_replaces_one_that_does(earlier, unfit):
    before = earlier.read_bytes()
    with pytest.raises(explorer.InputError, match="cannot be saved"):
        explorer.Study(blobs(3, **unfit)).save(earlier)
    assert earlier.read_bytes() == before


def cancelling(after):
    steps = iter(range(after))

    def progress(step):
        if next(steps, None) is None:
            raise Cancelled

    return progress


def test_saving_and_opening_can_be_cancelled_at_any_step(snapshot, earlier):
    before, other = earlier.read_bytes(), earlier.with_name("other.study")
    saving, opening = [], []
    write_study(snapshot, other, saving.append)
    read_study(other, opening.append)
    assert [step.fraction for step in saving] == sorted(step.fraction for step in saving)
    for after in range(0, len(saving), len(saving) // 12):
        with pytest.raises(Cancelled):
            write_study(snapshot, earlier, cancelling(after))
    for after in range(len(opening)):
        with pytest.raises(Cancelled):
            read_study(other, cancelling(after))
    assert earlier.read_bytes() == before
    assert set(earlier.parent.iterdir()) == {earlier, other}


@posix
def test_saving_through_a_link_keeps_the_link_and_the_permissions(snapshot, earlier):
    link = earlier.with_name("link.study")
    link.symlink_to(earlier.name)
    earlier.chmod(0o640)
    write_study(replace(snapshot, place=3), link)
    assert link.is_symlink()
    assert stat.S_IMODE(earlier.stat().st_mode) == 0o640
    assert read_study(earlier).place == 3


def test_a_write_protected_file_is_not_replaced(snapshot, earlier):
    earlier.chmod(0o444)
    if os.access(earlier, os.W_OK):
        pytest.skip("an administrator may write to any file")
    with pytest.raises(explorer.InputError, match="write-protected"):
        write_study(snapshot, earlier)


@pytest.mark.parametrize("name", [".", "absent/work.study"])
def test_a_place_that_cannot_take_a_file_is_named(snapshot, tmp_path, name):
    with pytest.raises(explorer.InputError, match="Choose another folder or name"):
        write_study(snapshot, tmp_path / name)


def test_the_draft_of_a_killed_save_is_cleared_by_a_later_one(snapshot, earlier):
    with files.replacing(earlier) as stream:
        old = Path(stream.name)
    old.write_bytes(b"half")
    write_study(snapshot, earlier)
    assert old.exists(), "another program may still be writing it"
    os.utime(old, (time.time() - 7200,) * 2)
    write_study(snapshot, earlier)
    assert list(earlier.parent.iterdir()) == [earlier]
