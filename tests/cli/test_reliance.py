"""What the model relies on, from the command line to the saved study and its exports."""

import csv
import json

import numpy as np
import pytest

import explorer
from explorer.cli.main import main
from tests.learning.evaluation.test_reliance import table

OPTIONS = ["--reliance", "--folds=3", "--per-class=1"]


@pytest.fixture
def path(tmp_path):
    data = table(60, 6)
    rows = zip(data.names, data.labels, data.objects.items.round(3).tolist(), strict=True)
    lines = [["id", "class", *data.compared_columns], *([n, c, *row] for n, c, row in rows)]
    (tmp_path / "t.csv").write_text("\n".join(",".join(map(str, line)) for line in lines))
    return tmp_path / "t.csv"


def test_the_command_python_and_the_saved_study_agree(path, capsys):
    study = explorer.Study(explorer.load(path))
    study.train(explorer.RelationalGLVQ(1))
    found = study.reliance(folds=3)
    assert main(["evaluate", str(path), *OPTIONS, "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)["reliance"]
    for said, label in ((facts["model"], None), (facts["classes"]["c"], "c")):
        assert [(each["name"], each["margin_lost"]) for each in said] == found.ranking(label)
    study.save(path.with_suffix(".study"))
    again = explorer.Study.open(path.with_suffix(".study"))
    np.testing.assert_equal(
        vars(again.state.evidence[0].result) | {"folds": 0}, vars(found) | {"folds": 0}
    )
    again.undo()
    assert not again.state.evidence


def test_the_figure_the_table_and_the_report(path):
    saved, figure, sheet, page = (
        path.with_name(n) for n in ("a.study", "a.svg", "a.csv", "a.html")
    )
    assert main(["train", str(path), *OPTIONS, "-o", str(saved)]) == 0
    assert main(["export", str(saved), "--figure=reliance", "-o", str(figure)]) == 0
    assert main(["export", str(saved), "--table=reliance", "-o", str(sheet)]) == 0
    assert main(["report", str(saved), "-o", str(page)]) == 0
    assert all(
        text in figure.read_text("utf-8") for text in ("x2", "margin lost", "highest in class b")
    )
    first = next(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
    assert first["Column"] == "x2" and float(first["Margin lost: b"]) > 10
    told = ("What does the model rely on?", "relies most on x2", "estimated by permutation")
    assert all(text in page.read_text("utf-8") for text in told)
