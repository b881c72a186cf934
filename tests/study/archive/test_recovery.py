import os
import shutil
import stat
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import explorer
from explorer.data.objects import Objects
from explorer.study.archive.reading import read_study
from explorer.study.archive.recovery import Recovery, abandoned
from tests.samples import blobs
from tests.study.archive.comparing import assert_same


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "recovery"


@pytest.fixture
def recovery(folder):
    recovery = Recovery(folder)
    yield recovery
    recovery.discard()


def crash(recovery):
    """The system lifts the lock of a program that ends; `killed.py` does it for real."""
    recovery._lock.close()


def arrays(folder):
    return {file: (file.stat().st_ino, file.stat().st_mtime_ns) for file in folder.rglob("*.npy")}


def test_work_is_offered_after_a_crash_and_not_while_its_window_is_open(snapshot, recovery, folder):
    assert abandoned(folder) == []
    with ThreadPoolExecutor() as background:
        background.submit(recovery.keep, snapshot, folder.parent / "mine.study").result()
    assert abandoned(folder) == abandoned(folder) == []
    crash(recovery)
    [found] = abandoned(folder)
    assert (found.title, found.saved_as) == ("Swabs", folder.parent / "mine.study")
    recovered = read_study(found.path)
    found.discard()
    assert_same(snapshot, recovered)
    assert list(folder.iterdir()) == []


def test_an_autosave_rewrites_neither_the_matrix_nor_large_objects(recovery, folder):
    data = blobs(100, objects=Objects("sequences", ["ACGT" * 1000] * 300))
    study = explorer.Study(data)
    recovery.keep(study.snapshot(), None)
    before = arrays(folder)
    study.use_data(replace(data, title="Renamed"))
    study.override(0, 1, 2.0)
    study.exclude([4])
    study.redraw_map()
    recovery.keep(study.snapshot(), None)
    recovery.keep(study.snapshot(), None)
    assert len(before) == 2
    assert arrays(folder) == before
    crash(recovery)
    [found] = abandoned(folder)
    assert found.saved_as is None
    assert found.path.stat().st_size < 20_000
    assert_same(study.snapshot(), read_study(found.path))


def test_a_matrix_that_is_no_longer_needed_is_dropped(recovery, folder):
    for scale in (1, 2, 3):
        recovery.keep(explorer.Study(blobs(scale=scale)).snapshot(), None)
    assert len(arrays(folder)) == 1


def test_several_autosaves_come_newest_first_and_a_damaged_one_is_still_listed(folder):
    for hours, title in [(2, "middle"), (1, "newest"), (3, "oldest")]:
        known, recovery = set(folder.rglob("*.study")), Recovery(folder)
        recovery.keep(explorer.Study(blobs(2, title=title)).snapshot(), None)
        crash(recovery)
        [path] = set(folder.rglob("*.study")) - known
        os.utime(path, (time.time() - 3600 * hours,) * 2)
    assert [found.title for found in abandoned(folder)] == ["newest", "middle", "oldest"]
    path.write_bytes(b"")
    assert abandoned(folder)[0].title == "Unsaved study"


def test_a_matrix_without_its_study_is_not_offered_and_is_cleared(snapshot, recovery, folder):
    recovery.keep(snapshot, None)
    [own] = folder.iterdir()
    (own / "unsaved.study").unlink()
    os.utime(own, (time.time() - 3600,) * 2)
    assert abandoned(folder) == []
    assert own.exists()
    crash(recovery)
    os.utime(own, (time.time() - 3600,) * 2)
    assert abandoned(folder) == []
    assert not own.exists()


def test_discarding_leaves_nothing_and_autosaving_can_go_on(snapshot, recovery, folder):
    recovery.keep(snapshot, None)
    recovery.discard()
    assert list(folder.iterdir()) == []
    recovery.keep(snapshot, None)
    crash(recovery)
    assert len(abandoned(folder)) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")
def test_the_folder_is_private_and_is_made_again_if_it_was_deleted(snapshot, recovery, folder):
    recovery.keep(snapshot, None)
    shutil.rmtree(folder)
    recovery.keep(snapshot, None)
    assert [stat.S_IMODE(each.stat().st_mode) for each in (folder, *folder.iterdir())] == [
        0o700
    ] * 2
    assert abandoned(folder) == []


def test_a_folder_that_cannot_be_made_is_named(snapshot, recovery, folder):
    folder.write_text("in the way")
    with pytest.raises(explorer.InputError, match="recovery” could not be written"):
        recovery.keep(snapshot, None)
