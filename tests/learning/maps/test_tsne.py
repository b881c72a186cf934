import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import entropy
from sklearn.datasets import load_digits

from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.maps.projection import project, true_neighbours
from explorer.learning.maps.tsne import gradient, neighbour_weights


def same_class_as_nearest(points, labels):
    everyone = np.arange(len(points))
    nearest, _ = DenseMatrix(squareform(pdist(points))).nearest(
        everyone, everyone, 1, apart=everyone
    )
    return np.mean(labels[nearest[:, 0]] == labels)


def test_the_gradient_is_that_of_the_divergence():
    rng = np.random.default_rng(0)
    layout = rng.normal(size=(2, 20)).astype(np.float32)
    neighbours = ((np.arange(20)[:, None] + [1, 2, 5, 19]) % 20).astype(np.uint32)
    affinities = (rng.dirichlet(np.ones(4), 20) / 40).astype(np.float32)
    joint = np.zeros((20, 20))
    np.put_along_axis(joint, neighbours, affinities, axis=1)

    def divergence(points):
        return entropy(squareform(joint + joint.T), 1 / (1 + pdist(points.T, "sqeuclidean")))

    steps = 1e-5 * np.eye(40).reshape(40, 2, 20)
    numeric = [(divergence(layout + step) - divergence(layout - step)) / 2e-5 for step in steps]
    found = 4 * gradient(layout, neighbours, affinities, 1.0)
    np.testing.assert_allclose(found.ravel(), numeric, atol=1e-6)


@pytest.mark.parametrize("power", [0.01, 1, 4])
def test_neighbour_weights_have_the_asked_perplexity(power):
    values = np.sort(np.random.default_rng(0).random((50, 90)), axis=1) ** power
    np.testing.assert_allclose(np.exp(entropy(neighbour_weights(values, 30), axis=1)), 30, 1e-3)


@pytest.mark.parametrize("size", [2, 3, 5, 10, 60])
def test_groups_of_any_size_come_apart(size):
    labels = np.repeat(np.arange(4), size)
    points = np.random.default_rng(0).normal(size=(len(labels), 4)) + 12 * np.eye(4)[labels]
    shown = project("tsne", DenseMatrix(squareform(pdist(points))))
    assert same_class_as_nearest(shown.coordinates, labels) == 1


def test_digits_keep_far_more_neighbours_than_under_pcoa():
    digits = DenseMatrix(squareform(pdist(load_digits().data[:500], "cityblock")))
    neighbours = true_neighbours(digits)
    assert neighbours.preserved(project("pcoa", digits).coordinates[:, :2]) < 0.4
    assert neighbours.preserved(project("tsne", digits).coordinates) > 0.7


def test_the_chromosome_classes_come_apart(reference):
    with np.load(reference / "data" / "suite" / "chromosomes.npz") as stored:
        D, labels = stored["D"][::2, ::2], stored["y"][::2]
    assert same_class_as_nearest(project("tsne", DenseMatrix(D)).coordinates, labels) > 0.88
