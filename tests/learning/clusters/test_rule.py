import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

from explorer import SupportVectorClustering
from explorer.core.matrix.building import from_vectors
from tests.benchmarks.cluster_data import small_groups, touching_blobs

SETS = {
    "contours": make_moons(150, noise=0.05, random_state=0),
    "communities": make_blobs(150, 20, centers=3, cluster_std=4, random_state=0),
    "tight groups": small_groups(20, 3, 10),
    "one cloud": (np.random.default_rng(0).normal(size=(150, 6)), np.zeros(150, int)),
}


def found_in(X):
    return SupportVectorClustering().cluster(from_vectors(X), np.full(len(X), -1))


@pytest.mark.parametrize("basis", SETS)
def test_each_kind_of_data_gets_its_method_whatever_the_order_and_the_copies(basis):
    X, y = SETS[basis]
    rows = np.random.default_rng(1).permutation(np.r_[: len(X), : len(X) : 7])
    for order in (slice(None), rows):
        clustering = found_in(X[order]).clustering
        assert clustering.basis == basis
        assert adjusted_rand_score(y[order], clustering.labels) == 1


@pytest.mark.parametrize("basis", SETS)
def test_every_number_is_met_by_nested_levels_around_the_recommendation(basis):
    X, _ = SETS[basis]
    found, coarser = found_in(X), np.zeros(len(X), int)
    for count in range(1, len(X) + 1):
        labels = found.at_level(count).labels
        assert len(set(labels)) == len(set(zip(labels, coarser, strict=True))) == count
        coarser = labels
    recommended = found.clustering
    assert adjusted_rand_score(found.levels.cut(recommended.count), recommended.labels) == 1


@pytest.mark.parametrize("dimensions", [1, 5])
@pytest.mark.parametrize("n", [1, 2, 3, 4, 10, 11, 12])
def test_tiny_sets_without_a_gap_are_one_cluster_unless_a_number_is_given(n, dimensions):
    X = np.arange(n)[:, None] + np.random.default_rng(n).uniform(0, 0.2, (n, dimensions))
    assert SupportVectorClustering().fit(X).n_clusters_ == 1
    for count in {1, min(2, n), n}:
        assert SupportVectorClustering(n_clusters=count).fit(X).n_clusters_ == count


def test_copies_stay_together_at_every_level():
    X = np.repeat(SETS["communities"][0][:40], 3, axis=0)
    found = found_in(X)
    for count in (2, 17, 40):
        labels = found.at_level(count).labels.reshape(40, 3)
        assert (labels == labels[:, :1]).all() and labels.max() + 1 == count


@pytest.mark.parametrize(("count", "size", "dimensions"), [(20, 3, 2), (50, 10, 10), (40, 30, 20)])
def test_many_small_groups_are_all_found(count, size, dimensions):
    X, y = small_groups(count, size, dimensions)
    assert adjusted_rand_score(y, SupportVectorClustering().fit_predict(X)) == 1


def test_blobs_that_touch_are_told_apart():
    X, y = touching_blobs(30, 40, 5.5)
    assert adjusted_rand_score(y, SupportVectorClustering().fit_predict(X)) > 0.9
