"""The learned geometry: its closed forms against refitting, and what it must never flatter."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score

from explorer import RelationalGLVQ
from explorer.core.errors import InputError
from explorer.core.matrix import limits
from explorer.core.matrix.building import from_square
from explorer.core.progress import silent
from explorer.learning.geometry import OWN, learn_geometry
from explorer.learning.ridge import blocks_of, on_all_pairs, on_columns

UNITS = {
    "single objects": np.arange(120),
    "replicates": np.random.default_rng(0).integers(0, 50, 120),
    "units larger than the columns": np.arange(120) // 40,
}


def regression_problem():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 4))
    return np.exp(-cdist(X, X)).astype(np.float32), rng.normal(size=(120, 3)).astype(np.float32)


def rings(n, seed):
    """Three nested shells, whose means all lie at the centre."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 3
    X = rng.normal(size=(n, 4))
    return X / np.linalg.norm(X, axis=1, keepdims=True) * (1 + y + rng.normal(0, 0.15, n))[
        :, None
    ], y


@pytest.mark.parametrize("units", UNITS.values(), ids=UNITS)
def test_held_out_scores_are_those_of_a_regression_without_the_unit(units):
    kernel, targets = regression_problem()
    fit = on_all_pairs(kernel, targets, blocks_of(units), lambda: None)(0.1)
    for unit in np.unique(units):
        out, rest = units == unit, units != unit
        peer = KernelRidge(0.1, kernel="precomputed").fit(kernel[rest][:, rest], targets[rest])
        np.testing.assert_allclose(fit.held_out[out], peer.predict(kernel[out][:, rest]), atol=1e-3)


@pytest.mark.parametrize("units", UNITS.values(), ids=UNITS)
def test_so_are_those_of_a_regression_on_some_columns(units):
    kernel, targets = regression_problem()
    rows, among = kernel[:, :25].astype(float), kernel[:25, :25]
    fit = on_columns(kernel[:, :25].copy(), among, targets, blocks_of(units), lambda: None)(0.1)

    def weights(kept):
        return np.linalg.solve(
            rows[kept].T @ rows[kept] + 0.1 * among, rows[kept].T @ targets[kept]
        )

    np.testing.assert_allclose(fit.weights, weights(units >= 0), atol=1e-3)
    for unit in np.unique(units):
        out = units == unit
        np.testing.assert_allclose(fit.held_out[out], rows[out] @ weights(~out), atol=2e-3)


def test_a_ridge_that_leaves_negative_eigenvalues_gives_no_fit():
    kernel, targets = regression_problem()
    shifted = kernel - np.eye(120, dtype=np.float32)
    regression = on_all_pairs(shifted, targets, blocks_of(np.arange(120)), lambda: None)
    assert regression(0.1) is None and regression(1.0) is not None


@pytest.mark.parametrize("sample, whole", [(1200, 5000), (100, 5000), (100, 100)])
def test_two_prototypes_a_class_learn_what_three_plain_ones_cannot(monkeypatch, sample, whole):
    monkeypatch.setattr(limits.GEOMETRY_SEARCH, "most", sample)
    monkeypatch.setattr(limits.FULL_GEOMETRY, "most", whole)
    (X, y), (new, new_y) = rings(450, 0), rings(600, 1)
    D, rows = cdist(X, X), cdist(new, X)
    fitted = RelationalGLVQ().fit(D, y)
    assert len(fitted.prototype_labels_) <= 6 and fitted.score(rows, new_y) > 0.96
    assert RelationalGLVQ(3, geometry="squared").fit(D, y).score(rows, new_y) < 0.8
    np.testing.assert_allclose(fitted.coefficients_.sum(axis=1), 1)


@pytest.mark.parametrize("n, classes, copies", [(30, 2, 1), (150, 2, 1), (150, 5, 1), (40, 2, 3)])
def test_random_labels_teach_it_nothing(n, classes, copies):
    taught = 0
    for seed in range(10):
        X = np.random.default_rng(seed).normal(size=(n, 20)).repeat(copies, axis=0)
        y = (np.arange(n) % classes).repeat(copies)
        model = RelationalGLVQ(1, geometry="learned").fit(cdist(X, X), y).model_
        taught += bool(model.learned.shares)
    assert taught <= 1


def test_replicates_with_random_labels_score_at_chance():
    rng, groups = np.random.default_rng(0), np.arange(300) // 3
    X, y = rng.normal(size=(100, 10))[groups] + rng.normal(0, 0.05, (300, 10)), groups % 2
    D = cdist(X, X)
    assert not learn_geometry({OWN: from_square(D)}, y, groups, silent).shares
    assert learn_geometry({OWN: from_square(D)}, y, None, silent).shares
    folds = StratifiedGroupKFold(4).split(D, y, groups)
    scores = cross_val_score(RelationalGLVQ(), D, y, cv=folds, params={"groups": groups})
    assert abs(scores.mean() - 0.5) < 0.15


def test_it_weighs_the_measure_that_tells_the_classes_apart():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    noise, signal = rng.normal(size=(200, 5)), rng.normal(4 * y)[:, None]
    own, other = from_square(cdist(noise, noise)), from_square(cdist(signal, signal))
    train, test = np.arange(120), np.arange(120, 200)
    problem = own.subset(train), y[train], np.arange(2)
    alternatives = {"signal": other.subset(train)}
    model = RelationalGLVQ().learn(*problem, alternatives=alternatives)
    assert model.learned.shares["signal"] > 0.7
    given = model.labels[model.to_held_out(own, test, train, {"signal": other}).argmin(axis=0)]
    assert np.mean(given == y[test]) > 0.9
    with pytest.raises(InputError, match="own_measure"):
        model.predict(own.block(test, train))
    kept = RelationalGLVQ(own_measure=True).learn(*problem, alternatives=alternatives)
    assert len(kept.predict(own.block(test, train))) == 80


def test_a_class_of_one_object_is_still_recognised():
    rng = np.random.default_rng(0)
    centres, y = 6 * np.eye(5), np.r_[np.arange(60) % 3, 3, 4]
    X, new = rng.normal(centres[y], 0.5), rng.normal(centres.repeat(20, axis=0), 0.5)
    fitted = RelationalGLVQ(geometry="learned").fit(cdist(X, X), y)
    assert fitted.score(cdist(new, X), np.arange(5).repeat(20)) > 0.97


def test_the_prototypes_of_a_class_stay_its_real_subtypes():
    modes = np.arange(180) % 3
    X = np.random.default_rng(0).normal(8 * np.eye(3)[modes])
    fitted = RelationalGLVQ().fit(cdist(X, X), modes > 0)
    assert fitted.model_.learned.shares
    assert sorted(modes[fitted.exemplars(5)].tolist()) == [[0] * 5, [1] * 5, [2] * 5]


def test_deciding_cases_need_only_their_own_columns():
    (X, y), (new, new_y) = rings(300, 0), rings(300, 1)
    fitted, rows = RelationalGLVQ(n_exemplars=3).fit(cdist(X, X), y), cdist(new, X)
    rows[:, ~fitted.coefficients_.any(axis=0)] = 0
    assert fitted.model_.learned and fitted.score(rows, new_y) > 0.85
