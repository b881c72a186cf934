import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit

import explorer
from explorer.charts.words.new_cases import case_notes, case_sheet, explanation
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import Cancelled
from explorer.data.dataset import Dataset

GLVQ, GAS = explorer.RelationalGLVQ, explorer.RelationalNeuralGas


def blobs(n, gap, seed=0):
    sides = np.arange(n) % 2
    points = np.random.default_rng(seed).normal(size=(n, 2))
    points[:, 0] += gap * (sides - 0.5)
    return points, np.array(["a", "b"])[sides]


def study_of(points, labels, estimator, groups=None):
    names = tuple(f"o{at}" for at in range(len(points)))
    labels = None if labels is None else tuple(labels)
    study = explorer.Study(Dataset("", names, DenseMatrix(cdist(points, points)), labels, groups))
    study.train(estimator)
    return study


MODELS = [
    GLVQ(2, geometry="given"),
    GLVQ(2, geometry="squared", n_exemplars=3),
    GLVQ(2, geometry="rbf"),
    GLVQ(2, geometry="rbf", median=True),
    GLVQ(1, geometry="given", cost="soft"),
    GAS(4),
    GAS(4, median=True),
    explorer.SupportVectorClustering(metric="precomputed", n_clusters=2),
]


@pytest.mark.parametrize("estimator", MODELS)
def test_every_model_assigns_as_it_predicts_and_flags_a_gross_outlier(estimator):
    points, labels = blobs(100, 6)
    study = study_of(points, labels, estimator)
    rows, state = cdist([*blobs(200, 6, 1)[0], (0, 40)], points), study.state
    cases = study.classify(rows[:, study.needed_objects()])
    predicted = study.model.predict(rows)
    assert list(predicted) == list(cases.classes if state.trained.is_classifier else cases.winners)
    assert cases.unlike_anything[-1]
    assert cases.unlike_anything[:-1].mean() < 0.1
    assert np.isnan(cases.confidence[-1]) if state.trained.is_classifier else not cases.confidence
    assert all(map(str.__ne__, cases.classes, cases.runner_up_classes))
    exemplars = cases.exemplars(0)
    np.testing.assert_allclose(exemplars.values, rows[0, exemplars.objects])
    assert "unlike anything" in explanation(cases, 200)
    assert len(case_sheet(cases)) == 201
    assert study.state is state


def test_deciding_cases_are_all_that_is_needed_and_are_held_responsible():
    points, labels = blobs(80, 3)
    study = study_of(points, labels, GLVQ(2, n_exemplars=3))
    weights = study.model.coefficients_
    assert study.needed_objects().tolist() == np.flatnonzero(weights.any(axis=0)).tolist()
    cases = study.classify(cdist(points[:1], points))
    assert set(cases.exemplars(0).objects) == set(np.flatnonzero(weights[cases.winners[0]]))


def test_confidence_is_near_the_true_chance():
    points, labels = blobs(600, 2)
    study, new = study_of(points, labels, GLVQ(1, geometry="squared")), blobs(2000, 2, 1)[0]
    cases = study.classify(cdist(new, points))
    truth = expit(2 * new[:, 0] * np.where(np.array(cases.classes) == "b", 1, -1))
    assert abs(np.nanmean(cases.confidence - truth)) < 0.04
    assert np.nanmean(abs(cases.confidence - truth)) < 0.08
    assert cases.uncertain[(abs(new) < 0.2).all(axis=1)].all()


def test_twenty_separated_objects_never_give_certainty():
    points, labels = blobs(20, 8)
    cases = study_of(points, labels, GLVQ()).classify(cdist(blobs(50, 8, 1)[0], points))
    assert 0.85 < np.nanmedian(cases.confidence) <= np.nanmax(cases.confidence) <= 21 / 22


