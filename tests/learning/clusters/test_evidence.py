import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_moons

from explorer.core.matrix.building import from_vectors
from explorer.learning.clusters.clusterer import Clusterer
from explorer.learning.clusters.evidence import stability, subsamples
from explorer.learning.clusters.separation import separations
from tests.benchmarks.cluster_data import small_groups


def judged(X, labels):
    clusterer = Clusterer(from_vectors(X))
    return separations(clusterer.true_graph(), labels[clusterer.space.objects])


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (make_moons(400, noise=0.05, random_state=0), "gap"),
        (small_groups(20, 3, 10), "gap"),
        (make_moons(600, noise=0.15, random_state=0), "valley"),
        (make_blobs(600, centers=[(0, 0), (4.2, 0)], random_state=0), "valley"),
        (make_blobs(600, centers=3.2 * np.eye(30)[:2], random_state=0), "valley"),
    ],
)
def test_gaps_are_told_from_dense_regions_that_touch(data, expected):
    assert set(judged(*data)) == {expected}


@pytest.mark.parametrize("dimensions", [2, 5, 100])
@pytest.mark.parametrize("kind", ["normal", "uniform"])
def test_the_parts_of_one_cloud_have_no_border(kind, dimensions):
    X = getattr(np.random.default_rng(0), kind)(size=(300, dimensions))
    assert set(judged(X, KMeans(3, random_state=0).fit_predict(X))) == {"none"}


def test_stability_is_the_mean_of_the_best_jaccard_indices():
    rng = np.random.default_rng(0)
    labels = np.r_[rng.integers(4, size=59), 4]
    repeats = [(objects, rng.integers(3, size=len(objects))) for objects in subsamples(60)]

    def best(cluster, objects, again):
        old = set(objects[labels[objects] == cluster])
        return max(
            len(old & new) / len(old | new) for k in range(3) for new in [set(objects[again == k])]
        )

    expected = [np.mean([best(cluster, *repeat) for repeat in repeats]) for cluster in range(4)]
    assert stability(labels, repeats) == pytest.approx([*expected, np.nan], nan_ok=True)
    assert {len(set(objects)) for objects, _ in repeats} == {48}
