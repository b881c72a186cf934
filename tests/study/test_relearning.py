"""Every edit on a learned geometry, and when that geometry is learned again."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from explorer import RelationalGLVQ, Study, load
from explorer.charts.plots.cards import Deck
from explorer.charts.sheets.models import exemplar_sheet, fit_sheet
from explorer.charts.words.descriptions import LEARNED_SCALE, comparison_summary, verdict
from explorer.core.errors import InputError
from explorer.study.comparison import Selection, sides_for
from explorer.study.scorecard import gain_over
from tests.samples import CLASSES, blob_points, blobs

SPREAD = 2.5
POINTS = blob_points(spread=SPREAD)
NEW = cdist(np.random.default_rng(1).normal(4, 4, (40, 3)), POINTS)


def trained(cases=None, data=None, check=False, **settings):
    study = Study(data or blobs(spread=SPREAD))
    if check:
        study.set_aside_check()
    study.train(RelationalGLVQ(2, n_exemplars=cases, geometry="learned", **settings))
    return study


def model_of(study):
    return study.state.trained.model


def places(model):
    return model.learned.points / model.learned.unit


def cases_of(study):
    return np.flatnonzero(study.model.coefficients_.any(axis=0))


def assert_means_of_points(study):
    model = model_of(study)
    means = model.coefficients() @ model.learned.points
    expected = cdist(means, model.learned.points, "sqeuclidean") / model.learned.unit**2
    np.testing.assert_allclose(study.readout.assignment.values, expected, atol=2e-4)


EDITS = {
    "move": lambda study: study.move_prototype(0, study.coordinates[:30].max(axis=0)),
    "drop": lambda study: study.drop_prototype(0, 5),
    "split": lambda study: study.split_prototype(0),
    "merge": lambda study: study.merge_prototypes(0, 1),
    "add": lambda study: study.add_prototype(range(40, 50)),
    "new class": lambda study: study.add_prototype(range(40, 50), "skin"),
    "delete": lambda study: study.delete_prototype(0),
    "ban": lambda study: study.ban_exemplar(0, study.readout.deciding_cases(0).first),
    "require": lambda study: study.require_exemplar(0, 7),
    "replace": lambda study: study.replace_exemplar(0, study.readout.deciding_cases(0).first, 45),
}


@pytest.mark.parametrize("cases", [None, 3])
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_can_be_refined_saved_and_undone(edit, cases, tmp_path):
    study = trained(cases)
    start = model_of(study)
    for step in (EDITS[edit], Study.refine):
        step(study)
        assert_means_of_points(study)
        if cases:
            assert study.needed_objects().tolist() == cases_of(study).tolist()
            others = np.where(np.isin(np.arange(90), cases_of(study)), NEW, 0)
            assert (
                study.model.decision_function(others) == study.model.decision_function(NEW)
            ).all()
        else:
            assert model_of(study).learned is start.learned
    study.save(tmp_path / "edited.study")
    reopened = Study.open(tmp_path / "edited.study")
    assert (reopened.model.decision_function(NEW) == study.model.decision_function(NEW)).all()
    reopened.refine()
    study.undo()
    study.undo()
    assert model_of(study) is start


CHANGES = {
    "labels": lambda study: study.relabel(range(8), "palm"),
    "exclusions": lambda study: study.exclude(range(8)),
    "check set": lambda study: study.set_aside_check(),
    "pair": lambda study: study.override(0, 40, 0.1),
}


@pytest.mark.parametrize("change", CHANGES)
def test_refining_changed_data_gives_the_geometry_of_a_new_training(change):
    study = trained()
    study.pin_prototype(5)
    before = model_of(study)
    CHANGES[change](study)
    study.refine()
    after = model_of(study)
    assert_means_of_points(study)
    assert after.prototypes[5].weights is before.prototypes[5].weights
    assert study.scores.check is None
    study.train(RelationalGLVQ(2, geometry="learned"))
    np.testing.assert_allclose(places(after), places(model_of(study)), atol=1e-4)
    assert not np.allclose(places(after)[:, :3], places(before)[:, :3], atol=1e-3)


@pytest.mark.parametrize("cases", [None, 3])
def test_the_labels_of_the_check_set_reach_no_geometry(cases):
    first, second = (trained(cases, check=True) for _ in range(2))
    second.relabel(second.state.edits.check, "gut")
    for study in (first, second):
        study.require_exemplar(0, int(np.flatnonzero(study.data.trainable)[0]))
        study.exclude(int(np.flatnonzero(study.data.trainable)[-1]))
        study.refine()
        assert study.scores.check is not None
    assert (model_of(first).learned.points == model_of(second).learned.points).all()


def test_a_check_set_that_was_given_up_teaches_the_geometry_also_after_an_edit():
    study = trained(check=True)
    study.release_check()
    study.split_prototype(0)
    study.refine()
    np.testing.assert_allclose(model_of(study).learned.points, model_of(trained()).learned.points)
    study.set_aside_check()
    assert study.scores.check is None


@pytest.mark.parametrize("cases", [None, 3])
def test_a_new_class_gets_its_own_axis(cases):
    study = trained(cases, blobs(labels=("gut",) * 30 + ("palm",) * 60))
    study.relabel(range(60, 90), "tongue")
    study.add_prototype(range(60, 90))
    study.refine()
    assert model_of(study).learned.n_scores == 3
    centres = cdist([(0, 0, 0), (9, 0, 1), (3, 8, -1)], blob_points())
    assert tuple(study.model.predict(centres)) == CLASSES


def test_one_class_teaches_no_geometry():
    study = trained()
    study.exclude(range(30, 90))
    with pytest.raises(InputError, match="in one class"):
        study.refine()


def test_refining_keeps_to_the_landmarks_that_were_asked_for():
    study = trained(n_landmarks=20)
    needed = model_of(study).learned.columns
    study.relabel(0, "palm")
    study.refine()
    assert len(needed) == 20
    assert model_of(study).learned.columns.tolist() == needed.tolist()


@pytest.mark.parametrize("cases", [None, 3])
def test_added_objects_teach_the_current_geometry_and_are_new_to_the_others(cases, tmp_path):
    study = trained(check=True)
    expected = study.model.predict(NEW)
    study.train(RelationalGLVQ(2, n_exemplars=cases, geometry="learned"))
    study.split_prototype(0)
    before, mixtures = model_of(study).learned, study.model.coefficients_
    among = np.random.default_rng(1).normal(4, 4, (40, 3))
    rows = np.hstack([NEW, cdist(among, among)]).tolist()
    names = [f"n{at}" for at in range(40)]
    lines = [",".join(["id", "class", *study.data.names, *names])]
    lines += [
        ",".join([n, c, *map(repr, r)]) for n, c, r in zip(names, expected, rows, strict=True)
    ]
    (tmp_path / "more.csv").write_text("\n".join(lines))
    assert "geometry was learned again" in study.add_objects(tmp_path / "more.csv").notes[-1]
    assert_means_of_points(study)
    assert (study.model.coefficients_[:, :90] == mixtures).all()
    assert not np.allclose(model_of(study).learned.points[:90, :3], before.points[:, :3])
    assert gain_over(study.before_edits().model, study.readout).before > 0.7
    study.use_model(0)
    assert study.model.prototype_labels_[study.model.labels_[90:]].tolist() == expected.tolist()


@pytest.mark.parametrize("cases", [None, 3])
def test_other_measures_are_weighed_again_and_place_added_objects(cases, tmp_path):
    """The classes differ in which rare taxon is present, which Bray-Curtis hardly sees."""
    counts = np.random.default_rng(0).poisson(np.random.default_rng(1).gamma(2, 200, (80, 12)))
    counts[:, :2] = np.eye(2)[np.arange(80) % 2]
    rows = [",".join([f"s{at}", "ab"[at % 2], *map(str, row)]) for at, row in enumerate(counts)]
    header = ",".join(["id", "class", *(f"OTU{at}" for at in range(12))])
    for name, part in (("first.csv", rows[:60]), ("more.csv", rows[60:])):
        (tmp_path / name).write_text("\n".join([header, *part]))
    study = trained(cases, load(tmp_path / "first.csv"))
    expected = study.classify(tmp_path / "more.csv").classes
    study.train(RelationalGLVQ(2, n_exemplars=cases, geometry="learned"))
    study.exclude(0)
    study.drop_prototype(0, 2)
    study.refine()
    study.add_objects(tmp_path / "more.csv")
    assert next(iter(model_of(study).learned.shares)) != ""
    assert model_of(study).alternatives.learnt_from.tolist() == list(range(1, 80))
    assert study.scores.training.value > 0.95
    study.use_model(0)
    assert tuple(study.model.prototype_labels_[study.model.labels_[60:]]) == expected


def test_suspect_labels_never_go_by_the_learned_geometry():
    data = blobs(spread=SPREAD)
    study = Study(replace(data, labels=("palm", "tongue", *data.labels[2:])))

    def doubts():
        return [(s.title, s.reason) for s in study.worth_a_look() if s.kind in ("label", "stray")]

    untrained = doubts()
    study.train(RelationalGLVQ(2, geometry="learned"))
    assert doubts() == untrained != []


@pytest.mark.parametrize("geometry", ["learned", "given"])
def test_figures_say_when_they_are_not_in_the_unit_of_the_measure(geometry):
    study = Study(blobs(spread=SPREAD))
    study.train(RelationalGLVQ(2, geometry=geometry))
    readout = study.readout
    sides = sides_for(study.data, readout, Selection(0))
    said = [
        LEARNED_SCALE in verdict(readout, 0),
        LEARNED_SCALE in comparison_summary(study.data, readout, sides),
        "learned dissimilarity"
        in [cells.title for cells in exemplar_sheet(readout, Selection(among="all")).columns],
        "learned geometry" in Deck(readout, Selection(among="all")).caption,
        "as if its class were unknown" in fit_sheet(study.state, readout).note,
    ]
    assert said == [geometry == "learned"] * len(said)


def test_accuracy_against_k_is_that_of_training_with_k_cases():
    study = Study(blobs(spread=4))
    study.train(RelationalGLVQ(2))
    curve = study.accuracy_against_k(folds=2, repeats=1)
    learners = {
        rule: RelationalGLVQ(2, n_exemplars=2, exemplar_rule=rule)
        for rule in ("nearest", "optimised")
    }
    result = study.evaluate(learners, folds=2, repeats=1, baselines=False)
    at = curve.ks.index(2)
    expected = [result.folds.score(o.predicted == result.codes) for o in result.outcomes]
    assert [curve.nearest[at].mean, curve.optimised[at].mean] == [each.mean for each in expected]
