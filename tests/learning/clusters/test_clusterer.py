from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.svm import OneClassSVM

from explorer import Cancelled, InputError
from explorer.core.matrix import limits
from explorer.core.matrix.building import from_vectors
from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.clusters import space
from explorer.learning.clusters import sphere as kernels
from explorer.learning.clusters.clusterer import Clusterer
from explorer.learning.clusters.sphere import rate_of

MOONS, SIDES = make_moons(200, noise=0.06, random_state=0)


def clusterer_of(X, metric="euclidean"):
    return Clusterer(DenseMatrix(cdist(X, X, metric)))


def recommended(clusterer):
    best = clusterer.search().recommended
    return clusterer.at(best.sigma, best.outlier_share)


def field(points, X, sphere):
    squares = cdist(points, X[sphere.support], "sqeuclidean")
    return np.exp(-squares / (2 * sphere.sigma**2)) @ sphere.beta


@pytest.mark.parametrize("sigma", [0.05, 0.2, 1.0])
@pytest.mark.parametrize("share", [0.001, 0.2, 0.9])
def test_the_sphere_is_that_of_a_one_class_svm_even_with_copies(sigma, share):
    X = np.vstack([MOONS, MOONS[:30], MOONS[:10]])
    found = clusterer_of(X).at(sigma, share)
    peer = OneClassSVM(gamma=0.5 / sigma**2, nu=share, tol=1e-8).fit(X)
    f, level = field(X, X, found.sphere), found.sphere.level
    assert f == pytest.approx(peer.score_samples(X) / (share * len(X)), abs=2e-3 * level)
    assert found.sphere.beta.sum() == pytest.approx(1)
    assert f[found.on_boundary] == pytest.approx(level, rel=1e-3)
    assert (f[found.outliers] < 1.001 * level).all()
    assert (f[~found.outliers] > 0.999 * level).all()
    assert found.outliers.mean() <= share + 1e-9


@pytest.mark.parametrize("t", kernels.SEGMENT_POINTS)
def test_points_on_a_segment_need_no_coordinates(t):
    rng = np.random.default_rng(0)
    X, beta = rng.normal(size=(30, 4)), rng.dirichlet(np.ones(30)).astype(np.float32)
    S = cdist(X, X, "sqeuclidean").astype(np.float32)
    point = (1 - t) * X[0] + t * X[1]
    expected = np.exp(-((X - point) ** 2).sum(axis=1) / (2 * 0.8**2)) @ beta
    found = kernels.along_segment(S[0], S[1], S[0, 1], np.float32(t), beta, rate_of(0.8))
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("sigma", "share"), [(0.15, 0.001), (0.15, 0.3), (0.25, 0.7), (1, 0.1)])
def test_both_graphs_give_the_components_of_all_explicit_segments(sigma, share):
    clusterer = clusterer_of(MOONS)
    complete = clusterer.at(sigma, share, complete_graph=True)
    inside = MOONS[~complete.outliers]
    joined = np.ones((len(inside), len(inside)), bool)
    for t in kernels.SEGMENT_POINTS:
        points = ((1 - t) * inside[:, None] + t * inside).reshape(-1, 2)
        f = field(points, MOONS, complete.sphere).reshape(joined.shape)
        joined &= f >= kernels.SEGMENT_SLACK * complete.sphere.level
    parts = connected_components(joined)[1]
    kept = np.bincount(parts)[parts] >= 5
    assert adjusted_rand_score(parts[kept], complete.labels[~complete.outliers][kept]) == 1
    assert (clusterer.at(sigma, share).labels == complete.labels).all()


def test_the_criterion_is_the_papers_formula():
    X, codes = np.vstack([MOONS, MOONS[:20]]), np.r_[SIDES, 1 - SIDES[:10], SIDES[10:20]]
    codes[50:70] = -1
    clusterer = clusterer_of(X)
    curve = clusterer.criterion(codes)
    S, known = cdist(X[codes >= 0], X[codes >= 0], "sqeuclidean"), codes[codes >= 0]
    same = known[:, None] == known
    means = [[np.exp(-S[m] / (2 * s**2)).mean() for s in curve.sigmas] for m in (same, ~same)]
    assert np.array([curve.within, curve.between]) == pytest.approx(np.array(means), abs=1e-5)
    assert curve.best_sigma == pytest.approx(curve.sigmas[curve.values.argmin()], rel=0.05)
    swept = [candidate.sigma for candidate in clusterer.search().tried]
    assert curve.sigmas[0] <= min(swept) * 1.001 and max(swept) <= curve.sigmas[-1] * 1.001
    assert clusterer.criterion(np.minimum(codes, 0)) is None


