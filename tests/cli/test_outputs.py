import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer.cli import files as opening
from explorer.cli.main import main
from explorer.core.matrix import limits
from explorer.data.attaching import with_objects
from explorer.data.labels import with_labels
from tests.samples import blobs, write_csv

posix = pytest.mark.skipif(os.name == "nt", reason="links need special rights on Windows")
WORDS = "id,class,sequence\na,x,AACC\nb,x,AACA\nc,y,CCCA\nd,y,CCCC\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = explorer.Study(explorer.load(*write_csv(blobs(4), tmp_path)))
    study.train(explorer.RelationalGLVQ())
    study.save("a.study")


@pytest.fixture
def refusal(capsys):
    """The message of a command that must fail and change no file."""

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    def refused(words):
        before = contents()
        assert main(words.split()) == 2
        assert contents() == before
        return capsys.readouterr().err

    return refused


@pytest.mark.parametrize(
    ("words", "output"),
    [
        ("cluster distances.csv -o out.csv", "out.csv"),
        ("convert distances.csv -o out.csv", "out.csv"),
        ("classify a.study --needs -o out.csv", "out.csv"),
        ("export a.study -o out.csv", "out.csv"),
        ("export a.study --table weights --table objects -o .", "objects.csv"),
        ("report a.study --folds 2 --repeats 1 --no-baselines -o out.html", "out.html"),
        ("train a.study -o out.study", "out.study"),
    ],
)
def test_an_existing_output_is_refused_before_any_work(words, output, refusal, monkeypatch):
    Path(output).write_text("kept")
    with monkeypatch.context() as patch:
        patch.setattr(opening, "is_study", lambda _: pytest.fail("the input was opened"))
        assert "--overwrite" in refusal(words)
    assert main([*words.split(), "--overwrite"]) == 0
    assert Path(output).read_bytes() != b"kept"


def test_one_existing_file_stops_a_whole_folder(refusal):
    Path("out").mkdir()
    Path("out/weights.csv").write_text("kept")
    assert "weights.csv" in refusal("export a.study -o out")


@pytest.mark.parametrize("command", ["cluster", "convert", "export", "classify --needs"])
@pytest.mark.parametrize("output", ["distances.csv", "labels.csv"])
def test_the_files_that_a_study_came_from_are_never_replaced(command, output, refusal):
    assert "is an input" in refusal(f"{command} a.study -o {output} --overwrite")


def test_a_source_is_recognised_once_it_is_edited_moved_or_renamed(refusal):
    Path("elsewhere").mkdir()
    shutil.copy("distances.csv", "elsewhere")
    Path("distances.csv").rename("objects.csv")
    Path("labels.csv").write_text("id,class\ns000,corrected\n")
    for output in ("elsewhere/distances.csv", "objects.csv", "elsewhere/../labels.csv", "."):
        assert "is an input" in refusal(f"export a.study -o {output} --overwrite")


def test_an_output_that_equals_its_source_can_be_written_again():
    assert main(["convert", "distances.csv", "-o", "first.csv"]) == 0
    os.utime("first.csv", (1, 1))
    for _ in range(2):
        assert main(["convert", "first.csv", "-o", "second.csv", "--overwrite"]) == 0
    assert Path("first.csv").read_bytes() == Path("second.csv").read_bytes()


@posix
@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("source", ["a.study", "distances.csv"])
def test_a_link_to_an_input_is_that_input(link, source, refusal):
    link("distances.csv", "link.csv")
    assert "is an input" in refusal(f"convert {source} -o link.csv --overwrite")


@posix
def test_a_linked_matrix_is_never_replaced_wherever_it_has_moved(refusal, monkeypatch):
    monkeypatch.setattr(limits.COPIED_MATRIX, "most", 10)
    np.save("D.npy", blobs(4).matrix())
    explorer.Study(explorer.load("D.npy")).save("linked.study", link=True)
    words = "convert linked.study --format npz --overwrite"
    assert "is an input" in refusal(f"{words} -o D.npy")
    shutil.copy("D.npy", "moved.npy")
    assert "is an input" in refusal(f"{words} --matrix moved.npy -o moved.npy")


@posix
def test_nothing_is_written_into_a_folder_of_objects_or_over_what_it_links_to(refusal):
    for name in ("x/a.csv", "x/b.csv", "y/c.csv"):
        Path("texts", name).parent.mkdir(parents=True, exist_ok=True)
        Path("texts", name).write_text(f"some words of {name}")
    Path("outside.csv").write_text("other words")
    Path("texts/y/d.csv").symlink_to(Path("outside.csv").absolute())
    explorer.Study(explorer.load("texts")).save("texts.study")
    for source in ("texts", "texts.study"):
        for output in ("texts/x/a.csv", "texts/new.csv", "texts", "texts/out/", "outside.csv"):
            assert "is an input" in refusal(f"export {source} -o {output} --overwrite")
    Path("texts").rename("renamed")
    assert "is an input" in refusal("convert texts.study -o renamed/x/a.csv --overwrite")


def test_costs_and_files_that_came_later_are_inputs_too(refusal):
    Path("words.csv").write_text(WORDS)
    Path("costs.csv").write_text(",A,C\nA,0,0.5\nC,0.5,0\n")
    Path("more.csv").write_text("id,class,sequence\ne,x,AAAA\nf,y,CACC\n")
    Path("later.csv").write_text("id,class\na,p\nb,p\nc,q\nd,q\n")
    data = explorer.load("words.csv", measure="edit", substitution="costs.csv")
    study = explorer.Study(with_labels(data, "later.csv"))
    study.add_objects("more.csv")
    study.save("words.study")
    for output in ("words.csv", "costs.csv", "more.csv", "later.csv"):
        assert "is an input" in refusal(f"convert words.study -o {output} --overwrite")


def test_attached_objects_are_an_input(refusal):
    Path("words.csv").write_text(WORDS)
    Path("ready.csv").write_text(",a,b,c\na,0,1,2\nb,1,0,2\nc,2,2,0")
    explorer.Study(with_objects(explorer.load("ready.csv"), "words.csv")).save("b.study")
    assert "is an input" in refusal("convert b.study -o words.csv --overwrite")
