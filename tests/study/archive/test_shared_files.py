import os
import zipfile

import pytest

import explorer
from explorer import InputError, Study
from tests.samples import blobs, write_csv


@pytest.fixture
def path(tmp_path):
    Study(blobs(4)).save(tmp_path / "shared.study")
    return tmp_path / "shared.study"


def edited(path, label):
    study = Study.open(path)
    study.relabel(0, label)
    return study


def saved_label(path):
    return Study.open(path).data.labels[0]


def test_the_second_of_two_studies_does_not_erase_the_first(path):
    first, second = edited(path, "first"), edited(path, "second")
    first.save(path)
    with pytest.raises(InputError, match="has changed") as refusal:
        second.save(path.parent / ".." / path.parent.name / path.name)
    assert refusal.type is explorer.StudyChanged and saved_label(path) == "first"
    second.save(other := path.with_name("other.study"))
    assert saved_label(other) == "second"
    second.save(path, overwrite=True)
    second.save(path)
    with pytest.raises(explorer.StudyChanged):
        first.save(path)
    assert saved_label(path) == "second"


def test_a_change_during_the_save_is_noticed(path):
    waiting, slow = [edited(path, "quick")], edited(path, "slow")
    with pytest.raises(InputError, match="has changed"):
        slow.save(path, lambda step: waiting and waiting.pop().save(path))
    assert saved_label(path) == "quick" and list(path.parent.iterdir()) == [path]


def test_a_new_date_a_deleted_file_and_a_script_that_runs_again_are_no_conflict(path):
    study = edited(path, "mine")
    os.utime(path, (1, 1))
    study.save(path)
    path.unlink()
    study.save(path)
    assert saved_label(path) == "mine"
    Study(blobs(4)).save(path)
    assert saved_label(path) == "gut"


def test_saving_spares_every_file_that_was_read_and_names_no_folder(tmp_path):
    (folder := tmp_path / "patients-of-ward-7").mkdir()
    files = write_csv(blobs(4), folder)
    Study(explorer.load(*files)).save(path := tmp_path / "a.study")
    for file in files:
        before = file.read_bytes()
        with pytest.raises(InputError, match="is an input"):
            Study.open(path).save(file)
        assert file.read_bytes() == before
    with zipfile.ZipFile(path) as archive:
        assert not any(b"ward-7" in archive.read(name) for name in archive.namelist())