@pytest.mark.parametrize("X", [MOONS, np.random.default_rng(0).normal(size=(200, 2))])
def test_every_offer_of_the_search_is_reproduced_from_any_thread(X):
    clusterer = clusterer_of(X)
    search = clusterer.search()
    offers = [search.recommended, *search.alternatives]
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda c: clusterer.at(c.sigma, c.outlier_share), offers * 2))
    assert [f.count for f in found] == [offer.n_clusters for offer in offers] * 2
    assert (found[0].sphere.beta == found[len(offers)].sphere.beta).all()
    assert len({offer.n_clusters for offer in offers}) == len(offers) > 1
    assert search.found_groups == (found[0].count > 1)


def test_a_picture_comes_early_and_the_search_can_be_cancelled():
    pictures = []

    def watch(step):
        if step.preview:
            pictures.append((step.fraction, step.preview()))
            raise Cancelled

    with pytest.raises(Cancelled):
        clusterer_of(MOONS).search(progress=watch)
    assert pictures[0][0] < 0.1 and len(pictures[0][1].labels) == len(MOONS)


@pytest.mark.parametrize("unit", [1e-25, 1e25, np.uint8(1)])
def test_neither_the_unit_nor_the_order_of_rows_matters(unit):
    X, _ = make_blobs(150, centers=4, cluster_std=1.5, random_state=3)
    D = np.round(8 * cdist(X, X)).astype(np.uint8)
    order = np.random.default_rng(0).permutation(len(D))
    plain = recommended(Clusterer(DenseMatrix(D.astype(float))))
    other = recommended(Clusterer(DenseMatrix(D[np.ix_(order, order)] * unit)))
    assert plain.count > 1
    assert adjusted_rand_score(plain.labels[order], other.labels) == 1
    assert other.sphere.sigma / float(unit) == pytest.approx(plain.sphere.sigma, rel=1e-5)


def test_clipping_is_noted_and_places_known_objects_where_they_were():
    X, y = make_blobs(120, n_features=6, centers=3, random_state=0)
    D = cdist(X, X, "chebyshev") ** 1.5
    clusterer = Clusterer(DenseMatrix(D))
    found = clusterer.at(clusterer.search().recommended.sigma, 0.3)
    labels, margins = clusterer.place(found, D), clusterer.margins(found.sphere, D)
    assert "clipped" in clusterer.notes(found)[0] and not clusterer_of(X).notes(found)
    assert adjusted_rand_score(y, found.labels) == 1 and (labels == found.labels).all()
    assert margins[found.on_boundary] == pytest.approx(0, abs=1e-3 * found.sphere.level)


@pytest.mark.parametrize("by_basins", [False, True])
def test_a_large_set_is_clustered_from_samples(by_basins, monkeypatch):
    if not by_basins:
        monkeypatch.setattr(space, "densities_of", lambda *_: [])
    monkeypatch.setattr(limits.SIGMA_SEARCH, "most", 200)
    monkeypatch.setattr(limits.SPHERE, "most", 400)
    X, y = make_moons(1500, noise=0.05, random_state=1)
    clusterer = Clusterer(from_vectors(X, "euclidean"))
    assert adjusted_rand_score(y, recommended(clusterer).labels) == 1
    assert clusterer.at(0.3, 0.3).outliers.mean() == pytest.approx(0.3, abs=0.07)
    assert len(clusterer.notes(clusterer.at(0.3, 0.3))) == 2 + by_basins


def test_a_clusterer_made_from_a_space_answers_like_the_original(monkeypatch):
    monkeypatch.setattr(limits.SPHERE, "most", 150)
    D = DenseMatrix(cdist(MOONS, MOONS))
    original = Clusterer(D, random_state=5)
    again = Clusterer.from_space(D, original.space)
    assert again.search().tried == original.search().tried
    assert (again.at(0.15, 0.3).outliers == original.at(0.15, 0.3).outliers).all()
    assert (recommended(again).labels == recommended(original).labels).all()


def test_too_many_objects_are_refused():
    with pytest.raises(InputError, match=f"{limits.CLUSTERING.most:,}"):
        Clusterer(from_vectors(np.broadcast_to(0.0, (limits.CLUSTERING.most + 1, 1)), "euclidean"))
