"""What the defaults promise: rare classes count, prototypes are few, deciding cases are good."""

from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from explorer import RelationalGLVQ, RelationalNeuralGas
from explorer.core.matrix import limits
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.progress import silent
from explorer.learning.classifier import pruned
from explorer.learning.costs import importances
from explorer.learning.deciding_cases import Reduction
from explorer.learning.solvers import Reporter


def sample(centres, sizes, seed, noise=1.0):
    modes = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(np.array(centres, float)[modes], noise), modes


def reduction(model, D, codes, k):
    return Reduction(model, DenseMatrix(D), codes, k, lambda: None)


def test_only_classes_under_a_third_of_the_largest_count_for_more():
    codes = np.repeat([-1, 0, 2, 3], [5, 90, 45, 3])
    weights = importances(codes)
    assert not weights[:5].any() and weights.sum() == pytest.approx(138)
    totals = np.bincount(codes[5:], weights[5:])
    np.testing.assert_allclose(totals / totals[0], [1, 0, 1 / 2, 1 / 3], rtol=1e-5)


@pytest.mark.parametrize("n_exemplars", [None, 1, 3])
def test_a_rare_class_is_recalled_better_than_by_the_nearest_neighbour(n_exemplars):
    centres = [[0, 0, 0, 0], [1, 1, 1, 1]]
    (X, y), (new, new_y) = sample(centres, [600, 30], 0), sample(centres, [500, 500], 1)
    rows = cdist(new, X)
    fitted = RelationalGLVQ(n_exemplars=n_exemplars).fit(cdist(X, X), y)
    assert fitted.score(rows, new_y) > np.mean(y[rows.argmin(axis=1)] == new_y) + 0.08


def test_each_class_keeps_only_the_prototypes_that_it_needs():
    X, modes = sample([[0, 0], [9, 0], [-9, 0], [0, 9], [0, -9]], [80, 20, 20, 20, 20], 0)
    D, codes = cdist(X, X), np.minimum(modes, 1)
    crowded = RelationalGLVQ(6, geometry="squared").fit(D, codes).model_
    model = pruned(crowded, DenseMatrix(D), codes, lambda: None)
    centre, around = np.bincount(model.labels)
    assert centre < around and 4 <= around <= 6
    assert [p.id for p in model.prototypes] == list(range(centre + around))
    np.testing.assert_array_equal(model.predict(D), codes)


def test_a_tiny_set_gets_about_one_prototype_a_class():
    counts = []
    for seed in range(10):
        X, y = sample(2.5 * np.eye(4), [5, 4, 4, 4], seed)
        counts.append(len(RelationalGLVQ().fit(cdist(X, X), y).prototype_labels_))
    assert np.median(counts) == 4 and max(counts) <= 8


def turned_outlines(per_class, seed):
    """Thirty shapes, each turned a little, so that a class is a curve with no useful mean."""
    harmonics, y = np.arange(2, 9), np.arange(30 * per_class) % 30
    fixed, rng = np.random.default_rng(0), np.random.default_rng(seed)
    sizes = fixed.normal(size=(30, 7))[y] + 0.25 * rng.normal(size=(len(y), 7))
    angles = fixed.uniform(0, 6.3, (30, 7))[y] + harmonics * rng.uniform(-0.5, 0.5, (len(y), 1))
    X = np.hstack([sizes / harmonics * np.cos(angles), sizes / harmonics * np.sin(angles)])
    return X / np.linalg.norm(X, axis=1, keepdims=True), y


def test_few_prototypes_match_the_nearest_neighbour_where_a_class_has_no_useful_mean():
    (X, y), (new, new_y) = turned_outlines(8, 1), turned_outlines(50, 2)
    D, rows = cdist(X, X), cdist(new, X)
    nearest = np.mean(y[rows.argmin(axis=1)] == new_y)
    plain = RelationalGLVQ(3, geometry="given").fit(D, y).score(rows, new_y)
    fitted = RelationalGLVQ().fit(D, y)
    assert fitted.score(rows, new_y) > (plain + nearest) / 2 > plain + 0.02
    assert len(fitted.prototype_labels_) <= 2 * 30


def test_single_cases_are_nearly_the_best_of_all_combinations():
    X, y = sample(1.5 * np.eye(3, 6), [25] * 3, 0)
    D = cdist(X, X)
    combinations = np.array(list(product(*np.arange(75).reshape(3, 25))))
    accuracies = (D[combinations].argmin(axis=1) == y).mean(axis=1)
    assert RelationalGLVQ(1, 1).fit(D, y).score(D, y) >= np.quantile(accuracies, 0.99)


def test_the_search_reads_a_bounded_table_and_still_hears_a_rare_class(monkeypatch):
    monkeypatch.setattr(limits.DECIDING_CASES, "most", 100)
    X, y = sample([[0, 0], [4, 0], [0, 4]], [1000, 1000, 10], 0)
    D, read = cdist(X, X), []

    class Counting(DenseMatrix):
        def block(self, rows, columns=None):
            entries = super().block(rows, columns)
            read.append(entries.size)
            return entries

        def rows(self, objects, geometry):
            return DenseMatrix(D).rows(objects, geometry)

    full = RelationalGLVQ(2, geometry="squared").fit(D, y).model_
    model = Reduction(full, Counting(D), y, 2, lambda: None).optimised(Reporter(silent))
    assert sum(read) < 15 * len(D)
    assert min(np.bincount(y, model.predict(D) == y) / np.bincount(y)) >= 0.8


@pytest.mark.parametrize("k", [1, 2, 7, 40])
def test_any_model_is_reduced_to_at_most_k_cases(k):
    X, y = sample([[0, 0], [7, 0], [0, 7]], [30, 30, 20], 0)
    D = cdist(X, X)
    y[::9] = -1
    known = y >= 0
    for learner in RelationalGLVQ(2), RelationalNeuralGas(6):
        full = learner.learn(DenseMatrix(D), y, np.arange(3))
        ways = reduction(full, D, y, k)
        nearest, optimised = ways.nearest(), ways.optimised(Reporter(silent))
        assert all(len(p.support) <= k for p in nearest.prototypes + optimised.prototypes)
        assert np.mean(optimised.predict(D)[known] == y[known]) > 0.97
