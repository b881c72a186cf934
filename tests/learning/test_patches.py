import pickle
from dataclasses import dataclass, field

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.utils.estimator_checks import parametrize_with_checks

from explorer import InputError, RelationalGLVQ, RelationalNeuralGas
from explorer.core.matrix.building import with_landmarks
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import Cancelled
from explorer.learning.costs import importances


def points(sizes=(300,) * 4, seed=0):
    """Sorted by class."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(y), 6)) + 5 * np.eye(6)[y], y


X, Y = points()
NEW, NEW_Y = points((50,) * 4, seed=1)
D, ROWS = cdist(X, X), cdist(NEW, X)


def streamed(estimator, values, y, size=150):
    """Every column that the estimator does not ask for is withheld."""
    for start in range(0, len(values), size):
        stop, labels = start + size, None if y is None else y[start : start + size]
        rows = values[start:stop] if estimator.metric == "euclidean" else values[start:stop, :stop]
        rows = rows.copy()
        if start and estimator.metric != "euclidean":
            rows[:, np.setdiff1d(np.arange(start), estimator.needed_objects_)] = np.nan
        estimator.partial_fit(rows, labels)
    return estimator


@dataclass(frozen=True, eq=False)
class Watched(DenseMatrix):
    asked: list = field(default_factory=list)

    def block(self, rows, columns=None):
        self.asked.append((entries := super().block(rows, columns)).shape)
        return entries

    def rows(self, objects, geometry):
        raise AssertionError("whole rows were read")


@parametrize_with_checks(
    [RelationalGLVQ(2, geometry="given", patch_size=20), RelationalNeuralGas(patch_size=20)]
)
def test_scikit_learn_accepts_learning_in_patches(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "estimator",
    [
        RelationalGLVQ(),
        RelationalGLVQ(2, 3),
        RelationalGLVQ(2, median=True),
        RelationalGLVQ(2, cost="soft"),
        RelationalGLVQ(1, geometry="given", training="paper"),
        RelationalNeuralGas(6),
        RelationalNeuralGas(6, median=True),
    ],
    ids=repr,
)
def test_one_pass_reads_only_a_patch_against_the_carried_objects(estimator):
    watched = Watched(D)
    estimator.set_params(patch_size=100).fit(watched, Y)
    assert estimator.score(ROWS, NEW_Y) > 0.96
    assert sum(rows for rows, _ in watched.asked) == len(D)
    assert max(columns for _, columns in watched.asked) <= 305
    if limit := 1 if estimator.median else estimator.n_exemplars:
        assert np.count_nonzero(estimator.coefficients_, axis=1).max() <= limit
    assert (Y[estimator.exemplars(2)] == estimator.prototype_labels_[:, None]).mean() > 0.8


@pytest.mark.parametrize("learner", [RelationalGLVQ, RelationalNeuralGas])
@pytest.mark.parametrize("metric", ["precomputed", "euclidean", "kernel"])
def test_classes_that_come_one_after_another_are_not_forgotten(learner, metric):
    forms = {"precomputed": (D, ROWS), "euclidean": (X, NEW), "kernel": (X @ X.T, NEW @ X.T)}
    values, new = forms[metric]
    estimator = streamed(learner(patch_size=100, metric=metric), values, np.array(list("dcba"))[Y])
    assert estimator.score(new, np.array(list("dcba"))[NEW_Y]) > 0.97
    assert estimator.classes_.tolist() == list("abcd")


def test_typical_cases_are_the_means_of_all_objects_not_of_the_carried():
    x, _ = points((2000, 1000, 500, 100))
    gas = streamed(RelationalNeuralGas(1, metric="euclidean", patch_size=100), x, None, 400)
    # A plain sample of 300 would be off by about 0.25.
    assert np.linalg.norm(gas.prototypes_[0] - x.mean(axis=0)) < 0.08
    assert gas.coefficients_ @ x == pytest.approx(gas.prototypes_)


def test_a_stream_of_vectors_takes_constant_memory():
    estimator, sizes = RelationalGLVQ(2, metric="euclidean", patch_size=100), []
    for seed in range(12):
        sizes.append(len(pickle.dumps(estimator.partial_fit(*points((50,) * 4, seed)))))
    assert sizes[-1] < 1.05 * sizes[3]


def test_a_rare_class_survives_among_unlabelled_objects_and_replicates():
    x, y = points((4, 1500, 1500))
    labels = np.where(np.arange(len(y)) % 5 == 4, "", y.astype(str))
    new, truth = points((30, 30, 30), seed=2)
    fitted = RelationalGLVQ(2, geometry="given", patch_size=100).fit(
        cdist(x, x), labels, np.arange(len(y)) // 2
    )
    assert fitted.score(cdist(new, x), truth.astype(str)) > 0.9
    assert not fitted.coefficients_[:, labels == ""].any()
    fitted = streamed(RelationalGLVQ(patch_size=100, metric="euclidean"), x, labels, 500)
    assert fitted.score(new, truth.astype(str)) > 0.9


@pytest.mark.parametrize("patch_size", [None, 100])
def test_a_fitted_model_learns_on_also_after_pickling(patch_size):
    fitted = RelationalGLVQ(2, geometry="given", patch_size=patch_size).fit(D[:900, :900], Y[:900])
    estimator = pickle.loads(pickle.dumps(fitted)).partial_fit(D[900:], Y[900:])
    assert estimator.score(ROWS, NEW_Y) > 0.97 and estimator.coefficients_.shape[1] == len(D)
    vectors = RelationalGLVQ(1, geometry="rbf", metric="euclidean", patch_size=patch_size)
    assert vectors.fit(X[:900], Y[:900]).partial_fit(X[900:], Y[900:]).score(NEW, NEW_Y) > 0.97


def test_a_faulty_batch_is_named_and_leaves_the_model_as_it_was():
    estimator = RelationalGLVQ(1, patch_size=100).fit(D[:900, :900], Y[:900])
    rows, column = D[900:].copy(), estimator.needed_objects_[7]
    rows[2, column] = np.nan
    with pytest.raises(InputError, match=f"row 3, column {column + 1} is missing"):
        estimator.partial_fit(rows, Y[900:])
    with pytest.raises(InputError, match="900 features as input for the earlier objects"):
        estimator.partial_fit(D[900:, 900:], Y[900:])
    with pytest.raises(InputError, match="not among the given classes"):
        estimator.partial_fit(D[900:], Y[900:], classes=[0, 1, 2])
    with pytest.raises(InputError, match="patch_size is 0"):
        RelationalGLVQ(patch_size=0).fit(D, Y)
    assert estimator.partial_fit(D[900:], Y[900:]).score(ROWS, NEW_Y) > 0.97


def test_on_landmark_data_the_model_goes_by_true_entries():
    data = with_landmarks(DenseMatrix(D), 4)
    model = RelationalGLVQ(2, patch_size=100).learn(data, Y, np.arange(4))
    assert model.to_objects(data) == pytest.approx(model.to_new(D), abs=1e-5)


def test_a_pass_can_be_cancelled():
    def cancel(step):
        if step.fraction > 0.2:
            raise Cancelled

    watched = Watched(D)
    with pytest.raises(Cancelled):
        RelationalGLVQ(patch_size=100).learn(watched, Y, np.arange(4), None, cancel)
    assert len(watched.asked) < 8


def test_an_object_with_a_mass_counts_like_so_many_copies():
    codes, sample_weights = np.array([0, 0, 1, -1]), np.array([7, 20, 2, 3])
    copies = np.bincount(
        np.repeat(np.arange(4), sample_weights), importances(np.repeat(codes, sample_weights))
    )
    weighted = importances(codes, sample_weights.astype(float))
    assert weighted / weighted.sum() == pytest.approx(copies / copies.sum())
