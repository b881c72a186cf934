"""Objects that are entered more than once flatter no score."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import explorer
from explorer.charts.sheets.evaluation import evidence_cautions, protocol
from explorer.charts.words.health import findings
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from explorer.learning.evaluation.folds import make_folds
from explorer.learning.evaluation.results import CrossValidation

RNG = np.random.default_rng(0)
NOISE, LABELS = RNG.normal(size=(60, 10)), RNG.permutation(["a", "b"] * 30)
NEW = RNG.normal(size=(300, 10))


def study_of(points, labels, groups=None):
    names = tuple(f"o{index}" for index in range(len(points)))
    matrix = DenseMatrix(cdist(points, points))
    return explorer.Study(Dataset("noise", names, matrix, tuple(map(str, labels)), groups))


def entered(times, groups=None):
    return study_of(np.tile(NOISE, (times, 1)), np.tile(LABELS, times), groups)


def test_noise_entered_twice_scores_as_noise():
    result = entered(2).evaluate(folds=5, repeats=1)
    assert all(result.accuracy(outcome).mean < 0.65 for outcome in result.outcomes)
    assert np.array_equal(*np.split(result.folds.assignment[0], 2))
    assert protocol(result.folds).endswith("with exact copies kept together.")


def test_a_copy_is_no_nearest_neighbour():
    once, twice = entered(1), entered(2)
    assert twice.health().nearest_neighbour_accuracy == once.health().nearest_neighbour_accuracy
    assert "exact copies left out" in findings(twice.data, twice.health())[-1].meaning


@pytest.mark.parametrize("learner", [explorer.RelationalGLVQ(), explorer.RelationalNeuralGas(4)])
@pytest.mark.parametrize("repeated", [np.tile(np.arange(60), 3), np.r_[0:60, [7] * 2000][:600]])
def test_ordinary_new_cases_are_not_unlike_anything(learner, repeated):
    study = study_of(NOISE[repeated], LABELS[repeated])
    study.train(learner)
    assert study.classify(cdist(NEW, NOISE[repeated])).unlike_anything.mean() < 0.12


def test_copies_raise_no_confidence():
    study = entered(3)
    study.train(explorer.RelationalGLVQ())
    assert np.nanmean(study.classify(cdist(NEW, np.tile(NOISE, (3, 1)))).confidence) < 0.65


@pytest.mark.parametrize(
    "settings", [{}, {"metric": "euclidean"}, {"patch_size": 200}, {"n_landmarks": 40}]
)
def test_an_estimator_does_not_choose_to_learn_copies_by_heart(settings):
    points = np.tile(NOISE, (3, 1))
    X = points if "metric" in settings else cdist(points, points)
    learner = explorer.RelationalGLVQ(**settings).fit(X, np.tile(LABELS, 3))
    told = explorer.RelationalGLVQ(**settings).fit(X, np.tile(LABELS, 3), [*range(60)] * 3)
    assert len(learner.prototype_labels_) == len(told.prototype_labels_) < 20


def test_the_check_set_takes_all_copies_of_an_object_also_those_added_later():
    study = entered(2)
    study.set_aside_check()
    study.train(explorer.RelationalGLVQ(1, geometry="given"))
    study.add_objects(cdist(NOISE, np.tile(NOISE, (3, 1))))
    first, *others = np.split(study.data.in_check, 3)
    assert first.sum() == 12 and all(np.array_equal(first, other) for other in others)
    assert study.state.is_checked(study.state.trained)
    assert not study.state.trained.model.coefficients()[:, study.data.in_check].any()


def test_groups_and_copies_of_mixed_classes_stay_whole():
    # Each patient gives two objects, and each object comes again under a random label.
    groups = tuple(f"p{index // 2}" for index in range(60)) + ("",) * 60
    study = study_of(np.tile(NOISE, (2, 1)), np.r_[LABELS, LABELS[::-1]], groups)
    result = study.evaluate(folds=5, repeats=1)
    by_patient = result.folds.assignment[0].reshape(2, 30, 2)
    assert (by_patient == by_patient[:1, :, :1]).all()
    assert protocol(result.folds).endswith("with replicates and exact copies kept together.")
    study.train(explorer.RelationalGLVQ())
    assert np.nanmean(study.classify(cdist(NEW, np.tile(NOISE, (2, 1)))).confidence) < 0.65


def test_a_mislabelled_object_is_not_vouched_for_by_its_copies():
    points = NOISE[:, :2] + 8 * (LABELS == "a")[:, None]
    repeated, labels = np.r_[0:60, [0] * 5], LABELS.copy()
    labels[0] = "b" if labels[0] == "a" else "a"
    (doubt,) = study_of(points[repeated], labels[repeated]).worth_a_look()
    assert doubt.objects == (0, 60, 61, 62, 63, 64)
    assert doubt.title.startswith("o0 and its exact copies may be")


def test_a_table_of_few_values_is_learnt_and_its_score_is_qualified():
    points = RNG.integers(2, size=(200, 2))
    labels = np.where(points[:, 0] == points[:, 1], "same", "other")
    study = study_of(points, labels)
    study.train(explorer.RelationalGLVQ())
    assert list(study.classify(cdist(points[:50], points)).classes) == list(labels[:50])
    study.evaluate(repeats=1, baselines=False)
    said = evidence_cautions(study.state, study.state.latest(CrossValidation))
    assert "only 4 groups of exact copies" in said[0]
    assert said[1].startswith("Only 4 of the 200 objects are distinct.")


def test_classes_of_nothing_but_copies_cannot_be_evaluated():
    with pytest.raises(explorer.InputError, match="all objects are exact copies"):
        study_of(NOISE[[0, 1] * 5], ["a", "b"] * 5).evaluate()


def test_a_saved_score_is_outdated_only_if_its_folds_parted_copies(tmp_path):
    study = entered(2)
    study.evaluate(folds=3, repeats=1, baselines=False)
    study.save(tmp_path / "noise.study")
    state = explorer.Study.open(tmp_path / "noise.study").state
    evidence = state.latest(CrossValidation)
    assert not state.outdating(evidence)
    earlier = replace(evidence.result, folds=make_folds(evidence.result.codes, None, 3, 1))
    assert state.outdating(replace(evidence, result=earlier))


def with_check_set(study, check):
    """The study with a check set that ignores copies, as those of formats 1 and 2 did."""
    edits = replace(study.state.edits, check=np.array(check, np.int32))
    study.history.push("Set aside", replace(study.state, edits=edits))
    return study


def test_a_saved_check_set_that_parts_copies_gives_no_check_score(tmp_path):
    study = with_check_set(entered(2), range(12))
    study.train(explorer.RelationalGLVQ(1, geometry="given"))
    study.save(tmp_path / "noise.study")
    study = explorer.Study.open(tmp_path / "noise.study")
    assert study.scores.training and study.scores.check is None
    study.set_aside_check()
    study.train(explorer.RelationalGLVQ(1, geometry="given"))
    assert study.scores.check


def test_copies_that_training_left_out_do_not_give_the_check_set_away():
    study = with_check_set(entered(2), range(12))
    study.exclude(range(60, 72))
    study.train(explorer.RelationalGLVQ(1, geometry="given"))
    assert study.scores.check
