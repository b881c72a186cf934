import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.cluster import KMeans

from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.clusters.scores import Scores, kmeans, scores_of
from tests.samples import blob_points


@settings(max_examples=30)
@given(st.integers(0, 2**31))
def test_scores_from_dissimilarities_are_scikit_learns_from_vectors(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(40, 3))
    labels = np.array([0, 1, 2, 3, *rng.integers(0, 3, 36)])
    classes = rng.integers(-1, 3, 40)
    scores, known = scores_of(DenseMatrix(cdist(points, points)), labels, classes), classes >= 0
    pair = classes[known], labels[known]
    assert scores.davies_bouldin == pytest.approx(
        metrics.davies_bouldin_score(points, labels), 2e-3
    )
    assert scores.silhouette == pytest.approx(metrics.silhouette_score(points, labels), abs=1e-5)
    assert scores.rand_index == pytest.approx(metrics.rand_score(*pair))
    assert scores.adjusted_rand_index == pytest.approx(metrics.adjusted_rand_score(*pair))


def test_matched_accuracy_pairs_clusters_and_classes_one_to_one():
    line = np.arange(6.0)[:, None]
    labels, classes = np.array([0, 0, 1, 1, 2, 2]), np.array([1, 1, 1, 1, 0, 1])
    assert scores_of(DenseMatrix(cdist(line, line)), labels, classes).matched_accuracy == 0.5


def test_one_cluster_without_labels_has_no_scores():
    nothing = np.zeros(4, int)
    assert scores_of(DenseMatrix(np.zeros((4, 4))), nothing, nothing - 1) == Scores()


def test_kmeans_from_dissimilarities_is_kmeans_on_the_vectors():
    points = blob_points(spread=2)
    ours = kmeans(DenseMatrix(cdist(points, points)), 3)
    theirs = KMeans(3, n_init=10, random_state=0).fit_predict(points)
    assert metrics.adjusted_rand_score(ours, theirs) == 1
    assert (np.diff(np.bincount(ours)) <= 0).all()
