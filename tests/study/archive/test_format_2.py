"""Every release must open format-2.study, whole. Never save it again, nor change these values.

Its history goes through a linked matrix (format-2.npy), a table, a function and strings.
"""

import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import explorer
from explorer.core.palette import ClassStyle
from explorer.study.archive.links import MatrixMoved
from explorer.study.scorecard import Score, Scorecard
from explorer.study.state import Dismissal

FILE = Path(__file__).with_name("format-2.study")
MATRIX = FILE.with_suffix(".npy")
POINTS = np.array([[0, 0], [8, 5], [4, 60], [40, 500.0]])
WORDS = ["AAGGAAGG", "CCTTCCTTCA", "GTGTACGT", "GTGTTCCTAAGG"]
LOOKS = {"gut": ClassStyle("#112233", "star"), "palm": ClassStyle(None, "square")}


@pytest.fixture(params=["as released", "saved again"])
def at(request, tmp_path):
    """The study at one of its steps."""
    study = explorer.Study.open(FILE)
    if request.param == "saved again":
        study.save(tmp_path / "again.study")
        study = explorer.Study.open(tmp_path / "again.study")

    def step(place):
        study.history.go_to(place)
        return study

    return step


def first_row(study):
    """From the first object to the second, the 61st and the last."""
    others = np.array([1, 60, len(study.data) - 1])
    return study.data.dissimilarities.block(np.array([0]), others)[0]


def test_the_files_are_those_that_format_2_wrote():
    assert [hashlib.sha256(path.read_bytes()).hexdigest() for path in (FILE, MATRIX)] == [
        "3b78310dc71b20ce4851216cd6fd8c1d5968bef9e0f8ff94331896908610d612",
        "ff8402df1cfdd8590dd79f0ad14306cbe521b3ea5801f453177eba3af11814b1",
    ]


def test_the_linked_matrix_is_sought_beside_the_study_or_where_it_has_moved(tmp_path):
    with pytest.raises(MatrixMoved, match=MATRIX.name):
        explorer.Study.open(alone := shutil.copy(FILE, tmp_path))
    for study in (explorer.Study.open(FILE), explorer.Study.open(alone, matrix=MATRIX)):
        assert (len(study.history.entries), study.history.place) == (31, 30)
        assert study.history.entries[0].state.base.matrix().sum() == 191_834


def test_looks(at):
    assert (at(0).data.class_styles, at(10).data.class_styles, at(11).state.base.class_styles) == (
        {},
        LOOKS,
        LOOKS,
    )


def test_what_was_checked_and_kept(at):
    assert (at(29).state.dismissed, at(30).state.dismissed) == (
        (),
        (Dismissal("label", (112, 113), "tongue"),),
    )


def test_the_cross_validation(at):
    study = at(10)
    assert study.scores == Scorecard(Score(158 / 167, 160 / 168), relabelled=1, excluded=1)
    assert not any(map(study.state.outdating, study.state.evidence))
    result, original = study.state.evidence[0].result, study.state.evidence[0].original
    folds = result.folds
    assert (folds.n_folds, folds.repeats, folds.seed, folds.grouped) == (3, 2, 5, True)
    assert {o.name: (o.baseline, result.accuracy(o).mean) for o in result.outcomes} == {
        "1. Classifier": (False, approx(254 / 334)),
        "Majority class": (True, approx(112 / 334)),
        "k-NN": (True, approx(253 / 334)),
        "SVM": (True, approx(256 / 334)),
    }
    assert [each.confusion(each.outcomes[0]).tolist() for each in (result, original)] == [
        [[92, 5, 13], [12, 86, 14], [12, 24, 76]],
        [[95, 4, 13], [10, 88, 14], [11, 23, 78]],
    ]


def test_the_curve_and_the_papers_table(at):
    curve, table = at(10).state.evidence[1:3]
    result = curve.result
    assert (curve.subject, result.ks) == ("1. Classifier", (1, 2, 3, 5, 7))
    scores = (result.full, result.nearest[0], result.optimised[0], curve.original.full)
    assert [score.mean for score in scores] == approx([127 / 167, 111 / 167, 118 / 167, 0.75])
    assert result.full.spread == 0.002028418764161035
    assert (table.result.per_class, table.result.n_prototypes) == (1, 3)
    curves = (table.result.gas, table.result.glvq, table.original.gas)
    assert [each.full.mean for each in curves] == approx([122 / 167, 129 / 167, 123 / 168])


def test_the_group_tests(at):
    classes, sites = at(10).state.evidence[3:]
    test = classes.result
    assert (test.scheme, test.permutations, test.sizes) == ("mixed", 199, (55, 56, 56))
    assert (test.pseudo_f, test.p, test.dispersion_p) == (15.56810062459295, 0.005, 0.22)
    last = test.pairs[2]
    assert (last.first, last.second, last.adjusted_p) == ("palm", "tongue", 0.015)
    assert classes.original.pseudo_f == 16.229498689919485
    assert (sites.subject, sites.result.classes, sites.result.p) == (
        "site",
        ("Graz", "Tromsø"),
        0.78,
    )


