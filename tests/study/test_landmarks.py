"""Training, editing, evaluating and classifying on the factor of some landmarks."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import StratifiedKFold, cross_val_score

import explorer
from explorer import RelationalGLVQ, RelationalNeuralGas
from explorer.core.matrix import factor_mixing
from explorer.core.matrix.building import with_landmarks
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.matrix.vectors import Vectors
from explorer.data.dataset import Dataset
from explorer.study.readout import nearest_objects, read

LANDMARKS = 40


@dataclass(frozen=True, eq=False)
class Counting(Dissimilarities):
    """City-block distances that count how many of them are asked for."""

    values: np.ndarray
    asked: list
    pair_seconds: float = 1e-7

    def __len__(self):
        return len(self.values)

    def block(self, rows, columns=None):
        others = self.values if columns is None else self.values[columns]
        self.asked.append(len(self.values[rows]) * len(others))
        return cdist(self.values[rows], others, "cityblock")

    def subset(self, objects):
        return replace(self, values=self.values[objects])

    def rows(self, objects, geometry):
        return geometry.apply(self.block(objects))


def blobs(n=600, width=8):
    codes = np.arange(n) * 3 // n
    x = np.random.default_rng(0).normal(size=(n, width))
    x[np.arange(n), codes] += 3
    return x, np.array(list("abc"))[codes]


def study_of(source, y, count=LANDMARKS):
    data = with_landmarks(source, count) if count else source
    return explorer.Study(Dataset("blobs", tuple(map(str, range(len(y)))), data, tuple(y.tolist())))


@pytest.fixture
def problem():
    x, y = blobs()
    return study_of(Counting(x, []), y), cdist(x, x, "cityblock")


def true_values(model, D):
    G, a = model.geometry.apply(D).astype(float), model.coefficients()
    return a @ G - np.vecdot(a @ G, a)[:, None] / 2


def assert_all_agree(study, D):
    readout = study.readout
    model, winners = readout.model, readout.winners
    given = model.classes[model.labels[winners]] if len(model.classes) else winners
    np.testing.assert_array_equal(read(study.data, readout.model).winners, readout.winners)
    np.testing.assert_array_equal(study.model.predict(D), given)
    cases = study.classify(D, holds="dissimilarities")
    assert tuple(cases.classes if len(model.classes) else cases.winners) == tuple(given)


@pytest.mark.parametrize("learner", [RelationalGLVQ, RelationalNeuralGas])
def test_a_count_reads_only_the_landmarks_columns(learner):
    (x, y), asked = blobs(), []
    model = learner(n_landmarks=LANDMARKS).fit(Counting(x, asked), y)
    assert len(model.landmarks_) == LANDMARKS and sum(asked) < 1.1 * LANDMARKS * len(x)
    D = cdist(x, x, "cityblock")
    blanked = np.where(np.isin(np.arange(len(x)), model.landmarks_), D, 0)
    np.testing.assert_array_equal(model.predict(blanked), model.predict(D))
    assert model.score(D, y) > learner(n_landmarks=None).fit(D, y).score(D, y) - 0.03
    np.testing.assert_allclose(model.coefficients_.sum(axis=1), 1)


def test_the_default_takes_landmarks_only_where_pairs_are_dear():
    x, y = blobs(700)
    assert not hasattr(RelationalGLVQ(1).fit(Counting(x, []), y), "landmarks_")
    assert len(RelationalGLVQ(1).fit(Counting(x, [], 1e-3), y).landmarks_) == 500


def test_a_part_of_landmark_data_predicts_from_its_own_columns():
    x, y = blobs()
    part = with_landmarks(Counting(x, []), LANDMARKS).subset(np.arange(0, 600, 2))
    model = RelationalGLVQ(1).fit(part, y[::2])
    assert model.score(cdist(x[1::2], x[::2], "cityblock"), y[1::2]) > 0.9


def test_chromosomes_from_300_landmarks(reference):
    with np.load(reference / "data" / "suite" / "chromosomes.npz") as stored:
        D, y = stored["D"], stored["y"]
    folds = list(StratifiedKFold(10, shuffle=True, random_state=0).split(D, y))[:3]
    assert (
        cross_val_score(RelationalGLVQ(3, geometry="given", n_landmarks=300), D, y, cv=folds).mean()
        > 0.945
    )


@pytest.mark.parametrize(
    "learner",
    [
        RelationalGLVQ(geometry="given"),
        RelationalGLVQ(2, geometry="rbf", n_landmarks=None),
        RelationalGLVQ(2, geometry="given", n_landmarks=25, training="paper"),
        RelationalGLVQ(2, geometry="squared", n_exemplars=3),
        RelationalNeuralGas(6),
        RelationalNeuralGas(6, median=True),
    ],
    ids=repr,
)
def test_readout_predict_and_classify_agree_through_edits(problem, learner):
    study, D = problem
    study.train(learner)
    assert not study.state.trained.is_classifier or study.scores.training.value > 0.8
    assert_all_agree(study, D)
    study.split_prototype(0)
    study.move_prototype(1, study.coordinates[300])
    study.drop_prototype(2, 7)
    study.exclude([3, 4])
    study.refine()
    assert_all_agree(study, D)


@pytest.mark.parametrize("cases", [None, 3])
def test_a_learned_geometry_agrees_on_the_objects_that_it_has_not_learned_from(problem, cases):
    study, D = problem
    study.exclude(unseen := np.arange(0, 600, 9))
    study.train(RelationalGLVQ(n_exemplars=cases, geometry="learned"))
    study.split_prototype(0)
    study.move_prototype(1, study.coordinates[300])
    study.drop_prototype(2, 7)
    study.override(1, 2, 0.001)
    study.refine()
    assert study.scores.training.value > 0.8
    assert len(study.needed_objects()) <= LANDMARKS
    given = study.model.prototype_labels_[study.readout.winners[unseen]]
    np.testing.assert_array_equal(study.model.predict(D[unseen]), given)
    assert study.classify(D[unseen], holds="dissimilarities").classes == tuple(given)


def test_a_pair_set_by_hand_keeps_the_study_consistent(problem):
    study, D = problem
    study.train(RelationalGLVQ(2, geometry="given"))
    study.override(1, 2, 0.001)
    assert nearest_objects(study.data, 1, 1).objects.tolist() == [2]
    study.refine()
    assert_all_agree(study, D)


def test_on_a_stored_matrix_the_model_goes_by_that_matrix():
    x, y = blobs()
    D = cdist(x, x, "cityblock")
    study = study_of(DenseMatrix(D), y, None)
    model = study.train(RelationalGLVQ(2, geometry="given", n_landmarks=LANDMARKS)).model_
    np.testing.assert_allclose(study.readout.assignment.values, true_values(model, D), atol=1e-5)


@pytest.mark.parametrize(("width", "needed"), [(8, LANDMARKS), (60, 600)])
def test_euclidean_vectors_stay_exact_for_new_cases(width, needed):
    x, y = blobs(width=width)
    study, D = study_of(Vectors(x), y), cdist(x, x)
    model = study.train(RelationalGLVQ(2, geometry="squared")).model_
    np.testing.assert_allclose(study.readout.assignment.values, true_values(model, D), atol=1e-4)
    assert len(study.needed_objects()) == needed
    assert_all_agree(study, D)


def test_new_cases_meet_the_landmarks_only_and_say_so(problem):
    study, D = problem
    study.train(RelationalGLVQ(1))
    cases = study.classify(D[:5], holds="dissimilarities")
    np.testing.assert_array_equal(cases.columns, study.data.dissimilarities.basis.landmarks)
    assert any("landmarks only" in note for note in cases.notes)


def test_deciding_cases_go_by_true_entries_and_need_only_their_own(problem):
    study, D = problem
    model = study.train(RelationalGLVQ(2, geometry="given", n_exemplars=3)).model_
    np.testing.assert_allclose(study.readout.assignment.values, true_values(model, D), atol=1e-5)
    assert study.needed_objects().tolist() == np.flatnonzero(model.coefficients().any(0)).tolist()


def test_exemplars_and_neighbours_are_ranked_by_true_dissimilarities(problem):
    study, D = problem
    model = study.train(RelationalGLVQ(2, geometry="given")).model_
    for index, row in enumerate(true_values(model, D)):
        exemplars = study.readout.exemplars(index, 5, "all")
        assert exemplars.objects.tolist() == row.argsort()[:5].tolist()
        true = model.geometry.invert(row[exemplars.objects])
        np.testing.assert_allclose(exemplars.values, true, rtol=0.02)
    x, y = blobs()
    dear = study_of(Counting(x, [], 2e-4), y).data
    assert nearest_objects(dear, 9, 3).objects.tolist() == D[9].argsort()[1:4].tolist()


@pytest.mark.parametrize(("cells", "share"), [(10**7, 1), (1, 0.98)])
def test_a_drag_previews_what_the_move_gives(problem, monkeypatch, cells, share):
    monkeypatch.setattr(factor_mixing, "_CELLS_A_STEP", cells)
    study, _ = problem
    study.train(RelationalGLVQ(2, geometry="given"))
    target = study.coordinates[:200].mean(axis=0) + 1
    draft = study.start_drag(0).preview(target)
    study.move_prototype(0, target)
    assert (draft.winners == study.readout.winners).mean() >= share
    np.testing.assert_allclose(study.prototype_positions[0], target, atol=0.05)


def test_no_stage_asks_for_more_than_a_linear_number_of_true_entries():
    """A quadratic stage would ask for thousands an object."""
    (x, y), asked = blobs(6000), []
    study = study_of(Counting(x, asked, 1e-4), y)
    _ = study.coordinates
    stages = {
        "gas": lambda: study.train(RelationalNeuralGas(4)),
        "refine gas": study.refine,
        "median gas": lambda: study.train(RelationalNeuralGas(3, median=True)),
        "deciding cases": lambda: study.train(RelationalGLVQ(1, 2, geometry="given")),
        "move cases": lambda: study.move_prototype(0, (0, 0)),
        "refine cases": study.refine,
        "train": lambda: study.train(RelationalGLVQ(2)),
        "exemplars": lambda: study.model.exemplars(3),
        "neighbours": lambda: nearest_objects(study.data, 0, 5),
        "move": lambda: study.move_prototype(0, (0, 0)),
        "split": lambda: study.split_prototype(1),
        "merge": lambda: study.merge_prototypes(1, 2),
        "require": lambda: study.require_exemplar(0, 5),
        "ban": lambda: study.ban_exemplar(0, 6),
        "add": lambda: study.add_prototype(range(1000)),
        "override": lambda: study.override(1, 2, 0.5),
        "refine": study.refine,
        "classify": lambda: study.classify(cdist(x[:3], x, "cityblock"), holds="dissimilarities"),
        "evaluate": lambda: study.evaluate({"two": RelationalGLVQ(2, geometry="given")}, folds=2),
        "paper's table": lambda: study.paper_table(1, folds=2),
        "groups": lambda: study.test_groups(permutations=19),
    }
    for name, stage in stages.items():
        asked.clear()
        stage()
        _ = study.scores
        assert sum(asked) < (700 if name == "paper's table" else 150) * len(x), name


@pytest.mark.parametrize(("pair_seconds", "at_once"), [(1e-7, True), (1e-3, False)])
def test_a_new_deciding_case_is_measured_in_the_background_if_that_is_slow(pair_seconds, at_once):
    x, y = blobs()
    study = study_of(Counting(x, [], pair_seconds), y)
    study.train(RelationalGLVQ(1, geometry="given", n_exemplars=1))
    study.drop_prototype(0, int(np.setdiff1d(np.arange(200), study.needed_objects())[-1]))
    assert study.has_readout == at_once
    assert_all_agree(study, cdist(x, x, "cityblock"))
    study.undo()
    assert study.has_readout
