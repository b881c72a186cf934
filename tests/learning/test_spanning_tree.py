import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist, pdist, squareform

from explorer.core.matrix import limits
from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.spanning_tree import spanning_tree

RANDOM = np.random.default_rng(0)
PROFILES = RANDOM.random((300, 12)) < 0.15
MATRICES = {
    "cloud": squareform(pdist(RANDOM.normal(size=(300, 4)))),
    "profiles with copies": squareform(pdist(PROFILES, "cityblock")),
    "chain": squareform(pdist(np.arange(80.0)[:, None] ** 2)),
    "star": 1 - np.eye(120),
    "pair": 1 - np.eye(2),
    "all alike": np.zeros((4, 4)),
}
every_matrix = pytest.mark.parametrize("matrix", MATRICES.values(), ids=MATRICES)


def tree_of(matrix):
    return spanning_tree(DenseMatrix(matrix), np.arange(len(matrix)))


@every_matrix
def test_the_links_are_as_short_as_scipys_and_copies_share_a_node(matrix):
    tree = tree_of(matrix)
    # SciPy takes 0 for no link.
    expected = np.sort(minimum_spanning_tree(matrix + 1).data - 1)
    assert np.allclose(np.sort(tree.lengths), expected[expected > 0])
    copies = connected_components(matrix == 0)[1]
    assert np.array_equal(tree.nodes[:, None] == tree.nodes, copies[:, None] == copies)
    for (one, other), length in zip(tree.links, tree.lengths, strict=True):
        assert matrix[np.ix_(tree.members(one), tree.members(other))].min() == length
    assert np.allclose(tree.radii**2, tree.sizes)


@every_matrix
def test_no_nodes_overlap_and_no_link_crosses_a_link_or_a_node(matrix):
    tree = tree_of(matrix)
    gaps = cdist(tree.places, tree.places) - tree.radii - tree.radii[:, None]
    assert (gaps[np.triu_indices(len(gaps), 1)] > 0).all()
    places = tree.places @ (1, 1j)
    starts, ends = places[tree.links.T]
    # Every node as each link sees it: the link runs from 0 to 1.
    seen = (places - starts[:, None]) / (ends - starts)[:, None]
    clearance = np.abs(seen - seen.real.clip(0, 1)) * np.abs(ends - starts)[:, None] - tree.radii
    assert ((clearance < 0).sum(axis=1) == 2).all()
    straddles = seen.imag[:, tree.links].prod(axis=2) < -1e-9
    assert not (straddles & straddles.T).any()


def test_too_many_objects_give_the_tree_of_a_sample_that_says_so(monkeypatch):
    monkeypatch.setattr(limits.SPANNING_TREE, "most", 40)
    tree = spanning_tree(DenseMatrix(MATRICES["cloud"]), np.arange(100, 300))
    assert (len(tree.objects), tree.sampled_from) == (40, 200) and tree.objects.min() >= 100
