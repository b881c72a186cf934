import csv
from dataclasses import replace

import numpy as np
import openpyxl
import pytest

import explorer
from explorer.charts.catalogue import showing_of
from explorer.charts.sheets.catalogue import sheet_of, sheet_titles
from explorer.charts.sheets.sheet import Cells, Sheet
from explorer.export.spreadsheets import save_sheets
from tests.samples import blobs

AWKWARD = ["=1+1", "+x", "@a", "001", "1e5", 'a,"b"\nc', "http://x.y", "Пётр 菌", "bell\a", "{=A1}"]


def columns(study, key):
    return {cells.title: cells.values for cells in sheet_of(key, showing_of(study)).columns}


@pytest.fixture
def study():
    study = explorer.Study(blobs(spread=2.5))
    study.train(explorer.SupportVectorClustering(metric="precomputed", n_clusters=3))
    study.train(explorer.RelationalGLVQ(2, geometry="given"))
    return study


def test_each_object_has_its_class_prototype_margin_cluster_and_place(study):
    table, D, a = columns(study, "objects"), study.data.matrix(), study.model.coefficients_
    to_prototypes = a @ D - np.einsum("pi,ij,pj->p", a, D, a)[:, None] / 2
    winners, classes = to_prototypes.argmin(axis=0), study.model.prototype_labels_
    rival = np.where(classes[:, None] == classes[winners], np.inf, to_prototypes).min(axis=0)
    won = to_prototypes.min(axis=0)
    assert table["predicted class"] == classes[winners].tolist()
    assert table["dissimilarity"] == pytest.approx(won, rel=1e-4)
    assert table["margin"] == pytest.approx((rival - won) / (rival + won), abs=1e-4)
    assert table["PCoA 2"].tolist() == study.coordinates[:, 1].tolist()
    assert set(table["cluster"]) == {"C1", "C2", "C3"}


def test_weights_and_exemplars_are_the_models_own(study):
    names, dense = study.readout.names, np.zeros_like(study.model.coefficients_)
    for key in ("weights", "exemplars"):
        table = columns(study, key)
        rows = [names.index(name) for name in table["prototype"]]
        objects = [study.data.names.index(name) for name in table["object"]]
        if key == "weights":
            dense[rows, objects] = table["weight"]
        assert table["weight"] == pytest.approx(dense[rows, objects])
    assert np.array_equal(dense, study.model.coefficients_)
    assert objects == study.model.exemplars(3).ravel().tolist()


def test_every_table_of_a_full_study_is_written_in_both_formats(study, tmp_path):
    study.set_aside_check()
    study.relabel(0, "palm")
    study.evaluate(folds=2, repeats=1)
    study.accuracy_against_k(folds=2, repeats=1)
    study.test_groups()
    for model in (0, 1):
        study.use_model(model)
        showing = showing_of(study)
        sheets = [sheet_of(key, showing) for key in sheet_titles(showing)]
        save_sheets(sheets, tmp_path / "all.xlsx")
        book = openpyxl.load_workbook(tmp_path / "all.xlsx")
        for sheet, page in zip(sheets, book, strict=True):
            save_sheets([sheet], tmp_path / "one.csv")
            with (tmp_path / "one.csv").open(encoding="utf-8-sig", newline="") as stream:
                rows = list(csv.reader(stream))
            assert rows[0] == [cell.value for cell in page[1]] and len(rows) == len(sheet) + 1
    assert book["Scores"]["A2"].value == "Training fit"
    assert [cell.value for cell in book["Held-out accuracy"][1]][1:3] == ["Accuracy", "Accuracy SD"]


def test_whatever_was_typed_stays_text(tmp_path):
    sheet = Sheet("a/b: [c]?" * 9, (Cells("=name", AWKWARD), Cells("x", [-0.5] * 10, str)))
    save_sheets([sheet, replace(sheet)], tmp_path / "a.xlsx")
    first, second = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert first.title != second.title
    assert {(cell.data_type, cell.hyperlink) for cell in first["A"]} == {("s", None)}
    assert [cell.value for cell in first["A"]][1:9] == AWKWARD[:8] and first["B2"].value == -0.5
    save_sheets([sheet], tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as stream:
        rows = list(csv.reader(stream))
    assert [row[0] for row in rows[:5]] == ["'=name", "'=1+1", "'+x", "'@a", "001"]
    assert rows[6] == [AWKWARD[5], "-0.5"]


@pytest.mark.parametrize(("name", "cause"), [("a.txt", "no table format"), ("a.csv", "one table")])
def test_a_wrong_ending_is_refused_and_leaves_no_file(tmp_path, name, cause):
    with pytest.raises(explorer.InputError, match=cause):
        save_sheets([Sheet("a", (Cells("b", ["c"]),))] * 2, tmp_path / name)
    assert list(tmp_path.iterdir()) == []
