import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from explorer import InputError, SupportVectorClustering, load_example
from explorer.core.matrix.stored import DenseMatrix
from tests.benchmarks.clusters import accuracy

BLOBS, CLASSES = make_blobs(120, centers=[(0, 0), (9, 0), (0, 9)], random_state=0)


def ari(y, X, **settings):
    return adjusted_rand_score(y, SupportVectorClustering(**settings).fit_predict(X, y))


@parametrize_with_checks(
    [SupportVectorClustering(), SupportVectorClustering(metric="precomputed")],
    expected_failed_checks=lambda model: (
        {"check_clustering": "It passes vectors."} if model.metric == "precomputed" else {}
    ),
)
def test_scikit_learn_accepts_the_estimator(estimator, check):
    check(estimator)


def test_rings_need_no_settings():
    X, y = make_circles(400, noise=0.05, factor=0.4, random_state=5)
    assert ari(y, X) == 1


@pytest.mark.parametrize(("seed", "least"), [(77, 1), (3, 0.9), (4, 0.9)])
def test_a_dense_shape_beside_a_sparse_one_stays_whole(seed, least):
    X, y = make_moons((500, 80), noise=0.07, random_state=seed)
    assert ari(y, X) >= least


def test_the_examples_reach_the_papers_accuracy():
    X, y = load_iris(return_X_y=True)
    assert accuracy(y, SupportVectorClustering(n_clusters=3).fit_predict(X)) >= 0.86
    shapes = load_example("shapes")
    found = SupportVectorClustering(metric="precomputed").fit_predict(shapes.matrix())
    assert accuracy(shapes.labels, found) >= 0.95


def test_many_small_clusters_are_all_found():
    y = np.arange(960) % 64
    X = np.c_[y // 8, y % 8] + np.random.default_rng(0).normal(scale=0.08, size=(960, 2))
    assert ari(y, X) >= 0.95


def test_a_small_cluster_beside_large_ones_is_kept():
    X, y = make_blobs([400, 100, 20], centers=[(0, 0), (20, 0), (0, 10)], random_state=0)
    assert ari(y, X) > 0.99


@pytest.mark.parametrize("dimensions", [1, 2, 5, 20])
@pytest.mark.parametrize("kind", ["normal", "uniform"])
def test_a_structureless_cloud_is_one_cluster(kind, dimensions):
    clouds = getattr(np.random.default_rng(dimensions), kind)(size=(10, 100, dimensions))
    assert sum(SupportVectorClustering().fit(X).n_clusters_ == 1 for X in clouds) >= 9


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "seuclidean"])
def test_new_objects_are_placed_alike_from_vectors_and_from_a_matrix(metric):
    new = np.array([(0, 0), (9, 0.2), (0.1, 9), (40, 0)])
    options = {"V": BLOBS.var(axis=0, ddof=1)} if metric == "seuclidean" else {}
    D, rows = (cdist(X, BLOBS, metric, **options) for X in (BLOBS, new))
    model = SupportVectorClustering(D.mean() / 6, 0.2, metric=metric).fit(BLOBS)
    twin = SupportVectorClustering(D.mean() / 6, 0.2, metric="precomputed").fit(D)
    expected = [model.labels_[code == CLASSES][0] for code in (0, 1, 2, 1)]
    assert list(model.predict(new)) == list(twin.predict(rows)) == expected
    margins = model.decision_function(BLOBS)
    assert margins[model.outliers_].max() < 1e-4 and margins[~model.outliers_].min() > -1e-4
    assert model.decision_function(new)[-1] == pytest.approx(-model.clustering_.sphere.level)
    assert model.decision_function(new) == pytest.approx(twin.decision_function(rows), abs=1e-5)


def test_labels_draw_the_criterion_but_do_not_steer_the_default():
    D, model = DenseMatrix(cdist(BLOBS, BLOBS)), SupportVectorClustering()
    blind, told = model.cluster(D, np.full(120, -1)), model.cluster(D, np.arange(120) % 2)
    assert (blind.clustering.labels == told.clustering.labels).all()
    assert (blind.criterion_from_labels, told.criterion_from_labels) == (False, True)
    assert blind.criterion.values.min() < 0.5 < told.criterion.values.min()
    assert not hasattr(model, "labels_")
    assert (model.fit(BLOBS).labels_ == blind.clustering.labels).all()


@pytest.mark.parametrize("source", ["criterion", "grid"])
def test_sigma_can_come_from_labels_and_says_so(source):
    model = SupportVectorClustering(source).fit(BLOBS, CLASSES)
    assert adjusted_rand_score(CLASSES, model.labels_) == 1
    assert model.clustering_.sigma_source == source


def test_the_papers_c_is_a_share_of_outliers():
    model = SupportVectorClustering(2.0, C=1 / 30).fit(BLOBS)
    assert model.outlier_share_ == pytest.approx(0.25)
    assert 20 <= model.outliers_.sum() <= 30


@pytest.mark.parametrize(
    ("X", "count"),
    [
        (np.repeat(BLOBS, 12, axis=0), 3),
        (np.repeat([[0.0], [1.0], [5.0]], 30, axis=0), 3),
        (np.random.default_rng(0).normal(size=(400, 2)).round(), 1),
        (np.ones((40, 2)), 1),
        (BLOBS[:3], 1),
        (BLOBS[:1], 1),
        (np.vstack([BLOBS, [(1e30, 0)]]), 3),
    ],
)
def test_odd_data_get_a_sensible_result(X, count):
    model = SupportVectorClustering().fit(X)
    assert model.n_clusters_ == count
    assert 0 < model.sigma_ < np.inf and np.isfinite(model.decision_function(X)).all()


@pytest.mark.parametrize("sigma", [1e-300, 1e300])
@pytest.mark.parametrize("share", [0, 0.999])
def test_extreme_settings_give_one_cluster(sigma, share):
    model = SupportVectorClustering(sigma, share).fit(BLOBS)
    assert model.n_clusters_ == 1 and np.isfinite(model.decision_function(BLOBS)).all()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"sigma": 0}, "above 0"),
        ({"sigma": np.nan}, "above 0"),
        ({"sigma": "wide"}, "above 0"),
        ({"sigma": "criterion"}, "by the paper’s rule needs labels"),
        ({"C": 0.001}, "above 1/120"),
        ({"C": 1, "outlier_share": 0.1}, "only one"),
        ({"outlier_share": 10}, "below 1"),
        ({"n_clusters": 0}, "whole number"),
        ({"n_clusters": 121}, "Ask for fewer"),
        ({"graph": "tree"}, "sparse"),
        ({"metric": "nearness"}, "SciPy"),
        ({"metric": "precomputed"}, "Negative values"),
    ],
)
def test_bad_settings_get_a_sentence(settings, words):
    with pytest.raises(InputError, match=words):
        SupportVectorClustering(**settings).fit(BLOBS)


def test_the_reference_shapes_are_found(reference):
    paths = (reference / "data" / "shapes").glob("*.csv")
    tables = [np.loadtxt(path, delimiter=",", skiprows=1) for path in paths]
    assert np.mean([ari(table[:, -1], table[:, :-1]) for table in tables]) >= 0.98


def test_seeds_and_cat_cortex_are_found(reference):
    seeds = pd.read_csv(reference / "data" / "raw" / "seeds.csv")
    y = seeds.pop("variety")
    assert accuracy(y, SupportVectorClustering().fit_predict(seeds / seeds.std())) >= 0.9
    with np.load(reference / "data" / "suite" / "catcortex.npz") as cortex:
        assert ari(cortex["y"], cortex["D"], metric="precomputed") >= 0.65
