"""Making a class count more: its decisions, its confidence, and the ROC curve."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import confusion_matrix, roc_auc_score, roc_curve

import explorer
from explorer.charts.catalogue import plot_titles, showing_of
from explorer.charts.sheets.catalogue import sheet_of
from explorer.charts.words.new_cases import explanation
from explorer.cli.main import main
from explorer.core.checks import as_dissimilarities
from explorer.export.script import python_lines
from tests.samples import blobs, write_csv

GAP = 1.5


def patients(n, seed):
    """Two normal classes, for which the log odds of "ill" are `GAP * (x - GAP / 2)`."""
    ill = np.arange(n) % 2 == 0
    points = np.random.default_rng(seed).normal(size=(n, 2)) + np.outer(ill, [GAP, 0])
    return points, np.where(ill, "ill", "well")


POINTS, LABELS = patients(300, 0)
NEW, TRUTH = patients(2000, 1)
MATRIX, ROWS = cdist(POINTS, POINTS), cdist(NEW, POINTS)
DATA = explorer.Dataset(
    "patients",
    tuple(f"p{i}" for i in range(300)),
    as_dissimilarities(MATRIX),
    tuple(LABELS.tolist()),
)
QUICK = {"folds": 3, "repeats": 2, "baselines": False}


def cost_of(given, weight):
    return np.mean(np.where(TRUTH == "ill", weight, 1) * (given != TRUTH))


@pytest.fixture
def study():
    study = explorer.Study(DATA)
    study.train(explorer.RelationalGLVQ(2))
    return study


@pytest.mark.parametrize(
    "settings",
    [{}, {"geometry": "given"}, {"geometry": "rbf"}, {"n_exemplars": 3}, {"patch_size": 150}],
)
def test_a_weight_gives_nearly_the_least_cost_that_is_possible(settings):
    glvq = explorer.RelationalGLVQ(2, class_weights={"ill": 5}, **settings).fit(MATRIX, LABELS)
    best = np.where(GAP * (NEW[:, 0] - GAP / 2) > -np.log(5), "ill", "well")
    given = glvq.predict(ROWS)
    assert cost_of(given, 5) < 1.15 * cost_of(best, 5)
    assert np.array_equal(glvq.decision_function(ROWS) > 0, given == "well")


def test_balanced_weights_find_more_of_a_rare_class():
    kept = (LABELS == "well") | (np.arange(300) < 60)
    plain, balanced = (
        explorer.RelationalGLVQ(1, class_weights=weight)
        .fit(MATRIX[np.ix_(kept, kept)], LABELS[kept])
        .predict(ROWS[:, kept])
        for weight in (None, "balanced")
    )
    assert cost_of(balanced, 1) < cost_of(plain, 1)


@pytest.mark.parametrize(
    ("wanted", "said"),
    [
        ({"sick": 2}, "not a class"),
        ({"ill": 0}, "above 0"),
        ({"ill": np.nan}, "above 0"),
        (3, "balanced"),
    ],
)
def test_a_senseless_weight_is_refused(study, wanted, said):
    with pytest.raises(explorer.InputError, match=said):
        study.weigh_classes(wanted)


def test_weighing_afterwards_equals_training_and_evaluating_with_the_weights(study):
    plain = study.evaluate(**QUICK).outcomes[0].predicted
    study.weigh_classes({"ill": 4})
    anew = explorer.Study(DATA)
    anew.train(explorer.RelationalGLVQ(2, class_weights={"ill": 4}))
    assert np.array_equal(study.model.predict(ROWS), anew.model.predict(ROWS))
    assert np.array_equal(study.readout.winners, anew.readout.winners)
    moved = study.state.evidence[0].result.outcomes[0].predicted
    assert np.array_equal(moved, anew.evaluate(**QUICK).outcomes[0].predicted)
    assert np.sum(moved == 0) > np.sum(plain == 0) + 50
    study.undo()
    assert study.model.class_weights is None
    assert np.array_equal(study.state.evidence[0].result.outcomes[0].predicted, plain)


def test_the_weights_last_through_edits_refining_renaming_and_saving(study, tmp_path):
    def share():
        return np.mean(study.readout.predicted == 0)

    assert share() < 0.6
    study.weigh_classes({"ill": 6})
    assert "study.weigh_classes({'ill': 6.0})" in python_lines(study)
    study.split_prototype(0)
    assert share() > 0.65
    study.refine()
    assert share() > 0.65
    study.merge_classes(["ill"], "ailing")
    assert study.model.class_weights == {"ailing": 6} and share() > 0.65
    study.save(tmp_path / "a.study")
    opened = explorer.Study.open(tmp_path / "a.study")
    assert np.array_equal(opened.model.predict(ROWS), study.model.predict(ROWS))
    assert np.array_equal(opened.readout.winners, study.readout.winners)


def test_a_model_can_be_evaluated_after_its_weighted_class_has_gone():
    study = explorer.Study(data := blobs())
    study.train(explorer.RelationalGLVQ(1, class_weights={"gut": 3}))
    study.relabel(np.flatnonzero(np.array(data.labels) == "gut"), "palm")
    assert study.evaluate(**QUICK).outcomes[0].class_weights == {}


def test_new_cases_go_by_the_weights_and_say_so(study):
    study.weigh_classes({"ill": 6})
    cases = study.classify(ROWS)
    assert np.array_equal(cases.classes, study.model.predict(ROWS))
    assert {cases.classes[case] for case in cases.overruled} == {"ill"}
    assert "ill counts more" in explanation(cases, min(cases.overruled))


def test_the_confidence_of_a_weighted_verdict_is_still_its_chance_of_being_right():
    # One sample of 300 puts the border a little aside, so several are averaged.
    errors = []
    for seed in (0, 2, 4, 6):
        points = patients(300, seed)[0]
        matrix = as_dissimilarities(cdist(points, points))
        study = explorer.Study(replace(DATA, dissimilarities=matrix))
        study.train(explorer.RelationalGLVQ(2, class_weights={"ill": 6}))
        cases = study.classify(cdist(NEW, points))
        error = cases.confidence - (np.array(cases.classes) == TRUTH)
        overruled = np.isin(np.arange(len(NEW)), list(cases.overruled))
        errors.append([np.nanmean(error[overruled]), np.nanmean(error[~overruled])])
    assert np.abs(np.mean(errors, axis=0)).max() < 0.05


@pytest.mark.parametrize("decimals", [6, 0])
def test_the_roc_curve_is_scikit_learns_and_the_model_lies_on_it(study, decimals):
    result = study.evaluate(**QUICK)
    outcome = replace(result.outcomes[0], scores=result.outcomes[0].scores.round(decimals))
    outcome = result.reweighted(outcome, {"ill": 3})
    roc, ill = result.roc(outcome), np.tile(LABELS == "ill", 2)
    odds = (outcome.scores[..., 0] - outcome.scores[..., 1]).ravel()
    assert roc.area == pytest.approx(roc_auc_score(ill, odds)) and 0.8 < roc.area < 0.9
    theirs = set(zip(*roc_curve(ill, odds, drop_intermediate=False)[:2], strict=True))
    assert {*zip(roc.false_alarms, roc.recall, strict=True), roc.operating_point} <= theirs
    rates = confusion_matrix(ill, outcome.predicted.ravel() == 0, normalize="true")
    assert roc.operating_point == pytest.approx(rates[:, 1])
    assert result.roc(outcome, "well").area == pytest.approx(roc.area)


def test_only_two_classes_get_the_figure_and_the_table(study):
    study.evaluate(**QUICK)
    assert "roc" in plot_titles(showing_of(study))
    assert sheet_of("roc", showing_of(study)).columns[1].values[-1] == 1
    three = explorer.Study(blobs())
    three.evaluate(**QUICK)
    assert "roc" not in plot_titles(showing_of(three))


def test_the_command_line_and_the_report(tmp_path, capsys):
    matrix, labels = map(str, write_csv(DATA, tmp_path))
    given = [matrix, "--labels", labels, "--class-weight=ill=4", "--folds=3", "--repeats=1"]
    assert main(["evaluate", *given, "--no-baselines", "--json"]) == 0
    (model,) = json.loads(capsys.readouterr().out)["models"]
    assert model["class_weights"] == {"ill": 4} and model["roc"]["positive"] == "ill"
    assert model["roc"]["operating_point"]["recall"] == model["recall"][0] > 0.88
    assert main(["report", *given, "--no-baselines", "-o", str(tmp_path / "r.html")]) == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Misses were weighted by class (“ill” counts 4 times" in page
    assert f"area under the ROC curve is {model['roc']['area']:.3f}" in page
