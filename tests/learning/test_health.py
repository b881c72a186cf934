from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import pdist, squareform

import explorer
from explorer.core.matrix.stored import DenseMatrix
from explorer.data.dataset import Dataset
from explorer.learning.dendrogram import upgma

seeds = st.integers(0, 2**31)


def health(D, **fields):
    names = tuple(map(str, range(len(D))))
    return explorer.Study(Dataset("test", names, DenseMatrix(D), **fields)).health()


@hypothesis_settings(max_examples=25)
@given(seeds)
def test_health_agrees_with_brute_force(seed):
    rng, n = np.random.default_rng(seed), 14
    D = squareform(rng.integers(0, 9, n * (n - 1) // 2)).astype(np.uint8)
    labels = np.array(["a", "b", *rng.choice(["a", "b", ""], n - 2)])
    groups = np.array([0, 1, *rng.integers(0, 6, n - 2)])
    found = health(D, labels=tuple(labels.tolist()), groups=tuple(map(str, groups)))

    D = D.astype(float)
    sides = [sorted((D[a, b], D[b, c], D[a, c])) for a, b, c in combinations(range(n), 3)]
    assert found.triangle_violations.value == pytest.approx(
        np.mean([a + b < c for a, b, c in sides])
    )
    assert found.duplicates.value == pytest.approx(np.mean((D == 0).sum(axis=1) > 1))
    centring = np.eye(n) - 1 / n
    values = np.linalg.eigvalsh(-centring @ D**2 @ centring)
    negative = -values[values < 0].sum() / np.abs(values).sum()
    assert found.negative_eigenvalues.value == pytest.approx(negative, abs=1e-5)
    votes = []
    for i in np.flatnonzero(labels != ""):
        others = np.flatnonzero((labels != "") & (groups != groups[i]))
        votes.append(np.mean(labels[others[D[i, others] == D[i, others].min()]] == labels[i]))
    assert found.nearest_neighbour_accuracy.value == pytest.approx(np.mean(votes))
    assert not found.triangle_violations.estimated


def test_a_large_matrix_gets_a_close_estimate_that_is_marked():
    # Of three uniform values, one exceeds the sum of the others half of the time.
    found = health(squareform(np.random.default_rng(0).random(900 * 899 // 2)))
    assert found.triangle_violations.estimated and found.negative_eigenvalues.estimated
    assert found.triangle_violations.value == pytest.approx(0.5, abs=0.01)
    assert found.nearest_neighbour_accuracy is None


def test_replicates_do_not_flatter_the_neighbour_score(reference):
    path = reference / "data" / "raw" / "maldi_isolates.csv"
    apart, together = (
        explorer.Study(explorer.load(path, group_column=column)).health().nearest_neighbour_accuracy
        for column in (None, "")
    )
    assert 0.84 <= apart.value < together.value


@given(seeds, st.integers(2, 30))
def test_the_tree_is_scipys(seed, n):
    condensed = pdist(np.random.default_rng(seed).normal(size=(n, 3)))
    tree, expected = upgma(DenseMatrix(squareform(condensed))), linkage(condensed, "average")
    assert np.allclose(np.sort(tree.brackets[:, 1, 1]), expected[:, 2], rtol=1e-4)
    # In an order that follows the tree, objects only get more remote along a row.
    remoteness = squareform(cophenet(expected))[np.ix_(tree.order, tree.order)]
    assert all((np.diff(row[at:]) >= 0).all() for at, row in enumerate(remoteness))


def test_identical_objects_make_a_flat_tree():
    tree = upgma(DenseMatrix(np.zeros((5, 5))))
    assert sorted(tree.order) == list(range(5)) and not tree.brackets[..., 1].any()