def test_landmarks_over_vectors_and_their_sampled_map(at):
    study = at(14)
    assert first_row(study) == approx([0.216467, 2.579668, 2.053791], abs=1e-5)
    assert len(study.data.dissimilarities.basis.landmarks) == 12
    assert study.scores.training == Score(1.0)
    cases = study.classify(POINTS, holds="objects")
    assert cases.classes == ("gut", "palm", "tongue", "tongue")
    assert cases.to_winner == approx([0.054914, 0.131176, 0.23721, 16.539769], abs=1e-3)
    projection = study.state.map_cache.projections["metric"]
    assert (projection.sample, projection.stress) == (168, 1.4043623672458029e-05)
    assert projection.coordinates[0] == approx([-0.579515, 1.272858], abs=1e-6)
    assert at(15).state.trained.clusters.plane.neighbour_pool == 100


@pytest.mark.parametrize(("place", "sizes"), [(17, [56, 56, 55]), (18, [57, 57, 56])])
def test_a_sampled_clustering_before_and_after_objects_were_added(at, place, sizes):
    study = at(place)
    space = study.state.trained.clusters.found.clusterer.space
    assert (len(space.objects), space.nearest[:5].tolist()) == (80, [32, 35, 64, 63, 57])
    assert np.bincount(space.basins).tolist() == [27, 27, 26]
    assert (study.model.sigma_, study.readout.field_sizes.tolist()) == (0.4144727184992516, sizes)
    cases = study.classify(POINTS, holds="objects")
    assert cases.classes == ("C3", "C1", "C2", "C2")
    assert cases.to_winner == approx([0.020649, 0.007912, 0.048966, 15.86495], abs=1e-4)


def test_added_objects_are_prepared_as_the_earlier_ones_taught(at):
    study = at(18)
    recipe = study.data.recipe
    assert (len(study.data), recipe.learnt_from, recipe.steps) == (171, 168, ("standardise",))
    assert first_row(study) == approx([0.216467, 2.579668, 2.651444], abs=1e-5)
    assert study.model.labels_[-3:].tolist() == [2, 0, 1]


def test_a_function_is_kept_as_estimates(at):
    study = at(21)
    assert study.data.recipe is None and "now estimated" in study.data.notes[-1]
    landmarks = np.array([2, 6, 12, 29, 33, 44, 51, 84, 104, 138])
    true = study.data.dissimilarities.block(np.array([0]), landmarks)
    assert true.tolist() == [[2, 7, 5, 4, 7, 5, 6, 11, 10, 6]]
    assert first_row(study) == approx([5.318052, 9.86242, 4.2468], abs=1e-3)
    assert study.readout.field_sizes.tolist() == [66, 71, 34]
    assert study.scores.training == Score(121 / 171)


def test_strings_that_are_measured_on_demand_and_a_pair_set_by_hand(at):
    assert first_row(at(22)).tolist() == [6.5, 8, 6]
    assert first_row(at(25)).tolist() == [0.25, 7.5, 6]
    assert first_row(at(28)).tolist() == [0.25, 7.5, 7.5]
    assert (at(28).data.recipe.learnt_from, len(at(28).state.map_cache.among)) == (171, 171)


def test_the_map_of_landmarks_under_a_pair_set_by_hand(at):
    study = at(29)
    overlay = study.state.map_cache.dissimilarities
    assert (overlay.overrides, len(overlay.base.basis.landmarks)) == (((0, 1, 0.25),), 20)
    assert study.state.map_cache.is_of(study.data)
    assert study.coordinates[0] == approx([1.64273398, 2.04229586])


@pytest.mark.parametrize(
    ("place", "exact_up_to", "needed", "fit", "last", "gaps"),
    [
        (25, 0, 20, 146 / 171, "tongue", [3.711756, 4.355055, 4.303542, 6.022186]),
        (26, 0, 18, 160 / 171, "tongue", [2.886985, 3.538259, 4.341801, 5.153998]),
        (27, 256, 171, 161 / 171, "palm", [4.151414, 3.610545, 4.351886, 6.033923]),
        (28, 261, 174, 164 / 174, "palm", [4.152702, 3.608961, 4.355298, 6.028882]),
    ],
    ids=["on landmarks", "deciding cases", "patches", "patches with added objects"],
)
def test_classifiers_of_strings_by_landmarks(at, place, exact_up_to, needed, fit, last, gaps):
    study = at(place)
    assert study.history.entries[place].scores.training == Score(fit)
    assert study.scores.training == Score(fit)
    assert (study.model.model_.exact_up_to, len(study.needed_objects())) == (exact_up_to, needed)
    cases = study.classify(WORDS, holds="objects")
    assert cases.classes == ("gut", "palm", "tongue", last)
    assert cases.to_winner == approx(gaps, abs=1e-3)