def test_replicates_do_not_vouch_for_each_other():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(40, 10)).repeat(4, axis=0) + rng.normal(0, 0.01, (160, 10))
    labels, groups = np.tile(["a", "b"], 20).repeat(4), tuple(map(str, np.arange(160) // 4))
    study = study_of(points, labels, GLVQ(12, geometry="given"), groups)
    cases = study.classify(cdist(rng.normal(size=(200, 10)), points))
    assert np.nanmean(cases.confidence) < 0.7
    assert cases.unlike_anything.mean() < 0.2


def test_a_harmful_edit_lowers_the_confidence():
    points, labels = blobs(200, 3)
    study, rows = study_of(points, labels, GLVQ(1)), cdist(blobs(300, 3, 1)[0], points)
    before = np.nanmean(study.classify(rows).confidence)
    study.move_prototype(0, study.coordinates[labels == "a"][abs(points[::2, 1]).argmax()])
    cases = study.classify(rows)
    accuracy = np.mean(np.array(cases.classes) == blobs(300, 3)[1])
    assert np.nanmean(cases.confidence) < min(before - 0.03, accuracy + 0.05)


def test_excluded_objects_play_no_part():
    points, labels = blobs(60, 4)
    study = study_of(points, labels, GLVQ(1))
    study.exclude(range(10))
    study.train(GLVQ(1))
    assert study.needed_objects().min() == 10
    assert study.classify(cdist(points[:1], points)).held_out == 50


def test_typical_cases_without_classes_have_no_confidence():
    points, _ = blobs(60, 6)
    cases = study_of(points, None, GAS(3)).classify(cdist(points[:5], points))
    assert cases.confidence is None
    assert cases.classes == tuple(cases.readout.names[winner] for winner in cases.winners)


def test_too_few_objects_give_a_class_and_say_so():
    points, labels = blobs(3, 6)
    cases = study_of(points, labels, GLVQ()).classify(cdist(points[:1], points))
    assert (cases.classes, cases.confidence) == (("a",), None)
    assert any("too few" in note for note in case_notes(cases))


@pytest.mark.parametrize("n_exemplars", [None, 3])
def test_a_case_is_placed_where_it_lies(n_exemplars):
    points, labels = blobs(300, 3)
    study, new = study_of(points, labels, GLVQ(3, n_exemplars)), blobs(100, 3, 1)[0]
    places = study.classify(cdist(new, points)).places(points)
    assert np.median(np.hypot(*(places - new).T)) < 0.15


def test_calibration_can_be_cancelled_and_is_done_once():
    points, labels = blobs(60, 3)
    study, rows, texts = study_of(points, labels, GLVQ(1)), cdist(points[:2], points), []

    def cancel(step):
        if "Calibrating" in step.text:
            raise Cancelled

    with pytest.raises(Cancelled):
        study.classify(rows, cancel)
    first = study.classify(rows, lambda step: texts.append(step.fraction))
    assert texts == pytest.approx(sorted(texts))
    np.testing.assert_array_equal(study.classify(rows, cancel).confidence, first.confidence)


def test_an_empty_spectrum_is_unlike_anything_under_any_measure(tmp_path):
    heights = np.random.default_rng(0).random((30, 40)) ** 8
    rows = (f"{'ab'[at % 2]},{','.join(map(str, row))}" for at, row in enumerate(heights))
    header = "label," + ",".join(f"mz{2000 + at}" for at in range(40))
    (tmp_path / "spectra.csv").write_text("\n".join([header, *rows]))
    study = explorer.Study(explorer.load(tmp_path / "spectra.csv", measure="euclidean"))
    study.train(GLVQ(1))
    assert study.classify([heights[0], np.zeros(40)]).unlike_anything.tolist() == [False, True]


def test_a_study_without_a_model_says_so():
    study = explorer.Study(Dataset("", ("a", "b"), DenseMatrix(1 - np.eye(2))))
    with pytest.raises(explorer.InputError, match="Train one first"):
        study.classify([[1, 1]])


def test_a_prototype_placed_among_mixed_classes_gives_little_confidence(tmp_path):
    rng, names = np.random.default_rng(0), tuple(map(str, range(460)))
    centres = np.repeat([(0, 0), (8, 0), (4, 30)], [200, 200, 60], axis=0)
    points, labels = rng.normal(centres), ("a",) * 200 + ("b",) * 200 + ("a", "b") * 30
    study = explorer.Study(Dataset("", names, DenseMatrix(cdist(points, points)), labels))
    study.train(explorer.RelationalGLVQ(1, geometry="squared"))
    study.add_prototype(range(400, 460), "a")
    study.export_model(tmp_path / "a.model")
    rows = cdist(rng.normal(centres[[0, 200, 400]], 0.1), points)
    cases = study.classify(rows)
    assert cases.uncertain.tolist() == [False, False, True] and cases.confidence[2] < 0.7
    handed = explorer.open_model(tmp_path / "a.model").classify(rows)
    np.testing.assert_allclose(handed.confidence, cases.confidence, atol=1e-6)
