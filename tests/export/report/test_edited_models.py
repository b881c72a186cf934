"""A report describes the model that is saved, not the settings that it began from."""

import numpy as np

from explorer import RelationalGLVQ, Study
from explorer.charts.catalogue import showing_of
from explorer.charts.sheets.catalogue import sheet_of
from explorer.core.wording import percent
from explorer.export.report.methods import methods
from explorer.export.report.page import save_report
from tests.export.report.test_page import Page
from tests.samples import blobs


def spoilt(check):
    """Cross-validated, and then edited so that it finds no gut at all."""
    study = Study(blobs(spread=2.5))
    if check:
        study.set_aside_check()
    study.train(RelationalGLVQ(1, geometry="squared"))
    result = study.evaluate(folds=2, repeats=1, baselines=False)
    study.relabel_prototype(0, "palm")
    return study, percent(result.accuracy(result.outcomes[0]).mean, 1)


def test_without_a_check_set_an_edited_model_is_not_tested(tmp_path):
    study, of_the_settings = spoilt(check=False)
    save_report(study, tmp_path / "r.html")
    sections = Page(tmp_path / "r.html").sections
    assert "not tested" in sections["Summary"] and of_the_settings not in sections["Summary"]
    assert "without the edits" in sections["Evaluation"]
    assert "Recall" not in sections["Evaluation"] and "Confusion" not in sections["Evaluation"]


def test_headline_recall_and_confusion_come_from_the_check_set(tmp_path):
    study, _ = spoilt(check=True)
    check, labels = study.state.edits.check, np.array(study.data.labels)
    right = (study.model.predict(study.data.matrix()) == labels)[check]
    recalls = [right[labels[check] == name].mean() for name in study.data.classes.names]
    save_report(study, tmp_path / "r.html")
    sections = Page(tmp_path / "r.html").sections
    assert percent(right.mean(), 1) in sections["Summary"]
    assert (
        "Cross-validated" not in sections["Summary"] and "Before the edits" in sections["Summary"]
    )
    assert "Each class, by Classifier as edited" in sections["Evaluation"]
    assert sections["Evaluation"].count("Each class") == 1
    assert list(sheet_of("check-classes", showing_of(study)).columns[2].values) == recalls
    assert recalls[0] == 0


def test_the_methods_say_when_edits_came_after_the_last_refining():
    study, said = spoilt(check=False)[0], "last edits by hand came after"
    study.relabel_prototype(0, "gut")
    study.drop_prototype(0, 3)
    study.refine()
    assert said not in " ".join(methods(study))
    study.drop_prototype(1, 33)
    assert said in " ".join(methods(study))
