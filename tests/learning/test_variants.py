import tracemalloc

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.metrics.pairwise import polynomial_kernel
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import estimator_checks_generator

from explorer import InputError, RelationalGLVQ, RelationalNeuralGas, Study, load
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import Cancelled
from explorer.learning.costs import SoftCost
from explorer.learning.stochastic import random_start, settle, take_steps
from tests.samples import blob_points, blobs

VARIANTS = [
    RelationalGLVQ(2, median=True, geometry="squared"),
    RelationalGLVQ(2, cost="soft", geometry="squared"),
    RelationalGLVQ(2, training="paper", geometry="squared"),
    RelationalGLVQ(2, metric="kernel"),
    RelationalGLVQ(2, metric="euclidean"),
    RelationalGLVQ(2, metric="euclidean", geometry="given", n_exemplars=2),
    RelationalNeuralGas(6, median=True),
    RelationalNeuralGas(6, n_exemplars=3),
    RelationalNeuralGas(6, training="paper"),
    RelationalNeuralGas(6, metric="kernel"),
    RelationalNeuralGas(6, metric="euclidean"),
]
each_variant = pytest.mark.parametrize("learner", VARIANTS, ids=repr)


def points(n=90, noise=1.0, features=3):
    y = np.arange(n) % 3
    return np.random.default_rng(0).normal(6 * np.eye(3, features)[y], noise), y


def as_input(learner, X):
    return {"precomputed": cdist(X, X), "kernel": X @ X.T, "euclidean": X}[learner.metric]


@each_variant
def test_scikit_learn_accepts_the_variant(learner):
    for estimator, check in estimator_checks_generator(learner):
        if "array_api" not in repr(check):
            check(estimator)
    X, y = points()
    assert cross_val_score(learner, as_input(learner, X), y, cv=3).mean() > 0.95


@each_variant
@pytest.mark.parametrize("distinct", [1, 2, 30])
def test_duplicates_unlabelled_objects_and_tiny_classes_train(learner, distinct):
    X, y = (np.arange(30.0) % distinct)[:, None], ["a", None, *"bc" * 14]
    fitted = clone(learner).fit(as_input(learner, X), y)
    np.testing.assert_allclose(fitted.coefficients_.sum(axis=1), 1)
    assert np.isfinite(fitted.model_.costs).all()
    assert set(fitted.predict(as_input(learner, X))) <= set("abc")


@each_variant
def test_a_variant_reports_rising_progress_and_can_be_cancelled(learner):
    (X, y), fractions = points(), []

    def watch(step):
        fractions.append(step.fraction)
        assert not step.preview or step.preview().n_objects == 90
        if step.fraction > 0.8:
            raise Cancelled

    with pytest.raises(Cancelled):
        learner.learn(DenseMatrix(cdist(X, X)), y, np.arange(3), progress=watch)
    assert (np.diff(fractions) > -1e-9).all()


@pytest.mark.parametrize("learner", [*VARIANTS, RelationalGLVQ({"a": 2})], ids=repr)
def test_a_variant_is_saved_dragged_and_refined_in_a_study(learner, tmp_path):
    rows = [f"{x},{y},{z},{'abc'[i // 30]}" for i, (x, y, z) in enumerate(blob_points(spread=2.5))]
    (tmp_path / "table.csv").write_text("\n".join(["x,y,z,class", *rows]))
    study = Study(load(tmp_path / "table.csv", measure="euclidean"))
    trained = study.train(learner).coefficients_
    study.save(tmp_path / "work.study")
    study = Study.open(tmp_path / "work.study")
    assert study.model.get_params() == learner.get_params()
    np.testing.assert_allclose(study.model.coefficients_, trained, atol=1e-6)
    most = 1 if learner.median else learner.n_exemplars or len(study.data)
    study.move_prototype(0, study.coordinates.mean(axis=0))
    dragged = study.model.coefficients_
    study.refine()
    assert not np.allclose(dragged, trained)
    for weights in (trained, dragged, study.model.coefficients_):
        assert np.count_nonzero(weights, axis=1).max() <= most


