"""Hierarchical clustering against SciPy and brute force."""

import tracemalloc
from unittest.mock import patch

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from explorer import HierarchicalClustering, InputError
from explorer.core.matrix import limits
from explorer.core.matrix.building import from_square

POINTS = np.random.default_rng(0).normal(size=(120, 3))
MATRIX = squareform(pdist(POINTS))
BY_THRESHOLD = {"single": np.min, "average": np.mean, "complete": np.max}


@pytest.mark.parametrize("linkage", [*BY_THRESHOLD, "ward"])
def test_the_tree_is_scipys_at_every_level(linkage):
    theirs = hierarchy.linkage(POINTS, linkage)
    tree = HierarchicalClustering(n_clusters=2, linkage=linkage).cluster(from_square(MATRIX)).levels
    assert tree.heights == pytest.approx(theirs[:, 2], rel=1e-12)
    for count in range(2, 120, 9):
        assert (
            adjusted_rand_score(tree.cut(count), hierarchy.fcluster(theirs, count, "maxclust")) == 1
        )


@pytest.mark.parametrize("threshold", [0, 1, 2, 3])
def test_whole_numbers_with_ties_are_grouped_inclusively(threshold):
    counts = pdist(np.random.default_rng(1).integers(0, 9, (150, 3)), "cityblock")
    theirs = hierarchy.fcluster(hierarchy.linkage(counts), threshold, "distance")
    model = HierarchicalClustering(threshold).fit(squareform(counts))
    assert adjusted_rand_score(model.labels_, theirs) == 1
    assert model.singletons_.tolist() == (np.bincount(theirs)[theirs] == 1).tolist()
    assert model.n_clusters_ == np.sum(np.bincount(theirs) > 1)


@pytest.mark.parametrize("linkage", BY_THRESHOLD)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_decimal_threshold_includes_itself_and_no_more(linkage, dtype):
    matrix = squareform([0.1, 0.1, 0.10001, 0.1, 0.10001, 0.10001]).astype(dtype)
    assert HierarchicalClustering(0.1, linkage=linkage).fit(matrix).labels_.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("linkage", BY_THRESHOLD)
def test_new_objects_reach_what_brute_force_finds(linkage):
    model = HierarchicalClustering(0.6, linkage=linkage, metric="euclidean").fit(POINTS)
    new = np.random.default_rng(2).normal(size=(200, 3))
    reached, predicted = model.reach(new), model.predict(new)
    for row, reach, label in zip(cdist(new, POINTS), reached, predicted, strict=True):
        gaps = [BY_THRESHOLD[linkage](row[model.labels_ == at]) for at in np.unique(model.labels_)]
        near = [at for at in np.argsort(gaps) if gaps[at] <= 0.6]
        assert list(reach.clusters) == [at for at in near if at < model.n_clusters_]
        assert label == (*reach.clusters, *near, -1)[0]
    assert {reach.outcome for reach in reached} == {"joins", "links", "pairs", "alone"}


@pytest.mark.parametrize("linkage", [*BY_THRESHOLD, "ward"])
@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_with_no_setting_it_finds_plain_groups_despite_a_far_stray(linkage, scale):
    groups = np.repeat([0, 1, 2, 3], [40, 40, 39, 1])
    points = POINTS + np.array([(0, 0, 0), (30, 0, 0), (0, 30, 0), (0, 0, 150)])[groups]
    model = HierarchicalClustering(linkage=linkage, metric="euclidean").fit(points * scale)
    assert adjusted_rand_score(model.labels_, groups) == 1


def test_single_linkage_of_vectors_holds_no_square():
    points, model = np.random.default_rng(0).random((3000, 2)), HierarchicalClustering(0.01)
    tracemalloc.start()
    model.set_params(metric="euclidean").fit(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    theirs = hierarchy.fcluster(hierarchy.linkage(points), 0.01, "distance")
    assert adjusted_rand_score(model.labels_, theirs) == 1 and peak < 3000**2


def test_beyond_the_limit_it_refuses_and_takes_no_sample():
    with patch.object(limits.OTHER_LINKAGES, "most", 100), pytest.raises(InputError, match="100,"):
        HierarchicalClustering(1, linkage="average").fit(MATRIX)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"threshold": 1, "n_clusters": 2}, "not both"),
        ({"threshold": 1, "linkage": "ward"}, "number of clusters"),
        ({"threshold": -1}, "0 or more"),
        ({"threshold": float("nan")}, "0 or more"),
        ({"threshold": "7"}, "0 or more"),
        ({"n_clusters": 121}, "120 distinct"),
        ({"n_clusters": 2.5}, "whole number"),
        ({"linkage": "median"}, "single"),
    ],
)
def test_refusals(settings, message):
    with pytest.raises(InputError, match=message):
        HierarchicalClustering(**settings).fit(MATRIX)


def test_it_is_an_estimator():
    check_estimator(HierarchicalClustering(n_clusters=2, linkage="ward", metric="euclidean"))
