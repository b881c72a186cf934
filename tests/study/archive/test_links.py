import os
import shutil
import zipfile

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from explorer import InputError, RelationalNeuralGas, Study, load
from explorer.cli.main import main
from explorer.core.matrix import limits
from explorer.core.matrix.mapped import FileChanged, file_of
from explorer.study.archive import reading
from explorer.study.archive.links import MatrixMoved, linkable
from explorer.study.archive.recovery import Recovery

X = np.random.default_rng(0).normal(size=(200, 3))
D = cdist(X, X).astype(np.float32)
posix = pytest.mark.skipif(os.name == "nt", reason="Windows keeps a mapped file from changing")


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(limits.COPIED_MATRIX, "most", 100)
    (tmp_path / "data").mkdir()
    (tmp_path / "work").mkdir()
    np.save(tmp_path / "data" / "D.npy", np.asfortranarray(D))
    return tmp_path.resolve() / "data" / "D.npy"


@pytest.fixture
def path(file):
    return file.parent.parent / "work" / "a.study"


@pytest.fixture
def study(file):
    study = Study(load(file))
    study.train(RelationalNeuralGas(3))
    return study


def assert_is_the_work(opened):
    assert np.array_equal(opened.data.matrix(), D)
    assert len(opened.state.trained.model.prototypes) == 3


def overwrite(file, values):
    later = file.stat().st_mtime_ns + 10**9
    np.save(file, np.asfortranarray(values))
    os.utime(file, ns=(later, later))


def autosaved(recovery, study):
    recovery.keep(study.snapshot(), None)
    [path] = recovery.folder.glob("*/*.study")
    return path


@pytest.fixture
def recovery(tmp_path):
    recovery = Recovery(tmp_path / "recovery")
    yield recovery
    recovery.discard()


def test_a_linked_study_is_small_and_travels_with_its_matrix(study, file, path, tmp_path):
    assert linkable(study) == (file, file.stat().st_size)
    study.save(path, link=True)
    assert path.stat().st_size < D.nbytes / 4
    for folder in ("data", "work"):
        shutil.copytree(tmp_path / folder, tmp_path / "copy" / folder)
    opened = Study.open(tmp_path / "copy" / "work" / "a.study")
    assert_is_the_work(opened)
    assert linkable(opened)[0] == tmp_path.resolve() / "copy" / "data" / "D.npy"


@posix
def test_a_moved_matrix_is_sought_beside_the_study_and_then_asked_for(study, file, path):
    study.save(path, link=True)
    beside = file.rename(path.with_name("D.npy"))
    assert_is_the_work(Study.open(path))
    elsewhere = beside.rename(file.with_name("renamed.npy"))
    with pytest.raises(MatrixMoved, match=r'"D.npy".*is not at') as refusal:
        Study.open(path)
    assert (refusal.value.name, refusal.value.size) == ("D.npy", elsewhere.stat().st_size)
    Study.open(path, matrix=elsewhere).save(path, link=True)
    assert_is_the_work(Study.open(path))


def test_a_matrix_with_other_content_is_refused(study, file, path):
    study.save(path, link=True)
    np.save(other := file.with_name("other.npy"), np.asfortranarray(2 * D))
    with pytest.raises(MatrixMoved, match="other content"):
        Study.open(path, matrix=other)


@pytest.mark.parametrize("maps", [pytest.param(True, marks=posix), False])
def test_by_default_a_study_needs_no_other_file_and_can_be_saved_over(
    study, path, maps, monkeypatch
):
    monkeypatch.setattr(reading, "_MAPS_OWN_FILES", maps)
    study.save(path)
    opened = Study.open(path)
    assert bool(file_of(opened.data.matrix())) == maps
    assert linkable(opened) is None
    for link in (False, True):
        opened.save(path, link=link)
        assert_is_the_work(opened)
        assert_is_the_work(Study.open(path))
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None


def test_damage_to_a_mapped_matrix_in_a_study_is_noticed(study, path):
    study.save(path)
    content = bytearray(path.read_bytes())
    content[content.index(D[150].tobytes())] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        Study.open(path)


@posix
@pytest.mark.parametrize("values", [2 * D, D[:5, :5]], ids=["changed", "cut short"])
def test_a_file_that_changes_while_open_stops_the_work_until_it_is_back(study, file, path, values):
    overwrite(file, values)
    for link in (False, True):
        with pytest.raises(FileChanged, match=r"D.npy"):
            study.save(path, link=link)
    with pytest.raises(FileChanged):
        study.train(RelationalNeuralGas(2))
    assert not list(path.parent.iterdir())
    overwrite(file, D)
    study.save(path)
    assert_is_the_work(Study.open(path))


@posix
def test_a_file_that_was_replaced_by_renaming_is_copied_into_the_study(study, file, path):
    np.save(other := file.with_name("other.npy"), 2 * D)
    other.replace(file)
    assert linkable(study) is None
    study.save(path, link=True)
    assert_is_the_work(Study.open(path))


@posix
def test_autosave_links_and_copies_only_once_the_file_is_gone(study, file, recovery):
    assert_is_the_work(Study.open(autosaved(recovery, study)))
    assert not list(recovery.folder.rglob("*.npy"))
    file.unlink()
    recovered = Study.open(autosaved(recovery, study))
    assert linkable(recovered) is None
    recovery.discard()
    assert_is_the_work(Study.open(autosaved(recovery, recovered)))


@posix
def test_autosave_keeps_the_work_on_an_overwritten_file_for_its_original(study, file, recovery):
    backup = shutil.copy(file, file.with_name("backup.npy"))
    overwrite(file, D[:5, :5])
    assert_is_the_work(Study.open(autosaved(recovery, study), matrix=backup))


@posix
def test_the_command_line_links_and_is_told_the_new_place(file, path, capsys):
    assert main(["train", str(file), "--prototypes", "3", "--link", "-o", str(path)]) == 0
    assert path.stat().st_size < D.nbytes / 2
    moved = file.rename(file.with_name("moved.npy"))
    assert main(["info", str(path)]) == 2
    assert "--matrix" in capsys.readouterr().err
    assert main(["info", str(path), "--matrix", str(moved)]) == 0
    assert main(["info", str(moved), "--matrix", str(moved)]) == 2