def test_refining_a_soft_model_lowers_the_soft_cost():
    study = Study(blobs(spread=2.5))
    study.train(RelationalGLVQ(2, cost="soft", geometry="squared"))
    study.move_prototype(0, study.coordinates.mean(axis=0))
    study.relabel_prototype(0, study.data.labels[-1])
    study.relabel_prototype(1, study.data.labels[-1])
    study.relabel_prototype(5, study.data.labels[0])
    study.refine()
    # GLVQ's cost is at most 1.
    assert study.model.model_.costs[0] > 1
    assert study.model.model_.costs[-1] < study.model.model_.costs[0]


@pytest.mark.parametrize("learner", [RelationalGLVQ(2), RelationalNeuralGas(5)], ids=repr)
def test_kernel_rows_decide_as_the_true_distances_in_feature_space(learner):
    X, y = points(200, noise=3)
    K = polynomial_kernel(X, degree=2)
    fitted = clone(learner).set_params(metric="kernel").fit(K[:100, :100], y[:100])
    a = fitted.coefficients_
    true = K.diagonal()[100:] - 2 * a @ K[:100, 100:] + np.diag(a @ K[:100, :100] @ a.T)[:, None]
    expected = fitted.prototype_labels_[true.argmin(axis=0)]
    np.testing.assert_array_equal(fitted.predict(K[100:, :100]), expected)


def test_vectors_give_the_model_of_their_matrix_as_feature_profiles():
    X, y = points(150, noise=3)
    from_matrix = RelationalGLVQ(2, geometry="squared").fit(cdist(X, X), y)
    from_vectors = RelationalGLVQ(2, metric="euclidean").fit(X, y)
    np.testing.assert_allclose(from_vectors.prototypes_, from_matrix.coefficients_ @ X, atol=0.02)
    np.testing.assert_array_equal(from_vectors.predict(X), from_matrix.predict(cdist(X, X)))


@pytest.mark.parametrize("learner", [RelationalGLVQ(2), RelationalNeuralGas(4)], ids=repr)
@pytest.mark.parametrize("median", [False, True])
def test_vectors_need_no_square_matrix(learner, median):
    X, y = points(12_000)
    learner = clone(learner).set_params(metric="euclidean", median=median)
    learner.fit(X[:30], y[:30])  # So that imports do not count.
    tracemalloc.start()
    try:
        accuracy = learner.fit(X, y).score(X, y)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert accuracy > 0.99 and peak < len(X) ** 2


def test_each_median_is_the_best_object_for_its_field():
    D = cdist(*[points(noise=2)[0]] * 2)
    gas = RelationalNeuralGas(5, median=True).fit(D)
    medians, fields = gas.coefficients_.argmax(axis=1), gas.predict(D)
    assert medians.tolist() == [D[fields == j].sum(axis=0).argmin() for j in range(5)]


def test_neural_gas_keeps_the_nearest_objects_as_exemplars():
    D = cdist(*[points(noise=2)[0]] * 2)
    nearest = RelationalNeuralGas(4).fit(D).exemplars(3)
    weights = RelationalNeuralGas(4, n_exemplars=3).fit(D).coefficients_
    np.testing.assert_allclose(np.take_along_axis(weights, nearest, axis=1), 1 / 3)


def test_the_soft_cost_is_the_negative_log_likelihood_with_its_derivative():
    labels, codes = np.array([0, 0, 1, 2]), np.array([0, 1, 2, -1, 0])
    distances = np.random.default_rng(0).random((4, 5))

    def plainly(flat):
        g = np.exp(-flat.reshape(4, 5) / 0.3)
        return np.mean(
            [-np.log(g[labels == codes[i], i].sum() / g[:, i].sum()) for i in (0, 1, 2, 4)]
        )

    value, slopes = SoftCost(labels, codes, 0.3, negligible=0)(distances.astype(np.float32))
    assert value == pytest.approx(plainly(distances), rel=1e-5)
    np.testing.assert_allclose(slopes.ravel(), approx_fprime(distances.ravel(), plainly), atol=1e-5)


