from dataclasses import dataclass, field

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score, silhouette_score

import explorer
from explorer import SupportVectorClustering
from explorer.core.matrix import limits
from explorer.core.matrix.building import with_landmarks
from explorer.core.matrix.stored import DenseMatrix
from explorer.core.matrix.vectors import Vectors
from explorer.core.progress import silent
from explorer.learning.clusters import space
from explorer.learning.clusters.clusterer import Clusterer
from explorer.learning.clusters.scores import kmeans, scores_of
from explorer.learning.clusters.space import quick_survey


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(limits.SPHERE, "most", 400)
    monkeypatch.setattr(limits.FULL_CLUSTERS, "most", 400)
    monkeypatch.setattr(limits.CLUSTER_SCORES, "most", 400)


@dataclass(frozen=True, eq=False)
class Costly(Vectors):
    """Counts the entries that are asked for."""

    asked: list = field(default_factory=list)
    pair_seconds = 2e-5

    def block(self, rows, columns=None):
        self.asked.append((entries := super().block(rows, columns)).size)
        return entries


def basins(X):
    found = space.space_of(Vectors(X), np.random.default_rng(0), silent)
    return found.basins[found.nearest]


@pytest.mark.parametrize("dimensions", [2, 20])
@pytest.mark.parametrize("stored", [False, True])
def test_every_way_to_neighbours_finds_the_true_ones(dimensions, stored):
    X = np.random.default_rng(0).normal(1000, 1, (200, dimensions))
    D, objects, among = cdist(X, X), np.arange(120), np.arange(120, 200)
    data = DenseMatrix(D) if stored else with_landmarks(Vectors(X), 20)
    places, gaps = data.nearest(objects, among, 3, silent)
    assert (places == D[:120, 120:].argsort()[:, :3]).all()
    assert gaps == pytest.approx(np.sort(D[:120, 120:])[:, :3])


@pytest.mark.parametrize("metric", ["euclidean", "hamming"])
def test_only_true_copies_are_taken_for_copies(metric):
    X = np.random.default_rng(0).integers(4, size=(600, 4)).astype(float)
    originals = quick_survey(Vectors(X, metric), silent)[1]
    assert (X[originals] == X).all()
    assert len(np.unique(originals)) == len(np.unique(X, axis=0))


def test_a_small_cluster_and_overlapping_ones_are_told_apart():
    X, y = make_blobs([4000, 3900, 100], centers=[(0, 0), (5, 0), (0, 12)], random_state=0)
    model = SupportVectorClustering().fit(X)
    assert model.n_clusters_ == 3 and adjusted_rand_score(y, model.labels_) > 0.96
    assert (model.predict(X[:500]) == model.labels_[:500]).all()


@pytest.mark.parametrize("kind", ["gaussian", "uniform", "line", "ring", "rounded"])
def test_a_large_cloud_has_one_basin(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40_000 if kind == "rounded" else 8000, 2))
    shapes = {
        "gaussian": X,
        "uniform": rng.random(X.shape),
        "line": rng.random(X.shape) * [1, 0],
        "ring": X / np.hypot(*X.T)[:, None],
        "rounded": np.c_[(5 * X[:, 0]).round() / 5, X[:, 1]],
    }
    assert not basins(shapes[kind]).any()


def test_the_order_of_points_does_not_matter():
    X, _ = make_moons(3000, noise=0.12, random_state=0)
    order = np.random.default_rng(0).permutation(len(X))
    assert adjusted_rand_score(basins(X)[order], basins(X[order])) == 1


@pytest.mark.parametrize("wanted", [2, 3, 5])
def test_a_wanted_number_is_met_whatever_the_basins(wanted):
    X, _ = make_blobs(2000, centers=[(0, 0), (8, 0), (30, 0)], random_state=0)
    assert SupportVectorClustering(n_clusters=wanted).fit(X).n_clusters_ == wanted


def test_costly_entries_are_read_for_a_shortlist_and_never_again_to_tune():
    X, y = make_blobs(4000, 12, centers=5, random_state=0)
    source = Costly(X, "cityblock")
    data = with_landmarks(source, 40)
    source.asked.clear()
    clusterer = Clusterer(data)
    assert sum(source.asked) < 0.06 * len(X) ** 2
    source.asked.clear()
    best = clusterer.search().recommended
    assert adjusted_rand_score(y, clusterer.at(best.sigma, best.outlier_share).labels) == 1
    assert not source.asked


def test_scores_and_k_means_of_a_sample_are_close_to_those_of_all():
    X, y = make_blobs(3000, centers=[(0, 0), (7, 0), (0, 9)], random_state=0)
    scores = scores_of(Vectors(X), y, y)
    assert (scores.sample, scores.adjusted_rand_index) == (400, 1)
    assert scores.silhouette == pytest.approx(silhouette_score(X, y), abs=0.02)
    assert adjusted_rand_score(y, kmeans(Vectors(X), 3)) > 0.99


def test_a_reopened_study_places_new_cases_by_the_sample_alone(tmp_path, monkeypatch):
    X, y = make_moons(1300, noise=0.05, random_state=0)
    np.save(tmp_path / "moons.npy", cdist(X[:1200], X[:1200]))
    saved = explorer.Study(explorer.load(tmp_path / "moons.npy"))
    saved.train(SupportVectorClustering())
    saved.save(tmp_path / "moons.study")
    monkeypatch.setattr(DenseMatrix, "nearest", None)
    study = explorer.Study.open(tmp_path / "moons.study")
    needed = study.needed_objects()
    assert len(needed) == 400
    assert adjusted_rand_score(y[1200:], study.classify(cdist(X[1200:], X[needed])).winners) == 1
    for each in (saved, study):
        each.tune(each.model.sigma_ / 2, 0.2)
    assert (study.model.labels_ == saved.model.labels_).all()
