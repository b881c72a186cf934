"""The formulas and the steps of training, against brute force."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from explorer import RelationalGLVQ, RelationalNeuralGas
from explorer.core.geometry import Geometry
from explorer.core.matrix import mixing
from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.costs import GLVQCost
from explorer.learning.mixtures import Mixtures, Pool
from explorer.learning.neural_gas import majority_labels
from explorer.learning.search import validation_splits
from explorer.learning.solvers import evaluate


@pytest.mark.parametrize(
    ("estimator", "metric"),
    [
        (RelationalGLVQ(2, geometry="given"), "sqeuclidean"),
        (RelationalGLVQ(2, geometry="squared"), "euclidean"),
        (RelationalGLVQ(2, n_exemplars=3, geometry="squared"), "euclidean"),
        (RelationalGLVQ(2, 3, "nearest", geometry="squared"), "euclidean"),
        (RelationalNeuralGas(5), "sqeuclidean"),
    ],
)
def test_dissimilarities_are_squared_distances_to_the_explicit_mixtures(estimator, metric):
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(60, 3)), rng.normal(size=(9, 3))
    D = cdist(X, X, metric)
    model = estimator.fit(D, X[:, 0] > 0).model_
    mixtures = estimator.coefficients_ @ X
    for values, points in [
        (model.to_objects(DenseMatrix(D)), X),
        (model.to_new(cdist(new, X, metric)), new),
    ]:
        expected = model.geometry.apply(cdist(mixtures, points, metric))
        np.testing.assert_allclose(values, expected, atol=1e-5)


def brute_force_cost(D, codes, supports, labels, weights, slope):
    parts = np.split(weights, np.cumsum([len(support) for support in supports])[:-1])
    a = np.zeros((len(supports), len(D)))
    for row, support, part in zip(a, supports, parts, strict=True):
        row[support] = part
    distances = (a @ D - np.diag(a @ D @ a.T)[:, None] / 2) / (1 - a) ** 2
    terms = []
    for column, code in zip(distances.T[codes >= 0], codes[codes >= 0], strict=True):
        own, other = column[labels == code].min(), column[labels != code].min()
        terms.append(1 - (1 + np.exp(slope * (own - other) / (own + other))) ** -0.5)
    return np.mean(terms)


@pytest.mark.parametrize("sparse_share", [0, 2])
@pytest.mark.parametrize("metric", ["sqeuclidean", "chebyshev"])
def test_the_gradient_matches_finite_differences(metric, sparse_share, monkeypatch):
    monkeypatch.setattr(mixing, "_SPARSE_SHARE", sparse_share)
    monkeypatch.setattr(mixing, "_CELLS_PER_STRIP", 150)
    rng = np.random.default_rng(0)
    X, codes = rng.normal(size=(40, 5)), np.arange(40) % 4 - 1
    D = cdist(X, X, metric)
    pools = [Pool(np.flatnonzero(codes == c), count, c) for c, count in enumerate([1, 2, 4])]
    mixtures = Mixtures(DenseMatrix(D), Geometry("given", 1.0), pools)
    weights = mixtures.softmax(rng.normal(scale=0.5, size=70).astype(np.float32))
    value, _, gradient = evaluate(mixtures, GLVQCost(mixtures.labels, codes, 5, 0), weights)

    def cost(at):
        return brute_force_cost(D, codes, mixtures.supports, mixtures.labels, at, 5)

    numerical = [(cost(weights + h) - cost(weights - h)) / 2e-6 for h in 1e-6 * np.eye(70)]
    assert value == pytest.approx(cost(weights), rel=1e-4)
    np.testing.assert_allclose(gradient(), numerical, atol=1e-4 * np.abs(numerical).max())


def test_an_object_is_judged_against_the_mixture_of_the_others():
    X = np.random.default_rng(0).normal(size=(6, 2))
    D, seen = DenseMatrix(cdist(X, X, "sqeuclidean")), []
    mixtures = Mixtures(D, Geometry("given", 1.0), [Pool(np.arange(6), 1)])
    evaluate(mixtures, lambda d: (seen.append(d.copy()), d), np.full(6, 1 / 6, np.float32))
    expected = [((X[i] - np.delete(X, i, axis=0).mean(axis=0)) ** 2).sum() for i in range(6)]
    np.testing.assert_allclose(seen[0][0], expected, rtol=1e-4)


@pytest.mark.parametrize("n", [12, 200, 6000])
def test_automatic_choices_keep_replicates_together(n):
    rng = np.random.default_rng(0)
    groups = rng.permutation(n) // 2 * 7
    splits = validation_splits(groups % 3, groups, rng)
    assert splits
    for train, test in splits:
        assert not set(groups[train]) & set(groups[test])
        assert set(groups[test] % 3) <= set(groups[train] % 3)


def test_a_prototype_that_wins_no_labelled_object_takes_the_nearest_class():
    distances = np.array([[0.0, 1, 1, 9], [5, 7, 7, 0]])
    assert majority_labels(distances, np.array([2, 1, 1, -1])).tolist() == [1, 2]