@pytest.mark.parametrize(("earned", "rate", "error"), [(10**6, 2.0, 1e-4), (250, 0.1, 0.05)])
def test_stochastic_steps_follow_the_papers_rule(earned, rate, error):
    X, y = points(noise=4)
    X, y = X[y.argsort()], np.sort(y)
    D, rng = cdist(X, X, "cityblock") / 10, np.random.default_rng(0)
    learner = random_start(D.astype(np.float32), y, np.array([2, 1, 2]), rng)
    own_class = learner.labels[:, None] == y
    a = np.zeros(own_class.shape)
    a[own_class] = start = learner.weights.copy()
    order = rng.permutation(90)
    for i in order:
        d = a @ D[i] - np.diag(a @ D @ a.T) / 2
        right = np.where(own_class[:, i], d, np.inf).argmin()
        wrong = np.where(own_class[:, i], np.inf, d).argmin()
        total = d[right] + d[wrong]
        steepness = 1 / np.cosh((d[right] - d[wrong]) / total) ** 2
        for j, factor in ((right, 2 * d[wrong]), (wrong, -2 * d[right])):
            a[j] -= rate / 30 * steepness * factor / total**2 * (D[i] - D @ a[j])
            a[j] = a[j].clip(0) * own_class[j]
            a[j] /= a[j].sum()
    settle(learner, lambda: None)
    take_steps(learner, order, np.full(90, rate), earned)
    moved = np.linalg.norm(a[own_class] - start)
    assert np.linalg.norm(learner.weights - a[own_class]) < error * moved


@pytest.mark.parametrize("counts", [{"b": 3, "c": 2}, [1, 3, 2], np.array([1, 3, 2])], ids=repr)
@pytest.mark.parametrize("training", ["batch", "paper"])
def test_each_class_gets_its_own_number_of_prototypes(counts, training):
    X, y = points()
    fitted = RelationalGLVQ(counts, training=training).fit(cdist(X, X), np.array(list("cab"))[y])
    assert "".join(fitted.prototype_labels_) == "abbbcc"


@pytest.mark.parametrize(
    ("learner", "words"),
    [
        (RelationalGLVQ({7: 2}), "names “7”.*classes are 0, 1, 2"),
        (RelationalGLVQ({1: 0}), "for “1” is 0"),
        (RelationalGLVQ([1, 2]), "2 numbers for 3 classes"),
        (RelationalGLVQ(median=True, n_exemplars=3), "one real object"),
        (RelationalNeuralGas(median=True, n_exemplars=3), "one real object"),
        (RelationalGLVQ(median="no"), "median is 'no'"),
        (RelationalGLVQ(cost="hard"), "'glvq', 'soft'"),
        (RelationalGLVQ(cost="soft", training="paper"), "its own cost"),
        (RelationalNeuralGas(training="online"), "'batch', 'paper'"),
        (RelationalGLVQ(metric="cosine"), "metric is 'cosine'"),
        (RelationalGLVQ(metric="kernel"), "no kernel matrix: objects 1 and 2"),
    ],
)
def test_settings_that_cannot_work_get_a_sentence(learner, words):
    X, y = points()
    with pytest.raises(InputError, match=words):
        learner.fit(cdist(X, X), y)


def test_geometries_that_the_input_cannot_serve_are_refused():
    X, y = points(21_000)
    with pytest.raises(InputError, match="all pairs of vectors"):
        RelationalGLVQ(metric="euclidean", geometry="rbf").fit(X, y)
    with pytest.raises(InputError, match="similarity to itself"):
        RelationalGLVQ(metric="kernel", geometry="rbf").fit(X[:30] @ X[:30].T, y[:30])
