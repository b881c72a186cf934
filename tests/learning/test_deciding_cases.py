"""Deciding cases on landmark data, whose true rows have to be measured."""

from dataclasses import replace

import numpy as np
import pytest

from explorer.core.geometry import Geometry
from explorer.core.matrix import factor_mixing
from explorer.core.matrix.building import with_landmarks
from explorer.core.matrix.protocol import Dissimilarities
from explorer.core.matrix.stored import DenseMatrix
from explorer.learning.model import Model, Prototype

X = np.random.default_rng(0).normal(size=300)
D = np.abs(X[:, None] - X)


class Slow(Dissimilarities):
    """Records the objects whose long rows were asked for."""

    pair_seconds = 1e-4

    def __init__(self):
        self.matrix, self.asked = DenseMatrix(D), set()

    def __len__(self):
        return len(D)

    def subset(self, objects):
        return self.matrix.subset(objects)

    def block(self, rows, columns=None):
        if len(columns) > 20:
            self.asked.update(np.arange(len(D))[rows].tolist())
        return self.matrix.block(rows, columns)


def measured_for(data, *supports):
    """The objects that are measured for a model's rows, which are checked against the formula."""
    prototypes = [Prototype(0, np.array(s), np.full(len(s), 1 / len(s)), 0.0) for s in supports]
    model = Model(tuple(prototypes), Geometry("given", 1.0), len(D), np.array([]))
    data.source.asked.clear()
    expected = [D[s].mean(axis=0) - D[np.ix_(s, s)].mean() / 2 for s in supports]
    np.testing.assert_allclose(model.to_objects(data), expected, atol=1e-5)
    return data.source.asked


@pytest.fixture
def data():
    return replace(with_landmarks(DenseMatrix(D), 10), source=Slow())


def test_an_edit_measures_only_the_cases_that_are_new(data):
    assert measured_for(data, [1, 2, 3], [4, 5, 6]) == {1, 2, 3, 4, 5, 6}
    assert measured_for(data, [1, 2, 7], [4, 6]) == {7}
    assert measured_for(data, [1, 2, 3]) == set()


def test_only_the_rows_used_last_are_kept(data, monkeypatch):
    monkeypatch.setattr(factor_mixing, "_CACHED_CELLS", 3 * len(D))
    measured_for(data, [1, 2, 3])
    assert measured_for(data, [1, 4]) == {4}
    assert measured_for(data, [1, 2, 3]) == {2}
    assert measured_for(data, [1, 2, 3, 4]) == {1, 2, 3, 4}
