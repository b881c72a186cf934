import csv
import json

import numpy as np
import pytest

import explorer
from explorer.cli.main import main


@pytest.fixture
def files(tmp_path):
    points = np.random.default_rng(0).normal(size=(40, 2)) + 6 * (np.arange(40)[:, None] % 2)
    rows = (f"o{at},{'ab'[at % 2]},{x},{y}\n" for at, (x, y) in enumerate(points))
    known, new, saved = (tmp_path / name for name in ("known.csv", "new.csv", "work.study"))
    known.write_text("id,label,width,height\n" + "".join(rows))
    new.write_text("id,height,width,label\n=1+1,0,0,A\nsecond,6,6,a\nodd,90,-70,\n")
    study = explorer.Study(explorer.load(known))
    study.train(explorer.RelationalGLVQ(1, n_exemplars=2))
    study.save(saved)
    return str(known), str(new), str(saved)


@pytest.mark.parametrize("source", [0, 2])
def test_a_study_or_labelled_data_classifies(files, capsys, source):
    assert main(["classify", files[source], "--json", files[1]]) == 0
    facts = json.loads(capsys.readouterr().out)
    first, second, odd = facts["cases"]
    assert (first["class"], second["class"], facts["accuracy"]) == ("a", "b", 0.5)
    assert (odd["unlike_anything"], odd["confidence"]) == (True, None)


def test_the_table_is_printed_or_written_with_names_as_text(files, tmp_path, capsys):
    main(["classify", files[2], files[1]])
    assert "1 of 2 are nearest to their true class" in (out := capsys.readouterr().out)
    assert any(line.split()[:3] == ["odd", "no", "match"] for line in out.splitlines())
    main(["classify", files[2], files[1], "-o", str(tmp_path / "out.csv")])
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert [row["id"] for row in rows] == ["'=1+1", "second", "odd"]
    assert (rows[2]["flag"], rows[2]["confidence"]) == ("unlike anything", "")
    assert rows[2]["class"] == "no match" and rows[2]["nearest class"] not in ("", "no match")


def test_the_nearest_known_objects_are_named(files, capsys):
    points = np.loadtxt(files[0], delimiter=",", skiprows=1, usecols=(2, 3))
    nearest = [f"o{at}" for at in np.argsort(np.hypot(*points.T))[:10]]
    main(["classify", files[2], "--json", files[1]])
    first = json.loads(capsys.readouterr().out)["cases"][0]
    assert ([hit["name"] for hit in first["nearest"]], first["compared_with"]) == (nearest, 40)
    main(["classify", files[2], files[1]])
    assert f"{nearest[0]} (" in capsys.readouterr().out


def test_needs_names_the_deciding_cases(files, capsys):
    main(["classify", files[2], "--needs"])
    weights = explorer.Study.open(files[2]).model.coefficients_
    assert capsys.readouterr().out.split() == [f"o{at}" for at in np.flatnonzero(weights.any(0))]


def test_no_input_is_overwritten(files, capsys):
    for output in files[:2]:
        assert main(["classify", files[0], files[1], "-o", output]) == 2
        assert "is an input" in capsys.readouterr().err


def test_new_cases_must_be_given(files, capsys):
    assert main(["classify", files[2]]) == 2
    assert "--needs" in capsys.readouterr().err


def test_cases_of_an_absent_class_are_counted_apart(files, tmp_path, capsys):
    (new := tmp_path / "absent.csv").write_text(
        "id,height,width,label\nx,0,0,a\ny,90,-70,z\nw,6,6,z\n"
    )
    main(["classify", files[2], str(new)])
    out = " ".join(capsys.readouterr().out.split())
    assert "1 of 1 of a known class got their true class (100%)" in out
    assert "Of 2 whose class the model lacks, 1 had no match" in out
