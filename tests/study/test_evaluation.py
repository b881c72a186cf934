from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import explorer
from explorer.charts.sheets.evaluation import accuracy_sheet, evidence_cautions
from explorer.charts.words.groups import group_verdict
from explorer.learning.evaluation import validation
from explorer.learning.evaluation.group_results import GroupTest
from explorer.learning.evaluation.results import CrossValidation
from explorer.study.archive.reading import read_study
from tests.samples import blobs
from tests.study.archive.comparing import assert_same

QUICK = {"folds": 3, "repeats": 1}


def fixed(**settings):
    return explorer.RelationalGLVQ(**{"prototypes_per_class": 1, "geometry": "squared"} | settings)


@pytest.fixture
def study():
    data = blobs(spread=2.5)
    pairs = tuple(f"pair {index // 2}" for index in range(len(data)))
    coin = tuple(np.random.default_rng(3).choice(["heads", "tails"], len(data)).tolist())
    study = explorer.Study(replace(data, metadata={"pair": pairs, "coin": coin}))
    study.train(fixed())
    return study


def test_the_current_models_settings_predict_as_in_scikit_learn(study):
    result = study.evaluate(baselines=False, **QUICK)
    folds = PredefinedSplit(result.folds.assignment[0])
    expected = cross_val_predict(fixed(), study.data.matrix(), study.data.classes.codes, cv=folds)
    assert result.outcomes[0].predicted[0].tolist() == expected.tolist()


def test_models_with_different_settings_stand_side_by_side_the_current_one_first(study):
    study.train(explorer.RelationalNeuralGas(4))
    study.train(fixed())
    study.train(explorer.SupportVectorClustering(metric="precomputed"))
    study.use_model(1)
    names = [outcome.name for outcome in study.evaluate(**QUICK).outcomes]
    assert names == ["2. Typical cases", "3. Classifier", "Majority class", "k-NN", "SVM"]


def test_baselines_are_run_again_only_when_they_could_differ(study, monkeypatch):
    first, runs = study.evaluate(**QUICK), []
    original = validation.baseline_methods
    monkeypatch.setattr(validation, "baseline_methods", lambda *a: runs.append(a) or original(*a))
    assert study.evaluate(**QUICK).outcomes[1:] == first.outcomes[1:]
    study.override(0, 1, 99)
    study.evaluate(**QUICK)
    study.evaluate(folds=4, repeats=1)
    assert len(runs) == 2


def test_the_check_set_and_excluded_objects_take_no_part_and_replicates_stay_together(study):
    study.use_group_column("pair")
    study.set_aside_check()
    study.exclude(np.flatnonzero(study.data.trainable)[:2])
    [folds] = study.evaluate(baselines=False, **QUICK).folds.assignment
    assert ((folds >= 0) == study.data.trainable).all()
    assert (folds[::2] == folds[1::2]).all()


def test_cleaning_cannot_flatter_unnoticed(study):
    before = study.evaluate(baselines=False, **QUICK)
    wrong = np.flatnonzero(before.outcomes[0].predicted[0] != before.codes)
    study.exclude(wrong)
    state = study.state
    assert "the objects have changed" in evidence_cautions(state, state.evidence[0])[0]
    study.evaluate(baselines=False, **QUICK)
    accuracy, _, original = accuracy_sheet(study.state.latest(CrossValidation)).columns[1:]
    assert original.values[0] == before.accuracy(before.outcomes[0]).mean < accuracy.values[0]


def test_a_label_that_is_changed_back_outdates_nothing(study):
    study.evaluate(baselines=False, **QUICK)
    label, made = study.data.labels[0], (study.state.trained, *study.state.evidence)
    study.relabel(0, "other")
    assert [study.state.outdating(each) for each in made] == [["the labels"]] * 2
    study.relabel(0, label)
    assert [study.state.outdating(each) for each in made] == [[]] * 2


def test_figures_for_an_edited_model_say_that_they_ignore_the_edits(study):
    study.drop_prototype(0, 5)
    study.evaluate(baselines=False, **QUICK)
    assert "settings alone" in evidence_cautions(study.state, study.state.evidence[0])[0]


def test_each_column_keeps_its_own_group_test(study):
    assert study.test_groups().p == 0.001
    assert study.test_groups("coin").p > 0.05
    verdicts = [group_verdict(study.state.latest(GroupTest, column)) for column in ("", "coin")]
    assert verdicts[0].startswith("The classes differ")
    assert verdicts[1].startswith('No evidence that the groups of "coin" differ')


@pytest.mark.parametrize("column", ["", "clusters 1", "Clusters 1"])
def test_clusters_of_the_same_matrix_are_not_tested(study, column):
    study.train(explorer.SupportVectorClustering(metric="precomputed", n_clusters=3))
    study.turn_into_classes()
    with pytest.raises(explorer.InputError, match="by construction"):
        study.test_groups(column)
    assert study.test_groups("classes as opened").p == 0.001


def test_all_evidence_is_saved_and_undone(study, tmp_path):
    study.relabel(0, study.data.labels[-1])
    study.evaluate(**QUICK)
    study.accuracy_against_k(**QUICK)
    study.paper_table(**QUICK)
    study.test_groups()
    study.save(tmp_path / "a.study")
    assert_same(study.snapshot(), read_study(tmp_path / "a.study"))
    study.undo()
    assert (len(study.state.evidence), study.state.latest(GroupTest)) == (3, None)


def test_learning_on_the_features_equals_learning_on_their_squared_distances():
    study = explorer.Study(explorer.load_example("iris"))
    on_matrix = study.train(fixed()).coefficients_
    on_features = study.train(fixed(geometry="auto", metric="euclidean")).coefficients_
    assert on_features == pytest.approx(on_matrix, abs=1e-3)
    with pytest.raises(explorer.InputError, match="Euclidean distance"):
        explorer.Study(blobs()).train(fixed(metric="euclidean"))


def test_two_subjects_allow_one_split_and_no_confident_verdict():
    study = explorer.Study(replace(blobs(spread=2.5), groups=("a", "b") * 45))
    result = study.evaluate({"mine": fixed()}, repeats=5)
    assert (result.folds.n_folds, result.folds.repeats) == (2, 1)
    assert "only 2 groups" in evidence_cautions(study.state, study.state.evidence[0])[0]


def test_the_majority_baseline_is_the_largest_share_also_with_replicates():
    data = blobs()
    study = explorer.Study(replace(data, groups=tuple(str(at // 10) for at in range(len(data)))))
    result = study.evaluate({"mine": fixed()}, repeats=1)
    assert result.accuracy(result.outcomes[1]).mean == pytest.approx(1 / 3)


def test_a_column_of_subjects_is_pointed_out_until_it_is_used():
    data = blobs()
    columns = {"subject": ("a", "b", "c") * 30, "side": ("left", "right") * 45}
    study = explorer.Study(replace(data, metadata=columns))
    study.use_class_column("side")
    study.test_groups()
    assert '"subject" may mark' in evidence_cautions(study.state, study.state.evidence[0])[0]
    study.use_group_column("subject")
    study.test_groups()
    assert evidence_cautions(study.state, study.state.evidence[0]) == []
