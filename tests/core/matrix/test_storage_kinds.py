"""Every way of holding dissimilarities gives the answers of brute force."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from explorer.core.geometry import Geometry
from explorer.core.matrix.building import from_square, from_vectors, overlaid, with_landmarks
from explorer.core.matrix.limits import Limit
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.progress import silent
from explorer.learning.model import Prototype

X = np.random.default_rng(0).normal(size=(240, 3))
X[200] = X[7]
D = cdist(X, X)
EVERYONE = np.arange(len(X))


@dataclass(frozen=True, eq=False)
class Minimal(Dissimilarities):
    """All that a new kind of storage has to write."""

    values: np.ndarray
    pair_seconds: float = 1e-7

    def __len__(self):
        return len(self.values)

    def block(self, rows, columns=None):
        return cdist(self.values[rows], self.values if columns is None else self.values[columns])

    def subset(self, objects):
        return replace(self, values=self.values[objects])


HELD = {
    "stored": lambda: from_square(D),
    "vectors": lambda: from_vectors(X),
    "minimal": lambda: Minimal(X),
    "landmarks": lambda: with_landmarks(Minimal(X), 60),
    "landmarks of vectors": lambda: with_landmarks(from_vectors(X), 60),
    "overridden landmarks": lambda: overlaid(with_landmarks(Minimal(X), 60), ((1, 2, D[1, 2]),)),
}


@pytest.fixture(params=HELD)
def data(request):
    return HELD[request.param]()


@pytest.mark.parametrize("rough", [False, True])
def test_neighbours_are_the_nearest(data, rough):
    places, gaps = data.nearest(EVERYONE[:100], EVERYONE[100:], 4, rough=rough)
    np.testing.assert_array_equal(places, D[:100, 100:].argsort()[:, :4])
    np.testing.assert_allclose(gaps, np.sort(D[:100, 100:])[:, :4], atol=1e-6)


def test_objects_that_are_kept_apart_are_no_neighbours(data):
    sets = EVERYONE // 40
    gaps = data.nearest(EVERYONE, EVERYONE, 2, apart=sets)[1]
    np.testing.assert_allclose(gaps, np.sort(np.where(sets[:, None] == sets, 99, D))[:, :2], 1e-6)


def test_a_shortlist_finds_the_neighbours_that_there_is_no_time_to_measure():
    data = with_landmarks(Minimal(X, pair_seconds=1.0), 60)
    places, gaps = data.nearest(EVERYONE[:1], EVERYONE[1:], 3)
    np.testing.assert_array_equal(places[0], D[0, 1:].argsort()[:3])
    np.testing.assert_allclose(gaps[0], np.sort(D[0, 1:])[:3], 1e-6)


@pytest.mark.parametrize("exact", [False, True])
def test_a_mixture_is_as_far_as_its_mean(data, exact):
    mixture = Prototype(0, np.array([3, 50, 90]), np.array([0.2, 0.3, 0.5]), 0.0)
    mixing = data.mixing(Geometry("squared", 1.0), exact=exact)
    mixture = replace(mixture, spread=mixing.spreads([mixture])[0])
    expected = cdist([mixture.weights @ X[mixture.support]], X, "sqeuclidean")
    np.testing.assert_allclose(mixing.to_objects([mixture]), expected, atol=1e-3)


def test_squares_and_copies_are_those_of_the_matrix(data):
    some = np.array([9, 200, 4, 7])
    np.testing.assert_allclose(data.square(some, silent, ""), D[np.ix_(some, some)], 1e-6)
    firsts = data.first_copies(silent)
    assert firsts[200] == firsts[7] and len(set(firsts)) == len(X) - 1


def test_a_slow_measure_gets_a_smaller_sample():
    limit = Limit("", 220, "", seconds=1.0, fewest=150)
    sizes = [len(set(Minimal(X, cost).sample(limit, seed=0))) for cost in (1e-9, 2.4e-5, 1.0)]
    assert sizes == [220, 204, 150]
