import subprocess
import sys
from dataclasses import replace

import pytest

import explorer
from explorer.cli.main import main
from explorer.cli.window import window_problem
from explorer.learning.evaluation import defaults
from tests.samples import blobs, write_csv

DATA = blobs()


@pytest.fixture
def report(tmp_path):
    def run(*words):
        assert main(["report", *map(str, words), "-o", str(tmp_path / "out.html")]) == 0
        return (tmp_path / "out.html").read_text("utf-8")

    return run


def test_labelled_data_get_prototypes_and_an_evaluation_scaled_to_their_size(
    report, tmp_path, monkeypatch
):
    monkeypatch.setattr(defaults, "_MOST_UNASKED", (10, 10))
    matrix, labels = write_csv(DATA, tmp_path)
    page = report(matrix, "--labels", labels, "--repeats=1")
    assert "<h2>Prototypes" in page and "PERMANOVA" in page
    assert "3-fold" in page and "3 folds instead of 10" in page
    assert str(tmp_path) not in page


def test_data_without_labels_get_clusters_and_need_no_qt(tmp_path):
    matrix, _ = write_csv(DATA, tmp_path)
    code = "import sys, explorer.cli.main as m; sys.exit(m.main() or 'PySide6' in sys.modules)"
    output = tmp_path / "out.html"
    subprocess.run([sys.executable, "-c", code, "report", matrix, "-o", output], check=True)
    assert "found 3 clusters" in output.read_text("utf-8")


def test_a_single_class_gets_clusters(report, tmp_path):
    explorer.Study(replace(DATA, labels=("gut",) * len(DATA))).save(saved := tmp_path / "a.study")
    assert "<h2>Clusters" in report(saved)


def test_a_saved_study_is_reported_as_it_is(report, tmp_path):
    study = explorer.Study(DATA)
    study.train(explorer.RelationalGLVQ(2))
    study.evaluate(folds=2, repeats=1, baselines=False)
    study.save(saved := tmp_path / "work.study")
    before = saved.read_bytes()
    page = report(saved)
    assert "6 prototypes" in page and "2-fold" in page
    assert "PERMANOVA" not in page and "for this report" not in page
    assert saved.read_bytes() == before


def test_options_choose_the_model_and_the_evaluation(report, tmp_path):
    matrix, labels = write_csv(DATA, tmp_path)
    page = report(matrix, "--labels", labels, "--per-class=1", "--median", "--permanova")
    assert "each a real case" in page and "PERMANOVA" in page and "-fold" not in page


def test_data_too_few_to_test_still_get_a_report(report, tmp_path):
    (tmp_path / "two.csv").write_text(",a,b\na,0,1\nb,1,0\n")
    (tmp_path / "labels.csv").write_text("id,label\na,x\nb,y\n")
    page = report(tmp_path / "two.csv", "--labels", tmp_path / "labels.csv", "--label-column=label")
    assert "were not tested" in page


@pytest.mark.parametrize(("output", "cause"), [("in.html", "is an input"), ("out.pdf", ".html")])
def test_a_wrong_output_is_refused_at_once(tmp_path, capsys, output, cause):
    (source := tmp_path / "in.html").write_text("kept")
    assert main(["report", str(source), "-o", str(tmp_path / output)]) == 2
    assert cause in capsys.readouterr().err
    assert [each.read_text() for each in tmp_path.iterdir()] == ["kept"]


@pytest.mark.skipif(sys.platform != "linux", reason="Only there can a display be missing")
def test_without_a_display_the_launcher_points_here():
    assert "prototype-explorer report" in window_problem({})
