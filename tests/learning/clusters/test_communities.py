import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from explorer import SupportVectorClustering
from explorer.core.matrix import limits
from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.clusters.clusterer import Clusterer
from explorer.learning.clusters.communities import communities, links_of
from tests.benchmarks.harness import shuffled_suite_set

GROUPS = np.arange(400) % 8
NOISY = np.random.default_rng(0).normal(size=(400, 80)) + 5.5 * np.eye(80)[GROUPS]


def clustered(X, **settings):
    return SupportVectorClustering(**settings).fit_predict(X)


@pytest.mark.parametrize("wanted", [None, 8])
def test_groups_in_many_dimensions_are_found_whatever_the_order_of_rows(wanted):
    labels, order = clustered(NOISY, n_clusters=wanted), np.random.default_rng(1).permutation(400)
    assert labels.max() == 7 and adjusted_rand_score(GROUPS, labels) > 0.95
    assert adjusted_rand_score(labels[order], clustered(NOISY[order], n_clusters=wanted)) == 1


@pytest.mark.parametrize("wanted", [2, 4, 12])
def test_fewer_or_more_clusters_can_be_asked_for(wanted):
    assert clustered(NOISY, n_clusters=wanted).max() + 1 == wanted


def test_a_sample_finds_the_groups_of_the_whole(monkeypatch):
    monkeypatch.setattr(limits.SPHERE, "most", 250)
    assert adjusted_rand_score(GROUPS, clustered(NOISY + 2 * np.eye(80)[GROUPS])) > 0.95


def test_communities_have_the_modularity_that_no_single_move_improves():
    graph = Clusterer(DenseMatrix(cdist(NOISY, NOISY))).true_graph()
    links = links_of(graph.squares, graph.neighbours)
    labels, dense = communities(links, 1.0, lambda: None), links.toarray()
    beyond_chance = dense - np.outer(dense.sum(0), dense.sum(0)) / dense.sum()
    np.fill_diagonal(beyond_chance, 0)
    gains = beyond_chance @ np.eye(labels.max() + 1)[labels]
    assert labels.max() == 7 and np.mean(gains.argmax(axis=1) == labels) > 0.99


@pytest.mark.parametrize("n", [60, 150])
def test_structureless_data_in_many_dimensions_stay_one_cluster(n):
    rng = np.random.default_rng(n)
    gradients = np.dstack([rng.uniform(0, 20, (10, n)), rng.normal(size=(10, n, 30))])
    for draws, metric in (
        (rng.normal(size=(10, n, 200)), "euclidean"),
        (rng.uniform(size=(10, n, 300)) < 0.15, "jaccard"),
        (rng.lognormal(size=(10, n, 40)), "braycurtis"),
        (gradients, "euclidean"),
    ):
        assert sum(clustered(cdist(X, X, metric), metric="precomputed").any() for X in draws) <= 1
    assert not clustered(np.eye(n)).any()


@pytest.mark.parametrize(("name", "least"), [("chromosomes", 0.7), ("micromass", 0.5)])
def test_real_matrices_give_their_classes(reference, name, least):
    D, y, _ = shuffled_suite_set(name)
    assert adjusted_rand_score(y, clustered(D, metric="precomputed")) > least
